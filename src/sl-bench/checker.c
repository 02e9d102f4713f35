/* Prepares the lists and drives the passes over each batch. */
#include "sl-bench/checker_map.h"

#include "common/memory.h"
#include "common/reference_sort.h"
#include "common/team.h"

#include "common/bits.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From this size on, the threads share one batch's sort rather than take a batch each. */
enum { LARGE_BATCH = 1 << 18 };

typedef struct sort_job {
    gpc_device *device;
    size_t width;
    const op_list *list;
    sorted_list sorted;
    bool large; /* which batches to take */
} sort_job;

static void tag_operations(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sort_job job = *(const sort_job *)context;
    for (uint64_t i = begin; i < end; i++)
        job.sorted.indices[i] = job.list->load ? word_at(job.list->values, job.width, i) : i;
}

static void sort_batches(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sort_job *job = context;
    for (uint64_t i = begin; i < end; i++) {
        uint64_t first = job->list->batches[i].begin, count = job->list->batches[i].end - first;
        if ((count >= LARGE_BATCH) == job->large)
            reference_sort(job->device, GPC_U64, job->sorted.ranks + first,
                           job->sorted.indices + first, sizeof(uint64_t), count);
    }
}

static sorted_list sort_list(const checker *check, const op_list *list)
{
    sorted_list sorted = {ranks_of_keys(check->device, check->type, list->keys, list->count).items,
                          allocate(list->count, sizeof(uint64_t))};
    sort_job job = {check->device, check->width, list, sorted, .large = false};
    gpc_parallel_for(check->device, list->count, OPS_GRAIN, tag_operations, &job);
    uint64_t batches_a_piece = OPS_GRAIN * list->batch_count / max_of(list->count, 1);
    gpc_parallel_for(check->device, list->batch_count, batches_a_piece, sort_batches, &job);
    job.large = true;
    sort_batches(&job, 0, list->batch_count, 0);
    return sorted;
}

static uint64_t count_adds(const op_list *lists, size_t count)
{
    uint64_t adds = 0;
    for (size_t i = 0; i < count; i++)
        adds += lists[i].adds;
    return adds;
}

static uint64_t written_room(const op_list *lists, size_t count)
{
    uint64_t room = 0;
    for (size_t i = 0; i < count; i++)
        if (lists[i].adds && !lists[i].load)
            room = max_of(room, op_list_largest_batch(&lists[i]));
    return room;
}

static rank_array added_keys(const checker *check)
{
    uint64_t adds = count_adds(check->lists, check->list_count);
    rank_array added = {allocate_mapped(check->device, adds, sizeof(uint64_t)), 0};
    for (size_t i = 0; i < check->list_count; i++) {
        const op_list *list = &check->lists[i];
        const sorted_list sorted = check->sorted[i];
        for (uint64_t at = 0; list->adds && at < list->count; at++)
            if (!list->ops || OP_BIT(list->ops[sorted.indices[at]]) & OPS_ADDING)
                added.items[added.count++] = sorted.ranks[at];
    }
    ranks_make_distinct(check->device, &added);
    return added;
}

checker *checker_create(gpc_device *device, gpc_key_type type, const op_list *lists, size_t count)
{
    checker *check = allocate(1, sizeof *check);
    *check = (checker){device, type, gpc_key_bytes(type), lists, count, .fault_index = UINT64_MAX};
    pthread_mutex_init(&check->fault_lock, NULL);
    check->sorted = allocate(count, sizeof *check->sorted);
    for (size_t i = 0; i < count; i++)
        check->sorted[i] = sort_list(check, &lists[i]);
    check->known = added_keys(check);
    check->flags = allocate(check->known.count + 1, sizeof *check->flags);
    check->cells = allocate(check->known.count + 1, sizeof *check->cells);
    check->steady = bitset_create(check->known.count);
    check->written = allocate(written_room(lists, count), sizeof *check->written);
    return check;
}

/* What a sort takes meanwhile is less than the arrays that come after it. */
uint64_t checker_bytes(const op_list *lists, size_t count)
{
    uint64_t bytes = count_adds(lists, count) * (sizeof(uint64_t) + sizeof(value_cell) + 2) +
                     written_room(lists, count) * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        bytes += lists[i].count * 2 * sizeof(uint64_t);
    return bytes;
}

static void clear_keys(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    checker *check = context;
    for (uint64_t place = begin; place < end; place++)
        if (check->flags[place] & KEY_UNDECIDED)
            checker_forget(check, place);
    memset(check->flags + begin, 0, end - begin);
}

void checker_clear(checker *check)
{
    gpc_parallel_for(check->device, check->known.count, OPS_GRAIN, clear_keys, check);
    bitset_clear(&check->steady);
    check->size = 0;
    check->fault_index = UINT64_MAX;
}

void checker_destroy(checker *check)
{
    if (!check)
        return;
    checker_clear(check);
    for (size_t i = 0; i < check->list_count; i++) {
        free(check->sorted[i].ranks);
        free(check->sorted[i].indices);
    }
    free(check->sorted);
    free(check->known.items);
    free(check->flags);
    free(check->cells);
    bitset_free(&check->steady);
    free(check->written);
    pthread_mutex_destroy(&check->fault_lock);
    free(check);
}

short_text checker_key_text(const checker *check, uint64_t rank)
{
    return text_key(check->type, reference_key(check->type, rank));
}

void checker_fault(checker *check, const op_list *list, uint64_t index, const char *format, ...)
{
    if (index >= ATOMIC_LOAD(&check->fault_index, RELAXED))
        return;
    pthread_mutex_lock(&check->fault_lock);
    if (index < check->fault_index) {
        ATOMIC_STORE(&check->fault_index, index, RELAXED);
        int used = 0;
        if (list)
            used = snprintf(check->fault, FAULT_BYTES, "operation %" PRIu64 " (%s %s) ", index + 1,
                            gpc_op_name(op_at(list, index)),
                            text_key(check->type, word_at(list->keys, check->width, index)).text);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(check->fault + used, (size_t)(FAULT_BYTES - used), format, arguments);
        va_end(arguments);
    }
    pthread_mutex_unlock(&check->fault_lock);
}

static const char *verdict(const checker *check)
{
    return check->fault_index == UINT64_MAX ? NULL : check->fault;
}

static void run_pass(batch_check *batch, gpc_work *pass)
{
    if (!verdict(batch->check))
        gpc_parallel_for(batch->check->device, batch->ranks.count, OPS_GRAIN, pass, batch);
}

static void check_batch(batch_check *batch)
{
    if (batch->list->load) {
        run_pass(batch, commit_load);
        return;
    }
    if (batch->kinds != OP_BIT(GPC_OP_SCAN))
        run_pass(batch, check_keys);
    if (batch->kinds & OPS_RANGE)
        run_pass(batch, check_ranges);
    if (batch->kinds & OPS_RANGE && batch->kinds & OPS_WRITING)
        run_pass(batch, commit_keys);
}

const char *checker_answers(checker *check, const op_list *list, const answers *given)
{
    const sorted_list *sorted = &check->sorted[list - check->lists];
    uint64_t size_before = check->size;
    for (const op_batch *cut = list->batches; cut < list->batches + list->batch_count; cut++)
        check_batch(&(batch_check){check,
                                   list,
                                   given,
                                   cut->kinds,
                                   {sorted->ranks + cut->begin, cut->end - cut->begin},
                                   sorted->indices + cut->begin});
    const uint64_t added = team_sum(given->added), fresh = team_sum(check->size - size_before);
    if (list->load && added != fresh)
        checker_fault(check, NULL, 0, "the load says that it added %s keys, but %s were new",
                      text_count(added).text, text_count(fresh).text);
    return verdict(check);
}

const char *checker_size(checker *check, uint64_t size)
{
    if (size != check->size)
        checker_fault(check, NULL, 0, "the size is %s, but the answers so far make it %s",
                      text_count(size).text, text_count(check->size).text);
    return verdict(check);
}
