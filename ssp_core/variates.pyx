"""Random variates that stay exact up to n = 2**53.

NumPy's binomial and Poisson samplers lose their law near 1e14. These split a large count at an
order statistic, which takes O(log log n) gamma variates.

References
----------
Devroye (1986), Non-Uniform Random Variate Generation, chapter X.
Marsaglia and Tsang (2000), A simple method for generating gamma variables, ACM Transactions on
Mathematical Software 26.
"""
cimport cython
from libc.math cimport exp, log, log1p, sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t

import numpy as np


cdef extern from "numpy/random/distributions.h" nogil:
    ctypedef struct bitgen_t:
        void *state
        uint64_t (*next_uint64)(void *) noexcept nogil
        uint32_t (*next_uint32)(void *) noexcept nogil
        double (*next_double)(void *) noexcept nogil
        uint64_t (*next_raw)(void *) noexcept nogil

    double random_standard_normal(bitgen_t *source) noexcept
    double random_standard_exponential(bitgen_t *source) noexcept
    int64_t random_poisson(bitgen_t *source, double mean) noexcept

# Up to this mean, walking the cdf costs less than another split.
cdef double INVERSION_MEAN = 24
# Up to this mean, rounding moves NumPy's Poisson acceptance test by less than 1e-8.
cdef double DIRECT_MEAN = 1e6


cdef uint64_t word_callback(void *rng) noexcept nogil:
    return next_word(<Rng *>rng)


cdef double uniform_callback(void *rng) noexcept nogil:
    return uniform(<Rng *>rng)


cdef inline bitgen_t as_bitgen(Rng *rng) noexcept nogil:
    """What NumPy's samplers draw from; they use only these two callbacks."""
    cdef bitgen_t source
    source.state = rng
    source.next_uint64 = word_callback
    source.next_double = uniform_callback
    source.next_uint32 = NULL
    source.next_raw = NULL
    return source


cdef double normal(Rng *rng) noexcept nogil:
    cdef bitgen_t source = as_bitgen(rng)
    return random_standard_normal(&source)


cdef double exponential(Rng *rng) noexcept nogil:
    cdef bitgen_t source = as_bitgen(rng)
    return random_standard_exponential(&source)


cdef double large_gamma(Rng *rng, double shape) noexcept nogil:
    """Marsaglia and Tsang (2000), for a shape of at least 1."""
    cdef double centre = shape - 1.0 / 3
    cdef double scale = 1 / sqrt(9 * centre)
    cdef double x, cube, u
    if shape == 1:
        return exponential(rng)
    while True:
        x = normal(rng)
        cube = 1 + scale * x
        if cube <= 0:
            continue
        cube = cube * cube * cube
        u = uniform(rng)
        x *= x
        # The loss in the exact test falls as 1 / centre, so their squeeze can be tightened.
        if u < 1 - 0.0331 * x * x or (x < 0.25 * centre and (1 - u) * centre > 0.02 * x * x):
            return centre * cube
        if log(u) < 0.5 * x + centre * (1 - cube + log(cube)):
            return centre * cube


cdef inline double split_gamma(Rng *rng, double shape, double *exponent) noexcept nogil:
    """The variate is the result times exp(exponent)."""
    if shape >= 1:
        exponent[0] = 0
        return large_gamma(rng, shape)
    exponent[0] = -exponential(rng) / shape
    return large_gamma(rng, shape + 1)


cdef double gamma(Rng *rng, double shape) noexcept nogil:
    cdef double exponent = 0
    cdef double factor = split_gamma(rng, shape, &exponent)
    return factor if exponent == 0 else factor * exp(exponent)


cdef double log_gamma(Rng *rng, double shape) noexcept nogil:
    cdef double exponent = 0
    cdef double factor = split_gamma(rng, shape, &exponent)
    return log(factor) + exponent


cdef double beta_odds(Rng *rng, double a, double b) noexcept nogil:
    cdef double above = 0, below = 0
    cdef double ratio = split_gamma(rng, a, &above)
    ratio /= split_gamma(rng, b, &below)
    return ratio if above == below else ratio * exp(above - below)


cdef int64_t small_binomial(Rng *rng, int64_t n, double p) noexcept nogil:
    cdef double u = uniform(rng), odds, first, mass
    cdef int64_t count
    if u < 1 - n * p:
        return 0
    odds = p / (1 - p)
    first = exp(n * log1p(-p))
    while True:
        count = 0
        mass = first
        while u >= mass > 0:
            u -= mass
            count += 1
            mass *= odds * (n - count + 1) / count
        if mass > 0:
            return count
        u = uniform(rng)  # rounding left u above the whole cdf


cdef int64_t binomial(Rng *rng, int64_t n, double p) noexcept nogil:
    cdef int64_t rank
    cdef double x
    if n <= 0 or not p > 0:
        return 0
    if p > 0.5:
        return n - binomial(rng, n, 1 - p)
    if n * p <= INVERSION_MEAN:
        return small_binomial(rng, n, p)
    rank = <int64_t>(n * p)
    x = large_gamma(rng, <double>rank)
    x /= x + large_gamma(rng, <double>(n + 1 - rank))
    if x <= p:
        return rank + binomial(rng, n - rank, (p - x) / (1 - x))
    return rank - 1 - binomial(rng, rank - 1, (x - p) / x)


cdef int64_t binomial_odds(Rng *rng, int64_t n, double odds) noexcept nogil:
    if odds <= 1:
        return binomial(rng, n, odds / (1 + odds))
    return n - binomial(rng, n, 1 / (1 + odds))


cdef int64_t poisson(Rng *rng, double mean) noexcept nogil:
    cdef int64_t count = 0, rank
    cdef double x
    cdef bitgen_t source = as_bitgen(rng)
    while mean > DIRECT_MEAN:
        rank = <int64_t>mean
        x = large_gamma(rng, <double>rank)
        if x > mean:
            return count + rank - 1 - binomial(rng, rank - 1, (x - mean) / x)
        count += rank
        mean -= x
    return count + random_poisson(&source, mean)


@cython.final
cdef class Stream:
    """A picklable generator, seeded from a NumPy Generator, for one thread at a time."""

    def __init__(self, generator):
        self.rng.a, self.rng.b, self.rng.c = generator.bit_generator.random_raw(3).tolist()
        self.rng.counter = 1
        cdef int _
        for _ in range(12):  # mixes the seed, as numpy.random.SFC64 does
            next_word(&self.rng)

    @property
    def state(self):
        """Four 64-bit words, laid out as in numpy.random.SFC64."""
        return self.rng.a, self.rng.b, self.rng.c, self.rng.counter

    @state.setter
    def state(self, words):
        self.rng.a, self.rng.b, self.rng.c, self.rng.counter = words

    def __reduce__(self):
        return restore_stream, (self.state,)

    def binomial(self, const int64_t[:] n, const double[:] p):
        """One variate for each pair of equally long arrays."""
        counts = np.empty(n.shape[0], np.int64)
        cdef int64_t[::1] out = counts
        cdef Py_ssize_t i
        with nogil:
            for i in range(n.shape[0]):
                out[i] = binomial(&self.rng, n[i], p[i])
        return counts

    def poisson(self, const double[:] mean):
        """One variate for each mean."""
        counts = np.empty(mean.shape[0], np.int64)
        cdef int64_t[::1] out = counts
        cdef Py_ssize_t i
        with nogil:
            for i in range(mean.shape[0]):
                out[i] = poisson(&self.rng, mean[i])
        return counts

    def log_gamma(self, const double[:] shape):
        """The log of one gamma variate for each shape; minus infinity at shape 0."""
        logs = np.empty(shape.shape[0])
        cdef double[::1] out = logs
        cdef Py_ssize_t i
        with nogil:
            for i in range(shape.shape[0]):
                out[i] = log_gamma(&self.rng, shape[i])
        return logs


def restore_stream(state):
    """The stream that goes on from a saved `state`."""
    stream = Stream.__new__(Stream)
    stream.state = state
    return stream
