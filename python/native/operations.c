#include "operations.h"

#include <stdlib.h>
#include <string.h>

struct operation {
    const char *name;
    size_t least_inputs;
    size_t least_outputs;
    gpc_status (*run)(const gpc_context *context, operands *given);
    gpc_status (*prepare)(const gpc_context *context, unsigned flags, operands *given);
};

static const gpc_column *input(const operands *given, size_t i)
{
    return i < given->input_count && given->inputs[i].type ? &given->inputs[i] : NULL;
}

static const gpc_column *output(const operands *given, size_t i)
{
    return given->outputs[i].type ? &given->outputs[i] : NULL;
}

static gpc_segments rows_of(const operands *given)
{
    return (gpc_segments){.row_length = (uint64_t)given->settings[0]};
}

static gpc_status explained(gpc_status status, bool applies, const char *cause, operands *given)
{
    if (applies)
        given->cause = cause;
    return status;
}

static gpc_status with_offsets(gpc_status status, const gpc_segments *segments, operands *given)
{
    return explained(status, status == GPC_ERR_ARGUMENT && segments->offsets,
                     "the offsets must start at 0, never fall, and end at the column's length",
                     given);
}

static gpc_status sort(const gpc_context *context, operands *given)
{
    const size_t keys = given->output_count - 1;
    const gpc_segments segments = {rows_of(given).row_length, input(given, keys)};
    if (keys > given->input_count)
        return GPC_ERR_ARGUMENT;
    return with_offsets(gpc_sort_columns(context, given->inputs, keys, &segments, given->outputs,
                                         output(given, keys)),
                        &segments, given);
}

static gpc_status sort_pairs(const gpc_context *context, operands *given)
{
    const size_t keys = given->output_count - 1;
    const gpc_segments segments = {.offsets = input(given, keys + 1)};
    if (keys >= given->input_count)
        return GPC_ERR_ARGUMENT;
    return with_offsets(gpc_sort_by_key(context, given->inputs, keys, &segments, input(given, keys),
                                        given->outputs, output(given, keys)),
                        &segments, given);
}

static gpc_status search(const gpc_context *context, operands *given)
{
    const gpc_column *index = input(given, 2);
    return gpc_search_column(context, input(given, 0), index ? index->data : NULL, input(given, 1),
                             given->settings[0] ? GPC_UPPER_BOUND : GPC_LOWER_BOUND,
                             output(given, 0));
}

/* Shares that come as a column are brought to the host, for which this waits. */
static gpc_status with_shares(const gpc_context *context, operands *given,
                              gpc_status (*run)(const gpc_context *, const operands *))
{
    const gpc_column *column = input(given, 1);
    if (!column)
        return run(context, given);
    double *shares = calloc(column->length + 1, sizeof *shares);
    const gpc_column on_host = {.type = GPC_F64, .data = shares, .length = column->length};
    gpc_status status = shares ? gpc_cast(context, column, &on_host) : GPC_ERR_HOST_MEMORY;
    for (uint64_t i = 0; status == GPC_OK && i < column->length; i++)
        if (!(shares[i] >= 0 && shares[i] <= 1))
            status =
                explained(GPC_ERR_ARGUMENT, true, "quantiles must be in the range [0, 1]", given);
    operands fetched = *given;
    fetched.shares = shares;
    fetched.share_count = column->length;
    if (status == GPC_OK)
        status = run(context, &fetched);
    free(shares);
    return status;
}

static gpc_status quantiles_at(const gpc_context *context, const operands *given)
{
    const gpc_segments rows = rows_of(given);
    return gpc_quantiles(context, input(given, 0), &rows, given->shares, given->share_count,
                         (gpc_quantile_method)given->settings[1],
                         (gpc_nan_policy)given->settings[2], output(given, 0));
}

static gpc_status quantiles(const gpc_context *context, operands *given)
{
    return with_shares(context, given, quantiles_at);
}

static gpc_status rolling_quantile_at(const gpc_context *context, const operands *given)
{
    if (given->share_count != 1)
        return GPC_ERR_ARGUMENT;
    return gpc_rolling_quantile(context, input(given, 0), (uint64_t)given->settings[0],
                                (uint64_t)given->settings[2], given->shares[0],
                                (gpc_quantile_method)given->settings[1], output(given, 0));
}

static gpc_status rolling_quantile(const gpc_context *context, operands *given)
{
    return with_shares(context, given, rolling_quantile_at);
}

static gpc_status top_k(const gpc_context *context, operands *given)
{
    const gpc_segments rows = rows_of(given);
    return gpc_select_top(context, input(given, 0), &rows, (uint64_t)given->settings[1],
                          output(given, 0), output(given, 1));
}

static gpc_status kth(const gpc_context *context, operands *given)
{
    const gpc_segments rows = rows_of(given);
    return gpc_select_kth(context, input(given, 0), &rows, (uint64_t)given->settings[1],
                          output(given, 0), output(given, 1));
}

static gpc_status ranks(const gpc_context *context, operands *given)
{
    const gpc_segments rows = rows_of(given);
    return gpc_ranks(context, input(given, 0), &rows, (gpc_rank_method)given->settings[1],
                     (gpc_nan_policy)given->settings[2], output(given, 0));
}

static gpc_status cast(const gpc_context *context, operands *given)
{
    return gpc_cast(context, input(given, 0), output(given, 0));
}

static gpc_status isin(const gpc_context *context, operands *given)
{
    return gpc_isin(context, input(given, 0), input(given, 1), output(given, 0));
}

/* A merge waits only to check, and an as-of join only to be faster. In a graph they go without. */
static gpc_status waiting_if_allowed(const gpc_context *context, const operands *given,
                                     gpc_status (*run)(const gpc_context *, const operands *,
                                                       unsigned flags))
{
    const gpc_status status = run(context, given, 0);
    return status == GPC_ERR_CAPTURE ? run(context, given, GPC_NEVER_WAIT) : status;
}

static gpc_status merge_with(const gpc_context *context, const operands *given, unsigned flags)
{
    return gpc_merge(context, input(given, 0), input(given, 1), flags, output(given, 0),
                     output(given, 1));
}

static gpc_status merge(const gpc_context *context, operands *given)
{
    const gpc_status status = waiting_if_allowed(context, given, merge_with);
    return explained(status, status == GPC_ERR_FORMAT,
                     "merge needs sorted arrays, and one is out of order", given);
}

static gpc_status join_asof_with(const gpc_context *context, const operands *given, unsigned flags)
{
    const size_t half = given->input_count / 2;
    int64_t bits = given->settings[3];
    const gpc_column tolerance = {.type = (gpc_type)given->settings[2], .data = &bits, .length = 1};
    const gpc_asof_rule rule = {(gpc_asof_direction)given->settings[0], given->settings[1] != 0,
                                tolerance.type ? &tolerance : NULL};
    return gpc_join_asof(context, given->inputs, given->inputs + half, half - 1, &rule, flags,
                         output(given, 0));
}

static gpc_status join_asof(const gpc_context *context, operands *given)
{
    return waiting_if_allowed(context, given, join_asof_with);
}

static gpc_status match_keys(const gpc_context *context, unsigned flags, operands *given)
{
    const size_t half = given->input_count / 2;
    return gpc_join(context, given->inputs, given->inputs + half, half,
                    flags & KEEPS_LEFT ? GPC_JOIN_LEFT : GPC_JOIN_INNER, flags & GPC_NEVER_WAIT,
                    &given->of.matches);
}

static gpc_status match_intervals(const gpc_context *context, unsigned flags, operands *given)
{
    const size_t half = given->input_count / 2;
    if (half < 2)
        return GPC_ERR_ARGUMENT;
    const gpc_status status = gpc_join_overlaps(context, given->inputs, given->inputs + half,
                                                half - 2, flags, &given->of.matches);
    return explained(status, status == GPC_ERR_FORMAT, "an interval ends before it starts", given);
}

static gpc_status pairs(const gpc_context *context, operands *given)
{
    return gpc_matches_rows(context, given->of.matches, output(given, 0), output(given, 1));
}

static gpc_status group(const gpc_context *context, unsigned flags, operands *given)
{
    return gpc_groups_create(context, given->inputs, given->input_count, flags, &given->of.groups);
}

static gpc_status unique(const gpc_context *context, operands *given)
{
    const gpc_unique_outputs outputs = {.first_rows = output(given, 0),
                                        .inverse = output(given, 1),
                                        .counts = output(given, 2),
                                        .keys =
                                            given->output_count > 3 ? given->outputs + 3 : NULL};
    if (outputs.keys && given->output_count - 3 != given->of.key_count)
        return GPC_ERR_ARGUMENT;
    return gpc_groups_unique(context, given->of.groups, &outputs);
}

static gpc_status group_reduce(const gpc_context *context, operands *given)
{
    return gpc_groups_reduce(context, given->of.groups, input(given, 0),
                             (gpc_reduction)given->settings[0], output(given, 0));
}

static gpc_status group_quantiles_at(const gpc_context *context, const operands *given)
{
    return gpc_groups_quantiles(context, given->of.groups, input(given, 0), given->shares,
                                given->share_count, (gpc_quantile_method)given->settings[1],
                                output(given, 0));
}

static gpc_status group_quantiles(const gpc_context *context, operands *given)
{
    return with_shares(context, given, group_quantiles_at);
}

static gpc_status group_ranks(const gpc_context *context, operands *given)
{
    return gpc_groups_ranks(context, given->of.groups, input(given, 0),
                            (gpc_rank_method)given->settings[0], output(given, 0));
}

static gpc_status group_top_k(const gpc_context *context, operands *given)
{
    return gpc_groups_top(context, given->of.groups, input(given, 0), (uint64_t)given->settings[0],
                          output(given, 0), output(given, 1));
}

static const operation operations[] = {
    {"search", 2, 1, search, NULL},
    {"sort", 1, 2, sort, NULL},
    {"sort_pairs", 2, 2, sort_pairs, NULL},
    {"top_k", 1, 2, top_k, NULL},
    {"kth", 1, 2, kth, NULL},
    {"quantiles", 1, 1, quantiles, NULL},
    {"rolling_quantile", 1, 1, rolling_quantile, NULL},
    {"ranks", 1, 1, ranks, NULL},
    {"cast", 1, 1, cast, NULL},
    {"isin", 2, 1, isin, NULL},
    {"merge", 2, 2, merge, NULL},
    {"join_asof", 2, 1, join_asof, NULL},
    {"join", 0, 2, pairs, match_keys},
    {"join_overlaps", 0, 2, pairs, match_intervals},
    {"unique", 0, 3, unique, group},
    {"group_reduce", 1, 1, group_reduce, group},
    {"group_quantiles", 1, 1, group_quantiles, group},
    {"group_ranks", 1, 1, group_ranks, group},
    {"group_top_k", 1, 2, group_top_k, group},
};

const operation *operation_named(const char *name, size_t length)
{
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strlen(operations[i].name) == length && memcmp(operations[i].name, name, length) == 0)
            return &operations[i];
    return NULL;
}

gpc_status prepare_operation(const gpc_context *context, const operation *which, unsigned flags,
                             operands *given)
{
    given->of.key_count = given->input_count;
    return which->prepare ? which->prepare(context, flags, given) : GPC_OK;
}

gpc_status run_operation(const gpc_context *context, const operation *which, operands *given)
{
    if (given->input_count < which->least_inputs || given->output_count < which->least_outputs)
        return GPC_ERR_ARGUMENT;
    return which->run(context, given);
}

void destroy_prepared(const gpc_context *context, prepared made)
{
    gpc_groups_destroy(context, made.groups);
    gpc_matches_destroy(context, made.matches);
}
