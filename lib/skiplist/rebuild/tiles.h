/* The first half of a rebuild. A rebuild writes some segments anew. It is the bulk load, the way in
 * for keys that are many or find their leaf full, and the reclamation of dead nodes and empty
 * leaves.
 *
 * The due segments are cut into tiles, and each tile's items are merged with the pairs of its
 * packed leaves. Most results go straight back to their slab. The others move, by way of the work
 * buffer; see plan.h. The pairs in overflow leaves come as items too, so no step walks a chain.
 * Included once for each width. */

#if GPCI_WIDTH == 32
/* A sparse segment takes the next along, and the last takes the one before. */
GPCI_INLINE bool gpci_sl_must_join(const gpci_sl_map *map, uint64_t segment)
{
    const uint64_t last = segment + (segment + 2 == map->segments);
    const uint64_t least =
        gpci_min(gpci_sl_pairs_of(map, segment - (segment > 0)),
                 gpci_min(gpci_sl_pairs_of(map, segment), gpci_sl_pairs_of(map, last)));
    return map->segments > 1 && least < GPCI_SL_SPARSE_SEGMENT;
}

/* From all items of its segment to its own. Unless it ends the segment, they end at `multiple`. */
GPCI_INLINE void gpci_sl_narrow_tile(gpci_sl_tile *tile, uint32_t multiple)
{
    const uint32_t last = tile->ends ? tile->end : multiple - 1;
    tile->starts = last - last % GPCI_SL_TILE <= tile->begin;
    tile->begin = tile->starts ? tile->begin : last - last % GPCI_SL_TILE;
    tile->end = tile->ends ? tile->end : multiple;
}

/* Counts a tile that moves, and marks its place. */
GPCI_INLINE void gpci_sl_mark_tile(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                   const gpci_sl_tile *tile)
{
    const uint64_t place = gpci_sl_place_of(tile), bit = UINT64_C(1) << place % 64;
    const uint64_t slabs =
        gpci_max(gpci_divide_up(tile->pairs + tile->end - tile->begin, GPCI_SL_SEGMENT),
                 1U + (rebuild->halves && tile->ends));
    gpci_sl_add_together(&map->counters[GPCI_SL_MOVING], 1);
    gpci_sl_add_together(&map->counters[GPCI_SL_MORE_SLABS], slabs - tile->ends);
    GPCI_FETCH_OR(&rebuild->marks[place / 64], bit, RELAXED);
    gpci_sl_add(&rebuild->mark_counts[place / 64 + 1], 1);
}

/* None is merged if the pool might run out, for a whole rebuild then follows. */
GPCI_INLINE uint64_t gpci_sl_tiles_to_merge(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild)
{
    return gpci_sl_has_slabs(map, rebuild, map->counters) ? map->counters[GPCI_SL_DUE] : 0;
}

/* Notes where the `count` pairs of a moving tile go, and returns that. */
GPCI_INLINE uint64_t gpci_sl_place_tile(const gpci_sl_map *map, gpci_sl_tile *tile, uint32_t count)
{
    tile->count = count;
    return tile->merged = gpci_sl_add(&map->counters[GPCI_SL_MERGED], count);
}

/* Instead, for one whose pairs are just its items, if those hold their values. */
GPCI_INLINE void gpci_sl_leave_tile(gpci_sl_tile *tile)
{
    tile->count = tile->end - tile->begin;
    tile->merged = GPCI_SL_IN_ITEMS | tile->begin;
}
#endif

/* Makes an overflow leaf's pairs into items, and its segment due. A copy's first slot has a key of
 * its range, live or not. */
GPCI_INLINE void GPCI_W(drain)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                               uint64_t item)
{
    const gpci_sl_items *items = &rebuild->batch.sorted;
    const GPCI_SL_NODE node = ((const GPCI_SL_NODE *)map->list.overflow)[item];
    if (!gpci_sl_is_current_leaf(node.status))
        return;
    const uint32_t slots = gpci_sl_live(node.status);
    uint64_t *counts = &map->counts[gpci_sl_segment_of(&map->list, node.keys[0])];
    if (GPCI_SL_PEEK(counts) < GPCI_SL_DRAINED)
        GPCI_FETCH_OR(counts, GPCI_SL_DRAINED, RELAXED);
    uint64_t to = gpci_sl_add_together(&map->counters[GPCI_SL_ADDED], gpci_popcount(slots));
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_SLOTS; slot++)
        if (slots >> slot & 1) {
            ((GPCI_WORD *)items->keys)[to] = node.keys[slot];
            ((GPCI_WORD *)items->payload)[to++] = node.values[slot];
        }
}

/* Sets where a segment's items begin and end. The two searches go by quarters, and wait for memory
 * together. */
GPCI_INLINE void GPCI_W(find_items)(const gpci_sl_map *map, const gpci_sl_items *items,
                                    gpci_sl_tile *tile)
{
    const GPCI_WORD *keys = (const GPCI_WORD *)items->keys;
    const GPCI_WORD below = (GPCI_WORD)map->list.index.bounds[tile->segment];
    const GPCI_WORD high = (GPCI_WORD)gpci_sl_bound(&map->list, tile->segment);
    const uint32_t count = (uint32_t)items->count;
    if (count == 0 || keys[0] > high)
        return;
    if (keys[count - 1] <= high && (tile->segment == 0 || keys[0] > below)) {
        tile->end = count;
        return;
    }
    for (uint64_t step = UINT64_C(1) << (gpci_log2(count) & ~1U); step > 0; step /= 4) {
        uint64_t begin = tile->begin, end = tile->end;
        GPCI_UNROLL
        for (unsigned i = 1; i < 4; i++) {
            begin += keys[gpci_min(tile->begin + i * step, count) - 1] <= below ? step : 0;
            end += keys[gpci_min(tile->end + i * step, count) - 1] <= high ? step : 0;
        }
        tile->begin = (uint32_t)gpci_min(begin, count);
        tile->end = (uint32_t)gpci_min(end, count);
    }
    tile->begin = tile->segment > 0 ? tile->begin : 0;
}

/* Lists the tile that ends a segment, if that is due; by items, the last of each segment does.
 * Later items stand for each multiple of GPCI_SL_TILE, where a tile ends if its segment has more
 * items than that. */
GPCI_INLINE void GPCI_W(cut)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild, uint64_t item)
{
    const gpci_sl_items *items = &rebuild->batch.sorted;
    const GPCI_WORD *keys = (const GPCI_WORD *)items->keys;
    const uint64_t enders = rebuild->by_items ? items->count : map->segments;
    const uint32_t multiple = (uint32_t)((item - enders + 1) * GPCI_SL_TILE);
    gpci_sl_tile tile = {NULL, (uint32_t)item, 0, 0, 0, true, item < enders, false, 0, 0};
    if (item == 0)
        map->list.control->used = 0;
    if (!tile.ends || rebuild->by_items)
        tile.segment = gpci_sl_segment_of(&map->list, keys[tile.ends ? item : multiple - 1]);
    if (rebuild->by_items && item + 1 < enders &&
        keys[item + 1] <= gpci_sl_bound(&map->list, tile.segment))
        return;
    const uint64_t counts = map->counts[tile.segment];
    const bool joins = gpci_sl_must_join(map, tile.segment) || rebuild->whole;
    GPCI_W(find_items)(map, items, &tile);
    const uint32_t pairs = (uint32_t)counts, count = tile.end - tile.begin;
    if (count > GPCI_SL_TILE) {
        gpci_sl_narrow_tile(&tile, multiple);
    } else if (!tile.ends ||
               (count == 0 && ((!joins && counts / GPCI_SL_ONE_EMPTIED < GPCI_SL_MANY_EMPTIED) ||
                               gpci_sl_is_shared(map, tile.segment)))) {
        return;
    }
    if (pairs > 0 && (tile.starts || tile.ends || keys[tile.begin - 1] < keys[tile.end - 1]))
        tile.slab = map->list.slabs[tile.segment];
    tile.pairs = tile.ends ? pairs : 0;
    tile.moves = joins || count > GPCI_SL_TILE || pairs + count > GPCI_SL_SLAB_PAIRS ||
                 (rebuild->splits && count > 0 && pairs > GPCI_SL_CROWDED_SEGMENT);
    rebuild->tiles[gpci_sl_add_together(&map->counters[GPCI_SL_DUE], 1)] = tile;
    if (tile.moves)
        gpci_sl_mark_tile(map, rebuild, &tile);
}

GPCI_INLINE GPCI_WORD GPCI_W(item_value)(const gpci_sl_batch *batch, uint64_t item)
{
    const gpci_sl_items *items = &batch->sorted;
    return items->indexed ? GPCI_W(value_of)(batch, ((const uint32_t *)items->payload)[item])
                          : ((const GPCI_WORD *)items->payload)[item];
}

/* For an item that adds no key. A put is deferred, to overwrite once its key is in, unless the next
 * item will do that. */
GPCI_INLINE void GPCI_W(pass_over)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                   uint64_t item)
{
    const gpci_sl_items *items = &batch->sorted;
    const GPCI_WORD *keys = (const GPCI_WORD *)items->keys;
    const uint32_t *operations = (const uint32_t *)items->payload;
    if (!items->indexed)
        return;
    if (batch->arrays.hits)
        batch->arrays.hits[operations[item]] = 0;
    if (gpci_sl_op_of(batch, operations[item]) == GPC_OP_PUT &&
        (item + 1 == items->count || keys[item + 1] != keys[item] ||
         gpci_sl_op_of(batch, operations[item + 1]) != GPC_OP_PUT))
        batch->deferred[gpci_sl_add_together(&map->counters[GPCI_SL_DEFERRED], 1)] =
            operations[item];
}
