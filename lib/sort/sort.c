/* The choice of a method. */
#include "sort/methods.h"

typedef enum method { SERIAL, SMALL, LEARNED, SEGMENTS, RADIX } method;

enum {
    /* On an H100. The small sort takes quadratic work, but only two launches. */
    MOST_SMALL = 1 << 17,
    /* With keys this narrow, the radix sort makes no more passes than the learned one. */
    MOST_RADIX_BITS = 24,
    /* On a Xeon. A shorter input does not pay for the sample and for waking the threads. */
    LEAST_THREADED = 1 << 15,
    /* Below this, insertion beats the radix sort's passes over its 256 digits. */
    LEAST_RADIX = 48
};

static method choose_on_gpu(const gpci_sort_job *job)
{
    if (job->count <= MOST_SMALL)
        return SMALL;
    return job->bits && job->bits <= MOST_RADIX_BITS && !job->live ? RADIX : LEARNED;
}

static method choose_on_cpu(const gpc_device *device, const gpci_sort_job *job)
{
    const bool pairs = job->widths.value > 0;
    if (pairs && job->count >= LEAST_RADIX && (job->bits ? job->bits : 8 * job->widths.key) <= 32)
        return RADIX;
    return job->count < LEAST_THREADED || (!pairs && device->threads == 1) ? SERIAL : LEARNED;
}

static method choose(const gpc_device *device, const gpci_sort_job *job)
{
    const bool gpu = device->kind == GPC_DEVICE_GPU;
    if (job->segments.count > 0)
        return SEGMENTS;
    /* CUB takes its count from the host. */
    if (job->count > GPC_SORT_MAX_BATCH || (job->method == GPC_SORT_RADIX && !(gpu && job->live)))
        return RADIX;
    if (job->method == GPC_SORT_LEARNED)
        return LEARNED;
    return gpu ? choose_on_gpu(job) : choose_on_cpu(device, job);
}

const char *gpci_sort_method_name(const gpc_device *device, const gpci_sort_job *job)
{
    static const char *const names[] = {[SERIAL] = "serial",
                                        [SMALL] = "merge",
                                        [LEARNED] = "learned",
                                        [SEGMENTS] = "segments",
                                        [RADIX] = "radix"};
    return names[choose(device, job)];
}

bool gpci_sort_learns(const gpc_device *device, const gpci_sort_job *job)
{
    return choose(device, job) == LEARNED;
}

gpc_status gpci_sort_scratch(gpc_device *device, const gpci_sort_job *job, bool has_spare,
                             uint64_t *bytes)
{
    gpci_layout layout = {NULL, 0};
    if (job->count > GPCI_MAX_BYTES / (2 * sizeof(uint64_t)))
        return GPC_ERR_LIMIT;
    gpci_carve_pairs(&layout, job->widths, has_spare ? 0 : job->count);
    const uint64_t count = gpci_min(job->count, GPC_SORT_MAX_BATCH);
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU) {
        *bytes = 0;
        if (job->method == GPC_SORT_RADIX || job->bits || count < job->count)
            GPCI_TRY(gpci_sort_radix_bytes_gpu(device, job, has_spare, bytes));
        gpci_carve(&layout, gpci_max(gpci_sort_learned_bytes_gpu(device, job->widths, count),
                                     gpci_sort_segments_bytes_gpu(device, job->widths, count)));
        *bytes = gpci_max(*bytes, layout.bytes);
        return GPC_OK;
    }
#endif
    gpci_carve(&layout, gpci_sort_table_bytes_cpu(device, count));
    *bytes = layout.bytes;
    return GPC_OK;
}

gpc_status gpci_sort(gpci_handle *handle, const gpci_sort_job *job, gpci_sort_space space)
{
    static gpci_sort_method *const methods[2][RADIX + 1] = {
        [false] = {[SERIAL] = gpci_sort_serial_cpu,
                   [LEARNED] = gpci_sort_learned_cpu,
                   [SEGMENTS] = gpci_sort_segments_cpu,
                   [RADIX] = gpci_sort_radix_cpu},
#if HAVE_CUDA
        [true] = {[SMALL] = gpci_sort_small_gpu,
                  [LEARNED] = gpci_sort_learned_gpu,
                  [SEGMENTS] = gpci_sort_segments_gpu}
#endif
    };
    const bool gpu = handle->device->kind == GPC_DEVICE_GPU;
    gpci_sort_job known = *job;
    if (!gpu)
        known.count = gpci_live_count(job->count, job->live);
    if (known.count == 0)
        return GPC_OK;
    const method chosen = choose(handle->device, &known);
    if (gpu && chosen == RADIX)
        return GPCI_ON_GPU(gpci_sort_radix_gpu(handle, job, space));
    gpci_layout layout = {space.scratch, 0};
    if (!space.spare.keys)
        space.spare = gpci_carve_pairs(&layout, job->widths, job->count);
    return methods[gpu][chosen](handle, &known, space.spare, gpci_carve(&layout, 0));
}

gpc_status gpci_recode(gpci_handle *handle, gpci_widths widths, gpci_sort_input from, gpci_pairs to,
                       uint64_t count)
{
    if (handle->device->kind == GPC_DEVICE_GPU)
        return GPCI_ON_GPU(gpci_recode_gpu(handle, widths, from, to, count));
    gpci_recode_cpu(handle->device, widths, from, to, count);
    return GPC_OK;
}
