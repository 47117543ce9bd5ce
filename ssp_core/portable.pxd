from libc.stdint cimport uint64_t


cdef extern from "portable.h" nogil:
    void prefetch "ssp_prefetch"(const void *address) noexcept
    int count_bits "ssp_count_bits"(uint64_t word) noexcept
    int lowest_bit "ssp_lowest_bit"(uint64_t word) noexcept
    void *new_table "ssp_new_table"(size_t slots, size_t each) noexcept
