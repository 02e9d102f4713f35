/* Keys that are longer than a code are sorted by their first bits. Each further round lists the
 * items that still tie with a neighbour, and sorts only those: by the number of their run of ties,
 * and then by the next bits. */
#ifndef GPCI_SORT_ROUNDS_H
#define GPCI_SORT_ROUNDS_H

#include "core/loop.h"
#include "sort/keys.h"
#include "sort/sort.h"

/* A run's number takes the rest of a code. */
enum { GPCI_ROUND_BITS = GPCI_MOST_CODE_BITS - 32 };

/* The items of a round. */
typedef struct gpci_tied {
    __uint128_t *codes;
    uint32_t *places; /* in the whole order; they rise */
    uint64_t *count;
} gpci_tied;

typedef struct gpci_rounds {
    gpci_tied before;
    gpci_tied now;
    uint32_t *order;     /* the position of the item at each place */
    uint32_t *positions; /* of the round's items */
    uint32_t *marks;     /* these two are as in gpci_filtering */
    uint64_t *starts;
    /* Before the first round, all items are at their own places, in these segments. */
    bool is_first;
    gpci_segments segments;
    uint64_t limit;
    const uint64_t *live;
    const gpci_field *last; /* of measured keys, or NULL */
    uint64_t done;          /* the bits that the items are in order by */
} gpci_rounds;

GPC_BEGIN_DECLS
/* Lays out the arrays, but for `order` and the first sort's codes. */
gpci_rounds gpci_carve_rounds(gpci_layout *layout, uint64_t count);
/* Follows `first`, which has left its codes and the order. `tables` is scratch for such a sort that
 * has its spare arrays. */
gpc_status gpci_sort_ties(gpci_handle *handle, const gpci_keys *keys, const gpci_sort_job *first,
                          gpci_rounds rounds, void *tables);
GPC_END_DECLS

/* Leaves no items if the keys have no more bits. */
GPCI_INLINE void gpci_begin_round(const gpci_rounds *job, uint64_t index)
{
    (void)index;
    if (job->last && job->last->end <= job->done)
        *job->before.count = 0;
    else if (job->is_first)
        *job->before.count = gpci_live_count(job->limit, job->live);
}

GPCI_INLINE uint64_t gpci_segment_start_of(const gpci_segments *segments, uint64_t place)
{
    if (!segments->offsets)
        return segments->length ? place - place % segments->length : 0;
    uint64_t segment = 0;
    for (uint64_t span = segments->count; span > 1; span -= span / 2)
        if (segments->offsets[segment + span / 2] <= place)
            segment += span / 2;
    return segments->offsets[segment];
}

/* now.places starts as a list of items of the round before. A run's number is that of its first
 * item there, which doubling steps and then halving ones find. */
GPCI_INLINE void gpci_enter_round(const gpci_rounds *job, uint64_t index)
{
    const __uint128_t *codes = job->before.codes;
    const uint32_t own = job->now.places[index];
    const uint64_t least = job->is_first ? gpci_segment_start_of(&job->segments, own) : 0;
    uint64_t first = own;
    bool growing = true;
    for (uint64_t step = 1; step > 0; step = growing ? 2 * step : step / 2) {
        if (first >= least + step && codes[first - step] == codes[own])
            first -= step;
        else
            growing = false;
    }
    const uint32_t place = job->is_first ? own : job->before.places[own];
    job->now.codes[index] = (__uint128_t)first << GPCI_ROUND_BITS;
    job->now.places[index] = place;
    job->positions[index] = job->order[place];
}

GPCI_INLINE void gpci_leave_round(const gpci_rounds *job, uint64_t index)
{
    job->order[job->now.places[index]] = job->positions[index];
}

GPCI_DEFINE_LOOP(gpci_begin_round, gpci_rounds)
GPCI_DEFINE_LOOP(gpci_enter_round, gpci_rounds)
GPCI_DEFINE_LOOP(gpci_leave_round, gpci_rounds)

#endif
