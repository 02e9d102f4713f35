/* A hash table for each thread. Every thread reads all the keys, in order, and takes those that
 * hash to its table, so the first of equal keys wins without locks or atomics. */
#include "gen-trace/keyset.h"

#include "common/device.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHARDS = 32, /* past this, reading all the keys costs a thread more than its table does */
    PIECE = 1 << 18,  /* keys between two checks of the tables' room */
    GROUP = 512       /* keys that a thread picks from before it probes, to overlap the misses */
};

/* Slots hold hashes, which are one to one with keys. 0 marks an empty slot. */
typedef struct shard {
    uint64_t *slots;
    uint64_t size, count;
    bool holds_zero;
    bool cleared;
    bool repeats; /* in the latest piece */
} shard;

struct key_set {
    gpc_device *device;
    unsigned shard_count;
    shard shards[MOST_SHARDS];
    key_array piece;
    bool repeated[PIECE];
};

/* Keeps a table two thirds full at most. */
static uint64_t slots_for(uint64_t count)
{
    return count + count / 2 + 1;
}

uint64_t key_set_bytes(uint64_t expected)
{
    return slots_for(expected) * sizeof(uint64_t);
}

key_set *key_set_create(gpc_device *device, uint64_t expected)
{
    key_set *set = allocate(1, sizeof *set);
    set->device = device;
    set->shard_count = (unsigned)min_of(device_info(device).threads, MOST_SHARDS);
    for (unsigned i = 0; i < set->shard_count; i++) {
        shard *table = &set->shards[i];
        table->size = slots_for(expected / set->shard_count + min_of(expected, PIECE));
        table->slots = reallocate(NULL, table->size, sizeof *table->slots);
    }
    return set;
}

void key_set_destroy(key_set *set)
{
    for (unsigned i = 0; i < set->shard_count; i++)
        free(set->shards[i].slots);
    free(set);
}

/* The slot that holds `hash`, or the empty one where it belongs. */
static uint64_t *slot_of(const shard *table, uint64_t hash)
{
    uint64_t index = multiply_high(hash, table->size);
    while (table->slots[index] != 0 && table->slots[index] != hash)
        index = index + 1 < table->size ? index + 1 : 0;
    return &table->slots[index];
}

static bool shard_add(shard *table, uint64_t hash)
{
    if (hash == 0) {
        bool absent = !table->holds_zero;
        table->holds_zero = true;
        return absent;
    }
    uint64_t *slot = slot_of(table, hash);
    if (*slot != 0)
        return false;
    *slot = hash;
    table->count++;
    return true;
}

/* Secures room for the worst case, that all of `more` keys come to this table. */
static void shard_reserve(shard *table, uint64_t more)
{
    if (table->count + more < table->size - table->size / 5)
        return;
    shard old = *table;
    table->size = 2 * slots_for(table->count + more);
    table->slots = allocate(table->size, sizeof *table->slots);
    table->cleared = true;
    for (uint64_t i = 0; old.cleared && i < old.size; i++)
        if (old.slots[i] != 0)
            *slot_of(table, old.slots[i]) = old.slots[i];
    free(old.slots);
}

static void filter_group(key_set *set, shard *table, uint64_t number, uint64_t begin, uint64_t end)
{
    uint64_t hashes[GROUP];
    uint64_t places[GROUP];
    uint64_t count = 0;
    for (uint64_t i = begin; i < end; i++) {
        uint64_t hash = scramble(array_at(&set->piece, i));
        hashes[count] = hash;
        places[count] = i;
        count += ((hash & UINT16_MAX) * set->shard_count >> 16) == number;
    }
    for (uint64_t i = 0; i < count; i++)
        __builtin_prefetch(&table->slots[multiply_high(hashes[i], table->size)], 1);
    for (uint64_t i = 0; i < count; i++)
        if (!shard_add(table, hashes[i]))
            set->repeated[places[i]] = table->repeats = true;
}

static void filter_shard(void *context, uint64_t number, uint64_t end, unsigned worker)
{
    (void)end;
    (void)worker;
    key_set *set = context;
    shard table = set->shards[number]; /* a copy, since neighbours share cache lines */
    if (!table.cleared)
        memset(table.slots, 0, table.size * sizeof *table.slots);
    table.cleared = true;
    table.repeats = false;
    for (uint64_t begin = 0; begin < set->piece.count; begin += GROUP)
        filter_group(set, &table, number, begin, min_of(begin + GROUP, set->piece.count));
    set->shards[number] = table;
}

/* Sets `repeated` for the piece, and returns whether any key is. */
static bool mark_repeats(key_set *set)
{
    for (unsigned i = 0; i < set->shard_count; i++)
        shard_reserve(&set->shards[i], set->piece.count);
    gpc_parallel_for(set->device, set->shard_count, 1, filter_shard, set);
    bool repeats = false;
    for (unsigned i = 0; i < set->shard_count; i++)
        repeats |= set->shards[i].repeats;
    return repeats;
}

void key_set_filter(key_set *set, key_array *array, uint64_t first)
{
    uint64_t kept = first;
    for (uint64_t begin = first; begin < array->count; begin += PIECE) {
        uint64_t count = min_of(PIECE, array->count - begin);
        set->piece = (key_array){array->type, count, count, array_address(array, begin)};
        if (!mark_repeats(set) && kept == begin) {
            kept += count;
            continue;
        }
        for (uint64_t i = 0; i < count; i++) {
            array_set(array, kept, array_at(array, begin + i));
            kept += !set->repeated[i];
        }
        memset(set->repeated, 0, count);
    }
    array->count = kept;
}
