#include "sort/cub_types.cuh"

cudaError_t gpci::cub_sort64(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    return call_cub_typed<uint64_t, DoubleBits>(call, scratch, bytes, stream);
}
