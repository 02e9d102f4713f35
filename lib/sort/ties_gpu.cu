/* All these kernels have one grid, with a flag for each block and a stripe for each warp. */
#include "core/block_sum.cuh"
#include "core/overlap.cuh"
#include "core/partition.cuh"
#include "sort/ties.h"

using namespace gpci;

namespace
{

constexpr unsigned WARPS = GPCI_TIE_STRIPES / GPCI_TIE_FLAGS;
constexpr unsigned THREADS = WARPS * GPCI_WARP;
constexpr unsigned LOADS = 8; /* in flight for each thread */
constexpr unsigned STEP = LOADS * GPCI_WARP;

__device__ unsigned lane()
{
    return threadIdx.x % GPCI_WARP;
}

__device__ unsigned own_stripe()
{
    return blockIdx.x * WARPS + threadIdx.x / GPCI_WARP;
}

__device__ bool is_flagged(const gpci_tie_job &job)
{
    return __syncthreads_or(threadIdx.x < gridDim.x && job.tables->flags[threadIdx.x]);
}

__device__ void set_flag(const gpci_tie_job &job, bool own)
{
    const bool any = __syncthreads_or(own);
    if (threadIdx.x == 0)
        job.tables->flags[blockIdx.x] = any;
}

__device__ gpci_tie_counts warp_total(gpci_tie_counts own)
{
    const auto total = [](uint64_t number) {
        return __shfl_sync(GPCI_ALL_LANES, running_sum<GPCI_WARP>(number), GPCI_WARP - 1);
    };
    return {total(own.zeros), total(own.nans)};
}

/* Calls visit(index, key) with all lanes, in order. Past the end, the keys are no ties. */
template <class Key, class Visit>
__device__ void walk_stripe(const gpci_tie_job &job, unsigned side, Visit visit)
{
    const uint64_t count = gpci_live_count(job.sort.count, job.sort.live);
    const uint64_t length = gpci_divide_up(count, gridDim.x * WARPS * STEP) * STEP;
    const uint64_t end = gpci_min((own_stripe() + 1) * length, count);
    const Key *keys = keys_of<Key>(job, side);
    for (uint64_t first = own_stripe() * length; first < end; first += STEP) {
        Key mine[LOADS];
#pragma unroll
        for (unsigned k = 0, i = lane(); k < LOADS; k++, i += GPCI_WARP)
            mine[k] = first + i < end ? keys[first + i] : 1;
#pragma unroll
        for (unsigned k = 0, i = lane(); k < LOADS; k++, i += GPCI_WARP)
            visit(first + i, mine[k]);
    }
}

/* A warp searches each of a few stretches, and a thread each of many. */
template <class Key>
__global__ __launch_bounds__(THREADS) void find_mixed_runs(const __grid_constant__ gpci_tie_job job)
{
    gpci_await_earlier();
    const gpci_segments &segments = job.sort.segments;
    const uint64_t count = gpci_live_count(job.sort.count, job.sort.live);
    const uint64_t stretches = stretches_of(segments, count);
    const bool by_warps = stretches <= gridDim.x * WARPS;
    const auto search = [&](uint64_t low, uint64_t high, auto is_before) -> uint64_t {
        return by_warps ? warp_partition_point(low, high, is_before)
                        : partition_point(0, static_cast<unsigned>(high - low), [&](unsigned i) {
                              return is_before(low + i);
                          }) + low;
    };
    bool mixed = false;
    for (uint64_t i = by_warps ? own_stripe() : gpci_thread_index(); i < stretches && !mixed;
         i += gridDim.x * THREADS) {
        const uint64_t begin = stretch_start(segments, count, i);
        const uint64_t end = stretch_start(segments, count, i + 1);
        /* A thread's search would overflow, and rewriting is never wrong. */
        mixed = (!by_warps && end - begin > INT32_MAX) ||
                has_mixed_run<Key>(job.sort, begin, end, search);
    }
    set_flag(job, mixed);
}

/* Before a sort in place, it flags each -0 and NaN. */
template <class Key, bool FLAGS>
__global__ __launch_bounds__(THREADS) void count_ties(const __grid_constant__ gpci_tie_job job,
                                                      unsigned first_side)
{
    gpci_await_earlier();
    if (!FLAGS && !is_flagged(job))
        return;
    const unsigned last_side = FLAGS ? GPCI_TIE_INPUT : GPCI_TIE_OUTPUT;
    for (unsigned side = first_side; side <= last_side; side++) {
        gpci_tie_counts own = {};
        Key signs = 0;
        walk_stripe<Key>(job, side, [&](uint64_t, Key key) {
            own.zeros += is_zero(key);
            own.nans += is_nan(key);
            signs |= is_zero(key) ? key : 0;
        });
        own = warp_total(own);
        if (lane() == 0)
            job.tables->counts[side][own_stripe()] = own;
        if (FLAGS)
            set_flag(job, signs || own.nans);
    }
}

template <class Key>
__global__ __launch_bounds__(THREADS) void move_ties(const __grid_constant__ gpci_tie_job job,
                                                     unsigned side)
{
    gpci_await_earlier();
    const gpci_tie_counts *counts = job.tables->counts[side];
    if (!is_flagged(job) || counts[own_stripe()].zeros + counts[own_stripe()].nans == 0)
        return;
    gpci_tie_counts before = {};
#pragma unroll 8
    for (unsigned s = lane(); s < own_stripe(); s += GPCI_WARP)
        before = {before.zeros + counts[s].zeros, before.nans + counts[s].nans};
    before = warp_total(before);
    const uint32_t earlier = (1U << lane()) - 1;
    walk_stripe<Key>(job, side, [&](uint64_t index, Key key) {
        const uint32_t zeros = __ballot_sync(GPCI_ALL_LANES, is_zero(key));
        const uint32_t nans = __ballot_sync(GPCI_ALL_LANES, is_nan(key));
        if (is_zero(key) || is_nan(key))
            move_tie(job, side, index, key,
                     {before.zeros + gpci_popcount(zeros & earlier),
                      before.nans + gpci_popcount(nans & earlier)});
        before = {before.zeros + gpci_popcount(zeros), before.nans + gpci_popcount(nans)};
    });
}

template <class Kernel, class... Arguments>
gpc_status launch(gpci_handle *handle, Kernel kernel, const gpci_tie_job &job,
                  Arguments... arguments)
{
    const uint64_t blocks = gpci_min(gpci_divide_up(job.sort.count, WARPS * STEP), GPCI_TIE_FLAGS);
    return gpci_launch_early(handle, kernel, blocks, THREADS, 0, job,
                             static_cast<unsigned>(arguments)...);
}

} // namespace

gpc_status gpci_save_ties_gpu(gpci_handle *handle, const gpci_tie_job *job)
{
    return with_key(job->sort.widths.key, [&](auto key) {
        using Key = decltype(key);
        GPCI_TRY(launch(handle, count_ties<Key, true>, *job, GPCI_TIE_INPUT));
        return launch(handle, move_ties<Key>, *job, GPCI_TIE_INPUT);
    });
}

gpc_status gpci_restore_ties_gpu(gpci_handle *handle, const gpci_tie_job *job)
{
    return with_key(job->sort.widths.key, [&](auto key) {
        using Key = decltype(key);
        const bool saved = job->sort.in_place;
        if (!saved)
            GPCI_TRY(launch(handle, find_mixed_runs<Key>, *job));
        GPCI_TRY(
            launch(handle, count_ties<Key, false>, *job, saved ? GPCI_TIE_OUTPUT : GPCI_TIE_INPUT));
        if (!saved)
            GPCI_TRY(launch(handle, move_ties<Key>, *job, GPCI_TIE_INPUT));
        return launch(handle, move_ties<Key>, *job, GPCI_TIE_OUTPUT);
    });
}
