/* Snapshots keep their pairs whatever the original does, and give their memory back. */
#include "model.h"

#include <gpucore/skiplist_view.h>
#include <pthread.h>
#include <stdlib.h>

enum { SIZE = 120000 };

static void open_loaded(twin *t, gpc_device *device, gpc_skiplist_options options)
{
    twin_open_with(t, device, GPC_U64, options);
    ck_assert_ok(twin_load(t, twin_sequence(SIZE, 0, 4), SIZE));
}

START_TEST(snapshots_stay_through_long_histories)
{
    enum { KEPT = 3 };
    twin t;
    twin frozen[KEPT] = {{0}};
    twin_open(&t, _i);
    history so_far = {t.top / 4, t.top / 4 + 20000 * 64};
    ck_assert_ok(twin_load(&t, twin_sequence(20000, so_far.oldest, 64), 20000));
    for (int round = 0; round < 80; round++) {
        twin *one = &frozen[twin_below(&t, KEPT)];
        twin_take_step(&t, &so_far);
        twin_check_around(&t, 8);
        if (one->list)
            twin_check_around(one, round % 2 ? 8 : 100);
        if (twin_below(&t, 4) > 0)
            continue;
        if (one->list) {
            twin_close(one);
            one->list = NULL;
        } else {
            ck_assert_ok(twin_snapshot(&t, one));
        }
        if (round % 8 == 0) {
            ck_assert_ok(gpc_skiplist_trim(t.list, NULL));
        } else if (round % 8 == 1) {
            ck_assert_ok(gpc_skiplist_rebuild(t.list, NULL));
        } else if (round % 16 == 2) {
            ck_assert_ok(gpc_skiplist_clear(t.list, NULL));
            t.size = 0;
        }
    }
    twin_close(&t);
    for (size_t i = 0; i < KEPT; i++)
        if (frozen[i].list)
            twin_close(&frozen[i]);
}
END_TEST

/* A segment that falls empty between shared ones must not hand them its keys. */
START_TEST(an_emptied_segment_takes_new_keys)
{
    twin t;
    twin frozen;
    const uint64_t ends[] = {4 * 1200, 4 * 2400 - 4};
    open_loaded(&t, test_device, (gpc_skiplist_options){.mode = (gpc_skiplist_mode)_i});
    ck_assert_ok(twin_snapshot(&t, &frozen));
    ck_assert_ok(twin_erase_ranges(&t, ends, ends + 1, 1));
    const uint64_t bytes = twin_stats(&t).bytes;
    ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL, ends, 2));
    ck_assert_uint_eq(twin_stats(&t).bytes, bytes);
    twin_close(&frozen);
    twin_close(&t);
}
END_TEST

START_TEST(memory_follows_what_is_rewritten)
{
    twin t;
    twin frozen;
    open_loaded(&t, test_device, (gpc_skiplist_options){0});
    const uint64_t bytes = twin_stats(&t).bytes;
    ck_assert_ok(twin_snapshot(&t, &frozen));
    ck_assert_uint_eq(twin_stats(&t).bytes, bytes);
    ck_assert_ok(twin_write(&t, GPC_OP_PUT, NULL, twin_sequence(5, 0, 40000), 5));
    ck_assert_uint_gt(twin_stats(&t).bytes, bytes);
    ck_assert_uint_le(twin_stats(&t).bytes, bytes + bytes / 16);
    twin_close(&frozen);
    ck_assert_uint_eq(twin_stats(&t).bytes, bytes);

    uint64_t held = 0;
    for (int round = 0; round < 4; round++) {
        ck_assert_ok(twin_snapshot(&t, &frozen));
        ck_assert_ok(twin_write(&t, GPC_OP_PUT, NULL, twin_sequence(400, 0, 1200), 400));
        twin_close(&frozen);
        held = round == 0 ? twin_stats(&t).reserved_bytes : held;
        ck_assert_uint_eq(twin_stats(&t).reserved_bytes, held);
    }
    twin_close(&t);
}
END_TEST

START_TEST(a_write_without_memory_changes_nothing)
{
    test_faults faults;
    twin t;
    twin frozen;
    gpc_skiplist_view view;
    const uint64_t all[] = {0, UINT64_MAX};
    test_faults_open(&faults);
    open_loaded(&t, faults.device, (gpc_skiplist_options){0});
    faults.countdown = 0;
    for (int64_t nth = 1; twin_snapshot(&t, &frozen) != GPC_OK; nth++)
        faults.countdown = nth;
    faults.countdown = -1;
    faults.refusing = true;
    ck_assert_status(twin_write(&t, GPC_OP_ERASE, NULL, twin_sequence(400, 0, 1200), 400),
                     GPC_ERR_DEVICE_MEMORY);
    ck_assert_status(twin_erase_ranges(&t, all, all + 1, 1), GPC_ERR_DEVICE_MEMORY);
    ck_assert_status(gpc_skiplist_view_begin(t.list, 1, &view, NULL), GPC_ERR_DEVICE_MEMORY);
    faults.refusing = false;
    twin_check_content(&t);

    /* A writable view leaves nothing shared, and the snapshot may go while it is open. */
    ck_assert_ok(gpc_skiplist_view_begin(t.list, 1, &view, NULL));
    if (test_device_kind == GPC_DEVICE_CPU) {
        ck_assert_ok(gpc_skiplist_view_put64(&view, 0, 77, NULL));
        t.pairs[0].value = 77;
    }
    twin_close(&frozen);
    ck_assert_ok(gpc_skiplist_view_end(t.list, NULL));
    twin_close(&t);
    test_faults_close(&faults);
}
END_TEST

START_TEST(a_snapshot_refuses_writes)
{
    twin t;
    twin frozen;
    gpc_skiplist *other = NULL;
    gpc_skiplist_view view;
    const uint8_t ops[] = {GPC_OP_FIND, GPC_OP_ERASE};
    open_loaded(&t, test_device, (gpc_skiplist_options){0});
    ck_assert_ok(twin_snapshot(&t, &frozen));
    const gpc_status statuses[] = {twin_load(&frozen, twin_codes, 2),
                                   twin_write(&frozen, GPC_OP_PUT, NULL, twin_codes, 2),
                                   twin_write(&frozen, GPC_OP_FIND, ops, twin_codes, 2),
                                   twin_update(&frozen, true, twin_codes, 2),
                                   twin_erase_ranges(&frozen, twin_codes, twin_codes, 2),
                                   gpc_skiplist_clear(frozen.list, NULL),
                                   gpc_skiplist_trim(frozen.list, NULL),
                                   gpc_skiplist_rebuild(frozen.list, NULL),
                                   gpc_skiplist_reserve(frozen.list, SIZE, 1, NULL),
                                   gpc_skiplist_snapshot(frozen.list, &other, NULL),
                                   gpc_skiplist_view_begin(frozen.list, 1, &view, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        ck_assert_status(statuses[i], GPC_ERR_READ_ONLY);
    twin_close(&t);
    twin_close(&frozen);
}
END_TEST

/* Returns the snapshot if each rank that it gave was right, and destroys it. */
static void *read_and_destroy(void *snapshot)
{
    enum { COUNT = 1000 };
    uint64_t keys[COUNT];
    uint64_t ranks[COUNT];
    gpc_stream stream = NULL;
    bool right = gpc_stream_create(test_device, &stream) == GPC_OK;
    for (uint64_t round = 0; round < 100 && right; round++) {
        for (uint64_t i = 0; i < COUNT; i++)
            keys[i] = 4 * (i * (SIZE / COUNT) + round);
        right = gpc_skiplist_rank(snapshot, keys, COUNT, ranks, stream) == GPC_OK;
        for (uint64_t i = 0; i < COUNT; i++)
            right &= ranks[i] == keys[i] / 4;
    }
    gpc_skiplist_destroy(snapshot);
    gpc_stream_destroy(test_device, stream);
    return right ? snapshot : NULL;
}

START_TEST(threads_read_snapshots_beside_writes)
{
    twin t;
    pthread_t readers[2];
    history so_far = {2 * SIZE, 4 * SIZE};
    open_loaded(&t, test_device, (gpc_skiplist_options){0});
    for (size_t i = 0; i < 2; i++) {
        gpc_skiplist *snapshot = NULL;
        ck_assert_ok(gpc_skiplist_snapshot(t.list, &snapshot, NULL));
        ck_assert_int_eq(pthread_create(&readers[i], NULL, read_and_destroy, snapshot), 0);
    }
    for (int round = 0; round < 20; round++)
        twin_take_step(&t, &so_far);
    twin_close(&t);
    for (size_t i = 0; i < 2; i++) {
        void *result = NULL;
        ck_assert_int_eq(pthread_join(readers[i], &result), 0);
        ck_assert_ptr_nonnull(result);
    }
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("skip list snapshots");
    test_add_loop(suite, snapshots_stay_through_long_histories, TWIN_VARIANTS);
    test_add_loop(suite, an_emptied_segment_takes_new_keys, 2);
    test_add(suite, memory_follows_what_is_rewritten);
    test_add(suite, a_write_without_memory_changes_nothing);
    test_add(suite, a_snapshot_refuses_writes);
    test_add(suite, threads_read_snapshots_beside_writes);
    return suite;
}
