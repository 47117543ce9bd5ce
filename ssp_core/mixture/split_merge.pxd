cimport cython
from libc.stdint cimport int32_t

from ssp_core.mixture.kernel cimport Clusters, CompiledKernel
from ssp_core.mixture.partition cimport Partition
from ssp_core.variates cimport Rng


@cython.final
cdef class SplitMerge:
    cdef Partition partition
    cdef CompiledKernel kernel
    cdef Rng *rng
    cdef Clusters *clusters
    cdef Clusters trial
    cdef double[:, ::1] trial_components, trial_statistics  # the memory behind `trial`
    cdef Py_ssize_t first, second  # the anchors
    cdef Py_ssize_t size  # how many other points their clusters hold
    cdef double roots  # the sum of the square roots of the clusters' sizes
    cdef int32_t[::1] members, parts  # those points, and the part that each is dealt to
    cdef double[::1] gathered  # a block of them

    cdef int attempt(self, Rng *rng) except -1 nogil
    cdef void draw_anchors(self) noexcept nogil
    cdef int split(self, double threshold) except -1 nogil
    cdef int merge(self, double threshold) except -1 nogil
    cdef void adopt(self, Py_ssize_t slot, Py_ssize_t part) noexcept nogil
    cdef double log_odds(self, bint splitting) except? -1 nogil
    cdef void gather(self) noexcept nogil
    cdef double allocate(self, bint splitting, double floor) noexcept nogil
    cdef void refit(self, Py_ssize_t part) noexcept nogil
    cdef double allocate_block(self, Py_ssize_t start, int count, bint splitting) noexcept nogil
