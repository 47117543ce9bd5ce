"""What is particular to the families with a latent variable."""

from functools import partial

import numpy as np
import pytest
from scipy import integrate, stats

import ssp
from ssp import MixtureOfDirichletProcesses as MDP
from ssp import MixtureOfFiniteMixtures as MFM
from ssp import NormalizedGeneralizedGamma as NGG

MIXED = {
    "MFM(-1, poisson)": lambda: MFM(-1, stats.poisson(3, loc=1)),
    "MFM(-1, geom)": lambda: MFM(-1, stats.geom(0.1)),
    "MFM(-1, zipf)": lambda: MFM(-1, stats.zipf(2)),
    "MDP(gamma)": lambda: MDP(stats.gamma(2)),
    "MDP(lognorm)": lambda: MDP(stats.lognorm(1)),
}
every_mixture = pytest.mark.parametrize("name", MIXED)


@pytest.fixture(params=["NGG(0.5, 10)", "drawn"])
def ngg(request, rng):
    if request.param != "drawn":
        return request.param, NGG(0.5, 10)
    s, beta = round(rng.uniform(0.2, 0.8), 2), round(10 ** rng.uniform(0, 2), 1)
    return f"NGG({s}, {beta}), drawn", NGG(s, beta)


@pytest.mark.parametrize(("s", "beta"), [(0.9, 10), (0.5, 1e6)])
def test_labels_with_dense_births(measure, s, beta):
    measure(
        "sample_labels",
        f"NGG({s}, {beta:g})",
        lambda n: partial(NGG(s, beta).sample_labels, n, rng=1),
        size=10**8,
        small=1000,
        unit="draw",
        target=3,
    )


def test_prediction_along_a_stream(measure, ngg):
    name, prior = ngg

    def job(n):
        k = np.maximum.accumulate(prior.sample_labels(n, rng=1)).astype(np.int64) + 1
        return partial(prior.prob_new, np.arange(1, n + 1), k)

    measure("prob_new, along a stream", name, job, size=10**7, small=10**4, unit="step", target=8)


def prob_new_by_scipy(prior, n, k):
    """The two integrals over log u, scaled at a mode that a grid finds."""
    s, beta = prior.discount, prior.beta

    def log_f(y, n, k):
        grown = np.logaddexp(0, y)
        return n * (y - grown) + s * k * grown - beta * np.expm1(s * grown)

    grid = np.linspace(-10, 40, 1000)
    mode = grid[np.argmax(log_f(grid, n, k))]
    top, limits = log_f(mode, n, k), (mode - 2, mode + 2)
    here = integrate.quad(lambda y: np.exp(log_f(y, n, k) - top), *limits)[0]
    after = integrate.quad(lambda y: np.exp(log_f(y, n + 1, k + 1) - top), *limits)[0]
    return beta * s * after / here / n


def test_prediction_from_nothing(measure, ngg, rng):
    name, prior = ngg
    states = rng.integers((10**5, 10**3), (10**6, 10**4), (200, 2)).tolist()

    def each(call):
        return lambda size: lambda: [call(n, k) for n, k in states[:size]]

    peers = {"scipy.integrate.quad": each(partial(prob_new_by_scipy, prior))}
    options = {"size": len(states), "unit": "state", "peers": peers, "target": 1e4}
    measure("prob_new, from nothing", name, each(prior.prob_new), **options)


@every_mixture
def test_first_call_of_a_mixture(measure, name):
    measure("prior and first prob_new", name, lambda _: lambda: MIXED[name]().prob_new(100, 10))


@every_mixture
def test_prediction_at_scattered_states(measure, name):
    prior = MIXED[name]()

    def job(size):
        n = np.geomspace(10, 1e15, size).astype(np.int64)
        return partial(prior.prob_new, n, n // 2)

    measure("prob_new, scattered", name, job, size=500, unit="state")


@every_mixture
def test_jumping_simulation(measure, name):
    prior = MIXED[name]()
    truth = ssp.Truth(atoms={0: 0.4}, diffuse=stats.norm(2, 1))

    def job(replicates):
        return partial(ssp.simulate, prior, truth, 1e15, replicates, rng=1, workers=1)

    measure("simulate, jump", name, job, size=20, unit="replicate", target=5e6)


@pytest.mark.parametrize("name", ["MFM(-1, poisson)", "MFM(-1, zipf)", "MDP(lognorm)"])
def test_species_law_under_other_tails(measure, name):
    prior = MIXED[name]()

    def job(n):
        return lambda: prior.num_species(n).pmf(np.arange(n + 1))

    measure("num_species.pmf", name, job, size=10**4, small=100, target=8e6)
