/* What the driver, which knows neither the key width nor the back end, asks of the primitives. A
 * step takes the map, and one argument of its own. */
#ifndef GPCI_SKIPLIST_STEPS_H
#define GPCI_SKIPLIST_STEPS_H

#include "core/pairs.h"

#include <gpucore/detail/skiplist_layout.h>
#include <gpucore/key_code.h>
#include <gpucore/skiplist.h>

GPC_BEGIN_DECLS

enum {
    /* A run of segments is spread at the first number of pairs in each, or at most the second. One
     * that has no more than that is rewritten in place, if its slab can take the new pairs. */
    GPCI_SL_SEGMENT = GPCI_SL_LEAVES * GPCI_SL_FILL,
    GPCI_SL_FULL_SEGMENT = GPCI_SL_SEGMENT + GPCI_SL_LEAVES,
    GPCI_SL_SLAB_PAIRS = GPCI_SL_LEAVES * GPCI_SL_SLOTS,
    /* With fewer pairs than the first, or so many leaves emptied, it is due for a repair. */
    GPCI_SL_SPARSE_SEGMENT = GPCI_SL_SEGMENT / 3,
    GPCI_SL_MANY_EMPTIED = 16,
    /* Quantiles taken from a caller's model, and the most entries. */
    GPCI_SL_MODEL_KEYS = 1 << 16
};

/* A segment's census has its pairs in the lower half, and in the upper the leaves that were emptied
 * since its repair. */
#define GPCI_SL_ONE_EMPTIED (UINT64_C(1) << 32)
#define GPCI_SL_DRAINED (UINT64_C(1) << 63)

/* An element of each array for each segment, in order. */
typedef struct gpci_sl_directory {
    uint64_t *bounds; /* from 1, as in gpci_index */
    gpci_sl_slab **slabs;
    uint64_t *census;
    gpci_index_node *roots; /* as in gpci_sl_map */
} gpci_sl_directory;

/* The list as the library's own steps see it. */
typedef struct gpci_sl_map {
    gpci_sl_list list;
    uint64_t segments;
    uint64_t *tally; /* of a step's outcomes; zeros before it */
    uint64_t *census;
    uint64_t *ranks; /* the pairs before each segment, and in all, once the host has summed them */
    bool leaves_ranked; /* so are those in the slabs' heads */
    /* Spares a GPU's batches one read a search: a copy of each segment's root, whose last word,
     * which it has no use for, is the distance to its slab from `base` in steps of GPC_ALIGNMENT.
     */
    gpci_index_node *roots;
    char *base;          /* NULL if some slab is too far from it */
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
    GPCI_SL_OP_LEAST,
    GPCI_SL_OP_GREATEST,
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
    uint64_t first;
    uint64_t stride;       /* only for the step `apply_lockfree` */
    uint32_t *deferred;    /* receives the operations that a step tallies as deferred */
    uint64_t *hot_notes;   /* NULL, or GPCI_SL_HOT_BYTES that start as zeros; see pass/hot.cuh */
    bool skip_repeats;     /* the keys are sorted, and only the first of equal ones counts */
    uint64_t scan_limit;   /* of every scan, if arrays.scan_offsets is NULL */
    const uint64_t *ranks; /* to select */
    uint64_t
        *rows; /* an assign's, from `blank` on: its hits before each GPCI_SL_GROUP operations */
    gpci_sl_items sorted; /* the result of its latest sort */
} gpci_sl_batch;

/* Ranges to erase, both of whose ends are included. */
typedef struct gpci_sl_ranges {
    const void *lows;
    const void *highs;
    gpci_sl_format format;
    unsigned parts; /* that share each range's ends */
    bool inner;     /* a range marks only the segments between those of its ends */
    bool drops;     /* a repair is sure to follow, so a census of 0 erases a segment */
} gpci_sl_ranges;

/* Slabs by their addresses, and a block in which they lie, or are to lie, side by side. */
typedef struct gpci_sl_slabs {
    gpci_sl_slab **addresses;
    char *block;
} gpci_sl_slabs;

/* The shared segments that the list is to copy. */
typedef struct gpci_sl_copies {
    uint32_t *segments;
    bool all; /* marked or not */
} gpci_sl_copies;

/* GPCI_SL_MODEL_KEYS codes of a caller's model, or NULL. */
typedef struct gpci_sl_model {
    const void *codes;
} gpci_sl_model;

/* A segment that is due, with its items; or if those are more than GPCI_SL_PIECE, a part of it. */
typedef struct gpci_sl_piece {
    gpci_sl_slab *slab; /* NULL if none of its pairs can be in the piece */
    uint32_t segment;
    uint32_t begin, end; /* of its items */
    uint32_t pairs;      /* the segment's, if the piece ends it, and else 0 */
    bool starts, ends;   /* the segment */
    bool moves;          /* it is not rewritten in place, and its merge sets the next two */
    uint32_t count;
    uint64_t merged; /* where its pairs are in the repair's arrays, or with this bit the items' */
} gpci_sl_piece;
#define GPCI_SL_IN_ITEMS (UINT64_C(1) << 63)
enum { GPCI_SL_PIECE = 1024 };

/* What to write to one slab: the pairs from a rank on, which lie in a row of the moving pieces. */
typedef struct gpci_sl_order {
    gpci_sl_slab *slab;
    uint64_t rank;
    uint64_t bound;
    uint32_t count;
    uint32_t first_piece;
    uint32_t last_piece;
    uint32_t segment; /* of the new directory */
} gpci_sl_order;

/* See repair/pieces.h, and for the pieces that move repair/plan.h. */
typedef struct gpci_sl_repair {
    gpci_sl_batch batch;   /* whose sorted items it adds */
    bool whole;            /* every segment is due, and moves */
    gpci_sl_piece *pieces; /* in no order */
    gpci_pairs merged;
    /* A bit for each moving piece at its place, and the count of each word. Zeros between repairs.
     */
    uint64_t *marks, *mark_counts;
    uint64_t moving;
    /* For each moving piece in order, and for the end: */
    uint32_t *segments;
    uint64_t *sources; /* as `merged` in gpci_sl_piece */
    uint64_t *sums;    /* the pairs before it, and in the upper bits the segments that have ended */
    uint64_t *new_slabs; /* before it */
    gpci_sl_order *orders;
    gpci_sl_directory to; /* a segment with an order has no slab here */
    uint64_t unchanged;   /* leading segments, which `to` lacks */
} gpci_sl_repair;

/* What a repair tallies beside the outcomes: in its merge, and in its plan. */
enum { GPCI_SL_DUE = GPCI_SL_DEFERRED + 1, GPCI_SL_MOVING, GPCI_SL_MORE_SLABS };
enum { GPCI_SL_MERGED = GPCI_SL_REMOVED };
enum { GPCI_SL_SEGMENTS, GPCI_SL_ORDERED, GPCI_SL_UNCHANGED };

/* Steps in which each item is a plain call of the function of that name, from items.h, on either
 * back end; and the type of each one's argument. */
#define GPCI_SL_PLAIN_STEPS(X) \
    X(count_range, batch)      \
    X(select, batch)           \
    X(find_end, batch)         \
    X(list_absent, batch)      \
    X(refuse, batch)           \
    X(gather, batch)           \
    X(look_for_ties, batch)    \
    X(put_last, batch)         \
    X(open_vote, batch)        \
    X(vote, batch)             \
    X(take_hit, batch)         \
    X(settle, batch)           \
    X(count_hits, batch)       \
    X(give_value, batch)       \
    X(mark_range, ranges)      \
    X(erase_ends, ranges)      \
    X(erase_segment, ranges)   \
    X(drain, repair)           \
    X(cut, repair)             \
    X(line_up, repair)         \
    X(count_slabs, repair)     \
    X(list_segment, repair)    \
    X(adopt_segment, repair)   \
    X(start_directory, repair) \
    X(place_entry, model)      \
    X(recount, slabs)          \
    X(note_slab, slabs)        \
    X(move_slab, slabs)        \
    X(free_slab, slabs)        \
    X(copy_root, slabs)        \
    X(hold_slab, slabs)        \
    X(let_go, slabs)           \
    X(mark_key, batch)         \
    X(list_copy, copies)       \
    X(copy_slab, copies)       \
    X(take_copy, copies)

/* Steps that each back end arranges in its own way around those functions. The items of the last
 * four are segments or the like, and a GPU gives each a block. */
#define GPCI_SL_TUNED_STEPS(X) \
    X(find, batch)             \
    X(query, batch)            \
    X(update, batch)           \
    X(apply_in_place, batch)   \
    X(fill, batch)             \
    X(apply_lockfree, batch)   \
    X(scan, batch)             \
    X(long_scan, batch)        \
    X(rank_leaves, slabs)      \
    X(merge, repair)           \
    X(build, repair)

enum {
    /* Nodes that one item of a recount adds up, to spare the shared counters. */
    GPCI_SL_RECOUNT_NODES = 20,
    GPCI_SL_RECOUNTS = GPCI_SL_LEAVES / GPCI_SL_RECOUNT_NODES,
    GPCI_SL_GROUP = 8,       /* operations in an item that counts hits */
    GPCI_SL_COPY_BYTES = 16, /* that one item copies */
    GPCI_SL_LONG_SCAN = 512, /* from this length a scan is shared out by segments */
    /* So few operations are sorted as they are gathered. Any list has room for that, so puts and
     * erases need no memory. */
    GPCI_SL_FEW_ITEMS = 64,
    GPCI_SL_HOT_BITS = 12,
    GPCI_SL_HOT_BYTES = sizeof(uint64_t) << GPCI_SL_HOT_BITS,
    /* On an H100, much of a smaller batch is under way before a hot key can be noted. */
    GPCI_SL_LEAST_HOT_BATCH = 1 << 19
};

/* A step runs items 0 to count - 1 on the stream of the handle's call. */
#define GPCI_SL_STEP(name, type)                                                                   \
    gpc_status(name)(gpci_handle * handle, const gpci_sl_map *map, const gpci_sl_##type *argument, \
                     uint64_t count)
typedef GPCI_SL_STEP(gpci_sl_batch_step, batch);

struct gpci_sl_writer;

typedef struct gpci_sl_primitives {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a name. */
#define GPCI_SL_MEMBER(name, type) GPCI_SL_STEP(*name, type);
    GPCI_SL_PLAIN_STEPS(GPCI_SL_MEMBER)
    GPCI_SL_TUNED_STEPS(GPCI_SL_MEMBER)
#undef GPCI_SL_MEMBER
    /* Runs a task in one launch, and unless the list has a capacity waits for the writer's state.
     * NULL on the CPU, where steps and waits cost nothing. */
    gpc_status (*run_crew)(gpci_handle *handle, struct gpci_sl_writer *writer);
} gpci_sl_primitives;

typedef struct gpci_sl_backend {
    const gpci_sl_primitives *width32;
    const gpci_sl_primitives *width64;
    /* These two need no scratch, so graphs may run them on one list at the same time. The first
     * replaces each number by the sum of those before it. The second writes the map's ranks, and
     * nothing else to their array. */
    gpc_status (*sum)(gpci_handle *handle, uint64_t *numbers, uint64_t count);
    gpc_status (*rank_segments)(gpci_handle *handle, const gpci_sl_map *map);
    /* Brings the start of the control block, up to its tally's end, and clears that tally. */
    gpc_status (*take_tally)(gpci_handle *handle, gpci_sl_control *control, gpci_sl_control *seen);
    /* New keys go straight to a repair if the list is at most this many times more. */
    unsigned merge_ratio;
    uint64_t least_hot_batch; /* a smaller one gets no hot_notes */
    uint64_t most_for_a_crew; /* of a batch's operations, in a list that has no capacity */
} gpci_sl_backend;

extern const gpci_sl_backend gpci_sl_cpu;
extern const gpci_sl_backend gpci_sl_gpu;

GPC_END_DECLS

#endif
