#include "oracle.h"

#include <gpucore/detail/portable.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUES = GPC_SORT_MAX_COLUMNS, REPEATS, ARRAYS };
enum { UNTOUCHED = 0xa5 };

typedef struct table {
    const scene *scene;
    gpc_sort_column columns[GPC_SORT_MAX_COLUMNS];
    uint64_t limit;
    size_t bytes[ARRAYS]; /* of an element; 0 if there is no such array */
    void *inputs[ARRAYS];
    void *wanted[ARRAYS];
    uint64_t *offsets;
    uint64_t segments;
    uint64_t results;
} table;

static void *make_column(gpc_sort_column column, key_pattern pattern, uint64_t count)
{
    size_t bytes = gpc_key_bytes(column.type);
    void *keys = make_keys(column.type, pattern, count);
    for (uint64_t i = 0; column.bits && i < count; i++)
        gpci_set_word(keys, bytes, i,
                      gpci_word_at(keys, bytes, i) & UINT64_MAX >> (64 - column.bits));
    return keys;
}

static void cut_segments(table *t)
{
    const scene *s = t->scene;
    uint64_t random = s->count;
    t->offsets = test_allocate(4 * s->count + 9, sizeof *t->offsets);
    for (uint64_t end = 0; end < s->count; t->offsets[++t->segments] = end) {
        uint64_t length = s->row_length ? s->row_length : s->count;
        if (s->max_segment) {
            length = test_random(&random) % (s->max_segment + 1);
            length >>= test_random(&random) % (gpci_log2(s->max_segment) + 1);
        }
        end = gpci_min(end + length + (t->segments >= 3 * s->count), s->count);
    }
}

static table make_table(const scene *s)
{
    table t = {
        s, {{s->type, s->options.descending, s->options.bits}}, .limit = s->count + s->spare};
    memcpy(t.columns + 1, s->options.ties, sizeof s->options.ties);
    for (unsigned c = 0; c < GPC_SORT_MAX_COLUMNS && t.columns[c].type; c++) {
        t.bytes[c] = gpc_key_bytes(t.columns[c].type);
        t.inputs[c] = make_column(t.columns[c], (s->pattern + c) % KEY_PATTERNS, t.limit);
    }
    t.bytes[VALUES] = s->options.value_bytes;
    t.bytes[REPEATS] = s->unique ? sizeof(uint64_t) : 0;
    if (t.bytes[VALUES] && !s->options.indices)
        t.inputs[VALUES] =
            make_keys(t.bytes[VALUES] == 4 ? GPC_U32 : GPC_U64, KEYS_UNIFORM, t.limit + 1);
    for (size_t a = 0; a < ARRAYS; a++) {
        t.wanted[a] = memset(test_allocate(t.limit, 8), UNTOUCHED, t.limit * 8);
        if (s->in_place && t.inputs[a])
            memcpy(t.wanted[a], t.inputs[a], t.limit * t.bytes[a]);
    }
    cut_segments(&t);
    return t;
}

static int compare_items(const table *t, uint64_t a, uint64_t b)
{
    for (unsigned c = 0; c < GPC_SORT_MAX_COLUMNS && t->bytes[c]; c++) {
        int order = compare_in_order(t->columns[c].type, t->scene->options.floats,
                                     gpci_word_at(t->inputs[c], t->bytes[c], a),
                                     gpci_word_at(t->inputs[c], t->bytes[c], b));
        if (order != 0)
            return t->columns[c].descending ? -order : order;
    }
    return 0;
}

static int compare_stably(const void *left, const void *right, void *context)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    int order = compare_items(context, a, b);
    return order ? order : (a > b) - (a < b);
}

static void expect(table *t, uint64_t position)
{
    const scene *s = t->scene;
    for (size_t a = s->without_keys ? VALUES : 0; a <= VALUES; a++)
        if (t->bytes[a])
            gpci_set_word(t->wanted[a], t->bytes[a], t->results,
                          t->inputs[a]    ? gpci_word_at(t->inputs[a], t->bytes[a], position)
                          : s->row_length ? position % s->row_length
                                          : position);
    if (s->unique)
        ((uint64_t *)t->wanted[REPEATS])[t->results] = 1;
    t->results++;
}

static void solve(table *t)
{
    const scene *s = t->scene;
    uint64_t *order = test_allocate(s->count, sizeof *order);
    for (uint64_t i = 0; i < s->count; i++)
        order[i] = i;
    for (uint64_t segment = 0; segment < t->segments; segment++) {
        uint64_t *own = order + t->offsets[segment];
        uint64_t count = t->offsets[segment + 1] - t->offsets[segment];
        qsort_r(own, count, sizeof *own, compare_stably, t);
        for (uint64_t i = 0; i < count && (!s->top || i < s->top); i++) {
            if (s->unique && i > 0 && compare_items(t, own[i - 1], own[i]) == 0)
                ((uint64_t *)t->wanted[REPEATS])[t->results - 1]++;
            else
                expect(t, own[i]);
        }
    }
    free(order);
}

static void *place(const scene *s, const void *host, uint64_t bytes)
{
    return s->on_host ? memcpy(test_allocate(bytes, 1), host, bytes) : test_upload(host, bytes);
}

static void discard(const scene *s, void *array)
{
    if (s->on_host)
        free(array);
    else
        gpc_device_free(test_device, array);
}

static void assert_array(const table *t, size_t a, const void *array, const void *wanted)
{
    const scene *s = t->scene;
    void *got = test_allocate(t->limit, t->bytes[a]);
    ck_assert_ok(gpc_device_copy(test_device, got, array, t->limit * t->bytes[a], NULL));
    for (uint64_t i = 0; i < t->limit; i++)
        if (gpci_word_at(got, t->bytes[a], i) != gpci_word_at(wanted, t->bytes[a], i))
            ck_abort_msg("array %zu is wrong at %lu of %lu %s keys: pattern %d, method %d, %u-byte "
                         "values, rows %lu, segments %lu, top %lu",
                         a, i, s->count, gpc_key_type_name(s->type), s->pattern, s->options.method,
                         s->options.value_bytes, s->row_length, s->max_segment, s->top);
    free(got);
}

static void sort(const table *t, gpc_sort_batch batch)
{
    const scene *s = t->scene;
    gpc_sorter_options options = s->options;
    gpc_sorter_stats stats = {.struct_size = sizeof stats};
    gpc_sorter *sorter = NULL;
    uint64_t estimate = 0;
    options.struct_size = sizeof options;
    options.stable = 1;
    options.selects = s->top || s->unique;
    ck_assert_ok(gpc_sorter_estimate(test_device, s->type, &options, t->limit, &estimate));
    ck_assert_ok(gpc_sorter_create(test_device, s->type, &options, &sorter));
    if (s->own_scratch)
        ck_assert_ok(
            gpc_device_allocate(test_device, batch.scratch_bytes = estimate, &batch.scratch));
    else
        ck_assert_ok(gpc_sorter_reserve(sorter, t->limit, NULL));
    ck_assert_ok(gpc_sorter_set_model(sorter, s->model, NULL));
    ck_assert_ok(gpc_sort(sorter, &batch, NULL));
    ck_assert_ok(gpc_sorter_describe(sorter, &stats));
    ck_assert(s->on_host || s->model || stats.peak_bytes == (s->own_scratch ? 0 : estimate));
    if (options.method == GPC_SORT_LEARNED && !s->row_length && !s->max_segment && s->count > 0)
        ck_assert_str_eq(stats.method_name, "learned");
    gpc_device_free(test_device, batch.scratch);
    gpc_sorter_destroy(sorter);
}

/* The words that a batch reads and writes beside its arrays. */
typedef struct words {
    uint64_t live_count;
    uint64_t distinct;
    gpc_status status;
} words;

void check_scene(const scene *s)
{
    table t = make_table(s);
    void *in[ARRAYS] = {0};
    void *out[ARRAYS] = {0};
    for (size_t a = 0; a < ARRAYS; a++) {
        in[a] = t.inputs[a] ? place(s, t.inputs[a], t.limit * t.bytes[a]) : NULL;
        if (t.bytes[a] && (a >= VALUES || !s->without_keys))
            out[a] = s->in_place && in[a] ? in[a] : place(s, t.wanted[a], t.limit * t.bytes[a]);
    }
    words seen = {s->count, UINT64_MAX, GPC_END};
    words *shared = test_upload(&seen, sizeof seen);
    gpc_sort_batch batch = {.struct_size = sizeof batch,
                            .count = t.limit,
                            .live_count = s->spare && !s->max_segment ? &shared->live_count : NULL,
                            .values = in[VALUES],
                            .sorted_values = out[VALUES],
                            .row_length = s->row_length,
                            .offsets = s->max_segment ? test_upload(t.offsets, 8 * (t.segments + 1))
                                                      : NULL,
                            .segments = s->max_segment ? t.segments : 0,
                            .top = s->top,
                            .distinct = s->unique ? &shared->distinct : NULL,
                            .repeats = out[REPEATS],
                            .status = &shared->status};
    memcpy((void *)batch.keys, (void *)in, sizeof batch.keys);
    memcpy((void *)batch.sorted_keys, (void *)out, sizeof batch.sorted_keys);
    sort(&t, batch);
    solve(&t);
    ck_assert_ok(gpc_device_copy(test_device, &seen, shared, sizeof seen, NULL));
    ck_assert_ok(seen.status);
    ck_assert_uint_eq(seen.distinct, s->unique ? t.results : UINT64_MAX);
    for (size_t a = 0; a < ARRAYS; a++) {
        if (out[a])
            assert_array(&t, a, out[a], t.wanted[a]);
        if (in[a] && in[a] != out[a]) {
            assert_array(&t, a, in[a], t.inputs[a]);
            discard(s, in[a]);
        }
        discard(s, out[a]);
        free(t.inputs[a]);
        free(t.wanted[a]);
    }
    gpc_device_free(test_device, shared);
    gpc_device_free(test_device, (void *)batch.offsets);
    free(t.offsets);
}
