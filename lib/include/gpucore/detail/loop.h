/* A plain loop on either back end, over a function
 *     void item(const job_type *job, uint64_t index)
 * The libraries and the programs each launch it in their own way. */
#ifndef GPUCORE_DETAIL_LOOP_H
#define GPUCORE_DETAIL_LOOP_H

#include <gpucore/detail/portable.h>

#ifdef __CUDACC__

/* Indices stay below *live too, if that is given. A `MostThreads` of 0 bounds no block. */
template <class Job, void (*Item)(const Job *, uint64_t), unsigned MostThreads = 0>
static __global__
__launch_bounds__(MostThreads) void gpci_loop_kernel(const __grid_constant__ Job job,
                                                     uint64_t count, const uint64_t *live)
{
    const uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
    count = gpci_live_count(count, live);
    for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads)
        Item(&job, i);
}

#endif

enum { GPCI_LOOP_GRAIN = 1 << 13 };

/* Defines item_piece, which gpc_parallel_for calls with the job. */
#define GPCI_DEFINE_PIECE(item, job_type)                                                         \
    static inline void item##_piece(void *context, uint64_t begin, uint64_t end, unsigned worker) \
    {                                                                                             \
        (void)worker;                                                                             \
        const job_type job = *(const job_type *)context;                                          \
        for (uint64_t i = begin; i < end; i++)                                                    \
            item(&job, i);                                                                        \
    }

#endif
