/* What gpu.cu, pass/pass_gpu.cu and write/crew_gpu.cu share. */
#ifndef GPCI_SKIPLIST_GPU_CUH
#define GPCI_SKIPLIST_GPU_CUH

#include "core/block_sum.cuh"
#include "core/mailbox.cuh"
#include "skiplist/items.h"

#define GPCI_SL_DECLARE(name, type)             \
    GPCI_SL_STEP(gpci_sl_##name##_gpu32, type); \
    GPCI_SL_STEP(gpci_sl_##name##_gpu64, type);
GPCI_SL_TUNED_STEPS(GPCI_SL_DECLARE)
#undef GPCI_SL_DECLARE
gpc_status gpci_sl_run_crew32(gpci_handle *handle, gpci_sl_writer *writer);
gpc_status gpci_sl_run_crew64(gpci_handle *handle, gpci_sl_writer *writer);

/* All measured on an H100 with 2^24 keys. */
constexpr unsigned THREADS = 128;
constexpr unsigned REPAIR_THREADS = 256;
/* Two blocks of these have the registers that a search needs. */
template <class Word> constexpr unsigned PASS_THREADS = sizeof(Word) == 4 ? 448 : 384;
/* With this share of the list's size in new keys, most segments would need a repair anyway. */
constexpr unsigned MERGE_RATIO = 10;
/* Inserts are left to a repair if their warp sends more than the first number to one leaf, or more
 * than the second to leaves that they share. */
constexpr unsigned CROWD_AT_A_LEAF = 4;
constexpr unsigned CROWD_IN_A_WARP = 24;
constexpr int SCAN_LANES = GPCI_WARP / 2;

#define KERNEL(name, type, least_blocks) KERNEL_OF(THREADS, name, type, least_blocks)
#define KERNEL_OF(threads, name, type, least_blocks)                                               \
    static __global__ __launch_bounds__(threads, gpci_resident_blocks(threads, least_blocks)) void \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci_sl_map map,                             \
                              const __grid_constant__ gpci_sl_##type type, uint64_t count)
/* Defines a tuned step, as the launch of its kernel by so many blocks. */
#define LAUNCHER(name, type, blocks, threads)                                                  \
    GPCI_SL_STEP(GPCI_W(gpci_sl_##name##_gpu), type)                                           \
    {                                                                                          \
        return gpci_launch(handle, GPCI_W(name##_kernel), blocks, threads, 0, *map, *argument, \
                           count);                                                             \
    }

/* One thread sends the host a full letter. */
static __device__ __forceinline__ void gpci_sl_post(gpci_mailbox *box, const void *letter)
{
    using word = uint64_t __attribute__((may_alias));
#pragma unroll
    for (unsigned i = 0; i < gpci_mailbox::ROOM / sizeof(word); i++)
        reinterpret_cast<word *>(box->letter)[i] = static_cast<const word *>(letter)[i];
    gpci_send_mail(box);
}

/* For blocks that stride over `count` items. */
static inline uint64_t gpci_sl_blocks(const gpci_handle *handle, uint64_t count,
                                      unsigned most_a_multiprocessor = 1 << 10)
{
    return gpci_min(count, uint64_t{most_a_multiprocessor} * handle->device->multiprocessors);
}

/* clang-format off */
#include "skiplist/pass/loads.cuh"
#include "skiplist/pass/hot.cuh"
#include "skiplist/pass/outcomes.cuh"
#define GPCI_WIDTH 32
#include "skiplist/pass/lanes.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/pass/lanes.cuh"
#undef GPCI_WIDTH
/* clang-format on */

#endif
