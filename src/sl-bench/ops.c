#include "sl-bench/ops.h"

#include "common/memory.h"
#include "common/team.h"

#include <stdlib.h>

static op_batch batch_of(const op_list *list, uint64_t begin, uint64_t end)
{
    op_batch batch = {begin, end, list->ops ? 0 : list->kinds, 0};
    for (uint64_t i = begin; list->ops && i < end; i++)
        batch.kinds |= OP_BIT(list->ops[i]);
    if (batch.kinds != OP_BIT(GPC_OP_SCAN))
        return batch;
    const uint64_t *offsets = list->scan_offsets;
    uint64_t limit = offsets[begin + 1] - offsets[begin];
    for (uint64_t i = begin; i < end; i++)
        if (offsets[i + 1] - offsets[i] != limit)
            return batch;
    batch.scan_limit = (uint32_t)limit;
    return batch;
}

/* The ranks of a team each have their part of every batch. */
void op_list_cut(op_list *list, uint64_t size)
{
    const uint64_t whole = team_sum(list->count);
    size = size && size < whole ? size : max_of(whole, 1);
    list->batch_count = divide_up(whole, size);
    list->batches = allocate(list->batch_count, sizeof(op_batch));
    for (uint64_t i = 0, begin = 0, end = 0; i < list->batch_count; i++, begin = end) {
        end = (uint64_t)((__uint128_t)min_of((i + 1) * size, whole) * list->count / whole);
        list->batches[i] = batch_of(list, begin, end);
    }
}

void op_list_cut_at(op_list *list, const uint64_t *starts, uint64_t batch_count)
{
    list->batch_count = batch_count;
    list->batches = allocate(batch_count, sizeof(op_batch));
    for (uint64_t i = 0; i < batch_count; i++)
        list->batches[i] = batch_of(list, starts[i], starts[i + 1]);
}

uint64_t op_list_largest_batch(const op_list *list)
{
    uint64_t largest = list->batches ? 0 : list->count;
    for (uint64_t i = 0; list->batches && i < list->batch_count; i++)
        largest = max_of(largest, list->batches[i].end - list->batches[i].begin);
    return largest;
}

typedef struct value_job {
    void *values;
    size_t width;
    uint64_t serial;
} value_job;

/* An odd factor is one to one in the low 32 bits as in all 64, and uses every bit of the value. */
static void make_values(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const value_job job = *(const value_job *)context;
    for (uint64_t i = begin; i < end; i++)
        set_word(job.values, job.width, i, (job.serial + i + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

void op_list_make_values(op_list *list, gpc_device *device, size_t width, uint64_t serial)
{
    list->values = allocate(list->count, width);
    gpc_parallel_for(device, list->count, OPS_GRAIN, make_values,
                     &(value_job){list->values, width, serial});
}

uint64_t op_list_bytes(const op_list *list, size_t width)
{
    bool scans = list->kinds & OP_BIT(GPC_OP_SCAN);
    return list->count * (width + (list->adds ? width : 0) + (count_bits(list->kinds) > 1) +
                          (scans ? sizeof(uint64_t) : 0));
}

void op_list_free(op_list *list)
{
    free(list->ops);
    free(list->keys);
    free(list->values);
    free(list->scan_offsets);
    free(list->batches);
}
