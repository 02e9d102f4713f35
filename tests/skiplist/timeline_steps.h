/* The operations of a timeline. Included once for each width. */

GPCI_INLINE uint32_t GPCI_W(timeline_find)(const gpc_skiplist_view *view, GPCI_WORD key)
{
    GPCI_WORD value = NO_KEY;
    GPCI_W(gpc_skiplist_view_find)(view, key, &value);
    return (uint32_t)value;
}

/* Sets what the operation saw and made. False if it was refused. One key in four is a counter. */
GPCI_INLINE bool GPCI_W(timeline_operate)(const timeline *job, GPCI_WORD key, uint32_t turn,
                                          uint64_t dice, event *done)
{
    const gpc_skiplist_view *view = &job->view;
    const bool counts = key % 8 < 2;
    const bool misbehaves = dice >> 56 == 0;
    const unsigned kind = dice % 8;
    GPCI_WORD seen = NO_KEY;
    uint32_t made = turn + 1;
    gpc_status status = GPC_OK;
    bool changed = false;
    if (kind < 2) {
        seen = GPCI_W(timeline_find)(job->planted == STALE_READ && misbehaves ? &job->past : view,
                                     key);
    } else if (kind == 2) {
        gpc_swap_result result = GPC_SWAP_ABSENT;
        seen = GPCI_W(timeline_find)(view, key);
        made = counts ? (uint32_t)seen + 1 : made;
        status = GPCI_W(gpc_skiplist_view_compare_swap)(view, key, &seen, made, &result);
        seen = result == GPC_SWAP_ABSENT ? NO_KEY : seen;
        changed = result == GPC_SWAP_DONE;
    } else if (counts) {
        status = GPCI_W(gpc_skiplist_view_add)(view, key, 1, &seen, &changed);
        made = (uint32_t)seen + 1;
        seen = changed ? NO_KEY : seen;
        changed = true;
    } else if (kind < 5) {
        status = GPCI_W(gpci_sl_view_erase)(view, key, &seen, &changed);
        made = NO_KEY;
    } else if (kind == 5 && job->planted == LOST_WRITE && misbehaves) {
        seen = GPCI_W(timeline_find)(view, key);
        changed = true;
    } else {
        status = GPCI_W(gpci_sl_view_store)(view, kind == 5 ? GPCI_SL_PUT : GPCI_SL_INSERT, key,
                                            made, &seen, &changed);
        changed |= kind == 5;
    }
    done->seen = (uint32_t)seen;
    done->made = changed ? made : NO_WRITE;
    return status == GPC_OK;
}
