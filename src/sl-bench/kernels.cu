/* The GPU's side of the engines: each header's loops, and CUB's selection for `array`. */
#include "sl-bench/array_items.h"
#include "sl-bench/classic_items.h"
#include "sl-bench/skiplist_items.h"

#include <cub/device/device_select.cuh>

template <class Word>
static cudaError_t unique(const sorted_array *from, const sorted_array *to, uint64_t *kept,
                          void *scratch, size_t &scratch_bytes, cudaStream_t stream)
{
    return cub::DeviceSelect::UniqueByKey(
        scratch, scratch_bytes, static_cast<const Word *>(from->keys),
        static_cast<const Word *>(from->values), static_cast<Word *>(to->keys),
        static_cast<Word *>(to->values), kept, from->size, stream);
}

void array_unique_on_gpu(const bench *run, const sorted_array *from, const sorted_array *to,
                         uint64_t *kept, void *scratch, size_t *scratch_bytes)
{
    auto *select = from->form.width == sizeof(uint32_t) ? unique<uint32_t> : unique<uint64_t>;
    device_require_cuda(select(from, to, kept, scratch, *scratch_bytes, run->stream),
                        "drop repeated keys");
}
