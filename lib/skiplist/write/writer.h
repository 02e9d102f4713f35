/* A task on its way through the sequence of a write, and the rules that its caller shares. */
#ifndef GPCI_SKIPLIST_WRITE_WRITER_H
#define GPCI_SKIPLIST_WRITE_WRITER_H

#include "search/shape.h"
#include "skiplist/steps.h"

typedef struct gpci_sl_state {
    uint64_t size;
    uint64_t segments;
    uint64_t used;          /* overflow nodes */
    uint64_t emptied;       /* leaves, since the last rebuild */
    uint64_t greatest_size; /* since then */
    uint64_t rebuilds;
    uint64_t next_row; /* that an assign will give */
    bool has_erased;   /* since the last rebuild */
    bool refused;      /* the latest write */
} gpci_sl_state;

enum { GPCI_SL_TURNS = 3, GPCI_SL_SUM_TILE = 2048 };

/* What stays on the device between fused kernels. */
typedef struct gpci_sl_resident {
    gpci_sl_state state;
    uint64_t served; /* operations of the latest write */
    uint64_t roll;   /* this and the next are for core/roll_call.cuh */
    uint32_t barrier;
    uint32_t turn; /* the counters of the latest step */
    /* In turn: while one counts, the one before may still be read, and the next is cleared. */
    gpci_sl_counters counters[GPCI_SL_TURNS];
} gpci_sl_resident;

typedef enum gpci_sl_task {
    GPCI_SL_WRITE_BATCH,
    GPCI_SL_CLEAR,
    GPCI_SL_RECOUNT,
    GPCI_SL_REBUILD_DUE,
    GPCI_SL_REBUILD_ALL
} gpci_sl_task;

/* A batch that adds no key runs in place if there is no memory for a rebuild, or even for a sort.
 */
typedef enum gpci_sl_lack {
    GPCI_SL_LACKS_NOTHING,
    GPCI_SL_LACKS_REBUILD,
    GPCI_SL_LACKS_SORT
} gpci_sl_lack;

/* The scratch of a write. */
typedef struct gpci_sl_buffers {
    gpci_pairs sorted, drained;
    gpci_pairs spare; /* a sort's, which lies where the overflow nodes do */
    uint32_t *deferred[2];
    uint32_t *absent;     /* the adds and the like that wait for their keys */
    uint8_t *hits;        /* for a batch that needs them, and whose caller doesn't */
    uint64_t *block_sums; /* a fused kernel's: one for each GPCI_SL_SUM_TILE numbers of a sum */
} gpci_sl_buffers;

/* Only the sequence sees it, and hands each step its part. Each block of a fused kernel works on
 * its own copy. */
typedef struct gpci_sl_writer {
    gpci_sl_task task;
    gpci_sl_map map;
    gpci_sl_batch batch;
    gpci_sl_batch update; /* an add or the like, while its inserts run */
    gpci_sl_rebuild rebuild;
    gpci_sl_buffers buffers;
    gpci_sl_state state;        /* with a capacity, it starts as the resident's */
    gpci_sl_resident *resident; /* NULL if the host runs the task and has the state */
    uint64_t capacity;
    unsigned merge_ratio; /* new keys skip the leaves if the list is at most so many times more */
    bool is_lockfree;
    bool may_rebuild; /* there is room for it */
    gpci_sl_lack lack;
    gpci_sl_counters seen;    /* of the latest step that counted */
    uint32_t turn;            /* this and the next are a fused kernel's */
    struct gpci_mailbox *box; /* NULL unless the host waits for the state */
    gpc_status status;        /* this and the next are the host's */
    gpc_skiplist *list;
} gpci_sl_writer;

/* The most tiles of a rebuild, each of which has a place below this number, in their order. */
GPCI_INLINE uint64_t gpci_sl_places(uint64_t segments, uint64_t items)
{
    return segments + items / GPCI_SL_TILE;
}

GPCI_INLINE uint64_t gpci_sl_scan_parts(uint64_t length, uint64_t segments)
{
    return gpci_min(length / GPCI_SL_SEGMENT + 2, segments);
}

/* More inserts than this go straight to a rebuild. */
GPCI_INLINE uint64_t gpci_sl_most_filled(uint64_t size, unsigned merge_ratio)
{
    return size > 0 ? (size - 1) / merge_ratio : 0;
}

GPCI_INLINE uint64_t gpci_sl_distance(uint64_t one, uint64_t other)
{
    return gpci_max(one, other) - gpci_min(one, other);
}

/* Whether a list with an overflow pool of so many nodes is due for a rebuild. The tuned mode keeps
 * no overflow node, and in lock-free mode rebuilds are as rare as its speed allows. */
GPCI_INLINE bool gpci_sl_is_ragged(const gpci_sl_state *state, uint64_t nodes, bool is_lockfree)
{
    return state->used >
               (is_lockfree ? gpci_min(nodes, state->segments * GPCI_SL_LEAVES) / 2 : 0) ||
           state->emptied >= GPCI_SL_MANY_EMPTIED ||
           (state->segments > 1 && state->size < state->greatest_size / 2);
}

/* Whether the pool surely has the slabs for the tiles so counted. It has for a whole rebuild. */
GPCI_INLINE bool gpci_sl_has_slabs(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                   const uint64_t *counters)
{
    return rebuild->whole || map->segments + counters[GPCI_SL_MORE_SLABS] <= map->pool;
}

/* The first row that values of the type can't hold. A refused assign gives the one of all ones. */
GPCI_INLINE uint64_t gpci_sl_row_limit(gpc_key_type type)
{
    return type == GPC_U32   ? UINT32_MAX
           : type == GPC_I32 ? (uint64_t)INT32_MAX + 1
           : type == GPC_U64 ? UINT64_MAX
           : type == GPC_I64 ? (uint64_t)INT64_MAX + 1
                             : 0;
}

#endif
