/* The skip list's primitives on a GPU. */
#include "core/block_sum.cuh"
#include "skiplist/gpu_sweep.cuh"
#include "skiplist/items.h"

#include <cub/device/device_scan.cuh>
#include <cuda_pipeline.h>
#include <gpucore/detail/crew_sort.h>

namespace
{

/* All measured on an H100 with 2^24 keys. */
constexpr unsigned THREADS = 128;
/* With this share of the list's size in new keys, most segments would need a repair anyway. */
constexpr unsigned MERGE_RATIO = 10;
/* Inserts are left to a repair if their warp sends more than this to one leaf. */
constexpr unsigned CROWD_IN_A_WARP = 4;
/* Much of a smaller batch is under way before a hot key can be noted. */
constexpr uint64_t LEAST_HOT_BATCH = 1 << 19;
constexpr uint64_t MOST_FOR_A_CREW = 1 << 16;

/* With fewer scans than this for each turn, the halves of a warp take fewer turns. */
constexpr uint64_t SCANS_A_TURN = 1 << 13;
constexpr int FINDS_SHARED_PERCENT = 57;
constexpr unsigned REPAIR_THREADS = 256;

constexpr unsigned WARPS = THREADS / GPCI_WARP;
constexpr int SCAN_LANES = GPCI_WARP / 2;
constexpr unsigned LINE_PARTS = 128 / sizeof(uint4);

/* Nodes, or their first lines, in shared memory. The padding puts the same field of neighbouring
 * threads' nodes in different banks. */
template <unsigned PARTS> struct staged {
    uint4 parts[PARTS + 1];
};

/* Starts a copy to shared memory. With CACHED it also goes through the first-level cache; without,
 * and unless it `recurs`, it is the first to leave the second, which keeps the index there. */
template <bool CACHED>
__device__ __forceinline__ void copy_async(uint4 *to, const uint4 *from, bool recurs)
{
#if __CUDA_ARCH__ >= 800
    const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(to));
    uint64_t policy = 0;
    if (recurs)
        asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
    else
        asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    if constexpr (CACHED)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from)
                     : "memory");
    else
        asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared),
                     "l"(from), "l"(policy)
                     : "memory");
#else
    (void)recurs;
    __pipeline_memcpy_async(to, from, sizeof *to);
#endif
}

/* Reads part of the index, which should be the last to leave the second-level cache. Only the
 * directory's nodes are few enough for the first. */
template <bool CACHED> __device__ __forceinline__ uint4 load_index(const uint4 *from)
{
#if __CUDA_ARCH__ >= 800
    uint4 part;
    uint64_t policy = 0;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    if constexpr (CACHED)
        asm("ld.global.nc.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
            : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
            : "l"(from), "l"(policy));
    else
        asm("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
            : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
            : "l"(from), "l"(policy));
    return part;
#else
    return *from;
#endif
}

template <class T>
__device__ __forceinline__ T *shuffle(T *pointer, unsigned from, int width = GPCI_WARP)
{
    return reinterpret_cast<T *>(__shfl_sync(GPCI_ALL_LANES, reinterpret_cast<uintptr_t>(pointer),
                                             static_cast<int>(from), width));
}

/* Each lane's index node; every lane calls it. Two lanes fetch a node in one access, which halves
 * the lines that the first-level cache must look up. */
template <bool CACHED>
__device__ __forceinline__ gpci_index_node load_in_pairs(const gpci_index_node *mine)
{
    const bool odd = threadIdx.x % 2;
    const gpci_index_node *other = shuffle(mine, threadIdx.x % GPCI_WARP ^ 1);
    const uint4 first =
        load_index<CACHED>(reinterpret_cast<const uint4 *>(odd ? other : mine) + odd);
    const uint4 second =
        load_index<CACHED>(reinterpret_cast<const uint4 *>(odd ? mine : other) + odd);
    const uint4 given = odd ? first : second;
    const uint4 got = {
        __shfl_xor_sync(GPCI_ALL_LANES, given.x, 1), __shfl_xor_sync(GPCI_ALL_LANES, given.y, 1),
        __shfl_xor_sync(GPCI_ALL_LANES, given.z, 1), __shfl_xor_sync(GPCI_ALL_LANES, given.w, 1)};
    const uint4 front = odd ? got : first;
    const uint4 back = odd ? second : got;
    return {uint64_t{front.y} << 32 | front.x, {front.z, front.w, back.x, back.y, back.z, back.w}};
}

/* Copies the first PARTS * 16 bytes of each lane's node, if it has one, to that lane's element of
 * `mine`'s array. Neighbouring lanes share a node, so each load is whole lines. */
template <bool CACHED, unsigned PARTS, class Node>
__device__ __forceinline__ const Node *fetch(const Node *at, staged<PARTS> *mine, bool recurs)
{
    const unsigned lane = threadIdx.x % GPCI_WARP;
#pragma unroll
    for (unsigned round = 0; round < PARTS; round++) {
        const unsigned from = round * (GPCI_WARP / PARTS) + lane / PARTS;
        const uint4 *node = shuffle(reinterpret_cast<const uint4 *>(at), from);
        if (node)
            copy_async<CACHED>(&(mine - lane)[from].parts[lane % PARTS], node + lane % PARTS,
                               recurs);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
    return reinterpret_cast<const Node *>(mine);
}

__device__ __forceinline__ void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Every lane calls it. Keys in order would make the lanes take turns at one word. */
__device__ __forceinline__ void take_census(const gpci_sl_job &job, uint32_t segment,
                                            gpci_sl_outcome outcome)
{
    uint64_t change = gpci_sl_census_change(outcome);
    if (__all_sync(GPCI_ALL_LANES, segment == __shfl_sync(GPCI_ALL_LANES, segment, 0))) {
        change = gpci::running_sum<GPCI_WARP>(change);
        change = threadIdx.x % GPCI_WARP == GPCI_WARP - 1 ? change : 0;
    }
    if (change)
        gpci_sl_add(&job.census[segment], change);
}

/* Adds a block's outcomes to the shared tally, and lists its deferred operations. Every thread of
 * the block calls it. Atomics on one word take turns, so there is one for the block. */
__device__ __forceinline__ void hand_in(const gpci_sl_job &job, gpci_sl_outcome outcome,
                                        uint64_t operation)
{
    constexpr unsigned COUNTED = GPCI_SL_DEFERRED + 1;
    __shared__ uint32_t counts[COUNTED][WARPS];
    __shared__ uint64_t first_deferred;
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const unsigned warp = threadIdx.x / GPCI_WARP;
    uint32_t lanes = 0;
#pragma unroll
    for (unsigned kind = 0; kind < COUNTED; kind++) {
        lanes = __ballot_sync(GPCI_ALL_LANES, outcome == kind);
        if (lane == 0)
            counts[kind][warp] = gpci_popcount(lanes);
    }
    const bool any_deferred = __syncthreads_or(outcome == GPCI_SL_DEFERRED);
    if (threadIdx.x < COUNTED) {
        uint64_t total = 0;
        for (const uint32_t count : counts[threadIdx.x])
            total += count;
        uint64_t *tally = &job.tally[threadIdx.x];
        if (total && threadIdx.x == GPCI_SL_DEFERRED)
            first_deferred = GPCI_FETCH_ADD(tally, total, RELAXED);
        else if (total)
            atomicAdd(reinterpret_cast<unsigned long long *>(tally), total);
    }
    if (!any_deferred)
        return;
    __syncthreads();
    if (outcome != GPCI_SL_DEFERRED)
        return;
    uint64_t place = first_deferred + gpci_popcount(lanes & ((1U << lane) - 1));
    for (unsigned earlier = 0; earlier < warp; earlier++)
        place += counts[GPCI_SL_DEFERRED][earlier];
    job.batch.deferred[place] = static_cast<uint32_t>(operation);
}

using kernel = void(gpci_sl_job, uint64_t);
using quiet_kernel = void(gpci::Pass, uint64_t);

template <kernel *KERNEL>
gpc_status launch(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL, gpci_divide_up(count, THREADS), THREADS, 0, *job, count);
}

/* A descent reads the upper levels from the first-level cache, which shared memory would shrink. */
template <unsigned WIDTH, quiet_kernel *GUIDED, quiet_kernel *DESCENDING>
gpc_status launch_search(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci::run_passes(
        handle, *job, WIDTH / 8, count, [&](const gpci::Pass &pass, uint64_t length) {
            return gpci_launch(handle, job->list.descends ? DESCENDING : GUIDED,
                               gpci_divide_up(length, THREADS), THREADS, 0, pass, length);
        });
}

/* Finds gain more from the first-level cache than from the blocks that would fit in its place. */
template <unsigned WIDTH, quiet_kernel *GUIDED, quiet_kernel *DESCENDING>
gpc_status launch_finds(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    GPCI_TRY(gpci_cuda_status(
        handle->device, cudaFuncSetAttribute(GUIDED, cudaFuncAttributePreferredSharedMemoryCarveout,
                                             FINDS_SHARED_PERCENT)));
    return launch_search<WIDTH, GUIDED, DESCENDING>(handle, job, count);
}

/* The scans that each half of a warp runs. */
__host__ __device__ unsigned scan_turns(uint64_t count)
{
    return gpci_min(gpci_divide_up(count, SCANS_A_TURN), SCAN_LANES);
}

template <kernel *KERNEL>
gpc_status launch_scans(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL,
                       gpci_divide_up(count, THREADS / SCAN_LANES * scan_turns(count)), THREADS, 0,
                       *job, count);
}

/* Blocks stride over the items, of which there may be fewer than `count`. */
template <kernel *KERNEL, unsigned BLOCK, unsigned MOST_A_MULTIPROCESSOR = 1 << 10>
gpc_status launch_blocks(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL,
                       gpci_min(count, MOST_A_MULTIPROCESSOR * handle->device->multiprocessors),
                       BLOCK, 0, *job, count);
}

#define KERNEL(name, least_blocks) KERNEL_OF(THREADS, name, least_blocks)
#define QUIET_KERNEL(name, least_blocks)                                                    \
    template <bool FETCH>                                                                   \
    __global__ __launch_bounds__(THREADS, gpci_resident_blocks(THREADS, least_blocks)) void \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci::Pass pass, uint64_t count)
#define KERNEL_OF(threads, name, least_blocks)                                              \
    __global__ __launch_bounds__(threads, gpci_resident_blocks(threads, least_blocks)) void \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci_sl_job job, uint64_t count)

/* clang-format off */
#include "skiplist/gpu_hot.cuh"
#define GPCI_WIDTH 32
#include "skiplist/gpu_batch.cuh"
#include "skiplist/gpu_scan.cuh"
#include "skiplist/gpu_repair.cuh"
#include "skiplist/gpu_errand.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/gpu_batch.cuh"
#include "skiplist/gpu_scan.cuh"
#include "skiplist/gpu_repair.cuh"
#include "skiplist/gpu_errand.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
/* clang-format on */

gpc_status sum(gpci_handle *handle, uint64_t *numbers, uint64_t count, void *scratch,
               uint64_t *scratch_bytes)
{
    size_t bytes = scratch ? *scratch_bytes : 0;
    gpci_forget_cuda_error();
    const cudaError_t error =
        cub::DeviceScan::ExclusiveSum(scratch, bytes, numbers, count, handle->stream);
    *scratch_bytes = bytes;
    return gpci_cuda_status(handle->device, error);
}

} // namespace

const gpci_sl_backend gpci_sl_gpu = {.width32 = &primitives32,
                                     .width64 = &primitives64,
                                     .sum = sum,
                                     .merge_ratio = MERGE_RATIO,
                                     .least_hot_batch = LEAST_HOT_BATCH,
                                     .most_for_a_crew = MOST_FOR_A_CREW};
