# Random variates that stay exact up to n = 2**53, on a generator that the compiler can inline.
cimport cython
from libc.stdint cimport int64_t, uint64_t


# The state of Doty-Humphrey's SFC64. A hot loop copies it to a local and stores it back.
cdef struct Rng:
    uint64_t a, b, c, counter


@cython.final
cdef class Stream:
    cdef Rng rng


cdef inline uint64_t next_word(Rng *rng) noexcept nogil:
    cdef uint64_t word = rng.a + rng.b + rng.counter
    rng.counter += 1
    rng.a = rng.b ^ (rng.b >> 11)
    rng.b = rng.c + (rng.c << 3)
    rng.c = ((rng.c << 24) | (rng.c >> 40)) + word
    return word


cdef inline double uniform(Rng *rng) noexcept nogil:
    """On [0, 1), with 53 bits."""
    return <int64_t>(next_word(rng) >> 11) * (1.0 / 9007199254740992.0)


cdef double normal(Rng *rng) noexcept nogil
cdef double exponential(Rng *rng) noexcept nogil
cdef double gamma(Rng *rng, double shape) noexcept nogil
# The log of a gamma variate: finite where the variate itself would underflow.
cdef double log_gamma(Rng *rng, double shape) noexcept nogil
# W / (1 - W) for W ~ Beta(a, b): keeps both W and 1 - W, and may be 0 or infinite.
cdef double beta_odds(Rng *rng, double a, double b) noexcept nogil
cdef int64_t binomial(Rng *rng, int64_t n, double p) noexcept nogil
# The same with p given as odds, which stay accurate where p would round to 1.
cdef int64_t binomial_odds(Rng *rng, int64_t n, double odds) noexcept nogil
# The mean must be below 2**62.
cdef int64_t poisson(Rng *rng, double mean) noexcept nogil
