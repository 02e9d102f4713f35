/* Quantiles in four launches, whatever the items: sort a sample, count the items in the cells
 * between its knots, keep those of the cells that hold a target, and search them with a block for
 * each share. A short row needs only that search. */
#include "core/overlap.cuh"
#include "core/search_tree.cuh"
#include "select/lanes.cuh"
#include "select/narrow.h"
#include "sort/ranking.cuh"
#include "sort/seed.h"

using namespace gpci;

namespace
{

/* Tuned on an H200. */
constexpr unsigned DEPTH = 11, CELLS = 1U << DEPTH;
constexpr unsigned THREADS = 512, BLOCKS_EACH = 2;
constexpr unsigned WARPS = THREADS / GPCI_WARP;
constexpr unsigned BIN_BITS = 11;
/* So few items are ranked, each by some lanes. */
constexpr unsigned FEW = 128;
template <class Code> constexpr unsigned BATCH = 64 / sizeof(Code);
template <class Code> constexpr unsigned TILE = THREADS * BATCH<Code>;
/* A target's cell has twice the mean size, on average. The kept items overflow a room of so many
 * mean cells less than once in a million times, which costs only time. */
constexpr unsigned SPARE_CELLS = 32, CELLS_FOR_EACH_SHARE = 3;

/* The kept items lie in the order of their cells. A cell of one code keeps none. */
template <class Code> struct Cell {
    Code low;
    Code high;
    uint32_t rank; /* of its target, among its items */
    uint32_t size;
    uint32_t start; /* among the kept ones */
};

template <class Code> struct Range {
    Code low;
    Code span;
    uint32_t next; /* place for one of its items */
};

/* What the launches learn of a row. */
template <class Code> struct Table {
    Code knots[CELLS];
    uint32_t sizes[CELLS];
    uint32_t nulls;
    uint32_t arrived;
    gpci_row_counts counts;
    bool overflows;
    uint32_t range_count;
    Range<Code> ranges[GPCI_MOST_TARGETS];
    Cell<Code> targets[GPCI_MOST_TARGETS];
};

template <class Code> struct Plan {
    Table<Code> *tables; /* NULL if the rows are searched whole */
    gpci_column kept;    /* of codes */
    uint32_t room;       /* in that, for each row */
    uint32_t tiles;      /* in a row */
    unsigned parts;      /* blocks that count a row */
    /* No later code is counted, and so no null. A number that ranks after all those is ABSENT. */
    Code last;
};

template <class Code>
__global__ void __launch_bounds__(RANK_THREADS)
    sample_kernel(const __grid_constant__ gpci_rows rows, Table<Code> *tables, Code last,
                  uint64_t seed)
{
    gpci_await_earlier();
    const auto warp = static_cast<unsigned>(gpci_thread_index() / GPCI_WARP);
    const unsigned row = warp / CELLS, index = warp % CELLS;
    const Code *codes = share_keys<Code>(CELLS, [&](unsigned i) {
        const uint64_t position =
            row * rows.length + gpci_sample_position(rows.length, CELLS, seed + row, i);
        const auto item = static_cast<Code>(gpci_item_at(&rows.items, position));
        return gpci_is_null(&rows.items, position)
                   ? last
                   : min(Reader<Code>{rows.items}.code_of(item), last);
    });
    const unsigned rank = warp_rank(codes, CELLS, index);
    if (threadIdx.x % GPCI_WARP > 0)
        return;
    Table<Code> &table = tables[row];
    table.knots[rank] = codes[index];
    table.sizes[index] = 0;
    if (index == 0)
        table.nulls = table.arrived = 0;
}

template <class Code>
__device__ __forceinline__ Batch<Code, BATCH<Code>> read_tile(const gpci_rows &rows, uint64_t row,
                                                              uint32_t tile)
{
    const uint64_t start = row * rows.length;
    return read_batch<Code, BATCH<Code>>(rows.items,
                                         start + uint64_t{tile} * TILE<Code> + threadIdx.x, THREADS,
                                         start + rows.length);
}

/* A block finds each target's cell, and lists the ranges to keep. `before` is shared memory. */
template <class Code>
__device__ __noinline__ void place_targets(const gpci_quantile_job &job, const Plan<Code> &plan,
                                           Table<Code> &table, uint32_t *before)
{
    constexpr unsigned EACH = CELLS / THREADS;
    __shared__ BlockSum<uint32_t, WARPS> sum;
    __shared__ BlockSum<uint64_t, WARPS> kept_sum;
    __shared__ uint16_t keepers[CELLS]; /* whether the cell is kept, and then its range */
    __shared__ uint32_t starts[CELLS];
    uint32_t sizes[EACH], mine = 0, total = 0;
    const uint32_t nulls = __ldcg(&table.nulls);
#pragma unroll
    for (unsigned i = 0; i < EACH; i++)
        mine += sizes[i] = __ldcg(&table.sizes[threadIdx.x * EACH + i]);
    mine = sum.before(mine, total);
#pragma unroll
    for (unsigned i = 0; i < EACH; mine += sizes[i++]) {
        before[threadIdx.x * EACH + i] = mine;
        keepers[threadIdx.x * EACH + i] = 0;
    }
    __syncthreads();

    gpci_row_counts counts = {job.rows.length - nulls, 0};
    counts.numbers = numbers_among<Code>(counts.present, total, job.greatest);
    const bool has_target = threadIdx.x < job.share_count * gpci_targets_of_share(&job);
    const uint64_t rank = has_target && gpci_has_quantiles(counts, job.nans)
                              ? gpci_target_rank(&job, threadIdx.x, counts.numbers)
                              : total;
    Cell<Code> target = {ABSENT<Code>, ABSENT<Code>, 0, 1, 0};
    unsigned cell = 0;
    if (rank < total) {
        for (unsigned step = CELLS / 2; step > 0; step /= 2)
            cell += before[cell + step] <= rank ? step : 0;
        const bool is_last = cell == CELLS - 1;
        target = {cell > 0 ? cell_floor(table.knots, cell) : 0,
                  is_last ? plan.last : cell_floor(table.knots, cell + 1) - 1,
                  static_cast<uint32_t>(rank) - before[cell],
                  (is_last ? total : before[cell + 1]) - before[cell], 0};
        keepers[cell] = target.low < target.high;
    }
    __syncthreads();

    uint64_t kept = 0, all_kept = 0; /* ranges in the upper half, and their items in the lower */
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        sizes[i] = keepers[threadIdx.x * EACH + i] ? sizes[i] : 0;
        kept += uint64_t{sizes[i] > 0} << 32 | sizes[i];
    }
    kept = kept_sum.before(kept, all_kept);
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        keepers[threadIdx.x * EACH + i] = static_cast<uint16_t>(kept >> 32);
        starts[threadIdx.x * EACH + i] = static_cast<uint32_t>(kept);
        kept += uint64_t{sizes[i] > 0} << 32 | sizes[i];
    }
    __syncthreads();

    target.start = rank < total ? starts[cell] : static_cast<uint32_t>(all_kept);
    if (has_target)
        table.targets[threadIdx.x] = target;
    if (target.low < target.high)
        table.ranges[keepers[cell]] = {target.low, target.high - target.low, target.start};
    if (threadIdx.x > 0)
        return;
    table.counts = counts;
    table.overflows = static_cast<uint32_t>(all_kept) > plan.room;
    table.range_count = table.overflows ? 0 : static_cast<uint32_t>(all_kept >> 32);
}

template <class Code>
__global__ void __launch_bounds__(THREADS, BLOCKS_EACH)
    count_kernel(const __grid_constant__ gpci_quantile_job job,
                 const __grid_constant__ Plan<Code> plan)
{
    gpci_await_earlier();
    __shared__ SearchTree<Code, DEPTH> tree;
    __shared__ uint32_t sizes[CELLS];
    const unsigned row = blockIdx.x / plan.parts;
    Table<Code> &table = plan.tables[row];
#pragma unroll
    for (unsigned i = 0, cell = threadIdx.x; i < CELLS / THREADS; i++, cell += THREADS) {
        tree.plant(cell, DEPTH, cell_floor(table.knots, cell));
        sizes[cell] = 0;
    }
    __syncthreads();
    unsigned nulls = 0;
    for (uint32_t tile = blockIdx.x % plan.parts; tile < plan.tiles; tile += plan.parts) {
        const auto batch = read_tile<Code>(job.rows, row, tile);
        uint32_t cells[BATCH<Code>];
        tree.classify(DEPTH, batch.codes, cells);
#pragma unroll
        for (unsigned i = 0; i < BATCH<Code>; i++)
            if (batch.codes[i] <= plan.last)
                atomicAdd(&sizes[cells[i]], 1);
        nulls += batch.nulls;
    }
    nulls = Lanes{}.sum(nulls);
    if (nulls && threadIdx.x % GPCI_WARP == 0)
        atomicAdd(&table.nulls, nulls);
    __syncthreads();
    for (unsigned cell = threadIdx.x; cell < CELLS; cell += THREADS)
        if (sizes[cell])
            atomicAdd(&table.sizes[cell], sizes[cell]);
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(&table.arrived, 1) == plan.parts - 1;
        __threadfence();
    }
    if (__syncthreads_or(is_last))
        place_targets(job, plan, table, sizes);
}

/* A block takes a tile, and asks each range for room once. */
template <class Code>
__global__ void __launch_bounds__(THREADS, BLOCKS_EACH)
    keep_kernel(const __grid_constant__ gpci_rows rows, const __grid_constant__ Plan<Code> plan)
{
    gpci_await_earlier();
    __shared__ SearchTree<Code, GPCI_TARGET_BITS> tree;
    __shared__ Code lows[GPCI_MOST_TARGETS], spans[GPCI_MOST_TARGETS];
    __shared__ uint32_t places[GPCI_MOST_TARGETS];
    const unsigned row = blockIdx.x / plan.tiles, me = threadIdx.x;
    Table<Code> &table = plan.tables[row];
    const unsigned count = table.range_count, depth = max(gpci_log2_up(count), 1U);
    const auto batch = read_tile<Code>(rows, row, blockIdx.x % plan.tiles);
    if (count == 0)
        return;
    if (me >> depth == 0) {
        const Range<Code> &range = table.ranges[min(me, count - 1)];
        tree.plant(me, depth, me < count ? range.low : ABSENT<Code>);
        lows[me] = range.low;
        spans[me] = range.span;
        places[me] = 0;
    }
    __syncthreads();
    constexpr unsigned NONE = UINT32_MAX;
    uint32_t turns[BATCH<Code>]; /* above each item's range */
    tree.classify(depth, batch.codes, turns);
#pragma unroll
    for (unsigned i = 0; i < BATCH<Code>; i++) {
        const unsigned range = turns[i];
        turns[i] = batch.codes[i] - lows[range] <= spans[range]
                       ? atomicAdd(&places[range], 1) * GPCI_MOST_TARGETS + range
                       : NONE;
    }
    __syncthreads();
    if (me < count && places[me])
        places[me] = atomicAdd(&table.ranges[me].next, places[me]);
    __syncthreads();
    Code *kept = reinterpret_cast<Code *>(plan.kept.data) + uint64_t{row} * plan.room;
#pragma unroll
    for (unsigned i = 0; i < BATCH<Code>; i++)
        if (turns[i] != NONE)
            kept[places[turns[i] % GPCI_MOST_TARGETS] + turns[i] / GPCI_MOST_TARGETS] =
                batch.codes[i];
}

/* A block narrows the range of one share's lower target until it holds one code or few items. The
 * higher target is the next item. */
template <class Code> struct Searcher {
    const gpci_column *source;
    uint64_t begin;
    uint64_t end;
    Cell<Code> target;

    /* Returns the thread's nulls. */
    template <class Use> __device__ __forceinline__ unsigned for_each_code(Use use) const
    {
        unsigned nulls = 0;
        for (uint64_t first = begin + threadIdx.x; first < end; first += TILE<Code>) {
            const auto batch = read_batch<Code, BATCH<Code>>(*source, first, THREADS, end);
            nulls += batch.nulls;
#pragma unroll
            for (const Code code : batch.codes)
                use(code);
        }
        return nulls;
    }

    /* Counts the range's items in bins. rank_among(nulls, items) gives the target's rank. If that
     * is not among them, the target is ABSENT. */
    template <class Rank> __device__ __forceinline__ void narrow(Rank rank_among)
    {
        static_assert(4 * THREADS == 1U << BIN_BITS);
        __shared__ uint4 bins[THREADS];
        __shared__ Code leasts[WARPS], mosts[WARPS];
        __shared__ BlockSum<uint64_t, WARPS> sum;
        __shared__ Cell<Code> narrowed;
        bins[threadIdx.x] = {};
        __syncthreads();
        const Code span = target.high - target.low;
        const unsigned shift = bin_shift(span, BIN_BITS);
        Code least = ABSENT<Code>, most = 0;
        const uint64_t nulls = for_each_code([&](Code code) {
            if (code - target.low > span)
                return;
            atomicAdd(&bins->x + ((code - target.low) >> shift), 1);
            least = min(least, code);
            most = max(most, code);
        });
        least = Lanes{}.least(least);
        most = Lanes{}.most(most);
        if (threadIdx.x % GPCI_WARP == 0)
            leasts[threadIdx.x / GPCI_WARP] = least, mosts[threadIdx.x / GPCI_WARP] = most;
        __syncthreads();
        const uint4 own = bins[threadIdx.x];
        const uint32_t size = own.x + own.y + own.z + own.w;
        uint64_t all = 0;
        const auto before = static_cast<uint32_t>(sum.before(nulls << 32 | size, all));
        uint32_t rank = rank_among(static_cast<uint32_t>(all >> 32), static_cast<uint32_t>(all));
        if (rank >= static_cast<uint32_t>(all)) {
            target = {ABSENT<Code>, ABSENT<Code>, 0, UINT32_MAX, 0};
            return;
        }
        least = Lanes{}.least(leasts[threadIdx.x % WARPS]);
        most = Lanes{}.most(mosts[threadIdx.x % WARPS]);
        rank -= before;
        if (rank < size) {
            const uint32_t *bin = &bins[threadIdx.x].x;
            while (rank >= *bin)
                rank -= *bin++;
            Target range = {target.low, target.high, 0, 0};
            narrow_to_bin<Code>(range, bin - &bins->x, BIN_BITS, least, most + 1);
            narrowed = {static_cast<Code>(range.low), static_cast<Code>(range.high), rank, *bin, 0};
        }
        __syncthreads();
        target = narrowed;
    }

    /* Writes the target's code and the next to `found`, which is shared. `later` is the least code
     * beyond the source. */
    __device__ __forceinline__ void finish(bool wants_next, Code later, Code (&found)[2]) const
    {
        __shared__ Code few[FEW];
        __shared__ unsigned count;
        const bool is_known = target.low == target.high;
        const bool ends_range = target.rank + 1 == target.size;
        if (threadIdx.x == 0) {
            count = 0;
            found[0] = target.low;
            found[1] = ends_range ? later : target.low;
        }
        __syncthreads();
        if (is_known && !(wants_next && ends_range))
            return;
        Code above = ABSENT<Code>;
        for_each_code([&](Code code) {
            if (code > target.high)
                above = min(above, code);
            else if (code >= target.low && !is_known)
                few[atomicAdd(&count, 1) % FEW] = code;
        });
        above = Lanes{}.least(above);
        if (ends_range && threadIdx.x % GPCI_WARP == 0)
            atomicMin(&found[1], above);
        __syncthreads();
        constexpr unsigned LANES = THREADS / FEW;
        const unsigned index = threadIdx.x / LANES, size = min(count, FEW);
        unsigned rank = 0;
        for (unsigned other = threadIdx.x % LANES; other < size && index < size; other += LANES)
            rank += other < index ? few[other] <= few[index] : few[other] < few[index];
        rank = Lanes{LANES}.sum(rank) - target.rank;
        if (index < size && rank < 2 && threadIdx.x % LANES == 0)
            found[rank] = few[index];
        __syncthreads();
    }
};

template <class Code>
__global__ void __launch_bounds__(THREADS)
    search_kernel(const __grid_constant__ gpci_quantile_job job,
                  const __grid_constant__ Plan<Code> plan)
{
    gpci_await_earlier();
    __shared__ Code found[2];
    const unsigned row = blockIdx.x / job.share_count, share = blockIdx.x % job.share_count;
    Searcher<Code> block = {&job.rows.items,
                            row * job.rows.length,
                            (row + 1) * job.rows.length,
                            {0, plan.last, 0, UINT32_MAX, 0}};
    Cell<Code> &target = block.target;
    Code later = ABSENT<Code>;
    gpci_row_counts counts = {};
    bool wants_next = false;
    if (plan.tables) {
        const Table<Code> &table = plan.tables[row];
        const unsigned each = gpci_targets_of_share(&job);
        const Cell<Code> higher = table.targets[share * each + each - 1];
        target = table.targets[share * each];
        counts = table.counts;
        wants_next = higher.low != target.low || higher.rank != target.rank;
        later = higher.low == higher.high ? higher.low : later;
        if (!table.overflows) {
            const uint64_t first = uint64_t{row} * plan.room;
            block.source = &plan.kept;
            block.begin = first + target.start;
            block.end = first + higher.start + (higher.low < higher.high ? higher.size : 0);
        }
    }
    for (bool has_rank = plan.tables; target.low < target.high && target.size > FEW;
         has_rank = true)
        block.narrow([&](uint32_t nulls, uint32_t items) {
            if (has_rank)
                return target.rank;
            counts.present = job.rows.length - nulls;
            counts.numbers = numbers_among<Code>(counts.present, items, job.greatest);
            const gpci_quantile_ranks ranks =
                gpci_wanted_ranks(&job, share, gpci_max(counts.numbers, 1));
            wants_next = ranks.high != ranks.low;
            return static_cast<uint32_t>(ranks.low);
        });
    block.finish(wants_next, later, found);
    if (threadIdx.x == 0)
        gpci_finish_share(&job, row, share, counts, found[0], found[wants_next]);
}

template <class Code>
gpc_status count_and_keep(gpci_call *call, const gpci_quantile_job &job, Plan<Code> &plan)
{
    gpci_handle *handle = &call->handle;
    const gpci_rows &rows = job.rows;
    plan.room = static_cast<uint32_t>(
        rows.length * (SPARE_CELLS + CELLS_FOR_EACH_SHARE * job.share_count) / CELLS);
    plan.tiles = static_cast<uint32_t>(gpci_divide_up(rows.length, TILE<Code>));
    const uint64_t resident = BLOCKS_EACH * handle->device->multiprocessors;
    plan.parts = static_cast<unsigned>(gpci_clamped(resident / rows.count, 1, plan.tiles));
    plan.tables = static_cast<Table<Code> *>(
        gpci_scratch(call, rows.count, sizeof *plan.tables + uint64_t{plan.room} * sizeof(Code)));
    GPCI_TRY(call->status);
    plan.kept =
        gpci_array_column(sizeof(Code) == 4 ? GPC_U32 : GPC_U64, plan.tables + rows.count, 0);
    GPCI_TRY(gpci_launch_early(handle, sample_kernel<Code>, rows.count * (CELLS / RANK_WARPS),
                               RANK_THREADS, 0, rows, plan.tables, plan.last, gpci_new_seed()));
    GPCI_TRY(gpci_launch_early(handle, count_kernel<Code>, rows.count * plan.parts, THREADS, 0, job,
                               plan));
    return gpci_launch_early(handle, keep_kernel<Code>, rows.count * plan.tiles, THREADS, 0, rows,
                             plan);
}

} // namespace

gpc_status gpci_cell_quantiles_gpu(gpci_call *call, const gpci_quantile_job *job)
{
    return with_code(job->rows.items, [&](auto code) {
        using Code = decltype(code);
        Plan<Code> plan = {};
        plan.last = static_cast<Code>(gpci_min(job->greatest, ABSENT<Code> - 1));
        if (!gpci_are_searched_whole(&job->rows))
            GPCI_TRY(count_and_keep(call, *job, plan));
        GPCI_TRY(gpci_launch_early(&call->handle, search_kernel<Code>,
                                   job->rows.count * job->share_count, THREADS, 0, *job, plan));
        gpci_free_scratch(call, plan.tables);
        return GPC_OK;
    });
}
