/* A task on its way through the sequence of a write: its state, and the thresholds that it goes by.
 */
#ifndef GPCI_SKIPLIST_WRITE_POLICY_H
#define GPCI_SKIPLIST_WRITE_POLICY_H

#include "search/shape.h"
#include "skiplist/steps.h"

typedef struct gpci_sl_state {
    uint64_t size;
    uint64_t segments;
    uint64_t used;          /* overflow nodes */
    uint64_t emptied;       /* leaves, since the last repair */
    uint64_t greatest_size; /* since then */
    uint64_t repairs;
    uint64_t next_row; /* that an assign will give */
    bool refused;      /* the latest write */
} gpci_sl_state;

enum { GPCI_SL_TURNS = 3, GPCI_SL_SUM_TILE = 2048 };

/* What stays on the device between a crew's launches. */
typedef struct gpci_sl_resident {
    gpci_sl_state state;
    uint64_t served; /* operations of the latest write */
    uint64_t roll;   /* this and the next are for core/roll_call.cuh */
    uint32_t barrier;
    uint32_t turn; /* the tally of the latest step */
    /* In turn: while one counts, the one before may still be read, and the next is cleared. */
    uint64_t tallies[GPCI_SL_TURNS][GPCI_SL_TALLY];
} gpci_sl_resident;

typedef enum gpci_sl_task {
    GPCI_SL_WRITE_BATCH,
    GPCI_SL_CLEAR,
    GPCI_SL_RECOUNT,
    GPCI_SL_EMPTY_OVERFLOW,
    GPCI_SL_REPAIR,
    GPCI_SL_REBUILD
} gpci_sl_task;

/* The scratch of a write. */
typedef struct gpci_sl_buffers {
    gpci_pairs sorted, drained;
    gpci_pairs spare; /* a sort's, which lies where the overflow nodes do */
    uint32_t *deferred[2];
    uint32_t *absent;     /* the adds and the like that wait for their keys */
    uint8_t *hits;        /* for a batch that needs them, and whose caller doesn't */
    uint64_t *block_sums; /* a crew's: one for each GPCI_SL_SUM_TILE numbers of a sum */
} gpci_sl_buffers;

/* Each block of a crew works on its own copy. */
typedef struct gpci_sl_writer {
    gpci_sl_task task;
    gpci_sl_map map;
    gpci_sl_model model;
    gpci_sl_batch batch;
    gpci_sl_batch update; /* an add or the like, while its inserts run */
    gpci_sl_repair repair;
    gpci_sl_buffers buffers;
    gpci_sl_state state;        /* with a capacity, it starts as the resident's */
    gpci_sl_resident *resident; /* NULL if the host runs the task and has the state */
    uint64_t capacity;
    unsigned width;
    bool is_lockfree;
    bool may_repair;              /* there is room for it */
    bool only_in_place;           /* there is none for the batch, but it adds no key */
    uint64_t seen[GPCI_SL_TALLY]; /* the latest tally */
    uint32_t turn;                /* a crew's */
    /* The host's. */
    gpc_status status;
    gpc_skiplist *list;
} gpci_sl_writer;

enum {
    /* More overflow nodes than this make a repair or a walk noticeably long. */
    GPCI_SL_FEW_NODES = 1024,
    /* Fewer ranges than this are shared out by leaves, to make about as many items. */
    GPCI_SL_RANGE_ITEMS = 1 << 14,
    /* On an H100, one block plans the moves of so few pieces faster than a crew meets. */
    GPCI_SL_FEW_PIECES = 512
};

GPCI_INLINE unsigned gpci_sl_range_parts(uint64_t ranges)
{
    return (unsigned)gpci_min(gpci_divide_up(GPCI_SL_RANGE_ITEMS, gpci_max(ranges, 1)),
                              GPCI_SL_LEAVES);
}

GPCI_INLINE uint64_t gpci_sl_scan_parts(uint64_t length, uint64_t segments)
{
    return gpci_min(length / GPCI_SL_SEGMENT + 2, segments);
}

/* The most pieces of a repair, each of which has a place below this number, in their order. */
GPCI_INLINE uint64_t gpci_sl_places(uint64_t segments, uint64_t items)
{
    return segments + items / GPCI_SL_PIECE;
}

GPCI_INLINE uint64_t gpci_sl_mark_words(uint64_t places)
{
    return gpci_divide_up(places, 64);
}

GPCI_INLINE bool gpci_sl_is_worth_a_merge(uint64_t count, uint64_t size, unsigned merge_ratio)
{
    return count * merge_ratio >= size;
}

GPCI_INLINE bool gpci_sl_uses_protocol(const gpci_sl_writer *writer)
{
    return writer->is_lockfree && !writer->only_in_place;
}

/* Whether so many of a batch's operations go straight to a repair. Puts do if most must be new. */
GPCI_INLINE bool gpci_sl_skips_leaves(const gpci_sl_writer *writer, uint64_t count,
                                      unsigned merge_ratio)
{
    const gpci_sl_batch *batch = &writer->batch;
    return !writer->only_in_place && !writer->is_lockfree &&
           (batch->op == GPC_OP_INSERT
                ? gpci_sl_is_worth_a_merge(count, writer->state.size, merge_ratio)
                : batch->op == GPC_OP_PUT && count / 2 >= writer->state.size);
}

/* Inserts that report nothing need not be told apart, so their values go through a sort. */
GPCI_INLINE bool gpci_sl_needs_index(const gpci_sl_batch *batch)
{
    return batch->arrays.hits || batch->op != GPC_OP_INSERT;
}

/* Whether the batch's latest sort was of `count` operations, and so is of all that are to run. */
GPCI_INLINE bool gpci_sl_is_sorted(const gpci_sl_batch *batch, uint64_t count, bool indexed)
{
    return batch->sorted.count == count && batch->sorted.indexed == indexed;
}

GPCI_INLINE uint64_t gpci_sl_distance(uint64_t one, uint64_t other)
{
    return gpci_max(one, other) - gpci_min(one, other);
}

/* Whether a list with an overflow pool of so many nodes is due for a repair. In lock-free mode,
 * those are as rare as its speed allows; otherwise, as short. A pool that has run out counts nodes
 * that were never written, until it is emptied. */
GPCI_INLINE bool gpci_sl_is_ragged(const gpci_sl_state *state, uint64_t nodes, bool is_lockfree)
{
    const uint64_t most =
        is_lockfree ? nodes / 2 : gpci_min(GPCI_SL_FEW_NODES, gpci_max(nodes, 1) - 1);
    return state->used > gpci_min(most, state->segments * GPCI_SL_LEAVES / 2) ||
           state->emptied >= GPCI_SL_MANY_EMPTIED ||
           (state->segments > 1 && state->size < state->greatest_size / 2);
}

GPCI_INLINE bool gpci_sl_needs_repair(const gpci_sl_writer *writer)
{
    return writer->may_repair &&
           gpci_sl_is_ragged(&writer->state, writer->map.list.capacity, writer->is_lockfree);
}

/* Whether the pool surely has the slabs for the pieces of this tally. It has for a whole repair. */
GPCI_INLINE bool gpci_sl_has_slabs(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                   const uint64_t *tally)
{
    return repair->whole || map->segments + tally[GPCI_SL_MORE_SLABS] <= map->pool;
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

/* The keys that the batch may add. */
GPCI_INLINE uint64_t gpci_sl_room_for_keys(const gpci_sl_writer *writer)
{
    return gpci_min(writer->capacity - writer->state.size,
                    writer->batch.op == GPCI_SL_OP_ASSIGN
                        ? gpci_sl_row_limit(writer->batch.value_type) - writer->state.next_row
                        : UINT64_MAX);
}

GPCI_INLINE void gpci_sl_count_writes(gpci_sl_state *state, const uint64_t *tally)
{
    state->size += tally[GPCI_SL_ADDED] - tally[GPCI_SL_REMOVED] - tally[GPCI_SL_EMPTIED];
    state->greatest_size = gpci_max(state->greatest_size, state->size);
    state->emptied += tally[GPCI_SL_EMPTIED];
}

/* After a repair or a clear that leaves so many pairs. */
GPCI_INLINE void gpci_sl_start_afresh(gpci_sl_state *state, uint64_t size)
{
    state->size = state->greatest_size = size;
    state->used = state->emptied = 0;
}

GPCI_INLINE void gpci_sl_set_segments(gpci_sl_writer *writer, uint64_t segments)
{
    writer->state.segments = writer->map.segments = segments;
    if (!writer->map.list.is_fixed)
        gpci_reshape_index(&writer->map.list.index, (uint32_t)segments - 1, 0);
}

GPCI_INLINE void gpci_sl_start_task(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (writer->map.list.is_fixed)
        writer->state = writer->resident->state;
    if (writer->resident)
        writer->turn = writer->resident->turn;
    writer->state.refused = false;
    writer->map.segments = writer->state.segments;
    writer->repair.whole = writer->task == GPCI_SL_REBUILD;
    batch->arrays.count = gpci_live_count(batch->arrays.count, batch->arrays.live_count);
    batch->sorted.count = gpci_min(batch->sorted.count, batch->arrays.count);
    batch->deferred = writer->buffers.deferred[0];
}

/* Leaves the task's results on the device. The list had the size `before`. */
GPCI_INLINE void gpci_sl_end_task(const gpci_sl_writer *writer, uint64_t before)
{
    const gpc_skiplist_batch *arrays = &writer->batch.arrays;
    gpci_sl_control *control = writer->map.list.control;
    writer->resident->state = writer->state;
    writer->resident->turn = writer->turn;
    writer->resident->served = writer->state.refused ? 0 : arrays->count;
    control->room = (int64_t)(writer->capacity - writer->state.size);
    if (writer->state.refused)
        control->status = GPC_ERR_FULL;
    if (arrays->changed)
        *arrays->changed = gpci_sl_distance(before, writer->state.size);
}

GPCI_INLINE gpci_sl_items gpci_sl_items_in(gpci_pairs pairs, uint64_t count, bool indexed)
{
    const gpci_sl_items items = {count, pairs.keys, pairs.values, indexed};
    return items;
}

/* The values of racing inserts can be put right only if it is known which of them hit. Erases that
 * are sorted already run in that order, so that each leaf is read once. */
GPCI_INLINE void gpci_sl_ready_race(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (batch->op == GPC_OP_INSERT && batch->arrays.values && !batch->arrays.hits &&
        !writer->only_in_place && !(writer->is_lockfree && batch->arrays.call == GPC_SKIPLIST_LOAD))
        batch->arrays.hits = writer->buffers.hits;
    if (batch->op == GPC_OP_ERASE && batch->sorted.count > 0)
        batch->pending = (const uint32_t *)batch->sorted.payload;
}

/* Whether a race of `count` operations, which changed the size by so much, may show a repeat. */
GPCI_INLINE bool gpci_sl_must_settle(const gpci_sl_writer *writer, uint64_t count, uint64_t changed)
{
    const gpc_skiplist_batch *arrays = &writer->batch.arrays;
    return !arrays->ops && count > 1 && changed < count &&
           ((arrays->hits && changed > 0) ||
            (writer->batch.op == GPC_OP_PUT && arrays->values && gpci_sl_uses_protocol(writer)));
}

/* Makes the deferred operations the ones to run next. */
GPCI_INLINE void gpci_sl_take_deferred(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    batch->pending = batch->deferred;
    batch->deferred = writer->buffers.deferred[batch->deferred == writer->buffers.deferred[0]];
}

/* Turns a batch of adds or the like into the inserts that give it its keys. Those of an assign
 * start with their vote open. */
GPCI_INLINE void gpci_sl_make_inserts(gpci_sl_batch *batch)
{
    if (batch->op == GPCI_SL_OP_ADD) {
        batch->arrays.values = NULL;
        batch->blank = gpci_sl_nothing(batch->value_type);
    }
    if (batch->op == GPCI_SL_OP_ASSIGN)
        batch->blank = UINT64_MAX;
    batch->op = GPC_OP_INSERT;
    batch->arrays.result_values = NULL;
}

#endif
