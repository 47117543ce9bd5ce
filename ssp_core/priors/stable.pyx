"""Exponentially tilted stable variates, exact and in O(1) time for every tilt.

The Laplace transform is exp(-tilt ((1 + z)**s - 1)). In Kanter's representation the variate is
tilt s zeta(u) y**-r, with r = (1 - s) / s, where (u, y) on (0, pi) x (0, inf) has a density in
proportion to zeta exp(-tilt zeta (1 + h(y))). Here zeta >= 1 is Zolotarev's function scaled to
1 at 0, and h(y) = (1 - s) y + s y**-r - 1 is convex with its minimum, 0, at y = 1.

References
----------
Kanter (1975), Stable densities under change of scale and total variation inequalities, Annals of
Probability 3. Devroye (2009), Random variate generation for exponentially and polynomially tilted
stable distributions, ACM Transactions on Modeling and Computer Simulation 19.
"""
from libc.math cimport INFINITY, M_PI, exp, expm1, fabs, log, log1p, sin, sqrt

import numpy as np

from ssp_core.envelope cimport Envelope, envelope, propose
from ssp_core.variates cimport Rng, Stream, exponential, normal, uniform


cdef inline double log_sinc(double x) noexcept nogil:
    cdef double square = x * x
    if x < 0.03:  # the series has more digits
        return -square * (1.0 / 6 + square * (1.0 / 180 + square / 2835))
    return log(sin(x) / x)


cdef inline double log_zeta(double s, double u) noexcept nogil:
    return s * log_sinc(s * u) + (1 - s) * log_sinc((1 - s) * u) - log_sinc(u)


cdef inline double valley(double s, double offset) noexcept nogil:
    """h(1 + offset)"""
    if offset <= -1:
        return INFINITY
    return (1 - s) * offset + s * expm1(-(1 - s) / s * log1p(offset))


cdef double log_mildly_tilted(Rng *rng, double s, double tilt) noexcept nogil:
    """Rejection from the stable law itself, which accepts with probability exp(-tilt)."""
    cdef double log_scale = log(tilt) + s * log(s) + (1 - s) * log1p(-s), value
    while True:
        value = log_scale + log_zeta(s, M_PI * uniform(rng)) - (1 - s) * log(exponential(rng))
        value /= s
        if exp(value) <= exponential(rng):
            return value


cdef double draw_angle(Rng *rng, double s, double tilt) noexcept nogil:
    """log zeta(u), for u with a density in proportion to zeta exp(-tilt zeta)."""
    # log zeta(u) >= s (1 - s) u**2 / 2, so a half-normal density is an envelope.
    cdef double precision = (tilt - 1) * s * (1 - s), u, slack, value
    while True:
        if precision > 0.2:  # below, most half-normal draws would pass pi
            u = fabs(normal(rng)) / sqrt(precision)
            slack = 0.5 * precision * u * u
        else:
            u = M_PI * uniform(rng)
            slack = 0
        if u < M_PI:
            value = log_zeta(s, u)
            if tilt * expm1(value) - value - slack <= exponential(rng):
                return value


cdef double find_shoulder(double s, double tilt, double offset) noexcept nogil:
    """An offset of the same sign, within a factor 2 of where tilt h reaches one half."""
    while tilt * valley(s, offset) < 0.5:
        offset *= 2
    while tilt * valley(s, 0.5 * offset) >= 0.5:
        offset *= 0.5
    return offset


cdef double log_strongly_tilted(Rng *rng, double s, double tilt) noexcept nogil:
    cdef double spread = sqrt(2 * s / (tilt * (1 - s)))
    cdef double left = find_shoulder(s, tilt, -spread)
    cdef double right = find_shoulder(s, tilt, spread)
    cdef Envelope hull = envelope(left, right, tilt * valley(s, left), tilt * valley(s, right))
    cdef double offset, angle, drop = 0
    while True:
        offset = propose(rng, &hull, &drop)
        angle = draw_angle(rng, s, tilt)
        if tilt * exp(angle) * valley(s, offset) - drop <= exponential(rng):
            return log(tilt * s) + angle - (1 - s) / s * log1p(offset)


def log_tilted_stable(Stream stream not None, double s, const double[:] tilts):
    """The log of one variate for each tilt; 0 < s < 1."""
    logs = np.empty(tilts.shape[0])
    cdef double[::1] out = logs
    cdef Py_ssize_t i
    with nogil:
        for i in range(tilts.shape[0]):
            if not 0 < tilts[i] * s < 1e24:  # no spread that a double could show
                out[i] = log(tilts[i] * s)
            elif tilts[i] <= 2:  # at most e**2 tries
                out[i] = log_mildly_tilted(&stream.rng, s, tilts[i])
            else:
                out[i] = log_strongly_tilted(&stream.rng, s, tilts[i])
    return logs
