/* A kernel deals skewed keys into bins of about equal size, by a model of their distribution.
 *
 *     nvcc cdf_bins.cu $(pkg-config --cflags --libs gpucore)
 */
#include <cstdio>
#include <cstdlib>
#include <gpucore/cdf.cuh>

constexpr unsigned BLOCKS = 1024;
constexpr unsigned THREADS = 256;
constexpr uint64_t COUNT = uint64_t{BLOCKS} * THREADS;
constexpr unsigned BINS = 8;

static void require(gpc_status status)
{
    if (status == GPC_OK)
        return;
    (void)fprintf(stderr, "%s\n", gpc_status_text(status));
    exit(EXIT_FAILURE);
}

static __global__ void make_cubes(uint64_t *keys)
{
    const uint64_t i = blockIdx.x * THREADS + threadIdx.x;
    keys[i] = i * i * i;
}

static __global__ void count_bins(gpc_cdf_view model, const uint64_t *keys, unsigned *bins)
{
    const uint64_t key = keys[blockIdx.x * THREADS + threadIdx.x];
    atomicAdd(&bins[gpc_cdf_view_predict(model, key, BINS)], 1);
}

int main()
{
    gpc_device_options options = {};
    options.struct_size = sizeof options;
    options.kind = GPC_DEVICE_GPU;
    gpc_device *device = nullptr;
    void *keys = nullptr;
    void *bins = nullptr;
    unsigned sizes[BINS];
    require(gpc_device_open(&options, &device));
    require(gpc_device_allocate(device, COUNT * sizeof(uint64_t), &keys));
    require(gpc_device_allocate(device, sizeof sizes, &bins));
    require(gpc_device_fill(device, bins, 0, sizeof sizes, nullptr));
    make_cubes<<<BLOCKS, THREADS>>>(static_cast<uint64_t *>(keys));

    gpc_cdf *model = nullptr;
    gpc_cdf_view view;
    require(gpc_cdf_create(device, GPC_U64, nullptr, &model));
    require(gpc_cdf_fit(model, keys, COUNT, nullptr));
    require(gpc_cdf_view_begin(model, GPC_CDF_VIEW_VERSION, &view, nullptr));
    count_bins<<<BLOCKS, THREADS>>>(view, static_cast<uint64_t *>(keys),
                                    static_cast<unsigned *>(bins));
    require(cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE);
    require(gpc_cdf_view_end(model, nullptr));

    require(gpc_device_copy(device, sizes, bins, sizeof sizes, nullptr));
    for (const unsigned size : sizes)
        printf("%u\n", size);
    gpc_cdf_destroy(model);
    gpc_device_free(device, keys);
    gpc_device_free(device, bins);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
