/* Every written format reads back equal; misuse and failed allocations give a status. */
#include "suites.h"

#include <fcntl.h>
#include <gpucore/detail/portable.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const gpc_format writable[] = {GPC_FORMAT_TRACE, GPC_FORMAT_TEXT, GPC_FORMAT_SOSD,
                                      GPC_FORMAT_NPY, GPC_FORMAT_RAW};

/* The ends of every type, zeros and infinities, and then random bits other than NaNs. */
static void *hard_keys(gpc_key_type type, uint64_t count)
{
    size_t width = gpc_key_bytes(type);
    uint64_t top = UINT64_C(1) << (8 * width - 1);
    uint64_t infinity = width == 4 ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
    const uint64_t ends[] = {0, 1, top, top - 1, top | (top - 1), infinity, infinity - 1};
    void *keys = test_allocate(count, width);
    uint64_t seed = type;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = i < LENGTH(ends) ? ends[i] : test_random(&seed);
        bool nan = (type == GPC_F32 || type == GPC_F64) && (bits & (top - 1)) > infinity;
        gpci_set_word(keys, width, i, nan ? top | infinity : bits);
    }
    return keys;
}

static void check_reads_back(blob file, gpc_reader_options options, const gpc_chunk *wanted)
{
    int descriptor = memfd_create("keys", 0);
    ck_assert_int_eq(pwrite(descriptor, file.data, file.size, 0), (ssize_t)file.size);
    gpc_reader *reader = NULL;
    ck_assert_ok(gpc_reader_create(&options, &reader));
    ck_assert_msg(gpc_reader_open(reader, descriptor, "in") == GPC_OK, "%s",
                  gpc_reader_message(reader));
    size_t width = gpc_key_bytes(wanted->type);
    uint64_t done = 0;
    gpc_chunk chunk = {.struct_size = sizeof chunk};
    for (; gpc_reader_next(reader, &chunk) == GPC_OK; done += chunk.count) {
        ck_assert(chunk.type == wanted->type && done + chunk.count <= wanted->count);
        ck_assert(
            !memcmp(chunk.keys, (const char *)wanted->keys + done * width, chunk.count * width));
    }
    ck_assert_msg(gpc_reader_next(reader, &chunk) == GPC_END, "%s", gpc_reader_message(reader));
    ck_assert_uint_eq(done, wanted->count);
    gpc_reader_destroy(reader);
    close(descriptor);
}

static void round_trip(gpc_writer_options options, uint64_t count, medium through)
{
    void *keys = hard_keys(options.type, count);
    gpc_chunk chunk = {.count = count, .type = options.type, .keys = keys};
    blob file;
    ck_assert_ok(write_chunks(&chunk, 1, options, through, &file));
    bool typed = options.format == GPC_FORMAT_TRACE || options.format == GPC_FORMAT_NPY;
    check_reads_back(file,
                     (gpc_reader_options){
                         .struct_size = sizeof(gpc_reader_options),
                         .format = options.format == GPC_FORMAT_RAW || !count ? options.format : 0,
                         .type = typed ? GPC_KEY_NONE : options.type,
                     },
                     &chunk);
    free(file.data);
    free(keys);
}

START_TEST(formats_read_back_equal)
{
    static const uint64_t counts[] = {0, 1, 1000, 65537};
    for (gpc_key_type type = GPC_U32; type <= GPC_F64; type++) {
        for (unsigned i = 0; i < LENGTH(counts); i++) {
            gpc_writer_options options = {.format = writable[_i], .type = type};
            round_trip(options, counts[i], (medium)(type % 2));
            options.compression = (gpc_compression)((type + i) % 3);
            options.count = type > GPC_F32 ? counts[i] : 0;
            if (counts[i] <= 1000 || type == GPC_U32 || type == GPC_I64)
                round_trip(options, counts[i], THROUGH_FILE);
        }
    }
}
END_TEST

static void check_misuse(gpc_format format, const char *phase, gpc_chunk chunk)
{
    const gpc_chunk chunks[] = {{.kind = phase ? GPC_CHUNK_PHASE : GPC_CHUNK_KEYS, .phase = phase},
                                chunk};
    gpc_writer_options options = {.format = format, .type = GPC_F64, .count = 1};
    blob file;
    ck_assert_status(write_chunks(chunks, 2, options, THROUGH_FILE, &file), GPC_ERR_ARGUMENT);
    ck_assert_uint_eq(file.size, 0);
    free(file.data);
}

START_TEST(misuse_is_refused)
{
    const double keys[] = {1, 2, NAN};
    const gpc_chunk key = {.count = 1, .keys = keys};
    gpc_chunk op = {.kind = GPC_CHUNK_OPS, .count = 1, .keys = keys};
    check_misuse(GPC_FORMAT_CSV, NULL, key);
    check_misuse(GPC_FORMAT_TRACE, "two words", key);
    check_misuse(GPC_FORMAT_TRACE, NULL, op);
    check_misuse(GPC_FORMAT_TEXT, "run", op);
    check_misuse(GPC_FORMAT_NPY, NULL, (gpc_chunk){.count = 2, .keys = keys});
    check_misuse(GPC_FORMAT_RAW, NULL, (gpc_chunk){.count = 1, .keys = keys + 2});
    check_misuse(GPC_FORMAT_RAW, NULL, (gpc_chunk){.count = 1, .keys = keys, .type = GPC_U64});
    check_misuse(GPC_FORMAT_RAW, NULL, (gpc_chunk){.count = 1});
    op.op = GPC_OP_SCAN;
    check_misuse(GPC_FORMAT_TRACE, "run", op);
    op.ops = (const uint8_t[]){GPC_OP_POP + 1};
    check_misuse(GPC_FORMAT_TRACE, "run", op);
}
END_TEST

START_TEST(system_errors_are_told)
{
    int full = open("/dev/full", O_WRONLY);
    gpc_writer *writer = NULL;
    ck_assert_ok(gpc_writer_create(
        &(gpc_writer_options){.struct_size = sizeof(gpc_writer_options), .type = GPC_U32},
        &writer));
    ck_assert_ok(gpc_writer_open(writer, full, "out"));
    ck_assert_status(gpc_writer_finish(writer), GPC_ERR_IO);
    ck_assert_status(gpc_writer_finish(writer), GPC_ERR_IO);
    ck_assert_str_eq(gpc_writer_message(writer), "out: cannot write: No space left on device");
    gpc_writer_destroy(writer);

    gpc_reader *reader = NULL;
    gpc_chunk chunk = {.struct_size = sizeof chunk};
    ck_assert_ok(gpc_reader_create(NULL, &reader));
    ck_assert_status(gpc_reader_next(reader, &chunk), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_reader_open(reader, full, "in"), GPC_ERR_IO);
    ck_assert_status(gpc_reader_next(reader, &chunk), GPC_ERR_IO);
    gpc_reader_destroy(reader);
    close(full);
}
END_TEST

/* SOSD through a pipe makes both sides grow their buffers. */
START_TEST(each_allocation_may_fail)
{
    enum { COUNT = 300000 };
    gpc_chunk chunk = {.count = COUNT, .keys = test_allocate(COUNT, sizeof(uint32_t))};
    test_faults faults = {0};
    gpc_writer_options writing = {.format = _i % 2 ? GPC_FORMAT_SOSD : GPC_FORMAT_TRACE,
                                  .type = GPC_U32,
                                  .compression = (gpc_compression)(_i / 2),
                                  .allocator = test_faulty_host_allocator(&faults)};
    for (int64_t turn = 0; faults.countdown < 0 || turn == 0; turn++) {
        faults.countdown = turn;
        blob file;
        gpc_status status = write_chunks(&chunk, 1, writing, THROUGH_PIPE, &file);
        if (status == GPC_OK) {
            transcript read = transcribe(
                &file, 1, "in", (gpc_reader_options){.allocator = writing.allocator}, THROUGH_PIPE);
            status = read.status;
            transcript_free(&read);
        }
        ck_assert_status(status, faults.countdown < 0 ? GPC_ERR_HOST_MEMORY : GPC_END);
        ck_assert_int_eq(faults.live, 0);
        free(file.data);
    }
    free((void *)chunk.keys);
}
END_TEST

TCase *writer_tests(void)
{
    TCase *tests = tcase_create("writers");
    tcase_add_loop_test(tests, formats_read_back_equal, 0, (int)LENGTH(writable));
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_test(tests, system_errors_are_told);
    tcase_add_loop_test(tests, each_allocation_may_fail, 0, 6);
    return tests;
}
