/* Groups of rows with equal keys, and what is computed for each. See gpc_groups(3), and
 * gpc_column(3) for what all calls on columns share.
 *
 * Groups are numbered from 0 in the order of their keys. In each key column the nulls are one
 * value, and so are the NaNs. An output with items for each group may have room for any number of
 * groups: it is cut, or padded with empty ones. Only the first two calls can wait. */
#ifndef GPUCORE_GROUP_H
#define GPUCORE_GROUP_H

#include <gpucore/select.h>

GPC_BEGIN_DECLS

typedef struct gpc_groups gpc_groups;

/* Flags. */
enum {
    GPC_NEVER_WAIT = 1,  /* so a graph can capture the call, which then looks less at the keys */
    GPC_KEYS_ONLY = 2,   /* only the groups' keys and counts will be asked for */
    GPC_WITH_INVERSE = 4 /* the inverse will be, so a GPU may start on it */
};

typedef enum gpc_reduction {
    GPC_REDUCE_COUNT = 0,
    GPC_REDUCE_SUM = 1,
    GPC_REDUCE_MEAN = 2,
    GPC_REDUCE_MIN = 3,
    GPC_REDUCE_MAX = 4,
    GPC_REDUCE_ARGMIN = 5, /* the first such row */
    GPC_REDUCE_ARGMAX = 6,
    GPC_REDUCE_FIRST = 7,
    GPC_REDUCE_LAST = 8
} gpc_reduction;

/* What gpc_groups_unique writes. Each may be NULL. */
typedef struct gpc_unique_outputs {
    const gpc_column *keys;       /* one for each key column; an empty group repeats the first */
    const gpc_column *first_rows; /* likewise */
    const gpc_column *counts;
    const gpc_column *inverse; /* each row's group */
} gpc_unique_outputs;

/* Groups fewer than 2^32 rows by `key_count` columns, which it needs no more afterwards. The
 * result holds memory of the context's allocator, and never changes. */
GPC_CHECKED gpc_status gpc_groups_create(const gpc_context *context, const gpc_column *keys,
                                         size_t key_count, unsigned flags, gpc_groups **groups);
/* `count` may be on the device. If not, it waits unless gpc_groups_create has. */
GPC_CHECKED gpc_status gpc_groups_count(const gpc_context *context, const gpc_groups *groups,
                                        uint64_t *count);
/* Frees in the stream's order, to the same allocator. It accepts NULL for `groups`. */
void gpc_groups_destroy(const gpc_context *context, gpc_groups *groups);

GPC_CHECKED gpc_status gpc_groups_unique(const gpc_context *context, const gpc_groups *groups,
                                         const gpc_unique_outputs *outputs);

/* The rest take a value for each row, and pass over nulls and NaNs. Where that leaves no result,
 * they write a null with a NaN under it if the type has one, and -1 for a row. */

/* Sums of floats, and all means, accumulate in doubles, in an order that the keys and the kind of
 * device fix; the results are any floats, or times for times. Other sums wrap round in 64 bits. */
GPC_CHECKED gpc_status gpc_groups_reduce(const gpc_context *context, const gpc_groups *groups,
                                         const gpc_column *values, gpc_reduction reduction,
                                         const gpc_column *results);
/* As gpc_quantiles does for segments. */
GPC_CHECKED gpc_status gpc_groups_quantiles(const gpc_context *context, const gpc_groups *groups,
                                            const gpc_column *values, const double *shares,
                                            uint64_t share_count, gpc_quantile_method method,
                                            const gpc_column *quantiles);
/* Each row's rank in its group, as gpc_ranks gives it. */
GPC_CHECKED gpc_status gpc_groups_ranks(const gpc_context *context, const gpc_groups *groups,
                                        const gpc_column *values, gpc_rank_method method,
                                        const gpc_column *ranks);
/* The first `k` of each group in the values' order, with ties by row. An output may be NULL. */
GPC_CHECKED gpc_status gpc_groups_top(const gpc_context *context, const gpc_groups *groups,
                                      const gpc_column *values, uint64_t k, const gpc_column *top,
                                      const gpc_column *rows);

GPC_END_DECLS

#endif
