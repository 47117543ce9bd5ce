"""The law of the number of species far in its tails, and past the exact range."""

import mpmath
import numpy as np
import pytest

from ssp import DirichletProcess, InfeasibleError, PitmanYor, Tally
from ssp.priors.gibbs import species_law
from ssp.priors.gibbs.drift import drift_moments


def test_tails_that_underflow_are_right_in_logs():
    prior, n = PitmanYor(0.3, 2), 10_000
    law = prior.num_species(n)
    pair = prior.log_eppf([2] + [1] * (n - 2)) + np.log(n * (n - 1) / 2)
    exact = [prior.log_eppf([n]), pair, prior.log_eppf([1] * n)]
    assert law.logpmf([1, n - 1, n]) == pytest.approx(exact, rel=1e-12)
    assert law.pmf(n) == 0


def test_a_long_row_is_extended_as_far_as_is_asked():
    n, law = 100_000, DirichletProcess(1).num_species(100_000)
    everything = law.pmf(np.arange(n + 1))
    assert law.exact
    assert everything @ np.arange(n + 1) == pytest.approx(float(mpmath.harmonic(n)), rel=1e-12)
    assert everything[2] == pytest.approx(float(mpmath.harmonic(n - 1)) / n, rel=1e-11)
    assert -np.inf < law.logpmf(2000) < -5000
    with pytest.raises(InfeasibleError):
        DirichletProcess(1).num_species(10**6).logpmf(10**5)


@pytest.mark.parametrize(
    ("prior", "counts"),
    [
        (DirichletProcess(3), [1]),
        (DirichletProcess(1e4), [1]),
        (PitmanYor(0.5, 0), [1]),
        (PitmanYor(0.7, 10), [5, 3, 1, 1]),
        (PitmanYor(0.5, 1), [10**5, 4, 1]),
        (PitmanYor(-0.2, 60), [9, 2]),
    ],
    ids=repr,
)
def test_the_approximation_is_within_its_stated_error(prior, counts, monkeypatch):
    post, m = prior.posterior(Tally.from_counts(counts)), 60_000
    exact = post.new_species(m)
    points = np.unique(np.linspace(*exact.interval(0.999), 40).round())
    truth = exact.cdf(points)
    monkeypatch.setattr(species_law, "WHOLE_TABLE", 2000)
    monkeypatch.setattr(species_law, "MAX_LAW_STEPS", 0)
    rough = post.new_species(m)
    assert not rough.exact
    assert np.abs(rough.cdf(points) - truth).max() < 2 * rough.error < 0.01


def test_past_the_exact_range_the_law_says_so():
    law = PitmanYor(0.5, 0).num_species(10**15)
    assert "approximate: cdf error about" in repr(law)
    with pytest.raises(InfeasibleError, match="interval"):
        law.pmf(10**7)
    # K_n / sqrt(n) tends to the size of a normal variate of variance 2.
    limits = np.array(law.interval(0.9)) / np.sqrt(2e15)
    assert limits == pytest.approx([0.062707, 1.959964], rel=0.01)


@pytest.mark.parametrize("prior", [DirichletProcess(5), PitmanYor(0.8, 5), PitmanYor(-0.1, 500)])
def test_drift_moments_match_the_closed_forms(prior):
    state = 20_000, np.array([3, 900]), 10**12
    rough, exact = drift_moments(prior, *state), prior.new_species_moments(*state)
    assert np.array(rough) == pytest.approx(np.array(exact), rel=0.01)


@pytest.mark.parametrize(("discount", "species"), [(-1e6, 3), (-300, 50), (-1e40, 1000)])
def test_tails_are_right_under_a_very_negative_discount(discount, species):
    prior, n = PitmanYor(discount, -discount * species), 15_000
    assert prior.num_species(n).logpmf(1) == pytest.approx(prior.log_eppf([n]), rel=1e-11)
