"""Values computed in high precision, kept beside the checkout."""

import numpy as np
import pytest

import ssp
from ssp.data.spectrum import NestedSets
from support.families import from_reference
from support.shared import shared_json

FAMILIES = [
    "DirichletProcess",
    "PitmanYor",
    "PoissonKingman",
    "NormalizedGeneralizedGamma",
    "NormalizedInverseGaussian",
    "Gnedin",
    "MixtureOfFiniteMixtures",
    "MixtureOfDirichletProcesses",
]


def moments(prior, counts, in_B, nu_B):
    cells = 1 - np.array(in_B, np.int64)
    sets = NestedSets(np.array(counts), np.ones_like(cells), cells, np.array([nu_B], float))
    return np.ravel(prior._set_moments(sets))


QUANTITIES = {
    "prob_new": lambda prior, n, k: prior.prob_new(n, k),
    "log_eppf": lambda prior, counts: prior.log_eppf(counts),
    "predictive": lambda prior, counts: prior.predictive(counts),
    "C_n": lambda prior, counts: ssp.conditions(prior, counts).C_n,
    "S_n": lambda prior, counts: ssp.conditions(prior, counts).S_n,
    "posterior_mean": lambda prior, **args: moments(prior, **args)[0],
    "posterior_var": lambda prior, **args: moments(prior, **args)[1],
    "num_species_mean": lambda prior, n: prior.num_species(n).mean(),
    "num_species_pmf": lambda prior, n, k: prior.num_species(n).pmf(k),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_reference_values(family):
    cases = [case for case in shared_json("reference.json") if case["family"] == family]
    assert cases
    for case in cases:
        prior = from_reference(family, case["params"])
        value = QUANTITIES[case["quantity"]](prior, **case["args"])
        relative = 1e-9 if isinstance(prior, ssp.Gibbs) else 1e-7
        absolute = relative if case["quantity"] == "log_eppf" else 0
        assert value == pytest.approx(case["value"], rel=relative, abs=absolute), case
