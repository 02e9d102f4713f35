/* The host's part in a list with a capacity: it takes all memory at once, and moves the state to
 * the device, where a crew runs each write. Reads run as on any list. */
#include "skiplist/list.h"

enum { USUAL_WRITES = 1 << 16, PAIRS_A_LEFT_NODE = 16 };

gpc_status gpci_sl_fix(gpc_skiplist *list, const gpc_skiplist_options *options)
{
    gpci_handle *handle = &list->handle;
    const uint64_t capacity = options->capacity;
    gpci_sl_room room = gpci_sl_room_for(
        capacity, options->batch ? options->batch : gpci_max(capacity, USUAL_WRITES), false);
    list->most_view_writes =
        options->view_writes ? options->view_writes : gpci_min(capacity, USUAL_WRITES);
    if (capacity > GPCI_SL_MAX_SIZE || list->most_view_writes > GPCI_SL_MAX_NODES / 8)
        return GPC_ERR_LIMIT;
    /* A view starts with the nodes that earlier ones have left short of a repair. */
    room.nodes = gpci_min(GPCI_SL_FEW_NODES, capacity / PAIRS_A_LEFT_NODE);
    room.nodes += gpci_sl_nodes_for_view(room.nodes + gpci_sl_pool_for(list->sharing, capacity) *
                                                          GPCI_SL_SLAB_NODES,
                                         list->most_view_writes);
    GPCI_TRY(gpci_sl_ensure_capacity(list, room, false));
    GPCI_TRY(gpci_copy(handle, &list->work.resident->state, &list->state, sizeof list->state));
    GPCI_TRY(gpci_wait(handle));
    list->capacity = capacity;
    list->state = (gpci_sl_state){.size = capacity, .segments = list->pool};
    handle->capturable = true;
    GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_CLEAR));
    return gpci_wait(handle);
}

/* The pairs pass through the arrays of a repair, which are free once there are no overflow nodes.
 */
gpc_status gpci_sl_copy_fixed(gpc_skiplist *list, gpc_skiplist *copy)
{
    const gpci_pairs pairs = list->work.repair.merged;
    gpci_sl_state state;
    GPCI_TRY(gpci_read_back(&list->handle, &state, &list->work.resident->state, sizeof state));
    if (state.used > 0)
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD));
    copy->state.next_row = state.next_row;
    GPCI_TRY(gpci_sl_export(list, pairs.keys, pairs.values, state.size));
    return gpc_skiplist_load(copy, pairs.keys, pairs.values, state.size, NULL, list->handle.stream);
}
