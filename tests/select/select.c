/* Every call of gpucore/select.h against a plain sort, at the sizes where its ways change. */
#include "config.h"

#include "cases.h"
#include "sort/seed.h"
#include "sort/sort.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const uint64_t sizes[][2] = {{1, 1},      {1, 33},    {1, 4096},   {1, 1000},  {7, 100},
                                    {400, 3},    {70, 16},   {41, 17},    {33, 200},  {9, 512},
                                    {5, 513},    {300, 700}, {3, 4097},   {1, 16384}, {2, 16385},
                                    {1, 32768},  {5, 40001}, {1, 140003}, {2100, 32}, {300, 64},
                                    {1100, 256}, {30, 300},  {17, 20000}, {9, 2048},  {5, 4096}};

static uint64_t rounds_for(uint64_t items)
{
    return gpci_min(gpci_max((test_device_kind == GPC_DEVICE_GPU ? 1500000 : 300000) / items, 2),
                    40);
}

static bool is_number(const test_case *c, uint64_t position)
{
    return !c->nulls[position] && !isnan(c->values[position]);
}

/* Whether `got` is that quantile of these rising numbers. */
static bool is_quantile(const long double *numbers, uint64_t count, double share,
                        gpc_quantile_method method, gpc_type from, long double got)
{
    const double place = (double)(count - 1) * share;
    const long double low = numbers[(uint64_t)floor(place)], high = numbers[(uint64_t)ceil(place)];
    if (method == GPC_QUANTILE_NEAREST)
        return got == numbers[(uint64_t)nearbyint(place)];
    if (method == GPC_QUANTILE_LOWER || method == GPC_QUANTILE_HIGHER)
        return got == (method == GPC_QUANTILE_LOWER ? low : high);
    const long double weight = method == GPC_QUANTILE_LINEAR ? place - floor(place) : 0.5;
    const long double right = low == high ? low : low * (1 - weight) + high * weight;
    if (!isfinite(right))
        return isnan(right) ? isnan(got) : got == right;
    /* As in NumPy, the difference is rounded to the items' type. */
    const long double error = from == GPC_BF16  ? 4e-3
                              : from == GPC_F16 ? 5e-4
                              : from == GPC_F32 ? 1e-7
                                                : 1e-15;
    return fabsl(got - right) <= (high - low) * error + (fabsl(low) + fabsl(high)) * 1e-15 +
                                     (from == GPC_TIME ? 1 : 1e-323);
}

static gpc_type quantile_type(gpc_type from, gpc_quantile_method method)
{
    return from == GPC_TIME || (method >= GPC_QUANTILE_LOWER && method <= GPC_QUANTILE_NEAREST)
               ? from
               : GPC_F64;
}

static bool is_missing(gpc_type type, result got, bool is_null)
{
    return got.is_null == is_null &&
           (is_float_type(type) || type == GPC_TIME ? isnan(value_of(type, got.item)) : !got.item);
}

/* Returns how many there are. */
static uint64_t list_numbers(const test_case *c, uint64_t row, long double *numbers, bool *has_nans)
{
    const uint64_t begin = c->offsets[row], end = c->offsets[row + 1];
    uint64_t count = 0;
    *has_nans = false;
    for (uint64_t i = begin; i < end; i++) {
        const uint64_t position = c->order[c->plan.descending ? begin + end - 1 - i : i];
        *has_nans |= !c->nulls[position] && isnan(c->values[position]);
        if (is_number(c, position))
            numbers[count++] = c->values[position];
    }
    return count;
}

static void check_quantiles(test_case *c, const double *shares, uint64_t count,
                            gpc_quantile_method method, gpc_nan_policy nans)
{
    const gpc_column to = case_output(c, quantile_type(c->plan.type, method), c->plan.rows * count);
    ck_assert_ok(
        gpc_quantiles(&c->context, &c->column, &c->segments, shares, count, method, nans, &to));
    result *got = read_output(to);
    long double *numbers = test_allocate(c->plan.length, sizeof *numbers);
    for (uint64_t row = 0; row < c->plan.rows; row++) {
        bool has_nans = false;
        const uint64_t found = list_numbers(c, row, numbers, &has_nans);
        const bool propagates = has_nans && nans == GPC_NANS_PROPAGATE;
        for (uint64_t i = row * count; i < (row + 1) * count; i++)
            if (propagates || found == 0
                    ? !is_missing(to.type, got[i], !propagates)
                    : got[i].is_null || !is_quantile(numbers, found, shares[i % count], method,
                                                     c->plan.type, value_of(to.type, got[i].item)))
                fail_case(c, count > 4 ? "one of many quantiles" : "a quantile", i);
    }
    free(numbers);
    free(got);
}

static void check_random_quantiles(test_case *c)
{
    static const uint64_t counts[] = {1, 1, 2, 3, 4, 7, 31, 99, 128, 300};
    uint64_t state = c->plan.seed;
    double shares[300];
    for (size_t i = 0; i < COUNT(counts); i++) {
        for (uint64_t j = 0; j < counts[i]; j++)
            shares[j] = j % 2 || i % 2 ? (double)(test_random(&state) % 100001) / 100000
                                       : (double)(test_random(&state) % 5) / 4;
        const uint64_t choice = test_random(&state);
        check_quantiles(c, shares, counts[i], (gpc_quantile_method)(choice % 6),
                        choice / 6 % 4 ? GPC_NANS_OMIT : GPC_NANS_PROPAGATE);
    }
}

static void check_picks(test_case *c, uint64_t k, bool only_kth)
{
    const uint64_t each = only_kth ? 1 : k, length = c->plan.rows * each;
    const uint64_t choice = gpci_scramble(c->plan.seed + k);
    const gpc_column values = case_output(c, c->plan.type, length);
    const gpc_column indices = case_output(c, choice % 2 ? GPC_I32 : GPC_I64, length);
    const bool has_values = choice / 2 % 8 != 0, has_indices = choice / 2 % 8 != 1;
    ck_assert_ok((only_kth ? gpc_select_kth : gpc_select_top)(&c->context, &c->column, &c->segments,
                                                              k, has_values ? &values : NULL,
                                                              has_indices ? &indices : NULL));
    result *items = read_output(values), *places = read_output(indices);
    for (uint64_t i = 0; i < length; i++) {
        const uint64_t begin = c->offsets[i / each], place = begin + (only_kth ? k : i % each);
        const bool found = place < c->offsets[i / each + 1];
        const uint64_t position = found ? c->order[place] : 0;
        const bool is_null = !found || c->nulls[position];
        if (has_indices && value_of(indices.type, places[i].item) !=
                               (found ? (long double)(position - begin) : -1))
            fail_case(c, only_kth ? "the k-th index" : "a top index", i);
        if (has_values &&
            (items[i].is_null != is_null || items[i].item != (is_null ? 0 : c->items[position])))
            fail_case(c, only_kth ? "the k-th value" : "a top value", i);
    }
    free(items);
    free(places);
}

static void check_random_picks(test_case *c)
{
    const uint64_t length = c->plan.length;
    const uint64_t ks[] = {0, 1, 8, 32, 33, 100, 1000, 2048, 2049, length / 16, length - 1, length};
    for (size_t i = 0; i < COUNT(ks); i++) {
        if (ks[i] <= length && (length < 1000000 || ks[i] <= length / 16))
            check_picks(c, ks[i], false);
        if (ks[i] < length && i % 2 == c->plan.seed % 2)
            check_picks(c, ks[i], true);
    }
    check_picks(c, length / 2, true);
}

static void check_row_of_ranks(const test_case *c, uint64_t row, gpc_rank_method method,
                               gpc_nan_policy nans, gpc_type type, const result *got)
{
    const uint64_t begin = c->offsets[row], end = c->offsets[row + 1];
    bool has_nans = false;
    for (uint64_t i = begin; i < end; i++)
        has_nans |= !c->nulls[i] && isnan(c->values[i]);
    for (uint64_t i = begin, next = begin, passed = 0, runs = 0; i < end; i = next) {
        while (next < end && compare_in_case(c, c->order[i], c->order[next]) == 0)
            next++;
        const bool counts = is_number(c, c->order[i]) && (!has_nans || nans == GPC_NANS_OMIT);
        for (uint64_t j = i; j < next; j++) {
            const result mine = got[c->order[j]];
            const uint64_t doubled[] = {2 * passed + 1 + next - i, 2 * passed + 2,
                                        2 * (passed + next - i), 2 * runs + 2,
                                        2 * (passed + j - i + 1)};
            if (counts ? mine.is_null || 2 * value_of(type, mine.item) != doubled[method]
                       : !is_missing(type, mine, true))
                fail_case(c, "a rank", c->order[j]);
        }
        passed += counts ? next - i : 0;
        runs += counts;
    }
}

static void check_ranks(test_case *c)
{
    for (uint64_t choice = c->plan.seed; choice < c->plan.seed + 3; choice++) {
        const gpc_rank_method method = (gpc_rank_method)(choice % 5);
        const gpc_nan_policy nans = choice % 3 ? GPC_NANS_OMIT : GPC_NANS_PROPAGATE;
        const gpc_column to = case_output(c, method && choice % 2 ? GPC_I64 : GPC_F64, c->length);
        ck_assert_ok(gpc_ranks(&c->context, &c->column, &c->segments, method, nans, &to));
        result *got = read_output(to);
        for (uint64_t row = 0; row < c->plan.rows; row++)
            check_row_of_ranks(c, row, method, nans, to.type, got);
        free(got);
    }
}

static void check_case(case_plan plan)
{
    test_case c;
    open_case(&c, plan);
    check_random_quantiles(&c);
    check_random_picks(&c);
    if (c.length < 1000000)
        check_ranks(&c);
    close_case(&c);
}

START_TEST(rows_match_a_sort)
{
    const uint64_t rows = sizes[_i][0], length = sizes[_i][1];
    for (uint64_t round = 0; round < rounds_for(rows * length); round++)
        check_case(random_plan(1000 * (uint64_t)_i + round, rows, length));
}
END_TEST

START_TEST(segments_match_a_sort)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        case_plan plan = random_plan(seed, 1 + seed * 7 % 40, seed % 3 ? 9 : 700);
        plan.has_offsets = true;
        check_case(plan);
    }
}
END_TEST

/* These have passes in several parts, and on a GPU chunks for a large k. */
START_TEST(long_rows_match_a_sort)
{
    case_plan plan = random_plan(77 + (uint64_t)_i, 1 + (uint64_t)_i % 2, 0);
    plan.length = (test_device_kind == GPC_DEVICE_GPU ? 1100000 : 600000) + (uint64_t)_i;
    plan.shape = (item_shape)(_i * 3 % SHAPES);
    plan.null_percent = _i % 4 == 2 ? 97 : 0;
    check_case(plan);
}
END_TEST

/* The results are checked by counting, which spares these long rows a sort. */
static void check_by_counting(const uint64_t *items, uint64_t length, const void *on_device)
{
    static const double lists[][6] = {{0.5}, {0, 1}, {0.5, 0.99, 0.999}, {.1, .2, .4, .5, .7, .9}};
    static const uint64_t counts[] = {1, 2, 3, 6};
    const gpc_column column = {GPC_U64, (void *)on_device, .length = length};
    for (size_t list = 0; list < COUNT(counts); list++) {
        uint64_t got[6];
        ck_assert_ok(gpc_quantiles(&(gpc_context){.device = test_device}, &column, NULL,
                                   lists[list], counts[list], GPC_QUANTILE_LOWER, GPC_NANS_OMIT,
                                   &(gpc_column){GPC_U64, got, .length = counts[list]}));
        for (size_t j = 0; j < counts[list]; j++) {
            const uint64_t rank = (uint64_t)((double)(length - 1) * lists[list][j]);
            uint64_t below = 0, through = 0;
            for (uint64_t i = 0; i < length; i++)
                below += items[i] < got[j], through += items[i] <= got[j];
            ck_assert_uint_le(below, rank);
            ck_assert_uint_gt(through, rank);
        }
    }
}

/* The library seeds its samples by this clock. With it stopped, they can be foreseen. */
__attribute__((visibility("default"))) int timespec_get(struct timespec *ts, int base)
{
    *ts = (struct timespec){0, 0};
    return base;
}

/* Ties overflow a bracket, and items built against the sample make it miss, or overflow a cell. */
START_TEST(a_sample_misleads_no_quantile)
{
    const bool on_gpu = test_device_kind == GPC_DEVICE_GPU, in_cells = _i >= 12;
    const uint64_t length = in_cells ? 300007 : (on_gpu ? 1 << 23 : 1 << 22) + 77;
    const uint64_t sample = in_cells ? 1 << 11 : 1 << 15;
    uint64_t *items = test_allocate(length, sizeof *items), state = 5;
    for (uint64_t i = 0; i < length; i++) {
        const uint64_t random = test_random(&state);
        const uint64_t shapes[] = {
            random, random % 3, random % 200, i, UINT64_MAX - random % 2, random >> random % 64};
        items[i] = shapes[_i % 6];
    }
    for (uint64_t i = 0; _i % 12 >= 6 && i < sample; i++)
        items[gpci_sample_position(length, sample, gpci_new_seed(), i)] =
            _i % 2 ? UINT64_MAX - i : i;
    void *on_device = test_upload(items, length * sizeof *items);
    check_by_counting(items, length, on_device);
    gpc_device_free(test_device, on_device);
    free(items);
}
END_TEST

/* Rising items are quick for the test to sort. */
START_TEST(sampled_rows_match_a_sort)
{
    static const case_plan plans[] = {
        {GPC_F32, SHAPE_RISING, 2, (1 << 23) + 1, .descending = true},
        {GPC_TIME, SHAPE_RISING, 1, (1 << 23) + 3, .step = -1, .null_percent = 10},
        /* These are counted in cells, for any shares. */
        {GPC_F64, SHAPE_ANY_BITS, 1, 1 << 21, .seed = 1},
        {GPC_F64, SHAPE_NESTED, 1, (1 << 21) + 5, .null_percent = 10},
        {GPC_F32, SHAPE_ENDS, 2, (1 << 20) + 5, .seed = 2},
        {GPC_I64, SHAPE_MOSTLY_ONE_VALUE, 1, (1 << 21) + 5, .seed = 3}};
    static const double shares[] = {0.5, 0.999, 0.1, 0.2, 0.3, 0.4};
    test_case c;
    open_case(&c, plans[_i]);
    check_quantiles(&c, shares, 2, GPC_QUANTILE_LINEAR, GPC_NANS_OMIT);
    check_quantiles(&c, shares, 6, GPC_QUANTILE_LOWER, GPC_NANS_OMIT);
    check_quantiles(&c, shares, 1, GPC_QUANTILE_MEAN, GPC_NANS_PROPAGATE);
    enum { MANY = 128 };
    double many[MANY];
    for (size_t i = 0; i < MANY; i++)
        many[i] = (double)i / (MANY - 1);
    check_quantiles(&c, many, MANY, GPC_QUANTILE_LINEAR, GPC_NANS_OMIT);
    check_picks(&c, c.plan.length / 3, true);
    check_picks(&c, 2049, false);
    /* By a threshold, and off a sorted copy. */
    for (uint64_t quarters = 1; _i == 0 && quarters < 4; quarters += 2)
        check_picks(&c, c.plan.length / 4 * quarters + 1, false);
    close_case(&c);
}
END_TEST

static uint64_t place_among(const long double *numbers, uint64_t count, long double value)
{
    uint64_t at = 0;
    for (uint64_t step = UINT64_C(1) << 20; step > 0; step /= 2)
        at += at + step <= count && numbers[at + step - 1] < value ? step : 0;
    return at;
}

static void check_windows(test_case *c, uint64_t window, uint64_t min_count, double share,
                          gpc_quantile_method method)
{
    const gpc_column to = case_output(c, quantile_type(c->plan.type, method), c->length);
    ck_assert_ok(
        gpc_rolling_quantile(&c->context, &c->column, window, min_count, share, method, &to));
    result *got = read_output(to);
    long double *held = test_allocate(c->length, sizeof *held);
    for (uint64_t i = 0, count = 0; i < c->length; i++) {
        if (i >= window && is_number(c, i - window)) {
            const uint64_t at = place_among(held, count--, c->values[i - window]);
            memmove(held + at, held + at + 1, (count - at) * sizeof *held);
        }
        if (is_number(c, i)) {
            const uint64_t at = place_among(held, count, c->values[i]);
            memmove(held + at + 1, held + at, (count++ - at) * sizeof *held);
            held[at] = c->values[i];
        }
        if (count == 0 || count < min_count
                ? !is_missing(to.type, got[i], true)
                : got[i].is_null || !is_quantile(held, count, share, method, c->plan.type,
                                                 value_of(to.type, got[i].item)))
            fail_case(c, "a rolling quantile", i);
    }
    free(held);
    free(got);
}

START_TEST(windows_match_a_sorted_array)
{
    static const uint64_t windows[] = {1, 2, 43, 101, 1001, 3328, 3329, UINT64_MAX};
    static const uint64_t lengths[] = {1, 40, 256, 4097, 9000, 70001};
    const uint64_t window = windows[_i];
    for (uint64_t round = 0; round < (window < 2000 ? 18 : 5); round++) {
        test_case c;
        uint64_t state = 100 * (uint64_t)_i + round;
        open_case(&c, random_plan(state, 1, lengths[round < 6 ? round : 1 + round % 4]));
        check_windows(&c, window, round % 3 ? gpci_min(window, round % 4) : window / 2,
                      (double)(test_random(&state) % 21) / 20, (gpc_quantile_method)(state % 6));
        close_case(&c);
    }
}
END_TEST

START_TEST(interpolation_survives_the_ends_of_a_type)
{
    const gpc_context context = {.device = test_device};
    const double half = 0.5;
    double reals[][2] = {{-1.5e308, 1.7e308}, {1.5e308, 1.7e308}, {1, INFINITY}, {-INFINITY, 1}};
    int64_t times[] = {INT64_MIN + 1, INT64_MAX};
    double got[4];
    int64_t time = 1;
    for (int mean = 0; mean < 2; mean++) {
        const gpc_quantile_method method = mean ? GPC_QUANTILE_MEAN : GPC_QUANTILE_LINEAR;
        ck_assert_ok(gpc_quantiles(&context, &(gpc_column){GPC_F64, reals, .length = 8},
                                   &(gpc_segments){2, NULL}, &half, 1, method, GPC_NANS_OMIT,
                                   &(gpc_column){GPC_F64, got, .length = 4}));
        ck_assert_double_eq_tol(got[0], 1e307, 1e293);
        ck_assert_double_eq_tol(got[1], 1.6e308, 1e293);
        ck_assert(got[2] == INFINITY && got[3] == -INFINITY);
        ck_assert_ok(gpc_quantiles(&context, &(gpc_column){GPC_TIME, times, .length = 2}, NULL,
                                   &half, 1, method, GPC_NANS_OMIT,
                                   &(gpc_column){GPC_TIME, &time, .length = 1}));
        ck_assert_int_le(llabs(time), 1);
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    const gpc_context context = {.device = test_device};
    int32_t items[4] = {4, 1, 3, 2};
    double reals[4] = {0};
    const gpc_column in = {GPC_I32, items, .length = 4}, none = {GPC_I32, .length = 0};
    const gpc_column one = {GPC_F64, reals, .length = 1}, four = {GPC_F64, reals, .length = 4};
    const gpc_column whole = {GPC_I32, reals, .length = 1}, wholes = {GPC_I32, reals, .length = 4};
    const double shares[] = {-0.1, 1.1, NAN, 0.5};
    for (int i = 0; i < 3; i++) {
        ck_assert_status(gpc_quantiles(&context, &in, NULL, shares + i, 1, 0, 0, &one),
                         GPC_ERR_ARGUMENT);
        ck_assert_status(gpc_rolling_quantile(&context, &in, 2, 2, shares[i], 0, &four),
                         GPC_ERR_ARGUMENT);
    }
    const gpc_status statuses[] = {
        gpc_quantiles(&context, &in, NULL, shares + 3, 1, GPC_QUANTILE_LINEAR, 0, &whole),
        gpc_quantiles(&context, &in, NULL, shares + 3, 1, 0, 0, &four),
        gpc_quantiles(&context, &in, &(gpc_segments){3, NULL}, shares + 3, 1, 0, 0, &one),
        gpc_rolling_quantile(&context, &in, 0, 0, 0.5, 0, &four),
        gpc_rolling_quantile(&context, &in, 2, 3, 0.5, 0, &four),
        gpc_select_kth(&context, &in, NULL, 4, &whole, NULL),
        gpc_select_top(&context, &in, NULL, 5, NULL, NULL),
        gpc_select_top(&context, &in, NULL, 1, &one, NULL),
        gpc_ranks(&context, &in, NULL, GPC_RANK_AVERAGE, 0, &wholes)};
    for (size_t i = 0; i < COUNT(statuses); i++)
        ck_assert_status(statuses[i], GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_quantiles(&context, &none, NULL, shares + 3, 1, 0, 0, &one));
    ck_assert(isnan(reals[0]));
    ck_assert_ok(gpc_select_top(&context, &none, &(gpc_segments){3, NULL}, 2, &none, &none));
    ck_assert_ok(gpc_ranks(&context, &none, NULL, GPC_RANK_MIN, 0, &none));
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("select");
    test_add_loop(suite, rows_match_a_sort, (int)COUNT(sizes));
    test_add(suite, segments_match_a_sort);
    test_add_loop(suite, long_rows_match_a_sort, gpu ? SHAPES : 3);
    test_add_loop(suite, a_sample_misleads_no_quantile, gpu ? 24 : 12);
    if (gpu)
        test_add_loop(suite, sampled_rows_match_a_sort, 6);
    test_add_loop(suite, windows_match_a_sorted_array, 8);
    test_add(suite, interpolation_survives_the_ends_of_a_type);
    test_add(suite, bad_arguments_are_refused);
    return suite;
}
