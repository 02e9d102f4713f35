#include "gen-trace/fresh.h"

#include "common/memory.h"
#include "gen-trace/keyset.h"

#include "common/bits.h"
#include <gpucore/key_code.h>
#include <stdlib.h>

enum {
    ROUND_KEYS = 16 * LAW_BLOCK_KEYS,
    LEAST_YIELD = ROUND_KEYS / 16 /* a source that gives fewer new keys in a round is spent */
};

struct fresh_keys {
    gpc_device *device;
    const key_law *law;
    key_domain domain;
    uint64_t seed;
    key_array *loaded;
    uint64_t drawn; /* for the load, repeats included */
    key_set *seen;
    size_t source;
    uint64_t round; /* of that source */
    key_array ready;
    uint64_t taken;
};

/* A source puts up to ROUND_KEYS candidates in `ready`, and returns whether it has more. */
typedef bool key_source(fresh_keys *fresh);

static void keep_new(fresh_keys *fresh)
{
    key_set_filter(fresh->seen, &fresh->ready, 0);
}

static bool from_law(fresh_keys *fresh)
{
    const key_law *law = fresh->law;
    if (!law)
        return false;
    uint64_t first = (law->kind->ordered ? fresh->drawn : 0) + fresh->round * ROUND_KEYS;
    fresh->ready.count = min_of(ROUND_KEYS, law->length - min_of(first, law->length));
    law_fill(law, fresh->device, RANDOM_NEW_KEYS, first, fresh->ready.count, fresh->ready.keys);
    keep_new(fresh);
    return fresh->ready.count >= LEAST_YIELD;
}

static void offer_code(fresh_keys *fresh, uint64_t code)
{
    array_set(&fresh->ready, fresh->ready.count++, gpc_key_decode(fresh->domain.type, code));
}

static bool from_gaps(fresh_keys *fresh)
{
    if (fresh->round == 0)
        array_sort(fresh->loaded, fresh->device);
    random_stream stream;
    random_open(&stream, fresh->seed, RANDOM_GAPS, fresh->round);
    for (uint64_t i = 0; fresh->loaded->count > 1 && i < ROUND_KEYS; i++) {
        uint64_t gap = random_below(&stream, fresh->loaded->count - 1);
        uint64_t low = array_code(fresh->loaded, gap) + 1;
        uint64_t width = array_code(fresh->loaded, gap + 1) - low;
        if (width > 0)
            offer_code(fresh, low + random_below(&stream, width));
    }
    keep_new(fresh);
    return fresh->ready.count >= LEAST_YIELD;
}

/* Counts on from the loaded key at `index`, up or down, as far as `limit`. */
static bool count_on(fresh_keys *fresh, uint64_t index, int direction, number limit)
{
    const key_domain *domain = &fresh->domain;
    wide start = fresh->loaded->count > 0 ? array_code(fresh->loaded, index)
                                          : domain_code(domain, domain->centre);
    wide room = (domain_code(domain, limit) - start) * direction;
    wide step = (wide)fresh->round * ROUND_KEYS + 1;
    for (; step <= room && fresh->ready.count < ROUND_KEYS; step++)
        offer_code(fresh, (uint64_t)(start + step * direction));
    keep_new(fresh);
    return step <= room;
}

static bool from_above(fresh_keys *fresh)
{
    return count_on(fresh, fresh->loaded->count - 1, 1, fresh->domain.greatest);
}

static bool from_below(fresh_keys *fresh)
{
    return count_on(fresh, 0, -1, fresh->domain.least);
}

/* The last resort, where the keys reach both ends and the gaps are few. */
static bool from_anywhere(fresh_keys *fresh)
{
    const key_domain *domain = &fresh->domain;
    uint64_t least = domain_code(domain, domain->least);
    uint64_t last = domain_code(domain, domain->greatest) - least;
    uint64_t step = fresh->round * ROUND_KEYS;
    for (; step <= last && fresh->ready.count < ROUND_KEYS; step++)
        offer_code(fresh, least + step);
    keep_new(fresh);
    return step <= last;
}

static key_source *const sources[] = {from_law, from_gaps, from_above, from_below, from_anywhere};

fresh_keys *fresh_open(gpc_device *device, const key_law *law, uint64_t seed, key_array *loaded,
                       uint64_t expected)
{
    fresh_keys *fresh = allocate(1, sizeof *fresh);
    *fresh = (fresh_keys){.device = device,
                          .law = law,
                          .domain = domain_of(loaded->type),
                          .seed = seed,
                          .loaded = loaded,
                          .drawn = loaded->count,
                          .seen = key_set_create(device, loaded->count + expected),
                          .ready = {.type = loaded->type}};
    array_reserve(&fresh->ready, ROUND_KEYS);
    key_set_filter(fresh->seen, loaded, 0);
    return fresh;
}

uint64_t fresh_next(fresh_keys *fresh)
{
    while (fresh->taken == fresh->ready.count) {
        if (fresh->source == LENGTH(sources))
            die_usage("the workload needs more new keys than %s has; use a wider --type",
                      gpc_key_type_name(fresh->domain.type));
        fresh->taken = fresh->ready.count = 0;
        bool more = sources[fresh->source](fresh);
        fresh->round = more ? fresh->round + 1 : 0;
        fresh->source += !more;
    }
    return array_at(&fresh->ready, fresh->taken++);
}

void fresh_close(fresh_keys *fresh)
{
    key_set_destroy(fresh->seen);
    free(fresh->ready.keys);
    free(fresh);
}
