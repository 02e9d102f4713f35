#include "search/index.h"

gpc_status gpci_index_build(gpci_handle *handle, const gpci_index *index)
{
    return gpci_build_index_loop(handle, index, gpci_index_items(index), NULL);
}
