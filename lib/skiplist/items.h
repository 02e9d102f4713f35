/* The work of each item of each step, for both widths. Both back ends compile it. */
#ifndef GPCI_SKIPLIST_ITEMS_H
#define GPCI_SKIPLIST_ITEMS_H

#include "skiplist/write/policy.h"

#include <gpucore/detail/crew.h>
#include <gpucore/detail/skiplist_protocol.h>

#ifdef __CUDACC__
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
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

/* The same for the indices below `at`, which gets the result. The steps grow from there. */
#define GPCI_SL_GO_BACK(at, is_below)                                       \
    do {                                                                    \
        const uint64_t from_ = (at);                                        \
        for (uint64_t reach_ = 1; (at) > 0; reach_ *= 8) {                  \
            const uint64_t middle = (at) = from_ - gpci_min(from_, reach_); \
            if (is_below)                                                   \
                break;                                                      \
        }                                                                   \
        GPCI_SL_BISECT(at, from_, is_below);                                \
    } while (0)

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

/* The same without the wait for a result. */
GPCI_INLINE void gpci_sl_count_together(uint64_t *counter, uint32_t amount)
{
#ifdef __CUDA_ARCH__
    const auto lanes = cooperative_groups::coalesced_threads();
    amount = cooperative_groups::reduce(lanes, amount, cooperative_groups::plus<uint32_t>());
    if (lanes.thread_rank() > 0)
        return;
#endif
    gpci_sl_add(counter, amount);
}

GPCI_INLINE void gpci_sl_raise_flag(uint64_t *flag)
{
    if (!GPCI_SL_PEEK(flag))
        GPCI_SL_POKE(flag, 1);
}

/* What an outcome adds to its segment's census. */
GPCI_INLINE uint64_t gpci_sl_census_change(gpci_sl_outcome outcome)
{
    return outcome == GPCI_SL_ADDED     ? 1
           : outcome == GPCI_SL_REMOVED ? UINT64_MAX
           : outcome == GPCI_SL_EMPTIED ? GPCI_SL_ONE_EMPTIED - 1
                                        : 0;
}

GPCI_INLINE uint32_t gpci_sl_pairs_of(const gpci_sl_map *map, uint64_t segment)
{
    return (uint32_t)map->census[segment];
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
