/* The engines `tuned` and `lockfree`: the library's skip list in its two modes. */
#include "sl-bench/skiplist_items.h"

#include "common/memory.h"

#include <stdlib.h>

typedef struct skiplist_map {
    const bench *run;
    size_t width;
    gpc_skiplist *list;
} skiplist_map;

static uint64_t estimate(const engine_setup *setup)
{
    gpc_device *device = setup->run->device;
    uint64_t bytes = 0;
    device_require(device,
                   gpc_skiplist_estimate(device, setup->type, setup->sizes.room,
                                         setup->sizes.write_batch, &bytes),
                   "size the skip list");
    return bytes;
}

gpc_skiplist_options skiplist_options(const engine_setup *setup)
{
    return (gpc_skiplist_options){sizeof(gpc_skiplist_options), setup->mode,
                                  .entries = setup->entries, .model = setup->model,
                                  .floats = GPC_FLOATS_BY_BITS};
}

static void *create(const engine_setup *setup)
{
    const bench *run = setup->run;
    skiplist_map *self = allocate(1, sizeof *self);
    *self = (skiplist_map){run, gpc_key_bytes(setup->type), NULL};
    const gpc_skiplist_options options = skiplist_options(setup);
    device_require(run->device,
                   gpc_skiplist_create(run->device, setup->type, &options, &self->list),
                   "create the skip list");
    device_require(
        run->device,
        gpc_skiplist_reserve(self->list, setup->sizes.room, setup->sizes.write_batch, run->stream),
        "reserve the skip list");
    return self;
}

static void destroy(void *map)
{
    gpc_skiplist_destroy(((skiplist_map *)map)->list);
    free(map);
}

static void clear(void *map)
{
    const skiplist_map *self = map;
    device_require(self->run->device, gpc_skiplist_clear(self->list, self->run->stream),
                   "clear the skip list");
}

static void rebuild(void *map)
{
    const skiplist_map *self = map;
    device_require(self->run->device, gpc_skiplist_rebuild(self->list, self->run->stream),
                   "rebuild the skip list");
}

static uint64_t load(void *map, const void *keys, const void *values, uint64_t count)
{
    const skiplist_map *self = map;
    uint64_t added = 0;
    device_require(self->run->device,
                   gpc_skiplist_load(self->list, keys, values, count, &added, self->run->stream),
                   "load the skip list");
    return added;
}

/* A batch of one kind takes that kind's own call, as a user's would. */
static gpc_status call(const skiplist_map *self, const engine_batch *batch)
{
    const gpc_skiplist_batch *a = &batch->arrays;
    gpc_skiplist *list = self->list;
    gpc_stream stream = self->run->stream;
    if (batch->scan_limit) {
        size_t offset = batch->scan_start * self->width;
        return gpc_skiplist_scan(list, a->keys, a->count, batch->scan_limit,
                                 (char *)a->scan_keys + offset, (char *)a->scan_values + offset,
                                 a->scan_counts, stream);
    }
    switch (batch->kinds) {
    case OP_BIT(GPC_OP_FIND):
        return gpc_skiplist_find(list, a->keys, a->count, a->result_values, a->hits, stream);
    case OP_BIT(GPC_OP_INSERT):
        return gpc_skiplist_insert(list, a->keys, a->values, a->count, a->hits, stream);
    case OP_BIT(GPC_OP_PUT):
        return gpc_skiplist_put(list, a->keys, a->values, a->count, a->hits, stream);
    case OP_BIT(GPC_OP_ERASE):
        return gpc_skiplist_erase(list, a->keys, a->count, a->hits, stream);
    case OP_BIT(GPC_OP_NEXT):
        return gpc_skiplist_next(list, a->keys, a->count, a->result_keys, a->result_values, a->hits,
                                 stream);
    case OP_BIT(GPC_OP_PREVIOUS):
        return gpc_skiplist_previous(list, a->keys, a->count, a->result_keys, a->result_values,
                                     a->hits, stream);
    default:
        return gpc_skiplist_apply(list, a, stream);
    }
}

static void apply(void *map, const engine_batch *batch)
{
    const skiplist_map *self = map;
    device_require(self->run->device, call(self, batch), "run a batch");
}

static uint64_t erase_range(void *map, const void *low, const void *high)
{
    const skiplist_map *self = map;
    uint64_t removed = 0;
    device_require(self->run->device,
                   gpc_skiplist_erase_range(self->list, low, high, 1, &removed, self->run->stream),
                   "erase a range");
    return removed;
}

static void search(void *map, const search_batch *batch)
{
    const skiplist_map *self = map;
    const bench *run = self->run;
    view_search_job job = {.batch = *batch};
    device_require(run->device, gpc_skiplist_view_begin(self->list, 0, &job.view, run->stream),
                   "open a view");
    view_search_loop(
        &job, (loop_range){run, batch->count, .launch = search_launch(batch, (launch_shape){0})});
    device_require(run->device, gpc_skiplist_view_end(self->list, run->stream), "close a view");
}

static engine_stats describe(void *map)
{
    const skiplist_map *self = map;
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    device_require(self->run->device, gpc_skiplist_describe(self->list, &stats),
                   "query the skip list");
    return (engine_stats){stats.size, stats.bytes, stats.reserved_bytes, stats.peak_bytes};
}

static void export_pairs(void *map, void *keys, void *values, uint64_t size)
{
    const skiplist_map *self = map;
    device_require(self->run->device,
                   gpc_skiplist_export(self->list, keys, values, size, self->run->stream),
                   "export the skip list");
}

#define SKIPLIST_ENGINE(engine_name, its_mode)             \
    {.name = (engine_name),                                \
     .kinds = OPS_READING | OPS_WRITING,                   \
     .takes = TAKES_ENTRIES | TAKES_MODEL | TAKES_MEASURE, \
     .estimate = estimate,                                 \
     .mode = (its_mode),                                   \
     .create = create,                                     \
     .destroy = destroy,                                   \
     .clear = clear,                                       \
     .rebuild = rebuild,                                   \
     .load = load,                                         \
     .apply = apply,                                       \
     .erase_range = erase_range,                           \
     .search = search,                                     \
     .describe = describe,                                 \
     .export_pairs = export_pairs}

const engine_type tuned_engine = SKIPLIST_ENGINE("tuned", GPC_SKIPLIST_TUNED);
const engine_type lockfree_engine = SKIPLIST_ENGINE("lockfree", GPC_SKIPLIST_LOCKFREE);
