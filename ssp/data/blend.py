"""A weighted sum of continuous distributions, of either of SciPy's styles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssp.data.distribution import Distribution
from ssp.support.arrays import Floats, Seed


@dataclass(frozen=True, repr=False)
class Blend:
    """Has the methods of a new-style law. `scipy.stats.Mixture` does not take frozen laws."""

    weights: tuple[float, ...]
    parts: tuple[Distribution, ...]

    def __repr__(self) -> str:
        terms = zip(self.weights, self.parts, strict=True)
        return " + ".join(f"{weight:.15g}*{part}" for weight, part in terms)

    def support(self) -> tuple[float, float]:
        lows, highs = zip(*(part.support() for part in self.parts), strict=True)
        return min(lows), max(highs)

    def cdf(self, x: ArrayLike) -> Floats:
        return np.minimum(self._average([part.cdf(x) for part in self.parts]), 1)

    def ccdf(self, x: ArrayLike) -> Floats:
        return np.minimum(self._average([part.sf(x) for part in self.parts]), 1)

    def pdf(self, x: ArrayLike) -> Floats:
        return self._average([part.law.pdf(x) for part in self.parts])

    def logpdf(self, x: ArrayLike) -> Floats:
        terms = zip(np.log(self.weights), self.parts, strict=True)
        return np.logaddexp.reduce([log + part.law.logpdf(x) for log, part in terms])

    def icdf(self, p: ArrayLike) -> Floats:
        from scipy.optimize.elementwise import find_root

        quantiles = np.array([part.quantile(p) for part in self.parts])
        low = quantiles.min(axis=0)
        high = quantiles.max(axis=0)
        with np.errstate(invalid="ignore"):
            root = find_root(self._excess, (low, high), args=(np.asarray(p),))
        # Without a change of sign, an end of the bracket is the quantile to within rounding.
        return np.where(root.success, root.x, np.where(np.less(p, 0.5), low, high))

    def sample(self, shape: Any = (), *, rng: Seed = None) -> Floats:
        generator = np.random.default_rng(rng)
        chosen = np.asarray(generator.choice(len(self.parts), shape, p=self.weights))
        values = np.empty(chosen.shape)
        for i, part in enumerate(self.parts):
            values[chosen == i] = part.sample(int(np.count_nonzero(chosen == i)), generator)
        return values

    def _excess(self, x: Floats, p: Floats) -> Floats:
        return self.cdf(x) - p

    def _average(self, values: list[Floats]) -> Floats:
        return np.tensordot(self.weights, values, 1)
