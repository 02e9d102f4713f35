/* The queue's public calls: their arguments, and arrays on the host. Those pass through the free
 * heights of the sides, so they take no memory of their own. */
#include "pqueue/queue.h"

#include <string.h>

static bool are_widths(gpc_key_type type, size_t value_bytes)
{
    return gpc_key_bytes(type) != 0 && (value_bytes == 0 || value_bytes == 4 || value_bytes == 8);
}

static gpci_widths widths_of(gpc_key_type type, size_t value_bytes)
{
    return (gpci_widths){(unsigned)gpc_key_bytes(type), (unsigned)value_bytes};
}

static const gpci_pqueue_primitives *primitives_of(const gpc_device *device)
{
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU)
        return gpci_pqueue_on_gpu();
#endif
    (void)device;
    return gpci_pqueue_on_cpu();
}

gpc_status gpc_pqueue_create(gpc_device *device, gpc_key_type type, size_t value_bytes,
                             const gpc_pqueue_options *options, gpc_pqueue **queue)
{
    if (!queue)
        return GPC_ERR_ARGUMENT;
    *queue = NULL;
    gpc_pqueue_options chosen;
    GPCI_TRY(gpci_read_struct(&chosen, sizeof chosen, options));
    if (!device || !are_widths(type, value_bytes) ||
        (chosen.order != GPC_PQUEUE_LEAST_FIRST && chosen.order != GPC_PQUEUE_GREATEST_FIRST))
        return GPC_ERR_ARGUMENT;

    gpc_pqueue *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return GPC_ERR_HOST_MEMORY;
    gpc_status status = gpci_handle_init(&made->handle, device, chosen.max_bytes);
    if (status != GPC_OK) {
        gpci_host_free(device, made);
        return status;
    }
    made->primitives = primitives_of(device);
    made->widths = widths_of(type, value_bytes);
    made->coding = gpci_coding_of(type, chosen.order == GPC_PQUEUE_GREATEST_FIRST);
    *queue = made;
    return GPC_OK;
}

void gpc_pqueue_destroy(gpc_pqueue *queue)
{
    if (!queue)
        return;
    gpc_device *device = queue->handle.device;
    gpci_buffer *const buffers[] = {&queue->sides[0].buffer, &queue->sides[1].buffer};
    gpci_handle_destroy(&queue->handle, buffers, 2);
    gpci_host_free(device, queue);
}

gpc_status gpc_pqueue_estimate(gpc_device *device, gpc_key_type type, size_t value_bytes,
                               uint64_t size, uint64_t *bytes)
{
    if (!device || !bytes || !are_widths(type, value_bytes))
        return GPC_ERR_ARGUMENT;
    int outer = 0;
    GPCI_TRY(gpci_enter(device, &outer));
    return gpci_leave(device, outer,
                      gpci_pqueue_measure(device, widths_of(type, value_bytes), size, bytes));
}

static gpc_status begin(gpc_pqueue *queue, gpc_stream stream)
{
    return queue ? gpci_begin(&queue->handle, stream) : GPC_ERR_ARGUMENT;
}

gpc_status gpc_pqueue_reserve(gpc_pqueue *queue, uint64_t size, gpc_stream stream)
{
    GPCI_TRY(begin(queue, stream));
    return gpci_end(&queue->handle, gpci_pqueue_reserve(queue, size));
}

gpc_status gpc_pqueue_clear(gpc_pqueue *queue, gpc_stream stream)
{
    GPCI_TRY(begin(queue, stream));
    queue->size = queue->loose = 0;
    queue->depth = 0;
    return gpci_end(&queue->handle, GPC_OK);
}

/* The host knows all of this, so no stream is involved. */
gpc_status gpc_pqueue_describe(gpc_pqueue *queue, gpc_pqueue_stats *stats)
{
    if (!queue || !stats)
        return GPC_ERR_ARGUMENT;
    pthread_mutex_lock(&queue->handle.lock);
    gpc_pqueue_stats ours = {.size = queue->size,
                             .capacity =
                                 gpci_min(queue->sides[0].capacity, queue->sides[1].capacity),
                             .bytes = queue->size * (queue->widths.key + queue->widths.value),
                             .reserved_bytes = queue->handle.reserved_bytes,
                             .peak_bytes = queue->handle.peak_bytes};
    bool viewed = queue->handle.viewed;
    pthread_mutex_unlock(&queue->handle.lock);
    return viewed ? GPC_ERR_BUSY : gpci_write_struct(stats, &ours, sizeof ours);
}

gpc_status gpc_pqueue_size(gpc_pqueue *queue, uint64_t *size)
{
    gpc_pqueue_stats stats = {.struct_size = sizeof stats};
    if (!size)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpc_pqueue_describe(queue, &stats));
    *size = stats.size;
    return GPC_OK;
}

/* A caller's arrays, and those of them that the device can use. */
typedef struct batch {
    gpci_pairs given;
    gpci_pairs usable;
    uint64_t count;
} batch;

static void *if_usable(gpc_pqueue *queue, void *array)
{
    gpc_device *device = queue->handle.device;
    return array && device->backend->holds(device, array) ? array : NULL;
}

static batch batch_of(gpc_pqueue *queue, const void *keys, const void *values, uint64_t count)
{
    batch made = {.given.coding = queue->coding, .usable.coding = queue->coding, .count = count};
    if (count > 0) {
        made.given.keys = (void *)keys;
        made.given.values = queue->widths.value ? (void *)values : NULL;
        made.usable.keys = if_usable(queue, made.given.keys);
        made.usable.values = if_usable(queue, made.given.values);
    }
    return made;
}

static bool has_host_keys(const batch *items)
{
    return items->given.keys != items->usable.keys;
}

static bool has_host_values(const batch *items)
{
    return items->given.values != items->usable.values;
}

static bool has_host_arrays(const batch *items)
{
    return has_host_keys(items) || has_host_values(items);
}

/* Whether the device can write every array of the items in place. */
static bool is_writable(const gpc_pqueue *queue, const batch *items)
{
    return items->usable.keys && (items->usable.values || queue->widths.value == 0);
}

static gpc_status add_room(gpc_pqueue *queue, uint64_t count)
{
    return count > GPC_PQUEUE_MAX_SIZE ? GPC_ERR_LIMIT
                                       : gpci_pqueue_make_room(queue, queue->size + count);
}

static void count_loose(gpc_pqueue *queue, uint64_t count)
{
    queue->loose += count;
    queue->size += count;
}

/* Puts the items on the stack, which has room for them. */
static gpc_status copy_in(gpc_pqueue *queue, const batch *in)
{
    if (in->count == 0)
        return GPC_OK;
    gpci_handle *handle = &queue->handle;
    gpci_pairs place = gpci_pqueue_at(queue, gpci_pqueue_top_side(queue), queue->size + in->count);
    gpci_pairs from = in->usable;
    if (has_host_keys(in)) {
        from.keys = place.keys;
        GPCI_TRY(gpci_copy(handle, from.keys, in->given.keys, in->count * queue->widths.key));
    }
    if (has_host_values(in)) {
        from.values = place.values;
        GPCI_TRY(gpci_copy(handle, from.values, in->given.values, in->count * queue->widths.value));
    }
    GPCI_TRY(gpci_pqueue_copy(queue, from, place, in->count));
    count_loose(queue, in->count);
    return has_host_arrays(in) ? gpci_wait(handle) : GPC_OK;
}

/* Writes out the first items of the top run. */
static gpc_status copy_out(gpc_pqueue *queue, const batch *out)
{
    if (!out->given.keys && !out->given.values)
        return GPC_OK;
    gpci_handle *handle = &queue->handle;
    unsigned side = gpci_pqueue_top_side(queue);
    gpci_pairs spare = gpci_pqueue_at(queue, !side, queue->size);
    gpci_pairs to = {out->usable.keys ? out->usable.keys : spare.keys,
                     out->usable.values ? out->usable.values : spare.values, queue->coding};
    GPCI_TRY(gpci_pqueue_copy(queue, gpci_pqueue_at(queue, side, queue->size), to, out->count));
    if (has_host_keys(out))
        GPCI_TRY(gpci_copy(handle, out->given.keys, to.keys, out->count * queue->widths.key));
    if (has_host_values(out))
        GPCI_TRY(gpci_copy(handle, out->given.values, to.values, out->count * queue->widths.value));
    return has_host_arrays(out) ? gpci_wait(handle) : GPC_OK;
}

static bool overlaps_array(gpci_widths widths, const batch *items, const void *array,
                           uint64_t bytes)
{
    return gpci_overlap(items->given.keys, items->count * widths.key, array, bytes) ||
           gpci_overlap(items->given.values, items->count * widths.value, array, bytes);
}

/* Whether the sort can read the pushed items where they are, while the pop is being written. */
static bool can_fuse(const gpc_pqueue *queue, const batch *in, const batch *out)
{
    gpci_widths widths = queue->widths;
    return queue->loose == 0 && !has_host_arrays(in) &&
           !overlaps_array(widths, in, out->given.keys, out->count * widths.key) &&
           !overlaps_array(widths, in, out->given.values, out->count * widths.value);
}

/* Pushes `in` and pops `out`, whose count the queue can give. */
static gpc_status exchange(gpc_pqueue *queue, const batch *in, const batch *out)
{
    if (in->count > 0 && !in->given.keys)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(add_room(queue, in->count));
    if (out->count == 0)
        return copy_in(queue, in);

    gpci_request request = {.count = out->count};
    if (can_fuse(queue, in, out)) {
        request.arriving = in->usable;
        count_loose(queue, in->count);
    } else {
        GPCI_TRY(copy_in(queue, in));
    }
    if (is_writable(queue, out)) {
        request.popped = out->usable;
        return gpci_pqueue_serve(queue, &request);
    }
    GPCI_TRY(gpci_pqueue_serve(queue, &request));
    GPCI_TRY(copy_out(queue, out));
    gpci_pqueue_drop(queue, out->count);
    return GPC_OK;
}

/* Ends a call that returns a count. */
static gpc_status end(gpc_pqueue *queue, gpc_status status, uint64_t count, uint64_t *result)
{
    status = gpci_end(&queue->handle, status);
    if (result)
        *result = status == GPC_OK ? count : 0;
    return status;
}

gpc_status gpc_pqueue_push_pop(gpc_pqueue *queue, const void *push_keys, const void *push_values,
                               uint64_t push_count, void *pop_keys, void *pop_values,
                               uint64_t pop_count, uint64_t *popped, gpc_stream stream)
{
    GPCI_TRY(begin(queue, stream));
    batch in = batch_of(queue, push_keys, push_values, push_count);
    batch out =
        batch_of(queue, pop_keys, pop_values, gpci_min(pop_count, queue->size + push_count));
    return end(queue, exchange(queue, &in, &out), out.count, popped);
}

gpc_status gpc_pqueue_push(gpc_pqueue *queue, const void *keys, const void *values, uint64_t count,
                           gpc_stream stream)
{
    return gpc_pqueue_push_pop(queue, keys, values, count, NULL, NULL, 0, NULL, stream);
}

gpc_status gpc_pqueue_pop(gpc_pqueue *queue, void *keys, void *values, uint64_t count,
                          uint64_t *popped, gpc_stream stream)
{
    return gpc_pqueue_push_pop(queue, NULL, NULL, 0, keys, values, count, popped, stream);
}

/* Sorts the loose items and brings the first `count` into the top run. */
static gpc_status sort_pending(gpc_pqueue *queue, uint64_t count)
{
    GPCI_TRY(add_room(queue, 0));
    return gpci_pqueue_serve(queue, &(gpci_request){.count = count});
}

static gpc_status peek(gpc_pqueue *queue, void *keys, void *values, uint64_t count)
{
    if (count == 0)
        return GPC_OK;
    batch out = batch_of(queue, keys, values, count);
    GPCI_TRY(sort_pending(queue, count));
    return copy_out(queue, &out);
}

gpc_status gpc_pqueue_peek(gpc_pqueue *queue, void *keys, void *values, uint64_t count,
                           uint64_t *written, gpc_stream stream)
{
    GPCI_TRY(begin(queue, stream));
    count = gpci_min(count, queue->size);
    return end(queue, peek(queue, keys, values, count), count, written);
}

gpc_status gpc_pqueue_export(gpc_pqueue *queue, void *keys, void *values, uint64_t room,
                             gpc_stream stream)
{
    GPCI_TRY(begin(queue, stream));
    return gpci_end(&queue->handle,
                    room < queue->size ? GPC_ERR_ARGUMENT : peek(queue, keys, values, queue->size));
}

static gpc_status count_below(gpc_pqueue *queue, const void *bound, uint64_t *count)
{
    GPCI_TRY(sort_pending(queue, 0));
    uint64_t bits = 0;
    memcpy(&bits, bound, queue->widths.key);
    gpci_census census = {.bound = queue->widths.key == 4
                                       ? gpci_encode32(queue->coding, (uint32_t)bits)
                                       : gpci_encode64(queue->coding, bits),
                          .run_count = queue->depth};
    uint64_t height = 0;
    for (unsigned i = 0; i < queue->depth; i++) {
        height += queue->runs[i].count;
        census.keys[i] = gpci_pqueue_at(queue, queue->runs[i].side, height).keys;
        census.counts[i] = queue->runs[i].count;
    }
    uint64_t *total = queue->sides[0].counter;
    GPCI_TRY(queue->primitives->count_below(&queue->handle, queue->widths, &census, total));
    return gpci_read_back(&queue->handle, count, total, sizeof *count);
}

gpc_status gpc_pqueue_pop_below(gpc_pqueue *queue, const void *bound, void *keys, void *values,
                                uint64_t room, uint64_t *popped, gpc_stream stream)
{
    if (!bound)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(begin(queue, stream));
    uint64_t below = 0;
    gpc_status status = queue->size > 0 ? count_below(queue, bound, &below) : GPC_OK;
    batch out = batch_of(queue, keys, values, gpci_min(below, room));
    if (status == GPC_OK)
        status = exchange(queue, &(batch){0}, &out);
    return end(queue, status, out.count, popped);
}

static gpc_status open_view(gpc_pqueue *queue, uint64_t room, gpc_pqueue_view *view)
{
    /* Even a view without room counts its attempts, in a side. */
    GPCI_TRY(add_room(queue, gpci_max(room, queue->size == 0)));
    gpci_pairs place = gpci_pqueue_at(queue, gpci_pqueue_top_side(queue), queue->size + room);
    *view = (gpc_pqueue_view){.version = GPC_PQUEUE_VIEW_VERSION,
                              .key_bytes = (uint16_t)queue->widths.key,
                              .value_bytes = (uint16_t)queue->widths.value,
                              .flip_always = queue->coding.always,
                              .flip_negative = queue->coding.negative,
                              .keys = place.keys,
                              .values = place.values,
                              .room = room,
                              .attempts = queue->sides[0].counter};
    GPCI_TRY(gpci_fill(&queue->handle, view->attempts, 0, sizeof *view->attempts));
    queue->view_room = room;
    queue->handle.viewed = true;
    return GPC_OK;
}

gpc_status gpc_pqueue_view_begin(gpc_pqueue *queue, uint32_t version, uint64_t room,
                                 gpc_pqueue_view *view, gpc_stream stream)
{
    if (!view)
        return GPC_ERR_ARGUMENT;
    if (version != GPC_PQUEUE_VIEW_VERSION)
        return GPC_ERR_VERSION;
    GPCI_TRY(begin(queue, stream));
    return gpci_end(&queue->handle, open_view(queue, room, view));
}

gpc_status gpc_pqueue_view_end(gpc_pqueue *queue, uint64_t *pushed, uint64_t *refused,
                               gpc_stream stream)
{
    if (!queue)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin_closing_view(&queue->handle, stream));
    uint64_t attempts = 0;
    gpc_status status =
        gpci_read_back(&queue->handle, &attempts, queue->sides[0].counter, sizeof attempts);
    uint64_t taken = gpci_min(attempts, queue->view_room);
    count_loose(queue, taken);
    if (refused)
        *refused = attempts - taken;
    return end(queue, status, taken, pushed);
}
