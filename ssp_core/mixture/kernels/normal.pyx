"""Normal densities and statistics. Each inner loop runs over the lanes, so it vectorizes."""
from libc.math cimport M_LN2, M_PI, lgamma, log, sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ssp_core.mixture.categorical cimport LANES
from ssp_core.mixture.kernel cimport (
    COUNT, FIRST, LOG_WEIGHT, SECOND, WHOLE, Block, Clusters, CompiledKernel, component_of,
    statistics_of,
)

import numpy as np


cdef extern from "portable.h":
    ctypedef void vectorized "SSP_VECTORIZED void"

# With this many degrees of freedom for each dimension, a normal can stand in for Student's law.
cdef double NEARLY_NORMAL = 12


cdef inline double rough_log(double x) noexcept nogil:
    """log(x) to within 0.006, for x >= 1, from the bits of x."""
    cdef uint64_t bits = 0
    memcpy(&bits, &x, 8)
    # The upper half of the bits, over 2**20, is the exponent plus the mantissa's fraction f. A
    # parabola makes up the gap between f and log2(1 + f).
    cdef int32_t upper = <int32_t>(bits >> 32)
    cdef double fraction = (upper & 0xFFFFF) / 1048576.0
    return M_LN2 * (upper / 1048576.0 - 1023 + 0.3466 * fraction * (1 - fraction))


cdef inline void score_line(const double *x, const double *normal, double *scores) noexcept nogil:
    cdef double top = normal[LOG_WEIGHT] + normal[LOG_HEIGHT]
    cdef double mean = normal[MEAN]
    cdef double curvature = 0.5 * normal[MEAN + 1] * normal[MEAN + 1]
    cdef int lane
    for lane in range(LANES):
        scores[lane] = top - curvature * (x[lane] - mean) * (x[lane] - mean)


cdef inline void score_space(
    Block block, Py_ssize_t d, const double *normal, double *scores
) noexcept nogil:
    cdef const double *root = normal + MEAN + d
    cdef const double *x
    cdef double whitened[LANES]
    cdef double squares[LANES]
    cdef double top = normal[LOG_WEIGHT] + normal[LOG_HEIGHT]
    cdef Py_ssize_t row, column
    cdef int lane
    for lane in range(LANES):
        squares[lane] = 0
    for row in range(d):
        for lane in range(LANES):
            whitened[lane] = 0
        for column in range(row + 1):
            x = block.points + column * block.stride
            for lane in range(LANES):
                whitened[lane] += root[column] * (x[lane] - normal[MEAN + column])
        for lane in range(LANES):
            squares[lane] += whitened[lane] * whitened[lane]
        root += row + 1
    for lane in range(LANES):
        scores[lane] = top - 0.5 * squares[lane]


cdef vectorized score_all(
    Block block, Py_ssize_t d, const double *normals, Py_ssize_t count, double *table
) noexcept nogil:
    cdef Py_ssize_t j, width = MEAN + d + triangle(d)
    if d == 1:
        for j in range(count):
            score_line(block.points, normals + j * width, table + j * LANES)
    else:
        for j in range(count):
            score_space(block, d, normals + j * width, table + j * LANES)


cdef vectorized to_student(double *scores, double top, double rate, double power) noexcept nogil:
    """Turn a normal's scores, which peak at `top`, into roughly those of a Student law."""
    cdef int lane
    for lane in range(LANES):
        scores[lane] = top - power * rough_log(1 + rate * (top - scores[lane]))


cdef inline void add_point(
    double *statistics, const double *x, Py_ssize_t stride, Py_ssize_t d
) noexcept nogil:
    cdef double *origin = statistics + ORIGIN
    cdef double *products = origin + 2 * d
    cdef double offset
    cdef Py_ssize_t row, column
    if statistics[COUNT] == 0:
        for row in range(d):
            origin[row] = x[row * stride]
    statistics[COUNT] += 1
    for row in range(d):
        offset = x[row * stride] - origin[row]
        origin[d + row] += offset
        for column in range(row + 1):
            products[column] += offset * (x[column * stride] - origin[column])
        products += row + 1


cdef class NormalKernel(CompiledKernel):
    def __init__(self, Py_ssize_t d):
        super().__init__(d, parameters=1 + d + triangle(d), statistics=2 * d + triangle(d))

    cdef void score(
        self, Block block, const double *components, Py_ssize_t count, double *table
    ) noexcept nogil:
        score_all(block, self.d, components, count, table)

    cdef void add(
        self, Clusters *clusters, Block block, const int32_t *labels, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t i
        if self.d == 1:  # a constant lets the compiler drop the loops
            for i in range(count):
                add_point(statistics_of(clusters, labels[i]), block.points + i, 0, 1)
            return
        for i in range(count):
            add_point(statistics_of(clusters, labels[i]), block.points + i, block.stride, self.d)

    cdef void pool(self, Clusters *trial) noexcept nogil:
        """About the first part's origin."""
        cdef Py_ssize_t d = self.d, row, column, at
        cdef const double *second = statistics_of(trial, SECOND)
        cdef const double *sums = second + ORIGIN + d
        cdef double *whole = statistics_of(trial, WHOLE)
        cdef double *pooled = whole + ORIGIN + d
        cdef double shift, other
        memcpy(whole, statistics_of(trial, FIRST), self.statistics_width * sizeof(double))
        whole[COUNT] += second[COUNT]
        for row in range(d):
            shift = second[ORIGIN + row] - whole[ORIGIN + row]
            pooled[row] += sums[row] + second[COUNT] * shift
            for column in range(row + 1):
                other = second[ORIGIN + column] - whole[ORIGIN + column]
                at = d + triangle(row) + column
                pooled[at] += (
                    sums[at] + shift * sums[column] + other * (sums[row] + second[COUNT] * shift)
                )

    cdef void set_student(self, double *component, Py_ssize_t part, double freedom) noexcept nogil:
        cdef double shape = 0.5 * freedom
        cdef double half_d = 0.5 * self.d
        self.freedoms[part] = freedom if freedom < NEARLY_NORMAL * self.d else 0
        if self.freedoms[part]:
            component[LOG_HEIGHT] += lgamma(shape + half_d) - lgamma(shape) - half_d * log(shape)

    cdef void score_parts(self, Block block, Clusters *trial, double *table) noexcept nogil:
        cdef Py_ssize_t part
        cdef double freedom, top
        score_all(block, self.d, trial.components, 2, table)
        for part in range(2):
            freedom = self.freedoms[part]
            if freedom:
                top = component_of(trial, part)[LOG_WEIGHT] + component_of(trial, part)[LOG_HEIGHT]
                to_student(table + part * LANES, top, 2 / freedom, 0.5 * (freedom + self.d))


cdef void set_normal(double *component, double mean, double variance) noexcept nogil:
    component[LOG_HEIGHT] = -0.5 * log(2 * M_PI * variance)
    component[MEAN] = mean
    component[MEAN + 1] = 1 / sqrt(variance)


def line_normals(const double[:] means, const double[:] variances):
    """Components on the line, of weight one."""
    cdef double[:, ::1] components = np.zeros((means.shape[0], MEAN + 2))
    cdef Py_ssize_t i
    for i in range(means.shape[0]):
        set_normal(&components[i, 0], means[i], variances[i])
    return np.asarray(components)


def line_variances(components):
    return components[:, MEAN + 1] ** -2
