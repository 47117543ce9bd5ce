# Clusters, each a normal and the moments of its points, and a partition of points into them.
cimport cython
from libc.stdint cimport int32_t

from ssp_core.mixture_normals cimport Block, normal_width, triangle

# Moments are a row of doubles: the count, the d coordinates of the first point, and the sums and
# the packed products of the offsets from it. Offsets keep their digits wherever the cluster lies.
cdef enum:
    COUNT = 0
    ORIGIN = 1


cdef inline Py_ssize_t moments_width(Py_ssize_t d) noexcept nogil:
    return ORIGIN + 2 * d + triangle(d)


cdef inline void add_point(
    double *moments, const double *x, Py_ssize_t stride, Py_ssize_t d
) noexcept nogil:
    cdef double *origin = moments + ORIGIN
    cdef double *products = origin + 2 * d
    cdef double offset
    cdef Py_ssize_t row, column
    if moments[COUNT] == 0:
        for row in range(d):
            origin[row] = x[row * stride]
    moments[COUNT] += 1
    if d == 1:
        offset = x[0] - origin[0]
        origin[1] += offset
        origin[2] += offset * offset
        return
    for row in range(d):
        offset = x[row * stride] - origin[row]
        origin[d + row] += offset
        for column in range(row + 1):
            products[column] += offset * (x[column * stride] - origin[column])
        products += row + 1


cdef inline double average(const double *moments, Py_ssize_t d, Py_ssize_t row) noexcept nogil:
    return moments[ORIGIN + row] + moments[ORIGIN + d + row] / moments[COUNT]


cdef inline double scatter(
    const double *moments, Py_ssize_t d, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    """A sum of products about the average, for column <= row."""
    cdef const double *sums = moments + ORIGIN + d
    return sums[d + triangle(row) + column] - sums[row] * sums[column] / moments[COUNT]


cdef void pool_moments(
    const double *first, const double *second, double *whole, Py_ssize_t d
) noexcept nogil


cdef class Clusters:
    cdef Py_ssize_t d
    cdef Py_ssize_t slots  # in use; during a sweep some of them are empty
    cdef Py_ssize_t capacity
    cdef double *normals
    cdef double *moments
    cdef object _normals, _moments

    cdef int reserve(self, Py_ssize_t capacity) except -1

    @cython.final
    cdef void copy(self, Py_ssize_t slot, Clusters source, Py_ssize_t source_slot) noexcept nogil

    @cython.final
    cdef void clear_moments(self, Py_ssize_t slot) noexcept nogil


cdef inline double *normal_of(Clusters clusters, Py_ssize_t slot) noexcept nogil:
    return clusters.normals + slot * normal_width(clusters.d)


cdef inline double *moments_of(Clusters clusters, Py_ssize_t slot) noexcept nogil:
    return clusters.moments + slot * moments_width(clusters.d)


cdef inline double size_of(Clusters clusters, Py_ssize_t slot) noexcept nogil:
    return moments_of(clusters, slot)[COUNT]


@cython.final
cdef class Partition(Clusters):
    cdef Block data
    cdef Py_ssize_t n  # the points in play: the first n of the data
    cdef Py_ssize_t k
    cdef int32_t *labels
    cdef int32_t *waiting  # for each slot, its points that the sweep has not reached
    cdef double discount
    cdef const double *log_ratios  # at k, log V(n, k + 1) / V(n, k)
    cdef object _columns, _labels, _waiting, _log_ratios, _tabulate

    cdef Py_ssize_t open_slot(self) except -1 nogil
    cdef void close_slot(self, Py_ssize_t slot) noexcept nogil
    cdef void compact(self) noexcept nogil
