"""Drop each individual of a sample with one probability, working on its spectrum alone."""
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from ssp_core.variates cimport Rng, Stream, binomial_odds

import numpy as np


cdef int64_t MOST_BINS = 1 << 22  # of the histogram: 32 MB


# Where the new counts go: the smallest into a histogram, any others onto a list.
cdef struct Sink:
    int64_t *histogram
    int64_t least
    int64_t bins
    int64_t *counts
    int64_t *species
    int64_t listed


cdef inline void put(Sink *sink, int64_t count, int64_t species) noexcept nogil:
    if count - sink.least < sink.bins:
        sink.histogram[count - sink.least] += species
    elif species:
        sink.counts[sink.listed] = count
        sink.species[sink.listed] = species
        sink.listed += 1


cdef inline int64_t reach(int64_t count, double odds) noexcept nogil:
    """By Bernstein's bound, a binomial strays this far from its mean with chance under 1e-30."""
    return min(count, <int64_t>(12 * sqrt(count * odds) / (1 + odds)) + 50)


cdef inline int64_t likeliest_loss(int64_t count, double odds) noexcept nogil:
    return min(<int64_t>((count + 1) * (odds / (1 + odds))), count)


cdef inline int64_t kept(int64_t count, double odds, int side) noexcept nogil:
    """The least (side -1) or the most (side 1) that is left of a count."""
    return min(max(count - likeliest_loss(count, odds) + side * reach(count, odds), 0), count)


cdef inline int64_t outcomes(int64_t count, double odds) noexcept nogil:
    return kept(count, odds, 1) - kept(count, odds, -1) + 1


cdef inline int64_t draw_kept(Rng *rng, int64_t count, double odds) noexcept nogil:
    """Held within reach, as the room for the results counts on that."""
    cdef int64_t left = count - binomial_odds(rng, count, odds)
    return min(max(left, kept(count, odds, -1)), kept(count, odds, 1))


cdef void spread(
    Rng *rng, Sink *sink, int64_t count, int64_t species, double odds, double *pmf, double *tail
) noexcept nogil:
    """Share out many species with one count, by one multinomial draw over the number lost."""
    cdef int64_t mode = likeliest_loss(count, odds)
    cdef int64_t low = count - kept(count, odds, 1)
    cdef int64_t high = count - kept(count, odds, -1)
    cdef int64_t lost, taken
    pmf[mode - low] = 1
    for lost in range(mode, high):
        pmf[lost + 1 - low] = pmf[lost - low] * odds * (count - lost) / (lost + 1)
    for lost in range(mode, low, -1):
        pmf[lost - 1 - low] = pmf[lost - low] / odds * lost / (count - lost + 1)
    tail[high - low] = 0
    for lost in range(high, low, -1):
        tail[lost - 1 - low] = tail[lost - low] + pmf[lost - low]
    for lost in range(low, high + 1):
        taken = species
        if tail[lost - low] > 0:
            taken = binomial_odds(rng, species, pmf[lost - low] / tail[lost - low])
        put(sink, count - lost, taken)
        species -= taken
        if species == 0:
            break


def thin(Stream stream not None, const int64_t[::1] counts, const int64_t[::1] species,
         double odds, tick):
    """Rows of counts and species after each individual is dropped with these positive odds.

    `counts` ascend. The rows that come back may repeat a count, and may hold zeros.
    """
    cdef Py_ssize_t size = counts.shape[0], i
    cdef int64_t least = kept(counts[0], odds, -1)
    cdef int64_t work = 0, room = 0, widest = 0
    cdef int64_t width, _
    for i in range(size):
        width = outcomes(counts[i], odds)
        work += min(species[i], width)
        least = min(least, kept(counts[i], odds, -1))
        widest = max(widest, width if species[i] > width else 0)
    cdef int64_t bins = min(kept(counts[size - 1], odds, 1) - least + 1, work, MOST_BINS)
    for i in range(size):
        if kept(counts[i], odds, 1) >= least + bins:
            room += min(species[i], outcomes(counts[i], odds))
    table = np.zeros((2, bins + room + 1), np.int64)
    table[0, :bins] = np.arange(least, least + bins)
    cdef int64_t[:, ::1] rows = table
    cdef double[:, ::1] scratch = np.empty((2, widest + 1))
    cdef Sink sink = Sink(&rows[1, 0], least, bins, &rows[0, bins], &rows[1, bins], 0)
    cdef Rng *rng = &stream.rng
    with nogil:
        for i in range(size):
            if species[i] > outcomes(counts[i], odds):
                spread(rng, &sink, counts[i], species[i], odds, &scratch[0, 0], &scratch[1, 0])
            else:
                for _ in range(species[i]):
                    put(&sink, draw_kept(rng, counts[i], odds), 1)
            if i % 64 == 63:
                with gil:
                    tick(0)
    return table[0, :bins + sink.listed], table[1, :bins + sink.listed]
