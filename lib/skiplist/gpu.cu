/* The skip list's primitives on a GPU. */
#include "skiplist/gpu.cuh"
#include "skiplist/sums.cuh"

/* On an H100, a longer write gains more from kernels of its own than it loses by their launches. */
constexpr uint64_t MOST_FOR_A_CREW = 1 << 18;

constexpr unsigned SUM_THREADS = 256;
using tile_sums = block_sums_of<SUM_THREADS>;
/* Each of these reads all segments before its own, so their number bounds the work. */
constexpr unsigned MOST_RANKING_BLOCKS = 64;

/* The sums within each tile. The first, which is 0, gives way to the tile's total. */
static __global__ __launch_bounds__(SUM_THREADS) void sum_tiles(uint64_t *numbers, uint64_t count)
{
    const uint64_t begin = blockIdx.x * tile_sums::TILE;
    const uint64_t total = tile_sums::run([&](uint64_t i) { return numbers[i]; },
                                          [&](uint64_t i, uint64_t sum) { numbers[i] = sum; },
                                          begin, gpci_min(count, begin + tile_sums::TILE), 0);
    if (threadIdx.x == 0 && gridDim.x > 1)
        numbers[begin] = total;
}

static __global__ __launch_bounds__(SUM_THREADS) void sum_totals(uint64_t *numbers, uint64_t tiles)
{
    tile_sums::run([&](uint64_t i) { return numbers[i * tile_sums::TILE]; },
                   [&](uint64_t i, uint64_t sum) { numbers[i * tile_sums::TILE] = sum; }, 0, tiles,
                   0);
}

static __global__ __launch_bounds__(SUM_THREADS) void add_totals(uint64_t *numbers, uint64_t count)
{
    const uint64_t i = gpci_thread_index();
    if (i < count && i % tile_sums::TILE > 0)
        numbers[i] += numbers[i - i % tile_sums::TILE];
}

static gpc_status sum(gpci_handle *handle, uint64_t *numbers, uint64_t count)
{
    const uint64_t tiles = gpci_divide_up(count, tile_sums::TILE);
    GPCI_TRY(gpci_launch(handle, sum_tiles, tiles, SUM_THREADS, 0, numbers, count));
    if (tiles < 2)
        return GPC_OK;
    GPCI_TRY(gpci_launch(handle, sum_totals, 1, SUM_THREADS, 0, numbers, tiles));
    return gpci_launch(handle, add_totals, gpci_divide_up(count, SUM_THREADS), SUM_THREADS, 0,
                       numbers, count);
}

/* Each block adds up all segments before its share, so no partial sum is ever stored. */
static __global__ __launch_bounds__(4 * SUM_THREADS) void sum_ranks(const uint64_t *census,
                                                                    uint64_t *ranks, uint64_t count)
{
    using Sums = block_sums_of<4 * SUM_THREADS>;
    const uint64_t share = gpci_divide_up(count, gridDim.x);
    const uint64_t begin = gpci_min(count, blockIdx.x * share);
    const auto pairs = [&](uint64_t i) {
        return i + 1 < count ? census[i] % GPCI_SL_ONE_EMPTIED : 0;
    };
    Sums::run(
        pairs, [&](uint64_t i, uint64_t sum) { ranks[i] = sum; }, begin,
        gpci_min(count, begin + share), Sums::total(pairs, 0, begin));
}

static gpc_status rank_segments(gpci_handle *handle, const gpci_sl_map *map)
{
    const uint64_t count = map->segments + 1;
    return gpci_launch(handle, sum_ranks,
                       gpci_min(gpci_divide_up(count, tile_sums::TILE), MOST_RANKING_BLOCKS),
                       4 * SUM_THREADS, 0, map->census, map->ranks, count);
}

static __global__ void post_tally(gpci_sl_control *control, gpci_mailbox *box)
{
    const gpci_sl_control seen = *control;
    memset(control->tally, 0, sizeof control->tally);
    gpci_sl_post(box, &seen);
}

static gpc_status take_tally(gpci_handle *handle, gpci_sl_control *control, gpci_sl_control *seen)
{
    constexpr size_t bytes = offsetof(gpci_sl_control, room);
    static_assert(bytes == gpci_mailbox::ROOM);
    if (gpci_mailbox *box = gpci_take_mailbox(handle->device))
        return gpci_collect_mail(handle->device,
                                 gpci_launch(handle, post_tally, 1, 1, 0, control, box), seen,
                                 bytes, handle->stream);
    GPCI_TRY(gpci_read_back(handle, seen, control, bytes));
    return gpci_fill(handle, control->tally, 0, sizeof control->tally);
}

template <auto KERNEL, class Argument>
static gpc_status launch(gpci_handle *handle, const gpci_sl_map *map, const Argument *argument,
                         uint64_t count)
{
    return gpci_launch(handle, KERNEL, gpci_divide_up(count, THREADS), THREADS, 0, *map, *argument,
                       count);
}

#define PLAIN_KERNEL(name, type)                              \
    KERNEL(name, type, 1)                                     \
    {                                                         \
        if (gpci_thread_index() < count)                      \
            GPCI_W(name)(&map, &(type), gpci_thread_index()); \
    }
#define PLAIN_ROW(name, type) .name = launch<GPCI_W(name##_kernel)>,
#define TUNED_ROW(name, type) .name = GPCI_W(gpci_sl_##name##_gpu),

/* clang-format off */
#define GPCI_WIDTH 32
#include "skiplist/repair/merge.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/repair/merge.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
/* clang-format on */

const gpci_sl_backend gpci_sl_gpu = {.width32 = &primitives32,
                                     .width64 = &primitives64,
                                     .sum = sum,
                                     .rank_segments = rank_segments,
                                     .take_tally = take_tally,
                                     .merge_ratio = MERGE_RATIO,
                                     .least_hot_batch = GPCI_SL_LEAST_HOT_BATCH,
                                     .most_for_a_crew = MOST_FOR_A_CREW};
