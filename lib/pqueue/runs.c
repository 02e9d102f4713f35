/* The queue's policy: which runs to sort, split and merge so that the top run holds the first
 * items. It looks at counts alone, never at keys, so it waits for nothing and no order of keys
 * slows it. */
#include "pqueue/queue.h"

static gpci_run *top_run(gpc_pqueue *queue)
{
    return &queue->runs[queue->depth - 1];
}

/* Whether the top run can serve `wanted` items, and invariant 3 holds. */
static bool is_ready(const gpc_pqueue *queue, uint64_t wanted)
{
    if (queue->depth < 2)
        return true;
    const gpci_run *top = &queue->runs[queue->depth - 1];
    return top->safe >= wanted && top->count <= top[-1].count / 2;
}

/* Makes the start of the top run a run of its own, a head, if the whole is far larger than the
 * `arriving` items that are about to join it. No item moves. */
static void split_off_head(gpc_pqueue *queue, uint64_t arriving, uint64_t wanted)
{
    const gpci_pqueue_primitives *tuning = queue->primitives;
    gpci_run *run = top_run(queue);
    uint64_t ideal = gpci_max(tuning->least_head, tuning->head_ratio * gpci_max(arriving, wanted));
    if (run->count <= 2 * ideal || run->safe < gpci_max(wanted, 1))
        return;
    uint64_t head = gpci_min(gpci_min(ideal, run->count / 4), run->safe);
    run->count -= head;
    queue->runs[queue->depth++] = (gpci_run){.count = head, .safe = head, .side = run->side};
}

/* Merges `count` items, which are in no run and come from the top of the stack, into the top run.
 * If the result serves the request, the same pass writes the popped items, and `*written` says so.
 */
static gpc_status join(gpc_pqueue *queue, const gpci_request *request, gpci_pairs upper,
                       uint64_t count, bool sorted, bool *written)
{
    split_off_head(queue, count, request->count);
    gpci_run *run = top_run(queue);
    gpci_merge job = {.upper = upper,
                      .lower = gpci_pqueue_at(queue, run->side, queue->size - count),
                      .to.popped = request->popped,
                      .to.kept = gpci_pqueue_at(queue, !run->side, queue->size),
                      .upper_count = count,
                      .lower_count = run->count};
    run->count += count;
    run->side = !run->side;
    *written = request->popped.keys && is_ready(queue, request->count);
    job.to.popped_count = *written ? request->count : 0;
    return (sorted ? queue->primitives->merge : queue->primitives->insert)(&queue->handle,
                                                                           queue->widths, &job);
}

static gpc_status merge_top_runs(gpc_pqueue *queue, const gpci_request *request, bool *written)
{
    gpci_run upper = queue->runs[--queue->depth];
    unsigned side = top_run(queue)->side;
    if (upper.side != side)
        GPCI_TRY(gpci_pqueue_cross(queue, upper.side, queue->size, upper.count));
    return join(queue, request, gpci_pqueue_at(queue, side, queue->size), upper.count, true,
                written);
}

/* Turns the loose items into a run, or a part of one. */
static gpc_status sort_loose(gpc_pqueue *queue, const gpci_request *request, bool *written)
{
    const gpci_pqueue_primitives *primitives = queue->primitives;
    uint64_t count = queue->loose;
    unsigned side = gpci_pqueue_top_side(queue);
    gpci_pairs place = gpci_pqueue_at(queue, side, queue->size);
    gpci_pairs items = request->arriving.keys ? request->arriving : place;
    queue->loose = 0;

    if (count <= primitives->most_inserted) {
        if (queue->depth == 0)
            queue->runs[queue->depth++] = (gpci_run){.safe = UINT64_MAX, .side = side};
        return join(queue, request, items, count, false, written);
    }
    /* A pop of all that the queue has takes the items straight from the sort. */
    *written = request->popped.keys && queue->depth == 0 && request->count == count;
    const gpci_sort_job sort = {.widths = queue->widths,
                                .count = count,
                                .from.pairs = items,
                                .to = *written ? request->popped : place};
    GPCI_TRY(gpci_sort(&queue->handle, &sort,
                       (gpci_sort_space){gpci_pqueue_at(queue, !side, queue->size),
                                         queue->sides[0].sort_scratch}));
    uint64_t safe = queue->depth == 0 ? UINT64_MAX : 0;
    queue->runs[queue->depth++] = (gpci_run){.count = count, .safe = safe, .side = side};
    return GPC_OK;
}

gpc_status gpci_pqueue_serve(gpc_pqueue *queue, const gpci_request *request)
{
    bool written = false;
    if (queue->loose > 0)
        GPCI_TRY(sort_loose(queue, request, &written));
    while (!is_ready(queue, request->count))
        GPCI_TRY(merge_top_runs(queue, request, &written));
    if (!request->popped.keys)
        return GPC_OK;
    if (!written)
        GPCI_TRY(gpci_pqueue_copy(queue,
                                  gpci_pqueue_at(queue, gpci_pqueue_top_side(queue), queue->size),
                                  request->popped, request->count));
    gpci_pqueue_drop(queue, request->count);
    return GPC_OK;
}

void gpci_pqueue_drop(gpc_pqueue *queue, uint64_t count)
{
    if (count == 0)
        return;
    for (unsigned i = 1; i < queue->depth; i++)
        queue->runs[i].safe -= count;
    queue->size -= count;
    top_run(queue)->count -= count;
    if (top_run(queue)->count == 0)
        queue->depth--;
}
