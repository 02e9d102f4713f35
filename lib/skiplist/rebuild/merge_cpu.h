/* The merge of a tile on the CPU. Included once for each width. */

GPCI_INLINE uint32_t GPCI_W(slots_above)(const GPCI_SL_FRONT *front, GPCI_WORD key)
{
    return key < GPCI_WORD_MAX ? GPCI_W(gpci_sl_slots_from)(front, key + 1) : 0;
}

/* Writes the tile's pairs that lie in packed leaves, in order, and returns their number. */
GPCI_INLINE uint32_t GPCI_W(collect)(const gpci_sl_map *map, const gpci_sl_tile *tile,
                                     const GPCI_WORD *items, GPCI_WORD *keys, GPCI_WORD *values)
{
    uint32_t count = 0;
    for (unsigned leaf = 0; tile->slab && leaf < map->leaves; leaf++) {
        const GPCI_SL_NODE *node =
            GPCI_W(gpci_sl_packed_node)(tile->slab, GPCI_SL_FIRST_LEAF + leaf);
        uint32_t slots = gpci_sl_pairs_in(node->status);
        if (!slots)
            continue;
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_read_front)(node, true, &front);
        if (!tile->starts)
            slots &= GPCI_W(slots_above)(&front, items[tile->begin - 1]);
        if (!tile->ends)
            slots &= ~GPCI_W(slots_above)(&front, items[tile->end - 1]);
        GPCI_W(gpci_sl_write_in_order)(node, &front, slots, &(gpci_sl_format){0}, keys, values,
                                       count, UINT64_MAX);
        count += gpci_popcount(slots);
    }
    return count;
}

GPCI_INLINE void GPCI_W(merge)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                               uint64_t number)
{
    const gpci_sl_batch *batch = &rebuild->batch;
    const GPCI_WORD *items = batch->sorted.keys;
    gpci_sl_tile *tile = &rebuild->tiles[number];
    if (number >= gpci_sl_tiles_to_merge(map, rebuild))
        return;
    /* The old pairs lie behind room for the new, so the merge can write over them. */
    GPCI_W(held) held;
    GPCI_WORD *keys = held.keys, *values = held.values;
    uint32_t old = GPCI_SL_TILE, count = 0;
    const uint32_t old_end = old + GPCI_W(collect)(map, tile, items, keys + old, values + old);
    keys[0] = values[0] = 0;
    for (uint64_t item = tile->begin; item < tile->end; item++) {
        const GPCI_WORD key = items[item];
        for (; old < old_end && keys[old] < key; old++, count++) {
            keys[count] = keys[old];
            values[count] = values[old];
        }
        if ((old < old_end && keys[old] == key) || (item > 0 && items[item - 1] == key)) {
            GPCI_W(pass_over)(map, batch, item);
        } else {
            keys[count] = key;
            values[count++] = GPCI_W(item_value)(batch, item);
        }
    }
    memmove(keys + count, keys + old, (old_end - old) * sizeof *keys);
    memmove(values + count, values + old, (old_end - old) * sizeof *values);
    count += old_end - old;
    gpci_sl_add(&map->counters[GPCI_SL_ADDED], (uint64_t)count - tile->pairs);
    if (!tile->moves) {
        GPCI_W(write_slab)(map, tile->segment, map->list.slabs[tile->segment], &held, false, count);
    } else if (!batch->sorted.indexed && old_end == GPCI_SL_TILE &&
               count == tile->end - tile->begin) {
        gpci_sl_leave_tile(tile);
    } else {
        const uint64_t to = gpci_sl_place_tile(map, tile, count);
        memcpy((GPCI_WORD *)rebuild->merged.keys + to, keys, count * sizeof *keys);
        memcpy((GPCI_WORD *)rebuild->merged.values + to, values, count * sizeof *values);
    }
}

GPCI_INLINE void GPCI_W(build)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                               uint64_t number)
{
    GPCI_W(held) held;
    held.keys[0] = held.values[0] = 0;
    GPCI_W(build_slab)(map, rebuild, &held, number);
}
