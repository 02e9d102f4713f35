/* Atomic access to plain integer fields, with one spelling for host threads and for kernels,
 * where the scope is the device. `order` is RELAXED, ACQUIRE, RELEASE or ACQ_REL, and on the host
 * also SEQ_CST. There are no stand-alone fences, which ThreadSanitizer can't follow. */
#ifndef GPUCORE_DETAIL_ATOMICS_H
#define GPUCORE_DETAIL_ATOMICS_H

#include <gpucore/detail/portable.h>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif
#ifdef __CUDA_ARCH__
/* This hint spares each access a test of the address space. CUDA 12.9 fails on the map with it. */
#if __CUDACC_VER_MAJOR__ == 12
#define GPCI_IS_GLOBAL(pointer) (void)0
#else
#define GPCI_IS_GLOBAL(pointer) __builtin_assume(__isGlobal(pointer))
#endif
#define GPCI_ORDER_RELAXED cuda::memory_order_relaxed
#define GPCI_ORDER_ACQUIRE cuda::memory_order_acquire
#define GPCI_ORDER_RELEASE cuda::memory_order_release
#define GPCI_ORDER_ACQ_REL cuda::memory_order_acq_rel
template <class T>
static __device__ __forceinline__ cuda::atomic_ref<T, cuda::thread_scope_device>
gpci_atomic(const T *word)
{
    GPCI_IS_GLOBAL(word);
    return cuda::atomic_ref<T, cuda::thread_scope_device>(*const_cast<T *>(word));
}

#define GPCI_LOAD(word, order) gpci_atomic(word).load(GPCI_ORDER_##order)
#define GPCI_STORE(word, value, order) gpci_atomic(word).store(value, GPCI_ORDER_##order)
#define GPCI_FETCH_ADD(word, value, order) gpci_atomic(word).fetch_add(value, GPCI_ORDER_##order)
#define GPCI_FETCH_AND(word, value, order) gpci_atomic(word).fetch_and(value, GPCI_ORDER_##order)
#define GPCI_FETCH_OR(word, value, order) gpci_atomic(word).fetch_or(value, GPCI_ORDER_##order)
#define GPCI_SWAP_IF(word, expected, value, order, failure_order)                     \
    gpci_atomic(word).compare_exchange_strong(*(expected), value, GPCI_ORDER_##order, \
                                              GPCI_ORDER_##failure_order)

#else

#include <sched.h>

#define GPCI_IS_GLOBAL(pointer) (void)0
#define GPCI_LOAD(word, order) __atomic_load_n(word, __ATOMIC_##order)
#define GPCI_STORE(word, value, order) __atomic_store_n(word, value, __ATOMIC_##order)
#define GPCI_FETCH_ADD(word, value, order) __atomic_fetch_add(word, value, __ATOMIC_##order)
#define GPCI_FETCH_AND(word, value, order) __atomic_fetch_and(word, value, __ATOMIC_##order)
#define GPCI_FETCH_OR(word, value, order) __atomic_fetch_or(word, value, __ATOMIC_##order)
/* Compare-and-swap. On failure, *expected becomes the value that was there. */
#define GPCI_SWAP_IF(word, expected, value, order, failure_order)               \
    __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_##order, \
                                __ATOMIC_##failure_order)

#endif

/* Adds 1, in relaxed order, and returns what the counter was. The lanes of a warp that meet here
 * share one addition. */
GPCI_INLINE uint64_t gpci_take_turn(uint64_t *counter)
{
#ifdef __CUDA_ARCH__
    unsigned lanes = __match_any_sync(__activemask(), (unsigned long long)counter);
    unsigned lower_lanes = 0;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    unsigned ahead = gpci_popcount(lanes & lower_lanes);
    uint64_t first = 0;
    if (ahead == 0)
        first = GPCI_FETCH_ADD(counter, (uint64_t)gpci_popcount(lanes), RELAXED);
    return __shfl_sync(lanes, first, (int)gpci_lowest_bit(lanes)) + ahead;
#else
    return GPCI_FETCH_ADD(counter, 1, RELAXED);
#endif
}

/* Stands aside after losing a race for the `attempt`th time. On a GPU, where a hundred thousand
 * threads may want one word, the wait is random and doubles up to 260 microseconds. */
GPCI_INLINE void gpci_back_off(unsigned attempt)
{
#ifdef __CUDA_ARCH__
    unsigned span = 64U << (attempt < 12 ? attempt : 12);
    __nanosleep(span / 2 + (((unsigned)clock() * 0x9e3779b1U) >> 8) % (span / 2));
#else
    if (attempt > 2)
        sched_yield();
#endif
}

#endif
