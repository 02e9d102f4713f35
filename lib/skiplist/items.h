/* The work of each item of each step, for both widths. Both back ends compile it. */
#ifndef GPCI_SKIPLIST_ITEMS_H
#define GPCI_SKIPLIST_ITEMS_H

#include "skiplist/write/writer.h"

#include <gpucore/detail/crew.h>
#include <gpucore/detail/skiplist_protocol.h>

#ifdef __CUDACC__
#include "core/block_sum.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>
#endif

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

/* A store that the caches may drop first, and a copy to a block's memory that goes on meanwhile. */
#ifdef __CUDA_ARCH__
#define GPCI_SL_STORE_ONCE(word, value) __stcs(word, value)
#define GPCI_SL_START_COPY(to, from) __pipeline_memcpy_async(to, from, sizeof *(to))
#define GPCI_SL_AWAIT_COPIES() (__pipeline_commit(), __pipeline_wait_prior(0))
#else
#define GPCI_SL_STORE_ONCE(word, value) (*(word) = (value))
#define GPCI_SL_START_COPY(to, from) (*(to) = *(from))
#define GPCI_SL_AWAIT_COPIES() (void)0
#endif

/* For a batch without a stride. */
GPCI_INLINE uint64_t gpci_sl_listed(const gpci_sl_batch *batch, uint64_t item)
{
    return batch->pending ? batch->pending[item] : item;
}

GPCI_INLINE uint64_t gpci_sl_operation(const gpci_sl_batch *batch, uint64_t item)
{
    return batch->stride && !batch->pending
               ? (batch->first + item * batch->stride) % batch->arrays.count
               : gpci_sl_listed(batch, item);
}

GPCI_INLINE unsigned gpci_sl_op_of(const gpci_sl_batch *batch, uint64_t operation)
{
    return batch->arrays.ops ? batch->arrays.ops[operation] : batch->op;
}

/* The items of a pass that was asked for `count`. */
GPCI_INLINE uint64_t gpci_sl_items_of(const gpci_sl_batch *batch, uint64_t count)
{
    return !batch->waiting ? count : *batch->waiting <= count ? *batch->waiting : 0;
}

/* Where a pass counts the operations that it defers. */
GPCI_INLINE unsigned gpci_sl_deferred_counter(gpci_sl_pass kind)
{
    return kind == GPCI_SL_FILL_SLOT ? (unsigned)GPCI_SL_UNFILLED : (unsigned)GPCI_SL_DEFERRED;
}

/* An in-place launch leaves an insert to the filling one, which has to read its leaf anyway. */
GPCI_INLINE bool gpci_sl_is_left_unread(const gpci_sl_batch *batch, unsigned op)
{
    return op == GPC_OP_INSERT && batch->deferred;
}

/* Where an operation's scan may write. Offsets that don't fit the room are cut to it. */
GPCI_INLINE uint64_t gpci_sl_scan_room(const gpci_sl_batch *batch, uint64_t operation,
                                       uint64_t *first)
{
    const uint64_t *offsets = batch->arrays.scan_offsets;
    *first = offsets ? offsets[operation] : operation * batch->scan_limit;
    uint64_t end = offsets ? gpci_min(offsets[operation + 1], batch->arrays.scan_room)
                           : *first + batch->scan_limit;
    return end > *first && operation < gpci_live_count(UINT64_MAX, batch->arrays.live_count) &&
                   gpci_sl_op_of(batch, operation) == GPC_OP_SCAN
               ? end - *first
               : 0;
}

/* The same for the step that leaves long scans to another. */
GPCI_INLINE uint64_t gpci_sl_short_scan_room(const gpci_sl_batch *batch, uint64_t operation,
                                             uint64_t *first)
{
    const uint64_t room = gpci_sl_scan_room(batch, operation, first);
    return room < GPCI_SL_LONG_SCAN ? room : 0;
}

GPCI_INLINE void gpci_sl_report_scan(const gpci_sl_batch *batch, uint64_t operation, uint64_t count)
{
    if (batch->arrays.scan_counts)
        batch->arrays.scan_counts[operation] = count;
    if (batch->arrays.hits && count > 0)
        batch->arrays.hits[operation] = 1;
}

/* Adds to a counter that threads share, and returns what it was. */
GPCI_INLINE uint64_t gpci_sl_add(uint64_t *counter, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long *>(counter), amount);
#else
    return GPCI_FETCH_ADD(counter, amount, RELAXED);
#endif
}

/* The same where all threads that come here have the same counter, at which they would take turns.
 */
GPCI_INLINE uint64_t gpci_sl_add_together(uint64_t *counter, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    const auto lanes = cooperative_groups::coalesced_threads();
    const uint64_t through = cooperative_groups::inclusive_scan(lanes, amount);
    const unsigned last = lanes.size() - 1;
    const uint64_t first = lanes.thread_rank() == last ? gpci_sl_add(counter, through) : 0;
    return lanes.shfl(first, last) + through - amount;
#else
    return gpci_sl_add(counter, amount);
#endif
}

/* A block has a thread for each leaf of a slab, and a few more. */
enum { GPCI_SL_LEAF_THREADS = 128 };
/* NOLINTBEGIN(bugprone-macro-parentheses): `leaf` is a name. */
#define GPCI_SL_EACH_LEAF(leaf) \
    for (unsigned leaf = GPCI_MEMBER; leaf < GPCI_SL_LEAF_THREADS; leaf += GPCI_MEMBERS)
/* NOLINTEND(bugprone-macro-parentheses) */

/* In that loop: *sum with the numbers of the threads before this one. It then grows by all. */
GPCI_INLINE uint64_t gpci_sl_sum_before(uint32_t mine, uint64_t *sum)
{
    uint32_t before = 0, all = mine;
#ifdef __CUDA_ARCH__
    __shared__ gpci::BlockSum<uint32_t, GPCI_SL_LEAF_THREADS / GPCI_WARP> block;
    before = block.before(mine, all);
    __syncthreads();
#endif
    *sum += all;
    return *sum - all + before;
}

/* Moves the counters aside for the host, and clears them. Nodes that the pool refused were never
 * written, so they must not count as used if it grows. */
GPCI_INLINE gpci_sl_counters gpci_sl_take_counters(const gpci_sl_list *list)
{
    gpci_sl_control *control = list->control;
    gpci_sl_counters taken = control->counters;
    taken.of[GPCI_SL_NODES_USED] = control->used = gpci_min(control->used, list->capacity);
    memset(&control->counters, 0, sizeof control->counters);
    return control->taken = taken;
}

GPCI_INLINE void gpci_sl_raise_flag(uint64_t *flag)
{
    if (!GPCI_SL_PEEK(flag))
        GPCI_SL_POKE(flag, 1);
}

/* What an outcome adds to its segment's counts. */
GPCI_INLINE uint64_t gpci_sl_change_of(gpci_sl_outcome outcome)
{
    return outcome == GPCI_SL_ADDED     ? 1
           : outcome == GPCI_SL_REMOVED ? UINT64_MAX
           : outcome == GPCI_SL_EMPTIED ? GPCI_SL_ONE_EMPTIED - 1
                                        : 0;
}

GPCI_INLINE uint32_t gpci_sl_pairs_of(const gpci_sl_map *map, uint64_t segment)
{
    return (uint32_t)map->counts[segment];
}

GPCI_INLINE bool gpci_sl_is_shared(const gpci_sl_map *map, uint64_t segment)
{
    return map->shared > 0 && map->list.slabs[segment]->holders > 0;
}

GPCI_INLINE uint32_t gpci_sl_pairs_in(uint32_t status)
{
    return gpci_sl_is_current_leaf(status) ? gpci_sl_live(status) : 0;
}

GPCI_INLINE void gpci_sl_set_root(const gpci_sl_map *map, uint64_t segment,
                                  const gpci_sl_slab *slab, const gpci_index_node *own)
{
    gpci_index_node root = *own;
    root.halves[GPCI_SL_GROUPS / 2] =
        (uint32_t)(((uintptr_t)slab - (uintptr_t)map->base) / GPC_ALIGNMENT);
    map->roots[segment] = root;
}

#define GPCI_WIDTH 32
#include "skiplist/items_of_width.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/items_of_width.h"
#undef GPCI_WIDTH

#endif
