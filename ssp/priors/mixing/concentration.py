"""Priors that are Pitman-Yor with a discount of at most 0 and a random concentration."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ssp.priors.feasibility import MAX_SPECIES, check_species
from ssp.priors.gibbs.conditional import ConditionallyPitmanYor
from ssp.priors.gibbs.family import Sizes
from ssp.priors.gibbs.rule import TwoDraws
from ssp.priors.gibbs.species_law import WHOLE_TABLE, SpeciesLaw
from ssp.priors.gibbs.states import over_states
from ssp.priors.laws import Law, MatchedLaw
from ssp.priors.mixing.piecewise import fit_panels
from ssp.priors.mixing.table import MixingTable
from ssp.priors.pitman_yor import log_prob_new, log_scaled_v, new_species_mean, new_species_variance
from ssp.support.arrays import Floats, Ints
from ssp.support.errors import InfeasibleError
from ssp_core.concentration import Quadrature
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

DEPTH = 34  # the quadrature leaves out parts this far below the total, in logs
TOLERANCE = 1e-9
CHUNK = 256  # states between chances for Ctrl-C
_SLICES = 2000  # so that none holds more than about one part in this many
_LONG_ROW = 400  # from this many states on, interpolation is the quicker way


class Mixing(NamedTuple):
    """The posterior of the concentration at one state."""

    quadrature: Quadrature
    unseen: Floats  # t + s k at each node
    weights: Floats
    totals: Floats  # their running sum


def _shares(seen: Any, odds: Any) -> tuple[Any, Any]:
    """A and p_new, from n - s k and p_new / A."""
    return 1 / (seen + odds), odds / (seen + odds)


def _graded(low: int, high: int) -> Floats:
    """Whole numbers from `low` to `high`, in ratios that one series can span."""
    return np.geomspace(low, high, math.ceil(math.log(high / low, 2.4)) + 1).round()


class RandomConcentration(ConditionallyPitmanYor):
    """Every quantity as a mean over the concentration. A family states `tabulate`."""

    exact_moments = True

    def tabulate(self) -> MixingTable:
        """The law of the concentration, or for s < 0, of the number of species."""
        raise self._lacks("a law of its concentration")

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("table", "_start")}

    @cached_property
    def table(self) -> MixingTable:
        table = self.tabulate()
        _, log_mass, doubt = Quadrature(table.pieces, DEPTH).lay(1, 1)
        if not abs(log_mass) < 1e-7 or doubt == math.inf:
            found = 0 if doubt == math.inf else math.exp(log_mass)
            raise InfeasibleError(
                f"the mixing law of {self!r} has a total mass of {found:.9g} where its density"
                " was read; it is not normalized, or too irregular to be summed accurately"
            )
        return table

    def _require_accuracy(self, doubts: Any, n: Sizes, k: Sizes, most: float = TOLERANCE) -> None:
        if not np.all(doubts <= most):
            i = np.argmin(doubts <= most)
            n, k = (sizes.flat[i] for sizes in np.broadcast_arrays(n, k))
            raise InfeasibleError(
                f"{k:,} species in {n:,} draws take {self!r} to where the log density of its"
                " mixing law is zero, rounded or irregular; give a law whose logpmf or logpdf"
                " is accurate there"
            )

    def _integrate(self, n: Sizes, k: Sizes, rows: int = 2, most_doubt: float = TOLERANCE) -> Any:
        """The rows of `Quadrature.fill`."""
        results = over_states(Quadrature(self.table.pieces, DEPTH).fill, rows, n, k, CHUNK)
        self._require_accuracy(results[1], n, k, most_doubt)
        return results

    def next_weights(self, n: Sizes, k: Sizes) -> tuple[Any, Any]:
        if type(n) is type(k) is int:
            log_odds, doubt = Quadrature(self.table.pieces, DEPTH).odds_at(n, k)
            if doubt <= TOLERANCE:
                return _shares(self.seen_weight(n, k), math.exp(log_odds))
        return _shares(self.seen_weight(n, k), np.exp(self._integrate(n, k)[0]))

    def unseen_variance(self, n: Sizes, k: Sizes) -> Any:
        return self._integrate(n, k, rows=4)[2]

    def _two_draws(self, n: Sizes, k: Sizes) -> TwoDraws:
        log_odds, _, variance, odds_after = self._integrate(n, k, rows=4)
        seen, odds = self.seen_weight(n, k), np.exp(log_odds)
        if np.any(far := odds > 1000 * seen):
            # Concentrations too small to matter now may matter after a repeat.
            n, k, odds_after = *np.broadcast_arrays(n, k), np.array(odds_after)
            odds_after[far] = np.exp(self._integrate(n[far] + 1, k[far])[0])
        weights = *_shares(seen, odds), *_shares(seen + 1, odds_after)
        return TwoDraws(self.discount, seen, *weights, variance)

    def log_new_odds(self, n: int, k: Ints) -> Floats:
        # A floor under the density changes no probability by 1e-250; the law guards their logs.
        most_doubt = 3 if self.table.underflows else TOLERANCE

        def direct(species: np.ndarray) -> Floats:
            return self._integrate(n, species, most_doubt=most_doubt)[0]

        # A narrow feature of the prior is smeared over the spread of K_n given t, so probes at
        # that spacing find it. But K_n has next to no spread if there are far fewer species than n.
        rough_from = self.table.rough_from
        if k.size < _LONG_ROW or (self.discount and rough_from < n / 4):
            return direct(k)
        # The odds bend sharply near k = 0, and under a heavy tail also near k = n.
        low, high = max(k[0], 32), k[-1]
        if low < n / 2 < high and direct(k[-1:]) > math.log(10 * n):
            edges = np.union1d(_graded(low, n // 2), n - _graded(max(n - high, 20), n - n // 2))
        else:
            edges = _graded(low, high)
        first, last = np.arcsin(np.sqrt(edges[[0, -1]] / n))
        count = math.ceil(3 * math.sqrt(n) * (last - first)) if rough_from < math.inf else 0
        probes = np.unique(np.round(n * np.sin(np.linspace(first, last, count)) ** 2))
        panels = fit_panels(direct, edges, whole=True, tolerance=1e-12, probes=probes)
        index, inside = panels.find(k)
        inside &= panels.errors[index] == 0
        logs = np.empty(k.size)
        logs[inside], logs[~inside] = panels.at(index[inside], k[inside]), direct(k[~inside])
        return logs

    def log_scaled_v(self, n: int, k: int) -> float:
        point, log_mean, doubt = Quadrature(self.table.pieces, DEPTH).lay(n, k)
        self._require_accuracy(doubt, n, k)
        t = (point + k) * -self.discount if self.discount else point
        return log_mean + float(log_scaled_v(self.discount, t, n, k))

    def _mixing(self, n: int, k: int, depth: float = DEPTH) -> Mixing:
        quadrature = Quadrature(self.table.pieces, depth)
        self._require_accuracy(quadrature.lay(n, k)[2], n, k)
        points, weights = quadrature.rule()
        return Mixing(quadrature, points * (-self.discount or 1), weights, np.cumsum(weights))

    @cached_property
    def _start(self) -> Mixing:
        return self._mixing(1, 1)

    def draw_unseen_weight(self, n: int, k: int, size: int, generator: "Generator") -> Floats:
        mixing = self._start if n == 1 else self._mixing(n, k)
        picks = mixing.totals.searchsorted(generator.random(size), side="right")
        return mixing.quadrature.draw(Stream(generator), picks) * (-self.discount or 1)

    def check_draws(self, n: int, k: int, m: int) -> None:
        if k + m > MAX_SPECIES:
            n, k = max(n, 1), max(k, 1)
            mixing = self._start if n == 1 else self._mixing(n, k)
            state = self.discount, self.seen_weight(n, k), mixing.unseen, m
            check_species(k + mixing.weights @ new_species_mean(*state))

    def new_species_moments(self, n: int, k: Sizes, m: int) -> tuple[Any, Any]:
        def moments(species: int) -> tuple[float, float]:
            s, seen = self.discount, self.seen_weight(n, species)
            _, unseen, weights, _ = self._mixing(n, species, DEPTH + math.log1p(m))
            means = new_species_mean(s, seen, unseen, m)
            mean = weights @ means
            between = weights @ (means - mean) ** 2
            # A node's variance is below its mean, so most of the costly sums can be skipped.
            kept = weights * means > 1e-14 * between
            return mean, between + weights[kept] @ new_species_variance(s, seen, unseen[kept], m)

        return np.vectorize(moments, otypes=[float, float])(k)

    def prob_new_after(self, n: int, k: int, m: int) -> float:
        if m == 0:
            return float(self.next_weights(n, k)[1])
        # Concentrations that are rare now may hold most of the chance later.
        _, unseen, weights, _ = self._mixing(n, k, DEPTH + 2 * math.log1p(m))
        logs = log_prob_new(self.discount, self.seen_weight(n, k), unseen, m)
        return float(weights @ np.exp(logs))

    def new_species_parts(self, n: int, k: int, m: int) -> tuple[Floats, Floats, Floats]:
        """The weight, mean and variance of the new species for thin slices of the concentration."""
        s, seen = self.discount, self.seen_weight(n, k)
        mixing = self._mixing(n, k)
        points, weights = mixing.quadrature.slices(_SLICES)
        unseen, nodes = points * (-s or 1), np.sort(mixing.unseen)
        variances = np.interp(unseen, nodes, new_species_variance(s, seen, nodes, m))
        return weights, new_species_mean(s, seen, unseen, m), variances

    def new_species_law(self, n: int, k: int, m: int, offset: int = 0) -> Law:
        return MixedSpeciesLaw(self, n, k, m, offset)


@dataclass(frozen=True, eq=False, repr=False)
class MixedSpeciesLaw(SpeciesLaw):
    """A mixture over the concentration, whose tail no first stretch of draws need reveal."""

    prior: RandomConcentration

    def __post_init__(self) -> None:
        self.prior.next_weights(self.n, self.k)  # refuses a state that rests on a floor

    @cached_property
    def _parts(self) -> tuple[Floats, Floats, Floats]:
        return self.prior.new_species_parts(self.n, self.k, self.m)

    @cached_property
    def _width(self) -> int:
        if self.m <= WHOLE_TABLE:
            return self._room(self.m)
        weights, means, variances = self._parts
        reach = (means + 10 * np.sqrt(variances))[weights > 1e-18].max()
        return min(math.ceil(reach + 45), self._room(self.m))

    @cached_property
    def _law(self) -> Law:
        if self.exact:
            return self._table()
        weights, means, variances = self._parts
        starts = np.full(weights.size, self.offset)
        return MatchedLaw(weights, starts, means, variances, self.support()[1])

    @cached_property
    def error(self) -> float | None:
        # Half a slice, and the skewness that a binomial law misses at a concentration near 1.
        return None if self.exact else 1e-3

    def _logpmf(self, k: Ints) -> Floats:
        logs = super()._logpmf(k)
        self.prior.next_weights(self.n + self.m, self.k + k[logs < -100] - self.offset)
        return logs
