/* Reads of a sorted array, by binary search. */
#ifndef SL_BENCH_ARRAY_ITEMS_H
#define SL_BENCH_ARRAY_ITEMS_H

#include "sl-bench/items.h"

typedef struct sorted_array {
    key_form form;
    void *keys, *values;
    uint64_t size;
} sorted_array;

typedef struct array_job {
    sorted_array array;
    engine_batch batch;
} array_job;

PORTABLE uint64_t array_search(key_form form, const sorted_array *array, uint64_t code)
{
    uint64_t low = 0;
    for (uint64_t span = array->size; span; span /= 2)
        low += code_at(form, array->keys, low + span / 2) < code ? span - span / 2 : 0;
    return low;
}

/* The first place whose key is at or above `code`, or the size. Unsigned keys need no coding, and
 * get loops of their own. */
PORTABLE uint64_t array_lower_bound(const sorted_array *array, uint64_t code)
{
    if (array->form.type == GPC_U32)
        return array_search(key_form_of(GPC_U32), array, code);
    if (array->form.type == GPC_U64)
        return array_search(key_form_of(GPC_U64), array, code);
    return array_search(array->form, array, code);
}

PORTABLE found_pair array_pair(const sorted_array *array, uint64_t place)
{
    found_pair pair = {place < array->size, 0, 0};
    if (pair.found) {
        pair.code = code_at(array->form, array->keys, place);
        pair.value = word_at(array->values, array->form.width, place);
    }
    return pair;
}

PORTABLE void array_read(const array_job *job, uint64_t index)
{
    const sorted_array *array = &job->array;
    const gpc_skiplist_batch *arrays = &job->batch.arrays;
    gpc_op op = batch_op(&job->batch, index);
    uint64_t code = code_at(array->form, arrays->keys, index);
    uint64_t place = array_lower_bound(array, code);
    if (op == GPC_OP_SCAN) {
        uint64_t start = arrays->scan_offsets[index];
        uint64_t count = min_of(arrays->scan_offsets[index + 1] - start, array->size - place);
        for (uint64_t i = 0; i < count; i++)
            put_pair(array->form, arrays->scan_keys, arrays->scan_values, start + i,
                     array_pair(array, place + i));
        arrays->scan_counts[index] = count;
        return;
    }
    bool equal = place < array->size && code_at(array->form, array->keys, place) == code;
    if (op == GPC_OP_NEXT)
        place += equal;
    else if (op == GPC_OP_PREVIOUS)
        place--; /* which from 0 wraps beyond the size */
    else if (!equal)
        place = array->size;
    batch_answer(&job->batch, array->form, index, array_pair(array, place));
}

DEFINE_LOOP(array_read, array_job)

/* CUB's selection of the first of each run of equal keys, from `from` into the arrays of `to`; the
 * count goes to `kept`, on the device. With no scratch, it only sets *scratch_bytes. */
GPC_BEGIN_DECLS
void array_unique_on_gpu(const bench *run, const sorted_array *from, const sorted_array *to,
                         uint64_t *kept, void *scratch, size_t *scratch_bytes);
/* A batch of scans alone, whose pairs are copied by whole warps. */
void array_scan_on_gpu(const bench *run, const array_job *job);
GPC_END_DECLS

#endif
