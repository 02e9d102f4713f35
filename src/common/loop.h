/* One source for a loop on either device. For a function
 *     PORTABLE void item(const job_type *job, uint64_t index)
 * DEFINE_LOOP(item, job_type) defines item_loop(&job, over), which calls it for every index, on
 * host threads or in a kernel. The header that says so is included by C code and by the program's
 * kernels.cu. */
#ifndef COMMON_LOOP_H
#define COMMON_LOOP_H

#include "config.h"

#include "common/bench.h"
#include "common/bits.h"

#include <gpucore/detail/loop.h>

typedef struct loop_range {
    const bench *run;
    uint64_t count;
    /* The grid that strides over the indices; a host thread runs a whole block. Zeros give each
     * index a thread on a GPU, and each `grain` of them a turn of a host thread. */
    launch_shape launch;
    uint64_t grain; /* 0 is LOOP_BLOCK_THREADS */
} loop_range;

enum {
    LOOP_BLOCK_THREADS = 256,
    LOOP_MAX_BLOCK_THREADS = 1024 /* --launch may ask for any block that CUDA allows */
};

PORTABLE launch_shape loop_shape(loop_range over, unsigned threads)
{
    launch_shape enough = {(unsigned)min_of(divide_up(over.count, threads), INT32_MAX), threads};
    return over.launch.blocks ? over.launch : enough;
}

/* Adds 1 to a counter that every thread shares, and returns what it was. In this spelling the
 * compiler makes one addition for the whole warp. */
PORTABLE uint64_t loop_take_ticket(uint64_t *counter)
{
    return DEVICE_OR_HOST(atomicAdd(reinterpret_cast<unsigned long long *>(counter), 1ULL),
                          ATOMIC_FETCH(add, counter, 1, RELAXED));
}

#ifdef __CUDACC__

#define DEFINE_LOOP(item, job_type)                                                            \
    extern "C" void item##_on_gpu(const job_type *job, loop_range over)                        \
    {                                                                                          \
        const launch_shape shape = loop_shape(over, LOOP_BLOCK_THREADS);                       \
        gpci_loop_kernel<job_type, item, LOOP_MAX_BLOCK_THREADS>                               \
            <<<shape.blocks, shape.threads, 0, over.run->stream>>>(*job, over.count, nullptr); \
        device_require_cuda(cudaGetLastError(), "launch a kernel");                            \
    }

#else

#if HAVE_CUDA
#define ON_GPU(call) call
#else
#define ON_GPU(call) (void)0
#endif

typedef struct loop_grid {
    const void *job;
    uint64_t count;
    launch_shape shape;
} loop_grid;

static inline void loop_on_cpu(const void *job, loop_range over, gpc_work *block)
{
    loop_grid grid = {job, over.count,
                      loop_shape(over, over.grain ? (unsigned)over.grain : LOOP_BLOCK_THREADS)};
    gpc_parallel_for(over.run->device, grid.shape.blocks, 1, block, &grid);
}

#define DEFINE_LOOP(item, job_type)                                                                \
    void item##_on_gpu(const job_type *job, loop_range over);                                      \
    static inline void item##_block(void *context, uint64_t block, uint64_t next, unsigned worker) \
    {                                                                                              \
        (void)next, (void)worker;                                                                  \
        const loop_grid grid = *(const loop_grid *)context;                                        \
        const job_type job = *(const job_type *)grid.job;                                          \
        const uint64_t threads = grid.shape.threads;                                               \
        for (uint64_t row = block * threads; row < grid.count; row += grid.shape.blocks * threads) \
            for (uint64_t i = row, end = min_of(row + threads, grid.count); i < end; i++)          \
                item(&job, i);                                                                     \
    }                                                                                              \
    __attribute__((unused)) static inline void item##_loop(const job_type *job, loop_range over)   \
    {                                                                                              \
        if (!over.run->gpu)                                                                        \
            loop_on_cpu(job, over, item##_block);                                                  \
        else if (over.count)                                                                       \
            ON_GPU(item##_on_gpu(job, over));                                                      \
    }

#endif

#endif
