/* Many bare 32-bit floats, which CUB sorts a tenth faster as floats than by their bits. It leaves
 * the two zeros mixed, so they are counted and written anew. */
#include "sort/cub_types.cuh"

namespace
{

constexpr unsigned THREADS = 256;
constexpr unsigned BLOCKS = 512;
constexpr uint32_t SIGN = 1U << 31;

struct Zeros {
    uint32_t *keys;
    uint32_t count;
    uint32_t leading;     /* the sign that comes first */
    uint32_t *in_leading; /* how many have it */

    /* The first place of a key that is not `before`. A block tries THREADS places a step. */
    template <class Test> __device__ uint64_t first_not(Test before) const
    {
        uint64_t place = 0;
        for (uint64_t step = (uint64_t{1} << 32) / THREADS; step > 0; step /= THREADS) {
            const uint64_t last = place + (threadIdx.x + 1) * step - 1;
            place += step * __syncthreads_count(last < count && before(keys[last]));
        }
        return place;
    }

    /* Calls visit(key, its index among the zeros) for this thread's share of them. */
    template <class Visit> __device__ void for_each(Visit visit) const
    {
        const uint64_t begin =
            first_not([&](uint32_t key) { return (key & SIGN) == leading && key != leading; });
        for (uint64_t i = gpci_thread_index(); begin + i < count && keys[begin + i] << 1 == 0;
             i += uint64_t{BLOCKS} * THREADS)
            visit(keys[begin + i], i);
    }
};

__global__ __launch_bounds__(THREADS) void count_zeros(Zeros zeros)
{
    uint32_t mine = 0;
    zeros.for_each([&](uint32_t key, uint64_t) { mine += key == zeros.leading; });
    if (mine)
        atomicAdd(zeros.in_leading, mine);
}

__global__ __launch_bounds__(THREADS) void write_zeros(Zeros zeros)
{
    const uint32_t in_leading = *zeros.in_leading;
    zeros.for_each(
        [&](uint32_t &key, uint64_t i) { key = zeros.leading ^ (i < in_leading ? 0 : SIGN); });
}

} // namespace

cudaError_t gpci::cub_sort_floats(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream)
{
    auto *sort = call.descending ? call_cub<float, NoValue, uint32_t, true>
                                 : call_cub<float, NoValue, uint32_t, false>;
    cudaError_t error = sort(call, scratch, bytes, stream);
    if (error != cudaSuccess || !scratch)
        return error;
    const Zeros zeros = {static_cast<uint32_t *>((call.overwrites ? call.from : call.to).keys),
                         static_cast<uint32_t>(call.count), call.descending ? 0 : SIGN,
                         static_cast<uint32_t *>(scratch)};
    error = cudaMemsetAsync(zeros.in_leading, 0, sizeof *zeros.in_leading, stream);
    if (error != cudaSuccess)
        return error;
    count_zeros<<<BLOCKS, THREADS, 0, stream>>>(zeros);
    write_zeros<<<BLOCKS, THREADS, 0, stream>>>(zeros);
    return cudaGetLastError();
}
