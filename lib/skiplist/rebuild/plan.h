/* The second half of a rebuild, for the tiles that move. Those of neighbouring segments form a
 * "run", whose pairs are spread evenly over as many new segments as they need. Only the last two
 * steps take time with the segments that stay, and only to shift them. Included once for each
 * width. */

#if GPCI_WIDTH == 32
enum { GPCI_SL_ENDED_SHIFT = 36 };

GPCI_INLINE uint64_t gpci_sl_place_of(const gpci_sl_tile *tile)
{
    return gpci_sl_places(tile->segment, tile->end) - !tile->ends;
}

/* These number the moving tiles in their order, and read the sums. */

GPCI_INLINE uint64_t gpci_sl_pairs_before(const gpci_sl_rebuild *rebuild, uint64_t tile)
{
    return rebuild->sums[tile] & ((UINT64_C(1) << GPCI_SL_ENDED_SHIFT) - 1);
}

GPCI_INLINE uint64_t gpci_sl_freed_before(const gpci_sl_rebuild *rebuild, uint64_t tile)
{
    return rebuild->sums[tile] >> GPCI_SL_ENDED_SHIFT;
}

/* It is the same for all tiles of a run. */
GPCI_INLINE uint64_t gpci_sl_kept_before(const gpci_sl_rebuild *rebuild, uint64_t tile)
{
    return rebuild->segments[tile] - gpci_sl_freed_before(rebuild, tile);
}

GPCI_INLINE uint64_t gpci_sl_run_start(const gpci_sl_rebuild *rebuild, uint64_t tile)
{
    const uint64_t kept = gpci_sl_kept_before(rebuild, tile);
    uint64_t start = 0;
    GPCI_SL_BISECT(start, tile, gpci_sl_kept_before(rebuild, middle) < kept);
    return start;
}

/* The tile, from `first` to `last`, that holds the pair of this rank. */
GPCI_INLINE uint64_t gpci_sl_tile_of(const gpci_sl_rebuild *rebuild, uint64_t first, uint64_t last,
                                     uint64_t rank)
{
    GPCI_SL_BISECT(first, last, gpci_sl_pairs_before(rebuild, middle + 1) <= rank);
    return first;
}

GPCI_INLINE gpci_sl_directory gpci_sl_directory_of(const gpci_sl_map *map)
{
    const gpci_sl_directory current = {map->list.index.bounds, map->list.slabs, map->counts,
                                       map->roots};
    return current;
}

/* The loads come first, since one that follows a store would wait for the load before. */
GPCI_INLINE void gpci_sl_copy_segment(gpci_sl_directory to, uint64_t place, gpci_sl_directory from,
                                      uint64_t segment, uint64_t least_bound)
{
    const uint64_t bound = from.bounds[segment + 1], counts = from.counts[segment];
    const gpci_index_node root = gpci_index_read(&from.roots[segment]);
    gpci_sl_slab *slab = from.slabs[segment];
    if (!slab)
        return;
    to.bounds[place + 1] = gpci_max(bound, least_bound);
    to.slabs[place] = slab;
    to.counts[place] = counts;
    to.roots[place] = root;
}
#endif

/* Where the merged pair of a rank lies, which is in that tile. */
GPCI_INLINE gpci_pairs GPCI_W(merged_at)(const gpci_sl_rebuild *rebuild, uint64_t tile,
                                         uint64_t rank)
{
    const uint64_t source = rebuild->sources[tile];
    const uint64_t at = (source & ~GPCI_SL_IN_ITEMS) + rank - gpci_sl_pairs_before(rebuild, tile);
    const bool in_items = source & GPCI_SL_IN_ITEMS;
    const gpci_pairs pair = {
        (GPCI_WORD *)(in_items ? rebuild->batch.sorted.keys : rebuild->merged.keys) + at,
        (GPCI_WORD *)(in_items ? rebuild->batch.sorted.payload : rebuild->merged.values) + at,
        {0, 0, 0}};
    return pair;
}

/* Enters a moving tile under its number, once the marks are summed. */
GPCI_INLINE void GPCI_W(line_up)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                 uint64_t item)
{
    const gpci_sl_tile tile = rebuild->tiles[item];
    const uint64_t place = gpci_sl_place_of(&tile);
    if (item == 0) {
        rebuild->segments[rebuild->moving] = (uint32_t)map->segments;
        rebuild->sums[0] = rebuild->new_slabs[0] = 0;
    }
    if (!tile.moves)
        return;
    const uint64_t earlier = rebuild->marks[place / 64] & ((UINT64_C(1) << place % 64) - 1);
    const uint64_t number = rebuild->mark_counts[place / 64] + gpci_popcount((uint32_t)earlier) +
                            gpci_popcount((uint32_t)(earlier >> 32));
    rebuild->segments[number] = tile.segment;
    rebuild->sources[number] = tile.merged;
    rebuild->sums[number + 1] = (uint64_t)tile.ends << GPCI_SL_ENDED_SHIFT | tile.count;
}

/* Frees the slab of a segment that the tile ends, and gives the last tile of a run its new ones.
 * An empty run leaves its range to a neighbour, if it has one and none is shared: a write that is
 * under way has copied only the segments that had its keys. */
GPCI_INLINE void GPCI_W(count_slabs)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                     uint64_t tile)
{
    const uint64_t freed = gpci_sl_freed_before(rebuild, tile);
    const uint64_t kept_by_next = gpci_sl_kept_before(rebuild, tile + 1);
    uint64_t slabs = 0;
    if (tile + 1 == rebuild->moving || kept_by_next > gpci_sl_kept_before(rebuild, tile)) {
        const uint64_t start = gpci_sl_run_start(rebuild, tile);
        const uint64_t pairs =
            gpci_sl_pairs_before(rebuild, tile + 1) - gpci_sl_pairs_before(rebuild, start);
        const uint64_t old =
            gpci_sl_freed_before(rebuild, tile + 1) - gpci_sl_freed_before(rebuild, start);
        slabs = gpci_max(gpci_divide_up(pairs, GPCI_SL_FULL_SEGMENT), pairs / GPCI_SL_SEGMENT);
        if (rebuild->halves && slabs > old)
            slabs = gpci_max(slabs, 2 * old);
        slabs = gpci_max(slabs, kept_by_next == 0 || map->shared > 0);
    }
    if (gpci_sl_freed_before(rebuild, tile + 1) > freed)
        map->free[map->pool - map->segments + freed] = map->list.slabs[rebuild->segments[tile]];
    rebuild->new_slabs[tile + 1] = slabs;
}

/* Plans one of the slabs of the run that ends with `tile`. */
GPCI_INLINE void GPCI_W(plan_slab)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                   uint64_t tile, uint64_t segment, uint64_t least_bound)
{
    const uint64_t start = gpci_sl_run_start(rebuild, tile);
    const uint64_t first = gpci_sl_pairs_before(rebuild, start);
    const uint64_t pairs = gpci_sl_pairs_before(rebuild, tile + 1) - first;
    const uint64_t parts = rebuild->new_slabs[tile + 1] - rebuild->new_slabs[tile];
    const uint64_t number = segment - gpci_sl_kept_before(rebuild, tile);
    const uint64_t part = number - rebuild->new_slabs[tile];
    const uint64_t rank = first + pairs * part / parts, end = first + pairs * (part + 1) / parts;
    const uint64_t last = gpci_sl_tile_of(rebuild, start, tile, end - 1);
    const gpci_sl_plan plan = {
        map->free[map->pool - gpci_sl_kept_before(rebuild, rebuild->moving) - 1 - number],
        rank,
        part + 1 < parts
            ? *(const GPCI_WORD *)GPCI_W(merged_at)(rebuild, last, end - 1).keys
            : gpci_max(gpci_sl_bound(&map->list, rebuild->segments[tile]), least_bound),
        (uint32_t)(end - rank),
        (uint32_t)gpci_sl_tile_of(rebuild, start, last, rank),
        (uint32_t)last,
        (uint32_t)segment};
    rebuild->plans[number] = plan;
    rebuild->to.slabs[segment] = NULL;
}

/* Writes an element of the new directory, or else the plan for its slab; and clears the marks. The
 * segment before the first that moves may become the last, and so get a new bound. */
GPCI_INLINE void GPCI_W(list_segment)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                      uint64_t segment)
{
    const uint64_t planned = rebuild->new_slabs[rebuild->moving];
    const uint64_t segments = gpci_sl_kept_before(rebuild, rebuild->moving) + planned;
    const uint64_t unchanged = gpci_max(rebuild->segments[0], 1) - 1;
    const uint64_t least_bound = segment + 1 == segments ? GPCI_WORD_MAX : 0;
    if (segment < gpci_divide_up(gpci_sl_places(map->segments, rebuild->batch.sorted.count), 64))
        rebuild->marks[segment] = rebuild->mark_counts[segment + 1] = 0;
    if (segment < unchanged || segment >= segments)
        return;
    uint64_t tile = 0;
    GPCI_SL_BISECT(tile, rebuild->moving,
                   gpci_sl_kept_before(rebuild, middle) + rebuild->new_slabs[middle + 1] <=
                       segment);
    const uint64_t kept = segment - rebuild->new_slabs[tile];
    if (kept < gpci_sl_kept_before(rebuild, tile))
        gpci_sl_copy_segment(rebuild->to, segment, gpci_sl_directory_of(map),
                             kept + gpci_sl_freed_before(rebuild, tile), least_bound);
    else
        GPCI_W(plan_slab)(map, rebuild, tile, segment, least_bound);
    if (segment + 1 < segments)
        return;
    map->counters[GPCI_SL_SEGMENTS] = segments;
    map->counters[GPCI_SL_PLANNED] = planned;
    map->counters[GPCI_SL_UNCHANGED] = unchanged;
}

/* Copies an element of a rebuild's directory to the one that readers know, or pads that. */
GPCI_INLINE void GPCI_W(adopt_segment)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                       uint64_t item)
{
    const gpci_sl_directory current = gpci_sl_directory_of(map);
    const uint64_t segment = rebuild->unchanged + item;
    if (segment < map->segments) {
        gpci_sl_copy_segment(current, segment, rebuild->to, segment, 0);
        return;
    }
    current.bounds[segment + 1] = GPCI_WORD_MAX;
    current.slabs[segment] = NULL;
    current.counts[segment] = 0;
}

/* Instead of all that, once all slabs are free: plans one empty segment. */
GPCI_INLINE void GPCI_W(start_directory)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                         uint64_t item)
{
    const gpci_sl_plan plan = {map->free[map->pool - 1], 0, GPCI_WORD_MAX, 0, 0, 0, 0};
    rebuild->plans[item] = plan;
    map->list.index.bounds[0] = 0;
    map->list.control->used = 0;
}
