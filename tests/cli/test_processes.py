"""What a command leaves behind: its files, its workers and its environment."""

import os
import shlex
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ssp
from ssp.support import parallel
from ssp.support.files import atomic_write

SSP = [sys.executable, "-m", "ssp"]
SAMPLE = ["sample", "--prior", "dirichlet(1)", "-n", "3", "--seed", "1"]
SIMULATE = "simulate --prior 'dirichlet(1)' --truth 'norm()' -n 100"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@linux
def test_standard_output_by_name_is_appended_to(tmp_path):
    path = tmp_path / "all.txt"
    path.write_text("kept\n")
    with path.open("a") as file:
        subprocess.run([*SSP, *SAMPLE, "--out", "/dev/stdout"], stdout=file, check=True)
    assert path.read_text() == "kept\n" + subprocess.check_output([*SSP, *SAMPLE], text=True)


@linux
def test_overwriting_keeps_the_mode(shell):
    Path("out.csv").touch(0o600)
    shell.out(f"{SIMULATE} --out out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o600


@linux
def test_a_killed_writer_leaves_nothing(tmp_path):
    script = (
        "import os; from ssp.support.files import atomic_write\n"
        "with atomic_write('out.csv') as file: file.write(b'half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    (tmp_path / ".out.csv.0123abcd.part").touch()  # as on a system that cannot hide its drafts
    with atomic_write(tmp_path / "out.csv") as file:
        file.write(b"whole")
    assert os.listdir(tmp_path) == ["out.csv"]


@linux
def test_a_full_disk_names_the_file(shell):
    assert shell.error(f"{SIMULATE} --out /dev/full").endswith("/dev/full: No space left on device")
    with open("/dev/full", "w") as full:
        done = subprocess.run([*SSP, *SAMPLE], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "ssp: error: standard output: No space left on device\n"


def test_a_tsv_file_has_tabs(shell):
    shell.out(f"{SIMULATE} --out run.tsv")
    assert Path("run.tsv").read_text().startswith("replicate\tn\tk\t")


def test_a_figure_leaves_the_backend_alone(shell, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setenv("MPLBACKEND", "TkAgg")
    shell.out(f"{SIMULATE} --plot here.png")
    assert os.environ["MPLBACKEND"] == "TkAgg"
    line = ["consistency", "--prior", "nig(1)", "--truth", "norm()", "--plot", "there.png"]
    subprocess.run([*SSP, *line], check=True, env=os.environ | {"DISPLAY": ""})
    assert Path("there.png").read_bytes().startswith(b"\x89PNG")


def test_json_is_to_dict(shell):
    verdict = ssp.consistency(ssp.Gnedin(0.5), ssp.Truth({0: 1}))
    assert shell.json("consistency --prior 'gnedin(0.5)' --truth 'atom(0)'") == verdict.to_dict()
    Path("trees.csv").write_text("species,count\noak,9\nelm,3\nash,1\nyew,1\n")
    (row,) = shell.json("fit trees.csv")["samples"]
    record = ssp.compare(ssp.read("trees.csv")["trees"]).to_dict()
    assert {key: row[key] for key in record} == record


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def busy_fit(tmp_path):
    """A running `ssp fit`, and the ids of its two workers."""
    counts = np.random.default_rng(1).negative_binomial(0.3, 0.05, (3000, 40))
    rows = [f"s{i}," + ",".join(map(str, row)) for i, row in enumerate(counts)]
    header = "site," + ",".join(f"sp{j}" for j in range(40))
    (tmp_path / "plots.csv").write_text("\n".join([header, *rows]))
    line = [*SSP, "fit", "plots.csv", "--samples-in", "rows", "--workers", "2"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:

        def workers():
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            found = [
                int(c) for c in children if "spawn_main" in Path(f"/proc/{c}/cmdline").read_text()
            ]
            return found if len(found) == 2 else None

        try:
            yield process, wait_for(workers)
        finally:
            process.kill()


@linux
def test_a_killed_worker_is_one_line_of_error(busy_fit):
    process, workers = busy_fit
    time.sleep(1)
    os.kill(workers[0], signal.SIGKILL)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("ssp: error: a worker process was killed")


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_their_parent(busy_fit, name):
    process, workers = busy_fit
    time.sleep(1)
    process.send_signal(getattr(signal, name))
    assert wait_for(lambda: not any(map(is_running, workers)))


def test_windows_gets_no_more_processes_than_it_takes(monkeypatch):
    asked = []

    def pool(count, *_):
        asked.append(count)
        return ThreadPoolExecutor(2)

    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor", pool)
    monkeypatch.setattr(parallel, "sys", SimpleNamespace(platform="win32"))
    assert parallel.map_tasks(abs, range(-99, 0), 62, processes=True) == [*range(99, 0, -1)]
    assert asked == [61]


@pytest.fixture
def idle_scheduler():
    """A Dask scheduler on this machine that has no worker, and its address."""
    pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1"]
    line += ["--port", str(port), "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        yield process, f"tcp://127.0.0.1:{port}"
        process.kill()


def simulate_on(address, patience):
    script = (
        "import sys; from ssp.cli import main; from ssp.support import cluster;"
        f"cluster._PATIENCE = {patience}; cluster._CONNECT_SECONDS = 40; sys.exit(main())"
    )
    line = [sys.executable, "-c", script, *shlex.split(SIMULATE), "--scheduler", address]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True)


def test_a_cluster_without_workers_says_so_and_gives_up(idle_scheduler):
    with simulate_on(idle_scheduler[1], patience=0.5) as process:
        errors = process.communicate(timeout=90)[1].splitlines()
    assert errors[0].startswith("Warning: The Dask cluster has no worker")
    assert errors[1:] == ["ssp: error: the Dask cluster has had no worker for 0.5 seconds"]


def test_a_scheduler_that_dies_is_one_line_of_error(idle_scheduler):
    scheduler, address = idle_scheduler
    with simulate_on(address, patience=600) as process:
        assert "has no worker" in process.stderr.readline()
        scheduler.kill()
        errors = process.communicate(timeout=90)[1].splitlines()
    assert (process.returncode, len(errors)) == (2, 1), errors
    assert errors[0].startswith("ssp: error: the c")
