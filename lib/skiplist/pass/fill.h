/* Inserts into free slots, in a launch that does nothing else. That needs no fence;
 * docs/protocol.md has the argument. Included once for each width. */

/* `seen` is the leaf, or a copy of its first line whose words may be of any age. */
GPCI_INLINE gpci_sl_outcome GPCI_W(take_slot)(GPCI_SL_NODE *node, const GPCI_SL_NODE *seen,
                                              GPCI_WORD key, GPCI_WORD value)
{
    typedef uint64_t __attribute__((may_alias)) head; /* the status, and the claims above it */
    const uint64_t both = GPCI_SL_PEEK((const head *)seen);
    const uint32_t live = gpci_sl_live((uint32_t)both);
    const unsigned claims = (unsigned)gpci_min(both >> 32, GPCI_SL_SLOTS);
    uint32_t same = 0, blank = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++) {
        const GPCI_WORD held = GPCI_SL_PEEK(&seen->keys[i]);
        same |= (uint32_t)(held == key) << i;
        blank |= (uint32_t)(held == 0) << i;
    }
    const uint32_t claimed = (1U << claims) - 1;
    if (key == 0 || !gpci_sl_are_in_order((uint32_t)both, blank & claimed))
        return GPCI_SL_DEFERRED;
    if (same & live)
        return GPCI_SL_PRESENT;
    if ((same & claimed) && live > claimed)
        return GPCI_SL_DEFERRED;
    for (unsigned slot = claims; slot < GPCI_SL_SLOTS; slot++) {
        GPCI_WORD held = 0;
        if (GPCI_SWAP_IF(&node->keys[slot], &held, key, RELAXED, RELAXED)) {
            GPCI_SL_POKE(&node->values[slot], value);
            gpci_sl_add((head *)node, UINT64_C(1) << 32 | 1U << slot);
            return GPCI_SL_ADDED;
        }
        if (held == key)
            return GPCI_SL_PRESENT;
    }
    return GPCI_SL_DEFERRED;
}

/* An insert or a put that finds a free slot, or else is deferred. `fetched` is as for look_up. */
GPCI_INLINE gpci_sl_outcome GPCI_W(fill_slot)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                              uint64_t operation, GPCI_WORD key, GPCI_WORD value,
                                              gpci_sl_cursor *cursor, const GPCI_SL_NODE *fetched)
{
    if (gpci_sl_forward(GPCI_SL_PEEK(&fetched->status)) || key > fetched->high) {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&map->list, false, key, 0, cursor, &front);
        fetched = GPCI_W(gpci_sl_here)(cursor);
    }
    gpci_sl_outcome outcome = GPCI_W(take_slot)(GPCI_W(gpci_sl_here)(cursor), fetched, key, value);
    /* A put could land before the value of the insert that it follows. */
    if (outcome == GPCI_SL_PRESENT && gpci_sl_op_of(batch, operation) == GPC_OP_PUT)
        outcome = GPCI_SL_DEFERRED;
    GPCI_W(report)(batch, operation, outcome != GPCI_SL_PRESENT, false, 0, 0);
    return outcome;
}
