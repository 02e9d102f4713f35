#include "config.h"

#include "common/device.h"

#include "common/message.h"
#include "common/text.h"

#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

gpc_device *device_open(device_choice choice, uint64_t threads)
{
    gpc_device_options options = {.struct_size = sizeof options,
                                  .kind = choice.kind,
                                  .ordinal = choice.ordinal,
                                  .threads = (unsigned)threads};
    gpc_device *device = NULL;
    gpc_status status = gpc_device_open(&options, &device);
#if HAVE_CUDA
    /* The programs' own kernels run on the current card. */
    if (status == GPC_OK && device_info(device).kind == GPC_DEVICE_GPU)
        device_require_cuda((int)cudaSetDevice(choice.ordinal), "choose the GPU");
#endif
    if (status == GPC_OK)
        return device;
    options.kind = GPC_DEVICE_AUTO;
    if (status == GPC_ERR_NO_DEVICE && gpc_device_open(&options, &device) == GPC_OK &&
        device_info(device).why_cpu)
        die("no usable GPU: %s; --device cpu runs without one", device_info(device).why_cpu);
    die("cannot open the device: %s", gpc_status_text(status));
}

gpc_device_info device_info(gpc_device *device)
{
    gpc_device_info info = {.struct_size = sizeof info};
    gpc_status status = gpc_device_describe(device, &info);
    if (status != GPC_OK)
        die("cannot query the device: %s",
            info.last_error ? info.last_error : gpc_status_text(status));
    return info;
}

void device_require(gpc_device *device, gpc_status status, const char *doing)
{
    if (status == GPC_OK)
        return;
    gpc_device_info info = device_info(device);
    if ((status == GPC_ERR_DEVICE_MEMORY || status == GPC_ERR_HOST_MEMORY) && info.refused_bytes)
        die("cannot %s: %s; %s more is needed", doing, gpc_status_text(status),
            text_bytes(info.refused_bytes).text);
    if (status == GPC_ERR_DEVICE && info.last_error)
        die("cannot %s: %s: %s", doing, gpc_status_text(status), info.last_error);
    die("cannot %s: %s", doing, gpc_status_text(status));
}

#if HAVE_CUDA
void device_require_cuda(int error, const char *doing)
{
    if (error != cudaSuccess)
        die("cannot %s: %s", doing, cudaGetErrorString((cudaError_t)error));
}
#endif

void *device_allocate(gpc_device *device, uint64_t count, size_t element_bytes)
{
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, element_bytes, &bytes))
        die("out of device memory: %s items of %zu bytes are needed", text_count(count).text,
            element_bytes);
    void *memory = NULL;
    device_require(device, gpc_device_allocate(device, bytes ? bytes : 1, &memory),
                   "allocate an array");
    return memory;
}
