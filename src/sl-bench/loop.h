/* One source for a loop on either device. For a function
 *     GPCI_INLINE void item(const job_type *job, uint64_t index)
 * DEFINE_LOOP(item, job_type) defines item_loop(&job, over), which calls it for every index, on
 * host threads or in a kernel. The header that says so is included by its engine and by kernels.cu.
 */
#ifndef SL_BENCH_LOOP_H
#define SL_BENCH_LOOP_H

#include "config.h"

#include "common/bench.h"

#include <gpucore/detail/atomics.h>

typedef struct loop_range {
    const bench *run;
    uint64_t count;
    launch_shape launch; /* on a GPU; zeros give each index a thread */
    bool serial;         /* one thread takes every index */
} loop_range;

enum {
    LOOP_BLOCK_THREADS = 256,
    LOOP_MAX_BLOCK_THREADS = 1024, /* --launch may ask for any block that CUDA allows */
    LOOP_HOST_GRAIN = 256
};

/* Adds 1 to a counter that every thread shares, and returns what it was. */
GPCI_INLINE uint64_t loop_take_ticket(uint64_t *counter)
{
#ifdef __CUDA_ARCH__
    /* In this spelling the compiler makes one addition for the whole warp. */
    return atomicAdd(reinterpret_cast<unsigned long long *>(counter), 1ULL);
#else
    return GPCI_FETCH_ADD(counter, 1, RELAXED);
#endif
}

#ifdef __CUDACC__

template <class Job, void (*Item)(const Job *, uint64_t)>
static __global__ __launch_bounds__(LOOP_MAX_BLOCK_THREADS) void loop_kernel(const Job job,
                                                                             uint64_t count)
{
    uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
    for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads)
        Item(&job, i);
}

template <class Job, void (*Item)(const Job *, uint64_t)>
static void loop_launch(const Job *job, loop_range over)
{
    launch_shape shape = over.serial ? launch_shape{1, 1} : over.launch;
    if (shape.blocks == 0)
        shape = {static_cast<unsigned>(
                     gpci_min(gpci_divide_up(over.count, LOOP_BLOCK_THREADS), INT32_MAX)),
                 LOOP_BLOCK_THREADS};
    loop_kernel<Job, Item><<<shape.blocks, shape.threads, 0, over.run->stream>>>(*job, over.count);
    device_require_cuda(cudaGetLastError(), "launch a kernel");
}

#define DEFINE_LOOP(item, job_type)                                     \
    extern "C" void item##_on_gpu(const job_type *job, loop_range over) \
    {                                                                   \
        loop_launch<job_type, item>(job, over);                         \
    }

#else

#if HAVE_CUDA
#define ON_GPU(call) call
#else
#define ON_GPU(call) (void)0
#endif

#define DEFINE_LOOP(item, job_type)                                                         \
    void item##_on_gpu(const job_type *job, loop_range over);                               \
    static void item##_on_cpu(void *context, uint64_t begin, uint64_t end, unsigned worker) \
    {                                                                                       \
        (void)worker;                                                                       \
        const job_type job = *(const job_type *)context;                                    \
        for (uint64_t i = begin; i < end; i++)                                              \
            item(&job, i);                                                                  \
    }                                                                                       \
    static inline void item##_loop(const job_type *job, loop_range over)                    \
    {                                                                                       \
        if (!over.run->gpu)                                                                 \
            gpc_parallel_for(over.run->device, over.count,                                  \
                             over.serial ? over.count : LOOP_HOST_GRAIN, item##_on_cpu,     \
                             (void *)job);                                                  \
        else if (over.count)                                                                \
            ON_GPU(item##_on_gpu(job, over));                                               \
    }

#endif

#endif
