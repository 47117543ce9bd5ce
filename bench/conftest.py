"""The `measure` fixture: every benchmark is one call to it. Rows go to report.py."""

import ctypes
import gc
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import report

ROWS = []
STATUS = Path("/proc/self/status")


def cpu_time():
    """Seconds used by this process and by the commands that it has waited for."""
    import resource

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_time(call, clock=cpu_time, budget=0.25):
    """The least time of at least three calls, or of as many as start within three seconds."""
    times = []
    while (len(times) < 3 and sum(times) < 3) or (sum(times) < budget and len(times) < 200):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def unit_y():
    """Seconds per number of `rng.random(10**7)`, measured now."""
    return best_time(partial(np.random.default_rng(0).random, 10**7), budget=0.1) / 10**7


def _status_bytes(key):
    return 1024 * int(STATUS.read_text().split(f"{key}:")[1].split()[0])


def peak_memory(call):
    """Bytes: the rise in resident memory during a call, or all that a command held. Linux only."""
    if not STATUS.exists():
        return None
    if isinstance(call, Command):
        return call.peak_memory()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    call()
    return max(_status_bytes("VmHWM") - before, 0)


class Command:
    """A job that runs Python with these arguments."""

    def __init__(self, *arguments):
        self.argv = [sys.executable, *map(str, arguments)]

    def __call__(self):
        subprocess.run(self.argv, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def peak_memory(self):
        # A child inherits its parent's peak, so a small parent stands in between.
        script = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return 1024 * int(subprocess.check_output([sys.executable, "-c", script, *self.argv]))


@dataclass
class Row:
    call: str
    case: str
    interface: str
    size: float
    unit: str
    seconds: float
    cost: float
    small_cost: float | None
    memory: int | None
    time_growth: float | None
    memory_growth: float | None
    target: float | None
    peer_target: float | None
    peer_ratios: dict = field(default_factory=dict)


@pytest.fixture
def command():
    """command("fit", path) is a job that runs `ssp fit path`; command.python(...) any script."""
    make = partial(Command, "-m", "ssp")
    make.python = Command
    return make


@pytest.fixture
def rng():
    """Draws the parameters that nothing was tuned to; SSP_BENCH_SEED changes them."""
    return np.random.default_rng(int(os.environ.get("SSP_BENCH_SEED", "2010")))


@pytest.fixture
def measure(benchmark):
    def run(
        call,
        case,
        job,
        *,
        size=1,
        small=None,
        unit="call",
        units=None,
        interface="function",
        peers=None,
        target=None,
        peer_target=None,
        wall_clock=False,
    ):
        """Time `job(size)()`, where `job` sets up and returns what is to be timed.

        The cost is in Y per `unit`, of which a job holds `units(size)`: by default one call,
        or `size` of any other unit. `small` is a second size to cost. A size of 10 or more is
        also run at a tenth, for the growth. `peers` maps names to jobs. `target` bounds the
        cost, and `peer_target` the time as a share of the fastest peer's.
        """
        clock = time.perf_counter if wall_clock else cpu_time
        units = units or (lambda n: 1 if unit == "call" else n)
        timed = job(size)
        seconds = benchmark.pedantic(best_time, (timed, clock))
        y = unit_y()
        memory = peak_memory(timed)
        time_growth = memory_growth = small_cost = None
        if size >= 10:
            tenth = job(size // 10)
            time_growth = seconds / best_time(tenth, clock, 0.1)
            if memory is not None:
                memory_growth = max(memory, 2**20) / max(peak_memory(tenth), 2**20)
        if small is not None:
            small_cost = best_time(job(small), clock, 0.05) / units(small) / y
        ratios = {
            name: seconds / best_time(peer(size), clock) for name, peer in (peers or {}).items()
        }
        cost = seconds / units(size) / y
        growth = (time_growth, memory_growth)
        labels = (call, case, interface, size, unit)
        row = Row(*labels, seconds, cost, small_cost, memory, *growth, target, peer_target, ratios)
        ROWS.append(row)
        benchmark.extra_info.update(asdict(row))
        return row

    return run


def pytest_addoption(parser):
    parser.addoption("--publish", action="store_true", help="rewrite docs/performance.md")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # The plugin's own table would show the total of all repeats; its JSON export stays on.
    config.option.benchmark_quiet = True


def pytest_terminal_summary(terminalreporter, config):
    if not ROWS:
        return
    rows = sorted(ROWS, key=lambda row: row.call.lower())
    terminalreporter.write_line(report.markdown(rows, pad=True))
    terminalreporter.write_line(f"Y = {unit_y() * 1e9:.2f} ns")
    if config.getoption("--publish", False):
        report.publish(rows)
