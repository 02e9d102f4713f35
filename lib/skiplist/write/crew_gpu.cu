/* The sequence of a write as one kernel, whose blocks form a crew. Its steps read nothing by way of
 * the read-only cache, since earlier ones of the same launch may have written it. */
#include "core/roll_call.cuh"
#include "skiplist/gpu.cuh"
#include "skiplist/sums.cuh"

#include <gpucore/detail/crew_sort.h>

/* More operations or segments gain more from a second block on each multiprocessor than its
 * barriers lose. */
constexpr uint64_t MOST_FOR_ONE_BLOCK = 1 << 15;
/* An operation takes about as long as so many of the items that a roll call reckons in. */
constexpr unsigned ITEMS_AN_OPERATION = 16;

/* One block sums a few numbers. Otherwise each first sums its share. */
static __device__ __noinline__ void sum_together(uint64_t *numbers, uint64_t count,
                                                 uint64_t *block_sums)
{
    using Sums = block_sums_of<REPAIR_THREADS>;
    const uint64_t share = gpci_max(gpci_divide_up(count, GPCI_BLOCKS), GPCI_SL_SUM_TILE);
    const uint64_t begin = GPCI_BLOCK * share, end = gpci_min(count, begin + share);
    const auto number = [&](uint64_t i) { return numbers[i]; };
    uint64_t before = 0;
    if (count > share) {
        before = Sums::total(number, begin, end);
        if (threadIdx.x == 0 && begin < end)
            block_sums[GPCI_BLOCK] = before;
        GPCI_MEET();
        before =
            Sums::total([&](uint64_t i) { return block_sums[i]; }, 0, begin < end ? GPCI_BLOCK : 0);
    }
    Sums::run(number, [&](uint64_t i, uint64_t sum) { numbers[i] = sum; }, begin, end, before);
}

static __device__ __forceinline__ void next_tally(gpci_sl_writer *writer)
{
    gpci_sl_resident *resident = writer->resident;
    const uint32_t turn = (writer->turn + 1) % GPCI_SL_TURNS;
    __syncthreads();
    if (threadIdx.x == 0) {
        writer->turn = turn;
        writer->map.tally = resident->tallies[turn];
    }
    if (GPCI_BLOCK == 0 && threadIdx.x < GPCI_SL_TALLY)
        resident->tallies[(turn + 1) % GPCI_SL_TURNS][threadIdx.x] = 0;
    __syncthreads();
}

static __device__ __forceinline__ void read_tally(gpci_sl_writer *writer)
{
    GPCI_MEET();
    if (threadIdx.x < GPCI_SL_TALLY)
        writer->seen[threadIdx.x] = writer->map.tally[threadIdx.x];
    __syncthreads();
}

#define PART(name) static __device__ __noinline__ void GPCI_W(name)
#define CALL(name) GPCI_W(name)
#define STEP(name, argument, count) GPCI_W(name##_together)(writer->map, *(argument), count)
#define COUNTED(...)        \
    do {                    \
        next_tally(writer); \
        __VA_ARGS__;        \
        read_tally(writer); \
    } while (0)
#define BY_ONE_BLOCK_IF(few, ...)                                      \
    do {                                                               \
        const unsigned all_ = GPCI_BLOCKS, blocks_ = (few) ? 1 : all_; \
        if (GPCI_BLOCK < blocks_) {                                    \
            GPCI_FOR_THE_BLOCK(gpci::roll::place().blocks = blocks_);  \
            __VA_ARGS__;                                               \
            GPCI_FOR_THE_BLOCK(gpci::roll::place().blocks = all_);     \
        }                                                              \
    } while (0)
/* The next step must not take or reset nodes, since other blocks may not have looked yet. */
#define COUNT_NODES()                       \
    GPCI_FOR_THE_BLOCK(writer->state.used = \
                           gpci_min(writer->map.list.control->used, writer->map.list.capacity))
#define FILL(array, byte, count)      \
    GPCI_EACH_THREAD (element, count) \
    (array)[element] = (byte)
#define SUM(numbers, count) sum_together(numbers, count, writer->buffers.block_sums)
#define SORT(pairs, bytes, count) GPCI_W(sort_together)(pairs, writer->buffers.spare, bytes, count)
#define SORT_BATCH() GPCI_W(sort_items)(writer)
#define BUILD_INDEX()                                                  \
    GPCI_EACH_THREAD (item, gpci_index_items(&writer->map.list.index)) \
    gpci_build_index(&writer->map.list.index, item)
#define RUN_LOCKFREE() (void)0

/* clang-format off */
#define GPCI_WIDTH 32
#include "skiplist/repair/merge.cuh"
#include "skiplist/write/crew.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/repair/merge.cuh"
#include "skiplist/write/crew.cuh"
#undef GPCI_WIDTH
/* clang-format on */
