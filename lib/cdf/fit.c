/* Fitting: draw a sample and sort it. */
#include "cdf/model.h"
#include "core/radix.h"

static bool is_small_on_gpu(const gpc_device *device, uint64_t knots)
{
    return device->kind == GPC_DEVICE_GPU && knots <= GPCI_SMALL_SAMPLE;
}

static gpci_radix_job radix_job(const void *sample, uint64_t count, void *knots)
{
    return (gpci_radix_job){.count = count,
                            .key_bytes = sizeof(uint64_t),
                            .end_bit = 64,
                            .keys_in = sample,
                            .keys = {knots}};
}

gpc_status gpci_fit_scratch(gpc_device *device, uint64_t knots, uint64_t *bytes)
{
    gpci_layout layout = {NULL, 0};
    gpci_radix_job radix = radix_job(&layout, knots, NULL);
    *bytes = 0;
    if (!is_small_on_gpu(device, knots))
        GPCI_TRY(gpci_radix_scratch(device, &radix, bytes));
    gpci_carve(&layout, knots * sizeof(uint64_t));
    *bytes += layout.bytes;
    return GPC_OK;
}

static gpc_status draw(gpci_handle *handle, const gpci_fit_job *job, uint64_t *sample)
{
    gpci_cdf_task task = {.action = GPCI_CDF_FIND_EXTREMES,
                          .view.type = job->type,
                          .count = job->count,
                          .keys = job->keys,
                          .range = job->count,
                          .sampling = job->options.sampling,
                          .seed = job->options.seed,
                          .extremes = sample};
    uint64_t extremes = job->options.extremes && job->options.sample < job->count ? 2 : 0;
    if (extremes) {
        GPCI_TRY(gpci_fill(handle, &sample[0], UINT8_MAX, sizeof *sample));
        GPCI_TRY(gpci_fill(handle, &sample[1], 0, sizeof *sample));
        GPCI_TRY(gpci_cdf_run(handle, &task));
    }
    task.action = GPCI_CDF_DRAW;
    task.count = job->options.sample - extremes;
    task.results = sample + extremes;
    return gpci_cdf_run(handle, &task);
}

gpc_status gpci_fit(gpci_handle *handle, const gpci_fit_job *job, const gpci_buffer *scratch)
{
    uint64_t knots = job->options.sample;
    gpci_layout layout = {scratch->data, 0};
    uint64_t *sample = gpci_carve(&layout, knots * sizeof *sample);
    GPCI_TRY(draw(handle, job, sample));
#if HAVE_CUDA
    if (is_small_on_gpu(handle->device, knots))
        return gpci_sort_small_sample_gpu(handle, sample, (uint32_t)knots, job->knots);
#endif
    gpci_radix_job radix = radix_job(sample, knots, job->knots);
    return gpci_radix_sort(handle, &radix, gpci_carve(&layout, 0), scratch->bytes - layout.bytes);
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

static gpc_status fit_sample(gpc_cdf *model, const void *keys, uint64_t count)
{
    gpci_handle *handle = &model->handle;
    gpci_fit_job job = {model->view.type, model->options, keys, count, NULL};
    uint64_t scratch_bytes = 0;
    job.options.sample = gpci_max(gpci_min(job.options.sample, count), 2);
    GPCI_TRY(handle->staging_status);
    GPCI_TRY(gpci_fit_scratch(handle->device, job.options.sample, &scratch_bytes));
    GPCI_TRY(gpci_reserve(handle, &model->scratch, scratch_bytes, 0));
    GPCI_TRY(gpci_reserve(handle, &model->knots, job.options.sample * sizeof(uint64_t), 0));
    model->view.knots = job.knots = model->knots.data;
    model->view.count = (uint32_t)job.options.sample;
    return gpci_fit(handle, &job, &model->scratch);
}

gpc_status gpc_cdf_fit(gpc_cdf *model, const void *keys, uint64_t count, gpc_stream stream)
{
    if (!model || (!keys && count > 0))
        return GPC_ERR_ARGUMENT;
    gpci_handle *handle = &model->handle;
    GPCI_TRY(gpci_begin(handle, stream));
    keys = gpci_input(handle, keys, count, gpc_key_bytes(model->view.type));
    return gpci_end(handle, count == 0 ? fit_line(model) : fit_sample(model, keys, count));
}
