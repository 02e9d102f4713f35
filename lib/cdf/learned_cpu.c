/* The learned sort on the CPU. The threads split the items into cells at the model's knots; then
 * each cell, which fits a cache, is sorted by interpolation. */
#include "cdf/learned.h"

enum {
    CELL_DEPTH = 8, /* a cell's number fits a byte, and the write positions the first cache */
    CELLS = 1 << CELL_DEPTH,
    LEAST_STRIPE = 1 << 14,
    SEARCH_GROUP = 8,    /* searches in flight, to hide the latency of each step */
    MAX_SLOTS = 1 << 13, /* a run this long has a slot a key, and stays near the first cache */
    COARSE_SLOTS = 256,  /* a longer one is cut coarsely first */
    INSERTION_RUN = 24,
    LEAST_WORTHWHILE = 1 << 15
};

typedef struct items {
    void *keys;
    void *values;
} items;

typedef struct widths {
    size_t key;
    size_t value;
} widths;

typedef struct sort {
    gpci_sort_job job;
    widths bytes;
    uint64_t stripe;
    uint64_t tree[CELLS];
    uint64_t starts[CELLS + 1];
    uint64_t (*places)[CELLS]; /* for each stripe: first counts, then positions */
    uint8_t *cells;
    items sides[2]; /* the scratch and the output; keys are codes until their cell is done */
} sort;

/* Calls an inline function with constant widths as its first argument. */
#define WITH_KEY_WIDTH(key, bytes, function, ...)                   \
    ((bytes).value == 0   ? function((widths){key, 0}, __VA_ARGS__) \
     : (bytes).value == 4 ? function((widths){key, 4}, __VA_ARGS__) \
                          : function((widths){key, 8}, __VA_ARGS__))
#define WITH_WIDTHS(bytes, function, ...)                               \
    ((bytes).key == 4 ? WITH_KEY_WIDTH(4, bytes, function, __VA_ARGS__) \
                      : WITH_KEY_WIDTH(8, bytes, function, __VA_ARGS__))

GPCI_INLINE uint64_t code_at(widths bytes, gpci_coding coding, const void *keys, uint64_t index)
{
    uint64_t bits = gpci_word_at(keys, bytes.key, index);
    return bytes.key == 4 ? gpci_encode32(coding, (uint32_t)bits) : gpci_encode64(coding, bits);
}

GPCI_INLINE uint64_t value_at(widths bytes, const void *values, uint64_t index)
{
    return bytes.value ? gpci_word_at(values, bytes.value, index) : 0;
}

GPCI_INLINE void put(widths bytes, items to, uint64_t index, uint64_t code, uint64_t value)
{
    gpci_set_word(to.keys, bytes.key, index, code);
    if (bytes.value)
        gpci_set_word(to.values, bytes.value, index, value);
}

GPCI_INLINE void classify(widths bytes, const sort *s, uint64_t begin, uint64_t end)
{
    const gpci_coding coding = gpci_coding_of(s->job.type, false);
    const void *keys = s->job.keys;
    uint8_t *cells = s->cells;
    uint64_t counts[CELLS] = {0};
    for (uint64_t i = begin; i < end; i += SEARCH_GROUP) {
        uint64_t codes[SEARCH_GROUP];
        size_t nodes[SEARCH_GROUP];
        GPCI_UNROLL
        for (size_t k = 0; k < SEARCH_GROUP; k++) {
            codes[k] = code_at(bytes, coding, keys, gpci_min(i + k, end - 1));
            nodes[k] = 1;
        }
        for (unsigned level = 0; level < CELL_DEPTH; level++) {
            GPCI_UNROLL
            for (size_t k = 0; k < SEARCH_GROUP; k++)
                nodes[k] = 2 * nodes[k] + (s->tree[nodes[k]] <= codes[k]);
        }
        GPCI_UNROLL
        for (size_t k = 0; k < SEARCH_GROUP; k++)
            if (i + k < end)
                counts[cells[i + k] = (uint8_t)nodes[k]]++;
    }
    memcpy(s->places[begin / s->stripe], counts, sizeof counts);
}

static void classify_stripe(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sort *s = context;
    if (s->bytes.key == 4)
        classify((widths){4, 0}, s, begin, end);
    else
        classify((widths){8, 0}, s, begin, end);
}

static void place_stripes(sort *s)
{
    uint64_t stripes = gpci_divide_up(s->job.count, s->stripe);
    uint64_t position = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        for (uint64_t stripe = 0; stripe < stripes; stripe++) {
            uint64_t count = s->places[stripe][cell];
            s->places[stripe][cell] = position;
            position += count;
        }
        s->starts[cell + 1] = position;
    }
}

GPCI_INLINE void split(widths bytes, const sort *s, uint64_t begin, uint64_t end)
{
    const gpci_sort_job job = s->job;
    const gpci_coding coding = gpci_coding_of(job.type, false);
    const items to = s->sides[0];
    const uint8_t *cells = s->cells;
    uint64_t places[CELLS];
    memcpy(places, s->places[begin / s->stripe], sizeof places);
    for (uint64_t i = begin; i < end; i++)
        put(bytes, to, places[cells[i]]++, code_at(bytes, coding, job.keys, i),
            value_at(bytes, job.values, i));
}

static void split_stripe(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sort *s = context;
    WITH_WIDTHS(s->bytes, split, s, begin, end);
}

/* Items [begin, end) of one side. */
typedef struct run {
    uint64_t begin;
    uint64_t end;
    unsigned side;
} run;

/* Moves a run to the output by insertion, which is quick if no item is far from its place. */
GPCI_INLINE void insert(widths bytes, const sort *s, run r)
{
    const items from = s->sides[r.side];
    const items to = s->sides[1];
    for (uint64_t i = r.begin; i < r.end; i++) {
        uint64_t code = gpci_word_at(from.keys, bytes.key, i);
        uint64_t value = value_at(bytes, from.values, i);
        uint64_t at = i;
        for (; at > r.begin && gpci_word_at(to.keys, bytes.key, at - 1) > code; at--)
            put(bytes, to, at, gpci_word_at(to.keys, bytes.key, at - 1),
                value_at(bytes, to.values, at - 1));
        put(bytes, to, at, code, value);
    }
}

/* A straight line from a run's least code to its greatest. */
typedef struct line {
    uint64_t low;
    unsigned shift; /* leaves 32 bits of a code's distance from `low` */
    uint64_t slope;
    uint64_t slots; /* 0 if all codes are equal */
    uint32_t largest_slot;
} line;

GPCI_INLINE uint64_t slot_of(const line *l, uint64_t code)
{
    return ((code - l->low) >> l->shift) * l->slope >> 32;
}

GPCI_INLINE line fit_line(widths bytes, const void *codes, run r)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (uint64_t i = r.begin; i < r.end; i++) {
        low = gpci_min(low, gpci_word_at(codes, bytes.key, i));
        high = gpci_max(high, gpci_word_at(codes, bytes.key, i));
    }
    line l = {.low = low};
    if (low == high)
        return l;
    uint64_t count = r.end - r.begin;
    l.shift = (unsigned)gpci_max(gpci_log2(high - low), 31) - 31;
    l.slots = count <= MAX_SLOTS ? 2 * count : COARSE_SLOTS;
    l.slope = (l.slots << 32) / (((high - low) >> l.shift) + 1);
    return l;
}

/* Moves a run to the other side in the order of its slots, unless all its codes are equal. */
GPCI_INLINE line spread(widths bytes, const sort *s, run r)
{
    const items from = s->sides[r.side];
    const items to = s->sides[r.side ^ 1];
    line l = fit_line(bytes, from.keys, r);
    if (l.slots == 0)
        return l;
    uint32_t places[2 * MAX_SLOTS];
    memset(places, 0, l.slots * sizeof *places);
    for (uint64_t i = r.begin; i < r.end; i++)
        places[slot_of(&l, gpci_word_at(from.keys, bytes.key, i))]++;
    uint32_t position = 0;
    for (uint64_t slot = 0; slot < l.slots; slot++) {
        uint32_t count = places[slot];
        places[slot] = position;
        position += count;
        l.largest_slot = (uint32_t)gpci_max(l.largest_slot, count);
    }
    for (uint64_t i = r.begin; i < r.end; i++) {
        uint64_t code = gpci_word_at(from.keys, bytes.key, i);
        put(bytes, to, r.begin + places[slot_of(&l, code)]++, code,
            value_at(bytes, from.values, i));
    }
    return l;
}

/* Not inlined, so that the counters are off the stack before the recursion goes on. */
GPCI_OUTLINE line spread_run(const sort *s, run r)
{
    return WITH_WIDTHS(s->bytes, spread, s, r);
}

static void insert_run(const sort *s, run r)
{
    WITH_WIDTHS(s->bytes, insert, s, r);
}

/* The end of the slot that the run starts with, by doubling steps and then halving ones. */
static uint64_t slot_end(const sort *s, const line *l, run r)
{
    const void *codes = s->sides[r.side].keys;
    uint64_t slot = slot_of(l, gpci_word_at(codes, s->bytes.key, r.begin));
    uint64_t last = r.begin;
    bool growing = true;
    for (uint64_t step = 1; step > 0; step = growing ? 2 * step : step / 2) {
        if (last + step < r.end &&
            slot_of(l, gpci_word_at(codes, s->bytes.key, last + step)) == slot)
            last += step;
        else
            growing = false;
    }
    return last + 1;
}

/* Each level divides the range of codes by 48 or more, so there are at most 13. */
static void sort_run(const sort *s, run r) /* NOLINT(misc-no-recursion) */
{
    line l = r.end - r.begin > INSERTION_RUN ? spread_run(s, r) : (line){0};
    r.side ^= l.slots > 0;
    if (l.largest_slot <= INSERTION_RUN) {
        insert_run(s, r);
        return;
    }
    while (r.begin < r.end) {
        run slot = {r.begin, slot_end(s, &l, r), r.side};
        sort_run(s, slot);
        r.begin = slot.end;
    }
}

static void sort_cell(void *context, uint64_t cell, uint64_t next_cell, unsigned worker)
{
    (void)worker;
    const sort *s = context;
    const run r = {s->starts[cell], s->starts[next_cell], 0};
    const gpci_coding coding = gpci_coding_of(s->job.type, false);
    void *keys = s->sides[1].keys;
    sort_run(s, r);
    if (coding.always == 0)
        return;
    if (s->bytes.key == 4)
        for (uint64_t i = r.begin; i < r.end; i++)
            gpci_set_word(keys, 4, i, gpci_decode32(coding, (uint32_t)gpci_word_at(keys, 4, i)));
    else
        for (uint64_t i = r.begin; i < r.end; i++)
            gpci_set_word(keys, 8, i, gpci_decode64(coding, gpci_word_at(keys, 8, i)));
}

static uint64_t lay_out(sort *s, const gpc_device *device, const gpci_sort_job *job, void *scratch)
{
    gpci_layout layout = {scratch, 0};
    s->job = *job;
    s->bytes = (widths){gpc_key_bytes(job->type), job->value_bytes};
    s->stripe = gpci_max(gpci_divide_up(job->count, device->threads), LEAST_STRIPE);
    s->places = gpci_carve(&layout, device->threads * sizeof *s->places);
    s->cells = gpci_carve(&layout, job->count);
    s->sides[0].keys = gpci_carve(&layout, job->count * s->bytes.key);
    s->sides[0].values = gpci_carve(&layout, job->count * s->bytes.value);
    s->sides[1] = (items){job->sorted_keys, job->sorted_values};
    return layout.bytes;
}

static uint64_t scratch_bytes(const gpc_device *device, const gpci_sort_job *job)
{
    sort s;
    return lay_out(&s, device, job, NULL);
}

static gpc_status sort_items(gpci_handle *handle, const gpci_sort_job *job, void *scratch,
                             bool *sorted)
{
    sort s = {.stripe = 0};
    lay_out(&s, handle->device, job, scratch);
    for (uint32_t cell = 1; cell < CELLS; cell++)
        s.tree[gpci_tree_node(cell, CELL_DEPTH)] =
            gpci_cell_start(job->knots, GPCI_SORT_KNOTS / CELLS, cell, UINT64_MAX);
    gpc_parallel_for(handle->device, job->count, s.stripe, classify_stripe, &s);
    place_stripes(&s);
    gpc_parallel_for(handle->device, job->count, s.stripe, split_stripe, &s);
    gpc_parallel_for(handle->device, CELLS, 1, sort_cell, &s);
    *sorted = true;
    return GPC_OK;
}

static uint64_t max_count(const gpc_device *device, const gpci_sort_job *job)
{
    (void)device, (void)job;
    return UINT32_MAX;
}

static uint64_t least_worthwhile(const gpci_sort_job *job)
{
    return gpc_key_bytes(job->type) == 8 ? LEAST_WORTHWHILE : UINT64_MAX;
}

const gpci_learned_sort *gpci_learned_sort_cpu(void)
{
    static const gpci_learned_sort table = {max_count, least_worthwhile, scratch_bytes, sort_items};
    return &table;
}
