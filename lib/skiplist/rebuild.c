/* The rebuild: bulk load, the fast way in for large batches, and the reclamation of dead nodes.
 * The old pairs go to the work buffer and the new nodes over the old ones, so it needs no second
 * pool, and allocates nothing. */
#include "skiplist/list.h"
#include "sort/sort.h"

/* Replaces `count` numbers by the sums of those before them, and appends the total. */
static gpc_status sum(gpc_skiplist *list, uint64_t *numbers, uint64_t count)
{
    uint64_t bytes = list->work.scratch_bytes;
    GPCI_TRY(gpci_fill(&list->handle, numbers + count, 0, sizeof *numbers));
    return list->backend->sum(&list->handle, numbers, count + 1, list->work.scratch, &bytes);
}

/* Fills job->order, which then has *count elements. */
static gpc_status order_leaves(gpc_skiplist *list, gpci_sl_job *job, uint64_t *count)
{
    gpci_handle *handle = &list->handle;
    const gpci_sl_work *work = &list->work;
    job->order = (gpci_sl_order){.ranks = work->ranks, .ranks_by_node = work->ranks_by_node};
    *count = list->packed.head[1] - GPCI_SL_FIRST_LEAF;
    if (!list->changed) {
        job->shape = list->packed;
        return list->steps->rank_packed_leaf(handle, job, *count + 1);
    }
    if (list->used > list->packed.head[GPCI_SL_LEVELS]) {
        const gpci_pairs leaves = {.keys = work->leaf_highs[0], .values = work->leaf_nodes[0]};
        const gpci_sort_job sort = {.widths = {list->width, sizeof(uint32_t)},
                                    .count = list->used - GPCI_SL_FIRST_LEAF,
                                    .from.pairs = leaves,
                                    .to = leaves};
        *count = sort.count;
        job->order.highs = leaves.keys;
        job->order.nodes = leaves.values;
        GPCI_TRY(list->steps->list_node(handle, job, *count));
        GPCI_TRY(gpci_sort(
            handle, &sort,
            (gpci_sort_space){{.keys = work->leaf_highs[1], .values = work->leaf_nodes[1]},
                              work->scratch}));
    }
    GPCI_TRY(list->steps->count_leaf(handle, job, *count));
    return sum(list, work->ranks, *count);
}

gpc_status gpci_sl_export(gpc_skiplist *list, gpci_sl_job *job, gpci_sl_pairs to)
{
    uint64_t count = 0;
    job->old = to;
    if (to.count == 0)
        return GPC_OK;
    GPCI_TRY(order_leaves(list, job, &count));
    return list->steps->export_leaf(&list->handle, job, count);
}

gpc_status gpci_sl_rank_leaves(gpc_skiplist *list)
{
    gpci_sl_job job = gpci_sl_new_job(list);
    uint64_t count = 0;
    if (list->ranked)
        return GPC_OK;
    GPCI_TRY(order_leaves(list, &job, &count));
    GPCI_TRY(list->steps->spread_rank(&list->handle, &job, count));
    list->ranked = true;
    return GPC_OK;
}

static gpc_status fit_guide(gpc_skiplist *list, gpci_sl_job *job)
{
    gpci_handle *handle = &list->handle;
    gpci_sl_shape *shape = &job->shape;
    uint64_t bounded_leaves = shape->head[1] - GPCI_SL_FIRST_LEAF - 1;
    if (shape->entry_count == 0)
        return GPC_OK;
    shape->sample = list->model.data ? list->model.data : shape->highs;
    shape->sample_count = list->model.data ? GPCI_SL_MODEL_KEYS : bounded_leaves;
    GPCI_TRY(list->steps->fit_bin(handle, job, GPCI_SL_BINS));
    GPCI_TRY(list->steps->fit_segment(handle, job, GPCI_SL_BINS + shape->segment_count));
    GPCI_TRY(list->steps->place_leaf(handle, job, bounded_leaves));
    return list->steps->fill_entry(handle, job, shape->entry_count + 1);
}

/* Writes the list anew from job->old and the fresh items of job->merge. */
static gpc_status build(gpc_skiplist *list, gpci_sl_job *job)
{
    const uint32_t *head = list->packed.head;
    list->size = job->old.count + job->merge.fresh_count;
    list->packed = gpci_sl_shape_of(list, list->size);
    list->used = head[GPCI_SL_LEVELS];
    list->emptied = 0;
    list->changed = false;
    list->ranked = false;
    job->list = gpci_sl_new_job(list).list;
    job->shape = list->packed;
    job->shape.highs = list->work.leaf_highs[0];
    job->shape.cells = list->work.leaf_nodes[0];
    if (job->merge.count > 0)
        GPCI_TRY(list->steps->bound_items(&list->handle, job,
                                          gpci_divide_up(head[1] - head[0], GPCI_SL_TILE) + 1));
    GPCI_TRY(list->steps->build_leaf(&list->handle, job, head[1] - head[0]));
    GPCI_TRY(list->steps->build_upper(&list->handle, job, head[GPCI_SL_LEVELS] - head[1]));
    return fit_guide(list, job);
}

gpc_status gpci_sl_sort(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed)
{
    const gpci_sl_work *work = &list->work;
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    job->merge = (gpci_sl_merge){
        .count = count,
        .keys = work->keys,
        .payload = work->payload,
        .indexed = indexed,
        .old_ranks = work->old_ranks,
        .fresh = work->fresh,
        .fresh_before = work->fresh_before,
    };
    gpci_sort_job sort = {
        .widths = {list->width, indexed ? sizeof(uint32_t) : list->width},
        .count = count,
        .from.pairs = {(void *)arrays->keys, (void *)arrays->values, job->batch.coding},
        .to = {.keys = work->keys, .values = work->payload}};
    if (indexed) {
        GPCI_TRY(list->steps->gather(&list->handle, job, count));
        sort.from.pairs = sort.to;
    }
    return gpci_sort(&list->handle, &sort, (gpci_sort_space){.scratch = work->scratch});
}

static gpc_status find_fresh(gpc_skiplist *list, gpci_sl_job *job, uint64_t *deferred)
{
    gpci_handle *handle = &list->handle;
    gpci_sl_merge *merge = &job->merge;
    uint64_t *tally = job->list.control->tally;
    uint64_t words = merge->count / 32 + 1;
    bool may_defer = job->batch.arrays.ops || job->batch.op == GPC_OP_PUT;
    if (may_defer)
        GPCI_TRY(gpci_fill(handle, &tally[GPCI_SL_DEFERRED], 0, sizeof *tally));
    if (job->old.count > 0)
        GPCI_TRY(list->steps->bound_ranks(handle, job, words + 1));
    GPCI_TRY(list->steps->mark(handle, job, 32 * words));
    GPCI_TRY(sum(list, merge->fresh_before, words));
    if (may_defer)
        GPCI_TRY(gpci_read_back(handle, deferred, &tally[GPCI_SL_DEFERRED], sizeof *tally));
    return gpci_read_back(handle, &merge->fresh_count, merge->fresh_before + words,
                          sizeof(uint64_t));
}

gpc_status gpci_sl_merge_in(gpc_skiplist *list, gpci_sl_job *job, uint64_t *deferred)
{
    gpci_sl_pairs old = {
        .count = list->size, .keys = list->work.old_keys, .values = list->work.old_values};
    *deferred = 0;
    list->rebuilds++;
    GPCI_TRY(gpci_sl_export(list, job, old));
    if (job->merge.count > 0)
        GPCI_TRY(find_fresh(list, job, deferred));
    return build(list, job);
}

gpc_status gpci_sl_rebuild(gpc_skiplist *list)
{
    /* The room is there already, unless a view added more pairs than it announced. */
    GPCI_TRY(gpci_sl_secure(list, (gpci_sl_room){list->size, 0, 0}, false));
    gpci_sl_job job = gpci_sl_new_job(list);
    uint64_t deferred = 0;
    return gpci_sl_merge_in(list, &job, &deferred);
}

gpc_status gpci_sl_clear(gpc_skiplist *list)
{
    gpci_sl_job job = gpci_sl_new_job(list);
    return build(list, &job);
}
