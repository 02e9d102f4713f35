/* The skip list's primitives on the CPU: each thread takes a piece of a step's items. */
#include "skiplist/items.h"

enum {
    /* Items in a piece: enough to hide the cost of taking one, but few enough for every thread. */
    PIECE = 2048,
    LEAST_PIECE = 128,
    SEGMENTS_A_PIECE = 4,
    /* Operations whose cache misses overlap: about what a core can have outstanding. */
    GROUP = 16,
    CACHE_LINE = 64,
    /* Measured on a 16-core Xeon: a key costs about this many times more to insert than to copy. */
    MERGE_RATIO = 8
};

/* The outcomes of one piece. */
typedef struct tally {
    uint64_t counts[GPCI_SL_DEFERRED + 1];
    uint32_t deferred[PIECE];
} tally;

static inline void note(const gpci_sl_map *map, tally *seen, uint32_t segment,
                        gpci_sl_outcome outcome, uint64_t operation)
{
    if (outcome < GPCI_SL_DEFERRED)
        gpci_sl_add(&map->census[segment], gpci_sl_census_change(outcome));
    if (outcome == GPCI_SL_DEFERRED)
        seen->deferred[seen->counts[outcome]] = (uint32_t)operation;
    if (outcome <= GPCI_SL_DEFERRED)
        seen->counts[outcome]++;
}

static void hand_in(const gpci_sl_map *map, const gpci_sl_batch *batch, const tally *seen)
{
    for (size_t outcome = 0; outcome <= GPCI_SL_DEFERRED; outcome++) {
        uint64_t count = seen->counts[outcome];
        if (count == 0)
            continue;
        uint64_t first = GPCI_FETCH_ADD(&map->tally[outcome], count, RELAXED);
        if (outcome == GPCI_SL_DEFERRED)
            memcpy(batch->deferred + first, seen->deferred, count * sizeof *seen->deferred);
    }
}

typedef struct call {
    const gpci_sl_map *map;
    const void *argument;
} call;

static uint64_t grain_for(const gpci_handle *handle, uint64_t count)
{
    return gpci_min(gpci_max(count / handle->device->threads / 2, LEAST_PIECE), PIECE);
}

static gpc_status sum(gpci_handle *handle, uint64_t *numbers, uint64_t count)
{
    (void)handle;
    for (uint64_t i = 0, total = 0; i < count; i++) {
        uint64_t number = numbers[i];
        numbers[i] = total;
        total += number;
    }
    return GPC_OK;
}

static gpc_status rank_segments(gpci_handle *handle, const gpci_sl_map *map)
{
    (void)handle;
    map->ranks[0] = 0;
    for (uint64_t i = 1; i <= map->segments; i++)
        map->ranks[i] = map->ranks[i - 1] + gpci_sl_pairs_of(map, i - 1);
    return GPC_OK;
}

static gpc_status take_tally(gpci_handle *handle, gpci_sl_control *control, gpci_sl_control *seen)
{
    (void)handle;
    *seen = *control;
    memset(control->tally, 0, sizeof control->tally);
    return GPC_OK;
}

typedef enum pass { FIND, QUERY, UPDATE, IN_PLACE, FILL, LOCKFREE, SCAN } pass;

/* clang-format off */
#define GPCI_WIDTH 32
#include "skiplist/repair/merge_cpu.h"
#include "skiplist/pass/pass_cpu.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/repair/merge_cpu.h"
#include "skiplist/pass/pass_cpu.h"
#undef GPCI_WIDTH
/* clang-format on */

const gpci_sl_backend gpci_sl_cpu = {.width32 = &primitives32,
                                     .width64 = &primitives64,
                                     .sum = sum,
                                     .rank_segments = rank_segments,
                                     .take_tally = take_tally,
                                     .merge_ratio = MERGE_RATIO,
                                     .least_hot_batch = UINT64_MAX};
