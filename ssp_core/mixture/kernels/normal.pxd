# What the kernels share whose clusters are normal in d dimensions.
from ssp_core.mixture.kernel cimport COUNT, CompiledKernel

# After its log weight, a component holds the log of its greatest density, the d entries of its
# mean, and the lower triangle of a root R of its precision, row by row. Its score at x is
# LOG_WEIGHT + LOG_HEIGHT - |R (x - mean)|^2 / 2.
cdef enum:
    LOG_HEIGHT = 1
    MEAN = 2

# After their count, the statistics hold the d coordinates of the first point, and the sums and
# the packed products of the offsets from it. Offsets keep their digits wherever the cluster lies.
cdef enum:
    ORIGIN = 1


cdef inline Py_ssize_t triangle(Py_ssize_t row) noexcept nogil:
    """Where a row of a packed lower triangle starts."""
    return row * (row + 1) >> 1


cdef inline double average(const double *statistics, Py_ssize_t d, Py_ssize_t row) noexcept nogil:
    return statistics[ORIGIN + row] + statistics[ORIGIN + d + row] / max(statistics[COUNT], 1)


cdef inline double scatter(
    const double *statistics, Py_ssize_t d, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    """A sum of products about the average, for column <= row."""
    cdef const double *sums = statistics + ORIGIN + d
    return sums[d + triangle(row) + column] - sums[row] * sums[column] / max(statistics[COUNT], 1)


# Set the parameters of a normal on the line.
cdef void set_normal(double *component, double mean, double variance) noexcept nogil


cdef class NormalKernel(CompiledKernel):
    cdef double freedoms[2]  # of the Student laws that guide a trial; zero where a normal will do

    # Make a part's guide the Student law whose centre and scale its component holds.
    cdef void set_student(self, double *component, Py_ssize_t part, double freedom) noexcept nogil
