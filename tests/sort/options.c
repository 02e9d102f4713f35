/* Every option of the sort, alone and together, on hostile keys and by each method. */
#include "config.h"

#include "oracle.h"

#include <gpucore/detail/portable.h>
#include <stdlib.h>
#include <string.h>

enum { TYPES = 6, METHODS = 3 };

static bool on_gpu(void)
{
    return test_device_kind == GPC_DEVICE_GPU;
}

static uint64_t below(uint64_t *random, uint64_t bound)
{
    return test_random(random) % bound;
}

static gpc_sort_column random_column(uint64_t *random)
{
    gpc_sort_column column = {(gpc_key_type)(GPC_U32 + below(random, TYPES)),
                              .descending = (int)below(random, 2)};
    if (column.type != GPC_F32 && column.type != GPC_F64 && below(random, 3) == 0)
        column.bits = 1 + (unsigned)below(random, 8 * gpc_key_bytes(column.type) - 1);
    return column;
}

static uint64_t bits_of(gpc_sort_column column)
{
    return column.bits ? column.bits : 8 * gpc_key_bytes(column.type);
}

/* One stretch, with any keys, values and placing. Counts are spread over the powers of two. */
static scene random_scene(uint64_t *random, unsigned most_count_bits)
{
    const gpc_sort_column first = random_column(random);
    scene s = {first.type, .options = {.descending = first.descending, .bits = first.bits}};
    s.options.method = (gpc_sort_method)below(random, METHODS);
    s.options.value_bytes = 4 * (unsigned)below(random, 3);
    s.options.indices = s.options.value_bytes && below(random, 2);
    s.options.floats = (gpc_float_order)below(random, 2);
    uint64_t bits = bits_of(first);
    for (uint64_t c = 0, ties = below(random, 2) ? below(random, 4) : 0; c < ties; c++) {
        gpc_sort_column next = random_column(random);
        bits += bits_of(next);
        if (bits <= 128)
            s.options.ties[c] = next;
    }
    s.pattern = (key_pattern)below(random, KEY_PATTERNS);
    s.count = below(random, UINT64_C(2) << below(random, most_count_bits));
    s.spare = below(random, 3) == 0 ? 1 + below(random, 4 * s.count + 1) : 0;
    s.in_place = below(random, 2);
    s.without_keys = s.options.indices && below(random, 2);
    s.on_host = below(random, 6) == 0;
    s.own_scratch = below(random, 3) == 0;
    return s;
}

static void check_random_scenes(uint64_t seed, void (*adapt)(scene *s, uint64_t *random))
{
    for (int round = 0; round < (on_gpu() ? 60 : 40); round++) {
        scene s = random_scene(&seed, on_gpu() ? 19 : 17);
        adapt(&s, &seed);
        check_scene(&s);
    }
}

static void as_it_is(scene *s, uint64_t *random) /* NOLINT(readability-non-const-parameter) */
{
    (void)s, (void)random;
}

static void in_rows(scene *s, uint64_t *random)
{
    s->row_length = 1 + below(random, UINT64_C(2) << below(random, 15));
    s->count += s->row_length - s->count % s->row_length;
    s->spare -= s->spare % s->row_length;
    s->top = below(random, 3) == 0 ? 1 + below(random, s->row_length + 1) : 0;
}

static void in_segments(scene *s, uint64_t *random)
{
    s->max_segment = 1 + below(random, UINT64_C(4) << below(random, 17));
}

static void the_top(scene *s, uint64_t *random)
{
    s->count += below(random, 2) << 15;
    s->top = 1 + (below(random, s->count + 2) >> below(random, 12));
}

static void the_unique(scene *s, uint64_t *random) /* NOLINT(readability-non-const-parameter) */
{
    (void)random;
    s->unique = true;
}

START_TEST(random_options)
{
    static void (*const kinds[])(scene *, uint64_t *) = {as_it_is, in_rows, in_segments, the_top,
                                                         the_unique};
    check_random_scenes((uint64_t)_i, kinds[_i % 5]);
}
END_TEST

/* Enough for two levels on a GPU, with each width of key and value. */
START_TEST(stable_on_every_pattern)
{
    scene s = {_i % 2 ? GPC_F64 : GPC_F32, .pattern = (key_pattern)_i,
               .count = on_gpu() ? 1600000 : 40000};
    s.options = (gpc_sorter_options){.method = GPC_SORT_LEARNED, .value_bytes = 4, .indices = 1};
    check_scene(&s);
    s.type = _i % 2 ? GPC_I32 : GPC_U64;
    s.count /= 2;
    s.options = (gpc_sorter_options){.method = GPC_SORT_LEARNED, .value_bytes = 8, .descending = 1};
    check_scene(&s);
    s.options.value_bytes = (unsigned)_i / 2 % 2 * 4;
    s.options.ties[0].type = GPC_I64;
    check_scene(&s);
}
END_TEST

/* Such a model leaves all keys to one cell, which a GPU sorts in chunks. */
START_TEST(stable_under_the_worst_model)
{
    scene s = {_i % 2 ? GPC_I64 : GPC_F32, .pattern = _i < 3 ? KEYS_MANY_REPEATS : KEYS_LOGARITHMIC,
               .in_place = _i % 2};
    s.options =
        (gpc_sorter_options){.method = GPC_SORT_LEARNED, .value_bytes = 4 * ((unsigned)_i % 3)};
    gpc_cdf *model = NULL;
    ck_assert_ok(gpc_cdf_create(test_device, s.type, NULL, &model));
    ck_assert_ok(gpc_cdf_fit(model, (uint64_t[]){0}, 1, NULL));
    s.model = model;
    for (s.count = 9000; s.count < (on_gpu() ? 700000 : 90000); s.count = s.count * 2 + 1)
        check_scene(&s);
    gpc_cdf_destroy(model);
}
END_TEST

/* The sample takes one key from each stretch of 16, and the few that it finds are the least. */
START_TEST(top_k_survives_a_threshold_that_is_too_low)
{
    enum { COUNT = 1 << 16, K = 5000 };
    gpc_sorter_options options = {.struct_size = sizeof options, .value_bytes = 4, .indices = 1};
    gpc_cdf_options sampling = {.struct_size = sizeof sampling};
    uint32_t *keys = test_allocate(COUNT, sizeof *keys);
    uint32_t *found = test_allocate(COUNT, sizeof *found);
    gpc_cdf *model = NULL;
    gpc_sorter *sorter = NULL;
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i;
    /* A model with the same seed draws the same positions. */
    ck_assert_ok(gpc_cdf_create(test_device, GPC_U32, &sampling, &model));
    ck_assert_ok(gpc_cdf_fit(model, keys, COUNT, NULL));
    ck_assert_ok(gpc_cdf_quantiles(model, found, GPC_CDF_DEFAULT_SAMPLE, NULL));
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = COUNT + i;
    for (uint32_t i = 0; i < GPC_CDF_DEFAULT_SAMPLE; i++)
        keys[found[i]] = i;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_U32, &options, &sorter));
    ck_assert_ok(gpc_top_k(sorter, keys, COUNT, K, NULL, found, NULL));
    uint32_t position = 0;
    for (uint32_t i = 0; i < K; i++) {
        while (i >= GPC_CDF_DEFAULT_SAMPLE && keys[position] < COUNT)
            position++;
        ck_assert_uint_eq(keys[found[i]], i < GPC_CDF_DEFAULT_SAMPLE ? i : keys[position++]);
    }
    gpc_sorter_destroy(sorter);
    gpc_cdf_destroy(model);
    free(keys);
    free(found);
}
END_TEST

START_TEST(short_forms)
{
    const float keys[] = {2, -0.0F, 2, 0, -7};
    gpc_sorter_options options = {.struct_size = sizeof options, .floats = GPC_FLOATS_AS_NUMPY};
    gpc_sorter *sorter = NULL;
    float results[5] = {0};
    uint64_t numbers[5] = {0};
    uint64_t distinct = 9;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_F32, &options, &sorter));
    ck_assert_ok(gpc_unique(sorter, NULL, 0, NULL, NULL, &distinct, NULL));
    ck_assert_uint_eq(distinct, 0);
    ck_assert_ok(gpc_unique(sorter, keys, 5, results, numbers, &distinct, NULL));
    ck_assert_uint_eq(distinct, 3);
    ck_assert_mem_eq(results, ((float[]){-7, -0.0F, 2, 0, 0}), sizeof results);
    ck_assert_mem_eq(numbers, ((uint64_t[]){1, 2, 2, 0, 0}), sizeof numbers);
    gpc_sorter_destroy(sorter);
    options.value_bytes = 8;
    options.indices = options.descending = options.stable = 1;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_F32, &options, &sorter));
    ck_assert_ok(gpc_argsort(sorter, keys, 5, numbers, NULL));
    ck_assert_mem_eq(numbers, ((uint64_t[]){0, 2, 1, 3, 4}), sizeof numbers);
    ck_assert_ok(gpc_top_k(sorter, keys, 5, 0, NULL, NULL, NULL));
    ck_assert_ok(gpc_top_k(sorter, keys + 1, 4, 2, results, numbers, NULL));
    ck_assert_mem_eq(numbers, ((uint64_t[]){1, 0, 1, 3, 4}), sizeof numbers);
    gpc_sorter_destroy(sorter);
}
END_TEST

START_TEST(bad_options)
{
    static const struct {
        gpc_sorter_options options;
        gpc_status status;
    } cases[] = {{{.bits = 64}, GPC_ERR_ARGUMENT},
                 {{.indices = 1}, GPC_ERR_ARGUMENT},
                 {{.floats = (gpc_float_order)2}, GPC_ERR_ARGUMENT},
                 {{.ties = {{.type = GPC_F32, .bits = 8}}}, GPC_ERR_ARGUMENT},
                 {{.ties = {[1] = {.type = GPC_U32}}}, GPC_ERR_ARGUMENT},
                 {{.ties = {{.type = GPC_U64}, {.type = GPC_U32, .bits = 1}}}, GPC_ERR_LIMIT}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gpc_sorter_options options = cases[i].options;
        gpc_sorter *sorter = NULL;
        options.struct_size = sizeof options;
        ck_assert_status(gpc_sorter_create(test_device, GPC_I64, &options, &sorter),
                         cases[i].status);
    }
}
END_TEST

/* Words of one array on the device: the keys, their output, and then a scratch. */
enum { KEYS = 8, WORDS = 64 };

static void assert_refused(gpc_sorter *sorter, gpc_sort_batch batch, gpc_status status,
                           gpc_status on_device)
{
    uint64_t before[WORDS];
    uint64_t after[WORDS];
    gpc_status *told = batch.status = test_upload(&(gpc_status){GPC_END}, sizeof *told);
    ck_assert_ok(gpc_device_copy(test_device, before, batch.keys[0], sizeof before, NULL));
    ck_assert_status(gpc_sort(sorter, &batch, NULL), status);
    ck_assert_ok(gpc_device_copy(test_device, after, batch.keys[0], sizeof after, NULL));
    ck_assert_ok(gpc_device_copy(test_device, &status, told, sizeof status, NULL));
    ck_assert_mem_eq(before, after, sizeof before);
    ck_assert_status(status, on_device);
    gpc_device_free(test_device, told);
}

START_TEST(bad_batches_write_nothing)
{
    static const uint64_t offsets[][4] = {
        {0, 5, 3, 8}, {1, 3, 5, 8}, {0, 3, 5, 9}, {0, UINT64_MAX, 5, 8}};
    uint64_t *host = make_keys(GPC_U64, KEYS_REVERSED, WORDS);
    uint64_t *words = test_upload(host, WORDS * sizeof *host);
    uint64_t *bad = test_upload(offsets, sizeof offsets);
    gpc_sorter *sorter = NULL;
    ck_assert_ok(gpc_sorter_create(test_device, GPC_U64, NULL, &sorter));
    const gpc_sort_batch sound = {sizeof sound, KEYS, .keys = {words},
                                  .sorted_keys = {words + KEYS}};
    gpc_sort_batch batch = sound;
    batch.sorted_keys[0] = words + KEYS - 1;
    assert_refused(sorter, batch, GPC_ERR_ARGUMENT, GPC_END);
    batch = sound;
    batch.row_length = 3;
    assert_refused(sorter, batch, GPC_ERR_ARGUMENT, GPC_END);
    batch = sound;
    batch.scratch = words + WORDS / 2;
    batch.scratch_bytes = WORDS / 2 * sizeof *words;
    assert_refused(sorter, batch, GPC_ERR_LIMIT, GPC_END);
    batch.scratch = words;
    assert_refused(sorter, batch, GPC_ERR_ARGUMENT, GPC_END);

    /* What only a GPU can read, it must refuse itself. */
    const gpc_status returned = on_gpu() ? GPC_OK : GPC_ERR_ARGUMENT;
    const gpc_status told = on_gpu() ? GPC_ERR_ARGUMENT : GPC_END;
    batch = sound;
    batch.segments = 3;
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        batch.offsets = offsets[i];
        assert_refused(sorter, batch, GPC_ERR_ARGUMENT, GPC_END);
        batch.offsets = bad + 4 * i;
        assert_refused(sorter, batch, returned, told);
    }
    batch = sound;
    batch.live_count = bad + 11; /* 9 */
    assert_refused(sorter, batch, returned, told);
    batch.live_count = bad + 1; /* 5 */
    batch.row_length = 2;
    assert_refused(sorter, batch, returned, told);
    gpc_sorter_destroy(sorter);
    gpc_device_free(test_device, words);
    gpc_device_free(test_device, bad);
    free(host);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("options");
    test_add(suite, short_forms);
    test_add(suite, bad_options);
    test_add(suite, bad_batches_write_nothing);
    test_add_loop(suite, random_options, 20);
    test_add_loop(suite, stable_on_every_pattern, KEY_PATTERNS);
    test_add_loop(suite, stable_under_the_worst_model, 6);
    test_add(suite, top_k_survives_a_threshold_that_is_too_low);
    return suite;
}
