"""What a family's methods return to the code that is written once over all families."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssp.support.arrays import Floats


class Prediction(NamedTuple):
    """The next draw. Arrays have an entry for each distinct count of the spectrum."""

    old: Floats  # p_j for one species with that count
    new: float
    gap: Floats  # p_j - n_j / n, formed without cancellation


class Outlook(NamedTuple):
    """What a prior makes of many samples. Entries for an impossible sample mean nothing."""

    possible: NDArray[np.bool_]  # for each sample, like the next two
    new: Floats
    smoothness: Floats
    old: Floats  # for each group, as in `Prediction`
    gap: Floats
    mean: Floats  # of P(B), for each sample and set
    variance: Floats


class Weights(NamedTuple):
    """One draw of the random measure's weights, which sum to one."""

    seen: Floats
    unseen: Floats
    dust: float
    remainder: float


@dataclass(frozen=True)
class Limit:
    """Where the prediction rule goes under the truth Σ q_j δ(z_j) + λ μ.

    The posterior tends to `atom_factor` Σ q_j δ(z_j) + `singleton_factor` λ μ + `prob_new` ν.
    """

    atom_factor: float  # the limit of n p_j / n_j for an atom
    singleton_factor: float  # the limit of n p_+
    prob_new: float
    evidence: Literal["theorem", "derived", "numerical"]
    source: str  # completes "by ...", as in "Theorem 1"
    smooth: bool | None = True  # condition (4.2)
