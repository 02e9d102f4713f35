/* Moving a cursor without reading a node: into a key's segment, and up. Included once for each
 * width. */

GPCI_INLINE GPCI_SL_NODE *GPCI_W(gpci_sl_packed_node)(gpci_sl_slab *slab, uint32_t number)
{
    return (GPCI_SL_NODE *)slab + number;
}

GPCI_INLINE GPCI_SL_NODE *GPCI_W(gpci_sl_overflow_node)(void *overflow, uint32_t number)
{
    return (GPCI_SL_NODE *)overflow + (number - GPCI_SL_SLAB_NODES);
}

GPCI_INLINE GPCI_SL_NODE *GPCI_W(gpci_sl_node_at)(const gpci_sl_list *list, gpci_sl_slab *slab,
                                                  uint32_t number)
{
    return number < GPCI_SL_SLAB_NODES ? GPCI_W(gpci_sl_packed_node)(slab, number)
                                       : GPCI_W(gpci_sl_overflow_node)(list->overflow, number);
}

GPCI_INLINE GPCI_SL_NODE *GPCI_W(gpci_sl_here)(const gpci_sl_cursor *cursor)
{
    GPCI_IS_GLOBAL(cursor->node);
    return (GPCI_SL_NODE *)cursor->node;
}

/* Moves to the first node of the segment's highest level. */
GPCI_INLINE void GPCI_W(gpci_sl_go_to_top)(const gpci_sl_list *list, bool in_place,
                                           gpci_sl_cursor *cursor)
{
    uint64_t top = in_place ? cursor->slab->top : GPCI_LOAD(&cursor->slab->top, ACQUIRE);
    cursor->node = GPCI_W(gpci_sl_node_at)(list, cursor->slab, (uint32_t)top);
    cursor->level = (unsigned)(top >> 32);
    cursor->hops = 0;
    cursor->hint = NULL;
}

/* Moves to `level` or above. A rebuild put the origin's parent at a known place. */
GPCI_INLINE void GPCI_W(gpci_sl_go_up)(const gpci_sl_list *list, bool in_place,
                                       gpci_sl_cursor *cursor, unsigned level)
{
    if (!cursor->origin || level > 1) {
        GPCI_W(gpci_sl_go_to_top)(list, in_place, cursor);
        return;
    }
    cursor->node = GPCI_W(gpci_sl_packed_node)(
        cursor->slab, GPCI_SL_FIRST_PARENT + (cursor->origin - GPCI_SL_FIRST_LEAF) / GPCI_SL_FILL);
    cursor->level = 1;
    cursor->hops = GPCI_SL_HOPS;
    cursor->hint = NULL;
}

/* The key's child of one of a slab's index nodes, which has `stride` leaves under each, from the
 * leaf numbered `first`. A packed leaf keeps its `high` even once it is replaced. */
GPCI_INLINE unsigned GPCI_W(gpci_sl_pick)(gpci_sl_slab *slab, const gpci_index_node *node,
                                          unsigned first, unsigned stride, GPCI_WORD key)
{
    const gpci_index_node whole = gpci_index_read(node);
    unsigned ties = 0;
    unsigned child = gpci_index_child(&whole, key, GPCI_WIDTH == 32, &ties);
    for (; ties > 0; ties /= 2)
        child +=
            GPCI_W(gpci_sl_packed_node)(slab, first + (child + ties / 2 + 1) * stride - 1)->high <
                    key
                ? ties - ties / 2
                : 0;
    return child;
}

GPCI_INLINE unsigned GPCI_W(gpci_sl_group_of)(gpci_sl_slab *slab, const gpci_index_node *root,
                                              GPCI_WORD key)
{
    return GPCI_W(gpci_sl_pick)(slab, root, GPCI_SL_FIRST_LEAF, GPCI_INDEX_FAN, key);
}

GPCI_INLINE uint32_t GPCI_W(gpci_sl_leaf_in)(gpci_sl_slab *slab, unsigned group,
                                             const gpci_index_node *node, GPCI_WORD key)
{
    const unsigned first = GPCI_SL_FIRST_LEAF + group * GPCI_INDEX_FAN;
    return first + GPCI_W(gpci_sl_pick)(slab, node, first, 1, key);
}

GPCI_INLINE uint32_t GPCI_W(gpci_sl_leaf_of)(gpci_sl_slab *slab, GPCI_WORD key)
{
    const unsigned group = GPCI_W(gpci_sl_group_of)(slab, &slab->root, key);
    return GPCI_W(gpci_sl_leaf_in)(slab, group, &slab->groups[group], key);
}

/* A cursor that has its segment, but no node yet. */
GPCI_INLINE gpci_sl_cursor GPCI_W(gpci_sl_cursor_in)(const gpci_sl_list *list, uint32_t segment)
{
    gpci_sl_cursor cursor = {NULL, list->slabs[segment], segment, 0, 0, 0, 0, NULL};
    GPCI_IS_GLOBAL(cursor.slab);
    return cursor;
}

GPCI_INLINE void GPCI_W(gpci_sl_go_to_leaf)(gpci_sl_cursor *cursor, uint32_t leaf)
{
    cursor->node = GPCI_W(gpci_sl_packed_node)(cursor->slab, leaf);
    cursor->origin = leaf;
    cursor->hops = GPCI_SL_HOPS;
}

GPCI_INLINE gpci_sl_cursor GPCI_W(gpci_sl_enter)(const gpci_sl_list *list, bool in_place,
                                                 GPCI_WORD key)
{
    unsigned visits = 0;
    gpci_sl_cursor cursor =
        GPCI_W(gpci_sl_cursor_in)(list, gpci_sl_find_segment(list, key, &visits));
    cursor.visits = visits;
    if (list->descends)
        GPCI_W(gpci_sl_go_to_top)(list, in_place, &cursor);
    else
        GPCI_W(gpci_sl_go_to_leaf)(&cursor, GPCI_W(gpci_sl_leaf_of)(cursor.slab, key));
    return cursor;
}
