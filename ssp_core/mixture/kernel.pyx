"""The defaults of the kernel interface, which kernel.pxd describes, and what follows from it."""
from libc.math cimport INFINITY, NAN, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ssp_core.mixture.categorical cimport LANES, running_sums
from ssp_core.variates cimport Rng, Stream

import numpy as np

# How many components are summed at a time, so that their table stays in the fastest cache.
cdef enum:
    BATCH = 128


def as_columns(points):
    """Points of shape (n, d) as d rows, padded so that a block may start at any point."""
    columns = np.zeros((points.shape[1], len(points) + LANES))
    columns[:, :len(points)] = points.T
    return columns


cdef class CompiledKernel:
    """For points of d numbers. An instance serves one chain, or one call."""

    def __init__(self, Py_ssize_t d, Py_ssize_t parameters, Py_ssize_t statistics):
        self.d = d
        self.component_width = 1 + parameters
        self.statistics_width = 1 + statistics
        self.offers = 1

    cdef void score(
        self, Block block, const double *components, Py_ssize_t count, double *table
    ) noexcept nogil:
        pass

    cdef void add(
        self, Clusters *clusters, Block block, const int32_t *labels, Py_ssize_t count
    ) noexcept nogil:
        pass

    cdef void draw(self, const double *statistics, double *component, Rng *rng) noexcept nogil:
        pass

    cdef double log_evidence(self, const double *statistics) noexcept nogil:
        return NAN

    cdef void guide(self, Clusters *trial, Py_ssize_t part) noexcept nogil:
        pass

    cdef void pool(self, Clusters *trial) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.statistics_width):
            statistics_of(trial, WHOLE)[i] = (
                statistics_of(trial, FIRST)[i] + statistics_of(trial, SECOND)[i]
            )

    cdef void score_parts(self, Block block, Clusters *trial, double *table) noexcept nogil:
        self.score(block, trial.components, 2, table)

    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil:
        cdef const double *marginals = &self.log_marginals[start]
        cdef int lane
        for lane in range(LANES):
            table[lane] = log_weight + marginals[lane]

    cdef int open(
        self, Py_ssize_t offer, const double *statistics, double *component, Rng *rng
    ) except -1 nogil:
        self.draw(statistics, component, rng)
        return 0

    cdef void close(self, const double *component, Rng *rng) noexcept nogil:
        pass

    cdef int update(self, Clusters *clusters, Rng *rng) except -1 nogil:
        cdef Py_ssize_t slot
        for slot in range(clusters.slots):
            self.draw(statistics_of(clusters, slot), component_of(clusters, slot), rng)
        return 0

    cdef void focus(self, Clusters *clusters, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        pass

    cdef double log_bayes_factor(self, Clusters *trial, bint splitting, Rng *rng) except? -1 nogil:
        cdef double parts = self.log_evidence(statistics_of(trial, FIRST))
        parts += self.log_evidence(statistics_of(trial, SECOND))
        return parts - self.log_evidence(statistics_of(trial, WHOLE))

    def draw_base(self, Py_ssize_t size, Stream stream):
        """Components from the prior, of weight one."""
        components = np.zeros((size, self.component_width))
        cdef double[:, ::1] out = components
        cdef double[::1] no_points = np.zeros(self.statistics_width)
        cdef Py_ssize_t i
        with nogil:
            for i in range(size):
                self.draw(&no_points[0], &out[i, 0], &stream.rng)
        return components

    def log_marginal(self, points):
        """The log prior predictive density: the evidence of each point alone."""
        cdef const double[:, ::1] columns = as_columns(points)
        cdef double[::1] statistics = np.zeros(self.statistics_width)
        cdef double[::1] logs = np.empty(len(points))
        cdef Clusters alone = Clusters(NULL, &statistics[0], 1, 0, self.statistics_width)
        cdef int32_t slot = 0
        cdef Py_ssize_t i
        for i in range(logs.shape[0]):
            statistics[:] = 0
            self.add(&alone, Block(&columns[0, i], columns.shape[1]), &slot, 1)
            logs[i] = self.log_evidence(&statistics[0])
        return np.asarray(logs)

    def log_mixtures(self, points, const double[:, ::1] components, const int64_t[::1] bounds):
        """Log densities, (mixtures, points). Mixture i sums components[bounds[i]:bounds[i + 1]]."""
        cdef const double[:, ::1] columns = as_columns(points)
        cdef Py_ssize_t n = len(points), i, start, count
        logs = np.full((bounds.shape[0] - 1, n + LANES), -INFINITY)
        cdef double[:, ::1] out = logs
        cdef Block block
        with nogil:
            for i in range(out.shape[0]):
                count = bounds[i + 1] - bounds[i]
                start = 0
                while start < n and count:
                    block = Block(&columns[0, start], columns.shape[1])
                    add_to_log_sum(self, block, &components[bounds[i], 0], count, &out[i, start])
                    start += LANES
        return logs[:, :n]


cdef void add_to_log_sum(
    CompiledKernel kernel, Block block, const double *components, Py_ssize_t count, double *sums
) noexcept nogil:
    """The sums so far head each batch's table."""
    cdef double table[(BATCH + 1) * LANES]
    cdef Py_ssize_t batch
    cdef int lane
    while count > 0:
        batch = min(count, BATCH)
        memcpy(table, sums, LANES * sizeof(double))
        kernel.score(block, components, batch, table + LANES)
        running_sums(table, batch + 1, sums)
        for lane in range(LANES):
            sums[lane] += log(table[batch * LANES + lane])
        components += batch * kernel.component_width
        count -= batch
