/* The stable sort of a batch. A few dozen upper bits tell nearly all keys apart, so a large batch
 * of 64-bit keys is radix-sorted by those alone, which halves the passes, and then tidied. */
#include "core/radix.h"
#include "skiplist/list.h"

enum {
    /* Below this, the passes saved cost less than the two waits for the device. */
    LEAST_PARTIAL_SORT = 1 << 19,
    DIGIT_BITS = 8,
    /* Sorted bits beyond log2(count): keys may be this much denser than even before runs grow. */
    SPARE_BITS = 7
};

/* Runs a step that leaves one word in the tally, and fetches it. */
static gpc_status ask(gpc_skiplist *list, gpci_sl_step *step, const gpci_sl_job *job,
                      uint64_t *word)
{
    uint64_t *tally = job->list.control->tally;
    GPCI_TRY(gpci_fill(&list->handle, tally, 0, sizeof *tally));
    GPCI_TRY(step(&list->handle, job, job->merge.count));
    return gpci_read_back(&list->handle, word, tally, sizeof *word);
}

/* Sorts into job->merge's arrays: from the batch's own if `direct`, else from those. */
static gpc_status radix_sort(gpc_skiplist *list, const gpci_sl_job *job, bool direct,
                             unsigned begin_bit, unsigned end_bit)
{
    const gpci_sl_merge *merge = &job->merge;
    gpci_layout scratch = {list->work.scratch, 0};
    gpci_radix_job sort = {
        .count = merge->count,
        .key_bytes = list->width,
        .value_bytes = merge->indexed ? sizeof(uint32_t) : list->width,
        .begin_bit = begin_bit,
        .end_bit = end_bit,
        .keys = {merge->keys},
        .values = {merge->cargo},
    };
    if (direct) {
        sort.keys_in = job->batch.arrays.keys;
        sort.values_in = job->batch.arrays.values;
    } else {
        sort.keys[1] = gpci_carve(&scratch, sort.count * sort.key_bytes);
        sort.values[1] = gpci_carve(&scratch, sort.count * sort.value_bytes);
    }
    GPCI_TRY(gpci_radix_sort(&list->handle, &sort, scratch.base + scratch.bytes,
                             list->work.scratch_bytes - scratch.bytes));
    if (sort.keys[0] == merge->keys)
        return GPC_OK;
    /* Later steps need the scratch, so a result that ended there moves out. */
    GPCI_TRY(gpci_copy(&list->handle, merge->keys, sort.keys[0], sort.count * sort.key_bytes));
    return gpci_copy(&list->handle, merge->cargo, sort.values[0], sort.count * sort.value_bytes);
}

static gpc_status sort_by_upper_bits(gpc_skiplist *list, gpci_sl_job *job, bool direct)
{
    uint64_t differences = 0;
    uint64_t out_of_order = 0;
    GPCI_TRY(ask(list, list->steps->find_differences, job, &differences));
    unsigned end_bit = gpci_log2(differences | 1) + 1;
    unsigned bits =
        (gpci_log2(job->merge.count) + SPARE_BITS) / DIGIT_BITS * DIGIT_BITS + DIGIT_BITS;
    if (end_bit <= bits + DIGIT_BITS)
        return radix_sort(list, job, direct, 0, end_bit);
    job->merge.unsorted_bits = end_bit - bits;
    GPCI_TRY(radix_sort(list, job, direct, job->merge.unsorted_bits, end_bit));
    GPCI_TRY(ask(list, list->steps->finish_run, job, &out_of_order));
    return out_of_order ? radix_sort(list, job, false, 0, end_bit) : GPC_OK;
}

gpc_status gpci_sl_sort(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed)
{
    const gpci_sl_work *work = &list->work;
    job->merge = (gpci_sl_merge){
        .count = count,
        .keys = work->keys,
        .cargo = work->cargo,
        .indexed = indexed,
        .old_ranks = work->old_ranks,
        .fresh = work->fresh,
        .fresh_before = work->fresh_before,
    };
    /* Unsigned keys are their own codes. */
    bool direct = !indexed && job->batch.arrays.values && job->batch.coding.always == 0;
    if (!direct)
        GPCI_TRY(list->steps->gather(&list->handle, job, count));
    if (list->width == sizeof(uint64_t) && count >= LEAST_PARTIAL_SORT)
        return sort_by_upper_bits(list, job, direct);
    return radix_sort(list, job, direct, 0, 8 * list->width);
}
