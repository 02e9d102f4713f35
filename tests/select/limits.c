/* What selection promises beside its results: little scratch, no wait, and no limit at 2^32. */
#include "config.h"

#include "../harness.h"

#if HAVE_CUDA
#include "../graphs/capture.h"
#endif

#include <string.h>

typedef struct account {
    uint64_t held;
    uint64_t peak;
} account;

static void *allocate(void *context, size_t bytes, gpc_stream stream)
{
    (void)stream;
    account *books = context;
    void *memory = NULL;
    ck_assert_ok(gpc_device_allocate(test_device, bytes, &memory));
    books->peak = gpci_max(books->peak, books->held += bytes);
    return memory;
}

static void release(void *context, void *memory, size_t bytes, gpc_stream stream)
{
    (void)stream;
    ((account *)context)->held -= bytes;
    gpc_device_free(test_device, memory);
}

static gpc_column random_column(gpc_type type, uint64_t length, uint64_t seed)
{
    const uint64_t bytes = length * gpc_type_bytes(type);
    uint64_t *words = test_allocate(bytes / 8, 8);
    for (uint64_t i = 0; i <= bytes / 8; i++)
        words[i] = test_random(&seed);
    const gpc_column column = {type, test_upload(words, bytes), .length = length};
    free(words);
    return column;
}

static const double shares[] = {0.5, 0.9, 0.99};

START_TEST(scratch_is_an_eighth_of_the_input)
{
    static const gpc_type types[] = {GPC_U8, GPC_BF16, GPC_F32, GPC_I64};
    const uint64_t most = test_device_kind == GPC_DEVICE_GPU ? 1 << 27 : 1 << 22;
    for (uint64_t length = most; length > 10000; length /= 7) {
        account books = {0, 0};
        const gpc_context context = {test_device, NULL, {allocate, release, &books}};
        const gpc_column items = random_column(types[_i], length, 1);
        const gpc_column values = random_column(types[_i], length / 1000, 2);
        const gpc_column indices = random_column(GPC_I64, values.length, 3);
        const uint64_t limit = length * gpc_type_bytes(items.type) / 8 + (1 << 20);
        ck_assert_ok(gpc_quantiles(&context, &items, NULL, shares, 3, GPC_QUANTILE_LINEAR,
                                   GPC_NANS_OMIT,
                                   &(gpc_column){GPC_F64, indices.data, .length = 3}));
        ck_assert_uint_le(books.peak, limit);
        ck_assert_ok(gpc_select_top(&context, &items, NULL, values.length, &values, &indices));
        ck_assert_uint_le(books.peak, limit);
        gpc_column nullable = items;
        nullable.validity = items.data;
        ck_assert_ok(
            gpc_select_top(&context, &nullable, NULL, values.length / 10, NULL,
                           &(gpc_column){GPC_I64, indices.data, .length = values.length / 10}));
        ck_assert_uint_le(books.peak, limit);
        ck_assert_uint_eq(books.held, 0);
        gpc_device_free(test_device, items.data);
        gpc_device_free(test_device, values.data);
        gpc_device_free(test_device, indices.data);
    }
}
END_TEST

#if HAVE_CUDA

enum { LENGTH = 1 << 23, CALLS = 7, TOP = 5000, MANY = 300 };

/* Each call has its own stretch of `to`. */
static void call_all(const gpc_context *context, const gpc_column *items, char *to)
{
    gpc_column outputs[CALLS];
    const uint64_t lengths[CALLS] = {3, 50, TOP, 1, LENGTH, LENGTH, LENGTH};
    for (size_t i = 0; i < CALLS; i++)
        outputs[i] = (gpc_column){GPC_I32, to + i * LENGTH * 4, .length = lengths[i]};
    ck_assert_ok(gpc_quantiles(context, items, NULL, shares, 3, GPC_QUANTILE_LOWER, 0, outputs));
    ck_assert_ok(gpc_select_top(context, items, NULL, 50, NULL, &outputs[1]));
    ck_assert_ok(gpc_select_top(context, items, NULL, TOP, &outputs[2], NULL));
    ck_assert_ok(gpc_select_kth(context, items, NULL, 12345, NULL, &outputs[3]));
    ck_assert_ok(gpc_ranks(context, items, NULL, GPC_RANK_MIN, 0, &outputs[4]));
    ck_assert_ok(gpc_rolling_quantile(context, items, 99, 1, 0.5, GPC_QUANTILE_LOWER, &outputs[5]));
    ck_assert_ok(
        gpc_rolling_quantile(context, items, TOP, 1, 0.5, GPC_QUANTILE_LOWER, &outputs[6]));
}

START_TEST(a_graph_replays_on_new_items)
{
    const uint64_t bytes = (uint64_t)CALLS * LENGTH * 4;
    char *replayed = test_allocate(bytes, 1), *direct = test_allocate(bytes, 1);
    char *to = test_upload(replayed, bytes);
    const gpc_column items = random_column(GPC_I32, LENGTH, 1);
    const gpc_stream stream = begin_capture();
    call_all(&(gpc_context){test_device, stream, {0}}, &items, to);
    cudaGraphExec_t graph = end_capture(stream);
    for (uint64_t seed = 2; seed < 4; seed++) {
        const gpc_column fresh = random_column(GPC_I32, LENGTH, seed);
        ck_assert_ok(gpc_device_copy(test_device, items.data, fresh.data, LENGTH * 4, NULL));
        launch(graph);
        ck_assert_ok(gpc_device_copy(test_device, replayed, to, bytes, NULL));
        ck_assert_ok(gpc_device_fill(test_device, to, 0, bytes, NULL));
        call_all(&(gpc_context){.device = test_device}, &fresh, to);
        ck_assert_ok(gpc_device_copy(test_device, direct, to, bytes, NULL));
        ck_assert(memcmp(replayed, direct, bytes) == 0);
        gpc_device_free(test_device, fresh.data);
    }
    ck_assert_cuda(cudaGraphExecDestroy(graph));
    gpc_device_free(test_device, items.data);
    gpc_device_free(test_device, to);
    free(replayed);
    free(direct);
}
END_TEST

/* All bytes of the first 2^32 + 5 items are 1, and those of the rest are 2. */
START_TEST(more_than_2_to_the_32_items_work)
{
    const gpc_context context = {.device = test_device};
    const uint64_t ones = (UINT64_C(1) << 32) + 5, bytes = _i ? 4 : 1, one = _i ? 0x01010101 : 1;
    gpc_column items = {_i ? GPC_U32 : GPC_U8, .length = ones + TOP};
    gpc_device_info info = {.struct_size = sizeof info};
    ck_assert_ok(gpc_device_describe(test_device, &info));
    if (info.free_bytes < 2 * bytes * items.length)
        return;
    ck_assert_ok(gpc_device_allocate(test_device, bytes * items.length, &items.data));
    ck_assert_ok(gpc_device_fill(test_device, items.data, 1, bytes * ones, NULL));
    ck_assert_ok(
        gpc_device_fill(test_device, (char *)items.data + bytes * ones, 2, bytes * TOP, NULL));
    const double last = (double)(items.length - 1);
    const double around[] = {((double)ones - 0.5) / last, ((double)ones + 0.5) / last};
    double got[2];
    ck_assert_ok(gpc_quantiles(&context, &items, NULL, around, 2, GPC_QUANTILE_LOWER, 0,
                               &(gpc_column){GPC_F64, got, .length = 2}));
    ck_assert(got[0] == (double)one && got[1] == (double)(2 * one));
    double many[MANY], found[MANY];
    for (size_t i = 0; i < MANY; i++)
        many[i] = around[i % 3 == 0];
    ck_assert_ok(gpc_quantiles(&context, &items, NULL, many, MANY, GPC_QUANTILE_LOWER, 0,
                               &(gpc_column){GPC_F64, found, .length = MANY}));
    for (size_t i = 0; i < MANY; i++)
        ck_assert(found[i] == got[i % 3 == 0]);
    uint64_t indices[TOP];
    ck_assert_ok(gpc_select_kth(&context, &items, NULL, ones - 2, NULL,
                                &(gpc_column){GPC_U64, indices, .length = 1}));
    ck_assert_uint_eq(indices[0], ones - 2);
    items.descending = 1;
    for (uint64_t k = TOP / 100; k <= TOP; k *= 100) {
        ck_assert_ok(gpc_select_top(&context, &items, NULL, k, NULL,
                                    &(gpc_column){GPC_U64, indices, .length = k}));
        for (uint64_t i = 0; i < k; i++)
            ck_assert_uint_eq(indices[i], ones + i);
    }
    gpc_device_free(test_device, items.data);
}
END_TEST

enum { STRETCHES = 1025, STRETCH = (1 << 22) + 3 };

/* Stretch s holds s % 200, but for a greater item at its place s. */
static gpc_column make_stretches(void)
{
    gpc_column items = {GPC_U8, .length = (uint64_t)STRETCHES * STRETCH};
    ck_assert_ok(gpc_device_allocate(test_device, items.length, &items.data));
    for (uint64_t s = 0; s < STRETCHES; s++) {
        char *start = (char *)items.data + s * STRETCH;
        ck_assert_ok(gpc_device_fill(test_device, start, (uint8_t)(s % 200), STRETCH, NULL));
        ck_assert_ok(gpc_device_fill(test_device, start + s, (uint8_t)(s % 200 + 1), 1, NULL));
    }
    return items;
}

/* As rows, and by offsets with an empty segment at the end. */
START_TEST(segments_that_sort_go_past_2_to_the_32_items)
{
    const gpc_context context = {.device = test_device};
    gpc_device_info info = {.struct_size = sizeof info};
    ck_assert_ok(gpc_device_describe(test_device, &info));
    if (info.free_bytes < UINT64_C(40) << 30)
        return;
    gpc_column items = make_stretches(), ranks = {GPC_F32, .length = items.length};
    uint64_t offsets[STRETCHES + 2];
    for (uint64_t s = 0; s < STRETCHES + 2; s++)
        offsets[s] = gpci_min(s, STRETCHES) * STRETCH;
    const gpc_column starts = {GPC_U64, offsets, .length = STRETCHES + 2};
    const gpc_segments segments = {_i ? 0 : STRETCH, _i ? &starts : NULL};
    const uint64_t count = STRETCHES + (uint64_t)_i;
    uint8_t greatest[STRETCHES + 1], validity[STRETCHES / 8 + 1];
    int64_t places[STRETCHES + 1];
    ck_assert_ok(gpc_quantiles(&context, &items, &segments, (double[]){1}, 1, GPC_QUANTILE_LOWER, 0,
                               &(gpc_column){GPC_U8, greatest, count, .validity = validity}));
    ck_assert_ok(gpc_select_kth(&context, &items, &segments, STRETCH - 1, NULL,
                                &(gpc_column){GPC_I64, places, .length = count}));
    for (uint64_t s = 0; s < count; s++) {
        ck_assert_int_eq(validity[s / 8] >> s % 8 & 1, s < STRETCHES);
        ck_assert_uint_eq(greatest[s], s < STRETCHES ? s % 200 + 1 : 0);
        ck_assert_int_eq(places[s], s < STRETCHES ? (int64_t)s : -1);
    }
    ck_assert_ok(gpc_device_allocate(test_device, sizeof(float) * ranks.length, &ranks.data));
    ck_assert_ok(gpc_ranks(&context, &items, &segments, GPC_RANK_ORDINAL, 0, &ranks));
    for (uint64_t s = 0; s < STRETCHES; s += 64) {
        float got[2];
        ck_assert_ok(gpc_device_copy(test_device, got, (float *)ranks.data + s * STRETCH + s,
                                     sizeof got, NULL));
        ck_assert(got[0] == STRETCH && got[1] == (float)(s + 1));
    }
    ck_assert_int_eq(gpc_ranks(&context, &items, NULL, GPC_RANK_MIN, 0, &ranks), GPC_ERR_LIMIT);
    gpc_device_free(test_device, ranks.data);
    gpc_device_free(test_device, items.data);
}
END_TEST

#endif

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("limits");
    test_add_loop(suite, scratch_is_an_eighth_of_the_input, 4);
#if HAVE_CUDA
    if (gpu) {
        test_add(suite, a_graph_replays_on_new_items);
        test_add_loop(suite, more_than_2_to_the_32_items_work, 2);
        test_add_loop(suite, segments_that_sort_go_past_2_to_the_32_items, 2);
    }
#endif
    (void)gpu;
    return suite;
}
