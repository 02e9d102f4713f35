/* An ordered GROUP BY: a million threads count keys in one skip list, through a view.
 *
 *     nvcc count_keys.cu $(pkg-config --cflags --libs gpucore) -o count_keys */
#include <gpucore/skiplist.cuh>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

constexpr uint32_t ROWS = 1 << 20, GROUPS = 100003, THREADS = 256;
using counts_view = gpucore::skiplist_view<int32_t, uint32_t>;

static void require(gpc_status status)
{
    if (status != GPC_OK) {
        fprintf(stderr, "count_keys: %s\n", gpc_status_text(status));
        exit(EXIT_FAILURE);
    }
}

__global__ static void count(counts_view view)
{
    const uint64_t row = uint64_t{blockIdx.x} * THREADS + threadIdx.x;
    const int32_t key = static_cast<int32_t>(row * 7919 % GROUPS) - 50000;

    /* The view has room for a write from every thread. */
    if (view.add(key, 1) != GPC_OK)
        __trap();
}

int main()
{
    gpc_device_options options = {};
    options.struct_size = sizeof options;
    options.kind = GPC_DEVICE_GPU;
    gpc_device *device = nullptr;
    gpc_skiplist *list = nullptr;
    require(gpc_device_open(&options, &device));
    require(gpc_skiplist_create(device, GPC_I32, nullptr, &list));

    counts_view view;
    require(view.begin(list, ROWS));
    count<<<ROWS / THREADS, THREADS>>>(view);
    require(cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE);
    require(gpc_skiplist_view_end(list, nullptr));

    uint64_t size = 0;
    require(gpc_skiplist_size(list, &size));
    std::vector<int32_t> keys(size);
    std::vector<uint32_t> counts(size);
    require(gpc_skiplist_export(list, keys.data(), counts.data(), size, nullptr));
    uint32_t rows = 0;
    for (const uint32_t in_group : counts)
        rows += in_group;
    printf("%u rows in %zu groups, from key %d to key %d\n", rows, keys.size(), keys.front(),
           keys.back());

    gpc_skiplist_destroy(list);
    gpc_device_close(device);
    return rows == ROWS && size == GROUPS ? EXIT_SUCCESS : EXIT_FAILURE;
}
