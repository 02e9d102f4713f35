/* The public calls that make, size and destroy a list. */
#include "skiplist/list.h"

#include <gpucore/cdf.h>

/* Fills in what follows from the device and the types alone. */
static gpc_status choose_steps(gpc_skiplist *list, gpc_device *device, gpc_key_type type,
                               gpc_key_type value_type, gpc_float_order floats)
{
    const size_t key_bytes = gpc_key_bytes(type);
    const size_t value_bytes = gpc_key_bytes(value_type);
    if (!device || key_bytes == 0)
        return GPC_ERR_ARGUMENT;
    const unsigned width = (unsigned)gpci_max(key_bytes, value_bytes);
    list->steps = width == 4 ? &gpci_sl_cpu32 : &gpci_sl_cpu64;
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU)
        list->steps = width == 4 ? &gpci_sl_gpu32 : &gpci_sl_gpu64;
#endif
    list->handle.device = device;
    list->type = type;
    list->value_type = value_type;
    list->tables.map.width = width;
    list->tables.map.leaves = GPCI_SL_LEAVES;
    list->users = 1;
    const gpci_ordering order = gpci_ordering_of(type, false, floats);
    const size_t shift = 8 * (width - key_bytes);
    list->format =
        (gpci_sl_format){{{order.coding.always << shift, order.coding.negative << shift, 0},
                          order.infinity << shift},
                         .narrow_keys = key_bytes < width,
                         .narrow_values = value_bytes == 4 && key_bytes == 8};
    return GPC_OK;
}

static gpc_status copy_model(gpc_skiplist *list, const gpc_cdf *model)
{
    gpci_handle *handle = &list->handle;
    gpc_cdf_info info = {.struct_size = sizeof info};
    const size_t key_bytes = gpc_key_bytes(list->type), width = list->tables.map.width;
    const uint64_t bytes = GPCI_SL_MODEL_KEYS * width;
    GPCI_TRY(gpc_cdf_describe(model, &info));
    if (info.type != list->type)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_reserve(handle, &list->model, bytes, 0));
    void *keys = gpci_host_allocate(handle->device, bytes);
    if (!keys)
        return GPC_ERR_HOST_MEMORY;
    gpc_status status = gpc_cdf_quantiles(model, keys, GPCI_SL_MODEL_KEYS, NULL);
    for (uint64_t i = GPCI_SL_MODEL_KEYS; i-- > 0;) {
        const uint64_t code = gpc_key_encode(list->type, gpci_word_at(keys, key_bytes, i));
        gpci_set_word(keys, width, i, code << 8 * (width - key_bytes));
    }
    if (status == GPC_OK)
        status = gpc_device_copy(handle->device, list->model.data, keys, bytes, handle->stream);
    gpci_host_free(handle->device, keys);
    return status;
}

/* Gives an empty list all its memory, and moves its state to the device, where a fused kernel runs
 * each write. Reads run as on any list. */
static gpc_status fix_capacity(gpc_skiplist *list, const gpc_skiplist_options *options)
{
    enum { USUAL_WRITES = 1 << 16 };
    gpci_handle *handle = &list->handle;
    const uint64_t capacity = options->capacity;
    gpci_sl_room room = gpci_sl_room_for(
        capacity, options->batch ? options->batch : gpci_max(capacity, USUAL_WRITES), false);
    list->most_view_writes =
        options->view_writes ? options->view_writes : gpci_min(capacity, USUAL_WRITES);
    if (capacity > GPCI_SL_MAX_SIZE || list->most_view_writes > GPCI_SL_MAX_NODES / 8)
        return GPC_ERR_LIMIT;
    room.nodes =
        gpci_sl_nodes_for_view(gpci_sl_pool_for(list->sharing, capacity) * list->tables.map.leaves,
                               list->most_view_writes);
    GPCI_TRY(gpci_sl_ensure_room(list, room, false));
    GPCI_TRY(gpci_copy(handle, &list->work.resident->state, &list->state, sizeof list->state));
    GPCI_TRY(gpci_wait(handle));
    list->capacity = capacity;
    list->state = (gpci_sl_state){.size = capacity, .segments = list->pool};
    handle->capturable = true;
    GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_CLEAR));
    return gpci_wait(handle);
}

static gpc_status start_empty(gpc_skiplist *list, const gpc_skiplist_options *options)
{
    gpci_sl_map *map = &list->tables.map;
    list->is_lockfree = options->mode == GPC_SKIPLIST_LOCKFREE;
    list->state.next_row = options->next_row;
    list->entries = options->entries;
    if (list->entries == GPC_SKIPLIST_NO_ENTRIES)
        map->list.entry_count = 1;
    else if (list->entries || options->model)
        map->list.entry_count =
            (uint32_t)gpci_min(list->entries ? list->entries : UINT64_MAX, GPCI_SL_MODEL_KEYS);
    if (options->capacity)
        map->leaves =
            (unsigned)gpci_min(gpci_max(options->capacity / GPCI_SL_LEAST_FILL, 1), map->leaves);
    if (options->model)
        GPCI_TRY(copy_model(list, options->model));
    GPCI_TRY(gpci_sl_fit_pool(list));
    GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_CLEAR));
    return options->capacity ? fix_capacity(list, options) : GPC_OK;
}

gpc_status gpci_sl_begin(gpc_skiplist *list, bool writes, gpc_stream stream)
{
    if (!list)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(writes && list->frozen ? GPC_ERR_READ_ONLY : gpci_begin(&list->handle, stream));
    const gpc_status status = writes ? gpci_sl_end_sharing(list) : GPC_OK;
    return status == GPC_OK ? GPC_OK : gpci_end(&list->handle, status);
}

static gpc_status read_options(gpc_skiplist_options *given, const gpc_skiplist_options *options,
                               gpc_key_type type)
{
    GPCI_TRY(gpci_read_struct(given, sizeof *given, options));
    if ((unsigned)given->mode > GPC_SKIPLIST_LOCKFREE ||
        (given->entries > GPC_SKIPLIST_MAX_ENTRIES && given->entries != GPC_SKIPLIST_NO_ENTRIES) ||
        (unsigned)given->floats > GPC_FLOATS_BY_BITS || given->keys_only > 1 ||
        (given->capacity ? given->mode != GPC_SKIPLIST_TUNED
                         : given->batch || given->view_writes) ||
        (unsigned)given->value_type > (given->keys_only ? GPC_KEY_NONE : GPC_F64))
        return GPC_ERR_ARGUMENT;
    if (!given->keys_only && given->value_type == GPC_KEY_NONE)
        given->value_type = gpc_key_bytes(type) == 4 ? GPC_U32 : GPC_U64;
    return given->next_row > gpci_sl_row_limit(given->value_type) ? GPC_ERR_ARGUMENT : GPC_OK;
}

gpc_status gpc_skiplist_create(gpc_device *device, gpc_key_type type,
                               const gpc_skiplist_options *options, gpc_skiplist **list)
{
    gpc_skiplist draft = {0};
    gpc_skiplist_options given;
    if (!list)
        return GPC_ERR_ARGUMENT;
    *list = NULL;
    GPCI_TRY(read_options(&given, options, type));
    GPCI_TRY(choose_steps(&draft, device, type, given.value_type, given.floats));
    gpc_skiplist *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return GPC_ERR_HOST_MEMORY;
    *made = draft;
    gpc_status status = gpci_handle_init(&made->handle, device, given.max_bytes);
    if (status == GPC_OK)
        status = gpci_sl_begin(made, true, NULL);
    if (status == GPC_OK)
        status = gpci_end(&made->handle, start_empty(made, &given));
    if (status == GPC_OK)
        *list = made;
    else
        gpc_skiplist_destroy(made);
    return status;
}

/* Lists the buffers, those that no snapshot reads first. Returns their number. */
enum { SCRATCH_BUFFERS = 1, MOST_BUFFERS = 3 + GPCI_SL_MAX_BLOCKS };
static size_t list_buffers(gpc_skiplist *list, gpci_buffer **buffers)
{
    size_t count = 0;
    buffers[count++] = &list->work_buffer;
    buffers[count++] = &list->table_buffer;
    buffers[count++] = &list->model;
    for (unsigned i = 0; i < list->block_count; i++)
        buffers[count++] = &list->blocks[i];
    return count;
}

/* For a list or a snapshot whose scratch is gone, and whose work has ended. The last of them to
 * come here frees the pool. */
static void depart(void *context)
{
    gpc_skiplist *list = context;
    gpc_skiplist *owner = list->origin ? list->origin : list;
    gpc_device *device = list->handle.device;
    if (list != owner) {
        list->departed = GPCI_LOAD(&owner->departed, RELAXED);
        while (!GPCI_SWAP_IF(&owner->departed, &list->departed, list, RELEASE, RELAXED))
            continue;
    }
    if (GPCI_FETCH_ADD(&owner->users, UINT64_MAX, ACQ_REL) > 1)
        return;
    const bool is_lost = device->kind == GPC_DEVICE_GPU && gpci_is_inherited(device);
    for (list = owner; list;) {
        gpci_buffer *buffers[MOST_BUFFERS];
        for (size_t i = list_buffers(list, buffers); i > SCRATCH_BUFFERS && !is_lost; i--)
            gpci_give_back(device, *buffers[i - 1], device->own_stream);
        gpc_skiplist *next = list->departed;
        gpci_host_free(device, list);
        list = next;
    }
}

void gpc_skiplist_destroy(gpc_skiplist *list)
{
    gpci_buffer *buffers[MOST_BUFFERS];
    if (!list)
        return;
    const size_t count = list_buffers(list, buffers);
    if (list->origin || GPCI_LOAD(&list->users, ACQUIRE) > 1 || list->departed) {
        gpci_handle_destroy_then(&list->handle, buffers, SCRATCH_BUFFERS, depart, list);
        return;
    }
    gpci_handle_destroy(&list->handle, buffers, count);
    gpci_host_free(list->handle.device, list);
}

/* Sharing would make writes allocate, so the snapshot of a list with a capacity is a copy. The
 * pairs pass through the arrays of a rebuild. */
static gpc_status freeze_copy(gpc_skiplist *list, gpc_skiplist **snapshot)
{
    gpci_handle *handle = &list->handle;
    const gpci_pairs pairs = list->work.rebuild.merged;
    gpci_sl_state state;
    const gpc_skiplist_options options = {
        sizeof options,
        .max_bytes =
            handle->max_bytes ? gpci_max(handle->max_bytes - handle->reserved_bytes, 1) : 0,
        .entries = list->entries,
        .value_type = list->value_type,
        .floats = list->format.order.infinity ? GPC_FLOATS_AS_NUMPY : GPC_FLOATS_BY_BITS,
        .keys_only = list->value_type == GPC_KEY_NONE};
    GPCI_TRY(handle->capturing
                 ? GPC_ERR_CAPTURE
                 : gpc_skiplist_create(handle->device, list->type, &options, snapshot));
    GPCI_TRY(gpci_read_back(handle, &state, &list->work.resident->state, sizeof state));
    (*snapshot)->state.next_row = state.next_row;
    GPCI_TRY(gpci_sl_export(list, pairs.keys, pairs.values, state.size));
    GPCI_TRY(
        gpc_skiplist_load(*snapshot, pairs.keys, pairs.values, state.size, NULL, handle->stream));
    GPCI_TRY(gpc_skiplist_trim(*snapshot, handle->stream));
    (*snapshot)->frozen = (*snapshot)->handle.capturable = true;
    return GPC_OK;
}

static gpc_status freeze_shared(gpc_skiplist *list, gpc_skiplist **snapshot)
{
    gpc_device *device = list->handle.device;
    gpc_skiplist *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return GPC_ERR_HOST_MEMORY;
    *snapshot = made;
    *made = (gpc_skiplist){.steps = list->steps,
                           .type = list->type,
                           .value_type = list->value_type,
                           .format = list->format,
                           .entries = list->entries,
                           .frozen = true,
                           .users = 1};
    GPCI_TRY(gpci_handle_init(&made->handle, device, 0));
    made->handle.capturable = true;
    GPCI_TRY(gpci_sl_share(list, made));
    /* An empty call puts the snapshot's later ones behind the copy. */
    GPCI_TRY(gpci_begin(&made->handle, list->handle.stream));
    return gpci_end(&made->handle, GPC_OK);
}

gpc_status gpc_skiplist_snapshot(gpc_skiplist *list, gpc_skiplist **snapshot, gpc_stream stream)
{
    GPCI_RANGE;
    if (!list || !snapshot)
        return GPC_ERR_ARGUMENT;
    *snapshot = NULL;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    gpc_skiplist *made = NULL;
    const gpc_status status =
        gpci_end(&list->handle, (list->capacity ? freeze_copy : freeze_shared)(list, &made));
    if (status == GPC_OK)
        *snapshot = made;
    else
        gpc_skiplist_destroy(made);
    return status;
}

gpc_key_type gpc_skiplist_key_type(const gpc_skiplist *list)
{
    return list ? list->type : GPC_KEY_NONE;
}

gpc_key_type gpc_skiplist_value_type(const gpc_skiplist *list)
{
    return list ? list->value_type : GPC_KEY_NONE;
}

gpc_status gpc_skiplist_reserve(gpc_skiplist *list, uint64_t size, uint64_t batch,
                                gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    if (list->capacity)
        return gpci_end(&list->handle, size > list->capacity || batch > list->work.room.batch
                                           ? GPC_ERR_LIMIT
                                           : GPC_OK);
    gpc_status status = gpci_sl_ensure_room(list, gpci_sl_room_for(size, batch, true), false);
    list->reserved |= status == GPC_OK;
    return gpci_end(&list->handle, status);
}

gpc_status gpc_skiplist_estimate(gpc_device *device, gpc_key_type type, uint64_t size,
                                 uint64_t batch, uint64_t *bytes)
{
    gpc_skiplist draft = {0};
    int outer = 0;
    if (!bytes)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(choose_steps(&draft, device, type, type, GPC_FLOATS_BY_BITS));
    GPCI_TRY(gpci_enter(device, &outer));
    return gpci_leave(device, outer,
                      gpci_sl_estimate(&draft, gpci_sl_room_for(size, batch, true), bytes));
}

gpc_status gpc_skiplist_clear(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    return gpci_end(&list->handle, gpci_sl_run_task(list, GPCI_SL_CLEAR));
}

static gpc_status trim(gpc_skiplist *list)
{
    if (list->handle.capturing)
        return GPC_ERR_CAPTURE;
    if (!list->capacity && gpci_sl_can_rebuild(list))
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD_ALL));
    for (size_t i = 0; i < GPCI_STAGING_SLOTS; i++)
        gpci_release(&list->handle, &list->handle.staged[i].buffer);
    if (list->capacity || list->state.used > 0)
        return GPC_OK;
    list->reserved = false;
    gpci_sl_release_work(list);
    return gpci_sl_fit_pool(list);
}

gpc_status gpc_skiplist_trim(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    return gpci_end(&list->handle, trim(list));
}

gpc_status gpc_skiplist_rebuild(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    const bool borrows = !list->work_buffer.data;
    const gpc_status status = gpci_sl_run_task(list, GPCI_SL_REBUILD_ALL);
    if (borrows)
        gpci_sl_release_work(list);
    return gpci_end(&list->handle, status);
}

gpc_status gpc_skiplist_check(gpc_skiplist *list, uint64_t *size, gpc_status *status,
                              gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, false, stream));
    const gpci_sl_state *state = list->capacity ? &list->work.resident->state : &list->state;
    return gpci_end(&list->handle,
                    gpci_report_standing(&list->handle, &state->size,
                                         list->capacity
                                             ? (gpc_status *)&list->tables.map.list.control->status
                                             : NULL,
                                         size, status));
}

/* Without a capacity the counts are on the host, so this needs the lock but not the device. */
static gpc_status describe(gpc_skiplist *list, gpc_skiplist_stats *stats)
{
    gpci_sl_state state = {0};
    if (!list)
        return GPC_ERR_ARGUMENT;
    if (list->capacity) {
        GPCI_TRY(gpci_sl_begin(list, true, NULL));
        GPCI_TRY(
            gpci_end(&list->handle, gpci_read_back(&list->handle, &state,
                                                   &list->work.resident->state, sizeof state)));
    }
    pthread_mutex_lock(&list->handle.lock);
    bool viewed = list->handle.viewed;
    state = list->capacity ? state : list->state;
    gpc_skiplist_stats ours = {
        .size = state.size,
        .bytes = gpci_sl_bytes_in_use(list, state),
        .reserved_bytes = list->handle.reserved_bytes,
        .peak_bytes = list->handle.peak_bytes,
        /* By default each packed leaf is one. */
        .entries = list->entries == GPC_SKIPLIST_NO_ENTRIES ? 0
                   : list->entries ? list->entries
                                   : state.segments * list->tables.map.leaves,
        .rebuilds = state.rebuilds,
        .next_row = state.next_row,
    };
    pthread_mutex_unlock(&list->handle.lock);
    return viewed ? GPC_ERR_BUSY : gpci_write_struct(stats, &ours, sizeof ours);
}

/* The bytes of destroyed snapshots no longer count, unless the list can't take them back now. */
gpc_status gpc_skiplist_describe(gpc_skiplist *list, gpc_skiplist_stats *stats)
{
    int outer = 0;
    if (list && GPCI_LOAD(&list->users, RELAXED) > 1 &&
        gpci_enter(list->handle.device, &outer) == GPC_OK) {
        gpci_free_remains(list->handle.device, GPCI_IF_IDLE);
        gpci_leave(list->handle.device, outer, GPC_OK);
    }
    if (list && GPCI_LOAD(&list->departed, RELAXED) && gpci_sl_begin(list, true, NULL) == GPC_OK)
        GPCI_TRY(gpci_end(&list->handle, GPC_OK));
    return describe(list, stats);
}

gpc_status gpc_skiplist_size(gpc_skiplist *list, uint64_t *size)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    if (!size)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(describe(list, &stats));
    *size = stats.size;
    return GPC_OK;
}
