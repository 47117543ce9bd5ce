"""The part of the law of the number of species that depends on the discount alone.

G(0, 0) = 1 and G(i + 1, j) = (seen + i - s j) G(i, j) + G(i, j - 1). Each column has a scale of
its own, so nothing underflows; and no column needs those to its right, so a row can be cut short.
"""
from libc.math cimport fabs, log10
from libc.stdint cimport int64_t

import numpy as np

cdef double LIFT = 1e90


cdef extern from "portable.h":
    """
    static SSP_VECTORIZED void ssp_next_row(
        double, const double *, const double *, const double *, double *, int);
    static SSP_VECTORIZED void ssp_rescale(const double *, double *, double *, double *, int);
    """


cdef void next_row "ssp_next_row"(
    double i, const double *base, const double *links, const double *row, double *out, int last
) noexcept nogil:
    cdef int j
    out[0] = (base[0] + i) * row[0]
    for j in range(1, last + 1):
        out[j] = (base[j] + (i - j)) * row[j] + links[j] * row[j - 1]


cdef void rescale "ssp_rescale"(
    const double *row, double *links, double *lifts, double *out, int last
) noexcept nogil:
    cdef int j
    out[0] = 1
    for j in range(1, last + 1):
        links[j] *= row[j - 1] / row[j]
        out[j] = 1
    # Links rise with j. One about to underflow no longer matters to the rows, and is lifted.
    j = 1
    while j <= last and links[j] < 1e-150:
        if links[j] < 1e-250:
            links[j] *= LIFT
            lifts[j] += 1
        j += 1


def log_falling_ratios(double seen, double discount, int64_t m, int width, tick):
    """log of G(m, j - 1) / G(m, j) for j = 1 to `width` <= m, where `seen` is n - s k."""
    if not 0 <= width <= m:
        raise ValueError("width must lie between 0 and m")
    cdef double[::1] base = seen + (1 - discount) * np.arange(width + 1.0)
    # links[j] is the scale of column j - 1 over that of column j.
    cdef double[::1] links = np.ones(width + 1), lifts = np.zeros(width + 1)
    cdef double[:, ::1] rows = np.zeros((2, width + 1))
    cdef double *row = &rows[0, 0]
    cdef double *out = &rows[1, 0]
    cdef double most_growth = 1e3 * (m + 1.0) * (seen + (1 + fabs(discount)) * m)
    cdef int64_t period = max(1, min(<int64_t>(280 / log10(max(most_growth, 10))), 16))
    cdef int64_t i = 0, start, stop
    cdef int last
    row[0] = 1
    while i < m:
        start, stop = i, min(m, i + 1 + (1 << 26) // (width + 16))
        with nogil:
            while i < stop:
                last = <int>min(i + 1, <int64_t>width)
                next_row(<double>i, &base[0], &links[0], row, out, last)
                i += 1
                if i % period == 0 or i == m:
                    rescale(out, &links[0], &lifts[0], row, last)
                else:
                    row, out = out, row
        tick(stop - start)
    return np.log(links[1:]) - np.log(LIFT) * np.asarray(lifts[1:])
