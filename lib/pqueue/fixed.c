/* The host's part in a queue with a capacity: it makes the state, stages arrays, and queues large
 * sorts. The rest is in gpucore/detail/pqueue_crew.h. */
#include "pqueue/queue.h"

#include <string.h>

/* On an H100. The library's sort costs a dozen launches even with nothing to do, so it is queued
 * for more pushes than the first, and a count that only the device knows counts from the second. */
enum { MOST_FOR_CREW = 1 << 16, LEAST_UNKNOWN = 1 << 22 };

static uint64_t lay_out(gpc_pqueue *queue)
{
    gpci_layout layout = {queue->state_buffer.data, 0};
    queue->state = gpci_carve(&layout, sizeof *queue->state);
    queue->inbox = gpci_carve_pairs(&layout, queue->stack.widths, queue->view_room);
    return layout.bytes;
}

/* Sorts as many parked items as the books say, which are at most `most`. */
static gpc_status sort_parked(gpc_pqueue *queue, uint64_t most)
{
    const gpci_pq_stack *stack = &queue->stack;
    const gpci_pairs parked = gpci_pq_at(stack, 0, queue->sides[0].capacity);
    const gpci_sort_job job = {.widths = stack->widths,
                               .count = most,
                               .live = &queue->state->books.to_sort,
                               .from.pairs = parked,
                               .to = parked};
    return gpci_sort(&queue->handle, &job,
                     (gpci_sort_space){gpci_pq_at(stack, 1, queue->sides[1].capacity),
                                       queue->sides[0].sort_scratch});
}

static uint64_t most_sorted(const gpc_pqueue *queue, uint64_t count)
{
    return gpci_min(gpci_min(count, queue->capacity), GPC_SORT_MAX_BATCH);
}

static uint64_t pushes_of(const gpci_pq_call *call)
{
    const bool is_known = !call->live_pushes && !call->from_inbox;
    return is_known || call->push_count >= LEAST_UNKNOWN ? call->push_count : 0;
}

/* Notes the call, and returns the loose items that its pop may find. A wrong guess only costs time.
 * A graph may push any number of times, and a small pop in one should not pay in each replay for
 * the pushes that came before its capture. */
static uint64_t guess_loose(gpc_pqueue *queue, const gpci_pq_call *call)
{
    const bool capturing = queue->handle.capturing;
    uint64_t *own = capturing ? &queue->unsorted_in_graphs : &queue->unsorted;
    *own = gpci_min(*own + gpci_min(pushes_of(call), queue->capacity), queue->capacity);
    uint64_t guess = queue->unsorted;
    if (queue->unsorted_in_graphs > MOST_FOR_CREW)
        guess = queue->capacity;
    else if (capturing && call->pop_count <= MOST_FOR_CREW)
        guess = 0;
    if (call->pop_count > 0 || call->clears)
        *own = 0;
    return guess;
}

gpc_status gpci_pqueue_run(gpc_pqueue *queue, gpci_pq_call call)
{
    gpci_handle *handle = &queue->handle;
    GPCI_TRY(handle->staging_status);
    const uint64_t loose = guess_loose(queue, &call);
    if (loose > MOST_FOR_CREW && (call.pop_count > 0 || call.bounded)) {
        const gpci_pq_call push = {.parks = true,
                                   .most_sorted = most_sorted(queue, loose),
                                   .in = call.in,
                                   .push_count = call.push_count,
                                   .live_pushes = call.live_pushes};
        GPCI_TRY(queue->primitives->run_crew(handle, queue->state, &push));
        GPCI_TRY(sort_parked(queue, push.most_sorted));
        call.push_count = 0;
        call.resumes = true;
    } else {
        call.parks = loose > MOST_FOR_CREW && pushes_of(&call) > 0;
    }
    return queue->primitives->run_crew(handle, queue->state, &call);
}

gpc_status gpci_pqueue_fix(gpc_pqueue *queue, uint64_t capacity, uint64_t view_room)
{
    gpci_handle *handle = &queue->handle;
    GPCI_TRY(gpci_pqueue_reserve(queue, capacity));
    queue->capacity = capacity;
    queue->view_room = view_room ? gpci_min(view_room, capacity) : capacity;
    queue->stack.tuning = queue->primitives->crew_tuning;
    GPCI_TRY(gpci_reserve(handle, &queue->state_buffer, lay_out(queue), 0));
    lay_out(queue);
    const gpci_pq_state state = {.books = {queue->stack, queue->coding, capacity,
                                           queue->sides[0].capacity, .inbox = queue->inbox,
                                           .inbox_room = queue->view_room},
                                 .mover = {.perform = gpci_pqueue_perform, .queue = queue}};
    GPCI_TRY(gpci_copy(handle, queue->state, &state, sizeof state));
    handle->capturable = true;
    /* CUDA may wait while it loads a kernel, so the first launch of each is here. */
    GPCI_TRY(gpci_pqueue_run(queue, (gpci_pq_call){.clears = true}));
    for (uint64_t size = MOST_FOR_CREW; size < most_sorted(queue, capacity); size *= 2)
        GPCI_TRY(sort_parked(queue, most_sorted(queue, 2 * size)));
    return gpci_wait(handle);
}

bool gpci_pqueue_are_apart(gpci_widths widths, const gpci_pq_call *call)
{
    const void *ins[] = {call->in.keys, call->in.values},
               *outs[] = {call->out.keys, call->out.values};
    const uint64_t bytes[] = {widths.key, widths.value};
    for (size_t i = 0; i < 4; i++)
        if (gpci_overlap(ins[i / 2], call->push_count * bytes[i / 2], outs[i % 2],
                         call->pop_count * bytes[i % 2]))
            return false;
    return true;
}

/* A number on the host is read at once. Returns it if it is on the device, and otherwise NULL. */
static const void *unless_on_host(gpci_handle *handle, const void *number, size_t bytes,
                                  uint64_t *value)
{
    gpc_device *device = handle->device;
    if (!number || !device->backend->is_on_host(device, number))
        return gpci_input(handle, number, 1, bytes);
    memcpy(value, number, bytes);
    return NULL;
}

gpc_status gpci_pqueue_apply_fixed(gpc_pqueue *queue, const gpc_pqueue_batch *batch)
{
    gpci_handle *handle = &queue->handle;
    const gpci_widths widths = queue->stack.widths;
    uint64_t pushes = UINT64_MAX, pops = UINT64_MAX;
    gpci_pq_call call = {.keeps = batch->peeks, .bounded = batch->bound};
    call.live_pushes = unless_on_host(handle, batch->live_pushes, sizeof pushes, &pushes);
    call.live_pops = unless_on_host(handle, batch->live_pops, sizeof pops, &pops);
    call.live_bound = unless_on_host(handle, batch->bound, widths.key, &call.bound);
    call.push_count = pushes = gpci_min(pushes, batch->push_count);
    call.pop_count = pops = gpci_min(gpci_min(pops, batch->pop_count), queue->capacity);
    call.in = (gpci_pairs){(void *)gpci_input(handle, batch->push_keys, pushes, widths.key),
                           (void *)gpci_input(handle, batch->push_values, pushes, widths.value),
                           queue->coding};
    call.out =
        (gpci_pairs){gpci_output(handle, batch->pop_keys, pops, widths.key),
                     gpci_output(handle, batch->pop_values, pops, widths.value), queue->coding};
    call.popped = gpci_output(handle, batch->popped, 1, sizeof *call.popped);
    call.apart = gpci_pqueue_are_apart(widths, &call);
    GPCI_TRY(gpci_pqueue_run(queue, call));
    if (call.out.keys == batch->pop_keys && call.out.values == batch->pop_values)
        return GPC_OK;
    /* An array on the host need have room only for the items that come. */
    GPCI_TRY(gpci_read_back(handle, &pops, &queue->state->popped, sizeof pops));
    gpci_trim_output(handle, call.out.keys, pops * widths.key);
    gpci_trim_output(handle, call.out.values, pops * widths.value);
    return GPC_OK;
}
