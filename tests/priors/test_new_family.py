"""A family that states only what the manual asks for has every call."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from scipy import stats

import ssp
from ssp.priors.pitman_yor import PitmanYorFormulas

SURVEY = ssp.Tally.from_spectrum({1: 40, 2: 14, 3: 6, 9: 2})


@dataclass(frozen=True, repr=False)
class Ewens(ssp.Gibbs):
    """The Dirichlet process as one would first write it: its weights do not mention k."""

    t: float

    discount = 0.0
    ranges: ClassVar = {"t": (0, math.inf)}

    def log_scaled_v(self, n, k):
        return k * math.log(self.t) - np.log(self.t + np.arange(n)).sum() + math.lgamma(n - k + 1)

    def next_weights(self, n, k):
        return 1 / (self.t + n), self.t / (self.t + n)


TRUTH = ssp.Truth({0.0: 0.4}, diffuse=stats.norm(2))
CALLS = {
    "law": (lambda prior: prior.num_species(50).pmf(np.arange(12)), 1e-9),
    "long law": (lambda prior: prior.num_species(1e12).mean(), 1e-4),
    "band": (lambda prior: prior.posterior({0.1: 30, 0.5: 10}).band([0.2], 0.5, rng=1), 0.02),
    "variance": (lambda prior: prior.posterior({0.1: 3, 0.5: 1}).var(0, 1), 1e-9),
    "simulate": (lambda prior: ssp.simulate(prior, TRUTH, 1000, rng=1)["prob_new"], 1e-9),
    "counts": (lambda prior: prior.sample_num_species(100, size=300, rng=1).mean(), 0.1),
    "calibrate": (lambda prior: type(prior).calibrate(n=50, mean=9).prob_new(1, 1), 1e-9),
    "fit": (lambda prior: ssp.fit(SURVEY, type(prior)).log_likelihood, 1e-9),
    "forecast": (lambda prior: ssp.fit(SURVEY, type(prior)).new_species(1e5).mean(), 1e-3),
    "prob_new": (lambda prior: [ssp.fit(SURVEY, prior).prob_new(m) for m in (9, 1e6)], 1e-9),
    "mixture": (
        lambda prior: ssp.fit_mixture(
            [0, 0.2, 3], prior, ssp.CommonVariance(), 100, 10, rng=1
        ).density(1),
        0.05,
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_plainly_written_family_agrees_with_the_tuned_one(name):
    call, tolerance = CALLS[name]
    plain, tuned = (call(cls(3, base=stats.norm())) for cls in (Ewens, ssp.DirichletProcess))
    assert np.asarray(plain) == pytest.approx(np.asarray(tuned), rel=tolerance)


@dataclass(frozen=True, repr=False)
class AtMostTwo(PitmanYorFormulas):
    """It also claims the name of a built-in family."""

    concentration: float

    family = "dirichlet"
    ranges: ClassVar = {"concentration": (0, math.inf)}
    max_species = 2
    discount = property(lambda self: -self.concentration / 2)


def test_a_class_statement_changes_no_result():
    assert type(ssp.fit(SURVEY, "dirichlet").prior) is ssp.DirichletProcess
    names = {"dirichlet", "pitman-yor", "finite", "nig", "ngg", "gnedin"}
    assert set(ssp.compare(SURVEY)) == names


def test_a_family_that_cannot_hold_the_data_gets_a_row():
    result = ssp.compare(SURVEY, families=[AtMostTwo, Ewens, "nig"])
    assert set(result) == {"Ewens", "nig"}
    assert "at most 2 species, but there are 62" in result.to_dict()["ruled_out"]["dirichlet"]
    row = result.to_frame().iloc[-1]
    assert (row.family, row.log_likelihood, row.aic) == ("dirichlet", -math.inf, math.inf)
    assert "cannot hold these data" in result.summary()
    with pytest.raises(KeyError, match="has no fit"):
        result["dirichlet"]


@pytest.mark.parametrize(
    ("families", "cause"),
    [
        ([AtMostTwo], "at most 2 species"),
        ([AtMostTwo, "dirichlet"], "no two of one name"),
        ([], "at least one"),
        ("ngg", "must be a list"),
    ],
)
def test_bad_families(families, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ssp.compare(SURVEY, families)


@pytest.mark.parametrize("prior", [Ewens(3), ssp.PitmanYor(0.5, 1), ssp.Gnedin(0.5)], ids=repr)
def test_formulas_refuse_more_species_than_draws(prior):
    for formula in (prior.next_weights, prior.log_scaled_v, prior.unseen_variance):
        with pytest.raises(ValueError, match="k must lie between 1 and n, got k=10 and n=3"):
            formula(3, 10)
