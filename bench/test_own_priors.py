"""Priors from a user's function. A peer is the named family, or SciPy's quadrature."""

import itertools
import math
from functools import cache, partial

import numpy as np
import pytest
from scipy import integrate, special, stats

import ssp

BASE = stats.norm()
FRESH = itertools.count(2)
S, T = 0.5, 10
TRUTH = ssp.Truth(atoms={0.0: 0.4}, diffuse=stats.norm(2, 1))


def levy(x):
    return (2 / x + x**-1.5) * np.exp(-x)


def log_v(n, k, lgamma=special.gammaln):
    top = (k - 1) * math.log(S) + lgamma(T / S + k) - math.lgamma(T / S + 1)
    return top - lgamma(T + n) + math.lgamma(T + 1)


def log_eppf(counts):
    blocks = special.gammaln(counts - S).sum() - counts.size * math.lgamma(1 - S)
    return log_v(counts.sum(), counts.size, math.lgamma) + blocks


def predictive(counts):
    return np.append(counts - S, T + S * counts.size) / (T + counts.sum())


MAKERS = {
    "PoissonKingman": partial(ssp.PoissonKingman, levy),
    "from_log_v": partial(ssp.Gibbs.from_log_v, S, log_v),
    "from_log_v, scalars": partial(ssp.Gibbs.from_log_v, S, partial(log_v, lgamma=math.lgamma)),
    "from_eppf": partial(ssp.SpeciesSampling.from_eppf, log_eppf),
    "from_predictive": partial(ssp.SpeciesSampling.from_predictive, predictive),
    "from_weights": partial(ssp.SpeciesSampling.from_weights, lambda rng: rng.dirichlet([1] * 999)),
}
DRAWS = dict(zip(MAKERS, [10**7, 10**6, 10**5, 1000, 10**4, 10**7], strict=True))
RULES = ["PoissonKingman", "from_log_v", "from_eppf", "from_predictive"]
MEASURES = ["PoissonKingman", "from_log_v"]


@cache
def prior(name):
    return MAKERS[name](base=BASE)


def sample(n):
    return ssp.Tally(ssp.PitmanYor(S, T, base=BASE).sample(n, rng=1))


def on_fresh_counts(call, counts):
    """A job whose counts change at every run, so that no remembered answer is timed."""

    def run():
        call(np.append(counts, next(FRESH)))

    return run


def predictive_by_quad(counts):
    """The chance of a new species, with each integral of `levy` by SciPy."""

    def moment(m, u):
        return integrate.quad(lambda z: z**m * math.exp(-z) * levy(z / u) / u, 0, np.inf)[0]

    def integrand(u):
        exponent = integrate.quad(lambda x: -math.expm1(-u * x) * levy(x), 0, np.inf)[0]
        weight = math.exp(-exponent) / u * math.prod(moment(m, u) / math.gamma(m) for m in counts)
        return np.array([weight, weight * moment(1, u)])

    total, new = integrate.quad_vec(integrand, 0, 1000, epsrel=1e-7)[0]
    return new / total / sum(counts)


@pytest.mark.parametrize("name", MAKERS)
def test_construction(measure, name):
    measure("prior, checked on entry", name, lambda _: MAKERS[name])


@pytest.mark.parametrize("name", MAKERS)
def test_labels(measure, name):
    def job(n):
        return partial(prior(name).sample_labels, n, rng=1)

    measure("sample_labels", name, job, size=DRAWS[name], small=100, unit="draw")


def test_counts_at_a_drawn_exponent(measure, rng):
    a = round(rng.uniform(0.35, 0.5), 2)
    typed = ssp.PoissonKingman(lambda x: x ** (-1 - a) * np.exp(-x))
    named = ssp.NormalizedGeneralizedGamma.from_levy(a, 1, 1)
    measure(
        "sample_counts",
        f"PoissonKingman, exponent {a}, drawn",
        lambda n: partial(typed.sample_counts, n, rng=1),
        size=10**12,
        unit="species",
        units=lambda n: typed.sample_counts(n, rng=1).size,
        peers={"named family": lambda n: partial(named.sample_counts, n, rng=1)},
    )


@pytest.mark.parametrize("name", ["PoissonKingman", "from_log_v", "from_predictive"])
def test_single_draws(measure, name):
    def job(n):
        def run():
            draw = prior(name).urn(rng=1).draw
            for _ in range(n):
                draw()

        return run

    measure("urn.draw()", name, job, size=10**4, unit="draw", interface="per item")


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_prediction_beside_nested_quadrature(measure):
    measure(
        "predictive",
        "PoissonKingman, 4 species",
        lambda _: on_fresh_counts(prior("PoissonKingman").predictive, [3, 1, 1]),
        peers={"scipy quad": lambda _: partial(predictive_by_quad, [5, 3, 1, 1])},
    )


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("call", ["predictive", "log_eppf", "conditions"])
def test_calls_on_counts(measure, name, call):
    own = prior(name)
    function = partial(ssp.conditions, own) if call == "conditions" else getattr(own, call)
    measure(call, name, lambda n: on_fresh_counts(function, sample(n).counts), size=10**4)


@pytest.mark.parametrize(("name", "n"), list(zip(RULES, [100, 10**4, 20, 20], strict=True)))
def test_law(measure, name, n):
    measure("num_species", name, lambda n: lambda: prior(name).num_species(n).pmf(1), size=n)


@pytest.mark.parametrize("name", RULES)
def test_variance(measure, name):
    x = np.linspace(-3, 3, 100)
    measure(
        "posterior.var, 100 points",
        name,
        lambda n: partial(prior(name).posterior(sample(n)).var, -np.inf, x),
        size=10**4,
    )


@pytest.mark.parametrize("name", MEASURES)
def test_band(measure, name):
    x = np.linspace(-3, 3, 100)
    measure(
        "posterior.band, 100 points",
        name,
        lambda n: partial(prior(name).posterior(sample(n)).band, x, rng=1),
        size=1000,
    )


@pytest.mark.parametrize("name", MEASURES)
def test_random_measure(measure, name):
    measure(
        "sample_measure", name, lambda n: partial(prior(name).sample_measure, n, rng=1), size=10**4
    )


@pytest.mark.parametrize("name", RULES)
def test_verdict(measure, name):
    measure("consistency", name, lambda _: partial(ssp.consistency, prior(name), TRUTH))


@pytest.mark.parametrize(
    ("name", "n"), list(zip(RULES, [10**15, 10**6, 10**4, 10**4], strict=True))
)
def test_simulation(measure, name, n):
    measure("simulate", name, lambda n: partial(ssp.simulate, prior(name), TRUTH, n), size=n)
