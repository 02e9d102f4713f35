/* The items of each row up to a k-th whose value is known. A block for each tile counts the items
 * below that value and those equal to it. It then learns from all counts where its own go. */
#include "core/overlap.cuh"
#include "select/lanes.cuh"
#include "select/quantile.h"

using namespace gpci;

namespace
{

constexpr unsigned THREADS = 256, BATCH = 16, STRETCH = THREADS * BATCH;
constexpr uint64_t MOST_TILES = 1024; /* in all rows, unless those are more */

/* Lesser items in the upper half, and equal ones in the lower. */
using Counts = uint64_t;

struct Tiles {
    unsigned count; /* in a row */
    unsigned length;
    Counts *counts;
};

/* A bit for each of a thread's items in a stretch. */
struct Marks {
    unsigned below;
    unsigned equal;

    __device__ Counts counts() const
    {
        return Counts{gpci_popcount(below)} << 32 | gpci_popcount(equal);
    }
};

template <class Code> struct Tile {
    const gpci_locating &job;
    const Tiles &tiles;
    unsigned row = blockIdx.x / tiles.count;
    uint64_t start = row * job.rows.length;
    unsigned begin = blockIdx.x % tiles.count * tiles.length;
    unsigned end = static_cast<unsigned>(gpci_min(begin + tiles.length, job.rows.length));
    Reader<Code, true> reader = {job.rows.items};
    Code wanted = reader.code_of(static_cast<Code>(gpci_item_at(&job.values, row)));

    /* A warp's items are neighbours. */
    static __device__ unsigned index_of(unsigned stretch, unsigned i)
    {
        return stretch + (threadIdx.x / GPCI_WARP * BATCH + i) * GPCI_WARP +
               threadIdx.x % GPCI_WARP;
    }

    /* Places past the end may count as equal, but only after all items. */
    __device__ Marks mark(unsigned stretch) const
    {
        Code codes[BATCH];
        Marks marks = {};
        reader.read(start + index_of(stretch, 0), GPCI_WARP, start + end, codes);
#pragma unroll
        for (unsigned i = 0; i < BATCH; i++) {
            if (codes[i] < wanted)
                marks.below += 1U << i;
            if (codes[i] == wanted)
                marks.equal += 1U << i;
        }
        return marks;
    }

    /* The warp's first lesser item and its first equal one go to those places of the row's picks.
     */
    __device__ void write(unsigned stretch, Marks marks, Counts places,
                          const gpci_column &picks) const
    {
        const unsigned earlier = (1U << threadIdx.x % GPCI_WARP) - 1;
        const auto count = static_cast<unsigned>(job.rank + 1);
        auto next_below = static_cast<unsigned>(places >> 32);
        auto next_equal = static_cast<unsigned>(places);
        const unsigned wanted_marks = marks.below | (next_equal < count ? marks.equal : 0);
        for (unsigned left =
                 Lanes{}.fold(wanted_marks, [](unsigned a, unsigned b) { return a | b; });
             left; left &= left - 1) {
            const unsigned i = gpci_lowest_bit(left), index = index_of(stretch, i);
            const bool is_below = marks.below >> i & 1, is_equal = marks.equal >> i & 1;
            const unsigned below = __ballot_sync(GPCI_ALL_LANES, is_below);
            const unsigned equal = __ballot_sync(GPCI_ALL_LANES, is_equal);
            const unsigned place = is_below ? next_below + gpci_popcount(below & earlier)
                                            : next_equal + gpci_popcount(equal & earlier);
            if ((is_below || is_equal) && place < count) {
                const uint64_t pick = uint64_t{row} * count + place;
                gpci_set_item(&picks, pick, gpci_item_at(&job.rows.items, start + index));
                if (job.indices.data)
                    gpci_set_word(job.indices.data, job.indices.bytes, pick, index);
            }
            next_below += gpci_popcount(below);
            next_equal += gpci_popcount(equal);
        }
    }
};

using Sum = BlockSum<Counts, THREADS / GPCI_WARP>;

template <class Code>
__global__ void __launch_bounds__(THREADS)
    count_kernel(const __grid_constant__ gpci_locating job, const __grid_constant__ Tiles tiles)
{
    gpci_await_earlier();
    __shared__ Sum sum;
    const Tile<Code> tile = {job, tiles};
    Counts mine = 0, all = 0;
    for (unsigned stretch = tile.begin; stretch < tile.end; stretch += STRETCH)
        mine += tile.mark(stretch).counts();
    sum.before(mine, all);
    if (threadIdx.x == 0)
        tiles.counts[blockIdx.x] = all;
}

template <class Code>
__global__ void __launch_bounds__(THREADS)
    collect_kernel(const __grid_constant__ gpci_locating job, const __grid_constant__ Tiles tiles,
                   const __grid_constant__ gpci_column picks)
{
    gpci_await_earlier();
    __shared__ Sum sum;
    const Tile<Code> tile = {job, tiles};
    Counts mine = 0, places = 0;
    for (unsigned i = threadIdx.x; i < tiles.count; i += THREADS) {
        const unsigned other = tile.row * tiles.count + i;
        mine += (tiles.counts[other] >> 32) + (other < blockIdx.x ? tiles.counts[other] : 0);
    }
    sum.before(mine, places);
    if (tiles.counts[blockIdx.x] >> 32 == 0 && static_cast<unsigned>(places) > job.rank)
        return;
    for (unsigned stretch = tile.begin; stretch < tile.end; stretch += STRETCH) {
        const Marks marks = tile.mark(stretch);
        Counts all = 0;
        __syncthreads();
        const Counts before = __shfl_sync(GPCI_ALL_LANES, sum.before(marks.counts(), all), 0);
        tile.write(stretch, marks, places + before, picks);
        places += all;
    }
}

} // namespace

gpc_status gpci_collect_gpu(gpci_call *call, const gpci_locating *job, const gpci_column *picks)
{
    const gpci_rows &rows = job->rows;
    const uint64_t wanted = gpci_max(MOST_TILES / rows.count, 1);
    Tiles tiles = {};
    tiles.length = static_cast<unsigned>(gpci_divide_up(rows.length, wanted * STRETCH) * STRETCH);
    tiles.count = static_cast<unsigned>(gpci_divide_up(rows.length, tiles.length));
    const uint64_t blocks = rows.count * tiles.count;
    tiles.counts = static_cast<Counts *>(gpci_scratch(call, blocks, sizeof(Counts)));
    GPCI_TRY(call->status);
    GPCI_TRY(with_code(rows.items, [&](auto code) {
        using Code = decltype(code);
        GPCI_TRY(
            gpci_launch_early(&call->handle, count_kernel<Code>, blocks, THREADS, 0, *job, tiles));
        return gpci_launch_early(&call->handle, collect_kernel<Code>, blocks, THREADS, 0, *job,
                                 tiles, *picks);
    }));
    gpci_free_scratch(call, tiles.counts);
    return GPC_OK;
}
