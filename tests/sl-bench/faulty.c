/* The table of engines for a copy of sl-bench whose engines are `tuned` with one fault each. */
#include "sl-bench/engine.h"

static const engine_setup *current;

static void *create(const engine_setup *setup)
{
    current = setup;
    return tuned_engine.create(setup);
}

static void copy(void *to, const void *from, size_t bytes)
{
    const bench *run = current->run;
    device_require(run->device, gpc_device_copy(run->device, to, from, bytes, run->stream), "copy");
}

/* Leaves out the last insert of a batch, and says that it added its key. */
static void lose_insert(void *map, const engine_batch *batch)
{
    engine_batch shorter = *batch;
    if (batch->kinds == OP_BIT(GPC_OP_INSERT))
        copy(batch->arrays.hits + --shorter.arrays.count, &(uint8_t){1}, 1);
    tuned_engine.apply(map, &shorter);
}

/* Says that the last insert of a batch added its key, whatever it did. */
static void insert_twice(void *map, const engine_batch *batch)
{
    tuned_engine.apply(map, batch);
    if (batch->kinds == OP_BIT(GPC_OP_INSERT))
        copy(batch->arrays.hits + batch->arrays.count - 1, &(uint8_t){1}, 1);
}

/* Its puts leave the old value. */
static void keep_stale_value(void *map, const engine_batch *batch)
{
    engine_batch changed = *batch;
    if (batch->kinds == OP_BIT(GPC_OP_PUT))
        changed.kinds = OP_BIT(GPC_OP_INSERT);
    tuned_engine.apply(map, &changed);
}

/* The first scan of a batch returns its third pair in place of its second. */
static void leave_gap(void *map, const engine_batch *batch)
{
    tuned_engine.apply(map, batch);
    if (batch->scan_limit < 3)
        return;
    size_t width = gpc_key_bytes(current->type);
    char *arrays[] = {batch->arrays.scan_keys, batch->arrays.scan_values};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        copy(arrays[i] + (batch->scan_start + 1) * width,
             arrays[i] + (batch->scan_start + 2) * width, width);
}

/* Answers finds in the warm-up only, and later leaves those answers where they are. */
static void fall_silent(void *map, const engine_batch *batch)
{
    if (current->run->warming_up || batch->kinds != OP_BIT(GPC_OP_FIND))
        tuned_engine.apply(map, batch);
}

/* Says that every find found its key. */
static void always_find(void *map, const engine_batch *batch)
{
    tuned_engine.apply(map, batch);
    if (batch->kinds == OP_BIT(GPC_OP_FIND))
        bench_fill(current->run, batch->arrays.hits, 1, batch->arrays.count);
}

/* Of equal keys, the last wins. */
static uint64_t load_backwards(void *map, const void *keys, const void *values, uint64_t count)
{
    size_t width = gpc_key_bytes(current->type);
    uint64_t added = 0;
    while (count-- > 0)
        added += tuned_engine.load(map, (const char *)keys + count * width,
                                   (const char *)values + count * width, 1);
    return added;
}

static const engine_type faults[] = {
    {"lost", .apply = lose_insert},       {"double", .apply = insert_twice},
    {"stale", .apply = keep_stale_value}, {"gap", .apply = leave_gap},
    {"silent", .apply = fall_silent},     {"last", .load = load_backwards},
    {"yes", .apply = always_find}};
static engine_type engines[LENGTH(faults)];

const engine_type *const engine_types[MAX_ENGINES + 1] = {&tuned_engine, &engines[0], &engines[1],
                                                          &engines[2],   &engines[3], &engines[4],
                                                          &engines[5],   &engines[6]};

__attribute__((constructor)) static void make_engines(void)
{
    for (size_t i = 0; i < LENGTH(faults); i++) {
        engines[i] = tuned_engine;
        engines[i].name = faults[i].name;
        engines[i].create = create;
        engines[i].apply = faults[i].apply ? faults[i].apply : tuned_engine.apply;
        engines[i].load = faults[i].load ? faults[i].load : tuned_engine.load;
    }
}
