#include "model.h"

#include <stdlib.h>
#include <string.h>

/* For each key: whether the map has it, its value, and its items in the queue. */
static uint8_t present[UNIVERSE];
static uint64_t values[UNIVERSE];
static uint32_t queued[UNIVERSE];

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Of the keys from `first`, which is a multiple of 8, up to `end`. */
static uint64_t count_present(uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t word = 0; first + sizeof word <= end; first += sizeof word) {
        memcpy(&word, present + first, sizeof word);
        count += gpci_popcount((uint32_t)(word | word >> 31));
    }
    while (first < end)
        count += present[first++];
    return count;
}

static void model_map(world *w)
{
    enum { LINE = 256 };
    static uint64_t below[UNIVERSE / LINE];
    uint64_t fresh = 0;
    memcpy(w->sorted, w->keys, sizeof w->keys);
    qsort(w->sorted, w->arrivals, sizeof *w->sorted, ascending);
    for (uint64_t i = 0; i < w->arrivals; i++)
        fresh += !present[w->sorted[i]] && (i == 0 || w->sorted[i] != w->sorted[i - 1]);
    w->statuses[0] = w->sizes[0] + fresh > MAP_CAPACITY ? GPC_ERR_FULL : GPC_OK;
    for (uint64_t i = 0; w->statuses[0] == GPC_OK && i < w->arrivals; i++) {
        present[w->keys[i]] = 1;
        values[w->keys[i]] += w->keys[i];
    }
    w->erased = w->sizes[0] = 0;
    for (uint64_t i = 0; i < w->leavers; i++) {
        w->erased += present[w->old_keys[i]];
        values[w->old_keys[i]] = present[w->old_keys[i]] = 0;
    }
    for (uint64_t i = 0; i < VIEWED; i++)
        values[w->keys[i]] += present[w->keys[i]];
    for (uint64_t line = 0; line < UNIVERSE / LINE; line++) {
        below[line] = w->sizes[0];
        w->sizes[0] += count_present(line * LINE, (line + 1) * LINE);
    }
    for (uint64_t i = 0; i < MOST; i++) {
        w->found[i] = values[w->keys[i]];
        w->ranks[i] =
            below[w->keys[i] / LINE] + count_present(w->keys[i] / LINE * LINE, w->keys[i]);
    }
}

static void model_queue(world *w)
{
    const bool fits = w->sizes[1] + w->arrivals <= QUEUE_CAPACITY;
    const uint64_t pops = gpci_min(w->pops, MOST);
    for (uint64_t i = 0; fits && i < w->arrivals; i++, w->sizes[1]++)
        queued[w->keys[i]]++;
    w->popped = 0;
    for (uint64_t key = 0; fits && key < w->bound && w->popped < pops; key++)
        for (; queued[key] > 0 && w->popped < pops; queued[key]--, w->sizes[1]--)
            w->popped_keys[w->popped++] = key;
    const bool view_fits = w->sizes[1] < QUEUE_CAPACITY;
    queued[0] += view_fits;
    w->sizes[1] += view_fits;
    w->statuses[1] = fits && view_fits ? GPC_OK : GPC_ERR_FULL;
}

const world *model_world(uint64_t rounds, uint64_t *recoveries)
{
    static world w;
    memset(&w, 0, sizeof w);
    memset(present, 0, sizeof present);
    memset(values, 0, sizeof values);
    memset(queued, 0, sizeof queued);
    for (; w.round < rounds; w.round++) {
        const gpc_status before[] = {w.statuses[0], w.statuses[1]};
        for (size_t i = 0; i < MOST; i++)
            plan_item(&w, i);
        model_map(&w);
        model_queue(&w);
        for (size_t i = 0; i < MOST; i++)
            w.digest += digest_of(&w, i);
        for (size_t i = 0; i < 2; i++)
            recoveries[i] += w.statuses[i] == GPC_OK && before[i] != GPC_OK;
    }
    return &w;
}
