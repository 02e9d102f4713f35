/* All rounds of merging in one launch, which ends at once if there are no chunks. A task makes one
 * chunk's worth of a round's result. Tasks are drawn in order, and each waits only for those of
 * earlier rounds, so the blocks need not all run at once. */
#include "sort/chunks.cuh"
#include "sort/merge.cuh"

#include <gpucore/detail/atomics.h>

using namespace gpci;

namespace
{

constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 5;

template <class It>
__device__ void merge_chunk(gpci_pairs from, Outlet to, Chunk chunk, uint64_t run, uint32_t tile)
{
    using Key = typename It::Key;
    const uint64_t before = chunk.offset & ~(2 * run - 1);
    const uint64_t count = gpci_min(2 * run, chunk.count - before);
    const uint64_t upper_count = gpci_min(run, count);
    const uint64_t start = chunk.target + before;
    const auto *keys = static_cast<const Key *>(from.keys) + start;
    const auto *values = static_cast<const typename It::Value *>(from.values) + start;
    const MergeInputs<It> in = {keys,        keys + upper_count,  values,     values + upper_count,
                                upper_count, count - upper_count, from.coding};
    const uint64_t end = gpci_min(chunk.offset - before + tile, count);
    for (uint64_t first = chunk.offset - before; first < end; first += MERGE_WINDOW<Key>)
        merge_window(in, first, static_cast<unsigned>(gpci_min(MERGE_WINDOW<Key>, end - first)),
                     [&](uint64_t index, It item) { store(to, start + index, item); });
}

template <class It>
__global__ __launch_bounds__(MERGE_THREADS) void merge_rounds(Outlet output, gpci_pairs room,
                                                              gpci_pairs spare, uint32_t tile,
                                                              Agenda *agenda, const Chunk *chunks)
{
    gpci_await_earlier();
    __shared__ uint32_t drawn;
    const uint32_t count = agenda->chunks;
    const uint32_t tasks = count * agenda->rounds;
    while (blockIdx.x < count) {
        if (threadIdx.x == 0) {
            drawn = atomicAdd(&agenda->merges_begun, 1);
            while (drawn < tasks &&
                   GPCI_LOAD(&agenda->merges_ended, ACQUIRE) < drawn / count * count)
                gpci_back_off(2);
        }
        __syncthreads();
        if (drawn >= tasks)
            return;
        const unsigned round = drawn / count;
        const Chunk chunk = chunks[drawn % count];
        const unsigned rounds = rounds_for(chunk.count, tile);
        if (round < rounds)
            merge_chunk<It>(round % 2 ? spare : room,
                            round + 1 == rounds ? output : Outlet{round % 2 ? room : spare, false},
                            chunk, uint64_t{tile} << round, tile);
        __syncthreads();
        if (threadIdx.x == 0)
            GPCI_FETCH_ADD(&agenda->merges_ended, 1, RELEASE);
    }
}

} // namespace

gpc_status gpci::merge_chunks(gpci_handle *handle, const gpci_sort_job &job, gpci_pairs room,
                              gpci_pairs spare, uint32_t tile, Agenda *agenda, const Chunk *chunks)
{
    const uint64_t blocks = gpci_min(most_chunks(job.count, tile),
                                     BLOCKS_PER_MULTIPROCESSOR * handle->device->multiprocessors);
    return with_item<true>(job.widths, [&](auto item) {
        return gpci_launch_early(handle, merge_rounds<decltype(item)>, blocks, MERGE_THREADS, 0,
                                 outlet_of(job), room, spare, tile, agenda, chunks);
    });
}
