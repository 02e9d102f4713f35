/* The small steps between the passes of the GPU's learned sort. A block plans one segment. */
#ifndef GPCI_CDF_PLAN_CUH
#define GPCI_CDF_PLAN_CUH

#include "cdf/tile_sort.cuh"

/* The codes that a segment's knots are taken from: four or more for each. */
constexpr unsigned SEGMENT_SAMPLE = 4 * MAX_CELLS;
template <class Code> using SampleShape = Shape<Code, NoValue, SEGMENT_SAMPLE / THREADS>;

struct Segment {
    uint32_t target; /* where it goes in the output */
    uint32_t count;
    uint32_t first_tile; /* in the second level */
};

/* What the host needs to know before the last pass. A cell is large if it exceeds a tile. */
struct Summary {
    uint32_t pieces;
    uint32_t large_cells;
    uint32_t mixed_cells; /* large ones that may hold more than one code */
    uint32_t mixed_items;
    uint32_t largest_mixed;
};

/* In place of a cell's total once it is planned, unless it is large. */
constexpr uint32_t NOT_LARGE = UINT32_MAX;

struct Plan {
    Level levels[2];
    uint32_t tile;        /* items in a tile */
    uint32_t input_tiles; /* tiles in the first level */
    uint64_t max_code;
    uint64_t seed;
    uint64_t *cell_knots;
    Segment *segments;
    Piece *tiles;  /* what each tile of the second level is made of */
    Piece *pieces; /* what each block of the last pass sorts */
    Piece *mixed;
    Summary *summary;
};

/* Records which of the segment's new tiles start or end in this run: its items [begin, end). */
static __device__ void cut_run(const Plan &plan, const Segment &segment, uint32_t tile,
                               uint32_t begin, uint32_t end)
{
    const unsigned shift = gpci_lowest_bit(plan.tile);
    for (uint32_t first = begin >> shift << shift; first < end; first += plan.tile) {
        Piece &piece = plan.tiles[segment.first_tile + (first >> shift)];
        const uint32_t count = min(segment.count - first, plan.tile);
        if (first >= begin) {
            piece.first_tile = tile;
            piece.first_cell = blockIdx.x;
            piece.end_cell = blockIdx.x + 1;
            piece.skip = first - begin;
            piece.count = count;
        }
        if (first + count <= end)
            piece.end_tile = tile + 1;
    }
}

/* Elements [first, end) of a sample come from the run of `length` items at `source`. */
struct Picks {
    uint32_t first;
    uint32_t end;
    uint32_t source;
    uint32_t length;

    /* Steps of the golden ratio cover a run evenly and fall in with no period of the input. */
    __device__ void write(uint32_t offset, uint32_t step, uint32_t seed, uint32_t *places) const
    {
#pragma unroll 1
        for (uint32_t i = first + offset; i < end; i += step)
            places[i] = source + __umulhi(seed + i * 0x9e3779b9U, length);
    }
};

/* In sorted input a few runs give the whole sample, so the warp shares the work of a long one. */
static __device__ void pick(Picks mine, uint32_t seed, uint32_t *places)
{
    const bool many = mine.end - mine.first > 2 * GPCI_WARP;
    if (!many)
        mine.write(0, 1, seed, places);
    for (uint32_t lanes = __ballot_sync(GPCI_ALL_LANES, many); lanes != 0; lanes &= lanes - 1) {
        const auto of_lane = [&](uint32_t field) {
            return __shfl_sync(GPCI_ALL_LANES, field, static_cast<int>(gpci_lowest_bit(lanes)));
        };
        Picks{of_lane(mine.first), of_lane(mine.end), of_lane(mine.source), of_lane(mine.length)}
            .write(threadIdx.x % GPCI_WARP, GPCI_WARP, seed, places);
    }
}

/* Walks the segment's runs: cuts them into tiles, and picks the places of a sample, from each run
 * in proportion to its length. Ends in a barrier. */
static __device__ void walk_runs(const Plan &plan, const Segment &segment, uint32_t *places)
{
    constexpr unsigned BATCH = 8; /* tiles a thread, so that their reads overlap */
    __shared__ BlockSum<uint32_t> sum;
    const Level &level = plan.levels[0];
    const uint64_t rate = gpci_divide_up(uint64_t{SEGMENT_SAMPLE} << 32, segment.count);
    const auto seed = static_cast<uint32_t>(gpci_scramble(plan.seed + blockIdx.x));
    uint32_t done = 0;
    for (uint32_t first = 0; first < plan.input_tiles; first += BATCH * THREADS) {
        const uint32_t tile = first + BATCH * threadIdx.x;
        uint32_t starts[BATCH];
        uint32_t lengths[BATCH];
        uint32_t mine = 0;
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const bool inside = tile + k < plan.input_tiles;
            starts[k] = inside ? level.start_in_tile(tile + k, blockIdx.x) : 0;
            lengths[k] = inside ? level.start_in_tile(tile + k, blockIdx.x + 1) - starts[k] : 0;
            mine += lengths[k];
        }
        uint32_t total = 0;
        uint32_t begin = done + sum.before(mine, total);
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const uint32_t end = begin + lengths[k];
            if (end > begin)
                cut_run(plan, segment, tile + k, begin, end);
            pick({static_cast<uint32_t>(begin * rate >> 32),
                  static_cast<uint32_t>(end * rate >> 32), (tile + k) * plan.tile + starts[k],
                  lengths[k]},
                 seed, places);
            begin = end;
        }
        done += total;
        __syncthreads();
    }
}

/* The least code that a segment may hold. For one past the last it is one above the greatest code,
 * which may wrap to 0. */
static __device__ uint64_t segment_floor(const Plan &plan, unsigned segment)
{
    if (segment == 0 || segment == gridDim.x)
        return segment == 0 ? 0 : plan.max_code + 1;
    return plan.levels[0].least_code(0, segment, plan.max_code);
}

/* Cuts each segment into tiles, and fits its own knots to a sample of it. */
template <class Code>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    plan_segments(const __grid_constant__ Plan plan)
{
    __shared__ BlockSum<uint64_t> sum;
    __shared__ Segment own;
    using S = SampleShape<Code>;
    auto &sorter = shared_as<TileSorter<S>>();
    uint32_t *places = sorter.stage.map.shifts;

    const uint32_t count = threadIdx.x < gridDim.x ? plan.levels[0].totals[threadIdx.x] : 0;
    const uint64_t tiles = (count + plan.tile - 1) / plan.tile;
    uint64_t total = 0;
    const uint64_t before = sum.before(tiles << 32 | count, total);
    if (threadIdx.x == blockIdx.x)
        plan.segments[blockIdx.x] =
            own = {static_cast<uint32_t>(before), count, static_cast<uint32_t>(before >> 32)};
    __syncthreads();
    const Segment segment = own;
    if (segment.count == 0)
        return;

    sorter.clear();
    walk_runs(plan, segment, places);
    Share<S> sample = {};
    for_each_item<S>(SEGMENT_SAMPLE, [&](unsigned k, unsigned i) {
        sample.load(k, plan.levels[0].codes, nullptr, places[i]);
    });
    sorter.sort(sample, SEGMENT_SAMPLE, static_cast<Code>(segment_floor(plan, blockIdx.x)),
                static_cast<Code>(segment_floor(plan, blockIdx.x + 1) - 1));
    const unsigned depth = plan.levels[1].depth;
    for (unsigned cell = threadIdx.x; cell < 1U << depth; cell += THREADS)
        plan.cell_knots[(blockIdx.x << depth) + cell] =
            sorter.stage.tile.codes[cell * (SEGMENT_SAMPLE >> depth)];
}

/* The same for a cell of this block's segment. */
static __device__ uint64_t cell_floor(const Plan &plan, unsigned cell)
{
    if (cell > 0 && cell < plan.levels[1].cells())
        return plan.levels[1].least_code(blockIdx.x, cell, plan.max_code);
    return segment_floor(plan, blockIdx.x + (cell > 0));
}

/* A large cell is moved to the output by a kernel of its own, and sorted there if it is mixed. */
static __device__ void set_aside(const Plan &plan, Piece &piece, uint32_t *cursors)
{
    cursors[piece.first_cell] = piece.target;
    atomicAdd(&plan.summary->large_cells, 1);
    if (piece.low != piece.high) {
        plan.mixed[atomicAdd(&plan.summary->mixed_cells, 1)] = piece;
        atomicAdd(&plan.summary->mixed_items, piece.count);
        atomicMax(&plan.summary->largest_mixed, piece.count);
    }
    piece.count = 0;
}

/* The end of the longest row of cells from `cell` that fits a tile; at least one cell. */
static __device__ unsigned reach_of(const uint32_t *starts, unsigned cells, unsigned cell,
                                    uint32_t tile)
{
    unsigned end = cell + 1;
    for (unsigned step = cells / 2; step > 0; step /= 2)
        if (end + step <= cells && starts[end + step] - starts[cell] <= tile)
            end += step;
    return end;
}

/* Packs each segment's cells, by their exact sizes, into pieces of at most a tile. */
static __global__ void __launch_bounds__(THREADS) plan_pieces(const __grid_constant__ Plan plan)
{
    __shared__ BlockSum<uint32_t> sum;
    __shared__ uint32_t starts[MAX_CELLS + 1];
    __shared__ uint16_t reach[MAX_CELLS];
    __shared__ uint16_t firsts[MAX_CELLS];
    __shared__ uint32_t piece_count;
    __shared__ uint32_t first_piece;

    const Segment segment = plan.segments[blockIdx.x];
    if (segment.count == 0)
        return;
    const unsigned cells = plan.levels[1].cells();
    uint32_t *totals = plan.levels[1].totals + blockIdx.x * cells;
    uint2 *pair = reinterpret_cast<uint2 *>(totals) + threadIdx.x;
    const uint2 sizes = 2 * threadIdx.x < cells ? *pair : uint2{0, 0};
    uint32_t total = 0;
    starts[2 * threadIdx.x] = sum.before(sizes.x + sizes.y, total);
    starts[2 * threadIdx.x + 1] = starts[2 * threadIdx.x] + sizes.x;
    if (2 * threadIdx.x < cells)
        *pair = uint2{NOT_LARGE, NOT_LARGE};
    if (threadIdx.x == 0)
        starts[MAX_CELLS] = total;
    __syncthreads();
    for (unsigned cell = threadIdx.x; cell < cells; cell += THREADS)
        reach[cell] = static_cast<uint16_t>(reach_of(starts, cells, cell, plan.tile));
    __syncthreads();
    if (threadIdx.x == 0) {
        uint32_t count = 0;
        for (unsigned cell = 0; cell < cells; cell = reach[cell])
            firsts[count++] = static_cast<uint16_t>(cell);
        piece_count = count;
        first_piece = atomicAdd(&plan.summary->pieces, count);
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < piece_count; i += THREADS) {
        Piece piece = {};
        piece.first_tile = segment.first_tile;
        piece.end_tile = segment.first_tile + (segment.count + plan.tile - 1) / plan.tile;
        piece.first_cell = firsts[i];
        piece.end_cell = reach[piece.first_cell];
        piece.count = starts[piece.end_cell] - starts[piece.first_cell];
        piece.target = segment.target + starts[piece.first_cell];
        piece.low = cell_floor(plan, piece.first_cell);
        piece.high = cell_floor(plan, piece.end_cell) - 1;
        if (piece.count > plan.tile)
            set_aside(plan, piece, totals);
        plan.pieces[first_piece + i] = piece;
    }
}

#endif
