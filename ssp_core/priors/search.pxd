# Searching running totals.
from libc.stdint cimport int64_t


cdef inline int64_t locate(const double *totals, int64_t size, double point) noexcept nogil:
    """The first of `size` totals that is above the point, or the last; without a branch."""
    cdef int64_t first = 0, half
    while size > 1:
        half = size >> 1
        first += half & -<int64_t>(totals[first + half - 1] <= point)
        size -= half
    return first
