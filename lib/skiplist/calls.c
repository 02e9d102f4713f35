/* The public calls on batches: check the arguments, stage the arrays, and hand over. */
#include "skiplist/list.h"

/* Replaces the batch's arrays by ones that the device can use. */
static gpc_status stage(gpc_skiplist *list, gpci_sl_batch *batch)
{
    gpci_handle *handle = &list->handle;
    gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t count = arrays->count;
    const size_t key = gpc_key_bytes(list->type);
    const size_t value = gpc_key_bytes(list->value_type);
    if (value == 0)
        arrays->values = arrays->result_values = arrays->scan_values = NULL;
    batch->format = list->format;
    batch->value_type = list->value_type;
    arrays->highs = gpci_input(handle, arrays->highs, count, key);
    batch->ranks = gpci_input(handle, batch->ranks, count, sizeof *batch->ranks);
    arrays->ops = gpci_input(handle, arrays->ops, count, sizeof *arrays->ops);
    arrays->keys = gpci_input(handle, arrays->keys, count, key);
    arrays->values = gpci_input(handle, arrays->values, count, value);
    arrays->scan_offsets = gpci_input(handle, arrays->scan_offsets, count + 1, sizeof(uint64_t));
    arrays->hits = gpci_output(handle, arrays->hits, count, sizeof *arrays->hits);
    arrays->served = gpci_output(handle, arrays->served, count, sizeof *arrays->served);
    arrays->result_keys = gpci_output(handle, arrays->result_keys, count, key);
    arrays->result_values = gpci_output(handle, arrays->result_values, count, value);
    arrays->scan_keys = gpci_output(handle, arrays->scan_keys, arrays->scan_room, key);
    arrays->scan_values = gpci_output(handle, arrays->scan_values, arrays->scan_room, value);
    arrays->scan_counts = gpci_output(handle, arrays->scan_counts, count, sizeof(uint64_t));
    GPCI_TRY(handle->staging_status);
    return arrays->served ? gpci_fill(handle, arrays->served, 1, count) : GPC_OK;
}

typedef gpc_status batch_work(gpc_skiplist *list, const gpci_sl_batch *batch);

/* `is_whole` says that the caller gave each array that the work needs. */
static gpc_status call_read(gpc_skiplist *list, gpci_sl_batch batch, bool is_whole,
                            batch_work *work, gpc_stream stream)
{
    GPCI_TRY(gpci_sl_begin(list, false, stream));
    if (batch.arrays.count == 0)
        return gpci_end(&list->handle, GPC_OK);
    const gpc_status status = is_whole ? stage(list, &batch) : GPC_ERR_ARGUMENT;
    return gpci_end(&list->handle, status == GPC_OK ? work(list, &batch) : status);
}

/* A mixed batch's scans run after all else. */
static gpc_status finish_mixed(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_batch *arrays = &batch->arrays;
    if (arrays->scan_offsets)
        return gpci_sl_run_scans(list, batch);
    return gpci_fill(&list->handle, arrays->scan_counts, 0,
                     arrays->scan_counts ? arrays->count * sizeof(uint64_t) : 0);
}

static gpc_status write_growing(gpc_skiplist *list, gpci_sl_batch *batch)
{
    const uint64_t before = list->state.size;
    gpc_status status =
        batch->arrays.count > GPCI_SL_MAX_WRITE ? GPC_ERR_LIMIT : stage(list, batch);
    if (status == GPC_OK && batch->arrays.count > 0)
        status = gpci_sl_apply(list, batch);
    if (batch->arrays.changed)
        *batch->arrays.changed = gpci_sl_distance(before, list->state.size);
    return status;
}

static gpc_status write_fixed(gpc_skiplist *list, gpci_sl_batch *batch)
{
    gpci_handle *handle = &list->handle;
    gpc_skiplist_batch *arrays = &batch->arrays;
    if (arrays->live_count &&
        handle->device->backend->is_on_host(handle->device, arrays->live_count)) {
        arrays->count = gpci_live_count(arrays->count, arrays->live_count);
        arrays->live_count = NULL;
    }
    if (arrays->count > list->work.room.batch)
        return GPC_ERR_LIMIT;
    arrays->live_count = gpci_input(handle, arrays->live_count, 1, sizeof *arrays->live_count);
    arrays->changed = gpci_output(handle, arrays->changed, 1, sizeof *arrays->changed);
    GPCI_TRY(stage(list, batch));
    GPCI_TRY(gpci_sl_apply(list, batch));
    /* So that the scans of a refused batch miss too. */
    arrays->live_count = &list->work.resident->served;
    return GPC_OK;
}

static gpc_status call_write(gpc_skiplist *list, gpc_skiplist_batch arrays, gpc_stream stream)
{
    static const unsigned ops[] = {[GPC_SKIPLIST_LOAD] = GPC_OP_INSERT,
                                   [GPC_SKIPLIST_INSERT] = GPC_OP_INSERT,
                                   [GPC_SKIPLIST_PUT] = GPC_OP_PUT,
                                   [GPC_SKIPLIST_FIND_OR_INSERT] = GPCI_SL_OP_FIND_OR_INSERT,
                                   [GPC_SKIPLIST_ADD] = GPCI_SL_OP_ADD,
                                   [GPC_SKIPLIST_ERASE] = GPC_OP_ERASE,
                                   [GPC_SKIPLIST_ERASE_RANGE] = GPC_OP_ERASE,
                                   [GPC_SKIPLIST_ASSIGN] = GPCI_SL_OP_ASSIGN};
    gpci_sl_batch batch = {arrays, .op = ops[arrays.call]};
    const gpc_key_type value_type = gpc_skiplist_value_type(list);
    if ((arrays.call == GPC_SKIPLIST_ADD && value_type == GPC_KEY_NONE) ||
        (arrays.call == GPC_SKIPLIST_ASSIGN && gpci_sl_row_limit(value_type) == 0))
        return GPC_ERR_ARGUMENT;
    if (batch.op == GPC_OP_ERASE || batch.op == GPCI_SL_OP_ASSIGN)
        batch.arrays.values = NULL;
    GPCI_TRY(gpci_sl_begin(list, true, stream));
    gpc_status status =
        arrays.count > 0 &&
                (!arrays.keys || (arrays.call == GPC_SKIPLIST_ERASE_RANGE && !arrays.highs))
            ? GPC_ERR_ARGUMENT
            : (list->capacity ? write_fixed : write_growing)(list, &batch);
    if (status == GPC_OK && batch.arrays.count > 0)
        status = finish_mixed(list, &batch);
    return gpci_end(&list->handle, status);
}

static gpc_skiplist_batch write_of(gpc_skiplist_call call, const void *keys, const void *values,
                                   uint64_t count, uint8_t *hits)
{
    return (gpc_skiplist_batch){
        .call = call, .count = count, .keys = keys, .values = values, .hits = hits};
}

static gpci_sl_batch read_of(unsigned op, const void *keys, uint64_t count, void *result_keys,
                             void *values, uint8_t *found)
{
    return (gpci_sl_batch){{.count = count,
                            .keys = keys,
                            .hits = found,
                            .result_keys = result_keys,
                            .result_values = values},
                           .op = op};
}

static gpc_status read_keys(gpc_skiplist *list, gpci_sl_batch batch, gpc_stream stream)
{
    return call_read(list, batch, batch.arrays.keys, gpci_sl_read, stream);
}

gpc_status gpc_skiplist_load(gpc_skiplist *list, const void *keys, const void *values,
                             uint64_t count, uint64_t *added, gpc_stream stream)
{
    GPCI_RANGE;
    gpc_skiplist_batch batch = write_of(GPC_SKIPLIST_LOAD, keys, values, count, NULL);
    batch.changed = added;
    return call_write(list, batch, stream);
}

gpc_status gpc_skiplist_insert(gpc_skiplist *list, const void *keys, const void *values,
                               uint64_t count, uint8_t *added, gpc_stream stream)
{
    GPCI_RANGE;
    return call_write(list, write_of(GPC_SKIPLIST_INSERT, keys, values, count, added), stream);
}

gpc_status gpc_skiplist_put(gpc_skiplist *list, const void *keys, const void *values,
                            uint64_t count, uint8_t *added, gpc_stream stream)
{
    GPCI_RANGE;
    return call_write(list, write_of(GPC_SKIPLIST_PUT, keys, values, count, added), stream);
}

gpc_status gpc_skiplist_find_or_insert(gpc_skiplist *list, const void *keys, const void *values,
                                       uint64_t count, void *standing, uint8_t *added,
                                       gpc_stream stream)
{
    GPCI_RANGE;
    gpc_skiplist_batch batch = write_of(GPC_SKIPLIST_FIND_OR_INSERT, keys, values, count, added);
    batch.result_values = standing;
    return call_write(list, batch, stream);
}

gpc_status gpc_skiplist_assign(gpc_skiplist *list, const void *keys, uint64_t count, void *rows,
                               uint8_t *added, gpc_stream stream)
{
    GPCI_RANGE;
    gpc_skiplist_batch batch = write_of(GPC_SKIPLIST_ASSIGN, keys, NULL, count, added);
    batch.result_values = rows;
    return call_write(list, batch, stream);
}

gpc_status gpc_skiplist_add(gpc_skiplist *list, const void *keys, const void *amounts,
                            uint64_t count, uint8_t *added, gpc_stream stream)
{
    GPCI_RANGE;
    return call_write(list, write_of(GPC_SKIPLIST_ADD, keys, amounts, count, added), stream);
}

gpc_status gpc_skiplist_erase(gpc_skiplist *list, const void *keys, uint64_t count,
                              uint8_t *removed, gpc_stream stream)
{
    GPCI_RANGE;
    return call_write(list, write_of(GPC_SKIPLIST_ERASE, keys, NULL, count, removed), stream);
}

gpc_status gpc_skiplist_erase_range(gpc_skiplist *list, const void *lows, const void *highs,
                                    uint64_t count, uint64_t *removed, gpc_stream stream)
{
    GPCI_RANGE;
    return call_write(list,
                      (gpc_skiplist_batch){.call = GPC_SKIPLIST_ERASE_RANGE,
                                           .count = count,
                                           .keys = lows,
                                           .highs = highs,
                                           .changed = removed},
                      stream);
}

/* A snapshot takes a mixed batch too, if the device shows that it has no write. */
static gpc_status read_mixed(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    gpci_sl_counters seen;
    if (list->handle.capturing)
        return GPC_ERR_CAPTURE;
    GPCI_TRY(gpci_sl_count_absent(list, batch, &seen));
    if (seen.of[GPCI_SL_ADDED] || seen.of[GPCI_SL_DEFERRED] || seen.of[GPCI_SL_REMOVED])
        return GPC_ERR_READ_ONLY;
    GPCI_TRY(GPCI_SL_RUN(list, pass, batch, batch->arrays.count, GPCI_SL_APPLY_IN_PLACE));
    return finish_mixed(list, batch);
}

/* Whether it names only arrays that its call has. */
static bool is_coherent(const gpc_skiplist_batch *batch)
{
    const gpc_skiplist_call call = batch->call;
    if (call == GPC_SKIPLIST_MIXED)
        return (batch->ops || batch->count == 0) && !batch->highs;
    return (unsigned)call <= GPC_SKIPLIST_ASSIGN && !batch->ops && !batch->result_keys &&
           !batch->scan_offsets && !batch->scan_counts &&
           (!batch->result_values || call == GPC_SKIPLIST_FIND_OR_INSERT ||
            call == GPC_SKIPLIST_ASSIGN) &&
           (!batch->highs || call == GPC_SKIPLIST_ERASE_RANGE) &&
           (!batch->hits || (call != GPC_SKIPLIST_LOAD && call != GPC_SKIPLIST_ERASE_RANGE));
}

gpc_status gpc_skiplist_apply(gpc_skiplist *list, const gpc_skiplist_batch *batch,
                              gpc_stream stream)
{
    GPCI_RANGE;
    gpci_sl_batch mixed = {0};
    if (!list || !batch)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_read_struct(&mixed.arrays, sizeof mixed.arrays, batch));
    if (!is_coherent(&mixed.arrays) || (mixed.arrays.live_count && !list->capacity))
        return GPC_ERR_ARGUMENT;
    return list->frozen && mixed.arrays.call == GPC_SKIPLIST_MIXED && !mixed.arrays.changed
               ? call_read(list, mixed, mixed.arrays.keys, read_mixed, stream)
               : call_write(list, mixed.arrays, stream);
}

gpc_status gpc_skiplist_find(gpc_skiplist *list, const void *keys, uint64_t count, void *values,
                             uint8_t *found, gpc_stream stream)
{
    GPCI_RANGE;
    return read_keys(list, read_of(GPC_OP_FIND, keys, count, NULL, values, found), stream);
}

gpc_status gpc_skiplist_next(gpc_skiplist *list, const void *keys, uint64_t count, void *next_keys,
                             void *values, uint8_t *found, gpc_stream stream)
{
    GPCI_RANGE;
    return read_keys(list, read_of(GPC_OP_NEXT, keys, count, next_keys, values, found), stream);
}

gpc_status gpc_skiplist_previous(gpc_skiplist *list, const void *keys, uint64_t count,
                                 void *previous_keys, void *values, uint8_t *found,
                                 gpc_stream stream)
{
    GPCI_RANGE;
    return read_keys(list, read_of(GPC_OP_PREVIOUS, keys, count, previous_keys, values, found),
                     stream);
}

gpc_status gpc_skiplist_ceiling(gpc_skiplist *list, const void *keys, uint64_t count,
                                void *ceiling_keys, void *values, uint8_t *found, gpc_stream stream)
{
    GPCI_RANGE;
    return read_keys(list, read_of(GPCI_SL_OP_CEILING, keys, count, ceiling_keys, values, found),
                     stream);
}

gpc_status gpc_skiplist_floor(gpc_skiplist *list, const void *keys, uint64_t count,
                              void *floor_keys, void *values, uint8_t *found, gpc_stream stream)
{
    GPCI_RANGE;
    return read_keys(list, read_of(GPCI_SL_OP_FLOOR, keys, count, floor_keys, values, found),
                     stream);
}

gpc_status gpc_skiplist_least(gpc_skiplist *list, void *key, void *value, uint8_t *found,
                              gpc_stream stream)
{
    GPCI_RANGE;
    return call_read(list, read_of(GPCI_SL_OP_CEILING, NULL, 1, key, value, found), true,
                     gpci_sl_read, stream);
}

gpc_status gpc_skiplist_greatest(gpc_skiplist *list, void *key, void *value, uint8_t *found,
                                 gpc_stream stream)
{
    GPCI_RANGE;
    return call_read(list, read_of(GPCI_SL_OP_FLOOR, NULL, 1, key, value, found), true,
                     gpci_sl_read, stream);
}

gpc_status gpc_skiplist_rank(gpc_skiplist *list, const void *keys, uint64_t count, uint64_t *ranks,
                             gpc_stream stream)
{
    GPCI_RANGE;
    const gpci_sl_batch batch = {{.count = count, .keys = keys, .scan_counts = ranks},
                                 .op = GPCI_SL_OP_RANK};
    return call_read(list, batch, keys, gpci_sl_read_by_rank, stream);
}

gpc_status gpc_skiplist_select(gpc_skiplist *list, const uint64_t *ranks, uint64_t count,
                               void *keys, void *values, uint8_t *found, gpc_stream stream)
{
    GPCI_RANGE;
    gpci_sl_batch batch = read_of(GPC_OP_FIND, NULL, count, keys, values, found);
    batch.ranks = ranks;
    return call_read(list, batch, ranks, gpci_sl_read_by_rank, stream);
}

gpc_status gpc_skiplist_scan(gpc_skiplist *list, const void *keys, uint64_t count, uint64_t limit,
                             void *scan_keys, void *scan_values, uint64_t *counts,
                             gpc_stream stream)
{
    GPCI_RANGE;
    gpci_sl_batch batch = {{.count = count,
                            .keys = keys,
                            .scan_keys = scan_keys,
                            .scan_values = scan_values,
                            .scan_counts = counts},
                           .op = GPC_OP_SCAN,
                           .scan_limit = limit};
    if (__builtin_mul_overflow(count, limit, &batch.arrays.scan_room))
        return GPC_ERR_LIMIT;
    return call_read(list, batch, keys, gpci_sl_run_scans, stream);
}

gpc_status gpc_skiplist_count_range(gpc_skiplist *list, const void *lows, const void *highs,
                                    uint64_t count, uint64_t *counts, gpc_stream stream)
{
    GPCI_RANGE;
    const gpci_sl_batch batch = {
        .arrays = {.count = count, .keys = lows, .highs = highs, .scan_counts = counts}};
    return call_read(list, batch, lows && highs, gpci_sl_read_by_rank, stream);
}

static gpc_status scan_ranges(gpc_skiplist *list, gpci_sl_batch batch, uint64_t *offsets)
{
    if (!offsets || (batch.arrays.count > 0 && !(batch.arrays.keys && batch.arrays.highs)))
        return GPC_ERR_ARGUMENT;
    offsets = gpci_output(&list->handle, offsets, batch.arrays.count + 1, sizeof *offsets);
    GPCI_TRY(stage(list, &batch));
    return gpci_sl_scan_ranges(list, batch, offsets);
}

gpc_status gpc_skiplist_range(gpc_skiplist *list, const void *lows, const void *highs,
                              uint64_t count, uint64_t *offsets, void *keys, void *values,
                              uint64_t room, gpc_stream stream)
{
    GPCI_RANGE;
    const gpci_sl_batch batch = {{.count = count,
                                  .keys = lows,
                                  .highs = highs,
                                  .scan_room = room,
                                  .scan_keys = keys,
                                  .scan_values = values},
                                 .op = GPC_OP_SCAN};
    GPCI_TRY(gpci_sl_begin(list, false, stream));
    return gpci_end(&list->handle, scan_ranges(list, batch, offsets));
}

static gpc_status export_staged(gpc_skiplist *list, void *keys, void *values, uint64_t room)
{
    gpci_handle *handle = &list->handle;
    const gpci_backend *backend = handle->device->backend;
    uint64_t size = list->state.size;
    if (room < size && !list->capacity)
        return GPC_ERR_ARGUMENT;
    /* An array on the host need have room only for the pairs that come. */
    if (list->capacity && ((keys && !backend->holds(handle->device, keys)) ||
                           (values && !backend->holds(handle->device, values))))
        GPCI_TRY(gpci_read_back(handle, &size, &list->work.resident->state, sizeof size));
    size = gpci_min(size, room);
    keys = gpci_output(handle, keys, size, gpc_key_bytes(list->type));
    values = gpci_output(handle, values, size, gpc_key_bytes(list->value_type));
    GPCI_TRY(handle->staging_status);
    return gpci_sl_export(list, keys, values, size);
}

gpc_status gpc_skiplist_export(gpc_skiplist *list, void *keys, void *values, uint64_t room,
                               gpc_stream stream)
{
    GPCI_RANGE;
    GPCI_TRY(gpci_sl_begin(list, false, stream));
    return gpci_end(&list->handle, export_staged(list, keys, values, room));
}
