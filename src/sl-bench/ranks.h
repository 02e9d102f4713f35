/* Arrays of ranks: keys as 64-bit numbers in the keys' order (see reference_rank). */
#ifndef SL_BENCH_RANKS_H
#define SL_BENCH_RANKS_H

#include <gpucore/device.h>
#include <gpucore/key.h>

typedef struct rank_array {
    uint64_t *items; /* for free() */
    uint64_t count;
} rank_array;

rank_array ranks_of_keys(gpc_device *device, gpc_key_type type, const void *keys, uint64_t count);

/* Sorts the ranks and drops repeats. */
void ranks_make_distinct(gpc_device *device, rank_array *ranks);

/* In ascending ranks, the first place from `from` on whose rank is at least `rank`, or the count.
 * It takes time by the logarithm of the distance. */
static inline uint64_t ranks_seek(rank_array ranks, uint64_t from, uint64_t rank)
{
    uint64_t limit = from;
    for (uint64_t step = 1; limit < ranks.count && ranks.items[limit] < rank; step *= 2) {
        from = limit + 1;
        limit = step < ranks.count - limit ? limit + step : ranks.count;
    }
    while (from < limit) {
        uint64_t middle = from + (limit - from) / 2;
        if (ranks.items[middle] < rank)
            from = middle + 1;
        else
            limit = middle;
    }
    return from;
}

/* The rank of the greatest key that is not a NaN; the least mirrors it. */
uint64_t ranks_greatest(gpc_key_type type);
/* The keys of the type beside the distinct `taken`, of which there is at least one. */
uint64_t ranks_room(gpc_key_type type, rank_array taken);

/* In a team, moves each of the ascending `drawn` up to a key that this process owns, and that is
 * neither taken nor drawn. So it is absent on all ranks. */
void ranks_make_own(gpc_key_type type, rank_array taken, rank_array drawn);

/* Draws `count` ranks, ascending, that differ from each other and from the distinct, ascending
 * `taken`. Each falls at random in a random gap; once those are full, beyond the ends. */
rank_array ranks_draw_new(gpc_device *device, gpc_key_type type, rank_array taken, uint64_t count,
                          uint64_t seed);

#endif
