/* Bringing strings to the device, and copying them by indices. */
#include "column/string_loops.h"
#include "core/totals.h"

enum { GPU_STRETCH = 32, CPU_STRETCH = 512 };

/* Brings the offsets, and leaves the data and the validity where they are. */
static gpc_status input_offsets(gpci_call *call, const gpc_column *given, gpci_strings *strings)
{
    static const uint8_t no_data[1];
    if (!gpci_are_strings(given) || given->stride != 0 || (!given->data && given->data_bytes > 0))
        return GPC_ERR_ARGUMENT;
    if (given->length >= UINT32_MAX)
        return GPC_ERR_LIMIT;
    const gpc_column places = {.type = given->type == GPC_STRING ? GPC_I32 : GPC_I64,
                               .data = (void *)given->offsets,
                               .length = given->length + (given->length > 0),
                               .descending = given->descending,
                               .nulls_first = given->nulls_first};
    GPCI_TRY(gpci_input_column(call, &places, &strings->rows));
    strings->rows.length = given->length;
    strings->data = no_data;
    strings->data_bytes = given->data_bytes;
    return GPC_OK;
}

gpc_status gpci_input_strings(gpci_call *call, const gpc_column *given, uint32_t *is_bad,
                              gpci_strings *strings)
{
    gpci_column flags;
    GPCI_TRY(gpci_may_wait(call->handle.device, call->handle.stream));
    GPCI_TRY(input_offsets(call, given, strings));
    GPCI_TRY(gpci_input_column(call,
                               &(gpc_column){.type = GPC_BITS,
                                             .data = given->validity,
                                             .length = given->validity ? given->length : 0,
                                             .first_bit = given->first_bit},
                               &flags));
    strings->rows.validity = flags.length > 0 ? (uint8_t *)flags.data : NULL;
    strings->rows.first_bit = flags.first_bit;
    if (given->data_bytes > 0)
        strings->data = gpci_call_input(call, given->data, given->data_bytes, 1);
    strings->is_bad = is_bad ? is_bad : gpci_scratch(call, 1, sizeof *is_bad);
    GPCI_TRY(call->status);
    return gpci_fill(&call->handle, strings->is_bad, 0, is_bad ? 0 : sizeof *is_bad);
}

gpc_status gpci_check_offsets(gpci_handle *handle, const gpci_strings *strings)
{
    return gpci_check_offset_loop(handle, strings, strings->rows.length, NULL);
}

gpc_status gpci_report_offsets(gpci_handle *handle, const gpci_strings *strings)
{
    uint32_t is_bad = 0;
    GPCI_TRY(gpci_read_back(handle, &is_bad, strings->is_bad, sizeof is_bad));
    return is_bad ? GPC_ERR_OFFSETS : GPC_OK;
}

static gpc_status take_offsets(gpci_call *call, const gpc_column *from, const gpc_column *indices,
                               const gpc_column *offsets, uint64_t *data_bytes)
{
    gpci_handle *handle = &call->handle;
    gpci_string_taking job = {0};
    if (!data_bytes)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_input_strings(call, from, NULL, &job.from));
    GPCI_TRY(gpci_input_integers(call, indices, &job.indices));
    const uint64_t tiles = job.indices.length / GPCI_STRING_TILE + 1;
    job.totals = gpci_scratch(call, tiles + 1, sizeof *job.totals);
    GPCI_TRY(call->status);
    GPCI_TRY(gpci_fill(handle, job.totals, 0, sizeof *job.totals));
    GPCI_TRY(gpci_sum_lengths_loop(handle, &job, tiles, NULL));
    GPCI_TRY(gpci_sum_totals(handle, job.totals, tiles, data_bytes));
    GPCI_TRY(gpci_output_indices(call, offsets, job.indices.length + 1, *data_bytes, &job.to.rows));
    GPCI_TRY(gpci_sum_lengths_loop(handle, &job, tiles, NULL));
    return gpci_report_offsets(handle, &job.from);
}

gpc_status gpc_take_offsets(const gpc_context *context, const gpc_column *from,
                            const gpc_column *indices, const gpc_column *offsets,
                            uint64_t *data_bytes)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, take_offsets(&call, from, indices, offsets, data_bytes));
}

gpc_status gpci_take_strings(gpci_call *call, const gpc_column *from, const gpc_column *indices,
                             const gpc_column *to)
{
    gpci_handle *handle = &call->handle;
    gpci_string_taking job = {.stretch = handle->device->kind == GPC_DEVICE_GPU ? GPU_STRETCH
                                                                                : CPU_STRETCH};
    GPCI_TRY(gpci_input_strings(call, from, NULL, &job.from));
    GPCI_TRY(gpci_input_integers(call, indices, &job.indices));
    GPCI_TRY(input_offsets(call, to, &job.to));
    if (to->length != job.indices.length || to->first_bit != 0)
        return GPC_ERR_ARGUMENT;
    const uint64_t bitmap_bytes = to->validity ? gpci_divide_up(to->length, 8) : 0;
    job.to.is_bad = job.from.is_bad;
    job.to.rows.validity = gpci_call_output(call, to->validity, bitmap_bytes, 1);
    if (to->data_bytes > 0)
        job.to.data = gpci_call_output(call, to->data, to->data_bytes, 1);
    GPCI_TRY(call->status);
    GPCI_TRY(gpci_fill(handle, job.to.rows.validity, UINT8_MAX, bitmap_bytes));
    GPCI_TRY(gpci_check_taken_loop(handle, &job, to->length, NULL));
    GPCI_TRY(gpci_report_offsets(handle, &job.from));
    return gpci_copy_stretch_loop(handle, &job, gpci_divide_up(to->data_bytes, job.stretch), NULL);
}
