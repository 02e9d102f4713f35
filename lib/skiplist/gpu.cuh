/* What gpu.cu, pass/pass_gpu.cu and write/fused_gpu.cu share. */
#ifndef GPCI_SKIPLIST_GPU_CUH
#define GPCI_SKIPLIST_GPU_CUH

#include "core/mailbox.cuh"
#include "core/overlap.cuh"
#include "core/search_tree.cuh"
#include "core/totals.cuh"
#include "skiplist/items.h"

#include <type_traits>

/* As in gpci_sl_steps, for either width. */
gpc_status gpci_sl_pass_gpu(gpci_handle *handle, const gpci_sl_map *map, const gpci_sl_batch *batch,
                            uint64_t count, gpci_sl_pass kind);
gpc_status gpci_sl_run_fused(gpci_handle *handle, gpci_sl_writer *writer);

/* All measured on an H100 with 2^24 keys. */
constexpr unsigned THREADS = GPCI_SL_LEAF_THREADS;
constexpr unsigned REBUILD_THREADS = 256;
/* Two blocks of these have the registers that a search needs. */
template <class Word> constexpr unsigned PASS_THREADS = sizeof(Word) == 4 ? 448 : 384;
/* Inserts are left to a rebuild if their warp sends more than the first number to one leaf, or more
 * than the second to leaves that they share. */
constexpr unsigned CROWD_AT_A_LEAF = 4;
constexpr unsigned CROWD_IN_A_WARP = 24;

#define KERNEL(threads, least_blocks) \
    static __global__ __launch_bounds__(threads, gpci_resident_blocks(threads, least_blocks)) void

/* The sum of the numbers get(i) from `begin` up to `end`, for every thread of a block. */
template <unsigned BLOCK, class Get>
__device__ __forceinline__ uint64_t sum_of(Get get, uint64_t begin, uint64_t end)
{
    __shared__ gpci::BlockSum<uint64_t, BLOCK / GPCI_WARP> sum;
    uint64_t mine = 0, all = 0;
#pragma unroll 8
    for (uint64_t i = begin + threadIdx.x; i < end; i += BLOCK)
        mine += get(i);
    sum.before(mine, all);
    __syncthreads();
    return all;
}

/* clang-format off */
#include "skiplist/pass/hot.cuh"
#include "skiplist/pass/loads.cuh"
#include "skiplist/pass/outcomes.cuh"
#include "skiplist/pass/top.cuh"
#define GPCI_WIDTH 32
#include "skiplist/pass/pass.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/pass/pass.cuh"
#undef GPCI_WIDTH
/* clang-format on */

#endif
