/* The passes of the counting sort that move the items. */
#include "sort/counting.cuh"

using namespace gpci;
using namespace gpci::counting;

namespace
{

/* The lanes whose word has this bit as the caller's does. The compiler would take twice the steps.
 */
__device__ __forceinline__ uint32_t lanes_alike(uint32_t word, uint32_t bit)
{
    uint32_t lanes = 0;
    asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                 "  vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                 : "=&r"(lanes)
                 : "r"(word), "r"(bit));
    return lanes;
}

/* A block orders a tile by a digit in shared memory, and writes it in runs. */
template <class S, class Value> struct Mover {
    static constexpr bool PAIRS = !std::is_same_v<Value, NoValue>;
    Value values[PAIRS ? S::TILE : 1];
    uint16_t ranks[S::TILE];
    uint16_t counts[WARPS][DIGITS]; /* then starts */
    uint32_t shifts[DIGITS];        /* from a place in the tile to one in the output */
    Sum<uint32_t> sum;
    uint32_t drawn;

    /* Puts each item's turn among the warp's with its digit above its rank. */
    template <class Digit>
    __device__ __forceinline__ void take_turns(unsigned count, Digit digit_of,
                                               uint32_t (&items)[S::ITEMS])
    {
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const int left = static_cast<int>(count - threadIdx.x / GPCI_WARP * S::STRETCH - lane);
        uint16_t *own = counts[threadIdx.x / GPCI_WARP];
        for (unsigned digit = lane; digit < DIGITS; digit += GPCI_WARP)
            own[digit] = 0;
        __syncwarp();
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++) {
            const unsigned digit = digit_of(items[k]);
            uint32_t peers = __ballot_sync(GPCI_ALL_LANES, static_cast<int>(k * GPCI_WARP) < left);
#pragma unroll
            for (unsigned bit = 0; bit < DIGIT_BITS; bit++)
                peers &= lanes_alike(digit, 1U << bit);
            const uint32_t turn = own[digit] + __popc(peers & ((1U << lane) - 1));
            __syncwarp();
            if (peers >> lane == 1)
                own[digit] = static_cast<uint16_t>(turn + 1);
            __syncwarp();
            items[k] |= turn << 16;
        }
    }

    /* `place` is where the tile's items with this thread's digit go. It holds one barrier. */
    __device__ __forceinline__ void turn_counts_to_starts(uint32_t place)
    {
        const unsigned digit = threadIdx.x;
        uint32_t size = 0;
        if (digit < DIGITS) {
#pragma unroll 4
            for (const auto &row : counts)
                size += row[digit];
        }
        uint32_t total = 0;
        uint32_t start = sum.before(size, total);
        if (digit >= DIGITS)
            return;
        shifts[digit] = place - start;
#pragma unroll 4
        for (auto &row : counts) {
            const uint32_t items = row[digit];
            row[digit] = static_cast<uint16_t>(start);
            start += items;
        }
    }
};

template <class Value>
__device__ __forceinline__ void finish_value(const gpci_sort_job &job, uint32_t place, Value value)
{
    if constexpr (!std::is_same_v<Value, NoValue>)
        gpci_set_word(job.to.values, job.widens ? 8 : sizeof value, place, value);
}

__device__ __forceinline__ void finish_key(const gpci_sort_job &job, uint32_t place, uint64_t code)
{
    gpci_set_word(job.to.keys, job.widths.key, place,
                  gpci_decode(job.to.coding, job.widths.key, code));
}

template <class Value> __device__ void copy_items(const gpci_sort_job &job)
{
    using S = Shape<Item<uint64_t, NoValue>, false, 8>;
    Tiling<S>(job).in_turns([&](size_t first, unsigned count) {
        uint64_t keys[S::ITEMS] = {};
        Value values[S::ITEMS] = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            if (!job.drops_keys)
                keys[k] = gpci_word_at(job.from.pairs.keys, job.widths.key, first + i);
            values[k] = load_value<Value>(job.from, first + i);
        });
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            const auto place = static_cast<uint32_t>(first + i);
            if (!job.drops_keys)
                finish_key(job, place, gpci_encode(job.from.pairs.coding, job.widths.key, keys[k]));
            finish_value(job, place, values[k]);
        });
    });
}

template <class Value, class Digit>
__device__ __forceinline__ void write_tile(const gpci_sort_job &job, const Plan &plan, bool is_last,
                                           const Mover<Ranks, Value> &mover, unsigned count,
                                           Digit digit_of)
{
    const auto write = [&](auto put) {
#pragma unroll 4
        for (unsigned at = threadIdx.x; at < count; at += THREADS) {
            const uint16_t rank = mover.ranks[at];
            put(mover.shifts[digit_of(rank)] + at, rank, mover.values[mover.PAIRS ? at : 0]);
        }
    };
    if (!is_last)
        write([&](uint32_t to, uint16_t rank, Value value) {
            plan.ranks[1][to] = rank;
            if constexpr (!std::is_same_v<Value, NoValue>)
                static_cast<Value *>(plan.values)[to] = value;
        });
    else if (job.drops_keys)
        write([&](uint32_t to, uint16_t, Value value) { finish_value(job, to, value); });
    else
        write([&](uint32_t to, uint16_t rank, Value value) {
            finish_key(job, to, plan.survey->code_of(rank));
            finish_value(job, to, value);
        });
}

template <class Value>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void move_items(
    const __grid_constant__ gpci_sort_job job, const __grid_constant__ Plan plan, unsigned pass)
{
    gpci_await_earlier();
    using S = Ranks;
    using Storage = Mover<S, Value>;
    auto &mover = shared_as<Storage>();
    if (plan.has_failed() || (pass == 1 && !plan.has_second_pass()))
        return;
    if (plan.survey->guess == Guess::ORDERED)
        return copy_items<Value>(job);
    const bool is_last = pass == 1 || !plan.has_second_pass();
    const auto digit_of = [&](uint32_t rank) { return (rank >> pass * DIGIT_BITS) % DIGITS; };
    const auto *values = static_cast<const Value *>(pass == 1           ? plan.values
                                                    : job.from.numbered ? nullptr
                                                                        : job.from.pairs.values);
    const uint16_t *ranks = plan.ranks[pass];
    const Tiling<S> tiling(job);
    tiling.in_order(&plan.survey->moved[pass], mover.drawn, [&](size_t first, unsigned count) {
        const auto tile = static_cast<uint32_t>(first / S::TILE);
        const unsigned digit = threadIdx.x % DIGITS;
        const uint32_t place = plan.starts[digit] +
                               plan.of_stripes[tile / tiling.stripe_tiles][digit] +
                               plan.in_stripe[tile][digit];
        uint32_t items[S::ITEMS] = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) { items[k] = ranks[first + i]; });
        Value own[S::ITEMS] = {};
        const auto load_values = [&] {
            if (values)
                for_each_item<S>(count,
                                 [&](unsigned k, unsigned i) { own[k] = values[first + i]; });
        };
        if constexpr (sizeof(Value) == 4)
            load_values();
        mover.take_turns(count, digit_of, items);
        if constexpr (sizeof(Value) == 8) /* they would take the registers that the turns need */
            load_values();
        __syncthreads();
        mover.turn_counts_to_starts(place);
        __syncthreads();
        const uint16_t *starts = mover.counts[threadIdx.x / GPCI_WARP];
        const bool is_numbered = pass == 0 && job.from.numbered;
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            const unsigned at = starts[digit_of(items[k])] + (items[k] >> 16);
            mover.ranks[at] = static_cast<uint16_t>(items[k]);
            if constexpr (Storage::PAIRS)
                mover.values[at] = is_numbered ? static_cast<Value>(first + i) : own[k];
        });
        __syncthreads();
        write_tile(job, plan, is_last, mover, count, digit_of);
    });
}

} // namespace

gpc_status gpci_move_counted_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                                 void *tables)
{
    const Plan plan = plan_of(handle, *job, spare, tables);
    return with_value<uint32_t>(job->widths.value, [&](auto item) {
        using Value = typename decltype(item)::Value;
        using It = Item<uint32_t, NoValue>;
        const size_t bytes = handle->device->architecture < 80
                                 ? sizeof(Mover<Shape<It, true>, Value>)
                                 : sizeof(Mover<Shape<It, false>, Value>);
        GPCI_TRY(gpci_launch_early(handle, move_items<Value>, plan.stripes, THREADS, bytes, *job,
                                   plan, 0U));
        GPCI_TRY(count_again(handle, *job, plan));
        return gpci_launch_early(handle, move_items<Value>, plan.stripes, THREADS, bytes, *job,
                                 plan, 1U);
    });
}
