/* The sorts of columns. */
#include "config.h"

#include "table.h"

static bool on_gpu(void)
{
    return test_device_kind == GPC_DEVICE_GPU;
}

static unsigned below(uint64_t *random, uint64_t bound)
{
    return (unsigned)(test_random(random) % bound);
}

static column_plan random_column(uint64_t *random)
{
    static const int steps[] = {0, 0, 0, 1, 3, -1, -2};
    static const unsigned null_percents[] = {0, 0, 0, 0, 1, 50, 100};
    column_plan column = {.type = (gpc_type)(GPC_U32 + below(random, GPC_TIME))};
    column.spread = below(random, 3) == 0 ? FEW_VALUES : (spread)below(random, SPREADS);
    column.step = steps[below(random, 7)];
    column.null_percent = null_percents[below(random, 7)];
    column.descending = below(random, 2);
    column.nulls_first = below(random, 2);
    column.is_dropped = below(random, 3) == 0;
    return column;
}

/* Any outputs and segments, for keys that are yet to be chosen. */
static table_plan random_table(uint64_t *random, uint64_t length)
{
    static const gpc_type index_types[] = {GPC_KEY_NONE, GPC_U32, GPC_I32, GPC_U64, GPC_I64};
    table_plan plan = {*random, .length = length};
    plan.index_type = index_types[below(random, 5)];
    plan.on_host = below(random, 6) == 0;
    if (below(random, 3) == 0)
        plan.values = random_column(random);
    if (below(random, 8) == 0)
        plan.values = (column_plan){GPC_OPAQUE, .width = 1 + below(random, 24)};
    const unsigned segments = below(random, 4);
    const uint64_t longest = 1 + below(random, 2U << below(random, 15));
    plan.row_length = segments == 0 ? longest : 0;
    plan.longest_segment = segments == 1 ? longest : 0;
    plan.length += segments == 0 ? longest - length % longest : 0;
    return plan;
}

static uint64_t random_length(uint64_t *random)
{
    return below(random, 2U << below(random, on_gpu() ? 18 : 15));
}

START_TEST(any_columns)
{
    uint64_t random = (uint64_t)_i;
    for (int round = 0; round < 25; round++) {
        table_plan plan = random_table(&random, random_length(&random));
        for (unsigned c = 1 + below(&random, _i % 2 ? 3 : MOST_TABLE_KEYS); c-- > 0;)
            plan.keys[c] = random_column(&random);
        check_table(&plan);
    }
}
END_TEST

START_TEST(one_dense_column_of_each_type)
{
    uint64_t random = (uint64_t)_i;
    for (int round = 0; round < 30; round++) {
        table_plan plan = random_table(&random, random_length(&random));
        plan.keys[0] = random_column(&random);
        plan.keys[0].type = (gpc_type)(GPC_U32 + _i);
        plan.keys[0].step = 0;
        plan.keys[0].null_percent = 0;
        check_table(&plan);
    }
}
END_TEST

/* On a GPU, a thread or a warp ranks each item. */
START_TEST(short_rows_of_each_type)
{
    static const uint64_t shapes[][2] = {{5000, 1}, {999, 3},  {9000, 32}, {100, 33},
                                         {300, 77}, {99, 256}, {2, 4096},  {1, 20}};
    uint64_t random = (uint64_t)_i;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        table_plan plan = {random, .length = shapes[i][0] * shapes[i][1],
                           .row_length = shapes[i][1], .index_type = i % 2 ? GPC_I64 : GPC_U32};
        plan.keys[0] = random_column(&random);
        plan.keys[0].type = (gpc_type)(GPC_U32 + _i);
        plan.keys[0].null_percent = 0;
        check_table(&plan);
    }
}
END_TEST

/* Long enough that a GPU counts them. */
START_TEST(narrow_columns)
{
    uint64_t random = (uint64_t)_i;
    for (int round = 0; round < 4; round++) {
        table_plan plan = random_table(&random, on_gpu() ? 140000 + below(&random, 9000) : 9000);
        plan.row_length = plan.longest_segment = 0;
        plan.keys[0] = random_column(&random);
        plan.keys[0].type = (gpc_type)(GPC_U8 + _i);
        plan.keys[0].step *= round == 0;
        plan.keys[0].null_percent *= round == 0;
        check_table(&plan);
    }
}
END_TEST

/* Wide columns of few values leave ties for every round. */
START_TEST(ties_past_128_bits)
{
    uint64_t random = (uint64_t)_i;
    table_plan plan = random_table(&random, on_gpu() ? 150000 : 20000);
    for (int c = 0; c < 3 + _i; c++) {
        plan.keys[c] = random_column(&random);
        plan.keys[c].type = c % 2 ? GPC_F64 : GPC_I64;
        plan.keys[c].spread = c == 1 ? CONSTANT : FEW_VALUES;
    }
    check_table(&plan);
}
END_TEST

/* Long enough that the columns are measured. One item that no sample meets may widen a field. */
START_TEST(fields_fit_their_items)
{
    static const spread spreads[][3] = {{NARROW, CONSTANT, NARROW},
                                        {NARROW_BUT_ONE, NARROW_BUT_ONE, HUNDRED},
                                        {RISING, NARROW_BUT_ONE, NARROW},
                                        {HUNDRED, NARROW, NARROW}};
    table_plan plan = {(uint64_t)_i, on_gpu() ? 1 << 22 : 50000, .index_type = GPC_I64};
    plan.row_length = on_gpu() && _i > 0 ? 16 : 0; /* for which the plain sort is quick */
    for (int c = 0; c < 2 + (_i < 2); c++)
        plan.keys[c] = (column_plan){GPC_U64, spreads[_i][c], .null_percent = 5 * (c == 0),
                                     .descending = c == 1, .nulls_first = _i % 2};
    check_table(&plan);
}
END_TEST

/* A GPU sorts each of these on its own. */
START_TEST(long_rows)
{
    static const gpc_type types[] = {GPC_F32, GPC_I64, GPC_I16};
    const uint64_t row = on_gpu() ? (1 << 21) + 3 : 40000;
    table_plan plan = {(uint64_t)_i, 2 * row, .row_length = row};
    plan.index_type = _i == 0 ? GPC_I32 : GPC_I64;
    plan.keys[0] = (column_plan){types[_i], _i == 0 ? FEW_VALUES : HUNDRED, .is_dropped = _i == 1};
    check_table(&plan);
}
END_TEST

START_TEST(bad_offsets_are_refused)
{
    static const int8_t bad[][4] = {
        {1, 2, 3, 4}, {0, 3, 2, 4}, {0, 2, 3, 5}, {0, 2, 3, 3}, {0, -1, 3, 4}};
    const gpc_context context = {.device = test_device};
    int32_t order[4];
    const gpc_column keys = {GPC_U8, (uint8_t[]){4, 3, 2, 1}, .length = 4};
    const gpc_column indices = {GPC_I32, order, .length = 4};
    int8_t *on_device = test_upload(bad, sizeof bad);
    gpc_column offsets = {GPC_I8, .length = 4};
    const gpc_segments segments = {.offsets = &offsets};
    for (size_t i = 0; i < 2 * sizeof bad / sizeof *bad; i++) {
        offsets.data = i % 2 ? (void *)bad[i / 2] : on_device + i / 2 * sizeof *bad;
        ck_assert_status(gpc_sort_columns(&context, &keys, 1, &segments, NULL, &indices),
                         GPC_ERR_ARGUMENT);
    }
    offsets.data = (int8_t[]){0, 2, 2, 4};
    ck_assert_ok(gpc_sort_columns(&context, &keys, 1, &segments, NULL, &indices));
    ck_assert_mem_eq(order, ((int32_t[]){1, 0, 3, 2}), sizeof order);
    offsets.validity = (uint8_t[]){0xd};
    ck_assert_status(gpc_sort_columns(&context, &keys, 1, &segments, NULL, &indices),
                     GPC_ERR_ARGUMENT);
    gpc_device_free(test_device, on_device);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const gpc_context context = {.device = test_device};
    int32_t in[4] = {0}, out[4];
    const gpc_column keys[] = {{GPC_I32, in, .length = 4}, {GPC_I32, in, .length = 3}};
    const gpc_column opaque = {GPC_OPAQUE, in, 4, .width = 4};
    const gpc_column whole = {GPC_I32, out, .length = 4};
    const gpc_column real = {GPC_F32, out, .length = 4};
    const gpc_status statuses[] = {
        gpc_sort_columns(NULL, keys, 1, NULL, NULL, &whole),
        gpc_sort_columns(&context, keys, 0, NULL, NULL, &whole),
        gpc_sort_columns(&context, keys, 2, NULL, NULL, &whole),
        gpc_sort_columns(&context, &opaque, 1, NULL, NULL, &whole),
        gpc_sort_columns(&context, keys, 1, NULL, &real, NULL),
        gpc_sort_columns(&context, keys, 1, NULL, NULL, &real),
        gpc_sort_columns(&context, keys, 1, &(gpc_segments){.row_length = 3}, NULL, &whole),
        gpc_sort_by_key(&context, keys, 1, NULL, keys + 1, NULL, &whole),
        gpc_sort_by_key(&context, keys, 1, NULL, keys, NULL, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        ck_assert_msg(statuses[i] == GPC_ERR_ARGUMENT, "call %zu gave %d", i, statuses[i]);
}
END_TEST

START_TEST(each_allocation_fails_in_turn)
{
    test_faults faults;
    test_faults_open(&faults);
    int64_t order[3] = {0};
    const gpc_column keys[] = {{GPC_F64, (double[]){1, 1, 0}, .length = 3},
                               {GPC_I64, (int64_t[]){2, 2, 2}, .length = 3},
                               {GPC_I8, (int8_t[]){5, 4, 9}, .length = 3}};
    gpc_status status = GPC_END;
    for (int64_t turn = 0; status != GPC_OK; turn++) {
        faults.countdown = turn;
        status = gpc_sort_columns(&(gpc_context){.device = faults.device}, keys, 3, NULL, NULL,
                                  &(gpc_column){GPC_I64, order, .length = 3});
        ck_assert(status == GPC_ERR_HOST_MEMORY || status == GPC_ERR_DEVICE_MEMORY ||
                  (status == GPC_OK && turn > 0));
    }
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(order[i], 2 - i);
    test_faults_close(&faults);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("columns");
    test_add(suite, bad_arguments_are_refused);
    test_add(suite, bad_offsets_are_refused);
    test_add(suite, each_allocation_fails_in_turn);
    test_add_loop(suite, any_columns, 10);
    test_add_loop(suite, one_dense_column_of_each_type, GPC_TIME);
    test_add_loop(suite, short_rows_of_each_type, GPC_TIME);
    test_add_loop(suite, narrow_columns, GPC_BITS - GPC_U8 + 1);
    test_add_loop(suite, ties_past_128_bits, 9);
    test_add_loop(suite, long_rows, 3);
    test_add_loop(suite, fields_fit_their_items, 4);
    return suite;
}
