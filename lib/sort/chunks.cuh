/* A stretch that is too long for a tile, and that no knots have split, is sorted in chunks of a
 * tile, which are then merged. The device keeps the list of them, so the host never waits. */
#ifndef GPCI_SORT_CHUNKS_CUH
#define GPCI_SORT_CHUNKS_CUH

#include "core/overlap.cuh"
#include "sort/methods.h"

namespace gpci
{

struct Chunk {
    uint32_t target; /* of the whole stretch */
    uint32_t count;
    uint32_t offset; /* of this chunk in it */
};

/* It starts as zeros. */
struct Agenda {
    uint32_t pieces;
    uint32_t large_cells;
    uint32_t chunks;
    uint32_t rounds;
    uint32_t merges_begun;
    uint32_t merges_ended;
};

/* An even number, so that the last round ends where the first began. */
static __device__ inline unsigned rounds_for(uint32_t count, uint32_t tile)
{
    return (gpci_log2((count - 1) / tile) + 2) / 2 * 2;
}

/* A whole warp lists the chunks of a stretch that is longer than a tile. */
static __device__ inline void list_chunks(Agenda *agenda, Chunk *chunks, uint32_t target,
                                          uint32_t count, uint32_t tile)
{
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint32_t number = (count + tile - 1) / tile;
    uint32_t first = 0;
    if (lane == 0) {
        first = atomicAdd(&agenda->chunks, number);
        atomicMax(&agenda->rounds, rounds_for(count, tile));
    }
    first = __shfl_sync(GPCI_ALL_LANES, first, 0);
    for (uint32_t i = lane; i < number; i += GPCI_WARP)
        chunks[first + i] = {target, count, i * tile};
}

static inline uint64_t most_chunks(uint64_t count, uint32_t tile)
{
    return 2 * (count / tile);
}

/* The sorted chunks are in the room, and the result goes to the job's output. */
gpc_status merge_chunks(gpci_handle *handle, const gpci_sort_job &job, gpci_pairs room,
                        gpci_pairs spare, uint32_t tile, Agenda *agenda, const Chunk *chunks);

} // namespace gpci

#endif
