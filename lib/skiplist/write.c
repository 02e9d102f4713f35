/* The policy of writes: which way each batch goes in, and when the list is rebuilt. */
#include "skiplist/list.h"

enum {
    /* A rebuild is due when the list has gained half as many nodes as it had, or lost half its
     * pairs, so each write pays for copying a few pairs. Tiny lists get some grace. */
    GRACE_NODES = 64,
    /* Steps through empty leaves that cost about as much as rebuilding one leaf. */
    STEPS_A_REBUILT_LEAF = 64,
    /* Inserts that all meet at one node take some microseconds each on a GPU. Fewer than this, or
     * than the size over the ratio, still finish sooner than a rebuild. */
    LEAST_CROWD = 512,
    CROWD_RATIO = 16384,
    /* In lock-free mode, a launch has at most so many operations for each pair in the list, so that
     * they spread over many leaves. On an H100, 2 loads a little faster than 1 or 3. */
    LAUNCH_RATIO = 2,
    LEAST_LAUNCH = 256,
    /* Between such launches, a smaller list is descended faster than it is rebuilt. */
    LEAST_NODES_WORTH_A_PAUSE = 1 << 15
};

/* Runs a step that counts its outcomes, and brings the counts here. Afterwards job->batch.deferred
 * holds *deferred operations. */
static gpc_status run_counted(gpc_skiplist *list, gpci_sl_step *step, gpci_sl_job *job,
                              uint64_t count, uint64_t *deferred)
{
    gpci_handle *handle = &list->handle;
    job->list = gpci_sl_new_job(list).list;
    gpci_sl_control *control = job->list.control;
    struct {
        uint64_t used;
        uint64_t tally[GPCI_SL_DEFERRED + 1];
    } seen;
    _Static_assert(offsetof(gpci_sl_control, tally) ==
                       offsetof(gpci_sl_control, used) + sizeof seen.used,
                   "one copy fetches both");
    list->changed = true;
    list->ranked = false;
    GPCI_TRY(gpci_fill(handle, control->tally, 0, sizeof control->tally));
    GPCI_TRY(step(handle, job, count));
    GPCI_TRY(gpci_read_back(handle, &seen, (char *)control + offsetof(gpci_sl_control, used),
                            sizeof seen));
    list->used = gpci_min(seen.used, list->room.nodes);
    list->size +=
        seen.tally[GPCI_SL_ADDED] - seen.tally[GPCI_SL_REMOVED] - seen.tally[GPCI_SL_EMPTIED];
    list->emptied += seen.tally[GPCI_SL_EMPTIED];
    *deferred = seen.tally[GPCI_SL_DEFERRED];
    if (seen.used == list->used)
        return GPC_OK;
    /* Refused nodes were never written, so they must not count as used if the pool grows. */
    GPCI_TRY(gpci_copy(handle, (char *)control + offsetof(gpci_sl_control, used), &list->used,
                       sizeof list->used));
    return gpci_wait(handle);
}

/* Makes the deferred operations the ones to run next. */
static void take_deferred(const gpc_skiplist *list, gpci_sl_batch *batch)
{
    batch->pending = batch->deferred;
    batch->deferred = list->work.deferred[batch->deferred == list->work.deferred[0]];
}

/* False only after a view added more pairs than it announced, and memory for them was refused. */
static bool has_room_to_rebuild(const gpc_skiplist *list)
{
    return list->size <= list->room.size;
}

static gpc_status rebuild_if_due(gpc_skiplist *list)
{
    uint64_t packed = list->packed.head[GPCI_SL_LEVELS];
    bool due = list->used == list->room.nodes || list->used > packed + packed / 2 + GRACE_NODES ||
               list->size + (uint64_t)GRACE_NODES * GPCI_SL_FILL < list->packed.size / 2;
    return due && has_room_to_rebuild(list) ? gpci_sl_rebuild(list) : GPC_OK;
}

gpc_status gpci_sl_prepare_walks(gpc_skiplist *list, uint64_t walks)
{
    bool due = has_room_to_rebuild(list) && list->emptied >= GRACE_NODES &&
               walks / STEPS_A_REBUILT_LEAF > list->used / list->emptied;
    return due ? gpci_sl_rebuild(list) : GPC_OK;
}

static bool is_worth_a_merge(const gpc_skiplist *list, uint64_t count)
{
    return list->mode == GPC_SKIPLIST_TUNED && count * list->backend->merge_ratio >= list->size;
}

/* Runs `count` inserts and puts by a rebuild. */
static gpc_status merge(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed)
{
    GPCI_TRY(gpci_sl_sort(list, job, count, indexed));
    GPCI_TRY(gpci_sl_merge_in(list, job, &count));
    take_deferred(list, &job->batch);
    return count ? run_counted(list, list->steps->settle, job, count, &count) : GPC_OK;
}

/* Runs `count` inserts and puts, most of which are likely to add a key. */
static gpc_status add_tuned(gpc_skiplist *list, gpci_sl_job *job, uint64_t count)
{
    uint64_t crowd = gpci_max(LEAST_CROWD, list->size / CROWD_RATIO);
    while (count > 0 && !is_worth_a_merge(list, count) && list->used < list->room.nodes) {
        uint64_t tried = count;
        job->batch.patience = count >= crowd ? list->backend->patience : 0;
        GPCI_TRY(run_counted(list, list->steps->contend, job, tried, &count));
        take_deferred(list, &job->batch);
        /* Some give up by bad luck; if most do, they are a crowd. */
        if (count >= crowd && count > tried / 2)
            break;
    }
    return count ? merge(list, job, count, true) : GPC_OK;
}

/* The greatest term in the continued fraction of a / b, or UINT64_MAX if they share a factor. */
static uint64_t greatest_quotient(uint64_t a, uint64_t b)
{
    uint64_t greatest = 0;
    while (b != 0) {
        uint64_t rest = a % b;
        greatest = gpci_max(greatest, a / b);
        a = b;
        b = rest;
    }
    return a == 1 ? greatest : UINT64_MAX;
}

/* A stride that visits every operation once, with any run of its steps spread evenly over the
 * batch, so that even sorted keys don't crowd one leaf. The smaller the terms of count / stride the
 * more even that is, and they are smallest near the golden section. */
static uint64_t spreading_stride(uint64_t count)
{
    uint64_t golden = gpci_max(gpci_multiply_high(count, UINT64_C(0x9e3779b97f4a7c15)), 1);
    uint64_t tries = 0;
    while (greatest_quotient(count, (golden + tries) % count) > 3 + tries / 64)
        tries++;
    return (golden + tries) % count;
}

/* One launch of the concurrent protocol, and again for those that found the pool empty. */
static gpc_status contend(gpc_skiplist *list, gpci_sl_job *job, uint64_t first, uint64_t stride,
                          uint64_t count)
{
    job->batch.first = first;
    job->batch.stride = stride;
    job->batch.pending = NULL;
    for (; count > 0; take_deferred(list, &job->batch)) {
        GPCI_TRY(run_counted(list, list->steps->contend, job, count, &count));
        if (count > 0 || list->used >= LEAST_NODES_WORTH_A_PAUSE)
            GPCI_TRY(rebuild_if_due(list));
    }
    return GPC_OK;
}

static uint64_t largest_launch(uint64_t pairs)
{
    return gpci_max(LAUNCH_RATIO * pairs, LEAST_LAUNCH);
}

/* For many threads: neighbouring ones get operations that are far apart. */
static gpc_status contend_scattered(gpc_skiplist *list, gpci_sl_job *job)
{
    const uint64_t total = job->batch.arrays.count;
    const uint64_t stride = spreading_stride(total);
    for (uint64_t done = 0, count = 0; done < total; done += count) {
        count = gpci_min(total - done, largest_launch(gpci_max(list->size, done)));
        GPCI_TRY(contend(list, job, done * stride % total, stride, count));
    }
    return GPC_OK;
}

/* For few threads: every 2^k-th operation, then those halfway between, and so on. Sorted keys then
 * sweep the leaves in order, from the cache. */
static gpc_status contend_in_sweeps(gpc_skiplist *list, gpci_sl_job *job)
{
    const uint64_t total = job->batch.arrays.count;
    uint64_t stride = 1;
    while (total / stride > largest_launch(list->size))
        stride *= 2;
    GPCI_TRY(contend(list, job, 0, stride, gpci_divide_up(total, stride)));
    for (; stride > 1; stride /= 2)
        GPCI_TRY(
            contend(list, job, stride / 2, stride, gpci_divide_up(total - stride / 2, stride)));
    return GPC_OK;
}

/* Runs the whole batch through the concurrent protocol. Rebuilds only reclaim nodes. */
static gpc_status contend_all(gpc_skiplist *list, gpci_sl_job *job, bool may_add)
{
    const uint64_t total = job->batch.arrays.count;
    if (!may_add || (!job->batch.skip_repeats && total <= gpci_max(list->size, LEAST_LAUNCH)))
        return contend(list, job, 0, 0, total);
    return list->backend->patience ? contend_scattered(list, job) : contend_in_sweeps(list, job);
}

static gpc_status load(gpc_skiplist *list, gpci_sl_job *job)
{
    gpci_sl_batch *batch = &job->batch;
    if (is_worth_a_merge(list, batch->arrays.count))
        return merge(list, job, batch->arrays.count, false);
    /* Threads race in the protocol, so a stable sort must first pick the winners. */
    GPCI_TRY(gpci_sl_sort(list, job, batch->arrays.count, false));
    batch->arrays.keys = job->merge.keys;
    batch->arrays.values = job->merge.payload;
    batch->coding = (gpci_coding){0, 0};
    batch->skip_repeats = true;
    return contend_all(list, job, true);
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
        GPCI_TRY(run_counted(list, list->steps->settle, job, count, &count));
        take_deferred(list, &job->batch);
    }
    return add_tuned(list, job, count);
}

gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch, bool in_order)
{
    const uint64_t count = batch->arrays.count;
    const bool may_add = batch->arrays.ops || batch->op != GPC_OP_ERASE;
    if (count > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    if (may_add)
        GPCI_TRY(gpci_sl_secure(list, (gpci_sl_room){list->size + count, count, 0}, true));
    if (batch->arrays.ops)
        GPCI_TRY(gpci_sl_prepare_walks(list, count));

    gpci_sl_job job = gpci_sl_new_job(list);
    job.batch = *batch;
    job.batch.deferred = list->work.deferred[0];
    if (in_order)
        GPCI_TRY(load(list, &job));
    else if (list->mode == GPC_SKIPLIST_TUNED)
        GPCI_TRY(apply_tuned(list, &job));
    else
        GPCI_TRY(contend_all(list, &job, may_add));
    GPCI_TRY(rebuild_if_due(list));
    if (!batch->arrays.scan_offsets)
        return GPC_OK;

    GPCI_TRY(gpci_sl_prepare_walks(list, count));
    job = gpci_sl_new_job(list);
    job.batch = *batch;
    return list->steps->scan(&list->handle, &job, count);
}

gpc_status gpci_sl_recount(gpc_skiplist *list)
{
    gpci_sl_job job = gpci_sl_new_job(list);
    uint64_t deferred = 0;
    list->size = list->emptied = 0;
    GPCI_TRY(run_counted(list, list->steps->recount, &job,
                         gpci_divide_up(list->room.nodes, GPCI_SL_RECOUNT_NODES), &deferred));
    /* To a recount, an empty leaf is not a removal. */
    list->size += list->emptied;
    /* Kernels may have added more pairs than they announced. If there is no memory to rebuild that
     * many, the list is still whole, and the next write that may add a key reports it. */
    if (gpci_sl_secure(list, (gpci_sl_room){list->size, 0, 0}, true) != GPC_OK)
        return GPC_OK;
    return rebuild_if_due(list);
}
