#include "view_kernel.h"

#include <gpucore/search.cuh>

template <class Key>
static __global__ void search(gpc_search_view view, const void *keys, uint64_t count,
                              gpc_bound bound, uint64_t *ranks)
{
    for (uint64_t i = threadIdx.x; i < count; i += blockDim.x)
        ranks[i] = gpc_search_view_bound(view, static_cast<const Key *>(keys)[i], bound);
}

int search_in_kernel(gpc_search_view view, const void *keys, size_t key_bytes, uint64_t count,
                     gpc_bound bound, uint64_t *ranks)
{
    (key_bytes == 4 ? search<uint32_t> : search<uint64_t>)<<<1, 500>>>(view, keys, count, bound,
                                                                       ranks);
    return cudaGetLastError();
}
