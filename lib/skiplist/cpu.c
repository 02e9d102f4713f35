/* The skip list's steps on the CPU: each thread takes a grain of a step's items at a time. */
#include "skiplist/items.h"

enum {
    /* Items in a grain: enough to hide the cost of taking one, but few enough for every thread. */
    GRAIN = 2048,
    LEAST_GRAIN = 128,
    SEGMENTS_A_GRAIN = 4,
    /* Operations whose cache misses overlap: about what a core can have outstanding. */
    GROUP = 16,
    CACHE_LINE = 64
};

typedef struct call {
    const gpci_sl_map *map;
    const void *argument;
    gpci_sl_pass kind;
} call;

static gpc_status rank_segments(gpci_handle *handle, const gpci_sl_map *map)
{
    (void)handle;
    map->ranks[0] = 0;
    for (uint64_t i = 1; i <= map->segments; i++)
        map->ranks[i] = map->ranks[i - 1] + gpci_sl_pairs_of(map, i - 1);
    return GPC_OK;
}

static gpc_status take_counters(gpci_handle *handle, const gpci_sl_map *map, gpci_sl_counters *seen)
{
    (void)handle;
    *seen = gpci_sl_take_counters(&map->list);
    return GPC_OK;
}

/* Each grain works on its own copy of the arguments, which the compiler then knows that no store
 * can change. */
#define STEP(name, type, grain)                                                                    \
    static void GPCI_W(name##_range)(void *context, uint64_t begin, uint64_t end, unsigned worker) \
    {                                                                                              \
        (void)worker;                                                                              \
        const gpci_sl_map map = *((const call *)context)->map;                                     \
        const gpci_sl_##type argument =                                                            \
            *(const gpci_sl_##type *)((const call *)context)->argument;                            \
        for (uint64_t item = begin; item < end; item++)                                            \
            GPCI_W(name)(&map, &argument, item);                                                   \
    }                                                                                              \
    static GPCI_SL_STEP(GPCI_W(name##_step), type)                                                 \
    {                                                                                              \
        gpc_parallel_for(handle->device, count, grain, GPCI_W(name##_range),                       \
                         &(call){map, .argument = argument});                                      \
        return GPC_OK;                                                                             \
    }
#define THREAD_STEP(name, type) STEP(name, type, GRAIN)
#define BLOCK_STEP(name, type) STEP(name, type, SEGMENTS_A_GRAIN)
#define ROW(name, type) .name = GPCI_W(name##_step),

#define GPCI_WIDTH 32
#include "skiplist/cpu_steps.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/cpu_steps.h"
#undef GPCI_WIDTH
