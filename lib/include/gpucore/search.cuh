/* Bounds of one key, from any thread of a kernel. See gpc_searcher(3).
 *
 * The view comes from gpc_searcher_view_begin, and `Key` is the C type of the searcher's keys. */
#ifndef GPUCORE_SEARCH_CUH
#define GPUCORE_SEARCH_CUH

#include <gpucore/search_view.h>
#include <string.h>

template <class Key>
__device__ inline uint64_t gpc_search_view_bound(const gpc_search_view &view, Key key,
                                                 gpc_bound bound)
{
    static_assert(sizeof key == 4 || sizeof key == 8, "a key has 4 or 8 bytes");
    uint64_t bits = 0;
    memcpy(&bits, &key, sizeof key);
    return gpc_search_view_bound_bits(&view, bits, bound);
}

#endif
