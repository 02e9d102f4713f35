#include "core/owner.h"

gpc_status gpci_owner_init(gpci_owner *owner, gpc_device *device, uint64_t max_bytes)
{
    int outer = 0;
    *owner = (gpci_owner){.device = device, .max_bytes = max_bytes};
    pthread_mutex_init(&owner->lock, NULL);
    GPCI_TRY(gpci_enter(device, &outer));
    return gpci_leave(device, outer,
                      device->backend->event_create(device, false, &owner->last_call));
}

static void release_idle(gpci_owner *owner, gpci_buffer *buffer)
{
    const gpc_allocator *source = &owner->device->allocator;
    if (buffer->data)
        source->release(source->context, buffer->data);
    owner->reserved_bytes -= buffer->bytes;
    *buffer = (gpci_buffer){0};
}

void gpci_owner_destroy(gpci_owner *owner, gpci_buffer *const *buffers, size_t count)
{
    gpc_device *device = owner->device;
    int outer = device->ordinal;
    /* Even a GPU that has failed must give the memory back to a caller's allocator. */
    (void)gpci_enter(device, &outer);
    (void)device->backend->wait_all(device);
    for (size_t i = 0; i < count; i++)
        release_idle(owner, buffers[i]);
    for (size_t i = 0; i < GPCI_STAGING_SLOTS; i++)
        release_idle(owner, &owner->staged[i].buffer);
    device->backend->event_destroy(&owner->last_call);
    gpci_leave(device, outer, GPC_OK);
    pthread_mutex_destroy(&owner->lock);
}

static gpc_status begin_locked(gpci_owner *owner, gpc_stream stream, bool closing_view)
{
    gpc_device *device = owner->device;
    if (owner->viewed != closing_view)
        return closing_view ? GPC_ERR_ARGUMENT : GPC_ERR_BUSY;
    GPCI_TRY(gpci_enter(device, &owner->outer_device));
    gpc_status status = device->backend->event_follow(device, &owner->last_call, stream);
    if (status != GPC_OK)
        return gpci_leave(device, owner->outer_device, status);
    owner->viewed = false;
    owner->stream = stream;
    owner->staging_status = GPC_OK;
    owner->staged_count = 0;
    return GPC_OK;
}

static gpc_status begin(gpci_owner *owner, gpc_stream stream, bool closing_view)
{
    pthread_mutex_lock(&owner->lock);
    gpc_status status = begin_locked(owner, stream, closing_view);
    if (status != GPC_OK)
        pthread_mutex_unlock(&owner->lock);
    return status;
}

gpc_status gpci_begin(gpci_owner *owner, gpc_stream stream)
{
    return begin(owner, stream, false);
}

gpc_status gpci_begin_closing_view(gpci_owner *owner, gpc_stream stream)
{
    return begin(owner, stream, true);
}

static gpc_status first_failure(gpc_status first, gpc_status second)
{
    return first != GPC_OK ? first : second;
}

gpc_status gpci_end(gpci_owner *owner, gpc_status status)
{
    gpc_device *device = owner->device;
    for (unsigned i = 0; i < owner->staged_count && status == GPC_OK; i++) {
        const gpci_staged *staged = &owner->staged[i];
        if (staged->host)
            status = gpci_copy(owner, staged->host, staged->buffer.data, staged->bytes);
    }
    /* The caller may reuse its host arrays as soon as we return. */
    if (owner->staged_count > 0)
        status = first_failure(status, gpci_wait(owner));
    status = first_failure(status,
                           device->backend->event_record(device, &owner->last_call, owner->stream));
    gpci_leave(device, owner->outer_device, status);
    pthread_mutex_unlock(&owner->lock);
    return status;
}

/* The slot that stands in for the array; NULL if it needs none, or on failure. */
static gpci_staged *stage(gpci_owner *owner, const void *array, uint64_t count,
                          size_t element_bytes)
{
    if (!array || count == 0 || element_bytes == 0 || owner->staging_status != GPC_OK)
        return NULL;
    if (count > GPCI_MAX_BYTES / element_bytes || owner->staged_count == GPCI_STAGING_SLOTS) {
        owner->staging_status = GPC_ERR_LIMIT;
        return NULL;
    }
    if (owner->device->backend->holds(owner->device, array))
        return NULL;
    gpci_staged *staged = &owner->staged[owner->staged_count++];
    staged->host = NULL;
    staged->bytes = count * element_bytes;
    owner->staging_status = gpci_reserve(owner, &staged->buffer, staged->bytes, 0);
    return owner->staging_status == GPC_OK ? staged : NULL;
}

const void *gpci_input(gpci_owner *owner, const void *array, uint64_t count, size_t element_bytes)
{
    gpci_staged *staged = stage(owner, array, count, element_bytes);
    if (!staged)
        return array;
    owner->staging_status = gpci_copy(owner, staged->buffer.data, array, staged->bytes);
    return staged->buffer.data;
}

void *gpci_output(gpci_owner *owner, void *array, uint64_t count, size_t element_bytes)
{
    gpci_staged *staged = stage(owner, array, count, element_bytes);
    if (!staged)
        return array;
    staged->host = array;
    /* What the call leaves unwritten must not show the caller an earlier call's data. */
    owner->staging_status = gpci_fill(owner, staged->buffer.data, 0, staged->bytes);
    return staged->buffer.data;
}

void gpci_trim_output(gpci_owner *owner, const void *output, uint64_t bytes)
{
    for (unsigned i = 0; i < owner->staged_count; i++)
        if (owner->staged[i].buffer.data == output)
            owner->staged[i].bytes = gpci_min(owner->staged[i].bytes, bytes);
}

gpc_status gpci_reserve(gpci_owner *owner, gpci_buffer *buffer, uint64_t bytes, uint64_t keep)
{
    if (bytes <= buffer->bytes)
        return GPC_OK;
    if (bytes > GPCI_MAX_BYTES ||
        (owner->max_bytes != 0 && owner->reserved_bytes + bytes > owner->max_bytes))
        return GPC_ERR_LIMIT;
    gpci_buffer larger = {.bytes = bytes};
    GPCI_TRY(gpci_device_allocate(owner->device, bytes, &larger.data));
    owner->reserved_bytes += bytes;
    owner->peak_bytes = gpci_max(owner->peak_bytes, owner->reserved_bytes);
    gpc_status status = gpci_copy(owner, larger.data, buffer->data, gpci_min(keep, buffer->bytes));
    gpci_release(owner, status == GPC_OK ? buffer : &larger);
    if (status == GPC_OK)
        *buffer = larger;
    return status;
}

void gpci_release(gpci_owner *owner, gpci_buffer *buffer)
{
    /* If the wait fails the device has stopped, and the call's next step reports that. */
    if (buffer->data)
        (void)gpci_wait(owner);
    release_idle(owner, buffer);
}

gpc_status gpci_copy(gpci_owner *owner, void *to, const void *from, uint64_t bytes)
{
    gpc_device *device = owner->device;
    return bytes ? device->backend->copy(device, to, from, bytes, owner->stream) : GPC_OK;
}

gpc_status gpci_fill(gpci_owner *owner, void *memory, uint8_t byte, uint64_t bytes)
{
    gpc_device *device = owner->device;
    return bytes ? device->backend->fill(device, memory, byte, bytes, owner->stream) : GPC_OK;
}

gpc_status gpci_wait(gpci_owner *owner)
{
    return owner->device->backend->wait(owner->device, owner->stream);
}

gpc_status gpci_read_back(gpci_owner *owner, void *host, const void *from, uint64_t bytes)
{
    GPCI_TRY(gpci_copy(owner, host, from, bytes));
    return gpci_wait(owner);
}
