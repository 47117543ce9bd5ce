cimport cython
from libc.stdint cimport int32_t, uint8_t

from ssp_core.mixture_clusters cimport Clusters, Partition
from ssp_core.mixture_models cimport Model
from ssp_core.variates cimport Rng


@cython.final
cdef class SplitMerge:
    cdef Partition partition
    cdef Model model
    cdef Rng *rng
    cdef Clusters trial
    cdef Py_ssize_t first, second  # the anchors
    cdef Py_ssize_t size  # how many other points their clusters hold
    cdef double roots  # the sum of the square roots of the clusters' sizes
    cdef double freedoms[2]  # of the parts' Student laws; zero where a normal will do
    cdef int32_t[::1] members
    cdef uint8_t[::1] parts
    cdef double[::1] gathered

    cdef int attempt(self, Rng *rng) except -1 nogil
    cdef void draw_anchors(self) noexcept nogil
    cdef int split(self, double threshold) except -1 nogil
    cdef int merge(self, double threshold) except -1 nogil
    cdef void adopt(self, Py_ssize_t slot, Py_ssize_t part) noexcept nogil
    cdef int log_odds(self, bint splitting, double *odds) except -1 nogil
    cdef void gather(self) noexcept nogil
    cdef double allocate(self, bint splitting, double floor) noexcept nogil
    cdef void refit(self, Py_ssize_t part) noexcept nogil
    cdef double allocate_block(self, Py_ssize_t start, int count, bint splitting) noexcept nogil
