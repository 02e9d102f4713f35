#include "view_kernel.h"

#include <gpucore/cdf.cuh>

template <class Key>
static __global__ void predict(gpc_cdf_view view, const void *keys, uint64_t range,
                               uint64_t *offsets)
{
    offsets[blockIdx.x] =
        gpc_cdf_view_predict(view, static_cast<const Key *>(keys)[blockIdx.x], range);
}

bool launch_predictions(gpc_cdf_view view, gpc_key_type type, const void *keys, unsigned count,
                        uint64_t range, uint64_t *offsets)
{
    const decltype(&predict<float>) kernels[] = {predict<uint32_t>, predict<int32_t>,
                                                 predict<float>,    predict<uint64_t>,
                                                 predict<int64_t>,  predict<double>};
    kernels[type - GPC_U32]<<<count, 1>>>(view, keys, range, offsets);
    return cudaGetLastError() == cudaSuccess;
}
