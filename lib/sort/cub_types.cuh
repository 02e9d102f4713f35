/* From a CubSort to the instantiation of CUB that serves it. */
#ifndef GPCI_SORT_CUB_TYPES_CUH
#define GPCI_SORT_CUB_TYPES_CUH

#include "sort/cub_sort.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <gpucore/key_code.h>

/* CUB holds -0 and +0 equal. Under these names it sorts floats by all their bits: it turns keys
 * into codes as it loads them. */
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

namespace gpci
{

template <class Key, class Value, class Count, bool DESCENDING>
static cudaError_t call_cub(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    const auto sort = [&](auto &&...arrays) {
        using Radix = cub::DeviceRadixSort;
        constexpr bool pairs = !std::is_same_v<Value, NoValue>;
        const auto count = static_cast<Count>(call.count);
        const auto bits = static_cast<int>(call.bits);
        if constexpr (pairs && DESCENDING)
            return Radix::SortPairsDescending(scratch, bytes, arrays..., count, 0, bits, stream);
        else if constexpr (pairs)
            return Radix::SortPairs(scratch, bytes, arrays..., count, 0, bits, stream);
        else if constexpr (DESCENDING)
            return Radix::SortKeysDescending(scratch, bytes, arrays..., count, 0, bits, stream);
        else
            return Radix::SortKeys(scratch, bytes, arrays..., count, 0, bits, stream);
    };
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(call.from.keys),
                                static_cast<Key *>(call.to.keys));
    cub::DoubleBuffer<Value> values(static_cast<Value *>(call.from.values),
                                    static_cast<Value *>(call.to.values));
    const Key *keys_in = keys.Current();
    cudaError_t error = cudaSuccess;
    if constexpr (std::is_same_v<Value, NoValue>)
        error = call.overwrites ? sort(keys) : sort(keys_in, keys.Alternate());
    else
        error = call.overwrites
                    ? sort(keys, values)
                    : sort(keys_in, keys.Alternate(), static_cast<const Value *>(values.Current()),
                           values.Alternate());
    if (keys.selector != 0)
        std::swap(call.from, call.to);
    return error;
}

/* A count of 32 bits lets CUB take larger tiles, which are faster, except where they cost it a
 * resident block: on an H100, bare unsigned 32-bit keys lose 14% by it. */
template <class Key, class Count = uint32_t, bool DESCENDING = false>
static cudaError_t call_cub_on(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    return with_value<Key>(call.widths.value, [&](auto item) {
        using It = decltype(item);
        using Best =
            std::conditional_t<std::is_same_v<Key, uint32_t> && !It::PAIR, uint64_t, Count>;
        return call_cub<Key, typename It::Value, Best, DESCENDING>(call, scratch, bytes, stream);
    });
}

template <class Unsigned, class Real>
static cudaError_t call_cub_typed(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    const auto in_order = [&](auto key) {
        using Key = decltype(key);
        return (call.descending ? call_cub_on<Key, uint32_t, true>
                                : call_cub_on<Key>)(call, scratch, bytes, stream);
    };
    if (call.count > UINT32_MAX)
        return call_cub_on<Unsigned, uint64_t>(call, scratch, bytes, stream);
    if (call.type == GPC_F32 || call.type == GPC_F64)
        return in_order(Real{});
    return call.type == GPC_I32 || call.type == GPC_I64 ? in_order(std::make_signed_t<Unsigned>{})
                                                        : in_order(Unsigned{});
}

} // namespace gpci

#endif
