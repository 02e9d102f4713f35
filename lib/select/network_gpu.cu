/* The quantiles of rows of up to some thousands. A bitonic network sorts each row in the registers
 * of some threads, which takes the same time whatever its items and however many the shares. */
#include "select/lanes.cuh"
#include "select/quantile.h"

using namespace gpci;

namespace
{

constexpr unsigned EACH = 16;
constexpr unsigned LEAST_THREADS = 128, MOST_THREADS = GPCI_LONGEST_NETWORK / EACH;

/* A thread's codes lie together, with a gap that spreads the threads over the banks. */
constexpr __host__ __device__ unsigned slot_of(unsigned place)
{
    return place + place / EACH;
}

template <class Code> __device__ __forceinline__ void order(Code &first, Code &second)
{
    const Code a = first, b = second;
    const bool falls = b < a;
    first = sizeof a == 4 ? min(a, b) : falls ? b : a;
    second = sizeof a == 4 ? max(a, b) : falls ? a : b;
}

/* Sorts stretches of twice `half` codes, each of which rises and then falls, in some rotation. */
template <class Code> __device__ __forceinline__ void clean(Code (&codes)[EACH], unsigned half)
{
#pragma unroll
    for (unsigned step = EACH / 2; step > 0; step /= 2)
#pragma unroll
        for (unsigned i = 0; i < EACH; i++)
            if (step <= half && !(i & step))
                order(codes[i], codes[i + step]);
}

template <class Code> __device__ __forceinline__ void sort_own(Code (&codes)[EACH])
{
#pragma unroll
    for (unsigned run = 2; run <= EACH; run *= 2) {
#pragma unroll
        for (unsigned i = 0; i < EACH; i++)
            if (!(i & run / 2))
                order(codes[i], codes[i ^ (run - 1)]);
        clean(codes, run / 4);
    }
}

template <class Code>
__device__ __forceinline__ void share_own(const Code (&codes)[EACH], Code *all)
{
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < EACH; i++)
        all[slot_of(threadIdx.x * EACH) + i] = codes[i];
    __syncthreads();
}

/* Two threads compare their codes, perhaps in opposite orders, and the earlier keeps the lesser. */
template <bool MIRRORS, class Code>
__device__ __forceinline__ void exchange(Code (&codes)[EACH], unsigned mask, Code *all)
{
    const unsigned partner = threadIdx.x ^ mask;
    Code theirs[EACH];
    if (mask < GPCI_WARP) {
#pragma unroll
        for (unsigned i = 0; i < EACH; i++)
            theirs[i] = __shfl_xor_sync(GPCI_ALL_LANES, codes[i], static_cast<int>(mask));
    } else {
        share_own(codes, all);
#pragma unroll
        for (unsigned i = 0; i < EACH; i++)
            theirs[i] = all[slot_of(partner * EACH) + i];
    }
    const bool is_earlier = threadIdx.x < partner;
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        const Code other = theirs[MIRRORS ? EACH - 1 - i : i];
        if constexpr (sizeof other == 4)
            codes[i] = is_earlier ? min(codes[i], other) : max(codes[i], other);
        else
            codes[i] = (other < codes[i]) == is_earlier ? other : codes[i];
    }
}

/* A row has 2^bits threads. */
template <class Code>
__global__ void __launch_bounds__(MOST_THREADS)
    network_kernel(const __grid_constant__ gpci_quantile_job job, unsigned bits)
{
    extern __shared__ Code64 memory[];
    __shared__ unsigned nulls[LEAST_THREADS];
    auto *all = reinterpret_cast<Code *>(memory);
    const unsigned threads = 1U << bits, member = threadIdx.x & (threads - 1);
    const uint64_t row = gpci_thread_index() >> bits, start = row * job.rows.length;
    const bool is_real = row < job.rows.count;
    auto batch = read_batch<Code, EACH>(job.rows.items, start + member, threads,
                                        is_real ? start + job.rows.length : 0);
    if (job.rows.items.validity) {
        if (member == 0)
            nulls[threadIdx.x >> bits] = 0;
        __syncthreads();
        atomicAdd(&nulls[threadIdx.x >> bits], batch.nulls);
    }
    sort_own(batch.codes);
    for (unsigned run = 2; run <= threads; run *= 2) {
        exchange<true>(batch.codes, run - 1, all);
        for (unsigned step = run / 4; step > 0; step /= 2)
            exchange<false>(batch.codes, step, all);
        clean(batch.codes, EACH / 2);
    }
    share_own(batch.codes, all);

    const auto length = static_cast<unsigned>(job.rows.length);
    const unsigned present = length - (job.rows.items.validity ? nulls[threadIdx.x >> bits] : 0);
    for (unsigned share = member; share < job.share_count && is_real; share += threads)
        finish_sorted_share(job, row, share, present, [&](unsigned place) {
            return all[slot_of((threadIdx.x - member) * EACH + place)];
        });
}

} // namespace

gpc_status gpci_network_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job)
{
    const unsigned bits = gpci_log2_up(gpci_divide_up(job->rows.length, EACH));
    const auto threads = static_cast<unsigned>(gpci_max(1U << bits, LEAST_THREADS));
    return with_code(job->rows.items, [&](auto code) {
        return gpci_launch(handle, network_kernel<decltype(code)>,
                           gpci_divide_up(job->rows.count << bits, threads), threads,
                           slot_of(threads * EACH) * sizeof code, *job, bits);
    });
}
