"""Each variate against its exact law, from tiny parameters to 2**53."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from ssp_core.priors.stable import log_tilted_stable
from ssp_core.variates import Stream, restore_stream
from support.statistics import ALARM, fit_p_value, mean_p_value

DRAWS = 200_000


@pytest.fixture
def stream():
    return Stream(np.random.default_rng(1))


def binned_p_value(draws, law):
    edges = np.unique(law.ppf(np.r_[1e-4, 1e-3, np.linspace(0.01, 0.99, 30), 0.999, 0.9999]))
    chances = np.diff(law.cdf(edges), prepend=0, append=1)
    return fit_p_value(np.searchsorted(edges, draws).tolist(), dict(enumerate(chances)))


def test_the_generator_is_numpy_s_sfc64(stream):
    twin = np.random.SFC64()
    state = twin.state
    state["state"]["state"] = np.array(stream.state, np.uint64)
    twin.state = state
    exponentials = np.random.Generator(twin).standard_exponential(1000)
    logs = restore_stream(stream.state).log_gamma(np.ones(1000))
    assert np.exp(logs) == pytest.approx(exponentials, rel=1e-14)


@pytest.mark.parametrize(
    ("n", "p"), [(1, 0.3), (7, 0.9), (49, 0.5), (60, 0.45), (10**4, 0.2), (2**53, 3e-15)]
)
def test_binomial(stream, n, p):
    draws = stream.binomial(np.full(DRAWS, n), np.full(DRAWS, p))
    law = (lambda q: stats.binom(n, q)) if n < 2**53 else (lambda q: stats.poisson(n * q))
    assert binned_p_value(draws, law(p)) > ALARM
    assert binned_p_value(draws, law(p * 1.03)) < ALARM


@pytest.mark.parametrize("mean", [0.01, 3.9, 40, 1e5, 1.001e6, 1e8])
def test_poisson(stream, mean):
    draws = stream.poisson(np.full(DRAWS, float(mean)))
    assert binned_p_value(draws, stats.poisson(mean)) > ALARM
    assert binned_p_value(draws, stats.poisson(mean + 0.03 * mean**0.5)) < ALARM


@pytest.mark.parametrize("n", [10**12, 10**15, 2**53])
def test_huge_counts_are_normal_and_reach_every_residue(stream, n):
    binomials = stream.binomial(np.full(DRAWS, n), np.full(DRAWS, 0.25))
    poissons = stream.poisson(np.full(DRAWS, float(n)))
    for draws, mean, variance in (binomials, n // 4, n * 3 / 16), (poissons, n, n):
        scores = (draws - mean) / variance**0.5
        assert binned_p_value(scores, stats.norm()) > ALARM
        assert binned_p_value(scores, stats.norm(0, 1.02)) < ALARM
        assert fit_p_value((draws % 8).tolist(), dict.fromkeys(range(8), 1 / 8)) > ALARM


@pytest.mark.parametrize("shape", [1e-4, 0.3, 1.0, 1.01, 7, 1e4])
def test_log_gamma(stream, shape):
    logs = stream.log_gamma(np.full(DRAWS, float(shape)))
    assert binned_p_value(logs, stats.loggamma(shape)) > ALARM
    assert binned_p_value(logs, stats.loggamma(shape + 0.03 * min(shape, shape**0.5))) < ALARM


@pytest.mark.parametrize("tilt", [0.05, 1.9, 2.1, 30, 1e6])
def test_tilted_stable_is_inverse_gaussian_at_one_half(stream, tilt):
    draws = np.exp(log_tilted_stable(stream, 0.5, np.full(DRAWS // 2, float(tilt))))

    def law(tilt):
        return stats.invgauss(1 / tilt, scale=tilt**2 / 2)

    assert stats.kstest(draws, law(tilt).cdf).pvalue > ALARM
    assert stats.kstest(draws, law(tilt + 0.05 * min(tilt, tilt**0.5)).cdf).pvalue < ALARM


@pytest.mark.parametrize(
    ("s", "tilt"),
    [
        (1e-9, 2e9),
        (1e-3, 50),
        (0.1, 1),
        (0.1, 8),
        (0.8, 2.5),
        (0.8, 1e4),
        (0.999, 900),
        (0.3, 1e15),
    ],
)
def test_tilted_stable_has_its_laplace_transform(stream, s, tilt):
    draws = np.exp(log_tilted_stable(stream, s, np.full(DRAWS // 4, float(tilt))))
    mean, spread = tilt * s, (tilt * s * (1 - s)) ** 0.5
    for z in 0.2 / max(spread, 0.1), 1 / max(spread, 0.1):
        with mpmath.workdps(50):
            exact = mpmath.exp(mpmath.mpf(z) * mean - tilt * ((1 + mpmath.mpf(z)) ** s - 1))
        assert mean_p_value(np.exp(-z * (draws - mean)), float(exact)) > ALARM
