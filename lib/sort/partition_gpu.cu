/* A partition's passes on a GPU: a warp for each tile, with its counters in shared memory. */
#include "sort/partition.h"

namespace
{

/* Loads that a lane has in flight. */
constexpr unsigned ROWS = 4;

template <bool WRITES> __global__ void pass(const __grid_constant__ gpci_partition job)
{
    extern __shared__ uint64_t next[];
    uint64_t *offsets = job.offsets + blockIdx.x * job.parts;
    const uint64_t end = gpci_min((blockIdx.x + 1) * job.tile_items, job.arrays.count);
    for (uint64_t part = threadIdx.x; part < job.parts; part += GPCI_WARP)
        next[part] = WRITES ? job.starts[part] + offsets[part] : 0;
    for (uint64_t first = blockIdx.x * job.tile_items; first < end; first += ROWS * GPCI_WARP) {
        uint64_t keys[ROWS];
        uint32_t parts[ROWS];
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            keys[row] = gpci_word_at(job.arrays.keys, job.widths.key,
                                     gpci_min(first + row * GPCI_WARP + threadIdx.x, end - 1));
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            parts[row] = gpci_part_of(&job, job.widths.key, keys[row]);
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            const uint64_t from = first + row * GPCI_WARP + threadIdx.x;
            const unsigned peers =
                __match_any_sync(GPCI_ALL_LANES, from < end ? parts[row] : UINT32_MAX);
            __syncwarp();
            const uint64_t to = next[parts[row]] + gpci_popcount(peers & ((1U << threadIdx.x) - 1));
            __syncwarp();
            if (from < end && peers >> threadIdx.x == 1)
                next[parts[row]] = to + 1;
            if (WRITES && from < end)
                gpci_place_item(&job, job.widths, from, keys[row], to);
        }
    }
    __syncwarp();
    for (uint64_t part = threadIdx.x; !WRITES && part < job.parts; part += GPCI_WARP)
        offsets[part] = next[part];
}

} // namespace

gpc_status gpci_partition_pass_gpu(gpci_handle *handle, const gpci_partition *job, bool writes)
{
    return gpci_launch(handle, writes ? pass<true> : pass<false>, job->tiles, GPCI_WARP,
                       job->parts * sizeof(uint64_t), *job);
}
