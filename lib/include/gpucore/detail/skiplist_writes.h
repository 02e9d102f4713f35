/* The writes of gpucore/skiplist_view.h. Included once for each width. They return GPC_ERR_ARGUMENT
 * for the wrong width, and GPC_ERR_FULL, having changed nothing, when the view's room is used up.
 * Outputs may be NULL. */

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_may_write)(const gpc_skiplist_view *view)
{
    if (!GPCI_W(gpci_sl_view_fits)(view))
        return GPC_ERR_ARGUMENT;
    return view->read_only ? GPC_ERR_FULL : GPC_OK;
}

/* What the list keeps of a value. */
GPCI_INLINE GPCI_WORD GPCI_W(gpci_sl_view_kept)(const gpc_skiplist_view *view, GPCI_WORD value)
{
    if (view->value_type == GPC_KEY_NONE)
        return 0;
    return view->format.narrow_values ? (uint32_t)value : value;
}

GPCI_INLINE GPCI_SL_WRITE GPCI_W(gpci_sl_view_write_of)(const gpc_skiplist_view *view,
                                                        gpci_sl_write_kind kind, GPCI_WORD key,
                                                        GPCI_WORD value)
{
    return GPCI_W(gpci_sl_write_of)(kind, GPCI_W(gpci_sl_code_of)(&view->format, key),
                                    GPCI_W(gpci_sl_view_kept)(view, value));
}

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_write)(const gpc_skiplist_view *view,
                                                  GPCI_SL_WRITE *write, gpci_sl_outcome *outcome)
{
    const gpc_status status = GPCI_W(gpci_sl_view_may_write)(view);
    *outcome = GPCI_SL_DEFERRED;
    if (status != GPC_OK)
        return status;
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, false, write->key);
    GPCI_SL_FRONT front;
    gpci_sl_control *control = view->list.control;
    /* A key that goes after this look leaves room for its own return. */
    const bool takes_room =
        !GPCI_W(gpci_sl_locate)(&view->list, false, write->key, 0, &cursor, &front) &&
        view->list.is_fixed && write->kind != GPCI_SL_SWAP;
    if (!takes_room || GPCI_FETCH_ADD(&control->room, -1, RELAXED) > 0)
        *outcome = GPCI_W(gpci_sl_write)(&view->list, &cursor, &front, write);
    if (takes_room && *outcome != GPCI_SL_ADDED)
        GPCI_FETCH_ADD(&control->room, 1, RELAXED);
    if (view->list.is_fixed && *outcome == GPCI_SL_DEFERRED)
        GPCI_STORE(&control->status, (uint32_t)GPC_ERR_FULL, RELAXED);
    return *outcome == GPCI_SL_DEFERRED ? GPC_ERR_FULL : GPC_OK;
}

/* An insert or a put. If the key was present, *before gets the value that it had. */
GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_store)(const gpc_skiplist_view *view,
                                                  gpci_sl_write_kind kind, GPCI_WORD key,
                                                  GPCI_WORD value, GPCI_WORD *before, bool *added)
{
    GPCI_SL_WRITE write = GPCI_W(gpci_sl_view_write_of)(view, kind, key, value);
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    write.reads = before != NULL;
    const gpc_status status = GPCI_W(gpci_sl_view_write)(view, &write, &outcome);
    if (before && status == GPC_OK && outcome != GPCI_SL_ADDED)
        *before = write.expected;
    if (added)
        *added = outcome == GPCI_SL_ADDED;
    return status;
}

GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_insert)(const gpc_skiplist_view *view,
                                                                    GPCI_WORD key, GPCI_WORD value,
                                                                    bool *added)
{
    return GPCI_W(gpci_sl_view_store)(view, GPCI_SL_INSERT, key, value, NULL, added);
}

GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_put)(const gpc_skiplist_view *view,
                                                                 GPCI_WORD key, GPCI_WORD value,
                                                                 bool *added)
{
    return GPCI_W(gpci_sl_view_store)(view, GPCI_SL_PUT, key, value, NULL, added);
}

/* Inserts *value if the key is absent, and otherwise sets it to the key's. It may not be NULL. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_find_or_insert)(
    const gpc_skiplist_view *view, GPCI_WORD key, GPCI_WORD *value, bool *added)
{
    return GPCI_W(gpci_sl_view_store)(view, GPCI_SL_INSERT, key, *value, value, added);
}

/* The lanes of a warp that come here together with one key make one write, by the first of them. */
GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_add)(const gpc_skiplist_view *view, gpc_key_type type,
                                                GPCI_WORD key, GPCI_WORD amount, GPCI_WORD *before,
                                                bool *added)
{
    GPCI_SL_WRITE write = GPCI_W(gpci_sl_view_write_of)(view, GPCI_SL_ADD, key, amount);
    GPCI_WORD earlier = (GPCI_WORD)gpci_sl_nothing(type);
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    gpc_status status = GPC_OK;
    bool leads = true;
    if (view->value_type == GPC_KEY_NONE)
        return GPC_ERR_ARGUMENT;
    write.type = type;
    write.reads = true;
#ifdef __CUDA_ARCH__
    const unsigned active = __activemask();
    const unsigned peers =
        __match_any_sync(active, write.key) &
        __match_any_sync(active, reinterpret_cast<uintptr_t>(view->list.control) + type);
    const auto leader = static_cast<int>(gpci_lowest_bit(peers));
    unsigned lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    leads = lane == gpci_lowest_bit(peers);
    write.amount = earlier;
    for (unsigned rest = peers; rest; rest &= rest - 1) {
        earlier = gpci_lowest_bit(rest) == lane ? write.amount : earlier;
        write.amount = GPCI_W(gpci_sl_sum)(
            type, write.amount,
            __shfl_sync(peers, write.value, static_cast<int>(gpci_lowest_bit(rest))));
    }
#endif
    if (leads)
        status = GPCI_W(gpci_sl_view_write)(view, &write, &outcome);
#ifdef __CUDA_ARCH__
    status = static_cast<gpc_status>(__shfl_sync(peers, static_cast<int>(status), leader));
    outcome = static_cast<gpci_sl_outcome>(__shfl_sync(peers, static_cast<int>(outcome), leader));
    write.expected = __shfl_sync(peers, write.expected, leader);
#endif
    if (before && status == GPC_OK)
        *before = GPCI_W(gpci_sl_sum)(type, outcome == GPCI_SL_ADDED ? 0 : write.expected, earlier);
    if (added)
        *added = leads && outcome == GPCI_SL_ADDED;
    return status;
}

/* Adds to the key's value, in the list's value type. An absent key counts as 0, in *before too. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_add)(const gpc_skiplist_view *view,
                                                                 GPCI_WORD key, GPCI_WORD amount,
                                                                 GPCI_WORD *before, bool *added)
{
    return GPCI_W(gpci_sl_view_add)(view, view->value_type, key, amount, before, added);
}

/* Gives the key the value `desired` if it has *expected. If it has another, that goes to
 * *expected. Neither pointer may be NULL. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_compare_swap)(
    const gpc_skiplist_view *view, GPCI_WORD key, GPCI_WORD *expected, GPCI_WORD desired,
    gpc_swap_result *result)
{
    GPCI_SL_WRITE write = GPCI_W(gpci_sl_view_write_of)(view, GPCI_SL_SWAP, key, desired);
    gpci_sl_outcome outcome = GPCI_SL_DEFERRED;
    write.expected = GPCI_W(gpci_sl_view_kept)(view, *expected);
    write.reads = true;
    const gpc_status status = GPCI_W(gpci_sl_view_write)(view, &write, &outcome);
    *expected = write.expected;
    *result = outcome == GPCI_SL_PRESENT ? GPC_SWAP_DIFFERS : GPC_SWAP_ABSENT;
    if (outcome == GPCI_SL_REPLACED)
        *result = GPC_SWAP_DONE;
    return status;
}

GPCI_INLINE gpc_status GPCI_W(gpci_sl_view_erase)(const gpc_skiplist_view *view, GPCI_WORD key,
                                                  GPCI_WORD *before, bool *removed)
{
    const gpc_status status = GPCI_W(gpci_sl_view_may_write)(view);
    gpci_sl_outcome outcome = GPCI_SL_ABSENT;
    if (status == GPC_OK) {
        GPCI_WORD code = GPCI_W(gpci_sl_code_of)(&view->format, key);
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&view->list, false, code);
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&view->list, false, code, 0, &cursor, &front);
        outcome = GPCI_W(gpci_sl_erase)(&view->list, &cursor, &front, code, before);
    }
    if (removed)
        *removed = outcome != GPCI_SL_ABSENT;
    return status;
}

/* Takes no room, so it fails only in a view that was opened for no writes. */
GPC_CHECKED GPCI_INLINE gpc_status GPCI_W(gpc_skiplist_view_erase)(const gpc_skiplist_view *view,
                                                                   GPCI_WORD key, bool *removed)
{
    return GPCI_W(gpci_sl_view_erase)(view, key, NULL, removed);
}
