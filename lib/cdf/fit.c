/* Fitting: draw a sample and sort it. */
#include "cdf/model.h"
#include "core/radix.h"

static bool fits_a_block(const gpc_device *device, uint64_t count)
{
    return device->kind == GPC_DEVICE_GPU && count <= GPCI_BLOCK_SAMPLE;
}

static gpci_radix_job sample_job(uint64_t count)
{
    return (gpci_radix_job){.count = count, .key_bytes = sizeof(uint64_t), .end_bit = 64};
}

gpc_status gpci_sample_scratch(gpc_device *device, uint64_t count, uint64_t *bytes)
{
    gpci_radix_job job = sample_job(count);
    *bytes = 0;
    return fits_a_block(device, count) ? GPC_OK : gpci_radix_in_place_scratch(device, &job, bytes);
}

gpc_status gpci_sample_sort(gpci_owner *owner, uint64_t *codes, uint64_t count, void *scratch,
                            uint64_t scratch_bytes)
{
#if HAVE_CUDA
    if (fits_a_block(owner->device, count))
        return gpci_sample_sort_gpu(owner, codes, (uint32_t)count);
#endif
    gpci_radix_job job = sample_job(count);
    job.keys[0] = codes;
    return gpci_radix_sort_in_place(owner, &job, scratch, scratch_bytes);
}

static gpc_status fit_line(gpc_cdf *model)
{
    gpc_key_type type = model->view.type;
    uint64_t ends[2] = {0, gpc_key_bytes(type) == 4 ? UINT32_MAX : UINT64_MAX};
    if (type == GPC_F32 || type == GPC_F64) {
        ends[0] = gpci_code_of_real(type, -HUGE_VAL);
        ends[1] = gpci_code_of_real(type, HUGE_VAL);
    }
    return gpci_cdf_set_knots(model, ends, 2);
}

static gpc_status find_extremes(gpc_cdf *model, const void *keys, uint64_t count)
{
    gpci_cdf_task task = {.action = GPCI_CDF_FIND_EXTREMES,
                          .view = model->view,
                          .count = count,
                          .keys = keys,
                          .extremes = model->knots.data};
    GPCI_TRY(gpci_fill(&model->owner, &task.extremes[0], UINT8_MAX, sizeof(uint64_t)));
    GPCI_TRY(gpci_fill(&model->owner, &task.extremes[1], 0, sizeof(uint64_t)));
    return gpci_cdf_run(&model->owner, &task);
}

static gpc_status fit_sample(gpc_cdf *model, const void *keys, uint64_t count)
{
    gpci_owner *owner = &model->owner;
    uint64_t knots = gpci_max(gpci_min(model->options.sample, count), 2);
    uint64_t extremes = model->options.extremes && knots < count ? 2 : 0;
    uint64_t scratch_bytes = 0;
    GPCI_TRY(owner->staging_status);
    GPCI_TRY(gpci_sample_scratch(owner->device, knots, &scratch_bytes));
    GPCI_TRY(gpci_reserve(owner, &model->scratch, scratch_bytes, 0));
    GPCI_TRY(gpci_reserve(owner, &model->knots, knots * sizeof(uint64_t), 0));
    model->view.knots = model->knots.data;
    model->view.count = (uint32_t)knots;

    if (extremes)
        GPCI_TRY(find_extremes(model, keys, count));
    gpci_cdf_task draw = {.action = GPCI_CDF_DRAW,
                          .view = model->view,
                          .count = knots - extremes,
                          .keys = keys,
                          .results = (uint64_t *)model->knots.data + extremes,
                          .range = count,
                          .sampling = model->options.sampling,
                          .seed = model->options.seed};
    GPCI_TRY(gpci_cdf_run(owner, &draw));
    return gpci_sample_sort(owner, model->knots.data, knots, model->scratch.data, scratch_bytes);
}

gpc_status gpc_cdf_fit(gpc_cdf *model, const void *keys, uint64_t count, gpc_stream stream)
{
    if (!model || (!keys && count > 0))
        return GPC_ERR_ARGUMENT;
    gpci_owner *owner = &model->owner;
    GPCI_TRY(gpci_begin(owner, stream));
    keys = gpci_input(owner, keys, count, gpc_key_bytes(model->view.type));
    return gpci_end(owner, count == 0 ? fit_line(model) : fit_sample(model, keys, count));
}
