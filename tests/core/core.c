/* Key codes, devices, threads, timers, and the handle's account. */
#include "../harness.h"
#include "core/handle.h"
#include "core/test_card.h"
#include "core/threads.h"

#include <gpucore/detail/atomics.h>
#include <gpucore/key_code.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static void assert_codes_ascend(gpc_key_type type, const void *keys, size_t count)
{
    size_t bytes = gpc_key_bytes(type);
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)keys + i * bytes, bytes);
        uint64_t code = gpc_key_encode(type, bits);
        ck_assert(i == 0 || code > previous);
        ck_assert_uint_eq(gpc_key_decode(type, code), bits);
        previous = code;
    }
}

START_TEST(codes_keep_order_and_bits)
{
    assert_codes_ascend(GPC_U32, (uint32_t[]){0, 1, UINT32_C(1) << 31, UINT32_MAX}, 4);
    assert_codes_ascend(GPC_U64, (uint64_t[]){0, 1, UINT64_C(1) << 63, UINT64_MAX}, 4);
    assert_codes_ascend(GPC_I32, (int32_t[]){INT32_MIN, -1, 0, INT32_MAX}, 4);
    assert_codes_ascend(GPC_I64, (int64_t[]){INT64_MIN, -1, 0, INT64_MAX}, 4);
    assert_codes_ascend(GPC_F32, (float[]){-INFINITY, -2, -1, -0.0F, 0, 1e-45F, INFINITY}, 7);
    assert_codes_ascend(GPC_F64, (double[]){-INFINITY, -2, -1, -0.0, 0, 5e-324, INFINITY}, 7);
}
END_TEST

START_TEST(names_round_trip)
{
    for (gpc_key_type type = GPC_U32; type <= GPC_F64; type++)
        ck_assert_int_eq(gpc_key_type_named(gpc_key_type_name(type)), type);
    ck_assert_int_eq(gpc_key_type_named("u16"), GPC_KEY_NONE);
    ck_assert_uint_eq(gpc_key_bytes(GPC_KEY_NONE), 0);
    for (gpc_status status = GPC_OK; status <= GPC_ERR_READ_ONLY; status++)
        ck_assert_ptr_nonnull(gpc_status_text(status));
}
END_TEST

START_TEST(options_may_be_older_or_newer)
{
    struct {
        gpc_device_options known;
        uint64_t unknown;
    } newer = {{.struct_size = sizeof newer, .kind = GPC_DEVICE_CPU}, 1};
    gpc_device *device = NULL;
    ck_assert_status(gpc_device_open(&newer.known, &device), GPC_ERR_VERSION);
    newer.unknown = 0;
    ck_assert_ok(gpc_device_open(&newer.known, &device));
    gpc_device_info older = {.struct_size = offsetof(gpc_device_info, ordinal), .ordinal = 77};
    ck_assert_ok(gpc_device_describe(device, &older));
    ck_assert_int_eq(older.kind, GPC_DEVICE_CPU);
    ck_assert_int_eq(older.ordinal, 77);
    gpc_device_close(device);

    newer.known.struct_size = 0;
    ck_assert_status(gpc_device_open(&newer.known, &device), GPC_ERR_ARGUMENT);
    gpc_device_options absent = {
        .struct_size = sizeof absent, .kind = GPC_DEVICE_GPU, .ordinal = 999};
    ck_assert_status(gpc_device_open(&absent, &device), GPC_ERR_NO_DEVICE);
}
END_TEST

static void add_indices(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (uint64_t i = begin; i < end; i++)
        GPCI_FETCH_ADD((uint64_t *)context, i, RELAXED);
}

static void add_nested(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (uint64_t i = begin; i < end; i++)
        gpc_parallel_for(test_device, 10, 3, add_indices, context);
}

START_TEST(parallel_for_visits_each_index_once)
{
    for (uint64_t count = 0; count < 300; count++) {
        uint64_t sum = 0;
        gpc_parallel_for(test_device, count, count % 9, add_indices, &sum);
        ck_assert_uint_eq(2 * sum + count, count * count);
    }
    uint64_t sum = 0;
    gpc_parallel_for(test_device, 100, 1, add_nested, &sum);
    ck_assert_uint_eq(sum, 4500);
}
END_TEST

START_TEST(timer_spans_work_on_a_stream)
{
    enum { BYTES = 1 << 22 };
    gpc_stream stream = NULL;
    gpc_timer *timer = NULL;
    void *memory = NULL;
    double seconds = 0;
    uint8_t last = 0;
    ck_assert_ok(gpc_stream_create(test_device, &stream));
    ck_assert_ok(gpc_timer_create(test_device, &timer));
    ck_assert_ok(gpc_device_allocate(test_device, BYTES, &memory));
    ck_assert_status(gpc_timer_read(timer, &seconds), GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_timer_start(timer, stream));
    ck_assert_ok(gpc_device_fill(test_device, memory, 7, BYTES, stream));
    ck_assert_ok(gpc_timer_stop(timer, stream));
    ck_assert_ok(gpc_timer_read(timer, &seconds));
    ck_assert(seconds > 0);
    ck_assert_ok(gpc_device_copy(test_device, &last, (char *)memory + BYTES - 1, 1, stream));
    ck_assert_uint_eq(last, 7);
    gpc_device_free(test_device, memory);
    gpc_timer_destroy(timer);
    gpc_stream_destroy(test_device, stream);
}
END_TEST

START_TEST(buffer_survives_a_refusal)
{
    test_faults faults;
    gpci_handle handle;
    gpci_buffer buffer = {0};
    char text[4] = "";
    test_faults_open(&faults);
    ck_assert_ok(gpci_handle_init(&handle, faults.device, 1000));
    ck_assert_ok(gpci_begin(&handle, NULL));
    ck_assert_ok(gpci_reserve(&handle, &buffer, 100, 0));
    ck_assert_ok(gpci_copy(&handle, buffer.data, "abc", 4));
    ck_assert_status(gpci_reserve(&handle, &buffer, 901, 4), GPC_ERR_LIMIT);
    faults.countdown = 0;
    ck_assert_status(gpci_reserve(&handle, &buffer, 900, 4), GPC_ERR_DEVICE_MEMORY);
    ck_assert_ok(gpci_reserve(&handle, &buffer, 900, 4));
    ck_assert_ok(gpci_end(&handle, gpci_read_back(&handle, text, buffer.data, 4)));
    ck_assert_str_eq(text, "abc");
    ck_assert_uint_eq(handle.reserved_bytes, 900);
    ck_assert_uint_eq(handle.peak_bytes, 1000);
    gpci_handle_destroy(&handle, (gpci_buffer *[]){&buffer}, 1);
    test_faults_close(&faults);
}
END_TEST

/* Counts the reads that fail or differ. Some are too long for a GPU's mailbox, and a few come after
 * more work than the host spins for. */
static void read_back_often(void *wrong, uint64_t reader, uint64_t end, unsigned worker)
{
    const uint64_t large = test_device_kind == GPC_DEVICE_GPU ? 1 << 28 : 1000;
    gpci_handle handle;
    gpci_buffer buffer = {0};
    gpc_stream stream = NULL;
    (void)worker;
    (void)end;
    uint64_t faults = gpci_handle_init(&handle, test_device, 0) ||
                      gpc_stream_create(test_device, &stream) || gpci_begin(&handle, stream) ||
                      gpci_reserve(&handle, &buffer, large, 0);
    for (unsigned round = 0; round < 500 && !faults; round++) {
        const uint8_t byte = (uint8_t)(round % 60 * 4 + reader + 1);
        const unsigned bytes = round % 80;
        uint8_t read[80] = {0};
        for (unsigned fills = round % 240 == 9 ? 50 : 0; fills > 0; fills--)
            faults += gpci_fill(&handle, buffer.data, 0, large) != GPC_OK;
        faults += gpci_fill(&handle, buffer.data, byte, sizeof read + 1) ||
                  gpci_read_back(&handle, read, (char *)buffer.data + 1, bytes);
        for (unsigned i = 0; i < sizeof read; i++)
            faults += read[i] != (i < bytes ? byte : 0);
    }
    faults += gpci_end(&handle, GPC_OK) != GPC_OK;
    gpci_handle_destroy(&handle, (gpci_buffer *[]){&buffer}, 1);
    gpc_stream_destroy(test_device, stream);
    GPCI_FETCH_ADD((uint64_t *)wrong, faults, RELAXED);
}

START_TEST(each_thread_reads_back_its_own_bytes)
{
    uint64_t wrong = 0;
    read_back_often(&wrong, 0, 1, 0);
    gpc_parallel_for(test_device, 4, 1, read_back_often, &wrong);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* Returns the child's exit status. Check's assertions are for the parent alone. */
static int use_inherited(gpc_sorter *sorter, gpc_timer *timer, gpc_stream stream)
{
    const bool gpu = test_device_kind == GPC_DEVICE_GPU;
    uint64_t keys[] = {3, 1, 2};
    uint64_t sum = 0;
    alarm(20);
    gpc_status status = gpc_sort_keys(sorter, keys, 3, keys, stream);
    gpc_parallel_for(test_device, 1000, 1, add_indices, &sum);
    gpc_sorter_destroy(sorter);
    gpc_timer_destroy(timer);
    gpc_stream_destroy(test_device, stream);
    gpc_device_close(test_device);
    return sum != 499500 || status != (gpu ? GPC_ERR_DEVICE : GPC_OK) || keys[0] != (gpu ? 3 : 1);
}

START_TEST(a_forked_child_works_or_gets_a_status)
{
    gpc_sorter *sorter = NULL;
    gpc_timer *timer = NULL;
    gpc_stream stream = NULL;
    uint64_t keys[] = {2, 1};
    int ending = -1;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_U64, NULL, &sorter));
    ck_assert_ok(gpc_timer_create(test_device, &timer));
    ck_assert_ok(gpc_stream_create(test_device, &stream));
    ck_assert_ok(gpc_sorter_reserve(sorter, 100, stream));
    pid_t child = fork();
    if (child == 0)
        _exit(use_inherited(sorter, timer, stream));
    ck_assert_int_eq(waitpid(child, &ending, 0), child);
    ck_assert_int_eq(ending, 0);
    ck_assert_ok(gpc_sort_keys(sorter, keys, 2, keys, stream));
    ck_assert_uint_eq(keys[0], 1);
    gpc_sorter_destroy(sorter);
    gpc_timer_destroy(timer);
    gpc_stream_destroy(test_device, stream);
}
END_TEST

static void *use_and_look(void *had_context)
{
    gpc_device *device = NULL;
    void *memory = NULL;
    int ordinal = 0;
    if (gpc_device_open(NULL, &device) == GPC_OK &&
        gpc_device_allocate(device, 8, &memory) == GPC_OK) {
        gpc_device_free(device, memory);
        *(bool *)had_context = device->contexts.current_device(&ordinal) == 0;
    }
    gpc_device_close(device);
    return NULL;
}

START_TEST(a_new_thread_is_left_without_a_context)
{
    pthread_t thread;
    bool had_context = true;
    ck_assert_int_eq(pthread_create(&thread, NULL, use_and_look, &had_context), 0);
    pthread_join(thread, NULL);
    ck_assert(!had_context);
}
END_TEST

START_TEST(cores_follow_the_quota)
{
    /* Each step writes a file, or with no text makes a folder. */
    static const struct {
        const char *path, *text;
        uint64_t cores;
    } steps[] = {{"groups", "0::/a/b\n4:cpuset:/c\n3:cpu,cpuacct:/\n", UINT64_MAX},
                 {"a", NULL, UINT64_MAX},
                 {"a/b", NULL, UINT64_MAX},
                 {"a/b/cpu.max", "max 100000\n", UINT64_MAX},
                 {"a/cpu.max", "450000 100000\n", 5},
                 {"cpu.max", "400000 100000\n", 4},
                 {"cpu", NULL, 4},
                 {"cpu/cpu.cfs_period_us", "100000\n", 4},
                 {"cpu/cpu.cfs_quota_us", "-1\n", 4},
                 {"cpu/cpu.cfs_quota_us", "20000\n", 1}};
    enum { STEPS = sizeof steps / sizeof *steps };
    char root[] = "/tmp/gpucore-XXXXXX";
    char paths[STEPS][64];
    ck_assert_ptr_nonnull(mkdtemp(root));
    for (size_t i = 0; i < STEPS; i++) {
        (void)snprintf(paths[i], sizeof paths[i], "%s/%s", root, steps[i].path);
        FILE *file = steps[i].text ? fopen(paths[i], "w") : NULL;
        ck_assert(file ? (fputs(steps[i].text, file) >= 0) && (fclose(file) == 0)
                       : mkdir(paths[i], 0700) == 0);
        ck_assert_uint_eq(gpci_core_quota(paths[0], root), steps[i].cores);
    }
    for (size_t i = STEPS; i-- > 0;)
        (void)remove(paths[i]);
    ck_assert_int_eq(remove(root), 0);
}
END_TEST

#if HAVE_CUDA
/* Only a refused allocation may promise that a structure is unchanged. */
START_TEST(a_launch_without_memory_is_a_failed_device)
{
    enum { CUDA_OUT_OF_MEMORY = 2 };
    gpc_device device = {0};
    ck_assert_status(gpci_cuda_status(&device, CUDA_OUT_OF_MEMORY), GPC_ERR_DEVICE);
    ck_assert_ptr_nonnull(device.last_error);
}
END_TEST

gpc_status launch_with_shared(gpci_handle *handle, size_t bytes);
size_t shared_bytes_of_card(int ordinal);

static void launch_often(void *failures, uint64_t thread, uint64_t end, unsigned worker)
{
    gpci_handle handle;
    (void)end, (void)worker;
    uint64_t failed = gpci_handle_init(&handle, test_device, 0) || gpci_begin(&handle, NULL);
    for (unsigned round = 0; round < 20000 && !failed; round++)
        failed += launch_with_shared(&handle, (49 + 5 * thread) << 10) != GPC_OK;
    failed += gpci_end(&handle, gpci_wait(&handle)) != GPC_OK;
    gpci_handle_destroy(&handle, NULL, 0);
    GPCI_FETCH_ADD((uint64_t *)failures, failed, RELAXED);
}

START_TEST(threads_launch_one_kernel_with_unequal_shared_memory)
{
    uint64_t failures = 0;
    gpc_parallel_for(test_device, 4, 1, launch_often, &failures);
    ck_assert_uint_eq(failures, 0);
}
END_TEST

START_TEST(a_launch_has_the_shared_memory_of_the_card_under_test)
{
    const gpci_card_limits *limits = gpci_test_card();
    const size_t most = gpci_min(shared_bytes_of_card(test_device->ordinal), limits->shared_bytes);
    gpci_handle handle;
    ck_assert_uint_le(test_device->multiprocessors, limits->multiprocessors);
    ck_assert_status(gpci_handle_init(&handle, test_device, 0), GPC_OK);
    ck_assert_status(gpci_begin(&handle, NULL), GPC_OK);
    ck_assert_status(launch_with_shared(&handle, most), GPC_OK);
    ck_assert_status(launch_with_shared(&handle, most + 1), GPC_ERR_DEVICE);
    ck_assert_str_eq(test_device->last_error, "invalid argument");
    ck_assert_status(gpci_end(&handle, gpci_wait(&handle)), GPC_OK);
    gpci_handle_destroy(&handle, NULL, 0);
}
END_TEST

START_TEST(the_mailbox_comes_from_the_host_allocator)
{
    test_faults faults;
    test_faults_open(&faults);
    const int64_t live = faults.live;
    ck_assert_ptr_nonnull(faults.device->mailbox);
    gpci_free_pinned(faults.device, faults.device->mailbox);
    faults.device->mailbox = NULL;
    ck_assert_int_eq(faults.live, live - 1);
    test_faults_close(&faults);
}
END_TEST
#endif

typedef struct ledger {
    gpc_stream stream;
    int64_t bytes, off_stream;
} ledger;

static void *allocate_in_order(void *context, size_t bytes, gpc_stream stream)
{
    ledger *books = context;
    void *memory = NULL;
    books->bytes += (int64_t)bytes;
    books->off_stream += stream != books->stream;
#if HAVE_CUDA
    if (test_device_kind == GPC_DEVICE_GPU)
        return cudaMallocAsync(&memory, bytes, stream) == cudaSuccess ? memory : NULL;
#endif
    return gpc_device_allocate(test_device, bytes, &memory) == GPC_OK ? memory : NULL;
}

static void release_in_order(void *context, void *memory, size_t bytes, gpc_stream stream)
{
    ledger *books = context;
    books->bytes -= (int64_t)bytes;
    books->off_stream += stream != books->stream;
#if HAVE_CUDA
    if (test_device_kind == GPC_DEVICE_GPU)
        ck_assert_int_eq(cudaFreeAsync(memory, stream), cudaSuccess);
#endif
    if (test_device_kind == GPC_DEVICE_CPU)
        gpc_device_free(test_device, memory);
}

START_TEST(a_stream_allocator_serves_a_growing_queue)
{
    enum { BATCH = 3000, BATCHES = 20 };
    static uint32_t keys[BATCH];
    ledger books = {0};
    gpc_device_options options = {sizeof options, test_device_kind,
                                  .stream_allocator = {allocate_in_order, NULL, &books}};
    gpc_pqueue_stats stats = {.struct_size = sizeof stats};
    gpc_device *device = NULL;
    gpc_pqueue *queue = NULL;
    ck_assert_status(gpc_device_open(&options, &device), GPC_ERR_ARGUMENT);
    options.stream_allocator.release = release_in_order;
    ck_assert_ok(gpc_device_open(&options, &device));
    ck_assert_ok(gpc_stream_create(device, &books.stream));
    ck_assert_ok(gpc_pqueue_create(device, GPC_U32, 0, NULL, &queue));
    for (uint32_t batch = 0; batch < BATCHES; batch++) {
        keys[0] = batch + 1;
        ck_assert_ok(gpc_pqueue_push(queue, keys, NULL, BATCH, books.stream));
    }
    ck_assert_ok(gpc_pqueue_pop(queue, NULL, NULL, (BATCH - 1) * BATCHES, NULL, books.stream));
    ck_assert_ok(gpc_pqueue_pop(queue, keys, NULL, BATCHES, NULL, books.stream));
    for (uint32_t batch = 0; batch < BATCHES; batch++)
        ck_assert_uint_eq(keys[batch], batch + 1);
    ck_assert_ok(gpc_pqueue_describe(queue, &stats));
    ck_assert(books.bytes == (int64_t)stats.reserved_bytes && books.off_stream == 0);
    gpc_pqueue_destroy(queue);
    ck_assert_int_eq(books.bytes, 0);
    gpc_stream_destroy(device, books.stream);
    gpc_device_close(device);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("core");
    if (!gpu) {
        test_add(suite, codes_keep_order_and_bits);
        test_add(suite, names_round_trip);
        test_add(suite, options_may_be_older_or_newer);
        test_add(suite, parallel_for_visits_each_index_once);
        test_add(suite, cores_follow_the_quota);
#if HAVE_CUDA
        test_add(suite, a_launch_without_memory_is_a_failed_device);
#endif
    } else {
        test_add(suite, a_new_thread_is_left_without_a_context);
#if HAVE_CUDA
        test_add(suite, threads_launch_one_kernel_with_unequal_shared_memory);
        test_add(suite, a_launch_has_the_shared_memory_of_the_card_under_test);
        test_add(suite, the_mailbox_comes_from_the_host_allocator);
#endif
    }
    test_add(suite, a_forked_child_works_or_gets_a_status);
    test_add(suite, timer_spans_work_on_a_stream);
    test_add(suite, a_stream_allocator_serves_a_growing_queue);
    test_add(suite, buffer_survives_a_refusal);
    test_add(suite, each_thread_reads_back_its_own_bytes);
    return suite;
}
