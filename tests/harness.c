#include "harness.h"

#include <gpucore/detail/portable.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gpc_device *test_device;
gpc_device_kind test_device_kind;

void test_add_loop(Suite *suite, const TTest *test, int count)
{
    /* Variants often count in bits, and every third still has each bit both ways. */
    const int step = getenv("GPUCORE_TEST_FEWER") && count > 3 ? 3 : 1;
    TCase *alone = tcase_create(test->name);
    for (int variant = 0; variant < count; variant += step)
        tcase_add_loop_test(alone, test, variant, variant + 1);
    suite_add_tcase(suite, alone);
}

void test_add(Suite *suite, const TTest *test)
{
    test_add_loop(suite, test, 1);
}

void *test_upload(const void *host, uint64_t bytes)
{
    void *memory = NULL;
    ck_assert_ok(gpc_device_allocate(test_device, bytes, &memory));
    ck_assert_ok(gpc_device_copy(test_device, memory, host, bytes, NULL));
    return memory;
}

static void *counted(test_faults *faults, void *memory)
{
    faults->live += memory != NULL;
    return memory;
}

static void *faulty_host_allocate(void *context, size_t bytes)
{
    test_faults *faults = context;
    void *memory = NULL;
    if (faults->countdown-- == 0 || posix_memalign(&memory, GPC_ALIGNMENT, bytes) != 0)
        return NULL;
    return counted(faults, memory);
}

static void faulty_host_release(void *context, void *memory)
{
    ((test_faults *)context)->live--;
    free(memory);
}

static void *faulty_allocate(void *context, size_t bytes)
{
    test_faults *faults = context;
    void *memory = NULL;
    if (faults->refusing || faults->countdown-- == 0 ||
        gpc_device_allocate(test_device, bytes, &memory) != GPC_OK)
        return NULL;
    return counted(faults, memory);
}

static void faulty_release(void *context, void *memory)
{
    ((test_faults *)context)->live--;
    gpc_device_free(test_device, memory);
}

gpc_allocator test_faulty_host_allocator(test_faults *faults)
{
    return (gpc_allocator){faulty_host_allocate, faulty_host_release, faults};
}

void test_faults_open(test_faults *faults)
{
    *faults = (test_faults){.countdown = -1};
    gpc_device_options options = {
        .struct_size = sizeof options,
        .kind = test_device_kind,
        .allocator = {faulty_allocate, faulty_release, faults},
        .host_allocator = test_faulty_host_allocator(faults),
    };
    ck_assert_ok(gpc_device_open(&options, &faults->device));
}

void test_faults_close(test_faults *faults)
{
    gpc_device_close(faults->device);
    ck_assert_int_eq(faults->live, 0);
}

/* Runs a suite in this process, since CUDA does not survive a fork. Returns the failures. */
static int run_suite(Suite *suite, const char *backend, int *number)
{
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    TestResult **results = srunner_results(runner);
    for (int i = 0; i < srunner_ntests_run(runner); i++) {
        TestResult *result = results[i];
        if (tr_rtype(result) == CK_PASS)
            printf("ok %d - %s: %s\n", ++*number, backend, tr_tcname(result));
        else
            printf("not ok %d - %s: %s: %s:%d: %s\n", ++*number, backend, tr_tcname(result),
                   tr_lfile(result), tr_lno(result), tr_msg(result));
    }
    int failures = srunner_ntests_failed(runner);
    free((void *)results);
    srunner_free(runner);
    return failures;
}

static void meet(void *barrier, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)begin;
    (void)end;
    (void)worker;
    pthread_barrier_wait(barrier);
}

/* A thread that is starting may hold a lock of ASan's, which a forked child would never get. */
static void await_threads(unsigned threads)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, threads);
    gpc_parallel_for(test_device, threads, 1, meet, &barrier);
    pthread_barrier_destroy(&barrier);
}

static int run_backend(gpc_device_kind kind, const char *backend, int *number)
{
    const char *only = getenv("GPUCORE_TEST_DEVICE");
    if (only && strcmp(only, backend) != 0)
        return 0;
    Suite *suite = test_suite(kind == GPC_DEVICE_GPU);
    if (!suite)
        return 0;
    /* More threads than a small machine has cores, so that they interleave there too. */
    gpc_device_options options = {.struct_size = sizeof options, .kind = kind, .threads = 4};
    gpc_status status = gpc_device_open(&options, &test_device);
    if (status != GPC_OK) {
        bool skip = status == GPC_ERR_NO_DEVICE && !only;
        printf("%s %d - %s %s%s\n", skip ? "ok" : "not ok", ++*number, backend,
               skip ? "# SKIP " : "", gpc_status_text(status));
        srunner_free(srunner_create(suite)); /* Check's only way to free a suite */
        return !skip;
    }
    test_device_kind = kind;
    if (kind == GPC_DEVICE_CPU)
        await_threads(options.threads);
    int failures = run_suite(suite, backend, number);
    gpc_device_close(test_device);
    return failures;
}

int main(void)
{
    int number = 0;
    int failures = run_backend(GPC_DEVICE_CPU, "cpu", &number);
    failures += run_backend(GPC_DEVICE_GPU, "gpu", &number);
    printf("1..%d\n", number);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
