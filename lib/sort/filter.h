/* Lists, in order, the positions of the keys that pass a test: one pass marks them in a bitmap, the
 * counts of its blocks are summed, and the marks are expanded. */
#ifndef GPCI_SORT_FILTER_H
#define GPCI_SORT_FILTER_H

#include "sort/sort.h"

GPC_BEGIN_DECLS

enum { GPCI_FILTER_BLOCK = 1 << 13 };

/* There is always one, which writes the number that passed. */
static inline uint64_t gpci_filter_blocks(uint64_t count)
{
    return count / GPCI_FILTER_BLOCK + 1;
}

/* Every pointer is one that the device can use. */
typedef struct gpci_filtering {
    const void *keys;
    unsigned key_bytes;
    gpci_ordering order;
    uint64_t count;
    const uint64_t *live;
    /* With a sample, which is GPCI_SORT_SAMPLE codes in order, the keys up to a threshold pass; all
     * do, if those are fewer than `wanted`. Without one, a key passes if it differs from the last.
     */
    const void *sample;
    uint64_t wanted;
    uint32_t *marks;  /* a bit for each key, in whole blocks */
    uint64_t *starts; /* for each block and one more, as gpci_sum_totals has them */
    uint32_t *positions;
    uint64_t *passed;
    bool lists_ties; /* without a sample, a key passes instead if it equals a neighbour */
} gpci_filtering;

gpc_status gpci_filter_cpu(gpci_handle *handle, const gpci_filtering *job);
gpc_status gpci_filter_gpu(gpci_handle *handle, const gpci_filtering *job);

static inline gpc_status gpci_filter(gpci_handle *handle, const gpci_filtering *job)
{
    return handle->device->kind == GPC_DEVICE_GPU ? GPCI_ON_GPU(gpci_filter_gpu(handle, job))
                                                  : gpci_filter_cpu(handle, job);
}

GPC_END_DECLS

#ifdef __cplusplus

#include "core/items.h"

#include <cmath>

namespace gpci
{

template <class Key> GPCI_INLINE Key code_of(gpci_ordering order, Key key)
{
    if constexpr (sizeof key <= 8)
        return static_cast<Key>(gpci_order_code(order, sizeof key, key));
    else
        return key;
}

/* Four standard deviations beyond the sample's estimate, so that it is seldom too low. */
template <class Key> GPCI_INLINE Key threshold_of(const gpci_filtering &job, uint64_t count)
{
    const auto size = static_cast<float>(GPCI_SORT_SAMPLE);
    const float expected = static_cast<float>(job.wanted) / static_cast<float>(count) * size;
    const float rank = expected + 4 * sqrtf(expected) + 3;
    return rank < size ? static_cast<const Key *>(job.sample)[static_cast<unsigned>(rank)]
                       : ~Key{0};
}

/* Whether the threshold was too low. */
GPCI_INLINE bool all_must_pass(const gpci_filtering &job, uint64_t marked)
{
    return job.sample && marked < job.wanted;
}

} // namespace gpci

#endif

#endif
