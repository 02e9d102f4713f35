/* The sorter's handle: its scratch, and the choice between the learned sort and the radix sort. */
#include "cdf/learned.h"
#include "core/radix.h"

#include <gpucore/sort.h>

struct gpc_sorter {
    gpci_handle handle;
    gpc_key_type type;
    gpc_sorter_options options;
    gpc_sort_method latest;
    bool has_model; /* the knots are a caller's, and no sort refits them */
    gpci_buffer knots;
    gpci_buffer scratch;
};

#define KNOT_BYTES (GPCI_SORT_KNOTS * sizeof(uint64_t))

static const gpci_learned_sort *learned_sort(const gpc_device *device)
{
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU)
        return gpci_learned_sort_gpu();
#endif
    (void)device;
    return gpci_learned_sort_cpu();
}

/* Whether the learned sort takes the job. */
static bool learns(const gpc_device *device, gpc_sort_method method, const gpci_sort_job *job)
{
    const gpci_learned_sort *learned = learned_sort(device);
    if (method == GPC_SORT_RADIX || job->count > learned->max_count(device, job))
        return false;
    return method == GPC_SORT_LEARNED || job->count >= learned->least_worthwhile(job);
}

static gpci_radix_job radix_job(const gpci_sort_job *job)
{
    unsigned key_bytes = (unsigned)gpc_key_bytes(job->type);
    return (gpci_radix_job){.count = job->count,
                            .type = job->type,
                            .key_bytes = key_bytes,
                            .value_bytes = job->value_bytes,
                            .end_bit = 8 * key_bytes,
                            .keys = {job->sorted_keys},
                            .values = {job->sorted_values}};
}

/* Enough for either method, in place or not, on up to job.count items. */
static gpc_status measure_scratch(gpc_device *device, gpc_sort_method method, gpci_sort_job job,
                                  uint64_t *bytes)
{
    if (job.count > GPCI_MAX_BYTES / (2 * sizeof(uint64_t)))
        return GPC_ERR_LIMIT;
    gpci_radix_job radix = radix_job(&job);
    uint64_t other = 0;
    GPCI_TRY(gpci_radix_in_place_scratch(device, &radix, bytes));
    radix.keys_in = &radix;
    GPCI_TRY(gpci_radix_scratch(device, &radix, &other));
    *bytes = gpci_max(*bytes, other);

    job.count = gpci_min(job.count, learned_sort(device)->max_count(device, &job));
    if (job.count == 0 || !learns(device, method, &job))
        return GPC_OK;
    GPCI_TRY(gpci_fit_scratch(device, GPCI_SORT_KNOTS, &other));
    *bytes = gpci_max(gpci_max(*bytes, other), learned_sort(device)->scratch_bytes(device, &job));
    return GPC_OK;
}

static gpc_status read_options(const gpc_device *device, gpc_key_type type,
                               const gpc_sorter_options *options, gpc_sorter_options *chosen)
{
    GPCI_TRY(gpci_read_struct(chosen, sizeof *chosen, options));
    unsigned bytes = chosen->value_bytes;
    if (!device || gpc_key_bytes(type) == 0 || (unsigned)chosen->method > GPC_SORT_RADIX ||
        (bytes != 0 && bytes != 4 && bytes != 8))
        return GPC_ERR_ARGUMENT;
    return GPC_OK;
}

gpc_status gpc_sorter_create(gpc_device *device, gpc_key_type type,
                             const gpc_sorter_options *options, gpc_sorter **sorter)
{
    gpc_sorter_options chosen;
    if (!sorter)
        return GPC_ERR_ARGUMENT;
    *sorter = NULL;
    GPCI_TRY(read_options(device, type, options, &chosen));
    gpc_sorter *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return GPC_ERR_HOST_MEMORY;
    *made = (gpc_sorter){.type = type, .options = chosen};
    gpc_status status = gpci_handle_init(&made->handle, device, chosen.max_bytes);
    if (status == GPC_OK)
        *sorter = made;
    else
        gpc_sorter_destroy(made);
    return status;
}

void gpc_sorter_destroy(gpc_sorter *sorter)
{
    if (!sorter)
        return;
    gpci_handle_destroy(&sorter->handle, (gpci_buffer *[]){&sorter->knots, &sorter->scratch}, 2);
    gpci_host_free(sorter->handle.device, sorter);
}

gpc_status gpc_sorter_describe(gpc_sorter *sorter, gpc_sorter_stats *stats)
{
    if (!sorter)
        return GPC_ERR_ARGUMENT;
    pthread_mutex_lock(&sorter->handle.lock);
    gpc_sorter_stats ours = {sizeof ours, sorter->latest, sorter->handle.reserved_bytes,
                             sorter->handle.peak_bytes};
    pthread_mutex_unlock(&sorter->handle.lock);
    return gpci_write_struct(stats, &ours, sizeof ours);
}

static uint64_t knot_bytes(gpc_sort_method method)
{
    return method == GPC_SORT_RADIX ? 0 : KNOT_BYTES;
}

gpc_status gpc_sorter_estimate(gpc_device *device, gpc_key_type type,
                               const gpc_sorter_options *options, uint64_t count, uint64_t *bytes)
{
    gpc_sorter_options chosen;
    int outer = 0;
    if (!bytes)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(read_options(device, type, options, &chosen));
    gpci_sort_job job = {.type = type, .value_bytes = chosen.value_bytes, .count = count};
    GPCI_TRY(gpci_enter(device, &outer));
    GPCI_TRY(gpci_leave(device, outer, measure_scratch(device, chosen.method, job, bytes)));
    *bytes += knot_bytes(chosen.method);
    return GPC_OK;
}

static gpci_sort_job job_of(const gpc_sorter *sorter, uint64_t count)
{
    return (gpci_sort_job){.type = sorter->type,
                           .value_bytes = sorter->options.value_bytes,
                           .count = count,
                           .seed = sorter->options.seed};
}

gpc_status gpc_sorter_method_for(const gpc_sorter *sorter, uint64_t count, gpc_sort_method *method)
{
    if (!sorter || !method)
        return GPC_ERR_ARGUMENT;
    gpci_sort_job job = job_of(sorter, count);
    bool learned = learns(sorter->handle.device, sorter->options.method, &job);
    *method = learned ? GPC_SORT_LEARNED : GPC_SORT_RADIX;
    return GPC_OK;
}

static gpc_status reserve(gpc_sorter *sorter, uint64_t count)
{
    gpci_handle *handle = &sorter->handle;
    uint64_t bytes = 0;
    GPCI_TRY(measure_scratch(handle->device, sorter->options.method, job_of(sorter, count), &bytes));
    GPCI_TRY(gpci_reserve(handle, &sorter->knots, knot_bytes(sorter->options.method), 0));
    /* The scratch holds nothing between calls, so the old and the new need not fit together. */
    if (bytes > sorter->scratch.bytes)
        gpci_release(handle, &sorter->scratch);
    return gpci_reserve(handle, &sorter->scratch, bytes, 0);
}

gpc_status gpc_sorter_reserve(gpc_sorter *sorter, uint64_t count, gpc_stream stream)
{
    if (!sorter)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin(&sorter->handle, stream));
    return gpci_end(&sorter->handle, reserve(sorter, count));
}

static gpc_status copy_model(gpc_sorter *sorter, const gpc_cdf *model)
{
    if (model && sorter->options.method != GPC_SORT_RADIX) {
        GPCI_TRY(gpci_reserve(&sorter->handle, &sorter->knots, KNOT_BYTES, 0));
        GPCI_TRY(gpci_cdf_quantiles(model, GPCI_CDF_QUANTILE_CODES, sorter->knots.data,
                                    GPCI_SORT_KNOTS, sorter->handle.stream));
    }
    sorter->has_model = model != NULL;
    return GPC_OK;
}

gpc_status gpc_sorter_set_model(gpc_sorter *sorter, const gpc_cdf *model, gpc_stream stream)
{
    if (!sorter || (model && (model->handle.device != sorter->handle.device ||
                              model->view.type != sorter->type)))
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin(&sorter->handle, stream));
    return gpci_end(&sorter->handle, copy_model(sorter, model));
}

static gpc_status fit_knots(gpc_sorter *sorter, const gpci_sort_job *job)
{
    gpci_fit_job fit = {.type = job->type,
                        .options = {.sample = GPCI_SORT_KNOTS, .seed = job->seed},
                        .keys = job->keys,
                        .count = job->count,
                        .knots = sorter->knots.data};
    return gpci_fit(&sorter->handle, &fit, &sorter->scratch);
}

static gpc_status sort_by_radix(gpc_sorter *sorter, const gpci_sort_job *job)
{
    gpci_handle *handle = &sorter->handle;
    gpci_radix_job radix = radix_job(job);
    bool keys_stay = job->keys == job->sorted_keys;
    bool values_stay = job->value_bytes > 0 && job->values == job->sorted_values;
    sorter->latest = GPC_SORT_RADIX;
    if (!keys_stay && !values_stay) {
        radix.keys_in = job->keys;
        radix.values_in = job->values;
        return gpci_radix_sort(handle, &radix, sorter->scratch.data, sorter->scratch.bytes);
    }
    if (!keys_stay)
        GPCI_TRY(gpci_copy(handle, job->sorted_keys, job->keys, job->count * radix.key_bytes));
    if (!values_stay)
        GPCI_TRY(gpci_copy(handle, job->sorted_values, job->values, job->count * job->value_bytes));
    return gpci_radix_sort_in_place(handle, &radix, sorter->scratch.data, sorter->scratch.bytes);
}

static gpc_status sort(gpc_sorter *sorter, gpci_sort_job *job)
{
    gpci_handle *handle = &sorter->handle;
    GPCI_TRY(handle->staging_status);
    GPCI_TRY(reserve(sorter, job->count));
    if (!learns(handle->device, sorter->options.method, job))
        return sort_by_radix(sorter, job);
    if (!sorter->has_model)
        GPCI_TRY(fit_knots(sorter, job));
    bool sorted = true;
    job->knots = sorter->knots.data;
    sorter->latest = GPC_SORT_LEARNED;
    GPCI_TRY(learned_sort(handle->device)->sort(handle, job, sorter->scratch.data, &sorted));
    job->keys = job->sorted_keys;
    job->values = job->sorted_values;
    return sorted ? GPC_OK : sort_by_radix(sorter, job);
}

gpc_status gpc_sort_pairs(gpc_sorter *sorter, const void *keys, const void *values, uint64_t count,
                          void *sorted_keys, void *sorted_values, gpc_stream stream)
{
    if (!sorter)
        return GPC_ERR_ARGUMENT;
    if (count == 0)
        return GPC_OK;
    gpci_sort_job job = job_of(sorter, count);
    if (!keys || !sorted_keys || (job.value_bytes > 0 && (!values || !sorted_values)))
        return GPC_ERR_ARGUMENT;
    gpci_handle *handle = &sorter->handle;
    GPCI_TRY(gpci_begin(handle, stream));
    job.keys = gpci_input(handle, keys, count, gpc_key_bytes(job.type));
    job.values = gpci_input(handle, values, count, job.value_bytes);
    job.sorted_keys = gpci_output(handle, sorted_keys, count, gpc_key_bytes(job.type));
    job.sorted_values = gpci_output(handle, sorted_values, count, job.value_bytes);
    return gpci_end(handle, sort(sorter, &job));
}

gpc_status gpc_sort_keys(gpc_sorter *sorter, const void *keys, uint64_t count, void *sorted_keys,
                         gpc_stream stream)
{
    return gpc_sort_pairs(sorter, keys, NULL, count, sorted_keys, NULL, stream);
}
