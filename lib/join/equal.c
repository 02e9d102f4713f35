#include "join/equal.h"
#include "sort/seed.h"
#include "sort/strings.h"

/* With fewer right rows, a look at the sides' order costs more than it may save. */
enum { LEAST_SURVEYED = 1 << 21 };

typedef struct request {
    gpc_join_kind kind;
    bool may_wait;
    gpc_matches **matches;
} request;

/* About half of them are taken, and one is left even by two codes more. */
static uint64_t slots_for(uint64_t codes)
{
    return 2 * codes + 3;
}

static gpc_status find_ranges(gpci_call *call, gpci_equal_join *job, uint64_t left_rows)
{
    if (!job->right.seed) {
        GPCI_TRY(gpci_index_side(call, &job->right));
        return gpci_search_range_loop(&call->handle, job, left_rows, NULL);
    }
    const gpci_digit *first = job->right.digits;
    const uint64_t greatest = first->span * first->weight + (first->weight - 1);
    GPCI_TRY(gpci_make_hash_table(call, slots_for(gpci_min(job->right.rows, greatest)), 2, 0,
                                  &job->table));
    GPCI_TRY(gpci_hash_range_loop(&call->handle, job, job->right.rows, NULL));
    return gpci_look_up_range_loop(&call->handle, job, left_rows, NULL);
}

static gpc_status survey_order(gpci_call *call, const gpci_join_input *left,
                               const gpci_join_input *right, uint32_t falls[2])
{
    gpci_handle *handle = &call->handle;
    gpci_order_survey job = {{{.skipped = left->skipped}, {.skipped = right->skipped}},
                             gpci_min(left->count, GPCI_MOST_DIGITS),
                             gpci_scratch(call, 2, sizeof *falls)};
    GPCI_TRY(call->status);
    memcpy(job.sides[0].columns, left->columns, job.column_count * sizeof *left->columns);
    memcpy(job.sides[1].columns, right->columns, job.column_count * sizeof *right->columns);
    GPCI_TRY(gpci_fill(handle, job.falls, 0, 2 * sizeof *falls));
    GPCI_TRY(gpci_survey_order_loop(handle, &job, (uint64_t)2 * GPCI_ORDER_SAMPLE, NULL));
    return gpci_read_back(handle, falls, job.falls, 2 * sizeof *falls);
}

/* A table costs more than an index for each right row, and less for each left one. It gains nothing
 * from order, while an index needs no sort of a right side that has it, and stays in the cache for
 * such a left side. */
static gpc_status choose_table(gpci_call *call, const gpci_join_input *left,
                               const gpci_join_input *right, bool may_wait, bool *hashes)
{
    /* The left rows for each right one from which a table wins, by whether the left side
     * falls and then the right. On an H200. */
    static const uint64_t least_ratios[2][2] = {{6, 5}, {2, 1}};
    const uint64_t rows = right->columns->length, ratio = left->columns->length / gpci_max(rows, 1);
    uint32_t falls[2] = {1, 1};
    if (may_wait && rows >= LEAST_SURVEYED && ratio > 0 && ratio < least_ratios[0][0])
        GPCI_TRY(survey_order(call, left, right, falls));
    *hashes = ratio >= least_ratios[falls[0]][falls[1]];
    return GPC_OK;
}

static gpc_status join(gpci_call *call, gpci_join_input *left, gpci_join_input *right, void *given)
{
    const request *asked = given;
    const uint64_t rows = left->columns->length;
    gpci_equal_join job = {.none = {UINT32_MAX, asked->kind == GPC_JOIN_LEFT}};
    bool hashes = false;
    GPCI_TRY(choose_table(call, left, right, asked->may_wait, &hashes));
    /* Rows that are sorted by their hashes fill the table from end to end. */
    if (hashes)
        job.right.seed = gpci_new_seed();
    GPCI_TRY(gpci_sort_side(call, right, right->count, left, asked->may_wait, &job.right));
    job.ranges = gpci_scratch(call, rows, sizeof *job.ranges);
    GPCI_TRY(call->status);
    GPCI_TRY(find_ranges(call, &job, rows));
    return gpci_finish_matches(call,
                               (gpc_matches){.left_rows = rows,
                                             .right_rows = job.right.rows,
                                             .ranges = job.ranges,
                                             .range_count = rows,
                                             .right_order = job.right.order},
                               asked->may_wait, asked->matches);
}

gpc_status gpc_join(const gpc_context *context, const gpc_column *left, const gpc_column *right,
                    size_t key_count, gpc_join_kind kind, unsigned flags, gpc_matches **matches)
{
    GPCI_RANGE;
    if (!matches)
        return GPC_ERR_ARGUMENT;
    *matches = NULL;
    if ((unsigned)kind > GPC_JOIN_LEFT)
        return GPC_ERR_ARGUMENT;
    request asked = {kind, flags == 0, matches};
    return gpci_deliver_matches(
        context, gpci_run_join(context, left, right, key_count, 0, flags, join, &asked), matches);
}

static gpc_status isin(gpci_call *call, const gpc_column *items, const gpc_column *wanted,
                       const gpc_column *found)
{
    gpci_membership job = {.seed = gpci_new_seed()};
    gpci_column flags;
    if (!found || found->type != GPC_BOOL)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_input_both_keys(call, items, wanted, &job.items, &job.wanted));
    GPCI_TRY(gpci_output_column(call, found, job.items.length, &flags));
    job.found = (uint8_t *)flags.data;
    const uint64_t codes = gpci_min(job.wanted.length, gpci_last_code(&job.wanted));
    GPCI_TRY(gpci_make_hash_table(call, slots_for(codes), 1, 0, &job.table));
    GPCI_TRY(gpci_hash_wanted_loop(&call->handle, &job, job.wanted.length, NULL));
    return gpci_test_item_loop(&call->handle, &job, job.items.length, NULL);
}

gpc_status gpc_isin(const gpc_context *context, const gpc_column *items, const gpc_column *wanted,
                    const gpc_column *found)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, isin(&call, items, wanted, found));
}
