#include "core/radix.h"

static gpc_status dispatch(gpc_device *device, gpci_radix_job *job, void *scratch,
                           uint64_t *scratch_bytes, gpc_stream stream)
{
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU)
        return gpci_radix_sort_gpu(device, job, scratch, scratch_bytes, stream);
#endif
    (void)stream;
    gpci_radix_sort_cpu(device, job, scratch, scratch_bytes);
    return GPC_OK;
}

gpc_status gpci_radix_scratch(gpc_device *device, const gpci_radix_job *job, uint64_t *bytes)
{
    gpci_radix_job unsorted = *job;
    return dispatch(device, &unsorted, NULL, bytes, NULL);
}

gpc_status gpci_radix_sort(gpci_handle *handle, gpci_radix_job *job, void *scratch,
                           uint64_t scratch_bytes)
{
    if (job->count == 0)
        return GPC_OK;
    if (!scratch)
        return GPC_ERR_ARGUMENT;
    return dispatch(handle->device, job, scratch, &scratch_bytes, handle->stream);
}

/* The job with its second pair of buffers at the start of the layout. */
static gpci_radix_job with_second_pair(const gpci_radix_job *job, gpci_layout *layout)
{
    gpci_radix_job both = *job;
    both.keys_in = NULL;
    both.keys[1] = gpci_carve(layout, job->count * job->key_bytes);
    both.values[1] = gpci_carve(layout, job->count * job->value_bytes);
    return both;
}

gpc_status gpci_radix_in_place_scratch(gpc_device *device, const gpci_radix_job *job,
                                       uint64_t *bytes)
{
    gpci_layout layout = {NULL, 0};
    gpci_radix_job both = with_second_pair(job, &layout);
    GPCI_TRY(gpci_radix_scratch(device, &both, bytes));
    *bytes += layout.bytes;
    return GPC_OK;
}

gpc_status gpci_radix_sort_in_place(gpci_handle *handle, const gpci_radix_job *job, void *scratch,
                                    uint64_t scratch_bytes)
{
    gpci_layout layout = {scratch, 0};
    gpci_radix_job both = with_second_pair(job, &layout);
    GPCI_TRY(gpci_radix_sort(handle, &both, gpci_carve(&layout, 0), scratch_bytes - layout.bytes));
    if (both.keys[0] == job->keys[0])
        return GPC_OK;
    GPCI_TRY(gpci_copy(handle, job->keys[0], both.keys[0], job->count * job->key_bytes));
    return gpci_copy(handle, job->values[0], both.values[0], job->count * job->value_bytes);
}
