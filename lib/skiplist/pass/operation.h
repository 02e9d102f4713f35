/* One operation of a batch. One that is deferred counts as a hit, until a later step knows better.
 * Included once for each width. */

GPCI_INLINE GPCI_WORD GPCI_W(key_of)(const gpci_sl_batch *batch, uint64_t operation)
{
    return GPCI_W(gpci_sl_code_at)(&batch->format, batch->arrays.keys, operation);
}

GPCI_INLINE GPCI_WORD GPCI_W(value_of)(const gpci_sl_batch *batch, uint64_t operation)
{
    const size_t bytes = batch->format.narrow_values ? 4 : sizeof(GPCI_WORD);
    return (GPCI_WORD)(batch->arrays.values ? gpci_word_at(batch->arrays.values, bytes, operation)
                                            : batch->blank);
}

GPCI_INLINE void GPCI_W(report)(const gpci_sl_batch *batch, uint64_t operation, bool hit,
                                bool has_pair, GPCI_WORD key, GPCI_WORD value)
{
    const gpc_skiplist_batch *arrays = &batch->arrays;
    if (arrays->hits)
        arrays->hits[operation] = hit;
    GPCI_W(gpci_sl_set_key)(&batch->format, arrays->result_keys, operation,
                            has_pair ? GPCI_W(gpci_sl_key_of)(&batch->format, key) : 0);
    GPCI_W(gpci_sl_set_value)(&batch->format, arrays->result_values, operation,
                              has_pair ? value : 0);
}

/* Finds the key's slot in an in-place launch, from a cursor on the leaves. `fetched` is the
 * cursor's node, or a copy of its first 128 bytes; it is enough for nearly every key. */
GPCI_INLINE uint32_t GPCI_W(look_up)(const gpci_sl_list *list, gpci_sl_cursor *cursor,
                                     const GPCI_SL_NODE *fetched, GPCI_WORD key, bool want_value,
                                     GPCI_WORD *value)
{
    GPCI_SL_FRONT front;
    GPCI_W(gpci_sl_read_front)(fetched, true, &front);
    uint32_t match = GPCI_W(gpci_sl_match)(&front, key);
    if (gpci_sl_forward(front.status) || (!match && key > fetched->high)) {
        match = GPCI_W(gpci_sl_locate)(list, true, key, 0, cursor, &front);
    } else if (GPCI_WIDTH == 32) {
        if (match && want_value)
            *value = GPCI_SL_PEEK(&fetched->values[gpci_lowest_bit(match)]);
        return match;
    }
    if (match && want_value)
        *value = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
    return match;
}

/* Next or previous; any other operation misses. */
GPCI_INLINE void GPCI_W(walk)(const gpci_sl_map *map, const gpci_sl_batch *batch, bool in_place,
                              uint64_t operation, unsigned op, GPCI_WORD key,
                              gpci_sl_cursor *cursor)
{
    GPCI_WORD value = 0;
    const bool hit =
        (op == GPC_OP_NEXT || op == GPC_OP_PREVIOUS) &&
        GPCI_W(gpci_sl_nearest)(&map->list, in_place, cursor,
                                op == GPC_OP_NEXT ? GPCI_SL_ABOVE : GPCI_SL_BELOW, &key, &value);
    GPCI_W(report)(batch, operation, hit, hit, key, value);
}

/* Does all that needs no new slot, in an in-place launch, and defers the rest. Keys only leave the
 * list here, so the results fit the order: reads and puts that saw the key, its erase, all the
 * others. That lets a put overwrite in place, and an erase clear its bit without looking again. */
GPCI_INLINE gpci_sl_outcome GPCI_W(apply_in_place)(const gpci_sl_map *map,
                                                   const gpci_sl_batch *batch, uint64_t operation,
                                                   unsigned op, GPCI_WORD key,
                                                   gpci_sl_cursor *cursor,
                                                   const GPCI_SL_NODE *fetched)
{
    if (op > GPC_OP_ERASE) {
        GPCI_W(walk)(map, batch, true, operation, op, key, cursor);
        return GPCI_SL_PRESENT;
    }
    GPCI_WORD value = 0;
    uint32_t match =
        gpci_sl_is_left_unread(batch, op)
            ? 0
            : GPCI_W(look_up)(&map->list, cursor, fetched, key, op == GPC_OP_FIND, &value);
    GPCI_SL_NODE *node = GPCI_W(gpci_sl_here)(cursor);
    gpci_sl_outcome outcome = match ? GPCI_SL_PRESENT : GPCI_SL_ABSENT;
    if (match && op == GPC_OP_PUT)
        GPCI_SL_POKE(&node->values[gpci_lowest_bit(match)], GPCI_W(value_of)(batch, operation));
    if (match && op == GPC_OP_ERASE) {
        uint32_t live = gpci_sl_live(GPCI_FETCH_AND(&node->status, ~match, RELAXED));
        if (live & match)
            outcome = live == match ? GPCI_SL_EMPTIED : GPCI_SL_REMOVED;
    }
    if (!match && (op == GPC_OP_INSERT || op == GPC_OP_PUT))
        outcome = GPCI_SL_DEFERRED;
    bool found = match && op == GPC_OP_FIND;
    GPCI_W(report)(batch, operation, found || outcome <= GPCI_SL_DEFERRED, found, key, value);
    return outcome;
}

/* The part of an add or the like that needs its key to be present, in a launch in which no
 * key comes or goes. Returns the key's value, for an add to change, or NULL to defer. */
GPCI_INLINE GPCI_WORD *GPCI_W(update)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                      uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor,
                                      const GPCI_SL_NODE *fetched)
{
    GPCI_WORD value = 0;
    const uint32_t match = GPCI_W(look_up)(&map->list, cursor, fetched, key,
                                           batch->arrays.result_values != NULL, &value);
    GPCI_W(report)(batch, operation, !match, true, key, value);
    return match ? &GPCI_W(gpci_sl_here)(cursor)->values[gpci_lowest_bit(match)] : NULL;
}

/* Any operation but a scan, through the concurrent protocol. */
GPCI_INLINE gpci_sl_outcome GPCI_W(apply_lockfree)(const gpci_sl_map *map,
                                                   const gpci_sl_batch *batch, uint64_t operation,
                                                   GPCI_WORD key, gpci_sl_cursor *cursor)
{
    unsigned op = gpci_sl_op_of(batch, operation);
    gpci_sl_outcome outcome = GPCI_SL_PRESENT;
    GPCI_WORD value = 0;
    bool found = false;
    if (batch->skip_repeats && operation > 0 && GPCI_W(key_of)(batch, operation - 1) == key)
        return outcome;
    if (op > GPC_OP_ERASE) {
        GPCI_W(walk)(map, batch, false, operation, op, key, cursor);
        return outcome;
    }
    /* All four start alike, so the threads of a warp wait for memory together. */
    GPCI_SL_FRONT front;
    bool writes = op == GPC_OP_INSERT || op == GPC_OP_PUT;
    if (writes)
        value = GPCI_W(value_of)(batch, operation);
    uint32_t match = GPCI_W(gpci_sl_locate)(&map->list, false, key, 0, cursor, &front);
    if (writes) {
        GPCI_SL_WRITE write = GPCI_W(gpci_sl_write_of)(
            op == GPC_OP_PUT ? GPCI_SL_BATCH_PUT : GPCI_SL_INSERT, key, value);
        outcome = GPCI_W(gpci_sl_write)(&map->list, cursor, &front, &write);
    } else if (op == GPC_OP_ERASE) {
        outcome = GPCI_W(gpci_sl_erase)(&map->list, cursor, &front, key, NULL);
    } else if (match) {
        found = true;
        value = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
    }
    GPCI_W(report)(batch, operation, found || outcome < GPCI_SL_DEFERRED, found, key, value);
    return outcome;
}
