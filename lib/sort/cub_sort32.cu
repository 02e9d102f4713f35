#include "sort/cub_types.cuh"

/* From here, CUB's speed on floats pays for the mending of their zeros. */
constexpr uint64_t MANY_FLOATS = 1 << 23;

cudaError_t gpci::cub_sort32(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    if (call.type == GPC_F32 && call.widths.value == 0 && call.count >= MANY_FLOATS)
        return cub_sort_floats(call, scratch, bytes, stream);
    return call_cub_typed<uint32_t, FloatBits>(call, scratch, bytes, stream);
}
