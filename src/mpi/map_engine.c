/* The engines of sl-bench-mpi: the sharded map in the skip list's two modes. */
#include "mpi/ranks.h"

#include "common/memory.h"
#include "common/reference_sort.h"
#include "sl-bench/engine.h"

#include <stdlib.h>

typedef struct sharded {
    const engine_setup *setup;
    size_t width;
    gpc_mpi_map *map;
    uint64_t (*own)[2]; /* the pairs that this rank checks, as of the latest describe */
} sharded;

static void require(const sharded *self, gpc_status status, const char *doing)
{
    device_require(self->setup->run->device, status, doing);
}

static uint64_t estimate(const engine_setup *setup)
{
    return tuned_engine.estimate(setup);
}

static void *create(const engine_setup *setup)
{
    sharded *self = allocate(1, sizeof *self);
    const gpc_skiplist_options options = skiplist_options(setup);
    *self = (sharded){setup, .width = gpc_key_bytes(setup->type)};
    require(self, gpc_mpi_map_create(team_handle(), setup->type, &options, &self->map),
            "create the map");
    require(self,
            gpc_mpi_map_reserve(self->map, setup->sizes.room, setup->sizes.write_batch,
                                setup->run->stream),
            "reserve the map");
    return self;
}

static void destroy(void *map)
{
    sharded *self = map;
    gpc_mpi_map_destroy(self->map);
    free(self->own);
    free(self);
}

static void clear(void *map)
{
    const sharded *self = map;
    require(self, gpc_mpi_map_clear(self->map, self->setup->run->stream), "clear the map");
}

static void rebuild(void *map)
{
    const sharded *self = map;
    require(self, gpc_skiplist_rebuild(gpc_mpi_map_shard(self->map), self->setup->run->stream),
            "rebuild a shard");
}

/* The first rank answers for all. */
static uint64_t load(void *map, const void *keys, const void *values, uint64_t count)
{
    const sharded *self = map;
    const uint64_t before = gpc_mpi_map_size(self->map);
    require(self, gpc_mpi_map_load(self->map, keys, values, count, self->setup->run->stream),
            "load the map");
    return team_rank() == 0 ? gpc_mpi_map_size(self->map) - before : 0;
}

static gpc_status call(gpc_mpi_map *map, const engine_batch *batch, gpc_stream stream)
{
    const gpc_skiplist_batch *a = &batch->arrays;
    switch (team_or(a->count ? batch->kinds : 0)) {
    case OP_BIT(GPC_OP_FIND):
        return gpc_mpi_map_find(map, a->keys, a->count, a->result_values, a->hits, stream);
    case OP_BIT(GPC_OP_INSERT):
        return gpc_mpi_map_insert(map, a->keys, a->values, a->count, a->hits, stream);
    case OP_BIT(GPC_OP_PUT):
        return gpc_mpi_map_put(map, a->keys, a->values, a->count, a->hits, stream);
    case OP_BIT(GPC_OP_ERASE):
        return gpc_mpi_map_erase(map, a->keys, a->count, a->hits, stream);
    default:
        return gpc_mpi_map_apply(map, a->ops, a->keys, a->values, a->count, a->result_values,
                                 a->hits, stream);
    }
}

static void apply(void *map, const engine_batch *batch)
{
    const sharded *self = map;
    require(self, call(self->map, batch, self->setup->run->stream), "run a batch");
}

static gpc_skiplist_stats stats_of(const sharded *self)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    require(self, gpc_skiplist_describe(gpc_mpi_map_shard(self->map), &stats), "query a shard");
    return stats;
}

/* The shard's keys or values, on the host, by way of memory that the list need not keep. */
static void *column_of(const sharded *self, bool values)
{
    bench *run = self->setup->run;
    const uint64_t size = stats_of(self).size;
    void *there = device_allocate(run->device, size, self->width);
    void *here = allocate(size, self->width);
    require(self,
            gpc_skiplist_export(gpc_mpi_map_shard(self->map), values ? NULL : there,
                                values ? there : NULL, size, run->stream),
            "export a shard");
    bench_download(run, here, there, size * self->width);
    gpc_device_free(run->device, there);
    return here;
}

static void *shard_keys(void *map, uint64_t *count)
{
    *count = stats_of(map).size;
    return column_of(map, false);
}

/* If the shards are in order, so is what each rank gets of them. */
static engine_stats describe(void *map)
{
    sharded *self = map;
    const gpc_skiplist_stats stats = stats_of(self);
    engine_stats result = {stats.size, stats.bytes, stats.reserved_bytes, stats.peak_bytes};
    if (!self->setup->run->verify)
        return result;
    void *keys = column_of(self, false), *values = column_of(self, true);
    uint64_t (*pairs)[2] = allocate(stats.size, sizeof *pairs);
    unsigned *owners = allocate(stats.size, sizeof *owners);
    for (uint64_t i = 0; i < stats.size; i++) {
        pairs[i][0] = word_at(keys, self->width, i);
        pairs[i][1] = word_at(values, self->width, i);
        owners[i] = team_owner(reference_rank(self->setup->type, pairs[i][0]));
    }
    free(keys);
    free(values);
    free(self->own);
    self->own = team_deal(pairs, sizeof *pairs, owners, &result.size);
    free(pairs);
    free(owners);
    return result;
}

static void export_pairs(void *map, void *keys, void *values, uint64_t size)
{
    const sharded *self = map;
    const bench *run = self->setup->run;
    void *column = allocate(size, self->width);
    for (size_t side = 0; side < 2; side++) {
        for (uint64_t i = 0; i < size; i++)
            set_word(column, self->width, i, self->own[i][side]);
        require(self,
                gpc_device_copy(run->device, side ? values : keys, column, size * self->width,
                                run->stream),
                "copy");
    }
    free(column);
}

static void annotate(void *map, report_row *row)
{
    const double sampling = team_annotate(row, stats_of(map).size);
    if (row)
        fields_real(&row->details, "sampling_seconds", sampling);
}

#define SHARDED_ENGINE(engine_name, its_mode)    \
    {.name = (engine_name),                      \
     .kinds = OP_BIT(GPC_OP_FIND) | OPS_WRITING, \
     .takes = TAKES_ENTRIES | TAKES_MODEL,       \
     .estimate = estimate,                       \
     .mode = (its_mode),                         \
     .create = create,                           \
     .destroy = destroy,                         \
     .clear = clear,                             \
     .rebuild = rebuild,                         \
     .load = load,                               \
     .apply = apply,                             \
     .describe = describe,                       \
     .export_pairs = export_pairs,               \
     .annotate = annotate,                       \
     .shard_keys = shard_keys}

static const engine_type tuned = SHARDED_ENGINE("tuned", GPC_SKIPLIST_TUNED);
static const engine_type lockfree = SHARDED_ENGINE("lockfree", GPC_SKIPLIST_LOCKFREE);
const engine_type *const engine_types[MAX_ENGINES + 1] = {&tuned, &lockfree};
