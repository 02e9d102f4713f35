/* The learned sort, as the sorter sees it. docs/cdf.md explains the method. */
#ifndef GPCI_CDF_LEARNED_H
#define GPCI_CDF_LEARNED_H

#include "cdf/model.h"

GPC_BEGIN_DECLS

enum { GPCI_SORT_KNOTS = GPCI_SMALL_SAMPLE };

/* Every pointer is one that the device can use. An output may be its input. */
typedef struct gpci_sort_job {
    gpc_key_type type;
    unsigned value_bytes;
    uint64_t count;
    const void *keys;
    const void *values;
    void *sorted_keys;
    void *sorted_values;
    const uint64_t *knots; /* GPCI_SORT_KNOTS codes in order */
    uint64_t seed;
} gpci_sort_job;

typedef struct gpci_learned_sort {
    /* The counts that it can sort on this device with these widths, and from which it is faster
     * than the radix sort. Both read only the job's type and value_bytes. */
    uint64_t (*max_count)(const gpc_device *device, const gpci_sort_job *job);
    uint64_t (*least_worthwhile)(const gpci_sort_job *job);
    /* Never less for a greater count. */
    uint64_t (*scratch_bytes)(const gpc_device *device, const gpci_sort_job *job);
    /* If it clears *sorted, the outputs hold the items in some other order. */
    gpc_status (*sort)(gpci_handle *handle, const gpci_sort_job *job, void *scratch, bool *sorted);
} gpci_learned_sort;

const gpci_learned_sort *gpci_learned_sort_cpu(void);
const gpci_learned_sort *gpci_learned_sort_gpu(void);

/* Cell `index`, from 1, starts at this code, where every `stride`th knot starts a cell. A knot that
 * repeats starts the next cell one above itself, so that a frequent key has a cell of its own. */
GPCI_INLINE uint64_t gpci_cell_start(const uint64_t *knots, size_t stride, size_t index,
                                     uint64_t max_code)
{
    uint64_t knot = knots[index * stride];
    return knot + (index > 1 && knot == knots[(index - 1) * stride] && knot != max_code);
}

/* The node, from 1, that holds element `index`, from 1, in a complete search tree of `depth` levels
 * laid out in breadth-first (Eytzinger) order. */
GPCI_INLINE uint32_t gpci_tree_node(uint32_t index, unsigned depth)
{
    return ((UINT32_C(1) << depth) + index) >> (gpci_lowest_bit(index) + 1);
}

GPC_END_DECLS

#endif
