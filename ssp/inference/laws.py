"""The mixtures that forecasts return."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssp.priors.gibbs import Gibbs
from ssp.priors.laws import Law, MatchedLaw, TableLaw
from ssp.priors.species_law import log_falls, table_from
from ssp.support.arrays import Floats, Ints
from ssp.support.text import paragraph
from ssp_core.special import log_poch, log_poch_excess

_RECURSIONS = 21 * 10_000**2  # the most that the number of discounts times m² may be
_PROBE = 2500  # draws whose exact law is always quick
_LARGEST_EXACT = 1e9  # beyond, the terms of a log probability cancel to under five digits


def forecast_law(weights: Floats, priors: list[Gibbs], n: int, k: int, m: int) -> Law:
    """The law of the new species in m draws after (n, k), when the prior is one of several."""
    if len(priors) == 1:
        return priors[0].new_species_law(n, k, m)
    if len({prior.discount for prior in priors}) * m**2 <= _RECURSIONS:
        return _exact_forecast(weights, priors, n, k, m)
    return _MatchedForecast.of(weights, priors, n, k, m)


def _exact_forecast(weights: Floats, priors: list[Gibbs], n: int, k: int, m: int) -> Law:
    widths = [int(min(m, prior.max_species - k)) for prior in priors]
    logs, falls = np.full(max(widths) + 1, -np.inf), dict[tuple[float, int], Floats]()
    for weight, prior, width in zip(weights, priors, widths, strict=True):
        if (key := (prior.discount, width)) not in falls:
            falls[key] = log_falls(prior, n, k, m, width)
        part = np.log(weight) + table_from(prior, n, k, m, falls[key]).logs
        logs[: width + 1] = np.logaddexp(logs[: width + 1], part)
    return TableLaw.normalized(0, logs)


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
        exact, matched = _exact_forecast(*state), self.of(*state)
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
