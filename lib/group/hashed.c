/* Few groups need no sort of their rows: a hash table finds the keys, and only those are sorted. */
#include "group/hashed.h"
#include "group/groups.h"
#include "group/sorting.h"
#include "select/sorted.h"
#include "sort/seed.h"

enum {
    SLOTS = UINT16_MAX + 1 - GPCI_SPECIAL_SLOTS,
    MOST_GROUPS = 1 << 15,
    SAMPLE = 1 << 15,
    MOST_IN_SAMPLE = SAMPLE / 4,
    /* With fewer rows a failed try would cost over a fifth of the sort. On an H100, and a Xeon. */
    LEAST_ROWS_ON_GPU = 1 << 22,
    LEAST_ROWS_ON_CPU = 1 << 17,
    /* So many of the rows go first, in case the sample has misled. */
    TRIAL_SHARE = 32
};

/* Leaves *count as 0 if there are too many keys. */
static gpc_status hash_rows(gpci_handle *handle, gpci_hashing job, uint64_t *count)
{
    const uint64_t *live = &job.state->live;
    const uint64_t trial = job.keys.length / TRIAL_SHARE;
    gpci_hashing_state state;
    job.sample = SAMPLE;
    job.most = MOST_IN_SAMPLE;
    GPCI_TRY(gpci_hash_row_loop(handle, &job, SAMPLE, NULL));
    job.sample = 0;
    job.most = MOST_GROUPS;
    GPCI_TRY(gpci_hash_row_loop(handle, &job, trial, live));
    job.first = trial;
    GPCI_TRY(gpci_hash_row_loop(handle, &job, job.keys.length - trial, live));
    GPCI_TRY(gpci_read_back(handle, &state, job.state, sizeof state));
    *count = state.live ? state.last + 1 : 0;
    return GPC_OK;
}

static gpc_status number_groups(gpci_call *call, gpci_hashing *job, uint64_t count,
                                gpc_groups *groups)
{
    gpci_handle *handle = &call->handle;
    gpci_column found;
    job->found_rows = gpci_scratch(call, count, sizeof *job->found_rows);
    GPCI_TRY(gpci_scratch_like(call, &job->keys, count, &found));
    found.nulls_first = job->keys.nulls_first;
    GPCI_TRY(gpci_list_first_row_loop(handle, job, count, NULL));
    const gpci_column rows = gpci_array_column(GPC_U32, job->found_rows, count);
    GPCI_TRY(gpci_take(handle, &job->keys, &rows, &found));
    GPCI_TRY(gpci_sort_rows(call, &found, 1, groups->keys, &job->order));
    GPCI_TRY(gpci_number_slot_loop(handle, job, count, NULL));
    groups->numbers = job->numbers;
    groups->order = job->order;
    return gpci_renumber_row_loop(handle, job, groups->rows, NULL);
}

gpc_status gpci_hash_groups(gpci_call *call, const gpci_column *keys, gpc_groups *groups)
{
    const bool on_gpu = call->handle.device->kind == GPC_DEVICE_GPU;
    if (keys->length < (on_gpu ? LEAST_ROWS_ON_GPU : LEAST_ROWS_ON_CPU))
        return GPC_OK;
    gpci_hashing job = {.keys = *keys, .seed = gpci_new_seed()};
    uint64_t count = 0;
    job.slots = gpci_scratch(call, MOST_GROUPS, sizeof *job.slots);
    job.numbers = gpci_scratch(call, keys->length, sizeof *job.numbers);
    GPCI_TRY(
        gpci_make_hash_table(call, SLOTS, 2, sizeof *job.state / sizeof(uint64_t), &job.table));
    job.state = (void *)&job.table.words[(size_t)2 * (SLOTS + GPCI_SPECIAL_SLOTS)];
    GPCI_TRY(hash_rows(&call->handle, job, &count));
    if (count > 0)
        return number_groups(call, &job, count, groups);
    gpci_free_scratch(call, job.numbers);
    gpci_free_scratch(call, job.table.words);
    return GPC_OK;
}
