/* The batch calls against a sorted array. */
#include "model.h"
#include "skiplist/steps.h"

#include <gpucore/detail/keycode.h>
#include <gpucore/skiplist_view.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST = 60000 };
static uint64_t *const codes = twin_codes;

/* Draws from `universe` codes that include both ends of the range and are lumpy in between. */
static const uint64_t *draw(twin *t, uint64_t count, uint64_t universe)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t n = test_random(&t->seed) % universe;
        const uint64_t lumps[] = {n / 4, t->top - n / 4, gpci_scramble(n), t->top / 2 + n * n / 64};
        codes[i] = lumps[n % 4] & t->top;
    }
    return codes;
}

static void write_mixed(twin *t, uint64_t count)
{
    /* Distinct keys: some that are present, and the absent ones just above them. */
    uint8_t *ops = test_allocate(count, 1);
    uint64_t made = 0;
    for (uint64_t i = 0; i < t->size && made + 2 <= count; i += 1 + 2 * t->size / count) {
        codes[made++] = t->pairs[i].code;
        if (i + 1 < t->size && t->pairs[i].code + 1 < t->pairs[i + 1].code)
            codes[made++] = t->pairs[i].code + 1;
    }
    for (uint64_t i = 0; i < made; i++)
        ops[i] = (uint8_t)(test_random(&t->seed) % (GPC_OP_ERASE + 1));
    ck_assert_ok(twin_write(t, GPC_OP_FIND, ops, codes, made));
    free(ops);
}

START_TEST(random_histories_match_the_model)
{
    twin t;
    twin_open(&t, _i);
    for (int round = 0; round < 120; round++) {
        uint64_t universe = round < 30 ? 200 : 40000;
        uint64_t count = test_random(&t.seed) % (UINT64_C(4) << test_random(&t.seed) % 12);
        unsigned choice = (unsigned)(test_random(&t.seed) % 6);
        if (choice == 0)
            ck_assert_ok(twin_load(&t, draw(&t, count, universe), count));
        else if (choice <= GPC_OP_ERASE)
            ck_assert_ok(twin_write(&t, (gpc_op)choice, NULL, draw(&t, count, universe), count));
        else
            write_mixed(&t, count);
        twin_check_reads(&t, draw(&t, 150, universe), 150);
        if (round % 8 == 0)
            twin_check_content(&t);
    }
    ck_assert_uint_gt(t.size, 2000);
    twin_close(&t);
}
END_TEST

/* Of a leaf, a parent, a group, a slab, a tile, and a node of the directory's index. */
START_TEST(sizes_around_every_boundary)
{
    enum { FULL = GPCI_SL_FULL_SEGMENT };
    static const uint64_t edges[] = {1,
                                     10,
                                     14,
                                     55,
                                     65,
                                     600,
                                     GPCI_SL_TILE,
                                     FULL,
                                     2 * GPCI_SL_TILE,
                                     2 * FULL,
                                     13 * GPCI_SL_SEGMENT};
    uint64_t segments[sizeof edges / sizeof *edges][3];
    twin t;
    twin_open(&t, _i);
    for (size_t i = 0; i < 3 * sizeof edges / sizeof *edges; i++) {
        uint64_t size = edges[i / 3] + i % 3 - 1;
        ck_assert_ok(gpc_skiplist_clear(t.list, NULL));
        t.size = 0;
        ck_assert_ok(twin_load(&t, twin_sequence(size, 1, 2), size));
        segments[i / 3][i % 3] = twin_segments(&t);
        uint64_t probes = gpci_min(2 * size + 3, 300);
        twin_check_reads(&t, twin_sequence(probes, 2 * size + 3 - probes, 1), probes);
        for (uint64_t more = 0; more < 6; more++)
            ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL, twin_sequence(1, 2 * more, 0), 1));
        twin_check_content(&t);
    }
    /* The protocol leaves its segments as they were at its last rebuild. */
    ck_assert(_i & 2 || (segments[7][1] == 1 && segments[7][2] == 2 && segments[9][1] == 2 &&
                         segments[9][2] == 3 && segments[10][0] == 12 && segments[10][1] == 13));
    twin_close(&t);
}
END_TEST

START_TEST(no_key_is_reserved)
{
    twin t;
    twin_open(&t, _i);
    const uint64_t ends[] = {0, t.top, 1, t.top - 1, t.top / 2, t.top / 2 + 1, 0};
    twin_check_reads(&t, ends, 7);
    for (uint64_t i = 0; i < 12; i++) {
        ck_assert_ok(twin_write(&t, i < 6 ? GPC_OP_INSERT : GPC_OP_ERASE, NULL, &ends[i % 6], 1));
        twin_check_reads(&t, ends, 7);
    }
    ck_assert_uint_eq(t.size, 0);
    twin_close(&t);
}
END_TEST

/* Small beside the list, these batches all meet in one leaf, which must split or be rebuilt. */
START_TEST(ascending_descending_and_equal_keys)
{
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(MOST, 1000000, 3), MOST));
    for (uint64_t round = 0, count = 100; round < 3; round++, count *= 8) {
        const gpc_skiplist_stats before = twin_stats(&t);
        ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL,
                                twin_sequence(count, 2000000 + 9999 * round, 1), count));
        const gpc_skiplist_stats after = twin_stats(&t);
        ck_assert(after.rebuilds > before.rebuilds || (_i & 2 && after.bytes > before.bytes));
        ck_assert_ok(twin_write(&t, GPC_OP_PUT, NULL,
                                twin_sequence(count, 900000 - 9999 * round, UINT64_MAX), count));
        for (gpc_op op = GPC_OP_INSERT; op <= GPC_OP_ERASE; op++) {
            ck_assert_ok(twin_write(&t, op, NULL, twin_sequence(count, 7 + round, 0), count));
            ck_assert_ok(twin_write(&t, op, NULL,
                                    twin_sequence(count, UINT64_C(77) * op + round, 0), count));
        }
        twin_check_reads(&t, twin_sequence(500, 0, 4100), 500);
    }
    ck_assert_ok(twin_load(&t, twin_sequence(MOST, 5, 0), MOST));
    twin_close(&t);
}
END_TEST

/* Each batch must leave a value of its own on each key: on those that were hot in the last, on the
 * code 0, and on those that are put once, after the crowd. */
START_TEST(puts_on_hot_keys_take_effect)
{
    enum { COUNT = 600000, HOT = 40 };
    static const int tuned_variants[] = {0, 1, 8, 9};
    twin t;
    twin_open(&t, tuned_variants[_i]);
    uint64_t *many = test_allocate(COUNT, sizeof *many);
    uint8_t *ops = test_allocate(COUNT, 1);
    ck_assert_ok(twin_load(&t, twin_sequence(5000, HOT / 2, 1), 5000));
    ck_assert_ok(gpc_skiplist_reserve(t.list, 2 * COUNT, COUNT, NULL));
    for (int round = 0; round < 3; round++) {
        for (uint64_t i = 0; i < COUNT; i++) {
            uint64_t n = test_random(&t.seed);
            many[i] = i < COUNT - HOT ? n / 2 % (n % 2 ? HOT : 6000) : i % HOT + t.top / 2 + 1;
            ops[i] = many[i] % 5 == 1   ? GPC_OP_INSERT
                     : many[i] % 5 == 2 ? GPC_OP_ERASE
                                        : GPC_OP_PUT;
        }
        ck_assert_ok(twin_write(&t, GPC_OP_PUT, round > 0 ? ops : NULL, many, COUNT));
    }
    free(many);
    free(ops);
    twin_close(&t);
}
END_TEST

/* Each thread of a GPU has several of these puts, and only its first stores. */
START_TEST(later_puts_on_a_hot_key_store_nothing)
{
    enum { COUNT = 1000000 };
    static uint32_t keys[COUNT], values[COUNT];
    static uint8_t ops[COUNT];
    const gpc_skiplist_batch batch = {sizeof batch, COUNT, .ops = ops, .keys = keys,
                                      .values = values};
    gpc_skiplist *list = NULL;
    for (uint32_t i = 0; i < COUNT; i++) {
        values[i] = i + 1;
        ops[i] = GPC_OP_PUT;
    }
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U32, NULL, &list));
    ck_assert_ok(gpc_skiplist_insert(list, keys, keys, 1, NULL, NULL));
    ck_assert_ok(gpc_skiplist_apply(list, &batch, NULL));
    ck_assert_ok(gpc_skiplist_find(list, keys, 1, values, NULL, NULL));
    ck_assert(values[0] > 0 && values[0] < COUNT / 2);
    gpc_skiplist_destroy(list);
}
END_TEST

START_TEST(erase_everything_and_refill)
{
    enum { SIZE = 20000, PART = SIZE / 10 };
    twin t;
    twin_open(&t, _i);
    uint64_t empty = twin_stats(&t).bytes;
    for (int round = 0; round < 2; round++) {
        ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL, twin_sequence(SIZE, 0, 1), SIZE));
        ck_assert_uint_gt(twin_stats(&t).bytes, empty + 2 * SIZE * t.width);
        for (uint64_t first = 0; first < SIZE; first += PART) {
            ck_assert_ok(twin_write(&t, GPC_OP_ERASE, NULL, twin_sequence(PART, first, 1), PART));
            twin_check_reads(&t, twin_sequence(100, 0, SIZE / 99), 100);
        }
        ck_assert_uint_eq(t.size, 0);
        ck_assert_uint_le(twin_stats(&t).bytes, empty + 8192 * t.width);
    }
    twin_close(&t);
}
END_TEST

/* Each round empties leaves. In lock-free mode every put takes a slot too, and so leaves nodes
 * dead.
 */
START_TEST(dead_nodes_are_reclaimed)
{
    enum { SIZE = 5000 };
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 1), SIZE));
    ck_assert_ok(gpc_skiplist_rebuild(t.list, NULL));
    const gpc_skiplist_stats fresh = twin_stats(&t);
    for (uint64_t round = 0; round < 24; round++) {
        uint64_t first = round * SIZE / 4;
        ck_assert_ok(
            twin_write(&t, GPC_OP_ERASE, NULL, twin_sequence(SIZE / 4, first, 1), SIZE / 4));
        ck_assert_ok(
            twin_write(&t, GPC_OP_PUT, NULL, twin_sequence(SIZE, first + SIZE / 4, 1), SIZE));
        ck_assert_uint_le(twin_stats(&t).bytes, 3 * fresh.bytes);
        ck_assert_uint_gt(twin_stats(&t).rebuilds, fresh.rebuilds + round);
    }
    twin_close(&t);
}
END_TEST

/* One rebuild takes them all, and drops the repeats. Clusters of near keys are short, or of one key
 * and longer than a tile, or long; or all keys are small. */
START_TEST(one_rebuild_drops_repeats)
{
    enum { COUNT = 530000 };
    uint64_t *many = test_allocate(COUNT, sizeof *many);
    twin t;
    twin_open_with(&t, test_device, _i % 2 ? GPC_I64 : GPC_U64, (gpc_skiplist_options){0});
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t run = gpci_scramble(test_random(&t.seed) % (_i == 2 ? COUNT / 40 : COUNT / 4));
        many[i] = (_i == 3 ? run >> 40 : run) ^ (test_random(&t.seed) % 16);
        if (_i == 1 && i % 100 == 0)
            many[i] = 12345;
    }
    ck_assert_ok(_i == 1 ? twin_write(&t, GPC_OP_PUT, NULL, many, COUNT)
                         : twin_load(&t, many, COUNT));
    _Static_assert(COUNT / 100 > 2 * GPCI_SL_TILE, "one key must fill a tile");
    ck_assert(twin_stats(&t).rebuilds == 1 && t.size < COUNT - GPCI_SL_TILE);
    twin_close(&t);
    free(many);
}
END_TEST

START_TEST(a_packed_list_is_compact)
{
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(MOST, 0, 7), MOST));
    ck_assert_uint_le(twin_stats(&t).bytes, 4 * t.width * MOST);
    twin_close(&t);
}
END_TEST

/* The model is of other keys altogether, so it may only cost time. */
START_TEST(a_wrong_model_gives_right_answers)
{
    gpc_key_type type = _i ? GPC_I64 : GPC_F32;
    gpc_cdf *model = NULL;
    gpc_skiplist *other = NULL;
    twin t;
    ck_assert_ok(gpc_cdf_create(test_device, type, NULL, &model));
    ck_assert_ok(gpc_cdf_fit(model, twin_sequence(3000, 5, 3), 3000, NULL));
    gpc_skiplist_options options = {.struct_size = sizeof options, .model = model};
    ck_assert_status(gpc_skiplist_create(test_device, GPC_U32, &options, &other), GPC_ERR_ARGUMENT);
    twin_open_with(&t, test_device, type, options);
    gpc_cdf_destroy(model);
    ck_assert_ok(twin_load(&t, draw(&t, 30000, 50000), 30000));
    gpc_skiplist_view view;
    ck_assert_ok(gpc_skiplist_view_begin(t.list, 0, &view, NULL));
    ck_assert_ok(gpc_skiplist_view_end(t.list, NULL));
    ck_assert_uint_eq(view.list.entry_count, GPCI_SL_MODEL_KEYS);
    twin_check_reads(&t, draw(&t, 5000, 50000), 5000);
    twin_close(&t);
}
END_TEST

START_TEST(a_cap_refuses_and_loses_nothing)
{
    twin t;
    uint64_t cap = 0;
    ck_assert_ok(gpc_skiplist_estimate(test_device, GPC_U32, 20000, 5000, &cap));
    twin_open_with(&t, test_device, GPC_U32, (gpc_skiplist_options){.max_bytes = 2 * cap});
    gpc_status status = GPC_OK;
    for (uint64_t first = 0; status == GPC_OK; first += 1000)
        status = twin_write(&t, GPC_OP_INSERT, NULL, twin_sequence(1000, first, 1), 1000);
    ck_assert_status(status, GPC_ERR_LIMIT);
    ck_assert_uint_ge(t.size, 15000);
    ck_assert_uint_le(twin_stats(&t).peak_bytes, 2 * cap);
    ck_assert_ok(twin_write(&t, GPC_OP_ERASE, NULL, twin_sequence(1000, 0, 1), 1000));
    ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL, twin_sequence(1000, 0, 1), 1000));
    ck_assert_status(gpc_skiplist_reserve(t.list, UINT64_MAX, 0, NULL), GPC_ERR_LIMIT);
    ck_assert_ok(gpc_skiplist_clear(t.list, NULL));
    t.size = 0;
    twin_close(&t);
}
END_TEST

/* Fails allocation number `nth` of a growing write, and returns whether there were that many. */
static bool write_with_a_fault(gpc_skiplist_mode mode, int64_t nth)
{
    enum { COUNT = 9000 };
    test_faults faults;
    twin t;
    test_faults_open(&faults);
    twin_open_with(&t, faults.device, GPC_U64, (gpc_skiplist_options){.mode = mode});
    ck_assert_ok(twin_load(&t, twin_sequence(2000, 0, 3), 2000));
    faults.countdown = nth;
    gpc_status status =
        gpc_skiplist_put(t.list, twin_sequence(COUNT, 0, 1), codes, COUNT, NULL, NULL);
    bool failed = faults.countdown < 0;
    faults.countdown = -1;
    if (status == GPC_OK) {
        /* A refused generous allocation is tried again at the exact size. */
        ck_assert_uint_eq(twin_stats(&t).size, COUNT);
        ck_assert_ok(gpc_skiplist_clear(t.list, NULL));
        t.size = 0;
    } else {
        ck_assert_status(status, GPC_ERR_DEVICE_MEMORY);
    }
    twin_check_reads(&t, twin_sequence(100, 0, 70), 100);
    twin_close(&t);
    test_faults_close(&faults);
    return failed;
}

/* The same for a reservation, which has no second try. */
static bool reserve_with_a_fault(int64_t nth)
{
    test_faults faults;
    twin t;
    test_faults_open(&faults);
    twin_open_with(&t, faults.device, GPC_F32, (gpc_skiplist_options){0});
    ck_assert_ok(twin_load(&t, twin_sequence(2000, 0, 3), 2000));
    faults.countdown = nth;
    gpc_status status = gpc_skiplist_reserve(t.list, 50000, 50000, NULL);
    ck_assert_status(status, faults.countdown < 0 ? GPC_ERR_DEVICE_MEMORY : GPC_OK);
    faults.countdown = -1;
    twin_check_reads(&t, twin_sequence(100, 0, 70), 100);
    ck_assert_ok(twin_load(&t, twin_sequence(9000, 0, 1), 9000));
    twin_close(&t);
    test_faults_close(&faults);
    return status != GPC_OK;
}

static bool create_with_a_fault(const gpc_cdf *model, int64_t nth)
{
    test_faults faults;
    gpc_skiplist *list = NULL;
    gpc_skiplist_options options = {.struct_size = sizeof options, .model = model};
    test_faults_open(&faults);
    faults.countdown = nth;
    gpc_status status = gpc_skiplist_create(faults.device, GPC_U32, &options, &list);
    ck_assert((status == GPC_OK) == (faults.countdown >= 0));
    ck_assert((status == GPC_OK) == (list != NULL));
    gpc_skiplist_destroy(list);
    test_faults_close(&faults);
    return status != GPC_OK;
}

START_TEST(each_allocation_may_fail)
{
    gpc_cdf *model = NULL;
    int64_t counts[4] = {0};
    ck_assert_ok(gpc_cdf_create(test_device, GPC_U32, NULL, &model));
    while (write_with_a_fault(GPC_SKIPLIST_TUNED, counts[0]))
        counts[0]++;
    while (write_with_a_fault(GPC_SKIPLIST_LOCKFREE, counts[1]))
        counts[1]++;
    while (reserve_with_a_fault(counts[2]))
        counts[2]++;
    while (create_with_a_fault(model, counts[3]))
        counts[3]++;
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_ge(counts[i], 3);
    gpc_cdf_destroy(model);
}
END_TEST

START_TEST(a_reservation_is_enough)
{
    gpc_skiplist *list = NULL;
    gpc_skiplist_options options = {.struct_size = sizeof options, .mode = (gpc_skiplist_mode)_i};
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    uint64_t estimate = 0;
    uint64_t *keys =
        test_upload(twin_sequence(MOST, 0, UINT64_C(0x9e3779b97f4a7c15)), sizeof twin_codes);
    ck_assert_ok(gpc_skiplist_estimate(test_device, GPC_U64, MOST, MOST / 2, &estimate));
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &list));
    ck_assert_ok(gpc_skiplist_reserve(list, MOST, MOST / 2, NULL));
    ck_assert_ok(gpc_skiplist_load(list, keys, keys, MOST / 2, NULL, NULL));
    ck_assert_ok(gpc_skiplist_put(list, keys + MOST / 2, NULL, MOST / 2, NULL, NULL));
    ck_assert_ok(gpc_skiplist_describe(list, &stats));
    ck_assert_uint_eq(stats.size, MOST);
    ck_assert_uint_eq(stats.reserved_bytes, estimate);
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, keys);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    twin t;
    gpc_skiplist *list = NULL;
    gpc_skiplist_batch no_ops = {.struct_size = sizeof no_ops, .count = 1, .keys = codes};
    twin_open(&t, 0);
    ck_assert_status(gpc_skiplist_create(test_device, GPC_KEY_NONE, NULL, &list), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_find(NULL, codes, 1, NULL, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_insert(t.list, NULL, NULL, 1, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_skiplist_insert(t.list, NULL, NULL, 0, NULL, NULL));
    ck_assert_status(gpc_skiplist_apply(t.list, &no_ops, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_scan(t.list, codes, 2, UINT64_MAX, NULL, NULL, NULL, NULL),
                     GPC_ERR_LIMIT);
    ck_assert_ok(twin_load(&t, twin_sequence(5, 0, 1), 5));
    ck_assert_status(gpc_skiplist_export(t.list, codes, NULL, 4, NULL), GPC_ERR_ARGUMENT);
    twin_close(&t);
}
END_TEST

/* Builds a list from device arrays, changing streams at every call, and returns its wrong answers.
 * It can't use Check, whose failures jump. */
static void *use_own_streams(void *wrong)
{
    enum { PART = 500, PARTS = 40 };
    gpc_skiplist *list = NULL;
    gpc_stream streams[2] = {NULL};
    void *keys = NULL;
    void *values = NULL;
    uint64_t host[PART];
    uint64_t faults = gpc_skiplist_create(test_device, GPC_U64, NULL, &list) != GPC_OK;
    faults += gpc_stream_create(test_device, &streams[0]) != GPC_OK;
    faults += gpc_stream_create(test_device, &streams[1]) != GPC_OK;
    faults += gpc_device_allocate(test_device, sizeof twin_codes, &keys) != GPC_OK;
    faults += gpc_device_allocate(test_device, sizeof host, &values) != GPC_OK;
    faults += gpc_device_copy(test_device, keys, codes, sizeof twin_codes, streams[0]) != GPC_OK;
    for (uint64_t i = 0; i < PARTS && !faults; i++) {
        const uint64_t *part = (uint64_t *)keys + i * PART;
        faults += gpc_skiplist_insert(list, part, part + 1, PART, NULL, streams[0]) != GPC_OK;
        faults += gpc_skiplist_find(list, part, PART, values, NULL, streams[1]) != GPC_OK;
        faults += gpc_device_copy(test_device, host, values, sizeof host, streams[1]) != GPC_OK;
        for (uint64_t j = 0; j < PART; j++)
            faults += host[j] != codes[i * PART + j + 1];
    }
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, keys);
    gpc_device_free(test_device, values);
    gpc_stream_destroy(test_device, streams[0]);
    gpc_stream_destroy(test_device, streams[1]);
    *(uint64_t *)wrong = faults;
    return NULL;
}

START_TEST(two_lists_work_from_two_threads)
{
    pthread_t other;
    uint64_t wrong[2] = {1, 1};
    twin_sequence(MOST, 0, UINT64_C(0x9e3779b97f4a7c15));
    ck_assert_int_eq(pthread_create(&other, NULL, use_own_streams, &wrong[0]), 0);
    use_own_streams(&wrong[1]);
    ck_assert_int_eq(pthread_join(other, NULL), 0);
    ck_assert_uint_eq(wrong[0] + wrong[1], 0);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("skip list batches");
    test_add_loop(suite, random_histories_match_the_model, TWIN_VARIANTS);
    test_add_loop(suite, sizes_around_every_boundary, 4);
    test_add_loop(suite, no_key_is_reserved, 6);
    test_add_loop(suite, ascending_descending_and_equal_keys, 4);
    test_add_loop(suite, puts_on_hot_keys_take_effect, gpu ? 4 : 1);
    if (gpu)
        test_add(suite, later_puts_on_a_hot_key_store_nothing);
    test_add_loop(suite, erase_everything_and_refill, 4);
    test_add_loop(suite, dead_nodes_are_reclaimed, 4);
    test_add_loop(suite, one_rebuild_drops_repeats, 4);
    test_add_loop(suite, a_packed_list_is_compact, 2);
    test_add_loop(suite, a_wrong_model_gives_right_answers, 2);
    test_add_loop(suite, a_reservation_is_enough, 2);
    test_add(suite, a_cap_refuses_and_loses_nothing);
    test_add(suite, each_allocation_may_fail);
    test_add(suite, bad_arguments_are_refused);
    test_add(suite, two_lists_work_from_two_threads);
    return suite;
}
