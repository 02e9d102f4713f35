/* What all workloads share, and the workload of a trace. */
#include "sl-bench/workload.h"

#include "common/memory.h"
#include "common/team.h"

#include <stdlib.h>
#include <string.h>

/* The reader calls a second phase of that name "load.2". */
static bool is_load(const input_phase *source)
{
    return strcmp(source->name, "load") == 0 ||
           strncmp(source->name, "load.", strlen("load.")) == 0;
}

/* No scan can return more than the `pairs` that were ever added. */
static uint64_t scan_length(const input_phase *source, uint64_t index, uint64_t pairs)
{
    return source->ops[index] == GPC_OP_SCAN ? min_of(source->lengths[index], pairs) : 0;
}

static op_list plan_list(const input_phase *source, uint64_t *pairs)
{
    op_list list = {.count = source->count,
                    .adds = source->op_counts[GPC_OP_INSERT] + source->op_counts[GPC_OP_PUT]};
    for (unsigned op = 0; op < INPUT_OP_KINDS; op++)
        list.kinds |= source->op_counts[op] ? OP_BIT(op) : 0;
    list.kinds = (unsigned)team_or(list.kinds);
    list.load = list.kinds == OP_BIT(GPC_OP_INSERT) && is_load(source);
    *pairs += list.adds;
    for (uint64_t i = 0; source->op_counts[GPC_OP_SCAN] && i < list.count; i++)
        list.scan_room += scan_length(source, i, *pairs);
    return list;
}

workload trace_plan(const input_data *input)
{
    workload work = {.type = input->info.type,
                     .width = gpc_key_bytes(input->info.type),
                     .list_count = input->phase_count,
                     .phase_count = input->phase_count,
                     .lists = allocate(input->phase_count, sizeof(op_list)),
                     .phases = allocate(input->phase_count, sizeof(phase))};
    uint64_t pairs = 0;
    for (size_t i = 0; i < input->phase_count; i++) {
        work.lists[i] = plan_list(&input->phases[i], &pairs);
        work.phases[i] =
            (phase){input->phases[i].name, .first_list = i, .list_count = 1, .steps = 1};
    }
    return work;
}

static void take_arrays(op_list *list, input_phase *source, uint64_t pairs)
{
    if (list->kinds & OP_BIT(GPC_OP_SCAN)) {
        list->scan_offsets = allocate(list->count + 1, sizeof(uint64_t));
        for (uint64_t i = 0; i < list->count; i++)
            list->scan_offsets[i + 1] = list->scan_offsets[i] + scan_length(source, i, pairs);
    }
    list->keys = source->keys;
    source->keys = NULL;
    if (count_bits(list->kinds) > 1) {
        list->ops = source->ops;
        source->ops = NULL;
    }
    if (list->adds) {
        list->values = source->values;
        source->values = NULL;
    }
}

static void cut_in_order(op_list *list, const input_share *share, uint64_t batch)
{
    const uint64_t whole = share ? share->whole_count : list->count;
    const uint64_t batches = divide_up(whole, batch);
    uint64_t *starts = allocate(batches + 1, sizeof *starts);
    for (uint64_t i = 1; i <= batches; i++)
        starts[i] = input_before(share, list->count, i * min_of(batch, whole));
    op_list_cut_at(list, starts, batches);
    free(starts);
}

void trace_fill(workload *work, input_data *input, const workload_options *options,
                gpc_device *device)
{
    uint64_t pairs = 0, serial = 0;
    for (size_t i = 0; i < work->list_count; i++) {
        op_list *list = &work->lists[i];
        input_phase *source = &input->phases[i];
        pairs += list->adds;
        take_arrays(list, source, pairs);
        if (list->adds && !list->values)
            op_list_make_values(list, device, work->width, serial);
        serial += list->count;
        if (options->batch)
            cut_in_order(list, input->shares ? &input->shares[i] : NULL, options->batch);
        else
            op_list_cut_at(list, source->batch_starts, source->batch_count);
    }
}

void workload_free(workload *work)
{
    for (size_t i = 0; i < work->list_count; i++)
        op_list_free(&work->lists[i]);
    free(work->lists);
    free(work->phases);
}

unsigned phase_kinds(const workload *work, const phase *part)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < part->list_count; i++)
        kinds |= phase_list(work, part, i)->load ? 0 : phase_list(work, part, i)->kinds;
    return kinds;
}

workload_sizes workload_measure(const workload *work)
{
    workload_sizes sizes = {0};
    uint64_t pairs = 0, adds = 0;
    for (const phase *part = work->phases; part < work->phases + work->phase_count; part++) {
        if (part->from_loaded)
            pairs = adds = work->lists[0].count;
        for (uint64_t step = 0; step < min_of(part->steps, part->list_count); step++) {
            const op_list *list = phase_list(work, part, step);
            uint64_t batch = op_list_largest_batch(list);
            if (!(list->kinds & OPS_WRITING))
                continue;
            sizes.write_batch = max_of(sizes.write_batch, batch);
            sizes.room = max_of(sizes.room, pairs + min_of(list->adds + batch, list->count));
            adds += list->adds * divide_up(part->steps - step, part->list_count);
            pairs += list->adds;
            sizes.pairs = max_of(sizes.pairs, pairs);
            /* In a phase of several lists, each erase removes a key. */
            pairs -= part->list_count > 1 && !list->adds ? min_of(pairs, list->count) : 0;
        }
        sizes.pairs = max_of(sizes.pairs, pairs);
        sizes.adds = max_of(sizes.adds, adds);
    }
    return sizes;
}
