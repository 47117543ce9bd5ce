# What a sampler asks about the law of the clusters' parameters.
from ssp_core.mixture_clusters cimport Clusters
from ssp_core.mixture_normals cimport Block
from ssp_core.variates cimport Rng

# The slots of a trial split or merge.
cdef enum:
    FIRST = 0
    SECOND = 1
    WHOLE = 2


cdef class Model:
    # How many ways there are to open a cluster.
    cdef Py_ssize_t offers

    # A row of scores for each offer, at the block that begins at point `start`. The rows share
    # the given weight.
    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil
    # Draw the normal of a cluster that one point has just opened.
    cdef int open(
        self, Py_ssize_t offer, const double *moments, double *normal, Rng *rng
    ) except -1 nogil
    # Hear that a cluster has lost its last point.
    cdef void close(self, const double *normal, Rng *rng) noexcept nogil
    # Draw every parameter, given the partition.
    cdef int update(self, Clusters clusters, Rng *rng) except -1 nogil

    # Begin a trial that leaves alone all but two slots, which may be the same.
    cdef void focus(self, Clusters clusters, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    # The Student law of a part's next point: its centre and scale go in the part's normal, and
    # its degrees of freedom are returned. It only steers proposals, so it need not be exact.
    cdef double guide(self, Clusters trial, Py_ssize_t part) noexcept nogil
    # The log Bayes factor of the parts against the whole, in `gain`. The side being proposed
    # gets whatever parameters the model cannot integrate out.
    cdef int weigh(self, Clusters trial, bint splitting, Rng *rng, double *gain) except -1 nogil
