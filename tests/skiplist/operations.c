/* What the random histories don't reach: sets, floats, ranges, and the memory held. */
#include "model.h"

#include <gpucore/skiplist_view.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static gpc_skiplist *create(gpc_key_type type, gpc_skiplist_options options)
{
    gpc_skiplist *list = NULL;
    options.struct_size = sizeof options;
    ck_assert_ok(gpc_skiplist_create(test_device, type, &options, &list));
    return list;
}

START_TEST(a_set_ignores_values)
{
    const int32_t keys[] = {5, -3, 5, 9};
    int32_t found[] = {0, 0, 0};
    int32_t values[] = {7, 7, 7};
    gpc_skiplist *list = create(GPC_I32, (gpc_skiplist_options){.keys_only = 1});
    ck_assert_int_eq(gpc_skiplist_value_type(list), GPC_KEY_NONE);
    ck_assert_ok(gpc_skiplist_put(list, keys, keys, 4, NULL, NULL));
    ck_assert_status(gpc_skiplist_add(list, keys, keys, 4, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_skiplist_export(list, found, values, 3, NULL));
    ck_assert_mem_eq(found, ((int32_t[]){-3, 5, 9}), sizeof found);
    ck_assert_mem_eq(values, ((int32_t[]){7, 7, 7}), sizeof values);
    gpc_skiplist_destroy(list);
}
END_TEST

START_TEST(bad_options_and_arrays_are_refused)
{
    const gpc_skiplist_options bad[] = {{sizeof *bad, .keys_only = 2},
                                        {sizeof *bad, .keys_only = 1, .value_type = GPC_U32},
                                        {sizeof *bad, .value_type = (gpc_key_type)7},
                                        {sizeof *bad, .floats = (gpc_float_order)2}};
    gpc_skiplist *list = NULL;
    uint64_t word = 7;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_status(gpc_skiplist_create(test_device, GPC_U64, &bad[i], &list),
                         GPC_ERR_ARGUMENT);
    list = create(GPC_U64, (gpc_skiplist_options){0});
    ck_assert_status(gpc_skiplist_erase_range(list, &word, NULL, 1, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_select(list, NULL, 1, &word, NULL, NULL, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_range(list, &word, &word, 1, NULL, NULL, NULL, 0, NULL),
                     GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_skiplist_range(list, NULL, NULL, 0, &word, NULL, NULL, 0, NULL));
    ck_assert_uint_eq(word, 0);
    gpc_skiplist_destroy(list);
}
END_TEST

/* With values of either width, and by a load or by inserts. */
START_TEST(floats_may_order_as_in_numpy)
{
    const float keys[] = {-NAN, -0.0F, INFINITY, 0.0F, NAN, -1.5F};
    const float wanted[] = {-1.5F, 0.0F, INFINITY};
    float sorted[4] = {0};
    uint64_t ranks[6] = {0};
    uint8_t found[6] = {0};
    gpc_skiplist *list =
        create(GPC_F32, (gpc_skiplist_options){.floats = GPC_FLOATS_AS_NUMPY,
                                               .value_type = _i % 2 ? GPC_F64 : GPC_F32});
    ck_assert_ok(_i / 2 ? gpc_skiplist_load(list, keys, NULL, 6, NULL, NULL)
                        : gpc_skiplist_insert(list, keys, NULL, 6, NULL, NULL));
    ck_assert_ok(gpc_skiplist_export(list, sorted, NULL, 4, NULL));
    for (size_t i = 0; i < 3; i++)
        ck_assert(sorted[i] == wanted[i] && !signbit(sorted[i]) == !signbit(wanted[i]));
    ck_assert_float_nan(sorted[3]);
    ck_assert_ok(gpc_skiplist_find(list, keys, 6, NULL, found, NULL));
    ck_assert_mem_eq(found, ((uint8_t[]){1, 1, 1, 1, 1, 1}), sizeof found);
    ck_assert_ok(gpc_skiplist_rank(list, keys, 6, ranks, NULL));
    ck_assert_mem_eq(ranks, ((uint64_t[]){3, 1, 2, 1, 3, 0}), sizeof ranks);
    gpc_skiplist_destroy(list);
}
END_TEST

/* Halves add up exactly in any order. Key 0 is hot, and key 1 gets only a -0. */
START_TEST(float_amounts_all_count)
{
    enum { COUNT = 60000, KEYS = 1000 };
    const gpc_key_type type = _i & 1 ? GPC_U64 : GPC_U32;
    const bool wide = _i & 2;
    static double doubles[COUNT];
    static float floats[COUNT];
    double sums[KEYS] = {0};
    uint64_t seed = 1;
    for (uint64_t i = 0; i < COUNT; i++) {
        const uint64_t key = i < KEYS ? i : i % 2 * (2 + test_random(&seed) % (KEYS - 2));
        gpci_set_word(twin_codes, gpc_key_bytes(type), i, key);
        doubles[i] = key == 1 ? -0.0 : (double)(test_random(&seed) % 9) / 2 - 1;
        floats[i] = (float)doubles[i];
        sums[key] += 2 * doubles[i];
    }
    void *amounts = wide ? (void *)doubles : floats;
    gpc_skiplist *list =
        create(type, (gpc_skiplist_options){.mode = (gpc_skiplist_mode)(_i / 4),
                                            .value_type = wide ? GPC_F64 : GPC_F32});
    for (int round = 0; round < 2; round++)
        ck_assert_ok(gpc_skiplist_add(list, twin_codes, amounts, COUNT, NULL, NULL));
    ck_assert_ok(gpc_skiplist_export(list, NULL, amounts, KEYS, NULL));
    for (size_t key = 0; key < KEYS; key++)
        EXPECT((wide ? doubles[key] : floats[key]) == sums[key], true);
    ck_assert(signbit(wide ? doubles[1] : floats[1]));
    gpc_skiplist_destroy(list);
}
END_TEST

/* The arrays are on the device, since a host array would need memory too. */
START_TEST(a_range_is_erased_without_memory)
{
    enum { SIZE = 70000 };
    test_faults faults;
    gpc_skiplist *list = NULL;
    uint64_t removed = 0;
    uint64_t *keys = test_upload(twin_sequence(SIZE, 0, 1), sizeof twin_codes);
    test_faults_open(&faults);
    ck_assert_ok(gpc_skiplist_create(faults.device, GPC_U64, NULL, &list));
    ck_assert_ok(gpc_skiplist_load(list, keys, keys, SIZE, NULL, NULL));
    faults.refusing = true;
    ck_assert_ok(gpc_skiplist_erase_range(list, keys + 2, keys + SIZE - 2, 1, &removed, NULL));
    ck_assert_uint_eq(removed, SIZE - 3);
    ck_assert_ok(gpc_skiplist_add(list, keys, keys + 5, 2, NULL, NULL));
    ck_assert_status(gpc_skiplist_add(list, keys, keys, 3, NULL, NULL), GPC_ERR_DEVICE_MEMORY);
    faults.refusing = false;
    ck_assert_ok(gpc_skiplist_export(list, NULL, twin_codes, 3, NULL));
    ck_assert_mem_eq(twin_codes, ((uint64_t[]){5, 7, SIZE - 1}), 3 * sizeof(uint64_t));
    gpc_skiplist_destroy(list);
    test_faults_close(&faults);
    gpc_device_free(test_device, keys);
}
END_TEST

/* Lengths on both sides of a long scan's, at any offset, with room to spare or too little. */
START_TEST(each_range_goes_by_its_own_length)
{
    enum { SIZE = 30000, COUNT = 400, ROOM = 200000 };
    static const uint64_t lengths[] = {0, 1, 3, 511, 512, 513, 1023, 1024, 5000, SIZE};
    static uint64_t lows[COUNT], highs[COUNT], offsets[COUNT + 1], keys[ROOM];
    gpc_skiplist *list = create(GPC_U64, (gpc_skiplist_options){.capacity = _i % 2 ? 2 * SIZE : 0});
    uint64_t seed = 1, total = 0;
    ck_assert_ok(gpc_skiplist_load(list, twin_sequence(SIZE, 1, 1), NULL, SIZE, NULL, NULL));
    for (uint64_t i = 0; i < COUNT; i++) {
        const uint64_t length = lengths[i % 13 ? i % 3 : i / 13 % 10];
        lows[i] = 1 + test_random(&seed) % (SIZE + 1 - length);
        highs[i] = lows[i] + length - 1;
        total += length;
    }
    const uint64_t room = _i / 2 ? total - 9000 : ROOM;
    memset(keys, 0, sizeof keys);
    ck_assert_ok(gpc_skiplist_range(list, lows, highs, COUNT, offsets, keys, NULL, room, NULL));
    ck_assert_uint_eq(offsets[COUNT], total);
    for (uint64_t i = 0; i < COUNT; i++)
        for (uint64_t at = offsets[i]; at < gpci_min(offsets[i + 1], room); at++)
            EXPECT(keys[at], lows[i] + at - offsets[i]);
    gpc_skiplist_destroy(list);
}
END_TEST

/* Enough for a GPU to take a sample, which shows a crowd or none. */
START_TEST(reads_may_crowd_one_leaf)
{
    enum { SIZE = 200000, COUNT = 70000 };
    twin t;
    twin_open(&t, _i % 2);
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 10, 2), SIZE));
    twin_check_reads(&t, twin_sequence(COUNT, 11, _i / 2 ? 5 : 0), COUNT);
    twin_close(&t);
}
END_TEST

static uint64_t held_by(gpc_skiplist *list)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    ck_assert_ok(gpc_skiplist_describe(list, &stats));
    gpc_skiplist_destroy(list);
    return stats.reserved_bytes;
}

/* Many adds to few keys. Only a loop of them keeps their scratch. */
START_TEST(a_bulk_write_gives_back_its_scratch)
{
    enum { COUNT = 200000, KEYS = 100 };
    uint64_t *many = test_allocate(COUNT, sizeof *many);
    for (uint64_t i = 0; i < COUNT; i++)
        many[i] = i % KEYS;
    uint64_t *keys = test_upload(many, COUNT * sizeof *many), held[2];
    for (int last = 0; last < 2; last++) {
        gpc_skiplist *list = NULL;
        ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, NULL, &list));
        for (int round = 0; round <= last; round++)
            ck_assert_ok(gpc_skiplist_add(list, keys, keys, COUNT, NULL, NULL));
        held[last] = held_by(list);
    }
    ck_assert_uint_lt(held[0], held[1] / 2);
    gpc_device_free(test_device, keys);
    free(many);
}
END_TEST

START_TEST(a_list_holds_little_more_than_its_pairs)
{
    enum { FEW = 100, MANY = 200000 };
    const gpc_skiplist_options options[] = {{0}, {.capacity = FEW, .batch = FEW}};
    uint64_t *keys = test_upload(twin_sequence(MANY, 0, 1), sizeof twin_codes);
    gpc_skiplist *list = create(GPC_U64, options[_i % 2]);
    ck_assert_ok(gpc_skiplist_put(list, keys, keys, _i < 2 ? FEW : MANY, NULL, NULL));
    /* The copies of host arrays count too. */
    if (_i < 2)
        ck_assert_ok(gpc_skiplist_put(list, twin_codes, twin_codes, FEW, (uint8_t[FEW]){0}, NULL));
    ck_assert_uint_le(held_by(list), _i < 2 ? 64 << 10 : 38 * MANY);
    gpc_device_free(test_device, keys);
}
END_TEST

START_TEST(a_view_takes_keys_and_values_of_different_widths)
{
    gpc_skiplist *list = create(GPC_I32, (gpc_skiplist_options){.value_type = GPC_I64});
    gpc_skiplist_view view;
    uint64_t key = 0;
    uint64_t value = UINT64_C(1) << 40;
    int32_t keys[3] = {0};
    bool added = false;
    ck_assert_ok(gpc_skiplist_view_begin(list, 3, &view, NULL));
    ck_assert_status(gpc_skiplist_view_insert32(&view, 1, 1, NULL), GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_skiplist_view_find_or_insert64(&view, (uint64_t)-4, &value, &added));
    ck_assert(added);
    ck_assert_ok(gpc_skiplist_view_add64(&view, 6, 5, &value, &added));
    ck_assert(added && value == 0);
    ck_assert_ok(gpc_skiplist_view_add64(&view, 6, 2, &value, &added));
    ck_assert(!added && value == 5);
    ck_assert(gpc_skiplist_view_floor64(&view, 5, &key, &value));
    ck_assert(key == (uint32_t)-4 && value == UINT64_C(1) << 40);
    ck_assert(gpc_skiplist_view_ceiling64(&view, 6, &key, &value));
    ck_assert(key == 6 && value == 7);
    ck_assert(!gpc_skiplist_view_floor64(&view, (uint64_t)-5, &key, &value));
    ck_assert_uint_eq(gpc_skiplist_view_scan64(&view, (uint64_t)-9, 3, keys, NULL), 2);
    ck_assert_mem_eq(keys, ((int32_t[]){-4, 6, 0}), sizeof keys);
    ck_assert_ok(gpc_skiplist_view_end(list, NULL));
    gpc_skiplist_destroy(list);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("skip list operations");
    test_add(suite, a_set_ignores_values);
    test_add(suite, bad_options_and_arrays_are_refused);
    test_add_loop(suite, floats_may_order_as_in_numpy, 4);
    test_add_loop(suite, float_amounts_all_count, 8);
    test_add(suite, a_range_is_erased_without_memory);
    test_add_loop(suite, each_range_goes_by_its_own_length, 4);
    test_add_loop(suite, reads_may_crowd_one_leaf, gpu ? 4 : 1);
    test_add(suite, a_bulk_write_gives_back_its_scratch);
    test_add_loop(suite, a_list_holds_little_more_than_its_pairs, 3);
    if (!gpu)
        test_add(suite, a_view_takes_keys_and_values_of_different_widths);
    return suite;
}
