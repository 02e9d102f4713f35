/* The small steps before each split of the GPU's learned sort: its parts, their knots and their
 * tiles. */
#ifndef GPCI_SORT_PLAN_CUH
#define GPCI_SORT_PLAN_CUH

#include "sort/chunks.cuh"
#include "sort/ranking.cuh"
#include "sort/tile_sort.cuh"

namespace gpci::tiles
{

/* With this many keys of the sample in each, a cell is seldom thrice the mean. */
constexpr unsigned SAMPLE_PER_CELL = 16;

/* The depth that gives a part at least 2.8 cells for each tile. */
GPCI_INLINE unsigned depth_for(uint64_t count, uint32_t tile)
{
    return gpci_log2(count * 14 / 5 / tile | 1) + 1;
}

/* Makes the whole input the first level's one part. A warp ranks one key of the sample. */
template <class Code>
__global__ void __launch_bounds__(RANK_THREADS)
    plan_input(gpci_sort_job job, const uint64_t *live, unsigned depth, unsigned sample_size,
               Level<Code> first, Agenda *agenda)
{
    gpci_await_earlier();
    const auto count = static_cast<uint32_t>(gpci_live_count(job.count, live));
    if (gpci_thread_index() < MAX_CELLS)
        first.totals[threadIdx.x] = 0;
    if (gpci_thread_index() == 0) {
        *agenda = {};
        first.parts[0] = {0, count, 0, depth, 0, ~Code{0}};
    }
    const Code *keys = share_keys<Code>(sample_size, [&](unsigned i) -> Code {
        if (job.sample)
            return encode(
                job.from.pairs.coding,
                static_cast<const Code *>(job.sample)[i * (GPCI_SORT_SAMPLE / sample_size)]);
        const uint64_t position = gpci_sample_position(count, sample_size, job.seed, i);
        return count ? Ties<Code>(job.from).least(load_key<Code>(job.from.pairs, position)) : 0;
    });
    const auto index = static_cast<unsigned>(gpci_thread_index() / GPCI_WARP);
    const unsigned rank = warp_rank(keys, sample_size, index);
    const unsigned stride = sample_size >> depth;
    if (threadIdx.x % GPCI_WARP == 0 && rank % stride == 0)
        first.knots[rank / stride] = keys[index];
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
static __device__ inline void pick(Picks mine, uint32_t seed, uint32_t *places)
{
    const bool many = mine.end - mine.first > GPCI_WARP;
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

/* Records which tiles of the whole start or end in its items [begin, end), the run of tile `from`.
 */
template <class Cut>
__device__ void cut_run(const Runs &whole, uint32_t tile, uint32_t from, uint32_t begin,
                        uint32_t end, Cut *cuts)
{
    for (uint32_t first = begin & ~(tile - 1); first < end; first += tile) {
        Runs &runs = cuts[first >> gpci_lowest_bit(tile)].runs;
        if (first >= begin) {
            runs.first_tile = from;
            runs.skip = first - begin;
        }
        if (min(first + tile, whole.count) <= end)
            runs.end_tile = from + 1;
    }
}

/* A block cuts the runs of one cell into tiles, each a copy of `whole` but for its own runs. Every
 * warp calls visit(place, begin, end) for the cell's items [begin, end), with all its lanes. Ends
 * in a barrier. */
template <class Code, class Cut, class Visit>
__device__ void cut_into_tiles(const Level<Code> &level, const Cut &whole, uint32_t tile, Cut *cuts,
                               Visit visit)
{
    constexpr unsigned BATCH = 8; /* tiles a thread, so that their reads overlap */
    __shared__ Sum<uint32_t> sum;
    const Runs &all = whole.runs;
    for (uint32_t i = threadIdx.x; i < (all.count + tile - 1) / tile; i += THREADS) {
        Cut cut = whole;
        cut.runs.target += i * tile;
        cut.runs.count = min(all.count - i * tile, tile);
        cuts[i] = cut;
    }
    const unsigned batch = min(BATCH, (all.end_tile - all.first_tile + THREADS - 1) / THREADS);
    uint32_t done = 0;
    for (uint32_t first = all.first_tile; first < all.end_tile; first += batch * THREADS) {
        const uint32_t from = first + batch * threadIdx.x;
        uint32_t starts[BATCH];
        uint32_t lengths[BATCH];
        uint32_t mine = 0;
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const bool inside = k < batch && from + k < all.end_tile;
            starts[k] = inside ? level.start_in_tile(from + k, all.first_cell) : 0;
            lengths[k] = inside ? level.start_in_tile(from + k, all.end_cell) - starts[k] : 0;
            mine += lengths[k];
        }
        uint32_t total = 0;
        uint32_t begin = done + sum.before(mine, total);
#pragma unroll
        for (unsigned k = 0; k < BATCH; k++) {
            const uint32_t end = begin + lengths[k];
            if (end > begin)
                cut_run(all, tile, from + k, begin, end, cuts);
            if (k < batch)
                visit(all.origin + (from + k) * tile + starts[k], begin, end);
            begin = end;
        }
        done += total;
        __syncthreads();
    }
}

/* A block makes one cell of a level a part of the next, and fits its knots to a sample from each
 * run in proportion to its length. With a `depth` of 0, each part gets the depth that its size asks
 * for. */
template <class Code>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    plan_parts(const __grid_constant__ Level<Code> from, const __grid_constant__ Level<Code> to,
               unsigned depth, uint32_t tile, uint64_t seed)
{
    gpci_await_earlier();
    using S = typename ShapeHere<Item<Code, NoValue>>::Sample;
    auto &slots = shared_as<Slots<S>>();
    const unsigned cells = to.part_count / from.part_count;
    const uint32_t parent = blockIdx.x / cells;
    const unsigned cell = blockIdx.x % cells;
    const uint32_t *totals = from.totals + size_t{parent} * MAX_CELLS;
    const Part<Code> above = from.parts[parent];
    Piece<Code> whole = from.cells_of(parent, above, cell, cell + 1, tile);
    Runs &runs = whole.runs;
    runs.count = totals[cell];
    uint64_t before = 0;
    slots.sum.before(threadIdx.x < cell ? totals[threadIdx.x] : 0, before);
    runs.target = above.target + static_cast<uint32_t>(before);

    /* Each part has a row to spare, so that its first follows from its place alone. */
    const uint32_t first_tile = runs.target / tile + blockIdx.x;
    depth = depth                     ? depth
            : whole.low == whole.high ? 1
                                      : min(depth_for(runs.count, tile), MAX_DEPTH);
    if (threadIdx.x == 0) {
        to.parts[blockIdx.x] = {runs.target, runs.count, first_tile, depth, whole.low, whole.high};
        to.feeds[(runs.target + runs.count) / tile + blockIdx.x].runs.count = 0;
    }
    to.totals[size_t{blockIdx.x} * MAX_CELLS + threadIdx.x] = 0;
    Code *knots = to.knots + size_t{blockIdx.x} * MAX_CELLS;
    if (runs.count == 0) {
        knots[threadIdx.x] = 0;
        return;
    }
    const unsigned size = min(SAMPLE_PER_CELL << depth, S::TILE);
    clear_for_sort(slots, size);
    __syncthreads();

    const uint64_t rate = gpci_divide_up(uint64_t{size} << 32, runs.count);
    const auto own_seed = static_cast<uint32_t>(gpci_scramble(seed + blockIdx.x));
    uint32_t *places = slots.map.shifts;
    cut_into_tiles(from, Feed{runs, blockIdx.x, depth}, tile, to.feeds + first_tile,
                   [&](uint32_t place, uint32_t begin, uint32_t end) {
                       pick({static_cast<uint32_t>(begin * rate >> 32),
                             static_cast<uint32_t>(end * rate >> 32), place, end - begin},
                            own_seed, places);
                   });
    Share<S> sample = {};
    for_each_item<S>(
        size, [&](unsigned k, unsigned i) { sample.load(k, from.items.keys, nullptr, places[i]); });
    const Order order = sort_by_line(slots, sample, size, whole.low, whole.high);
    const unsigned spacing = gpci_lowest_bit(size) - depth;
    slots.for_each_in_order(order, 0, size, [&](unsigned rank, Code code, unsigned) {
        if (rank >> spacing << spacing == rank)
            knots[rank >> spacing] = code;
    });
}

} // namespace gpci::tiles

#endif
