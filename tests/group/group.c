/* Groups against a plain sort of their rows. */
#include "samples.h"

#include <math.h>
#include <string.h>

enum { MOST_KEYS = 6 };

typedef struct world {
    gpc_context context;
    uint64_t random;
    uint64_t rows;
    size_t key_count;
    gpc_column keys[MOST_KEYS];
    gpc_groups *groups;
    uint64_t *order;
    uint64_t *starts; /* of each group in `order`, and so many empty ones as there are rows */
    uint64_t count;
    uint64_t size; /* of the outputs, in groups */
} world;

static void make_groups(world *w, unsigned flags)
{
    w->order = sample_order(w->keys, w->key_count);
    w->starts = test_allocate(w->rows + 4, sizeof *w->starts);
    for (uint64_t i = 0; i < w->rows; i++) {
        bool differs = i == 0;
        for (size_t c = 0; c < w->key_count && !differs; c++)
            differs = sample_compare(&w->keys[c], w->order[i - 1], &w->keys[c], w->order[i]);
        if (differs)
            w->starts[w->count++] = i;
    }
    for (uint64_t g = w->count; g < w->rows + 4; g++)
        w->starts[g] = w->rows;
    uint64_t count = 0;
    ck_assert_ok(gpc_groups_create(&w->context, w->keys, w->key_count, flags, &w->groups));
    ck_assert_ok(gpc_groups_count(&w->context, w->groups, &count));
    ck_assert_uint_eq(count, w->count);
    const uint64_t sizes[] = {count, count, count / 2, count + 3};
    w->size = sizes[test_random(&w->random) % 4];
}

static world random_world(int seed)
{
    static const uint64_t lengths[] = {0, 1, 31, 32, 33, 1024, 4095, 4096, 9001};
    static const uint64_t varieties[] = {1, 3, 40, 1000000};
    world w = {.context.device = test_device, .random = (uint64_t)seed, .rows = lengths[seed % 9]};
    w.key_count = seed % 5 < 3 ? 1 : 2 + test_random(&w.random) % (MOST_KEYS - 1);
    for (size_t c = 0; c < w.key_count; c++) {
        w.keys[c] = sample_column(&w.random, GPC_KEY_NONE, w.rows, varieties[seed % 4], seed % 7);
        w.keys[c].descending = test_random(&w.random) % 4 == 0;
        w.keys[c].nulls_first = test_random(&w.random) % 4 == 0;
    }
    make_groups(&w, seed % 11 == 0 ? GPC_NEVER_WAIT : 0);
    return w;
}

static void end_world(world *w)
{
    gpc_groups_destroy(&w->context, w->groups);
    sample_free(w->keys, w->key_count);
    free(w->order);
    free(w->starts);
}

static void check_unique(const world *w)
{
    gpc_column keys[MOST_KEYS];
    for (size_t c = 0; c < w->key_count; c++)
        keys[c] = sample_output(w->keys[c].type, w->size, true);
    gpc_column out[] = {sample_output(GPC_I64, w->size, false),
                        sample_output(GPC_U32, w->size, false),
                        sample_output(GPC_I64, w->rows, false)};
    ck_assert_ok(gpc_groups_unique(&w->context, w->groups,
                                   &(gpc_unique_outputs){keys, &out[0], &out[1], &out[2]}));
    for (uint64_t g = 0; g < w->size && w->rows > 0; g++) {
        const uint64_t first = w->order[g < w->count ? w->starts[g] : 0];
        expect(sample_at(&out[0], g) == first);
        expect(sample_at(&out[1], g) == w->starts[g + 1] - w->starts[g]);
        for (size_t c = 0; c < w->key_count; c++) {
            const size_t bytes = gpc_type_bytes(keys[c].type);
            expect(sample_is_null(&keys[c], g) == sample_is_null(&w->keys[c], first));
            expect(sample_is_null(&keys[c], g) ||
                   !memcmp((char *)keys[c].data + g * bytes,
                           (char *)w->keys[c].data + first * bytes, bytes));
        }
    }
    for (uint64_t g = 0; g < w->count; g++)
        for (uint64_t i = w->starts[g]; i < w->starts[g + 1]; i++)
            expect(((int64_t *)out[2].data)[w->order[i]] == (int64_t)g);
    sample_free(keys, w->key_count);
    sample_free(out, 3);
}

/* The group's rows whose values count, in their own order. */
static uint64_t rows_of(const world *w, const gpc_column *values, uint64_t group, uint64_t *rows)
{
    uint64_t count = 0;
    for (uint64_t i = w->starts[group]; i < w->starts[group + 1]; i++)
        if (!sample_is_missing(values, w->order[i]))
            rows[count++] = w->order[i];
    return count;
}

static long double reduced(const gpc_column *values, const uint64_t *rows, uint64_t count,
                           gpc_reduction reduction)
{
    long double sum = 0;
    uint64_t pick = reduction == GPC_REDUCE_LAST && count > 0 ? count - 1 : 0;
    const bool least = reduction == GPC_REDUCE_MIN || reduction == GPC_REDUCE_ARGMIN;
    const bool greatest = reduction == GPC_REDUCE_MAX || reduction == GPC_REDUCE_ARGMAX;
    for (uint64_t i = 0; i < count; i++) {
        const long double value = sample_at(values, rows[i]), best = sample_at(values, rows[pick]);
        sum += value;
        pick = (least && value < best) || (greatest && value > best) ? i : pick;
    }
    if (reduction <= GPC_REDUCE_SUM)
        return reduction == GPC_REDUCE_SUM ? sum : (long double)count;
    if (reduction == GPC_REDUCE_ARGMIN || reduction == GPC_REDUCE_ARGMAX)
        return count > 0 ? (long double)rows[pick] : -1;
    if (count == 0)
        return NAN;
    return reduction == GPC_REDUCE_MEAN ? (double)sum / (double)count
                                        : sample_at(values, rows[pick]);
}

static void expect_value(const gpc_column *got, uint64_t index, long double wanted)
{
    if (isnan(wanted) ? !sample_is_null(got, index)
                      : sample_is_null(got, index) || sample_at(got, index) != wanted)
        ck_abort_msg("item %ju is %Lg, not %Lg", (uintmax_t)index, sample_at(got, index), wanted);
}

static void check_reduction(world *w, gpc_reduction reduction)
{
    /* Tame values have exact sums in any order. */
    const bool adds = reduction == GPC_REDUCE_SUM || reduction == GPC_REDUCE_MEAN;
    gpc_column values = sample_column(&w->random, GPC_KEY_NONE, w->rows, 500, !adds);
    const bool is_float = values.type == GPC_F32 || values.type == GPC_F64;
    for (uint64_t i = 0; is_float && i < w->rows; i += 5)
        sample_set(&values, i, NAN);
    const gpc_type types[] = {GPC_I32,     is_float ? GPC_F64 : GPC_I64,
                              GPC_F64,     values.type,
                              values.type, GPC_I64,
                              GPC_I32,     values.type,
                              values.type};
    gpc_column results = sample_output(types[reduction], w->size, true);
    uint64_t *rows = test_allocate(w->rows, sizeof *rows);
    ck_assert_ok(gpc_groups_reduce(&w->context, w->groups, &values, reduction, &results));
    for (uint64_t g = 0; g < w->size; g++)
        expect_value(&results, g, reduced(&values, rows, rows_of(w, &values, g, rows), reduction));
    free(rows);
    sample_free((gpc_column[]){values, results}, 2);
}

static int compare_values(const void *a, const void *b, void *values)
{
    const uint64_t i = *(const uint64_t *)a, j = *(const uint64_t *)b;
    const int sign = sample_compare(values, i, values, j);
    return sign ? sign : (i > j) - (i < j);
}

static void check_ranks(const gpc_column *values, const uint64_t *rows, uint64_t count,
                        gpc_rank_method method, const gpc_column *ranks)
{
    for (uint64_t start = 0, end = 0, dense = 1; start < count; start = end, dense++) {
        while (end < count && sample_compare(values, rows[start], values, rows[end]) == 0)
            end++;
        for (uint64_t i = start; i < end; i++) {
            const long double each[] = {(start + 1 + end) / 2.0L, start + 1, end, dense, i + 1};
            expect_value(ranks, rows[i], each[method]);
        }
    }
}

static void check_order_statistics(world *w, gpc_rank_method method)
{
    enum { K = 3 };
    gpc_column values = sample_column(&w->random, GPC_KEY_NONE, w->rows, 200, true);
    values.descending = (int)(test_random(&w->random) % 2);
    gpc_column out[] = {
        sample_output(values.type, 2 * w->size, true), sample_output(GPC_F64, w->rows, true),
        sample_output(values.type, K * w->size, true), sample_output(GPC_I64, K * w->size, false)};
    ck_assert_ok(gpc_groups_quantiles(&w->context, w->groups, &values, (double[]){0.25, 1}, 2,
                                      GPC_QUANTILE_LOWER, &out[0]));
    ck_assert_ok(gpc_groups_ranks(&w->context, w->groups, &values, method, &out[1]));
    ck_assert_ok(gpc_groups_top(&w->context, w->groups, &values, K, &out[2], &out[3]));
    uint64_t *rows = test_allocate(w->rows, sizeof *rows);
    for (uint64_t g = 0; g < gpci_max(w->size, w->count); g++) {
        const uint64_t count = rows_of(w, &values, g, rows);
        qsort_r(rows, count, sizeof *rows, compare_values, &values);
        check_ranks(&values, rows, count, method, &out[1]);
        for (uint64_t s = 0; s < 2 && g < w->size; s++) {
            const uint64_t rank = s ? count - 1 : (count - 1) / 4;
            expect_value(&out[0], 2 * g + s,
                         count
                             ? sample_at(&values, rows[values.descending ? count - 1 - rank : rank])
                             : NAN);
        }
        for (uint64_t i = 0; i < K && g < w->size; i++) {
            expect_value(&out[2], K * g + i, i < count ? sample_at(&values, rows[i]) : NAN);
            expect_value(&out[3], K * g + i, i < count ? (long double)rows[i] : -1);
        }
    }
    for (uint64_t i = 0; i < w->rows; i++)
        expect(sample_is_null(&out[1], i) == sample_is_missing(&values, i));
    free(rows);
    sample_free(&values, 1);
    sample_free(out, 4);
}

START_TEST(groups_match_a_plain_sort)
{
    world w = random_world(_i);
    check_unique(&w);
    for (int reduction = 0; reduction <= GPC_REDUCE_LAST; reduction++)
        check_reduction(&w, (gpc_reduction)reduction);
    check_order_statistics(&w, (gpc_rank_method)(_i / 3 % 5));
    end_world(&w);
}
END_TEST

/* Enough rows to be hashed: few groups, more than a GPU's tables hold, many that the sample
 * misses, and many. */
START_TEST(large_inputs_match_too)
{
    static const uint64_t varieties[] = {1, 100, 3000, 5, 1000000};
    static const gpc_type types[] = {GPC_U8, GPC_I64, GPC_F32, GPC_I32, GPC_U64};
    world w = {.context.device = test_device, .random = (uint64_t)_i, .key_count = 1};
    w.rows = (test_device_kind == GPC_DEVICE_GPU ? 1 << 22 : 1 << 18) + 77;
    w.keys[0] = sample_column(&w.random, types[_i], w.rows, varieties[_i], _i > 0);
    for (uint64_t i = 0; _i == 3 && i < 40000; i++)
        sample_set(w.keys, w.rows - 1 - i, i);
    make_groups(&w, 0);
    check_unique(&w);
    check_reduction(&w, GPC_REDUCE_SUM);
    check_reduction(&w, _i % 2 ? GPC_REDUCE_MEAN : GPC_REDUCE_ARGMAX);
    if (_i == 1)
        check_order_statistics(&w, GPC_RANK_AVERAGE);
    end_world(&w);
}
END_TEST

/* A GPU makes it ahead, where most places start a group and where few do. */
START_TEST(an_announced_inverse_is_the_same)
{
    world w = {.context.device = test_device, .random = (uint64_t)_i, .key_count = _i < 2 ? 1 : 2};
    w.rows = (test_device_kind == GPC_DEVICE_GPU ? 1 << 19 : 1 << 12) + 77;
    for (size_t c = 0; c < w.key_count; c++)
        w.keys[c] = sample_column(&w.random, GPC_I32, w.rows, _i == 1 ? 1000000 : 300, true);
    make_groups(&w, GPC_WITH_INVERSE);
    check_unique(&w);
    end_world(&w);
}
END_TEST

START_TEST(sums_of_floats_are_the_same_in_every_run)
{
    enum { ROWS = 1 << 22, GROUPS = 50 };
    uint64_t random = 1;
    gpc_column keys = sample_column(&random, GPC_I32, ROWS, GROUPS, false);
    gpc_column values = sample_output(GPC_F64, ROWS, false);
    double sums[2][GROUPS];
    for (uint64_t i = 0; i < ROWS; i++)
        ((double *)values.data)[i] = (double)(int64_t)test_random(&random) / (double)(i + 1);
    for (unsigned run = 0; run < 2; run++) {
        gpc_context context = {0};
        gpc_groups *groups = NULL;
        const gpc_device_options options = {sizeof options, test_device_kind,
                                            .threads = 1 + 2 * run};
        ck_assert_ok(gpc_device_open(&options, &context.device));
        ck_assert_ok(gpc_groups_create(&context, &keys, 1, _i ? GPC_NEVER_WAIT : 0, &groups));
        ck_assert_ok(gpc_groups_reduce(&context, groups, &values, GPC_REDUCE_SUM,
                                       &(gpc_column){GPC_F64, sums[run], .length = GROUPS}));
        gpc_groups_destroy(&context, groups);
        gpc_device_close(context.device);
    }
    ck_assert_mem_eq(sums[0], sums[1], sizeof sums[0]);
    sample_free((gpc_column[]){keys, values}, 2);
}
END_TEST

/* Three times the bytes of the columns, and 16 bytes a row, beside a table of 2 MiB at most. */
START_TEST(scratch_is_bounded)
{
    enum { ROWS = 1 << 19 };
    static const gpc_type types[] = {GPC_U8, GPC_I32, GPC_F64};
    const gpc_type type = types[_i];
    const uint64_t bytes = gpc_type_bytes(type);
    uint64_t random = 1;
    sample_meter meter = {0};
    const gpc_context context = sample_metered_context(&meter);
    const gpc_column keys = sample_on_device(sample_column(&random, type, ROWS, ROWS, false));
    const gpc_column out = sample_on_device(sample_output(GPC_I32, ROWS, false));
    gpc_groups *groups = NULL;
    ck_assert_ok(gpc_groups_create(&context, &keys, 1, 0, &groups));
    ck_assert_ok(gpc_groups_unique(&context, groups, &(gpc_unique_outputs){.inverse = &out}));
    ck_assert_uint_le(meter.peak, (3 * bytes + 16) * ROWS + (2 << 20));
    ck_assert_ok(gpc_groups_ranks(&context, groups, &keys, GPC_RANK_MIN, &out));
    ck_assert_uint_le(meter.peak, (6 * bytes + 16) * ROWS + (2 << 20));
    gpc_groups_destroy(&context, groups);
    ck_assert_uint_eq(meter.held, 0);
    gpc_device_free(test_device, keys.data);
    gpc_device_free(test_device, out.data);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    const gpc_context context = {.device = test_device};
    int32_t items[] = {2, 1, 2}, out[3];
    const gpc_column keys[] = {{GPC_I32, items, .length = 3}, {GPC_I32, items, .length = 2}};
    const gpc_column results = {GPC_I32, out, .length = 3};
    gpc_groups *groups = NULL;
    ck_assert_status(gpc_groups_create(&context, keys, 2, 0, &groups), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_groups_create(&context, keys, 0, 0, &groups), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_groups_create(&context, keys, 1, 8, &groups), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_groups_create(&context, &(gpc_column){GPC_U8, items, .length = 1ULL << 32},
                                       1, 0, &groups),
                     GPC_ERR_LIMIT);
    ck_assert_ptr_null(groups);
    ck_assert_ok(gpc_groups_create(&context, keys, 1, 0, &groups));
    ck_assert_status(gpc_groups_reduce(&context, groups, &keys[1], GPC_REDUCE_MIN, &results),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_groups_reduce(&context, groups, keys, GPC_REDUCE_SUM, &results),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_groups_top(&context, groups, keys, 2, &results, NULL), GPC_ERR_ARGUMENT);
    gpc_groups_destroy(&context, groups);
    ck_assert_ok(gpc_groups_create(&context, keys, 1, GPC_KEYS_ONLY, &groups));
    ck_assert_status(
        gpc_groups_unique(&context, groups, &(gpc_unique_outputs){.inverse = &results}),
        GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_groups_unique(&context, groups, &(gpc_unique_outputs){.counts = &results}));
    ck_assert_mem_eq(out, ((int32_t[]){1, 2, 0}), sizeof out);
    gpc_groups_destroy(&context, groups);
}
END_TEST

START_TEST(failed_allocations_leak_nothing)
{
    test_faults faults;
    uint64_t random = 1;
    gpc_column keys = sample_column(&random, GPC_F64, _i ? 1 << 17 : 100, 9, true);
    gpc_column ranks = sample_output(GPC_F64, keys.length, false);
    test_faults_open(&faults);
    const gpc_context context = {.device = faults.device};
    gpc_status status = GPC_ERR_HOST_MEMORY;
    for (int64_t allowed = 0; status != GPC_OK; allowed++) {
        gpc_groups *groups = NULL;
        expect(status == GPC_ERR_HOST_MEMORY || status == GPC_ERR_DEVICE_MEMORY);
        faults.countdown = allowed;
        status = gpc_groups_create(&context, &keys, 1, 0, &groups);
        if (status == GPC_OK)
            status = gpc_groups_ranks(&context, groups, &keys, GPC_RANK_MIN, &ranks);
        gpc_groups_destroy(&context, groups);
    }
    test_faults_close(&faults);
    sample_free((gpc_column[]){keys, ranks}, 2);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("group");
    test_add_loop(suite, groups_match_a_plain_sort, 90);
    test_add_loop(suite, large_inputs_match_too, 5);
    test_add_loop(suite, an_announced_inverse_is_the_same, 3);
    test_add_loop(suite, sums_of_floats_are_the_same_in_every_run, 2);
    test_add_loop(suite, scratch_is_bounded, 3);
    test_add(suite, bad_calls_are_refused);
    test_add_loop(suite, failed_allocations_leak_nothing, 2);
    return suite;
}
