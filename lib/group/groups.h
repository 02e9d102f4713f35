/* What a gpc_groups holds. docs/groups.md explains its two forms. */
#ifndef GPCI_GROUP_GROUPS_H
#define GPCI_GROUP_GROUPS_H

#include "group/runs.h"

#include <gpucore/group.h>

GPC_BEGIN_DECLS

struct gpc_groups {
    gpc_device *device;
    struct gpci_block *memory;
    unsigned flags;
    uint64_t rows;
    uint64_t most; /* the number of groups, or with GPC_NEVER_WAIT that of rows */
    /* Each row's group, if they were hashed. The rest is then of each group's first row alone. */
    uint16_t *numbers;
    uint32_t *order;   /* the rows, stably by their keys; may be NULL with GPC_KEYS_ONLY */
    uint32_t *inverse; /* NULL, unless it was made ahead */
    gpci_runs runs;
    size_t key_count;
    gpci_column keys[]; /* in that order */
};

/* Whether the groups are for this call's device, and if it `needs_rows` have kept those. */
static inline bool gpci_groups_serve(const gpci_call *call, const gpc_groups *groups,
                                     bool needs_rows)
{
    return groups && groups->device == call->handle.device &&
           !(needs_rows && groups->flags & GPC_KEYS_ONLY);
}

static inline gpci_column gpci_numbers_column(const gpc_groups *groups)
{
    return gpci_array_column(GPC_U16, groups->numbers, groups->rows);
}

/* Checks the groups, and a column with a value for each of their rows. */
gpc_status gpci_input_values(gpci_call *call, const gpc_groups *groups, const gpc_column *given,
                             gpci_column *values);

/* Fills in `numbers`, `order` and the one column of keys, if a hash table finds few groups. It
 * waits to learn that, if the rows are enough to try. */
gpc_status gpci_hash_groups(gpci_call *call, const gpci_column *keys, gpc_groups *groups);

/* gpc_groups_reduce on checked columns. Without values, it counts rows. */
gpc_status gpci_reduce_groups(gpci_call *call, const gpc_groups *groups, const gpci_column *values,
                              gpc_reduction reduction, const gpci_column *results);

GPC_END_DECLS

#endif
