/* The second half of a repair, for the pieces that move. Those of neighbouring segments form a
 * "run", whose pairs are spread evenly over as many new segments as they need. Only the last two
 * steps take time with the segments that stay, and only to shift them. Included once for each
 * width. */

#if GPCI_WIDTH == 32
enum { GPCI_SL_ENDED_SHIFT = 36 };

GPCI_INLINE uint64_t gpci_sl_place_of(const gpci_sl_piece *piece)
{
    return gpci_sl_places(piece->segment, piece->end) - !piece->ends;
}

/* These number the moving pieces in their order, and read the sums. */

GPCI_INLINE uint64_t gpci_sl_pairs_before(const gpci_sl_repair *repair, uint64_t piece)
{
    return repair->sums[piece] & ((UINT64_C(1) << GPCI_SL_ENDED_SHIFT) - 1);
}

GPCI_INLINE uint64_t gpci_sl_freed_before(const gpci_sl_repair *repair, uint64_t piece)
{
    return repair->sums[piece] >> GPCI_SL_ENDED_SHIFT;
}

/* It is the same for all pieces of a run. */
GPCI_INLINE uint64_t gpci_sl_kept_before(const gpci_sl_repair *repair, uint64_t piece)
{
    return repair->segments[piece] - gpci_sl_freed_before(repair, piece);
}

GPCI_INLINE uint64_t gpci_sl_run_start(const gpci_sl_repair *repair, uint64_t piece)
{
    const uint64_t kept = gpci_sl_kept_before(repair, piece);
    GPCI_SL_GO_BACK(piece, gpci_sl_kept_before(repair, middle) < kept);
    return piece;
}

/* The piece, from `first` to `last`, that holds the pair of this rank. */
GPCI_INLINE uint64_t gpci_sl_piece_of(const gpci_sl_repair *repair, uint64_t first, uint64_t last,
                                      uint64_t rank)
{
    GPCI_SL_BISECT(first, last, gpci_sl_pairs_before(repair, middle + 1) <= rank);
    return first;
}

GPCI_INLINE gpci_sl_directory gpci_sl_directory_of(const gpci_sl_map *map)
{
    const gpci_sl_directory current = {map->list.index.bounds, map->list.slabs, map->census,
                                       map->roots};
    return current;
}

/* The loads come first, since one that follows a store would wait for the load before. */
GPCI_INLINE void gpci_sl_copy_segment(gpci_sl_directory to, uint64_t place, gpci_sl_directory from,
                                      uint64_t segment, uint64_t least_bound)
{
    const uint64_t bound = from.bounds[segment + 1], census = from.census[segment];
    const gpci_index_node root = gpci_index_read(&from.roots[segment]);
    gpci_sl_slab *slab = from.slabs[segment];
    if (!slab)
        return;
    to.bounds[place + 1] = gpci_max(bound, least_bound);
    to.slabs[place] = slab;
    to.census[place] = census;
    to.roots[place] = root;
}
#endif

/* Where the merged pair of a rank lies, which is in that piece. */
GPCI_INLINE gpci_pairs GPCI_W(merged_at)(const gpci_sl_repair *repair, uint64_t piece,
                                         uint64_t rank)
{
    const uint64_t source = repair->sources[piece];
    const uint64_t at = (source & ~GPCI_SL_IN_ITEMS) + rank - gpci_sl_pairs_before(repair, piece);
    const bool in_items = source & GPCI_SL_IN_ITEMS;
    const gpci_pairs pair = {
        (GPCI_WORD *)(in_items ? repair->batch.sorted.keys : repair->merged.keys) + at,
        (GPCI_WORD *)(in_items ? repair->batch.sorted.payload : repair->merged.values) + at,
        {0, 0, 0}};
    return pair;
}

/* Enters a moving piece under its number, once the marks are summed. */
GPCI_INLINE void GPCI_W(line_up)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                 uint64_t item)
{
    const gpci_sl_piece piece = repair->pieces[item];
    const uint64_t place = gpci_sl_place_of(&piece);
    if (item == 0)
        repair->segments[repair->moving] = (uint32_t)map->segments;
    if (!piece.moves)
        return;
    const uint64_t earlier = repair->marks[place / 64] & ((UINT64_C(1) << place % 64) - 1);
    const uint64_t number = repair->mark_counts[place / 64] + gpci_popcount((uint32_t)earlier) +
                            gpci_popcount((uint32_t)(earlier >> 32));
    repair->segments[number] = piece.segment;
    repair->sources[number] = piece.merged;
    repair->sums[number] = (uint64_t)piece.ends << GPCI_SL_ENDED_SHIFT | piece.count;
}

/* Frees the slab of a segment that the piece ends, and gives the last piece of a run its new ones.
 * An empty run leaves its range to a neighbour, if it has one and none is shared: a write that is
 * under way has copied only the segments that had its keys. */
GPCI_INLINE void GPCI_W(count_slabs)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                     uint64_t piece)
{
    const uint64_t freed = gpci_sl_freed_before(repair, piece);
    const uint64_t kept_by_next = gpci_sl_kept_before(repair, piece + 1);
    uint64_t slabs = 0;
    if (piece + 1 == repair->moving || kept_by_next > gpci_sl_kept_before(repair, piece)) {
        const uint64_t pairs = gpci_sl_pairs_before(repair, piece + 1) -
                               gpci_sl_pairs_before(repair, gpci_sl_run_start(repair, piece));
        slabs =
            gpci_max(gpci_max(gpci_divide_up(pairs, GPCI_SL_FULL_SEGMENT), pairs / GPCI_SL_SEGMENT),
                     kept_by_next == 0 || map->shared > 0);
    }
    if (gpci_sl_freed_before(repair, piece + 1) > freed)
        map->free[map->pool - map->segments + freed] = map->list.slabs[repair->segments[piece]];
    repair->new_slabs[piece] = slabs;
}

/* Orders one of the slabs of the run that ends with `piece`. */
GPCI_INLINE void GPCI_W(order_slab)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                    uint64_t piece, uint64_t segment, uint64_t least_bound)
{
    const uint64_t start = gpci_sl_run_start(repair, piece);
    const uint64_t first = gpci_sl_pairs_before(repair, start);
    const uint64_t pairs = gpci_sl_pairs_before(repair, piece + 1) - first;
    const uint64_t parts = repair->new_slabs[piece + 1] - repair->new_slabs[piece];
    const uint64_t number = segment - gpci_sl_kept_before(repair, piece);
    const uint64_t part = number - repair->new_slabs[piece];
    const uint64_t rank = first + pairs * part / parts, end = first + pairs * (part + 1) / parts;
    const uint64_t last = gpci_sl_piece_of(repair, start, piece, end - 1);
    const gpci_sl_order order = {
        map->free[map->pool - gpci_sl_kept_before(repair, repair->moving) - 1 - number],
        rank,
        part + 1 < parts
            ? *(const GPCI_WORD *)GPCI_W(merged_at)(repair, last, end - 1).keys
            : gpci_max(gpci_sl_bound(&map->list, repair->segments[piece]), least_bound),
        (uint32_t)(end - rank),
        (uint32_t)gpci_sl_piece_of(repair, start, last, rank),
        (uint32_t)last,
        (uint32_t)segment};
    repair->orders[number] = order;
    repair->to.slabs[segment] = NULL;
}

/* Writes an element of the new directory, or else the order for its slab; and clears the marks. The
 * segment before the first that moves may become the last, and so get a new bound. */
GPCI_INLINE void GPCI_W(list_segment)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                      uint64_t segment)
{
    const uint64_t ordered = repair->new_slabs[repair->moving];
    const uint64_t segments = gpci_sl_kept_before(repair, repair->moving) + ordered;
    const uint64_t unchanged = gpci_max(repair->segments[0], 1) - 1;
    const uint64_t least_bound = segment + 1 == segments ? GPCI_WORD_MAX : 0;
    if (segment < gpci_sl_mark_words(gpci_sl_places(map->segments, repair->batch.sorted.count)))
        repair->marks[segment] = repair->mark_counts[segment] = 0;
    if (segment < unchanged || segment >= segments)
        return;
    uint64_t piece = 0;
    GPCI_SL_BISECT(piece, repair->moving,
                   gpci_sl_kept_before(repair, middle) + repair->new_slabs[middle + 1] <= segment);
    const uint64_t kept = segment - repair->new_slabs[piece];
    if (kept < gpci_sl_kept_before(repair, piece))
        gpci_sl_copy_segment(repair->to, segment, gpci_sl_directory_of(map),
                             kept + gpci_sl_freed_before(repair, piece), least_bound);
    else
        GPCI_W(order_slab)(map, repair, piece, segment, least_bound);
    if (segment + 1 < segments)
        return;
    map->tally[GPCI_SL_SEGMENTS] = segments;
    map->tally[GPCI_SL_ORDERED] = ordered;
    map->tally[GPCI_SL_UNCHANGED] = unchanged;
}

/* Copies an element of a repair's directory to the one that readers know, or pads that. */
GPCI_INLINE void GPCI_W(adopt_segment)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                       uint64_t item)
{
    const gpci_sl_directory current = gpci_sl_directory_of(map);
    const uint64_t segment = repair->unchanged + item;
    if (segment < map->segments) {
        gpci_sl_copy_segment(current, segment, repair->to, segment, 0);
        return;
    }
    current.bounds[segment + 1] = GPCI_WORD_MAX;
    current.slabs[segment] = NULL;
    current.census[segment] = 0;
}

/* Instead of all that, once all slabs are free: orders one empty segment. */
GPCI_INLINE void GPCI_W(start_directory)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                         uint64_t item)
{
    const gpci_sl_order order = {map->free[map->pool - 1], 0, GPCI_WORD_MAX, 0, 0, 0, 0};
    repair->orders[item] = order;
    repair->to.slabs[0] = NULL;
    map->list.index.bounds[0] = 0;
    map->list.control->used = 0;
}
