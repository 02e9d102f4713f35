/* The reads of gpucore/skiplist_view.h. Included once for each width. A call of the wrong width
 * finds nothing. Outputs may be NULL, and are left alone where nothing is found. */

GPCI_INLINE bool GPCI_W(gpci_sl_view_fits)(const gpc_skiplist_view *view)
{
    return (view->type <= GPC_F32 && view->value_type <= GPC_F32) == (GPCI_WIDTH == 32);
}

/* A find that also tells how many nodes it read. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_probe)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                 GPCI_WORD *value, uint32_t *visits)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return false;
    GPCI_WORD code = GPCI_W(gpci_sl_code_of)(&view->format, key);
    GPCI_WORD result = 0;
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, view->read_only, code);
    bool found = view->read_only ? GPCI_W(gpci_sl_find)(&view->list, true, &cursor, code, &result)
                                 : GPCI_W(gpci_sl_find)(&view->list, false, &cursor, code, &result);
    if (found && value)
        *value = result;
    if (visits)
        *visits = cursor.visits;
    return found;
}

GPCI_INLINE bool GPCI_W(gpc_skiplist_view_find)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                GPCI_WORD *value)
{
    return GPCI_W(gpc_skiplist_view_probe)(view, key, value, NULL);
}

GPCI_INLINE bool GPCI_W(gpci_sl_view_neighbour)(const gpc_skiplist_view *view, gpci_sl_side side,
                                                GPCI_WORD key, GPCI_WORD *neighbour,
                                                GPCI_WORD *value)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return false;
    GPCI_WORD code = GPCI_W(gpci_sl_code_of)(&view->format, key);
    GPCI_WORD result = 0;
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, view->read_only, code);
    bool found =
        GPCI_W(gpci_sl_nearest)(&view->list, view->read_only, &cursor, side, &code, &result);
    if (found && neighbour)
        *neighbour = GPCI_W(gpci_sl_key_of)(&view->format, code);
    if (found && value)
        *value = result;
    return found;
}

/* The pair with the least key above the given one. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_next)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                GPCI_WORD *next_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, GPCI_SL_ABOVE, key, next_key, value);
}

/* The pair with the greatest key below the given one. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_previous)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                    GPCI_WORD *previous_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, GPCI_SL_BELOW, key, previous_key, value);
}

/* The same two, but the given key counts. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_ceiling)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                   GPCI_WORD *ceiling_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, GPCI_SL_AT_OR_ABOVE, key, ceiling_key, value);
}

GPCI_INLINE bool GPCI_W(gpc_skiplist_view_floor)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                 GPCI_WORD *floor_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, GPCI_SL_AT_OR_BELOW, key, floor_key, value);
}

/* Writes up to `limit` pairs in order, from the key on, itself included, to arrays of the list's
 * key type and value type. Returns how many. */
GPCI_INLINE uint64_t GPCI_W(gpc_skiplist_view_scan)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                    uint64_t limit, void *keys, void *values)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return 0;
    GPCI_WORD code = GPCI_W(gpci_sl_code_of)(&view->format, key);
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, view->read_only, code);
    return GPCI_W(gpci_sl_scan)(&view->list, view->read_only, &cursor, code, limit, &view->format,
                                keys, view->value_type == GPC_KEY_NONE ? NULL : values);
}
