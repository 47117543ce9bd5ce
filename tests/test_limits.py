"""Each side of the stated limits, in a process with little memory: errors, never a crash."""

import subprocess
import sys

import pytest

CAPPED = """
import resource
import numpy as np
from scipy.stats import norm
from ssp import *

prior, truth = PitmanYor(0.9, 10, base=norm()), Truth({0: 0.5}, norm())
urn, tally = prior.urn(["a"], rng=1), Tally([0.5, 0.5])
simulate(prior, truth, 10)
with open("/proc/self/statm") as status:
    used = int(status.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**8, used + 10**8))

for call in CALLS:
    try:
        eval(call)
    except Exception as error:
        print("memory" if isinstance(error, MemoryError) else type(error).__name__)
    else:
        print("done")
assert (tally.n, tally.k, urn.n) == (2, 1, 1)
assert urn.draw(100).sum() > 0 and urn.counts.sum() == 101
"""
OUTCOMES = {
    "DirichletProcess(10).sample_labels(4e9)": "memory",
    "DirichletProcess(10).sample_labels(4e9 + 1)": "InfeasibleError",
    "urn.draw(1e9)": "memory",
    "urn.advance(1e9)": "memory",
    "urn.advance(1e10)": "InfeasibleError",
    "truth.sample(1e9)": "memory",
    "truth.sample(1e9 + 1)": "InfeasibleError",
    "Tally.from_spectrum({1: 1e8}).counts": "memory",
    "Tally.from_spectrum({1: 1e8 + 1}).counts": "InfeasibleError",
    "tally.update(range(10**9))": "memory",
    "tally.update(map(str, range(10**9)))": "memory",
    "simulate(prior, truth, 1e15, 1e5)": "memory",
    "simulate(prior, truth, 1e15, 1e6)": "InfeasibleError",
    "simulate(prior, truth, 1e13 + 1, method='stream')": "InfeasibleError",
    "simulate(prior, truth, 2**53)": "done",
    "simulate(prior, truth, 2**53 + 1)": "InfeasibleError",
    "diagnose(prior, Tally.from_spectrum({1: 2**53}))": "done",
    "DirichletProcess(10).sample_counts(2**53)": "done",
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_limits_under_a_memory_cap():
    with open("/proc/self/maps") as maps:
        if "libasan" in maps.read():
            pytest.skip("AddressSanitizer ends a process that runs out of memory")
    code = CAPPED.replace("CALLS", repr(list(OUTCOMES)))
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert dict(zip(OUTCOMES, result.stdout.split(), strict=True)) == OUTCOMES
