"""Data in an unexpected shape give their counts, or a refusal that names the call to use."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ssp

COUNTS = Counter("aaaaabbbccde")
PRIOR = ssp.PitmanYor(0.5, 1, base=stats.norm())
MASKED = np.ma.array([3, 5], mask=[False, True])


@pytest.mark.parametrize(
    "pairs", [COUNTS.most_common(), list(COUNTS.items()), [(n, x) for x, n in COUNTS.items()]]
)
def test_pairs_are_not_singletons(pairs):
    with pytest.raises(ValueError, match=r"Tally\.from_counts"):
        ssp.extrapolate(pairs, 20)


def test_pairs_that_hold_no_count_are_observations():
    assert PRIOR.posterior([("a", "b"), ("a", "b"), ("a", "c")]).k == 2


@pytest.mark.parametrize(
    "series", [pd.Series(COUNTS), pd.Series([*COUNTS.elements()]).value_counts()]
)
def test_a_labelled_series_holds_counts(series):
    assert PRIOR.posterior(series).data == ssp.Tally.from_counts(COUNTS)
    assert ssp.extrapolate(series, 20).mean() == ssp.extrapolate(COUNTS, 20).mean()


@pytest.mark.parametrize(
    "call",
    [
        lambda: PRIOR.prob_new(MASKED, 2),
        lambda: PRIOR.num_species(9).pmf(MASKED),
        lambda: PRIOR.num_species(9).cdf(MASKED),
        lambda: PRIOR.posterior({0.5: 2}).cdf(MASKED),
        lambda: PRIOR.posterior({0.5: 2}).band(MASKED),
        lambda: PRIOR.predictive(MASKED),
        lambda: ssp.Truth({3: 1}).is_atom(MASKED),
    ],
)
def test_a_mask_is_never_ignored(call):
    with pytest.raises(ValueError, match=r"masked.*compressed\(\)"):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: PRIOR.sample_counts(2**53 + 1),
        lambda: PRIOR.num_species(1e16),
        lambda: PRIOR.prob_new([1e16], 2),
        lambda: PRIOR.posterior({0.5: 2}).new_species(2**53),
        lambda: ssp.Tally.from_counts([2**53, 1]),
        lambda: ssp.Tally.from_counts({"a": 2**53}).add("a"),
        lambda: ssp.Tally.from_counts({"a": 2**53}).update(["a"]),
        lambda: PRIOR.urn({"a": 2**53}).draw(),
        lambda: ssp.extrapolate(COUNTS, 1e16),
    ],
)
def test_sizes_past_the_largest_are_infeasible(call):
    with pytest.raises(ssp.InfeasibleError, match=r"2\*\*53|9,007"):
        call()
