/* Narrowing on a GPU, where keeping is a pass like any other, and later ones read nothing else.
 *
 * A row has one block or several. Of several, the last to end a pass narrows the ranges for the
 * next launch, or goes on alone if little is left. A launch that finds its row done ends at once.
 */
#include "core/items.h"
#include "core/overlap.cuh"
#include "core/search_tree.cuh"
#include "select/lanes.cuh"
#include "select/narrow.h"

using namespace gpci;

namespace
{

/* Tuned on an H100. */
constexpr unsigned MOST_THREADS = 512;
constexpr unsigned BLOCKS_EACH = 2;
constexpr unsigned BATCH_BYTES = 64;   /* that a thread has in flight */
constexpr unsigned MOST_BIN_BITS = 13; /* for all ranges together */
constexpr unsigned LEAST_BITS_EACH = 4;
constexpr uint64_t LEAST_PART = 1 << 14; /* items for a block that shares a row */
constexpr uint64_t MOST_ALONE = 1 << 15;
constexpr uint64_t KEPT_SHARE = 10; /* the kept codes take so many times less memory than a row */

constexpr unsigned MOST_ROW_BITS = 39; /* so that tiles are numbered in 32 bits */

template <class Code> constexpr unsigned BATCH = BATCH_BYTES / sizeof(Code);

/* The counters of a pass. UNDER and THROUGH have one for each bracket. */
constexpr unsigned NUMBERS = 0, NULLS = 1, KEPT = 2, UNDER = 3;
constexpr unsigned THROUGH = UNDER + GPCI_MOST_BRACKETS, COUNTERS = THROUGH + GPCI_MOST_BRACKETS;

/* All zeros at the start. */
struct Progress {
    gpci_row_counts counts;
    uint64_t kept; /* if not 0, passes read so many kept codes */
    bool started;
    bool has_kept; /* or has tried to */
    bool done;
};

/* Where the blocks of a row meet. Each leaves the sums at 0 for the next pass. */
struct Meeting {
    Progress progress;
    unsigned arrived;
    Count counters[COUNTERS];
};

struct Plan {
    gpci_brackets brackets;
    gpci_column kept; /* of codes */
    uint64_t room;    /* in that, for each row */
    unsigned parts;   /* blocks for each row */
    unsigned targets;
    unsigned slots; /* the targets, rounded up to a power of 2 */
    unsigned bin_bits;
    unsigned bin_bytes; /* of shared memory, which serve as the warps' queues too */
    /* These are for rows with several blocks. */
    Meeting *meetings;
    Target *saved;
    Code64 *extremes;
    Count *bins;
};

struct Pass {
    unsigned ranges;
    unsigned depth; /* of a search among them */
    unsigned mine;  /* the range of this thread's target */
    bool keeps;
};

template <class Code> using RangeTree = SearchTree<Code, GPCI_TARGET_BITS>;

template <class Code> struct Narrower {
    const gpci_quantile_job &job;
    const Plan &plan;
    uint64_t row;
    unsigned part;
    unsigned parts;
    /* The rest is in shared memory. */
    Progress &progress;
    Count *counters;
    unsigned *bins;
    Count *before; /* the sum of the bins before each thread's, and then a sum for each warp */
    Target *targets;
    Code *lows;
    Code *spans;
    RangeTree<Code> *tree; /* of the lows; it has only as many nodes as there are slots */
    /* For each range the greatest ~code and code + 1, to which 0 and ABSENT add nothing. */
    Code *extremes;

    static size_t shared_bytes(const Plan &plan, unsigned threads)
    {
        return plan.bin_bytes + (threads + GPCI_WARP) * sizeof(Count) +
               plan.slots * (sizeof(Target) + 5 * sizeof(Code));
    }

    __device__ uint64_t source_length() const
    {
        return progress.kept ? progress.kept : job.rows.length;
    }

    __device__ bool is_huge() const
    {
        return job.rows.length > UINT32_MAX / 2;
    }

    __device__ Pass list_brackets() const
    {
        const unsigned count = max(plan.brackets.count, 1U);
        if (threadIdx.x < count)
            read_bracket(job, plan.brackets, row, threadIdx.x, lows, spans);
        return {count, gpci_log2_up(count), 0, plan.brackets.narrow};
    }

    /* Lists the distinct ranges that hold more than one code, in order. */
    __device__ Pass list_ranges() const
    {
        const unsigned me = threadIdx.x;
        const Target mine = me < plan.targets ? targets[me] : Target{};
        bool leads = mine.low < mine.high;
        for (unsigned i = 0; i < me && leads; i++)
            leads = targets[i].low != mine.low;
        if (me < plan.targets)
            before[me] = leads;
        __syncthreads();
        Pass pass = {};
        Count items = 0;
        for (unsigned i = 0; i < plan.targets; i++)
            if (before[i]) {
                pass.ranges++;
                pass.mine += targets[i].low < mine.low;
                items += targets[i].size;
            }
        if (leads) {
            lows[pass.mine] = static_cast<Code>(mine.low);
            spans[pass.mine] = static_cast<Code>(mine.high - mine.low);
        }
        pass.depth = gpci_log2_up(pass.ranges);
        if (leads && pass.mine > 0)
            tree->plant(pass.mine, pass.depth, static_cast<Code>(mine.low));
        if (me > 0 && me >= pass.ranges && me >> pass.depth == 0)
            tree->plant(me, pass.depth, ABSENT<Code>);
        pass.keeps = !progress.has_kept && items <= plan.room;
        return pass;
    }

    /* Calls `use` with whole warps. */
    template <class Use> __device__ __forceinline__ void for_each_batch(Use use) const
    {
        constexpr unsigned tile = GPCI_WARP * BATCH<Code>;
        const gpci_column &source = progress.kept ? plan.kept : job.rows.items;
        const gpci_column copy = source; /* of which registers hold what words need */
        const uint64_t start = row * (progress.kept ? plan.room : job.rows.length);
        const unsigned warps = blockDim.x / GPCI_WARP;
        const uint64_t length = part < parts ? source_length() : 0;
        const auto tiles = static_cast<unsigned>(gpci_divide_up(length, tile));
        const auto word_tiles = static_cast<unsigned>(gpci_is_words(&copy) ? length / tile : 0);
        const Code *words =
            reinterpret_cast<const Code *>(copy.data) + start + threadIdx.x % GPCI_WARP;
        __builtin_assume(__isGlobal(words));
        unsigned nulls = 0;
        for (unsigned i = part * warps + threadIdx.x / GPCI_WARP; i < tiles; i += parts * warps) {
            Batch<Code, BATCH<Code>> batch;
            if (i < word_tiles)
                Reader<Code>{copy}.read_words(words + uint64_t{i} * tile, GPCI_WARP, batch.codes);
            else
                batch = read_any_batch<Code, BATCH<Code>>(
                    source, start + uint64_t{i} * tile + threadIdx.x % GPCI_WARP, GPCI_WARP,
                    start + length);
            nulls += batch.nulls;
            use(batch.codes);
        }
        if (source.validity)
            add_up(NULLS, nulls);
    }

    __device__ __forceinline__ void add_up(unsigned counter, unsigned mine) const
    {
        mine = Lanes{}.sum(mine);
        if (mine && threadIdx.x % GPCI_WARP == 0)
            atomicAdd(&counters[counter], Count{mine});
    }

    /* The last range that starts at or below each code, or the first. */
    __device__ __forceinline__ void search(const Pass &pass, const Code (&codes)[BATCH<Code>],
                                           unsigned (&ranges)[BATCH<Code>]) const
    {
        tree->classify(pass.depth, codes, ranges);
#pragma unroll
        for (unsigned &range : ranges)
            range = min(range, pass.ranges - 1);
    }

    __device__ void count_in_one() const
    {
        const Code low = lows[0], span = spans[0];
        const auto greatest = static_cast<Code>(job.greatest);
        const unsigned shift = bin_shift(span, plan.bin_bits);
        unsigned numbers = 0, under = 0;
        Code least = ABSENT<Code>, beyond = 0;
        for_each_batch([&](const auto &codes) {
#pragma unroll
            for (const Code code : codes) {
                numbers += code <= greatest;
                under += code < low;
                if (code - low <= span) {
                    atomicAdd(&bins[(code - low) >> shift], 1);
                    least = min(least, code);
                    beyond = max(beyond, code + 1);
                }
            }
        });
        if (!progress.started) {
            add_up(NUMBERS, numbers);
            add_up(UNDER, under);
        }
        least = Lanes{}.least(least);
        beyond = Lanes{}.most(beyond);
        if (threadIdx.x % GPCI_WARP == 0) {
            atomicMax(&extremes[0], ~least);
            atomicMax(&extremes[1], beyond);
        }
    }

    __device__ void count_in_many(const Pass &pass) const
    {
        const unsigned bits = plan.bin_bits - pass.depth;
        for_each_batch([&](const auto &codes) {
            unsigned ranges[BATCH<Code>];
            search(pass, codes, ranges);
#pragma unroll
            for (unsigned i = 0; i < BATCH<Code>; i++) {
                const unsigned range = ranges[i];
                const Code offset = codes[i] - lows[range], span = spans[range];
                if (offset > span)
                    continue;
                atomicAdd(&bins[(range << bits) + (offset >> bin_shift(span, bits))], 1);
                if (~codes[i] > extremes[2 * range])
                    atomicMax(&extremes[2 * range], ~codes[i]);
                if (codes[i] + 1 > extremes[2 * range + 1])
                    atomicMax(&extremes[2 * range + 1], codes[i] + 1);
            }
        });
    }

    /* `choose` returns a bit for each code to keep. A warp queues them, so that it seldom touches
     * the row's one counter, and stops once they overflow. */
    template <class Choose> __device__ __forceinline__ void keep(bool alone, Choose choose) const
    {
        constexpr unsigned room = GPCI_WARP * BATCH<Code>;
        const unsigned lane = threadIdx.x % GPCI_WARP;
        Code *queue = reinterpret_cast<Code *>(bins) + threadIdx.x / GPCI_WARP * room;
        unsigned held = 0;
        bool overflows = false;
        const auto flush = [&] {
            Count *counter = alone ? &counters[KEPT] : &plan.meetings[row].counters[KEPT];
            const Count first =
                __shfl_sync(GPCI_ALL_LANES, lane == 0 ? atomicAdd(counter, Count{held}) : 0, 0);
            Code *kept = reinterpret_cast<Code *>(plan.kept.data) + row * plan.room;
            overflows = first + held > plan.room;
            __syncwarp();
            for (unsigned i = lane; i < held && !overflows; i += GPCI_WARP)
                kept[first + i] = queue[i];
            __syncwarp();
            held = 0;
        };
        for_each_batch([&](const auto &codes) {
            const unsigned chosen = choose(codes);
            if (overflows)
                return;
            const unsigned through = running_sum<GPCI_WARP>(gpci_popcount(chosen));
            const unsigned total = __shfl_sync(GPCI_ALL_LANES, through, GPCI_WARP - 1);
            if (held + total > room)
                flush();
            Code *next = queue + held + through - gpci_popcount(chosen);
#pragma unroll
            for (unsigned i = 0; i < BATCH<Code>; i++)
                if (chosen >> i & 1)
                    *next++ = codes[i];
            held += total;
        });
        if (held)
            flush();
    }

    /* These ranges may be brackets, and so have their items counted too. */
    __device__ void keep_few(const Pass &pass, bool alone) const
    {
        constexpr unsigned RANGES = GPCI_MOST_BRACKETS;
        const auto greatest = static_cast<Code>(job.greatest);
        Code low[RANGES], high[RANGES];
        unsigned numbers = 0, under[RANGES] = {}, through[RANGES] = {};
#pragma unroll
        for (unsigned r = 0; r < RANGES; r++) {
            low[r] = lows[min(r, pass.ranges - 1)];
            high[r] = low[r] + spans[min(r, pass.ranges - 1)];
        }
        keep(alone, [&](const auto &codes) {
            unsigned chosen = 0;
#pragma unroll
            for (unsigned i = 0; i < BATCH<Code>; i++)
                numbers += codes[i] <= greatest;
#pragma unroll
            for (unsigned r = 0; r < RANGES; r++) {
                if (r > 0 && r >= pass.ranges)
                    break;
                unsigned below = 0, within = 0;
#pragma unroll
                for (unsigned i = 0; i < BATCH<Code>; i++) {
                    if (codes[i] < low[r])
                        below += 1U << i;
                    if (codes[i] <= high[r])
                        within += 1U << i;
                }
                under[r] += gpci_popcount(below);
                through[r] += gpci_popcount(within);
                chosen |= within & ~below;
            }
            return chosen;
        });
        add_up(NUMBERS, numbers);
#pragma unroll
        for (unsigned r = 0; r < RANGES; r++) {
            add_up(UNDER + r, under[r]);
            add_up(THROUGH + r, through[r]);
        }
    }

    __device__ void keep_many(const Pass &pass, bool alone) const
    {
        keep(alone, [&](const auto &codes) {
            unsigned ranges[BATCH<Code>], chosen = 0;
            search(pass, codes, ranges);
#pragma unroll
            for (unsigned i = 0; i < BATCH<Code>; i++)
                chosen |= unsigned{codes[i] - lows[ranges[i]] <= spans[ranges[i]]} << i;
            return chosen;
        });
    }

    __device__ void run(const Pass &pass, bool alone) const
    {
        for (unsigned i = threadIdx.x; i < 1U << plan.bin_bits && !pass.keeps; i += blockDim.x)
            bins[i] = 0;
        for (unsigned i = threadIdx.x; i < 2 * pass.ranges; i += blockDim.x)
            extremes[i] = 0;
        if (threadIdx.x < COUNTERS)
            counters[threadIdx.x] = 0;
        __syncthreads();
        if (!pass.keeps && pass.ranges == 1)
            count_in_one();
        else if (!pass.keeps)
            count_in_many(pass);
        else if (pass.ranges <= GPCI_MOST_BRACKETS)
            keep_few(pass, alone);
        else
            keep_many(pass, alone);
        __syncthreads();
    }

    /* Adds the block's counts to the row's. The last block takes them back, but for bins that 32
     * bits may not hold. */
    __device__ bool is_last(const Pass &pass) const
    {
        Meeting &meeting = plan.meetings[row];
        Code64 *all_extremes = plan.extremes + 2 * row * plan.slots;
        for (unsigned i = threadIdx.x; i < 1U << plan.bin_bits && !pass.keeps; i += blockDim.x)
            if (bins[i])
                atomicAdd(&plan.bins[(row << plan.bin_bits) + i], Count{bins[i]});
        for (unsigned i = threadIdx.x; i < 2 * pass.ranges; i += blockDim.x)
            if (extremes[i])
                atomicMax(&all_extremes[i], Code64{extremes[i]});
        if (threadIdx.x < COUNTERS && counters[threadIdx.x])
            atomicAdd(&meeting.counters[threadIdx.x], counters[threadIdx.x]);
        __threadfence();
        __syncthreads();
        if (!__syncthreads_or(threadIdx.x == 0 &&
                              atomicInc(&meeting.arrived, plan.parts - 1) == plan.parts - 1))
            return false;
        __threadfence();
        for (unsigned i = threadIdx.x; i < 2 * pass.ranges; i += blockDim.x)
            extremes[i] = static_cast<Code>(atomicExch(&all_extremes[i], 0));
        if (threadIdx.x < COUNTERS)
            counters[threadIdx.x] = atomicExch(&meeting.counters[threadIdx.x], 0);
        if (!pass.keeps && !is_huge()) {
#pragma unroll 16
            for (unsigned i = threadIdx.x; i < 1U << plan.bin_bits; i += blockDim.x)
                bins[i] = __ldcg(&plan.bins[(row << plan.bin_bits) + i]);
        }
        __syncthreads();
        return true;
    }

    __device__ Count bin(unsigned index, bool alone) const
    {
        return alone || !is_huge() ? bins[index]
                                   : __ldcg(&plan.bins[(row << plan.bin_bits) + index]);
    }

    __device__ unsigned bins_each() const
    {
        return (1U << plan.bin_bits) / blockDim.x;
    }

    /* Fills `before`, and returns the sum of all bins. */
    __device__ Count sum_bins(bool alone) const
    {
        const unsigned each = bins_each();
        Count mine = 0, total = 0;
#pragma unroll 8
        for (unsigned i = 0; i < each; i++)
            mine += bin(threadIdx.x * each + ((i + threadIdx.x) & (each - 1)), alone);
        before[threadIdx.x] = sum_before(mine, before + blockDim.x, total);
        __syncthreads();
        return total;
    }

    __device__ void find_bin(const Pass &pass, bool alone, Target &target) const
    {
        const unsigned bits = plan.bin_bits - pass.depth, each = bins_each();
        const unsigned first = pass.mine << bits;
        Count rank = target.rank + before[first / each];
        for (unsigned i = first / each * each; i < first; i++)
            rank += bin(i, alone);
        unsigned owner = 0;
        for (unsigned step = blockDim.x / 2; step > 0; step /= 2)
            owner += before[owner + step] <= rank ? step : 0;
        unsigned found = 0;
        Count sum = before[owner];
#pragma unroll 8
        for (unsigned i = owner * each; i < (owner + 1) * each; i++) {
            const Count size = bin(i, alone);
            if (sum <= rank)
                found = i, target.rank = rank - sum, target.size = size;
            sum += size;
        }
        narrow_to_bin<Code>(target, found - first, bits, ~extremes[2 * pass.mine],
                            extremes[2 * pass.mine + 1]);
    }

    __device__ void narrow(const Pass &pass, bool alone) const
    {
        const Count binned = pass.keeps ? 0 : counters[UNDER] + sum_bins(alone);
        Progress next = progress;
        if (!next.started) {
            next.counts.present = job.rows.length - counters[NULLS];
            next.counts.numbers =
                numbers_among<Code>(next.counts.present, counters[NUMBERS], job.greatest);
        }
        bool inside = true;
        if (threadIdx.x < plan.targets) {
            Target target = next.started ? targets[threadIdx.x] : Target{};
            if (!next.started && gpci_has_quantiles(next.counts, job.nans))
                inside = place_among_brackets<Code>(job, threadIdx.x, next.counts.numbers,
                                                    {pass.ranges, lows, spans, &counters[UNDER],
                                                     pass.keeps ? &counters[THROUGH] : &binned},
                                                    target);
            if (inside && !pass.keeps && target.low < target.high)
                find_bin(pass, alone, target);
            targets[threadIdx.x] = target;
        }
        if (__syncthreads_and(inside) && pass.keeps && counters[KEPT] <= plan.room)
            next.kept = counters[KEPT];
        next.has_kept |= pass.keeps && (next.started || next.kept);
        next.started = true;
        if (threadIdx.x == 0)
            progress = next;
        for (unsigned i = threadIdx.x; i < 1U << plan.bin_bits && !alone && !pass.keeps;
             i += blockDim.x)
            plan.bins[(row << plan.bin_bits) + i] = 0;
        __syncthreads();
    }

    __device__ void finish() const
    {
        const unsigned each = gpci_targets_of_share(&job);
        if (threadIdx.x < job.share_count)
            gpci_finish_share(&job, row, threadIdx.x, progress.counts,
                              targets[threadIdx.x * each].low,
                              targets[threadIdx.x * each + each - 1].low);
        if (threadIdx.x == 0 && plan.parts > 1)
            plan.meetings[row].progress.done = true;
    }

    __device__ void restore() const
    {
        if (threadIdx.x == 0)
            progress = plan.parts > 1 ? plan.meetings[row].progress : Progress{};
        if (threadIdx.x < plan.targets && plan.parts > 1)
            targets[threadIdx.x] = plan.saved[row * plan.targets + threadIdx.x];
        __syncthreads();
    }

    __device__ void save() const
    {
        if (threadIdx.x == 0)
            plan.meetings[row].progress = progress;
        if (threadIdx.x < plan.targets)
            plan.saved[row * plan.targets + threadIdx.x] = targets[threadIdx.x];
    }
};

template <class Code>
__global__ void __launch_bounds__(MOST_THREADS, BLOCKS_EACH)
    narrow_kernel(const __grid_constant__ gpci_quantile_job job, const __grid_constant__ Plan plan)
{
    gpci_await_earlier();
    extern __shared__ Count memory[];
    __shared__ Progress progress;
    __shared__ Count counters[COUNTERS];
    auto *before = reinterpret_cast<Count *>(reinterpret_cast<char *>(memory) + plan.bin_bytes);
    auto *targets = reinterpret_cast<Target *>(before + blockDim.x + GPCI_WARP);
    auto *lows = reinterpret_cast<Code *>(targets + plan.slots);
    Narrower<Code> block = {job,
                            plan,
                            blockIdx.x / plan.parts,
                            blockIdx.x % plan.parts,
                            plan.parts,
                            progress,
                            counters,
                            reinterpret_cast<unsigned *>(memory),
                            before,
                            targets,
                            lows,
                            lows + plan.slots,
                            reinterpret_cast<RangeTree<Code> *>(lows + 2 * plan.slots),
                            lows + 3 * plan.slots};
    block.restore();
    if (progress.done)
        return;
    block.parts = gpci_min(plan.parts, gpci_divide_up(block.source_length(), LEAST_PART));
    for (bool first = true;; first = false) {
        const Pass pass = progress.started ? block.list_ranges() : block.list_brackets();
        if (pass.ranges == 0)
            return block.finish();
        if (!first && plan.parts > 1 && block.source_length() > MOST_ALONE)
            return block.save();
        const bool alone = !first || plan.parts == 1;
        block.run(pass, alone);
        if (!alone && !block.is_last(pass))
            return;
        block.narrow(pass, alone);
        block.part = 0;
        block.parts = 1;
    }
}

/* Returns the bytes that must start as zeros. */
uint64_t lay_out(Plan &plan, gpci_layout &layout, uint64_t rows)
{
    const uint64_t shared_rows = plan.parts > 1 ? rows : 0;
    plan.meetings = carve<Meeting>(layout, shared_rows);
    plan.saved = carve<Target>(layout, shared_rows * plan.targets);
    plan.extremes = carve<Code64>(layout, shared_rows * 2 * plan.slots);
    plan.bins = carve<Count>(layout, shared_rows << plan.bin_bits);
    const uint64_t zeros = layout.bytes;
    plan.kept.data = carve<char>(layout, rows * plan.room * plan.kept.bytes);
    return zeros;
}

template <class Code>
gpc_status narrow(gpci_call *call, const gpci_quantile_job &job, const gpci_brackets &brackets)
{
    const gpci_rows &rows = job.rows;
    const uint64_t row_bytes = rows.length * rows.items.bytes;
    const uint64_t resident = uint64_t{call->handle.device->multiprocessors} * BLOCKS_EACH;
    if (rows.length >> MOST_ROW_BITS)
        return GPC_ERR_LIMIT;
    Plan plan = {};
    plan.brackets = brackets;
    plan.kept = gpci_array_column(sizeof(Code) == 4 ? GPC_U32 : GPC_U64, nullptr, 0);
    plan.targets = job.share_count * gpci_targets_of_share(&job);
    plan.slots = 1U << gpci_log2_up(gpci_max(plan.targets, brackets.count));
    /* A block counts in 32 bits. */
    plan.parts = rows.length <= MOST_ALONE
                     ? 1
                     : gpci_clamped(resident / rows.count, (rows.length >> 31) + 1,
                                    rows.length / LEAST_PART);
    if (rows.length > MOST_ALONE && rows.items.bits >= 32)
        plan.room = row_bytes / KEPT_SHARE / sizeof(Code);
    /* Rows that are many take few threads each, since these spend less on meeting. */
    const uint64_t batches = rows.count > resident ? 4 : 1;
    const unsigned threads = gpci_clamped(1ULL << gpci_log2_up(rows.length / BATCH<Code> / batches),
                                          gpci_max(plan.slots, GPCI_WARP), MOST_THREADS);
    const uint64_t bins = plan.parts > 1 && rows.count > 4 ? row_bytes / 512 : rows.length / 2;
    plan.bin_bits = gpci_clamped(gpci_log2(bins | threads), gpci_log2(plan.slots) + LEAST_BITS_EACH,
                                 MOST_BIN_BITS);
    plan.bin_bytes =
        gpci_max(sizeof(unsigned) << plan.bin_bits, plan.room ? threads * BATCH_BYTES : 0);

    gpci_layout layout = {};
    lay_out(plan, layout, rows.count);
    layout = {static_cast<char *>(gpci_scratch(call, layout.bytes, 1)), 0};
    GPCI_TRY(call->status);
    GPCI_TRY(gpci_fill(&call->handle, layout.base, 0, lay_out(plan, layout, rows.count)));
    /* The brackets may miss, one pass may keep, and each other pass settles some bits. */
    const uint64_t passes = (brackets.count > 0) + (plan.room > 0) +
                            gpci_divide_up(rows.items.bits, plan.bin_bits - gpci_log2(plan.slots));
    for (uint64_t i = 0; i < (plan.parts > 1 ? passes : 1); i++)
        GPCI_TRY(gpci_launch_early(&call->handle, narrow_kernel<Code>, rows.count * plan.parts,
                                   threads, Narrower<Code>::shared_bytes(plan, threads), job,
                                   plan));
    gpci_free_scratch(call, layout.base);
    return GPC_OK;
}

} // namespace

gpc_status gpci_narrow_gpu(gpci_call *call, const gpci_quantile_job *job,
                           const gpci_brackets *brackets)
{
    return with_code(job->rows.items,
                     [&](auto code) { return narrow<decltype(code)>(call, *job, *brackets); });
}
