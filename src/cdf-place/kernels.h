/* The per-key code of the two experiments, the probe engine and --log2, for the CPU and the GPU. */
#ifndef CDF_PLACE_KERNELS_H
#define CDF_PLACE_KERNELS_H

#include "common/options.h"

#include <gpucore/detail/cdf_curve.h>
#include <gpucore/detail/slots.h>

GPC_BEGIN_DECLS

/* Every pointer is one that the device can use. */
typedef struct probe_job {
    gpc_cdf_view view;
    uint64_t *tree; /* the knots in Eytzinger order, from node 1; NULL for a binary search */
    unsigned depth; /* its levels */
    size_t key_bytes;
    size_t value_bytes;
    const void *keys;
    const void *values;
    uint64_t begin; /* the batch */
    uint64_t end;
    uint64_t range;
    gpci_slots claims;
    void *table_keys;
    void *table_values;
    uint64_t *homes; /* for each key: its predicted offset, and its slot or GPCI_NO_SLOT */
    uint64_t *slots;
} probe_job;

/* The tree is complete: the nodes that no knot fills lie above every key. */
GPCI_INLINE void probe_plant_node(const probe_job *job, uint32_t node)
{
    unsigned level = gpci_log2(node);
    uint32_t index = ((2 * (node - (UINT32_C(1) << level)) + 1) << (job->depth - 1 - level)) - 1;
    job->tree[node] = index < job->view.count ? job->view.knots[index] : UINT64_MAX;
}

GPCI_INLINE uint32_t probe_descend(const uint64_t *tree, unsigned depth, uint64_t code)
{
    uint32_t node = 1;
    for (unsigned level = 0; level < depth; level++)
        node = 2 * node + (tree[node] < code);
    return node - (UINT32_C(1) << depth);
}

/* `view` and `tree` are the job's, or nearer copies of them. */
GPCI_INLINE void probe_key(const probe_job *job, gpc_cdf_view view, const uint64_t *tree,
                           uint64_t index)
{
    uint64_t key = gpci_word_at(job->keys, job->key_bytes, index);
    uint64_t code = gpci_encode(view.type, key);
    uint32_t below = job->tree ? probe_descend(tree, job->depth, code)
                               : gpci_knots_below(view.knots, view.count, code);
    uint64_t home = gpci_cdf_offset(gpci_cdf_between(view, below, code), job->range);
    uint64_t slot = gpci_slot_claim(&job->claims, home);
    job->homes[index] = home;
    job->slots[index] = slot;
    if (slot == GPCI_NO_SLOT)
        return;
    gpci_set_word(job->table_keys, job->key_bytes, slot, key);
    if (job->value_bytes)
        gpci_set_word(job->table_values, job->value_bytes, slot,
                      gpci_word_at(job->values, job->value_bytes, index));
}

typedef enum log2_method { LOG2_CLZ, LOG2_FLOAT, LOG2_DOUBLE, LOG2_METHODS } log2_method;

/* A method that rounds up may give 64. */
enum { LOG2_RESULTS = 65 };

GPCI_INLINE unsigned log2_by(log2_method method, uint64_t x)
{
    if (method == LOG2_CLZ)
        return gpci_log2(x);
    if (method == LOG2_DOUBLE)
        return (unsigned)log2((double)x);
    float real = (float)x;
    uint32_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return (bits >> (FLT_MANT_DIG - 1)) - (FLT_MAX_EXP - 1);
}

/* The histogram of a method's results on the arguments [begin, end). */
typedef struct log2_job {
    log2_method method;
    uint64_t begin;
    uint64_t end;
    uint64_t *histogram;
} log2_job;

/* Equal results in a row are added at once, so that the time is that of the logarithms. */
GPCI_INLINE void log2_count_by(log2_method method, const log2_job *job, uint64_t first,
                               uint64_t step)
{
    unsigned latest = 0;
    uint64_t streak = 0;
    for (uint64_t offset = first; offset < job->end - job->begin; offset += step, streak++) {
        unsigned result = log2_by(method, job->begin + offset);
        if (result == latest)
            continue;
        if (streak > 0)
            GPCI_FETCH_ADD(&job->histogram[latest], streak, RELAXED);
        latest = result;
        streak = 0;
    }
    if (streak > 0)
        GPCI_FETCH_ADD(&job->histogram[latest], streak, RELAXED);
}

/* One thread's share: every `step`th argument. Each method gets a loop of its own. */
GPCI_INLINE void log2_count(const log2_job *job, uint64_t first, uint64_t step)
{
    if (job->method == LOG2_CLZ)
        log2_count_by(LOG2_CLZ, job, first, step);
    else if (job->method == LOG2_FLOAT)
        log2_count_by(LOG2_FLOAT, job, first, step);
    else
        log2_count_by(LOG2_DOUBLE, job, first, step);
}

/* How a back end runs them. On the CPU, a host thread runs a whole block. */
typedef struct kernels {
    void (*plant)(gpc_device *device, const probe_job *job, gpc_stream stream);
    void (*probe)(gpc_device *device, const probe_job *job, launch_shape launch, gpc_stream stream);
    void (*log2)(gpc_device *device, const log2_job *job, launch_shape launch, gpc_stream stream);
} kernels;

const kernels *kernels_for(bool gpu);
const kernels *gpu_kernels(void);

GPC_END_DECLS

#endif
