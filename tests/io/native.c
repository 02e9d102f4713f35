/* The trace format: its bytes, and that no damage to them goes unnoticed. */
#include "fuzz.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t keys[] = {5, 0, 4294967295, 7, 9, 11, 13, 0};
static const uint32_t values[] = {50, 1, 2};
static const uint32_t lengths[] = {0, 0, 0, 0, 0, 0, 100, 0};
static const uint8_t every_op[] = {GPC_OP_FIND, GPC_OP_INSERT,   GPC_OP_PUT,  GPC_OP_ERASE,
                                   GPC_OP_NEXT, GPC_OP_PREVIOUS, GPC_OP_SCAN, GPC_OP_POP};

/* What data/version-1.trace holds. */
static const gpc_chunk sample[] = {
    {.kind = GPC_CHUNK_KEYS, .count = 3, .keys = keys},
    {.kind = GPC_CHUNK_PHASE, .phase = "fill"},
    {.kind = GPC_CHUNK_OPS, .count = 3, .keys = keys, .op = GPC_OP_PUT, .values = values},
    {.kind = GPC_CHUNK_OPS, .flags = GPC_CHUNK_CONTINUES, .count = 1, .keys = keys + 3},
    {.kind = GPC_CHUNK_PHASE, .phase = "idle"},
    {.kind = GPC_CHUNK_PHASE, .phase = "run"},
    {.kind = GPC_CHUNK_OPS, .count = 8, .keys = keys, .ops = every_op, .lengths = lengths},
    {.kind = GPC_CHUNK_OPS, .count = 1, .keys = keys, .op = GPC_OP_ERASE},
};
#define SAMPLE_ITEMS                                                                        \
    " 5 0 4294967295 @fill | put:5=50 put:0=1 put:4294967295=2 find:7 @idle @run | find:5 " \
    "insert:0 put:4294967295 erase:7 next:9 previous:11 scan:13*100 pop:0 | erase:5"

static blob write_sample(gpc_compression compression)
{
    blob trace;
    gpc_writer_options options = {
        .type = GPC_U32, .origin = "a sample", .compression = compression};
    ck_assert_ok(write_chunks(sample, LENGTH(sample), options, THROUGH_FILE, &trace));
    return trace;
}

START_TEST(version_1_is_read_and_written)
{
    char *path = source_path("data/version-1.trace");
    blob kept = file_bytes(path);
    blob made = write_sample(GPC_COMPRESSION_NONE);
    check_example(&(example){kept, .keys = "u32" SAMPLE_ITEMS, .name = "misnamed.csv"});
    check_example(&(example){kept, .keys = "i64" SAMPLE_ITEMS, .type = GPC_I64});
    check_example(
        &(example){kept, .error = "key 3, the u32 4294967295, does not", .type = GPC_I32});
    ck_assert_uint_eq(made.size, kept.size);
    ck_assert_mem_eq(made.data, kept.data, kept.size);
    free(made.data);
    free(kept.data);
    free(path);
}
END_TEST

static void check_refused(blob input, const char *what, size_t where)
{
    transcript read = transcribe(&input, 1, "in", (gpc_reader_options){0}, (medium)(where % 2));
    ck_assert_msg(read.status == GPC_ERR_FORMAT && *read.text, "%s at %zu gave \"%s\"", what, where,
                  read.text);
    transcript_free(&read);
}

START_TEST(any_cut_is_refused)
{
    blob trace = write_sample((gpc_compression)_i);
    for (size_t size = 0; size < trace.size; size++)
        check_refused((blob){trace.data, size}, "a cut", size);
    free(trace.data);
}
END_TEST

START_TEST(any_flipped_bit_is_refused)
{
    blob trace = write_sample(GPC_COMPRESSION_NONE);
    unsigned char *data = (unsigned char *)trace.data;
    for (size_t bit = 0; bit < 8 * trace.size; bit++) {
        data[bit / 8] ^= (unsigned char)(1U << bit % 8);
        check_refused(trace, "a flipped bit", bit);
        data[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    free(trace.data);
}
END_TEST

START_TEST(traces_concatenate)
{
    blob trace = write_sample((gpc_compression)_i);
    char *twice = test_allocate(2, trace.size);
    memcpy(twice, trace.data, trace.size);
    memcpy(twice + trace.size, trace.data, trace.size);
    check_example(&(example){{twice, 2 * trace.size}, .keys = "u32" SAMPLE_ITEMS SAMPLE_ITEMS});
    for (size_t size = trace.size + 1; size < trace.size + 12; size++)
        check_refused((blob){twice, size}, "a cut", size);
    memset(twice + trace.size, '7', trace.size);
    check_refused((blob){twice, 2 * trace.size}, "trailing text", trace.size);
    free(twice);
    free(trace.data);
}
END_TEST

/* Where the sample's blocks start. */
enum { HEADER_AT = 8, KEYS_AT = 48, FILL_AT = 80, PUTS_AT = 104, FIND_AT = 144, IDLE_AT = 168 };

START_TEST(a_lost_block_is_noticed)
{
    blob trace = write_sample(GPC_COMPRESSION_NONE);
    memmove(trace.data + FIND_AT, trace.data + IDLE_AT, trace.size - IDLE_AT);
    trace.size -= IDLE_AT - FIND_AT;
    check_example(&(example){trace, .error = "damaged at byte 144: a block's checksum is wrong"});
    free(trace.data);
}
END_TEST

/* Changes with their checksums made right again, as another program's writer would leave them. */
static const struct {
    size_t offset;
    unsigned char byte;
    const char *error;
} forgeries[] = {
    {HEADER_AT + 8, 2, "is of version 2"},
    {HEADER_AT + 12, 7, "its header is malformed"},
    {HEADER_AT + 16, 1, "another number of keys"},
    {HEADER_AT + 23, 0x10, "claims 1152921504606846976 keys"},
    {KEYS_AT, 9, "unknown kind"},
    {KEYS_AT, 0x80, "another number of keys"},
    {KEYS_AT + 4, 11, "a block is malformed"},
    {KEYS_AT + 7, 0x7f, "larger than the limit"},
    {FILL_AT, 0x80, "lack their phase"},
    {FILL_AT + 8, '=', "a phase's name is malformed"},
    {PUTS_AT + 1, 3, "the start of their batch"},
    {PUTS_AT + 2, 8, "an operation is unknown"},
    {PUTS_AT + 2, GPC_OP_SCAN, "a scan lacks its length"},
};

START_TEST(malformed_blocks_are_refused)
{
    blob trace = write_sample(GPC_COMPRESSION_NONE);
    trace.data[forgeries[_i].offset] = (char)forgeries[_i].byte;
    fuzz_seal(trace);
    check_example(&(example){trace, .error = forgeries[_i].error});
    free(trace.data);
}
END_TEST

START_TEST(blocks_ignore_how_chunks_were_cut)
{
    enum { COUNT = 200000, CUT = 70001 };
    uint64_t *many = test_allocate(COUNT, sizeof *many);
    const gpc_chunk phase = {.kind = GPC_CHUNK_PHASE, .phase = "run"};
    const gpc_chunk whole[] = {phase, {.kind = GPC_CHUNK_OPS, .count = COUNT, .keys = many}};
    const gpc_chunk cut[] = {
        phase,
        {.kind = GPC_CHUNK_OPS, .count = CUT, .keys = many},
        {.kind = GPC_CHUNK_OPS, .flags = GPC_CHUNK_CONTINUES, .count = COUNT - CUT, .keys = many},
    };
    blob first;
    blob second;
    gpc_writer_options options = {.type = GPC_U64};
    ck_assert_ok(write_chunks(whole, LENGTH(whole), options, THROUGH_FILE, &first));
    ck_assert_ok(write_chunks(cut, LENGTH(cut), options, THROUGH_PIPE, &second));
    ck_assert(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    ck_assert_uint_lt(first.size, COUNT * sizeof *many + 200);

    transcript read = transcribe(&first, 1, "in", (gpc_reader_options){0}, THROUGH_PIPE);
    ck_assert_uint_eq(strlen(read.text), strlen("u64 @run |") + COUNT * strlen(" find:0"));
    transcript_free(&read);
    free(first.data);
    free(second.data);
    free(many);
}
END_TEST

TCase *native_tests(void)
{
    TCase *tests = tcase_create("native");
    tcase_add_test(tests, version_1_is_read_and_written);
    tcase_add_loop_test(tests, any_cut_is_refused, 0, GPC_COMPRESSION_ZSTD + 1);
    tcase_add_test(tests, any_flipped_bit_is_refused);
    tcase_add_loop_test(tests, traces_concatenate, 0, GPC_COMPRESSION_ZSTD + 1);
    tcase_add_test(tests, a_lost_block_is_noticed);
    tcase_add_loop_test(tests, malformed_blocks_are_refused, 0, (int)LENGTH(forgeries));
    tcase_add_test(tests, blocks_ignore_how_chunks_were_cut);
    return tests;
}
