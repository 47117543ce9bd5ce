"""The posterior of a family's parameters, as a few weighted priors.

The vague prior is uniform on a bounded range. On a half-line it is flat in the logarithm of the
distance x from the finite end, between 1 and n², and falls as √x and 1/√x outside: the shape of
Jeffreys' prior for the Dirichlet process. It is proper, so that every sample has a posterior.
"""

import math
from functools import cache

import numpy as np

from ssp.inference.likelihood import Likelihood, Values
from ssp.numerics.quadrature import fewer_nodes
from ssp.numerics.search import Axis, Curve, crossing, peak
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats

_NODES = 21
_DROP = 9  # the grid ends where the log density has fallen by this
_LEAST_WEIGHT = 1e-5
_NEARLY_NORMAL = 20  # species, from which three Gauss nodes serve a posterior; else six


def posterior_priors(likelihood: Likelihood) -> tuple[Floats, list[Gibbs]]:
    """Weights that sum to one, and the priors that they belong to."""
    logs, values = zip(*_nodes(likelihood, {}), strict=True)
    weights = np.exp(np.subtract(logs, max(logs)))
    kept = np.flatnonzero(weights > _LEAST_WEIGHT)
    return weights[kept] / weights[kept].sum(), [likelihood.space.build(**values[i]) for i in kept]


def _nodes(likelihood: Likelihood, fixed: Values) -> list[tuple[float, Values]]:
    """A quadrature, in log weights and values, over the parameters that are not fixed."""
    free = [name for name in likelihood.space.parameters if name not in fixed]
    if not free:
        return [(likelihood(fixed), fixed)]
    axis = likelihood.axis(free[0], fixed)

    def values_at(z: float) -> Values:
        return fixed | {free[0]: round(axis.value(z)) if axis.whole else axis.value(z)}

    @cache
    def inner(z: float) -> list[tuple[float, Values]]:
        log_prior = _log_prior(axis, z, likelihood.n)
        return [(log + log_prior, values) for log, values in _nodes(likelihood, values_at(z))]

    def density(z: float) -> float:
        nodes = inner(z)
        return nodes[0][0] if len(nodes) == 1 else np.logaddexp.reduce([log for log, _ in nodes])

    points, log_widths = _grid(density, likelihood.start(axis), axis)
    if fixed and len(free) == 1:
        # Each node costs a forecast later, and a few serve for the parameter that matters less.
        logs = log_widths + np.array([*map(density, points)])
        rule = fewer_nodes(np.array(points), logs, 3 if likelihood.k >= _NEARLY_NORMAL else 6)
        return [(log, values_at(z)) for log, z in zip(*rule, strict=True)]
    steps = zip(points, log_widths, strict=True)
    return [(log + log_width, values) for z, log_width in steps for log, values in inner(z)]


def _log_prior(axis: Axis, z: float, n: int) -> float:
    if axis.high - axis.low < math.inf:
        return _log_logistic(z) + _log_logistic(-z)
    log_distance = z if axis.high == math.inf else -z
    return (_log_logistic(log_distance) + _log_logistic(2 * math.log(n) - log_distance)) / 2


def _log_logistic(z: float) -> float:
    return -math.log1p(math.exp(-z))


def _grid(density: Curve, start: float, axis: Axis) -> tuple[list[float], Floats]:
    """Points that crowd near the mode and thin out along a long tail, with their log widths."""
    # The least whole value owns all that rounds to it.
    ends = (math.log(0.5 + 1e-6), axis.ends[1]) if axis.whole else axis.ends
    mode = peak(density, start, ends)
    left, right = (crossing(density, mode, end, density(mode) - _DROP, 0.05) for end in ends)
    scale = max(min(mode - left, right - mode), (right - left) / 16, 1e-12)
    first, last = (math.asinh((end - mode) / scale) for end in (left, right))
    edges = np.linspace(first, last, _NODES + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    widths = scale * np.cosh(middles) * max(edges[1] - edges[0], 1e-12)
    return (mode + scale * np.sinh(middles)).tolist(), np.log(widths)
