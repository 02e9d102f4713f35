/* A batch with several operations for each leaf sweeps the list, so that a leaf comes from memory
 * once and then from the cache. A block orders one tile of the batch by stretches of the list. The
 * tiles' first chunks then run, then their second, and so on: in a shuffled batch those have about
 * the same keys, so nothing need be counted. Last, the results return to the caller's order. */
#ifndef GPCI_SKIPLIST_PASS_SWEEP_CUH
#define GPCI_SKIPLIST_PASS_SWEEP_CUH

#include "core/block_sum.cuh"
#include "skiplist/items.h"

#include <type_traits>
#include <utility>

namespace gpci
{

struct Sweep {
    static constexpr unsigned THREADS = 512;
    static constexpr unsigned ITEMS = 16;
    static constexpr unsigned TILE = THREADS * ITEMS;
    static constexpr unsigned CHUNK = 64;
    static constexpr unsigned DEPTH = 7;
    static constexpr unsigned STRETCHES = 1U << DEPTH;
    /* Few segments are in work at a time, and all threads would take turns at their censuses. */
    static constexpr unsigned CENSUS_COPIES = 16;

    /* An array of the caller's, and its stand-in. */
    struct Column {
        void *given;
        void *swept;
        unsigned bytes;
    };

    Column inputs[3]; /* the keys first */
    Column outputs[4];
    unsigned input_count;
    unsigned output_count;
    uint64_t first;    /* of the batch's operations */
    uint32_t tiles;    /* the operations after the last whole one are not swept */
    uint16_t *origins; /* of each operation in its tile */
    uint64_t segments;
    uint64_t *changes; /* to the censuses, in so many copies; NULL if there can be none */
    /* Set by the device: 0 if neighbours in the batch are mostly near in the list already. NULL
     * where there is no sweep. */
    uint32_t *is_on;

    __device__ __forceinline__ uint32_t length() const
    {
        return is_on && *is_on ? tiles * TILE : 0;
    }

    /* Of this thread's k-th item in an ordered tile. */
    __device__ __forceinline__ uint32_t position(uint32_t tile, unsigned k) const
    {
        return (threadIdx.x / CHUNK * tiles + tile) * CHUNK + threadIdx.x % CHUNK +
               k * THREADS * tiles;
    }

    __device__ __forceinline__ uint64_t operation_at(uint32_t position) const
    {
        return first + position / CHUNK % tiles * TILE + origins[position];
    }
};

template <class Visit> __device__ __forceinline__ void for_each_in_tile(Visit visit)
{
#pragma unroll
    for (unsigned k = 0; k < Sweep::ITEMS; k++)
        visit(k, k * Sweep::THREADS + threadIdx.x);
}

/* Calls use(word) with a word of the column's width. */
template <class Use> __device__ __forceinline__ void with_word(const Sweep::Column &column, Use use)
{
    if (column.bytes == sizeof(uint64_t))
        use(uint64_t{});
    else if (column.bytes == sizeof(uint32_t))
        use(uint32_t{});
    else
        use(uint8_t{});
}

extern __shared__ uint64_t staging[];

/* The knots are keys' codes, which take the upper half of the list's words if `shift` is 32. */
template <class Key>
static __global__
__launch_bounds__(Sweep::THREADS, gpci_resident_blocks(Sweep::THREADS, 2)) void order_tiles(
    const __grid_constant__ Sweep sweep, const uint64_t *bounds, gpci_ordering order,
    unsigned shift)
{
    __shared__ Key tree[Sweep::STRETCHES];
    __shared__ uint32_t starts[Sweep::STRETCHES];
    __shared__ uint16_t origins[Sweep::TILE];
    const auto *keys = static_cast<const Key *>(sweep.inputs[0].given);
    const auto stretch_of = [&](Key key) {
        const auto code = static_cast<Key>(gpci_order_code(order, sizeof key, key));
        uint32_t node = 1;
#pragma unroll
        for (unsigned level = 0; level < Sweep::DEPTH; level++)
            node = 2 * node + (tree[node] < code);
        return node - Sweep::STRETCHES;
    };
    /* Each block looks at the same pairs of neighbours, and so decides alike. */
    const Key *pair = keys + threadIdx.x * (sweep.tiles * Sweep::ITEMS - 1);
    const Key neighbours[2] = {pair[0], pair[1]};
    if (threadIdx.x > 0 && threadIdx.x < Sweep::STRETCHES)
        tree[gpci_tree_node(threadIdx.x, Sweep::DEPTH)] =
            static_cast<Key>(bounds[threadIdx.x * sweep.segments / Sweep::STRETCHES + 1] >> shift);
    __syncthreads();
    const bool is_on = __syncthreads_count(stretch_of(neighbours[0]) == stretch_of(neighbours[1])) <
                       Sweep::THREADS / 2;
    if (gpci_thread_index() == 0)
        *sweep.is_on = is_on;
    for (uint64_t i = gpci_thread_index();
         sweep.changes && i < Sweep::CENSUS_COPIES * sweep.segments;
         i += gridDim.x * Sweep::THREADS)
        sweep.changes[i] = 0;

    for (uint32_t tile = blockIdx.x; is_on && tile < sweep.tiles; tile += gridDim.x) {
        uint32_t places[Sweep::ITEMS];
        if (threadIdx.x < Sweep::STRETCHES)
            starts[threadIdx.x] = 0;
        __syncthreads();
        for_each_in_tile([&](unsigned k, unsigned i) {
            const Key key = __ldg(&keys[tile * Sweep::TILE + i]);
            reinterpret_cast<Key *>(staging)[i] = key;
            places[k] = stretch_of(key);
        });
        for_each_in_tile([&](unsigned k, unsigned) {
            places[k] = places[k] << 16 | atomicAdd(&starts[places[k]], 1);
        });
        __syncthreads();
        if (threadIdx.x < GPCI_WARP)
            for (uint32_t i = threadIdx.x, before = 0; i < Sweep::STRETCHES; i += GPCI_WARP) {
                const uint32_t through = before + running_sum<GPCI_WARP>(starts[i]);
                starts[i] = through - starts[i];
                before = __shfl_sync(GPCI_ALL_LANES, through, GPCI_WARP - 1);
            }
        __syncthreads();
        for_each_in_tile([&](unsigned k, unsigned i) {
            origins[starts[places[k] >> 16] + (places[k] & UINT16_MAX)] = static_cast<uint16_t>(i);
        });
        __syncthreads();
        for_each_in_tile(
            [&](unsigned k, unsigned i) { sweep.origins[sweep.position(tile, k)] = origins[i]; });
#pragma unroll 1
        for (unsigned c = 0; c < sweep.input_count; c++)
            with_word(sweep.inputs[c], [&]<class Word>(Word) {
                Word *words = reinterpret_cast<Word *>(staging);
                if (c > 0) {
                    const Word *given =
                        static_cast<const Word *>(sweep.inputs[c].given) + tile * Sweep::TILE;
                    __syncthreads();
                    for_each_in_tile([&](unsigned, unsigned i) { words[i] = __ldg(&given[i]); });
                    __syncthreads();
                }
                Word *swept = static_cast<Word *>(sweep.inputs[c].swept);
#pragma unroll 4
                for (unsigned k = 0; k < Sweep::ITEMS; k++)
                    swept[sweep.position(tile, k)] =
                        words[origins[k * Sweep::THREADS + threadIdx.x]];
            });
    }
}

/* A block restores one output of one tile. Those after them add up the censuses. */
static __global__
__launch_bounds__(Sweep::THREADS, gpci_resident_blocks(Sweep::THREADS, 3)) void restore_tiles(
    const __grid_constant__ Sweep sweep, uint64_t *census)
{
    const uint32_t restoring = sweep.tiles * sweep.output_count;
    if (sweep.length() == 0)
        return;
    if (blockIdx.x >= restoring) {
        const uint64_t segment = gpci_thread_index() - uint64_t{restoring} * Sweep::THREADS;
        uint64_t sum = 0;
        for (unsigned copy = 0; segment < sweep.segments && copy < Sweep::CENSUS_COPIES; copy++)
            sum += sweep.changes[copy * sweep.segments + segment];
        if (sum)
            census[segment] += sum;
        return;
    }
    const uint32_t tile = blockIdx.x / sweep.output_count;
    const Sweep::Column &column = sweep.outputs[blockIdx.x % sweep.output_count];
    with_word(column, [&]<class Word>(Word) {
        Word *words = reinterpret_cast<Word *>(staging);
#pragma unroll 8
        for (unsigned k = 0; k < Sweep::ITEMS; k++)
            words[__ldg(&sweep.origins[sweep.position(tile, k)])] =
                __ldg(static_cast<const Word *>(column.swept) + sweep.position(tile, k));
        __syncthreads();
        Word *given = static_cast<Word *>(column.given) + tile * Sweep::TILE;
        for_each_in_tile([&](unsigned, unsigned i) { given[i] = words[i]; });
    });
}

/* What the kernel of an in-place launch takes. */
struct Pass {
    gpci_sl_map map;
    gpci_sl_batch batches[2]; /* on the caller's arrays, and on a sweep's */
    Sweep sweep;
};

/* The pass for `count` of the batch's operations, from `first` on. It lays out the sweep's arrays.
 */
static Pass sweeping_pass(const gpci_sl_map &map, const gpci_sl_batch &batch, unsigned width,
                          uint64_t first, uint64_t count, gpci_layout *layout)
{
    Pass pass = {map, {batch, batch}, {}};
    Sweep &sweep = pass.sweep;
    const unsigned key = batch.format.narrow_keys ? sizeof(uint32_t) : width;
    const unsigned value = batch.format.narrow_values ? sizeof(uint32_t) : width;
    void *free_keys = nullptr; /* an operation's result may replace its key */
    const auto stand_in = [&](auto member, unsigned bytes, bool is_output) {
        auto &given = pass.batches[0].arrays.*member;
        using Pointer = std::remove_reference_t<decltype(given)>;
        if (!given)
            return;
        Sweep::Column &column =
            is_output ? sweep.outputs[sweep.output_count++] : sweep.inputs[sweep.input_count++];
        column = {reinterpret_cast<char *>(reinterpret_cast<uintptr_t>(given)) + first * bytes,
                  is_output && bytes == key && free_keys ? std::exchange(free_keys, nullptr)
                                                         : gpci_carve(layout, count * bytes),
                  bytes};
        given = static_cast<Pointer>(column.given);
        pass.batches[1].arrays.*member = static_cast<Pointer>(column.swept);
    };
    sweep.first = first;
    sweep.tiles = static_cast<uint32_t>(count / Sweep::TILE);
    sweep.segments = map.segments;
    if (batch.arrays.ops || batch.op == GPC_OP_ERASE)
        sweep.changes = static_cast<uint64_t *>(
            gpci_carve(layout, Sweep::CENSUS_COPIES * map.segments * sizeof *sweep.changes));
    sweep.is_on = static_cast<uint32_t *>(gpci_carve(layout, sizeof *sweep.is_on));
    sweep.origins = static_cast<uint16_t *>(gpci_carve(layout, count * sizeof *sweep.origins));
    stand_in(&gpc_skiplist_batch::keys, key, false);
    stand_in(&gpc_skiplist_batch::values, value, false);
    stand_in(&gpc_skiplist_batch::ops, sizeof(uint8_t), false);
    free_keys = sweep.inputs[0].swept;
    stand_in(&gpc_skiplist_batch::hits, sizeof(uint8_t), true);
    stand_in(&gpc_skiplist_batch::result_keys, key, true);
    stand_in(&gpc_skiplist_batch::result_values, value, true);
    if (batch.op == GPCI_SL_OP_RANK)
        stand_in(&gpc_skiplist_batch::scan_counts, sizeof(uint64_t), true);
    return pass;
}

/* How many operations to sweep at a time, or 0. */
static uint64_t sweep_length(const gpci_handle *handle, const gpci_sl_map &map,
                             const gpci_sl_batch &batch, unsigned width, uint64_t count)
{
    /* Measured on an H100. A list of fewer segments mostly stays in the cache anyway, and
     * operations that only read one line gain the least. */
    constexpr uint64_t LEAST_SEGMENTS = 2048;
    const uint64_t least_a_leaf = width == sizeof(uint32_t) && batch.op != GPC_OP_ERASE ? 4 : 2;
    /* Older cards lack the shared memory, and a graph's branches could share the scratch. */
    if (map.segments < LEAST_SEGMENTS || batch.pending || map.list.descends ||
        handle->device->architecture < 80 || handle->capturing || !map.scratch.data)
        return 0;
    for (uint64_t parts = gpci_divide_up(count, INT32_MAX);; parts++) {
        const uint64_t length = gpci_divide_up(count, parts);
        gpci_layout layout = {static_cast<char *>(map.scratch.data), 0};
        if (length < least_a_leaf * GPCI_SL_LEAVES * map.segments)
            return 0;
        sweeping_pass(map, batch, width, 0, length, &layout);
        if (layout.bytes <= map.scratch.bytes)
            return length;
    }
}

/* Calls run(pass, count) for the batch's operations, in sweeps where those pay. */
template <class Run>
static gpc_status run_passes(gpci_handle *handle, const gpci_sl_map &map,
                             const gpci_sl_batch &batch, unsigned width, uint64_t count, Run run)
{
    const uint64_t length = sweep_length(handle, map, batch, width, count);
    const gpci_sl_format &format = batch.format;
    if (length == 0)
        return run(Pass{map, {batch}, {}}, count);
    const unsigned shift = format.narrow_keys ? 32 : 0;
    const gpci_ordering order = {
        {format.order.coding.always >> shift, format.order.coding.negative >> shift, 0},
        format.order.infinity >> shift};
    const size_t staged = size_t{Sweep::TILE} * (batch.op == GPCI_SL_OP_RANK ? 8 : width);
    for (uint64_t first = 0; first < count; first += length) {
        gpci_layout layout = {static_cast<char *>(map.scratch.data), 0};
        const uint64_t part = gpci_min(length, count - first);
        const Pass pass = sweeping_pass(map, batch, width, first, part, &layout);
        const Sweep &sweep = pass.sweep;
        GPCI_TRY(gpci_launch(handle,
                             sweep.inputs[0].bytes == sizeof(uint32_t) ? order_tiles<uint32_t>
                                                                       : order_tiles<uint64_t>,
                             gpci_min(sweep.tiles, 2 * handle->device->multiprocessors),
                             Sweep::THREADS, staged, sweep, map.list.index.bounds, order, shift));
        GPCI_TRY(run(pass, part));
        GPCI_TRY(gpci_launch(handle, restore_tiles,
                             sweep.tiles * sweep.output_count +
                                 (sweep.changes ? gpci_divide_up(map.segments, Sweep::THREADS) : 0),
                             Sweep::THREADS, staged, sweep, map.census));
    }
    return GPC_OK;
}

} // namespace gpci

#endif
