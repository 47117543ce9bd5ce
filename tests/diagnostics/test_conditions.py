"""The paper's quantities against their definitions."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssp
from support.families import every_case


@every_case
@given(counts=st.lists(st.integers(1, 6), min_size=1, max_size=4))
def test_definitions(case, counts):
    prior, k, n = case.prior, len(counts), sum(counts)
    rule = prior.predictive(counts)
    gaps = np.abs(rule[:k] - np.array(counts) / n)
    moves = [np.abs(prior.predictive(counts + step) - rule)[:k].sum() for step in np.eye(k)]
    tally = ssp.Tally.from_counts(dict(enumerate(counts)), atoms=[0, 2, 99])
    found = ssp.conditions(prior, tally)
    expected = {
        "prob_new": rule[k],
        "p_plus": rule[counts.index(1)] if 1 in counts else 0,
        "C_n": gaps.sum(),
        "S_n": max(moves),
        "atom_gap": gaps[0:3:2].sum(),
        "atom_mass": rule[:k][0:3:2].sum(),
    }
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, rel=1e-6)


def test_no_digits_are_lost_in_a_huge_sample():
    n = 4 * 10**15
    found = ssp.conditions(ssp.DirichletProcess(3), ssp.Tally.from_spectrum({1: n // 2, n // 2: 1}))
    assert found.C_n == pytest.approx(3 / (n + 3), rel=1e-12, abs=0)
    assert found.S_n == pytest.approx(2 / n, rel=1e-9, abs=0)


def test_the_result_reads_and_pickles():
    found = ssp.conditions(ssp.PitmanYor(0.5, 1), [4, 2, 1])
    assert found.atom_gap is None
    assert "0.3125" in repr(found)
    assert "atom_gap" not in repr(found)
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("prior", "counts", "cause"),
    [
        (ssp.DirichletProcess(1), [], "empty"),
        (ssp.DirichletProcess(1), [2, 0], "positive"),
        (ssp.PitmanYor(-1, 2), [1, 1, 1], "at most 2 species"),
        ("dirichlet", [1], "prior must be"),
        (lambda counts: counts, [1], "from_predictive"),
    ],
)
def test_bad_input(prior, counts, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ssp.conditions(prior, counts)
