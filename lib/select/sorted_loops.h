/* The loops that read results off sorted segments. */
#ifndef GPCI_SELECT_SORTED_LOOPS_H
#define GPCI_SELECT_SORTED_LOOPS_H

#include "core/loop.h"
#include "select/quantile.h"
#include "select/sorted.h"

/* Some of the shares of all segments. */
typedef struct gpci_sorted_shares {
    gpci_column sorted;
    gpci_segments segments;
    gpc_quantile_method method;
    gpc_nan_policy nans;
    gpci_column to;
    uint64_t all_shares;
    uint64_t first_share;
    uint64_t share_count;
    double shares[GPCI_MOST_SHARES];
} gpci_sorted_shares;

/* The items before the first null, or before the first null or NaN. */
GPCI_INLINE uint64_t gpci_leading_items(const gpci_column *sorted, uint64_t begin, uint64_t count,
                                        bool with_nans)
{
    uint64_t low = 0;
    /* Most often that is all of them, so the last is tried first. */
    for (uint64_t tried = count - 1; low < count; tried = low + (count - low) / 2)
        if (gpci_is_null(sorted, begin + tried) ||
            (!with_nans && gpci_is_nan(sorted, gpci_item_at(sorted, begin + tried))))
            count = tried;
        else
            low = tried + 1;
    return low;
}

GPCI_INLINE void gpci_read_sorted_share(const gpci_sorted_shares *job, uint64_t index)
{
    const gpci_column *sorted = &job->sorted;
    const uint64_t segment = index / job->share_count, share = index % job->share_count;
    const gpci_stretch at = gpci_segment_at(&job->segments, sorted->length, segment);
    const uint64_t place = segment * job->all_shares + job->first_share + share;
    const uint64_t present = gpci_leading_items(sorted, at.begin, at.end - at.begin, true);
    const gpci_row_counts counts = {present, gpci_leading_items(sorted, at.begin, present, false)};
    if (!gpci_has_quantiles(counts, job->nans)) {
        gpci_set_no_quantile(&job->to, place, counts, job->nans);
        return;
    }
    const gpci_quantile_ranks ranks =
        gpci_ranks_of_share(counts.numbers, job->shares[share], job->method);
    gpci_set_quantile(&job->to, place, sorted, gpci_item_at(sorted, at.begin + ranks.low),
                      gpci_item_at(sorted, at.begin + ranks.high), ranks.weight, job->method);
}

typedef struct gpci_sorted_places {
    gpci_column items;
    gpci_segments segments;
    const uint32_t *order;
    gpci_column sorted; /* if it has data, the items in that order, which have no nulls */
    uint64_t first;
    uint64_t count;
    gpci_picks to;
} gpci_sorted_places;

GPCI_INLINE void gpci_read_sorted_place(const gpci_sorted_places *job, uint64_t index)
{
    const gpci_stretch at = gpci_segment_at(&job->segments, job->items.length, index / job->count);
    const uint64_t place = job->first + index % job->count;
    const bool found = place < at.end - at.begin;
    const uint64_t position =
        found ? gpci_position_in(&job->segments, at, job->order, at.begin + place) : 0;
    if (job->to.indices.data)
        gpci_set_item(&job->to.indices, index, found ? position - at.begin : UINT64_MAX);
    if (!job->to.values.data)
        return;
    if (found && job->sorted.data)
        gpci_set_item(&job->to.values, index, gpci_item_at(&job->sorted, at.begin + place));
    else if (found && !gpci_is_null(&job->items, position))
        gpci_set_item(&job->to.values, index, gpci_item_at(&job->items, position));
    else
        gpci_set_null(&job->to.values, index);
}

GPCI_DEFINE_LOOP(gpci_read_sorted_share, gpci_sorted_shares)
GPCI_DEFINE_LOOP(gpci_read_sorted_place, gpci_sorted_places)

#endif
