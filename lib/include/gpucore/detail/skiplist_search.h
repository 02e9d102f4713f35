/* The operations that only read. Included once for each width. */

/* The acquire pairs with the release in gpci_sl_follow, which may point at a node newer than any
 * status word that this thread has read. */
GPCI_INLINE void GPCI_W(gpci_sl_take_hint)(const gpci_sl_list *list, gpci_sl_cursor *cursor,
                                           GPCI_WORD *hint, bool in_place)
{
    cursor->node = GPCI_W(gpci_sl_node_at)(
        list, cursor->slab, (uint32_t)(in_place ? GPCI_SL_PEEK(hint) : GPCI_LOAD(hint, ACQUIRE)));
    cursor->hint = hint;
}

/* Follows a replaced node's forward pointers to their end, and shortens the way for the next
 * thread. A slow thread's store may undo a later one, but still leaves a valid hint. */
GPCI_OUTLINE GPCI_SL_NODE *GPCI_W(gpci_sl_follow)(void *overflow, GPCI_SL_NODE *replaced,
                                                  uint32_t replacement, GPCI_WORD *hint)
{
    uint32_t at = replacement;
    for (uint32_t later;
         (later = gpci_sl_forward(
              GPCI_LOAD(&GPCI_W(gpci_sl_overflow_node)(overflow, at)->status, ACQUIRE))) != 0;)
        at = later;
    if (at != replacement)
        GPCI_STORE(&replaced->status, gpci_sl_forward_status(at), RELEASE);
    if (hint)
        GPCI_STORE(hint, (GPCI_WORD)at, RELEASE);
    return GPCI_W(gpci_sl_overflow_node)(overflow, at);
}

/* Reads the cursor's node into `front`. If the node covers the key, returns true with the bit of
 * the key's slot, or 0, in *match. Otherwise moves the cursor closer, on `level` or above. */
GPCI_INLINE bool GPCI_W(gpci_sl_visit)(const gpci_sl_list *list, bool in_place, GPCI_WORD key,
                                       unsigned level, gpci_sl_cursor *cursor, GPCI_SL_FRONT *front,
                                       uint32_t *match)
{
    GPCI_SL_NODE *node = GPCI_W(gpci_sl_here)(cursor);
    GPCI_W(gpci_sl_read_front)(node, in_place, front);
    cursor->visits++;
    if (gpci_sl_forward(front->status)) {
        cursor->node = GPCI_W(gpci_sl_follow)(list->overflow, node, gpci_sl_forward(front->status),
                                              (GPCI_WORD *)cursor->hint);
        return false;
    }
    /* A match proves that the node covers the key, and saves reading its second half. */
    *match = cursor->level == level ? GPCI_W(gpci_sl_match)(front, key) : 0;
    if (*match || key <= node->high)
        return true;
    if (gpci_sl_runs_out(&cursor->hops))
        GPCI_W(gpci_sl_go_to_top)(list, in_place, cursor);
    else
        GPCI_W(gpci_sl_take_hint)(list, cursor, &node->next, in_place);
    return false;
}

/* From a node that covers the key to its child. The node's own lower bound is one of its keys, and
 * is never erased, so there is one. Returns the child's lower bound. */
GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_go_down)(const gpci_sl_list *list, bool in_place,
                                              GPCI_WORD key, gpci_sl_cursor *cursor,
                                              const GPCI_SL_FRONT *front)
{
    GPCI_WORD low = 0;
    unsigned slot = GPCI_W(gpci_sl_floor)(front, key, &low);
    GPCI_W(gpci_sl_take_hint)(list, cursor, &GPCI_W(gpci_sl_here)(cursor)->values[slot], in_place);
    cursor->level--;
    return low;
}

/* Takes the cursor down to the leaves, without reading one. */
GPCI_INLINE void GPCI_W(gpci_sl_descend)(const gpci_sl_list *list, bool in_place, GPCI_WORD key,
                                         gpci_sl_cursor *cursor)
{
    GPCI_SL_FRONT front;
    uint32_t match = 0;
    while (cursor->level > 0)
        if (GPCI_W(gpci_sl_visit)(list, in_place, key, 0, cursor, &front, &match))
            GPCI_W(gpci_sl_go_down)(list, in_place, key, cursor, &front);
}

/* Takes the cursor to the node of `level` that covers the key, and reads it into `front`. Returns
 * the bit of the key's slot, or 0. */
GPCI_INLINE uint32_t GPCI_W(gpci_sl_locate)(const gpci_sl_list *list, bool in_place, GPCI_WORD key,
                                            unsigned level, gpci_sl_cursor *cursor,
                                            GPCI_SL_FRONT *front)
{
    for (uint32_t match = 0;;) {
        if (!GPCI_W(gpci_sl_visit)(list, in_place, key, level, cursor, front, &match))
            continue;
        if (cursor->level == level)
            return match;
        GPCI_W(gpci_sl_go_down)(list, in_place, key, cursor, front);
    }
}

GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_value_at)(const gpci_sl_cursor *cursor, unsigned slot)
{
    return GPCI_SL_PEEK(&GPCI_W(gpci_sl_here)(cursor)->values[slot]);
}

GPCI_INLINE bool GPCI_W(gpci_sl_find)(const gpci_sl_list *list, bool in_place,
                                      gpci_sl_cursor *cursor, GPCI_WORD key, GPCI_WORD *value)
{
    GPCI_SL_FRONT front;
    uint32_t match = GPCI_W(gpci_sl_locate)(list, in_place, key, 0, cursor, &front);
    if (match)
        *value = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
    return match != 0;
}

/* Leaves the cursor's leaf for the next, and sets *from to that one's lower bound. False if the
 * leaf reaches `last` already. */
GPCI_INLINE bool GPCI_W(gpci_sl_go_right)(const gpci_sl_list *list, bool in_place,
                                          gpci_sl_cursor *cursor, GPCI_WORD *from, GPCI_WORD last)
{
    GPCI_SL_NODE *node = GPCI_W(gpci_sl_here)(cursor);
    const bool at_border = node->high == GPCI_WORD_MAX;
    const GPCI_WORD high = at_border ? (GPCI_WORD)gpci_sl_bound(list, cursor->segment) : node->high;
    if (high >= last)
        return false;
    *from = high + 1;
    if (at_border) {
        *cursor = GPCI_W(gpci_sl_cursor_in)(list, cursor->segment + 1);
        GPCI_W(gpci_sl_go_to_leaf)(cursor, GPCI_SL_FIRST_LEAF);
    } else {
        GPCI_W(gpci_sl_take_hint)(list, cursor, &node->next, in_place);
    }
    cursor->hops = 0;
    return true;
}

/* Writes up to `limit` pairs from the key `from` on, and returns how many. Each leaf is read at
 * one instant, and their ranges adjoin, so no key that stays live is passed over. */
GPCI_INLINE uint64_t GPCI_W(gpci_sl_scan)(const gpci_sl_list *list, bool in_place,
                                          gpci_sl_cursor *cursor, GPCI_WORD from, uint64_t limit,
                                          const gpci_sl_format *format, void *keys, void *values)
{
    uint64_t count = 0;
    do {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(list, in_place, from, 0, cursor, &front);
        uint32_t slots = GPCI_W(gpci_sl_slots_from)(&front, from);
        GPCI_W(gpci_sl_write_in_order)(GPCI_W(gpci_sl_here)(cursor), &front, slots, format, keys,
                                       values, count, limit);
        count += gpci_popcount(slots);
    } while (count < limit &&
             GPCI_W(gpci_sl_go_right)(list, in_place, cursor, &from, GPCI_WORD_MAX));
    return gpci_min(count, limit);
}

/* Replaces *key by the least key at or above it, if there is one. The cursor may be a lesser key's.
 */
GPCI_INLINE bool GPCI_W(gpci_sl_at_or_above)(const gpci_sl_list *list, bool in_place,
                                             gpci_sl_cursor *cursor, GPCI_WORD *key,
                                             GPCI_WORD *value)
{
    GPCI_WORD from = *key;
    do {
        GPCI_SL_FRONT front;
        GPCI_WORD best = 0;
        GPCI_W(gpci_sl_locate)(list, in_place, from, 0, cursor, &front);
        unsigned slot = GPCI_W(gpci_sl_ceiling)(&front, from, &best);
        if (slot < GPCI_SL_SLOTS) {
            *key = best;
            *value = GPCI_W(gpci_sl_value_at)(cursor, slot);
            return true;
        }
    } while (GPCI_W(gpci_sl_go_right)(list, in_place, cursor, &from, GPCI_WORD_MAX));
    return false;
}

/* Walks the leaves that cover `from` to `last`, for the pair with the greatest key up to `last`. */
GPCI_INLINE bool GPCI_W(gpci_sl_greatest)(const gpci_sl_list *list, bool in_place,
                                          gpci_sl_cursor *cursor, GPCI_WORD from, GPCI_WORD last,
                                          GPCI_WORD *key, GPCI_WORD *value)
{
    bool found = false;
    do {
        GPCI_SL_FRONT front;
        GPCI_WORD best = 0;
        GPCI_W(gpci_sl_locate)(list, in_place, from, 0, cursor, &front);
        unsigned slot = GPCI_W(gpci_sl_floor)(&front, last, &best);
        if (slot < GPCI_SL_SLOTS) {
            found = true;
            *key = best;
            *value = GPCI_W(gpci_sl_value_at)(cursor, slot);
        }
    } while (GPCI_W(gpci_sl_go_right)(list, in_place, cursor, &from, last));
    return found;
}

/* Replaces *key by the greatest key at or below it, if there is one. Leaves have no pointer to the
 * left, so unless the key's own leaf has the answer, the level above says where an earlier leaf
 * starts. */
GPCI_INLINE bool GPCI_W(gpci_sl_at_or_below)(const gpci_sl_list *list, bool in_place,
                                             gpci_sl_cursor *cursor, GPCI_WORD *key,
                                             GPCI_WORD *value)
{
    GPCI_WORD last = *key;
    GPCI_WORD from = last;
    while (!GPCI_W(gpci_sl_greatest)(list, in_place, cursor, from, last, key, value)) {
        if (from == 0)
            return false;
        GPCI_SL_FRONT front;
        last = from - 1;
        *cursor = GPCI_W(gpci_sl_enter)(list, in_place, last);
        GPCI_W(gpci_sl_go_up)(list, in_place, cursor, 1);
        GPCI_W(gpci_sl_locate)(list, in_place, last, 1, cursor, &front);
        from = GPCI_W(gpci_sl_go_down)(list, in_place, last, cursor, &front);
        if (cursor->segment > 0)
            from = (GPCI_WORD)gpci_max(from, gpci_sl_bound(list, cursor->segment - 1) + 1);
    }
    return true;
}

/* Replaces *key by the nearest key on one side of it, if there is one. The cursor is that key's. */
GPCI_INLINE bool GPCI_W(gpci_sl_nearest)(const gpci_sl_list *list, bool in_place,
                                         gpci_sl_cursor *cursor, gpci_sl_side side, GPCI_WORD *key,
                                         GPCI_WORD *value)
{
    if ((side == GPCI_SL_ABOVE && *key == GPCI_WORD_MAX) || (side == GPCI_SL_BELOW && *key == 0))
        return false;
    *key = *key + (side == GPCI_SL_ABOVE) - (side == GPCI_SL_BELOW);
    if (side == GPCI_SL_ABOVE || side == GPCI_SL_AT_OR_ABOVE)
        return GPCI_W(gpci_sl_at_or_above)(list, in_place, cursor, key, value);
    if (side == GPCI_SL_BELOW)
        *cursor = GPCI_W(gpci_sl_enter)(list, in_place, *key);
    return GPCI_W(gpci_sl_at_or_below)(list, in_place, cursor, key, value);
}
