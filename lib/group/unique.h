/* The loops that write the groups' keys, first rows and counts, and hashed rows' groups. */
#ifndef GPCI_GROUP_UNIQUE_H
#define GPCI_GROUP_UNIQUE_H

#include "core/loop.h"
#include "group/runs.h"

/* Where most places are no heads, a thread takes so many, or it would only wait for its loads. */
enum { GPCI_SPARSE_SPAN = 8 };

/* An output that is not wanted has a length of 0. */
typedef struct gpci_listing {
    gpci_runs runs;
    const uint32_t *order;
    gpci_column sorted;
    gpci_column keys;
    gpci_column first_rows;
    gpci_column counts;
    gpci_column inverse;
    const uint32_t *numbers; /* NULL, or the inverse, which then need only be copied */
    uint64_t room;           /* the most groups that an output has */
    unsigned span; /* the places that one index stands for: 1, or without a scatter more */
} gpci_listing;

GPCI_INLINE void gpci_describe_group(const gpci_listing *job, uint64_t group, uint64_t head)
{
    const bool is_there = head < job->runs.length;
    if (group < job->keys.length) {
        if (is_there && !gpci_is_null(&job->sorted, head))
            gpci_set_item(&job->keys, group, gpci_item_at(&job->sorted, head));
        else
            gpci_set_null(&job->keys, group);
    }
    if (group < job->first_rows.length)
        gpci_set_item(&job->first_rows, group, is_there ? job->order[head] : UINT64_MAX);
}

/* An index has `span` rows, which lie far apart so that neighbours write together. */
GPCI_INLINE void gpci_copy_inverse(const gpci_listing *job, uint64_t index)
{
    const uint64_t rows = job->inverse.length,
                   step = job->span > 1 ? gpci_divide_up(rows, GPCI_SPARSE_SPAN) : rows;
    uint32_t numbers[GPCI_SPARSE_SPAN] = {0};
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SPARSE_SPAN; i++)
        if (index < step && index + i * step < rows)
            numbers[i] = job->numbers[index + i * step];
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SPARSE_SPAN; i++)
        if (index < step && index + i * step < rows)
            gpci_set_word(job->inverse.data, job->inverse.bytes, index + i * step, numbers[i]);
}

/* The index stands for places, which may be heads of runs, and for as many groups, which may be
 * empty. */
GPCI_INLINE void gpci_list_group(const gpci_listing *job, uint64_t index)
{
    const gpci_runs *runs = &job->runs;
    const uint64_t first = index * job->span, groups = *runs->count;
    if (job->numbers)
        gpci_copy_inverse(job, index);
    else if (index < job->inverse.length)
        gpci_set_item(&job->inverse, job->order[index], gpci_run_of(runs, index));
    if (first < runs->length) {
        const uint32_t own = (UINT32_C(1) << gpci_min(job->span, runs->length - first)) - 1;
        uint32_t heads = runs->words[first / GPCI_RUN_WORD].heads >> first % GPCI_RUN_WORD & own;
        uint64_t group = gpci_run_of(runs, first) + !(heads & 1);
        for (; heads; heads &= heads - 1, group++) {
            const uint64_t head = first + gpci_lowest_bit(heads);
            gpci_describe_group(job, group, head);
            if (group < job->counts.length)
                gpci_set_item(&job->counts, group, gpci_run_end(runs, head) - head);
        }
    }
    for (uint64_t group = gpci_max(first, groups); group < gpci_min(first + job->span, job->room);
         group++) {
        gpci_describe_group(job, group, 0);
        if (group < job->counts.length)
            gpci_set_item(&job->counts, group, 0);
    }
}

typedef struct gpci_widening {
    const uint16_t *numbers;
    gpci_column inverse;
} gpci_widening;

GPCI_INLINE void gpci_widen_number(const gpci_widening *job, uint64_t row)
{
    gpci_set_word(job->inverse.data, job->inverse.bytes, row, job->numbers[row]);
}

GPCI_DEFINE_LOOP(gpci_list_group, gpci_listing)
GPCI_DEFINE_LOOP(gpci_widen_number, gpci_widening)

#endif
