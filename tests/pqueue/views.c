/* Pushes through views: from a kernel on a GPU, from host threads on the CPU. */
#include "config.h"
#include "model.h"
#include "view_kernel.h"

#include <gpucore/pqueue_view.h>
#include <stdlib.h>

static void push_from_host(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const view_pushes *pushes = context;
    for (uint64_t i = begin; i < end; i++)
        pushes->statuses[i] = (uint8_t)gpc_pqueue_view_push_bits(
            pushes->views[pushes->keys[i] % 2], pushes->keys[i], pushes->values[i]);
}

static void run_pushes(view_pushes pushes)
{
#if HAVE_CUDA
    if (test_device_kind == GPC_DEVICE_GPU) {
        ck_assert_int_eq(push_from_kernel(pushes), 0);
        return;
    }
#endif
    gpc_parallel_for(test_device, pushes.count, 64, push_from_host, &pushes);
}

enum { PUSHES = 20000 };

/* Pushes to both queues at once, with room for `room` in each, and tells the heaps which got in. */
static void push_to_both(model *models, uint64_t room, uint32_t claimed_version)
{
    uint64_t *keys = test_allocate(PUSHES, sizeof *keys);
    uint64_t *values = test_allocate(PUSHES, sizeof *values);
    uint8_t *statuses = test_allocate(PUSHES, 1);
    uint64_t tried[2] = {0, 0};
    for (uint64_t i = 0; i < PUSHES; i++) {
        uint64_t which = test_random(&models[0].random) % 2;
        keys[i] = (few_keys(&models[which], 0) & ~UINT64_C(1)) | which;
        values[i] = model_value(models[which].pushes + tried[which]++);
    }
    view_pushes pushes = {.count = PUSHES,
                          .keys = test_upload(keys, PUSHES * sizeof *keys),
                          .values = test_upload(values, PUSHES * sizeof *values),
                          .statuses = test_upload(statuses, PUSHES)};
    for (int i = 0; i < 2; i++) {
        ck_assert_ok(gpc_pqueue_view_begin(models[i].queue, GPC_PQUEUE_VIEW_VERSION, room,
                                           &pushes.views[i], NULL));
        pushes.views[i].version = claimed_version;
    }
    run_pushes(pushes);
    ck_assert_ok(gpc_device_copy(test_device, statuses, pushes.statuses, PUSHES, NULL));

    bool usable = claimed_version == GPC_PQUEUE_VIEW_VERSION;
    for (uint64_t i = 0; i < PUSHES; i++) {
        model *m = &models[keys[i] % 2];
        if (statuses[i] == GPC_OK)
            model_note_push(m, keys[i]);
        else if (statuses[i] == (usable ? GPC_ERR_FULL : GPC_ERR_VERSION))
            m->pushes++;
        else
            ck_abort_msg("push %zu gave status %d", (size_t)i, statuses[i]);
    }
    for (int i = 0; i < 2; i++) {
        uint64_t pushed = 0;
        uint64_t refused = 0;
        ck_assert_ok(gpc_pqueue_view_end(models[i].queue, &pushed, &refused, NULL));
        ck_assert_uint_eq(pushed, usable ? gpci_min(room, tried[i]) : 0);
        ck_assert_uint_eq(refused, usable ? tried[i] - pushed : 0);
    }
    gpc_device_free(test_device, (void *)pushes.keys);
    gpc_device_free(test_device, (void *)pushes.values);
    gpc_device_free(test_device, pushes.statuses);
    free(keys);
    free(values);
    free(statuses);
}

START_TEST(many_threads_push_until_the_room_is_used_up)
{
    static const uint64_t rooms[] = {0, PUSHES, 1, 1000, PUSHES};
    gpc_pqueue_options greatest_first = {.order = GPC_PQUEUE_GREATEST_FIRST};
    model models[2] = {model_open(test_device, GPC_F32, 8, greatest_first, 8 * PUSHES),
                       model_open(test_device, GPC_I64, 4, (gpc_pqueue_options){0}, 8 * PUSHES)};
    for (size_t i = 0; i < sizeof rooms / sizeof *rooms; i++) {
        push_to_both(models, rooms[i], GPC_PQUEUE_VIEW_VERSION);
        model_pop(&models[0], 300);
        model_push(&models[1], any_key, 300);
    }
    push_to_both(models, PUSHES, GPC_PQUEUE_VIEW_VERSION + 1);
    model_close(&models[0]);
    model_close(&models[1]);
}
END_TEST

START_TEST(an_open_view_makes_the_queue_busy)
{
    model m = model_open(test_device, GPC_U32, 0, (gpc_pqueue_options){0}, 10);
    gpc_pqueue_view view;
    uint64_t size = 0;
    model_push(&m, any_key, 10);
    ck_assert_status(gpc_pqueue_view_end(m.queue, NULL, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_pqueue_view_begin(m.queue, GPC_PQUEUE_VIEW_VERSION + 1, 1, &view, NULL),
                     GPC_ERR_VERSION);
    ck_assert_ok(gpc_pqueue_view_begin(m.queue, GPC_PQUEUE_VIEW_VERSION, 1, &view, NULL));
    ck_assert_status(gpc_pqueue_view_begin(m.queue, GPC_PQUEUE_VIEW_VERSION, 1, &view, NULL),
                     GPC_ERR_BUSY);
    ck_assert_status(gpc_pqueue_pop(m.queue, NULL, NULL, 1, NULL, NULL), GPC_ERR_BUSY);
    ck_assert_status(gpc_pqueue_clear(m.queue, NULL), GPC_ERR_BUSY);
    ck_assert_status(gpc_pqueue_size(m.queue, &size), GPC_ERR_BUSY);
    ck_assert_ok(gpc_pqueue_view_end(m.queue, NULL, NULL, NULL));
    model_close(&m);
}
END_TEST

void add_view_tests(Suite *suite)
{
    TCase *tests = tcase_create("views");
    tcase_add_test(tests, many_threads_push_until_the_room_is_used_up);
    tcase_add_test(tests, an_open_view_makes_the_queue_busy);
    suite_add_tcase(suite, tests);
}
