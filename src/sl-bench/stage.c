#include "sl-bench/stage.h"

#include "common/memory.h"

#include <stdlib.h>

typedef struct part_sizes {
    uint64_t bytes[ANSWER_PARTS];
} part_sizes;

bool stage_measures(const stage *on, const op_list *list)
{
    return on->measured && list->kinds == OP_BIT(GPC_OP_FIND);
}

static part_sizes sizes_of_list(const stage *on, const op_list *list)
{
    uint64_t count = list->load ? 0 : list->count;
    size_t width = on->work->width;
    return (part_sizes){{
        [ANSWER_HITS] = count,
        [ANSWER_KEYS] = list->kinds & OPS_NEIGHBOUR ? count * width : 0,
        [ANSWER_VALUES] = list->kinds & (OPS_NEIGHBOUR | OP_BIT(GPC_OP_FIND)) ? count * width : 0,
        [ANSWER_SCAN_COUNTS] = list->kinds & OP_BIT(GPC_OP_SCAN) ? count * sizeof(uint64_t) : 0,
        [ANSWER_SCAN_KEYS] = list->scan_room * width,
        [ANSWER_SCAN_VALUES] = list->scan_room * width,
        [ANSWER_COSTS] = stage_measures(on, list) ? count * sizeof(uint64_t) : 0,
    }};
}

static part_sizes sizes_of_export(const stage *on, uint64_t size)
{
    uint64_t bytes = size * on->work->width;
    return (part_sizes){{[ANSWER_SCAN_KEYS] = bytes, [ANSWER_SCAN_VALUES] = bytes}};
}

static part_sizes largest_sizes(const stage *on)
{
    part_sizes largest = sizes_of_export(on, workload_measure(on->work).pairs);
    for (size_t i = 0; i < on->work->list_count; i++) {
        part_sizes sizes = sizes_of_list(on, &on->work->lists[i]);
        for (unsigned part = 0; part < ANSWER_PARTS; part++)
            largest.bytes[part] = max_of(largest.bytes[part], sizes.bytes[part]);
    }
    return largest;
}

void stage_estimate(const bench *run, const workload *work, bool measured, uint64_t *host_bytes,
                    uint64_t *device_bytes)
{
    part_sizes sizes = largest_sizes(&(stage){.work = work, .measured = measured});
    *device_bytes = 0;
    for (unsigned part = 0; part < ANSWER_PARTS; part++)
        *device_bytes += sizes.bytes[part];
    *host_bytes = run->gpu ? *device_bytes : 0;
    for (size_t i = 0; run->gpu && i < work->list_count; i++)
        *device_bytes += op_list_bytes(&work->lists[i], work->width);
}

static void *upload(bench *run, void *host, uint64_t bytes)
{
    return host && run->gpu ? bench_upload(run, host, bytes) : host;
}

stage stage_open(bench *run, const workload *work, bool measured)
{
    stage on = {run, work, measured, .lists = allocate(work->list_count, sizeof(op_list))};
    for (size_t i = 0; i < work->list_count; i++) {
        op_list *list = &on.lists[i];
        *list = work->lists[i];
        list->ops = upload(run, list->ops, list->count);
        list->keys = upload(run, list->keys, list->count * work->width);
        list->values = upload(run, list->values, list->count * work->width);
        list->scan_offsets = upload(run, list->scan_offsets, (list->count + 1) * sizeof(uint64_t));
    }
    part_sizes sizes = largest_sizes(&on);
    for (unsigned part = 0; part < ANSWER_PARTS; part++) {
        void *memory = device_allocate(run->device, sizes.bytes[part], 1);
        on.parts[part] = (mirror){
            memory, run->gpu ? allocate_mapped(run->device, sizes.bytes[part], 1) : memory};
    }
    return on;
}

void stage_close(stage *on)
{
    gpc_device *device = on->run->device;
    for (size_t i = 0; on->run->gpu && i < on->work->list_count; i++) {
        gpc_device_free(device, on->lists[i].ops);
        gpc_device_free(device, on->lists[i].keys);
        gpc_device_free(device, on->lists[i].values);
        gpc_device_free(device, on->lists[i].scan_offsets);
    }
    for (unsigned part = 0; part < ANSWER_PARTS; part++) {
        gpc_device_free(device, on->parts[part].device);
        if (on->run->gpu)
            free(on->parts[part].host);
    }
    free(on->lists);
}

static void spoil(const stage *on, part_sizes sizes)
{
    for (unsigned part = 0; part < ANSWER_PARTS; part++)
        bench_fill(on->run, on->parts[part].device, SPOILED_BYTE, sizes.bytes[part]);
}

void stage_spoil(const stage *on, const op_list *list)
{
    spoil(on, sizes_of_list(on, list));
}

void stage_zero_pairs(const stage *on, const op_list *list)
{
    for (unsigned part = ANSWER_KEYS; part <= ANSWER_VALUES; part++)
        bench_fill(on->run, on->parts[part].device, 0, sizes_of_list(on, list).bytes[part]);
}

static void *element(void *array, size_t bytes, uint64_t index)
{
    return array ? (char *)array + index * bytes : NULL;
}

engine_batch stage_batch(const stage *on, const op_list *list, const op_batch *cut)
{
    const op_list *operands = &on->lists[list - on->work->lists];
    const mirror *parts = on->parts;
    size_t width = on->work->width;
    uint64_t first = cut->begin;
    engine_batch batch = {{.struct_size = sizeof batch.arrays,
                           .count = cut->end - first,
                           .ops = element(operands->ops, 1, first),
                           .keys = element(operands->keys, width, first),
                           .values = element(operands->values, width, first)},
                          .kinds = cut->kinds,
                          .scan_limit = cut->scan_limit};
    gpc_skiplist_batch *arrays = &batch.arrays;
    if (!list->load)
        arrays->hits = element(parts[ANSWER_HITS].device, 1, first);
    if (cut->kinds & OPS_NEIGHBOUR)
        arrays->result_keys = element(parts[ANSWER_KEYS].device, width, first);
    if (cut->kinds & (OPS_NEIGHBOUR | OP_BIT(GPC_OP_FIND)))
        arrays->result_values = element(parts[ANSWER_VALUES].device, width, first);
    if (cut->kinds & OP_BIT(GPC_OP_SCAN)) {
        arrays->scan_offsets = operands->scan_offsets + first;
        arrays->scan_room = list->scan_room;
        arrays->scan_keys = parts[ANSWER_SCAN_KEYS].device;
        arrays->scan_values = parts[ANSWER_SCAN_VALUES].device;
        arrays->scan_counts = element(parts[ANSWER_SCAN_COUNTS].device, sizeof(uint64_t), first);
        batch.scan_start = list->scan_offsets[first];
    }
    return batch;
}

static answers fetch(const stage *on, part_sizes sizes)
{
    const mirror *parts = on->parts;
    for (unsigned part = 0; on->run->gpu && part < ANSWER_PARTS; part++)
        bench_download(on->run, parts[part].host, parts[part].device, sizes.bytes[part]);
    return (answers){.hits = parts[ANSWER_HITS].host,
                     .keys = parts[ANSWER_KEYS].host,
                     .values = parts[ANSWER_VALUES].host,
                     .scan_counts = parts[ANSWER_SCAN_COUNTS].host,
                     .scan_keys = parts[ANSWER_SCAN_KEYS].host,
                     .scan_values = parts[ANSWER_SCAN_VALUES].host};
}

answers stage_fetch(const stage *on, const op_list *list, bool all)
{
    part_sizes sizes = sizes_of_list(on, list);
    if (!all)
        sizes = (part_sizes){{[ANSWER_HITS] = sizes.bytes[ANSWER_HITS],
                              [ANSWER_SCAN_COUNTS] = sizes.bytes[ANSWER_SCAN_COUNTS],
                              [ANSWER_COSTS] = sizes.bytes[ANSWER_COSTS]}};
    return fetch(on, sizes);
}

answers stage_export(const stage *on, const engine_type *engine, void *map, uint64_t size)
{
    part_sizes sizes = sizes_of_export(on, size);
    spoil(on, sizes);
    engine->export_pairs(map, on->parts[ANSWER_SCAN_KEYS].device,
                         on->parts[ANSWER_SCAN_VALUES].device, size);
    return fetch(on, sizes);
}
