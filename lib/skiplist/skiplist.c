/* The public calls: check the arguments, stage the arrays, and hand over. */
#include "skiplist/list.h"

#include <gpucore/cdf.h>

/* Fills in what follows from the device and the key type alone. */
static gpc_status choose_primitives(gpc_skiplist *list, gpc_device *device, gpc_key_type type)
{
    if (!device || gpc_key_bytes(type) == 0)
        return GPC_ERR_ARGUMENT;
    list->backend = &gpci_sl_cpu;
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU)
        list->backend = &gpci_sl_gpu;
#endif
    list->handle.device = device;
    list->type = type;
    list->width = (unsigned)gpc_key_bytes(type);
    list->coding = gpci_coding_of(type, false);
    list->steps = list->width == 4 ? list->backend->width32 : list->backend->width64;
    return GPC_OK;
}

static gpc_status copy_model(gpc_skiplist *list, const gpc_cdf *model)
{
    gpci_handle *handle = &list->handle;
    gpc_cdf_info info = {.struct_size = sizeof info};
    uint64_t bytes = (uint64_t)GPCI_SL_MODEL_KEYS * list->width;
    GPCI_TRY(gpc_cdf_describe(model, &info));
    if (info.type != list->type)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_reserve(handle, &list->model, bytes, 0));
    void *keys = gpci_host_allocate(handle->device, bytes);
    if (!keys)
        return GPC_ERR_HOST_MEMORY;
    gpc_status status = gpc_cdf_quantiles(model, keys, GPCI_SL_MODEL_KEYS, NULL);
    for (uint64_t i = 0; i < GPCI_SL_MODEL_KEYS; i++)
        gpci_set_word(keys, list->width, i,
                      gpc_key_encode(list->type, gpci_word_at(keys, list->width, i)));
    if (status == GPC_OK)
        status = gpc_device_copy(handle->device, list->model.data, keys, bytes, handle->stream);
    gpci_host_free(handle->device, keys);
    return status;
}

static gpc_status start_empty(gpc_skiplist *list, const gpc_cdf *model)
{
    if (model)
        GPCI_TRY(copy_model(list, model));
    GPCI_TRY(gpci_sl_start_pool(list));
    return gpci_sl_clear(list);
}

static gpc_status begin(gpc_skiplist *list, gpc_stream stream)
{
    return list ? gpci_begin(&list->handle, stream) : GPC_ERR_ARGUMENT;
}

gpc_status gpc_skiplist_create(gpc_device *device, gpc_key_type type,
                               const gpc_skiplist_options *options, gpc_skiplist **list)
{
    gpc_skiplist draft = {0};
    gpc_skiplist_options given;
    if (!list)
        return GPC_ERR_ARGUMENT;
    *list = NULL;
    GPCI_TRY(choose_primitives(&draft, device, type));
    GPCI_TRY(gpci_read_struct(&given, sizeof given, options));
    if ((unsigned)given.mode > GPC_SKIPLIST_LOCKFREE ||
        (given.entries > GPC_SKIPLIST_MAX_ENTRIES && given.entries != GPC_SKIPLIST_NO_ENTRIES))
        return GPC_ERR_ARGUMENT;
    gpc_skiplist *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return GPC_ERR_HOST_MEMORY;
    *made = draft;
    made->mode = given.mode;
    made->entries_wanted = given.entries;
    if (given.entries == GPC_SKIPLIST_NO_ENTRIES)
        made->entry_count = 1;
    else if (given.entries || given.model)
        made->entry_count =
            (uint32_t)gpci_min(given.entries ? given.entries : UINT64_MAX, GPCI_SL_MODEL_KEYS);
    gpc_status status = gpci_handle_init(&made->handle, device, given.max_bytes);
    if (status == GPC_OK)
        status = begin(made, NULL);
    if (status == GPC_OK)
        status = gpci_end(&made->handle, start_empty(made, given.model));
    if (status == GPC_OK)
        *list = made;
    else
        gpc_skiplist_destroy(made);
    return status;
}

void gpc_skiplist_destroy(gpc_skiplist *list)
{
    if (!list)
        return;
    gpci_buffer *buffers[3 + GPCI_SL_MAX_BLOCKS] = {&list->table_buffer, &list->model,
                                                    &list->work_buffer};
    for (unsigned i = 0; i < list->block_count; i++)
        buffers[3 + i] = &list->blocks[i];
    gpci_handle_destroy(&list->handle, buffers, 3 + list->block_count);
    gpci_host_free(list->handle.device, list);
}

gpc_key_type gpc_skiplist_key_type(const gpc_skiplist *list)
{
    return list ? list->type : GPC_KEY_NONE;
}

gpc_status gpc_skiplist_reserve(gpc_skiplist *list, uint64_t size, uint64_t batch,
                                gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    gpc_status status = gpci_sl_secure(list, gpci_sl_room_for(size, batch, true), false);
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
    GPCI_TRY(choose_primitives(&draft, device, type));
    GPCI_TRY(gpci_enter(device, &outer));
    return gpci_leave(device, outer,
                      gpci_sl_estimate(&draft, gpci_sl_room_for(size, batch, true), bytes));
}

gpc_status gpc_skiplist_clear(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    return gpci_end(&list->handle, gpci_sl_clear(list));
}

static gpc_status rebuild(gpc_skiplist *list)
{
    const bool borrows = !list->work_buffer.data;
    GPCI_TRY(gpci_sl_secure(list, (gpci_sl_room){.size = list->size}, false));
    GPCI_TRY(gpci_sl_repair_now(list, true));
    if (borrows)
        gpci_sl_release_work(list);
    return GPC_OK;
}

static gpc_status trim(gpc_skiplist *list)
{
    if (list->work_buffer.data && list->size <= list->room.size)
        GPCI_TRY(rebuild(list));
    if (list->used > 0)
        return GPC_OK;
    list->reserved = false;
    gpci_sl_release_work(list);
    for (size_t i = 0; i < GPCI_STAGING_SLOTS; i++)
        gpci_release(&list->handle, &list->handle.staged[i].buffer);
    return gpci_sl_shrink_pool(list);
}

gpc_status gpc_skiplist_trim(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    return gpci_end(&list->handle, trim(list));
}

gpc_status gpc_skiplist_rebuild(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    return gpci_end(&list->handle, rebuild(list));
}

/* By default each packed leaf is one. */
static uint64_t entries_of(const gpc_skiplist *list)
{
    if (list->entries_wanted == GPC_SKIPLIST_NO_ENTRIES)
        return 0;
    return list->entries_wanted ? list->entries_wanted : list->segments * GPCI_SL_LEAVES;
}

/* The counts are on the host, so this needs the lock but not the device. */
gpc_status gpc_skiplist_describe(gpc_skiplist *list, gpc_skiplist_stats *stats)
{
    if (!list)
        return GPC_ERR_ARGUMENT;
    pthread_mutex_lock(&list->handle.lock);
    bool viewed = list->handle.viewed;
    gpc_skiplist_stats ours = {
        .size = list->size,
        .bytes = gpci_sl_bytes_in_use(list),
        .reserved_bytes = list->handle.reserved_bytes,
        .peak_bytes = list->handle.peak_bytes,
        .entries = entries_of(list),
        .rebuilds = list->repairs,
    };
    pthread_mutex_unlock(&list->handle.lock);
    return viewed ? GPC_ERR_BUSY : gpci_write_struct(stats, &ours, sizeof ours);
}

gpc_status gpc_skiplist_size(gpc_skiplist *list, uint64_t *size)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    if (!size)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpc_skiplist_describe(list, &stats));
    *size = stats.size;
    return GPC_OK;
}

/* Replaces the batch's arrays by ones that the device can use. */
static gpc_status stage(gpc_skiplist *list, gpci_sl_batch *batch)
{
    gpci_handle *handle = &list->handle;
    gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t count = arrays->count;
    const size_t width = list->width;
    if (!arrays->keys)
        return GPC_ERR_ARGUMENT;
    batch->coding = list->coding;
    batch->highs = gpci_input(handle, batch->highs, count, width);
    arrays->ops = gpci_input(handle, arrays->ops, count, sizeof *arrays->ops);
    arrays->keys = gpci_input(handle, arrays->keys, count, width);
    arrays->values = gpci_input(handle, arrays->values, count, width);
    arrays->scan_offsets = gpci_input(handle, arrays->scan_offsets, count + 1, sizeof(uint64_t));
    arrays->hits = gpci_output(handle, arrays->hits, count, sizeof *arrays->hits);
    arrays->result_keys = gpci_output(handle, arrays->result_keys, count, width);
    arrays->result_values = gpci_output(handle, arrays->result_values, count, width);
    arrays->scan_keys = gpci_output(handle, arrays->scan_keys, arrays->scan_room, width);
    arrays->scan_values = gpci_output(handle, arrays->scan_values, arrays->scan_room, width);
    arrays->scan_counts = gpci_output(handle, arrays->scan_counts, count, sizeof(uint64_t));
    return handle->staging_status;
}

typedef gpc_status batch_work(gpc_skiplist *list, const gpci_sl_batch *batch);

static gpc_status work_staged(gpc_skiplist *list, gpci_sl_batch *batch, batch_work *work)
{
    if (batch->arrays.count == 0)
        return GPC_OK;
    GPCI_TRY(stage(list, batch));
    return work(list, batch);
}

static gpc_status call(gpc_skiplist *list, gpci_sl_batch batch, batch_work *work, gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    return gpci_end(&list->handle, work_staged(list, &batch, work));
}

static gpc_status load_batch(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    return gpci_sl_apply(list, batch, true);
}

static gpc_status write_batch(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    if (batch->arrays.scan_counts && !batch->arrays.scan_offsets)
        GPCI_TRY(gpci_fill(&list->handle, batch->arrays.scan_counts, 0,
                           batch->arrays.count * sizeof(uint64_t)));
    return gpci_sl_apply(list, batch, false);
}

static gpc_status read_batch(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    gpci_sl_step *step = batch->op == GPC_OP_FIND ? list->steps->find : list->steps->settle;
    gpci_sl_job job = gpci_sl_new_job(list);
    job.batch = *batch;
    return step(&list->handle, &job, batch->arrays.count);
}

static gpc_status count_batch(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    if (!batch->highs)
        return GPC_ERR_ARGUMENT;
    return batch->arrays.scan_counts ? gpci_sl_count_ranges(list, batch) : GPC_OK;
}

static gpci_sl_batch write_of(gpc_op op, const void *keys, const void *values, uint64_t count,
                              uint8_t *hits)
{
    return (gpci_sl_batch){
        .op = (uint8_t)op,
        .arrays = {.count = count, .keys = keys, .values = values, .hits = hits}};
}

static gpci_sl_batch read_of(gpc_op op, const void *keys, uint64_t count, void *result_keys,
                             void *values, uint8_t *found)
{
    gpci_sl_batch batch = write_of(op, keys, NULL, count, found);
    batch.arrays.result_keys = result_keys;
    batch.arrays.result_values = values;
    return batch;
}

gpc_status gpc_skiplist_load(gpc_skiplist *list, const void *keys, const void *values,
                             uint64_t count, uint64_t *added, gpc_stream stream)
{
    gpci_sl_batch batch = write_of(GPC_OP_INSERT, keys, values, count, NULL);
    GPCI_TRY(begin(list, stream));
    uint64_t before = list->size;
    gpc_status status = work_staged(list, &batch, load_batch);
    if (added)
        *added = list->size - before;
    return gpci_end(&list->handle, status);
}

gpc_status gpc_skiplist_insert(gpc_skiplist *list, const void *keys, const void *values,
                               uint64_t count, uint8_t *added, gpc_stream stream)
{
    return call(list, write_of(GPC_OP_INSERT, keys, values, count, added), write_batch, stream);
}

gpc_status gpc_skiplist_put(gpc_skiplist *list, const void *keys, const void *values,
                            uint64_t count, uint8_t *added, gpc_stream stream)
{
    return call(list, write_of(GPC_OP_PUT, keys, values, count, added), write_batch, stream);
}

gpc_status gpc_skiplist_erase(gpc_skiplist *list, const void *keys, uint64_t count,
                              uint8_t *removed, gpc_stream stream)
{
    return call(list, write_of(GPC_OP_ERASE, keys, NULL, count, removed), write_batch, stream);
}

gpc_status gpc_skiplist_apply(gpc_skiplist *list, const gpc_skiplist_batch *batch,
                              gpc_stream stream)
{
    gpci_sl_batch mixed = {0};
    if (!batch)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_read_struct(&mixed.arrays, sizeof mixed.arrays, batch));
    if (mixed.arrays.count > 0 && !mixed.arrays.ops)
        return GPC_ERR_ARGUMENT;
    return call(list, mixed, write_batch, stream);
}

gpc_status gpc_skiplist_find(gpc_skiplist *list, const void *keys, uint64_t count, void *values,
                             uint8_t *found, gpc_stream stream)
{
    return call(list, read_of(GPC_OP_FIND, keys, count, NULL, values, found), read_batch, stream);
}

gpc_status gpc_skiplist_next(gpc_skiplist *list, const void *keys, uint64_t count, void *next_keys,
                             void *values, uint8_t *found, gpc_stream stream)
{
    return call(list, read_of(GPC_OP_NEXT, keys, count, next_keys, values, found), read_batch,
                stream);
}

gpc_status gpc_skiplist_previous(gpc_skiplist *list, const void *keys, uint64_t count,
                                 void *previous_keys, void *values, uint8_t *found,
                                 gpc_stream stream)
{
    return call(list, read_of(GPC_OP_PREVIOUS, keys, count, previous_keys, values, found),
                read_batch, stream);
}

gpc_status gpc_skiplist_scan(gpc_skiplist *list, const void *keys, uint64_t count, uint64_t limit,
                             void *scan_keys, void *scan_values, uint64_t *counts,
                             gpc_stream stream)
{
    gpci_sl_batch batch = read_of(GPC_OP_SCAN, keys, count, NULL, NULL, NULL);
    if (__builtin_mul_overflow(count, limit, &batch.arrays.scan_room))
        return GPC_ERR_LIMIT;
    batch.scan_limit = limit;
    batch.arrays.scan_keys = scan_keys;
    batch.arrays.scan_values = scan_values;
    batch.arrays.scan_counts = counts;
    return call(list, batch, gpci_sl_run_scans, stream);
}

gpc_status gpc_skiplist_count_range(gpc_skiplist *list, const void *lows, const void *highs,
                                    uint64_t count, uint64_t *counts, gpc_stream stream)
{
    gpci_sl_batch batch = {.arrays = {.count = count, .keys = lows, .scan_counts = counts},
                           .highs = highs};
    return call(list, batch, count_batch, stream);
}

static gpc_status export_pairs(gpc_skiplist *list, void *keys, void *values, uint64_t room)
{
    gpci_handle *handle = &list->handle;
    if (room < list->size)
        return GPC_ERR_ARGUMENT;
    const gpci_sl_batch all = {
        .arrays = {.count = 1,
                   .scan_room = list->size,
                   .scan_keys = gpci_output(handle, keys, list->size, list->width),
                   .scan_values = gpci_output(handle, values, list->size, list->width)},
        .op = GPC_OP_SCAN,
        .coding = list->coding,
        .scan_limit = list->size};
    GPCI_TRY(handle->staging_status);
    return gpci_sl_run_scans(list, &all);
}

gpc_status gpc_skiplist_export(gpc_skiplist *list, void *keys, void *values, uint64_t room,
                               gpc_stream stream)
{
    GPCI_TRY(begin(list, stream));
    return gpci_end(&list->handle, export_pairs(list, keys, values, room));
}
