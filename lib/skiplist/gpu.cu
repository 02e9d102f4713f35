/* The skip list's steps on a GPU, each as a launch of its own. */
#include "skiplist/gpu.cuh"

constexpr unsigned RANKING_THREADS = 1024;
/* Each of these reads all segments before its own, so their number bounds the work. */
constexpr unsigned MOST_RANKING_BLOCKS = 64;
/* For each multiprocessor, of blocks that stride over a step's items. */
constexpr unsigned MANY_BLOCKS = 128, SOME_BLOCKS = 20;

/* Each block adds up all segments before its share, so no partial sum is ever stored. */
KERNEL(RANKING_THREADS, 1) sum_ranks(const uint64_t *counts, uint64_t *ranks, uint64_t segments)
{
    const uint64_t share = gpci_divide_up(segments, gridDim.x);
    const uint64_t begin = gpci_min(segments, blockIdx.x * share);
    const auto pairs = [&](uint64_t i) { return counts[i] % GPCI_SL_ONE_EMPTIED; };
    if (gpci_thread_index() == 0)
        ranks[0] = 0;
    gpci::sum_through<RANKING_THREADS>(
        pairs, [&](uint64_t i, uint64_t sum) { ranks[i + 1] = sum; }, begin,
        gpci_min(segments, begin + share), sum_of<RANKING_THREADS>(pairs, 0, begin));
}

static gpc_status rank_segments(gpci_handle *handle, const gpci_sl_map *map)
{
    const uint64_t blocks = gpci_divide_up(map->segments, 2 * RANKING_THREADS);
    return gpci_launch(handle, sum_ranks, gpci_min(blocks, MOST_RANKING_BLOCKS), RANKING_THREADS, 0,
                       map->counts, map->ranks, map->segments);
}

KERNEL(1, 1) post_counters(const __grid_constant__ gpci_sl_list list, gpci_mailbox *box)
{
    gpci_await_earlier();
    const gpci_sl_counters counters = gpci_sl_take_counters(&list);
    if (box)
        gpci_post(box, counters);
}

static gpc_status take_counters(gpci_handle *handle, const gpci_sl_map *map, gpci_sl_counters *seen)
{
    return gpci_launch_for_word(handle, &map->list.control->taken, seen, [&](gpci_mailbox *box) {
        return gpci_launch_early(handle, post_counters, 1, 1, 0, map->list, box);
    });
}

/* A step, as the launch of its kernel by so many blocks, whose body follows. */
#define STEP(name, type, threads, least_blocks, blocks)                                   \
    KERNEL(threads, least_blocks)                                                         \
    GPCI_W(name##_kernel)(const __grid_constant__ gpci_sl_map map,                        \
                          const __grid_constant__ gpci_sl_##type type, uint64_t count);   \
    static GPCI_SL_STEP(GPCI_W(name##_step), type)                                        \
    {                                                                                     \
        return gpci_launch_early(handle, GPCI_W(name##_kernel), blocks, threads, 0, *map, \
                                 *argument, count);                                       \
    }                                                                                     \
    KERNEL(threads, least_blocks)                                                         \
    GPCI_W(name##_kernel)(const __grid_constant__ gpci_sl_map map,                        \
                          const __grid_constant__ gpci_sl_##type type, uint64_t count)
#define STRIDING(most) gpci_min(count, uint64_t{handle->device->multiprocessors} * (most))
#define THREAD_STEP(name, type)                                  \
    STEP(name, type, THREADS, 1, gpci_divide_up(count, THREADS)) \
    {                                                            \
        gpci_await_earlier();                                    \
        if (gpci_thread_index() < count)                         \
            GPCI_W(name)(&map, &(type), gpci_thread_index());    \
    }
#define ROW(name, type) .name = GPCI_W(name##_step),

#define GPCI_WIDTH 32
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
