/* Joins against a comparison of every pair of rows, and merges against a plain sort. */
#include "../group/samples.h"

#include <math.h>
#include <string.h>

enum { MOST_KEYS = 6 };

typedef struct tables {
    gpc_context context;
    uint64_t random;
    unsigned flags;
    size_t keys;
    size_t columns;
    gpc_column left[MOST_KEYS + 2];
    gpc_column right[MOST_KEYS + 2];
} tables;

/* With so many columns of times after the keys. */
static tables random_tables(int seed, size_t times, bool wild_times)
{
    static const uint64_t lengths[] = {0, 1, 40, 300, 300, 2500, 700};
    tables t = {.context.device = test_device,
                .random = (uint64_t)seed,
                .flags = seed % 3 == 0 ? GPC_NEVER_WAIT : 0};
    t.keys = (times == 0) + (seed % 4 < 3 ? (size_t)seed % 4 : 2 + test_random(&t.random) % 4);
    t.columns = t.keys + times;
    const uint64_t left_rows = lengths[seed % 7];
    const uint64_t right_rows = lengths[test_random(&t.random) % (left_rows > 300 ? 5 : 7)];
    for (size_t c = 0; c < t.columns; c++) {
        const uint64_t variety = c >= t.keys ? 200 : t.keys > 2 ? 2 : 9;
        const bool wild = (c < t.keys || wild_times) && test_random(&t.random) % 3;
        t.left[c] = sample_column(&t.random, GPC_KEY_NONE, left_rows, variety, wild);
        t.right[c] = sample_column(&t.random, seed % 5 < 2 ? t.left[c].type : GPC_KEY_NONE,
                                   right_rows, variety, wild);
        t.left[c].scale = t.left[c].type == GPC_I32 ? 3 : 0;
        t.right[c].scale = t.right[c].type == GPC_I16 ? 2 : 0;
    }
    return t;
}

static void end_tables(tables *t)
{
    sample_free(t->left, t->columns);
    sample_free(t->right, t->columns);
}

static bool keys_match(const tables *t, uint64_t i, uint64_t j)
{
    for (size_t c = 0; c < t->columns; c++)
        if (sample_is_missing(&t->left[c], i) || sample_is_missing(&t->right[c], j) ||
            (c < t->keys && sample_at(&t->left[c], i) != sample_at(&t->right[c], j)))
            return false;
    return true;
}

/* Takes the pairs, with room for `spare` more, and destroys the matches. Returns their number. */
static uint64_t take_pairs(const gpc_context *context, gpc_matches *matches, int64_t spare,
                           gpc_column rows[2])
{
    uint64_t count = 0;
    ck_assert_ok(gpc_matches_count(context, matches, &count));
    const uint64_t size = spare < 0 ? count / 2 : count + (uint64_t)spare;
    rows[0] = sample_output(GPC_I64, size, false);
    rows[1] = sample_output(GPC_I32, size, false);
    ck_assert_ok(gpc_matches_rows(context, matches, &rows[0], &rows[1]));
    gpc_matches_destroy(context, matches);
    for (uint64_t i = count; i < size; i++)
        expect(sample_at(&rows[0], i) == -1 && sample_at(&rows[1], i) == -1);
    return count;
}

static void expect_pair(const gpc_column rows[2], uint64_t index, uint64_t left, long double right)
{
    expect(index >= rows->length ||
           (sample_at(&rows[0], index) == left && sample_at(&rows[1], index) == right));
}

START_TEST(equal_keys_are_paired_in_order)
{
    static const int64_t spares[] = {0, 0, -1, 5, 40000};
    tables t = random_tables(_i, 0, false);
    const gpc_join_kind kind = (gpc_join_kind)(test_random(&t.random) % 2);
    gpc_matches *matches = NULL;
    gpc_column rows[2], found = sample_output(GPC_BOOL, t.left->length, false);
    ck_assert_ok(gpc_join(&t.context, t.left, t.right, t.keys, kind, t.flags, &matches));
    ck_assert_ok(gpc_isin(&t.context, t.left, t.right, &found));
    const uint64_t count =
        take_pairs(&t.context, matches, spares[test_random(&t.random) % 5], rows);
    uint64_t next = 0;
    for (uint64_t i = 0; i < t.left->length; i++) {
        const uint64_t first = next;
        for (uint64_t j = 0; j < t.right->length; j++)
            if (keys_match(&t, i, j))
                expect_pair(rows, next++, i, j);
        expect(t.keys > 1 || sample_at(&found, i) == (next > first));
        if (next == first && kind == GPC_JOIN_LEFT)
            expect_pair(rows, next++, i, -1);
    }
    ck_assert_uint_eq(count, next);
    sample_free((gpc_column[]){rows[0], rows[1], found}, 3);
    end_tables(&t);
}
END_TEST

static long double match_of(const tables *t, uint64_t i, const gpc_asof_rule *rule)
{
    const long double time = sample_at(&t->left[t->keys], i);
    long double rows[2] = {-1, -1}, times[2] = {0, 0};
    for (uint64_t j = 0; j < t->right->length; j++) {
        const long double other = sample_at(&t->right[t->keys], j);
        if (!keys_match(t, i, j) || (rule->strict && other == time))
            continue;
        if (other <= time && rule->direction != GPC_ASOF_FORWARD &&
            (rows[0] < 0 || other >= times[0]))
            rows[0] = j, times[0] = other;
        if (other >= time && rule->direction != GPC_ASOF_BACKWARD &&
            (rows[1] < 0 || other < times[1]))
            rows[1] = j, times[1] = other;
    }
    const bool forward = rows[0] < 0 || (rows[1] >= 0 && times[1] - time < time - times[0]);
    return rule->tolerance && fabsl(times[forward] - time) > sample_at(rule->tolerance, 0)
               ? -1
               : rows[forward];
}

START_TEST(times_are_matched_by_the_rule)
{
    /* The distances between extremes are rounded, here and beside a float. */
    const bool measures = _i % 11 > 4;
    tables t = random_tables(_i, 1, !measures);
    const gpc_column tolerances[] = {{GPC_F64, (double[]){2.5}, .length = 1},
                                     {GPC_I64, (int64_t[]){1}, .length = 1, .scale = 2}};
    const uint64_t draw = test_random(&t.random);
    const gpc_asof_rule rule = {(gpc_asof_direction)(draw % (measures ? 3 : 2)), (int)(draw >> 63),
                                measures && _i % 11 > 6 ? &tolerances[draw >> 62 & 1] : NULL};
    gpc_column rows = sample_output(GPC_I64, t.left->length, false);
    ck_assert_ok(gpc_join_asof(&t.context, t.left, t.right, t.keys, &rule, t.flags, &rows));
    for (uint64_t i = 0; i < rows.length; i++)
        expect(sample_at(&rows, i) == match_of(&t, i, &rule));
    sample_free(&rows, 1);
    end_tables(&t);
}
END_TEST

/* Enough right rows for their ranges to be guessed and their order to be looked at. Some have an
 * outlier that the sample misses, or one time out of order. */
START_TEST(long_sides_take_short_cuts)
{
    enum { RIGHT = 70001 };
    static const gpc_type types[] = {GPC_TIME, GPC_I64, GPC_F64};
    tables t = {.context.device = test_device, .random = (uint64_t)_i, .keys = 1, .columns = 2};
    const gpc_asof_rule rule = {(gpc_asof_direction)(_i % 3), _i / 3 % 2, NULL};
    const int kind = _i / 6;
    t.left[0] = sample_column(&t.random, GPC_I32, 24, 9, true);
    t.left[1] = sample_column(&t.random, GPC_F32, 24, 5000, false);
    t.right[0] = sample_column(&t.random, GPC_I64, RIGHT, 7, false);
    t.right[1] = sample_column(&t.random, types[_i / 2 % 3], RIGHT, 2000, false);
    for (uint64_t j = 0; kind < 3 && j < RIGHT; j++)
        sample_set(&t.right[1], j, (long double)(j - j % 40) / 40 - 200);
    if (kind == 0 && t.right[1].type != GPC_I64)
        sample_set(&t.right[1], RIGHT - 1, NAN);
    if (kind % 2) {
        sample_set(&t.right[0], RIGHT - 2, 1 << 30);
        sample_set(&t.left[0], 0, 1 << 30);
    }
    for (uint64_t i = 0; _i % 5 == 0 && i < t.left->length; i++)
        sample_set(&t.left[1], i, 80 * (long double)i - 210);
    if (kind == 2)
        sample_set(&t.right[1], RIGHT - 1, sample_at(&t.left[1], 1));
    gpc_column rows = sample_output(GPC_I64, t.left->length, false);
    ck_assert_ok(gpc_join_asof(&t.context, t.left, t.right, t.keys, &rule, 0, &rows));
    for (uint64_t i = 0; i < rows.length; i++)
        expect(sample_at(&rows, i) == match_of(&t, i, &rule));
    sample_free(&rows, 1);
    end_tables(&t);
}
END_TEST

static bool any_is_reversed(const gpc_column *side, size_t keys)
{
    bool any = false;
    for (uint64_t i = 0; i < side->length; i++) {
        bool counts = true;
        for (size_t c = 0; c < keys + 2; c++)
            counts &= !sample_is_missing(&side[c], i);
        any |= counts && sample_at(&side[keys], i) > sample_at(&side[keys + 1], i);
    }
    return any;
}

/* Makes the ends that come before their starts null. */
static void drop_reversed(gpc_column *times)
{
    if (!times[1].validity)
        times[1].validity =
            memset(test_allocate(times->length / 8, 1), UINT8_MAX, times->length / 8 + 1);
    for (uint64_t i = 0; i < times->length; i++)
        if (sample_at(&times[0], i) > sample_at(&times[1], i))
            times[1].validity[i / 8] &= (uint8_t)~(1 << i % 8);
}

START_TEST(intervals_that_meet_are_paired_once)
{
    tables t = random_tables(_i, 2, true);
    gpc_column *a = &t.left[t.keys], *b = &t.right[t.keys], rows[2];
    gpc_matches *matches = NULL;
    if (!t.flags && (any_is_reversed(t.left, t.keys) || any_is_reversed(t.right, t.keys))) {
        ck_assert_status(gpc_join_overlaps(&t.context, t.left, t.right, t.keys, 0, &matches),
                         GPC_ERR_FORMAT);
        drop_reversed(a);
        drop_reversed(b);
    }
    ck_assert_ok(gpc_join_overlaps(&t.context, t.left, t.right, t.keys, t.flags, &matches));
    const uint64_t count = take_pairs(&t.context, matches, _i % 2, rows);
    uint8_t *seen = test_allocate(a->length * b->length, 1);
    for (uint64_t i = 0; i < count; i++)
        seen[(uint64_t)sample_at(&rows[0], i) * b->length + (uint64_t)sample_at(&rows[1], i)]++;
    for (uint64_t i = 0; i < a->length; i++)
        for (uint64_t j = 0; j < b->length; j++)
            expect(seen[i * b->length + j] ==
                   (keys_match(&t, i, j) && fmaxl(sample_at(&a[0], i), sample_at(&b[0], j)) <
                                                fminl(sample_at(&a[1], i), sample_at(&b[1], j))));
    free(seen);
    sample_free(rows, 2);
    end_tables(&t);
}
END_TEST

/* Right row j has the key j, but for every other one, which has 0. The sides are large enough for
 * an index, and either may be the longer. */
/* Each side is in order or reversed, and each key that is no multiple of 3 has one right row. */
START_TEST(the_order_of_long_sides_changes_no_pair)
{
    enum { RIGHT = 1 << 21, LEFT = RIGHT + RIGHT / 2 };
    const gpc_context context = {.device = test_device};
    gpc_column sides[] = {sample_output(GPC_I32, LEFT, false),
                          sample_output(GPC_I64, RIGHT, false)};
    gpc_column rows[2];
    gpc_matches *matches = NULL;
    int32_t *left = sides[0].data;
    int64_t *right = sides[1].data;
    for (int32_t i = 0; i < LEFT; i++)
        left[_i % 2 ? LEFT - 1 - i : i] = i;
    for (int64_t j = 0; j < RIGHT; j++)
        right[_i / 2 ? RIGHT - 1 - j : j] = j + j / 2 + 1;
    ck_assert_ok(gpc_join(&context, &sides[0], &sides[1], 1, GPC_JOIN_LEFT, 0, &matches));
    ck_assert_uint_eq(take_pairs(&context, matches, 0, rows), LEFT);
    for (int32_t i = 0; i < LEFT; i++) {
        const int32_t row = ((int32_t *)rows[1].data)[i];
        expect(((int64_t *)rows[0].data)[i] == i);
        expect(left[i] % 3 ? row >= 0 && right[row] == left[i] : row == -1);
    }
    sample_free(sides, 2);
    sample_free(rows, 2);
}
END_TEST

START_TEST(a_heavy_key_among_many_rows)
{
    enum { RIGHT = 300000 };
    const gpc_context context = {.device = test_device};
    gpc_column sides[] = {sample_output(GPC_I64, _i ? 2 * RIGHT : RIGHT / 2, false),
                          sample_output(GPC_U32, RIGHT, false)};
    gpc_column rows[2];
    gpc_matches *matches = NULL;
    for (uint64_t i = 0; i < sides[0].length; i++)
        sample_set(&sides[0], i, i % 50000 == 7 ? 0 : sides[0].length - i);
    for (uint64_t j = 1; j < RIGHT; j += 2)
        sample_set(&sides[1], j, j);
    ck_assert_ok(gpc_join(&context, &sides[0], &sides[1], 1, GPC_JOIN_INNER, 0, &matches));
    const uint64_t count = take_pairs(&context, matches, 1, rows);
    uint64_t next = 0;
    for (uint64_t i = 0; i < sides[0].length; i++) {
        const uint64_t key = (uint64_t)sample_at(&sides[0], i);
        for (uint64_t j = 0; key == 0 && j < RIGHT; j += 2)
            expect_pair(rows, next++, i, j);
        if (key % 2 && key < RIGHT)
            expect_pair(rows, next++, i, key);
    }
    ck_assert_uint_eq(count, next);
    sample_free(sides, 2);
    sample_free(rows, 2);
}
END_TEST

/* A GPU with the room also writes them all. */
START_TEST(more_than_four_billion_pairs)
{
    enum { ROWS = 66000 };
    const gpc_context context = {.device = test_device};
    gpc_column keys = sample_output(GPC_U8, ROWS, false);
    gpc_matches *matches = NULL;
    uint64_t count = 0;
    gpc_device_info info = {.struct_size = sizeof info};
    ck_assert_ok(gpc_join(&context, &keys, &keys, 1, GPC_JOIN_INNER, 0, &matches));
    ck_assert_ok(gpc_matches_count(&context, matches, &count));
    ck_assert_uint_eq(count, (uint64_t)ROWS * ROWS);
    ck_assert_ok(gpc_device_describe(test_device, &info));
    if (info.kind == GPC_DEVICE_GPU && info.free_bytes > 12 * count) {
        void *memory = NULL;
        ck_assert_ok(gpc_device_allocate(test_device, 8 * count, &memory));
        uint32_t *left = memory, *right = left + count, pair[2];
        ck_assert_ok(gpc_matches_rows(&context, matches,
                                      &(gpc_column){GPC_U32, left, .length = count},
                                      &(gpc_column){GPC_U32, right, .length = count}));
        for (uint64_t i = count - 1; i < count; i -= count / 200) {
            ck_assert_ok(gpc_device_copy(test_device, &pair[0], left + i, sizeof *pair, NULL));
            ck_assert_ok(gpc_device_copy(test_device, &pair[1], right + i, sizeof *pair, NULL));
            expect(pair[0] == i / ROWS && pair[1] == i % ROWS);
        }
        gpc_device_free(test_device, memory);
    }
    gpc_matches_destroy(&context, matches);
    sample_free(&keys, 1);
}
END_TEST

/* A copy of `from` in that order. */
static gpc_column reordered(const gpc_column *from, const uint64_t *order, uint64_t length)
{
    gpc_column to = sample_output(from->type, length, from->validity);
    to.descending = from->descending;
    to.nulls_first = from->nulls_first;
    for (uint64_t i = 0; i < length; i++) {
        sample_set(&to, i, sample_at(from, order[i]));
        if (to.validity && !sample_is_null(from, order[i]))
            to.validity[i / 8] |= (uint8_t)(1 << i % 8);
    }
    return to;
}

START_TEST(merges_are_stable_and_see_disorder)
{
    static const uint64_t lengths[] = {0, 1, 1792, 2816, 20011};
    const gpc_context context = {.device = test_device};
    uint64_t random = (uint64_t)_i;
    const uint64_t middle = lengths[_i % 5], count = middle + lengths[_i / 5 % 5];
    gpc_column all = sample_column(&random, GPC_KEY_NONE, count, _i % 2 ? 5 : 9999, _i % 3);
    all.descending = _i % 7 == 0;
    all.nulls_first = _i % 4 == 0;
    uint64_t *order = sample_order(&all, 1),
             *parted = test_allocate(2 * lengths[4], sizeof *parted);
    uint64_t *sources = test_allocate(count, sizeof *sources), next[] = {0, middle};
    for (uint64_t i = 0; i < count; i++)
        parted[sources[i] = next[order[i] >= middle]++] = order[i];
    gpc_column c[] = {reordered(&all, parted, middle),
                      reordered(&all, parted + middle, count - middle),
                      sample_output(all.type, count, true), sample_output(GPC_U64, count, false)};
    ck_assert_ok(gpc_merge(&context, &c[0], &c[1], 0, &c[2], &c[3]));
    for (uint64_t i = 0; i < count; i++)
        expect(sample_at(&c[3], i) == sources[i] && sample_compare(&all, order[i], &c[2], i) == 0);
    for (int side = 0; side < 2; side++)
        for (uint64_t i = 1, tried = 0; i < c[side].length && tried < 3; i++) {
            const long double kept[] = {sample_at(&c[side], i - 1), sample_at(&c[side], i)};
            if (sample_is_null(&c[side], i - 1) || sample_is_null(&c[side], i) ||
                sample_compare(&c[side], i - 1, &c[side], i) == 0)
                continue;
            sample_set(&c[side], i - 1, kept[1]), sample_set(&c[side], i, kept[0]);
            ck_assert_status(gpc_merge(&context, &c[0], &c[1], 0, &c[2], NULL), GPC_ERR_FORMAT);
            sample_set(&c[side], i - 1, kept[0]), sample_set(&c[side], i, kept[1]);
            i += c[side].length / 3, tried++;
        }
    free(order), free(parted), free(sources);
    sample_free(c, 4);
    sample_free(&all, 1);
}
END_TEST

/* Three times the bytes of the columns, of at least 4 an item, and 16 bytes a row. */
START_TEST(scratch_is_bounded)
{
    enum { ROWS = 1 << 19 };
    static const gpc_type types[] = {GPC_U8, GPC_I32, GPC_F64};
    const gpc_type type = types[_i % 3];
    const size_t columns = _i / 3 == 0 ? 1 : 3;
    uint64_t random = 1;
    sample_meter meter = {0};
    const gpc_context context = sample_metered_context(&meter);
    const gpc_column keys = sample_on_device(sample_column(&random, type, ROWS, ROWS, false));
    const gpc_column side[] = {keys, keys, keys};
    const gpc_column rows = sample_on_device(sample_output(GPC_I32, ROWS, false));
    gpc_matches *matches = NULL;
    if (_i / 3 < 2)
        ck_assert_ok(
            gpc_join(&context, side, side, columns, GPC_JOIN_INNER, GPC_NEVER_WAIT, &matches));
    else if (_i / 3 == 2)
        ck_assert_ok(gpc_join_overlaps(&context, side, side, 1, GPC_NEVER_WAIT, &matches));
    else
        ck_assert_ok(gpc_join_asof(&context, side, side, 2, NULL, 0, &rows));
    gpc_matches_destroy(&context, matches);
    ck_assert_uint_eq(meter.held, 0);
    ck_assert_uint_le(meter.peak,
                      (3 * columns * gpci_max(gpc_type_bytes(type), 4) + 16) * 2 * ROWS);
    gpc_device_free(test_device, keys.data);
    gpc_device_free(test_device, rows.data);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
    const gpc_context context = {.device = test_device};
    int32_t items[] = {1, 2, 3}, out[6];
    const gpc_column keys[] = {{GPC_I32, items, .length = 3}, {GPC_I32, items, .length = 2}};
    const gpc_column huge = {GPC_U8, items, .length = GPC_JOIN_MAX_ROWS + 1};
    const gpc_asof_rule negative = {.tolerance = &(gpc_column){GPC_I32, (int[]){-1}, .length = 1}};
    gpc_matches *matches = NULL;
    ck_assert_status(gpc_join(&context, keys, keys, 2, GPC_JOIN_INNER, 0, &matches),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_join(&context, keys, &huge, 1, GPC_JOIN_INNER, 0, &matches),
                     GPC_ERR_LIMIT);
    ck_assert_ptr_null(matches);
    ck_assert_status(gpc_join_asof(&context, keys, keys, 0, &negative, 0,
                                   &(gpc_column){GPC_I32, out, .length = 3}),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_merge(&context, keys, &(gpc_column){GPC_U32, items, .length = 3}, 0,
                               &(gpc_column){GPC_I32, out, .length = 6}, NULL),
                     GPC_ERR_ARGUMENT);
}
END_TEST

START_TEST(failed_allocations_leak_nothing)
{
    test_faults faults;
    tables t = random_tables(24 + _i * 21, 2, true);
    test_faults_open(&faults);
    t.context.device = faults.device;
    gpc_status status = GPC_ERR_HOST_MEMORY;
    for (int64_t allowed = 0; status != GPC_OK; allowed++) {
        gpc_matches *matches = NULL;
        expect(status == GPC_ERR_HOST_MEMORY || status == GPC_ERR_DEVICE_MEMORY);
        faults.countdown = allowed;
        status = _i ? gpc_join_overlaps(&t.context, t.left, t.right, t.keys, t.flags, &matches)
                    : gpc_join(&t.context, t.left, t.right, t.columns, GPC_JOIN_LEFT, 0, &matches);
        gpc_matches_destroy(&t.context, matches);
    }
    test_faults_close(&faults);
    end_tables(&t);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("join");
    test_add_loop(suite, equal_keys_are_paired_in_order, 140);
    test_add_loop(suite, times_are_matched_by_the_rule, 154);
    test_add_loop(suite, long_sides_take_short_cuts, 30);
    test_add_loop(suite, intervals_that_meet_are_paired_once, 140);
    test_add_loop(suite, the_order_of_long_sides_changes_no_pair, 4);
    test_add_loop(suite, a_heavy_key_among_many_rows, 2);
    test_add(suite, more_than_four_billion_pairs);
    test_add_loop(suite, merges_are_stable_and_see_disorder, 50);
    test_add_loop(suite, scratch_is_bounded, 12);
    test_add(suite, bad_calls_are_refused);
    test_add_loop(suite, failed_allocations_leak_nothing, 2);
    return suite;
}
