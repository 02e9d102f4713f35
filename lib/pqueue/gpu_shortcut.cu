/* A stable sort of many items in fewer passes than a radix sort. Radix passes over the leading
 * digits alone leave small buckets in order. One more pass cuts the array into tiles of whole
 * buckets, sorts each in shared memory, and writes it to where it is wanted.
 *
 * A sample chooses the digits, and affects speed only: the last pass checks what it relies on, and
 * leaves its input alone, so after a wrong guess the full radix sort takes over. */
#include "pqueue/gpu_search.cuh"

#include <cmath>
#include <cub/block/block_scan.cuh>
#include <cuda_pipeline_primitives.h>
#include <utility>

namespace gpci_pqueue
{

/* Tuned on an H100. Below this count, the two waits for the device cost what the passes save. */
constexpr uint64_t LEAST_COUNT = 1 << 23;
constexpr unsigned DIGIT_BITS = 8;
constexpr unsigned SAMPLE_SIZE = 4096;
/* The narrowest stretch of this many samples gives the peak density. It errs high by about a third,
 * which is the margin for the buckets' own spread. */
constexpr unsigned WINDOW = 128;
/* Keys may reach this many bits beyond the range of the sample. */
constexpr unsigned OUTLIER_BITS = 2;
constexpr unsigned TILE_THREADS = 512;
/* Two tiles fit in a multiprocessor, so that one loads while the other sorts. */
constexpr unsigned TILES_AT_ONCE = 2;
template <class Item> constexpr unsigned TILE_BITS = sizeof(Item) <= 8 ? 13 : 12;
template <class Item> constexpr unsigned TILE = 1U << TILE_BITS<Item>;
/* The items of one bin are ordered in quadratic time. A tile with a larger bin than this is
 * crowded, and the pass bears only as many of those as can run at once. */
constexpr unsigned CROWD = 64;
constexpr uint64_t MOST_CROWDED = 128;
/* Few warps meet a larger bin than this. */
constexpr unsigned USUAL_BIN = 4;

struct plan {
    unsigned begin_bit; /* keys that agree from this bit up are one bucket */
    unsigned end_bit;   /* all keys must agree with `pattern` from this bit up */
    uint64_t pattern;
    uint64_t stride; /* tile t starts with the first bucket to start at or after t * stride */
};

template <class Key>
__global__ static void draw_sample(const Key *keys, uint64_t count, Key *sample)
{
    /* One from each stretch of the keys, so that none is drawn twice. */
    uint64_t stretch = count / SAMPLE_SIZE, i = gpci_thread_index();
    sample[i] = keys[i * stretch + gpci_scramble(i) % stretch];
}

template <class Key>
static gpc_status read_sorted_sample(gpci_handle *handle, const gpci_radix_job &radix, Key *sample)
{
    auto *drawn = static_cast<Key *>(radix.keys[1]);
    gpci_merge sort = {};
    sort.upper.keys = drawn;
    sort.upper_count = SAMPLE_SIZE;
    sort.to.kept.keys = drawn + SAMPLE_SIZE;
    GPCI_TRY(gpci_launch(handle, draw_sample<Key>, SAMPLE_SIZE / THREADS, THREADS, 0,
                         static_cast<const Key *>(radix.keys[0]), radix.count, drawn));
    GPCI_TRY(gpci_pqueue_on_gpu()->insert(handle, gpci_shape{sizeof(Key), 0}, &sort));
    return gpci_read_back(handle, sample, sort.to.kept.keys, SAMPLE_SIZE * sizeof(Key));
}

/* Whether the sample shows that keys typically repeat often enough to crowd their bins. */
template <class Key> static bool repeats_much(const Key *sample, uint64_t count)
{
    constexpr unsigned by_chance = 2;
    uint64_t repeats = 0;
    for (unsigned i = 1; i < SAMPLE_SIZE; i++)
        repeats += sample[i] == sample[i - 1];
    return repeats > by_chance && repeats * count / (SAMPLE_SIZE * SAMPLE_SIZE / 2) > CROWD / 4;
}

/* Finds the fewest digits that make the buckets fit a tile; false if that saves no pass. */
template <class Key>
static bool make_plan(const Key *sample, uint64_t count, unsigned tile, plan *made)
{
    uint64_t narrowest = UINT64_MAX;
    for (unsigned i = WINDOW; i < SAMPLE_SIZE; i++)
        narrowest = gpci_min(narrowest, sample[i] - sample[i - WINDOW]);
    if (narrowest == 0 || repeats_much(sample, count))
        return false;
    double density =
        static_cast<double>(count) * WINDOW / SAMPLE_SIZE / static_cast<double>(narrowest);
    unsigned varying_bits = gpci_log2(sample[0] ^ sample[SAMPLE_SIZE - 1]) + 1;
    unsigned margin = tile / 8; /* the least stride, and the least room for a bucket to overhang */
    made->pattern = sample[0];
    made->end_bit = static_cast<unsigned>(gpci_min(varying_bits + OUTLIER_BITS, 8 * sizeof(Key)));
    made->begin_bit = made->end_bit;
    for (unsigned digits = 1; digits < sizeof(Key); digits++) {
        made->begin_bit -= static_cast<unsigned>(gpci_min(DIGIT_BITS, made->begin_bit));
        double largest_bucket = std::ldexp(density, static_cast<int>(made->begin_bit));
        if (largest_bucket <= tile - margin) {
            made->stride = tile - gpci_max(static_cast<uint64_t>(largest_bucket), margin);
            return true;
        }
    }
    return false;
}

/* Gives up the search after `reach` items, which makes an earlier tile too large. */
template <class Key>
__global__ static void find_tiles(const Key *keys, uint64_t count, plan how, unsigned reach,
                                  uint64_t *starts, uint64_t tiles)
{
    uint64_t tile = gpci_thread_index();
    if (tile > tiles)
        return;
    uint64_t start = gpci_min(tile * how.stride, count);
    if (tile > 0) {
        Key bucket = keys[start - 1] >> how.begin_bit;
        start +=
            partition_point(0, static_cast<unsigned>(gpci_min(reach, count - start)),
                            [&](unsigned i) { return keys[start + i] >> how.begin_bit == bucket; });
    }
    starts[tile] = start;
}

/* A tile is sorted by counting: its range of keys is cut into as many equal bins as it has room for
 * items, so most bins hold one item or none. */
template <class Item> struct tile_memory {
    static constexpr unsigned ITEMS = TILE<Item> / TILE_THREADS;
    using Scan = cub::BlockScan<unsigned, TILE_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    struct alignas(2 * ITEMS) own_bins {
        unsigned pairs[ITEMS / 2];
    };
    /* By slot, which is an item's place once the bins are in order. A tag has what the bin leaves
     * unsaid of the key, and below that the item's origin, so it orders a bin stably. */
    typename Item::key_type tags[TILE<Item>];
    uint16_t bin_in[TILE<Item>];
    /* By origin. */
    typename Item::value_type values[TILE<Item>];
    /* Two to a word: first each bin's count, then its end. */
    own_bins bins[TILE_THREADS];
    typename Scan::TempStorage scan;

    __device__ unsigned *pair_of(unsigned bin)
    {
        return &bins[0].pairs[0] + bin / 2;
    }

    /* Returns the bin's count before. */
    __device__ unsigned join(unsigned bin)
    {
        unsigned shift = bin % 2 * 16;
        return atomicAdd(pair_of(bin), 1U << shift) >> shift & 0xffff;
    }

    __device__ unsigned end_of(unsigned bin) const
    {
        return reinterpret_cast<const uint16_t *>(bins)[bin];
    }

    __device__ void turn_counts_into_ends()
    {
        own_bins own = bins[threadIdx.x];
        unsigned sum = 0;
        for (unsigned &pair : own.pairs) {
            pair = (pair + sum) * 0x10001;
            sum = pair >> 16;
        }
        Scan(scan).ExclusiveSum(sum, sum);
        for (unsigned &pair : own.pairs)
            pair += sum * 0x10001;
        bins[threadIdx.x] = own;
    }

    /* The final place of the item in a slot. */
    __device__ unsigned place_of(unsigned slot, unsigned bin) const
    {
        auto tag = tags[slot];
        unsigned start = bin > 0 ? end_of(bin - 1) : 0, end = end_of(bin), place = start;
#pragma unroll
        for (unsigned i = 0; i < USUAL_BIN; i++)
            place += start + i < end && tags[start + i] < tag;
#pragma unroll 1
        for (unsigned other = start + USUAL_BIN; other < end; other++)
            place += tags[other] < tag;
        return place;
    }
};

/* The bins of a tile whose first and last keys are given. */
template <class Key> struct binning {
    Key low;
    unsigned shift;

    __device__ binning(Key first, Key last, unsigned begin_bit, unsigned bin_bits)
    {
        Key within_bucket = (Key{1} << begin_bit) - 1;
        low = first & ~within_bucket;
        unsigned bits = gpci_log2(((last | within_bucket) - low) | 1) + 1;
        shift = bits - min(bits, bin_bits);
    }

    __device__ unsigned operator()(Key key) const
    {
        return static_cast<unsigned>((key - low) >> shift);
    }
};

/* Calls `use` with the number and the place of each of this thread's items in a tile. */
template <class Item, class Use> static __device__ void for_own_items(unsigned count, Use use)
{
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < tile_memory<Item>::ITEMS; i++, at += TILE_THREADS)
        if (at < count)
            use(i, at);
}

/* Counts crowded tiles; a tile that can't be sorted at all takes it past its limit. */
using trouble_count = unsigned long long;

static __device__ void give_up(trouble_count *trouble)
{
    if (threadIdx.x == 0)
        atomicAdd(trouble, MOST_CROWDED + 1);
}

template <class Item>
__global__ static __launch_bounds__(TILE_THREADS, TILES_AT_ONCE) void finish_tiles(
    gpci_items from, gpci_outlet to, plan how, const uint64_t *starts, trouble_count *trouble)
{
    using Key = typename Item::key_type;
    using Value = typename Item::value_type;
    extern __shared__ __align__(16) char shared[];
    auto &tile = *reinterpret_cast<tile_memory<Item> *>(shared);
    uint64_t first = starts[blockIdx.x], size = starts[blockIdx.x + 1] - first;
    if (size > TILE<Item>)
        return give_up(trouble);
    if (size == 0)
        return;

    auto count = static_cast<unsigned>(size);
    const Key *source = static_cast<const Key *>(from.keys) + first;
    Key keys[tile_memory<Item>::ITEMS];
    for_own_items<Item>(count, [&](unsigned i, unsigned at) {
        keys[i] = source[at];
        if constexpr (Item::has_value)
            __pipeline_memcpy_async(&tile.values[at],
                                    static_cast<const Value *>(from.values) + first + at,
                                    sizeof(Value));
    });
    __pipeline_commit();
    binning<Key> bin_of(source[0], source[count - 1], how.begin_bit, TILE_BITS<Item>);
    tile.bins[threadIdx.x] = {};
    Key strays = 0;
    for_own_items<Item>(
        count, [&](unsigned i, unsigned) { strays |= keys[i] ^ static_cast<Key>(how.pattern); });
    if (__syncthreads_or(strays >> (how.end_bit - 1) > 1)) {
        __pipeline_wait_prior(0);
        return give_up(trouble);
    }

    unsigned turns[tile_memory<Item>::ITEMS];
    bool crowded = false;
    for_own_items<Item>(count, [&](unsigned i, unsigned) {
        turns[i] = tile.join(bin_of(keys[i]));
        crowded |= turns[i] == CROWD;
    });
    __pipeline_wait_prior(0);
    if (__syncthreads_or(crowded) &&
        __syncthreads_or(threadIdx.x == 0 && atomicAdd(trouble, 1) >= MOST_CROWDED))
        return;
    tile.turn_counts_into_ends();
    __syncthreads();
    for_own_items<Item>(count, [&](unsigned i, unsigned at) {
        unsigned bin = bin_of(keys[i]), slot = tile.end_of(bin) - 1 - turns[i];
        tile.tags[slot] = (keys[i] - bin_of.low) << TILE_BITS<Item> | at;
        tile.bin_in[slot] = static_cast<uint16_t>(bin);
    });
    __syncthreads();

    /* A place is close to its slot, so a warp's writes fall into few lines. */
    for (unsigned slot = threadIdx.x; slot < count; slot += TILE_THREADS) {
        Key tag = tile.tags[slot];
        unsigned bin = tile.bin_in[slot];
        Item it = {bin_of.low + (Key{bin} << bin_of.shift | tag >> TILE_BITS<Item>),
                   tile.values[tag % TILE<Item>]};
        emit(to, first + tile.place_of(slot, bin), it);
    }
}

template <class Item>
static gpc_status finish(gpci_handle *handle, gpci_shortcut *job, const plan &how)
{
    using Key = typename Item::key_type;
    gpci_radix_job &radix = job->radix;
    uint64_t tiles = gpci_divide_up(radix.count, how.stride), trouble = 0;
    auto *starts = static_cast<uint64_t *>(job->scratch);
    gpci_items from = {radix.keys[0], radix.values[0], {}};
    gpci_outlet to = {job->popped, {radix.keys[1], radix.values[1], {}}, job->popped_count};
    GPCI_TRY(gpci_fill(handle, job->counter, 0, sizeof *job->counter));
    GPCI_TRY(gpci_launch(handle, find_tiles<Key>, gpci_divide_up(tiles + 1, THREADS), THREADS, 0,
                         static_cast<const Key *>(from.keys), radix.count, how, TILE<Item>, starts,
                         tiles));
    GPCI_TRY(gpci_launch(handle, finish_tiles<Item>, tiles, TILE_THREADS, sizeof(tile_memory<Item>),
                         from, to, how, starts, reinterpret_cast<trouble_count *>(job->counter)));
    GPCI_TRY(gpci_read_back(handle, &trouble, job->counter, sizeof trouble));
    job->done = trouble <= MOST_CROWDED;
    if (job->done) {
        std::swap(radix.keys[0], radix.keys[1]);
        std::swap(radix.values[0], radix.values[1]);
    }
    return GPC_OK;
}

template <class Item> static gpc_status try_shortcut(gpci_handle *handle, gpci_shortcut *job)
{
    uint64_t count = job->radix.count;
    if (count < LEAST_COUNT || sizeof(tile_memory<Item>) > handle->device->shared_bytes)
        return GPC_OK;
    typename Item::key_type sample[SAMPLE_SIZE];
    plan how = {};
    GPCI_TRY(read_sorted_sample(handle, job->radix, sample));
    if (!make_plan(sample, count, TILE<Item>, &how) ||
        (count / how.stride + 2) * sizeof(uint64_t) > job->scratch_bytes)
        return GPC_OK;

    gpci_radix_job leading = job->radix;
    leading.begin_bit = how.begin_bit;
    leading.end_bit = how.end_bit;
    GPCI_TRY(gpci_radix_sort(handle, &leading, job->scratch, job->scratch_bytes));
    leading.begin_bit = job->radix.begin_bit;
    leading.end_bit = job->radix.end_bit;
    job->radix = leading;
    return finish<Item>(handle, job, how);
}

} // namespace gpci_pqueue

gpc_status gpci_pqueue_gpu_shortcut(gpci_handle *handle, gpci_shape shape, gpci_shortcut *job)
{
    using namespace gpci_pqueue;
    return with_item(shape, [&](auto it) { return try_shortcut<decltype(it)>(handle, job); });
}
