/* A discrete-event simulation in one kernel. Jobs wander among stations, and each hop takes at
 * least LOOKAHEAD, so all events within that time of the first are safe to handle together.
 *
 *     nvcc simulation.cu $(pkg-config --cflags --libs gpucore) -o simulation */
#include <gpucore/pqueue.cuh>
#include <stdio.h>
#include <stdlib.h>

constexpr uint32_t JOBS = 1 << 16, STATIONS = 64;
constexpr uint32_t LOOKAHEAD = 100, SPREAD = 5000, END = 1000000;

__device__ uint32_t times[JOBS], jobs[JOBS];
__managed__ unsigned visits[STATIONS];

static void require(gpc_status status)
{
    if (status != GPC_OK) {
        fprintf(stderr, "simulation: %s\n", gpc_status_text(status));
        exit(EXIT_FAILURE);
    }
}

__device__ static void hop(gpc_pqueue_view events, uint32_t now, uint32_t job)
{
    const uint64_t dice = (uint64_t{now} << 32 | job) * 0x9e3779b97f4a7c15 >> 32;
    const auto arrival = static_cast<uint32_t>(now + LOOKAHEAD + dice / STATIONS % SPREAD);
    atomicAdd(&visits[dice % STATIONS], 1);
    if (arrival < END && gpc_pqueue_view_push(events, arrival, job) != GPC_OK)
        __trap();
}

__global__ static void simulate(gpc_pqueue_view events)
{
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    for (uint32_t job = thread; job < JOBS; job += threads)
        hop(events, 0, job);
    /* Every thread pops, and all get the same answer. */
    gpc_pqueue_popped popped;
    uint32_t safe = 0;
    do {
        if (gpc_pqueue_view_pop_below(events, safe + LOOKAHEAD, times, jobs, JOBS, &popped) !=
            GPC_OK)
            __trap();
        for (uint64_t i = thread; i < popped.count && i < JOBS; i += threads)
            hop(events, times[i], jobs[i]);
        safe = popped.count > 0 ? safe + LOOKAHEAD : gpc_pqueue_next<uint32_t>(popped);
    } while (popped.count + popped.left > 0);
}

int main()
{
    gpc_device_options on_gpu = {};
    on_gpu.struct_size = sizeof on_gpu;
    on_gpu.kind = GPC_DEVICE_GPU;
    gpc_pqueue_options fixed = {};
    fixed.struct_size = sizeof fixed;
    fixed.capacity = 2 * JOBS; /* a pop below a bound frees its room only at the next */
    gpc_device_info card = {};
    card.struct_size = sizeof card;
    gpc_device *device = nullptr;
    gpc_pqueue *queue = nullptr;
    gpc_pqueue_view view;
    require(gpc_device_open(&on_gpu, &device));
    require(gpc_device_describe(device, &card));
    require(gpc_pqueue_create(device, GPC_U32, sizeof(uint32_t), &fixed, &queue));

    void *arguments[] = {&view};
    require(gpc_pqueue_view_begin(queue, GPC_PQUEUE_VIEW_VERSION, JOBS, &view, nullptr));
    if (cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(simulate), card.multiprocessors,
                                    256, arguments) != cudaSuccess)
        require(GPC_ERR_DEVICE);
    require(gpc_pqueue_view_end(queue, nullptr, nullptr, nullptr));
    require(gpc_stream_wait(device, nullptr));

    printf("The first station had %u visits.\n", visits[0]);
    gpc_pqueue_destroy(queue);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
