/* SOSD, .npy, raw arrays, YCSB and DIMACS. */
#include "suites.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TWO "\2\0\0\0\0\0\0\0"
#define U32_5_7 "\5\0\0\0\7\0\0\0"
#define U64_5_7 "\5\0\0\0\0\0\0\0\7\0\0\0\0\0\0\0"

static const example arrays[] = {
    {BYTES(TWO U32_5_7), .keys = "u32 5 7"},
    {BYTES(TWO U64_5_7), .keys = "u64 5 7"},
    {BYTES(TWO U32_5_7), .keys = "i32 5 7", .type = GPC_I32},
    {BYTES(TWO U32_5_7), .keys = "f64 5 7", .type = GPC_F64, .name = "uint64/books_2_uint32"},
    {BYTES(TWO U64_5_7), .keys = "i64 5 7", .name = "keys.int64.bin"},
    {BYTES("\0\0\0\0\0\0\0\0"), .keys = "u64"},
    {BYTES(TWO U32_5_7), .keys = "u32 5 7", .column = "a", .note = "has no column to pick"},
    {BYTES(U32_5_7), .keys = "u32 5 7", .format = GPC_FORMAT_RAW, .type = GPC_U32},
    {BYTES(U32_5_7), .keys = "u32 5 7", .format = GPC_FORMAT_RAW, .name = "a_uint32"},
    {BYTES(U64_5_7), .keys = "u64 5 7", .format = GPC_FORMAT_RAW, .note = "raw keys as u64"},
    {BYTES("\x1f\x8b\x08\0\0\0\0\0\0\0\xff\xff"), .keys = "u32 559903 0 4294901760",
     .format = GPC_FORMAT_RAW, .type = GPC_U32, .note = "starts like gzip"},

    {BYTES(TWO U32_5_7), .error = "claims 2 keys of 8 bytes, but 8 bytes follow",
     .name = "a_uint64"},
    {BYTES(TWO U32_5_7 "\0"), .error = "claims 2 keys of 8 bytes, but 9 bytes follow"},
    {BYTES(TWO U64_5_7 "\0"), .error = "claims 2 keys of 8 bytes, but 17 bytes follow"},
    {BYTES(U64_5_7), .error = "the header claims 5 keys"},
    {BYTES("\2\0\0"), .error = "the SOSD header is cut short", .format = GPC_FORMAT_SOSD},
    {BYTES("\0\0\0\0\0\0\0\x10" U64_5_7), .error = "claims 1152921504606846976 keys, and the limit",
     .name = "a_uint64"},
    {BYTES("\0\0\0\0\0\0\0\x10" U64_5_7), .error = "would claim 1152921504606846976 keys"},
    {BYTES("\0\0\0\0\xff\0\0\0" U64_5_7), .error = "claims 1095216660480 keys of 4 bytes"},
    {BYTES(TWO "\5\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0"), .name = "a_uint64", .type = GPC_U32,
     .error = "key 2, the u64 4294967296, does not fit in u32"},
    {BYTES(U32_5_7 "\0"), .error = "9 bytes are not a whole number of u32 keys",
     .format = GPC_FORMAT_RAW, .type = GPC_U32},
    {BYTES("\0\0\0\0\0\0\xc0\x7f"), .error = "key 2 is NaN", .format = GPC_FORMAT_RAW,
     .type = GPC_F32},
    {BYTES("PK\3\4\24\0\0\0\1"), .error = "is a zip archive"},
};

START_TEST(sosd_and_raw)
{
    check_examples(arrays, LENGTH(arrays));
}
END_TEST

START_TEST(a_nan_is_found_anywhere)
{
    for (size_t place = 0; place < 200; place += 13) {
        float narrow[200] = {0};
        double wide[200] = {0};
        narrow[place] = -NAN;
        wide[place] = NAN;
        char error[32];
        (void)snprintf(error, sizeof error, "key %zu is NaN", place + 1);
        check_example(&(example){{(char *)narrow, sizeof narrow},
                                 .error = error,
                                 .format = GPC_FORMAT_RAW,
                                 .type = GPC_F32});
        check_example(&(example){{(char *)wide, sizeof wide},
                                 .error = error,
                                 .format = GPC_FORMAT_RAW,
                                 .type = GPC_F64});
    }
}
END_TEST

/* Counts whose bytes are gzip's magic number, and UTF-16's byte-order mark. */
START_TEST(sosd_counts_that_look_like_magic)
{
    const uint64_t count = _i ? 0x088b1f : 0xfeff;
    uint32_t *keys = test_allocate(count, sizeof *keys);
    blob file;
    ck_assert_ok(write_chunks(&(gpc_chunk){.count = count, .keys = keys}, 1,
                              (gpc_writer_options){.format = GPC_FORMAT_SOSD, .type = GPC_U32},
                              THROUGH_FILE, &file));
    transcript read = transcribe(&file, 1, "in", (gpc_reader_options){0}, THROUGH_PIPE);
    ck_assert_status(read.status, GPC_END);
    ck_assert_uint_eq(strlen(read.text), strlen("u32") + count * strlen(" 0"));
    transcript_free(&read);
    free(file.data);
    free(keys);
}
END_TEST

static void check_npy(int version, const char *dictionary, blob data, example wanted)
{
    char file[256] = "\x93NUMPY";
    size_t length = strlen(dictionary);
    size_t start = version == 1 ? 10 : 12;
    file[6] = (char)version;
    file[8] = (char)length;
    memcpy(file + start, dictionary, length + 1);
    memcpy(file + start + length, data.data, data.size);
    wanted.input = (blob){file, start + length + data.size};
    check_example(&wanted);
}

#define DICTIONARY(dtype, shape) \
    "{'descr': " dtype ", 'fortran_order': False, 'shape': " shape ", }\n"

START_TEST(npy)
{
    const blob u32 = BYTES(U32_5_7);
    for (int version = 1; version <= 3; version++)
        check_npy(version, DICTIONARY("'<u4'", "(2,)"), u32, (example){.keys = "u32 5 7"});
    check_npy(1, DICTIONARY("'<i4'", "(2L, 1L)"), u32, (example){.keys = "i32 5 7"});
    check_npy(1, "{\"shape\":(1,2),\"fortran_order\":True,\"descr\":\"<u4\"}", u32,
              (example){.keys = "f32 5 7", .type = GPC_F32});
    check_npy(1, DICTIONARY("'>u4'", "(2,)"), u32, (example){.keys = "u32 83886080 117440512"});
    check_npy(1, DICTIONARY("'>f8'", "()"), (blob)BYTES("\xbf\xf8\0\0\0\0\0\0"),
              (example){.keys = "f64 -1.5"});
    check_npy(1, DICTIONARY("'>i2'", "(2,)"), (blob)BYTES("\xff\xfe\1\0"),
              (example){.keys = "i32 -2 256"});
    check_npy(1, DICTIONARY("'|u1'", "(2,)"), (blob)BYTES("\xff\1"),
              (example){.keys = "u32 255 1"});
    check_npy(1, DICTIONARY("'<u8'", "(0,)"), (blob)BYTES(""), (example){.keys = "u64"});

    check_npy(4, DICTIONARY("'<u4'", "(2,)"), u32, (example){.error = "is of version 4"});
    check_npy(1, DICTIONARY("'<u4'", "(3,)"), u32, (example){.error = "claims 3 keys of 4 bytes"});
    check_npy(1, DICTIONARY("'<u4'", "(1,)"), u32, (example){.error = "claims 1 keys of 4 bytes"});
    check_npy(1, DICTIONARY("'<u2'", "(2, 2)"), u32,
              (example){.error = "'(2, 2)' is not one column"});
    check_npy(1, DICTIONARY("'<c8'", "(1,)"), u32, (example){.error = "dtype '<c8' is not"});
    check_npy(1, DICTIONARY("'<U2'", "(1,)"), u32, (example){.error = "dtype '<U2' is not"});
    check_npy(1, DICTIONARY("[('a', '<u4')]", "(2,)"), u32, (example){.error = "holds records"});
    check_npy(1, DICTIONARY("'<u4'", "(1152921504606846976,)"), u32, (example){.error = "limit"});
    check_npy(1, DICTIONARY("'<u4'", "(-2,)"), u32, (example){.error = "malformed"});
    check_npy(1, "{'descr': '<u4'}", u32, (example){.error = "malformed"});
    check_example(
        &(example){BYTES("\x93NUMPY\2\0\xff\xff\xff\xff"), .error = "the limit is 65535"});
    check_example(&(example){BYTES("\x93NUMPY\1\0\x76\0{'d"), .error = "header is cut short"});
}
END_TEST

#define BANNER(transactions)                                                  \
    "java site.ycsb.Client\n***************** properties *****************\n" \
    "\"dotransactions\"=\"" transactions "\"\n**********************************************\n"
#define SUMMARY "[OVERALL], RunTime(ms), 25\n[READ], Operations, 1\n"

static const example workloads[] = {
    {BYTES(BANNER("false") "INSERT usertable user5 [ field0=a \"b ]\n" SUMMARY),
     .keys = "u64 @load | insert:5"},
    {BYTES(BANNER("true") "INSERT t user05 [ f=1 ]\r\nREAD t user5 [ <all fields>]\r\n"
                          "UPDATE t user5 [ f=2 ]\r\nSCAN t user3 20 [ <all fields>]\r\n"
                          "DELETE t user18446744073709551615\r\n"),
     .keys = "u64 @run | insert:5 find:5 put:5 scan:3*20 erase:18446744073709551615"},
    {BYTES(BANNER("false") "INSERT t user5 [ ]\n" SUMMARY BANNER("true") "INSERT t user7 [ ]\n"),
     .keys = "u64 @load | insert:5 @run | insert:7"},
    {BYTES("INSERT t user5\nINSERT t user7"), .keys = "u32 @load | insert:5 insert:7",
     .type = GPC_U32},
    {BYTES("INSERT t user5\n10 sec: 1 operations\nREAD t user5\n"),
     .keys = "u64 @run | insert:5 find:5", .note = "in:2: skipped '10 sec"},

    {BYTES(BANNER("true") SUMMARY), .error = "there are no YCSB operations"},
    {BYTES("READ t user5 [ ]\nREAD t user1x [ ]\n"), .error = "in:2: the key '1x' is not"},
    {BYTES("READ t user5 [ ]\nREAD t user12"), .error = "in:2: the operation is cut short"},
    {BYTES("READ t user5\nMERGE t user5\n"), .error = "in:2: 'MERGE' is not READ"},
    {BYTES("SCAN t user5 [ ]\n"), .error = "in:1: '[' is not the length of a scan"},
    {BYTES("READ t user18446744073709551616\n"), .error = "does not fit in u64"},
};

START_TEST(ycsb)
{
    check_examples(workloads, LENGTH(workloads));
}
END_TEST

static const example graphs[] = {
    {BYTES("c map\n\np sp 3 3\na 1 2 0\nc mid\na 1 2 7\r\n a\t2  3 18446744073709551615"),
     .keys = "graph 1>2:0 1>2:7 2>3:18446744073709551615"},
    {BYTES("a 0 1 5.0\na 1 4294967294 +6\n"), .keys = "graph 0>1:5 1>4294967294:6"},
    {BYTES("p sp 1 0\n"), .keys = "graph"},

    {BYTES("p sp 2 1\na 1 2 -3\n"), .error = "in:2: the weight '-3' is negative"},
    {BYTES("a 1 2 1.5\n"), .error = "in:1: the weight '1.5' is not a whole number"},
    {BYTES("a 1 2\n3\n"), .error = "in:1: the weight is missing"},
    {BYTES("a 1 2 3 4\n"), .error = "in:1: '4' is one field too many"},
    {BYTES("p sp 2 1\na 1 3 1\n"), .error = "in:2: node 3 is beyond the 2 of the `p` line"},
    {BYTES("p sp 2 2\na 1 2 1\n"), .error = "claims 2 arcs, but there are 1"},
    {BYTES("a 1 4294967295 1\n"), .error = "past the limit"},
    {BYTES("p sp 1152921504606846976 1\n"), .error = "past the limit"},
    {BYTES("p sp 2 1152921504606846976\n"), .error = "the limit is 2^40"},
    {BYTES("p max 2 1\n"), .error = "the problem is 'max'"},
    {BYTES("a 1 2 3\np sp 2 1\n"), .error = "in:2: the line starts with 'p'"},
    {BYTES("c only\n"), .error = "there is no graph", .name = "a.gr"},
};

START_TEST(dimacs)
{
    check_examples(graphs, LENGTH(graphs));
}
END_TEST

TCase *foreign_tests(void)
{
    TCase *tests = tcase_create("foreign");
    tcase_add_test(tests, sosd_and_raw);
    tcase_add_loop_test(tests, sosd_counts_that_look_like_magic, 0, 2);
    tcase_add_test(tests, a_nan_is_found_anywhere);
    tcase_add_test(tests, npy);
    tcase_add_test(tests, ycsb);
    tcase_add_test(tests, dimacs);
    return tests;
}
