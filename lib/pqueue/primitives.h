/* What a back end does for the queue. Each primitive runs on the stream of the owner's call. */
#ifndef GPCI_PQUEUE_PRIMITIVES_H
#define GPCI_PQUEUE_PRIMITIVES_H

#include "core/owner.h"

#include <gpucore/detail/keycode.h>

GPC_BEGIN_DECLS

/* Runs at least double in size from the top down, so GPC_PQUEUE_MAX_SIZE items make no more. */
enum { GPCI_MAX_RUNS = 48 };

typedef struct gpci_shape {
    unsigned key_bytes;
    unsigned value_bytes;
} gpci_shape;

/* Keys and their values. Reading encodes each key and writing decodes it; the queue's own arrays
 * hold codes, so their coding is all zeros. NULL values read as zeros. */
typedef struct gpci_items {
    void *keys;
    void *values;
    gpci_coding coding;
} gpci_items;

/* A stable merge: of equal keys, those of `upper` come first. Item i of the result goes to element
 * i of `popped` if i < popped_count, and else to element i of `kept`. No output overlaps an input.
 * `lower` and `kept` are the queue's own arrays, and all of `kept` may be overwritten. */
typedef struct gpci_merge {
    gpci_items upper;
    gpci_items lower;
    gpci_items popped;
    gpci_items kept;
    uint64_t upper_count;
    uint64_t lower_count;
    uint64_t popped_count;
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
    uint64_t most_sorted;   /* the largest count of `sort`; radix.h sorts more */

    /* `to` may be `from`, but may not overlap it otherwise. */
    gpc_status (*copy)(gpci_owner *owner, gpci_shape shape, gpci_items from, gpci_items to,
                       uint64_t count);
    /* A stable sort, by way of `spare`. `to` may be `from`. */
    gpc_status (*sort)(gpci_owner *owner, gpci_shape shape, gpci_items from, gpci_items spare,
                       gpci_items to, uint64_t count);
    /* Here `upper` is one of the queue's own arrays too, and sorted. */
    gpc_status (*merge)(gpci_owner *owner, gpci_shape shape, const gpci_merge *job);
    /* Here it is neither, and the result is as if it had been sorted first. */
    gpc_status (*insert)(gpci_owner *owner, gpci_shape shape, const gpci_merge *job);
    /* `total` is in the device's memory. */
    gpc_status (*count_below)(gpci_owner *owner, gpci_shape shape, const gpci_census *census,
                              uint64_t *total);
} gpci_pqueue_primitives;

const gpci_pqueue_primitives *gpci_pqueue_on_cpu(void);
const gpci_pqueue_primitives *gpci_pqueue_on_gpu(void);

GPC_END_DECLS

#endif
