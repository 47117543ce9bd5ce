"""A weighted sum of continuous laws."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssp.data.distribution import Distribution
from ssp.support.arrays import Floats
from ssp.support.checks import check_number


class WeightedSum:
    """Continuous laws, frozen or new-style, mixed into one with the methods of a new-style law.

    Parameters
    ----------
    terms : iterable of (weight, law)
        The weights are positive, and are scaled to sum to one.
    """

    def __init__(self, terms: Iterable[tuple[float, Any]]) -> None:
        pairs = [(check_number("a weight", weight, 0), law) for weight, law in terms]
        total = check_number("the total weight", math.fsum(weight for weight, _ in pairs), 0)
        self._terms = [(w / total, Distribution.continuous("each term", law)) for w, law in pairs]

    def __repr__(self) -> str:
        return " + ".join(f"{weight:.12g}*{law}" for weight, law in self._terms)

    def support(self) -> tuple[float, float]:
        lows, highs = zip(*(law.support() for _, law in self._terms), strict=True)
        return min(lows), max(highs)

    def pdf(self, x: ArrayLike) -> Floats:
        return np.sum([weight * law.law.pdf(x) for weight, law in self._terms], axis=0)

    def logpdf(self, x: ArrayLike) -> Floats:
        logs = [math.log(weight) + law.law.logpdf(x) for weight, law in self._terms]
        return np.logaddexp.reduce(logs, axis=0)

    def cdf(self, x: ArrayLike) -> Floats:
        return np.minimum(sum(weight * law.cdf(x) for weight, law in self._terms), 1)

    def ccdf(self, x: ArrayLike) -> Floats:
        return np.minimum(sum(weight * law.sf(x) for weight, law in self._terms), 1)

    def icdf(self, p: ArrayLike) -> Floats:
        """By bisection between the terms' own quantiles."""
        p = np.asarray(p, np.float64)
        quantiles = [law.quantile(p) for _, law in self._terms]
        low, high = np.min(quantiles, axis=0), np.max(quantiles, axis=0)
        for _ in range(64):
            middle = low / 2 + high / 2
            short = self.cdf(middle) < p
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.where(p == 0, low, high)

    def sample(self, size: int, *, rng: np.random.Generator) -> Floats:
        picks = rng.choice(len(self._terms), size, p=[weight for weight, _ in self._terms])
        values = np.empty(size)
        for index, (_, law) in enumerate(self._terms):
            picked = picks == index
            values[picked] = law.sample(int(picked.sum()), rng)
        return values
