/* Numbers in text, and the choice of their type. */
#include "suites.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const example spellings[] = {
    {BYTES("00501\n+5\n1e6\n12.0\n1.5E3\n120e-1\n-0\n7.\n"),
     .keys = "u64 501 5 1000000 12 1500 12 0 7"},
    {BYTES("18446744073709551615\n9007199254740993\n0\n"),
     .keys = "u64 18446744073709551615 9007199254740993 0"},
    {BYTES("9007199254740993.0\n1.8446744073709551615e19\n12.000000000000000000000000000\n"),
     .keys = "u64 9007199254740993 18446744073709551615 12"},
    {BYTES("9223372036854775807\n-9223372036854775808\n\xe2\x88\x92"
           "5\n"),
     .keys = "i64 9223372036854775807 -9223372036854775808 -5"},
    {BYTES("3\n-2\n.5\n1e30\n-inf\n-0.0\n"), .keys = "f64 3 -2 0.5 1e+30 -inf -0.0"},
    {BYTES("1.2345678901234567e18\n0.5\n"), .keys = "f64 1.2345678901234568e+18 0.5"},
    {BYTES("1e19\n-1\n"), .keys = "f64 1e+19 -1"},
    {BYTES("-1\n1e19\n"), .keys = "f64 -1 1e+19"},
    {BYTES("4294967295\n"), .keys = "u32 4294967295", .type = GPC_U32},
    {BYTES("2147483647\n-2147483648\n"), .keys = "i32 2147483647 -2147483648", .type = GPC_I32},
    {BYTES("0.1\n16777216\n1e-45\n0.100000000\n"), .keys = "f32 0.1 16777216 1.4013e-45 0.1",
     .type = GPC_F32},
    {BYTES("18446744073709551616\n"), .keys = "f64 1.8446744073709552e+19", .type = GPC_F64},
    {BYTES("-176.787412\n"), .keys = "f32 -176.78741", .type = GPC_F32, .note = "in:1: f32 rounds"},
    {BYTES("0.5\n-2.25\n-176.787412\n"), .keys = "f32 0.5 -2.25 -176.78741", .type = GPC_F32,
     .note = "in:3: f32 rounds"},
    {BYTES("0.5\n007.250\n-0.0\n3.0\n1.5e1\n"), .keys = "f64 0.5 7.25 -0.0 3 15"},
    {BYTES("0.5\n25e\xe2\x88\x92"
           "3\n.25\n1e-2\n"),
     .keys = "f64 0.5 0.025 0.25 0.01"},
    {BYTES("0.5\n0.25\nnan\n"), .error = "in:3: 'nan' is not a number"},

    {BYTES("5\n18446744073709551616\n"),
     .error = "in:2: '18446744073709551616' does not fit in u64"},
    {BYTES("-9223372036854775809\n"), .error = "does not fit in i64"},
    {BYTES("18446744073709551615\n-1\n"), .error = "in:2: at '-1', the keys include both"},
    {BYTES("-1\n9223372036854775808\n"), .error = "no integer type holds them all"},
    {BYTES("9007199254740993\n0.5\n"), .error = "9007199254740993, which f64 would round"},
    {BYTES("0.5\n9007199254740993\n"), .error = "9007199254740993, which f64 would round"},
    {BYTES("0.5\n0.25\n1.5x\n"), .error = "in:3: '1.5x' is not a number"},
    {BYTES("0.5\n0.25\n16777217.0\n"), .error = "in:3: '16777217.0' does not fit", .type = GPC_F32},
    {BYTES("1e400\n"), .error = "does not fit in f64"},
    {BYTES("1e-400\n"), .error = "does not fit in f64"},
    {BYTES("1e99999999999999999999\n"), .error = "does not fit in f64"},
    {BYTES("5\n4294967296\n"), .error = "in:2: '4294967296' does not fit in u32", .type = GPC_U32},
    {BYTES("-1\n"), .error = "'-1' does not fit in u64", .type = GPC_U64},
    {BYTES("2147483648\n"), .error = "does not fit in i32", .type = GPC_I32},
    {BYTES("-2147483649\n"), .error = "does not fit in i32", .type = GPC_I32},
    {BYTES("1.5\n"), .error = "'1.5' is not a whole number", .type = GPC_I64},
    {BYTES("1.00000000000000000000001\n"), .error = "is not a whole number", .type = GPC_U64},
    {BYTES("inf\n"), .error = "does not fit in u64", .type = GPC_U64},
    {BYTES("16777217\n"), .error = "does not fit in f32, which would round it", .type = GPC_F32},
    {BYTES("9007199254740993.0\n"), .error = "which would round it", .type = GPC_F64},
    {BYTES("18446744073709551617\n"), .error = "which would round it", .type = GPC_F64},
    {BYTES("3.5e38\n"), .error = "does not fit in f32", .type = GPC_F32},
    {BYTES("5\n1e\n"), .error = "is not a number"},
    {BYTES("5\n--1\n"), .error = "is not a number"},
    {BYTES("5\n.\n"), .error = "is not a number"},
    {BYTES("5\n0x10\n"), .keys = "u64 5 16"},
    {BYTES("5\n1.2.3\n"), .error = "is not a number"},
};

START_TEST(spellings_and_types)
{
    check_examples(spellings, LENGTH(spellings));
}
END_TEST

static void check_files(blob first, blob second, const char *wanted)
{
    blob files[] = {first, second};
    transcript read = transcribe(files, 2, "in", (gpc_reader_options){0}, THROUGH_FILE);
    ck_assert_str_eq(read.text, wanted);
    transcript_free(&read);
}

START_TEST(files_share_a_type)
{
    const blob five = BYTES("5\n");
    const blob negative = BYTES("-1\n");
    const int32_t keys[] = {-7};
    blob trace;
    ck_assert_ok(write_chunks(&(gpc_chunk){.count = 1, .keys = keys}, 1,
                              (gpc_writer_options){.type = GPC_I32}, THROUGH_FILE, &trace));
    check_files(five, negative, "i64 5 -1");
    check_files(negative, (blob)BYTES("0.5\n"), "f64 -1 0.5");
    check_files(five, trace, "i64 5 -7");
    check_files(trace, five, "i32 -7 5");
    check_files(trace, (blob)BYTES("3e9\n"), "in:1: '3e9' does not fit in i32");
    check_files((blob)BYTES("18446744073709551615\n"), trace,
                "in: key 1, the i32 -7, does not fit in u64, the type of the keys before");
    free(trace.data);
}
END_TEST

/* Among them are exact ties between two floats, and numbers a hair to either side. */
static void random_decimal(uint64_t *seed, gpc_key_type type, char *text, size_t room)
{
    uint64_t digits = test_random(seed);
    digits = (digits >> test_random(seed) % 64) + 1;
    int exponent = (int)(test_random(seed) % 46) - 30;
    if (test_random(seed) % 4 == 0) {
        int precision = type == GPC_F32 ? 24 : 53;
        uint64_t tie = (test_random(seed) | UINT64_C(1) << 63) >> (63 - precision) | 1;
        exponent = -(int)(test_random(seed) % 4);
        digits = tie * (uint64_t)pow(5, -exponent) + test_random(seed) % 3 - 1;
    }
    static const char *const tails[] = {"",   "",   "",      "",
                                        ".0", ".5", ".0625", ".000000000000000000000001"};
    const char *tail = tails[test_random(seed) % LENGTH(tails)];
    (void)snprintf(text, room, "%" PRIu64 "%se%d", digits, tail, exponent);
}

/* No exponent, and up to 16 digits. */
static void random_short_decimal(uint64_t *seed, gpc_key_type type, char *text, size_t room)
{
    (void)type;
    int places = 1 + (int)(test_random(seed) % 15);
    uint64_t whole = test_random(seed) % (uint64_t)pow(10, 16 - places);
    whole >>= test_random(seed) % 32;
    uint64_t fraction = test_random(seed) % (uint64_t)pow(10, places) | 1;
    (void)snprintf(text, room, "%s%" PRIu64 ".%0*" PRIu64, test_random(seed) % 2 ? "-" : "", whole,
                   places, fraction);
}

START_TEST(reals_round_as_the_c_library_does)
{
    const bool is_wide = _i % 2;
    gpc_key_type type = is_wide ? GPC_F64 : GPC_F32;
    blob input = {0};
    blob wanted = {0};
    FILE *lines = open_memstream(&input.data, &input.size);
    FILE *keys = open_memstream(&wanted.data, &wanted.size);
    ck_assert(lines && keys);
    (void)fputs(gpc_key_type_name(type), keys);
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        char text[80];
        (_i < 2 ? random_decimal : random_short_decimal)(&seed, type, text, sizeof text);
        (void)fprintf(lines, "%s\n", text);
        float narrow = strtof(text, NULL);
        double wide = strtod(text, NULL);
        gpc_key_to_text(type, is_wide ? (void *)&wide : (void *)&narrow, text);
        ck_assert(is_wide ? strtod(text, NULL) == wide : strtof(text, NULL) == narrow);
        (void)fprintf(keys, " %s", text);
    }
    ck_assert(fclose(lines) == 0 && fclose(keys) == 0);
    check_example(
        &(example){input, .keys = wanted.data, .type = type, .note = _i == 3 ? NULL : "rounds"});
    free(input.data);
    free(wanted.data);
}
END_TEST

/* The spelling of release 0.1.0, which files and scripts may rely on. */
static void spell_by_printf(gpc_key_type type, double real, char text[GPC_KEY_TEXT_BYTES])
{
    for (int precision = type == GPC_F32 ? 6 : 15; precision <= 17; precision++) {
        (void)snprintf(text, GPC_KEY_TEXT_BYTES, "%.*g", precision, real);
        if ((type == GPC_F32 ? strtof(text, NULL) : strtod(text, NULL)) == real)
            return;
    }
}

START_TEST(reals_are_spelt_as_by_printf)
{
    const gpc_key_type type = _i ? GPC_F64 : GPC_F32;
    const int span = _i ? 2100 : 280;
    uint64_t seed = 1;
    for (int i = 0; i < 150000; i++) {
        /* Powers of two, short decimals and any digits; over the whole range, or close to 1. */
        double digits = (double)(test_random(&seed) >> test_random(&seed) % 64 | 1);
        int exponent = (int)(test_random(&seed) % (unsigned)span) - span / 2 - 30;
        double wide = i % 3 == 0   ? ldexp(1, exponent)
                      : i % 3 == 1 ? digits / pow(10, i / 3 % 24)
                                   : ldexp(-digits, i % 2 ? exponent : i % 64 - 64);
        float narrow = (float)wide;
        char got[GPC_KEY_TEXT_BYTES];
        char wanted[GPC_KEY_TEXT_BYTES];
        gpc_key_to_text(type, _i ? (void *)&wide : (void *)&narrow, got);
        spell_by_printf(type, _i ? wide : narrow, wanted);
        if (strcmp(got, strcmp(wanted, "-0") == 0 ? "-0.0" : wanted) != 0)
            ck_abort_msg("%s is written as %s", wanted, got);
    }
}
END_TEST

TCase *number_tests(void)
{
    TCase *tests = tcase_create("numbers");
    tcase_add_test(tests, spellings_and_types);
    tcase_add_test(tests, files_share_a_type);
    tcase_add_loop_test(tests, reals_round_as_the_c_library_does, 0, 4);
    tcase_add_loop_test(tests, reals_are_spelt_as_by_printf, 0, 2);
    return tests;
}
