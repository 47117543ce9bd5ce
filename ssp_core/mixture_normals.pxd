# Weighted normal densities at a block of points, and the draw of one of them for each point.
from libc.stdint cimport int64_t

# A block has LANES points. A table has one row of LANES scores for each choice.
cdef enum:
    LANES = 32

# A normal in d dimensions is a row of doubles: these fields, the d entries of its mean, and the
# lower triangle of a root R of its precision, row by row. Its score at x is
# LOG_WEIGHT + LOG_HEIGHT - |R (x - mean)|^2 / 2.
cdef enum:
    LOG_WEIGHT = 0
    LOG_HEIGHT = 1
    MEAN = 2


cdef struct Block:
    const double *points  # coordinate c of point i is points[c * stride + i]
    Py_ssize_t stride
    Py_ssize_t d


cdef struct Choices:
    double uniforms[LANES]
    int64_t picks[LANES]


cdef inline Py_ssize_t triangle(Py_ssize_t row) noexcept nogil:
    """Where a row of a packed lower triangle starts."""
    return row * (row + 1) >> 1


cdef inline Py_ssize_t normal_width(Py_ssize_t d) noexcept nogil:
    return MEAN + d + triangle(d)


cdef void score(Block block, const double *normals, Py_ssize_t count, double *table) noexcept nogil
# Turns a normal's scores into roughly those of the Student law with the same centre and scale.
cdef void fatten(const double *normal, Py_ssize_t d, double freedom, double *scores) noexcept nogil
# Turns scores into running sums of weights, and inverts them at each point's uniform. A point with
# no positive weight picks `rows`.
cdef void choose(double *table, Py_ssize_t rows, Choices *choices) noexcept nogil
