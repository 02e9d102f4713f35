/* The last pass of the GPU's learned sort: a block sorts one piece into the output. */
#ifndef GPCI_CDF_FINISH_CUH
#define GPCI_CDF_FINISH_CUH

#include "cdf/plan.cuh"

struct Output {
    void *keys;
    void *values;
    gpci_coding coding;
};

/* For a large cell, which is in the output already: a bitonic network in place. Its exchanges all
 * point one way, so the missing items beyond `count` never move. */
template <class S>
__device__ __noinline__ void sort_large(uint32_t target, uint32_t count, Output out)
{
    for (uint32_t size = 2; size / 2 < count; size *= 2) {
        for (uint32_t gap = size / 2; gap > 0; gap /= 2) {
            for (uint32_t i = threadIdx.x; i + (i & -gap) < count; i += THREADS) {
                const uint32_t low = i + (i & -gap);
                const uint32_t high = low ^ (gap == size / 2 ? size - 1 : gap);
                if (high >= count)
                    continue;
                Items<S, 2> pair;
                pair.load(0, out.keys, out.values, target + low);
                pair.load(1, out.keys, out.values, target + high);
                if (encode(out.coding, pair.codes[0]) > encode(out.coding, pair.codes[1])) {
                    pair.store(1, out.keys, out.values, target + low);
                    pair.store(0, out.keys, out.values, target + high);
                }
            }
            __syncthreads();
        }
    }
}

/* The slow large cells come first, so that the other blocks hide them. */
template <class S>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    finish(Level from, const Piece *mixed, uint32_t mixed_count, const Piece *pieces, Output out)
{
    using Code = typename S::Code;
    if (blockIdx.x < mixed_count) {
        sort_large<S>(mixed[blockIdx.x].target, mixed[blockIdx.x].count, out);
        return;
    }
    auto &sorter = shared_as<TileSorter<S>>();
    Piece piece = pieces[blockIdx.x - mixed_count];
    if (piece.count == 0)
        return;
    piece.skip = 0;
    Share<S> mine = {};
    sorter.clear();
    sorter.stage.map.gather(from, piece, mine);
    sorter.sort(mine, piece.count, static_cast<Code>(piece.low), static_cast<Code>(piece.high));
    sorter.stage.write(piece.count, out.keys, out.values, piece.target, out.coding);
}

/* A block moves the runs of large cells from one tile to the output. Their totals have become
 * cursors there. */
template <class S>
__global__ void __launch_bounds__(THREADS) move_large(Level from, const Piece *tiles, Output out)
{
    constexpr unsigned BATCH = 4; /* loads in flight */
    struct Move {
        uint32_t source;
        uint32_t target;
        uint32_t length;
    };
    __shared__ Move moves[MAX_CELLS];
    __shared__ unsigned move_count;
    if (tiles[blockIdx.x].count == 0)
        return;
    if (threadIdx.x == 0)
        move_count = 0;
    __syncthreads();
    uint32_t *cursors = from.totals + tiles[blockIdx.x].first_cell * from.cells();
    for (unsigned cell = threadIdx.x; cell < from.cells(); cell += THREADS) {
        if (GPCI_LOAD(&cursors[cell], RELAXED) == NOT_LARGE)
            continue;
        const uint32_t start = from.start_in_tile(blockIdx.x, cell);
        const uint32_t length = from.start_in_tile(blockIdx.x, cell + 1) - start;
        if (length > 0)
            moves[atomicAdd(&move_count, 1)] = {blockIdx.x * S::TILE + start,
                                                atomicAdd(&cursors[cell], length), length};
    }
    __syncthreads();
    for (unsigned m = 0; m < move_count; m++) {
        const Move move = moves[m];
        for (unsigned i = threadIdx.x; i < move.length; i += BATCH * THREADS) {
            Items<S, BATCH> batch;
#pragma unroll
            for (unsigned k = 0; k < BATCH; k++)
                if (i + k * THREADS < move.length)
                    batch.load(k, from.codes, from.values, move.source + i + k * THREADS);
#pragma unroll
            for (unsigned k = 0; k < BATCH; k++)
                if (i + k * THREADS < move.length)
                    batch.store(k, out.keys, out.values, move.target + i + k * THREADS, out.coding);
        }
    }
}

#endif
