/* A user's engine, from a shared object. */
#include "config.h"

#include "sl-bench/engine.h"

#include "common/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

typedef struct plugin_map {
    const gpc_engine *engine;
    gpc_engine_setup setup;
    void *map;
    uint64_t peak_bytes;
} plugin_map;

static void require(const plugin_map *self, gpc_status status, const char *doing)
{
    if (status != GPC_OK)
        die("the %s engine could not %s: %s", self->engine->name, doing, gpc_status_text(status));
}

static uint64_t estimate(const engine_setup *setup)
{
    (void)setup;
    return 0;
}

static void *create(const engine_setup *setup)
{
    const bench *run = setup->run;
    plugin_map *self = allocate(1, sizeof *self);
    *self = (plugin_map){setup->plugin, .setup = {setup->type, gpc_key_bytes(setup->type),
                                                  setup->sizes.pairs, setup->sizes.write_batch,
                                                  run->stream, gpc_parallel_for, run->device}};
#if HAVE_CUDA
    if (self->engine->on_gpu && cudaSetDevice(device_info(run->device).ordinal) != cudaSuccess)
        require(self, GPC_ERR_DEVICE, "have the card");
#endif
    require(self, self->engine->create(&self->setup, &self->map), "make a map");
    return self;
}

static void destroy(void *map)
{
    plugin_map *self = map;
    self->engine->destroy(self->map);
    free(self);
}

static void clear(void *map)
{
    plugin_map *self = map;
    self->engine->destroy(self->map);
    require(self, self->engine->create(&self->setup, &self->map), "make a map");
}

static uint64_t load(void *map, const void *keys, const void *values, uint64_t count)
{
    const plugin_map *self = map;
    const uint64_t before = self->engine->size(self->map);
    require(self, self->engine->load(self->map, keys, values, count), "load");
    return self->engine->size(self->map) - before;
}

static void apply(void *map, const engine_batch *batch)
{
    const plugin_map *self = map;
    const gpc_skiplist_batch *a = &batch->arrays;
    const gpc_engine_batch theirs = {.count = a->count,
                                     .kinds = batch->kinds,
                                     .ops = count_bits(batch->kinds) > 1 ? a->ops : NULL,
                                     .op = (gpc_op)lowest_bit(batch->kinds),
                                     .keys = a->keys,
                                     .values = a->values,
                                     .hits = a->hits,
                                     .result_keys = a->result_keys,
                                     .result_values = a->result_values,
                                     .scan_offsets = a->scan_offsets,
                                     .scan_keys = a->scan_keys,
                                     .scan_values = a->scan_values,
                                     .scan_counts = a->scan_counts};
    require(self, self->engine->apply(self->map, &theirs), "run a batch");
}

static engine_stats describe(void *map)
{
    plugin_map *self = map;
    const uint64_t bytes = self->engine->bytes ? self->engine->bytes(self->map) : 0;
    self->peak_bytes = max_of(self->peak_bytes, bytes);
    return (engine_stats){self->engine->size(self->map), bytes, bytes, self->peak_bytes};
}

static void export_pairs(void *map, void *keys, void *values, uint64_t size)
{
    const plugin_map *self = map;
    (void)size;
    require(self, self->engine->export_pairs(self->map, keys, values), "export");
}

static bool is_plain_name(const char *name)
{
    return name && *name &&
           !name[strspn(name,
                        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:+")];
}

engine_type plugin_open(const char *path)
{
    /* Without a slash, the loader would search its own folders instead. */
    char *file = text_format("%s%s", strchr(path, '/') ? "" : "./", path);
    void *object = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const gpc_engine *(*entry)(void) = NULL;
    free(file);
    if (!object)
        die("%s", dlerror());
    *(void **)&entry = dlsym(object, "gpc_engine_entry");
    const gpc_engine *engine = entry ? entry() : NULL;
    if (!engine)
        die("%s is no engine: it must define gpc_engine_entry; see man gpc_engine", path);
    if (engine->version < 1 || engine->version > GPC_ENGINE_VERSION)
        die("%s has version %u of the engines' interface, and this sl-bench has %u", path,
            engine->version, GPC_ENGINE_VERSION);
    if (!is_plain_name(engine->name))
        die("%s: an engine's name has letters, digits and _ - . : +", path);
    if (!engine->create || !engine->destroy || !engine->load || !engine->size ||
        (engine->kinds && !engine->apply))
        die("%s: an engine needs create, destroy, load, apply and size", path);
    return (engine_type){.name = engine->name,
                         .plugin = engine,
                         .kinds = engine->kinds & (OPS_READING | OPS_WRITING),
                         .estimate = estimate,
                         .create = create,
                         .destroy = destroy,
                         .clear = clear,
                         .load = load,
                         .apply = apply,
                         .describe = describe,
                         .export_pairs = engine->export_pairs ? export_pairs : NULL};
}
