/* What a back end does for the queue. Each primitive runs on the stream of the handle's call. */
#ifndef GPCI_PQUEUE_PRIMITIVES_H
#define GPCI_PQUEUE_PRIMITIVES_H

#include "core/radix.h"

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

/* Where a sorted result goes: item i to element i of `popped` if i < popped_count, and else to
 * element i of `kept`, which is one of the queue's own arrays and may be overwritten whole. */
typedef struct gpci_outlet {
    gpci_items popped;
    gpci_items kept;
    uint64_t popped_count;
} gpci_outlet;

/* A stable merge: of equal keys, those of `upper` come first. `lower` is one of the queue's own
 * arrays. No output overlaps an input. */
typedef struct gpci_merge {
    gpci_items upper;
    gpci_items lower;
    uint64_t upper_count;
    uint64_t lower_count;
    gpci_outlet to;
} gpci_merge;

/* A radix sort that a back end may be able to cut short. Either way the items end in the first
 * arrays of `radix`, with equal keys in their order. If `done`, they are sorted, and the first
 * `popped_count` have gone to `popped` instead. */
typedef struct gpci_shortcut {
    gpci_radix_job radix;
    void *scratch;
    uint64_t scratch_bytes;
    uint64_t *counter; /* a word of the device's memory */
    gpci_items popped;
    uint64_t popped_count;
    bool done;
} gpci_shortcut;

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
    gpc_status (*copy)(gpci_handle *handle, gpci_shape shape, gpci_items from, gpci_items to,
                       uint64_t count);
    /* A stable sort, by way of `spare`. `to` may be `from`. */
    gpc_status (*sort)(gpci_handle *handle, gpci_shape shape, gpci_items from, gpci_items spare,
                       gpci_items to, uint64_t count);
    /* Here `upper` is one of the queue's own arrays too, and sorted. */
    gpc_status (*merge)(gpci_handle *handle, gpci_shape shape, const gpci_merge *job);
    /* Here it is neither, and the result is as if it had been sorted first. */
    gpc_status (*insert)(gpci_handle *handle, gpci_shape shape, const gpci_merge *job);
    /* May be NULL, and may wait for the device. */
    gpc_status (*try_shortcut)(gpci_handle *handle, gpci_shape shape, gpci_shortcut *job);
    /* `total` is in the device's memory. */
    gpc_status (*count_below)(gpci_handle *handle, gpci_shape shape, const gpci_census *census,
                              uint64_t *total);
} gpci_pqueue_primitives;

const gpci_pqueue_primitives *gpci_pqueue_on_cpu(void);
const gpci_pqueue_primitives *gpci_pqueue_on_gpu(void);

/* The GPU's primitives that have files of their own. */
gpc_status gpci_pqueue_gpu_sort(gpci_handle *handle, gpci_shape shape, gpci_items from,
                                gpci_items spare, gpci_items to, uint64_t count);
gpc_status gpci_pqueue_gpu_shortcut(gpci_handle *handle, gpci_shape shape, gpci_shortcut *job);

GPC_END_DECLS

#endif
