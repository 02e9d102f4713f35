/* Arithmetic and atomics that the programs use on the host and in kernels. The checkers rest on
 * them, so they are the programs' own and not the library's. */
#ifndef COMMON_BITS_H
#define COMMON_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#include <cuda/atomic>
#define PORTABLE __attribute__((unused)) static __host__ __device__ __forceinline__
#else
#define PORTABLE __attribute__((unused, always_inline)) static inline
#endif

#ifdef __CUDA_ARCH__
#define DEVICE_OR_HOST(in_kernels, on_host) (in_kernels)

static_assert(static_cast<int>(cuda::memory_order_acq_rel) == __ATOMIC_ACQ_REL);

template <class T>
static __device__ __forceinline__ cuda::atomic_ref<T, cuda::thread_scope_device>
global_atomic(const T *word)
{
    __builtin_assume(__isGlobal(word));
    return cuda::atomic_ref<T, cuda::thread_scope_device>(*const_cast<T *>(word));
}
#else
#define DEVICE_OR_HOST(in_kernels, on_host) (on_host)
#endif

/* `order` is RELAXED, ACQUIRE, RELEASE or ACQ_REL. */
#define ATOMIC_ORDER(order) \
    DEVICE_OR_HOST(static_cast<cuda::memory_order>(__ATOMIC_##order), __ATOMIC_##order)
#define ATOMIC_LOAD(word, order)                                  \
    DEVICE_OR_HOST(global_atomic(word).load(ATOMIC_ORDER(order)), \
                   __atomic_load_n(word, ATOMIC_ORDER(order)))
#define ATOMIC_STORE(word, value, order)                                  \
    DEVICE_OR_HOST(global_atomic(word).store(value, ATOMIC_ORDER(order)), \
                   __atomic_store_n(word, value, ATOMIC_ORDER(order)))
/* `operation` is add, and or or. */
#define ATOMIC_FETCH(operation, word, value, order)                                   \
    DEVICE_OR_HOST(global_atomic(word).fetch_##operation(value, ATOMIC_ORDER(order)), \
                   __atomic_fetch_##operation(word, value, ATOMIC_ORDER(order)))
/* On failure, *expected becomes the value that was there. */
#define ATOMIC_SWAP_IF(word, expected, value, order, failure)                                     \
    DEVICE_OR_HOST(global_atomic(word).compare_exchange_strong(                                   \
                       *(expected), value, ATOMIC_ORDER(order), ATOMIC_ORDER(failure)),           \
                   __atomic_compare_exchange_n(word, expected, value, false, ATOMIC_ORDER(order), \
                                               ATOMIC_ORDER(failure)))

PORTABLE uint64_t min_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

PORTABLE uint64_t max_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

PORTABLE uint64_t divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

PORTABLE unsigned count_bits(uint32_t bits)
{
    return (unsigned)DEVICE_OR_HOST(__popc(bits), __builtin_popcount(bits));
}

/* These two need a set bit. */
PORTABLE unsigned lowest_bit(uint32_t bits)
{
    return (unsigned)DEVICE_OR_HOST(__ffs((int)bits) - 1, __builtin_ctz(bits));
}

PORTABLE unsigned floor_log2(uint64_t x)
{
    return 63 - (unsigned)DEVICE_OR_HOST(__clzll((long long)x), __builtin_clzll(x));
}

PORTABLE uint64_t multiply_high(uint64_t a, uint64_t b)
{
    return (uint64_t)DEVICE_OR_HOST(__umul64hi(a, b), (__uint128_t)a * b >> 64);
}

/* One to one: the finaliser of SplitMix64. */
PORTABLE uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Element `index` of an array of 4-byte or 8-byte words. */
PORTABLE uint64_t word_at(const void *array, size_t bytes, uint64_t index)
{
    return bytes == 4 ? ((const uint32_t *)array)[index] : ((const uint64_t *)array)[index];
}

PORTABLE void set_word(void *array, size_t bytes, uint64_t index, uint64_t word)
{
    if (bytes == 4)
        ((uint32_t *)array)[index] = (uint32_t)word;
    else
        ((uint64_t *)array)[index] = word;
}

#endif
