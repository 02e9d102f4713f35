/* A sort has positions of 32 bits. So a longer column is cut between its segments, and a call that
 * may sort runs once for each batch. */
#ifndef GPCI_SELECT_BATCHES_H
#define GPCI_SELECT_BATCHES_H

#include "select/select.h"

GPC_BEGIN_DECLS

/* Whole segments. One that is too long for a sort is a column of its own, without segments. */
typedef struct gpci_select_batch {
    gpci_column items;
    gpci_segments segments;
    uint64_t first_item;
    uint64_t first_segment;
} gpci_select_batch;

typedef gpc_status gpci_batch_work(gpci_call *call, const gpci_select_batch *batch,
                                   const void *job);

/* With offsets and several batches, it waits to learn where they part. */
gpc_status gpci_for_each_batch(gpci_call *call, const gpci_select_batch *whole,
                               gpci_batch_work *work, const void *job);

/* A batch's stretch of an output that has so many items for each segment, or that is not wanted. */
gpci_column gpci_batch_output(const gpci_select_batch *batch, gpci_column output, uint64_t each);

GPC_END_DECLS

#endif
