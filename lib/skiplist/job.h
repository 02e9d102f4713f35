/* What the driver, which knows neither the key width nor the back end, asks of the primitives. */
#ifndef GPCI_SKIPLIST_JOB_H
#define GPCI_SKIPLIST_JOB_H

#include "core/handle.h"

#include <gpucore/detail/skiplist_layout.h>
#include <gpucore/key_code.h>
#include <gpucore/skiplist.h>

GPC_BEGIN_DECLS

/* Operations on the list, all in device memory. Item i of a step is operation pending[i], or with
 * no such list operation (first + i * stride) % count, or with no stride simply i. */
typedef struct gpci_sl_batch {
    gpc_skiplist_batch arrays;
    uint8_t op;         /* of every operation, if arrays.ops is NULL */
    gpci_coding coding; /* of the keys in the arrays */
    const uint32_t *pending;
    uint64_t first;
    uint64_t stride;
    uint32_t *deferred;  /* receives the operations whose outcome is GPCI_SL_DEFERRED */
    uint64_t *hot_notes; /* NULL, or GPCI_SL_HOT_BYTES that start as zeros; see gpu_hot.cuh */
    unsigned patience;   /* see gpci_sl_write_state */
    bool skip_repeats;   /* the keys are sorted, and only the first of equal ones counts */
    uint64_t scan_limit; /* of every scan, if arrays.scan_offsets is NULL */
    const void *highs;   /* for range counts, whose other ends are the keys */
} gpci_sl_batch;

/* The list's leaves in key order. Dead and upper nodes may be among them, and count as empty. */
typedef struct gpci_sl_order {
    void *highs;
    uint32_t *nodes; /* NULL if they are just the packed leaves */
    uint64_t *ranks; /* for each, the pairs in those before it */
    uint64_t *ranks_by_node;
} gpci_sl_order;

/* Pairs in key order, outside the list. */
typedef struct gpci_sl_pairs {
    uint64_t count;
    gpci_coding coding;
    void *keys;
    void *values;
} gpci_sl_pairs;

/* A sorted batch on its way into a rebuild. An item is "fresh" if it adds a key. */
typedef struct gpci_sl_merge {
    uint64_t count;
    uint64_t fresh_count;
    void *keys;    /* codes */
    void *payload; /* each item's value, or if `indexed` its operation, as a uint32_t */
    bool indexed;
    uint64_t *old_ranks;    /* the old keys below each item; not kept if there are none */
    uint32_t *fresh;        /* a bit for each item; count / 32 + 1 words */
    uint64_t *fresh_before; /* for each word, and one more: the bits set in those before it */
} gpci_sl_merge;

/* The packed list that a rebuild writes. */
typedef struct gpci_sl_shape {
    uint64_t size;
    uint32_t head[GPCI_SL_LEVELS + 1]; /* each level's first node, and the end of the last level */
    void *highs;                       /* of the leaves */
    uint32_t *cells;                   /* of those bounds */
    const void *sample;                /* ascending codes, evenly spaced in rank, for the model */
    uint64_t sample_count;
    uint32_t segment_count; /* beyond the one that each bin has anyway */
    uint32_t entry_count;
} gpci_sl_shape;

typedef struct gpci_sl_job {
    gpci_sl_list list;
    gpci_sl_batch batch;
    gpci_sl_order order;
    gpci_sl_pairs old;
    gpci_sl_merge merge;
    gpci_sl_shape shape;
    uint64_t *tile_starts; /* see bound_ranks and bound_items */
} gpci_sl_job;

/* Steps in which each item is a plain call of the function of that name, from items.h, on either
 * back end. */
#define GPCI_SL_PLAIN_STEPS(X) \
    X(count_range)             \
    X(recount)                 \
    X(list_node)               \
    X(count_leaf)              \
    X(rank_packed_leaf)        \
    X(spread_rank)             \
    X(gather)                  \
    X(bound_ranks)             \
    X(bound_items)             \
    X(fit_bin)                 \
    X(fit_segment)             \
    X(place_leaf)              \
    X(fill_entry)

/* Steps that each back end arranges in its own way around those functions. */
#define GPCI_SL_TUNED_STEPS(X) \
    X(find)                    \
    X(settle)                  \
    X(contend)                 \
    X(scan)                    \
    X(export_leaf)             \
    X(mark)                    \
    X(build_leaf)              \
    X(build_upper)

/* The items, or the leaves, that share one search of a whole array: a word of bits, and a warp. */
enum { GPCI_SL_TILE = 32 };

/* Nodes that one item of a recount adds up, to spare the shared counters. */
enum { GPCI_SL_RECOUNT_NODES = 32 };

enum { GPCI_SL_HOT_BITS = 12, GPCI_SL_HOT_BYTES = sizeof(uint64_t) << GPCI_SL_HOT_BITS };

/* Runs items 0 to count - 1 on the stream of the handle's call. */
typedef gpc_status gpci_sl_step(gpci_handle *handle, const gpci_sl_job *job, uint64_t count);

typedef struct gpci_sl_primitives {
#define GPCI_SL_MEMBER(name) gpci_sl_step *name;
    GPCI_SL_PLAIN_STEPS(GPCI_SL_MEMBER)
    GPCI_SL_TUNED_STEPS(GPCI_SL_MEMBER)
#undef GPCI_SL_MEMBER
} gpci_sl_primitives;

typedef struct gpci_sl_backend {
    const gpci_sl_primitives *width32;
    const gpci_sl_primitives *width64;
    /* Replaces each number by the sum of those before it. With NULL scratch, only sets its size. */
    gpc_status (*sum)(gpci_handle *handle, uint64_t *numbers, uint64_t count, void *scratch,
                      uint64_t *scratch_bytes);
    /* New keys go in by a rebuild if the list is at most this many times more. */
    unsigned merge_ratio;
    unsigned patience; /* in a batch large enough to crowd a node; 0 where threads are too few */
    uint64_t least_hot_batch; /* a smaller one gets no hot_notes */
} gpci_sl_backend;

extern const gpci_sl_backend gpci_sl_cpu;
extern const gpci_sl_backend gpci_sl_gpu;

GPC_END_DECLS

#endif
