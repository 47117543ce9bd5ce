"""Piecewise polynomials that match a function to its last digits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ssp.support.arrays import Floats

DEGREE = 20
_NODES = np.sin(np.pi / 2 * np.arange(DEGREE + 1) / DEGREE) ** 2  # Chebyshev's, ends included
_NOISE = 1e-8  # a relative error below this that halving does not cure is the function's own
_MOST_SPLITS = 256  # in one round
_NO_PROBES = np.empty(0)


class Panels(NamedTuple):
    """Ascending intervals, each with a Chebyshev series."""

    lows: Floats
    highs: Floats
    series: Floats  # (panels, DEGREE + 1)
    tops: Floats  # the greatest finite value met
    bottoms: Floats  # the least finite value met
    errors: Floats  # 0 if the series matches; infinite if there is none

    def take(self, chosen: np.ndarray) -> "Panels":
        return Panels(*(column[chosen] for column in self))

    def find(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The panel of each point, and whether the point is in it."""
        index = np.maximum(np.searchsorted(self.lows, x, side="right") - 1, 0)
        return index, (self.lows[index] <= x) & (x <= self.highs[index])

    def at(self, index: np.ndarray, x: np.ndarray) -> Floats:
        """The series of the given panels, which ascend, at the points."""
        z = 2 * (x - self.lows[index]) / (self.highs - self.lows)[index] - 1
        starts = np.flatnonzero(np.diff(index, prepend=-1))
        runs = map(chebyshev.chebval, np.split(z, starts[1:]), self.series[index[starts]])
        return np.concatenate([z[:0], *runs])


def too_narrow(lows: Floats, highs: Floats, whole: bool) -> np.ndarray:
    """Whether each interval is past halving: it holds too few whole numbers, or few doubles."""
    return highs - lows <= (np.maximum(highs * 2.0**-50, DEGREE) if whole else highs * 2.0**-34)


def _interpolate(
    function: Callable[[Floats], Floats], lows: Floats, highs: Floats, whole: bool
) -> Panels:
    widths, order = (highs - lows)[:, None], np.arange(DEGREE + 1)
    offsets = widths * _NODES
    if whole:
        offsets = np.clip(np.round(offsets), order, widths - order[::-1])
    points = np.clip(lows[:, None] + offsets, lows[:, None], highs[:, None])
    values = function(points.ravel()).reshape(points.shape)
    finite = np.isfinite(values)
    tops = values.max(axis=1, where=finite, initial=-np.inf)
    bottoms = values.min(axis=1, where=finite, initial=np.inf)
    fit = finite.all(axis=1) & (~too_narrow(lows, highs, whole))
    series = np.zeros(points.shape)
    basis = chebyshev.chebvander((2 * (points - lows[:, None]) / widths - 1)[fit], DEGREE)
    series[fit] = np.linalg.solve(basis, (values - tops[:, None])[fit, :, None])[..., 0]
    series[:, 0] += tops
    errors = np.where(fit, np.abs(series[:, -2:]).max(axis=1), np.inf)
    return Panels(lows, highs, series, tops, bottoms, errors)


def _cross_check(panels: Panels, probes: Floats, values: Floats) -> None:
    index, inside = panels.find(probes)
    index, probes, values = index[inside], probes[inside], values[inside]
    misses = np.abs(panels.at(index, probes) - values)
    np.maximum.at(panels.errors, index, np.where(np.isnan(misses), np.inf, misses / 4))
    np.maximum.at(panels.tops, index, np.where(np.isfinite(values), values, -np.inf))


def fit_panels(
    function: Callable[[Floats], Floats],
    edges: Floats,
    *,
    whole: bool,
    tolerance: float,
    probes: Floats = _NO_PROBES,
    hopeless: Callable[[Panels], np.ndarray] = lambda panels: panels.tops == -np.inf,
) -> Panels:
    """Halve the intervals between `edges` until a series matches `function` on each.

    With `whole`, it is called at whole numbers only. The series must also match at `probes`.
    Halving stops at `hopeless` or narrow panels, and goes to the highest if too many need it.
    """
    lows, highs, before = edges[:-1], edges[1:], np.full(edges.size - 1, np.inf)
    probed, finished = function(probes) if probes.size else probes, []
    while lows.size:
        with np.errstate(all="ignore"):
            panels = _interpolate(function, lows, highs, whole)
            if probes.size:
                _cross_check(panels, probes, probed)
            # Rounding follows the largest value, but must not swamp the highest part.
            errors = panels.errors / (np.abs(panels.tops) + 1)
            rounding = tolerance * (np.abs(panels.bottoms) + 1) / (np.abs(panels.tops) + 1)
            noisy = (errors > np.maximum(before / 2, rounding)) & (errors <= _NOISE)
            matched = noisy | (errors <= np.clip(rounding, tolerance, 256 * tolerance))
        panels.errors[matched] = 0
        split = ~(matched | hopeless(panels) | too_narrow(lows, highs, whole))
        split[np.argsort(np.where(split, -panels.tops, np.inf))[_MOST_SPLITS:]] = False
        finished.append(panels.take(~split))
        middles = ((lows + highs) // 2 if whole else (lows + highs) / 2)[split]
        lows = np.stack([lows[split], middles], axis=1).ravel()
        highs = np.stack([middles, highs[split]], axis=1).ravel()
        before = errors[split].repeat(2)
    panels = Panels(*map(np.concatenate, zip(*finished, strict=True)))
    return panels.take(np.argsort(panels.lows))
