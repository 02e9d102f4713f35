/* A hash table of codes, with linear probing, that only grows. Its seed is new in each call. */
#ifndef GPCI_GROUP_TABLE_H
#define GPCI_GROUP_TABLE_H

#include "column/column.h"

GPC_BEGIN_DECLS

#define GPCI_VACANT UINT64_MAX

/* Beyond its `slots` come one for the hash that equals GPCI_VACANT, and one for nulls. */
enum { GPCI_SPECIAL_SLOTS = 2 };

typedef struct gpci_hash_table {
    uint64_t *words; /* all start as GPCI_VACANT */
    uint64_t slots;
    unsigned width; /* words in a slot: its hash, and perhaps a value */
} gpci_hash_table;

/* `spare` more words follow the slots, for the caller. */
gpc_status gpci_make_hash_table(gpci_call *call, uint64_t slots, unsigned width, unsigned spare,
                                gpci_hash_table *table);

GPC_END_DECLS

/* What the table holds of a code. It is one to one, and the slots are nearly in its order. */
GPCI_INLINE uint64_t gpci_hash_of(uint64_t seed, uint64_t code)
{
    return gpci_scramble(code + seed);
}

/* A search in progress: what it seeks, and where. */
typedef struct gpci_probe {
    uint64_t hash;
    uint64_t slot;
} gpci_probe;

GPCI_INLINE gpci_probe gpci_first_probe(const gpci_hash_table *table, uint64_t hash)
{
    gpci_probe probe = {0, table->slots};
    if (hash != GPCI_VACANT) {
        probe.hash = hash;
        probe.slot = gpci_multiply_high(hash, table->slots);
    }
    return probe;
}

GPCI_INLINE uint64_t gpci_next_slot(const gpci_hash_table *table, uint64_t slot)
{
    return slot + 1 < table->slots ? slot + 1 : 0;
}

GPCI_INLINE uint64_t *gpci_slot_value(const gpci_hash_table *table, uint64_t slot)
{
    return &table->words[slot * table->width + 1];
}

/* A word that others may be writing. On a GPU it may be an old one, from the nearest cache. */
GPCI_INLINE uint64_t gpci_peek(const uint64_t *word)
{
#ifdef __CUDA_ARCH__
    return __ldca(word);
#else
    return GPCI_LOAD(word, RELAXED);
#endif
}

typedef enum gpci_claim { GPCI_CLAIMED, GPCI_PRESENT, GPCI_TAKEN } gpci_claim;

GPCI_INLINE gpci_claim gpci_try_slot(const gpci_hash_table *table, gpci_probe probe)
{
    uint64_t *word = &table->words[probe.slot * table->width];
    uint64_t seen = gpci_peek(word);
    if (seen == GPCI_VACANT)
        seen = GPCI_LOAD(word, RELAXED);
    if (seen == GPCI_VACANT && GPCI_SWAP_IF(word, &seen, probe.hash, RELAXED, RELAXED))
        return GPCI_CLAIMED;
    return seen == probe.hash ? GPCI_PRESENT : GPCI_TAKEN;
}

/* Returns the hash's slot. The table must keep a vacant one. */
GPCI_INLINE uint64_t gpci_insert_hash(const gpci_hash_table *table, uint64_t hash)
{
    gpci_probe probe = gpci_first_probe(table, hash);
    while (gpci_try_slot(table, probe) == GPCI_TAKEN)
        probe.slot = gpci_next_slot(table, probe.slot);
    return probe.slot;
}

/* The same for a hash that is not there, in one trip to memory for each slot. */
GPCI_INLINE uint64_t gpci_insert_new_hash(const gpci_hash_table *table, uint64_t hash)
{
    for (gpci_probe probe = gpci_first_probe(table, hash);;
         probe.slot = gpci_next_slot(table, probe.slot)) {
        uint64_t vacant = GPCI_VACANT;
        if (GPCI_SWAP_IF(&table->words[probe.slot * table->width], &vacant, probe.hash, RELAXED,
                         RELAXED))
            return probe.slot;
    }
}

/* Its slot, or GPCI_VACANT, once all have been inserted. */
GPCI_INLINE uint64_t gpci_find_hash(const gpci_hash_table *table, uint64_t hash)
{
    for (gpci_probe probe = gpci_first_probe(table, hash);;
         probe.slot = gpci_next_slot(table, probe.slot)) {
        const uint64_t seen = table->words[probe.slot * table->width];
        if (seen == probe.hash || seen == GPCI_VACANT)
            return seen == GPCI_VACANT ? GPCI_VACANT : probe.slot;
    }
}

#endif
