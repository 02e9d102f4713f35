/* What the driver, which knows neither the key width nor the back end, asks of the steps. A step
 * takes the map, and one argument of its own. */
#ifndef GPCI_SKIPLIST_STEPS_H
#define GPCI_SKIPLIST_STEPS_H

#include "core/pairs.h"

#include <gpucore/detail/skiplist_layout.h>
#include <gpucore/key_code.h>
#include <gpucore/skiplist.h>

GPC_BEGIN_DECLS

enum {
    /* A run of segments is spread at the first number of pairs in each, or at most the second. */
    GPCI_SL_SEGMENT = GPCI_SL_LEAVES * GPCI_SL_FILL,
    GPCI_SL_FULL_SEGMENT = GPCI_SL_SEGMENT + GPCI_SL_LEAVES,
    /* One with more pairs splits when it gets new keys, so that its leaves get free slots again. */
    GPCI_SL_CROWDED_SEGMENT = GPCI_SL_FULL_SEGMENT + GPCI_SL_LEAVES / 2,
    GPCI_SL_SLAB_PAIRS = GPCI_SL_LEAVES * GPCI_SL_SLOTS,
    /* With fewer pairs than the first, or so many leaves emptied, it is due for a rebuild. */
    GPCI_SL_SPARSE_SEGMENT = GPCI_SL_SEGMENT / 3,
    GPCI_SL_MANY_EMPTIED = 16,
    /* Pairs are spread evenly, which leaves the most room to grow, but no thinner than this. */
    GPCI_SL_LEAST_FILL = GPCI_SL_FILL / 2,
    GPCI_SL_TILE = 1024,          /* the most new pairs that one block merges */
    GPCI_SL_MODEL_KEYS = 1 << 16, /* quantiles of a caller's model, and the most entries */
    GPCI_SL_COUNTED_NODES = 20,   /* whose pairs one thread adds up */
    GPCI_SL_COUNTED_HITS = 8,     /* likewise */
    GPCI_SL_TURN_TAKERS = 2048,   /* threads that share a batch which has no room for a sort */
    GPCI_SL_COPY_BYTES = 16,      /* that one thread copies */
    GPCI_SL_LONG_SCAN = 512       /* from this length a scan is shared out by segments */
};

/* A segment's counts are its pairs in the lower half, and in the upper the leaves that were emptied
 * since its rebuild. */
#define GPCI_SL_ONE_EMPTIED (UINT64_C(1) << 32)
#define GPCI_SL_DRAINED (UINT64_C(1) << 63)

/* An element of each array for each segment, in order. */
typedef struct gpci_sl_directory {
    uint64_t *bounds; /* from 1, as in gpci_index */
    gpci_sl_slab **slabs;
    uint64_t *counts;
    gpci_index_node *roots;
} gpci_sl_directory;

/* The list as the library's own steps see it. */
typedef struct gpci_sl_map {
    gpci_sl_list list;
    unsigned width;  /* bytes in a word of a node */
    unsigned leaves; /* in a slab: GPCI_SL_LEAVES, unless a capacity can't use so many */
    uint64_t segments;
    uint64_t *counters; /* of a step's outcomes; zeros before it */
    uint64_t *counts;
    uint64_t *ranks; /* the pairs before each segment, and in all, once the host has summed them */
    bool leaves_ranked; /* so are those in the slabs' heads */
    /* Spares a GPU's batches one read a search: a copy of each segment's root, whose last word,
     * which it has no use for, is the distance to its slab from `base` in steps of GPC_ALIGNMENT.
     */
    gpci_index_node *roots;
    char *base;          /* NULL if some slab is too far from it */
    const void *model;   /* GPCI_SL_MODEL_KEYS codes of a caller's, or NULL */
    gpci_sl_slab **free; /* a stack of the pool's other slabs */
    uint64_t pool;       /* those and the segments' */
    uint64_t shared;     /* segments that a snapshot holds too */
    uint64_t *marks;     /* for a later step: segment s is marked if element s + 1 is not 0 */
    gpci_buffer scratch; /* that an in-place launch may overwrite; there may be none */
} gpci_sl_map;

/* What a whole batch may do, besides the operations of gpc_op. */
enum {
    GPCI_SL_OP_CEILING = UINT8_MAX + 1,
    GPCI_SL_OP_FLOOR,
    GPCI_SL_OP_RANK,
    GPCI_SL_OP_FIND_OR_INSERT,
    GPCI_SL_OP_ADD,
    GPCI_SL_OP_ASSIGN
};

/* Operations, or pairs, in the order of their keys. */
typedef struct gpci_sl_items {
    uint64_t count;
    void *keys;    /* codes */
    void *payload; /* each item's value, or if `indexed` its operation, as a uint32_t */
    bool indexed;
} gpci_sl_items;

/* Operations on the list, all in device memory. Item i of a step is operation pending[i], or with
 * no such list operation (first + i * stride) % count, or with no stride simply i. */
typedef struct gpci_sl_batch {
    gpc_skiplist_batch arrays;
    unsigned op;           /* of every operation, if arrays.ops is NULL */
    gpci_sl_format format; /* of the arrays */
    gpc_key_type value_type;
    uint64_t blank; /* every operation's value, if arrays.values is NULL */
    const uint32_t *pending;
    /* The count of those, if only the device knows it. A fill does nothing if it passes its own. */
    const uint64_t *waiting;
    uint64_t first;
    uint64_t stride;       /* only for the concurrent protocol */
    uint32_t *deferred;    /* receives the operations that a step defers; NULL if none can be */
    bool skip_repeats;     /* the keys are sorted, and only the first of equal ones counts */
    uint64_t scan_limit;   /* of every scan, if arrays.scan_offsets is NULL */
    const uint64_t *ranks; /* to select */
    void **ballots;        /* the value of each pending operation's key, in an election */
    uint64_t *rows; /* an assign's, from `blank` on: its hits before each GPCI_SL_COUNTED_HITS */
    gpci_sl_items sorted; /* the result of its latest sort */
} gpci_sl_batch;

/* Ranges to erase, both of whose ends are included. */
typedef struct gpci_sl_ranges {
    const void *lows;
    const void *highs;
    gpci_sl_format format;
    unsigned parts; /* that share each range's ends */
    bool inner;     /* a range marks only the segments between those of its ends */
    bool drops;     /* a rebuild is sure to follow, so a count of 0 erases a segment */
} gpci_sl_ranges;

/* Slabs: by their addresses, by their segments, or side by side in a block. */
typedef struct gpci_sl_slabs {
    gpci_sl_slab **addresses;
    uint32_t *segments; /* NULL stands for all */
    char *block;
} gpci_sl_slabs;

/* A segment that is due, with its items; or if those are more than GPCI_SL_TILE, a part of it. */
typedef struct gpci_sl_tile {
    gpci_sl_slab *slab; /* NULL if none of its pairs can be in the tile */
    uint32_t segment;
    uint32_t begin, end; /* of its items */
    uint32_t pairs;      /* the segment's, if the tile ends it, and else 0 */
    bool starts, ends;   /* the segment */
    bool moves;          /* it is not rewritten in place, and its merge sets the next two */
    uint32_t count;
    uint64_t merged; /* where its pairs are in the rebuild's arrays, or with this bit the items' */
} gpci_sl_tile;
#define GPCI_SL_IN_ITEMS (UINT64_C(1) << 63)

/* What to write to one slab: the pairs from a rank on, which lie in a row of the moving tiles. */
typedef struct gpci_sl_plan {
    gpci_sl_slab *slab;
    uint64_t rank;
    uint64_t bound;
    uint32_t count;
    uint32_t first_tile, last_tile;
    uint32_t segment; /* of the new directory */
} gpci_sl_plan;

/* See rebuild/tiles.h, and for the tiles that move rebuild/plan.h. */
typedef struct gpci_sl_rebuild {
    gpci_sl_batch batch; /* whose sorted items it adds */
    bool whole;          /* every segment is due, and moves */
    bool by_items; /* only those that get items can be due, and `cut` takes those for segments */
    bool splits; /* crowded segments that get items, and not only those that they would overfill */
    bool halves; /* a run that needs more slabs gets at least twice as many */
    gpci_sl_tile *tiles; /* in no order */
    gpci_pairs merged;
    /* A bit for each moving tile at its place, and the bits before each word. Zeros at rest. */
    uint64_t *marks, *mark_counts;
    uint64_t moving;
    /* For each moving tile in order, and for the end: */
    uint32_t *segments;
    uint64_t *sources; /* as `merged` in gpci_sl_tile */
    uint64_t *sums;    /* the pairs before it, and in the upper bits the segments that have ended */
    uint64_t *new_slabs; /* before it */
    gpci_sl_plan *plans;
    gpci_sl_directory to; /* a segment with a plan has no slab here */
    uint64_t unchanged;   /* leading segments, which `to` lacks */
} gpci_sl_rebuild;

/* What is counted beside the outcomes: by a fill in place of the deferred, by a rebuild's merge, by
 * its plan, and after the protocol. */
enum { GPCI_SL_UNFILLED = GPCI_SL_DEFERRED + 1 };
enum { GPCI_SL_DUE = GPCI_SL_DEFERRED + 1, GPCI_SL_MOVING, GPCI_SL_MORE_SLABS };
enum { GPCI_SL_MERGED = GPCI_SL_REMOVED };
enum { GPCI_SL_SEGMENTS, GPCI_SL_PLANNED, GPCI_SL_UNCHANGED };
enum { GPCI_SL_NODES_USED = GPCI_SL_COUNTERS - 1 };

/* A pass searches for each operation's leaf, and then calls the function of that name. */
typedef enum gpci_sl_pass {
    GPCI_SL_FIND,
    GPCI_SL_QUERY,
    GPCI_SL_UPDATE,
    GPCI_SL_APPLY_IN_PLACE,
    GPCI_SL_FILL_SLOT,
    GPCI_SL_APPLY_LOCKFREE,
    GPCI_SL_SHORT_SCAN
} gpci_sl_pass;

/* Steps in which each item is one thread's call of the function of that name, from items.h; and the
 * type of each one's argument. */
#define GPCI_SL_THREAD_STEPS(X) \
    X(count_range, batch)       \
    X(select, batch)            \
    X(find_end, batch)          \
    X(list_absent, batch)       \
    X(refuse, batch)            \
    X(gather, batch)            \
    X(put_last, batch)          \
    X(run_in_turn, batch)       \
    X(settle, batch)            \
    X(vote, batch)              \
    X(take_hit, batch)          \
    X(count_hits, batch)        \
    X(give_value, batch)        \
    X(mark_key, batch)          \
    X(mark_range, ranges)       \
    X(erase_ends, ranges)       \
    X(erase_segment, ranges)    \
    X(drain, rebuild)           \
    X(cut, rebuild)             \
    X(line_up, rebuild)         \
    X(count_slabs, rebuild)     \
    X(list_segment, rebuild)    \
    X(adopt_segment, rebuild)   \
    X(start_directory, rebuild) \
    X(place_entry, rebuild)     \
    X(recount, slabs)           \
    X(note_slab, slabs)         \
    X(free_slab, slabs)         \
    X(hold_slab, slabs)         \
    X(let_go, slabs)            \
    X(list_copy, slabs)         \
    X(copy_slab, slabs)         \
    X(take_copy, slabs)

/* The items of these are segments or the like, and a GPU gives each a block. */
#define GPCI_SL_BLOCK_STEPS(X) \
    X(long_scan, batch)        \
    X(rank_leaves, slabs)      \
    X(merge, rebuild)          \
    X(build, rebuild)

/* A step runs items 0 to count - 1 on the stream of the handle's call. */
#define GPCI_SL_STEP(name, type)                                                                   \
    gpc_status(name)(gpci_handle * handle, const gpci_sl_map *map, const gpci_sl_##type *argument, \
                     uint64_t count)

struct gpci_sl_writer;

/* Those of one back end and one width. */
typedef struct gpci_sl_steps {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a name. */
#define GPCI_SL_MEMBER(name, type) GPCI_SL_STEP(*name, type);
    GPCI_SL_THREAD_STEPS(GPCI_SL_MEMBER)
    GPCI_SL_BLOCK_STEPS(GPCI_SL_MEMBER)
#undef GPCI_SL_MEMBER
    gpc_status (*pass)(gpci_handle *handle, const gpci_sl_map *map, const gpci_sl_batch *batch,
                       uint64_t count, gpci_sl_pass kind);
    /* Writes the map's ranks, and nothing else to their array, so graphs may run it at once. */
    gpc_status (*rank_segments)(gpci_handle *handle, const gpci_sl_map *map);
    /* Brings the counters to the host, and clears them. */
    gpc_status (*take_counters)(gpci_handle *handle, const gpci_sl_map *map,
                                gpci_sl_counters *seen);
    /* Runs a task as one fused kernel, and unless the list has a capacity waits for the writer's
     * state. NULL on the CPU, where steps and waits cost nothing. */
    gpc_status (*run_fused)(gpci_handle *handle, struct gpci_sl_writer *writer);
} gpci_sl_steps;

extern const gpci_sl_steps gpci_sl_cpu32, gpci_sl_cpu64, gpci_sl_gpu32, gpci_sl_gpu64;

GPC_END_DECLS

#endif
