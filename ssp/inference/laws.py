"""The mixtures that forecasts return."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssp.priors.gibbs.family import Gibbs
from ssp.priors.gibbs.species_law import log_falls, table_from
from ssp.priors.laws import Law, MatchedLaw, TableLaw
from ssp.support.arrays import Floats, Ints
from ssp.support.text import paragraph
from ssp_core.special import log_poch, log_poch_excess

_RECURSIONS = 21 * 10_000**2  # the most that the number of discounts times m² may be
_PROBE = 2500  # draws whose exact law is always quick
_NEGLIGIBLE = -60  # a log probability
_LARGEST_EXACT = 1e9  # beyond, the terms of a log probability cancel to under five digits


def forecast_law(weights: Floats, priors: list[Gibbs], n: int, k: int, m: int) -> Law:
    """The law of the new species in m draws after (n, k), when the prior is one of several."""
    if len(priors) == 1:
        return priors[0].new_species_law(n, k, m)
    if len({prior.discount for prior in priors}) * m**2 <= _RECURSIONS:
        return _ExactForecast(weights, priors, n, k, m)
    return _MatchedForecast.of(weights, priors, n, k, m)


@dataclass(frozen=True, eq=False, repr=False)
class _ExactForecast(Law):
    """Priors of one discount share a recursion, and the far tail waits until it is asked for."""

    weights: Floats
    priors: list[Gibbs]
    n: int
    k: int
    m: int

    def _room(self, prior: Gibbs) -> int:
        return int(min(self.m, prior.max_species - self.k))

    def _mix(self, width: int) -> TableLaw:
        """Each prior's law to at least `width` species, and on until the rest is negligible."""
        state, logs = (self.n, self.k, self.m), np.full(self.support()[1] + 1, -np.inf)
        falls: dict[tuple[float, int], Floats] = {}
        for weight, prior in zip(self.weights, self.priors, strict=True):
            while True:
                reach = min(width, self._room(prior))
                if (key := (prior.discount, reach)) not in falls:
                    falls[key] = log_falls(prior, *state, reach)
                part = table_from(prior, *state, falls[key]).logs
                if reach == self._room(prior) or part[-1] < _NEGLIGIBLE:
                    break
                width += width // 2
            logs[: part.size] = np.logaddexp(logs[: part.size], np.log(weight) + part)
        return TableLaw.normalized(0, logs)

    @cached_property
    def _bulk(self) -> TableLaw:
        return self._mix(128)

    @cached_property
    def _whole(self) -> TableLaw:
        return self._mix(self.m)

    def support(self) -> tuple[int, int]:
        return 0, max(map(self._room, self.priors))

    def mean(self) -> float:
        return self._bulk.mean()

    def var(self) -> float:
        return self._bulk.var()

    def _logpmf(self, k: Ints) -> Floats:
        logs = self._bulk.logs[k]
        return logs if (logs > _NEGLIGIBLE / 2).all() else self._whole.logs[k]

    def _cdf(self, k: Ints) -> Floats:
        return self._bulk._cdf(k)


@dataclass(frozen=True, eq=False, repr=False)
class _MatchedForecast(MatchedLaw):
    """Each prior's law is matched by its mean and variance."""

    priors: list[Gibbs]
    n: int
    k: int

    @classmethod
    def of(cls, weights: Floats, priors: list[Gibbs], n: int, k: int, m: int) -> Law:
        means, variances = np.transpose([prior.new_species_moments(n, k, m) for prior in priors])
        most = int(min(m, max(prior.max_species for prior in priors) - k))
        return cls(weights, np.zeros(weights.size, np.int64), means, variances, most, priors, n, k)

    @cached_property
    def error(self) -> float:
        """What the matching costs over a stretch for which the exact law is quick."""
        state = self.weights, self.priors, self.n, self.k, _PROBE
        exact, matched = _ExactForecast(*state), self.of(*state)
        points = [exact.quantile(p) for p in (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)]
        return max(float(np.abs(matched.cdf(points) - exact.cdf(points)).max()), 1e-3)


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
        if self.most == 0:
            return np.zeros(k.size)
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
