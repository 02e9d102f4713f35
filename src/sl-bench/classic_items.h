/* The classic list's work for one element of a batch: one thread an operation. */
#ifndef SL_BENCH_CLASSIC_ITEMS_H
#define SL_BENCH_CLASSIC_ITEMS_H

#include "sl-bench/classic_list.h"

typedef struct classic_job {
    classic_list list;
    key_form form;
    engine_batch batch;
    search_batch searches;
    const uint64_t *offsets; /* predicted, with CDF placement */
    uint32_t *rivals;        /* for each operation of a load, the node that had its key, or 0 */
    uint32_t first_writer;   /* the number of the load's first operation, from 1 */
} classic_job;

PORTABLE classic_write classic_write_of(const classic_job *job, uint64_t index, uint32_t writer)
{
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    classic_write write = {code_at(job->form, arrays->keys, index),
                           word_at(arrays->values, job->form.width, index), writer,
                           job->offsets ? job->offsets[index] : 0};
    return write;
}

/* A load is concurrent, yet the first of equal keys must win. So those that find their key present
 * elect the earliest here, and in a second loop the winner stores its value. */
PORTABLE void classic_load(const classic_job *job, uint64_t index)
{
    classic_write write = classic_write_of(job, index, job->first_writer + (uint32_t)index);
    uint32_t rival = job->rivals[index] = classic_insert(&job->list, &write);
    if (!rival)
        return;
    uint32_t *writer = &classic_at(&job->list, rival)->writer;
    uint32_t earliest = ATOMIC_LOAD(writer, RELAXED);
    while (write.writer < earliest &&
           !ATOMIC_SWAP_IF(writer, &earliest, write.writer, RELAXED, RELAXED))
        continue;
}

PORTABLE void classic_store_first(const classic_job *job, uint64_t index)
{
    classic_node *rival = classic_at(&job->list, job->rivals[index]);
    if (job->rivals[index] && rival->writer == job->first_writer + index)
        rival->value = word_at(job->batch.arrays.values, job->form.width, index);
}

PORTABLE void classic_answer_read(const classic_job *job, bool quiet, uint64_t index)
{
    const classic_list *list = &job->list;
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    gpc_op op = batch_op(&job->batch, index);
    uint64_t code = code_at(job->form, arrays->keys, index);
    classic_cursor cursor = classic_seek(list, quiet, code);
    uint32_t node = classic_match(list, cursor.at, code);
    if (op == GPC_OP_SCAN) {
        uint64_t start = arrays->scan_offsets[index], place = start;
        for (node = cursor.at; node && place < arrays->scan_offsets[index + 1];
             node = classic_successor(list, quiet, node))
            put_pair(job->form, arrays->scan_keys, arrays->scan_values, place++,
                     classic_pair(list, node));
        arrays->scan_counts[index] = place - start;
        return;
    }
    if (op == GPC_OP_NEXT)
        node = node ? classic_successor(list, quiet, node) : cursor.at;
    else if (op == GPC_OP_PREVIOUS)
        node = cursor.before;
    batch_answer(&job->batch, job->form, index, classic_pair(list, node));
}

/* For a batch with no writes. */
PORTABLE void classic_read(const classic_job *job, uint64_t index)
{
    classic_answer_read(job, true, index);
}

PORTABLE void classic_apply(const classic_job *job, uint64_t index)
{
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    gpc_op op = batch_op(&job->batch, index);
    if (OP_BIT(op) & OPS_READING) {
        classic_answer_read(job, false, index);
    } else if (op == GPC_OP_ERASE) {
        arrays->hits[index] = classic_erase(&job->list, code_at(job->form, arrays->keys, index));
    } else {
        classic_write write = classic_write_of(job, index, 0);
        uint32_t present = classic_insert(&job->list, &write);
        /* If an erase has marked the node since, this put counts as having come just before it. */
        if (present && op == GPC_OP_PUT)
            ATOMIC_STORE(&classic_at(&job->list, present)->value, write.value, RELAXED);
        arrays->hits[index] = !present;
    }
}

PORTABLE void classic_search(const classic_job *job, uint64_t index)
{
    uint64_t code = code_at(job->form, job->searches.keys, index);
    uint64_t start = search_begin(&job->searches, index, code);
    classic_cursor cursor = classic_seek(&job->list, true, code);
    found_pair pair = classic_pair(&job->list, classic_match(&job->list, cursor.at, code));
    search_end(&job->searches, index, start, pair.found, pair.value, cursor.visits);
}

/* The head and each live node put out the pair that follows them, in no order. That needs no walk
 * of the whole list, and still shows a broken link as a pair missing. */
PORTABLE void classic_export(const classic_job *job, uint64_t index)
{
    const classic_list *list = &job->list;
    uint32_t node = (uint32_t)index;
    if (node && (!classic_at(list, node)->height || classic_follow(list, true, node, 0) % 2))
        return;
    uint32_t next = classic_successor(list, true, node);
    if (!next)
        return;
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    uint64_t place = loop_take_ticket(&list->counters->exported);
    if (place < arrays->count)
        put_pair(job->form, arrays->result_keys, arrays->result_values, place,
                 classic_pair(list, next));
}

DEFINE_LOOP(classic_load, classic_job)
DEFINE_LOOP(classic_store_first, classic_job)
DEFINE_LOOP(classic_read, classic_job)
DEFINE_LOOP(classic_apply, classic_job)
DEFINE_LOOP(classic_search, classic_job)
DEFINE_LOOP(classic_export, classic_job)

#endif
