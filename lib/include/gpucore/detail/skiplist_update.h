/* The operations that change the list. Included once for each width. */

/* A write to one level, over all its attempts. */
typedef struct GPCI_SL_WRITE {
    gpci_sl_write_kind kind;
    GPCI_WORD key;
    GPCI_WORD value;
    GPCI_WORD amount; /* for an add, in this type: */
    gpc_key_type type;
    GPCI_WORD expected; /* for a swap; with `reads`, becomes the value that was found */
    bool reads;
    bool has_seen;  /* a batch put has found `expected` */
    uint32_t spare; /* private nodes left from a copy that lost its race */
    unsigned spare_count;
    uint32_t right; /* after a split, the new right node, and `key` is its lower bound; else 0 */
} GPCI_SL_WRITE;

GPCI_INLINE GPCI_SL_WRITE GPCI_W(gpci_sl_write_of)(gpci_sl_write_kind kind, GPCI_WORD key,
                                                   GPCI_WORD value)
{
    const GPCI_SL_WRITE write = {kind, key, value, value, GPC_KEY_NONE, 0, false, false, 0, 0, 0};
    return write;
}

GPCI_INLINE void GPCI_W(gpci_sl_start_node)(GPCI_SL_NODE *node, unsigned level, unsigned count,
                                            GPCI_WORD high, GPCI_WORD next)
{
#ifdef __CUDA_ARCH__
    GPCI_UNROLL
    for (unsigned i = 0; i < sizeof *node / sizeof(uint4); i++)
        ((uint4 *)node)[i] = make_uint4(0, 0, 0, 0);
#else
    memset(node, 0, sizeof *node);
#endif
    GPCI_W(gpci_sl_pack)(node, level, count);
    node->high = high;
    node->next = next;
}

/* Writes the pairs in `slots` of `old`, and one more, in key order to the private node `copy`; the
 * upper half goes to the node after it if `split`. Returns the least key of that half. */
GPCI_OUTLINE GPCI_WORD GPCI_W(gpci_sl_copy)(void *overflow, const GPCI_SL_NODE *old, uint32_t slots,
                                            unsigned level, GPCI_WORD key, GPCI_WORD value,
                                            uint32_t copy, bool split)
{
    GPCI_SL_NODE *nodes = GPCI_W(gpci_sl_overflow_node)(overflow, copy);
    GPCI_SL_FRONT front;
    GPCI_WORD values[GPCI_SL_SLOTS];
    front.status = slots;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++) {
        front.keys[i] = GPCI_SL_PEEK(&old->keys[i]);
        values[i] = GPCI_SL_PEEK(&old->values[i]);
    }
    /* Hints are acquired, so that whoever takes one from the copy can read its target. */
    GPCI_WORD high = old->high;
    GPCI_WORD next = GPCI_LOAD(&old->next, ACQUIRE);
    if (level > 0) {
        GPCI_UNROLL
        for (unsigned i = 0; i < GPCI_SL_SLOTS; i++)
            values[i] = GPCI_LOAD(&old->values[i], ACQUIRE);
    }

    unsigned count = gpci_popcount(slots) + 1;
    unsigned lower = split ? (count + 1) / 2 : count;
    GPCI_W(gpci_sl_start_node)(&nodes[0], level, lower, high, split ? copy + 1 : next);
    if (split)
        GPCI_W(gpci_sl_start_node)(&nodes[1], level, count - lower, high, next);
    GPCI_WORD separator = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i <= GPCI_SL_SLOTS; i++) {
        bool is_new = i == GPCI_SL_SLOTS;
        if (!is_new && !(slots >> i & 1))
            continue;
        GPCI_WORD moved = is_new ? key : front.keys[i % GPCI_SL_SLOTS];
        unsigned rank = GPCI_W(gpci_sl_rank)(&front, slots, moved) + (key < moved);
        GPCI_SL_NODE *to = &nodes[rank >= lower];
        unsigned slot = rank >= lower ? rank - lower : rank;
        to->keys[slot] = moved;
        to->values[slot] = is_new ? value : values[i % GPCI_SL_SLOTS];
        separator = rank == lower ? moved : separator;
    }
    if (split)
        nodes[0].high = separator - 1;
    return separator;
}

/* Makes sure that the write has `count` spare nodes in a row. False if the pool is exhausted. */
GPCI_INLINE bool GPCI_W(gpci_sl_get_spares)(const gpci_sl_list *list, GPCI_SL_WRITE *write,
                                            unsigned count)
{
    if (write->spare_count >= count)
        return true;
    uint64_t first = GPCI_FETCH_ADD(&list->control->used, (uint64_t)count, RELAXED);
    if (first + count > list->capacity) {
        /* A rebuild reads every node below the capacity, so the odd one out must say it is dead. */
        if (first < list->capacity)
            memset((GPCI_SL_NODE *)list->overflow + first, 0, sizeof(GPCI_SL_NODE));
        return false;
    }
    write->spare = (uint32_t)first + GPCI_SL_SLAB_NODES;
    write->spare_count = count;
    return true;
}

/* Replaces a full node by a copy that has the write in it, less the slot `match`. Returns false if
 * the node changed meanwhile. The release publishes the copy. */
GPCI_INLINE bool GPCI_W(gpci_sl_replace)(const gpci_sl_list *list, const gpci_sl_cursor *cursor,
                                         uint32_t status, uint32_t match, GPCI_SL_WRITE *write,
                                         bool split)
{
    GPCI_SL_NODE *node = GPCI_W(gpci_sl_here)(cursor);
    GPCI_WORD separator =
        GPCI_W(gpci_sl_copy)(list->overflow, node, gpci_sl_live(status) & ~match, cursor->level,
                             write->key, write->value, write->spare, split);
    if (!GPCI_SL_SWAP_STATUS(&node->status, &status, gpci_sl_forward_status(write->spare),
                             RELEASE)) {
        GPCI_SL_NODE *copies = GPCI_W(gpci_sl_overflow_node)(list->overflow, write->spare);
        copies[0].status = copies[split].status = 0;
        return false;
    }
    write->spare_count = 0;
    write->right = split ? write->spare + 1 : 0;
    write->key = separator;
    return true;
}

/* Takes in what was found. True if that ends the write with nothing changed. */
GPCI_INLINE bool GPCI_W(gpci_sl_is_refused)(const gpci_sl_cursor *cursor, uint32_t match,
                                            GPCI_SL_WRITE *write)
{
    const GPCI_WORD expected = write->expected;
    if (match && write->reads)
        write->expected = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
    if (write->kind == GPCI_SL_ADD)
        write->value = match ? GPCI_W(gpci_sl_sum)(write->type, write->expected, write->amount)
                             : write->amount;
    return write->kind == GPCI_SL_SWAP ? !match || write->expected != expected
                                       : match && write->kind == GPCI_SL_INSERT;
}

/* Whether a batch put that has lost a race can end without writing. If the key's value has changed
 * since it last looked, a put or an erase came between, and this put takes effect just before that
 * one, unseen. So all the puts that wait on a hot key end with the next that succeeds. */
GPCI_INLINE bool GPCI_W(gpci_sl_is_overtaken)(const gpci_sl_cursor *cursor, uint32_t match,
                                              GPCI_SL_WRITE *write)
{
    if (write->kind != GPCI_SL_BATCH_PUT || !match)
        return false;
    GPCI_WORD value = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
    bool changed = write->has_seen && value != write->expected;
    write->expected = value;
    write->has_seen = true;
    return changed || value == write->value;
}

/* Takes the next turn at a node, and if that is a slot, writes the pair to it. Looking at `claims`
 * first bounds the count by the number of threads. */
GPCI_INLINE gpci_sl_turn GPCI_W(gpci_sl_claim)(GPCI_SL_NODE *node, uint32_t claims,
                                               const GPCI_SL_WRITE *write)
{
    if (claims < GPCI_SL_ELECTED)
        claims = GPCI_FETCH_ADD(&node->claims, 1U, RELAXED);
    if (claims < GPCI_SL_SLOTS) {
        GPCI_SL_POKE(&node->keys[claims], write->key);
        GPCI_SL_POKE(&node->values[claims], write->value);
    }
    gpci_sl_turn turn = {node, claims + 1, 0, 0, 0};
    return turn;
}

/* Claims a slot in a node that is new to the writer, or takes over from a copier that has stalled.
 */
GPCI_INLINE void GPCI_W(gpci_sl_keep_turn)(const gpci_sl_list *list, GPCI_SL_NODE *node,
                                           const GPCI_SL_FRONT *front, GPCI_SL_WRITE *write,
                                           gpci_sl_turn *turn)
{
    if (node != turn->node)
        *turn = GPCI_W(gpci_sl_claim)(node, front->claims, write);
    else if (turn->claim > GPCI_SL_ELECTED &&
             gpci_sl_takes_over(list, turn, front->status, front->claims, &node->claims))
        turn->claim = GPCI_SL_ELECTED;
}

/* Sets the claimed slot's bit and clears the old one's. The release publishes the slot. */
GPCI_INLINE bool GPCI_W(gpci_sl_publish)(GPCI_SL_NODE *node, uint32_t claim, uint32_t status,
                                         uint32_t match, const GPCI_SL_WRITE *write)
{
    if (write->kind == GPCI_SL_ADD) /* NOLINTNEXTLINE(*.ArrayBound): claims count from 1. */
        GPCI_SL_POKE(&node->values[claim - 1], write->value);
    return GPCI_SL_SWAP_STATUS(&node->status, &status, status ^ (1U << claim >> 1 | match),
                               RELEASE);
}

/* One level's part of a write, on the level of the cursor, which is located. */
GPCI_INLINE gpci_sl_outcome GPCI_W(gpci_sl_write_level)(const gpci_sl_list *list,
                                                        gpci_sl_cursor *cursor,
                                                        GPCI_SL_FRONT *front, GPCI_SL_WRITE *write)
{
    gpci_sl_turn turn = {NULL, 0, 0, 0, 0};
    for (uint32_t match = GPCI_W(gpci_sl_match)(front, write->key);;) {
        if (GPCI_W(gpci_sl_is_refused)(cursor, match, write))
            return match ? GPCI_SL_PRESENT : GPCI_SL_ABSENT;
        GPCI_SL_NODE *node = GPCI_W(gpci_sl_here)(cursor);
        const uint32_t status = front->status;
        GPCI_W(gpci_sl_keep_turn)(list, node, front, write, &turn);
        gpci_sl_outcome done = match ? GPCI_SL_REPLACED : GPCI_SL_ADDED;
        if (turn.claim <= GPCI_SL_SLOTS) {
            if (GPCI_W(gpci_sl_publish)(node, turn.claim, status, match, write))
                return done;
        } else if (turn.claim == GPCI_SL_ELECTED) {
            bool split = gpci_popcount(gpci_sl_live(status) & ~match) >= GPCI_SL_FILL;
            if (!GPCI_W(gpci_sl_get_spares)(list, write, 1U + split))
                return GPCI_SL_DEFERRED;
            if (GPCI_W(gpci_sl_replace)(list, cursor, status, match, write, split))
                return done;
        } else {
            gpci_back_off(turn.waits++);
        }
        cursor->hops = GPCI_SL_HOPS;
        match = GPCI_W(gpci_sl_locate)(list, false, write->key, cursor->level, cursor, front);
        if (GPCI_W(gpci_sl_is_overtaken)(cursor, match, write))
            return GPCI_SL_REPLACED;
    }
}

/* Makes sure that the segment has `level`, given that it has the one below. False if there is no
 * node for that. */
GPCI_INLINE bool GPCI_W(gpci_sl_raise)(const gpci_sl_list *list, const gpci_sl_cursor *cursor,
                                       uint32_t level, GPCI_SL_WRITE *write)
{
    uint64_t top = GPCI_LOAD(&cursor->slab->top, ACQUIRE);
    if (top >> 32 >= level)
        return true;
    if (!GPCI_W(gpci_sl_get_spares)(list, write, 1))
        return false;
    GPCI_SL_NODE *node = GPCI_W(gpci_sl_overflow_node)(list->overflow, write->spare);
    GPCI_W(gpci_sl_start_node)(node, level, 1, GPCI_WORD_MAX, 0);
    node->values[0] = (uint32_t)top;
    write->spare_count = 0;
    /* It fails only if another thread has added the level. */
    GPCI_SWAP_IF(&cursor->slab->top, &top, (uint64_t)level << 32 | write->spare, RELEASE, RELAXED);
    return true;
}

/* Writes to a leaf, then gives each node that splits a place in the level above. That is only a
 * short cut, so if it fails for lack of nodes the write has still succeeded. The cursor and `front`
 * are as gpci_sl_locate left them for the key's leaf. */
GPCI_INLINE gpci_sl_outcome GPCI_W(gpci_sl_write)(const gpci_sl_list *list, gpci_sl_cursor *cursor,
                                                  GPCI_SL_FRONT *front, GPCI_SL_WRITE *write)
{
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    for (uint32_t level = 0;;) {
        gpci_sl_outcome result = GPCI_W(gpci_sl_write_level)(list, cursor, front, write);
        outcome = level == 0 ? result : outcome;
        level++;
        if (!write->right || level == GPCI_SL_LEVELS ||
            !GPCI_W(gpci_sl_raise)(list, cursor, level, write))
            return outcome;
        write->kind = GPCI_SL_INSERT;
        write->reads = false;
        write->value = write->right;
        write->right = 0;
        GPCI_W(gpci_sl_go_up)(list, false, cursor, level);
        GPCI_W(gpci_sl_locate)(list, false, write->key, level, cursor, front);
    }
}

/* Starts like gpci_sl_write. If it removes the key, and `value` is not NULL, that gets its value.
 */
GPCI_INLINE gpci_sl_outcome GPCI_W(gpci_sl_erase)(const gpci_sl_list *list, gpci_sl_cursor *cursor,
                                                  GPCI_SL_FRONT *front, GPCI_WORD key,
                                                  GPCI_WORD *value)
{
    for (uint32_t match = GPCI_W(gpci_sl_match)(front, key); match != 0;
         match = GPCI_W(gpci_sl_locate)(list, false, key, 0, cursor, front)) {
        /* While the bit stays set, it is still this key's. */
        uint32_t *word = &GPCI_W(gpci_sl_here)(cursor)->status;
        for (uint32_t status = front->status; !gpci_sl_forward(status) && (status & match);) {
            if (!GPCI_SL_SWAP_STATUS(word, &status, status ^ match, RELAXED))
                continue;
            if (value)
                *value = GPCI_W(gpci_sl_value_at)(cursor, gpci_lowest_bit(match));
            return gpci_sl_live(status) == match ? GPCI_SL_EMPTIED : GPCI_SL_REMOVED;
        }
    }
    return GPCI_SL_ABSENT;
}
