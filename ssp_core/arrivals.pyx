"""Draws among species whose rates and first draws are known.

Species j is first seen at draw `births[j]`, and `totals[j]` is the sum of the rates up to its
own. Any other draw takes one of the species seen by then, in proportion to its rate.
"""
from libc.stdint cimport int32_t, int64_t

import numpy as np

from ssp_core.search cimport locate
from ssp_core.variates cimport Rng, Stream, binomial_odds, uniform


cdef enum:
    SLICE = 1 << 20  # species between chances for Ctrl-C


def pick_species(
    Stream stream not None,
    const int64_t[::1] births,
    const double[::1] totals,
    int64_t[::1] counts,
    int64_t n,
    int64_t k,
    int32_t[::1] labels,
):
    """Label the draws after n draws of k species, and count them; the number of species then."""
    cdef Rng rng = stream.rng
    cdef int64_t size = min(totals.shape[0], k + labels.shape[0]), cells = 0, cell, i, j = 0
    cdef double point, scale = 0
    cdef int64_t[::1] guide
    # For many draws, a table from the point to the few species near it repays its making.
    if labels.shape[0] > max(size, 256) and 1e-290 < totals[size - 1] < 1e290:
        cells = min(labels.shape[0] // 8, max(4 * size, 1 << 14))
        guide, scale = np.empty(cells + 2, np.int64), cells / totals[size - 1]
        for cell in range(cells + 2):
            while j < size - 1 and <int64_t>(totals[j] * scale) < cell:
                j += 1
            guide[cell] = j
    with nogil:
        for i in range(labels.shape[0]):
            if k < births.shape[0] and births[k] == n + i + 1:
                j = k
                k += 1
            elif cells:
                point = uniform(&rng) * totals[k - 1]
                cell = <int64_t>(point * scale)
                j = guide[cell]
                j = min(j + locate(&totals[j], guide[cell + 1] - j + 1, point), k - 1)
            else:
                j = locate(&totals[0], k, uniform(&rng) * totals[k - 1])
            labels[i] = <int32_t>j
            counts[j] += 1
    stream.rng = rng
    return k


def share_repeats(
    Stream stream not None,
    const int64_t[::1] births,
    const double[::1] rates,
    const double[::1] totals,
    int64_t[::1] counts,
    int64_t n,
    int64_t stop,
    pause,
):
    """Count draws n + 1 to `stop`, the last birth being at most `stop`, in a step a species.

    From the newest species back, each takes its share of the repeats since its birth that
    no later one took.
    """
    cdef int64_t j = births.shape[0] - 1, pool = 0, later = stop + 1, since, taken, last
    while j >= 0:
        last = max(j - SLICE, -1)
        with nogil:
            while j > last:
                since = max(births[j], n)
                pool += max(later - since - 1, 0)
                later = since
                if j == 0 or totals[j - 1] == 0:
                    taken = pool
                else:
                    taken = binomial_odds(&stream.rng, pool, rates[j] / totals[j - 1])
                counts[j] += taken + (births[j] > n)
                pool -= taken
                j -= 1
        pause()
