"""The state of a mixture sampler. Its arrays grow with the number of clusters, without a cap."""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from ssp_core.mixture_normals cimport LANES, LOG_WEIGHT, MEAN, Block, normal_width, triangle

import numpy as np


cdef void pool_moments(
    const double *first, const double *second, double *whole, Py_ssize_t d
) noexcept nogil:
    """The moments of two clusters together, taken about the first one's origin."""
    cdef const double *sums = second + ORIGIN + d
    cdef double *pooled = whole + ORIGIN + d
    cdef double shift, other
    cdef Py_ssize_t row, column, at
    memcpy(whole, first, moments_width(d) * sizeof(double))
    whole[COUNT] += second[COUNT]
    for row in range(d):
        shift = second[ORIGIN + row] - first[ORIGIN + row]
        pooled[row] += sums[row] + second[COUNT] * shift
        for column in range(row + 1):
            other = second[ORIGIN + column] - first[ORIGIN + column]
            at = d + triangle(row) + column
            pooled[at] += (
                sums[at] + shift * sums[column] + other * (sums[row] + second[COUNT] * shift)
            )


cdef object extended(array, Py_ssize_t length):
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[:len(array)] = array
    return longer


cdef void *address(array) except NULL:
    return <void *><size_t>array.__array_interface__["data"][0]


cdef class Clusters:
    """Room for some clusters in d dimensions."""

    def __init__(self, Py_ssize_t d, Py_ssize_t slots):
        self.d, self.slots = d, slots
        self._normals = np.zeros((0, normal_width(d)))
        self._moments = np.zeros((0, moments_width(d)))
        self.reserve(slots)

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        self._normals = extended(self._normals, capacity)
        self.normals = <double *>address(self._normals)
        self._moments = extended(self._moments, capacity)
        self.moments = <double *>address(self._moments)
        self.capacity = capacity
        return 0

    @cython.final
    cdef void copy(self, Py_ssize_t slot, Clusters source, Py_ssize_t source_slot) noexcept nogil:
        cdef size_t normal = normal_width(self.d) * sizeof(double)
        cdef size_t moments = moments_width(self.d) * sizeof(double)
        memcpy(normal_of(self, slot), normal_of(source, source_slot), normal)
        memcpy(moments_of(self, slot), moments_of(source, source_slot), moments)

    @cython.final
    cdef void clear_moments(self, Py_ssize_t slot) noexcept nogil:
        memset(moments_of(self, slot), 0, moments_width(self.d) * sizeof(double))


@cython.final
cdef class Partition(Clusters):
    """Labelled points under a Gibbs prior.

    `columns` comes from `as_columns`. `start` labels its first points 0, 1, ..., with no label
    left out. `tabulate(k)` gives the log ratios of V up to k at least.
    """

    def __init__(self, const double[:, ::1] columns, const int32_t[::1] start, discount, tabulate):
        cdef Py_ssize_t i, slot
        self.data = Block(&columns[0, 0], columns.shape[1], columns.shape[0])
        self.n, self.k, self.discount = start.shape[0], np.max(start) + 1, discount
        self._columns, self._tabulate = columns, tabulate
        self._labels = extended(np.asarray(start), columns.shape[1] - LANES)
        self.labels = <int32_t *>address(self._labels)
        self._waiting = np.zeros(0, np.int32)
        Clusters.__init__(self, self.data.d, self.k)
        for i in range(self.n):
            add_point(moments_of(self, start[i]), self.data.points + i, self.data.stride, self.d)
        for slot in range(self.k):
            normal_of(self, slot)[LOG_WEIGHT] = -INFINITY
            for i in range(self.d):
                normal_of(self, slot)[MEAN + i] = average(moments_of(self, slot), self.d, i)

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        self._log_ratios = self._tabulate(capacity)
        self.log_ratios = <double *>address(self._log_ratios)
        self._waiting = extended(self._waiting, capacity)
        self.waiting = <int32_t *>address(self._waiting)
        return Clusters.reserve(self, capacity)

    cdef Py_ssize_t open_slot(self) except -1 nogil:
        """An empty slot for a new cluster. Pointers into the arrays do not outlive this call."""
        cdef Py_ssize_t slot = self.slots
        if self.k < self.slots:
            slot = 0
            while self.waiting[slot] > 0 or size_of(self, slot) > 0:
                slot += 1
        else:
            if self.slots == self.capacity:
                with gil:
                    self.reserve(2 * self.capacity + 8)
            self.slots += 1
        self.k += 1
        self.waiting[slot] = 0
        self.clear_moments(slot)
        normal_of(self, slot)[LOG_WEIGHT] = -INFINITY
        return slot

    cdef void close_slot(self, Py_ssize_t slot) noexcept nogil:
        self.k -= 1
        self.waiting[slot] = 0
        self.clear_moments(slot)
        normal_of(self, slot)[LOG_WEIGHT] = -INFINITY

    cdef void compact(self) noexcept nogil:
        """Fill the empty slots with the last clusters. No point may be waiting."""
        cdef int32_t *shifts = self.waiting
        cdef Py_ssize_t slot, hole = 0, i
        cdef bint moved = False
        for slot in range(self.k, self.slots):
            if size_of(self, slot) > 0:
                while size_of(self, hole) > 0:
                    hole += 1
                self.copy(hole, self, slot)
                shifts[slot] = <int32_t>(slot - hole)
                moved = True
        if moved:
            for i in range(self.n):
                self.labels[i] -= shifts[self.labels[i]]
        memset(shifts, 0, self.slots * sizeof(int32_t))
        self.slots = self.k
