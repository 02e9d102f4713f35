/* The work of each item of each step, for both widths. Both back ends compile it. */
#ifndef GPCI_SKIPLIST_ITEMS_H
#define GPCI_SKIPLIST_ITEMS_H

#include "skiplist/job.h"

#include <gpucore/detail/skiplist_protocol.h>

/* Sets `low` to the first index in [low, high) for which `is_below`, an expression of `middle` that
 * holds for some first part of them, is false; or to `high`. */
#define GPCI_SL_BISECT(low, high, is_below)           \
    for (uint64_t end_ = (high); (low) < end_;) {     \
        uint64_t middle = (low) + (end_ - (low)) / 2; \
        if (is_below)                                 \
            (low) = middle + 1;                       \
        else                                          \
            end_ = middle;                            \
    }

GPCI_INLINE uint64_t gpci_sl_operation(const gpci_sl_batch *batch, uint64_t item)
{
    if (batch->pending)
        return batch->pending[item];
    return batch->stride ? (batch->first + item * batch->stride) % batch->arrays.count : item;
}

GPCI_INLINE unsigned gpci_sl_op_of(const gpci_sl_batch *batch, uint64_t operation)
{
    return batch->arrays.ops ? batch->arrays.ops[operation] : batch->op;
}

/* Where an operation's scan may write. Offsets that don't fit the room are cut to it. */
GPCI_INLINE uint64_t gpci_sl_scan_room(const gpci_sl_batch *batch, uint64_t operation,
                                       uint64_t *first)
{
    const uint64_t *offsets = batch->arrays.scan_offsets;
    *first = offsets ? offsets[operation] : operation * batch->scan_limit;
    uint64_t end = offsets ? gpci_min(offsets[operation + 1], batch->arrays.scan_room)
                           : *first + batch->scan_limit;
    return end > *first && gpci_sl_op_of(batch, operation) == GPC_OP_SCAN ? end - *first : 0;
}

GPCI_INLINE void gpci_sl_report_scan(const gpci_sl_batch *batch, uint64_t operation, uint64_t count)
{
    if (batch->arrays.scan_counts)
        batch->arrays.scan_counts[operation] = count;
    if (batch->arrays.hits && count > 0)
        batch->arrays.hits[operation] = 1;
}

GPCI_INLINE uint64_t gpci_sl_leaf_count(const gpci_sl_shape *shape)
{
    return shape->head[1] - shape->head[0];
}

GPCI_INLINE uint64_t gpci_sl_ordered_node(const gpci_sl_order *order, uint64_t index)
{
    return order->nodes ? order->nodes[index] : GPCI_SL_FIRST_LEAF + index;
}

GPCI_INLINE uint32_t gpci_sl_pairs_in(uint32_t status)
{
    return gpci_sl_is_current_leaf(status) ? gpci_sl_live(status) : 0;
}

GPCI_INLINE uint64_t gpci_sl_fresh_before(const gpci_sl_merge *merge, uint64_t item)
{
    return merge->fresh_before[item / 32] +
           gpci_popcount(merge->fresh[item / 32] & ((1U << item % 32) - 1));
}

/* Where a fresh item goes among all the pairs. For any item, it never decreases. */
GPCI_INLINE uint64_t gpci_sl_place_of(const gpci_sl_job *job, uint64_t item)
{
    return (job->old.count ? job->merge.old_ranks[item] : 0) +
           gpci_sl_fresh_before(&job->merge, item);
}

GPCI_INLINE bool gpci_sl_is_fresh(const gpci_sl_merge *merge, uint64_t item)
{
    return merge->fresh[item / 32] >> item % 32 & 1;
}

/* The first word from `word` on with a fresh item, or one past the last: a batch may repeat a key
 * millions of times. */
GPCI_INLINE uint64_t gpci_sl_skip_stale(const gpci_sl_merge *merge, uint64_t word)
{
    uint64_t earlier = merge->fresh_before[word];
    GPCI_SL_BISECT(word, merge->count / 32 + 1, merge->fresh_before[middle + 1] == earlier);
    return word;
}

/* clang-format off */
#define GPCI_WIDTH 32
#include "skiplist/batch_items.h"
#include "skiplist/guide_items.h"
#include "skiplist/rebuild_items.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/batch_items.h"
#include "skiplist/guide_items.h"
#include "skiplist/rebuild_items.h"
#undef GPCI_WIDTH
/* clang-format on */

#endif
