/* Shortest paths across a grid, by batched pops and a kernel that pushes through a view.
 *
 *     nvcc shortest_paths.cu $(pkg-config --cflags --libs gpucore) -o shortest_paths */
#include <gpucore/pqueue.cuh>
#include <stdio.h>
#include <stdlib.h>

constexpr uint32_t SIDE = 256, NODES = SIDE * SIDE, DEGREE = 4;
constexpr unsigned BATCH = 1024;

__device__ uint32_t distances[NODES];
__device__ uint32_t popped_distances[BATCH];
__device__ uint32_t popped_nodes[BATCH];

static void require(gpc_status status)
{
    if (status != GPC_OK) {
        fprintf(stderr, "shortest_paths: %s\n", gpc_status_text(status));
        exit(EXIT_FAILURE);
    }
}

template <class Array> static uint32_t *address_of(Array &array)
{
    void *address = nullptr;
    require(cudaGetSymbolAddress(&address, array) == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE);
    return static_cast<uint32_t *>(address);
}

/* A block for each popped node, and a thread for each of its neighbours. */
__global__ static void relax(gpc_pqueue_view view)
{
    uint32_t node = popped_nodes[blockIdx.x];
    uint32_t x = node % SIDE + (threadIdx.x == 0) - (threadIdx.x == 1);
    uint32_t y = node / SIDE + (threadIdx.x == 2) - (threadIdx.x == 3);
    if (x >= SIDE || y >= SIDE)
        return;
    uint32_t neighbour = y * SIDE + x;
    uint32_t distance = popped_distances[blockIdx.x] + 1 + (x ^ y) % 9;
    /* The view has room for a push from every thread, so none can be refused. */
    if (distance < atomicMin(&distances[neighbour], distance) &&
        gpc_pqueue_view_push(view, distance, neighbour) != GPC_OK)
        __trap();
}

int main()
{
    gpc_device_options options = {};
    options.struct_size = sizeof options;
    options.kind = GPC_DEVICE_GPU;
    gpc_device *device = nullptr;
    gpc_pqueue *queue = nullptr;
    require(gpc_device_open(&options, &device));
    require(gpc_pqueue_create(device, GPC_U32, sizeof(uint32_t), nullptr, &queue));

    /* Node 0 is at distance 0, and the rest are not reached yet. */
    uint32_t zero = 0;
    require(gpc_device_fill(device, address_of(distances), 0xff, sizeof distances, nullptr));
    require(gpc_device_fill(device, address_of(distances), 0, sizeof zero, nullptr));
    require(gpc_pqueue_push(queue, &zero, &zero, 1, nullptr));

    for (;;) {
        uint64_t count = 0;
        require(gpc_pqueue_pop(queue, address_of(popped_distances), address_of(popped_nodes), BATCH,
                               &count, nullptr));
        if (count == 0)
            break;
        gpc_pqueue_view view;
        require(
            gpc_pqueue_view_begin(queue, GPC_PQUEUE_VIEW_VERSION, DEGREE * count, &view, nullptr));
        relax<<<static_cast<unsigned>(count), DEGREE>>>(view);
        require(cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE);
        require(gpc_pqueue_view_end(queue, nullptr, nullptr, nullptr));
    }

    uint32_t farthest = 0;
    require(gpc_device_copy(device, &farthest, address_of(distances) + NODES - 1, sizeof farthest,
                            nullptr));
    printf("The far corner is at distance %u.\n", farthest);
    gpc_pqueue_destroy(queue);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
