"""Categorical draws by inversion. Each inner loop runs over the lanes, so it vectorizes."""
from libc.math cimport INFINITY, M_LN2, M_LOG2E
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy


cdef extern from "portable.h":
    ctypedef void vectorized "SSP_VECTORIZED void"


cdef inline void exp_negative(double *row, const double *peaks) noexcept nogil:
    """exp(row - peaks), without a branch: to a relative 1e-12, and zero where it underflows.

    Two short loops run faster than a long one, whose chain of operations stalls the processor.
    """
    # Adding this rounds to a whole number and leaves it, biased, in the lowest bits.
    cdef double rounder = 6755399441055744.0 + 1023
    cdef double powers[LANES]
    cdef double x, rounded, square, even, odd
    cdef uint64_t bits = 0
    cdef int lane
    for lane in range(LANES):
        x = (row[lane] - peaks[lane]) * M_LOG2E
        x = x if x > -1023.0 else -1023.0
        rounded = x + rounder
        memcpy(&bits, &rounded, 8)
        bits <<= 52
        memcpy(&powers[lane], &bits, 8)
        row[lane] = (x - (rounded - rounder)) * M_LN2
    for lane in range(LANES):
        # The (5, 5) Padé approximant.
        square = row[lane] * row[lane]
        even = 30240 + square * (3360 + square * 30)
        odd = row[lane] * (15120 + square * (420 + square))
        row[lane] = powers[lane] * (even + odd) / (even - odd)


cdef vectorized accumulate(double *table, Py_ssize_t rows, double *peaks) noexcept nogil:
    cdef double highest[LANES]
    cdef double sums[LANES]
    cdef double *row
    cdef Py_ssize_t j
    cdef int lane
    for lane in range(LANES):
        highest[lane] = -INFINITY
        sums[lane] = 0
    for j in range(rows):
        row = table + j * LANES
        for lane in range(LANES):
            highest[lane] = highest[lane] if highest[lane] > row[lane] else row[lane]
    for j in range(rows):
        row = table + j * LANES
        exp_negative(row, highest)
        for lane in range(LANES):
            sums[lane] += row[lane]
            row[lane] = sums[lane]
    for lane in range(LANES):
        peaks[lane] = highest[lane]


cdef vectorized invert(const double *table, Py_ssize_t rows, Choices *choices) noexcept nogil:
    cdef double targets[LANES]
    cdef int64_t picks[LANES]
    cdef Py_ssize_t j
    cdef int lane
    for lane in range(LANES):
        targets[lane] = choices.uniforms[lane] * table[(rows - 1) * LANES + lane]
        picks[lane] = 0
    for j in range(rows):
        for lane in range(LANES):
            picks[lane] += table[j * LANES + lane] <= targets[lane]
    for lane in range(LANES):
        choices.picks[lane] = picks[lane]


# Other modules call these plain functions, which pick the vectorized copy.
cdef void running_sums(double *table, Py_ssize_t rows, double *peaks) noexcept nogil:
    accumulate(table, rows, peaks)


cdef void choose(double *table, Py_ssize_t rows, Choices *choices) noexcept nogil:
    cdef double peaks[LANES]
    accumulate(table, rows, peaks)
    invert(table, rows, choices)
