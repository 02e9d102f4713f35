/* Batches of one kind act as a loop would, by whichever steps they go in. The model checks that. */
#include "model.h"

#include <stdlib.h>

static uint64_t *const codes = twin_codes;

/* Both modes and widths, values of the other width, and then with a capacity. */
enum { GROWING = 6, VARIANTS = 8 };
static void open_variant(twin *t, int variant)
{
    static const int variants[VARIANTS] = {0, 1, 2, 3, 12, 13, 0, 1};
    twin_open_fixed(t, variants[variant], variant < GROWING ? 0 : 3 * TWIN_MOST);
}

/* From `distinct` keys that lie `step` apart: at random, one hot key, and runs. */
static const uint64_t *repeat(twin *t, uint64_t count, uint64_t distinct, uint64_t first,
                              uint64_t step)
{
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t choice = twin_below(t, 16);
        codes[i] = choice == 0           ? first
                   : choice < 6 && i > 0 ? codes[i - 1]
                                         : first + step * twin_below(t, distinct);
    }
    return codes;
}

enum { LOAD, INSERT, PUT, FIND_OR_INSERT, ADD, ASSIGN, ERASE, KINDS };
static gpc_status write_kind(twin *t, int kind, const uint64_t *keys, uint64_t count)
{
    if (kind == LOAD)
        return twin_load(t, keys, count);
    if (kind == ASSIGN)
        return twin_assign(t, keys, count);
    if (kind == FIND_OR_INSERT || kind == ADD)
        return twin_update(t, kind == ADD, keys, count);
    return twin_write(t,
                      kind == INSERT ? GPC_OP_INSERT
                      : kind == PUT  ? GPC_OP_PUT
                                     : GPC_OP_ERASE,
                      NULL, keys, count);
}

/* Spread keys find free slots, and those that crowd need a rebuild. Each batch has half the keys of
 * the one before, so some are present. */
START_TEST(repeats_in_free_slots_and_in_crowds)
{
    enum { SIZE = 40000, GAP = 4096 };
    const bool is_tuned = _i / 2 != 1;
    twin t;
    open_variant(&t, _i);
    ck_assert_ok(twin_load(&t, twin_sequence(SIZE, 0, GAP), SIZE));
    const uint64_t rebuilds = twin_stats(&t).rebuilds;
    for (int kind = 0; kind < KINDS; kind++)
        ck_assert_ok(
            write_kind(&t, kind, repeat(&t, 12, 6, 1 + 120 * GAP * (uint64_t)kind, 40 * GAP), 12));
    /* On a GPU, a repeat may meet its key's slot half written, and be left to a rebuild. */
    if (is_tuned && test_device_kind == GPC_DEVICE_CPU)
        ck_assert_uint_eq(twin_stats(&t).rebuilds, rebuilds);
    for (int kind = 0; kind < KINDS; kind++)
        ck_assert_ok(write_kind(&t, kind, repeat(&t, 1500, 400, 200 * (uint64_t)kind, 1), 1500));
    ck_assert(!is_tuned || twin_stats(&t).rebuilds >= rebuilds + ERASE);
    twin_close(&t);
}
END_TEST

/* More than a fused kernel takes in a list without a capacity. The last has a single repeat. */
START_TEST(repeats_in_large_batches)
{
    enum { COUNT = 270000 };
    twin t;
    open_variant(&t, _i);
    for (int kind = 0; kind < KINDS; kind++)
        if (test_device_kind == GPC_DEVICE_GPU || kind % 3 == _i % 3)
            ck_assert_ok(write_kind(
                &t, kind,
                repeat(&t, COUNT, COUNT / 2, 7 * (COUNT / 4) * (uint64_t)(kind % ERASE), 7),
                COUNT));
    twin_sequence(COUNT, 0, 7);
    codes[COUNT - 1] = codes[1];
    ck_assert_ok(write_kind(&t, _i % 2 ? PUT : ERASE, codes, COUNT));
    twin_close(&t);
}
END_TEST

/* With no flags from the caller, inserts that race need their own. */
START_TEST(the_first_insert_wins_without_flags)
{
    enum { SIZE = 50000, COUNT = 3000, KEYS = 1000 };
    static uint64_t values[COUNT];
    gpc_skiplist *list = NULL;
    const gpc_skiplist_options options = {sizeof options, .mode = (gpc_skiplist_mode)_i};
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &list));
    ck_assert_ok(gpc_skiplist_load(list, twin_sequence(SIZE, 0, 2), NULL, SIZE, NULL, NULL));
    for (uint64_t i = 0; i < COUNT; i++) {
        codes[i] = 1 + 80 * (i % KEYS);
        values[i] = i;
    }
    ck_assert_ok(gpc_skiplist_insert(list, codes, values, COUNT, NULL, NULL));
    ck_assert_ok(gpc_skiplist_find(list, codes, COUNT, values, NULL, NULL));
    for (uint64_t i = 0; i < COUNT; i++)
        EXPECT(values[i], i % KEYS);
    gpc_skiplist_destroy(list);
}
END_TEST

START_TEST(puts_and_erases_keep_their_order_without_memory)
{
    enum { SIZE = 70000, COUNT = 3000, KEYS = 50 };
    static uint8_t removed[COUNT];
    uint64_t values[KEYS];
    test_faults faults;
    gpc_skiplist *list = NULL;
    uint64_t *numbers = test_upload(twin_sequence(SIZE, 0, 1), sizeof twin_codes);
    uint8_t *flags = test_upload(removed, COUNT);
    for (uint64_t i = 0; i < COUNT; i++)
        codes[i] = i % KEYS;
    uint64_t *keys = test_upload(codes, COUNT * sizeof *keys);
    test_faults_open(&faults);
    ck_assert_ok(gpc_skiplist_create(faults.device, GPC_U64, NULL, &list));
    ck_assert_ok(gpc_skiplist_load(list, numbers, NULL, SIZE, NULL, NULL));
    faults.refusing = true;
    ck_assert_ok(gpc_skiplist_put(list, keys, numbers, COUNT, NULL, NULL));
    ck_assert_ok(gpc_skiplist_find(list, keys, KEYS, numbers, NULL, NULL));
    ck_assert_ok(gpc_skiplist_erase(list, keys, COUNT, flags, NULL));
    faults.refusing = false;
    ck_assert_ok(gpc_device_copy(test_device, values, numbers, sizeof values, NULL));
    ck_assert_ok(gpc_device_copy(test_device, removed, flags, COUNT, NULL));
    for (uint64_t i = 0; i < COUNT; i++) {
        EXPECT(values[i % KEYS], COUNT - KEYS + i % KEYS);
        EXPECT(removed[i], i < KEYS);
    }
    gpc_skiplist_destroy(list);
    test_faults_close(&faults);
    gpc_device_free(test_device, numbers);
    gpc_device_free(test_device, flags);
    gpc_device_free(test_device, keys);
}
END_TEST

START_TEST(no_row_is_given_twice)
{
    twin t, frozen;
    twin_open_with(&t, test_device, GPC_U32,
                   (gpc_skiplist_options){
                       .value_type = GPC_I32, .capacity = _i ? 100 : 0, .next_row = INT32_MAX - 9});
    ck_assert_ok(twin_assign(&t, (uint64_t[]){9, 4, 9, 7}, 4));
    ck_assert_ok(twin_write(&t, GPC_OP_ERASE, NULL, (uint64_t[]){7}, 1));
    ck_assert_ok(twin_assign(&t, (uint64_t[]){7, 4}, 2));
    ck_assert_uint_eq(twin_lookup(&t, 7)->value, INT32_MAX - 6);
    ck_assert_ok(twin_snapshot(&t, &frozen));
    ck_assert_uint_eq(twin_stats(&frozen).next_row, INT32_MAX - 5);
    twin_close(&frozen);
    ck_assert_ok(gpc_skiplist_clear(t.list, NULL));
    t.size = 0;

    /* Six rows are left. */
    const uint32_t seven[] = {1, 2, 3, 4, 5, 6, 7};
    gpc_status status = gpc_skiplist_assign(t.list, seven, 7, NULL, NULL, NULL);
    if (status == GPC_OK)
        ck_assert_ok(gpc_skiplist_check(t.list, NULL, &status, NULL));
    ck_assert_status(status, _i ? GPC_ERR_FULL : GPC_ERR_LIMIT);
    ck_assert_ok(twin_assign(&t, (uint64_t[]){1, 2, 3, 4, 5, 6, 1, 2}, 8));
    ck_assert_uint_eq(twin_lookup(&t, 6)->value, INT32_MAX);
    twin_close(&t);
}
END_TEST

START_TEST(rows_are_integers)
{
    gpc_skiplist_options options = {sizeof options, .value_type = _i ? GPC_F64 : GPC_KEY_NONE,
                                    .keys_only = !_i};
    gpc_skiplist *list = NULL;
    ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &list));
    ck_assert_status(gpc_skiplist_assign(list, codes, 1, NULL, NULL, NULL), GPC_ERR_ARGUMENT);
    gpc_skiplist_destroy(list);
    options.next_row = 1;
    ck_assert_status(gpc_skiplist_create(test_device, GPC_U64, &options, &list), GPC_ERR_ARGUMENT);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("skip list order");
    test_add_loop(suite, repeats_in_free_slots_and_in_crowds, VARIANTS);
    test_add_loop(suite, repeats_in_large_batches, VARIANTS);
    test_add_loop(suite, the_first_insert_wins_without_flags, 2);
    test_add(suite, puts_and_erases_keep_their_order_without_memory);
    test_add_loop(suite, no_row_is_given_twice, 2);
    test_add_loop(suite, rows_are_integers, 2);
    return suite;
}
