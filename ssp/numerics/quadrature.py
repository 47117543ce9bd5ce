"""Nodes and weights for sums and integrals.

References
----------
Golub and Welsch (1969), Calculation of Gauss quadrature rules, Mathematics of Computation 23.
"""

import math
from functools import cache

import numpy as np

from ssp.support.arrays import Floats

_HEAD = 96  # terms that are added one by one
_ORDER = 8  # values at each end that Gregory's corrections use
GAUSS_ORDER = 16


@cache
def _end_weights() -> Floats:
    """Gregory's corrections: the Euler-Maclaurin terms from the values next to an end."""
    bernoulli_terms = [1 / 2, -1 / 12, 0, 1 / 120, 0, -1 / 252, 0, 1 / 240]
    return np.linalg.solve(np.vander(np.arange(float(_ORDER)), increasing=True).T, bernoulli_terms)


@cache
def gauss_legendre(order: int = GAUSS_ORDER) -> tuple[Floats, Floats]:
    """On (-1, 1)."""
    return np.polynomial.legendre.leggauss(order)


def panel_nodes(panels: Floats, order: int = GAUSS_ORDER) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, a row for each panel (low, high)."""
    nodes, weights = gauss_legendre(order)
    radius = np.diff(panels) / 2
    return panels.mean(axis=1, keepdims=True) + radius * nodes, radius * weights


def panels_between(edges: Floats) -> Floats:
    return np.column_stack([edges[:-1], edges[1:]])


def summation_nodes(m: int, power: float = 1) -> tuple[Floats, Floats]:
    """Points x and weights w with Σ w f(x) = f(0) + ... + f(m - 1), to about twelve digits.

    f must be smooth for positive x, and vary no faster than about x**±power.
    """
    if m <= 2 * _HEAD:
        return np.arange(float(m)), np.ones(m)
    # Ten nodes serve an octave up to the sixth power; past the 96th, one end holds the whole sum.
    panels = math.ceil(math.log2(m / _HEAD) * min(max(power / 6, 1), 16))
    nodes, weights = panel_nodes(panels_between(np.geomspace(_HEAD, m - 1, panels + 1)), 10)
    ends = np.arange(_ORDER)
    points = [np.arange(_HEAD), _HEAD + ends, m - 1 - ends, nodes]
    factors = [np.ones(_HEAD), _end_weights(), _end_weights(), weights]
    return np.concatenate(points, axis=None), np.concatenate(factors, axis=None)


@cache
def block_nodes() -> Floats:
    """Entry j has Gauss nodes and log weights, on (0, 1), for the mean over 2**j whole numbers."""
    counts = np.maximum(2.0 ** np.arange(56), GAUSS_ORDER)[:, None]
    i = np.arange(1, GAUSS_ORDER)
    matrices = np.zeros((counts.size, GAUSS_ORDER, GAUSS_ORDER))
    matrices[:, i, i - 1] = i / 2 * np.sqrt((1 - (i / counts) ** 2) / (4 * i**2 - 1))
    nodes, vectors = np.linalg.eigh(matrices)
    return np.stack([nodes + (1 - 1 / counts) / 2, np.log(vectors[:, 0] ** 2)], axis=1)


def fewer_nodes(points: Floats, logs: Floats, size: int) -> tuple[list[float], list[float]]:
    """The Gauss rule of `size` log weights and points for the measure with these `logs`."""
    weights = np.exp(logs - logs.max())
    centre = points[logs.argmax()]
    offsets = points - centre
    basis = np.linalg.qr(np.sqrt(weights)[:, None] * np.vander(offsets, size, True))[0]
    roots, vectors = np.linalg.eigh(basis.T * offsets @ basis)
    shares = logs.max() + np.log(weights.sum() * vectors[0] ** 2 + 1e-300)
    return shares.tolist(), (centre + roots).tolist()
