"""Normal densities at blocks of points. Each inner loop runs over the lanes, so it vectorizes."""
from libc.math cimport INFINITY, M_LN2, M_LOG2E, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np


cdef extern from "portable.h":
    ctypedef void vectorized "SSP_VECTORIZED void"

# How many normals are summed at a time, so that their table stays in the fastest cache.
cdef enum:
    BATCH = 128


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


cdef inline double rough_log(double x) noexcept nogil:
    """log(x) to within 0.006, for x >= 1, from the bits of x."""
    cdef uint64_t bits = 0
    memcpy(&bits, &x, 8)
    # The upper half of the bits, as a number, is the exponent plus the mantissa's fraction.
    cdef int32_t upper = <int32_t>(bits >> 32)
    cdef double fraction = (upper & 0xFFFFF) / 1048576.0
    return M_LN2 * (upper / 1048576.0 - 1023 + 0.3466 * fraction * (1 - fraction))


cdef inline void score_line(const double *x, const double *normal, double *scores) noexcept nogil:
    cdef double top = normal[LOG_WEIGHT] + normal[LOG_HEIGHT], mean = normal[MEAN]
    cdef double curvature = 0.5 * normal[MEAN + 1] * normal[MEAN + 1]
    cdef int lane
    for lane in range(LANES):
        scores[lane] = top - curvature * (x[lane] - mean) * (x[lane] - mean)


cdef inline void score_space(Block block, const double *normal, double *scores) noexcept nogil:
    cdef const double *root = normal + MEAN + block.d
    cdef const double *x
    cdef double whitened[LANES]
    cdef double squares[LANES]
    cdef double top = normal[LOG_WEIGHT] + normal[LOG_HEIGHT]
    cdef Py_ssize_t row, column
    cdef int lane
    for lane in range(LANES):
        squares[lane] = 0
    for row in range(block.d):
        for lane in range(LANES):
            whitened[lane] = 0
        for column in range(row + 1):
            x = block.points + column * block.stride
            for lane in range(LANES):
                whitened[lane] += root[column] * (x[lane] - normal[MEAN + column])
        for lane in range(LANES):
            squares[lane] += whitened[lane] * whitened[lane]
        root += row + 1
    for lane in range(LANES):
        scores[lane] = top - 0.5 * squares[lane]


cdef vectorized score_all(
    Block block, const double *normals, Py_ssize_t count, double *table
) noexcept nogil:
    cdef Py_ssize_t j
    if block.d == 1:
        for j in range(count):
            score_line(block.points, normals + j * normal_width(1), table + j * LANES)
    else:
        for j in range(count):
            score_space(block, normals + j * normal_width(block.d), table + j * LANES)


cdef vectorized accumulate(double *table, Py_ssize_t rows, double *peaks) noexcept nogil:
    """Replace scores by running sums of weights, relative to each lane's highest score."""
    cdef double highest[LANES]
    cdef double sums[LANES]
    cdef double *row
    cdef Py_ssize_t j
    cdef int lane
    for lane in range(LANES):
        highest[lane], sums[lane] = -INFINITY, 0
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


cdef vectorized fatten_all(double *scores, double top, double rate, double power) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        scores[lane] = top - power * rough_log(1 + rate * (top - scores[lane]))


# Other modules call these plain functions, which pick the vectorized copy.
cdef void fatten(const double *normal, Py_ssize_t d, double freedom, double *scores) noexcept nogil:
    fatten_all(scores, normal[LOG_WEIGHT] + normal[LOG_HEIGHT], 2 / freedom, 0.5 * (freedom + d))


cdef void score(Block block, const double *normals, Py_ssize_t count, double *table) noexcept nogil:
    score_all(block, normals, count, table)


cdef void choose(double *table, Py_ssize_t rows, Choices *choices) noexcept nogil:
    cdef double peaks[LANES]
    accumulate(table, rows, peaks)
    invert(table, rows, choices)


cdef void log_sum(Block block, const double *normals, Py_ssize_t count, double *out) noexcept nogil:
    """The log of the sum of weighted normals. The sum so far heads each batch's table."""
    cdef double table[(BATCH + 1) * LANES]
    cdef Py_ssize_t batch
    cdef int lane
    for lane in range(LANES):
        out[lane] = -INFINITY
    while count > 0:
        batch = min(count, BATCH)
        memcpy(table, out, LANES * sizeof(double))
        score_all(block, normals, batch, table + LANES)
        accumulate(table, batch + 1, out)
        for lane in range(LANES):
            out[lane] += log(table[batch * LANES + lane])
        normals += batch * normal_width(block.d)
        count -= batch


def as_columns(points):
    """Points of shape (n, d) as d rows, padded so that a block may start at any point."""
    columns = np.zeros((points.shape[1], len(points) + LANES))
    columns[:, :len(points)] = points.T
    return columns


def log_mixtures(points, const double[:, ::1] normals, const int64_t[::1] bounds):
    """Log densities, (mixtures, points). Mixture i sums normals[bounds[i]:bounds[i + 1]]."""
    cdef const double[:, ::1] columns = as_columns(points)
    cdef Py_ssize_t n = len(points), mixtures = bounds.shape[0] - 1, i, start
    logs = np.full((mixtures, n + LANES), -INFINITY)
    cdef double[:, ::1] out = logs
    cdef Block block = Block(NULL, columns.shape[1], columns.shape[0])
    with nogil:
        for i in range(mixtures):
            start = 0
            while start < n and bounds[i] < bounds[i + 1]:
                block.points = &columns[0, start]
                log_sum(block, &normals[bounds[i], 0], bounds[i + 1] - bounds[i], &out[i, start])
                start += LANES
    return logs[:, :n]
