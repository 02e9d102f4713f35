/* Selection by sorting, which serves every case that has no faster way. */
#ifndef GPCI_SELECT_SORTED_H
#define GPCI_SELECT_SORTED_H

#include "select/select.h"

GPC_BEGIN_DECLS

/* Scratch for items of the type and order of `like`, with a validity of ones if that has one. */
gpc_status gpci_scratch_like(gpci_call *call, const gpci_column *like, uint64_t length,
                             gpci_column *column);

/* A stable sort, with nulls last, into new scratch. Either output may be NULL. */
gpc_status gpci_sorted_copy(gpci_call *call, gpci_column items, const gpci_segments *segments,
                            gpci_column *sorted, uint32_t **order);

/* Of items that gpci_sorted_copy has put in ascending order. */
gpc_status gpci_read_quantiles(gpci_handle *handle, const gpci_column *sorted,
                               const gpci_segments *segments, const gpci_shares *shares,
                               const gpci_column *to);
gpc_status gpci_quantiles_by_sorting(gpci_call *call, const gpci_column *items,
                                     const gpci_segments *segments, const gpci_shares *shares,
                                     const gpci_column *to);
/* Picks `count` places of each segment, from `first` on. */
gpc_status gpci_pick_by_sorting(gpci_call *call, const gpci_column *items,
                                const gpci_segments *segments, uint64_t first, uint64_t count,
                                const gpci_picks *to);

GPC_END_DECLS

typedef struct gpci_stretch {
    uint64_t begin;
    uint64_t end;
} gpci_stretch;

/* In a column of that length. */
GPCI_INLINE gpci_stretch gpci_segment_at(const gpci_segments *segments, uint64_t length,
                                         uint64_t segment)
{
    const uint64_t row = segments->length ? segments->length : length;
    const gpci_stretch stretch = {segments->offsets ? segments->offsets[segment] : segment * row,
                                  segments->offsets ? segments->offsets[segment + 1]
                                                    : (segment + 1) * row};
    return stretch;
}

/* The position of the item that gpci_sorted_copy put at that place of a segment. */
GPCI_INLINE uint64_t gpci_position_in(const gpci_segments *segments, gpci_stretch segment,
                                      const uint32_t *order, uint64_t place)
{
    return order[place] + (segments->offsets ? 0 : segment.begin);
}

#endif
