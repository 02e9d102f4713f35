/* The loop that makes a batch's offsets start at 0. */
#ifndef GPCI_SELECT_BATCH_LOOPS_H
#define GPCI_SELECT_BATCH_LOOPS_H

#include "core/loop.h"

typedef struct gpci_offset_shift {
    const uint64_t *from;
    uint64_t *to;
} gpci_offset_shift;

GPCI_INLINE void gpci_shift_offset(const gpci_offset_shift *job, uint64_t index)
{
    job->to[index] = job->from[index] - job->from[0];
}

GPCI_DEFINE_LOOP(gpci_shift_offset, gpci_offset_shift)

#endif
