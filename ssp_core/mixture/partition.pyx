"""The state of a mixture sampler. Its arrays grow with the number of clusters, without a cap."""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from ssp_core.mixture.kernel cimport (
    LOG_WEIGHT, Block, Clusters, CompiledKernel, component_of, size_of, statistics_of
)

import numpy as np


cdef void copy_cluster(
    Clusters *target, Py_ssize_t slot, const Clusters *source, Py_ssize_t source_slot
) noexcept nogil:
    cdef size_t component = target.component_width * sizeof(double)
    cdef size_t statistics = target.statistics_width * sizeof(double)
    memcpy(component_of(target, slot), component_of(source, source_slot), component)
    memcpy(statistics_of(target, slot), statistics_of(source, source_slot), statistics)


cdef void clear_statistics(Clusters *clusters, Py_ssize_t slot) noexcept nogil:
    memset(statistics_of(clusters, slot), 0, clusters.statistics_width * sizeof(double))


cdef object padded(rows, Py_ssize_t length):
    longer = np.zeros((length, *np.shape(rows)[1:]), np.asarray(rows).dtype)
    longer[:len(rows)] = rows
    return longer


@cython.final
cdef class Partition:
    """Labelled points under a Gibbs prior. A cluster has a weight of zero until one is drawn.

    `columns` comes from `as_columns`. `start` labels its first points 0, 1, ..., with no label
    left out. `tabulate(k)` gives the log ratios of V up to k at least.
    """

    def __init__(
        self, CompiledKernel kernel, const double[:, ::1] columns, start, discount, tabulate
    ):
        self.kernel = kernel
        self.columns = columns
        self.data = Block(&columns[0, 0], columns.shape[1])
        self.n = len(start)
        self.k = start.max() + 1
        self.discount = discount
        self.tabulate = tabulate
        self.labels = padded(start, columns.shape[1])
        self.members = np.zeros(0, np.int32)
        self.components = np.full((self.k, kernel.component_width), -INFINITY)
        self.statistics = np.zeros((0, kernel.statistics_width))
        self.clusters = Clusters(
            NULL, NULL, self.k, kernel.component_width, kernel.statistics_width
        )
        self.reserve(self.k)
        self.gather_statistics()

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        self.log_ratios = self.tabulate(capacity)
        self.components = padded(self.components, capacity)
        self.clusters.components = &self.components[0, 0]
        self.statistics = padded(self.statistics, capacity)
        self.clusters.statistics = &self.statistics[0, 0]
        self.members = padded(self.members, capacity)
        return 0

    cdef Py_ssize_t open_slot(self) except -1 nogil:
        """An empty slot for a new cluster. Pointers into the arrays do not outlive this call."""
        cdef Py_ssize_t slot = 0
        if self.k < self.clusters.slots:
            while self.members[slot] > 0:
                slot += 1
        else:
            slot = self.clusters.slots
            if slot == self.members.shape[0]:
                with gil:
                    self.reserve(2 * slot + 8)
            self.clusters.slots += 1
        self.k += 1
        clear_statistics(&self.clusters, slot)
        component_of(&self.clusters, slot)[LOG_WEIGHT] = -INFINITY
        return slot

    cdef void close_slot(self, Py_ssize_t slot) noexcept nogil:
        self.k -= 1
        clear_statistics(&self.clusters, slot)
        component_of(&self.clusters, slot)[LOG_WEIGHT] = -INFINITY

    cdef void gather_statistics(self) noexcept nogil:
        """Sum them afresh from the labels, so that no rounding builds up."""
        cdef Py_ssize_t slot
        for slot in range(self.clusters.slots):
            clear_statistics(&self.clusters, slot)
        self.kernel.add(&self.clusters, self.data, &self.labels[0], self.n)

    cdef void compact(self) noexcept nogil:
        """Fill the empty slots with the last clusters."""
        cdef int32_t *labels = &self.labels[0]
        cdef Py_ssize_t n = self.n
        cdef Py_ssize_t hole = 0
        cdef Py_ssize_t i
        cdef int32_t slot
        for slot in range(self.k, self.clusters.slots):
            if size_of(&self.clusters, slot) > 0:
                while size_of(&self.clusters, hole) > 0:
                    hole += 1
                copy_cluster(&self.clusters, hole, &self.clusters, slot)
                for i in range(n):
                    labels[i] = <int32_t>hole if labels[i] == slot else labels[i]
        self.clusters.slots = self.k
