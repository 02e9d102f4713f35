/* How large a list's buffers are, what lies where in them, and how they grow and shrink. */
#include "search/shape.h"
#include "skiplist/list.h"
#include "sort/sort.h"

enum {
    /* The pool has 3 slabs to spare for 16, so that segments seldom have to be packed anew. */
    SPARE_SLABS = 3,
    SLABS_A_SHARE = 16,
    LEAST_POOL_GROWTH = 32,
    /* Room grows by a half, but once that is this much, only by this or a 32nd. */
    FREE_GROWTH = 1 << 20,
    GROWTH_DIVISOR = 32,
    /* A repair's pairs take as many bytes as one node for so many of them. */
    PAIRS_A_NODE = 16,
    KEYS_AN_ENTRY = 32,
    MOST_KNOTS = 8
};

static uint64_t node_bytes(const gpc_skiplist *list, uint64_t nodes)
{
    return nodes * 32 * list->width;
}

static uint64_t slab_bytes(const gpc_skiplist *list, uint64_t slabs)
{
    return node_bytes(list, slabs * GPCI_SL_SLAB_NODES);
}

uint64_t gpci_sl_pool_for(gpci_sl_sharing sharing, uint64_t size)
{
    const uint64_t packed = (size - gpci_min(size, sharing.pairs)) / GPCI_SL_SEGMENT + 1;
    return packed + packed * SPARE_SLABS / SLABS_A_SHARE + sharing.segments + sharing.runs +
           sharing.retired;
}

static uint64_t pool_wanted(const gpc_skiplist *list, gpci_sl_room room)
{
    return gpci_max(gpci_sl_pool_for(list->sharing, room.size), room.slabs);
}

bool gpci_sl_can_repair(const gpc_skiplist *list)
{
    return list->work_buffer.data && list->state.size <= list->room.size &&
           gpci_sl_pool_for(list->sharing, list->state.size) <= list->pool;
}

static void carve_directory(gpci_layout *layout, uint64_t pool, gpci_sl_directory *directory)
{
    directory->bounds = gpci_carve(layout, (pool + 1) * sizeof *directory->bounds);
    directory->slabs = gpci_carve(layout, pool * sizeof(void *));
    directory->census = gpci_carve(layout, pool * sizeof *directory->census);
    directory->roots = gpci_carve(layout, pool * sizeof *directory->roots);
}

/* A snapshot has only those that reads use. */
static uint64_t lay_out_tables(const gpc_skiplist *list, uint64_t pool, void *buffer,
                               gpci_sl_tables *tables)
{
    const gpci_index index = gpci_index_shape((uint32_t)pool, 0);
    gpci_layout layout = {buffer, 0};
    tables->control = gpci_carve(&layout, sizeof *tables->control);
    carve_directory(&layout, pool, &tables->directory);
    tables->ranks = gpci_carve(&layout, (pool + 1) * sizeof *tables->ranks);
    tables->knots = gpci_carve(&layout, MOST_KNOTS * sizeof *tables->knots);
    tables->nodes = gpci_carve(&layout, index.first_node[index.levels] * sizeof *tables->nodes);
    tables->entries = gpci_carve(&layout, (list->entry_count + 1) * sizeof *tables->entries);
    if (list->frozen)
        return layout.bytes;
    carve_directory(&layout, pool, &tables->next);
    tables->free = gpci_carve(&layout, pool * sizeof(void *));
    tables->marks = gpci_carve(&layout, (pool + 1) * sizeof *tables->marks);
    tables->copies = gpci_carve(&layout, pool * sizeof *tables->copies);
    tables->first_order = gpci_carve(&layout, sizeof *tables->first_order);
    tables->few_items =
        gpci_carve_pairs(&layout, (gpci_widths){list->width, list->width}, GPCI_SL_FEW_ITEMS);
    tables->few_deferred = gpci_carve(&layout, GPCI_SL_FEW_ITEMS * sizeof(uint32_t));
    return layout.bytes;
}

uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list, gpci_sl_state state)
{
    gpci_sl_tables tables = {0};
    return slab_bytes(list, state.segments + list->sharing.retired) + node_bytes(list, state.used) +
           lay_out_tables(list, state.segments, NULL, &tables) + list->model.bytes;
}

gpci_buffer gpci_sl_scratch(const gpc_skiplist *list, uint64_t used)
{
    const uint64_t taken = node_bytes(list, list->capacity ? list->room.nodes : used);
    return list->work.common
               ? (gpci_buffer){(char *)list->work.common + taken, list->work.common_bytes - taken}
               : (gpci_buffer){0};
}

gpci_sl_map gpci_sl_map_of(const gpc_skiplist *list)
{
    const gpci_sl_tables *tables = &list->tables;
    const uint64_t entries = list->entries_wanted;
    gpci_sl_map map = {
        .list = {.index = gpci_index_shape((uint32_t)gpci_max(list->state.segments, 1) - 1, 0),
                 .slabs = tables->directory.slabs,
                 .entries = tables->entries,
                 .entry_count = list->entry_count,
                 .descends = entries == GPC_SKIPLIST_NO_ENTRIES ||
                             (entries > 0 && entries < list->state.size / KEYS_AN_ENTRY),
                 .is_fixed = list->capacity > 0,
                 .control = tables->control,
                 .overflow = list->work.common,
                 .capacity = list->room.nodes},
        .segments = list->state.segments,
        .tally = tables->control->tally,
        .census = tables->directory.census,
        .ranks = tables->ranks,
        .leaves_ranked = list->leaves_ranked,
        .roots = tables->directory.roots,
        .base = tables->base,
        .free = tables->free,
        .pool = list->pool - list->sharing.retired,
        .shared = list->sharing.segments,
        .marks = tables->marks,
        .scratch = gpci_sl_scratch(list, list->state.used)};
    map.list.index.bounds = tables->directory.bounds;
    map.list.index.knots = tables->knots;
    map.list.index.nodes = tables->nodes;
    return map;
}

gpci_sl_room gpci_sl_room_for(uint64_t size, uint64_t batch, bool splits)
{
    const uint64_t few =
        gpci_min(GPCI_SL_FEW_NODES / 2 + size / PAIRS_A_NODE, 2 * GPCI_SL_FEW_NODES);
    const uint64_t many = gpci_min(gpci_min(batch / 2, size / PAIRS_A_NODE), GPCI_SL_MAX_NODES / 2);
    return (gpci_sl_room){size, batch, batch, splits ? few + many : 0, 0};
}

typedef struct plan {
    gpci_sl_room room;
    uint64_t pool;
    gpci_sl_tables tables;
    gpci_sl_work work;
    uint64_t table_bytes;
    uint64_t common_bytes;
    uint64_t work_bytes;
} plan;

static uint64_t most_drained(gpci_sl_room room)
{
    return gpci_min(room.size, room.nodes * GPCI_SL_SLOTS);
}

static uint64_t lay_out_work(const gpc_skiplist *list, plan *wanted, void *buffer)
{
    const gpci_sl_room room = wanted->room;
    const gpci_widths widths = {list->width, list->width};
    const uint64_t most_sorted = gpci_max(room.batch, most_drained(room));
    const uint64_t pieces = gpci_sl_places(wanted->pool, most_sorted);
    const uint64_t most_summed = gpci_max(pieces + 1, room.listed / GPCI_SL_GROUP + 1);
    gpci_sl_work *work = &wanted->work;
    gpci_sl_buffers *buffers = &work->buffers;
    gpci_sl_repair *repair = &work->repair;
    gpci_layout layout = {buffer, 0};
    gpci_layout merging = layout, sorting = layout;
    repair->merged = gpci_carve_pairs(&merging, widths, room.size);
    buffers->spare = gpci_carve_pairs(&sorting, widths, most_sorted);
    work->common_bytes = gpci_max(merging.bytes, wanted->common_bytes);
    work->common = gpci_carve(&layout, work->common_bytes);
    work->resident = gpci_carve(&layout, sizeof *work->resident);
    repair->marks = gpci_carve(&layout, gpci_sl_mark_words(pieces) * sizeof(uint64_t));
    repair->mark_counts = gpci_carve(&layout, gpci_sl_mark_words(pieces) * sizeof(uint64_t));
    repair->pieces = gpci_carve(&layout, pieces * sizeof *repair->pieces);
    repair->segments = gpci_carve(&layout, (pieces + 1) * sizeof *repair->segments);
    repair->sources = gpci_carve(&layout, pieces * sizeof *repair->sources);
    repair->sums = gpci_carve(&layout, (pieces + 1) * sizeof *repair->sums);
    repair->new_slabs = gpci_carve(&layout, (pieces + 1) * sizeof *repair->new_slabs);
    repair->orders = gpci_carve(&layout, wanted->pool * sizeof *repair->orders);
    buffers->sorted = gpci_carve_pairs(&layout, widths, room.batch);
    buffers->drained = gpci_carve_pairs(&layout, widths, most_drained(room));
    for (size_t i = 0; i < 2; i++)
        buffers->deferred[i] = gpci_carve(&layout, room.listed * sizeof(uint32_t));
    buffers->absent = gpci_carve(&layout, room.listed * sizeof(uint32_t));
    buffers->hits = gpci_carve(&layout, room.listed);
    buffers->block_sums =
        gpci_carve(&layout, (most_summed / GPCI_SL_SUM_TILE + 1) * sizeof(uint64_t));
    work->hot_notes =
        gpci_carve(&layout, room.listed >= list->backend->least_hot_batch ? GPCI_SL_HOT_BYTES : 0);
    return layout.bytes;
}

static void plan_tables(const gpc_skiplist *list, plan *made)
{
    made->table_bytes = lay_out_tables(list, made->pool, NULL, &made->tables);
}

static gpc_status make_plan(gpc_skiplist *list, gpci_sl_room room, plan *made)
{
    const unsigned width = list->width;
    if (room.size > GPCI_SL_MAX_SIZE || room.batch > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    *made = (plan){.room = room, .pool = list->pool, .common_bytes = node_bytes(list, room.nodes)};
    if (pool_wanted(list, room) > list->pool)
        made->pool = gpci_max(pool_wanted(list, room), list->pool + list->pool / LEAST_POOL_GROWTH);
    const gpci_sort_job sorts[] = {
        {.count = room.batch, .widths = {width, sizeof(uint32_t)}},
        {.count = gpci_max(room.batch, most_drained(room)), .widths = {width, width}}};
    for (size_t i = 0; i < sizeof sorts / sizeof *sorts; i++) {
        uint64_t bytes = 0;
        GPCI_TRY(gpci_sort_scratch(list->handle.device, &sorts[i], false, &bytes));
        made->common_bytes = gpci_max(made->common_bytes, bytes);
    }
    made->work_bytes = lay_out_work(list, made, NULL);
    plan_tables(list, made);
    return GPC_OK;
}

gpc_status gpci_sl_estimate(gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes)
{
    plan wanted;
    GPCI_TRY(make_plan(list, room, &wanted));
    *bytes = slab_bytes(list, wanted.pool) + wanted.table_bytes + wanted.work_bytes;
    return GPC_OK;
}

/* What a change of the pool needs, before any of it is used. */
typedef struct draft {
    gpci_buffer block;
    gpci_buffer tables;
} draft;

static void drop_draft(gpc_skiplist *list, draft *made)
{
    gpci_release(&list->handle, &made->block);
    gpci_release(&list->handle, &made->tables);
}

static gpc_status make_draft(gpc_skiplist *list, const plan *wanted, uint64_t slabs, draft *made)
{
    *made = (draft){0};
    if (slabs == 0)
        return GPC_OK;
    gpc_status status = gpci_reserve(&list->handle, &made->block, slab_bytes(list, slabs), 0);
    if (status == GPC_OK)
        status = gpci_reserve(&list->handle, &made->tables, wanted->table_bytes, 0);
    if (status != GPC_OK)
        drop_draft(list, made);
    return status;
}

static gpc_status note_slabs(gpc_skiplist *list, gpci_sl_slabs slabs, uint64_t count)
{
    return list->steps->note_slab(&list->handle, &(gpci_sl_map){0}, &slabs, count);
}

static char *common_base(const gpc_skiplist *list)
{
    uintptr_t least = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const gpci_buffer *block = list->blocks; block < list->blocks + list->block_count;
         block++) {
        least = gpci_min(least, (uintptr_t)block->data);
        end = gpci_max(end, (uintptr_t)block->data + block->bytes);
    }
    return (end - least) / GPC_ALIGNMENT <= UINT32_MAX ? (char *)least : NULL;
}

/* Moves to the draft's tables, with the first `kept` of the free slabs, and adds its block, whose
 * first `taken` slabs are not free. */
static gpc_status adopt_draft(gpc_skiplist *list, plan *wanted, draft made, uint64_t kept,
                              uint64_t taken)
{
    gpci_handle *handle = &list->handle;
    const gpci_sl_tables old = list->tables;
    const gpci_sl_tables *new = &list->tables;
    const uint64_t bytes = list->state.segments * sizeof(uint64_t);
    gpci_buffer old_buffer = list->table_buffer;
    lay_out_tables(list, wanted->pool, made.tables.data, &wanted->tables);
    list->tables = wanted->tables;
    list->table_buffer = made.tables;
    list->blocks[list->block_count++] = made.block;
    list->tables.base = common_base(list);
    list->pool = wanted->pool;
    list->ranked = false;
    const struct {
        void *to;
        const void *from;
        uint64_t bytes;
    } copies[] = {{new->control, old.control, sizeof *old.control},
                  {new->directory.bounds, old.directory.bounds, bytes + sizeof(uint64_t)},
                  {new->directory.slabs, old.directory.slabs, bytes},
                  {new->directory.census, old.directory.census, bytes},
                  {new->free, old.free, kept * sizeof(void *)}};
    gpc_status status = note_slabs(
        list, (gpci_sl_slabs){new->free + kept, (char *)made.block.data + slab_bytes(list, taken)},
        list->pool - list->sharing.retired - list->state.segments - kept);
    for (size_t i = 0; i < sizeof copies / sizeof *copies && old_buffer.data && status == GPC_OK;
         i++)
        status = gpci_copy(handle, copies[i].to, copies[i].from, copies[i].bytes);
    gpci_release(handle, &old_buffer);
    if (status != GPC_OK || list->state.segments == 0)
        return status;
    const gpci_sl_map map = gpci_sl_map_of(list);
    GPCI_TRY(
        list->steps->copy_root(handle, &map, &(gpci_sl_slabs){map.list.slabs, NULL}, map.segments));
    return list->entry_count
               ? list->steps->place_entry(handle, &map, &(gpci_sl_model){list->model.data},
                                          list->entry_count + 1)
               : gpci_index_build(handle, &map.list.index);
}

gpc_status gpci_sl_copy_tables(gpc_skiplist *list, gpc_skiplist *snapshot)
{
    gpci_buffer *buffer = &snapshot->table_buffer;
    const uint64_t bytes = lay_out_tables(snapshot, list->pool, NULL, &snapshot->tables);
    GPCI_TRY(gpci_reserve(&list->handle, buffer, bytes, 0));
    lay_out_tables(snapshot, list->pool, buffer->data, &snapshot->tables);
    snapshot->tables.base = list->tables.base;
    return gpci_copy(&list->handle, buffer->data, list->table_buffer.data, buffer->bytes);
}

gpc_status gpci_sl_start_pool(gpc_skiplist *list)
{
    plan wanted = {.pool = gpci_sl_pool_for(list->sharing, 0)};
    draft made;
    plan_tables(list, &wanted);
    GPCI_TRY(make_draft(list, &wanted, wanted.pool, &made));
    GPCI_TRY(adopt_draft(list, &wanted, made, 0, 0));
    return gpci_fill(&list->handle, list->tables.control, 0, sizeof *list->tables.control);
}

void gpci_sl_release_work(gpc_skiplist *list)
{
    gpci_release(&list->handle, &list->work_buffer);
    list->room = (gpci_sl_room){0};
    list->work = (gpci_sl_work){0};
}

gpc_status gpci_sl_shrink_pool(gpc_skiplist *list)
{
    plan wanted = {
        .pool = gpci_max(gpci_sl_pool_for(list->sharing, list->state.size), list->state.segments)};
    draft made;
    plan_tables(list, &wanted);
    if (wanted.pool >= list->pool || list->sharing.segments + list->sharing.retired > 0 ||
        make_draft(list, &wanted, wanted.pool, &made) != GPC_OK)
        return GPC_OK;
    const gpci_sl_map map = gpci_sl_map_of(list);
    const gpci_sl_slabs slabs = {map.list.slabs, made.block.data};
    gpc_status status = list->steps->move_slab(&list->handle, &map, &slabs,
                                               list->state.segments * GPCI_SL_SLAB_NODES);
    if (status == GPC_OK)
        status = note_slabs(list, slabs, list->state.segments);
    while (list->block_count > 0)
        gpci_release(&list->handle, &list->blocks[--list->block_count]);
    const gpc_status adopted = adopt_draft(list, &wanted, made, 0, list->state.segments);
    return status == GPC_OK ? adopted : status;
}

/* Unless it holds nodes, the old work buffer goes first, so that the two need not fit together. */
static gpc_status grow_work(gpc_skiplist *list, const plan *wanted)
{
    if (list->state.used == 0 && wanted->work_bytes > list->work_buffer.bytes)
        gpci_sl_release_work(list);
    return gpci_reserve(&list->handle, &list->work_buffer, wanted->work_bytes,
                        node_bytes(list, list->state.used));
}

static gpc_status grow(gpc_skiplist *list, gpci_sl_room room)
{
    const gpci_handle *handle = &list->handle;
    plan wanted;
    draft made;
    GPCI_TRY(make_plan(list, room, &wanted));
    /* Refuse at once what can't fit, and so spare the work buffer. */
    if (handle->max_bytes != 0 &&
        slab_bytes(list, wanted.pool) + wanted.table_bytes + wanted.work_bytes > handle->max_bytes)
        return GPC_ERR_LIMIT;
    GPCI_TRY(make_draft(list, &wanted, wanted.pool - list->pool, &made));
    const gpc_status status = grow_work(list, &wanted);
    if (status != GPC_OK) {
        drop_draft(list, &made);
        return status;
    }
    lay_out_work(list, &wanted, list->work_buffer.data);
    list->room = room;
    list->work = wanted.work;
    if (made.block.data)
        GPCI_TRY(adopt_draft(list, &wanted, made,
                             list->pool - list->sharing.retired - list->state.segments, 0));
    /* That and the marks. */
    char *resident = (char *)list->work.resident;
    return gpci_fill(&list->handle, resident, 0,
                     (uint64_t)((char *)list->work.repair.pieces - resident));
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

gpc_status gpci_sl_ensure_capacity(gpc_skiplist *list, gpci_sl_room room, bool generous)
{
    const gpci_sl_room held = list->room;
    const bool had_work = list->work_buffer.data;
    if (had_work && room.size <= held.size && room.batch <= held.batch &&
        room.listed <= held.listed && room.nodes <= held.nodes &&
        pool_wanted(list, room) <= list->pool)
        return GPC_OK;
    /* So that the work buffer holds nothing, and the old and the new need not fit together. */
    if (list->state.used > 0 && gpci_sl_can_repair(list))
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REPAIR));
    if (generous && grow(list, enlarged_room(held, room, true)) == GPC_OK)
        return GPC_OK;
    const gpc_status status = grow(list, enlarged_room(held, room, false));
    /* Take back what was given up for nothing, since a reservation may rely on it. */
    if (had_work && !list->work_buffer.data)
        (void)grow(list, held);
    return status;
}
