"""The number of new species under a Gibbs prior: exact while feasible, then approximate."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.priors.laws import Law, MatchedLaw, TableLaw
from ssp.support.arrays import Floats, Ints
from ssp.support.errors import InfeasibleError
from ssp.support.progress import Progress
from ssp_core.species_law import log_falling_ratios

if TYPE_CHECKING:
    from ssp.priors.gibbs.family import Gibbs

WHOLE_TABLE = 20_000  # up to this many draws, every probability is computed
MAX_STEPS = 10**10  # of the recursion: a few seconds
_SHORT = 4000  # draws for which the recursion takes a few milliseconds
_UNDERFLOW = -760


def exact_table(prior: "Gibbs", n: int, k: int, m: int, width: int, offset: int = 0) -> TableLaw:
    """The law of the new species in m draws, given that there are at most `width`."""
    return table_from(prior, n, k, m, log_falls(prior, n, k, m, width), offset)


def log_falls(prior: "Gibbs", n: int, k: int, m: int, width: int) -> Floats:
    """The costly part of `exact_table`, which is the same for all priors of one discount."""
    if width == 0:
        return np.empty(0)
    with Progress(m, "draws") as bar:
        return log_falling_ratios(prior.seen_weight(n, k), prior.discount, m, width, bar.advance)


def table_from(prior: "Gibbs", n: int, k: int, m: int, falls: Floats, offset: int = 0) -> TableLaw:
    logs = np.zeros(falls.size + 1)
    if falls.size:
        steps = prior.log_new_odds(n + m - 1, k + np.arange(falls.size)) - falls
        # Summed outward from the mode, rounding is least where the mass is.
        mode = int(np.argmax(np.append(0, np.cumsum(steps))))
        logs[mode + 1 :] = np.cumsum(steps[mode:])
        logs[:mode] = -np.cumsum(steps[:mode][::-1])[::-1]
    return TableLaw.normalized(offset, logs)


def drift_moments(prior: "Gibbs", n: int, k: Any, m: int) -> tuple[Any, Any]:
    """The approximate mean and variance of the new species, with p_new taken as linear in k.

    The mean follows dk/dn = p_new, by Runge-Kutta steps in log n on the logs of k and its spread.
    """
    start = np.asarray(k, dtype=np.float64)
    most = min(prior.max_species, 2.0**53)

    def rates(time: float, state: Floats) -> Floats:
        size = round(n * math.exp(time))
        species = start * np.exp(state[0])
        top = int(min(size, most))
        gap = np.ceil(species * 1e-4).astype(np.int64)
        below = np.clip(species.astype(np.int64), 1, np.maximum(top - gap, 1))
        pair = np.stack([below, np.minimum(below + gap, top)])
        low, high = prior.next_weights(np.full_like(pair, size), pair)[1]
        slope = (high - low) / gap
        new = np.clip(low + slope * (species - below), 0, 1)
        noise = new * (1 - new) / species**2 + 2 * (slope - new / species) * state[1]
        return size * np.stack([new / species, noise, slope * (new * size > 1e-12)])

    state, time, span = np.zeros((3, *start.shape)), 0.0, math.log1p(m / n)
    while time < span:
        a = rates(time, state)
        h = min(span - time, 0.3 / max(1, np.abs(a[::2]).max()))  # shorter where it is stiff
        b = rates(time + h / 2, state + h / 2 * a)
        c = rates(time + h / 2, state + h / 2 * b)
        state = state + h / 6 * (a + 2 * (b + c) + rates(time + h, state + h * c))
        time += h
    mean = np.clip(start * np.expm1(state[0]), 0, np.minimum(m, most - start))
    return mean, np.maximum(state[1], 0) * (start + mean) ** 2


def mean_prob_new(prior: "Gibbs", n: int, k: int, m: int) -> float:
    """The mean of p_new after m more draws: over their law if it is cheap, or from its moments."""

    def chances(found: Ints) -> Floats:
        return prior.next_weights(np.full_like(found, n + m), k + found)[1]

    room = int(min(m, prior.max_species - k))
    if room == 0:
        return float(prior.next_weights(n + m, k)[1])
    if room == 1 or (m <= _SHORT and not prior.exact_moments):
        law, found = prior.new_species_law(n, k, m), np.arange(room + 1)
        weights = law.pmf(found) if room > 1 else np.array([1 - law.mean(), law.mean()])
        return float(weights @ chances(found))
    # The mean of a parabola through three values of p_new: exact for a line or a parabola.
    mean, variance = map(float, prior.new_species_moments(n, k, m))
    step = min(max(round(math.sqrt(variance)), 1), room // 2)
    middle = min(max(round(mean), step), room - step)
    low, centre, high = chances(middle + step * np.arange(-1, 2))
    first, second = (mean - middle) / step, (variance + (mean - middle) ** 2) / step**2
    return float(max(centre + (high - low) * first / 2 + (high - 2 * centre + low) * second / 2, 0))


@dataclass(frozen=True, eq=False, repr=False)
class SpeciesLaw(Law):
    """`offset` plus the number of new species in m draws after n draws of k species."""

    prior: "Gibbs"
    n: int
    k: int
    m: int
    offset: int = 0
    _tables: dict[int, TableLaw] = field(default_factory=dict, init=False)

    def support(self) -> tuple[int, int]:
        return self.offset, self.offset + self._room(self.m)

    def _room(self, m: int) -> int:
        return int(min(m, self.prior.max_species - self.k))

    def _first_draws(self, m: int) -> TableLaw:
        return exact_table(self.prior, self.n, self.k, m, self._room(m))

    @cached_property
    def _head(self) -> TableLaw:
        return self._first_draws(WHOLE_TABLE)

    @cached_property
    def _width(self) -> int:
        """A number of new species that is passed with negligible probability."""
        if self.m <= WHOLE_TABLE or self._room(self.m) == 0:
            return self._room(self.m)
        top = int(np.flatnonzero(self._head.probabilities > 1e-18)[-1])
        state = self.n + WHOLE_TABLE, self.k + top, self.m - WHOLE_TABLE
        mean, variance = map(float, self.prior.new_species_moments(*state))
        tail = 10 * math.sqrt(variance) + 45 * max(1, variance / mean if mean else 1)
        return min(math.ceil(top + mean + tail), self._room(self.m))

    def _feasible(self, width: int) -> bool:
        return width == 0 or (self.m - width / 2) * (width + 32) <= MAX_STEPS

    @property
    def exact(self) -> bool:
        return self._feasible(self._width)

    def _table(self, width: int = 0) -> TableLaw:
        width = max([width, self._width, *self._tables])
        if width not in self._tables:
            if not self._feasible(width):
                raise InfeasibleError(
                    f"the exact probability of up to {width:,} new species in {self.m:,} draws"
                    " is too costly; mean(), var(), cdf(k) and interval(level) still answer"
                )
            table = exact_table(self.prior, self.n, self.k, self.m, width, self.offset)
            self._tables[width] = table
        return self._tables[width]

    @cached_property
    def _law(self) -> Law:
        return self._table() if self.exact else self._continue(self._head, WHOLE_TABLE)

    def _continue(self, head: TableLaw, done: int) -> MatchedLaw:
        """After `done` exact draws, give each group of outcomes a law with the right moments."""
        found = np.flatnonzero(head.probabilities > 1e-18)
        weights, species = head.probabilities[found], self.k + found
        picks = np.linspace(0, 1, 24)
        knots = np.unique([
            *species[np.searchsorted(np.cumsum(weights), picks[:-1])],
            *np.round(np.geomspace(species[0], species[-1], 24)).astype(np.int64),
        ]).clip(species[0], species[-1])  # fmt: skip
        moments = self.prior.new_species_moments(self.n + done, knots, self.m - done)
        mean, variance = (np.interp(species, knots, values) for values in moments)

        cuts = np.diff(np.floor(128 * np.cumsum(weights)) + np.floor(20 * np.log(species))) != 0
        group = np.append(0, np.cumsum(cuts))
        starts, mass = found[np.append(True, cuts)], np.bincount(group, weights).astype(np.float64)
        mean += found - starts[group]
        means = np.bincount(group, weights * mean) / mass
        variances = np.bincount(group, weights * (variance + (mean - means[group]) ** 2)) / mass
        return MatchedLaw(mass, starts + self.offset, means, variances, self.support()[1])

    @cached_property
    def error(self) -> float | None:
        if self.exact:
            return None
        # What a shorter exact stretch changes, and what taking single draws as a process does.
        rough = self._continue(self._first_draws(WHOLE_TABLE // 16), WHOLE_TABLE // 16)
        points = [self.quantile(p) for p in (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)]
        gap = np.abs(rough.cdf(points) - self.cdf(points)).max()
        state = self.n + WHOLE_TABLE, self.k + round(self._head.mean())
        return max(float(gap + 0.1 * self.prior.prob_new(*state) / max(self.std(), 1)), 1e-4)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        if not self.prior.exact_moments:
            return self._law.mean(), self._law.var()
        mean, variance = self.prior.new_species_moments(self.n, self.k, self.m)
        return self.offset + float(mean), float(variance)

    def mean(self) -> float:
        return self._moments[0]

    def var(self) -> float:
        return self._moments[1]

    def _logpmf(self, k: Ints) -> Floats:
        return self._table(int(k.max(initial=0)) - self.offset)._logpmf(k)

    def _pmf(self, k: Ints) -> Floats:
        table = self._table()
        while (top := table.support()[1]) < k.max(initial=0) and table.logs[-1] > _UNDERFLOW:
            table = self._table(min(2 * top, int(k.max())) - self.offset)
        return np.where(k <= top, table._pmf(np.minimum(k, top)), 0)

    def _cdf(self, k: Ints) -> Floats:
        law = self._law
        return np.where(k < law.support()[0], 0, law._cdf(np.maximum(k, law.support()[0])))
