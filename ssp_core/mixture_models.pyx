"""The base class of the cluster models."""
from ssp_core.mixture_clusters cimport Clusters
from ssp_core.mixture_normals cimport Block
from ssp_core.variates cimport Rng


cdef class Model:
    """The interface, described in the .pxd file. An instance serves one chain."""

    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil:
        pass

    cdef int open(
        self, Py_ssize_t offer, const double *moments, double *normal, Rng *rng
    ) except -1 nogil:
        return 0

    cdef void close(self, const double *normal, Rng *rng) noexcept nogil:
        pass

    cdef int update(self, Clusters clusters, Rng *rng) except -1 nogil:
        return 0

    cdef void focus(self, Clusters clusters, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        pass

    cdef double guide(self, Clusters trial, Py_ssize_t part) noexcept nogil:
        return 0

    cdef int weigh(self, Clusters trial, bint splitting, Rng *rng, double *gain) except -1 nogil:
        return 0
