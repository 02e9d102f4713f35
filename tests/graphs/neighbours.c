/* The library beside other work on the card: kernels that wait for it, captures on other streams,
 * and a part of the card. */
#include "neighbours.h"

#include "capture.h"
#include "world.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

enum { COUNT = 1 << 18, STEP = 7919 };

/* The numbers below COUNT, shuffled. */
static uint64_t *upload_keys(void)
{
    static uint64_t keys[COUNT];
    for (uint64_t i = 0; i < COUNT; i++)
        keys[i] = i * STEP % COUNT;
    return test_upload(keys, sizeof keys);
}

static void expect_in_order(const uint64_t *there, uint64_t count)
{
    static uint64_t keys[COUNT];
    uint64_t wrong = 0;
    ck_assert_cuda(cudaDeviceSynchronize());
    ck_assert_ok(gpc_device_copy(test_device, keys, there, count * sizeof *keys, NULL));
    for (uint64_t i = 0; i < count; i++)
        wrong += keys[i] != i;
    ck_assert_uint_eq(wrong, 0);
}

static gpc_stream new_stream(void)
{
    gpc_stream stream = NULL;
    ck_assert_ok(gpc_stream_create(test_device, &stream));
    return stream;
}

static gpc_pqueue *new_queue(gpc_device *device)
{
    const gpc_pqueue_options options = {sizeof options, .capacity = COUNT};
    gpc_pqueue *queue = NULL;
    ck_assert_ok(gpc_pqueue_create(device, GPC_U64, 0, &options, &queue));
    return queue;
}

/* A kernel that runs until the test lets it go. */
typedef struct blocker {
    volatile int *gate;
    gpc_stream stream;
} blocker;

static blocker block(unsigned blocks, unsigned threads)
{
    blocker made = {.stream = new_stream()};
    ck_assert_cuda(cudaHostAlloc((void **)&made.gate, sizeof *made.gate, cudaHostAllocMapped));
    ck_assert_cuda(cudaDeviceSynchronize());
    *made.gate = 0;
    hold_stream(made.gate, blocks, threads, made.stream);
    usleep(2000);
    return made;
}

/* Fails if the kernel gave up, since something waited for it. */
static void unblock(blocker held)
{
    const int gate = *held.gate;
    *held.gate = 1;
    ck_assert_cuda(cudaDeviceSynchronize());
    ck_assert_cuda(cudaFreeHost((void *)held.gate));
    gpc_stream_destroy(test_device, held.stream);
    ck_assert_int_eq(gate, 0);
}

/* One of each structure, all of which have done work. */
typedef struct structures {
    gpc_skiplist *list, *fixed_list, *snapshots[2];
    gpc_pqueue *queue, *fixed_queue;
    gpc_sorter *sorter;
    gpc_searcher *searcher;
    gpc_cdf *model;
    gpc_timer *timer;
    uint64_t *keys, *out;
} structures;

/* Once they have had them, these calls neither wait nor allocate. */
static void queue_work(const structures *s, gpc_stream stream)
{
    enum { FEW = 1000 };
    ck_assert_ok(gpc_skiplist_find(s->list, s->keys, FEW, s->out, NULL, stream));
    ck_assert_ok(gpc_skiplist_find(s->fixed_list, s->keys, FEW, s->out, NULL, stream));
    ck_assert_ok(gpc_skiplist_find(s->snapshots[1], s->keys, FEW, s->out, NULL, stream));
    ck_assert_ok(
        gpc_pqueue_push_pop(s->queue, s->keys, NULL, FEW, s->out, NULL, FEW, NULL, stream));
    ck_assert_ok(gpc_cdf_fit(s->model, s->keys, FEW, stream));
    ck_assert_ok(gpc_sort_keys(s->sorter, s->keys, COUNT, s->out, stream));
    ck_assert_ok(gpc_searcher_index(s->searcher, s->out, COUNT, stream));
    ck_assert_ok(gpc_pqueue_push_pop(s->fixed_queue, s->keys, NULL, COUNT, s->out, NULL, COUNT,
                                     NULL, stream));
}

static structures make_structures(gpc_device *device)
{
    const gpc_skiplist_options fixed = {sizeof fixed, .capacity = 1000};
    structures s = {.fixed_queue = new_queue(device), .keys = upload_keys(), .out = upload_keys()};
    ck_assert_ok(gpc_skiplist_create(device, GPC_U64, NULL, &s.list));
    ck_assert_ok(gpc_skiplist_create(device, GPC_U64, &fixed, &s.fixed_list));
    ck_assert_ok(gpc_skiplist_load(s.list, s.keys, s.keys, COUNT, NULL, NULL));
    for (int i = 0; i < 2; i++)
        ck_assert_ok(gpc_skiplist_snapshot(s.list, &s.snapshots[i], NULL));
    ck_assert_ok(gpc_pqueue_create(device, GPC_U64, 0, NULL, &s.queue));
    ck_assert_ok(gpc_sorter_create(device, GPC_U64, NULL, &s.sorter));
    ck_assert_ok(gpc_searcher_create(device, GPC_U64, NULL, &s.searcher));
    ck_assert_ok(gpc_cdf_create(device, GPC_U64, NULL, &s.model));
    ck_assert_ok(gpc_timer_create(device, &s.timer));
    queue_work(&s, NULL);
    ck_assert_cuda(cudaMemset(s.out, 0, COUNT * sizeof *s.out));
    ck_assert_cuda(cudaDeviceSynchronize());
    return s;
}

static void *destroy_structures(void *context)
{
    const structures *s = context;
    gpc_skiplist_destroy(s->snapshots[0]);
    gpc_skiplist_destroy(s->list);
    gpc_skiplist_destroy(s->snapshots[1]);
    gpc_skiplist_destroy(s->fixed_list);
    gpc_pqueue_destroy(s->queue);
    gpc_pqueue_destroy(s->fixed_queue);
    gpc_sorter_destroy(s->sorter);
    gpc_searcher_destroy(s->searcher);
    gpc_cdf_destroy(s->model);
    gpc_timer_destroy(s->timer);
    return NULL;
}

/* A device with its own allocator, or a caller's of either kind, whose blocks are counted. */
enum { OWN, PLAIN, IN_ORDER, ALLOCATORS };
static int64_t live_blocks;

static void *allocate_plainly(void *context, size_t bytes)
{
    void *memory = NULL;
    live_blocks++;
    return gpc_device_allocate(context, bytes, &memory) == GPC_OK ? memory : NULL;
}

static void release_plainly(void *context, void *memory)
{
    live_blocks--;
    gpc_device_free_idle(context, memory);
}

static void *allocate_in_order(void *context, size_t bytes, gpc_stream stream)
{
    void *memory = NULL;
    (void)context;
    live_blocks++;
    return cudaMallocAsync(&memory, bytes, stream) == cudaSuccess ? memory : NULL;
}

static void release_in_order(void *context, void *memory, size_t bytes, gpc_stream stream)
{
    (void)context, (void)bytes;
    live_blocks -= cudaFreeAsync(memory, stream) == cudaSuccess;
}

static gpc_device *open_with(int allocator)
{
    gpc_device_options options = {sizeof options, GPC_DEVICE_GPU, .threads = 1};
    gpc_device *device = NULL;
    if (allocator == PLAIN)
        options.allocator = (gpc_allocator){allocate_plainly, release_plainly, test_device};
    if (allocator == IN_ORDER)
        options.stream_allocator =
            (gpc_stream_allocator){allocate_in_order, release_in_order, NULL};
    live_blocks = 0;
    ck_assert_ok(gpc_device_open(&options, &device));
    return device;
}

/* Any later call frees what is left. */
static void expect_all_freed(gpc_device *device, const structures *s)
{
    ck_assert_ok(gpc_stream_wait(device, NULL));
    ck_assert_int_eq(live_blocks, 0);
    gpc_device_close(device);
    gpc_device_free(test_device, s->keys);
    gpc_device_free(test_device, s->out);
}

START_TEST(destroying_waits_for_nothing)
{
    const bool is_busy = _i >= ALLOCATORS;
    gpc_device *device = open_with(_i % ALLOCATORS);
    structures s = make_structures(device);
    const blocker held = block(1, 1);
    if (is_busy)
        queue_work(&s, held.stream);
    destroy_structures(&s);
    const int64_t left = live_blocks;
    unblock(held);
    ck_assert(is_busy ? _i % ALLOCATORS != PLAIN || left > 0 : left == 0);
    if (is_busy)
        expect_in_order(s.out, COUNT);
    expect_all_freed(device, &s);
}
END_TEST

/* From the capturing thread or another, and on a stream that waits for the default one or not. */
START_TEST(destroying_leaves_a_capture_whole)
{
    const int variant = _i / ALLOCATORS;
    gpc_device *device = open_with(_i % ALLOCATORS);
    gpc_pqueue *queue = new_queue(test_device);
    structures s = make_structures(device);
    gpc_stream stream = NULL;
    pthread_t thread;
    ck_assert_cuda(cudaStreamCreateWithFlags(&stream, variant / 2 ? 0 : cudaStreamNonBlocking));
    const blocker held = block(1, 1);
    queue_work(&s, held.stream);
    ck_assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ck_assert_ok(gpc_pqueue_push(queue, s.keys, NULL, COUNT, stream));
    if (variant % 2)
        destroy_structures(&s);
    else
        ck_assert(!pthread_create(&thread, NULL, destroy_structures, &s) &&
                  !pthread_join(thread, NULL));
    ck_assert_ok(gpc_pqueue_pop(queue, s.keys, NULL, COUNT, NULL, stream));
    cudaGraphExec_t graph = end_capture(stream);
    unblock(held);
    launch(graph);
    expect_in_order(s.keys, COUNT);
    ck_assert_cuda(cudaGraphExecDestroy(graph));
    gpc_pqueue_destroy(queue);
    expect_all_freed(device, &s);
}
END_TEST

START_TEST(a_graph_keeps_the_memory_of_what_it_calls)
{
    gpc_device *device = open_with(PLAIN + _i);
    structures s = {.keys = upload_keys(), .out = upload_keys(), .fixed_queue = new_queue(device)};
    gpc_stream stream = begin_capture();
    ck_assert_ok(
        gpc_pqueue_push_pop(s.fixed_queue, s.keys, NULL, COUNT, s.out, NULL, COUNT, NULL, stream));
    cudaGraphExec_t graph = end_capture(stream);
    destroy_structures(&s);
    launch(graph);
    expect_in_order(s.out, COUNT);
    ck_assert_ok(gpc_stream_wait(device, NULL));
    ck_assert_int_gt(live_blocks, 0);
    ck_assert_cuda(cudaGraphExecDestroy(graph));
    /* CUDA lets go on a thread of its own. */
    for (int tries = 0; live_blocks > 0 && tries < 2000; tries++) {
        usleep(1000);
        ck_assert_ok(gpc_stream_wait(device, NULL));
    }
    expect_all_freed(device, &s);
}
END_TEST

START_TEST(other_calls_leave_a_capture_whole)
{
    gpc_stream stream = begin_capture();
    gpc_stream other = new_stream();
    uint64_t keys[] = {2, 1};
    gpc_sorter *sorter = NULL;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_U64, NULL, &sorter));
    ck_assert_ok(gpc_sort_keys(sorter, keys, 2, keys, other));
    ck_assert_uint_eq(keys[0], 1);
    gpc_sorter_destroy(sorter);
    gpc_stream_destroy(test_device, other);
    ck_assert_cuda(cudaGraphExecDestroy(end_capture(stream)));
}
END_TEST

START_TEST(a_capture_may_allocate_its_arrays)
{
    enum { BYTES = COUNT * sizeof(uint64_t) };
    structures s = make_structures(test_device);
    uint64_t *own = NULL, *count = NULL, on_host = 0;
    gpc_stream stream = begin_capture();
    ck_assert_cuda(cudaMallocAsync((void **)&own, BYTES, stream));
    ck_assert_cuda(cudaMallocAsync((void **)&count, sizeof *count, stream));
    ck_assert_ok(gpc_device_copy(test_device, own, s.keys, BYTES, stream));
    ck_assert_ok(gpc_sort_keys(s.sorter, own, COUNT, own, stream));
    ck_assert_ok(
        gpc_pqueue_push_pop(s.fixed_queue, own, NULL, COUNT, own, NULL, COUNT, count, stream));
    const gpc_pqueue_batch again = {sizeof again,      own, NULL, COUNT, count, s.out, NULL, COUNT,
                                    .live_pops = count};
    ck_assert_ok(gpc_pqueue_apply(s.fixed_queue, &again, stream));
    ck_assert_ok(gpc_skiplist_insert(s.fixed_list, own, own, 10, NULL, stream));
    ck_assert_status(gpc_sort_keys(s.sorter, &on_host, 1, own, stream), GPC_ERR_CAPTURE);
    ck_assert_cuda(cudaFreeAsync(own, stream));
    ck_assert_cuda(cudaFreeAsync(count, stream));
    cudaGraphExec_t graph = end_capture(stream);
    launch(graph);
    expect_in_order(s.out, COUNT);
    ck_assert_ok(gpc_skiplist_size(s.fixed_list, &on_host));
    ck_assert_uint_eq(on_host, 10);
    ck_assert_cuda(cudaGraphExecDestroy(graph));
    destroy_structures(&s);
    gpc_device_free(test_device, s.keys);
    gpc_device_free(test_device, s.out);
}
END_TEST

/* Pushes and pops all keys, in batches that take each of the queue's methods up to that size. */
static void pass_through(gpc_pqueue *queue, uint64_t *keys, uint64_t most, gpc_stream stream)
{
    for (uint64_t batch = COUNT / 256; batch <= most; batch *= 16) {
        for (uint64_t first = 0; first < COUNT; first += batch) {
            ck_assert_ok(gpc_pqueue_push(queue, keys + first, NULL, batch, stream));
            ck_assert_ok(gpc_pqueue_peek(queue, NULL, NULL, 1, NULL, stream));
        }
        ck_assert_ok(gpc_device_fill(test_device, keys, 0, COUNT * sizeof *keys, stream));
        ck_assert_ok(gpc_pqueue_pop(queue, keys, NULL, COUNT, NULL, stream));
    }
    ck_assert_ok(gpc_stream_wait(test_device, stream));
}

/* Lists without a capacity and with one, whose writes allocate nothing. */
static gpc_skiplist *new_list(int has_capacity)
{
    const gpc_skiplist_options options = {sizeof options, .capacity = has_capacity ? 2 * COUNT : 0};
    gpc_skiplist *list = NULL;
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &list));
    ck_assert_ok(gpc_skiplist_reserve(list, 2 * COUNT, COUNT, NULL));
    return list;
}

/* Writes all keys in each way, in batches of a fused kernel's sizes and of the host's, and exports
 * the values, which are the keys in the end. */
static void write_through(gpc_skiplist *list, uint64_t *keys, uint64_t *out, gpc_stream stream)
{
    for (uint64_t batch = COUNT / 64; batch <= COUNT; batch *= 4) {
        ck_assert_ok(gpc_skiplist_clear(list, stream));
        for (uint64_t *part = keys; part < keys + COUNT; part += batch) {
            ck_assert_ok(gpc_skiplist_insert(list, part, NULL, batch / 2, NULL, stream));
            ck_assert_ok(gpc_skiplist_add(list, part, part, batch, NULL, stream));
            ck_assert_ok(gpc_skiplist_erase(list, part, batch, NULL, stream));
            ck_assert_ok(gpc_skiplist_assign(list, part, batch / 2, out, NULL, stream));
            ck_assert_ok(gpc_skiplist_put(list, part, part, batch, NULL, stream));
        }
    }
    ck_assert_ok(gpc_skiplist_export(list, NULL, out, COUNT, stream));
    ck_assert_ok(gpc_stream_wait(test_device, stream));
}

/* The other kernel has one thread, or some on every multiprocessor, or many on most. CUDA can't
 * enlarge the shared memory of a multiprocessor in use, so in the second case no large sort could
 * start. */
START_TEST(a_queue_runs_beside_a_kernel_that_waits_for_it)
{
    gpc_device_info card = {.struct_size = sizeof card};
    ck_assert_ok(gpc_device_describe(test_device, &card));
    const unsigned shapes[][2] = {
        {1, 1}, {card.multiprocessors, 256}, {card.multiprocessors - 2, 1024}};
    gpc_pqueue *queue = new_queue(test_device);
    uint64_t *keys = upload_keys();
    gpc_stream stream = new_stream();
    const blocker held = block(shapes[_i][0], shapes[_i][1]);
    pass_through(queue, keys, _i == 1 ? COUNT / 16 : COUNT, stream);
    unblock(held);
    expect_in_order(keys, COUNT);
    gpc_pqueue_destroy(queue);
    gpc_stream_destroy(test_device, stream);
    gpc_device_free(test_device, keys);
}
END_TEST

/* CUDA may wait while it loads a kernel, so one round comes first. */
START_TEST(a_map_runs_beside_a_kernel_that_waits_for_it)
{
    gpc_device_info card = {.struct_size = sizeof card};
    ck_assert_ok(gpc_device_describe(test_device, &card));
    const unsigned shapes[][2] = {{1, 1}, {card.multiprocessors - 2, 1024}};
    gpc_skiplist *list = new_list(_i % 2);
    uint64_t *keys = upload_keys(), *out = upload_keys();
    gpc_stream stream = new_stream();
    write_through(list, keys, out, stream);
    ck_assert_cuda(cudaMemset(out, 0, COUNT * sizeof *out));
    const blocker held = block(shapes[_i / 2][0], shapes[_i / 2][1]);
    write_through(list, keys, out, stream);
    unblock(held);
    expect_in_order(out, COUNT);
    gpc_skiplist_destroy(list);
    gpc_stream_destroy(test_device, stream);
    gpc_device_free(test_device, keys);
    gpc_device_free(test_device, out);
}
END_TEST

/* Each insert crowds the end, so segments split and the long directory is built again. */
START_TEST(a_large_map_grows_beside_a_kernel_that_waits_for_it)
{
    enum { SIZE = 1 << 26, BATCH = 50000, ALL = SIZE + 2 * BATCH };
    uint32_t *numbers = test_allocate(ALL, sizeof *numbers);
    for (uint32_t i = 0; i < ALL; i++)
        numbers[i] = i;
    uint32_t *keys = test_upload(numbers, ALL * sizeof *numbers);
    gpc_skiplist *list = NULL;
    gpc_stream stream = new_stream();
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U32, NULL, &list));
    ck_assert_ok(gpc_skiplist_reserve(list, ALL, SIZE, stream));
    ck_assert_ok(gpc_skiplist_load(list, keys, keys, SIZE, NULL, stream));
    ck_assert_ok(gpc_skiplist_insert(list, keys + SIZE, NULL, BATCH, NULL, stream));
    const blocker held = block(1, 1);
    ck_assert_ok(gpc_skiplist_insert(list, keys + SIZE + BATCH, NULL, BATCH, NULL, stream));
    ck_assert_ok(gpc_stream_wait(test_device, stream));
    unblock(held);
    uint64_t size = 0;
    ck_assert_ok(gpc_skiplist_size(list, &size));
    ck_assert_uint_eq(size, ALL);
    gpc_skiplist_destroy(list);
    gpc_stream_destroy(test_device, stream);
    gpc_device_free(test_device, keys);
    free(numbers);
}
END_TEST

/* Each call ranks the segments anew, while the other graph's calls read those ranks. */
START_TEST(two_graphs_rank_one_map_at_once)
{
    enum { PART = COUNT / 16 };
    gpc_skiplist *list = new_list(1);
    uint64_t *keys = upload_keys(), *outs[] = {upload_keys(), upload_keys()};
    cudaGraphExec_t graphs[2];
    gpc_stream streams[] = {new_stream(), new_stream()};
    write_through(list, outs[0], keys, NULL);
    for (int i = 0; i < 2; i++) {
        gpc_stream stream = begin_capture();
        for (uint64_t first = 0, part = PART >> i; first < COUNT; first += part)
            ck_assert_ok(gpc_skiplist_rank(list, keys + first, part, outs[i] + first, stream));
        graphs[i] = end_capture(stream);
    }
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 2; i++)
            ck_assert_cuda(cudaGraphLaunch(graphs[i], streams[i]));
        for (int i = 0; i < 2; i++)
            expect_in_order(outs[i], COUNT);
    }
    for (int i = 0; i < 2; i++) {
        ck_assert_cuda(cudaGraphExecDestroy(graphs[i]));
        gpc_stream_destroy(test_device, streams[i]);
        gpc_device_free(test_device, outs[i]);
    }
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, keys);
}
END_TEST

/* Each replay has its keys twice, and shares half of them with the one before. */
START_TEST(a_graph_assigns_the_next_rows)
{
    enum { PART = COUNT / 8, BYTES = PART * sizeof(uint64_t) };
    gpc_skiplist *list = new_list(1);
    uint64_t *all = upload_keys(), *keys = upload_keys(), *rows = upload_keys();
    gpc_stream stream = begin_capture();
    ck_assert_ok(gpc_skiplist_assign(list, keys, 2 * PART, rows, NULL, stream));
    cudaGraphExec_t graph = end_capture(stream);
    for (uint64_t first = 0; first + PART <= COUNT; first += PART / 2) {
        for (uint64_t copy = 0; copy < 2; copy++)
            ck_assert_ok(
                gpc_device_copy(test_device, keys + copy * PART, all + first, BYTES, NULL));
        ck_assert_cuda(cudaDeviceSynchronize());
        launch(graph);
        if (first == 0)
            expect_in_order(rows + PART, PART);
        ck_assert_cuda(cudaDeviceSynchronize());
    }
    ck_assert_ok(gpc_skiplist_find(list, all, COUNT, rows, NULL, NULL));
    expect_in_order(rows, COUNT);
    ck_assert_cuda(cudaGraphExecDestroy(graph));
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, all);
    gpc_device_free(test_device, keys);
    gpc_device_free(test_device, rows);
}
END_TEST

#if CUDA_VERSION >= 12050
#define DRIVER(function) (*(__typeof__(function) **)&(void *){driver_function(#function)})

static void *driver_function(const char *name)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    ck_assert_ptr_nonnull(function);
    return function;
}

/* With only its stream, or with the context current throughout. */
START_TEST(maps_and_queues_run_in_a_green_context)
{
    CUdevResource card, part;
    CUdevResourceDesc share = NULL;
    CUgreenCtx green = NULL;
    CUcontext context = NULL, primary = NULL;
    gpc_stream stream = NULL;
    uint64_t *keys = upload_keys(), *outs[] = {upload_keys(), upload_keys()};
    ck_assert_cuda(cudaDeviceSynchronize());
    ck_assert(!DRIVER(cuDeviceGetDevResource)(0, &card, CU_DEV_RESOURCE_TYPE_SM) &&
              !DRIVER(cuDevSmResourceSplitByCount)(&part, &(unsigned){1}, &card, NULL, 0, 8) &&
              !DRIVER(cuDevResourceGenerateDesc)(&share, &part, 1) &&
              !DRIVER(cuGreenCtxCreate)(&green, share, 0, CU_GREEN_CTX_DEFAULT_STREAM) &&
              !DRIVER(cuGreenCtxStreamCreate)(&stream, green, CU_STREAM_NON_BLOCKING, 0) &&
              !DRIVER(cuCtxFromGreenCtx)(&context, green) && !DRIVER(cuCtxGetCurrent)(&primary) &&
              !DRIVER(cuCtxSetCurrent)(_i ? context : primary));
    for (int i = 0; i < 2; i++) {
        gpc_skiplist *list = new_list(i);
        write_through(list, keys, outs[i], stream);
        gpc_skiplist_destroy(list);
    }
    gpc_pqueue *queue = new_queue(test_device);
    pass_through(queue, keys, COUNT, stream);
    gpc_pqueue_destroy(queue);
    gpc_stream_destroy(test_device, stream);
    ck_assert(!DRIVER(cuCtxSetCurrent)(primary) && !DRIVER(cuGreenCtxDestroy)(green));
    expect_in_order(keys, COUNT);
    for (int i = 0; i < 2; i++) {
        expect_in_order(outs[i], COUNT);
        gpc_device_free(test_device, outs[i]);
    }
    gpc_device_free(test_device, keys);
}
END_TEST
#endif

void add_neighbour_tests(Suite *suite)
{
    test_add_loop(suite, destroying_waits_for_nothing, 2 * ALLOCATORS);
    test_add_loop(suite, destroying_leaves_a_capture_whole, 4 * ALLOCATORS);
    test_add_loop(suite, a_graph_keeps_the_memory_of_what_it_calls, 2);
    test_add(suite, other_calls_leave_a_capture_whole);
    test_add(suite, a_capture_may_allocate_its_arrays);
    test_add_loop(suite, a_queue_runs_beside_a_kernel_that_waits_for_it, 3);
    test_add_loop(suite, a_map_runs_beside_a_kernel_that_waits_for_it, 4);
    test_add(suite, a_large_map_grows_beside_a_kernel_that_waits_for_it);
    test_add(suite, a_graph_assigns_the_next_rows);
    test_add(suite, two_graphs_rank_one_map_at_once);
#if CUDA_VERSION >= 12050
    test_add_loop(suite, maps_and_queues_run_in_a_green_context, 2);
#endif
}
