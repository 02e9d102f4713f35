/* The merge of a piece on the CPU. Included once for each width. */

GPCI_INLINE uint32_t GPCI_W(slots_above)(const GPCI_SL_FRONT *front, GPCI_WORD key)
{
    return key < GPCI_WORD_MAX ? GPCI_W(gpci_sl_slots_from)(front, key + 1) : 0;
}

/* Writes the piece's pairs that lie in packed leaves, in order, and returns their number. */
GPCI_INLINE uint32_t GPCI_W(collect)(const gpci_sl_piece *piece, const GPCI_WORD *items,
                                     GPCI_WORD *keys, GPCI_WORD *values)
{
    uint32_t count = 0;
    for (unsigned leaf = 0; piece->slab && leaf < GPCI_SL_LEAVES; leaf++) {
        const GPCI_SL_NODE *node =
            GPCI_W(gpci_sl_packed_node)(piece->slab, GPCI_SL_FIRST_LEAF + leaf);
        uint32_t slots = gpci_sl_pairs_in(node->status);
        if (!slots)
            continue;
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_read_front)(node, true, &front);
        if (!piece->starts)
            slots &= GPCI_W(slots_above)(&front, items[piece->begin - 1]);
        if (!piece->ends)
            slots &= ~GPCI_W(slots_above)(&front, items[piece->end - 1]);
        GPCI_W(gpci_sl_write_in_order)(node, &front, slots, &(gpci_sl_format){0}, keys, values,
                                       count, UINT64_MAX);
        count += gpci_popcount(slots);
    }
    return count;
}

GPCI_INLINE void GPCI_W(merge_piece)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                                     uint64_t number)
{
    const gpci_sl_batch *batch = &repair->batch;
    const GPCI_WORD *items = batch->sorted.keys;
    gpci_sl_piece *piece = &repair->pieces[number];
    /* The old pairs lie behind room for the new, so the merge can write over them. */
    GPCI_W(held) held;
    GPCI_WORD *keys = held.keys, *values = held.values;
    uint32_t old = GPCI_SL_PIECE, count = 0;
    const uint32_t old_end = old + GPCI_W(collect)(piece, items, keys + old, values + old);
    keys[0] = values[0] = 0;
    for (uint64_t item = piece->begin; item < piece->end; item++) {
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
    gpci_sl_add(&map->tally[GPCI_SL_ADDED], (uint64_t)count - piece->pairs);
    if (!piece->moves) {
        GPCI_W(write_slab)(map, piece->segment, map->list.slabs[piece->segment], &held, false,
                           count);
    } else if (!batch->sorted.indexed && old_end == GPCI_SL_PIECE &&
               count == piece->end - piece->begin) {
        gpci_sl_leave_piece(piece);
    } else {
        const uint64_t to = gpci_sl_place_piece(map, piece, count);
        memcpy((GPCI_WORD *)repair->merged.keys + to, keys, count * sizeof *keys);
        memcpy((GPCI_WORD *)repair->merged.values + to, values, count * sizeof *values);
    }
}

GPCI_INLINE void GPCI_W(build)(const gpci_sl_map *map, const gpci_sl_repair *repair,
                               uint64_t number)
{
    GPCI_W(held) held;
    held.keys[0] = held.values[0] = 0;
    GPCI_W(build_slab)(map, repair, &held, number);
}
