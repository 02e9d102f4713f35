#include "sl-bench/ranks.h"

#include "common/memory.h"
#include "common/reference_sort.h"
#include "common/team.h"
#include "common/text.h"
#include "sl-bench/ops.h"

#include <stdlib.h>

typedef struct rank_job {
    gpc_key_type type;
    const void *keys;
    uint64_t *ranks;
} rank_job;

static void rank_keys(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const rank_job job = *(const rank_job *)context;
    size_t width = gpc_key_bytes(job.type);
    for (uint64_t i = begin; i < end; i++)
        job.ranks[i] = reference_rank(job.type, word_at(job.keys, width, i));
}

rank_array ranks_of_keys(gpc_device *device, gpc_key_type type, const void *keys, uint64_t count)
{
    rank_array ranks = {allocate(count, sizeof(uint64_t)), count};
    gpc_parallel_for(device, count, OPS_GRAIN, rank_keys, &(rank_job){type, keys, ranks.items});
    return ranks;
}

void ranks_make_distinct(gpc_device *device, rank_array *ranks)
{
    uint64_t *items = ranks->items;
    reference_sort(device, GPC_U64, items, NULL, 0, ranks->count);
    uint64_t kept = ranks->count > 0;
    for (uint64_t i = 1, count = ranks->count; i < count; i++)
        if (items[i] != items[kept - 1])
            items[kept++] = items[i];
    ranks->count = kept;
}

static uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return multiply_high(scramble(*state += UINT64_C(0x9e3779b97f4a7c15)), bound);
}

/* The free ranks above taken rank `gap`. */
static uint64_t gap_room(rank_array taken, uint64_t gap)
{
    return taken.items[gap + 1] - taken.items[gap] - 1;
}

/* Deals up to `count` keys to random gaps, and those that overfill a gap again. Returns the number
 * that found no room. */
static uint64_t deal_to_gaps(gpc_device *device, rank_array taken, uint64_t count, uint64_t *random,
                             uint64_t *dealt)
{
    uint64_t open_count = taken.count - 1;
    uint64_t *open = allocate_mapped(device, open_count, sizeof *open);
    for (uint64_t gap = 0; gap < open_count; gap++)
        open[gap] = gap;
    for (;;) {
        uint64_t kept = 0;
        for (uint64_t i = 0; i < open_count; i++) {
            uint64_t gap = open[i], room = gap_room(taken, gap);
            if (dealt[gap] < room) {
                open[kept++] = gap;
            } else {
                count += dealt[gap] - room;
                dealt[gap] = room;
            }
        }
        open_count = kept;
        if (count == 0 || open_count == 0)
            break;
        bool all_open = open_count == taken.count - 1; /* which spares a miss of the cache */
        for (; count; count--) {
            uint64_t pick = random_below(random, open_count);
            dealt[all_open ? pick : open[pick]]++;
        }
    }
    free(open);
    return count;
}

uint64_t ranks_greatest(gpc_key_type type)
{
    if (type == GPC_F32)
        return reference_rank(type, UINT64_C(0x7f800000));
    if (type == GPC_F64)
        return reference_rank(type, UINT64_C(0x7ff0000000000000));
    return gpc_key_bytes(type) == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
}

static uint64_t least_rank(gpc_key_type type)
{
    return (gpc_key_bytes(type) == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX) -
           ranks_greatest(type);
}

uint64_t ranks_room(gpc_key_type type, rank_array taken)
{
    return ranks_greatest(type) - least_rank(type) - (taken.count - 1);
}

/* Of `count` keys beyond the ends, those that go below: half, if both ends have the room. */
static uint64_t share_below(gpc_key_type type, rank_array taken, uint64_t count)
{
    uint64_t room_below = taken.items[0] - least_rank(type);
    uint64_t room_above = ranks_greatest(type) - taken.items[taken.count - 1];
    uint64_t above = min_of(count - min_of(count / 2, room_below), room_above);
    if (count - above > room_below)
        die("%s has no room for %s more keys; use a wider --type", gpc_key_type_name(type),
            text_count(count).text);
    return count - above;
}

void ranks_make_own(gpc_key_type type, rank_array taken, rank_array drawn)
{
    const unsigned me = team_rank();
    for (uint64_t i = 0, at = 0; i < drawn.count && team_size() > 1; i++) {
        uint64_t rank = i > 0 ? max_of(drawn.items[i], drawn.items[i - 1] + 1) : drawn.items[i];
        for (;; rank++) {
            at = ranks_seek(taken, at, rank);
            if (rank >= ranks_greatest(type))
                die("%s has no room for more keys; use a wider --type", gpc_key_type_name(type));
            if (team_owner(rank) == me && (at == taken.count || taken.items[at] != rank))
                break;
        }
        drawn.items[i] = rank;
    }
}

rank_array ranks_draw_new(gpc_device *device, gpc_key_type type, rank_array taken, uint64_t count,
                          uint64_t seed)
{
    rank_array drawn = {allocate_mapped(device, count, sizeof(uint64_t)), count};
    if (count == 0)
        return drawn;
    uint64_t *dealt = allocate_mapped(device, taken.count, sizeof *dealt);
    uint64_t outside = deal_to_gaps(device, taken, count, &seed, dealt);
    uint64_t below = share_below(type, taken, outside);

    uint64_t *next = drawn.items;
    for (uint64_t i = below; i > 0; i--)
        *next++ = taken.items[0] - i;
    /* The keys of one gap each fall in a stretch of their own, which keeps them distinct. */
    for (uint64_t gap = 0; gap + 1 < taken.count; gap++) {
        uint64_t start = taken.items[gap] + 1;
        for (uint64_t left = dealt[gap]; left; left--) {
            uint64_t stretch = (taken.items[gap + 1] - start) / left;
            *next++ = start + random_below(&seed, stretch);
            start += stretch;
        }
    }
    for (uint64_t i = 1; i <= outside - below; i++)
        *next++ = taken.items[taken.count - 1] + i;
    free(dealt);
    ranks_make_own(type, taken, drawn);
    return drawn;
}
