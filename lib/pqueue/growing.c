/* The calls on a queue without a capacity. The host knows every count, and so plans the moves.
 * Arrays on the host pass through the free heights of the sides, and take no memory of their own.
 */
#include "pqueue/queue.h"

#include <string.h>

static gpc_status perform(gpc_pqueue *queue, const gpci_pq_move *move)
{
    const gpci_merge *job = &move->job;
    const gpci_widths widths = queue->stack.widths;
    if (move->kind == GPCI_PQ_COPY)
        return gpci_pqueue_copy(queue, job->upper, job->to.popped, job->upper_count);
    if (move->kind != GPCI_PQ_SORT)
        return (move->kind == GPCI_PQ_MERGE ? queue->primitives->merge : queue->primitives->insert)(
            &queue->handle, widths, job);
    const gpci_sort_job sort = {.widths = widths,
                                .count = job->upper_count,
                                .from.pairs = job->upper,
                                .to = job->to.popped};
    return gpci_sort(&queue->handle, &sort,
                     (gpci_sort_space){job->to.kept, queue->sides[0].sort_scratch});
}

void gpci_pqueue_perform(gpc_pqueue *queue, const gpci_pq_move *move)
{
    if (queue->move_status == GPC_OK)
        queue->move_status = perform(queue, move);
}

static uint64_t count_below(gpc_pqueue *queue, const gpci_pq_stack *stack, uint64_t bound)
{
    gpci_census census = {.bound = bound, .run_count = stack->depth};
    uint64_t height = 0, count = 0, *total = queue->sides[0].counter;
    for (unsigned i = 0; i < stack->depth; i++) {
        height += stack->runs[i].count;
        census.keys[i] = gpci_pq_at(stack, stack->runs[i].side, height).keys;
        census.counts[i] = stack->runs[i].count;
    }
    if (queue->move_status == GPC_OK)
        queue->move_status =
            queue->primitives->count_below(&queue->handle, stack->widths, &census, total);
    if (queue->move_status == GPC_OK)
        queue->move_status = gpci_read_back(&queue->handle, &count, total, sizeof count);
    return count;
}

static void *if_usable(gpc_pqueue *queue, void *array, uint64_t count)
{
    gpc_device *device = queue->handle.device;
    return array && count > 0 && device->backend->holds(device, array) ? array : NULL;
}

/* Those of a caller's arrays that the device can use. */
static gpci_pairs usable(gpc_pqueue *queue, gpci_pairs given, uint64_t count)
{
    return (gpci_pairs){if_usable(queue, given.keys, count), if_usable(queue, given.values, count),
                        queue->coding};
}

/* Copies the arrays that lie in different places, and notes if there was one. */
static gpc_status transfer(gpc_pqueue *queue, gpci_pairs from, gpci_pairs to, uint64_t count,
                           bool *has_copied)
{
    void *sources[] = {from.keys, from.values}, *targets[] = {to.keys, to.values};
    const uint64_t bytes[] = {count * queue->stack.widths.key, count * queue->stack.widths.value};
    for (size_t i = 0; i < 2; i++)
        if (sources[i] && targets[i] && sources[i] != targets[i] && count > 0) {
            *has_copied = true;
            GPCI_TRY(gpci_copy(&queue->handle, targets[i], sources[i], bytes[i]));
        }
    return GPC_OK;
}

gpc_status gpci_pqueue_apply_growing(gpc_pqueue *queue, const gpc_pqueue_batch *batch)
{
    gpci_pq_stack *stack = &queue->stack;
    const bool has_values = stack->widths.value > 0;
    const gpci_pairs in = {(void *)batch->push_keys, has_values ? (void *)batch->push_values : NULL,
                           queue->coding};
    const gpci_pairs out = {batch->pop_keys, has_values ? batch->pop_values : NULL, queue->coding};
    if (batch->push_count > GPC_PQUEUE_MAX_SIZE)
        return GPC_ERR_LIMIT;
    const uint64_t size = stack->size + batch->push_count;
    if (size == 0)
        return GPC_OK;
    GPCI_TRY(gpci_pqueue_make_room(queue, size));

    gpci_pq_desk desk = {.books.stack = *stack,
                         .call = {.keeps = batch->peeks,
                                  .discards = !out.keys && !out.values,
                                  .bounded = batch->bound,
                                  .push_count = batch->push_count,
                                  .pop_count = gpci_min(batch->pop_count, size)}};
    gpci_pq_call *call = &desk.call;
    if (batch->bound) {
        memcpy(&call->bound, batch->bound, stack->widths.key);
        call->bound = gpci_pq_bound_code(queue->coding, stack->widths.key, call->bound);
    }
    const gpci_pairs place = gpci_pq_at(stack, gpci_pq_top_side(stack), size);
    bool has_copied = false;
    call->out = usable(queue, out, call->pop_count);
    call->in = usable(queue, in, call->push_count);
    call->in.keys = call->in.keys ? call->in.keys : place.keys;
    call->in.values = call->in.values || !in.values ? call->in.values : place.values;
    GPCI_TRY(transfer(queue, in, call->in, call->push_count, &has_copied));
    call->apart = call->push_count > 0 && !has_copied && gpci_pqueue_are_apart(stack->widths, call);

    queue->move_status = GPC_OK;
    gpci_pq_exchange(&(gpci_pq_mover){gpci_pqueue_perform, count_below, queue}, &desk);
    *stack = desk.books.stack;
    GPCI_TRY(queue->move_status);
    GPCI_TRY(transfer(queue, call->out, out, call->pop_count, &has_copied));
    GPCI_TRY(has_copied ? gpci_wait(&queue->handle) : GPC_OK);
    if (batch->popped)
        *batch->popped = call->pop_count;
    return GPC_OK;
}
