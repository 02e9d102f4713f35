/* Long histories over many segments, and the memory that they hold. */
#include "model.h"
#include "skiplist/list.h"

#include <stdlib.h>

enum { MOST = TWIN_MOST };

START_TEST(appends_windows_and_holes_match_the_model)
{
    twin t;
    twin_open(&t, _i);
    history so_far = {t.top / 4, t.top / 4};
    for (int round = 0; round < 90; round++) {
        twin_take_step(&t, &so_far);
        twin_check_around(&t, round % 2 ? 8 : 200);
        if (round % 30 == 29)
            ck_assert_ok(gpc_skiplist_trim(t.list, NULL));
    }
    ck_assert_uint_gt(twin_stats(&t).rebuilds, 10);
    twin_close(&t);
}
END_TEST

/* A walk across empty leaves would show only in the time; the memory in use shows that none stay.
 */
START_TEST(a_window_and_a_thinned_list_stay_compact)
{
    enum { SIZE = 40000, BATCH = 700 };
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 1), SIZE));
    for (uint64_t next = SIZE; next < 3 * SIZE; next += BATCH) {
        ck_assert_ok(twin_write(&t, GPC_OP_INSERT, NULL, twin_sequence(BATCH, next, 1), BATCH));
        twin_erase_stretch(&t, 0, BATCH, 1);
        ck_assert_uint_le(twin_stats(&t).bytes, 8 * t.width * SIZE);
    }
    for (int round = 0; round < 3; round++) {
        twin_erase_stretch(&t, 0, t.size, 2);
        ck_assert_uint_le(twin_stats(&t).bytes, 16 * t.width * t.size);
    }
    twin_close(&t);
}
END_TEST

/* Stats do not tell the staging of host arrays apart, so the keys are on the device. */
START_TEST(a_load_and_a_trim_give_memory_back)
{
    const gpc_key_type type = _i ? GPC_U64 : GPC_U32;
    const uint64_t width = gpc_key_bytes(type);
    gpc_skiplist *list = NULL;
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    for (uint64_t i = 0; i < MOST; i++)
        gpci_set_word(twin_codes, width, i, i * UINT64_C(0x9e3779b97f4a7c15));
    void *keys = test_upload(twin_codes, MOST * width);
    ck_assert_ok(gpc_skiplist_create(test_device, type, NULL, &list));
    ck_assert_ok(gpc_skiplist_load(list, keys, keys, MOST, NULL, NULL));
    ck_assert_ok(gpc_skiplist_describe(list, &stats));
    ck_assert_uint_le(stats.reserved_bytes, 5 * width * MOST);
    ck_assert_uint_le(stats.peak_bytes, 10 * width * MOST);
    ck_assert_ok(gpc_skiplist_reserve(list, 4 * MOST, MOST, NULL));
    ck_assert_ok(gpc_skiplist_erase(list, keys, MOST / 4 * 3, NULL, NULL));
    ck_assert_ok(gpc_skiplist_trim(list, NULL));
    ck_assert_ok(gpc_skiplist_describe(list, &stats));
    ck_assert_uint_le(stats.reserved_bytes, 5 * width * MOST / 4);

    uint8_t *found = test_allocate(MOST, 1);
    uint64_t wrong = 0;
    ck_assert_ok(gpc_skiplist_find(list, keys, MOST, NULL, found, NULL));
    for (uint64_t i = 0; i < MOST; i++)
        wrong += found[i] != (i >= MOST / 4 * 3);
    ck_assert_uint_eq(wrong, 0);
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, keys);
    free(found);
}
END_TEST

START_TEST(a_refusal_keeps_nothing_and_spares_what_adds_nothing)
{
    enum { SIZE = 70000 };
    test_faults faults;
    gpc_skiplist *list = NULL;
    const gpc_skiplist_options options = {sizeof options, .mode = (gpc_skiplist_mode)_i};
    uint64_t *keys = test_upload(twin_sequence(SIZE + 1, 0, 1), sizeof twin_codes);
    test_faults_open(&faults);
    ck_assert_ok(gpc_skiplist_create(faults.device, GPC_U64, &options, &list));
    ck_assert_ok(gpc_skiplist_load(list, keys, keys, SIZE, NULL, NULL));
    const int64_t live = faults.live;
    for (int64_t nth = 0; nth < 3; nth++) {
        faults.countdown = nth;
        ck_assert_status(gpc_skiplist_reserve(list, 10 * SIZE, SIZE, NULL), GPC_ERR_DEVICE_MEMORY);
        ck_assert_int_eq(faults.live, live);
    }
    faults.refusing = true;
    ck_assert_ok(gpc_skiplist_put(list, keys, keys + 1, SIZE, NULL, NULL));
    ck_assert_status(gpc_skiplist_put(list, keys, NULL, SIZE + 1, NULL, NULL),
                     GPC_ERR_DEVICE_MEMORY);
    faults.refusing = false;
    ck_assert_ok(gpc_skiplist_export(list, NULL, twin_codes, SIZE, NULL));
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < SIZE; i++)
        wrong += twin_codes[i] != i + 1;
    ck_assert_uint_eq(wrong, 0);
    gpc_skiplist_destroy(list);
    test_faults_close(&faults);
    gpc_device_free(test_device, keys);
}
END_TEST

START_TEST(growth_reaches_most_of_what_a_cap_admits)
{
    enum { BATCH = 3000 };
    gpc_skiplist *list = NULL;
    gpc_skiplist_options options = {.struct_size = sizeof options};
    uint64_t *keys =
        test_upload(twin_sequence(MOST, 0, UINT64_C(0x9e3779b97f4a7c15)), sizeof twin_codes);
    ck_assert_ok(gpc_skiplist_estimate(test_device, GPC_U64, MOST, BATCH, &options.max_bytes));
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &list));
    for (uint64_t size = 0; size < MOST / 10 * 9; size += BATCH)
        ck_assert_ok(gpc_skiplist_insert(list, keys + size, NULL, BATCH, NULL, NULL));
    gpc_skiplist_destroy(list);
    gpc_device_free(test_device, keys);
}
END_TEST

/* Few enough to go to free slots, and many to a key, among them erased keys and the code 0. */
START_TEST(repeated_inserts_share_one_free_slot)
{
    enum { SIZE = 200000, BATCH = 16000, NEW = 2000 };
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 4), SIZE));
    twin_erase_stretch(&t, 0, SIZE, 8);
    for (uint64_t round = 0; round < 2; round++) {
        for (uint64_t i = 0; i < BATCH; i++) {
            const uint64_t number = twin_below(&t, NEW);
            twin_codes[i] = number / 2 * 320 + round * 160 + number % 2;
        }
        ck_assert_ok(twin_write(&t, round ? GPC_OP_PUT : GPC_OP_INSERT, NULL, twin_codes, BATCH));
    }
    twin_close(&t);
}
END_TEST

/* Each of `segments` segments, from `first` on, gets `each` new keys. */
static void insert_in_segments(twin *t, uint64_t first, uint64_t segments, uint64_t each,
                               uint64_t offset)
{
    for (uint64_t i = 0; i < segments * each; i++)
        twin_codes[i] = ((first + i % segments) * GPCI_SL_SEGMENT << 12) + offset + i / segments;
    ck_assert_ok(twin_write(t, GPC_OP_INSERT, NULL, twin_codes, segments * each));
    twin_check_around(t, 50);
}

START_TEST(a_segment_moves_only_if_it_must)
{
    enum { SEGMENTS = 100, SIZE = SEGMENTS * GPCI_SL_SEGMENT };
    twin t;
    twin_open_fixed(&t, _i % 2, _i / 2 ? 2 * SIZE : 0);
    ck_assert_ok(gpc_skiplist_reserve(t.list, 2 * SIZE, SIZE, NULL));
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 1 << 12), SIZE));
    const uint64_t rebuilds = twin_stats(&t).rebuilds;
    insert_in_segments(&t, 0, SEGMENTS / 2, GPCI_SL_SLAB_PAIRS - GPCI_SL_SEGMENT, 1);
    ck_assert(twin_stats(&t).rebuilds == rebuilds + 1 && twin_segments(&t) == SEGMENTS);
    /* A full one splits, and so do ten neighbours. */
    insert_in_segments(&t, 3, 1, 1, 1000);
    ck_assert_uint_eq(twin_segments(&t), SEGMENTS + 1);
    insert_in_segments(&t, 20, 10, 1, 1000);
    ck_assert_uint_eq(twin_segments(&t), SEGMENTS + 11);
    /* Tiles that end with their segment's items, just before and just after. */
    for (uint64_t more = 0; more < 3; more++) {
        const uint64_t before = twin_segments(&t);
        insert_in_segments(&t, 60 + 10 * more, 3, GPCI_SL_TILE - 1 + more, 1);
        ck_assert_uint_eq(twin_segments(&t), before + 3);
    }
    twin_close(&t);
}
END_TEST

/* Each of these rebuilds is small, and would fit in place. */
START_TEST(a_crowded_segment_splits_soon)
{
    enum { SEGMENTS = 100, SIZE = SEGMENTS * GPCI_SL_SEGMENT, FEW = GPCI_SL_SLOTS };
    twin t;
    twin_open_fixed(&t, _i % 2, _i / 2 ? 2 * SIZE : 0);
    ck_assert_ok(gpc_skiplist_reserve(t.list, 2 * SIZE, SIZE, NULL));
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 1 << 12), SIZE));
    insert_in_segments(&t, 7, 1, GPCI_SL_CROWDED_SEGMENT - GPCI_SL_SEGMENT + 1, 1);
    for (uint64_t round = 1; round <= 2; round++) {
        ck_assert_uint_eq(twin_segments(&t), SEGMENTS);
        insert_in_segments(&t, 7, 1, FEW, 1000 * round);
    }
    ck_assert_uint_eq(twin_segments(&t), SEGMENTS + 1);
    twin_close(&t);
}
END_TEST

/* Every other segment splits, until the pool has no slab to spare. */
START_TEST(a_tight_pool_packs_all_segments)
{
    enum { SEGMENTS = 100, SIZE = SEGMENTS * GPCI_SL_SEGMENT, ROOM = SIZE + SIZE / 5 };
    twin t;
    twin_open_fixed(&t, _i % 2, _i / 2 ? ROOM : 0);
    ck_assert_ok(gpc_skiplist_reserve(t.list, ROOM, 65536, NULL));
    for (uint64_t first = 0; first < SIZE; first += SIZE / 2)
        ck_assert_ok(twin_load(&t, twin_sequence(SIZE / 2, first << 12, 1 << 12), SIZE / 2));
    ck_assert_ok(gpc_skiplist_rebuild(t.list, NULL));
    uint64_t most = 0;
    for (uint64_t segment = 0; segment < SEGMENTS && twin_segments(&t) >= most; segment += 2) {
        most = twin_segments(&t);
        insert_in_segments(&t, segment, 1, GPCI_SL_SLAB_PAIRS - GPCI_SL_SEGMENT + 1, 1);
    }
    ck_assert(most > SEGMENTS + 40 && twin_segments(&t) < SEGMENTS + 20);
    twin_close(&t);
}
END_TEST

/* Batches too large to be fused, whose few new keys repeat, and split one segment. */
START_TEST(a_large_batch_ends_in_a_small_rebuild)
{
    enum { SIZE = 48000, BATCH = 270000, NEW = 700 };
    static uint64_t codes[BATCH];
    static uint8_t ops[BATCH];
    twin t;
    twin_open(&t, _i);
    ck_assert_ok(gpc_skiplist_reserve(t.list, 2 * BATCH, BATCH, NULL));
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, 1 << 12), SIZE));
    for (uint64_t round = 0; round < 4; round++) {
        const uint64_t segments = twin_segments(&t), count = round == 1 ? BATCH / 4 : BATCH;
        for (uint64_t i = 0; i < count; i++) {
            const bool is_new = i < 2 * NEW;
            codes[i] = is_new ? (round * 5000 << 12) + 1 + i % NEW : twin_below(&t, SIZE) << 12;
            ops[i] = is_new && i % NEW % 2 ? GPC_OP_INSERT : GPC_OP_PUT;
        }
        ck_assert_ok(round > 1 ? twin_update(&t, round == 2, codes, count)
                               : twin_write(&t, GPC_OP_PUT, round ? NULL : ops, codes, count));
        ck_assert_uint_eq(twin_segments(&t), segments + 1);
    }
    twin_close(&t);
}
END_TEST

/* Inserts that report nothing take another way into a rebuild. */
START_TEST(unreported_inserts_keep_the_values_that_stand)
{
    enum { COUNT = 100000 };
    static uint32_t keys[COUNT], values[COUNT];
    gpc_skiplist *list = NULL;
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U32, NULL, &list));
    for (uint32_t round = 1; round <= 2; round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            keys[i] = i * 7 % (round * COUNT / 4);
            values[i] = 2 * keys[i] + round;
        }
        ck_assert_ok(gpc_skiplist_insert(list, keys, values, COUNT, NULL, NULL));
    }
    ck_assert_ok(gpc_skiplist_export(list, keys, values, COUNT / 2, NULL));
    for (uint32_t i = 0; i < COUNT / 2; i++)
        EXPECT(values[i], 2 * i + 1 + (i >= COUNT / 4));
    gpc_skiplist_destroy(list);
}
END_TEST

/* A find leaves nothing in the list's scratch unless it orders its keys there, which takes the
 * shared memory of sm_80. */
static void check_ordered_reads(twin *t, const uint64_t *codes, uint64_t count)
{
    uint64_t seen[512] = {0}, any = 0;
    void *keys = twin_keys(t, codes, count);
    twin_check_reads(t, codes, count);
    void *scratch = t->list->work.common.data;
    ck_assert_ok(gpc_device_copy(test_device, scratch, seen, sizeof seen, NULL));
    ck_assert_ok(gpc_skiplist_find(t->list, keys, count, NULL, NULL, NULL));
    free(keys);
    ck_assert_ok(gpc_device_copy(test_device, seen, scratch, sizeof seen, NULL));
    for (size_t i = 0; i < sizeof seen / sizeof *seen; i++)
        any |= seen[i];
    ck_assert_int_eq(any != 0, test_device->architecture >= 80);
}

/* The sizes are just past those from which a GPU runs a batch in key order, and with a capacity
 * sorts a batch ahead of its fused kernel. A third of the keys are absent. */
START_TEST(ordered_batches_match_the_model)
{
    enum { SIZE = 2500000, BATCH = 1100001 };
    static const uint8_t kinds[] = {GPC_OP_ERASE, GPC_OP_PUT, GPC_OP_INSERT};
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *codes = test_allocate(SIZE, sizeof *codes);
    uint8_t *ops = test_allocate(BATCH, 1);
    twin t;
    twin_open_fixed(&t, _i % 2 + _i / 2 % 2 * 12, _i >= 4 ? 2 * SIZE : 0);
    for (uint64_t i = 0; i < SIZE; i++)
        codes[i] = i * step & t.top;
    ck_assert_ok(gpc_skiplist_reserve(t.list, 2 * SIZE, SIZE, NULL));
    ck_assert_ok(twin_load(&t, codes, SIZE));
    for (int round = 0; round < 4; round++) {
        for (uint64_t i = 0; i < BATCH; i++) {
            const uint64_t number = twin_below(&t, SIZE + SIZE / 2);
            codes[i] = number * step & t.top;
            ops[i] = kinds[number % sizeof kinds];
        }
        if (round == 0)
            ck_assert_ok(twin_write(&t, GPC_OP_PUT, ops, codes, BATCH));
        else if (t.capacity)
            ck_assert_ok(twin_write(&t, kinds[round - 1], NULL, codes, BATCH));
        else if (round == 1)
            check_ordered_reads(&t, codes, BATCH);
        else
            ck_assert_ok(twin_update(&t, round == 2, codes, BATCH));
    }
    for (uint64_t i = 0; i < BATCH; i++)
        codes[i] = t.pairs[2 * i].code;
    ck_assert_ok(twin_write(&t, GPC_OP_ERASE, NULL, codes, BATCH));
    twin_close(&t);
    free(codes);
    free(ops);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("skip list segments");
    test_add_loop(suite, appends_windows_and_holes_match_the_model, TWIN_VARIANTS);
    test_add_loop(suite, a_window_and_a_thinned_list_stay_compact, 4);
    test_add_loop(suite, a_load_and_a_trim_give_memory_back, 2);
    test_add_loop(suite, a_refusal_keeps_nothing_and_spares_what_adds_nothing, 2);
    test_add(suite, growth_reaches_most_of_what_a_cap_admits);
    test_add_loop(suite, repeated_inserts_share_one_free_slot, 2);
    test_add_loop(suite, a_segment_moves_only_if_it_must, 4);
    test_add_loop(suite, a_crowded_segment_splits_soon, 4);
    test_add_loop(suite, a_tight_pool_packs_all_segments, 4);
    test_add_loop(suite, a_large_batch_ends_in_a_small_rebuild, 2);
    test_add(suite, unreported_inserts_keep_the_values_that_stand);
    if (gpu)
        test_add_loop(suite, ordered_batches_match_the_model, 6);
    return suite;
}
