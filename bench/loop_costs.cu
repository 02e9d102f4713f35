/* Times the rounds of loops that never return to the host, on structures with a capacity, and
 * checks what each leaves. It prints a label, a tab, and the median and the slowest mean of a round
 * in microseconds, over several long runs.
 *
 *     loop-costs LOG2_SIZE LOG2_HOLD_SIZE */
#include "timing.h"

#include <gpucore/pqueue.cuh>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

namespace
{

constexpr unsigned BATCH = 1000, HOLD_BATCH = 1024, THREADS = 256;
/* Rounds in a graph, and graphs in a run. */
constexpr unsigned UNROLLED = 64, LAUNCHES = 8, HOLD_LAUNCHES = 64;
constexpr uint64_t GAP = 1 << 20;

template <class T> T *data(thrust::device_vector<T> &vector)
{
    return vector.data().get();
}

void require_cuda(cudaError_t error)
{
    expect(error == cudaSuccess, cudaGetErrorString(error));
}

template <class Run> void time_runs(const char *label, unsigned rounds, Run run)
{
    double times[ROUNDS];
    run();
    for (double &time : times) {
        start();
        run();
        time = stop(GPC_OK) / rounds;
    }
    printf("%s", label);
    end_row(times);
}

/* The round's own kernels count too. */
template <class Round> void time_graph(const char *label, unsigned launches, Round round)
{
    gpc_stream stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    require(gpc_stream_create(device, &stream));
    require_cuda(cudaDeviceSynchronize());
    require_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (unsigned i = 0; i < UNROLLED; i++)
        round(stream);
    require_cuda(cudaStreamEndCapture(stream, &graph));
    require_cuda(cudaGraphInstantiate(&ready, graph, 0));
    time_runs(label, UNROLLED * launches, [&] {
        for (unsigned i = 0; i < launches; i++)
            require_cuda(cudaGraphLaunch(ready, nullptr));
    });
}

/* Key i of an endless series, in which the map holds a window. */
struct series {
    bool ascending;

    __device__ uint64_t operator()(uint64_t i) const
    {
        return ascending ? i : gpci_scramble(i);
    }
};

__global__ void move_window(series key, uint64_t size, uint64_t *first, uint64_t *keys)
{
    keys[threadIdx.x] = key(*first + size + threadIdx.x);
    keys[BATCH + threadIdx.x] = key(*first + threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0)
        *first += BATCH;
}

void time_map(const char *label, uint64_t size, series key)
{
    thrust::device_vector<uint64_t> keys(size), first(1), held(size);
    gpc_skiplist_options options = {};
    options.struct_size = sizeof options;
    options.capacity = size + size / 4;
    gpc_skiplist *list = nullptr;
    gpc_status status = GPC_OK;
    thrust::tabulate(keys.begin(), keys.end(), key);
    require(gpc_skiplist_create(device, GPC_U64, &options, &list));
    require(gpc_skiplist_load(list, data(keys), data(keys), size, nullptr, nullptr));
    time_graph(label, LAUNCHES, [&](gpc_stream stream) {
        move_window<<<1, BATCH, 0, stream>>>(key, size, data(first), data(keys));
        require(gpc_skiplist_insert(list, data(keys), data(keys), BATCH, nullptr, stream));
        require(gpc_skiplist_erase(list, data(keys) + BATCH, BATCH, nullptr, stream));
    });
    const thrust::counting_iterator<uint64_t> start(first[0]);
    thrust::transform(start, start + static_cast<int64_t>(size), keys.begin(), key);
    thrust::sort(keys.begin(), keys.end());
    require(gpc_skiplist_export(list, nullptr, data(held), size, nullptr));
    require(gpc_skiplist_check(list, nullptr, &status, nullptr));
    expect(status == GPC_OK && held == keys, "the map has the wrong pairs");
    gpc_skiplist_destroy(list);
}

/* Each item's value is its number, and each goes back later than it came. */
template <class Key> struct events {
    thrust::device_vector<Key> keys;
    thrust::device_vector<uint32_t> values;
    gpc_pqueue *queue = nullptr;

    template <class First>
    events(uint64_t size, gpc_key_type type, First first, bool fixed = true)
        : keys(size), values(size)
    {
        gpc_pqueue_options options = {};
        options.struct_size = sizeof options;
        options.capacity = fixed ? size + HOLD_BATCH : 0;
        thrust::tabulate(keys.begin(), keys.end(), first);
        thrust::sequence(values.begin(), values.end());
        require(gpc_pqueue_create(device, type, sizeof(uint32_t), &options, &queue));
        require(gpc_pqueue_push(queue, data(keys), data(values), size, nullptr));
    }

    void check()
    {
        const uint64_t size = keys.size();
        uint64_t popped = 0;
        require(gpc_pqueue_pop(queue, data(keys), data(values), size, &popped, nullptr));
        expect(popped == size && thrust::is_sorted(keys.begin(), keys.end()) &&
                   thrust::reduce(values.begin(), values.end(), uint64_t{0}) ==
                       size * (size - 1) / 2,
               "the queue has the wrong items");
        gpc_pqueue_destroy(queue);
    }
};

struct spaced {
    __device__ uint64_t operator()(uint64_t i) const
    {
        return i * GAP;
    }
};

/* numbers[0] is the bound, and numbers[1] the count of the pop. A random step keeps the density. */
__global__ void reschedule(gpc_pqueue_view view, uint64_t size, const uint64_t *keys,
                           const uint32_t *values, uint64_t *numbers)
{
    const uint64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < numbers[1] &&
        gpc_pqueue_view_push(view, keys[i] + gpci_scramble(keys[i] + 1) % (2 * size * GAP),
                             values[i]) != GPC_OK)
        __trap();
    if (i == 0)
        numbers[0] += BATCH * GAP;
}

void time_bounds(uint64_t size)
{
    constexpr unsigned ROOM = 16 * THREADS;
    events<uint64_t> e(size, GPC_U64, spaced{});
    thrust::device_vector<uint64_t> numbers(2);
    time_graph(
        "queue: pop below a bound, and about 1,000 pushes through a view", LAUNCHES,
        [&](gpc_stream stream) {
            gpc_pqueue_view view;
            require(gpc_pqueue_pop_below(e.queue, data(numbers), data(e.keys), data(e.values), ROOM,
                                         data(numbers) + 1, stream));
            require(gpc_pqueue_view_begin(e.queue, GPC_PQUEUE_VIEW_VERSION, ROOM, &view, stream));
            reschedule<<<ROOM / THREADS, THREADS, 0, stream>>>(view, size, data(e.keys),
                                                               data(e.values), data(numbers));
            require(gpc_pqueue_view_end(e.queue, nullptr, nullptr, stream));
        });
    e.check();
}

struct early {
    __device__ uint32_t operator()(uint64_t i) const
    {
        return static_cast<uint32_t>(gpci_scramble(i) >> 36);
    }
};

__device__ uint32_t later(uint32_t key, uint32_t value)
{
    return key + early{}(uint64_t{key} << 32 | value);
}

__global__ void hold_step(uint32_t *keys, const uint32_t *values, uint32_t *moved)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    moved[i] = later(keys[i], values[i]);
    moved[HOLD_BATCH + i] = values[i];
}

__global__ __launch_bounds__(2 * THREADS) void hold_rounds(gpc_pqueue_view view, uint32_t *keys,
                                                           uint32_t *values, unsigned rounds)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    for (gpc_pqueue_popped popped; rounds > 0; rounds--)
        if (gpc_pqueue_view_pop(view, keys, values, HOLD_BATCH, &popped) != GPC_OK ||
            (i < popped.count &&
             gpc_pqueue_view_push(view, later(keys[i], values[i]), values[i]) != GPC_OK))
            __trap();
}

void time_hold(uint64_t size, unsigned blocks)
{
    events<uint32_t> e(size, GPC_U32, early{});
    thrust::device_vector<uint32_t> moved(2 * HOLD_BATCH);
    uint32_t *keys = data(e.keys), *values = data(e.values);
    require(gpc_pqueue_pop(e.queue, keys, values, HOLD_BATCH, nullptr, nullptr));
    time_graph("hold, from a graph", HOLD_LAUNCHES, [&](gpc_stream stream) {
        hold_step<<<HOLD_BATCH / THREADS, THREADS, 0, stream>>>(keys, values, data(moved));
        require(gpc_pqueue_push_pop(e.queue, data(moved), data(moved) + HOLD_BATCH, HOLD_BATCH,
                                    keys, values, HOLD_BATCH, nullptr, stream));
    });
    require(gpc_pqueue_push(e.queue, keys, values, HOLD_BATCH, nullptr));
    unsigned rounds = UNROLLED * HOLD_LAUNCHES;
    time_runs("hold, in one kernel", rounds, [&] {
        gpc_pqueue_view view;
        void *arguments[] = {&view, &keys, &values, &rounds};
        require(
            gpc_pqueue_view_begin(e.queue, GPC_PQUEUE_VIEW_VERSION, HOLD_BATCH, &view, nullptr));
        require_cuda(cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(hold_rounds),
                                                 blocks, 2 * THREADS, arguments));
        require(gpc_pqueue_view_end(e.queue, nullptr, nullptr, nullptr));
    });
    e.check();
}

/* Fills a queue in so many batches, and empties it. */
void time_turnover(const char *label, uint64_t size, uint64_t batches, bool fixed, bool captured)
{
    events<uint32_t> e(size, GPC_U32, early{}, fixed);
    thrust::device_vector<uint32_t> keys(size), values(size);
    const uint64_t batch = size / batches;
    const auto pop_all = [&](gpc_stream stream) {
        for (uint64_t first = 0; first < size; first += batch)
            require(gpc_pqueue_pop(e.queue, data(keys) + first, data(values) + first, batch,
                                   nullptr, stream));
    };
    const auto round = [&](gpc_stream stream) {
        for (uint64_t first = 0; first < size; first += batch)
            require(gpc_pqueue_push(e.queue, data(e.keys) + first, data(e.values) + first, batch,
                                    stream));
        pop_all(stream);
    };
    pop_all(nullptr);
    if (captured)
        time_graph(label, 1, round);
    else
        time_runs(label, 1, [&] { round(nullptr); });
    expect(thrust::is_sorted(keys.begin(), keys.end()), "the queue's pops are out of order");
    require(gpc_pqueue_push(e.queue, data(keys), data(values), size, nullptr));
    e.check();
}

} // namespace

int main(int argc, char **argv)
try {
    expect(argc == 3, "give the logarithms of two sizes");
    const uint64_t size = uint64_t{1} << strtoul(argv[1], nullptr, 10);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    gpc_device_options options = {};
    options.struct_size = sizeof options;
    options.kind = GPC_DEVICE_GPU;
    gpc_device_info card = {};
    card.struct_size = sizeof card;
    require(gpc_device_open(&options, &device));
    require(gpc_device_describe(device, &card));
    require(gpc_timer_create(device, &timer));
    time_map("map: insert and erase 1,000 spread keys", size, {false});
    time_map("map: the same, ascending", size, {true});
    time_bounds(size);
    const uint64_t large = uint64_t{1} << strtoul(argv[2], nullptr, 10);
    time_hold(large, card.multiprocessors);
    time_turnover("push and pop all of those", large, 1, true, false);
    time_turnover("the same, from a graph", large, 1, true, true);
    time_turnover("the same, without a capacity", large, 1, false, false);
    time_turnover("push and pop all, in 16 batches", large, 16, true, false);
    time_turnover("the same, without a capacity", large, 16, false, false);
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    (void)fprintf(stderr, "loop-costs: %s\n", error.what());
    return EXIT_FAILURE;
}
