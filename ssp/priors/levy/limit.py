"""Where a Poisson-Kingman prediction goes, under a truth with diffuse mass λ."""

import math

import numpy as np

from ssp.numerics.quadrature import panels_between
from ssp.numerics.roots import find_root
from ssp.priors.levy.density import Density
from ssp.priors.levy.latent import tilted_moments
from ssp.priors.records import Limit
from ssp.support.arrays import Floats

_AGREEMENT = 1e-6


def limit(density: Density, twin: Density, diffuse_mass: float) -> Limit | None:
    """None unless two readings of the density show the same power of x near 0, and one limit."""
    exponent = -density.near.slope
    other = -twin.near.slope
    if not (density.near.fits and abs(exponent - other) <= _AGREEMENT * exponent):
        return None
    exponent = round(exponent, 12) + 0.0
    source = f"the Levy density, which behaves like x^{-1 - exponent:.6g} near 0"
    if exponent > 0 or diffuse_mass == 0:
        return Limit(1.0, 1 - exponent, exponent * diffuse_mass, "numerical", source)
    atoms, singletons = _factors(density, diffuse_mass)
    if abs(atoms - _factors(twin, diffuse_mass)[0]) > _AGREEMENT:
        return None
    if atoms < 1:
        source += " but favours large jumps"
    return Limit(atoms, singletons, 0.0, "numerical", source)


def _factors(density: Density, diffuse_mass: float) -> tuple[float, float]:
    """At exponent 0, U maximizes λ log c_1 + (1 - λ) log w, where w = u / (b + u)."""
    rate = density.far.decay_rate if density.far else math.inf
    if rate in (0, math.inf) or diffuse_mass == 1:
        return 1.0, 1.0

    def objective(y: Floats) -> tuple[Floats, Floats]:
        """Less its value at u = ∞; and its slope."""
        logs, excess = tilted_moments(density, y, np.ones(1))[:2, :, 0]
        log_w = -np.logaddexp(0, math.log(rate) - y)
        value = diffuse_mass * (logs - density.near.terms[0]) + (1 - diffuse_mass) * log_w
        return value, -diffuse_mass * excess - (1 - diffuse_mass) * np.expm1(log_w)

    grid = math.log(rate) + np.arange(-40, 25, 0.05)  # beyond, w is 0 or 1 to within rounding
    slope = objective(grid)[1]
    brackets = panels_between(grid)[(slope[:-1] > 0) & (slope[1:] <= 0)]
    peaks = np.array(
        [find_root(lambda y: objective(np.array([y]))[1][0], ends) for ends in brackets]
    )
    if peaks.size == 0 or (heights := objective(peaks)[0]).max() < 1e-13:
        return 1.0, 1.0
    lost = 1 / (1 + math.exp(peaks[heights.argmax()]) / rate)
    return 1 - lost, 1 + lost * (1 - diffuse_mass) / diffuse_mass
