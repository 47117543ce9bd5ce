"""An urn under errors, Ctrl-C and threads."""

import _thread
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ssp import DirichletProcess, InfeasibleError, PitmanYor


def test_a_refused_call_changes_nothing():
    urn, twin = (PitmanYor(0.9, 1).urn(["a", "a", "b"], rng=1) for _ in range(2))
    for call, m in (urn.draw, -1), (urn.draw, 2.5), (urn.advance, 2**53), (urn.prob, 3):
        with pytest.raises(ValueError, match="whole number"):
            call(m)
    for call in urn.draw, urn.advance:
        with pytest.raises(InfeasibleError):
            call(1e15)
    assert urn.draw(50).tolist() == twin.draw(50).tolist()


def interrupt(call, *arguments):
    timer = threading.Timer(0.05, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call(*arguments)
    finally:
        timer.cancel()


def test_ctrl_c_leaves_an_advancing_urn_as_it_was():
    urn = PitmanYor(0.5, 10).urn(["a", "a", "b"], rng=1)
    interrupt(urn.advance, 1e15)
    assert urn.counts.tolist() == [2, 1]
    urn.draw(1000)
    assert urn.counts.sum() == urn.n == 1003


@pytest.mark.parametrize(
    ("call", "n"),
    [
        (DirichletProcess(10).sample_labels, 1e9),
        (PitmanYor(0.9, 10).sample_labels, 4e8),
        (PitmanYor(0.6, 10).sample_num_species, 1e15),
        (lambda n: DirichletProcess(10).num_species(n).pmf(100), 1e7),
    ],
)
def test_ctrl_c_stops_long_loops(call, n):
    interrupt(call, n)


def test_threads_share_an_urn():
    urn = PitmanYor(0.6, 5).urn(rng=2)

    def work(_):
        return np.concatenate([[urn.draw(), *urn.draw(500)] for _ in range(40)])

    with ThreadPoolExecutor(4) as pool:
        labels = np.concatenate(list(pool.map(work, range(4))))
    assert urn.counts.tolist() == np.bincount(labels).tolist()
