#include "sort/cub_types.cuh"

cudaError_t gpci::cub_sort32(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    return call_cub_typed<uint32_t, FloatBits>(call, scratch, bytes, stream);
}
