"""Gnedin's prior, mixtures of finite mixtures and mixtures of Dirichlet processes."""

import math
import pickle
from functools import partial

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from ssp import DirichletProcess, Gnedin, InfeasibleError, PitmanYor
from ssp import MixtureOfDirichletProcesses as MDP
from ssp import MixtureOfFiniteMixtures as MFM
from ssp.priors.gibbs.family import Gibbs
from ssp.priors.gibbs.species_law import SpeciesLaw
from ssp.priors.mixing.integrals import IntegratedConcentration
from ssp_core.births import PitmanYorBirths
from ssp_core.variates import Stream
from support.latent import dirichlet_mixture_log_v, finite_mixture_log_v, predictions
from support.statistics import ALARM, fit_p_value

TOP = 2**53


def law_on_counts(pmf):
    """A law as users write it: without a logpmf of its own, so that it underflows."""
    return type("custom", (stats.rv_discrete,), {"_pmf": lambda _, m: pmf(m)})(a=1)()


TWO_PEAKS = law_on_counts(lambda m: (stats.poisson.pmf(m - 1, 3) + stats.poisson.pmf(m, 2000)) / 2)
COMPONENTS = {
    "two posterior peaks": (2, stats.poisson(1000, loc=1)),
    "two prior peaks": (1, TWO_PEAKS),
    "bounded": (0.3, stats.binom(3000, 0.3, loc=1)),
    "flat": (5, stats.randint(40, 2500)),
    "listed": (1, stats.rv_discrete(values=([0, 4, 999], [0.3, 0.3, 0.4]))(loc=1)),
    "even": (1, law_on_counts(lambda m: (m % 2 == 0) * 0.1 * 0.9 ** (m / 2 - 1))),
    "spike": (1, law_on_counts(lambda m: (stats.geom.pmf(m, 0.1) + (m == 701)) / 2)),
}
MFMS = {name: MFM(-g, law) for name, (g, law) in COMPONENTS.items()}


def summary(prior, n, k):
    return *prior.next_weights(n, k), prior.unseen_variance(n, k), prior.log_scaled_v(n, k)


@pytest.mark.parametrize("name", COMPONENTS)
def test_any_law_matches_the_plain_sum(name):
    g, law = COMPONENTS[name]
    for n, k in (1, 1), (200, 1), (30, 30), (500, 5), (2000, 600):
        m = np.arange(k, 8000)
        logs = law.logpmf(m) + special.gammaln(m + 1) - special.gammaln(m - k + 1)
        logs += special.gammaln(g * m) - special.gammaln(g * m + n)
        weights = special.softmax(logs)
        exact = weights @ (1 / (g * m + n)), weights @ (g * (m - k) / (g * m + n))
        assert MFMS[name].next_weights(n, k) == pytest.approx(exact, rel=1e-10, abs=1e-300)


def poisson_log_v(n, k):
    def log_pmf(m):
        return (m - 1) * mp.log(3) - 3 - mp.loggamma(m)

    return finite_mixture_log_v(2.5, log_pmf, n, k, species=range(k, k + 40))


POISSON = MFM(-2.5, stats.poisson(3, loc=1))
GEOMETRIC = MFM(-0.3, stats.geom(0.25))
GAMMA = MDP(stats.gamma(2))
CAUCHY = MDP(stats.halfcauchy())
LOG_V = {
    POISSON: poisson_log_v,
    GEOMETRIC: partial(finite_mixture_log_v, 0.3, lambda m: m * mp.log(0.75) - mp.log(3)),
    GAMMA: partial(dirichlet_mixture_log_v, lambda t: mp.log(t) - t),
    CAUCHY: partial(dirichlet_mixture_log_v, lambda t: mp.log(2 / mp.pi / (1 + t * t))),
}


@pytest.mark.parametrize(
    ("prior", "n", "k"),
    [
        (POISSON, TOP, TOP - 3),
        (POISSON, 10**12, 2**39 - 1),  # the terms straddle two pieces of the table
        (POISSON, 10**12, 5),
        (GEOMETRIC, 10**15, 4 * 10**14),
        (GAMMA, 10**15, 7),
        (GAMMA, TOP, TOP // 2),
        (CAUCHY, 10**15, 10**15 - 10**9),
    ],
)
def test_extremes_match_high_precision(prior, n, k):
    old, new, variance, log_v = predictions(LOG_V[prior], prior.discount, n, k)
    found = summary(prior, n, k)
    assert (found[0], found[1], found[3]) == pytest.approx((old, new, log_v), rel=1e-9, abs=0)
    assert found[2] == pytest.approx(variance, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "law",
    [
        stats.beta(0.5, 0.3, scale=7),
        stats.triang(0.3, 1, 5),
        stats.gamma(0.001, scale=1000),
        stats.pareto(0.1),
        stats.lognorm(1e-6, scale=3),
        stats.rv_histogram(([1, 0, 3, 2], [0, 1.3, 2.7, 5, 9]), density=True),
    ],
    ids=["poles", "kink", "mass at zero", "heavy tail", "narrow", "gaps"],
)
def test_any_density_matches_an_integral_over_its_quantiles(law):
    p = (np.arange(120_000) + 0.5) / 120_000
    t = np.maximum(law.ppf(p), 1e-100)
    for n, k in (1, 1), (6, 2):
        weights = t ** (k - 1) / np.prod([t + i for i in range(1, n)], axis=0)
        exact = weights @ (t / (t + n)) / weights.sum()
        assert MDP(law).prob_new(n, k) == pytest.approx(exact, rel=1e-4 if n > 1 else 3e-6)


def test_one_possible_size_is_a_finite_pitman_yor():
    for law, size in (
        (stats.randint(7, 8), 7),
        (stats.geom(1), 1),
        (stats.poisson(0, 10**12), 10**12),
    ):
        mixed, plain = MFM(-0.5, law), PitmanYor(-0.5, size / 2)
        assert mixed.max_species == size
        k = np.arange(1, 11)
        assert mixed.num_species(10).pmf(k) == pytest.approx(plain.num_species(10).pmf(k), rel=1e-9)
        assert mixed.log_eppf([1] * 8) == pytest.approx(plain.log_eppf([1] * 8), abs=1e-9)


class SummedGnedin(IntegratedConcentration, Gnedin):
    """Gnedin's prior without its closed forms."""


@given(st.sampled_from([0.02, 0.5, 0.97]).map(Gnedin), st.integers(1, 10**12), st.floats(0, 1))
def test_gnedins_closed_forms_match_the_sum_over_species(prior, n, share):
    k = max(round(n * share), 1)
    twin = SummedGnedin(prior.gamma)
    summed = [*twin.next_weights(n, k), twin.log_scaled_v(n, k)]
    old, new, variance, log_v = summary(prior, n, k)
    assert summed == pytest.approx([old, new, log_v], rel=1e-8, abs=1e-14 * n * (k == n))
    assert twin.unseen_variance(n, k) == pytest.approx(variance, rel=1e-5)


@pytest.mark.parametrize(
    "prior",
    [
        *(MFMS[name] for name in ("two prior peaks", "listed", "spike", "bounded")),
        MFM(-1, stats.zipf(1.5)),
        MDP(stats.Mixture([stats.Uniform(a=0.1, b=0.2), stats.Uniform(a=500, b=500.5)])),
        CAUCHY,
        Gnedin(0.3),
        Gnedin(0.999999),
    ],
)
def test_the_whole_law_has_the_exact_moments(prior):
    """The table runs through the odds at every k; the moments never touch them."""
    j = np.arange(4001)
    for n, k in (1, 1), (40, 25):
        law = SpeciesLaw([prior], n, k, 4000)
        pmf = law.pmf(j)
        assert pmf @ j == pytest.approx(law.mean(), rel=1e-9)
        assert pmf @ (j - law.mean()) ** 2 == pytest.approx(law.var(), rel=1e-9)


@pytest.mark.parametrize("prior", [GEOMETRIC, CAUCHY, MFMS["listed"]])
def test_two_draws_from_one_quadrature(prior):
    n, k = np.array([1, 30, 900, 10**9]), np.array([1, 30, 5, 800])
    assert np.array(prior._two_draws(n, k)[1:]) == pytest.approx(
        np.array(Gibbs._two_draws(prior, n, k)[1:]), rel=1e-10, abs=0
    )


@pytest.mark.parametrize(
    ("prior", "near", "n", "k"),
    [
        (MFM(-1, stats.geom(0.002)), MFM(-1, stats.geom(0.0023)), 1, 1),
        (MFM(-1, stats.zipf(1.5)), MFM(-1, stats.zipf(1.9)), 20, 18),
        (Gnedin(0.3), Gnedin(0.7), 20, 18),
        (GAMMA, MDP(stats.gamma(2.3)), 50, 9),
        (MDP(stats.uniform(0, 30)), MDP(stats.uniform(0, 31)), 200, 80),
    ],
)
def test_births_follow_the_exact_law(prior, near, n, k):

    rng = np.random.default_rng(1)
    stream, weights = Stream(rng), prior.draw_unseen_weight(n, k, 20_000, rng)
    draws = [PitmanYorBirths(n, k, prior.discount, w).count(stream, 3000, int) - k for w in weights]
    for each, fits in (prior, True), (near, False):
        law = dict(enumerate(SpeciesLaw([each], n, k, 3000 - n).pmf(np.arange(3000))))
        assert (fit_p_value(draws, law) > ALARM) == fits


def test_a_narrow_law_is_nearly_a_dirichlet_process():
    mixed = MDP(stats.uniform(5, 1e-9)).num_species(10**12)
    plain = DirichletProcess(5).num_species(10**12)
    assert (mixed.mean(), mixed.var()) == pytest.approx((plain.mean(), plain.var()), rel=1e-8)


def test_what_rests_on_an_underflow_is_refused():
    prior = MFM(-1, stats.planck(0.2, loc=1))  # a geometric law without a logpmf
    same = MFM(-1, stats.geom(-math.expm1(-0.2)))
    assert prior.prob_new(10**4, 1000) == pytest.approx(same.prob_new(10**4, 1000), rel=1e-10)
    law = prior.num_species(10**4)
    assert law.logpmf(1000) == pytest.approx(same.num_species(10**4).logpmf(1000), rel=1e-10)
    for call in (
        lambda: prior.prob_new(10**4, 5000),
        lambda: prior.log_eppf([1] * 5000),
        lambda: SpeciesLaw([prior], 10**4, 5000, 10),
        lambda: law.logpmf(5000),
    ):
        with pytest.raises(InfeasibleError, match="5,000 species in"):
            call()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Gnedin(1), ValueError, "gamma"),
        (lambda: MFM(0, stats.geom(0.5)), ValueError, "discount"),
        (lambda: MFM(-1, stats.poisson(3)), ValueError, "loc=1"),
        (lambda: MFM(-1, stats.poisson(3, loc=1.5)), ValueError, "whole numbers"),
        (lambda: MFM(-1, stats.gamma(3)), ValueError, "discrete"),
        (lambda: MFM(-1, 5), TypeError, "scipy.stats"),
        (lambda: MFMS["flat"].prob_new(3000, 2500), ValueError, "at most 2,499"),
        (lambda: MFM(-1, law_on_counts(lambda m: 3.0**-m)).prob_new(1, 1), ValueError, "of 0.5 "),
        (lambda: MDP(stats.norm(5)), ValueError, "positive line"),
        (lambda: MDP(stats.poisson(5)), ValueError, "continuous"),
        (lambda: MDP(stats.gamma(2, scale=1e-40)), ValueError, "1e-30"),
        (lambda: MDP.calibrate(50, 25), TypeError, "no numeric parameter"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_used_prior_pickles():
    GAMMA.sample_labels(10, rng=1)
    assert pickle.loads(pickle.dumps(GAMMA)).prob_new(9, 4) == GAMMA.prob_new(9, 4)


def test_a_finite_mixture_solves_for_its_discount():
    # With two species, the second draw is new with probability a / (2 a + 1), where a is -discount.
    assert MFM.calibrate(2, 1.4, components=stats.randint(2, 3)).discount == pytest.approx(-2)
    with pytest.raises(ValueError, match=r"cannot go above 1\.5"):
        MFM.calibrate(2, 1.6, components=stats.randint(2, 3))


@pytest.mark.parametrize("m", [1, 500, 10**6, 10**12])
def test_the_chance_of_a_new_species_after_more_draws(m):
    # Given t, it is t / (t + n + m); after one draw, t is still uniform.
    prior, size = MDP(stats.uniform(0, 1)), mp.mpf(m + 1)
    with mp.workdps(50):
        exact = float(1 - size * mp.log1p(1 / size))
    assert prior.prob_new_after(1, 1, m) == pytest.approx(exact, rel=1e-9, abs=0)
