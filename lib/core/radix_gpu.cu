/* The library's only instantiations of CUB's radix sort: each takes seconds to compile. */
#include "core/radix.h"

#include <cub/device/device_radix_sort.cuh>
#include <type_traits>

namespace
{

template <class Key, class Value>
cudaError_t sort(gpci_radix_job *job, void *scratch, size_t &bytes, cudaStream_t stream)
{
    using Radix = cub::DeviceRadixSort;
    constexpr bool pairs = !std::is_same_v<Value, cub::NullType>;
    const int begin = static_cast<int>(job->begin_bit);
    const int end = static_cast<int>(job->end_bit);
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(job->keys[0]), static_cast<Key *>(job->keys[1]));
    cub::DoubleBuffer<Value> values(static_cast<Value *>(job->values[0]),
                                    static_cast<Value *>(job->values[1]));
    if (const auto *keys_in = static_cast<const Key *>(job->keys_in)) {
        if constexpr (pairs)
            return Radix::SortPairs(scratch, bytes, keys_in, keys.Current(),
                                    static_cast<const Value *>(job->values_in), values.Current(),
                                    job->count, begin, end, stream);
        else
            return Radix::SortKeys(scratch, bytes, keys_in, keys.Current(), job->count, begin, end,
                                   stream);
    }
    cudaError_t error = cudaSuccess;
    if constexpr (pairs)
        error = Radix::SortPairs(scratch, bytes, keys, values, job->count, begin, end, stream);
    else
        error = Radix::SortKeys(scratch, bytes, keys, job->count, begin, end, stream);
    job->keys[0] = keys.Current();
    job->keys[1] = keys.Alternate();
    job->values[0] = values.Current();
    job->values[1] = values.Alternate();
    return error;
}

template <class Key> auto sort_for(unsigned value_bytes)
{
    if (value_bytes == 0)
        return sort<Key, cub::NullType>;
    return value_bytes == 4 ? sort<Key, uint32_t> : sort<Key, uint64_t>;
}

} // namespace

gpc_status gpci_radix_sort_gpu(gpc_device *device, gpci_radix_job *job, void *scratch,
                               uint64_t *scratch_bytes, gpc_stream stream)
{
    auto run = job->key_bytes == 4 ? sort_for<uint32_t>(job->value_bytes)
                                   : sort_for<uint64_t>(job->value_bytes);
    size_t bytes = scratch ? *scratch_bytes : 0;
    const cudaError_t error = run(job, scratch, bytes, stream);
    if (!scratch)
        *scratch_bytes = bytes;
    return gpci_cuda_status(device, error);
}
