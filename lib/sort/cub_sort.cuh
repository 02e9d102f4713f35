/* A call of CUB's radix sort. Each instantiation takes seconds to compile, so those for each width
 * of key have a file of their own. */
#ifndef GPCI_SORT_CUB_SORT_CUH
#define GPCI_SORT_CUB_SORT_CUH

#include "core/launch.cuh"
#include "sort/methods.h"

namespace gpci
{

struct CubSort {
    gpci_widths widths;
    gpc_key_type type; /* unsigned and ascending, if the count or the keys are longer than usual */
    bool descending;
    unsigned bits;
    uint64_t count;
    /* If `overwrites`, the two are CUB's double buffer, and are swapped so that the result is in
     * `from`. Otherwise it is in `to`. */
    bool overwrites;
    gpci_pairs from;
    gpci_pairs to;
};

/* With NULL scratch, they only set `bytes`. */
cudaError_t cub_sort32(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream);
cudaError_t cub_sort_floats(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream);
cudaError_t cub_sort64(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream);
cudaError_t cub_sort128(CubSort &call, void *scratch, size_t &bytes, cudaStream_t stream);

} // namespace gpci

#endif
