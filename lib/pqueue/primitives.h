/* What a back end does for the queue. Each primitive runs on the stream of the handle's call. */
#ifndef GPCI_PQUEUE_PRIMITIVES_H
#define GPCI_PQUEUE_PRIMITIVES_H

#include "sort/sort.h"

GPC_BEGIN_DECLS

/* Runs at least double in size from the top down, so GPC_PQUEUE_MAX_SIZE items make no more. */
enum { GPCI_MAX_RUNS = 48 };

/* Where a sorted result goes: item i to element i of `popped` if i < popped_count, and else to
 * element i of `kept`, which is one of the queue's own arrays and may be overwritten whole. */
typedef struct gpci_outlet {
    gpci_pairs popped;
    gpci_pairs kept;
    uint64_t popped_count;
} gpci_outlet;

/* A stable merge: of equal keys, those of `upper` come first. `lower` is one of the queue's own
 * arrays. No output overlaps an input. */
typedef struct gpci_merge {
    gpci_pairs upper;
    gpci_pairs lower;
    uint64_t upper_count;
    uint64_t lower_count;
    gpci_outlet to;
} gpci_merge;

/* A count of the codes below `bound` in sorted arrays. */
typedef struct gpci_census {
    uint64_t bound;
    unsigned run_count;
    const void *keys[GPCI_MAX_RUNS];
    uint64_t counts[GPCI_MAX_RUNS];
} gpci_census;

typedef struct gpci_pqueue_primitives {
    /* A head is `head_ratio` times the size of what is merged into it, and at least `least_head`
     * items. The ratio is at least 4. */
    uint64_t head_ratio;
    uint64_t least_head;
    uint64_t most_inserted; /* the largest upper_count of `insert`; 0 if there is none */

    /* Here `upper` is one of the queue's own arrays too, and sorted. */
    gpc_status (*merge)(gpci_handle *handle, gpci_widths widths, const gpci_merge *job);
    /* Here it is neither, and the result is as if it had been sorted first. */
    gpc_status (*insert)(gpci_handle *handle, gpci_widths widths, const gpci_merge *job);
    /* `total` is in the device's memory. */
    gpc_status (*count_below)(gpci_handle *handle, gpci_widths widths, const gpci_census *census,
                              uint64_t *total);
} gpci_pqueue_primitives;

const gpci_pqueue_primitives *gpci_pqueue_on_cpu(void);
const gpci_pqueue_primitives *gpci_pqueue_on_gpu(void);

GPC_END_DECLS

#endif
