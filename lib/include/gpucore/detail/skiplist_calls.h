/* The calls of gpucore/skiplist_view.h. Included once for each width. A call of the wrong width
 * finds nothing, or returns GPC_ERR_ARGUMENT. Outputs may be NULL, and are left alone where
 * nothing is found. */

GPCI_INLINE bool GPCI_W(gpci_sl_view_fits)(const gpc_skiplist_view *view)
{
    return (view->type <= GPC_F32) == (GPCI_WIDTH == 32);
}

/* A find that also tells how many nodes it read. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_probe)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                 GPCI_WORD *value, uint32_t *visits)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return false;
    GPCI_WORD code = GPCI_W(gpci_encode)(view->coding, key);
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

GPCI_INLINE bool GPCI_W(gpci_sl_view_neighbour)(const gpc_skiplist_view *view, bool above,
                                                GPCI_WORD key, GPCI_WORD *neighbour,
                                                GPCI_WORD *value)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return false;
    GPCI_WORD code = GPCI_W(gpci_encode)(view->coding, key);
    GPCI_WORD result = 0;
    bool found = false;
    if (above) {
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, view->read_only, code);
        found = GPCI_W(gpci_sl_next)(&view->list, view->read_only, &cursor, &code, &result);
    } else {
        found = GPCI_W(gpci_sl_previous)(&view->list, view->read_only, &code, &result);
    }
    if (found && neighbour)
        *neighbour = GPCI_W(gpci_decode)(view->coding, code);
    if (found && value)
        *value = result;
    return found;
}

/* The pair with the least key above the given one. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_next)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                GPCI_WORD *next_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, true, key, next_key, value);
}

/* The pair with the greatest key below the given one. */
GPCI_INLINE bool GPCI_W(gpc_skiplist_view_previous)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                    GPCI_WORD *previous_key, GPCI_WORD *value)
{
    return GPCI_W(gpci_sl_view_neighbour)(view, false, key, previous_key, value);
}

/* Writes up to `limit` pairs in order, from the key on, itself included. Returns how many. */
GPCI_INLINE uint64_t GPCI_W(gpc_skiplist_view_scan)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                    uint64_t limit, GPCI_WORD *keys,
                                                    GPCI_WORD *values)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return 0;
    GPCI_WORD code = GPCI_W(gpci_encode)(view->coding, key);
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, view->read_only, code);
    return GPCI_W(gpci_sl_scan)(&view->list, view->read_only, &cursor, code, limit, view->coding,
                                keys, values);
}

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_may_write)(const gpc_skiplist_view *view)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return GPC_ERR_ARGUMENT;
    return view->read_only ? GPC_ERR_FULL : GPC_OK;
}

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_write)(const gpc_skiplist_view *view,
                                                  gpci_sl_write_kind kind, GPCI_WORD key,
                                                  GPCI_WORD value, GPCI_WORD *expected,
                                                  gpci_sl_outcome *outcome)
{
    gpc_status status = GPCI_W(gpci_sl_view_may_write)(view);
    if (status != GPC_OK)
        return status;
    GPCI_WORD code = GPCI_W(gpci_encode)(view->coding, key);
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, false, code);
    GPCI_SL_FRONT front;
    GPCI_W(gpci_sl_locate)(&view->list, false, code, 0, &cursor, &front);
    *outcome =
        GPCI_W(gpci_sl_write)(&view->list, &cursor, &front, kind, code, value, expected, true);
    return *outcome == GPCI_SL_DEFERRED ? GPC_ERR_FULL : GPC_OK;
}

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_add)(const gpc_skiplist_view *view,
                                                gpci_sl_write_kind kind, GPCI_WORD key,
                                                GPCI_WORD value, bool *added)
{
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    gpc_status status = GPCI_W(gpci_sl_view_write)(view, kind, key, value, NULL, &outcome);
    if (added)
        *added = outcome == GPCI_SL_ADDED;
    return status;
}

/* The writes return GPC_ERR_FULL, having changed nothing, when the view's room is used up. */

GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_insert)(const gpc_skiplist_view *view,
                                                                    GPCI_WORD key, GPCI_WORD value,
                                                                    bool *added)
{
    return GPCI_W(gpci_sl_view_add)(view, GPCI_SL_INSERT, key, value, added);
}

GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_put)(const gpc_skiplist_view *view,
                                                                 GPCI_WORD key, GPCI_WORD value,
                                                                 bool *added)
{
    return GPCI_W(gpci_sl_view_add)(view, GPCI_SL_PUT, key, value, added);
}

/* Gives the key the value `desired` if it has *expected. If it has another, that goes to
 * *expected. Neither pointer may be NULL. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_compare_swap)(
    const gpc_skiplist_view *view, GPCI_WORD key, GPCI_WORD *expected, GPCI_WORD desired,
    gpc_swap_result *result)
{
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    gpc_status status =
        GPCI_W(gpci_sl_view_write)(view, GPCI_SL_SWAP, key, desired, expected, &outcome);
    *result = outcome == GPCI_SL_PRESENT ? GPC_SWAP_DIFFERS : GPC_SWAP_ABSENT;
    if (outcome == GPCI_SL_REPLACED)
        *result = GPC_SWAP_DONE;
    return status;
}

/* Takes no room, so it fails only in a view that was opened for no writes. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_erase)(const gpc_skiplist_view *view,
                                                                   GPCI_WORD key, bool *removed)
{
    gpc_status status = GPCI_W(gpci_sl_view_may_write)(view);
    gpci_sl_outcome outcome = GPCI_SL_ABSENT;
    if (status == GPC_OK) {
        GPCI_WORD code = GPCI_W(gpci_encode)(view->coding, key);
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, false, code);
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&view->list, false, code, 0, &cursor, &front);
        outcome = GPCI_W(gpci_sl_erase)(&view->list, &cursor, &front, code);
    }
    if (removed)
        *removed = outcome != GPCI_SL_ABSENT;
    return status;
}
