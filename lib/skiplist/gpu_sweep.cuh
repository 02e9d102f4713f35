/* A batch with several operations for each leaf sweeps the list, so that a leaf comes from memory
 * once and then from the cache. A block orders one tile of the batch by stretches of the list. The
 * tiles' first chunks then run, then their second, and so on: in a shuffled batch those have about
 * the same keys, so nothing need be counted. Last, the results return to the caller's order. */
#ifndef GPCI_SKIPLIST_GPU_SWEEP_CUH
#define GPCI_SKIPLIST_GPU_SWEEP_CUH

#include "core/block_sum.cuh"
#include "skiplist/items.h"

#include <type_traits>
#include <utility>

namespace gpci
{

struct Sweep {
    static constexpr unsigned DEPTH = 9;
    static constexpr unsigned THREADS = 1U << DEPTH; /* one for each stretch */
    static constexpr unsigned ITEMS = 16;
    static constexpr unsigned TILE = THREADS * ITEMS;
    static constexpr unsigned CHUNK = 64;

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
    uint64_t first; /* of the batch's operations */
    uint32_t count;
    uint16_t *origins; /* of each operation in its tile */
    /* Set by the device: 0 if neighbours in the batch are mostly near in the list already. NULL
     * where there is no sweep. */
    uint32_t *is_on;

    __device__ __forceinline__ bool runs() const
    {
        return is_on && *is_on;
    }

    /* A last tile that is not full stays where it is. */
    __device__ __forceinline__ uint32_t position(uint32_t tile, unsigned rank) const
    {
        return tile < count / TILE ? (rank / CHUNK * (count / TILE) + tile) * CHUNK + rank % CHUNK
                                   : tile * TILE + rank;
    }

    __device__ __forceinline__ uint64_t operation_at(uint64_t position) const
    {
        const auto at = static_cast<uint32_t>(position);
        if (!runs())
            return first + position;
        const uint32_t tile = at / TILE < count / TILE ? at / CHUNK % (count / TILE) : at / TILE;
        return first + tile * TILE + origins[at];
    }

    /* Calls visit(k, i) for this thread's k-th item of a tile, which is the tile's i-th. */
    template <class Visit>
    __device__ __forceinline__ void for_each(uint32_t tile, Visit visit) const
    {
        const uint32_t left = count - tile * TILE;
#pragma unroll
        for (unsigned k = 0; k < ITEMS; k++)
            if (k * THREADS + threadIdx.x < left)
                visit(k, k * THREADS + threadIdx.x);
    }

    /* Moves a tile's words through shared memory: read(k, i) goes to `places[k]`, and from there to
     * write(i, word). */
    template <class Word, class Read, class Write>
    __device__ __forceinline__ void permute(uint32_t tile, const uint32_t (&places)[ITEMS],
                                            Read read, Write write) const
    {
        extern __shared__ uint64_t staging[];
        Word *words = reinterpret_cast<Word *>(staging);
        Word mine[ITEMS] = {};
        for_each(tile, [&](unsigned k, unsigned i) { mine[k] = static_cast<Word>(read(k, i)); });
        __syncthreads();
        for_each(tile, [&](unsigned k, unsigned) { words[places[k]] = mine[k]; });
        __syncthreads();
        for_each(tile, [&](unsigned, unsigned i) { write(i, words[i]); });
    }

    template <bool BACK, class Word>
    __device__ __forceinline__ void move_as(uint32_t tile, const uint32_t (&places)[ITEMS],
                                            const Column &column) const
    {
        Word *given = static_cast<Word *>(column.given) + tile * TILE;
        Word *swept = static_cast<Word *>(column.swept);
        permute<Word>(
            tile, places,
            [&](unsigned, unsigned i) { return BACK ? swept[position(tile, i)] : given[i]; },
            [&](unsigned i, Word word) { (BACK ? given[i] : swept[position(tile, i)]) = word; });
    }

    template <bool BACK>
    __device__ __forceinline__ void move(uint32_t tile, const uint32_t (&places)[ITEMS],
                                         const Column &column) const
    {
        if (column.bytes == sizeof(uint64_t))
            move_as<BACK, uint64_t>(tile, places, column);
        else if (column.bytes == sizeof(uint32_t))
            move_as<BACK, uint32_t>(tile, places, column);
        else
            move_as<BACK, uint8_t>(tile, places, column);
    }
};

/* The knots are keys' codes, which take the upper half of the list's words if `shift` is 32. */
template <class Key>
static __global__
__launch_bounds__(Sweep::THREADS, gpci_resident_blocks(Sweep::THREADS, 2)) void order_tiles(
    const __grid_constant__ Sweep sweep, const uint64_t *bounds, uint64_t segments,
    gpci_ordering order, unsigned shift)
{
    __shared__ Key tree[Sweep::THREADS];
    __shared__ uint32_t starts[Sweep::THREADS];
    __shared__ BlockSum<uint32_t, Sweep::THREADS / GPCI_WARP> sum;
    const auto *keys = static_cast<const Key *>(sweep.inputs[0].given);
    const auto code_of = [&](Key key) {
        return static_cast<Key>(gpci_order_code(order, sizeof key, key));
    };
    const auto descend = [&](uint32_t node, Key code) { return 2 * node + (tree[node] < code); };
    if (threadIdx.x > 0)
        tree[gpci_tree_node(threadIdx.x, Sweep::DEPTH)] =
            static_cast<Key>(bounds[threadIdx.x * segments / Sweep::THREADS + 1] >> shift);

    /* Each block looks at the same pairs of neighbours, and so decides alike. */
    const Key *pair = keys + threadIdx.x * ((sweep.count - 1) / Sweep::THREADS);
    const Key neighbours[2] = {code_of(pair[0]), code_of(pair[1])};
    uint32_t nodes[2] = {1, 1};
    __syncthreads();
    for (unsigned level = 0; level < Sweep::DEPTH; level++)
        for (unsigned i = 0; i < 2; i++)
            nodes[i] = descend(nodes[i], neighbours[i]);
    const bool is_on = __syncthreads_count(nodes[0] == nodes[1]) < Sweep::THREADS / 2;
    if (gpci_thread_index() == 0)
        *sweep.is_on = is_on;

    for (uint32_t tile = blockIdx.x; is_on && tile * Sweep::TILE < sweep.count; tile += gridDim.x) {
        Key own[Sweep::ITEMS] = {};
        uint32_t places[Sweep::ITEMS];
        sweep.for_each(tile,
                       [&](unsigned k, unsigned i) { own[k] = keys[tile * Sweep::TILE + i]; });
        starts[threadIdx.x] = 0;
#pragma unroll
        for (unsigned k = 0; k < Sweep::ITEMS; k++) {
            const Key code = code_of(own[k]);
            places[k] = 1;
#pragma unroll
            for (unsigned level = 0; level < Sweep::DEPTH; level++)
                places[k] = descend(places[k], code);
        }
        __syncthreads();
        sweep.for_each(tile, [&](unsigned k, unsigned) {
            const uint32_t stretch = places[k] - Sweep::THREADS;
            places[k] = stretch << 16 | atomicAdd(&starts[stretch], 1);
        });
        __syncthreads();
        uint32_t total = 0;
        starts[threadIdx.x] = sum.before(starts[threadIdx.x], total);
        __syncthreads();
        sweep.for_each(tile, [&](unsigned k, unsigned) {
            places[k] = starts[places[k] >> 16] + (places[k] & UINT16_MAX);
        });
        sweep.permute<Key>(
            tile, places, [&](unsigned k, unsigned) { return own[k]; },
            [&](unsigned i, Key key) {
                static_cast<Key *>(sweep.inputs[0].swept)[sweep.position(tile, i)] = key;
            });
        sweep.permute<uint16_t>(
            tile, places, [](unsigned, unsigned i) { return i; },
            [&](unsigned i, uint16_t origin) { sweep.origins[sweep.position(tile, i)] = origin; });
        for (unsigned c = 1; c < sweep.input_count; c++)
            sweep.move<false>(tile, places, sweep.inputs[c]);
    }
}

static __global__ __launch_bounds__(
    Sweep::THREADS,
    gpci_resident_blocks(Sweep::THREADS, 2)) void restore_tiles(const __grid_constant__ Sweep sweep)
{
    const uint32_t tile = blockIdx.x;
    uint32_t origins[Sweep::ITEMS] = {};
    if (!sweep.runs())
        return;
    sweep.for_each(
        tile, [&](unsigned k, unsigned i) { origins[k] = sweep.origins[sweep.position(tile, i)]; });
    for (unsigned c = 0; c < sweep.output_count; c++)
        sweep.move<true>(tile, origins, sweep.outputs[c]);
}

/* What the kernel of a quiet launch takes. */
struct Pass {
    gpci_sl_job jobs[2]; /* on the caller's arrays, and on a sweep's */
    Sweep sweep;
};

/* The pass for `count` of the job's operations, from `first` on. It lays out the sweep's arrays. */
static Pass sweeping_pass(const gpci_sl_job &job, unsigned width, uint64_t first, uint64_t count,
                          gpci_layout *layout)
{
    Pass pass = {{job, job}, {}};
    Sweep &sweep = pass.sweep;
    const unsigned key = job.batch.format.narrow_keys ? sizeof(uint32_t) : width;
    const unsigned value = job.batch.format.narrow_values ? sizeof(uint32_t) : width;
    void *free_keys = nullptr; /* an operation's result may replace its key */
    const auto stand_in = [&](auto member, unsigned bytes, bool is_output) {
        auto &given = pass.jobs[0].batch.arrays.*member;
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
        pass.jobs[1].batch.arrays.*member = static_cast<Pointer>(column.swept);
    };
    sweep.first = first;
    sweep.count = static_cast<uint32_t>(count);
    sweep.is_on = static_cast<uint32_t *>(gpci_carve(layout, sizeof *sweep.is_on));
    sweep.origins = static_cast<uint16_t *>(gpci_carve(layout, count * sizeof *sweep.origins));
    stand_in(&gpc_skiplist_batch::keys, key, false);
    stand_in(&gpc_skiplist_batch::values, value, false);
    stand_in(&gpc_skiplist_batch::ops, sizeof(uint8_t), false);
    free_keys = sweep.inputs[0].swept;
    stand_in(&gpc_skiplist_batch::hits, sizeof(uint8_t), true);
    stand_in(&gpc_skiplist_batch::result_keys, key, true);
    stand_in(&gpc_skiplist_batch::result_values, value, true);
    if (job.batch.op == GPCI_SL_OP_RANK)
        stand_in(&gpc_skiplist_batch::scan_counts, sizeof(uint64_t), true);
    return pass;
}

/* How many operations to sweep at a time, or 0. */
static uint64_t sweep_length(const gpci_handle *handle, const gpci_sl_job &job, unsigned width,
                             uint64_t count)
{
    /* Measured on an H100. A list of fewer segments mostly stays in the cache anyway. */
    constexpr uint64_t LEAST_SEGMENTS = 2048, LEAST_A_SEGMENT = 2 * GPCI_SL_LEAVES;
    /* Older cards lack the shared memory, and a graph's branches could share the scratch. */
    if (job.segments < LEAST_SEGMENTS || job.batch.pending || job.list.descends ||
        handle->device->architecture < 80 || handle->capturing || !job.scratch.data)
        return 0;
    for (uint64_t parts = gpci_divide_up(count, INT32_MAX);; parts++) {
        const uint64_t length = gpci_divide_up(count, parts);
        gpci_layout layout = {static_cast<char *>(job.scratch.data), 0};
        if (length < LEAST_A_SEGMENT * job.segments)
            return 0;
        sweeping_pass(job, width, 0, length, &layout);
        if (layout.bytes <= job.scratch.bytes)
            return length;
    }
}

/* Calls run(pass, count) for the job's operations, in sweeps where those pay. */
template <class Run>
static gpc_status run_passes(gpci_handle *handle, const gpci_sl_job &job, unsigned width,
                             uint64_t count, Run run)
{
    const uint64_t length = sweep_length(handle, job, width, count);
    const gpci_sl_format &format = job.batch.format;
    if (length == 0)
        return run(Pass{{job}, {}}, count);
    const unsigned shift = format.narrow_keys ? 32 : 0;
    const gpci_ordering order = {
        {format.order.coding.always >> shift, format.order.coding.negative >> shift},
        format.order.infinity >> shift};
    const size_t staging = size_t{Sweep::TILE} * (job.batch.op == GPCI_SL_OP_RANK ? 8 : width);
    for (uint64_t first = 0; first < count; first += length) {
        gpci_layout layout = {static_cast<char *>(job.scratch.data), 0};
        const Pass pass =
            sweeping_pass(job, width, first, gpci_min(length, count - first), &layout);
        const Sweep &sweep = pass.sweep;
        const uint64_t tiles = gpci_divide_up(sweep.count, Sweep::TILE);
        GPCI_TRY(gpci_launch(handle,
                             sweep.inputs[0].bytes == sizeof(uint32_t) ? order_tiles<uint32_t>
                                                                       : order_tiles<uint64_t>,
                             gpci_min(tiles, 2 * handle->device->multiprocessors), Sweep::THREADS,
                             staging, sweep, job.list.index.bounds, job.segments, order, shift));
        GPCI_TRY(run(pass, sweep.count));
        GPCI_TRY(gpci_launch(handle, restore_tiles, sweep.output_count ? tiles : 0, Sweep::THREADS,
                             staging, sweep));
    }
    return GPC_OK;
}

} // namespace gpci

#endif
