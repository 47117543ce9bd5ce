"""Gnedin's prior."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ssp.priors.gibbs.family import Gibbs, Sizes
from ssp.priors.mixing.concentration import RandomConcentration
from ssp.priors.mixing.table import HIGHEST, MixingTable, tabulate_counts
from ssp.priors.pitman_yor import LARGEST, SMALLEST
from ssp.priors.records import Limit
from ssp.support.arrays import Floats
from ssp.support.checks import check_number
from ssp_core.special import log_poch, log_poch_ratio
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

COUNTABLE = 1e18  # a Poisson count with a larger mean is that mean, to a double's precision


@dataclass(frozen=True, repr=False)
class Gnedin(RandomConcentration):
    r"""Finitely many species, whose number has a power-law tail (Gnedin 2010).

    A new species has probability :math:`k(k - \gamma) / (n(n + \gamma))`.

    Parameters
    ----------
    gamma : float
        Between 0 and 1: the probability that there is one species in all, and the exponent of
        the tail. A smaller value gives more species.
    base : continuous scipy.stats distribution, optional

    Examples
    --------
    >>> Gnedin(0.5).prob_new(n=2, k=2)
    0.6
    """

    gamma: float

    discount = -1.0
    family = "gnedin"
    ranges: ClassVar = {"gamma": (0, 1)}

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "gamma", check_number("gamma", self.gamma, SMALLEST, 1))

    def tabulate(self) -> MixingTable:
        gamma = self.gamma

        def log_pmf(m: Floats) -> Floats:
            logs = math.log(gamma) - math.lgamma(1 - gamma) - log_poch(m - gamma, 1 + gamma)
            return np.where(m >= 1, logs, -np.inf)

        return tabulate_counts(-1, log_pmf, 1, math.inf, HIGHEST**-gamma / math.gamma(1 - gamma))

    def log_scaled_v(self, n: int, k: int) -> float:
        gamma, births, repeats = self.gamma, k - 1, n - k
        return (
            math.log1p(repeats)
            - log_poch_ratio(1, births, repeats)
            - log_poch_ratio(1 - gamma, 2 * gamma, births)
            - log_poch_ratio(gamma, k, repeats)
        )

    def next_weights(self, n: Sizes, k: Sizes) -> tuple[Any, Any]:
        total = n * (n + self.gamma)
        return ((n - k) + self.gamma) / total, k * (k - self.gamma) / total

    # Written over the closed forms, these need no quadrature.
    log_new_odds = Gibbs.log_new_odds
    _two_draws = Gibbs._two_draws

    def unseen_variance(self, n: Sizes, k: Sizes) -> Any:
        old, new = self.next_weights(n, k)
        after = n + self.gamma + 1
        return (n + k) * old * new * (n + after) / ((n + 1) * after)

    def new_species_moments(self, n: int, k: Sizes, m: int) -> tuple[Any, Any]:
        if n > 1 or np.ndim(k):
            return super().new_species_moments(n, k, m)
        # Var K = E K (E R - γ m) for the number R of repeats; each form suits one end of the range.
        gamma = self.gamma
        mean = math.expm1(log_poch_ratio(1 + gamma, 1 - gamma, m))
        repeats = -(m + 1) * math.expm1(-log_poch_ratio(1, gamma, m))
        excess = repeats - gamma * m if gamma < 0.5 else (1 - gamma) * m - mean
        return min(mean, m), (1 + mean) * max(excess, 0)

    def draw_unseen_weight(self, n: int, k: int, size: int, generator: "Generator") -> Floats:
        # The number of unseen species has a generalized Waring law: a Poisson with this mean.
        stream = Stream(generator)
        shapes = np.array([k, k - self.gamma, (n - k) + self.gamma]).repeat(size)
        first, second, third = stream.log_gamma(shapes).reshape(3, size)
        means = np.exp(np.minimum(first + second - third, math.log(LARGEST)))
        return np.where(means < COUNTABLE, stream.poisson(np.minimum(means, COUNTABLE)), means)

    def limit(self, diffuse_mass: float) -> Limit:
        kept = 1 - diffuse_mass
        return Limit(kept, 2 * kept, diffuse_mass**2, "derived", "its closed-form prediction rule")
