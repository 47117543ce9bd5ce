"""Simulations settle where Jang, Lee and Lee (2010), or a limit derived by hand, say they do."""

import numpy as np
import pytest
from scipy import optimize, stats

import ssp
from ssp import PitmanYor, Truth, simulate

NU, MU = stats.norm(0, 1), stats.norm(2, 1)
MIXED, DISCRETE = Truth({0: 0.3, 1: 0.1}, MU), Truth({0: 0.5, 1: 0.3, 4: 0.2})
ZIPF = Truth(stats.zipf(3), MU, 0.6)


def at_the_end(prior, truth, n=1e13):
    run = simulate(prior, truth, n, sizes=[n], rng=1)
    return run, {name: run[name].item() for name in run}


@pytest.mark.parametrize("truth", [MIXED, ZIPF], ids=str)
def test_lemma_2_and_proposition_3(truth):
    _, end = at_the_end(PitmanYor(0.5, 10), truth)
    assert [end["k"] / 1e13, end["k_star"] / 1e13] == pytest.approx([0.6, 0.6], abs=1e-5)
    assert end["species_distance"] < 1e-5
    assert end["atom_gap"] < 1e-5
    assert end["atom_mass"] == pytest.approx(0.4, abs=1e-5)
    assert end["k_star"] * end["p_plus"] + end["prob_new"] == pytest.approx(0.6, abs=1e-5)


@pytest.mark.parametrize(
    ("s", "t", "truth", "consistent"),
    [
        (0, 10, MIXED, True),
        (0.5, 10, DISCRETE, True),
        (0.5, 10, Truth(stats.zipf(3)), True),
        (0.5, 10, Truth({0: 0.4}, NU), True),
        (0.5, 10, MIXED, False),
        (0.1, 0, Truth(diffuse=MU), False),
        (-1, 3, DISCRETE, True),
    ],
)
def test_theorem_1(s, t, truth, consistent):
    run, end = at_the_end(PitmanYor(s, t, base=NU), truth)
    assert run.verdict.consistent is consistent
    assert end["posterior_sd"] < 1e-6
    assert end["distance"] < 1e-5 if consistent else end["distance"] > 0.05


@pytest.mark.parametrize("method", ["stream", "jump"])
@pytest.mark.parametrize("truth", [MIXED, DISCRETE, Truth(stats.geom(0.3))], ids=str)
def test_a_finite_prior_says_where_it_ran_out_of_species(truth, method):
    run = simulate(PitmanYor(-1, 2, base=NU), truth, 300, 20, range(1, 301), method, rng=1)
    gone = run["k"] > 2
    assert np.array_equal(run.exhausted_at, gone.argmax(axis=1) + 1)
    for name in set(run) - {"k", "k_star", "species_distance"}:
        assert np.array_equal(np.isnan(run[name]), gone), name
    assert np.isnan(run.posterior_cdf).all()
    first, last = run.exhausted_at.min(), run.exhausted_at.max()
    words = f"ran out of species in 20 of 20 replicates, after draw {first - 1} and by draw {last}."
    assert words in " ".join(run.summary().split())


@pytest.mark.parametrize("truth", [MIXED, ZIPF], ids=str)
def test_remark_5(truth):
    run, end = at_the_end(PitmanYor(0.5, 10, base=NU), truth)
    limit = truth.cdf(run.grid) - 0.3 * (MU.cdf(run.grid) - NU.cdf(run.grid))
    assert run.posterior_cdf[0] == pytest.approx(limit, abs=1e-5)
    assert end["distance"] == pytest.approx(0.3 * (2 * NU.cdf(1) - 1), abs=1e-4)


def geometric_limit(q, mass):
    x = max(np.roots([q, 1 - mass, -mass]))
    return 1 / (1 + x), (x - mass) / (1 + x)


def gamma_limit(rate, mass):
    x = optimize.brentq(lambda x: x * (rate + np.log1p(1 / x)) - mass, 1e-9, 1e3)
    return 1 / (1 + x), x / (1 + x)


# A family, its arguments, its discount, and from λ the limits of n A and of prob_new.
LIMITS = [
    ("DirichletProcess", (10,), 0, lambda mass: (1, 0)),
    ("PitmanYor", (0.3, 10), 0.3, lambda mass: (1, 0.3 * mass)),
    ("NormalizedGeneralizedGamma", (0.7, 2), 0.7, lambda mass: (1, 0.7 * mass)),
    ("NormalizedInverseGaussian", (2,), 0.5, lambda mass: (1, 0.5 * mass)),
    ("Gnedin", (0.5,), -1, lambda mass: (1 - mass, mass**2)),
    ("MixtureOfFiniteMixtures", (-2, stats.poisson(3, 1)), -2, lambda m: (1 / (1 + 2 * m), 0)),
    ("MixtureOfFiniteMixtures", (-1, stats.geom(0.2)), -1, lambda m: geometric_limit(0.2, m)),
    ("MixtureOfDirichletProcesses", (stats.gamma(2, 0, 2),), 0, lambda m: gamma_limit(0.5, m)),
]


@pytest.mark.parametrize("truth", [DISCRETE, MIXED, Truth(diffuse=MU)], ids=["0", "0.6", "1"])
@pytest.mark.parametrize(("family", "arguments", "s", "limits"), LIMITS)
def test_each_family_settles_at_its_limit(family, arguments, s, limits, truth):
    run, end = at_the_end(getattr(ssp, family)(*arguments, base=NU), truth)
    mass, x = truth.diffuse_mass, run.grid
    w, p = limits(mass) if mass else (1, 0)
    limit = w * truth.atom_cdf(x) + w * mass * (1 - s) * MU.cdf(x) + p * NU.cdf(x)
    assert end["prob_new"] == pytest.approx(p, abs=1e-5)
    assert run.posterior_cdf[0] == pytest.approx(limit, abs=1e-5)
    assert max(end["posterior_sd"], end["S_n"]) < 1e-5
    assert run.verdict.consistent == (end["distance"] < 1e-5)
