/* Compiler features, each with a plain fallback. */
#ifndef SSP_PORTABLE_H
#define SSP_PORTABLE_H

#include <stdint.h>
#include <stdlib.h>
#if defined(__linux__)
#include <sys/mman.h>
#endif

/* SSP_VECTORIZED compiles a function twice and picks the AVX2 copy at load time. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) \
    && !defined(SSP_NO_DISPATCH)
#define SSP_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SSP_VECTORIZED
#endif

#if defined(__GNUC__)
#define SSP_RESTRICT __restrict__
#define ssp_prefetch(address) __builtin_prefetch(address)
#else
#define SSP_RESTRICT __restrict
#define ssp_prefetch(address) ((void)(address))
#endif

/* Zeroed memory for a hash table. From 2 MB on, huge pages spare it most misses of the TLB. */
static inline void *ssp_new_table(size_t slots, size_t each) {
    void *start = calloc(slots, each);
#if defined(MADV_HUGEPAGE)
    if (start && (slots * each) >> 21)
        madvise((void *)((uintptr_t)start & ~(uintptr_t)4095), slots * each, MADV_HUGEPAGE);
#endif
    return start;
}

static inline int ssp_count_bits(uint64_t word) {
    word -= (word >> 1) & 0x5555555555555555ULL;
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL);
    word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL;
    return (int)((word * 0x0101010101010101ULL) >> 56);
}

/* The position of the lowest set bit of a word that is not zero. */
static inline int ssp_lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return __builtin_ctzll(word);
#else
    return ssp_count_bits(~word & (word - 1));
#endif
}

#endif
