/* Tells whether this build has code that the current card can run. */
#include "core/device.h"

static __global__ void nothing()
{
}

int gpci_try_kernel_image(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, nothing);
}
