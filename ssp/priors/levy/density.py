"""A Lévy density as two tails and polynomial pieces between, for the compiled integrals."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import ArrayLike

from ssp.priors.levy.survey import Levy, Survey, log_density, survey
from ssp.priors.levy.tails import Tail, tail_near_infinity, tail_near_zero
from ssp.support.arrays import Floats
from ssp.support.errors import InfeasibleError
from ssp_core.levy import Pieces

_TERMS = 17
_MAX_PANELS = 2000
_NODES = -np.cos(np.linspace(0, np.pi, _TERMS))
_EDGES = np.r_[-704:-32:16, -32:32:2, 32:704:16]


@dataclass(frozen=True, eq=False)
class Density:
    """`far` is None if the support is bounded; `span` is the range of t between the tails."""

    pieces: Pieces
    near: Tail
    far: Tail | None
    span: tuple[float, float]

    @classmethod
    def of(cls, levy: Levy, cautious: bool = False) -> Self:
        found = survey(levy, cautious)
        near, far = tail_near_zero(found), None
        if found.end == math.inf:
            far = tail_near_infinity(found)
            stop, last = far.origin, [_tail_row(far, -1)]
        else:
            stop, last = _cap(levy, found.end, cautious)
        rows = [_tail_row(near, 1), *_middle_rows(levy, found, near.origin, stop, cautious), *last]
        return cls(Pieces(np.array(rows)), near, far, (near.origin, stop))

    def matches(self, other: "Density") -> bool:
        """Whether no sample could tell the two apart."""
        y = np.r_[-60:60:3.0, 100, 1000] - self.span[1]
        orders = np.array([0, 1, 1e2, 1e4, 1e8, 1e15])
        own, others = (density.pieces.moments(y, orders)[0] for density in (self, other))
        return np.allclose(own, others, 1e-11, 1e-11)


def _row(head: list[float], ends: ArrayLike, terms: Floats) -> Floats:
    """In the order of the compiled `Piece`."""
    return np.concatenate([head, ends, terms, np.zeros(_TERMS - terms.size)])


def _tail_row(tail: Tail, scale: int) -> Floats:
    g = tail.terms.sum() + tail.size
    slope = scale * (tail.terms @ np.arange(tail.terms.size)) + tail.slope + tail.power * tail.size
    low, high = (-math.inf, tail.origin) if scale > 0 else (tail.origin, math.inf)
    head = [low, high, tail.origin, scale, 1, tail.terms.size - 1, tail.slope, tail.size]
    return _row([*head, tail.power], [g, slope, g, slope], tail.terms)


def _polynomial_row(low: float, high: float, terms: Floats) -> Floats:
    scale = 2 / (high - low)
    g = polynomial.polyval([-1, 1], terms)
    slope = polynomial.polyval([-1, 1], polynomial.polyder(terms)) * scale
    head = [low, high, (low + high) / 2, scale, 0, terms.size - 1, 0, 0, 0]
    return _row(head, np.column_stack([g, slope]).ravel(), terms)


def _cap(levy: Levy, end: float, cautious: bool) -> tuple[float, list[Floats]]:
    """Where the pieces stop short of the end of the support, and one with the mass of the rest.

    Too few doubles lie near the end to follow a power of the distance to it, so that is integrated.
    """
    gap = 2.0 ** (-29 if cautious else -31)
    x = end - end * gap * np.array([1, 16])
    close, further = log_density(levy, x)
    power = (further - close) / math.log((end - x[1]) / (end - x[0])) if close > -math.inf else 0
    if power < -1 + 1e-6:
        raise ValueError(f"levy is not integrable where its support ends, at x={end:.6g}")
    stop = math.log(x[0])
    if close == -math.inf:
        return stop, []
    level = close - math.log1p(power)
    return stop, [_polynomial_row(stop, math.log(end), np.array([level]))]


class _Panels(NamedTuple):
    low: Floats
    high: Floats
    series: Floats  # Chebyshev coefficients, or NaN where the density is zero


@cache
def _transforms() -> tuple[np.ndarray, np.ndarray]:
    """From values to Chebyshev coefficients, and from those to powers."""
    powers = [np.pad(chebyshev.cheb2poly(unit), (0, _TERMS))[:_TERMS] for unit in np.eye(_TERMS)]
    return np.linalg.inv(chebyshev.chebvander(_NODES, _TERMS - 1)).T, np.array(powers)


def _middle_rows(
    levy: Levy, found: Survey, start: float, stop: float, cautious: bool
) -> list[Floats]:
    if stop <= start:
        return []
    edges = _EDGES + (0.61 if cautious else 0.29)
    edges = np.r_[start, edges[(edges > start + 0.5) & (edges < stop - 0.5)], stop]
    low, high, series = _bisect(levy, found, edges)
    # Bisection closes in on a jump or a kink; once that is an edge, few panels are needed.
    widths = np.r_[np.inf, high - low, np.inf]
    breaks = (widths[1:-1] < 1e-10) & (widths[1:-1] <= 1.5 * np.minimum(widths[:-2], widths[2:]))
    if breaks.any():
        edges = np.unique(np.r_[edges, low[breaks], high[breaks]])
        low, high, series = _bisect(levy, found, edges)
    return [
        _polynomial_row(low[i], high[i], polynomial.polytrim(series[i] @ _transforms()[1]))
        for i in np.flatnonzero(~np.isnan(series[:, 0]))
    ]


def _bisect(levy: Levy, found: Survey, edges: Floats) -> _Panels:
    """Halve each panel until a polynomial matches the density on it to within rounding."""
    low, high = edges[:-1], edges[1:]
    done: list[_Panels] = []
    while low.size:
        if low.size + sum(panels.low.size for panels in done) > _MAX_PANELS:
            raise InfeasibleError(
                f"levy is too irregular near x={math.exp(np.median(low)):.3g} to be integrated:"
                " it may have up to about 20 jumps or kinks, and no noise"
            )
        series, settled = _approximate(levy, found, low, high)
        done.append(_Panels(low[settled], high[settled], series[settled]))
        low, high = low[~settled], high[~settled]
        middle = (low + high) / 2
        low, high = np.column_stack([low, middle]).ravel(), np.column_stack([middle, high]).ravel()
    whole = [np.concatenate(parts) for parts in zip(*done, strict=True)]
    return _Panels(*(values[np.argsort(whole[0])] for values in whole))


def _approximate(levy: Levy, found: Survey, low: Floats, high: Floats) -> tuple[Floats, np.ndarray]:
    centre, radius = (low + high) / 2, (high - low) / 2
    g = log_density(levy, np.exp(centre[:, None] + radius[:, None] * _NODES))
    positive, zero = np.isfinite(g).all(axis=1), np.all(np.isinf(g), axis=1)
    g[~positive] = 0
    series = (g - g[:, :1]) @ _transforms()[0]
    series[:, 0] += g[:, 0]
    spacing = 4e-16 * (1 + np.abs(centre))  # between the doubles that x can be, in t
    surveyed = np.nan_to_num(found.tolerance, posinf=0)
    tolerance = np.maximum(*(np.interp(end, found.t, surveyed) for end in (low, high)))
    tolerance += 4e-15 * np.abs(g).max(axis=1) + np.ptp(g, axis=1) * spacing / radius
    settled = zero | (positive & (np.abs(series[:, -3:]).max(axis=1) <= tolerance))
    series[:, 1:][np.abs(series[:, 1:]) < tolerance[:, None] / 100] = 0
    series[~positive] = np.nan

    # The survey's points are closer together, and may show what the nodes stepped over.
    panel = np.maximum(low.searchsorted(found.t) - 1, 0)
    inside = (found.t > low[panel]) & (found.t < high[panel])
    panel, t, surveyed = panel[inside], found.t[inside], found.g[inside]
    fitted = chebyshev.chebval((t - centre[panel]) / radius[panel], series[panel].T, tensor=False)
    agrees = np.abs(fitted - surveyed) <= 10 * tolerance[panel]
    settled[panel[~np.where(zero[panel], np.isinf(surveyed), agrees)]] = False
    return series, settled | (radius < 10 * spacing)
