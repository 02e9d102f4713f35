/* The parts of a skip list's memory that are the same for both key widths: the status word of a
 * node, the shared control block, and the guide that leads a key to its leaf. Users' kernels
 * compile all this in, so any change here or to the protocol needs a new GPC_SKIPLIST_LAYOUT. */
#ifndef GPUCORE_DETAIL_SKIPLIST_LAYOUT_H
#define GPUCORE_DETAIL_SKIPLIST_LAYOUT_H

#include <gpucore/detail/atomics.h>

enum {
    GPCI_SL_SLOTS = 14,  /* what fits 128 bytes with 32-bit keys */
    GPCI_SL_FILL = 10,   /* of a packed node: 14.2 bytes a key, and room to grow by 40% */
    GPCI_SL_LEVELS = 12, /* enough for 2^31 nodes that are half full */
    GPCI_SL_ALL_SLOTS = (1 << GPCI_SL_SLOTS) - 1,
    GPCI_SL_ELECTED = GPCI_SL_SLOTS + 1, /* the claim after the last slot: it copies the node */
    GPCI_SL_MAX_NODES = INT32_MAX,
    GPCI_SL_FIRST_LEAF =
        1,            /* node 0 means "none"; a rebuild writes the leaves in order from here */
    GPCI_SL_HOPS = 4, /* steps to the right after which a descent is likely the shorter way */
    GPCI_SL_BIN_BITS = 11,
    GPCI_SL_BINS = 1 << GPCI_SL_BIN_BITS,
    GPCI_SL_CELLS = 32 /* in an entry: the bits of its map */
};

/* The status word. If bit 31 is set, the others name the node that replaced this one. Otherwise:
 *   bits 0-13   the live slots
 *   bits 16-19  the level plus one; 0 in a node that was never part of the list
 *   bits 20-23  how many of the first slots are in key order */

GPCI_INLINE uint32_t gpci_sl_packed_status(unsigned level, unsigned count)
{
    return ((1U << count) - 1) | (level + 1) << 16 | count << 20;
}

GPCI_INLINE uint32_t gpci_sl_forward_status(uint32_t replacement)
{
    return 1U << 31 | replacement;
}

GPCI_INLINE uint32_t gpci_sl_forward(uint32_t status)
{
    return status >> 31 ? status & GPCI_SL_MAX_NODES : 0;
}

GPCI_INLINE uint32_t gpci_sl_live(uint32_t status)
{
    return status & GPCI_SL_ALL_SLOTS;
}

GPCI_INLINE bool gpci_sl_is_current_leaf(uint32_t status)
{
    return status >> 31 == 0 && (status >> 16 & 15) == 1;
}

GPCI_INLINE bool gpci_sl_are_in_order(uint32_t status, uint32_t slots)
{
    return slots >> (status >> 20 & 15) == 0;
}

/* A two-level piecewise-linear CDF. The keys' range is cut into equal bins, each bin into as many
 * equal segments as its keys deserve, and each segment into cells, about one for each key. */
typedef struct gpci_sl_range {
    uint64_t low;
    uint64_t high;
    uint64_t shift; /* moves high - low to the top of 64 bits */
} gpci_sl_range;

typedef struct __attribute__((aligned(8))) gpci_sl_segment {
    uint32_t first_cell;
    uint32_t cells;
} gpci_sl_segment;

/* GPCI_SL_CELLS cells. A leaf "ends" in the cell of its upper bound at the last rebuild. */
typedef struct __attribute__((aligned(8))) gpci_sl_entry {
    uint32_t leaves_before; /* those that end in earlier entries */
    uint32_t ends;          /* the cells in which one ends; all ones if any cell has several */
} gpci_sl_entry;

typedef struct gpci_sl_control {
    /* Written only by a rebuild. */
    gpci_sl_range range;
    uint32_t head[GPCI_SL_LEVELS]; /* the first packed node of each level */
    /* Atomic, and on a cache line apart from the above. */
    __attribute__((aligned(128))) uint32_t top;  /* a hint: the level to descend from */
    __attribute__((aligned(128))) uint64_t used; /* nodes handed out; may pass the capacity */
    uint64_t tally[4];                           /* of a batch's outcomes */
} gpci_sl_control;

typedef struct gpci_sl_list {
    void *nodes;
    gpci_sl_control *control;
    uint32_t *bins; /* first segment | segments << 16 */
    gpci_sl_segment *segments;
    gpci_sl_entry *entries; /* NULL if every search descends; else followed by one more */
    uint64_t capacity;      /* of `nodes` */
} gpci_sl_list;

/* Where a search stands: at or before the node of its level that covers the key. */
typedef struct gpci_sl_cursor {
    uint32_t at;
    unsigned level;
    unsigned hops;   /* left before it descends instead; 0 is no limit */
    uint32_t origin; /* a packed leaf at or before the key's, or 0 */
    unsigned visits; /* nodes read */
    void *hint;      /* the child or next pointer that led here, or NULL */
} gpci_sl_cursor;

/* The next three functions never decrease as the key grows, whatever the tables hold. Each gives
 * an index in its upper bits and the way through it in the rest. */

GPCI_INLINE uint64_t gpci_sl_bin_of(const gpci_sl_range *range, uint64_t key)
{
    uint64_t offset = gpci_min(gpci_max(key, range->low), range->high) - range->low;
    return offset << range->shift >> (32 - GPCI_SL_BIN_BITS);
}

GPCI_INLINE uint64_t gpci_sl_segment_of(const gpci_sl_list *list, uint64_t key)
{
    uint64_t place = gpci_sl_bin_of(&list->control->range, key);
    uint32_t bin = list->bins[place >> 32];
    return ((uint64_t)(bin & 0xffff) << 32) + (uint64_t)(uint32_t)place * (bin >> 16);
}

GPCI_INLINE uint32_t gpci_sl_cell_of(const gpci_sl_list *list, uint64_t key)
{
    uint64_t place = gpci_sl_segment_of(list, key);
    gpci_sl_segment segment = list->segments[place >> 32];
    return segment.first_cell + (uint32_t)((uint64_t)(uint32_t)place * segment.cells >> 32);
}

/* Read and write a word that needs no ordering but that another thread may be using. On a GPU an
 * aligned word moves whole anyway, and an ordinary load may come from the nearest cache. */
#ifdef __CUDA_ARCH__
#define GPCI_SL_PEEK(word) (*(word))
#define GPCI_SL_POKE(word, value) (*(word) = (value))
#else
#define GPCI_SL_PEEK(word) GPCI_LOAD(word, RELAXED)
#define GPCI_SL_POKE(word, value) GPCI_STORE(word, value, RELAXED)
#endif

/* Takes one from an allowance, in which 0 means no limit. True if that was the last. */
GPCI_INLINE bool gpci_sl_runs_out(unsigned *allowance)
{
    if (*allowance == 0)
        return false;
    --*allowance;
    return *allowance == 0;
}

/* Moves to the first node of the top level, or of `least_level` if that is higher. */
GPCI_INLINE void gpci_sl_go_to_top(const gpci_sl_list *list, gpci_sl_cursor *cursor,
                                   unsigned least_level)
{
    cursor->level = (unsigned)gpci_max(GPCI_SL_PEEK(&list->control->top), least_level);
    cursor->at = list->control->head[cursor->level];
    cursor->hops = 0;
    cursor->hint = NULL;
}

/* Moves to `level` or above: to the origin's ancestor, which a rebuild put at a known place. */
GPCI_INLINE void gpci_sl_go_up(const gpci_sl_list *list, gpci_sl_cursor *cursor, unsigned level)
{
    if (!cursor->origin) {
        gpci_sl_go_to_top(list, cursor, level);
        return;
    }
    uint32_t index = cursor->origin - GPCI_SL_FIRST_LEAF;
    for (unsigned i = 0; i < level; i++)
        index /= GPCI_SL_FILL;
    cursor->at = list->control->head[level] + index;
    cursor->level = level;
    cursor->hops = GPCI_SL_HOPS;
    cursor->hint = NULL;
}

/* A leaf that ends in an earlier cell than the key's ends below the key, so counting those leaves
 * can't overshoot. Where the model is too coarse, the search starts as high as it must. */
GPCI_INLINE gpci_sl_cursor gpci_sl_enter_at(const gpci_sl_list *list, uint32_t cell)
{
    const gpci_sl_entry *place = &list->entries[cell / GPCI_SL_CELLS];
    gpci_sl_entry entry = *place;
    uint32_t origin = GPCI_SL_FIRST_LEAF + entry.leaves_before;
    gpci_sl_cursor cursor = {origin, 0, GPCI_SL_HOPS, origin, 0, NULL};
    if (entry.ends != UINT32_MAX) {
        cursor.origin += gpci_popcount(entry.ends & ((1U << cell % GPCI_SL_CELLS) - 1));
        cursor.at = cursor.origin;
        return cursor;
    }
    unsigned level = 0;
    for (uint32_t first = entry.leaves_before, last = place[1].leaves_before; last - first > 1;
         first /= GPCI_SL_FILL, last /= GPCI_SL_FILL)
        level++;
    gpci_sl_go_up(list, &cursor, level);
    return cursor;
}

GPCI_INLINE gpci_sl_cursor gpci_sl_enter(const gpci_sl_list *list, uint64_t key)
{
    if (list->entries)
        return gpci_sl_enter_at(list, gpci_sl_cell_of(list, key));
    gpci_sl_cursor cursor = {0, 0, 0, 0, 0, NULL};
    gpci_sl_go_to_top(list, &cursor, 0);
    return cursor;
}

typedef enum gpci_sl_write_kind {
    GPCI_SL_INSERT,
    GPCI_SL_PUT,
    GPCI_SL_BATCH_PUT, /* a put with no swaps beside it */
    GPCI_SL_SWAP
} gpci_sl_write_kind;

typedef enum gpci_sl_outcome {
    /* A batch counts the first four in gpci_sl_control.tally. */
    GPCI_SL_ADDED,
    GPCI_SL_REMOVED,
    GPCI_SL_EMPTIED,  /* removed the last key of its leaf */
    GPCI_SL_DEFERRED, /* nothing done: no free node, or out of patience */
    GPCI_SL_REPLACED,
    GPCI_SL_PRESENT, /* and left as it was */
    GPCI_SL_ABSENT
} gpci_sl_outcome;

#endif
