#include "sort/cub_types.cuh"

cudaError_t gpci::cub_sort128(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    return call_cub_on<Wide>(call, scratch, bytes, stream);
}
