/* The items that hold a write to the memory or the capacity that the list has. Included once for
 * each width. */

/* Counts the writes that would add their key as deferred, and lists them if the batch has a list;
 * of sorted items, only the first of each key. Flags any other insert or put as added, and any
 * erase as removed. */
GPCI_INLINE void GPCI_W(list_absent)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                     uint64_t item)
{
    const GPCI_WORD *sorted = batch->sorted.count ? (const GPCI_WORD *)batch->sorted.keys : NULL;
    const unsigned op = gpci_sl_op_of(batch, item);
    if (op == GPC_OP_ERASE)
        gpci_sl_raise_flag(&map->counters[GPCI_SL_REMOVED]);
    if ((op != GPC_OP_INSERT && op != GPC_OP_PUT && op <= UINT8_MAX) ||
        (sorted && item > 0 && sorted[item - 1] == sorted[item]))
        return;
    if (GPCI_W(value_under)(&map->list, sorted ? sorted[item] : GPCI_W(key_of)(batch, item))) {
        gpci_sl_raise_flag(&map->counters[GPCI_SL_ADDED]);
        return;
    }
    const uint64_t turn = gpci_sl_add_together(&map->counters[GPCI_SL_DEFERRED], 1);
    if (batch->deferred)
        batch->deferred[turn] = (uint32_t)item;
}

/* An operation of a refused write misses, unless it only asks for the value of a present key. */
GPCI_INLINE void GPCI_W(refuse)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                uint64_t operation)
{
    const bool assigns = batch->op == GPCI_SL_OP_ASSIGN;
    const GPCI_WORD *value = assigns || batch->op == GPCI_SL_OP_FIND_OR_INSERT
                                 ? GPCI_W(value_under)(&map->list, GPCI_W(key_of)(batch, operation))
                                 : NULL;
    GPCI_W(report)(batch, operation, false, value || assigns, 0, value ? *value : GPCI_WORD_MAX);
    if (batch->arrays.served)
        batch->arrays.served[operation] = value != NULL;
}
