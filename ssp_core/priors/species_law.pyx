"""The part of the law of the number of species that depends on the discount alone.

G(0, 0) = 1 and G(i + 1, j) = (seen + i - s j) G(i, j) + G(i, j - 1). Each column has a scale of
its own, so nothing underflows; and no column needs those to its right, so a row can be cut short.

References
----------
Lijoi, Mena and Prünster (2007), Bayesian nonparametric estimation of the probability of
discovering new species, Biometrika 94: G is a non-central generalized factorial coefficient.
"""
from libc.math cimport fabs, log10
from libc.stdint cimport int64_t

import numpy as np

cdef double LIFT = 1e90  # keeps a ratio from underflowing; it is taken out again at the end


cdef enum:
    BLOCK = 512  # columns that stay in the first-level cache
    STRIDE = 640  # room for a block and its margin, and not near a multiple of 4 kB
    MOST_STEPS = 16  # rows between two rescalings


cdef extern from "portable.h":
    """
    static SSP_VECTORIZED void ssp_step_block(
        const double *, double *, double, int, int, int, int);
    """


cdef void step_block "ssp_step_block"(
    const double *base, double *ratios, double i, int steps, int filled, int first, int last
) noexcept nogil:
    """Take columns `first` to `last` from row i to row i + steps, and fold that into their ratios.

    Row i is one up to column `filled`. The columns to the left that reach these are recomputed.
    """
    cdef int start = max(first - 1 - steps, 0)
    cdef int size = last + 1 - start
    cdef int j, _
    cdef double[4 * STRIDE + 8] space
    # Entry 1, where the inner loop starts, begins a cache line.
    cdef double *own = space + (7 - (<size_t>space >> 3) % 8)
    cdef double *joins = own + STRIDE
    cdef double *row = own + 2 * STRIDE
    cdef double *out = own + 3 * STRIDE
    cdef double step = 0
    base += start
    ratios += start
    for j in range(size):
        own[j] = base[j] + (i - (start + j))
        joins[j] = ratios[j]
        row[j] = 1.0 if start + j <= filled else 0.0
    for _ in range(steps):
        out[0] = (own[0] + step) * row[0]
        for j in range(1, size):
            out[j] = (own[j] + step) * row[j] + joins[j] * row[j - 1]
        row, out = out, row
        step += 1
    for j in range(first - start, size):
        ratios[j] *= row[j - 1] / row[j]


cdef void lift_small(double *ratios, double *lifts, int last) noexcept nogil:
    """Ratios rise with j. One about to underflow no longer matters to the rows, and is lifted."""
    cdef int j = 1
    while j <= last and ratios[j] < 1e-150:
        if ratios[j] < 1e-250:
            ratios[j] *= LIFT
            lifts[j] += 1
        j += 1


def log_falling_ratios(double seen, double discount, int64_t m, int width, tick):
    """log of G(m, j - 1) / G(m, j) for j = 1 to `width` <= m, where `seen` is n - s k."""
    if not 0 <= width <= m:
        raise ValueError("width must lie between 0 and m")
    cdef double[::1] base = seen + (1 - discount) * np.arange(width + 1.0)
    # ratios[j] is the scale of column j - 1 over that of column j.
    cdef double[::1] ratios = np.ones(width + 1)
    cdef double[::1] lifts = np.zeros(width + 1)
    # A row grows by less than this, and is rescaled before it can reach 1e280.
    cdef double most_growth = 1e3 * (m + 1.0) * (seen + (1 + fabs(discount)) * m)
    cdef int period = max(1, min(<int>(280 / log10(max(most_growth, 10))), <int>MOST_STEPS))
    cdef int64_t i = 0, start, stop
    cdef int steps, filled, first, last
    while i < m:
        start = i  # some 50 ms of work
        stop = min(m, i + 1 + (1 << 26) // (width + 16))
        with nogil:
            while i < stop:
                steps = <int>min(period, m - i)
                filled = <int>min(i, width)
                last = min(filled + steps, width)
                while last > 0:  # from the right, so that each block reads the old ratios
                    first = max(last - BLOCK, 0) + 1
                    step_block(&base[0], &ratios[0], <double>i, steps, filled, first, last)
                    last = first - 1
                lift_small(&ratios[0], &lifts[0], filled)
                i += steps
        tick(i - start)
    return np.log(ratios[1:]) - np.log(LIFT) * np.asarray(lifts[1:])
