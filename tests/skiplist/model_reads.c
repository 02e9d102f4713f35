/* The checks of what a list answers. */
#include "model.h"

#include <stdlib.h>

enum { SCAN_LIMIT = 23 };
enum { OP_FLOOR = UINT8_MAX + 1, OP_CEILING };

static void expect_pair(const twin *t, const void *keys, const void *values, uint64_t at,
                        const pair *wanted)
{
    if (keys)
        EXPECT(gpci_word_at(keys, t->width, at),
               wanted ? gpc_key_decode(t->type, wanted->code) : 0);
    EXPECT(gpci_word_at(values, t->value_width, at), wanted ? wanted->value : 0);
}

static const pair *answer(const twin *t, unsigned op, uint64_t code)
{
    uint64_t at = twin_lower_bound(t, code);
    if (op == OP_FLOOR || op == OP_CEILING)
        return twin_lookup(t, code)
                   ? twin_lookup(t, code)
                   : answer(t, op == OP_FLOOR ? GPC_OP_PREVIOUS : GPC_OP_NEXT, code);
    if (op == GPC_OP_PREVIOUS)
        return at > 0 ? &t->pairs[at - 1] : NULL;
    if (op == GPC_OP_FIND)
        return twin_lookup(t, code);
    at += twin_lookup(t, code) != NULL;
    return at < t->size ? &t->pairs[at] : NULL;
}

/* Checks a batch of reads that has run: its ops, or else all `op`. */
static void check_answers(const twin *t, const gpc_skiplist_batch *batch, unsigned op,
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
    for (uint64_t i = 0; i + 1 < count; i++)
        EXPECT(counts[i], twin_count_range(t, codes[i], codes[i + 1]));
    free(counts);
}

/* The room may end within any range. */
static void check_range_pairs(twin *t, const gpc_skiplist_batch *b, const uint64_t *codes)
{
    const uint64_t count = b->count - 1;
    uint64_t *offsets = b->scan_counts;
    ck_assert_ok(gpc_skiplist_range(t->list, b->keys, (const char *)b->keys + t->width, count,
                                    offsets, b->scan_keys, b->scan_values, b->scan_room, NULL));
    EXPECT(offsets[0], 0);
    for (uint64_t i = 0; i < count; i++) {
        const pair *from = t->pairs + twin_lower_bound(t, codes[i]);
        EXPECT(offsets[i + 1] - offsets[i], twin_count_range(t, codes[i], codes[i + 1]));
        for (uint64_t at = offsets[i]; at < gpci_min(offsets[i + 1], b->scan_room); at++)
            expect_pair(t, b->scan_keys, b->scan_values, at, from++);
    }
}

static void expect_rank(const twin *t, const gpc_skiplist_batch *b, uint64_t at, uint64_t rank)
{
    EXPECT(b->hits[at], rank < t->size);
    expect_pair(t, b->result_keys, b->result_values, at, rank < t->size ? &t->pairs[rank] : NULL);
}

static void check_order(twin *t, const gpc_skiplist_batch *b, const uint64_t *codes)
{
    uint64_t *ranks = b->scan_counts;
    ck_assert_ok(gpc_skiplist_floor(t->list, b->keys, b->count, b->result_keys, b->result_values,
                                    b->hits, NULL));
    check_answers(t, b, OP_FLOOR, codes);
    ck_assert_ok(gpc_skiplist_ceiling(t->list, b->keys, b->count, b->result_keys, b->result_values,
                                      b->hits, NULL));
    check_answers(t, b, OP_CEILING, codes);
    ck_assert_ok(gpc_skiplist_rank(t->list, b->keys, b->count, ranks, NULL));
    for (uint64_t i = 0; i < b->count; i++)
        EXPECT(ranks[i], twin_lower_bound(t, codes[i]));
    ck_assert_ok(gpc_skiplist_select(t->list, ranks, b->count, b->result_keys, b->result_values,
                                     b->hits, NULL));
    for (uint64_t i = 0; i < b->count; i++)
        expect_rank(t, b, i, ranks[i]);
    ck_assert_ok(gpc_skiplist_least(t->list, b->result_keys, b->result_values, b->hits, NULL));
    expect_rank(t, b, 0, 0);
    ck_assert_ok(gpc_skiplist_greatest(t->list, b->result_keys, b->result_values, b->hits, NULL));
    expect_rank(t, b, 0, t->size - 1);
}

void twin_check_reads(twin *t, const uint64_t *codes, uint64_t count)
{
    static const uint8_t reads[] = {GPC_OP_FIND, GPC_OP_NEXT, GPC_OP_PREVIOUS, GPC_OP_SCAN,
                                    GPC_OP_POP};
    void *keys = twin_keys(t, codes, count);
    uint8_t *ops = test_allocate(count, 1);
    uint64_t *offsets = test_allocate(count + 1, sizeof *offsets);
    gpc_skiplist_batch b = {
        .struct_size = sizeof b,
        .count = count,
        .keys = keys,
        .hits = test_allocate(count, 1),
        .result_keys = test_allocate(count, t->width),
        .result_values = test_allocate(count, t->value_width),
        .scan_offsets = offsets,
        .scan_room = count * SCAN_LIMIT,
        .scan_keys = test_allocate(count * SCAN_LIMIT, t->width),
        .scan_values = test_allocate(count * SCAN_LIMIT, t->value_width),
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
    if (count > 0) {
        check_order(t, &b, codes);
        check_ranges(t, keys, codes, count);
        check_range_pairs(t, &b, codes);
    }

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
    void *values = test_allocate(t->size, t->value_width);
    EXPECT(twin_stats(t).size, t->size);
    ck_assert_ok(gpc_skiplist_export(t->list, keys, values, t->size, NULL));
    for (uint64_t i = 0; i < t->size; i++)
        expect_pair(t, keys, values, i, &t->pairs[i]);
    free(keys);
    free(values);
}
