/* The quantiles of rows, as the back ends are asked for them. docs/select.md explains the ways. */
#ifndef GPCI_SELECT_QUANTILE_H
#define GPCI_SELECT_QUANTILE_H

#include "select/interpolation.h"
#include "select/rows.h"
#include "sort/ranked_rows.h"

GPC_BEGIN_DECLS

enum { GPCI_MOST_SHARES = 128, GPCI_MOST_BRACKETS = 4 };
enum { GPCI_TARGET_BITS = 8, GPCI_MOST_TARGETS = 1 << GPCI_TARGET_BITS };
enum { GPCI_ROW_SAMPLE = 1 << 15, GPCI_LONGEST_NETWORK = 1 << 12 };

typedef struct gpci_quantile_job {
    gpci_rows rows;    /* whose items are rotated */
    uint64_t greatest; /* the codes above it are NaNs, which have no rank */
    gpc_nan_policy nans;
    gpc_quantile_method method;
    bool has_rank; /* then `rank` is wanted, and the one share is only near it */
    uint64_t rank;
    gpci_column to;
    uint32_t share_count;
    double shares[GPCI_MOST_SHARES];
} gpci_quantile_job;

/* Ranges of items that a sample expects to hold the quantiles. */
typedef struct gpci_brackets {
    gpci_column ends; /* for each row and bracket the least and the greatest, all in order */
    uint32_t count;   /* 0 if there was no sample */
    bool open_below;  /* the first reaches down to the least code, */
    bool open_above;  /* and the last up to the greatest */
    bool narrow;      /* their items are few enough to keep */
} gpci_brackets;

gpc_status gpci_narrow_cpu(gpci_call *call, const gpci_quantile_job *job,
                           const gpci_brackets *brackets);
gpc_status gpci_narrow_gpu(gpci_call *call, const gpci_quantile_job *job,
                           const gpci_brackets *brackets);
/* For rows of at most GPCI_LONGEST_NETWORK items. */
gpc_status gpci_network_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job);
/* For rows of at most GPCI_ALWAYS_RANKED_ROW items, or that gpci_warps_rank accepts. */
gpc_status gpci_rank_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job);
/* For rows of under 2^32 items. Unless they are searched whole, each takes up to 40 KiB
 * beside the kept items. */
gpc_status gpci_cell_quantiles_gpu(gpci_call *call, const gpci_quantile_job *job);

/* Writes each row's item of that rank, or one that equals it. The rows have no nulls. */
gpc_status gpci_find_kth(gpci_call *call, const gpci_rows *rows, uint64_t rank,
                         const gpci_column *to);

/* Finds which of each row's items that equal its item in `values` has rank `rank`, and puts that
 * very item there. The rows have no nulls, and `indices` may have no data. */
typedef struct gpci_locating {
    gpci_rows rows;
    uint64_t rank;
    gpci_column values;
    gpci_column indices;
} gpci_locating;

gpc_status gpci_locate_cpu(gpci_call *call, const gpci_locating *job);
gpc_status gpci_locate_gpu(gpci_call *call, const gpci_locating *job);
gpc_status gpci_short_locate_gpu(gpci_handle *handle, const gpci_locating *job);
/* Instead writes the items up to that one to `picks`, and their indices, with equal ones in order.
 * The rows have at most 2^31 items. */
gpc_status gpci_collect_gpu(gpci_call *call, const gpci_locating *job, const gpci_column *picks);

GPC_END_DECLS

/* A block reads so many codes a few times sooner than three launches end. */
static inline bool gpci_are_searched_whole(const gpci_rows *rows)
{
    return rows->length <= (rows->items.bits > 32 ? 1U << 14 : 1U << 15);
}

/* A target is a rank to find. A share has one, or two if it may fall between items. */
GPCI_INLINE unsigned gpci_targets_of_share(const gpci_quantile_job *job)
{
    return gpci_interpolates(job->method) ? 2 : 1;
}

/* What the first pass learns of a row. */
typedef struct gpci_row_counts {
    uint64_t present; /* items that are not null */
    uint64_t numbers; /* and no NaN either */
} gpci_row_counts;

GPCI_INLINE bool gpci_has_quantiles(gpci_row_counts counts, gpc_nan_policy nans)
{
    return counts.numbers > 0 && (nans == GPC_NANS_OMIT || counts.numbers == counts.present);
}

GPCI_INLINE gpci_quantile_ranks gpci_wanted_ranks(const gpci_quantile_job *job, unsigned share,
                                                  uint64_t numbers)
{
    const gpci_quantile_ranks given = {job->rank, job->rank, 0};
    return job->has_rank ? given : gpci_ranks_of_share(numbers, job->shares[share], job->method);
}

GPCI_INLINE uint64_t gpci_target_rank(const gpci_quantile_job *job, unsigned target,
                                      uint64_t numbers)
{
    const unsigned each = gpci_targets_of_share(job);
    const gpci_quantile_ranks ranks = gpci_wanted_ranks(job, target / each, numbers);
    return target % each ? ranks.high : ranks.low;
}

/* For a row that has no quantiles. */
GPCI_INLINE void gpci_set_no_quantile(const gpci_column *to, uint64_t index, gpci_row_counts counts,
                                      gpc_nan_policy nans)
{
    if (nans == GPC_NANS_PROPAGATE && counts.numbers < counts.present)
        gpci_set_nan(to, index);
    else
        gpci_set_missing(to, index);
}

/* From the codes of a share's targets. */
GPCI_INLINE void gpci_finish_share(const gpci_quantile_job *job, uint64_t row, unsigned share,
                                   gpci_row_counts counts, uint64_t low, uint64_t high)
{
    const gpci_column *items = &job->rows.items;
    const uint64_t index = row * job->share_count + share;
    if (gpci_has_quantiles(counts, job->nans))
        gpci_set_quantile(&job->to, index, items, gpci_item_of(items, low),
                          gpci_item_of(items, high),
                          gpci_wanted_ranks(job, share, counts.numbers).weight, job->method);
    else
        gpci_set_no_quantile(&job->to, index, counts, job->nans);
}

#ifdef __cplusplus

namespace gpci
{

/* The same for a row whose codes are in order, but for its nulls, which are last. */
template <class CodeAt>
GPCI_INLINE void finish_sorted_share(const gpci_quantile_job &job, uint64_t row, unsigned share,
                                     unsigned present, CodeAt code_at)
{
    unsigned numbers = 0;
    /* Most often all are numbers, so the last is tried first. */
    for (unsigned end = present, tried = end - 1; numbers < end; tried = (numbers + end) / 2)
        if (code_at(tried) > job.greatest)
            end = tried;
        else
            numbers = tried + 1;
    const gpci_quantile_ranks ranks = gpci_wanted_ranks(&job, share, gpci_max(numbers, 1));
    gpci_finish_share(&job, row, share, {present, numbers},
                      code_at(static_cast<unsigned>(ranks.low)),
                      code_at(static_cast<unsigned>(ranks.high)));
}

} // namespace gpci

#endif

GPCI_INLINE void gpci_finish_locating(const gpci_locating *job, uint64_t row, uint64_t index)
{
    gpci_set_item(&job->values, row,
                  gpci_item_at(&job->rows.items, row * job->rows.length + index));
    if (job->indices.data)
        gpci_set_item(&job->indices, row, index);
}

#endif
