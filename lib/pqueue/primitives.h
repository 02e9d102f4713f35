/* What a back end does for the queue. Each primitive runs on the stream of the handle's call. */
#ifndef GPCI_PQUEUE_PRIMITIVES_H
#define GPCI_PQUEUE_PRIMITIVES_H

#include "sort/sort.h"

#include <gpucore/detail/pqueue_crew.h>

GPC_BEGIN_DECLS

/* A count of the codes below `bound` in sorted arrays. */
typedef struct gpci_census {
    uint64_t bound;
    unsigned run_count;
    const void *keys[GPCI_MAX_RUNS];
    uint64_t counts[GPCI_MAX_RUNS];
} gpci_census;

typedef struct gpci_pqueue_primitives {
    gpci_pq_tuning tuning;
    gpci_pq_tuning crew_tuning;
    gpc_status (*merge)(gpci_handle *handle, gpci_widths widths, const gpci_merge *job);
    gpc_status (*insert)(gpci_handle *handle, gpci_widths widths, const gpci_merge *job);
    /* A call on a queue with a capacity. */
    gpc_status (*run_crew)(gpci_handle *handle, gpci_pq_state *state, const gpci_pq_call *call);
    /* `total` is in the device's memory. */
    gpc_status (*count_below)(gpci_handle *handle, gpci_widths widths, const gpci_census *census,
                              uint64_t *total);
} gpci_pqueue_primitives;

const gpci_pqueue_primitives *gpci_pqueue_on_cpu(void);
const gpci_pqueue_primitives *gpci_pqueue_on_gpu(void);

GPC_END_DECLS

#endif
