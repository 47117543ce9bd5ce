"""Arguments of odd but legal types, and at the ends of their ranges."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssp import PitmanYor, Tally, Truth, conditions

PRIOR = PitmanYor(0.5, 10, base=stats.norm())


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble, np.uint8, np.array])
def test_numpy_scalars(kind):
    assert PitmanYor(0.5, kind(10)) == PitmanYor(0.5, 10)
    assert PRIOR.sample_labels(kind(50), rng=1).tolist() == PRIOR.sample_labels(50, rng=1).tolist()


def test_an_integer_beyond_any_float():
    with pytest.raises(ValueError, match="an atom must lie in"):
        Truth({10**400: 1})


@pytest.mark.parametrize(("rng", "error"), [(-1, ValueError), (1.5, TypeError), ("a", TypeError)])
def test_a_bad_seed_is_named(rng, error):
    with pytest.raises(error, match=f"rng must be .* got {rng!r}"):
        PRIOR.sample_counts(5, rng=rng)


def test_no_draws_have_no_species():
    assert PRIOR.num_species(0).pmf([0, 1]).tolist() == [1, 0]
    assert PRIOR.sample_num_species(0, size=[2, 1]).tolist() == [[0], [0]]


def test_a_band_at_a_high_level():
    # Given one draw at 0, a Dirichlet process puts a Beta(2, 1) mass on (-inf, 0].
    post = PitmanYor(0, 2, base=stats.norm()).posterior({0: 1})
    limits = post.band(0, level=0.9999, rng=1)
    assert limits == pytest.approx(stats.beta(2, 1).interval(0.9999), abs=0.003)


def test_a_full_urn():
    urn = PRIOR.urn(Tally.from_counts([2**53 - 1]), rng=1)
    assert urn.draw() == 0
    with pytest.raises(ValueError, match=r"at most 2\*\*53"):
        urn.draw()
    assert urn.n == 2**53


@pytest.mark.parametrize(("t", "n"), [(10, 2**53), (10, 10**9), (-0.5 + 2**-30, 40_000)])
def test_smoothness_of_one_species(t, n):
    exact = (t + 0.5) / ((n + t) * (n + t + 1))
    assert conditions(PitmanYor(0.5, t), [n]).S_n == pytest.approx(exact, rel=1e-12, abs=0)


def test_a_law_on_the_circle():
    with pytest.raises(ValueError, match="vonmises_line"):
        Truth(diffuse=stats.vonmises(2))


def test_infinite_data_are_not_points():
    with pytest.raises(ValueError, match="infinite"):
        PRIOR.posterior([1.5, -np.inf]).cdf(0)


def test_value_counts_are_not_observations():
    counts = pd.Series(["oak", "elm", "oak"]).value_counts()
    with pytest.raises(TypeError, match="from_counts"):
        Tally(counts)
    assert Tally.from_counts(counts) == Tally(["oak", "elm", "oak"])


def test_a_normal_inside_another_law_survives_a_pickle():
    # In a process of its own, where no earlier test has met a Normal.
    code = (
        "import pickle, ssp; from scipy.stats import Normal;"
        "prior = ssp.DirichletProcess(1, base=2 * Normal(mu=7) + 1);"
        "print(pickle.loads(pickle.dumps(prior)).base.mean())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", code])) == 15
