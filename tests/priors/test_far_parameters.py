"""Priors as far out as fitting takes them."""

import numpy as np
import pytest

from ssp import DirichletProcess, NormalizedGeneralizedGamma, PitmanYor


def test_a_tiny_discount_gives_the_dirichlet_process_however_deep_the_shoulder_lies():
    for t in np.linspace(10, 12, 41):
        near = NormalizedGeneralizedGamma(1e-20, t / 1e-20).log_scaled_v(2569, 60)
        assert near == pytest.approx(DirichletProcess(t).log_scaled_v(2569, 60), abs=1e-9)


def test_the_last_of_three_even_species_is_surely_found():
    law = PitmanYor(-1e6, 3e6).posterior({"a": 2, "b": 1}).new_species(4000)
    assert law.pmf([0, 1]) == pytest.approx([0, 1])
