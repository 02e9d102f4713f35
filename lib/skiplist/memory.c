/* How large a list's buffers are, what lies where in them, and how they grow and shrink. */
#include "skiplist/list.h"
#include "sort/sort.h"

enum {
    /* The pool has 3 slabs to spare for 16, so that segments seldom have to be packed anew. */
    SPARE_SLABS = 3,
    SLABS_A_SHARE = 16,
    /* Room grows by a half, but once that is this much, only by this or a 32nd. */
    FREE_GROWTH = 1 << 20,
    GROWTH_DIVISOR = 32,
    /* A rebuild's pairs take as many bytes as one node for so many of them. */
    PAIRS_A_NODE = 16,
    /* A small list has the first number of nodes for the protocol, and a larger one the second. */
    LEAST_NODES = 512,
    SPARE_NODES = 2048,
    KEYS_AN_ENTRY = 32,
    MOST_KNOTS = 8
};

#define CARVE(array, count) ((array) = gpci_carve(layout, (count) * sizeof *(array)))

static uint64_t node_bytes(const gpc_skiplist *list, uint64_t nodes)
{
    return nodes * 32 * list->tables.map.width;
}

static uint64_t slab_bytes(const gpc_skiplist *list, uint64_t slabs)
{
    return node_bytes(list, slabs * (GPCI_SL_FIRST_LEAF + list->tables.map.leaves));
}

uint64_t gpci_sl_pool_for(gpci_sl_sharing sharing, uint64_t size)
{
    const uint64_t packed = (size - gpci_min(size, sharing.pairs)) / GPCI_SL_SEGMENT + 1;
    return packed + packed * SPARE_SLABS / SLABS_A_SHARE + sharing.segments + sharing.runs +
           sharing.retired;
}

/* The pool with that room, which grows by no small step. */
static uint64_t pool_with(const gpc_skiplist *list, gpci_sl_room room)
{
    const uint64_t pool = list->pool;
    const uint64_t wanted = gpci_max(gpci_sl_pool_for(list->sharing, room.size), room.slabs);
    return wanted > pool ? gpci_max(wanted, pool + pool / GROWTH_DIVISOR) : pool;
}

bool gpci_sl_can_rebuild(const gpc_skiplist *list)
{
    return list->work_buffer.data && list->state.size <= list->work.room.size &&
           gpci_sl_pool_for(list->sharing, list->state.size) <= list->pool;
}

gpci_sl_room gpci_sl_room_for(uint64_t size, uint64_t batch, bool splits)
{
    const uint64_t few = gpci_min(LEAST_NODES + size / PAIRS_A_NODE, SPARE_NODES);
    const uint64_t many = gpci_min(gpci_min(batch / 2, size / PAIRS_A_NODE), GPCI_SL_MAX_NODES / 2);
    return (gpci_sl_room){size, batch, batch, splits ? few + many : 0, 0};
}

/* The first write to a leaf may find it full and take two nodes for it and a share of its parent's;
 * from then on a split comes only every five writes or more. Crowds waste some too: the more the
 * larger they are, but mostly while the list is small. */
uint64_t gpci_sl_nodes_for_view(uint64_t leaves, uint64_t writes)
{
    enum { NODES_A_FIRST_WRITE = 3, WRITES_A_NODE = 2, CROWDED_WRITES = 1 << 16 };
    enum { LARGE_CROWD = 512, LEAST_SLACK = 16, MOST_SLACK = 1024 };
    const uint64_t crowd = gpci_min(writes, CROWDED_WRITES);
    return NODES_A_FIRST_WRITE * gpci_min(writes, leaves) + writes / WRITES_A_NODE + LEAST_SLACK +
           gpci_min(crowd * crowd / LARGE_CROWD, crowd + MOST_SLACK);
}

/* Returns their bytes. A snapshot has only those that reads use. */
static uint64_t lay_out_tables(const gpc_skiplist *list, uint64_t pool, void *buffer,
                               gpci_sl_tables *tables)
{
    const gpci_index index = gpci_index_shape((uint32_t)pool, 0);
    gpci_layout *layout = &(gpci_layout){buffer, 0};
    gpci_sl_map *map = &tables->map;
    CARVE(map->list.control, 1);
    CARVE(map->list.index.bounds, pool + 1);
    CARVE(map->list.index.knots, MOST_KNOTS);
    CARVE(map->list.index.nodes, index.first_node[index.levels]);
    CARVE(map->list.entries, list->tables.map.list.entry_count + 1);
    CARVE(map->list.slabs, pool); /* NOLINT(bugprone-sizeof-expression) */
    CARVE(map->counts, pool);
    CARVE(map->roots, pool);
    CARVE(map->ranks, pool + 1);
    if (list->frozen)
        return layout->bytes;
    CARVE(map->free, pool); /* NOLINT(bugprone-sizeof-expression) */
    CARVE(map->marks, pool + 2);
    CARVE(tables->copies, pool);
    CARVE(tables->plans, pool);
    return layout->bytes;
}

static uint64_t table_bytes(const gpc_skiplist *list, uint64_t pool)
{
    return lay_out_tables(list, pool, NULL, &(gpci_sl_tables){0});
}

/* For the work's room. */
static gpc_status lay_out_work(const gpc_skiplist *list, uint64_t pool, gpci_layout *layout,
                               gpci_sl_work *work)
{
    const gpci_sl_room room = work->room;
    const gpci_widths widths = {list->tables.map.width, list->tables.map.width};
    const uint64_t drained = gpci_min(room.size, room.nodes * GPCI_SL_SLOTS);
    const uint64_t sorted = gpci_max(room.batch, drained);
    const uint64_t tiles = gpci_sl_places(pool, sorted), words = gpci_divide_up(tiles, 64);
    const gpci_sort_job sorts[] = {{.count = room.batch, .widths = {widths.key, sizeof(uint32_t)}},
                                   {.count = sorted, .widths = widths}};
    gpci_sl_buffers *buffers = &work->buffers;
    gpci_sl_rebuild *rebuild = &work->rebuild;
    gpci_layout merging = *layout, sorting = *layout;
    if (room.size > GPCI_SL_MAX_SIZE || room.batch > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    rebuild->merged = gpci_carve_pairs(&merging, widths, room.size);
    buffers->spare = gpci_carve_pairs(&sorting, widths, sorted);
    work->common.bytes = gpci_max(merging.bytes, node_bytes(list, room.nodes));
    for (size_t i = 0; i < sizeof sorts / sizeof *sorts; i++) {
        GPCI_TRY(gpci_sort_scratch(list->handle.device, &sorts[i], false, &sorting.bytes));
        work->common.bytes = gpci_max(work->common.bytes, sorting.bytes);
    }
    work->common.data = gpci_carve(layout, work->common.bytes);
    /* All from here up to the tiles starts as zeros. */
    CARVE(work->resident, 1);
    CARVE(rebuild->marks, words);
    CARVE(rebuild->mark_counts, words + 1);
    CARVE(rebuild->tiles, tiles);
    CARVE(rebuild->segments, tiles + 1);
    CARVE(rebuild->sources, tiles);
    CARVE(rebuild->sums, tiles + 1);
    CARVE(rebuild->new_slabs, tiles + 1);
    CARVE(rebuild->to.bounds, pool + 1);
    CARVE(rebuild->to.slabs, pool); /* NOLINT(bugprone-sizeof-expression) */
    CARVE(rebuild->to.counts, pool);
    CARVE(rebuild->to.roots, pool);
    buffers->sorted = gpci_carve_pairs(layout, widths, room.batch);
    buffers->drained = gpci_carve_pairs(layout, widths, drained);
    CARVE(buffers->deferred[0], room.listed);
    CARVE(buffers->deferred[1], room.listed);
    CARVE(buffers->absent, room.listed);
    CARVE(buffers->hits, room.listed);
    CARVE(buffers->block_sums,
          gpci_max(tiles, room.listed / GPCI_SL_COUNTED_HITS) / GPCI_SL_SUM_TILE + 1);
    return GPC_OK;
}

gpc_status gpci_sl_estimate(const gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes)
{
    const uint64_t pool = pool_with(list, room);
    gpci_layout work = {0};
    GPCI_TRY(lay_out_work(list, pool, &work, &(gpci_sl_work){.room = room}));
    *bytes = slab_bytes(list, pool) + table_bytes(list, pool) + work.bytes;
    return GPC_OK;
}

uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list, gpci_sl_state state)
{
    return slab_bytes(list, state.segments + list->sharing.retired) + node_bytes(list, state.used) +
           table_bytes(list, state.segments) + list->model.bytes;
}

gpci_buffer gpci_sl_scratch(const gpc_skiplist *list, uint64_t used)
{
    const gpci_buffer all = list->work.common;
    const uint64_t taken = node_bytes(list, used);
    return all.data ? (gpci_buffer){(char *)all.data + taken, all.bytes - taken} : all;
}

gpci_sl_map gpci_sl_map_of(const gpc_skiplist *list)
{
    gpci_sl_map map = list->tables.map;
    gpci_reshape_index(&map.list.index, (uint32_t)gpci_max(list->state.segments, 1) - 1, 0);
    map.list.descends = list->entries == GPC_SKIPLIST_NO_ENTRIES ||
                        (list->entries > 0 && list->entries < list->state.size / KEYS_AN_ENTRY);
    map.list.is_fixed = list->capacity > 0;
    map.list.overflow = list->work.common.data;
    map.list.capacity = list->work.room.nodes;
    map.segments = list->state.segments;
    map.counters = map.list.control ? map.list.control->counters.of : NULL;
    map.leaves_ranked = list->leaves_ranked;
    map.model = list->model.data;
    map.pool = list->pool - list->sharing.retired;
    map.shared = list->sharing.segments;
    map.scratch = gpci_sl_scratch(list, list->state.used);
    return map;
}

gpc_status gpci_sl_copy_tables(gpc_skiplist *list, gpc_skiplist *snapshot)
{
    gpci_buffer *buffer = &snapshot->table_buffer;
    GPCI_TRY(gpci_reserve(&list->handle, buffer, table_bytes(snapshot, list->pool), 0));
    lay_out_tables(snapshot, list->pool, buffer->data, &snapshot->tables);
    return gpci_copy(&list->handle, buffer->data, list->table_buffer.data, buffer->bytes);
}

/* What a change of the pool needs, before any of it is used. */
typedef struct draft {
    uint64_t pool;
    uint64_t slabs; /* of those, the new ones */
    gpci_buffer block;
    gpci_buffer tables;
} draft;

static gpc_status drop_draft(gpc_skiplist *list, draft *made, gpc_status status)
{
    gpci_release(&list->handle, &made->block);
    gpci_release(&list->handle, &made->tables);
    return status;
}

static gpc_status make_draft(gpc_skiplist *list, draft *made)
{
    GPCI_TRY(gpci_reserve(&list->handle, &made->block, slab_bytes(list, made->slabs), 0));
    const gpc_status status =
        gpci_reserve(&list->handle, &made->tables, table_bytes(list, made->pool), 0);
    return status == GPC_OK ? GPC_OK : drop_draft(list, made, status);
}

static gpc_status keep_tables(gpc_skiplist *list, const gpci_sl_map *old, uint64_t free_slabs)
{
    const gpci_sl_map *map = &list->tables.map;
#define KEEP(array, count) \
    gpci_copy(&list->handle, map->array, old->array, (count) * sizeof *old->array)
    GPCI_TRY(KEEP(list.control, 1));
    GPCI_TRY(KEEP(list.index.bounds, old->segments + 1));
    GPCI_TRY(KEEP(list.index.knots, MOST_KNOTS));
    GPCI_TRY(KEEP(list.index.nodes, old->list.index.first_node[old->list.index.levels]));
    GPCI_TRY(KEEP(list.entries, old->list.entry_count + 1));
    GPCI_TRY(KEEP(list.slabs, old->segments)); /* NOLINT(bugprone-sizeof-expression) */
    GPCI_TRY(KEEP(counts, old->segments));
    GPCI_TRY(KEEP(roots, old->segments));
    return KEEP(free, free_slabs); /* NOLINT(bugprone-sizeof-expression) */
}

/* Moves to the draft's tables, with the first `kept` of the free slabs and then its own. */
static gpc_status adopt_draft(gpc_skiplist *list, draft made, uint64_t kept)
{
    const gpci_sl_map old = gpci_sl_map_of(list);
    gpci_sl_map *map = &list->tables.map;
    gpci_buffer old_buffer = list->table_buffer;
    lay_out_tables(list, made.pool, made.tables.data, &list->tables);
    list->table_buffer = made.tables;
    list->blocks[list->block_count++] = made.block;
    list->pool = made.pool;
    list->ranked = false;
    if (gpci_sl_distance((uintptr_t)map->base, (uintptr_t)made.block.data) + made.block.bytes >
        (uint64_t)INT32_MAX * GPC_ALIGNMENT)
        map->base = NULL;
    const gpc_status status =
        old_buffer.data ? keep_tables(list, &old, kept)
                        : gpci_fill(&list->handle, map->list.control, 0, sizeof *map->list.control);
    gpci_release(&list->handle, &old_buffer);
    GPCI_TRY(status);
    return GPCI_SL_RUN(list, note_slab,
                       &(gpci_sl_slabs){map->free + kept, .block = made.block.data}, made.slabs);
}

gpc_status gpci_sl_fit_pool(gpc_skiplist *list)
{
    const uint64_t segments = list->state.segments;
    const uint64_t pool = gpci_max(gpci_sl_pool_for(list->sharing, list->state.size), segments);
    draft made = {pool, .slabs = pool};
    if (segments > 0 && (pool >= list->pool || list->sharing.segments + list->sharing.retired > 0))
        return GPC_OK;
    gpc_status status = make_draft(list, &made);
    if (status != GPC_OK)
        return segments > 0 ? GPC_OK : status;
    list->tables.map.base = made.block.data;
    status = adopt_draft(list, made, 0);
    /* The old slabs count until the segments have left them. */
    list->pool += segments;
    if (status == GPC_OK)
        status = gpci_sl_copy_segments(list, NULL, segments);
    list->pool = pool;
    for (; list->block_count > 1; list->block_count--)
        gpci_release(&list->handle, &list->blocks[list->block_count - 2]);
    list->blocks[0] = made.block;
    return status;
}

void gpci_sl_release_work(gpc_skiplist *list)
{
    gpci_release(&list->handle, &list->work_buffer);
    list->work = (gpci_sl_work){0};
}

static gpc_status grow(gpc_skiplist *list, gpci_sl_room room)
{
    gpci_handle *handle = &list->handle;
    const uint64_t pool = pool_with(list, room);
    draft made = {pool, .slabs = pool - list->pool};
    uint64_t bytes = 0;
    GPCI_TRY(gpci_sl_estimate(list, room, &bytes));
    /* Refuse at once what can't fit, and so spare the work buffer. */
    if (handle->max_bytes != 0 && bytes > handle->max_bytes)
        return GPC_ERR_LIMIT;
    GPCI_TRY(made.slabs > 0 ? make_draft(list, &made) : GPC_OK);
    bytes -= slab_bytes(list, pool) + table_bytes(list, pool);
    /* Unless it holds nodes, the old work buffer goes first, so the two need not fit together. */
    if (list->state.used == 0 && bytes > list->work_buffer.bytes)
        gpci_sl_release_work(list);
    const gpc_status status =
        gpci_reserve(handle, &list->work_buffer, bytes, node_bytes(list, list->state.used));
    if (status != GPC_OK)
        return drop_draft(list, &made, status);
    list->work.room = room;
    if (made.slabs > 0)
        GPCI_TRY(adopt_draft(list, made, gpci_sl_map_of(list).pool - list->state.segments));
    GPCI_TRY(lay_out_work(list, pool, &(gpci_layout){list->work_buffer.data, 0}, &list->work));
    char *zeros = (char *)list->work.resident;
    return gpci_fill(handle, zeros, 0, (uint64_t)((char *)list->work.rebuild.tiles - zeros));
}

static uint64_t enlarged(uint64_t held, uint64_t wanted, bool generous)
{
    const uint64_t more = gpci_max(held / GROWTH_DIVISOR, gpci_min(held / 2, FREE_GROWTH));
    return wanted <= held ? held : gpci_max(wanted, generous ? held + more : 0);
}

static gpci_sl_room enlarged_room(gpci_sl_room held, gpci_sl_room wanted, bool generous)
{
    return (gpci_sl_room){
        enlarged(held.size, wanted.size, generous), enlarged(held.batch, wanted.batch, generous),
        enlarged(held.listed, wanted.listed, generous),
        gpci_min(enlarged(held.nodes, wanted.nodes, generous), GPCI_SL_MAX_NODES), wanted.slabs};
}

gpc_status gpci_sl_ensure_room(gpc_skiplist *list, gpci_sl_room room, bool generous)
{
    const gpci_sl_room held = list->work.room;
    const bool had_work = list->work_buffer.data;
    if (had_work && room.size <= held.size && room.batch <= held.batch &&
        room.listed <= held.listed && room.nodes <= held.nodes &&
        pool_with(list, room) == list->pool)
        return GPC_OK;
    /* So that the work buffer holds nothing, and the old and the new need not fit together. */
    if (list->state.used > 0 && gpci_sl_can_rebuild(list))
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE));
    if (generous && grow(list, enlarged_room(held, room, true)) == GPC_OK)
        return GPC_OK;
    const gpc_status status = grow(list, enlarged_room(held, room, false));
    /* Take back what was given up for nothing, since a reservation may rely on it. */
    if (had_work && !list->work_buffer.data)
        (void)grow(list, held);
    return status;
}
