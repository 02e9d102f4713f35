/* Batches of searches on a GPU. In a large one the knots stand in shared memory, and neighbouring
 * lanes fetch each line of keys in one access. */
#include "core/items.h"
#include "core/search_tree.cuh"
#include "search/index.h"

#include <cub/thread/thread_load.cuh>
#include <cub/thread/thread_store.cuh>
#include <cuda_pipeline.h>

using namespace gpci;

namespace
{

/* Tuned on an H100. */
constexpr unsigned THREADS = 512;
constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr unsigned ALONE_THREADS = 256;
/* A smaller batch does not pay for copying the knots to every multiprocessor. */
constexpr uint64_t LEAST_SHARED = 1 << 18;
constexpr uint64_t MOST_QUARTERED = 1 << 15, MOST_SHORT = 1 << 16;
/* A block of a small batch copies so short an array, and so waits for memory once. */
constexpr unsigned MOST_COPIED = 1 << 11, MOST_COPYING_BLOCKS = 64;
/* A warp takes this many rows of keys at a time. If they ascend, and their bounds lie within NEAR
 * places, only the first and the last go through the index. */
constexpr unsigned ROWS = 8;
constexpr uint64_t NEAR = 1 << 13;
constexpr unsigned MOST_TREE_DEPTH = 12;                       /* for an array without an index */
constexpr unsigned SHARERS = GPCI_SEARCH_LINE / sizeof(uint4); /* lanes that fetch one line */

template <class Key> struct Target {
    Key code;
    bool within;

    Target() = default;

    __device__ Target(const gpci_search_batch &batch, uint64_t index)
    {
        uint64_t wide = 0;
        within =
            gpci_search_target(&batch.view, sizeof code,
                               cub::ThreadLoad<cub::LOAD_CS>(static_cast<const Key *>(batch.keys) +
                                                             gpci_min(index, batch.count - 1)),
                               batch.bound, &wide);
        code = static_cast<Key>(wide);
    }

    __device__ void answer(const gpci_search_batch &batch, uint64_t index, uint64_t rank) const
    {
        if (index >= batch.count)
            return;
        rank = within ? rank : batch.view.size;
        if (batch.rank_bytes == 4)
            cub::ThreadStore<cub::STORE_CS>(static_cast<uint32_t *>(batch.ranks) + index,
                                            static_cast<uint32_t>(rank));
        else
            cub::ThreadStore<cub::STORE_CS>(static_cast<uint64_t *>(batch.ranks) + index, rank);
    }
};

template <class Key>
__global__
__launch_bounds__(ALONE_THREADS) void search_alone(const __grid_constant__ gpci_search_batch batch)
{
    const Target<Key> target(batch, gpci_thread_index());
    target.answer(batch, gpci_thread_index(),
                  gpci_search_rank(&batch.view, sizeof(Key), target.code));
}

/* For few keys in an array that a cache holds, where only the loads' latency counts. Three at a
 * time halve their number. */
template <class Key>
__global__ __launch_bounds__(ALONE_THREADS) void search_by_quarters(
    const __grid_constant__ gpci_search_batch batch)
{
    __shared__ Key copy[MOST_COPIED];
    const auto size = static_cast<uint32_t>(batch.view.size);
    const Key *keys = static_cast<const Key *>(batch.view.keys);
    const bool copies = size <= MOST_COPIED && gridDim.x <= MOST_COPYING_BLOCKS;
    for (uint32_t i = threadIdx.x; copies && i < size; i += ALONE_THREADS)
        __pipeline_memcpy_async(&copy[i], &keys[i], sizeof(Key));
    __pipeline_commit();
    const Target<Key> target(batch, gpci_thread_index());
    __pipeline_wait_prior(0);
    __syncthreads();
    keys = copies ? copy : keys;
    uint32_t rank = 0;
    for (uint32_t step = 1U << (gpci_log2(size) & ~1U); step > 0; step /= 4) {
        Key found[3];
#pragma unroll
        for (unsigned i = 0; i < 3; i++)
            found[i] = keys[min(rank + (i + 1) * step, size) - 1];
        unsigned below = 0;
#pragma unroll
        for (const Key key : found)
            below += gpci_order_code(batch.view.order, sizeof key, key) < target.code;
        rank = min(rank + below * step, size);
    }
    target.answer(batch, gpci_thread_index(), rank);
}

/* For many keys in an array that has no index. A tree holds every `step`-th of its codes. */
template <class Key>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void search_in_tree(
    const __grid_constant__ gpci_search_batch batch, unsigned depth)
{
    __shared__ SearchTree<Key, MOST_TREE_DEPTH> tree;
    const auto size = static_cast<uint32_t>(batch.view.size), step = (size >> depth) + 1;
    const auto code_at = [&](uint32_t place) {
        return place < size ? static_cast<Key>(gpci_search_code(&batch.view, sizeof(Key), place))
                            : ~Key{0};
    };
#pragma unroll 4
    for (unsigned cell = threadIdx.x; cell < 1U << depth; cell += THREADS)
        tree.plant(cell, depth, code_at(cell * step - 1));
    __syncthreads();
    for (uint64_t first = uint64_t{blockIdx.x} * THREADS * ROWS + threadIdx.x; first < batch.count;
         first += uint64_t{gridDim.x} * THREADS * ROWS) {
        Target<Key> targets[ROWS];
        Key lesser[ROWS]; /* the greatest code below each target's */
        uint32_t ranks[ROWS];
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            targets[row] = Target<Key>(batch, first + row * THREADS);
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            lesser[row] = targets[row].code - 1;
        tree.classify(depth, lesser, ranks);
#pragma unroll
        for (uint32_t &rank : ranks)
            rank *= step;
        for (uint32_t span = step - 1; span > 0; span /= 2) {
#pragma unroll
            for (unsigned row = 0; row < ROWS; row++)
                ranks[row] += code_at(ranks[row] + span / 2) <= lesser[row] ? span - span / 2 : 0;
        }
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            targets[row].answer(batch, first + row * THREADS,
                                lesser[row] == ~Key{0} ? 0 : ranks[row]);
    }
}

/* The keys of a part of a line that are below the code. */
template <class Key, bool PLAIN>
__device__ __forceinline__ unsigned count_below(gpci_ordering order, uint4 part, Key code)
{
    Key keys[sizeof part / sizeof code];
    memcpy(keys, &part, sizeof part);
    unsigned below = 0;
#pragma unroll
    for (const Key key : keys)
        below += (PLAIN ? key ^ static_cast<Key>(order.coding.always)
                        : gpci_order_code(order, sizeof key, key)) < code;
    return below;
}

/* Each lane's own lower bound; the whole warp calls it. PLAIN keys are integers. */
template <class Key, bool PLAIN>
__device__ __forceinline__ uint64_t rank_together(const gpc_search_view &view, const Key *knots,
                                                  Key code)
{
    constexpr unsigned LINE_KEYS = GPCI_SEARCH_LINE / sizeof code;
    uint32_t node = 1;
#pragma unroll 4
    for (unsigned step = 0; step < view.index.depth; step++)
        node = 2 * node + (knots[node] < code);
    const uint32_t line = gpci_index_descend(&view.index, node - (1U << view.index.depth), code);

    /* The lines at the ends may reach beyond the array. */
    const uint64_t start = uint64_t{line} * LINE_KEYS - view.skew;
    const bool whole = line > 0 && start + LINE_KEYS <= view.size;
    const unsigned part = threadIdx.x % SHARERS;
    const auto *parts =
        reinterpret_cast<const uint4 *>(static_cast<const Key *>(view.keys) - view.skew) + part;
    uint4 fetched[SHARERS];
#pragma unroll
    for (int turn = 0; turn < int{SHARERS}; turn++)
        fetched[turn] = cub::ThreadLoad<cub::LOAD_CS>(
            parts + size_t{__shfl_sync(GPCI_ALL_LANES, whole ? line : 1, turn, SHARERS)} * SHARERS);
    /* A byte for each turn, summed over the lanes that share it. */
    uint64_t below = 0;
#pragma unroll
    for (int turn = 0; turn < int{SHARERS}; turn++)
        below |= uint64_t{count_below<Key, PLAIN>(view.order, fetched[turn],
                                                  __shfl_sync(GPCI_ALL_LANES, code, turn, SHARERS))}
                 << 8 * turn;
#pragma unroll
    for (int distance = 1; distance < int{SHARERS}; distance *= 2)
        below += __shfl_xor_sync(GPCI_ALL_LANES, below, distance);
    return whole ? start + (below >> 8 * part & UINT8_MAX)
                 : gpci_search_in_line(&view, sizeof code, line, code);
}

/* Answers the warp's rows from `first` on, if they ascend and their bounds lie near each other. */
template <class Key, bool PLAIN>
__device__ __forceinline__ bool answer_near(const gpci_search_batch &batch, const Key *knots,
                                            uint64_t first)
{
    const unsigned lane = threadIdx.x % GPCI_WARP;
    Target<Key> targets[ROWS];
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        targets[row] = Target<Key>(batch, first + row * GPCI_WARP);
    const Key least = __shfl_sync(GPCI_ALL_LANES, targets[0].code, 0);
    const Key greatest = __shfl_sync(GPCI_ALL_LANES, targets[ROWS - 1].code, GPCI_WARP - 1);
    bool between = true;
#pragma unroll
    for (const Target<Key> &target : targets)
        between &= least <= target.code && target.code <= greatest;
    if (!__all_sync(GPCI_ALL_LANES, between))
        return false;
    const uint64_t end = rank_together<Key, PLAIN>(batch.view, knots, lane == 0 ? least : greatest);
    const uint64_t low = __shfl_sync(GPCI_ALL_LANES, end, 0);
    const uint64_t length = __shfl_sync(GPCI_ALL_LANES, end, 1) - low;
    if (length > NEAR)
        return false;
    const Key *keys = static_cast<const Key *>(batch.view.keys) + low;
    uint32_t places[ROWS] = {};
    for (auto span = static_cast<uint32_t>(length); span > 0; span /= 2) {
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            const Key key = __ldg(keys + places[row] + span / 2);
            if ((PLAIN ? key ^ static_cast<Key>(batch.view.order.coding.always)
                       : gpci_order_code(batch.view.order, sizeof key, key)) < targets[row].code)
                places[row] += span - span / 2;
        }
    }
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        targets[row].answer(batch, first + row * GPCI_WARP, low + places[row]);
    return true;
}

template <class Key, bool PLAIN>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void search_together(
    const __grid_constant__ gpci_search_batch batch)
{
    extern __shared__ uint64_t shared_memory[];
    auto *knots = reinterpret_cast<Key *>(shared_memory);
    for (unsigned i = threadIdx.x; i < 1U << batch.view.index.depth; i += THREADS)
        knots[i] = static_cast<Key>(batch.view.index.knots[i]);
    __syncthreads();
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t stride = uint64_t{gridDim.x} * THREADS * ROWS;
    for (uint64_t first = (gpci_thread_index() - lane) * ROWS + lane; first - lane < batch.count;
         first += stride) {
        Target<Key> target(batch, first);
        const bool ascending = __all_sync(
            GPCI_ALL_LANES, __shfl_up_sync(GPCI_ALL_LANES, target.code, 1) <= target.code);
        if (ascending && answer_near<Key, PLAIN>(batch, knots, first))
            continue;
#pragma unroll 1
        for (unsigned row = 0; row < ROWS; row++) {
            const uint64_t index = first + row * GPCI_WARP;
            const Target<Key> next =
                row + 1 < ROWS ? Target<Key>(batch, index + GPCI_WARP) : target;
            target.answer(batch, index, rank_together<Key, PLAIN>(batch.view, knots, target.code));
            target = next;
        }
    }
}

} // namespace

gpc_status gpci_search_gpu(gpci_handle *handle, const gpci_search_batch *batch)
{
    return with_key(batch->view.key_bytes, [&](auto key) {
        using Key = decltype(key);
        const uint64_t size = batch->view.size;
        const bool has_index = batch->view.index.levels > 0;
        const bool are_few = batch->count < LEAST_SHARED;
        const bool is_short = !has_index && size > 0 && size <= MOST_SHORT;
        if (are_few || (!has_index && !is_short))
            return gpci_launch(
                handle,
                is_short && size <= MOST_QUARTERED ? search_by_quarters<Key> : search_alone<Key>,
                gpci_divide_up(batch->count, ALONE_THREADS), ALONE_THREADS, 0, *batch);
        const uint64_t blocks =
            gpci_min(gpci_divide_up(batch->count, THREADS * ROWS),
                     BLOCKS_PER_MULTIPROCESSOR * handle->device->multiprocessors);
        if (is_short)
            return gpci_launch(
                handle, search_in_tree<Key>, blocks, THREADS, 0, *batch,
                static_cast<unsigned>(gpci_min(gpci_log2(size) + 1, MOST_TREE_DEPTH)));
        return gpci_launch(handle,
                           batch->view.order.coding.negative || batch->view.order.coding.rotation
                               ? search_together<Key, false>
                               : search_together<Key, true>,
                           blocks, THREADS, sizeof key << batch->view.index.depth, *batch);
    });
}
