cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    /* Zeroed memory for a table. Huge pages spare a large one most misses of the TLB. */
    static inline void *ssp_new_slots(size_t slots, size_t each) {
        void *start = calloc(slots, each);
    #if defined(MADV_HUGEPAGE)
        if (start && (slots * each) >> 21)
            madvise((void *)((uintptr_t)start & ~(uintptr_t)4095), slots * each, MADV_HUGEPAGE);
    #endif
        return start;
    }
    #define SSP_BOXED 0xFFF8000000000000ULL
    #define SSP_EXACT 9007199254740992LL
    """
    void *new_slots "ssp_new_slots"(size_t slots, size_t each) noexcept nogil
    const uint64_t BOXED "SSP_BOXED"  # the words from this one up are NaNs
    const int64_t EXACT "SSP_EXACT"  # 2**53

cdef enum:
    BLOCK = 256

cdef struct Entry:
    uint64_t hash
    uint64_t word
    PyObject *value  # NULL in a free entry; `objects` owns the reference


cdef inline uint64_t word_of(double value) noexcept nogil:
    cdef uint64_t word
    value += 0.0  # -0.0 becomes 0.0
    memcpy(&word, &value, 8)
    return word


cdef inline uint64_t home(uint64_t word, int shift) noexcept nogil:
    # Whole numbers differ only in their high bits, which one multiplication would not spread.
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15ULL
    return ((word ^ (word >> 29)) * 0xBF58476D1CE4E5B9ULL) >> shift


cdef int refuse_missing(value) except -1


@cython.final
@cython.no_gc_clear
cdef class Words:
    cdef Entry *entries
    cdef int shift
    cdef int64_t size
    cdef list objects
    cdef bint fractional  # whether a float was seen, so that the values are not all integers

    cdef uint64_t word(self, value) except? 1
    cdef int fill(self, list values, Py_ssize_t start, int size, uint64_t *words) except -1
    cdef uint64_t hashed(self, value, uint64_t hash) except? 1
    cdef Entry *find(self, value, uint64_t hash) except NULL
    cdef uint64_t number(self, value, uint64_t hash) except? 1
    cdef void take(self, Words other) noexcept
    cdef int grow(self) except -1
    cdef object values(self, words)
