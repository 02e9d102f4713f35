/* The queue from the inside. docs/priority-queue.md tells why it is built this way.
 *
 * The items form one stack that grows from the end of an array towards its start. From the top:
 * the loose items, which are unsorted, then sorted runs. An item's height is its distance from the
 * end. There are two such arrays, the sides, and each run lies on one of them; the same heights on
 * the other side are free, and take the result of a sort or a merge.
 *
 * Between calls:
 * 1. Of the items in a run and above it, at least `safe` come no later than any item under it.
 *    So a pop of that many needs only the top run. Pushes can't break this, and a pop of k items
 *    takes k off every run's number, so the host knows it without asking the device.
 * 2. `safe` never decreases from the top down, and is unbounded for the bottom run.
 * 3. Each run is at most half as large as the one under it.
 * 4. The loose items are on the side of the top run. */
#ifndef GPCI_PQUEUE_QUEUE_H
#define GPCI_PQUEUE_QUEUE_H

#include "pqueue/primitives.h"

#include <gpucore/pqueue.h>

typedef struct gpci_run {
    uint64_t count;
    uint64_t safe;
    unsigned side;
} gpci_run;

typedef struct gpci_side {
    gpci_buffer buffer; /* the arrays below */
    uint64_t capacity;
    void *keys;
    void *values;
    uint64_t *counter;
    void *sort_scratch;
} gpci_side;

struct gpc_pqueue {
    gpci_handle handle;
    const gpci_pqueue_primitives *primitives;
    gpci_widths widths;
    gpci_coding coding;
    gpci_side sides[2];
    uint64_t size;
    uint64_t loose;
    unsigned loose_side; /* only while there is no run */
    unsigned depth;
    gpci_run runs[GPCI_MAX_RUNS]; /* the bottom run first */
    uint64_t view_room;
};

static inline unsigned gpci_pqueue_top_side(const gpc_pqueue *queue)
{
    return queue->depth > 0 ? queue->runs[queue->depth - 1].side : queue->loose_side;
}

/* The items of a side from a height down. */
static inline gpci_pairs gpci_pqueue_at(const gpc_pqueue *queue, unsigned side, uint64_t height)
{
    const gpci_side *arrays = &queue->sides[side];
    uint64_t index = arrays->capacity - height;
    return (gpci_pairs){.keys = (char *)arrays->keys + index * queue->widths.key,
                        .values = (char *)arrays->values + index * queue->widths.value};
}

static inline gpc_status gpci_pqueue_copy(gpc_pqueue *queue, gpci_pairs from, gpci_pairs to,
                                          uint64_t count)
{
    return gpci_recode(&queue->handle, queue->widths, (gpci_sort_input){.pairs = from}, to, count);
}

/* Moves `count` items, from a height down, off a side and onto the other. */
static inline gpc_status gpci_pqueue_cross(gpc_pqueue *queue, unsigned side, uint64_t height,
                                           uint64_t count)
{
    return gpci_pqueue_copy(queue, gpci_pqueue_at(queue, side, height),
                            gpci_pqueue_at(queue, !side, height), count);
}

/* storage.c */

/* The bytes of both sides when they hold `capacity` items. The device must be current. */
gpc_status gpci_pqueue_measure(gpc_device *device, gpci_widths widths, uint64_t capacity,
                               uint64_t *bytes);
/* Makes both sides hold `size` items; the second leaves room to spare if it has to grow. */
gpc_status gpci_pqueue_reserve(gpc_pqueue *queue, uint64_t size);
gpc_status gpci_pqueue_make_room(gpc_pqueue *queue, uint64_t size);

/* runs.c. These allocate nothing. */

/* What a call asks of the runs. */
typedef struct gpci_request {
    /* If it has keys, the loose items have not been copied in yet, and are these. */
    gpci_pairs arriving;
    uint64_t count; /* first items wanted; no more than the size */
    /* If it has keys, they are written here and leave the queue. If not, they stay, in the top run.
     */
    gpci_pairs popped;
} gpci_request;

gpc_status gpci_pqueue_serve(gpc_pqueue *queue, const gpci_request *request);
/* Removes the first items of the top run, after a request for at least as many. */
void gpci_pqueue_drop(gpc_pqueue *queue, uint64_t count);

#endif
