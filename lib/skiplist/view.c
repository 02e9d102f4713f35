/* Opening and closing a view. */
#include "skiplist/list.h"

#include <gpucore/skiplist_view.h>

static gpc_status open_view(gpc_skiplist *list, uint64_t writes, gpc_skiplist_view *view)
{
    const gpci_sl_state *state = &list->state;
    if (writes > (list->capacity ? list->most_view_writes : GPCI_MAX_BYTES))
        return GPC_ERR_LIMIT;
    if (writes > 0 && list->frozen)
        return GPC_ERR_READ_ONLY;
    if (writes > 0 && !list->capacity) {
        GPCI_TRY(gpci_sl_unshare(list, NULL));
        const uint64_t more =
            gpci_sl_nodes_for_view(state->used + state->segments * GPCI_SL_LEAVES, writes);
        GPCI_TRY(gpci_sl_ensure_room(
            list,
            (gpci_sl_room){.size = state->size + writes,
                           .nodes = gpci_min(state->used + more, GPCI_SL_MAX_NODES)},
            true));
    }
    *view = (gpc_skiplist_view){GPC_SKIPLIST_LAYOUT, list->type,   list->value_type,
                                writes == 0,         list->format, gpci_sl_map_of(list).list};
    list->view_writes = writes > 0;
    list->handle.viewed = true;
    return GPC_OK;
}

gpc_status gpc_skiplist_view_begin_layout(gpc_skiplist *list, uint64_t writes, uint32_t layout,
                                          gpc_skiplist_view *view, gpc_stream stream)
{
    GPCI_RANGE;
    if (!list || !view)
        return GPC_ERR_ARGUMENT;
    if (layout != GPC_SKIPLIST_LAYOUT)
        return GPC_ERR_VERSION;
    GPCI_TRY(gpci_sl_begin(list, writes > 0 && !list->frozen, stream));
    return gpci_end(&list->handle, open_view(list, writes, view));
}

gpc_status gpc_skiplist_view_end(gpc_skiplist *list, gpc_stream stream)
{
    GPCI_RANGE;
    if (!list)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin_closing_view(&list->handle, stream));
    return gpci_end(&list->handle,
                    list->view_writes ? gpci_sl_run_task(list, GPCI_SL_RECOUNT) : GPC_OK);
}
