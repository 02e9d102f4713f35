/* The policy of writes: which way each batch goes in, and when segments are repaired. */
#include "skiplist/list.h"

enum {
    /* A smaller load keeps its scratch, which the next would have to allocate again. */
    LEAST_BULK_LOAD = 1 << 16
};

/* Points the job at the list as it is now. */
static void refresh(const gpc_skiplist *list, gpci_sl_job *job)
{
    const gpci_sl_batch batch = job->batch;
    *job = gpci_sl_new_job(list);
    job->batch = batch;
}

/* Brings here what the steps since gpci_sl_start_tally have counted. */
static gpc_status count_writes(gpc_skiplist *list, uint64_t *deferred)
{
    gpci_sl_control seen;
    list->ranked = list->leaves_ranked = false;
    GPCI_TRY(gpci_read_back(&list->handle, &seen, list->tables.control, sizeof seen));
    list->books.used = gpci_min(seen.used, list->room.nodes);
    gpci_sl_book_writes(&list->books, seen.tally);
    *deferred = seen.tally[GPCI_SL_DEFERRED];
    if (seen.used == list->books.used)
        return GPC_OK;
    /* Refused nodes were never written, so they must not count as used if the pool grows. */
    GPCI_TRY(gpci_copy(&list->handle, &list->tables.control->used, &list->books.used,
                       sizeof list->books.used));
    return gpci_wait(&list->handle);
}

/* Runs a step that writes. Afterwards job->batch.deferred holds *deferred operations. */
static gpc_status run_writes(gpc_skiplist *list, gpci_sl_step *step, gpci_sl_job *job,
                             uint64_t count, uint64_t *deferred)
{
    refresh(list, job);
    GPCI_TRY(gpci_sl_start_tally(list));
    GPCI_TRY(step(&list->handle, job, count));
    return count_writes(list, deferred);
}

/* In lock-free mode, repairs are as rare as its speed allows; otherwise, as short. An erase needs
 * no room, so without memory the list just stays as it is. */
gpc_status gpci_sl_repair_if_due(gpc_skiplist *list)
{
    const uint64_t most_nodes =
        list->mode == GPC_SKIPLIST_TUNED ? GPCI_SL_FEW_NODES : list->room.nodes / 2;
    return gpci_sl_needs_repair(&list->books, most_nodes) &&
                   gpci_sl_ensure_capacity(list, (gpci_sl_room){.size = list->books.size}, true) ==
                       GPC_OK
               ? gpci_sl_repair_now(list, false)
               : GPC_OK;
}

static bool is_worth_a_merge(const gpc_skiplist *list, uint64_t count)
{
    return list->mode == GPC_SKIPLIST_TUNED &&
           count * list->backend->merge_ratio >= list->books.size;
}

/* A sort's scratch and a repair's pairs lie where the overflow nodes do. */
static gpc_status empty_overflow(gpc_skiplist *list, gpci_sl_job *job)
{
    if (list->books.used > 0)
        GPCI_TRY(gpci_sl_repair_now(list, false));
    refresh(list, job);
    return GPC_OK;
}

static gpc_status sort(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed)
{
    GPCI_TRY(empty_overflow(list, job));
    return gpci_sl_sort(list, job, count, indexed);
}

/* Runs `count` inserts and puts by a repair. */
static gpc_status merge(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed)
{
    GPCI_TRY(sort(list, job, count, indexed));
    GPCI_TRY(gpci_sl_merge_in(list, job, &count));
    gpci_sl_take_deferred(&job->batch, list->work.deferred);
    return count ? run_writes(list, list->steps->apply_in_place, job, count, &count) : GPC_OK;
}

gpc_status gpci_sl_run_round(gpc_skiplist *list, gpci_sl_step *step, gpci_sl_job *job,
                             uint64_t *count)
{
    GPCI_TRY(run_writes(list, step, job, *count, count));
    gpci_sl_take_deferred(&job->batch, list->work.deferred);
    return GPC_OK;
}

/* Tries *count inserts and puts in free slots, and then by splits. Leaves the rest for a repair. */
static gpc_status add_to_leaves(gpc_skiplist *list, gpci_sl_job *job, uint64_t *count)
{
    const uint64_t most_splitting = gpci_sl_most_splitting(*count);
    if (*count > GPCI_SL_ALWAYS_SPLITTING)
        GPCI_TRY(gpci_sl_run_round(list, list->steps->fill, job, count));
    return *count > 0 && *count <= most_splitting
               ? gpci_sl_run_round(list, list->steps->apply_lockfree, job, count)
               : GPC_OK;
}

static gpc_status load(gpc_skiplist *list, gpci_sl_job *job)
{
    gpci_sl_batch *batch = &job->batch;
    if (is_worth_a_merge(list, batch->arrays.count))
        return merge(list, job, batch->arrays.count, false);
    /* Threads race in the protocol, so a stable sort must first pick the winners. */
    GPCI_TRY(sort(list, job, batch->arrays.count, false));
    batch->arrays.keys = job->repair.items.keys;
    batch->arrays.values = job->repair.items.payload;
    batch->format = (gpci_sl_format){0};
    batch->skip_repeats = true;
    if (list->mode == GPC_SKIPLIST_LOCKFREE)
        return gpci_sl_apply_all_lockfree(list, job, true);
    const gpci_sl_items items = job->repair.items;
    uint64_t left = items.count;
    GPCI_TRY(add_to_leaves(list, job, &left));
    if (left == 0)
        return GPC_OK;
    /* Those that are in by now are stale. */
    GPCI_TRY(empty_overflow(list, job));
    job->repair.items = items;
    return gpci_sl_merge_in(list, job, &left);
}

/* Runs `count` inserts and puts, of keys that are likely absent. */
static gpc_status add_keys(gpc_skiplist *list, gpci_sl_job *job, uint64_t count)
{
    if (!is_worth_a_merge(list, count))
        GPCI_TRY(add_to_leaves(list, job, &count));
    /* Inserts that report nothing need not be told apart, so their values go through the sort. */
    const gpci_sl_batch *batch = &job->batch;
    const bool indexed = batch->arrays.hits || batch->arrays.ops || batch->op != GPC_OP_INSERT;
    return count ? merge(list, job, count, indexed) : GPC_OK;
}

static gpc_status apply_tuned(gpc_skiplist *list, gpci_sl_job *job)
{
    uint64_t count = job->batch.arrays.count;
    bool may_put = job->batch.arrays.ops || job->batch.op == GPC_OP_PUT;
    if (may_put && count >= list->backend->least_hot_batch) {
        job->batch.hot_notes = list->work.hot_notes;
        GPCI_TRY(gpci_fill(&list->handle, job->batch.hot_notes, 0, GPCI_SL_HOT_BYTES));
    }
    if (may_put || job->batch.op != GPC_OP_INSERT) {
        GPCI_TRY(gpci_sl_run_round(list, list->steps->apply_in_place, job, &count));
        /* The writes that are left have their results' zeros already. */
        job->batch.arrays.result_keys = job->batch.arrays.result_values = NULL;
    }
    return add_keys(list, job, count);
}

/* Runs adds or find-or-inserts: those whose keys are present, then inserts, and then the rest. */
static gpc_status update(gpc_skiplist *list, gpci_sl_job *job)
{
    gpci_sl_job inserting = {.batch = job->batch};
    uint64_t count = job->batch.arrays.count;
    job->batch.deferred = list->work.absent;
    GPCI_TRY(run_writes(list, list->steps->update, job, count, &count));
    if (count == 0)
        return GPC_OK;
    job->batch.pending = inserting.batch.pending = list->work.absent;
    job->batch.arrays.hits = NULL;
    gpci_sl_make_inserts(&inserting.batch);
    GPCI_TRY(list->mode == GPC_SKIPLIST_TUNED ? add_keys(list, &inserting, count)
                                              : gpci_sl_apply_all_lockfree(list, &inserting, true));
    return run_writes(list, list->steps->update, job, count, &count);
}

/* Allocates the room as if every operation added a key, or else for those whose keys are absent.
 * Sets *only_in_place if even that fails, but the batch needs none. */
static gpc_status make_room(gpc_skiplist *list, const gpci_sl_batch *batch, bool is_bulk,
                            bool *only_in_place)
{
    const uint64_t count = batch->arrays.count;
    gpci_sl_room room =
        gpci_sl_room_for(list->books.size + count, count, list->mode == GPC_SKIPLIST_LOCKFREE);
    room.listed = is_bulk ? 0 : room.listed;
    gpc_status status = gpci_sl_ensure_capacity(list, room, true);
    if (status == GPC_OK || status == GPC_ERR_DEVICE)
        return status;
    gpci_sl_job job = gpci_sl_new_job(list);
    gpci_sl_control seen;
    job.batch = *batch;
    if (batch->op > UINT8_MAX)
        gpci_sl_make_inserts(&job.batch);
    GPCI_TRY(gpci_sl_run_counted(list, list->steps->count_absent, &job, count, &seen));
    room.size = list->books.size + seen.tally[GPCI_SL_ADDED];
    status = gpci_sl_ensure_capacity(list, room, false);
    /* Beside an erase, an insert may find absent a key that was present. */
    *only_in_place = status != GPC_OK && seen.tally[GPCI_SL_ADDED] == 0 &&
                     (seen.tally[GPCI_SL_REMOVED] == 0 || seen.tally[GPCI_SL_DEFERRED] == 0);
    return *only_in_place ? GPC_OK : status;
}

gpc_status gpci_sl_run_errand(gpc_skiplist *list, gpci_sl_errand_kind kind,
                              const gpci_sl_batch *batch)
{
    const gpci_sl_work *work = &list->work;
    gpci_layout common = {work->common, 0};
    const uint64_t most_sorted =
        gpci_max(list->room.batch, gpci_min(list->room.size, list->room.nodes * GPCI_SL_SLOTS));
    gpci_sl_errand errand = {
        kind,
        gpci_sl_new_job(list),
        work->state,
        list->capacity ? list->capacity : UINT64_MAX,
        work->batch,
        work->drained,
        gpci_carve_pairs(&common, (gpci_widths){list->width, list->width}, most_sorted),
        .deferred = {work->deferred[0], work->deferred[1]},
        .absent = work->absent,
        .books = list->books,
        .handle = &list->handle};
    if (batch)
        errand.job.batch = *batch;
    return list->steps->run_errand(&list->handle, &errand);
}

/* Each step from the host costs a launch, and each decision a wait, so a small batch goes to a
 * crew. Its memory is allocated, unless it only erases. */
static bool suits_a_crew(const gpc_skiplist *list, const gpci_sl_batch *batch)
{
    return list->mode == GPC_SKIPLIST_TUNED && batch->arrays.call != GPC_SKIPLIST_LOAD &&
           batch->arrays.count <= list->backend->most_for_a_crew && gpci_sl_can_repair(list);
}

static gpc_status apply_by_crew(gpc_skiplist *list, gpci_sl_batch batch)
{
    batch.arrays.changed = NULL;
    list->ranked = list->leaves_ranked = false;
    GPCI_TRY(gpci_sl_run_errand(list, GPCI_SL_WRITE_BATCH, &batch));
    return gpci_read_back(&list->handle, &list->books, &list->work.state->books,
                          sizeof list->books);
}

static gpc_status erase_ranges(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const uint64_t count = batch->arrays.count;
    gpci_sl_job job = {.batch = *batch};
    uint64_t deferred = 0;
    GPCI_TRY(gpci_sl_unshare(list, batch));
    const bool drops =
        gpci_sl_ensure_capacity(list, (gpci_sl_room){.size = list->books.size}, true) == GPC_OK;
    if (drops && suits_a_crew(list, batch))
        return apply_by_crew(list, *batch);
    if (drops)
        GPCI_TRY(empty_overflow(list, &job));
    refresh(list, &job);
    job.batch.scan_parts = gpci_sl_range_parts(count);
    job.marking.inner = true;
    job.marking.drops = drops;
    GPCI_TRY(gpci_sl_mark(list, &job));
    GPCI_TRY(gpci_sl_start_tally(list));
    GPCI_TRY(list->steps->erase_ends(&list->handle, &job, count * job.batch.scan_parts));
    GPCI_TRY(list->steps->erase_segment(&list->handle, &job, list->books.segments));
    GPCI_TRY(count_writes(list, &deferred));
    return gpci_sl_repair_if_due(list);
}

gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    if (batch->arrays.call == GPC_SKIPLIST_ERASE_RANGE)
        return erase_ranges(list, batch);
    const bool in_order = batch->arrays.call == GPC_SKIPLIST_LOAD;
    uint64_t count = batch->arrays.count;
    const bool may_add = batch->arrays.ops || batch->op != GPC_OP_ERASE;
    const bool frees_scratch =
        in_order && !list->reserved && count >= gpci_max(LEAST_BULK_LOAD, list->books.size);
    bool only_in_place = false;
    if (count > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    GPCI_TRY(gpci_sl_unshare(list, batch));
    if (may_add)
        GPCI_TRY(make_room(list, batch, in_order && is_worth_a_merge(list, count), &only_in_place));
    if (!only_in_place && suits_a_crew(list, batch))
        return apply_by_crew(list, *batch);

    gpci_sl_job job = {.batch = *batch};
    job.batch.deferred = list->work.deferred[0];
    if (batch->op > UINT8_MAX)
        GPCI_TRY(update(list, &job));
    else if (only_in_place)
        GPCI_TRY(run_writes(list, list->steps->apply_in_place, &job, count, &count));
    else if (in_order)
        GPCI_TRY(load(list, &job));
    else if (list->mode == GPC_SKIPLIST_TUNED)
        GPCI_TRY(apply_tuned(list, &job));
    else
        GPCI_TRY(gpci_sl_apply_all_lockfree(list, &job, may_add));
    GPCI_TRY(frees_scratch && !only_in_place && list->books.used > 0
                 ? gpci_sl_repair_now(list, false)
                 : gpci_sl_repair_if_due(list));
    if (frees_scratch && list->books.used == 0)
        gpci_sl_release_work(list);
    return GPC_OK;
}

gpc_status gpci_sl_recount(gpc_skiplist *list)
{
    gpci_sl_job job = {0};
    uint64_t deferred = 0;
    list->books.size = list->books.emptied = 0;
    GPCI_TRY(gpci_fill(&list->handle, list->tables.sides[0].census, 0,
                       list->books.segments * sizeof(uint64_t)));
    GPCI_TRY(run_writes(list, list->steps->recount, &job,
                        gpci_sl_recount_items(list->books.segments, list->room.nodes), &deferred));
    return gpci_sl_repair_if_due(list);
}
