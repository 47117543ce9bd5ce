"""The normalized inverse-Gaussian process."""

import math
from dataclasses import dataclass
from typing import ClassVar

from ssp.priors.generalized_gamma import GeneralizedGammaRule
from ssp.priors.pitman_yor import LARGEST, SMALLEST
from ssp.support.checks import check_number


@dataclass(frozen=True, repr=False)
class NormalizedInverseGaussian(GeneralizedGammaRule):
    r"""Normalized inverse-Gaussian masses; the number of species grows as :math:`\sqrt{n}`.

    It is `NormalizedGeneralizedGamma(0.5, concentration)`.

    Parameters
    ----------
    concentration : float
        The total mass M, above 0.
    base : continuous scipy.stats distribution, optional

    Examples
    --------
    >>> round(NormalizedInverseGaussian(1).prob_new(n=1, k=1), 4)
    0.7018
    """

    concentration: float

    discount = 0.5
    family = "nig"
    ranges: ClassVar = {"concentration": (0, math.inf)}
    source = "Example 6"

    def __post_init__(self) -> None:
        super().__post_init__()
        mass = check_number("concentration", self.concentration, SMALLEST, LARGEST)
        object.__setattr__(self, "concentration", mass)
        object.__setattr__(self, "beta", mass)
