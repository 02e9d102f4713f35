/* The library's only instantiations of CUB's radix sort: each takes seconds to compile. */
#include "core/launch.cuh"
#include "core/radix.h"

#include <cub/device/device_radix_sort.cuh>
#include <gpucore/key_code.h>
#include <type_traits>

/* CUB holds -0 and +0 equal. Under these names it sorts floats by all their bits, at the same
 * speed: it turns keys into codes as it loads them. */
enum class FloatBits : uint32_t {};
enum class DoubleBits : uint64_t {};

template <class Word, gpc_key_type type> struct CodedTraits : cub::NumericTraits<Word> {
    static constexpr Word LOWEST_KEY = ~Word{0};
    static constexpr Word MAX_KEY = LOWEST_KEY >> 1;

    static __host__ __device__ Word TwiddleIn(Word bits)
    {
        return static_cast<Word>(gpc_key_encode(type, bits));
    }

    static __host__ __device__ Word TwiddleOut(Word code)
    {
        return static_cast<Word>(gpc_key_decode(type, code));
    }
};

template <> struct cub::NumericTraits<FloatBits> : CodedTraits<uint32_t, GPC_F32> {
};
template <> struct cub::NumericTraits<DoubleBits> : CodedTraits<uint64_t, GPC_F64> {
};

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

auto sort_for(const gpci_radix_job &job)
{
    switch (job.type) {
    case GPC_I32:
        return sort_for<int32_t>(job.value_bytes);
    case GPC_F32:
        return sort_for<FloatBits>(job.value_bytes);
    case GPC_I64:
        return sort_for<int64_t>(job.value_bytes);
    case GPC_F64:
        return sort_for<DoubleBits>(job.value_bytes);
    default:
        return job.key_bytes == 4 ? sort_for<uint32_t>(job.value_bytes)
                                  : sort_for<uint64_t>(job.value_bytes);
    }
}

} // namespace

gpc_status gpci_radix_sort_gpu(gpc_device *device, gpci_radix_job *job, void *scratch,
                               uint64_t *scratch_bytes, gpc_stream stream)
{
    size_t bytes = scratch ? *scratch_bytes : 0;
    gpci_forget_cuda_error();
    const cudaError_t error = sort_for(*job)(job, scratch, bytes, stream);
    if (!scratch)
        *scratch_bytes = bytes;
    return gpci_cuda_status(device, error);
}
