#include "model.h"

#include <gpucore/key_code.h>
#include <stdlib.h>
#include <string.h>

/* Check's own assertions log each success, which is too slow for millions. */
#define EXPECT(got, wanted)                        \
    do {                                           \
        if ((uint64_t)(got) != (uint64_t)(wanted)) \
            ck_assert_uint_eq(got, wanted);        \
    } while (0)

enum { SCAN_LIMIT = 23 };

void twin_open_with(twin *t, gpc_device *device, gpc_key_type type, gpc_skiplist_options options)
{
    options.struct_size = sizeof options;
    *t = (twin){.type = type, .width = gpc_key_bytes(type), .seed = type};
    t->top = t->width == 4 ? UINT32_MAX : UINT64_MAX;
    t->pairs = test_allocate(0, sizeof(pair));
    ck_assert_ok(gpc_skiplist_create(device, type, &options, &t->list));
}

void twin_open(twin *t, int variant)
{
    static const uint64_t entries[] = {0, 32, GPC_SKIPLIST_NO_ENTRIES};
    gpc_skiplist_options options = {.mode =
                                        variant & 2 ? GPC_SKIPLIST_LOCKFREE : GPC_SKIPLIST_TUNED,
                                    .entries = entries[variant / 4]};
    int type = (variant & 1 ? GPC_U64 : GPC_U32) + variant / 2 % 3;
    twin_open_with(t, test_device, (gpc_key_type)type, options);
    t->seed = (uint64_t)variant;
}

void twin_close(twin *t)
{
    twin_check_content(t);
    gpc_skiplist_destroy(t->list);
    free(t->pairs);
}

gpc_skiplist_stats twin_stats(const twin *t)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    ck_assert_ok(gpc_skiplist_describe(t->list, &stats));
    return stats;
}

uint64_t twin_lower_bound(const twin *t, uint64_t code)
{
    uint64_t low = 0;
    for (uint64_t high = t->size; low < high;) {
        uint64_t middle = (low + high) / 2;
        if (t->pairs[middle].code < code)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const pair *lookup(const twin *t, uint64_t code)
{
    uint64_t at = twin_lower_bound(t, code);
    return at < t->size && t->pairs[at].code == code ? &t->pairs[at] : NULL;
}

static void *keys_of(const twin *t, const uint64_t *codes, uint64_t count)
{
    void *keys = test_allocate(count, t->width);
    for (uint64_t i = 0; i < count; i++)
        gpci_set_word(keys, t->width, i, gpc_key_decode(t->type, codes[i]));
    return keys;
}

static void *new_values(twin *t, uint64_t count)
{
    void *values = test_allocate(count, t->width);
    for (uint64_t i = 0; i < count; i++)
        gpci_set_word(values, t->width, i, test_random(&t->seed));
    return values;
}

static int by_code_then_value(const void *left, const void *right)
{
    const pair *a = left;
    const pair *b = right;
    if (a->code != b->code)
        return a->code < b->code ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

/* A batch that has run. A load has no hits. */
typedef struct writes {
    gpc_op op;
    const uint8_t *ops;
    const void *values;
    const uint8_t *hits;
    const void *after; /* the value that a find gave afterwards for each operation's key */
} writes;

/* Checks the operations on one key, whose numbers are the values of `group`. *state is the key's
 * pair, and the result says whether it is present. */
static bool check_group(const twin *t, const writes *w, const pair *group, uint64_t count,
                        bool present, pair *state)
{
    unsigned op = w->ops ? w->ops[group->value] : w->op;
    uint64_t after = gpci_word_at(w->after, t->width, group->value);
    uint64_t hits = 0;
    bool explained = false;
    for (uint64_t i = 0; i < count; i++) {
        bool hit = w->hits ? w->hits[group[i].value] : i == 0 && !present;
        hits += hit;
        /* The insert that added the key, or a put that can have been the last. */
        if (op == GPC_OP_INSERT ? hit : op == GPC_OP_PUT && (!hit || count == 1))
            explained |= after == gpci_word_at(w->values, t->width, group[i].value);
    }
    bool adds = op == GPC_OP_INSERT || op == GPC_OP_PUT;
    EXPECT(hits, adds ? !present : present);
    if (op == GPC_OP_PUT || (adds && !present)) {
        EXPECT(explained, true);
        *state = (pair){group->code, after};
    }
    return adds || (present && op != GPC_OP_ERASE);
}

static void follow(twin *t, writes w, const void *keys, const uint64_t *codes, uint64_t count)
{
    pair *order = test_allocate(count, sizeof *order);
    pair *pairs = test_allocate(t->size + count, sizeof *pairs);
    void *after = test_allocate(count, t->width);
    ck_assert_ok(gpc_skiplist_find(t->list, keys, count, after, NULL, NULL));
    w.after = after;
    for (uint64_t i = 0; i < count; i++)
        order[i] = (pair){codes[i], i};
    qsort(order, count, sizeof *order, by_code_then_value);

    uint64_t size = 0;
    uint64_t old = 0;
    for (uint64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end].code == order[first].code)
            end++;
        while (old < t->size && t->pairs[old].code < order[first].code)
            pairs[size++] = t->pairs[old++];
        bool present = old < t->size && t->pairs[old].code == order[first].code;
        if (present)
            pairs[size] = t->pairs[old++];
        size += check_group(t, &w, order + first, end - first, present, &pairs[size]);
    }
    while (old < t->size)
        pairs[size++] = t->pairs[old++];
    free(t->pairs);
    t->pairs = pairs;
    t->size = size;
    EXPECT(twin_stats(t).size, size);
    free(order);
    free(after);
}

gpc_status twin_load(twin *t, const uint64_t *codes, uint64_t count)
{
    void *keys = keys_of(t, codes, count);
    void *values = new_values(t, count);
    uint64_t before = t->size;
    uint64_t added = 0;
    gpc_status status = gpc_skiplist_load(t->list, keys, values, count, &added, NULL);
    if (status == GPC_OK)
        follow(t, (writes){.op = GPC_OP_INSERT, .values = values}, keys, codes, count);
    EXPECT(added, t->size - before);
    free(keys);
    free(values);
    return status;
}

gpc_status twin_write(twin *t, gpc_op op, const uint8_t *ops, const uint64_t *codes, uint64_t count)
{
    void *keys = keys_of(t, codes, count);
    void *values = new_values(t, count);
    uint8_t *hits = memset(test_allocate(count, 1), 7, count);
    gpc_skiplist_batch batch = {sizeof batch, count, ops, keys, values, .hits = hits};
    gpc_status status = GPC_OK;
    if (ops)
        status = gpc_skiplist_apply(t->list, &batch, NULL);
    else if (op == GPC_OP_ERASE)
        status = gpc_skiplist_erase(t->list, keys, count, hits, NULL);
    else
        status = (op == GPC_OP_PUT ? gpc_skiplist_put : gpc_skiplist_insert)(t->list, keys, values,
                                                                             count, hits, NULL);
    for (uint64_t i = 0; status == GPC_OK && i < count; i++)
        EXPECT(hits[i] > 1, false);
    if (status == GPC_OK)
        follow(t, (writes){op, ops, values, hits, NULL}, keys, codes, count);
    free(keys);
    free(values);
    free(hits);
    return status;
}

static void expect_pair(const twin *t, const void *keys, const void *values, uint64_t at,
                        const pair *wanted)
{
    if (keys)
        EXPECT(gpci_word_at(keys, t->width, at),
               wanted ? gpc_key_decode(t->type, wanted->code) : 0);
    EXPECT(gpci_word_at(values, t->width, at), wanted ? wanted->value : 0);
}

static const pair *answer(const twin *t, unsigned op, uint64_t code)
{
    uint64_t at = twin_lower_bound(t, code);
    if (op == GPC_OP_PREVIOUS)
        return at > 0 ? &t->pairs[at - 1] : NULL;
    if (op == GPC_OP_FIND)
        return lookup(t, code);
    at += lookup(t, code) != NULL;
    return at < t->size ? &t->pairs[at] : NULL;
}

/* Checks a batch of reads that has run: its ops, or else all `op`. */
static void check_answers(const twin *t, const gpc_skiplist_batch *batch, gpc_op op,
                          const uint64_t *codes)
{
    for (uint64_t i = 0; i < batch->count; i++) {
        unsigned kind = batch->ops ? batch->ops[i] : op;
        if (kind != GPC_OP_SCAN) {
            const pair *wanted = kind == GPC_OP_POP ? NULL : answer(t, kind, codes[i]);
            EXPECT(batch->hits[i], wanted != NULL);
            expect_pair(t, op == GPC_OP_FIND ? NULL : batch->result_keys, batch->result_values, i,
                        wanted);
            continue;
        }
        uint64_t first = batch->ops ? batch->scan_offsets[i] : i * SCAN_LIMIT;
        uint64_t room = batch->ops ? batch->scan_offsets[i + 1] - first : SCAN_LIMIT;
        uint64_t at = twin_lower_bound(t, codes[i]);
        EXPECT(batch->scan_counts[i], gpci_min(room, t->size - at));
        if (batch->ops)
            EXPECT(batch->hits[i], batch->scan_counts[i] > 0);
        for (uint64_t j = 0; j < batch->scan_counts[i]; j++)
            expect_pair(t, batch->scan_keys, batch->scan_values, first + j, &t->pairs[at + j]);
    }
}

static void check_ranges(twin *t, const void *keys, const uint64_t *codes, uint64_t count)
{
    uint64_t *counts = test_allocate(count, sizeof *counts);
    const void *highs = (const char *)keys + t->width;
    ck_assert_ok(gpc_skiplist_count_range(t->list, keys, highs, count - 1, counts, NULL));
    for (uint64_t i = 0; i + 1 < count; i++) {
        uint64_t end = twin_lower_bound(t, codes[i + 1]) + (lookup(t, codes[i + 1]) != NULL);
        EXPECT(counts[i], codes[i] > codes[i + 1] ? 0 : end - twin_lower_bound(t, codes[i]));
    }
    free(counts);
}

void twin_check_reads(twin *t, const uint64_t *codes, uint64_t count)
{
    static const uint8_t reads[] = {GPC_OP_FIND, GPC_OP_NEXT, GPC_OP_PREVIOUS, GPC_OP_SCAN,
                                    GPC_OP_POP};
    void *keys = keys_of(t, codes, count);
    uint8_t *ops = test_allocate(count, 1);
    uint64_t *offsets = test_allocate(count + 1, sizeof *offsets);
    gpc_skiplist_batch b = {
        .struct_size = sizeof b,
        .count = count,
        .keys = keys,
        .hits = test_allocate(count, 1),
        .result_keys = test_allocate(count, t->width),
        .result_values = test_allocate(count, t->width),
        .scan_offsets = offsets,
        .scan_room = count * SCAN_LIMIT,
        .scan_keys = test_allocate(count * SCAN_LIMIT, t->width),
        .scan_values = test_allocate(count * SCAN_LIMIT, t->width),
        .scan_counts = test_allocate(count, sizeof(uint64_t)),
    };
    ck_assert_ok(gpc_skiplist_find(t->list, keys, count, b.result_values, b.hits, NULL));
    check_answers(t, &b, GPC_OP_FIND, codes);
    ck_assert_ok(
        gpc_skiplist_next(t->list, keys, count, b.result_keys, b.result_values, b.hits, NULL));
    check_answers(t, &b, GPC_OP_NEXT, codes);
    ck_assert_ok(
        gpc_skiplist_previous(t->list, keys, count, b.result_keys, b.result_values, b.hits, NULL));
    check_answers(t, &b, GPC_OP_PREVIOUS, codes);
    ck_assert_ok(gpc_skiplist_scan(t->list, keys, count, SCAN_LIMIT, b.scan_keys, b.scan_values,
                                   b.scan_counts, NULL));
    check_answers(t, &b, GPC_OP_SCAN, codes);
    if (count > 0)
        check_ranges(t, keys, codes, count);

    for (uint64_t i = 0; i < count; i++) {
        ops[i] = reads[test_random(&t->seed) % sizeof reads];
        offsets[i + 1] = offsets[i] + test_random(&t->seed) % (SCAN_LIMIT + 1);
    }
    b.ops = ops;
    ck_assert_ok(gpc_skiplist_apply(t->list, &b, NULL));
    check_answers(t, &b, GPC_OP_POP, codes);

    void *arrays[] = {keys,        ops,           offsets,
                      b.hits,      b.result_keys, b.result_values,
                      b.scan_keys, b.scan_values, b.scan_counts};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

void twin_check_content(twin *t)
{
    void *keys = test_allocate(t->size, t->width);
    void *values = test_allocate(t->size, t->width);
    EXPECT(twin_stats(t).size, t->size);
    ck_assert_ok(gpc_skiplist_export(t->list, keys, values, t->size, NULL));
    for (uint64_t i = 0; i < t->size; i++)
        expect_pair(t, keys, values, i, &t->pairs[i]);
    free(keys);
    free(values);
}
