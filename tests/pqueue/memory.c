/* Growth, caps and refused allocations. */
#include "model.h"

static const gpc_pqueue_options defaults = {0};

/* The allocation numbered `failing` is refused, in the midst of runs on both sides. Returns whether
 * there were so many. */
static bool grow_with_a_fault(int64_t failing)
{
    test_faults faults;
    test_faults_open(&faults);
    model m = model_open(faults.device, GPC_F32, 8, defaults, 40000);
    faults.countdown = failing;
    for (uint64_t count = 100; count < 10000; count *= 2) {
        bool armed = faults.countdown >= 0;
        gpc_status status = model_try(&m, any_key, count, 30);
        ck_assert_status(status, armed && faults.countdown < 0 ? GPC_ERR_DEVICE_MEMORY : GPC_OK);
        int64_t countdown = faults.countdown;
        /* Even after a failure, popping needs no memory. */
        model_pop(&m, 5);
        ck_assert_int_eq(faults.countdown, countdown);
    }
    bool failed = faults.countdown < 0;
    model_close(&m);
    test_faults_close(&faults);
    return failed;
}

START_TEST(each_allocation_fails_in_turn)
{
    int64_t failing = 0;
    while (grow_with_a_fault(failing))
        failing++;
    ck_assert_int_ge(failing, 10);
}
END_TEST

START_TEST(creation_reservation_and_views_fail_cleanly)
{
    test_faults faults;
    test_faults_open(&faults);
    gpc_pqueue *queue = NULL;
    faults.countdown = 0;
    ck_assert_status(gpc_pqueue_create(faults.device, GPC_U32, 0, NULL, &queue),
                     GPC_ERR_HOST_MEMORY);
    ck_assert_ptr_null(queue);

    model m = model_open(faults.device, GPC_U32, 4, defaults, 1000);
    model_push(&m, any_key, 1000);
    gpc_pqueue_view view;
    faults.countdown = _i;
    ck_assert_status(gpc_pqueue_reserve(m.queue, 5000, NULL), GPC_ERR_DEVICE_MEMORY);
    faults.countdown = _i;
    ck_assert_status(gpc_pqueue_view_begin(m.queue, GPC_PQUEUE_VIEW_VERSION, 9000, &view, NULL),
                     GPC_ERR_DEVICE_MEMORY);
    model_close(&m);
    test_faults_close(&faults);
}
END_TEST

static void *allocate_unless_starving(void *starving, size_t bytes)
{
    void *memory = NULL;
    return !*(bool *)starving && gpc_device_allocate(test_device, bytes, &memory) == GPC_OK ? memory
                                                                                            : NULL;
}

static void release_to_device(void *starving, void *memory)
{
    (void)starving;
    gpc_device_free(test_device, memory);
}

/* Growth frees one side first. If the allocator then refuses even to give that back, the items are
 * safe on the other, and return with the memory. */
START_TEST(items_outlive_an_allocator_that_refuses_everything)
{
    bool starving = false;
    gpc_device *device = NULL;
    gpc_device_options options = {
        .struct_size = sizeof options,
        .kind = test_device_kind,
        .allocator = {allocate_unless_starving, release_to_device, &starving}};
    ck_assert_ok(gpc_device_open(&options, &device));
    model m = model_open(device, GPC_I64, 4, defaults, 10000);
    ck_assert_ok(model_try(&m, any_key, 3000, 10));
    ck_assert_ok(model_try(&m, any_key, 20, 10));
    starving = true;
    ck_assert_status(model_try(&m, any_key, 5000, 0), GPC_ERR_DEVICE_MEMORY);
    ck_assert_status(model_try(&m, NULL, 0, 10), GPC_ERR_DEVICE_MEMORY);
    starving = false;
    model_close(&m);
    gpc_device_close(device);
}
END_TEST

START_TEST(a_cap_is_kept_and_can_be_filled)
{
    enum { SIZE = 10240 };
    gpc_pqueue_options options = {0};
    ck_assert_ok(gpc_pqueue_estimate(test_device, GPC_U64, 8, SIZE, &options.max_bytes));
    model m = model_open(test_device, GPC_U64, 8, options, 2 * SIZE);
    while (m.size < SIZE)
        model_push(&m, any_key, 512);
    ck_assert_status(model_try(&m, any_key, 1, 1), GPC_ERR_LIMIT);
    ck_assert_uint_eq(model_stats(&m).peak_bytes, options.max_bytes);
    model_pop(&m, 1);
    ck_assert_ok(model_try(&m, any_key, 1, 1));
    model_close(&m);
}
END_TEST

START_TEST(nothing_is_allocated_within_a_reservation)
{
    enum { SIZE = 20000 };
    test_faults faults;
    test_faults_open(&faults);
    model m = model_open(faults.device, GPC_I32, 4, defaults, 3 * SIZE);
    uint64_t bytes = 0;
    ck_assert_ok(gpc_pqueue_estimate(faults.device, GPC_I32, 4, SIZE, &bytes));
    ck_assert_ok(gpc_pqueue_reserve(m.queue, SIZE, NULL));
    ck_assert_uint_eq(model_stats(&m).reserved_bytes, bytes);
    faults.countdown = 0;
    m.host_arrays = true;
    ck_assert_ok(model_try(&m, any_key, SIZE, SIZE / 2));
    ck_assert_ok(model_try(&m, any_key, SIZE / 2, 1));
    model_export(&m);
    model_close(&m);
    test_faults_close(&faults);
}
END_TEST

/* The narrowest items are the hardest case, since the sort's scratch depends little on the width.
 */
START_TEST(growth_stays_within_two_and_a_half_times_the_items)
{
    enum { BATCH = 5000, SIZE = 1000000 };
    void *keys = NULL;
    ck_assert_ok(gpc_device_allocate(test_device, BATCH * sizeof(uint32_t), &keys));
    ck_assert_ok(gpc_device_fill(test_device, keys, 1, BATCH * sizeof(uint32_t), NULL));
    model m = model_open(test_device, GPC_U32, 0, defaults, 0);
    for (uint64_t size = BATCH; size <= SIZE; size += BATCH) {
        ck_assert_ok(gpc_pqueue_push(m.queue, keys, NULL, BATCH, NULL));
        gpc_pqueue_stats stats = model_stats(&m);
        ck_assert_uint_eq(stats.bytes, size * sizeof(uint32_t));
        if (size >= SIZE / 4)
            ck_assert_uint_le(stats.peak_bytes, stats.bytes * 5 / 2);
    }
    uint64_t reserved = model_stats(&m).reserved_bytes;
    ck_assert_ok(gpc_pqueue_clear(m.queue, NULL));
    ck_assert_uint_eq(model_stats(&m).reserved_bytes, reserved);
    model_close(&m);
    gpc_device_free(test_device, keys);
}
END_TEST

void add_memory_tests(Suite *suite)
{
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, each_allocation_fails_in_turn);
    tcase_add_loop_test(tests, creation_reservation_and_views_fail_cleanly, 0, 2);
    tcase_add_test(tests, items_outlive_an_allocator_that_refuses_everything);
    tcase_add_test(tests, a_cap_is_kept_and_can_be_filled);
    tcase_add_test(tests, nothing_is_allocated_within_a_reservation);
    tcase_add_test(tests, growth_stays_within_two_and_a_half_times_the_items);
    suite_add_tcase(suite, tests);
}
