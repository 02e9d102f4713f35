#include "cdf-place/kernels.h"
#include "common/device.h"

namespace
{

constexpr unsigned MAX_THREADS = 1024;
constexpr unsigned PLANT_THREADS = 256;
/* What every card gives a block. Larger models are searched in global memory. */
constexpr size_t SHARED_BYTES = size_t{48} << 10;

__device__ uint64_t thread_index()
{
    return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ uint64_t thread_count()
{
    return uint64_t{gridDim.x} * blockDim.x;
}

__global__ void plant_tree(const __grid_constant__ probe_job job)
{
    if (thread_index() > 0 && thread_index() < 1U << job.depth)
        probe_plant_node(&job, static_cast<uint32_t>(thread_index()));
}

template <bool SHARED>
__global__ void __launch_bounds__(MAX_THREADS) probe_keys(const __grid_constant__ probe_job job)
{
    extern __shared__ uint64_t copies[];
    gpc_cdf_view view = job.view;
    const uint64_t *tree = job.tree;
    if constexpr (SHARED) {
        for (unsigned i = threadIdx.x; i < view.count; i += blockDim.x)
            copies[i] = view.knots[i];
        for (unsigned node = threadIdx.x + 1; tree && node < 1U << job.depth; node += blockDim.x)
            copies[view.count + node] = tree[node];
        __syncthreads();
        view.knots = copies;
        tree = copies + view.count;
    }
    for (uint64_t i = job.begin + thread_index(); i < job.end; i += thread_count())
        probe_key(&job, view, tree, i);
}

__global__ void __launch_bounds__(MAX_THREADS) count_results(const __grid_constant__ log2_job job)
{
    log2_count(&job, thread_index(), thread_count());
}

template <class Job>
void start(void (*kernel)(Job), launch_shape launch, size_t shared_bytes, const Job *job,
           gpc_stream stream)
{
    kernel<<<launch.blocks, launch.threads, shared_bytes, stream>>>(*job);
    device_require_cuda(cudaGetLastError(), "launch a kernel");
}

void plant(gpc_device * /* device */, const probe_job *job, gpc_stream stream)
{
    start(plant_tree, {(1U << job->depth) / PLANT_THREADS + 1, PLANT_THREADS}, 0, job, stream);
}

void probe(gpc_device * /* device */, const probe_job *job, launch_shape launch, gpc_stream stream)
{
    const size_t bytes = sizeof(uint64_t) * (job->view.count + (job->tree ? 1U << job->depth : 0));
    if (bytes <= SHARED_BYTES)
        start(probe_keys<true>, launch, bytes, job, stream);
    else
        start(probe_keys<false>, launch, 0, job, stream);
}

void count_logarithms(gpc_device * /* device */, const log2_job *job, launch_shape launch,
                      gpc_stream stream)
{
    start(count_results, launch, 0, job, stream);
}

} // namespace

const kernels *gpu_kernels(void)
{
    static const kernels gpu = {plant, probe, count_logarithms};
    return &gpu;
}
