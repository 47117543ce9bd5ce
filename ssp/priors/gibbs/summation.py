"""Sums of up to 2**53 smooth terms from a few hundred of them."""

import math
from functools import cache

import numpy as np

from ssp.support.arrays import Floats

_HEAD = 96  # terms that are added one by one
_ORDER = 8


@cache
def _end_weights() -> Floats:
    """Gregory's corrections: the Euler-Maclaurin terms from the values next to an end."""
    bernoulli_terms = [1 / 2, -1 / 12, 0, 1 / 120, 0, -1 / 252, 0, 1 / 240]
    return np.linalg.solve(np.vander(np.arange(float(_ORDER)), increasing=True).T, bernoulli_terms)


@cache
def _panel() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(10)
    return (nodes + 1) / 2, weights / 2


def summation_rule(m: int, power: float = 1) -> tuple[Floats, Floats]:
    """Points x and weights w with Σ w f(x) = f(0) + ... + f(m - 1), to about twelve digits.

    f must be smooth for positive x, and vary no faster than about x**±power.
    """
    if m <= 2 * _HEAD:
        return np.arange(float(m)), np.ones(m)
    panels = math.ceil(math.log2(m / _HEAD) * min(max(power / 6, 1), 16))
    edges = np.geomspace(_HEAD, m - 1, panels + 1)
    nodes, weights = _panel()
    widths, ends = np.diff(edges)[:, None], np.arange(_ORDER)
    points = [np.arange(_HEAD), _HEAD + ends, m - 1 - ends, edges[:-1, None] + widths * nodes]
    factors = [np.ones(_HEAD), _end_weights(), _end_weights(), widths * weights]
    return np.concatenate(points, axis=None), np.concatenate(factors, axis=None)
