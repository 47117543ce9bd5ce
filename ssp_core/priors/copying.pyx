"""Labels for a Gibbs urn with many species, where tables of weights would not fit the cache.

A species' weight n_j - s is (n_j - 1) + (1 - s): a repeat either copies an earlier repeat or
takes a species uniformly. The repeats are drawn at the front of the output, then spread out.
"""
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

from ssp_core.births cimport Births
from ssp_core.portable cimport lowest_bit, prefetch
from ssp_core.variates cimport Rng, Stream, uniform


cdef enum:
    SLICE = 1 << 16  # words of 64 draws between ticks
    AHEAD = 64  # repeats between choosing a source and reading it; a power of two


cdef int64_t draw_repeats(
    Births births, Rng *shared, double discount, int64_t n, uint64_t *born, int64_t first,
    int64_t stop, int32_t *repeats, int64_t count,
) except -1 nogil:
    """Append the repeats among words `first` to `stop`; returns how many there are now.

    A bit of `born` marks each birth. They are drawn here, while the copies wait for memory.
    """
    cdef Rng rng
    cdef int64_t[AHEAD] sources
    cdef int64_t word, origin, k, source, start = count, i
    cdef double share = 1 - discount
    cdef double per_species = 1 / share
    cdef double x
    cdef uint64_t others, mask = 0
    for word in range(first, stop):
        while births.n < min(64 * (word + 1), n):
            origin = births.move(shared, n, &mask)
            born[origin >> 6] |= mask << (origin & 63)
            born[(origin >> 6) + 1] |= (mask >> 1) >> (63 - (origin & 63))
        rng = shared[0]
        others = ~born[word]
        while others:
            k = 64 * word + lowest_bit(others) - count
            others &= others - 1
            x = uniform(&rng) * (count + k * share)
            # A uniform species is written now, and then "copied" from its own place.
            repeats[count] = <int32_t>min(<int64_t>((x - count) * per_species), k - 1)
            source = min(<int64_t>x, count)
            prefetch(repeats + source)
            if count - AHEAD >= start:
                repeats[count - AHEAD] = repeats[sources[count & (AHEAD - 1)]]
            sources[count & (AHEAD - 1)] = source
            count += 1
        shared[0] = rng
    for i in range(max(start, count - AHEAD), count):
        repeats[i] = repeats[sources[i & (AHEAD - 1)]]
    return count


cdef int64_t spread(
    const uint64_t *born, int64_t first, int64_t stop, int32_t *labels, int64_t count
) noexcept nogil:
    """From draw `stop` back to `first`, move repeats from labels[1:count + 1] to their places."""
    cdef int64_t i, new
    cdef int32_t label
    for i in range(stop - 1, first - 1, -1):
        new = (born[i >> 6] >> (i & 63)) & 1
        label = labels[count]
        labels[i] = label ^ ((label ^ <int32_t>(i - count)) & <int32_t>-new)
        count += new - 1
    return count


def fill_by_copying(
    Births births not None, Stream stream not None, double discount, int32_t[::1] labels, tick
):
    """Fill `labels` with the first draws of a chain that has been rewound."""
    cdef int64_t n = labels.shape[0]
    cdef int64_t words = (n + 63) >> 6
    cdef int64_t count = 0, first = 0
    cdef int64_t stop
    if n == 0 or births.n != 0:
        raise ValueError("there must be draws to make, and none made")
    cdef uint64_t[::1] born = np.zeros(words + 1, np.uint64)
    born[n >> 6] |= ~(<uint64_t>0) << (n & 63)  # so that no repeat falls past the end
    while first < words:
        stop = min(first + SLICE, words)
        with nogil:
            count = draw_repeats(
                births, &stream.rng, discount, n, &born[0], first, stop, &labels[0] + 1, count
            )
        tick((min(64 * stop, n) - 64 * first) * 0.75)  # this pass takes 3/4 of the time
        first = stop
    stop = n
    while stop > 0:
        first = max(stop - 64 * SLICE, 0)
        with nogil:
            count = spread(&born[0], first, stop, &labels[0], count)
        tick((stop - first) * 0.25)
        stop = first
