/* Chooses the way to quantiles and to a k-th item, and brackets them by a sample. */
#include "select/quantile.h"

#include "select/sample_loops.h"
#include "select/sorted.h"
#include "sort/by_columns.h"
#include "sort/seed.h"

#include <stdlib.h>

/* Tuned on an H100. A sample saves a pass, which is cheap while the items fit the cache. */
enum { LEAST_SAMPLED_ROW = 1 << 22, LEAST_SAMPLED_BYTES = 1 << 25 };
enum { ITEMS_FOR_EACH_SHARE = 1024, MOST_UNSORTED_SHARES = 4 };
/* The rest are tuned on an H200. */
enum { LEAST_NETWORK = 8, LEAST_WIDE_NETWORK = 12, LONGEST_NETWORK_FOR_ONE = 1 << 10 };
enum { MOST_SEARCHES = 256 };
/* Cells take the fewest launches, but read the items twice, and need a table for each row. */
enum { MOST_ROWS_IN_CELLS = 16, LEAST_BYTES_FOR_EACH_TABLE = 1 << 22 };
enum {
    MOST_BYTES_IN_CELLS = 1 << 26,
    MOST_ITEMS_IN_CELLS = 1 << 24,
    MOST_8_BIT_IN_CELLS = 1 << 21
};
/* Up to here one row is sorted sooner than those launches end, and within 1 MiB. */
enum { MOST_SORTED_ITEMS = 7 << 13, MOST_SORTED_FOR_KTH = 5 << 14 };
/* A bracket reaches so many standard deviations each way, and misses once in 5,000 times. */
static const double BRACKET_DEVIATIONS = 3.7;
static const double MOST_KEPT_SHARE = 0.08;

static int compare_shares(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Replaces the shares by those of the brackets' ends. Brackets that are too many or too wide to
 * keep become one, which still gives the first pass finer bins. */
static gpci_brackets plan_brackets(gpci_quantile_job *job)
{
    double ends[2 * GPCI_MOST_SHARES] = {0}, kept = 0, last = 0;
    uint32_t count = 0;
    qsort(job->shares, job->share_count, sizeof *job->shares, compare_shares);
    for (uint32_t i = 0; i < job->share_count; i++) {
        const double share = job->shares[i];
        const double margin = BRACKET_DEVIATIONS * sqrt(share * (1 - share) / GPCI_ROW_SAMPLE) +
                              8.0 / GPCI_ROW_SAMPLE;
        if (count == 0 || share - margin > last) {
            ends[count] = fmax(share - margin, 0);
            count += 2;
        }
        ends[count - 1] = last = fmin(share + margin, 1);
    }
    for (uint32_t i = 0; i < count; i += 2)
        kept += ends[i + 1] - ends[i];
    const bool narrow = count <= 2 * GPCI_MOST_BRACKETS && kept <= MOST_KEPT_SHARE;
    job->share_count = narrow ? count : 2;
    memcpy(job->shares, ends, job->share_count * sizeof *ends);
    if (!narrow)
        job->shares[1] = last;
    return (gpci_brackets){.count = job->share_count / 2,
                           .open_below = narrow && ends[0] == 0,
                           .open_above = narrow && last == 1,
                           .narrow = narrow};
}

/* The brackets' ends are quantiles of the sample. */
static gpc_status find_brackets(gpci_call *call, gpci_quantile_job job, gpci_brackets *brackets)
{
    gpci_row_sampling sampling = {.rows = job.rows, .seed = gpci_new_seed()};
    gpci_column items = gpci_directed(job.rows.items, job.rows.items.descending);
    const gpci_segments rows = gpci_segments_of(job.rows.count, GPCI_ROW_SAMPLE);
    *brackets = plan_brackets(&job);
    GPCI_TRY(gpci_scratch_like(call, &items, job.rows.count * GPCI_ROW_SAMPLE, &sampling.to));
    GPCI_TRY(gpci_draw_from_row_loop(&call->handle, &sampling, sampling.to.length, NULL));
    gpci_column sorted;
    GPCI_TRY(gpci_sorted_copy(call, sampling.to, &rows, &sorted, NULL));
    gpci_free_scratch(call, sampling.to.data);
    /* NaNs have a place in the order of a k-th item, so all its items are read as integers. */
    if (job.has_rank)
        items = sorted =
            gpci_array_column(items.bits == 32 ? GPC_U32 : GPC_U64, sorted.data, sorted.length);
    items.validity = NULL;
    GPCI_TRY(gpci_scratch_like(call, &items, job.rows.count * job.share_count, &brackets->ends));
    const gpci_shares ends = {job.shares, job.share_count, GPC_QUANTILE_NEAREST, GPC_NANS_OMIT};
    GPCI_TRY(gpci_read_quantiles(&call->handle, &sorted, &rows, &ends, &brackets->ends));
    gpci_free_scratch(call, sorted.data);
    return GPC_OK;
}

static bool is_sampled(const gpci_rows *rows)
{
    const gpci_column *items = &rows->items;
    return items->bits >= 32 && rows->length >= LEAST_SAMPLED_ROW &&
           items->length * items->bytes >= LEAST_SAMPLED_BYTES;
}

static bool has_narrow_brackets(gpci_quantile_job job)
{
    return plan_brackets(&job).narrow;
}

typedef enum way { BY_RANKING, BY_NETWORK, IN_CELLS, BY_NARROWING } way;

/* It pads a row to a power of 2, while the other ways slow down with each share. */
static bool suits_network(const gpci_quantile_job *job)
{
    const uint64_t length = job->rows.length;
    if (length > GPCI_LONGEST_NETWORK || job->share_count == 1)
        return length <= LONGEST_NETWORK_FOR_ONE;
    return length <= GPCI_LONGEST_NETWORK / 2 || length > GPCI_LONGEST_NETWORK / 4 * 3 ||
           job->share_count > MOST_UNSORTED_SHARES;
}

static bool suits_cells(const gpci_quantile_job *job)
{
    const gpci_rows *rows = &job->rows;
    const uint64_t row_bytes = rows->length * rows->items.bytes;
    if (gpci_are_searched_whole(rows))
        return rows->count * job->share_count <= MOST_SEARCHES;
    if (rows->length > UINT32_MAX ||
        (rows->count > MOST_ROWS_IN_CELLS && row_bytes < LEAST_BYTES_FOR_EACH_TABLE))
        return false;
    if (rows->items.bits < 32)
        return rows->items.length <=
               (rows->items.bits > 8 ? MOST_ITEMS_IN_CELLS : MOST_8_BIT_IN_CELLS);
    return rows->count * row_bytes <= MOST_BYTES_IN_CELLS || !has_narrow_brackets(*job);
}

static way way_of(const gpc_device *device, const gpci_quantile_job *job)
{
    const gpci_rows *rows = &job->rows;
    if (device->kind != GPC_DEVICE_GPU)
        return BY_NARROWING;
    if (rows->length < (rows->items.bits > 32 ? LEAST_WIDE_NETWORK : LEAST_NETWORK) ||
        gpci_warps_rank(rows->items.length, rows->length))
        return BY_RANKING;
    if (suits_network(job))
        return BY_NETWORK;
    return suits_cells(job) ? IN_CELLS : BY_NARROWING;
}

static gpc_status run(gpci_call *call, const gpci_quantile_job *job)
{
    gpci_brackets brackets = {0};
    const way chosen = way_of(call->handle.device, job);
    if (chosen == BY_RANKING)
        return GPCI_ON_GPU(gpci_rank_quantiles_gpu(&call->handle, job));
    if (chosen == BY_NETWORK)
        return GPCI_ON_GPU(gpci_network_quantiles_gpu(&call->handle, job));
    if (chosen == IN_CELLS)
        return GPCI_ON_GPU(gpci_cell_quantiles_gpu(call, job));
    if (is_sampled(&job->rows))
        GPCI_TRY(find_brackets(call, *job, &brackets));
    GPCI_TRY(call->handle.device->kind == GPC_DEVICE_CPU
                 ? gpci_narrow_cpu(call, job, &brackets)
                 : GPCI_ON_GPU(gpci_narrow_gpu(call, job, &brackets)));
    gpci_free_scratch(call, brackets.ends.data);
    return GPC_OK;
}

gpc_status gpci_output_quantiles(gpci_call *call, const gpc_column *given, const gpci_column *items,
                                 const gpci_shares *shares, uint64_t length, gpci_column *column)
{
    if ((unsigned)shares->method > GPC_QUANTILE_MEAN || (unsigned)shares->nans > GPC_NANS_OMIT ||
        (!shares->shares && shares->count > 0))
        return GPC_ERR_ARGUMENT;
    for (uint64_t i = 0; i < shares->count; i++)
        if (!(shares->shares[i] >= 0 && shares->shares[i] <= 1))
            return GPC_ERR_ARGUMENT;
    const bool is_time = items->type == GPC_TIME;
    if (given && (given->type == GPC_F32 || given->type == GPC_F64) && !is_time)
        return gpci_output_column(call, given, length, column);
    return is_time || gpci_is_float(items) || !gpci_interpolates(shares->method)
               ? gpci_output_like(call, given, items, length, column)
               : GPC_ERR_ARGUMENT;
}

static void take_shares(gpci_quantile_job *job, const gpci_shares *shares, uint64_t first)
{
    job->share_count = (uint32_t)gpci_min(shares->count - first, GPCI_MOST_SHARES);
    memcpy(job->shares, shares->shares + first, job->share_count * sizeof *job->shares);
}

/* Narrowing finds many shares of short rows slowly, since each has a range of its own. */
static bool is_sorted_sooner(const gpc_device *device, const gpci_shares *shares,
                             gpci_quantile_job *job)
{
    const gpci_rows *rows = &job->rows;
    if (rows->items.length > GPC_SORT_MAX_BATCH)
        return false;
    if (shares->count > GPCI_MOST_SHARES)
        return true;
    take_shares(job, shares, 0);
    const way chosen = way_of(device, job);
    if (chosen == IN_CELLS)
        return rows->count == 1 && gpci_is_words(&rows->items) && !gpci_are_searched_whole(rows) &&
               rows->length <= MOST_SORTED_ITEMS;
    return chosen == BY_NARROWING &&
           shares->count > gpci_max(rows->length / ITEMS_FOR_EACH_SHARE, MOST_UNSORTED_SHARES);
}

gpc_status gpci_quantiles(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                          const gpci_shares *shares, const gpci_column *to)
{
    const gpci_column ascending = gpci_rotated(gpci_directed(*items, false));
    gpci_quantile_job job = {.rows = gpci_rows_of(&ascending, segments),
                             .greatest = gpci_last_number(&ascending),
                             .nans = shares->nans,
                             .method = shares->method};
    if (to->length == 0)
        return GPC_OK;
    if (segments->offsets || items->length == 0 ||
        is_sorted_sooner(call->handle.device, shares, &job))
        return gpci_quantiles_by_sorting(call, items, segments, shares, to);
    /* Only one row that is too long for a sort has more than a turn. */
    for (uint64_t first = 0; first < shares->count; first += job.share_count) {
        take_shares(&job, shares, first);
        job.to = gpci_slice(*to, first, job.rows.count * job.share_count);
        GPCI_TRY(run(call, &job));
    }
    return GPC_OK;
}

gpc_status gpci_find_kth(gpci_call *call, const gpci_rows *rows, uint64_t rank,
                         const gpci_column *to)
{
    const gpci_quantile_job job = {.rows = {gpci_rotated(rows->items), rows->count, rows->length},
                                   .greatest = gpci_last_code(&rows->items),
                                   .method = GPC_QUANTILE_LOWER,
                                   .has_rank = true,
                                   .rank = rank,
                                   .to = *to,
                                   .share_count = 1,
                                   .shares = {(double)rank / (double)rows->length}};
    return run(call, &job);
}

gpc_status gpci_select_kth(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                           uint64_t k, const gpci_picks *to)
{
    gpci_locating locating = {gpci_rows_of(items, segments), k, to->values, to->indices};
    if (to->values.length == 0 && to->indices.length == 0)
        return GPC_OK;
    if (segments->offsets || items->validity ||
        gpci_are_rows_ranked(call->handle.device, items, locating.rows.length) ||
        (locating.rows.count == 1 && items->length <= MOST_SORTED_FOR_KTH &&
         gpci_sorts_places(call->handle.device, items, items->length)))
        return gpci_pick_by_sorting(call, items, segments, k, 1, to);
    if (!to->values.data)
        GPCI_TRY(gpci_scratch_like(call, items, locating.rows.count, &locating.values));
    GPCI_TRY(gpci_find_kth(call, &locating.rows, k, &locating.values));
    /* Equal floats may differ in their bits. */
    if (!to->indices.data && !gpci_is_float(items))
        return GPC_OK;
    if (call->handle.device->kind == GPC_DEVICE_CPU)
        return gpci_locate_cpu(call, &locating);
    return GPCI_ON_GPU(locating.rows.length <= GPCI_SHORT_ROW
                           ? gpci_short_locate_gpu(&call->handle, &locating)
                           : gpci_locate_gpu(call, &locating));
}
