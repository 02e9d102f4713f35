/* A crew's copies, stable sorts and merges. Each item finds its own place, by counting those that
 * come before it, so they need no shared memory and suit any block. None ends in a barrier. */
#ifndef GPUCORE_DETAIL_CREW_SORT_H
#define GPUCORE_DETAIL_CREW_SORT_H

#include <gpucore/detail/crew.h>
#include <gpucore/detail/pairs.h>

/* A warp holds a tile, of this many rows. */
#define GPCI_CREW_ROWS 4U
#define GPCI_CREW_TILE (GPCI_CREW_ROWS * GPCI_LANES)
/* Stretches that a pass of a sort merges. */
#define GPCI_CREW_WAYS 8U
/* Those that a lane has under way in an insertion. */
#define GPCI_CREW_LOADS 16U
/* Insertion takes quadratic work, but no barrier. */
enum { GPCI_CREW_MOST_INSERTED = 4096 };

/* Calls a function with widths whose key is a constant, and then the other arguments. */
#define GPCI_WITH_KEY(function, widths, ...)             \
    do {                                                 \
        const gpci_widths narrow_ = {4, (widths).value}; \
        const gpci_widths wide_ = {8, (widths).value};   \
        if ((widths).key == 4)                           \
            function(narrow_, __VA_ARGS__);              \
        else                                             \
            function(wide_, __VA_ARGS__);                \
    } while (0)

/* Of a key of the other array: an upper item stands before lower ones that equal it. */
GPCI_INLINE bool gpci_precedes(uint64_t other, uint64_t code, bool or_equal)
{
    return or_equal ? other <= code : other < code;
}

/* A warp counts the sorted keys that precede a code. */
GPCI_INLINE uint64_t gpci_lanes_search(gpci_widths widths, gpci_pairs sorted, uint64_t count,
                                       uint64_t code, bool or_equal)
{
    uint64_t low = 0;
    while (low < count) {
        const uint64_t step = (count - low) / (GPCI_LANES + 1) + 1;
        const uint64_t probe = low + (GPCI_LANE + 1) * step - 1;
        low += step * gpci_popcount(gpci_lanes_where(
                          probe < count &&
                          gpci_precedes(gpci_pair_code(widths, sorted, probe), code, or_equal)));
        count = gpci_min(count, low + step - 1);
    }
    return low;
}

GPCI_INLINE void gpci_emit(gpci_widths widths, const gpci_outlet *to, uint64_t index, uint64_t code,
                           uint64_t value)
{
    gpci_set_pair(widths, index < to->popped_count ? to->popped : to->kept, index, code, value);
}

/* Rows past the end repeat the last item. */
typedef struct gpci_tile {
    uint64_t codes[GPCI_CREW_ROWS];
    uint64_t values[GPCI_CREW_ROWS];
    uint64_t places[GPCI_CREW_ROWS];
} gpci_tile;

GPCI_INLINE gpci_tile gpci_tile_at(gpci_widths widths, gpci_pairs from, uint64_t first,
                                   uint64_t end)
{
    gpci_tile tile;
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++) {
        const uint64_t index = gpci_min(first + row * GPCI_LANES + GPCI_LANE, end - 1);
        tile.codes[row] = gpci_pair_code(widths, from, index);
        tile.values[row] = gpci_pair_value(widths, from, index);
        tile.places[row] = 0;
    }
    return tile;
}

/* These two add to each place of a sorted tile the other keys that precede its item. */
GPCI_INLINE void gpci_tile_search(gpci_widths widths, gpci_tile *tile, gpci_pairs sorted,
                                  uint64_t count, bool or_equal)
{
    const uint64_t low =
        gpci_lanes_search(widths, sorted, count, gpci_from_lane(tile->codes[0], 0), or_equal);
    const uint64_t high = gpci_lanes_search(
        widths, sorted, count, gpci_from_lane(tile->codes[GPCI_CREW_ROWS - 1], GPCI_LANES - 1),
        or_equal);
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
        tile->places[row] = low;
    for (uint64_t span = high - low; span > 0; span /= 2) {
        GPCI_UNROLL
        for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
            if (gpci_precedes(gpci_pair_code(widths, sorted, tile->places[row] + span / 2),
                              tile->codes[row], or_equal))
                tile->places[row] += span - span / 2;
    }
}

GPCI_INLINE void gpci_tile_count(gpci_widths widths, gpci_tile *tile, gpci_pairs unsorted,
                                 uint32_t count)
{
    const uint64_t least = gpci_from_lane(tile->codes[0], 0);
    const uint64_t greatest = gpci_from_lane(tile->codes[GPCI_CREW_ROWS - 1], GPCI_LANES - 1);
    uint32_t before_all = 0;
    for (uint32_t first = 0; first < count; first += GPCI_CREW_LOADS * GPCI_LANES) {
        uint64_t others[GPCI_CREW_LOADS];
        GPCI_UNROLL
        for (unsigned turn = 0; turn < GPCI_CREW_LOADS; turn++)
            others[turn] = gpci_pair_code(
                widths, unsorted, gpci_min(first + turn * GPCI_LANES + GPCI_LANE, count - 1));
        GPCI_UNROLL
        for (unsigned turn = 0; turn < GPCI_CREW_LOADS; turn++) {
            const uint64_t mine = others[turn];
            const bool is_real = first + turn * GPCI_LANES + GPCI_LANE < count;
            before_all += is_real && mine <= least;
            for (uint32_t within = gpci_lanes_where(is_real && mine > least && mine <= greatest);
                 within; within &= within - 1) {
                const uint64_t other = gpci_from_lane(mine, gpci_lowest_bit(within));
                GPCI_UNROLL
                for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
                    tile->places[row] += other <= tile->codes[row];
            }
        }
    }
    before_all = gpci_lanes_sum(before_all);
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
        tile->places[row] += before_all;
}

/* A warp places one tile of either array of a merge. */
GPCI_INLINE void gpci_merge_tile(gpci_widths widths, const gpci_merge *job, bool is_upper,
                                 uint64_t first, bool sorted)
{
    const uint64_t end = is_upper ? job->upper_count : job->lower_count;
    gpci_tile tile = gpci_tile_at(widths, is_upper ? job->upper : job->lower, first, end);
    if (sorted)
        gpci_tile_search(widths, &tile, is_upper ? job->lower : job->upper,
                         is_upper ? job->lower_count : job->upper_count, !is_upper);
    else
        gpci_tile_count(widths, &tile, job->upper, (uint32_t)job->upper_count);
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++) {
        const uint64_t index = first + row * GPCI_LANES + GPCI_LANE;
        if (index < end)
            gpci_emit(widths, &job->to, index + tile.places[row], tile.codes[row],
                      tile.values[row]);
    }
}

/* A warp places one of the unsorted upper items. The warps of a block start at different keys, and
 * so bring them to its cache for each other. */
GPCI_INLINE void gpci_insert_item(gpci_widths widths, const gpci_merge *job, uint32_t index)
{
    const uint32_t count = (uint32_t)job->upper_count;
    const uint32_t batch = GPCI_CREW_LOADS * GPCI_LANES;
    const uint32_t whole = count / batch * batch;
    const uint64_t code = gpci_pair_code(widths, job->upper, index);
    const uint64_t value = gpci_pair_value(widths, job->upper, index);
    uint32_t before = 0;
    for (uint32_t done = 0, first = whole ? GPCI_MEMBER / GPCI_LANES * batch % whole : 0;
         done < whole; done += batch, first = first + batch < whole ? first + batch : 0) {
        const gpci_pairs others = gpci_pairs_from(widths, job->upper, first + GPCI_LANE);
        GPCI_UNROLL
        for (unsigned row = 0; row < batch; row += GPCI_LANES)
            before += gpci_precedes(gpci_pair_code(widths, others, row), code,
                                    first + GPCI_LANE + row < index);
    }
    GPCI_UNROLL
    for (unsigned row = 0; whole < count && row < batch; row += GPCI_LANES) {
        const uint32_t other = whole + row + GPCI_LANE;
        before += gpci_precedes(gpci_pair_code(widths, job->upper, other < count ? other : index),
                                code, other < index);
    }
    const uint64_t place = gpci_lanes_sum(before) +
                           gpci_lanes_search(widths, job->lower, job->lower_count, code, false);
    if (GPCI_LANE == 0)
        gpci_emit(widths, &job->to, place, code, value);
}

/* Unless it is `sorted`, the upper array has at most GPCI_CREW_MOST_INSERTED items. */
GPCI_INLINE void gpci_crew_merge(gpci_widths widths, gpci_merge job, bool sorted)
{
    const uint64_t uppers =
        sorted ? gpci_divide_up(job.upper_count, GPCI_CREW_TILE) : job.upper_count;
    GPCI_EACH_WARP (item, uppers + gpci_divide_up(job.lower_count, GPCI_CREW_TILE)) {
        if (item < uppers && !sorted)
            gpci_insert_item(widths, &job, (uint32_t)item);
        else
            gpci_merge_tile(widths, &job, item < uppers,
                            (item < uppers ? item : item - uppers) * GPCI_CREW_TILE, sorted);
    }
}

/* A warp reads all its rows before it writes any, since a crew has few threads to fill the bus. */
GPCI_INLINE void gpci_crew_copy(gpci_widths widths, gpci_pairs from, gpci_pairs to, uint64_t count)
{
    enum { ROWS = GPCI_CREW_LOADS / 2, STRETCH = ROWS * GPCI_LANES };
    const unsigned value_bytes = from.values ? widths.value : 0;
    GPCI_EACH_WARP (stretch, gpci_divide_up(count, STRETCH)) {
        const uint64_t first = stretch * STRETCH + GPCI_LANE;
        uint64_t keys[ROWS], values[ROWS];
        GPCI_UNROLL
        for (unsigned row = 0; row < ROWS; row++) {
            const uint64_t index = gpci_min(first + row * GPCI_LANES, count - 1);
            keys[row] = gpci_word_at(from.keys, widths.key, index);
            values[row] = 0;
        }
        if (value_bytes == 4) {
            GPCI_UNROLL
            for (unsigned row = 0; row < ROWS; row++)
                values[row] =
                    gpci_word_at(from.values, 4, gpci_min(first + row * GPCI_LANES, count - 1));
        } else if (value_bytes == 8) {
            GPCI_UNROLL
            for (unsigned row = 0; row < ROWS; row++)
                values[row] =
                    gpci_word_at(from.values, 8, gpci_min(first + row * GPCI_LANES, count - 1));
        }
        GPCI_UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            if (first + row * GPCI_LANES < count)
                gpci_set_pair(widths, to, first + row * GPCI_LANES,
                              gpci_encode(from.coding, widths.key, keys[row]), values[row]);
    }
}

/* A warp sorts one tile, in place or not. Rows past the end get the greatest code, and stay last.
 */
GPCI_INLINE void gpci_sort_tile(gpci_widths widths, gpci_pairs from, gpci_pairs to, uint64_t first,
                                uint64_t end)
{
    gpci_tile tile = gpci_tile_at(widths, from, first, end);
    uint32_t places[GPCI_CREW_ROWS] = {0};
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
        tile.codes[row] = first + row * GPCI_LANES + GPCI_LANE < end ? tile.codes[row] : UINT64_MAX;
    for (unsigned lane = 0; lane < GPCI_LANES; lane++) {
        GPCI_UNROLL
        for (unsigned turn = 0; turn < GPCI_CREW_ROWS; turn++) {
            const uint64_t other = gpci_from_lane(tile.codes[turn], lane);
            GPCI_UNROLL
            for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
                places[row] += turn != row
                                   ? gpci_precedes(other, tile.codes[row], turn < row)
                                   : (other < tile.codes[row]) |
                                         ((other == tile.codes[row]) & (lane + 1 <= GPCI_LANE));
        }
    }
    /* No lane may write until all have read. */
    GPCI_CREW_OR_HOST(__syncwarp(), (void)0);
    GPCI_UNROLL
    for (unsigned row = 0; row < GPCI_CREW_ROWS; row++)
        if (first + row * GPCI_LANES + GPCI_LANE < end)
            gpci_set_pair(widths, to, first + places[row], tile.codes[row], tile.values[row]);
}

/* Where an item goes when its sorted stretch, of `length`, is merged with the others of its group.
 * Their searches wait for memory together, and take the last item for any that is past the end. */
GPCI_INLINE uint64_t gpci_merged_place(gpci_widths widths, gpci_pairs from, uint64_t count,
                                       uint64_t length, uint64_t index, uint64_t code)
{
    enum { OTHERS = GPCI_CREW_WAYS - 1 };
    const uint64_t start = index & ~(GPCI_CREW_WAYS * length - 1), own = index & ~(length - 1);
    uint64_t firsts[OTHERS], ends[OTHERS], others[OTHERS];
    GPCI_UNROLL
    for (unsigned way = 0; way < OTHERS; way++)
        ends[way] = firsts[way] = start + (way + (start + way * length >= own)) * length;
    for (uint64_t span = length; span > 0; span /= 2) {
        const uint64_t step = span - span / 2;
        GPCI_UNROLL
        for (unsigned way = 0; way < OTHERS; way++)
            others[way] =
                gpci_word_at(from.keys, widths.key, gpci_min(ends[way] + step, count) - 1);
        GPCI_UNROLL
        for (unsigned way = 0; way < OTHERS; way++) {
            const uint64_t other = gpci_encode(from.coding, widths.key, others[way]);
            ends[way] +=
                step & -(uint64_t)((other < code) | ((other == code) & (firsts[way] < own)));
        }
    }
    uint64_t place = start + index - own;
    GPCI_UNROLL
    for (unsigned way = 0; way < OTHERS; way++)
        place += gpci_min(ends[way], count) - gpci_min(firsts[way], count);
    return place;
}

/* Sorts tiles, and merges them in passes. `from` may be `to` or `spare`. */
GPCI_INLINE void gpci_crew_sort(gpci_widths widths, gpci_pairs from, gpci_pairs to,
                                gpci_pairs spare, uint64_t count)
{
    bool is_in_spare = false;
    for (uint64_t length = GPCI_CREW_TILE; length < count; length *= GPCI_CREW_WAYS)
        is_in_spare = !is_in_spare;
    GPCI_EACH_WARP (tile, gpci_divide_up(count, GPCI_CREW_TILE))
        gpci_sort_tile(widths, from, is_in_spare ? spare : to, tile * GPCI_CREW_TILE, count);
    for (uint64_t length = GPCI_CREW_TILE; length < count; length *= GPCI_CREW_WAYS) {
        const gpci_pairs source = is_in_spare ? spare : to, target = is_in_spare ? to : spare;
        GPCI_MEET();
        GPCI_EACH_THREAD (index, count) {
            const uint64_t code = gpci_pair_code(widths, source, index);
            const uint64_t value = gpci_pair_value(widths, source, index);
            gpci_set_pair(widths, target,
                          gpci_merged_place(widths, source, count, length, index, code), code,
                          value);
        }
        is_in_spare = !is_in_spare;
    }
}

#endif
