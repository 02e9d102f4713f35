#include "model.h"

#include <gpucore/detail/skiplist_layout.h>
#include <stdlib.h>
#include <string.h>

uint64_t twin_codes[TWIN_MOST];

void twin_open_with(twin *t, gpc_device *device, gpc_key_type type, gpc_skiplist_options options)
{
    options.struct_size = sizeof options;
    options.floats = GPC_FLOATS_BY_BITS; /* the twin works on codes */
    *t = (twin){.type = type,
                .width = gpc_key_bytes(type),
                .seed = type,
                .capacity = options.capacity,
                .next_row = options.next_row};
    t->value_width = options.value_type ? gpc_key_bytes(options.value_type) : t->width;
    t->top = t->width == 4 ? UINT32_MAX : UINT64_MAX;
    t->pairs = test_allocate(0, sizeof(pair));
    ck_assert_ok(gpc_skiplist_create(device, type, &options, &t->list));
}

void twin_open(twin *t, int variant)
{
    twin_open_fixed(t, variant, 0);
}

void twin_open_fixed(twin *t, int variant, uint64_t capacity)
{
    static const uint64_t entries[] = {0, 32, GPC_SKIPLIST_NO_ENTRIES};
    gpc_skiplist_options options = {.mode = variant & 2 && !capacity ? GPC_SKIPLIST_LOCKFREE
                                                                     : GPC_SKIPLIST_TUNED,
                                    .entries = entries[variant / 4 % 3],
                                    .capacity = capacity,
                                    .view_writes = capacity ? 8192 : 0};
    if (variant >= 12)
        options.value_type = variant & 1 ? GPC_I32 : GPC_U64;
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

uint64_t twin_segments(const twin *t)
{
    return twin_stats(t).entries / GPCI_SL_LEAVES;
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

const pair *twin_lookup(const twin *t, uint64_t code)
{
    uint64_t at = twin_lower_bound(t, code);
    return at < t->size && t->pairs[at].code == code ? &t->pairs[at] : NULL;
}

uint64_t twin_count_range(const twin *t, uint64_t low, uint64_t high)
{
    const uint64_t end = twin_lower_bound(t, high) + (twin_lookup(t, high) != NULL);
    return low > high ? 0 : end - twin_lower_bound(t, low);
}

uint64_t twin_below(twin *t, uint64_t limit)
{
    return test_random(&t->seed) % limit;
}

const uint64_t *twin_sequence(uint64_t count, uint64_t first, uint64_t step)
{
    for (uint64_t i = 0; i < count; i++)
        twin_codes[i] = first + i * step;
    return twin_codes;
}

void *twin_keys(const twin *t, const uint64_t *codes, uint64_t count)
{
    void *keys = test_allocate(count, t->width);
    for (uint64_t i = 0; i < count; i++)
        gpci_set_word(keys, t->width, i, gpc_key_decode(t->type, codes[i]));
    return keys;
}

static void *new_values(twin *t, uint64_t count)
{
    void *values = test_allocate(count, t->value_width);
    for (uint64_t i = 0; i < count; i++)
        gpci_set_word(values, t->value_width, i, test_random(&t->seed));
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

enum { OP_ADD = UINT8_MAX + 1 };

/* A batch that has run. A load has no hits. */
typedef struct writes {
    unsigned op;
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
    uint64_t after = gpci_word_at(w->after, t->value_width, group->value);
    uint64_t hits = 0;
    uint64_t sum = present ? state->value : 0;
    bool explained = false;
    for (uint64_t i = 0; i < count; i++) {
        bool hit = w->hits ? w->hits[group[i].value] : i == 0 && !present;
        hits += hit;
        if (!w->ops && i > 0)
            EXPECT(hit, false);
        sum += gpci_word_at(w->values, t->value_width, group[i].value);
        /* The insert that added the key, or a put that can have been the last. */
        if (op == GPC_OP_INSERT
                ? hit
                : op == GPC_OP_PUT && (w->ops ? !hit || count == 1 : i + 1 == count))
            explained |= after == gpci_word_at(w->values, t->value_width, group[i].value);
    }
    explained |= op == OP_ADD && after == (t->value_width == 4 ? (uint32_t)sum : sum);
    bool adds = op == GPC_OP_INSERT || op == GPC_OP_PUT || op == OP_ADD;
    EXPECT(hits, adds ? !present : present);
    if (adds && (op != GPC_OP_INSERT || !present)) {
        EXPECT(explained, true);
        *state = (pair){group->code, after};
    }
    return adds || (present && op != GPC_OP_ERASE);
}

static void follow(twin *t, writes w, const void *keys, const uint64_t *codes, uint64_t count)
{
    pair *order = test_allocate(count, sizeof *order);
    pair *pairs = test_allocate(t->size + count, sizeof *pairs);
    void *after = test_allocate(count, t->value_width);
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

/* A list with a capacity must refuse just the writes whose new keys would pass it. */
static gpc_status outcome(const twin *t, gpc_status status, bool may_add, const uint8_t *ops,
                          const uint64_t *codes, uint64_t count)
{
    if (!t->capacity || status != GPC_OK)
        return status;
    pair *absent = test_allocate(count, sizeof *absent);
    uint64_t found = 0, distinct = 0;
    for (uint64_t i = 0; i < count; i++)
        if ((ops ? ops[i] == GPC_OP_INSERT || ops[i] == GPC_OP_PUT : may_add) &&
            !twin_lookup(t, codes[i]))
            absent[found++].code = codes[i];
    qsort(absent, found, sizeof *absent, by_code_then_value);
    for (uint64_t i = 0; i < found; i++)
        distinct += i == 0 || absent[i].code != absent[i - 1].code;
    free(absent);
    ck_assert_ok(gpc_skiplist_check(t->list, NULL, &status, NULL));
    EXPECT(status, t->size + distinct > t->capacity ? GPC_ERR_FULL : GPC_OK);
    return status;
}

gpc_status twin_load(twin *t, const uint64_t *codes, uint64_t count)
{
    void *keys = twin_keys(t, codes, count);
    void *values = new_values(t, count);
    uint64_t before = t->size;
    uint64_t added = 0;
    gpc_status status = gpc_skiplist_load(t->list, keys, values, count, &added, NULL);
    status = outcome(t, status, true, NULL, codes, count);
    if (status == GPC_OK)
        follow(t, (writes){.op = GPC_OP_INSERT, .values = values}, keys, codes, count);
    EXPECT(added, t->size - before);
    free(keys);
    free(values);
    return status;
}

gpc_status twin_write(twin *t, gpc_op op, const uint8_t *ops, const uint64_t *codes, uint64_t count)
{
    void *keys = twin_keys(t, codes, count);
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
    status = outcome(t, status, op != GPC_OP_ERASE, ops, codes, count);
    for (uint64_t i = 0; (status == GPC_OK || status == GPC_ERR_FULL) && i < count; i++)
        EXPECT(hits[i] > (status == GPC_OK), false);
    if (status == GPC_OK)
        follow(t, (writes){op, ops, values, hits, NULL}, keys, codes, count);
    free(keys);
    free(values);
    free(hits);
    return status;
}

gpc_status twin_update(twin *t, bool adds, const uint64_t *codes, uint64_t count)
{
    void *keys = twin_keys(t, codes, count);
    void *values = new_values(t, count);
    void *standing = new_values(t, count);
    uint8_t *hits = memset(test_allocate(count, 1), 7, count);
    gpc_status status =
        adds ? gpc_skiplist_add(t->list, keys, values, count, hits, NULL)
             : gpc_skiplist_find_or_insert(t->list, keys, values, count, standing, hits, NULL);
    status = outcome(t, status, true, NULL, codes, count);
    if (status == GPC_OK)
        follow(t, (writes){adds ? OP_ADD : GPC_OP_INSERT, NULL, values, hits, NULL}, keys, codes,
               count);
    for (uint64_t i = 0; status == GPC_OK && i < count; i++) {
        EXPECT(hits[i] > 1, false);
        if (!adds)
            EXPECT(gpci_word_at(standing, t->value_width, i), twin_lookup(t, codes[i])->value);
    }
    free(keys);
    free(values);
    free(standing);
    free(hits);
    return status;
}

gpc_status twin_assign(twin *t, const uint64_t *codes, uint64_t count)
{
    void *keys = twin_keys(t, codes, count);
    void *rows = new_values(t, count);
    uint8_t *hits = memset(test_allocate(count, 1), 7, count);
    gpc_status status = gpc_skiplist_assign(t->list, keys, count, rows, hits, NULL);
    status = outcome(t, status, true, NULL, codes, count);
    if (status == GPC_OK)
        follow(t, (writes){GPC_OP_INSERT, NULL, rows, hits, NULL}, keys, codes, count);
    for (uint64_t i = 0; status == GPC_OK && i < count; i++) {
        const uint64_t row = gpci_word_at(rows, t->value_width, i);
        EXPECT(row, twin_lookup(t, codes[i])->value);
        EXPECT(hits[i] > 1 || (hits[i] && row != t->next_row), false);
        t->next_row += hits[i];
    }
    EXPECT(twin_stats(t).next_row, t->next_row);
    free(keys);
    free(rows);
    free(hits);
    return status;
}

gpc_status twin_erase_ranges(twin *t, const uint64_t *lows, const uint64_t *highs, uint64_t count)
{
    void *low_keys = twin_keys(t, lows, count);
    void *high_keys = twin_keys(t, highs, count);
    const uint64_t before = t->size;
    uint64_t removed = 0;
    const gpc_status status =
        gpc_skiplist_erase_range(t->list, low_keys, high_keys, count, &removed, NULL);
    for (uint64_t i = 0; status == GPC_OK && i < count; i++) {
        const uint64_t first = twin_lower_bound(t, lows[i]);
        const uint64_t gone = twin_count_range(t, lows[i], highs[i]);
        t->size -= gone;
        memmove(t->pairs + first, t->pairs + first + gone, (t->size - first) * sizeof(pair));
    }
    EXPECT(removed, before - t->size);
    EXPECT(twin_stats(t).size, t->size);
    free(low_keys);
    free(high_keys);
    return status;
}

gpc_status twin_snapshot(const twin *t, twin *frozen)
{
    *frozen = *t;
    const gpc_status status = gpc_skiplist_snapshot(t->list, &frozen->list, NULL);
    if (status == GPC_OK)
        frozen->pairs =
            memcpy(test_allocate(t->size, sizeof(pair)), t->pairs, t->size * sizeof(pair));
    return status;
}
