"""The plain twins have the exact laws against which the compiled loops are tested."""

import numpy as np
import pytest
from scipy import special

import ssp
from support import plain
from support.mixtures import canonical
from support.partitions import set_partitions
from support.statistics import ALARM, fit_p_value

PAIRS = pytest.mark.parametrize(
    ("prior", "nearby"),
    [
        (ssp.PitmanYor(0.4, 0.5), ssp.PitmanYor(0.5, 0.5)),
        (ssp.Gnedin(0.5), ssp.Gnedin(0.4)),
    ],
    ids=["pitman-yor", "gnedin"],
)


def exact_law(prior, n, log_likelihood=lambda labels: 0):
    partitions = set_partitions(n)
    logs = [prior.log_eppf(np.bincount(labels)) + log_likelihood(labels) for labels in partitions]
    return dict(zip(partitions, special.softmax(logs), strict=True))


@PAIRS
def test_the_urn(prior, nearby):
    rng = np.random.default_rng(1)
    for draw in (plain.urn_labels, lambda prior, n, rng: tuple(prior.urn(rng=rng).draw(n))):
        draws = [draw(prior, 5, rng) for _ in range(5000)]
        assert fit_p_value(draws, exact_law(prior, 5)) > ALARM
        assert fit_p_value(draws, exact_law(nearby, 5)) < ALARM


@PAIRS
def test_the_sweep(prior, nearby):
    x = np.array([-1.2, -0.8, 0.9, 2.5])
    kernel = plain.NormalMeans(4)
    rng = np.random.default_rng(1)
    states = [[0] * x.size]
    for _ in range(15_000):
        states.append(plain.sweep(x, states[-1], prior, kernel, rng))
    draws = list(map(canonical, states[20::3]))

    def log_likelihood(labels):
        return sum(kernel.log_evidence(x[np.equal(labels, j)]) for j in set(labels))

    assert fit_p_value(draws, exact_law(prior, x.size, log_likelihood)) > ALARM
    assert fit_p_value(draws, exact_law(nearby, x.size, log_likelihood)) < ALARM
