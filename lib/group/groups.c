/* The life of a gpc_groups. */
#include "group/groups.h"
#include "group/kept.h"
#include "group/sorting.h"
#include "sort/strings.h"

#include <gpucore/sort.h>

gpc_status gpci_input_values(gpci_call *call, const gpc_groups *groups, const gpc_column *given,
                             gpci_column *values)
{
    if (!gpci_groups_serve(call, groups, true) || !given || given->length != groups->rows)
        return GPC_ERR_ARGUMENT;
    return gpci_input_keys(call, given, values);
}

/* A GPU would be idle while the caller learns the count and makes room, which takes about as long
 * as scattering a million rows. With far fewer, the host's launch would cost more than that hides.
 */
static bool makes_inverse_ahead(const gpc_groups *groups)
{
    enum { LEAST_ROWS = 1 << 19 };
    return groups->device->kind == GPC_DEVICE_GPU && groups->flags & GPC_WITH_INVERSE &&
           groups->order && groups->rows >= LEAST_ROWS && groups->rows < GPCI_LEAST_SPLIT_ROWS;
}

/* `keys` has room for the checked columns. */
static gpc_status find_groups(gpci_call *call, const gpc_column *given, gpci_column *keys,
                              gpc_groups *groups)
{
    const bool may_wait = !(groups->flags & GPC_NEVER_WAIT);
    for (size_t c = 0; c < groups->key_count; c++)
        GPCI_TRY(gpci_input_any_keys(call, &given[c], &keys[c]));
    if (may_wait && groups->key_count == 1)
        GPCI_TRY(gpci_hash_groups(call, keys, groups));
    if (!groups->numbers)
        GPCI_TRY(gpci_sort_rows(call, keys, groups->key_count, groups->keys,
                                groups->flags & GPC_KEYS_ONLY ? NULL : &groups->order));
    groups->most = groups->keys->length;
    const bool counts = may_wait && !groups->numbers;
    const bool is_ahead = counts && makes_inverse_ahead(groups);
    GPCI_TRY(gpci_find_runs(call, groups->keys, groups->key_count, &groups->runs,
                            counts && !is_ahead ? &groups->most : NULL));
    if (is_ahead) {
        groups->inverse = gpci_scratch(call, groups->rows, sizeof *groups->inverse);
        GPCI_TRY(call->status);
        GPCI_TRY(GPCI_ON_GPU(gpci_count_and_number_gpu(&call->handle, &groups->runs, groups->order,
                                                       groups->inverse, &groups->most)));
    }
    gpci_keep_scratch(call, groups->inverse, &groups->memory);
    gpci_keep_scratch(call, groups->numbers, &groups->memory);
    gpci_keep_scratch(call, groups->order, &groups->memory);
    gpci_keep_scratch(call, groups->runs.before_tile, &groups->memory);
    for (size_t c = 0; c < groups->key_count; c++)
        gpci_keep_scratch(call, groups->keys[c].data, &groups->memory);
    return GPC_OK;
}

static gpc_status create(gpci_call *call, const gpc_column *keys, size_t key_count, unsigned flags,
                         gpc_groups **made)
{
    gpc_device *device = call->handle.device;
    if (!keys || key_count == 0 ||
        flags & ~(unsigned)(GPC_NEVER_WAIT | GPC_KEYS_ONLY | GPC_WITH_INVERSE))
        return GPC_ERR_ARGUMENT;
    for (size_t c = 1; c < key_count; c++)
        if (keys[c].length != keys->length)
            return GPC_ERR_ARGUMENT;
    if (keys->length > GPC_SORT_MAX_BATCH)
        return GPC_ERR_LIMIT;
    if (call->handle.capturing && !(flags & GPC_NEVER_WAIT))
        return GPC_ERR_CAPTURE;
    gpc_groups *groups =
        gpci_host_allocate(device, sizeof *groups + 2 * key_count * sizeof *groups->keys);
    if (!groups)
        return GPC_ERR_HOST_MEMORY;
    *made = groups;
    groups->device = device;
    groups->flags = flags;
    groups->rows = keys->length;
    groups->key_count = key_count;
    return find_groups(call, keys, groups->keys + key_count, groups);
}

gpc_status gpc_groups_create(const gpc_context *context, const gpc_column *keys, size_t key_count,
                             unsigned flags, gpc_groups **groups)
{
    GPCI_RANGE;
    gpci_call call;
    if (!groups)
        return GPC_ERR_ARGUMENT;
    *groups = NULL;
    GPCI_TRY(gpci_call_begin(&call, context));
    const gpc_status status = gpci_call_end(&call, create(&call, keys, key_count, flags, groups));
    if (status != GPC_OK) {
        gpc_groups_destroy(context, *groups);
        *groups = NULL;
    }
    return status;
}

void gpc_groups_destroy(const gpc_context *context, gpc_groups *groups)
{
    if (groups)
        gpci_destroy_kept(context, groups, &groups->memory);
}

static gpc_status count_groups(gpci_call *call, const gpc_groups *groups, uint64_t *count)
{
    if (!gpci_groups_serve(call, groups, false))
        return GPC_ERR_ARGUMENT;
    return gpci_report_count(call, groups->runs.count,
                             groups->flags & GPC_NEVER_WAIT ? NULL : &groups->most, count);
}

gpc_status gpc_groups_count(const gpc_context *context, const gpc_groups *groups, uint64_t *count)
{
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, count_groups(&call, groups, count));
}
