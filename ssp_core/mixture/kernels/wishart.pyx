"""Clusters with a covariance each, under the conjugate normal-inverse-Wishart law.

The data come in units in which the prior's mean is zero and its scale is the identity.
Triangular matrices are lower, and packed row by row.

References
----------
Gelman et al. (2013), Bayesian Data Analysis, third edition, section 3.6: the posterior.
Smith and Hocking (1972), Algorithm AS 53: Wishart variate generator, Applied Statistics 21.
"""
cimport cython
from libc.math cimport M_PI, lgamma, log, sqrt

from ssp_core.mixture.kernel cimport COUNT, Clusters, component_of, size_of, statistics_of
from ssp_core.mixture.kernels.normal cimport (
    LOG_HEIGHT, MEAN, NormalKernel, average, scatter, triangle
)
from ssp_core.variates cimport Rng, gamma, normal as gaussian

import numpy as np

cdef double LOG_ROOT_TAU = 0.5 * log(2 * M_PI)


cdef inline double *entry(double *matrix, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return matrix + triangle(row) + column


cdef void factor_scatter(const double *statistics, double *root, Py_ssize_t d) noexcept nogil:
    """The Cholesky factor of the identity plus the scatter."""
    cdef Py_ssize_t row, column, inner
    cdef double rest
    for row in range(d):
        for column in range(row + 1):
            rest = scatter(statistics, d, row, column)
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
            cosine = old / length
            sine = vector[column] / length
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


cdef void apply_bartlett(double *root, double dof, Py_ssize_t d, Rng *rng) noexcept nogil:
    """Multiply on the left by Bartlett's triangular B, for which B'B is standard Wishart."""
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
cdef class WishartKernel(NormalKernel):
    cdef double weight, dof
    cdef double[::1] vector, scratch  # room for a point, and for a component

    def __init__(self, Py_ssize_t d, double weight, double dof):
        NormalKernel.__init__(self, d)
        self.weight = weight
        self.dof = dof
        self.vector = np.zeros(d)
        self.scratch = np.zeros(self.component_width)

    cdef void condition(self, const double *statistics, double *normal) noexcept nogil:
        """The posterior's mean, and the inverse of the Cholesky factor of its scale."""
        cdef Py_ssize_t d = self.d, row
        cdef double share = statistics[COUNT] / (statistics[COUNT] + self.weight)
        cdef double pull = sqrt(share * self.weight), centre
        for row in range(d):
            centre = average(statistics, d, row)
            normal[MEAN + row] = share * centre
            self.vector[row] = pull * centre
        factor_scatter(statistics, normal + MEAN + d, d)
        add_outer(normal + MEAN + d, &self.vector[0], d)
        invert(normal + MEAN + d, d)

    cdef void draw(self, const double *statistics, double *normal, Rng *rng) noexcept nogil:
        cdef Py_ssize_t d = self.d, row, column
        cdef double *root = normal + MEAN + d
        cdef double count = statistics[COUNT]
        cdef double spread = 1 / sqrt(self.weight + count), noise
        self.condition(statistics, normal)
        apply_bartlett(root, self.dof + count, d, rng)
        for row in range(d):
            noise = spread * gaussian(rng)
            for column in range(row):
                noise -= entry(root, row, column)[0] * self.vector[column]
            self.vector[row] = noise / entry(root, row, row)[0]
            normal[MEAN + row] += self.vector[row]
        normal[LOG_HEIGHT] = log_determinant(root, d) - d * LOG_ROOT_TAU

    cdef double log_evidence(self, const double *statistics) noexcept nogil:
        cdef double count = statistics[COUNT]
        cdef double total = 0.5 * self.d * log(self.weight / (self.weight + count))
        cdef Py_ssize_t row
        for row in range(self.d):
            total += lgamma(0.5 * (self.dof + count - row)) - lgamma(0.5 * (self.dof - row))
        self.condition(statistics, &self.scratch[0])
        total += (self.dof + count) * log_determinant(&self.scratch[MEAN + self.d], self.d)
        return total - 0.5 * count * self.d * log(M_PI)

    cdef void guide(self, Clusters *trial, Py_ssize_t part) noexcept nogil:
        """The posterior predictive law, which is Student's."""
        cdef Py_ssize_t d = self.d, i
        cdef double freedom = self.dof + size_of(trial, part) - d + 1
        cdef double factor = sqrt(freedom / (1 + 1 / (self.weight + size_of(trial, part))))
        cdef double *normal = component_of(trial, part)
        self.condition(statistics_of(trial, part), normal)
        for i in range(triangle(d)):
            normal[MEAN + d + i] *= factor
        normal[LOG_HEIGHT] = log_determinant(normal + MEAN + d, d)
        self.set_student(normal, part, freedom)
