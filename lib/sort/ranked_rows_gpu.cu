/* The kernels of sort/ranked_rows.h. */
#include "sort/ranked_rows.cuh"
#include "sort/ranking.cuh"

using namespace gpci;

namespace
{

template <class Code>
__device__ __forceinline__ void write_place(const gpci_row_places &job, uint64_t row, unsigned rank,
                                            unsigned index, Code item)
{
    const auto count = static_cast<unsigned>(job.count);
    const unsigned place = rank - static_cast<unsigned>(job.first);
    if (place >= count)
        return;
    if (job.values.data && sizeof item == 8)
        reinterpret_cast<Code *>(job.values.data)[row * count + place] = item;
    else if (job.values.data)
        gpci_set_item(&job.values, row * count + place, item);
    if (job.indices.data)
        gpci_set_word(job.indices.data, job.indices.bytes, row * count + place, index);
}

template <class Code>
__global__ void __launch_bounds__(RowTiles::THREADS)
    rank_by_threads(const __grid_constant__ gpci_row_places job, const RowTiles tiles)
{
    __shared__ Code codes[RowTiles::MOST_ITEMS];
    const Reader<Code, true> reader = {job.items};
    Code items[RowTiles::EACH];
    const unsigned count = tiles.fetch(reader, items);
#pragma unroll
    for (unsigned i = 0; i < RowTiles::EACH; i++)
        codes[threadIdx.x + i * RowTiles::THREADS] = reader.code_of(items[i]);
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < RowTiles::EACH; i++) {
        const unsigned at = threadIdx.x + i * RowTiles::THREADS;
        if (at >= count)
            return;
        const unsigned row = tiles.row_of(at), start = row * tiles.length;
        write_place(job, tiles.first_row() + row, tiles.rank(codes + start, at - start), at - start,
                    items[i]);
    }
}

/* That is the most work, but the least wait. */
template <class Code>
__global__ void __launch_bounds__(RANK_THREADS)
    rank_by_warps(const __grid_constant__ gpci_row_places job, unsigned blocks_each)
{
    static_assert(GPCI_LONGEST_ROW_FOR_WARPS <= MOST_RANKED<Code>);
    constexpr unsigned EACH = MOST_RANKED<Code> / RANK_THREADS;
    const auto length = static_cast<unsigned>(job.row_length);
    const unsigned row = blockIdx.x / blocks_each;
    const unsigned index = blockIdx.x % blocks_each * RANK_WARPS + threadIdx.x / GPCI_WARP;
    const auto item =
        static_cast<Code>(gpci_item_at(&job.items, row * length + min(index, length - 1)));
    Code mine[EACH];
    Reader<Code, true>{job.items}.gather(mine, [&](unsigned i, uint64_t &position) {
        position = row * length + threadIdx.x + i * RANK_THREADS;
        return threadIdx.x + i * RANK_THREADS < length;
    });
    __shared__ Code codes[MOST_RANKED<Code>];
#pragma unroll
    for (unsigned i = 0; i < EACH; i++)
        codes[threadIdx.x + i * RANK_THREADS] = mine[i];
    __syncthreads();
    if (index >= length)
        return;
    const unsigned rank = warp_rank(codes, length, index);
    if (threadIdx.x % GPCI_WARP == 0)
        write_place(job, row, rank, index, item);
}

} // namespace

gpc_status gpci_rank_rows_gpu(gpci_handle *handle, const gpci_row_places *job)
{
    const uint64_t items = job->items.length, length = job->row_length;
    return with_code(job->items, [&](auto code) {
        using Code = decltype(code);
        if (length > GPCI_ALWAYS_RANKED_ROW && gpci_warps_rank(items, length)) {
            const auto each = static_cast<unsigned>(gpci_divide_up(length, RANK_WARPS));
            return gpci_launch(handle, rank_by_warps<Code>, items / length * each, RANK_THREADS, 0,
                               *job, each);
        }
        const RowTiles tiles(handle->device, items, length);
        return gpci_launch(handle, rank_by_threads<Code>, tiles.blocks(), RowTiles::THREADS, 0,
                           *job, tiles);
    });
}
