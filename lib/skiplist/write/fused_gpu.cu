/* The sequence of a write as one kernel, whose blocks form a cooperative group. Its steps read
 * nothing by way of the read-only cache, since earlier ones of the same launch may have written it.
 */
#include "core/roll_call.cuh"
#include "skiplist/gpu.cuh"

#include <gpucore/detail/crew_sort.h>

/* More operations or segments gain more from a second block on each multiprocessor than its
 * barriers lose. */
constexpr uint64_t MOST_FOR_ONE_BLOCK = 1 << 15;
/* An operation takes about as long as so many of the items that a roll call reckons in. */
constexpr unsigned ITEMS_AN_OPERATION = 16;

/* One block sums a few numbers. Otherwise each first sums its share. */
static __device__ __noinline__ void sum_together(uint64_t *totals, uint64_t count,
                                                 uint64_t *block_sums)
{
    const uint64_t share = gpci_max(gpci_divide_up(count, GPCI_BLOCKS), GPCI_SL_SUM_TILE);
    const uint64_t begin = GPCI_BLOCK * share, end = gpci_min(count, begin + share);
    const auto number = [&](uint64_t i) { return totals[i + 1]; };
    uint64_t before = 0;
    if (count > share) {
        before = sum_of<REBUILD_THREADS>(number, begin, end);
        if (threadIdx.x == 0 && begin < end)
            block_sums[GPCI_BLOCK] = before;
        GPCI_MEET();
        before = sum_of<REBUILD_THREADS>([&](uint64_t i) { return block_sums[i]; }, 0,
                                         begin < end ? GPCI_BLOCK : 0);
    }
    gpci::sum_through<REBUILD_THREADS>(
        number, [&](uint64_t i, uint64_t sum) { totals[i + 1] = sum; }, begin, end, before);
}

static __device__ __forceinline__ void next_counters(gpci_sl_writer *writer)
{
    gpci_sl_resident *resident = writer->resident;
    const uint32_t turn = (writer->turn + 1) % GPCI_SL_TURNS;
    __syncthreads();
    if (threadIdx.x == 0) {
        writer->turn = turn;
        writer->map.counters = resident->counters[turn].of;
    }
    if (GPCI_BLOCK == 0 && threadIdx.x < GPCI_SL_COUNTERS)
        resident->counters[(turn + 1) % GPCI_SL_TURNS].of[threadIdx.x] = 0;
    __syncthreads();
}

static __device__ __forceinline__ void read_counters(gpci_sl_writer *writer)
{
    GPCI_MEET();
    if (threadIdx.x < GPCI_SL_COUNTERS)
        writer->seen.of[threadIdx.x] = writer->map.counters[threadIdx.x];
    __syncthreads();
}

/* Only the first thread may touch the box, so its load must not be hoisted above that test. */
static __device__ __forceinline__ void report_state(gpci_sl_writer *writer)
{
    gpci_mailbox *volatile &box = writer->box;
    if (GPCI_BLOCK == 0 && threadIdx.x == 0 && box) {
        gpci_post(box, writer->state);
        box = nullptr;
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a name. */
#define FUSED_STEP(name, type)                                   \
    static __device__ __noinline__ void GPCI_W(name##_together)( \
        const gpci_sl_map &map, const gpci_sl_##type &type, uint64_t count)
#define THREAD_STEP(name, type)                    \
    __attribute__((unused)) FUSED_STEP(name, type) \
    {                                              \
        GPCI_EACH_THREAD (item, count)             \
            GPCI_W(name)(&map, &(type), item);     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define PART(name) static __device__ __noinline__ void GPCI_W(name)
#define CALL(name) GPCI_W(name)
#define STEP(name, argument, count) GPCI_W(name##_together)(writer->map, *(argument), count)
#define PASS(kind, count) GPCI_W(pass_together)<kind>(writer->map, writer->batch, count)
#define COUNTED(...)           \
    do {                       \
        next_counters(writer); \
        __VA_ARGS__;           \
        read_counters(writer); \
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
#define FILL(array, byte, count)      \
    GPCI_EACH_THREAD (element, count) \
    (array)[element] = (byte)
#define SUM(totals, count) sum_together(totals, count, writer->buffers.block_sums)
#define SORT_DRAINED(count) CALL(sort_pairs)(writer, writer->buffers.drained, GPCI_WIDTH / 8, count)
#define SORT_BATCH() GPCI_W(sort_items)(writer)
#define BUILD_INDEX()                                                  \
    GPCI_EACH_THREAD (item, gpci_index_items(&writer->map.list.index)) \
    gpci_build_index(&writer->map.list.index, item)
#define RUN_LOCKFREE() (void)0
#define REPORT_STATE() report_state(writer)

#define GPCI_WIDTH 32
#include "skiplist/write/fused.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/write/fused.cuh"
#undef GPCI_WIDTH

gpc_status gpci_sl_run_fused(gpci_handle *handle, gpci_sl_writer *writer)
{
    const bool is_large =
        gpci_max(writer->batch.arrays.count, writer->map.segments) > MOST_FOR_ONE_BLOCK;
    return gpci_launch_for_word(
        handle, &writer->resident->state, writer->map.list.is_fixed ? nullptr : &writer->state,
        [&](gpci_mailbox *box) {
            writer->box = box;
            return gpci_launch(handle, writer->map.width == 4 ? fused_kernel32 : fused_kernel64,
                               (is_large ? 2 : 1) * handle->device->multiprocessors,
                               REBUILD_THREADS, 0, *writer);
        });
}
