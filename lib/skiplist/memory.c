/* How large a list and its buffers are, and what lies where in them. */
#include "skiplist/list.h"
#include "sort/sort.h"

enum {
    /* One cell a key sends about one search in twenty a leaf too early, and the table, at a quarter
     * of a byte a key, stays in the last-level cache. */
    CELLS_A_KEY = 1,
    /* The model need only get the density right within a factor of two; this many segments fit in
     * the first-level cache of a GPU. */
    MAX_SEGMENTS = 4096,
    LEAVES_A_SEGMENT = 16,
    /* Below this size a descent reads three nodes at most, and the model would outweigh them. */
    LEAST_GUIDED_SIZE = 1000,
    /* The pool is this many times a packed list, and some, so that a rebuild is seldom forced. */
    POOL_FACTOR = 2,
    POOL_SLACK = 1024
};

gpci_sl_shape gpci_sl_shape_of(const gpc_skiplist *list, uint64_t size)
{
    gpci_sl_shape shape = {.size = size, .head = {GPCI_SL_FIRST_LEAF}};
    uint64_t count = size;
    for (size_t level = 0; level < GPCI_SL_LEVELS; level++) {
        count = gpci_max(gpci_divide_up(count, GPCI_SL_FILL), 1);
        shape.head[level + 1] = shape.head[level] + (uint32_t)count;
    }
    uint64_t entries = list->entries_wanted;
    if (entries == 0 && size >= LEAST_GUIDED_SIZE)
        entries = gpci_min(size * CELLS_A_KEY / GPCI_SL_CELLS, GPC_SKIPLIST_MAX_ENTRIES);
    if (entries != 0 && entries != GPC_SKIPLIST_NO_ENTRIES && size > GPCI_SL_FILL) {
        shape.entry_count = (uint32_t)entries;
        shape.segment_count =
            (uint32_t)gpci_min(size / GPCI_SL_FILL / LEAVES_A_SEGMENT, MAX_SEGMENTS);
    }
    return shape;
}

/* Points `list` into the guide buffer, and returns the bytes that `shape` uses of it. */
static uint64_t lay_out_guide(void *guide, const gpci_sl_shape *shape, gpci_sl_list *list)
{
    gpci_layout layout = {guide, 0};
    list->control = gpci_carve(&layout, sizeof *list->control);
    if (shape->entry_count == 0)
        return layout.bytes;
    list->bins = gpci_carve(&layout, GPCI_SL_BINS * sizeof *list->bins);
    list->segments =
        gpci_carve(&layout, (GPCI_SL_BINS + shape->segment_count) * sizeof *list->segments);
    list->entries = gpci_carve(&layout, (shape->entry_count + 1) * sizeof *list->entries);
    return layout.bytes;
}

static uint64_t guide_bytes(const gpci_sl_shape *shape)
{
    gpci_sl_list unused;
    return lay_out_guide(NULL, shape, &unused);
}

static uint64_t node_bytes(const gpc_skiplist *list, uint64_t nodes)
{
    return nodes * 32 * list->width;
}

uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list)
{
    return node_bytes(list, list->used) + guide_bytes(&list->packed) + list->model.bytes;
}

gpci_sl_job gpci_sl_new_job(const gpc_skiplist *list)
{
    gpci_sl_job job = {.list = {.nodes = list->nodes.data, .capacity = list->room.nodes},
                       .tile_starts = list->work.tile_starts};
    lay_out_guide(list->guide.data, &list->packed, &job.list);
    return job;
}

/* The most that any sort or sum needs. A batch's sort keeps its second buffers here too. */
static gpc_status measure_scratch(gpc_skiplist *list, gpci_sl_room room, uint64_t *most)
{
    const unsigned width = list->width;
    const gpci_sort_job sorts[] = {{.count = room.nodes, .widths = {width, 4}},
                                   {.count = room.batch, .widths = {width, 4}},
                                   {.count = room.batch, .widths = {width, width}}};
    GPCI_TRY(list->backend->sum(&list->handle, NULL, gpci_max(room.nodes, room.batch / 32) + 2,
                                NULL, most));
    for (size_t i = 0; i < sizeof sorts / sizeof *sorts; i++) {
        uint64_t bytes = 0;
        GPCI_TRY(gpci_sort_scratch(list->handle.device, &sorts[i], i == 0, &bytes));
        *most = gpci_max(*most, bytes);
    }
    return GPC_OK;
}

/* Fills in all of `work` but scratch_bytes, and returns the bytes that it takes. */
static uint64_t lay_out_work(void *buffer, gpci_sl_room room, uint64_t width, gpci_sl_work *work)
{
    gpci_layout layout = {buffer, 0};
    uint64_t words = room.batch / 32 + 1;
    for (size_t i = 0; i < 2; i++) {
        work->leaf_highs[i] = gpci_carve(&layout, room.nodes * width);
        work->leaf_nodes[i] = gpci_carve(&layout, room.nodes * sizeof(uint32_t));
        work->deferred[i] = gpci_carve(&layout, room.batch * sizeof(uint32_t));
    }
    work->ranks = gpci_carve(&layout, (room.nodes + 1) * sizeof(uint64_t));
    work->ranks_by_node = gpci_carve(&layout, room.nodes * sizeof(uint64_t));
    work->old_keys = gpci_carve(&layout, room.size * width);
    work->old_values = gpci_carve(&layout, room.size * width);
    work->keys = gpci_carve(&layout, room.batch * width);
    work->payload = gpci_carve(&layout, room.batch * width);
    work->old_ranks = gpci_carve(&layout, room.batch * sizeof(uint64_t));
    work->fresh = gpci_carve(&layout, words * sizeof(uint32_t));
    work->fresh_before = gpci_carve(&layout, (words + 1) * sizeof(uint64_t));
    work->tile_starts = gpci_carve(&layout, (gpci_max(room.batch, room.nodes) / GPCI_SL_TILE + 2) *
                                                sizeof(uint64_t));
    work->hot_notes = gpci_carve(&layout, GPCI_SL_HOT_BYTES);
    work->scratch = gpci_carve(&layout, work->scratch_bytes);
    return layout.bytes;
}

typedef struct plan {
    gpci_sl_room room;
    gpci_sl_work work;
    uint64_t node_bytes;
    uint64_t guide_bytes;
    uint64_t work_bytes;
} plan;

static gpc_status make_plan(gpc_skiplist *list, gpci_sl_room room, plan *made)
{
    /* Nodes are numbered by 31 bits, and a packed list has fewer than one for 8 pairs. */
    if (room.size / 8 > (GPCI_SL_MAX_NODES - POOL_SLACK) / POOL_FACTOR ||
        room.nodes > GPCI_SL_MAX_NODES || room.batch > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    gpci_sl_shape shape = gpci_sl_shape_of(list, room.size);
    room.nodes =
        gpci_max(room.nodes, (uint64_t)POOL_FACTOR * shape.head[GPCI_SL_LEVELS] + POOL_SLACK);
    *made = (plan){.room = room,
                   .node_bytes = node_bytes(list, room.nodes),
                   .guide_bytes = guide_bytes(&shape)};
    GPCI_TRY(measure_scratch(list, room, &made->work.scratch_bytes));
    made->work_bytes = lay_out_work(NULL, room, list->width, &made->work);
    return GPC_OK;
}

gpc_status gpci_sl_estimate(gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes)
{
    plan wanted;
    GPCI_TRY(make_plan(list, room, &wanted));
    *bytes = wanted.node_bytes + wanted.guide_bytes + wanted.work_bytes;
    return GPC_OK;
}

/* After a failure some buffers may be larger, but the list and its room are as they were. */
static gpc_status grow(gpc_skiplist *list, gpci_sl_room room)
{
    gpci_handle *handle = &list->handle;
    plan wanted;
    GPCI_TRY(make_plan(list, room, &wanted));
    /* Refuse at once what can't fit, lest the first buffers use up the cap for nothing. */
    if (handle->max_bytes != 0 &&
        wanted.node_bytes + wanted.guide_bytes + wanted.work_bytes > handle->max_bytes)
        return GPC_ERR_LIMIT;
    GPCI_TRY(gpci_reserve(handle, &list->nodes, wanted.node_bytes, node_bytes(list, list->used)));
    uint64_t held = list->guide.bytes;
    GPCI_TRY(gpci_reserve(handle, &list->guide, wanted.guide_bytes, held));
    /* The next growth copies the padding between the tables too. */
    GPCI_TRY(gpci_fill(handle, (char *)list->guide.data + held, 0, list->guide.bytes - held));
    GPCI_TRY(gpci_reserve(handle, &list->work_buffer, wanted.work_bytes, 0));
    lay_out_work(list->work_buffer.data, wanted.room, list->width, &wanted.work);
    list->room = wanted.room;
    list->work = wanted.work;
    list->ranked = false;
    return GPC_OK;
}

static uint64_t enlarged(uint64_t held, uint64_t wanted, bool generous)
{
    return wanted <= held ? held : gpci_max(wanted, generous ? held + held / 2 : 0);
}

static gpci_sl_room enlarged_room(gpci_sl_room held, gpci_sl_room wanted, bool generous)
{
    return (gpci_sl_room){enlarged(held.size, wanted.size, generous),
                          enlarged(held.batch, wanted.batch, generous),
                          enlarged(held.nodes, wanted.nodes, generous)};
}

gpc_status gpci_sl_secure(gpc_skiplist *list, gpci_sl_room room, bool generous)
{
    gpci_sl_room held = list->room;
    if (held.nodes > 0 && room.size <= held.size && room.batch <= held.batch &&
        room.nodes <= held.nodes)
        return GPC_OK;
    if (generous && grow(list, enlarged_room(held, room, true)) == GPC_OK)
        return GPC_OK;
    return grow(list, enlarged_room(held, room, false));
}
