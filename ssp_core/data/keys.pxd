cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    const uint64_t BOXED "0xFFF8000000000000ULL"  # the keys from this one up are NaNs
    const int64_t EXACT "9007199254740992LL"  # 2**53


cdef inline uint64_t key_of(double value) noexcept nogil:
    cdef uint64_t key
    value += 0.0  # -0.0 becomes 0.0
    memcpy(&key, &value, 8)
    return key


cdef int refuse_missing(value) except -1


@cython.final
cdef class Keys:
    cdef list objects  # the values that are not floats, by number
    cdef dict numbers  # the number of each
    cdef bint saw_float  # if not, the numeric values come back as integers

    cdef uint64_t key(self, value) except? 1
    cdef uint64_t new_key(self, value) except? 1
    cdef void take(self, Keys other) noexcept
    cdef object values(self, keys)
