/* Building the index of gpucore/detail/search_index.h over a sorted array, and searching in
 * batches. */
#ifndef GPCI_SEARCH_INDEX_H
#define GPCI_SEARCH_INDEX_H

#include "core/loop.h"

#include <gpucore/search_view.h>

GPC_BEGIN_DECLS

/* Every pointer is one that the device can use. */
typedef struct gpci_search_batch {
    gpc_search_view view;
    const void *keys;
    uint64_t count;
    gpc_bound bound;
    unsigned rank_bytes;
    void *ranks;
} gpci_search_batch;

void gpci_search_cpu(gpc_device *device, const gpci_search_batch *batch);
gpc_status gpci_search_gpu(gpci_handle *handle, const gpci_search_batch *batch);

GPC_END_DECLS

GPCI_INLINE void gpci_scale_node(const gpc_search_view *view, uint32_t number)
{
    const gpci_index *index = &view->index;
    unsigned level = 0;
    while (number >= index->first_node[level + 1])
        level++;
    const uint64_t first = (uint64_t)(number - index->first_node[level]) * GPCI_INDEX_FAN;
    uint64_t bounds[GPCI_INDEX_FAN - 1];
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_INDEX_FAN - 1; i++)
        bounds[i] =
            gpci_search_bound(view, view->key_bytes, (first + i + 1) * index->stride[level]);
    const unsigned bits = gpci_log2((bounds[GPCI_INDEX_FAN - 2] - bounds[0]) | 1) + 1;
    gpci_index_node node = {
        bounds[0], (uint16_t)(gpci_max(bits, GPCI_INDEX_CODE_BITS) - GPCI_INDEX_CODE_BITS), {0}};
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_INDEX_FAN - 1; i++)
        node.codes[i] = (uint16_t)((bounds[i] - node.base) >> node.shift);
    index->nodes[number] = node;
}

/* The knots come first, and then the nodes. */
GPCI_INLINE void gpci_build_index(const gpc_search_view *view, uint64_t item)
{
    const gpci_index *index = &view->index;
    if (item >> index->depth)
        gpci_scale_node(view, (uint32_t)item - (UINT32_C(1) << index->depth));
    else if (item > 0)
        index->knots[gpci_tree_node((uint32_t)item, index->depth)] =
            gpci_search_bound(view, view->key_bytes, item * index->stride[index->levels]);
    else
        index->knots[0] = 0;
}

GPCI_DEFINE_LOOP(gpci_build_index, gpc_search_view)

#endif
