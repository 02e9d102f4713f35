#include "search/index.h"

gpci_index gpci_index_shape(uint32_t last, unsigned most_depth)
{
    gpci_index index = {.stride = {1}, .last_child = {last}};
    do {
        const unsigned level = ++index.levels;
        index.stride[level] = index.stride[level - 1] * GPCI_INDEX_FAN;
        index.last_child[level] = index.last_child[level - 1] / GPCI_INDEX_FAN;
        index.first_node[level] = index.first_node[level - 1] + index.last_child[level] + 1;
    } while (index.last_child[index.levels] >> most_depth && index.levels < GPCI_INDEX_MAX_LEVELS);
    while (index.last_child[index.levels] >> index.depth)
        index.depth++;
    return index;
}

gpc_status gpci_index_build(gpci_handle *handle, const gpci_index *index)
{
    return gpci_build_index_loop(handle, index, gpci_index_items(index), NULL);
}
