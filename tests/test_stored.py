"""What release 0.1.0 pickled must open in every later one. The file is never written again."""

import pickle
from pathlib import Path

import pytest

import ssp

STORED = (Path(__file__).parent / "stored" / "0.1.0.pickle").read_bytes()

PRIORS = [
    ssp.DirichletProcess(2),
    ssp.PitmanYor(0.5, 1),
    ssp.NormalizedInverseGaussian(3),
    ssp.NormalizedGeneralizedGamma(0.25, 4),
    ssp.Gnedin(0.1),
]


def test_a_stored_tally_goes_on():
    tally = pickle.loads(STORED)["tally"]
    tally.update(["oak", 2.5, 7])
    assert tally.values.tolist() == ["oak", 2.5, "ash", 7]
    assert (tally.counts.tolist(), tally.k_star) == ([3, 2, 1, 1], 3)


@pytest.mark.parametrize("index", range(len(PRIORS)))
def test_a_stored_urn_goes_on_with_the_same_draws(index):
    urn, following = pickle.loads(STORED)["urns"][index]
    assert urn.prior == PRIORS[index]
    assert urn.n == urn.counts.sum() == 50
    assert [urn.draw() for _ in following] == following
