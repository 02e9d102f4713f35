/* Slotting: linear probing from each key's predicted offset. */
#include "cdf/model.h"

static uint64_t lay_out(gpci_cdf_task *task, uint64_t slots, void *memory)
{
    gpci_layout layout = {memory, 0};
    void *table = gpci_carve(&layout, gpc_slots_lay_out(&task->slots, slots, NULL));
    gpc_slots_lay_out(&task->slots, slots, table);
    task->predicted =
        gpci_carve(&layout, gpci_divide_up(task->range, GPCI_SLOT_WORD) * sizeof(uint32_t));
    task->totals = gpci_carve(&layout, sizeof *task->totals);
    return layout.bytes;
}

static gpc_status place(gpc_cdf *model, gpci_cdf_task *task, uint64_t slots,
                        gpc_cdf_slot_stats *stats)
{
    gpci_handle *handle = &model->handle;
    uint64_t bytes = lay_out(task, slots, NULL);
    gpci_slot_totals totals;
    GPCI_TRY(gpci_reserve(handle, &model->scratch, bytes, 0));
    lay_out(task, slots, model->scratch.data);
    GPCI_TRY(gpci_fill(handle, model->scratch.data, 0, bytes));
    GPCI_TRY(gpci_cdf_run(handle, task));
    GPCI_TRY(gpci_read_back(handle, &totals, task->totals, sizeof totals));
    if (totals.unplaced)
        return GPC_ERR_FULL;
    gpc_cdf_slot_stats ours = {sizeof ours, totals.collisions, totals.displacement_sum,
                               totals.max_displacement};
    return stats ? gpci_write_struct(stats, &ours, sizeof ours) : GPC_OK;
}

gpc_status gpc_cdf_slot(const gpc_cdf *model, const void *keys, uint64_t count, uint64_t range,
                        uint64_t reserve, uint64_t *slots, gpc_cdf_slot_stats *stats,
                        gpc_stream stream)
{
    GPCI_RANGE;
    if (!model || (count > 0 && (!keys || !slots || range == 0)))
        return GPC_ERR_ARGUMENT;
    if (range > GPCI_MAX_BYTES || reserve > GPCI_MAX_BYTES)
        return GPC_ERR_LIMIT;
    gpci_handle *handle = &model->self->handle;
    GPCI_TRY(gpci_begin(handle, stream));
    gpci_cdf_task task = {
        .action = GPCI_CDF_SLOT, .view = model->view, .count = count, .range = range};
    task.keys = gpci_input(handle, keys, count, gpc_key_bytes(model->view.type));
    task.results = gpci_output(handle, slots, count, sizeof *slots);
    return gpci_end(handle, place(model->self, &task, range + reserve, stats));
}
