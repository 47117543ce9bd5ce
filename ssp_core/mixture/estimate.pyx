"""Summaries of sampled partitions, held as (points, partitions) in the narrowest type that fits."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

import numpy as np

ctypedef fused label_t:
    uint8_t
    uint16_t
    uint32_t


def count_together(const label_t[:, ::1] partitions, Py_ssize_t point, double[::1] out):
    """In how many partitions `point` shares a cluster with each of the first len(out) points."""
    cdef Py_ssize_t other, s
    cdef int32_t together
    with nogil:
        for other in range(out.shape[0]):
            together = 0
            for s in range(partitions.shape[1]):
                together += partitions[point, s] == partitions[other, s]
            out[other] = together


def reassign(
    const label_t[:, ::1] partitions,
    const int64_t[::1] offsets,
    const int64_t[::1] points,
    const double[::1] steps,
    int32_t[::1] labels,
    int32_t[::1] sizes,
    int32_t[:, ::1] overlaps,
):
    """Give each point in turn the label of least expected variation of information.

    overlaps[offsets[s] + b, a] counts the points labelled a here and b in partition s, and `sizes`
    counts the labels; both leave out points labelled -1. steps[c] is the rise in c log c from c
    to c + 1. A tie, to within rounding, changes nothing. Returns how many labels changed.
    """
    cdef Py_ssize_t draws = partitions.shape[1]
    cdef Py_ssize_t capacity = sizes.shape[0]
    cdef Py_ssize_t used = np.flatnonzero(sizes).max(initial=-1) + 1
    cdef Py_ssize_t i, point, s, label, old, best, choices, changed = 0
    cdef double[::1] costs = np.empty(capacity)
    cdef int32_t *row
    with nogil:
        for i in range(points.shape[0]):
            point = points[i]
            choices = min(used + 1, capacity)
            old = labels[point]
            for label in range(choices):
                costs[label] = 0.5 * draws * steps[sizes[label] - (label == old)]
            for s in range(draws):
                row = &overlaps[offsets[s] + partitions[point, s], 0]
                for label in range(choices):
                    costs[label] -= steps[row[label] - (label == old)]
            best = max(old, 0)
            for label in range(choices):
                if costs[label] < costs[best] - 1e-9 * draws:
                    best = label
            if best == old:
                continue
            for s in range(draws):
                row = &overlaps[offsets[s] + partitions[point, s], 0]
                row[best] += 1
                if old >= 0:
                    row[old] -= 1
            sizes[best] += 1
            if old >= 0:
                sizes[old] -= 1
            labels[point] = <int32_t>best
            used = max(used, best + 1)
            changed += 1
    return changed
