/* The check of a live count or of offsets, wherever they are. A bad one makes the count 0, so that
 * no later step writes anything. */
#ifndef GPCI_SORT_VETTING_H
#define GPCI_SORT_VETTING_H

#include "core/loop.h"
#include "sort/sort.h"

#include <gpucore/detail/atomics.h>

typedef struct gpci_vetting {
    uint64_t limit;
    const uint64_t *claimed; /* the live count, or the last offset */
    gpci_segments segments;
    uint64_t *live;
    gpc_status *status; /* may be NULL */
} gpci_vetting;

GPCI_INLINE void gpci_vet_count(const gpci_vetting *job, uint64_t index)
{
    (void)index;
    const gpci_segments *segments = &job->segments;
    const uint64_t count = *job->claimed;
    const bool sound = count <= job->limit &&
                       (segments->offsets ? segments->offsets[0] == 0
                                          : !segments->length || count % segments->length == 0);
    *job->live = sound ? count : 0;
    if (job->status)
        *job->status = sound ? GPC_OK : GPC_ERR_ARGUMENT;
}

GPCI_INLINE void gpci_vet_offset(const gpci_vetting *job, uint64_t index)
{
    if (job->segments.offsets[index] <= job->segments.offsets[index + 1])
        return;
    GPCI_STORE(job->live, 0, RELAXED);
    if (job->status)
        GPCI_STORE((uint32_t *)job->status, GPC_ERR_ARGUMENT, RELAXED);
}

GPCI_DEFINE_LOOP(gpci_vet_count, gpci_vetting)
GPCI_DEFINE_LOOP(gpci_vet_offset, gpci_vetting)

#endif
