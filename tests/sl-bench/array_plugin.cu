/* A plug-in on the GPU: a sorted array of distinct u64 keys, which offers finds. */
#include <gpucore/engine.h>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

namespace
{

struct engine {
    cudaStream_t stream;
    thrust::device_vector<uint64_t> keys, values;
};

__global__ void find(gpc_engine_batch batch, const uint64_t *keys, const uint64_t *values,
                     uint64_t size)
{
    const uint64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= batch.count)
        return;
    const uint64_t key = gpc_word_get(batch.keys, sizeof key, i);
    const uint64_t *at = thrust::lower_bound(thrust::seq, keys, keys + size, key);
    batch.hits[i] = at < keys + size && *at == key;
    if (batch.hits[i])
        gpc_word_set(batch.result_values, sizeof key, i, values[at - keys]);
}

gpc_status load(void *map, const void *keys, const void *values, uint64_t count)
{
    auto &e = *static_cast<engine *>(map);
    const auto first_key = thrust::device_pointer_cast(static_cast<const uint64_t *>(keys));
    const auto first_value = thrust::device_pointer_cast(static_cast<const uint64_t *>(values));
    e.keys.assign(first_key, first_key + static_cast<int64_t>(count));
    e.values.assign(first_value, first_value + static_cast<int64_t>(count));
    thrust::sort_by_key(e.keys.begin(), e.keys.end(), e.values.begin());
    return GPC_OK;
}

gpc_status apply(void *map, const gpc_engine_batch *batch)
{
    const auto &e = *static_cast<engine *>(map);
    find<<<static_cast<unsigned>(batch->count / 128 + 1), 128, 0, e.stream>>>(
        *batch, e.keys.data().get(), e.values.data().get(), e.keys.size());
    return cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE;
}

} // namespace

const gpc_engine *gpc_engine_entry(void)
{
    static gpc_engine table = {};
    table.version = GPC_ENGINE_VERSION;
    table.name = "sorted";
    table.on_gpu = 1;
    table.kinds = 1 << GPC_OP_FIND;
    table.create = [](const gpc_engine_setup *setup, void **map) {
        *map = new engine{setup->stream, {}, {}};
        return GPC_OK;
    };
    table.destroy = [](void *map) { delete static_cast<engine *>(map); };
    table.size = [](void *map) -> uint64_t { return static_cast<engine *>(map)->keys.size(); };
    table.load = load;
    table.apply = apply;
    return &table;
}
