cimport cython
from libc.stdint cimport int32_t

from ssp_core.mixture.kernel cimport Block, Clusters, CompiledKernel


cdef void copy_cluster(
    Clusters *target, Py_ssize_t slot, const Clusters *source, Py_ssize_t source_slot
) noexcept nogil
cdef void clear_statistics(Clusters *clusters, Py_ssize_t slot) noexcept nogil


@cython.final
cdef class Partition:
    cdef CompiledKernel kernel
    cdef Block data
    cdef Py_ssize_t n  # the points in play: the first n of the data
    cdef Py_ssize_t k
    cdef Clusters clusters  # during a sweep some slots are empty, and the statistics are stale
    cdef int32_t[::1] labels
    cdef int32_t[::1] members  # the points in each slot, kept up to date during a sweep only
    cdef double discount
    cdef const double[::1] log_ratios  # at k, log V(n, k + 1) / V(n, k)
    cdef double[:, ::1] components, statistics  # the memory behind `clusters`
    cdef object columns, tabulate

    cdef int reserve(self, Py_ssize_t capacity) except -1
    cdef Py_ssize_t open_slot(self) except -1 nogil
    cdef void close_slot(self, Py_ssize_t slot) noexcept nogil
    cdef void gather_statistics(self) noexcept nogil
    cdef void compact(self) noexcept nogil
