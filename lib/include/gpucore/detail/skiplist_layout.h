/* The parts of a skip list's memory that are the same for both key widths: the status word of a
 * node, the slab that holds a segment, and the directory of the segments. Users' kernels compile
 * all this in, so any change here or to the protocol needs a new GPC_SKIPLIST_LAYOUT. */
#ifndef GPUCORE_DETAIL_SKIPLIST_LAYOUT_H
#define GPUCORE_DETAIL_SKIPLIST_LAYOUT_H

#include <gpucore/detail/atomics.h>
#include <gpucore/detail/keycode.h>
#include <gpucore/detail/search_index.h>

enum {
    GPCI_SL_SLOTS = 14, /* what fits 128 bytes with 32-bit keys */
    GPCI_SL_FILL = 10,  /* of a packed node, which has room to grow by 40% */
    GPCI_SL_LEVELS = 14,
    GPCI_SL_ALL_SLOTS = (1 << GPCI_SL_SLOTS) - 1,
    GPCI_SL_ELECTED = GPCI_SL_SLOTS + 1, /* the claim after the last slot: it copies the node */
    GPCI_SL_HOPS = 4, /* steps to the right after which a descent is likely the shorter way */

    /* A node's number is its place in the slab of the segment that names it, or beyond that in the
     * overflow pool. The slab's head takes the first places, so 0 can mean "none". */
    GPCI_SL_LEAVES = 120,
    GPCI_SL_FIRST_PARENT = 7,
    GPCI_SL_APEX = GPCI_SL_FIRST_PARENT + GPCI_SL_LEAVES / GPCI_SL_FILL,
    GPCI_SL_FIRST_LEAF = GPCI_SL_APEX + 1,
    GPCI_SL_SLAB_NODES = GPCI_SL_FIRST_LEAF + GPCI_SL_LEAVES,
    GPCI_SL_GROUPS = GPCI_SL_LEAVES / GPCI_INDEX_FAN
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
    return status >> 31 ? status & INT32_MAX : 0;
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

/* The head of a slab. Its index leads to the packed leaf whose range had the key at the rebuild. */
typedef struct gpci_sl_slab {
    gpci_index_node root;
    gpci_index_node groups[GPCI_SL_GROUPS];
    uint64_t top;                   /* atomic: the highest level << 32 | its first node */
    uint32_t holders;               /* snapshots; while there are any, its nodes don't change */
    uint32_t retired;               /* 1 if only they have it */
    uint32_t ranks[GPCI_SL_LEAVES]; /* the pairs before each packed leaf, when the host says so */
} gpci_sl_slab;

/* How a caller's keys and values differ from the list's words, which are as wide as the wider of
 * the two. All zeros is no difference. */
typedef struct gpci_sl_format {
    gpci_ordering order; /* of a key that has been widened */
    bool narrow_keys;
    bool narrow_values;
} gpci_sl_format;

/* What adds to any value without changing it, which for floats is -0. */
GPCI_INLINE uint64_t gpci_sl_nothing(gpc_key_type type)
{
    return (uint64_t)(type == GPC_F32) << 31 | (uint64_t)(type == GPC_F64) << 63;
}

enum { GPCI_SL_COUNTERS = 8 };
typedef struct gpci_sl_counters {
    uint64_t of[GPCI_SL_COUNTERS];
} gpci_sl_counters;

typedef struct gpci_sl_control {
    uint64_t used;                    /* atomic: overflow nodes handed out; may pass the capacity */
    gpci_sl_counters counters, taken; /* of the library's step in progress, and of the one before */
    /* These are for a list with a capacity. */
    int64_t room;    /* atomic: the keys that a view may yet add */
    uint32_t status; /* a gpc_status */
} gpci_sl_control;

/* Stands in for the directory's index, where a caller has chosen the entries or their model. */
typedef struct gpci_sl_entry {
    uint64_t bound;   /* the greatest code that belongs to the entries before */
    uint64_t segment; /* of that code */
} gpci_sl_entry;

typedef struct gpci_sl_list {
    /* Its places are the segments. Its bounds go on to the last one's, which is the greatest code.
     */
    gpci_index index;
    gpci_sl_slab **slabs;
    gpci_sl_entry *entries; /* entry_count + 1 of them */
    uint32_t entry_count;   /* 0 if the index serves */
    bool descends;          /* from a segment's top, rather than by its index */
    /* It has a capacity. Its directory then has a place for each slab of the pool, so that none of
     * this ever changes. Those past the last segment have its bound, no slab and no pairs. */
    bool is_fixed;
    gpci_sl_control *control;
    void *overflow;
    uint64_t capacity; /* of `overflow` */
} gpci_sl_list;

/* Where a search stands: at or before the node of its level that covers the key. */
typedef struct gpci_sl_cursor {
    void *node;
    gpci_sl_slab *slab;
    uint32_t segment;
    unsigned level;
    unsigned hops;   /* left before it descends instead; 0 is no limit */
    uint32_t origin; /* a packed leaf at or before the key's, or 0 */
    unsigned visits; /* nodes and segments' bounds read, from the entry on */
    void *hint;      /* the child or next pointer that led here, or NULL */
} gpci_sl_cursor;

GPCI_INLINE uint32_t gpci_sl_last_segment(const gpci_sl_list *list)
{
    return list->index.last_child[0];
}

/* The greatest code in a segment's range. */
GPCI_INLINE uint64_t gpci_sl_bound(const gpci_sl_list *list, uint32_t segment)
{
    return list->index.bounds[segment + 1];
}

/* The segment of a key, which is known to be from `low` to `high`. It counts its steps. */
GPCI_INLINE uint32_t gpci_sl_bisect_segments(const gpci_sl_list *list, uint32_t low, uint32_t high,
                                             uint64_t key, unsigned *visits)
{
    for (uint32_t span = high - low; span > 0; span /= 2, ++*visits)
        low += gpci_sl_bound(list, low + span / 2) < key ? span - span / 2 : 0;
    return low;
}

GPCI_INLINE uint32_t gpci_sl_find_segment(const gpci_sl_list *list, uint64_t key, unsigned *visits)
{
    if (list->entry_count == 0)
        return gpci_index_place(&list->index, key);
    const gpci_sl_entry *entry = list->entries;
    for (uint32_t span = list->entry_count - 1; span > 0; span /= 2)
        entry += entry[span / 2 + 1].bound < key ? span - span / 2 : 0;
    return gpci_sl_bisect_segments(list, (uint32_t)entry[0].segment, (uint32_t)entry[1].segment,
                                   key, visits);
}

GPCI_INLINE uint32_t gpci_sl_segment_of(const gpci_sl_list *list, uint64_t key)
{
    unsigned visits = 0;
    return gpci_sl_find_segment(list, key, &visits);
}

/* Read and write a word that needs no ordering but that another thread may be using. On a GPU an
 * aligned word moves whole anyway, and an ordinary load may come from the nearest cache.
 *
 * The status words of different nodes need one order for all threads, or `erase(x); find(y)` and
 * `erase(y); find(x)` could both find their key. On a GPU they get it from the second-level cache,
 * since a thread waits there for its swap's result. */
#ifdef __CUDA_ARCH__
#define GPCI_SL_PEEK(word) (*(word))
#define GPCI_SL_POKE(word, value) (*(word) = (value))
#define GPCI_SL_LOAD_STATUS(word) GPCI_LOAD(word, ACQUIRE)
#define GPCI_SL_SWAP_STATUS(word, expected, value, order) \
    GPCI_SWAP_IF(word, expected, value, order, RELAXED)
#else
#define GPCI_SL_PEEK(word) GPCI_LOAD(word, RELAXED)
#define GPCI_SL_POKE(word, value) GPCI_STORE(word, value, RELAXED)
#define GPCI_SL_LOAD_STATUS(word) GPCI_LOAD(word, SEQ_CST)
#define GPCI_SL_SWAP_STATUS(word, expected, value, order) \
    GPCI_SWAP_IF(word, expected, value, SEQ_CST, SEQ_CST)
#endif

/* Takes one from an allowance, in which 0 means no limit. True if that was the last. */
GPCI_INLINE bool gpci_sl_runs_out(unsigned *allowance)
{
    if (*allowance == 0)
        return false;
    --*allowance;
    return *allowance == 0;
}

typedef enum gpci_sl_side {
    GPCI_SL_ABOVE,
    GPCI_SL_BELOW,
    GPCI_SL_AT_OR_ABOVE,
    GPCI_SL_AT_OR_BELOW
} gpci_sl_side;

typedef enum gpci_sl_write_kind {
    GPCI_SL_INSERT,
    GPCI_SL_PUT,
    GPCI_SL_BATCH_PUT, /* a put with no swaps beside it */
    GPCI_SL_SWAP,
    GPCI_SL_ADD
} gpci_sl_write_kind;

typedef enum gpci_sl_outcome {
    /* A batch counts the first four in gpci_sl_control.counters. */
    GPCI_SL_ADDED,
    GPCI_SL_REMOVED,
    GPCI_SL_EMPTIED,  /* removed the last key of its leaf */
    GPCI_SL_DEFERRED, /* nothing done: it needs a node, and may not or can't have one */
    GPCI_SL_REPLACED,
    GPCI_SL_PRESENT, /* and left as it was */
    GPCI_SL_ABSENT
} gpci_sl_outcome;

#endif
