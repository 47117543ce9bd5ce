# A rejection envelope for a log-concave density with its top at 0: flat between two shoulders,
# and along the chords through them beyond.
from libc.math cimport exp

from ssp_core.variates cimport Rng, exponential, uniform


cdef struct Envelope:
    double left, right  # the shoulders
    double left_drop, right_drop  # how far the log density has fallen at each
    double left_tail, right_tail  # the area beyond each


cdef inline Envelope envelope(
    double left, double right, double left_drop, double right_drop
) noexcept nogil:
    cdef double left_tail = -left * exp(-left_drop) / left_drop
    cdef double right_tail = right * exp(-right_drop) / right_drop
    return Envelope(left, right, left_drop, right_drop, left_tail, right_tail)


cdef inline double propose(Rng *rng, const Envelope *hull, double *drop) noexcept nogil:
    """A draw from the envelope, whose log lies `drop` below the top there."""
    cdef double area = hull.right - hull.left + hull.left_tail + hull.right_tail
    cdef double x = hull.left - hull.left_tail + uniform(rng) * area
    if x < hull.left:
        drop[0] = hull.left_drop + exponential(rng)
        return hull.left * drop[0] / hull.left_drop
    if x > hull.right:
        drop[0] = hull.right_drop + exponential(rng)
        return hull.right * drop[0] / hull.right_drop
    drop[0] = 0
    return x
