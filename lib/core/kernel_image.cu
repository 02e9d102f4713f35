/* Tells whether this build has code that the current card can run. */
#include "core/device.h"

static __global__ void nothing()
{
}

int gpci_try_kernel_image(unsigned *architecture)
{
    cudaFuncAttributes attributes = {};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, nothing);
    *architecture = static_cast<unsigned>(attributes.ptxVersion);
    return error;
}
