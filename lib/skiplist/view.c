/* Opening and closing a view. */
#include "skiplist/list.h"

#include <gpucore/skiplist_view.h>

/* Free nodes for a view. The first write to a node may find it full and take two for it and a
 * share of its parent's; from then on a split comes only every five writes or more. Crowds waste
 * some too, mostly while the list is small. */
enum { NODES_A_FIRST_WRITE = 3, WRITES_A_NODE = 2, CROWDED_WRITES = 1 << 16, SLACK_NODES = 1024 };

static gpc_status open_view(gpc_skiplist *list, uint64_t writes, gpc_skiplist_view *view)
{
    if (writes > GPCI_MAX_BYTES)
        return GPC_ERR_LIMIT;
    if (writes > 0 && list->origin)
        return GPC_ERR_READ_ONLY;
    if (writes > 0) {
        GPCI_TRY(gpci_sl_unshare(list, NULL));
        const uint64_t nodes = list->used + list->segments * GPCI_SL_SLAB_NODES;
        const uint64_t more = NODES_A_FIRST_WRITE * gpci_min(writes, nodes) +
                              writes / WRITES_A_NODE + gpci_min(writes, CROWDED_WRITES) +
                              SLACK_NODES;
        GPCI_TRY(
            gpci_sl_secure(list,
                           (gpci_sl_room){.size = list->size + writes,
                                          .nodes = gpci_min(list->used + more, GPCI_SL_MAX_NODES)},
                           true));
    }
    *view = (gpc_skiplist_view){GPC_SKIPLIST_LAYOUT, list->type,   list->value_type,
                                writes == 0,         list->format, gpci_sl_new_job(list).list};
    list->view_writes = writes > 0;
    list->handle.viewed = true;
    return GPC_OK;
}

gpc_status gpc_skiplist_view_begin_layout(gpc_skiplist *list, uint64_t writes, uint32_t layout,
                                          gpc_skiplist_view *view, gpc_stream stream)
{
    if (!list || !view)
        return GPC_ERR_ARGUMENT;
    if (layout != GPC_SKIPLIST_LAYOUT)
        return GPC_ERR_VERSION;
    GPCI_TRY(gpci_begin(&list->handle, stream));
    return gpci_end(&list->handle, open_view(list, writes, view));
}

gpc_status gpc_skiplist_view_end(gpc_skiplist *list, gpc_stream stream)
{
    if (!list)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin_closing_view(&list->handle, stream));
    return gpci_end(&list->handle, list->view_writes ? gpci_sl_recount(list) : GPC_OK);
}
