"""Clusters with a covariance each, under the conjugate normal-inverse-Wishart law.

The data come in units in which the prior's mean is zero and its scale is the identity.
Triangular matrices are lower, and packed row by row.
"""
cimport cython
from libc.math cimport M_PI, lgamma, log, sqrt

from ssp_core.mixture_clusters cimport COUNT, Clusters, average, moments_of, normal_of, scatter
from ssp_core.mixture_models cimport FIRST, SECOND, WHOLE, Model
from ssp_core.mixture_normals cimport LANES, LOG_HEIGHT, MEAN, Block, normal_width, triangle
from ssp_core.variates cimport Rng, Stream, gamma, normal as gaussian

import numpy as np

cdef double LOG_ROOT_TAU = 0.5 * log(2 * M_PI)


cdef inline double *entry(double *matrix, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return matrix + triangle(row) + column


cdef void factor_scatter(const double *moments, double *root, Py_ssize_t d) noexcept nogil:
    """The Cholesky factor of the identity plus the scatter."""
    cdef Py_ssize_t row, column, inner
    cdef double rest
    for row in range(d):
        for column in range(row + 1):
            rest = scatter(moments, d, row, column)
            for inner in range(column):
                rest -= entry(root, row, inner)[0] * entry(root, column, inner)[0]
            if column < row:
                entry(root, row, column)[0] = rest / entry(root, column, column)[0]
            else:
                entry(root, row, row)[0] = sqrt(1 + max(rest, 0))  # negative only by rounding


cdef void add_outer(double *root, double *vector, Py_ssize_t d) noexcept nogil:
    """Update a Cholesky factor by rotations, which stay accurate for a far outlier."""
    cdef Py_ssize_t row, column
    cdef double length, cosine, sine, old
    for column in range(d):
        old = entry(root, column, column)[0]
        length = sqrt(old * old + vector[column] * vector[column])
        entry(root, column, column)[0] = length
        for row in range(column + 1, d):
            cosine, sine = old / length, vector[column] / length
            entry(root, row, column)[0], vector[row] = (
                cosine * entry(root, row, column)[0] + sine * vector[row],
                cosine * vector[row] - sine * entry(root, row, column)[0],
            )


cdef void invert(double *matrix, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t row, column, inner
    cdef double reciprocal, total
    for row in range(d):
        reciprocal = 1 / entry(matrix, row, row)[0]
        for column in range(row):
            total = 0
            for inner in range(column, row):
                total += entry(matrix, row, inner)[0] * entry(matrix, inner, column)[0]
            entry(matrix, row, column)[0] = -total * reciprocal
        entry(matrix, row, row)[0] = reciprocal


cdef void mix_rows(double *root, double dof, Py_ssize_t d, Rng *rng) noexcept nogil:
    """Multiply on the left by a triangular B for which B'B is a standard Wishart matrix."""
    cdef Py_ssize_t row, column, inner
    cdef double factor
    for row in range(d - 1, -1, -1):
        # A prior with next to no degrees of freedom draws precisions that underflow.
        factor = sqrt(max(2 * gamma(rng, 0.5 * (dof - (d - 1 - row))), 1e-100))
        for column in range(row + 1):
            entry(root, row, column)[0] *= factor
        for inner in range(row):
            factor = gaussian(rng)
            for column in range(inner + 1):
                entry(root, row, column)[0] += factor * entry(root, inner, column)[0]


cdef double log_determinant(double *root, Py_ssize_t d) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t row
    for row in range(d):
        total += log(entry(root, row, row)[0])
    return total


@cython.final
cdef class WishartModel(Model):
    """`log_marginals` has the log prior predictive density at each of the padded points."""

    cdef Py_ssize_t d
    cdef double weight, dof
    cdef const double[::1] log_marginals
    cdef double[::1] vector

    def __init__(self, Py_ssize_t d, double weight, double dof, log_marginals=None):
        self.offers, self.d, self.weight, self.dof = 1, d, weight, dof
        self.log_marginals = log_marginals
        self.vector = np.zeros(d)

    def draw_base(self, Py_ssize_t size, Stream stream):
        """Normals from the base measure, of weight one."""
        normals = np.zeros((size, normal_width(self.d)))
        cdef double[:, ::1] out = normals
        cdef Py_ssize_t i, row
        with nogil:
            for i in range(size):
                for row in range(self.d):
                    entry(&out[i, MEAN + self.d], row, row)[0] = 1
                self.perturb(&out[i, 0], 0, &stream.rng)
        return normals

    cdef void condition(self, const double *moments, double *normal) noexcept nogil:
        """The posterior's mean, and the inverse of the Cholesky factor of its scale."""
        cdef Py_ssize_t d = self.d, row
        cdef double share = moments[COUNT] / (moments[COUNT] + self.weight)
        cdef double pull = sqrt(share * self.weight), centre
        for row in range(d):
            centre = average(moments, d, row)
            normal[MEAN + row] = share * centre
            self.vector[row] = pull * centre
        factor_scatter(moments, normal + MEAN + d, d)
        add_outer(normal + MEAN + d, &self.vector[0], d)
        invert(normal + MEAN + d, d)

    cdef void perturb(self, double *normal, double count, Rng *rng) noexcept nogil:
        """Turn what `condition` left into a draw from the posterior."""
        cdef Py_ssize_t d = self.d, row, column
        cdef double *root = normal + MEAN + d
        cdef double spread = 1 / sqrt(self.weight + count), noise
        mix_rows(root, self.dof + count, d, rng)
        for row in range(d):
            noise = spread * gaussian(rng)
            for column in range(row):
                noise -= entry(root, row, column)[0] * self.vector[column]
            self.vector[row] = noise / entry(root, row, row)[0]
            normal[MEAN + row] += self.vector[row]
        normal[LOG_HEIGHT] = log_determinant(root, d) - d * LOG_ROOT_TAU

    cdef double log_evidence(self, Clusters trial, Py_ssize_t slot) noexcept nogil:
        """The marginal likelihood, without the power of pi that cancels in a Bayes factor."""
        cdef double count = moments_of(trial, slot)[COUNT]
        cdef double total = 0.5 * self.d * log(self.weight / (self.weight + count))
        cdef double *normal = normal_of(trial, slot)
        cdef Py_ssize_t row
        for row in range(self.d):
            total += lgamma(0.5 * (self.dof + count - row)) - lgamma(0.5 * (self.dof - row))
        self.condition(moments_of(trial, slot), normal)
        return total + (self.dof + count) * log_determinant(normal + MEAN + self.d, self.d)

    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil:
        cdef const double *marginals = &self.log_marginals[start]
        cdef int lane
        for lane in range(LANES):
            table[lane] = log_weight + marginals[lane]

    cdef int open(
        self, Py_ssize_t offer, const double *moments, double *normal, Rng *rng
    ) except -1 nogil:
        self.condition(moments, normal)
        self.perturb(normal, moments[COUNT], rng)
        return 0

    cdef int update(self, Clusters clusters, Rng *rng) except -1 nogil:
        cdef Py_ssize_t slot
        for slot in range(clusters.slots):
            self.open(0, moments_of(clusters, slot), normal_of(clusters, slot), rng)
        return 0

    cdef double guide(self, Clusters trial, Py_ssize_t part) noexcept nogil:
        cdef Py_ssize_t d = self.d, i
        cdef double count = moments_of(trial, part)[COUNT], freedom = self.dof + count - d + 1
        cdef double factor = sqrt(freedom / (1 + 1 / (self.weight + count)))
        cdef double *normal = normal_of(trial, part)
        self.condition(moments_of(trial, part), normal)
        for i in range(triangle(d)):
            normal[MEAN + d + i] *= factor
        normal[LOG_HEIGHT] = log_determinant(normal + MEAN + d, d)
        return freedom

    cdef int weigh(self, Clusters trial, bint splitting, Rng *rng, double *gain) except -1 nogil:
        gain[0] = self.log_evidence(trial, FIRST) + self.log_evidence(trial, SECOND)
        gain[0] -= self.log_evidence(trial, WHOLE)
        return 0
