"""The law of a random concentration, laid out once as atoms and polynomials.

Compiled code can then do without SciPy, and differences of the polynomials keep the digits that
differences of a log density lose at large arguments.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ssp.data.distribution import Distribution
from ssp.priors.mixing.piecewise import DEGREE, Panels, fit_panels, too_narrow
from ssp.support.arrays import Floats
from ssp_core.concentration import Pieces

# No sample of up to 2**53 draws can tell apart the concentrations beyond either of these.
LOWEST, HIGHEST = 2.0**-170, 2.0**170
_IMPOSSIBLE = -1e20  # no likelihood makes up for a log density below this
_FAINT = -700  # a density that is not computed in logs loses its digits from here down
_CHECKED = 2**13  # so many whole numbers are each compared with the table
_ORDER = 16  # nodes of the compiled Gauss rules

LogDensity = Callable[[Floats], Floats]


class Rows(NamedTuple):
    """Polynomials, and atoms, whose width is 0."""

    starts: Floats
    widths: Floats
    series: Floats
    doubts: Floats  # the relative error of the density, where it is more than rounding


@dataclass(frozen=True)
class MixingTable:
    pieces: Pieces
    rough_from: float  # where its first narrow feature lies, the ends of its support aside
    underflows: bool  # whether a floor stands in for densities that the law rounds to zero
    reach: float  # how far up the density is known
    end: float  # how far up it has any mass


def _atoms(places: Floats, log_masses: Floats) -> Rows:
    kept = log_masses > _IMPOSSIBLE
    series = np.zeros((np.count_nonzero(kept), DEGREE + 1))
    series[:, 0] = log_masses[kept]
    return Rows(places[kept], np.zeros(len(series)), series, np.zeros(len(series)))


def _underflows(panels: Panels) -> bool:
    """Whether the density fades into zeros, which then say nothing about the law."""
    return bool(-746 < panels.bottoms.min() < -650)


def _fit(log_density: LogDensity, edges: Floats, whole: bool, probes: Floats) -> Panels:
    def hopeless(panels: Panels) -> np.ndarray:
        faint = (panels.tops < _FAINT) & (panels.bottoms > -746) & _underflows(panels)
        return faint | (panels.tops < _IMPOSSIBLE)

    return fit_panels(
        log_density, edges, whole=whole, tolerance=2e-14, probes=probes, hopeless=hopeless
    )


def _polynomials(panels: Panels, underflows: bool) -> Rows:
    """Where no series serves, a constant above the density stands in, and is wholly in doubt."""
    faint = underflows & (panels.tops < _FAINT)
    unknown = faint | (panels.errors > 1e-3)
    tops = np.where(faint, _FAINT, panels.tops)
    series = np.where(unknown[:, None], 0, panels.series)
    series[unknown, 0] = tops[unknown]
    rows = panels.lows, panels.highs - panels.lows, series, np.where(unknown, 1, panels.errors)
    return Rows(*(column[tops > _IMPOSSIBLE] for column in rows))


def power_tail(log_density: LogDensity, edge: float) -> float:
    """The mass beyond LOWEST or HIGHEST, if the density goes on as the power that it is there."""
    places = edge * np.array([1, 256 if edge < 1 else 1 / 256])
    outer, inner = (log_density(places) + np.log(places)).tolist()
    return math.exp(outer) * math.log(256) / (inner - outer) if -745 < outer < inner else 0.0


def tabulate_atoms(discount: float, places: Floats, masses: Floats) -> MixingTable:
    with np.errstate(divide="ignore"):
        rows = _atoms(places, np.log(masses))
    return MixingTable(_compile(discount, [rows]), places[0], False, 0, places[-1])


def tabulate_counts(
    discount: float, log_pmf: LogDensity, low: float, high: float, beyond: float
) -> MixingTable:
    """A law on the whole numbers from `low` to `high`, with mass `beyond` above HIGHEST."""
    edges = np.append(0, 2.0 ** np.arange(4, math.log2(min(2 * max(high, 16), HIGHEST)) + 0.5))
    edges = edges[np.searchsorted(edges, low, side="right") - 1 :]
    probes = np.append(low + np.arange(min(high - low, _CHECKED)), min(high, HIGHEST))
    panels = _fit(log_pmf, edges, True, probes)
    panels = panels.take((panels.highs > low) & (panels.lows <= high))
    underflows = _underflows(panels)
    listed = (panels.highs - panels.lows <= DEGREE) & ~(underflows & (panels.tops < _FAINT))
    places = (panels.lows[listed, None] + np.arange(16)).ravel()
    with np.errstate(divide="ignore"):
        parts = [_atoms(places, log_pmf(places)), _atoms(edges[-1:], np.log([beyond]))]
    return _table(discount, panels, [*parts, _polynomials(panels.take(~listed), underflows)])


def tabulate_density(log_pdf: LogDensity, law: Distribution) -> MixingTable:
    """A continuous law on the positive line."""
    low, high = law.support()
    start, end = max(low, LOWEST), min(high, HIGHEST)
    octaves = 2.0 ** np.arange(math.floor(math.log2(start)) + 1, math.log2(end))
    edges = np.concatenate([[start], octaves, [end]])
    probes = law.quantile((np.arange(64) + 0.5) / 64)
    panels = _fit(log_pdf, edges, False, probes[np.isfinite(probes)])
    underflows = _underflows(panels)
    # A jump or a pole ends in a sliver, which stands as an atom; so does each far tail.
    sliver = too_narrow(panels.lows, panels.highs, False) & (panels.tops > _FAINT)
    lows, highs = panels.lows[sliver], panels.highs[sliver]
    below = law.cdf(lows)
    masses = np.where(below < 0.5, law.cdf(highs) - below, law.sf(lows) - law.sf(highs))
    tails = [power_tail(log_pdf, LOWEST), power_tail(log_pdf, HIGHEST)]
    if max(tails) > 1e-12:  # large enough for the law's own functions to keep their digits
        tails = [
            float(law.cdf(LOWEST)) if tails[0] else 0,
            float(law.sf(HIGHEST)) if tails[1] else 0,
        ]
    places, masses = np.append((lows + highs) / 2, [start / 2, 2 * end]), np.append(masses, tails)
    with np.errstate(divide="ignore"):
        atoms = _atoms(places, np.log(np.maximum(masses, 0) / places))
    return _table(0, panels, [atoms, _polynomials(panels.take(~sliver), underflows)])


def _table(discount: float, panels: Panels, parts: list[Rows]) -> MixingTable:
    held = panels.take(panels.tops > -np.inf)
    low, high = held.lows.min(initial=np.inf), held.highs.max(initial=0)
    room = np.minimum(held.lows - low, high - held.highs)
    narrow = (8 * (held.highs - held.lows) < room) & ~((held.tops > -746) & (held.tops < -600))
    reach = held.highs[held.errors == 0].max(initial=0)
    end = max((part.starts + part.widths).max(initial=0) for part in parts)
    rough_from = held.lows[narrow].min(initial=np.inf)
    return MixingTable(_compile(discount, parts), rough_from, _underflows(panels), reach, end)


def _compile(discount: float, parts: list[Rows]) -> Pieces:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0])
    starts, widths, series, doubts = (column[order] for column in columns)
    sizes = np.abs(series)
    spans = np.where(widths > 0, widths if discount else widths / starts, 1)
    leaves = 1 << max(starts.size - 1, 0).bit_length()
    levels = [np.full(leaves, -np.inf)]
    levels[0][: starts.size] = series[:, 0] + sizes[:, 1:].sum(axis=1) + np.log(spans)
    while levels[-1].size > 1:
        levels.append(np.logaddexp(levels[-1][::2], levels[-1][1::2]))
    tree, bends = np.concatenate([[0], *levels[::-1]]), 4 * sizes[:, 3:].sum(axis=1)
    return Pieces(discount, starts, widths, series @ _to_powers(), bends, doubts, tree, _rules())


@cache
def _to_powers() -> Floats:
    rows = map(chebyshev.cheb2poly, np.eye(DEGREE + 1))
    return np.array([np.pad(row, (0, DEGREE + 1 - row.size)) for row in rows])


@cache
def _rules() -> Floats:
    """Gauss rules for the mean over 2**j whole numbers, by Golub and Welsch's eigenproblem."""
    counts, i = np.maximum(2.0 ** np.arange(56), _ORDER)[:, None], np.arange(1, _ORDER)
    matrices = np.zeros((counts.size, _ORDER, _ORDER))
    matrices[:, i, i - 1] = i / 2 * np.sqrt((1 - (i / counts) ** 2) / (4 * i**2 - 1))
    nodes, vectors = np.linalg.eigh(matrices)
    return np.stack([nodes + (1 - 1 / counts) / 2, np.log(vectors[:, 0] ** 2)], axis=1)
