# When new species appear. A family overrides `next_birth`, and `next_64` if births can be dense.
from libc.stdint cimport int64_t, uint64_t

from ssp_core.variates cimport Rng


cdef inline int64_t never() noexcept nogil:
    """Later than any draw."""
    return (<int64_t>1) << 62


cdef inline double seen_weight(double s, double n, double k) noexcept nogil:
    """n - s k, without cancellation as s nears one."""
    return (n - k) + k * (1 - s)


cdef enum:
    # `next_64` cuts each random word into four digits. The digit is the first 16 bits of a uniform,
    # and nearly always decides a draw without the rest.
    DIGITS = 1 << 16


cdef class Births:
    # n draws have shown k species. Draws are numbered from 1.
    cdef readonly int64_t n, k
    # The number of the next birth if it has been drawn, else 0. Drawing it again would be wrong.
    cdef int64_t pending

    # The number of the next birth, or never(); or 0 after looking no further than draw `limit`.
    # It is called with n >= 1, and must leave n and k alone.
    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil
    # Decide draws n + 1 to n + 64 at once, a bit of `mask` each, or return False to decline.
    # It must leave n and k alone.
    cdef bint next_64(self, Rng *rng, uint64_t *mask) noexcept nogil
    # The weight of a species over the total of those before it. Under a Gibbs prior the two are
    # gamma variates, of shapes `own` and `earlier`.
    cdef double odds(self, Rng *rng, int64_t species, double own, double earlier) noexcept nogil

    # Go on by one birth or 64 draws, but not past `limit`. Bit i of `mask` marks a birth at the
    # draw whose number is the result plus i + 1.
    cdef int64_t move(self, Rng *rng, int64_t limit, uint64_t *mask) except -1 nogil
