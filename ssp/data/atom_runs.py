"""The weights of any number of atoms, in a table of bounded size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ssp.support.arrays import Floats

#: A law's atoms this near its centre are listed one by one.
LISTED = 512
# Weights change by at most this share along a run, so that a parabola gives them to about 1e-8.
_VARIATION = 0.01
# No sample of 2**53 draws reaches a stretch with less mass.
_NEGLIGIBLE = 1e-25
_MOST_RUNS = 1_000_000  # after which halving stops, and the caller finds mass missing


@dataclass(frozen=True, eq=False)
class AtomRuns:
    """Ascending runs of atoms that lie one apart.

    Run r has `widths[r]` atoms. The i-th of them, from 0, lies at `starts[r] + i + shift` and
    weighs a + b i + c i², where a, b and c are `parabolas[r]`.
    """

    starts: Floats
    widths: Floats
    parabolas: Floats
    shift: float = 0.0

    @classmethod
    def listed(cls, values: Floats, weights: Floats) -> Self:
        """One run for each of the ascending values."""
        return cls(values, np.ones(values.size), np.outer(weights, [1.0, 0.0, 0.0]))

    @classmethod
    def tabulated(
        cls, pmf: Callable[[Floats], Floats], low: float, centre: float, high: float, shift: float
    ) -> Self:
        """From a pmf on the whole numbers from `low` to `high`, smooth away from `centre`."""
        below = _reach(pmf, centre, -1)
        above = _reach(pmf, centre, 1)
        edges = np.unique(np.clip(np.concatenate([below, above, above[-1:] + 1]), low, high + 1))
        starts = edges[:-1]
        widths = np.diff(edges)
        finished: list[tuple[Floats, Floats, Floats]] = []
        while starts.size and starts.size + sum(part[0].size for part in finished) < _MOST_RUNS:
            middle = widths // 2
            weights = pmf(starts + np.stack([0 * widths, middle, widths - 1]))
            least = weights.min(axis=0)
            most = weights.max(axis=0)
            matters = most * widths > _NEGLIGIBLE
            smooth = (widths == 1) | ((widths > 3) & (most <= least * (1 + _VARIATION)))
            done = matters & smooth
            halve = matters & ~smooth
            finished.append((starts[done], widths[done], _through(weights[:, done], widths[done])))
            starts = np.append(starts[halve], (starts + middle)[halve])
            widths = np.append(middle[halve], (widths - middle)[halve])
        starts, widths, parabolas = map(np.concatenate, zip(*finished, strict=True))
        order = np.argsort(starts)
        return cls(starts[order], widths[order], parabolas[order], shift)

    @cached_property
    def masses(self) -> Floats:
        """The weight of each run."""
        return _leading_mass(self.parabolas, self.widths)

    @cached_property
    def _mass_before(self) -> Floats:
        return np.append(0.0, np.cumsum(self.masses))

    @cached_property
    def _all_listed(self) -> bool:
        return bool((self.widths == 1).all())

    def cdf(self, x: Floats) -> Floats:
        if self._all_listed:
            return self._mass_before[np.searchsorted(self.starts + self.shift, x, "right")]
        run, taken = self._locate(x)
        return self._mass_before[run] + _leading_mass(self.parabolas[run], taken)

    def landmarks(self, count: int) -> Floats:
        """At most `count` atoms, evenly spread by weight; none with 1 / count of it is left out."""
        if self.starts.size <= count and self._all_listed:
            return self.starts + self.shift
        levels = (np.arange(count) + 0.5) / count * self._mass_before[-1]
        run = np.searchsorted(self._mass_before, levels) - 1
        share = (levels - self._mass_before[run]) / self.masses[run]
        steps = np.minimum(np.floor(share * self.widths[run]), self.widths[run] - 1)
        return np.unique(self.starts[run] + steps + self.shift)

    def cut(self, points: Floats) -> "AtomRuns":
        """The same atoms, with each run wholly on one side of each point."""
        if self._all_listed:
            return self
        run, taken = self._locate(points)
        cuts = (self.starts[run] + taken)[taken < self.widths[run]]
        starts = np.union1d(self.starts, cuts)
        run = np.searchsorted(self.starts, starts, "right") - 1
        skipped = starts - self.starts[run]
        a, b, c = self.parabolas[run].T
        widths = np.minimum(self.widths[run] - skipped, np.diff(starts, append=np.inf))
        parabolas = np.column_stack([a + (b + c * skipped) * skipped, b + 2 * c * skipped, c])
        return AtomRuns(starts, widths, parabolas, self.shift)

    def _locate(self, x: Floats) -> tuple[np.ndarray, Floats]:
        """The last run that starts by x, and how many of its atoms lie at or below x."""
        found = np.searchsorted(self.starts + self.shift, x, "right") - 1
        run = np.maximum(found, 0)
        last = np.round(x - self.shift)
        last = last - (last + self.shift > x)
        return run, np.clip(last - self.starts[run] + 1, 1, self.widths[run]) * (found >= 0)


def _reach(pmf: Callable[[Floats], Floats], centre: float, direction: int) -> Floats:
    """Points ever wider apart, from the centre out to where the mass has faded."""
    far = np.floor(LISTED * np.exp2(np.arange(64 * 190) / 64))  # 64 an octave, out to 1e60
    faded = np.append(~(pmf(centre + direction * far[::64]) * far[::64] > _NEGLIGIBLE), True)
    return centre + direction * np.append(
        np.arange(LISTED, dtype=np.float64), far[: 64 * np.argmax(faded) + 1]
    )


def _through(weights: Floats, widths: Floats) -> Floats:
    """The parabolas through the weights of each run's first, middle and last atom."""
    first, middle, last = weights
    half = np.maximum(widths // 2, 1)
    full = np.maximum(widths - 1, 2)
    slope = (middle - first) / half
    curve = ((last - first) / full - slope) / (full - half)
    return np.column_stack([first, slope - curve * half, curve])


def _leading_mass(parabolas: Floats, count: Floats) -> Floats:
    a, b, c = np.moveaxis(parabolas, -1, 0)
    return count * (a + (count - 1) * (b / 2 + c * (2 * count - 1) / 6))
