#include "config.h"

#include "cdf-place/kernels.h"

typedef struct grid {
    const void *job;
    launch_shape launch;
} grid;

static void plant(gpc_device *device, const probe_job *job, gpc_stream stream)
{
    (void)device, (void)stream;
    for (uint32_t node = 1; node < UINT32_C(1) << job->depth; node++)
        probe_plant_node(job, node);
}

static void probe_block(void *context, uint64_t block, uint64_t next_block, unsigned worker)
{
    (void)next_block, (void)worker;
    const grid *g = context;
    const probe_job job = *(const probe_job *)g->job;
    uint64_t threads = g->launch.threads;
    for (uint64_t row = job.begin + block * threads; row < job.end;
         row += g->launch.blocks * threads)
        for (uint64_t i = row; i < gpci_min(row + threads, job.end); i++)
            probe_key(&job, job.view, job.tree, i);
}

static void probe(gpc_device *device, const probe_job *job, launch_shape launch, gpc_stream stream)
{
    (void)stream;
    gpc_parallel_for(device, launch.blocks, 1, probe_block, &(grid){job, launch});
}

static void log2_block(void *context, uint64_t block, uint64_t next_block, unsigned worker)
{
    (void)next_block, (void)worker;
    const grid *g = context;
    const log2_job job = *(const log2_job *)g->job;
    uint64_t threads = g->launch.threads;
    for (uint64_t thread = 0; thread < threads; thread++)
        log2_count(&job, block * threads + thread, g->launch.blocks * threads);
}

static void count_logarithms(gpc_device *device, const log2_job *job, launch_shape launch,
                             gpc_stream stream)
{
    (void)stream;
    gpc_parallel_for(device, launch.blocks, 1, log2_block, &(grid){job, launch});
}

const kernels *kernels_for(bool gpu)
{
    static const kernels cpu = {plant, probe, count_logarithms};
#if HAVE_CUDA
    if (gpu)
        return gpu_kernels();
#endif
    (void)gpu;
    return &cpu;
}
