/* Counts, text and the reference sort of src/common. */
#include "../harness.h"

#include "common/options.h"
#include "common/reference_sort.h"
#include "common/text.h"

#include "common/bits.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

START_TEST(counts_are_exact)
{
    static const struct {
        const char *text;
        uint64_t count;
    } good[] = {{"0", 0},
                {"007", 7},
                {"3K", 3000},
                {"64M", 64000000},
                {"1.5G", 1500000000},
                {"4Ki", 4096},
                {"0.5Mi", 524288},
                {"2Gi", UINT64_C(1) << 31},
                {"2^24", 1 << 24},
                {"2^63", UINT64_C(1) << 63},
                {"10^0", 1},
                {"1e6", 1000000},
                {"2.5E+3", 2500},
                {"12.0", 12},
                {"9007199254740993", UINT64_C(9007199254740993)},
                {"18446744073709551615", UINT64_MAX}};
    static const char *const bad[] = {"",
                                      "-1",
                                      "+1",
                                      " 1",
                                      "1 ",
                                      "1x",
                                      "K",
                                      "1KK",
                                      "1m",
                                      "0x10",
                                      "1.5",
                                      "1.",
                                      ".5K",
                                      "2^",
                                      "2^64",
                                      "2^-1",
                                      "2^2K",
                                      "1e",
                                      "1e-1",
                                      "1e20",
                                      "1,0",
                                      "inf",
                                      "1.0001K",
                                      "1e999999999999",
                                      "18446744073709551616",
                                      "20000000000G"};
    for (size_t i = 0; i < LENGTH(good); i++) {
        uint64_t count = 1234;
        ck_assert_msg(parse_count(good[i].text, &count), "%s", good[i].text);
        ck_assert_uint_eq(count, good[i].count);
    }
    for (size_t i = 0; i < LENGTH(bad); i++)
        ck_assert_msg(!parse_count(bad[i], &(uint64_t){0}), "%s", bad[i]);
}
END_TEST

START_TEST(reals_are_finite_and_whole)
{
    static const char *const bad[] = {"",      " 1",     "1x",    "nan", "inf",
                                      "1e999", "1e-999", "0x1p2", "-"};
    double real = 0;
    ck_assert(parse_real("-2.5e-1", &real) && real == -0.25);
    for (size_t i = 0; i < LENGTH(bad); i++)
        ck_assert_msg(!parse_real(bad[i], &real), "%s", bad[i]);
}
END_TEST

static void expect_text(short_text got, const char *wanted)
{
    ck_assert_str_eq(got.text, wanted);
}

START_TEST(numbers_read_well)
{
    expect_text(text_count(999), "999");
    expect_text(text_count(UINT64_MAX), "18,446,744,073,709,551,615");
    expect_text(text_bytes(1023), "1023 B");
    expect_text(text_bytes(3 << 19), "1.50 MiB");
    expect_text(text_seconds(0.0123), "12.3 ms");
    expect_text(text_seconds(0.9999), "1.00 s");
    expect_text(text_rate(4.56e9), "4.56 G/s");
    expect_text(text_real(0.1), "0.1");
    expect_text(text_key(GPC_I32, UINT32_MAX), "-1");
    expect_text(text_key(GPC_F32, 0x3dcccccd), "0.1");
}
END_TEST

START_TEST(text_stays_text)
{
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82"},
        {"a\nb\033[2J\x7f", "a\\x0ab\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xc0\xaf", "\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xe2\x82", "\\xe2\\x82"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *printable = text_printable(cases[i][0]);
        ck_assert_str_eq(printable, cases[i][1]);
        free(printable);
    }
}
END_TEST

START_TEST(ranks_follow_the_keys_order)
{
    static const double ascending[] = {-INFINITY, -1e30, -1, -1e-40, -0.0, 0.0, 1e-40, 1, INFINITY};
    uint64_t last_wide = 0, last_narrow = 0;
    for (size_t i = 0; i < LENGTH(ascending); i++) {
        uint64_t wide = 0, narrow = 0;
        memcpy(&wide, &ascending[i], sizeof(double));
        memcpy(&narrow, &(float){(float)ascending[i]}, sizeof(float));
        ck_assert_uint_gt(reference_rank(GPC_F64, wide), last_wide);
        ck_assert_uint_gt(reference_rank(GPC_F32, narrow), last_narrow);
        last_wide = reference_rank(GPC_F64, wide);
        last_narrow = reference_rank(GPC_F32, narrow);
        ck_assert_uint_eq(reference_key(GPC_F64, last_wide), wide);
        ck_assert_uint_eq(reference_key(GPC_F32, last_narrow), narrow);
    }
    ck_assert_uint_eq(reference_rank(GPC_I32, (uint32_t)INT32_MIN), 0);
    ck_assert_uint_eq(reference_rank(GPC_I64, INT64_MAX), UINT64_MAX);
}
END_TEST

/* Each value is its key's place in the input, which shows that the sort is stable and loses none.
 */
static void sort_and_check(gpc_key_type type, size_t value_bytes, uint64_t count, uint64_t mask)
{
    size_t width = gpc_key_bytes(type);
    void *input = test_allocate(count, width), *keys = test_allocate(count, width);
    void *values = test_allocate(count, value_bytes);
    uint64_t random = count;
    for (uint64_t i = 0; i < count; i++) {
        set_word(input, width, i, i % 5 ? test_random(&random) & mask : UINT64_MAX);
        set_word(values, value_bytes, i, i);
    }
    memcpy(keys, input, count * width);
    reference_sort(test_device, type, keys, values, value_bytes, count);
    uint64_t faults = 0, last_rank = 0, last_place = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = word_at(keys, width, i), place = word_at(values, value_bytes, i);
        uint64_t rank = reference_rank(type, key);
        faults += place >= count || word_at(input, width, place) != key;
        faults += i > 0 && (rank < last_rank || (rank == last_rank && place <= last_place));
        last_rank = rank;
        last_place = place;
    }
    ck_assert_uint_eq(faults, 0);
    reference_sort(test_device, type, input, NULL, 0, count);
    ck_assert_int_eq(memcmp(input, keys, count * width), 0);
    free(input);
    free(keys);
    free(values);
}

START_TEST(the_sort_is_stable)
{
    static const uint64_t counts[] = {0, 1, 2, 17, 32769, 150001};
    static const uint64_t masks[] = {UINT64_MAX, 0, 15, UINT64_C(0x8000000080000fff)};
    for (size_t i = 0; i < LENGTH(counts); i++)
        for (size_t k = 0; k < LENGTH(masks); k++)
            sort_and_check((gpc_key_type)(GPC_U32 + _i), k % 2 ? 4 : 8, counts[i], masks[k]);
}
END_TEST

Suite *test_suite(bool gpu)
{
    if (gpu)
        return NULL;
    Suite *suite = suite_create("common");
    test_add(suite, counts_are_exact);
    test_add(suite, reals_are_finite_and_whole);
    test_add(suite, numbers_read_well);
    test_add(suite, text_stays_text);
    test_add(suite, ranks_follow_the_keys_order);
    test_add_loop(suite, the_sort_is_stable, GPC_F64);
    return suite;
}
