/* The GPU's side of the engines: each header's loops, and the selection and scans of `array`. */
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

/* Each thread searches for its own scan; then the warp copies one scan after another. */
template <class Word> static __global__ void scan_by_warps(const __grid_constant__ array_job job)
{
    constexpr int LANES = 32;
    constexpr unsigned ALL_LANES = 0xffffffffU;
    const gpc_skiplist_batch &arrays = job.batch.arrays;
    const uint64_t index = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    uint64_t place = 0, start = 0, count = 0;
    if (index < arrays.count) {
        place = array_lower_bound(&job.array, code_at(job.array.form, arrays.keys, index));
        start = arrays.scan_offsets[index];
        count = min_of(arrays.scan_offsets[index + 1] - start, job.array.size - place);
        arrays.scan_counts[index] = count;
    }
#pragma unroll 8
    for (int lane = 0; lane < LANES; lane++) {
        const uint64_t from = __shfl_sync(ALL_LANES, place, lane);
        const uint64_t to = __shfl_sync(ALL_LANES, start, lane);
        const uint64_t pairs = __shfl_sync(ALL_LANES, count, lane);
        for (uint64_t i = threadIdx.x % LANES; i < pairs; i += LANES) {
            const Word key = __ldg(static_cast<const Word *>(job.array.keys) + from + i);
            const Word value = __ldg(static_cast<const Word *>(job.array.values) + from + i);
            static_cast<Word *>(arrays.scan_keys)[to + i] = key;
            static_cast<Word *>(arrays.scan_values)[to + i] = value;
        }
    }
}

void array_scan_on_gpu(const bench *run, const array_job *job)
{
    auto *kernel = job->array.form.width == sizeof(uint32_t) ? scan_by_warps<uint32_t>
                                                             : scan_by_warps<uint64_t>;
    const auto blocks = static_cast<unsigned>(job->batch.arrays.count / LOOP_BLOCK_THREADS + 1);
    kernel<<<blocks, LOOP_BLOCK_THREADS, 0, run->stream>>>(*job);
    device_require_cuda(cudaGetLastError(), "scan the array");
}
