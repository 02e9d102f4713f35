/* The queue's handle, and the parts of its driver. gpucore/detail/pqueue_runs.h has its structure.
 */
#ifndef GPCI_PQUEUE_QUEUE_H
#define GPCI_PQUEUE_QUEUE_H

#include "pqueue/primitives.h"

typedef struct gpci_side {
    gpci_buffer buffer; /* the items, and the arrays below */
    uint64_t capacity;
    uint64_t *counter;
    void *sort_scratch;
} gpci_side;

struct gpc_pqueue {
    gpci_handle handle;
    const gpci_pqueue_primitives *primitives;
    gpci_coding coding;
    gpci_side sides[2];
    gpci_pq_stack stack; /* with a capacity, as it was at first */
    uint64_t view_room;
    gpc_status move_status; /* the first failure among a call's moves, after which none is made */

    /* These are for a queue with a capacity. */
    uint64_t capacity;
    gpci_buffer state_buffer;
    gpci_pq_state *state;
    gpci_pairs inbox;
    uint64_t open_room; /* of the view */
    /* The host's guess at the loose items: the pushes since a pop, and the same within captures. */
    uint64_t unsorted, unsorted_in_graphs;
};

static inline gpc_status gpci_pqueue_copy(gpc_pqueue *queue, gpci_pairs from, gpci_pairs to,
                                          uint64_t count)
{
    return gpci_recode(&queue->handle, queue->stack.widths, (gpci_sort_input){.pairs = from}, to,
                       count);
}

/* storage.c */

/* The bytes of both sides when they hold `capacity` items. The device must be current. */
gpc_status gpci_pqueue_measure(gpc_device *device, gpci_widths widths, uint64_t capacity,
                               uint64_t *bytes);
/* Makes both sides hold `size` items; the second leaves room to spare if it has to grow. */
gpc_status gpci_pqueue_reserve(gpc_pqueue *queue, uint64_t size);
gpc_status gpci_pqueue_make_room(gpc_pqueue *queue, uint64_t size);

/* growing.c: the calls on a queue without a capacity, which the host plans. */

void gpci_pqueue_perform(gpc_pqueue *queue, const gpci_pq_move *move);
/* It has no live counts. */
gpc_status gpci_pqueue_apply_growing(gpc_pqueue *queue, const gpc_pqueue_batch *batch);

/* fixed.c: those on a queue with one. */

gpc_status gpci_pqueue_fix(gpc_pqueue *queue, uint64_t capacity, uint64_t view_room);
/* Whether the sort can read the pushed items where they are, while the pop is being written. */
bool gpci_pqueue_are_apart(gpci_widths widths, const gpci_pq_call *call);
/* Runs a call whose arrays are on the device. */
gpc_status gpci_pqueue_run(gpc_pqueue *queue, gpci_pq_call call);
gpc_status gpci_pqueue_apply_fixed(gpc_pqueue *queue, const gpc_pqueue_batch *batch);

#endif
