/* The queue's calls one at a time: arguments, and arrays that are missing or shared. */
#include "model.h"

static gpc_pqueue *new_queue(void)
{
    gpc_pqueue *queue = NULL;
    ck_assert_ok(gpc_pqueue_create(test_device, GPC_I32, 4, NULL, &queue));
    return queue;
}

START_TEST(wrong_arguments_are_refused)
{
    gpc_pqueue *queue = NULL;
    gpc_pqueue_options options = {.struct_size = sizeof options, .order = (gpc_pqueue_order)2};
    ck_assert_status(gpc_pqueue_create(NULL, GPC_U32, 0, NULL, &queue), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_create(test_device, GPC_KEY_NONE, 0, NULL, &queue),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_create(test_device, GPC_U32, 2, NULL, &queue), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_create(test_device, GPC_U32, 0, &options, &queue),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_clear(NULL, NULL), GPC_ERR_ARGUMENT);
    gpc_pqueue_destroy(NULL);

    queue = new_queue();
    int32_t keys[2] = {1, 2};
    uint64_t size = 0;
    ck_assert_ok(gpc_pqueue_push(queue, keys, NULL, 2, NULL));
    ck_assert_status(gpc_pqueue_push(queue, NULL, NULL, 1, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_push(queue, keys, NULL, UINT64_MAX, NULL), GPC_ERR_LIMIT);
    ck_assert_status(gpc_pqueue_push(queue, keys, NULL, GPC_PQUEUE_MAX_SIZE, NULL), GPC_ERR_LIMIT);
    ck_assert_status(gpc_pqueue_reserve(queue, UINT64_MAX, NULL), GPC_ERR_LIMIT);
    ck_assert_status(gpc_pqueue_estimate(test_device, GPC_U32, 0, UINT64_MAX, &size),
                     GPC_ERR_LIMIT);
    ck_assert_status(gpc_pqueue_export(queue, keys, NULL, 1, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_pop_below(queue, NULL, keys, NULL, 2, NULL, NULL),
                     GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_pqueue_size(queue, &size));
    ck_assert_uint_eq(size, 2);
    gpc_pqueue_destroy(queue);
}
END_TEST

START_TEST(an_empty_queue_gives_nothing)
{
    model m = model_open(test_device, GPC_F64, 8, (gpc_pqueue_options){0}, 0);
    model_push(&m, any_key, 0);
    model_peek_then_pop(&m, 5);
    model_pop_below(&m, 0, 5);
    model_export(&m);
    ck_assert_uint_eq(model_stats(&m).reserved_bytes, 0);
    model_close(&m);
}
END_TEST

START_TEST(missing_values_are_zeros_and_missing_outputs_are_skipped)
{
    gpc_pqueue *queue = new_queue();
    int32_t keys[] = {5, -3, 9, 7};
    int32_t values[] = {50, 60, 70, 80};
    int32_t got[4] = {0};
    int32_t *on_device = test_upload(values, sizeof values);
    uint64_t popped = 0;
    ck_assert_ok(gpc_pqueue_push(queue, keys, on_device, 4, NULL));
    ck_assert_ok(gpc_pqueue_push(queue, on_device, NULL, 1, NULL));
    ck_assert_ok(gpc_pqueue_pop(queue, NULL, NULL, 1, NULL, NULL));
    ck_assert_ok(gpc_pqueue_pop(queue, got, NULL, 1, NULL, NULL));
    ck_assert_int_eq(got[0], 5);
    ck_assert_ok(gpc_pqueue_pop(queue, NULL, on_device, UINT64_MAX, &popped, NULL));
    ck_assert_ok(gpc_device_copy(test_device, got, on_device, sizeof got, NULL));
    ck_assert_uint_eq(popped, 3);
    ck_assert_mem_eq(got, ((int32_t[]){80, 70, 0, 80}), sizeof got);
    gpc_device_free(test_device, on_device);
    gpc_pqueue_destroy(queue);
}
END_TEST

/* The popped keys overwrite the pushed values, and the other way round. */
START_TEST(a_pop_may_overwrite_its_push)
{
    enum { COUNT = 3000 };
    static int32_t items[2][COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        items[0][i] = -i;
        items[1][i] = i;
    }
    gpc_pqueue *queue = new_queue();
    int32_t *keys = test_upload(items, sizeof items);
    int32_t *values = keys + COUNT;
    ck_assert_ok(gpc_pqueue_push_pop(queue, keys, values, COUNT, values, keys, COUNT, NULL, NULL));
    ck_assert_ok(gpc_device_copy(test_device, items, keys, sizeof items, NULL));
    for (int32_t i = 0; i < COUNT; i++)
        ck_assert(items[1][i] == i + 1 - COUNT && items[0][i] == -items[1][i]);
    gpc_device_free(test_device, keys);
    gpc_pqueue_destroy(queue);
}
END_TEST

START_TEST(calls_keep_their_order_across_streams)
{
    enum { COUNT = 100000, ROUNDS = 20 };
    gpc_pqueue *queue = new_queue();
    gpc_stream streams[2];
    static int32_t keys[COUNT];
    for (int32_t i = 0; i < COUNT; i++)
        keys[i] = COUNT - i;
    int32_t *on_device = test_upload(keys, sizeof keys);
    for (int i = 0; i < 2; i++)
        ck_assert_ok(gpc_stream_create(test_device, &streams[i]));
    for (int round = 0; round < ROUNDS; round++) {
        ck_assert_ok(gpc_pqueue_push(queue, on_device, NULL, COUNT, streams[0]));
        ck_assert_ok(gpc_pqueue_pop(queue, on_device, NULL, COUNT, NULL, streams[1]));
    }
    ck_assert_ok(gpc_device_copy(test_device, keys, on_device, sizeof keys, streams[1]));
    int32_t in_place = 0;
    for (int32_t i = 0; i < COUNT; i++)
        in_place += keys[i] == i + 1;
    ck_assert_int_eq(in_place, COUNT);
    gpc_pqueue_destroy(queue);
    for (int i = 0; i < 2; i++)
        gpc_stream_destroy(test_device, streams[i]);
    gpc_device_free(test_device, on_device);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("pqueue");
    TCase *tests = tcase_create("calls");
    tcase_add_test(tests, wrong_arguments_are_refused);
    tcase_add_test(tests, an_empty_queue_gives_nothing);
    tcase_add_test(tests, missing_values_are_zeros_and_missing_outputs_are_skipped);
    tcase_add_test(tests, a_pop_may_overwrite_its_push);
    tcase_add_test(tests, calls_keep_their_order_across_streams);
    suite_add_tcase(suite, tests);
    add_history_tests(suite);
    add_memory_tests(suite);
    add_fixed_tests(suite);
    add_view_tests(suite);
    if (gpu)
        add_large_tests(suite);
    return suite;
}
