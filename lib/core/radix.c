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

gpc_status gpci_radix_sort(gpci_owner *owner, gpci_radix_job *job, void *scratch,
                           uint64_t scratch_bytes)
{
    if (job->count == 0)
        return GPC_OK;
    if (!scratch)
        return GPC_ERR_ARGUMENT;
    return dispatch(owner->device, job, scratch, &scratch_bytes, owner->stream);
}
