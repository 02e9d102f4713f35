/* The queue's copies and merges on a GPU. A small round is bound by the number of launches and by
 * the trips to memory within each, so these do redundant work where it saves either. */
#include "pqueue/gpu_search.cuh"

#include <cub/block/block_scan.cuh>

namespace gpci_pqueue
{

/* Tuned on an H100. Loads in flight for each thread of a copy. */
constexpr unsigned COPY_ITEMS = 4;
/* Odd, so that the threads of a merge start in different banks of shared memory. */
constexpr unsigned MERGE_ITEMS = 11;
constexpr unsigned MERGE_TILE = THREADS * MERGE_ITEMS;
/* Small, so that a head is spread over every multiprocessor. */
constexpr unsigned INSERT_ITEMS = 4;
constexpr unsigned INSERT_TILE = THREADS * INSERT_ITEMS;
/* Insertion and the sort of tiles take quadratic work, and beyond these sizes the next method is
 * faster. */
constexpr uint64_t MOST_INSERTED = 4096;
constexpr uint64_t MOST_SORTED = 131072;
/* A head of this size is rewritten in less time than a launch takes. */
constexpr uint64_t LEAST_HEAD = 262144;
constexpr uint64_t HEAD_RATIO = 6;

template <class Item>
__global__ static __launch_bounds__(THREADS) void copy_items(gpci_items from, gpci_items to,
                                                             uint64_t count)
{
    uint64_t first = uint64_t{blockIdx.x} * THREADS * COPY_ITEMS + threadIdx.x;
    Item items[COPY_ITEMS];
#pragma unroll
    for (unsigned i = 0; i < COPY_ITEMS; i++)
        if (first + i * THREADS < count)
            items[i] = load<Item>(from, first + i * THREADS);
#pragma unroll
    for (unsigned i = 0; i < COPY_ITEMS; i++)
        if (first + i * THREADS < count)
            store(to, first + i * THREADS, items[i]);
}

static gpc_status copy(gpci_handle *handle, gpci_shape shape, gpci_items from, gpci_items to,
                       uint64_t count)
{
    return with_item(shape, [&](auto it) {
        return gpci_launch(handle, copy_items<decltype(it)>,
                           gpci_divide_up(count, THREADS * COPY_ITEMS), THREADS, 0, from, to,
                           count);
    });
}

/* How many of a merge's first `count` items come from its upper array. */
template <class Key> static __device__ uint64_t upper_share(const gpci_merge &job, uint64_t count)
{
    const auto *upper = static_cast<const Key *>(job.upper.keys);
    const auto *lower = static_cast<const Key *>(job.lower.keys);
    return warp_partition_point(count - gpci_min(count, job.lower_count),
                                gpci_min(count, job.upper_count),
                                [&](uint64_t i) { return upper[i] <= lower[count - 1 - i]; });
}

/* `keys` holds two sorted stretches, parted at `middle`. Notes where each item of their merge comes
 * from, MERGE_ITEMS of them in each thread. */
template <class Key>
static __device__ void trace_merge(const Key *keys, unsigned middle, unsigned count,
                                   uint16_t *origins)
{
    unsigned first = min(threadIdx.x * MERGE_ITEMS, count);
    unsigned up =
        partition_point(first - min(first, count - middle), min(first, middle),
                        [&](unsigned i) { return keys[i] <= keys[middle + first - 1 - i]; });
    unsigned low = middle + first - up;
    Key upper = keys[min(up, count - 1)], lower = keys[min(low, count - 1)];
#pragma unroll
    for (unsigned i = 0; i < MERGE_ITEMS; i++) {
        bool from_upper = up < middle && (low >= count || upper <= lower);
        unsigned origin = from_upper ? up++ : low++;
        origins[threadIdx.x * MERGE_ITEMS + i] = static_cast<uint16_t>(origin);
        Key next = keys[min(origin + 1, count - 1)];
        upper = from_upper ? next : upper;
        lower = from_upper ? lower : next;
    }
}

/* Merge path: each block makes one tile of the result, and finds its own inputs. */
template <class Item> __global__ static __launch_bounds__(THREADS) void merge_runs(gpci_merge job)
{
    using Key = typename Item::key_type;
    using Value = typename Item::value_type;
    __shared__ Key keys[MERGE_TILE];
    __shared__ uint16_t origins[MERGE_TILE];
    __shared__ uint64_t shares[2];
    uint64_t first = uint64_t{blockIdx.x} * MERGE_TILE;
    auto count =
        static_cast<unsigned>(gpci_min(MERGE_TILE, job.upper_count + job.lower_count - first));
    if (unsigned warp = threadIdx.x / GPCI_WARP; warp < 2) {
        uint64_t share = upper_share<Key>(job, first + warp * count);
        if (threadIdx.x % GPCI_WARP == 0)
            shares[warp] = share;
    }
    __syncthreads();

    auto middle = static_cast<unsigned>(shares[1] - shares[0]);
    uint64_t upper_first = shares[0], lower_first = first - shares[0];
    auto source = [&](const auto *upper, const auto *lower, unsigned at) {
        return at < middle ? upper + upper_first + at : lower + lower_first + (at - middle);
    };
    Key staged[MERGE_ITEMS];
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < MERGE_ITEMS; i++, at += THREADS)
        staged[i] = __ldg(source(static_cast<const Key *>(job.upper.keys),
                                 static_cast<const Key *>(job.lower.keys), min(at, count - 1)));
#pragma unroll
    for (unsigned i = 0; i < MERGE_ITEMS; i++)
        keys[threadIdx.x + i * THREADS] = staged[i];
    __syncthreads();
    trace_merge(keys, middle, count, origins);
    __syncthreads();

    Item items[MERGE_ITEMS];
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < MERGE_ITEMS; i++, at += THREADS) {
        unsigned origin = origins[min(at, count - 1)];
        items[i].key = keys[origin];
        if constexpr (Item::has_value)
            items[i].value = __ldg(source(static_cast<const Value *>(job.upper.values),
                                          static_cast<const Value *>(job.lower.values), origin));
    }
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < MERGE_ITEMS; i++, at += THREADS)
        if (at < count)
            emit(job.to, first + at, items[i]);
}

static gpc_status merge(gpci_handle *handle, gpci_shape shape, const gpci_merge *job)
{
    return with_item(shape, [&](auto it) {
        return gpci_launch(handle, merge_runs<decltype(it)>,
                           gpci_divide_up(job->upper_count + job->lower_count, MERGE_TILE), THREADS,
                           0, *job);
    });
}

/* Calls `use` with the index and code of each unsorted item, in some thread of the block. */
template <class Key, class Use>
static __device__ void for_each_arrival(const gpci_merge &job, Use use)
{
    auto count = static_cast<unsigned>(job.upper_count);
    for (unsigned first = threadIdx.x; first < count; first += INSERT_TILE) {
        Key keys[INSERT_ITEMS];
#pragma unroll
        for (unsigned i = 0; i < INSERT_ITEMS; i++)
            keys[i] = load_key<Key>(job.upper, min(first + i * THREADS, count - 1));
#pragma unroll
        for (unsigned i = 0; i < INSERT_ITEMS; i++)
            if (first + i * THREADS < count)
                use(first + i * THREADS, keys[i]);
    }
}

/* A warp places one unsorted item: it counts the other ones before it, and searches the run. */
template <class Item> static __device__ void place_new_item(const gpci_merge &job, unsigned index)
{
    using Key = typename Item::key_type;
    extern __shared__ __align__(8) char shared[];
    auto *keys = reinterpret_cast<Key *>(shared);
    auto count = static_cast<unsigned>(job.upper_count);
    Item it = load<Item>(job.upper, min(index, count - 1));
    for_each_arrival<Key>(job, [&](unsigned at, Key key) { keys[at] = key; });
    __syncthreads();
    if (index >= count)
        return;
    /* Signed indices can't wrap, which lets the compiler unroll these loops. */
    auto lane = static_cast<int>(threadIdx.x % GPCI_WARP);
    unsigned rank = 0;
    for (int other = lane; other < static_cast<int>(index); other += int{GPCI_WARP})
        rank += keys[other] <= it.key;
    for (int other = static_cast<int>(index) + lane; other < static_cast<int>(count);
         other += int{GPCI_WARP})
        rank += keys[other] < it.key;
    for (int distance = GPCI_WARP / 2; distance > 0; distance /= 2)
        rank += __shfl_xor_sync(GPCI_ALL_LANES, rank, distance);
    uint64_t place = rank + warp_count_below(job.lower.keys, job.lower_count, it.key);
    if (lane == 0)
        emit(job.to, place, it);
}

/* Sets shifts[i] to the number of unsorted items that come before keys[i]. It starts at zeros. */
template <class Key>
static __device__ void count_shifts(const gpci_merge &job, const Key *keys, unsigned count,
                                    unsigned *shifts)
{
    using Scan = cub::BlockScan<unsigned, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage scan;
    unsigned before_all = 0;
    Key least = keys[0], greatest = keys[count - 1];
    for_each_arrival<Key>(job, [&](unsigned, Key key) {
        if (key <= least)
            before_all++;
        else if (key <= greatest)
            atomicAdd(
                &shifts[partition_point(1, count, [&](unsigned at) { return keys[at] < key; })], 1);
    });
    if (before_all > 0)
        atomicAdd(&shifts[0], before_all);
    __syncthreads();
    auto &own = *reinterpret_cast<unsigned (*)[INSERT_ITEMS]>(shifts + threadIdx.x * INSERT_ITEMS);
    Scan(scan).InclusiveSum(own, own);
    __syncthreads();
}

/* A block moves one tile of the run up, past the unsorted items that come before it. */
template <class Item> static __device__ void shift_tile(const gpci_merge &job, uint64_t first)
{
    __shared__ typename Item::key_type keys[INSERT_TILE];
    __shared__ unsigned shifts[INSERT_TILE];
    auto count = static_cast<unsigned>(gpci_min(INSERT_TILE, job.lower_count - first));
    Item items[INSERT_ITEMS];
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < INSERT_ITEMS; i++, at += THREADS)
        items[i] = load<Item>(job.lower, first + min(at, count - 1));
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < INSERT_ITEMS; i++, at += THREADS) {
        keys[at] = items[i].key;
        shifts[at] = 0;
    }
    __syncthreads();
    count_shifts(job, keys, count, shifts);
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < INSERT_ITEMS; i++, at += THREADS)
        if (at < count)
            emit(job.to, first + at + shifts[at], items[i]);
}

/* Sorts and merges in one launch: every item works out its own place, so no block waits for
 * another.
 */
template <class Item>
__global__ static __launch_bounds__(THREADS) void insert_items(gpci_merge job,
                                                               unsigned placing_blocks)
{
    if (blockIdx.x < placing_blocks)
        place_new_item<Item>(job, blockIdx.x * WARPS + threadIdx.x / GPCI_WARP);
    else
        shift_tile<Item>(job, uint64_t{blockIdx.x - placing_blocks} * INSERT_TILE);
}

static gpc_status insert(gpci_handle *handle, gpci_shape shape, const gpci_merge *job)
{
    auto placing_blocks = static_cast<unsigned>(gpci_divide_up(job->upper_count, WARPS));
    return with_item(shape, [&](auto it) {
        return gpci_launch(handle, insert_items<decltype(it)>,
                           placing_blocks + gpci_divide_up(job->lower_count, INSERT_TILE), THREADS,
                           job->upper_count * sizeof it.key, *job, placing_blocks);
    });
}

/* One block, with a warp for each run. */
template <class Key>
__global__ static __launch_bounds__(THREADS) void take_census(
    const __grid_constant__ gpci_census census, uint64_t *total)
{
    __shared__ uint64_t below[GPCI_MAX_RUNS];
    for (unsigned run = threadIdx.x / GPCI_WARP; run < census.run_count; run += WARPS) {
        uint64_t count =
            warp_count_below(census.keys[run], census.counts[run], static_cast<Key>(census.bound));
        if (threadIdx.x % GPCI_WARP == 0)
            below[run] = count;
    }
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    uint64_t sum = 0;
    for (unsigned run = 0; run < census.run_count; run++)
        sum += below[run];
    *total = sum;
}

static gpc_status count_below(gpci_handle *handle, gpci_shape shape, const gpci_census *census,
                              uint64_t *total)
{
    return gpci_launch(handle, shape.key_bytes == 4 ? take_census<uint32_t> : take_census<uint64_t>,
                       1, THREADS, 0, *census, total);
}

} // namespace gpci_pqueue

const gpci_pqueue_primitives *gpci_pqueue_on_gpu(void)
{
    using namespace gpci_pqueue;
    static const gpci_pqueue_primitives primitives = {
        HEAD_RATIO,  LEAST_HEAD, MOST_INSERTED,
        MOST_SORTED, copy,       gpci_pqueue_gpu_sort,
        merge,       insert,     gpci_pqueue_gpu_shortcut,
        count_below};
    return &primitives;
}
