/* What every user of gpucore/detail/search_index.h needs to make one. */
#ifndef GPCI_SEARCH_SHAPE_H
#define GPCI_SEARCH_SHAPE_H

#include "core/handle.h"

#include <gpucore/detail/search_index.h>

GPC_BEGIN_DECLS

/* Writes the knots and the nodes from the bounds. */
gpc_status gpci_index_build(gpci_handle *handle, const gpci_index *index);

GPC_END_DECLS

/* Makes it the index of places 0 to `last` with the fewest levels that leave a tree of at most
 * `most_depth`, or else the most. Its arrays stay as they are. */
GPCI_INLINE void gpci_reshape_index(gpci_index *index, uint32_t last, unsigned most_depth)
{
    uint32_t levels = 0, depth = 0, stride = 1, nodes = 0;
    for (;; levels++) {
        index->stride[levels] = stride;
        index->last_child[levels] = last;
        index->first_node[levels] = nodes;
        if (levels > 0 && (last >> most_depth == 0 || levels == GPCI_INDEX_MAX_LEVELS))
            break;
        stride *= GPCI_INDEX_FAN;
        last /= GPCI_INDEX_FAN;
        nodes += last + 1;
    }
    while (last >> depth)
        depth++;
    index->levels = levels;
    index->depth = depth;
}

static inline gpci_index gpci_index_shape(uint32_t last, unsigned most_depth)
{
    gpci_index index = {NULL, NULL, NULL, 0, 0, {0}, {0}, {0}};
    gpci_reshape_index(&index, last, most_depth);
    return index;
}

/* bounds[i] is the greatest code before child i, from 1. Those after `last` repeat its own. */
GPCI_INLINE gpci_index_node gpci_scaled_node(const uint64_t *bounds, unsigned last)
{
    const unsigned bits = gpci_log2((bounds[GPCI_INDEX_FAN - 1] - bounds[1]) | 1) + 1;
    const uint32_t shift = bits > GPCI_INDEX_CODE_BITS ? bits - GPCI_INDEX_CODE_BITS : 0;
    gpci_index_node node = {bounds[1], {shift | last << 8}};
    GPCI_UNROLL
    for (unsigned i = 1; i < GPCI_INDEX_FAN; i++)
        node.halves[i / 2] |= (uint32_t)((bounds[i] - node.base) >> shift & INT16_MAX)
                              << i % 2 * 16;
    return node;
}

GPCI_INLINE void gpci_scale_node(const gpci_index *index, uint32_t number)
{
    unsigned level = 0;
    while (number >= index->first_node[level + 1])
        level++;
    const uint64_t first = (uint64_t)(number - index->first_node[level]) * GPCI_INDEX_FAN;
    const unsigned last = (unsigned)gpci_min(index->last_child[level] - first, GPCI_INDEX_FAN - 1);
    uint64_t bounds[GPCI_INDEX_FAN];
    GPCI_UNROLL
    for (unsigned i = 1; i < GPCI_INDEX_FAN; i++)
        bounds[i] = index->bounds[(first + gpci_min(i, last)) * index->stride[level]];
    index->nodes[number] = gpci_scaled_node(bounds, last);
}

GPCI_INLINE uint64_t gpci_index_items(const gpci_index *index)
{
    return (UINT64_C(1) << index->depth) + index->first_node[index->levels];
}

/* From the bounds: first the knots, and then the nodes. */
GPCI_INLINE void gpci_build_index(const gpci_index *index, uint64_t item)
{
    if (item >> index->depth)
        gpci_scale_node(index, (uint32_t)item - (UINT32_C(1) << index->depth));
    else
        index->knots[item ? gpci_tree_node((uint32_t)item, index->depth) : 0] =
            gpci_index_bound(index, item * index->stride[index->levels]);
}

#endif
