/* Pushes through a queue's view, in plain C: from kernels if the queue is on a GPU, and from host
 * threads if it is on the CPU. gpucore/pqueue.cuh adds a typed form. See gpc_pqueue_view(3). */
#ifndef GPUCORE_PQUEUE_VIEW_H
#define GPUCORE_PQUEUE_VIEW_H

#include <gpucore/detail/atomics.h>
#include <gpucore/detail/keycode.h>
#include <gpucore/pqueue.h>

/* The number of attempts before this one. Relaxed order is enough, since only the view's end reads
 * the items, after all threads are done. The lanes of a warp that meet here share one addition. */
GPCI_INLINE uint64_t gpci_pqueue_take_turn(uint64_t *attempts)
{
#ifdef __CUDA_ARCH__
    unsigned lanes = __match_any_sync(__activemask(), (unsigned long long)attempts);
    unsigned lower_lanes = 0;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    unsigned ahead = gpci_popcount(lanes & lower_lanes);
    uint64_t first = 0;
    if (ahead == 0)
        first = GPCI_FETCH_ADD(attempts, (uint64_t)gpci_popcount(lanes), RELAXED);
    return __shfl_sync(lanes, first, (int)gpci_lowest_bit(lanes)) + ahead;
#else
    return GPCI_FETCH_ADD(attempts, 1, RELAXED);
#endif
}

/* Pushes one item, given the bits of its key and value; those beyond their widths are ignored. Any
 * number of threads may push at once, and none waits for another. Returns GPC_ERR_FULL if the
 * view's room is used up, and GPC_ERR_VERSION if the view has another layout than this header. */
GPC_CHECKED GPCI_INLINE gpc_status gpc_pqueue_view_push_bits(gpc_pqueue_view view, uint64_t key,
                                                             uint64_t value)
{
    if (view.version != GPC_PQUEUE_VIEW_VERSION)
        return GPC_ERR_VERSION;
    uint64_t turn = gpci_pqueue_take_turn(view.attempts);
    if (turn >= view.room)
        return GPC_ERR_FULL;

    /* The room fills from its end, where it meets the queue's other items. */
    uint64_t slot = view.room - 1 - turn;
    gpci_coding coding = {view.flip_always, view.flip_negative};
    gpci_set_word(view.keys, view.key_bytes, slot,
                  view.key_bytes == 4 ? gpci_encode32(coding, (uint32_t)key)
                                      : gpci_encode64(coding, key));
    if (view.value_bytes != 0)
        gpci_set_word(view.values, view.value_bytes, slot, value);
    return GPC_OK;
}

#endif
