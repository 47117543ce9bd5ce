"""The two kinds of mixture that forecasts return."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssp.priors.laws import Law, MatchedLaw
from ssp.support.arrays import Floats, Ints
from ssp.support.text import paragraph
from ssp_core.special import log_poch, log_poch_excess

_LARGEST_EXACT = 1e9  # beyond, the terms of a log probability cancel to under five digits


@dataclass(frozen=True, eq=False, repr=False)
class BinomialMixture(MatchedLaw):
    """A `MatchedLaw` from zero whose parts are the model itself, so that it has a pmf."""

    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *map(paragraph, self.remarks)])

    @property
    def exact(self) -> bool:
        return self.mean() <= _LARGEST_EXACT

    def _logpmf(self, k: Ints) -> Floats:
        if not self.exact:
            return super()._logpmf(k)
        logs, log_factorials = np.full(k.size, -np.inf), log_poch(1, k)
        for weight, mean, variance in zip(self.weights, self.means, self.variances, strict=True):
            # The pmf holds the product mean (mean + step) ... (mean + (k - 1) step).
            step = variance / mean - 1 or 1e-100
            least = mean + min(step, 0) * (k - 1)
            room = least > 0
            j, least = k[room], least[room]
            product = j * np.log(least) + log_poch_excess(least / abs(step), j)
            part = product - log_factorials[room] - (j + mean / step) * np.log1p(step)
            logs[room] = np.logaddexp(logs[room], np.log(weight) + part)
        return logs


@dataclass(frozen=True, eq=False, repr=False)
class MixtureLaw(Law):
    """A weighted mixture of exact laws."""

    weights: Floats
    parts: tuple[Law, ...]

    def support(self) -> tuple[int, int]:
        lows, highs = zip(*(part.support() for part in self.parts), strict=True)
        return min(lows), max(highs)

    @cached_property
    def _means(self) -> Floats:
        return np.array([part.mean() for part in self.parts])

    @cached_property
    def _variances(self) -> Floats:
        return np.array([part.var() for part in self.parts])

    @cached_property
    def _logs(self) -> Floats:
        values = np.arange(self.support()[1] + 1)
        logs = np.array([part.logpmf(values) for part in self.parts])
        return np.logaddexp.reduce(np.log(self.weights)[:, None] + logs)

    def mean(self) -> float:
        return float(self.weights @ self._means)

    def var(self) -> float:
        return float(self.weights @ (self._variances + (self._means - self.mean()) ** 2))

    def _logpmf(self, k: Ints) -> Floats:
        return self._logs[k]

    def _cdf(self, k: Ints) -> Floats:
        return np.cumsum(np.exp(self._logs))[k]
