/* Linear probing by any number of threads at once, in work that does not grow with the length of
 * a cluster. Callers use gpc_slots_lay_out and gpc_slots_claim; see gpc_cdf(3).
 *
 * 1. A slot is won by the atomic OR that sets its bit in the lowest bitmap.
 * 2. Each bitmap above has a bit for each word of the one below, set some time after that word
 *    fills. They let a probe jump to the next word that may have room.
 * 3. A key that leaves its home word draws tickets. Ticket t of a word names the t-th slot from
 *    that word's start, and its holder tries that slot and no other. Every earlier ticket's slot
 *    ends up taken, so no hole is left behind, and a crowd spreads out in one step.
 *
 * With one thread, the result is that of textbook linear probing. Only bits are shared, so every
 * access is relaxed. */
#ifndef GPUCORE_SLOTS_H
#define GPUCORE_SLOTS_H

#include <gpucore/detail/atomics.h>

enum { GPCI_SLOT_WORD = 32, GPCI_SLOT_LEVELS = 6 };
#define GPC_NO_SLOT UINT64_MAX

typedef struct gpc_slots {
    uint64_t count;
    uint64_t *tickets;
    uint32_t *bitmaps[GPCI_SLOT_LEVELS];
} gpc_slots;

/* Lays out a table of `count` slots, and returns its size in bytes. `memory` may be NULL to learn
 * that size; otherwise zeroing it empties the table. Each bitmap ends in a word that never fills.
 */
GPCI_INLINE uint64_t gpc_slots_lay_out(gpc_slots *slots, uint64_t count, void *memory)
{
    uint64_t words = count / GPCI_SLOT_WORD + 2;
    uint64_t bytes = words * sizeof(uint64_t);
    slots->count = count;
    slots->tickets = (uint64_t *)memory;
    for (unsigned level = 0; level < GPCI_SLOT_LEVELS; level++) {
        slots->bitmaps[level] = memory ? (uint32_t *)((char *)memory + bytes) : NULL;
        bytes += words * sizeof(uint32_t);
        words = words / GPCI_SLOT_WORD + 2;
    }
    return bytes;
}

/* The clear bits of the word that holds bit `index`, from that bit on. */
GPCI_INLINE uint32_t gpci_clear_bits_from(const uint32_t *bitmap, uint64_t index)
{
    return ~GPCI_LOAD(&bitmap[index / GPCI_SLOT_WORD], RELAXED) & UINT32_MAX
                                                                      << index % GPCI_SLOT_WORD;
}

GPCI_INLINE bool gpci_slot_take(const gpc_slots *slots, uint64_t index)
{
    for (unsigned level = 0; level < GPCI_SLOT_LEVELS; level++, index /= GPCI_SLOT_WORD) {
        uint32_t bit = UINT32_C(1) << index % GPCI_SLOT_WORD;
        uint32_t before =
            GPCI_FETCH_OR(&slots->bitmaps[level][index / GPCI_SLOT_WORD], bit, RELAXED);
        if (before & bit)
            return false;
        if ((before | bit) != UINT32_MAX)
            break;
    }
    return true;
}

/* The first word of slots, from `index` on, that is not known to be full. */
GPCI_INLINE uint64_t gpci_open_word(const gpc_slots *slots, uint64_t index)
{
    for (unsigned level = 1;;) {
        uint32_t clear = gpci_clear_bits_from(slots->bitmaps[level], index);
        uint64_t word = index / GPCI_SLOT_WORD;
        if (clear) {
            index = word * GPCI_SLOT_WORD + gpci_lowest_bit(clear);
            if (--level == 0)
                return index;
            index *= GPCI_SLOT_WORD;
        } else if (level + 1 < GPCI_SLOT_LEVELS) {
            level++;
            index = word + 1;
        } else {
            index = (word + 1) * GPCI_SLOT_WORD;
        }
    }
}

/* Takes a slot at or after `home`, or returns GPC_NO_SLOT if all of those end up taken. */
GPCI_INLINE uint64_t gpc_slots_claim(const gpc_slots *slots, uint64_t home)
{
    uint64_t word = home / GPCI_SLOT_WORD;
    for (uint32_t clear = 0; (clear = gpci_clear_bits_from(slots->bitmaps[0], home)) != 0;) {
        uint64_t slot = word * GPCI_SLOT_WORD + gpci_lowest_bit(clear);
        if (slot >= slots->count)
            return GPC_NO_SLOT;
        if (gpci_slot_take(slots, slot))
            return slot;
    }
    for (word++;;) {
        word = gpci_open_word(slots, word);
        uint64_t slot = word * GPCI_SLOT_WORD + GPCI_FETCH_ADD(&slots->tickets[word], 1, RELAXED);
        if (slot >= slots->count)
            return GPC_NO_SLOT;
        if (gpci_slot_take(slots, slot))
            return slot;
        word = slot / GPCI_SLOT_WORD;
    }
}

#endif
