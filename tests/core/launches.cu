#include "core/launch.cuh"

static __global__ void use_shared()
{
}

extern "C" gpc_status launch_with_shared(gpci_handle *handle, size_t bytes)
{
    return gpci_launch(handle, use_shared, 1, 1, bytes);
}

extern "C" size_t shared_bytes_of_card(int ordinal)
{
    int bytes = 0;
    (void)cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal);
    return static_cast<size_t>(bytes);
}
