/* What a pass of the GPU's learned sort leaves, and how the next one reads it.
 *
 * A pass splits each tile into cells within shared memory and writes it back whole, with a row of
 * a table that says where its cells end. So a cell is a run in each tile, and no pass needs the
 * cells' sizes beforehand. The next pass reads a piece: a tile's worth of such runs, in their
 * order.
 */
#ifndef GPCI_SORT_LEVELS_CUH
#define GPCI_SORT_LEVELS_CUH

#include "sort/tiles.cuh"

namespace gpci::tiles
{

/* What a pass splits by knots of its own: the whole input, or a cell of the pass before. It already
 * lies where it will in the output. */
template <class Code> struct Part {
    uint32_t target;
    uint32_t count;
    uint32_t first_tile; /* in the level's table */
    uint32_t depth;      /* log2 of its cells */
    Code low;            /* bounds on its codes */
    Code high;
};

/* Of the items in cells [first_cell, end_cell) of tiles [first_tile, end_tile), in tile order, the
 * `count` that follow the first `skip`. */
struct alignas(16) Runs {
    uint32_t first_tile;
    uint32_t end_tile;
    uint32_t first_cell;
    uint32_t end_cell;
    uint32_t origin; /* tile t starts t tiles after this place, modulo 2^32 */
    uint32_t skip;
    uint32_t count;
    uint32_t target; /* where they go */
};

/* A tile that a pass splits. */
struct Feed {
    Runs runs;
    uint32_t part;
    uint32_t depth;
};

/* A tile that the last pass sorts. */
template <class Code> struct Piece {
    Runs runs;
    Code low;
    Code high;
    bool is_chunk; /* of a cell that must be merged */
    bool is_lumpy; /* by the look of its knots */
};

/* Each table has rows of MAX_CELLS. */
template <class Code> struct Level {
    gpci_pairs items;
    uint32_t part_count;
    Part<Code> *parts;
    Code *knots;      /* for each part, those that start its cells */
    uint32_t *totals; /* for each part, the items in each cell */
    uint16_t *ends;   /* for each tile, where each cell ends in it */
    Feed *feeds;      /* for each tile; the first level has none */

    __device__ uint32_t start_in_tile(uint32_t tile, unsigned cell) const
    {
        return cell == 0 ? 0 : ends[size_t{tile} * MAX_CELLS + cell - 1];
    }

    /* Cells [first, end) of a part, as yet with no count or target. */
    __device__ Piece<Code> cells_of(uint32_t index, const Part<Code> &part, unsigned first,
                                    unsigned end, uint32_t tile) const
    {
        const Code *own = knots + size_t{index} * MAX_CELLS;
        return {{part.first_tile, part.first_tile + (part.count + tile - 1) / tile, first, end,
                 part.target - part.first_tile * tile, 0, 0, 0},
                first > 0 ? cell_floor(own, first) : part.low,
                end < 1U << part.depth ? cell_floor(own, end) - 1 : part.high,
                false,
                false};
    }
};

/* One of the runs that a later block will gather. It is looked up while this block waits for its
 * own, and then prefetched. */
template <class S> struct LaterRun {
    uint32_t origin = 0;
    uint32_t start = 0;
    uint32_t end = 0;

    __device__ __forceinline__ LaterRun(const Level<typename S::Code> &level, const Runs *runs)
    {
        if (!runs)
            return;
        const Runs all = *runs;
        /* A warp's lanes prefetch in turn, so neighbouring runs go to different warps. */
        const uint32_t tile =
            all.first_tile + threadIdx.x % GPCI_WARP * WARPS + threadIdx.x / GPCI_WARP;
        if (all.count == 0 || tile >= all.end_tile)
            return;
        origin = all.origin + tile * S::TILE;
        start = level.start_in_tile(tile, all.first_cell);
        end = level.start_in_tile(tile, all.end_cell);
    }

    __device__ __forceinline__ void prefetch(const Level<typename S::Code> &level) const
    {
        if (end > start)
            prefetch_items<S>(level.items, origin + start, end - start);
    }
};

/* Finds the run that each item of a piece lies in, without a search. A row is 32 items. */
template <class S> struct RunMap {
    struct alignas(8) Row {
        uint32_t starts; /* a bit for each item, but the first, at which a run starts */
        uint32_t first_run;
    };
    Row rows[S::TILE / GPCI_WARP];
    uint32_t shifts[S::TILE]; /* for each run: from an item's index to its place in the level */
    Sum<uint32_t> sum;

    __device__ __forceinline__ void mark(unsigned run, unsigned begin, unsigned end)
    {
        if (begin % GPCI_WARP != 0)
            atomicOr(&rows[begin / GPCI_WARP].starts, 1U << begin % GPCI_WARP);
#pragma unroll 1
        for (unsigned row = (begin + GPCI_WARP - 1) / GPCI_WARP; row * GPCI_WARP < end; row++)
            rows[row].first_run = run;
    }

    /* Ends in a barrier. */
    __device__ __forceinline__ void build(const Level<typename S::Code> &level, const Runs &runs)
    {
        if (threadIdx.x < S::TILE / GPCI_WARP)
            rows[threadIdx.x].starts = 0;
        uint32_t done = 0; /* runs in the upper 16 bits, their items in the lower */
        for (uint32_t first = runs.first_tile; first < runs.end_tile; first += THREADS) {
            const uint32_t tile = first + threadIdx.x;
            const bool inside = tile < runs.end_tile;
            const uint32_t start = inside ? level.start_in_tile(tile, runs.first_cell) : 0;
            const uint32_t length = inside ? level.start_in_tile(tile, runs.end_cell) - start : 0;
            uint32_t total = 0;
            const uint32_t before = done + sum.before(length ? length | 1U << 16 : 0, total);
            if (length) {
                const uint32_t begin = before & UINT16_MAX;
                shifts[before >> 16] = runs.origin + tile * S::TILE + start - begin + runs.skip;
                mark(before >> 16, max(begin, runs.skip) - runs.skip,
                     min(begin + length - runs.skip, runs.count));
            }
            done += total;
            __syncthreads();
        }
    }

    /* Loads this thread's share of the runs. The map's memory is free after the next barrier. */
    __device__ __forceinline__ void gather(const Level<typename S::Code> &level, const Runs &runs,
                                           const Runs *later, Share<S> &mine)
    {
        const LaterRun<S> next(level, later);
        build(level, runs);
        const uint32_t lanes_so_far = (2U << threadIdx.x % GPCI_WARP) - 1;
        const Row *own_rows = rows + threadIdx.x / GPCI_WARP * S::ITEMS;
        for_each_item<S>(runs.count, [&](unsigned k, unsigned i) {
            const Row row = own_rows[k];
            const uint32_t run = row.first_run + __popc(row.starts & lanes_so_far);
            mine.load(k, level.items.keys, level.items.values, shifts[run] + i);
        });
        next.prefetch(level);
    }
};

} // namespace gpci::tiles

#endif
