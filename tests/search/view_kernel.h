#ifndef TESTS_SEARCH_VIEW_KERNEL_H
#define TESTS_SEARCH_VIEW_KERNEL_H

#include <gpucore/search_view.h>

GPC_BEGIN_DECLS

/* A kernel writes the bound of each key, which has 4 or 8 bytes. Returns CUDA's error. */
int search_in_kernel(gpc_search_view view, const void *keys, size_t key_bytes, uint64_t count,
                     gpc_bound bound, uint64_t *ranks);

GPC_END_DECLS

#endif
