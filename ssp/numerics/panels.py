"""Piecewise Chebyshev series that match a function to its last digits.

References
----------
Trefethen (2013), Approximation Theory and Approximation Practice, chapters 2 to 4.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ssp.support.arrays import Floats, Mask

_NOISE = 1e-8  # a relative error below this that halving does not cure is the function's own
_MOST_SPLITS = 256  # in one round
_NO_PROBES = np.empty((2, 0))


class Panels(NamedTuple):
    """Ascending intervals, each with a Chebyshev series."""

    lows: Floats
    highs: Floats
    series: Floats  # (panels, degree + 1)
    tops: Floats  # the greatest finite value met
    bottoms: Floats  # the least finite value met
    errors: Floats  # the size of the last terms; infinite if there is no series
    misses: Floats  # the largest gap at a probe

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

    def too_narrow(self, whole: bool) -> Mask:
        """Whether each holds too few whole numbers, or too few doubles, for a sound series."""
        degree = self.series.shape[1] - 1
        least = np.maximum(self.highs * 2.0**-50, degree) if whole else abs(self.highs) * 2.0**-34
        return self.highs - self.lows <= least


def fit_panels(
    function: Callable[[Floats], Floats],
    edges: Floats,
    degree: int,
    needs_halving: Callable[[Panels], Mask],
    probes: Floats = _NO_PROBES,
    whole: bool = False,
) -> Panels:
    """Interpolate `function` between `edges`, and halve the panels that the caller rejects.

    `probes` holds ascending points and the function's values there, which may show what the nodes
    step over. With `whole`, the function is called at whole numbers only.
    """
    lows = edges[:-1]
    highs = edges[1:]
    finished = []
    while lows.size:
        with np.errstate(all="ignore"):
            panels = _interpolate(function, lows, highs, degree, whole)
            _cross_check(panels, *probes)
            halved = needs_halving(panels)
        finished.append(panels.take(~halved))
        middles = ((lows + highs) // 2 if whole else (lows + highs) / 2)[halved]
        lows = np.column_stack([lows[halved], middles]).ravel()
        highs = np.column_stack([middles, highs[halved]]).ravel()
    panels = Panels(*map(np.concatenate, zip(*finished, strict=True)))
    return panels.take(np.argsort(panels.lows))


def _interpolate(
    function: Callable[[Floats], Floats], lows: Floats, highs: Floats, degree: int, whole: bool
) -> Panels:
    widths = (highs - lows)[:, None]
    order = np.arange(degree + 1)
    nodes = np.sin(np.pi / 2 * order / degree) ** 2  # Chebyshev's on [0, 1], ends included
    offsets = (
        np.clip(np.round(widths * nodes), order, widths - order[::-1]) if whole else widths * nodes
    )
    points = np.clip(lows[:, None] + offsets, lows[:, None], highs[:, None])
    values = function(points.ravel()).reshape(points.shape)
    finite = np.isfinite(values)
    tops = values.max(axis=1, where=finite, initial=-np.inf)
    bottoms = values.min(axis=1, where=finite, initial=np.inf)
    errors, misses = np.zeros((2, lows.size))
    panels = Panels(lows, highs, np.zeros(points.shape), tops, bottoms, errors, misses)
    # The series goes through the points as they were rounded, unless that made some coincide.
    places = np.where(panels.too_narrow(whole)[:, None], nodes, (points - lows[:, None]) / widths)
    fit = finite.all(axis=1)
    basis = chebyshev.chebvander(2 * places[fit] - 1, degree)
    panels.series[fit] = np.linalg.solve(basis, (values - tops[:, None])[fit, :, None])[..., 0]
    panels.series[:, 0] += tops
    errors[:] = np.where(fit, np.abs(panels.series[:, -2:]).max(axis=1), np.inf)
    return panels


def _cross_check(panels: Panels, probes: Floats, values: Floats) -> None:
    index, inside = panels.find(probes)
    index = index[inside]
    probes = probes[inside]
    values = values[inside]
    gaps = np.abs(panels.at(index, probes) - values)
    np.maximum.at(panels.misses, index, np.where(np.isnan(gaps), np.inf, gaps))
    np.maximum.at(panels.tops, index, np.where(np.isfinite(values), values, -np.inf))


def relative_test(
    tolerance: float, whole: bool, negligible: Callable[[Panels], Mask] | None = None
) -> Callable[[Panels], Mask]:
    """A `needs_halving` for one fit. It sets the error of each panel that matches to zero.

    Halving stops at narrow or `negligible` panels, and goes to the highest if too many need it.
    """
    parents: Any = np.inf  # the relative error of the panel that each was halved from

    def needs_halving(panels: Panels) -> Mask:
        nonlocal parents
        narrow = panels.too_narrow(whole)
        # A probe may miss by a few times the last terms, even where the series has converged.
        panels.errors[:] = np.where(narrow, np.inf, np.maximum(panels.errors, panels.misses / 4))
        # Rounding follows the largest value, but must not swamp the highest part.
        errors = panels.errors / (np.abs(panels.tops) + 1)
        rounding = tolerance * (np.abs(panels.bottoms) + 1) / (np.abs(panels.tops) + 1)
        noisy = (errors > np.maximum(parents / 2, rounding)) & (errors <= _NOISE)
        matched = noisy | (errors <= np.clip(rounding, tolerance, 256 * tolerance))
        panels.errors[matched] = 0
        halved = ~(
            matched | narrow | (negligible(panels) if negligible else panels.tops == -np.inf)
        )
        halved[np.argsort(np.where(halved, -panels.tops, np.inf))[_MOST_SPLITS:]] = False
        parents = errors[halved].repeat(2)
        return halved

    return needs_halving


@cache
def to_powers(degree: int) -> Floats:
    """The matrix that turns a row of Chebyshev coefficients into those of the powers."""
    rows = map(chebyshev.cheb2poly, np.eye(degree + 1))
    return np.array([np.pad(row, (0, degree + 1 - row.size)) for row in rows])
