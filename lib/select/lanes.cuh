/* What the kernels of selection share: batches of codes, sums over a few lanes, and a sort in
 * shared memory. */
#ifndef GPCI_SELECT_LANES_CUH
#define GPCI_SELECT_LANES_CUH

#include "column/reader.h"
#include "core/block_sum.cuh"
#include "core/warp_reduce.cuh"
#include "select/rows.h"

namespace gpci
{

template <class Code, unsigned N> struct Batch {
    Code codes[N];
    unsigned nulls = 0;
};

/* It is long, and inlined it would crowd the registers of its callers. */
template <class Code, unsigned N>
__device__ __noinline__ Batch<Code, N> read_any_batch(const gpci_column &source, uint64_t first,
                                                      unsigned step, uint64_t end)
{
    const gpci_column column = source;
    Batch<Code, N> batch;
    batch.nulls = Reader<Code>{column}.read_any(first, step, end, batch.codes);
    return batch;
}

/* As Reader::read. */
template <class Code, unsigned N>
__device__ __forceinline__ Batch<Code, N> read_batch(const gpci_column &source, uint64_t first,
                                                     unsigned step, uint64_t end)
{
    if (!gpci_is_words(&source))
        return read_any_batch<Code, N>(source, first, step, end);
    Batch<Code, N> batch;
    Reader<Code>{source}.read_dense(first, step, end, batch.codes);
    return batch;
}

/* Neighbouring lanes, a power of 2 of them. The whole warp calls each function, and each lane gets
 * its group's result. */
struct Lanes {
    unsigned count = GPCI_WARP;

    template <class T, class Combine> __device__ __forceinline__ T fold(T mine, Combine both) const
    {
#pragma unroll
        for (unsigned step = 1; step < GPCI_WARP; step *= 2)
            if (step < count)
                mine = both(mine, __shfl_xor_sync(GPCI_ALL_LANES, mine, static_cast<int>(step)));
        return mine;
    }
    template <class T> __device__ __forceinline__ T sum(T mine) const
    {
#if GPCI_WARP_REDUCES
        if constexpr (sizeof mine == 4)
            if (count == GPCI_WARP)
                return __reduce_add_sync(GPCI_ALL_LANES, mine);
#endif
        return fold(mine, [](T a, T b) { return a + b; });
    }
    template <class T> __device__ __forceinline__ T least(T mine) const
    {
#if GPCI_WARP_REDUCES
        if (count == GPCI_WARP) {
            const auto own_upper = static_cast<unsigned>(Code64{mine} >> 32);
            const unsigned upper =
                sizeof mine == 4 ? 0 : __reduce_min_sync(GPCI_ALL_LANES, own_upper);
            const unsigned lower = own_upper == upper ? static_cast<unsigned>(mine) : UINT32_MAX;
            return static_cast<T>(Code64{upper} << 32 | __reduce_min_sync(GPCI_ALL_LANES, lower));
        }
#endif
        return fold(mine, [](T a, T b) { return min(a, b); });
    }
    /* Of unsigned numbers. */
    template <class T> __device__ __forceinline__ T most(T mine) const
    {
        return ~least(~mine);
    }
};

/* The sum over the block's threads before this one, for any number of warps. `sums` is shared, and
 * holds one for each warp. It has one barrier, and needs another before its next use. */
template <class T> __device__ __forceinline__ T sum_before(T mine, T *sums, T &total)
{
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const T in_warp = running_sum<GPCI_WARP>(mine);
    if (lane == GPCI_WARP - 1)
        sums[threadIdx.x / GPCI_WARP] = in_warp;
    __syncthreads();
    const T of_warp = lane < blockDim.x / GPCI_WARP ? sums[lane] : 0;
    total = Lanes{}.sum(of_warp);
    return Lanes{}.sum(lane < threadIdx.x / GPCI_WARP ? of_warp : 0) + in_warp - mine;
}

/* A bitonic sort by code and then by tag, of a power of 2 items. It starts and ends with a barrier.
 */
template <class Code> __device__ void sort_in_block(Code *codes, uint16_t *tags, unsigned count)
{
    __syncthreads();
    /* If one warp does all, it meets no barrier, and the others can wait at the end. */
    const bool is_idle = count <= 2 * GPCI_WARP && threadIdx.x >= GPCI_WARP;
    for (unsigned run = 2; run <= count && !is_idle; run *= 2)
        for (unsigned step = run / 2; step > 0; step /= 2) {
            for (unsigned pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
                const unsigned i = 2 * pair - (pair & (step - 1));
                const unsigned first = i & run ? i + step : i;
                const unsigned second = first ^ step;
                const Code a = codes[first], b = codes[second];
                const uint16_t a_tag = tags[first], b_tag = tags[second];
                if (a > b || (a == b && a_tag > b_tag)) {
                    codes[first] = b, codes[second] = a;
                    tags[first] = b_tag, tags[second] = a_tag;
                }
            }
            /* Steps of up to a warp's width stay among the items of one warp. */
            if (step > GPCI_WARP || (step == 1 && run > GPCI_WARP && run < count))
                __syncthreads();
            else
                __syncwarp();
        }
    __syncthreads();
}

} // namespace gpci

#endif
