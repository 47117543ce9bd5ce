# What the sampler asks of a kernel: the law of a cluster's points, and the prior of its parameters.
from libc.stdint cimport int32_t

from ssp_core.variates cimport Rng

# A cluster is two rows of doubles. Its component is its log weight, then its parameters. Its
# statistics are the count of its points, then whatever the kernel sums over them.
cpdef enum:
    LOG_WEIGHT = 0
    COUNT = 0

# The slots of a trial split or merge.
cdef enum:
    FIRST = 0
    SECOND = 1
    WHOLE = 2


cdef struct Block:
    const double *points  # coordinate c of point i is points[c * stride + i]
    Py_ssize_t stride


# Rows end to end, a slot for each cluster.
cdef struct Clusters:
    double *components
    double *statistics
    Py_ssize_t slots, component_width, statistics_width


cdef inline double *component_of(const Clusters *clusters, Py_ssize_t slot) noexcept nogil:
    return clusters.components + slot * clusters.component_width


cdef inline double *statistics_of(const Clusters *clusters, Py_ssize_t slot) noexcept nogil:
    return clusters.statistics + slot * clusters.statistics_width


cdef inline double size_of(const Clusters *clusters, Py_ssize_t slot) noexcept nogil:
    return statistics_of(clusters, slot)[COUNT]


cdef class CompiledKernel:
    cdef readonly Py_ssize_t d, component_width, statistics_width
    cdef Py_ssize_t offers  # how many ways there are to open a cluster
    cdef public const double[::1] log_marginals  # the prior predictive at each padded point

    # A conjugate kernel states these five.

    # For each of `count` components, a row of `table`: its log weight plus its log density at
    # the LANES points of the block.
    cdef void score(
        self, Block block, const double *components, Py_ssize_t count, double *table
    ) noexcept nogil
    # Add point i of the block to the statistics, COUNT included, in slot labels[i].
    cdef void add(
        self, Clusters *clusters, Block block, const int32_t *labels, Py_ssize_t count
    ) noexcept nogil
    # Draw the parameters from their posterior; from their prior if the statistics are all zero.
    cdef void draw(self, const double *statistics, double *component, Rng *rng) noexcept nogil
    # The log marginal likelihood of a cluster's points.
    cdef double log_evidence(self, const double *statistics) noexcept nogil
    # Set the parameters of one part of a trial so that they predict its next point. They only
    # steer proposals, so any estimate is valid.
    cdef void guide(self, Clusters *trial, Py_ssize_t part) noexcept nogil

    # The rest have defaults that suit a conjugate kernel whose statistics are plain sums.

    # Fill the statistics of slot WHOLE from those of FIRST and SECOND.
    cdef void pool(self, Clusters *trial) noexcept nogil
    # As `score`, for the two parts that `guide` has set.
    cdef void score_parts(self, Block block, Clusters *trial, double *table) noexcept nogil
    # As `score`, a row for each offer, at the block that begins at point `start`. The rows share
    # the given weight.
    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil
    # Draw the parameters of a cluster that one point has just opened.
    cdef int open(
        self, Py_ssize_t offer, const double *statistics, double *component, Rng *rng
    ) except -1 nogil
    # Hear that a cluster has lost its last point.
    cdef void close(self, const double *component, Rng *rng) noexcept nogil
    # Draw every parameter, given the partition.
    cdef int update(self, Clusters *clusters, Rng *rng) except -1 nogil
    # Begin a trial that leaves alone all but two slots, which may be the same.
    cdef void focus(self, Clusters *clusters, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    # The log Bayes factor of the parts against the whole. The side being proposed gets whatever
    # parameters the kernel cannot integrate out.
    cdef double log_bayes_factor(self, Clusters *trial, bint splitting, Rng *rng) except? -1 nogil
