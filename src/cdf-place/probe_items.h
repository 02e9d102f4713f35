/* The probe engine's work for one key. */
#ifndef CDF_PLACE_PROBE_ITEMS_H
#define CDF_PLACE_PROBE_ITEMS_H

#include "common/loop.h"

#include <gpucore/cdf_view.h>
#include <gpucore/slots.h>

/* Every pointer is one that the device can use. */
typedef struct probe_job {
    gpc_cdf_view view;
    uint64_t *tree; /* the knots in Eytzinger order, from node 1; NULL for a binary search */
    unsigned depth; /* its levels */
    gpc_key_type type;
    size_t key_bytes;
    size_t value_bytes;
    const void *keys;
    const void *values;
    uint64_t begin; /* of the batch */
    uint64_t range;
    gpc_slots claims;
    void *table_keys;
    void *table_values;
    uint64_t *homes; /* for each key: its predicted offset, and its slot or GPC_NO_SLOT */
    uint64_t *slots;
} probe_job;

/* The tree is complete: the nodes that no knot fills lie above every key. */
PORTABLE void probe_plant_node(const probe_job *job, uint64_t item)
{
    uint32_t node = (uint32_t)item + 1;
    unsigned level = floor_log2(node);
    uint32_t index = ((2 * (node - (UINT32_C(1) << level)) + 1) << (job->depth - 1 - level)) - 1;
    job->tree[node] = index < gpc_cdf_view_knot_count(job->view)
                          ? gpc_cdf_view_knot(job->view, index)
                          : UINT64_MAX;
}

PORTABLE uint32_t probe_descend(const uint64_t *tree, unsigned depth, uint64_t code)
{
    uint32_t node = 1;
    for (unsigned level = 0; level < depth; level++)
        node = 2 * node + (tree[node] < code);
    return node - (UINT32_C(1) << depth);
}

PORTABLE void probe_key(const probe_job *job, uint64_t item)
{
    uint64_t index = job->begin + item;
    uint64_t key = word_at(job->keys, job->key_bytes, index);
    uint64_t code = gpc_key_encode(job->type, key);
    uint32_t below = job->tree ? probe_descend(job->tree, job->depth, code)
                               : gpc_cdf_view_knots_below(job->view, code);
    uint64_t home = gpc_cdf_view_interpolate(job->view, below, code, job->range);
    uint64_t slot = gpc_slots_claim(&job->claims, home);
    job->homes[index] = home;
    job->slots[index] = slot;
    if (slot == GPC_NO_SLOT)
        return;
    set_word(job->table_keys, job->key_bytes, slot, key);
    if (job->value_bytes)
        set_word(job->table_values, job->value_bytes, slot,
                 word_at(job->values, job->value_bytes, index));
}

DEFINE_LOOP(probe_plant_node, probe_job)
DEFINE_LOOP(probe_key, probe_job)

#endif
