# Categorical draws for a block of LANES points at once. A table has a row of LANES scores, which
# are log weights, for each category.
from libc.stdint cimport int64_t

cdef enum:
    LANES = 32


cdef struct Choices:
    double uniforms[LANES]
    int64_t picks[LANES]


# Turns scores into running sums of weights, relative to each lane's highest score, its `peak`.
cdef void running_sums(double *table, Py_ssize_t rows, double *peaks) noexcept nogil
# The same, inverted at each lane's uniform. A lane with no positive weight picks `rows`.
cdef void choose(double *table, Py_ssize_t rows, Choices *choices) noexcept nogil
