/* What lets one header compile as C11, as C++ and as CUDA device code. Nothing under detail/ is
 * a stable interface. */
#ifndef GPUCORE_DETAIL_PORTABLE_H
#define GPUCORE_DETAIL_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GPCI_INLINE __attribute__((unused)) static __host__ __device__ __forceinline__
#define GPCI_OUTLINE __attribute__((unused)) static __host__ __device__ __noinline__
#else
/* Forced inlining takes minutes to compile under a sanitizer. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define GPCI_INLINE __attribute__((unused, always_inline)) static inline
#else
#define GPCI_INLINE __attribute__((unused)) static inline
#endif
#define GPCI_OUTLINE __attribute__((unused, noinline)) static
#endif

#ifdef __CUDA_ARCH__
#define GPCI_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define GPCI_UNROLL
#else
#define GPCI_UNROLL _Pragma("GCC unroll 16")
#endif

/* Per-key code is a header without guards, included once with GPCI_WIDTH defined as 32 and once
 * as 64. In it, GPCI_WORD is the unsigned type of that width and GPCI_W(name) is name32 or name64.
 */
#define GPCI_JOIN_TOKENS(a, b, c) a##b##c
#define GPCI_JOIN(a, b, c) GPCI_JOIN_TOKENS(a, b, c)
#define GPCI_W(name) GPCI_JOIN(name, GPCI_WIDTH, )
#define GPCI_WORD GPCI_JOIN(uint, GPCI_WIDTH, _t)
#define GPCI_WORD_MAX GPCI_JOIN(UINT, GPCI_WIDTH, _MAX)

GPCI_INLINE uint64_t gpci_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

GPCI_INLINE uint64_t gpci_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The true count of an array that has room for `limit`. `live` may be NULL. */
GPCI_INLINE uint64_t gpci_live_count(uint64_t limit, const uint64_t *live)
{
    return live ? gpci_min(*live, limit) : limit;
}

GPCI_INLINE uint64_t gpci_divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

GPCI_INLINE unsigned gpci_popcount(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return (unsigned)__popc(bits);
#else
    return (unsigned)__builtin_popcount(bits);
#endif
}

/* The index of the lowest set bit; `bits` must not be 0. */
GPCI_INLINE unsigned gpci_lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return (unsigned)__ffs((int)bits) - 1;
#else
    return (unsigned)__builtin_ctz(bits);
#endif
}

/* floor(log2(x)), exactly; `x` must not be 0. */
GPCI_INLINE unsigned gpci_log2(uint64_t x)
{
#ifdef __CUDA_ARCH__
    return 63 - (unsigned)__clzll((long long)x);
#else
    return 63 - (unsigned)__builtin_clzll(x);
#endif
}

/* The node, from 1, that holds element `index`, from 1, in a complete search tree of `depth` levels
 * laid out in breadth-first (Eytzinger) order. */
GPCI_INLINE uint32_t gpci_tree_node(uint32_t index, unsigned depth)
{
    return ((UINT32_C(1) << depth) + index) >> (gpci_lowest_bit(index) + 1);
}

/* The upper half of the 128-bit product. */
GPCI_INLINE uint64_t gpci_multiply_high(uint64_t a, uint64_t b)
{
#ifdef __CUDA_ARCH__
    return __umul64hi(a, b);
#else
    return (uint64_t)(((__uint128_t)a * b) >> 64);
#endif
}

/* A one-to-one scramble: the finaliser of SplitMix64. */
GPCI_INLINE uint64_t gpci_scramble(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Element `index` of an array of 4-byte or 8-byte words, for code that is blind to the width. */
GPCI_INLINE uint64_t gpci_word_at(const void *array, size_t bytes, uint64_t index)
{
    return bytes == 4 ? ((const uint32_t *)array)[index] : ((const uint64_t *)array)[index];
}

GPCI_INLINE void gpci_set_word(void *array, size_t bytes, uint64_t index, uint64_t word)
{
    if (bytes == 4)
        ((uint32_t *)array)[index] = (uint32_t)word;
    else
        ((uint64_t *)array)[index] = word;
}

#endif
