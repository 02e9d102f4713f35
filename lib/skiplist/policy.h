/* The rules that the host's policy, in write.c, shares with a crew's, in errand.h. */
#ifndef GPCI_SKIPLIST_POLICY_H
#define GPCI_SKIPLIST_POLICY_H

#include "skiplist/job.h"

enum {
    /* More overflow nodes than this make a repair or a walk noticeably long. */
    GPCI_SL_FEW_NODES = 1024,
    /* Inserts that found their leaf full split it by the protocol if they are at most this many,
     * and a small share of those that tried. Others are likely a crowd, and would take turns. */
    GPCI_SL_MOST_SPLITTING = 256,
    GPCI_SL_SPLITTING_SHARE = 16,
    GPCI_SL_ALWAYS_SPLITTING = 8,
    /* Fewer ranges than this are shared out by leaves, to make about as many items. */
    GPCI_SL_RANGE_ITEMS = 1 << 14
};

GPCI_INLINE uint64_t gpci_sl_most_splitting(uint64_t inserts)
{
    return gpci_min(inserts / GPCI_SL_SPLITTING_SHARE + GPCI_SL_ALWAYS_SPLITTING,
                    GPCI_SL_MOST_SPLITTING);
}

GPCI_INLINE uint64_t gpci_sl_range_parts(uint64_t ranges)
{
    return gpci_min(gpci_divide_up(GPCI_SL_RANGE_ITEMS, gpci_max(ranges, 1)), GPCI_SL_LEAVES);
}

GPCI_INLINE uint64_t gpci_sl_recount_items(uint64_t segments, uint64_t nodes)
{
    return segments * GPCI_SL_RECOUNTS + gpci_divide_up(nodes, GPCI_SL_RECOUNT_NODES);
}

GPCI_INLINE bool gpci_sl_needs_repair(const gpci_sl_books *books, uint64_t most_nodes)
{
    return books->used > gpci_min(most_nodes, books->segments * GPCI_SL_LEAVES / 2) ||
           books->emptied >= GPCI_SL_MANY_EMPTIED ||
           (books->segments > 1 && books->size < books->greatest_size / 2);
}

GPCI_INLINE void gpci_sl_book_writes(gpci_sl_books *books, const uint64_t *tally)
{
    books->size += tally[GPCI_SL_ADDED] - tally[GPCI_SL_REMOVED] - tally[GPCI_SL_EMPTIED];
    books->greatest_size = gpci_max(books->greatest_size, books->size);
    books->emptied += tally[GPCI_SL_EMPTIED];
}

/* Returns the slabs that the repair has ordered. */
GPCI_INLINE uint64_t gpci_sl_book_repair(gpci_sl_books *books, const gpci_sl_agenda *agenda)
{
    books->segments = agenda->segments;
    books->size = books->greatest_size = agenda->sum % (UINT64_C(1) << GPCI_SL_KEPT_SHIFT);
    books->used = books->emptied = 0;
    return agenda->segments - (agenda->sum >> GPCI_SL_KEPT_SHIFT);
}

/* Makes the deferred operations the ones to run next. */
GPCI_INLINE void gpci_sl_take_deferred(gpci_sl_batch *batch, uint32_t *const *lists)
{
    batch->pending = batch->deferred;
    batch->deferred = lists[batch->deferred == lists[0]];
}

/* Turns a batch of adds or of find-or-inserts into the inserts that give it its keys. */
GPCI_INLINE void gpci_sl_make_inserts(gpci_sl_batch *batch)
{
    if (batch->op == GPCI_SL_OP_ADD) {
        batch->arrays.values = NULL;
        batch->blank = gpci_sl_nothing(batch->value_type);
    }
    batch->op = GPC_OP_INSERT;
    batch->arrays.result_values = NULL;
}

#endif
