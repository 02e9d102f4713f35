/* Brings a few bytes to the host. A kernel posts them in pinned memory, where the host watches for
 * them; that takes about 10 microseconds less than a copy and a wait for the stream. */
#include "core/launch.cuh"

#include <chrono>
#include <cstring>
#include <gpucore/detail/atomics.h>

struct gpci_mailbox {
    static constexpr unsigned ROOM = 64;

    uint8_t letter[ROOM];
    uint32_t has_come;
};

namespace
{

/* After this long, CUDA's wait takes over, which also tells of a failure. */
constexpr std::chrono::milliseconds PATIENCE{2};

__global__ void post(gpci_mailbox *box, const uint8_t *from)
{
    box->letter[threadIdx.x] = from[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0)
        cuda::atomic_ref<uint32_t, cuda::thread_scope_system>(box->has_come)
            .store(1, cuda::memory_order_release);
}

/* Makes the mailbox when it is first wanted, unless the program has asked that waits not spin. */
bool has_mailbox(gpc_device *device)
{
    unsigned flags = 0;
    if (!device->mailbox && gpci_cuda_status(device, cudaGetDeviceFlags(&flags)) == GPC_OK &&
        (flags & cudaDeviceScheduleMask) <= cudaDeviceScheduleSpin)
        (void)gpci_cuda_status(device, cudaMallocHost(&device->mailbox, sizeof(gpci_mailbox)));
    return device->mailbox != nullptr;
}

gpc_status await(gpci_handle *handle, void *host, const void *from, unsigned bytes)
{
    gpci_mailbox *box = handle->device->mailbox;
    box->has_come = 0;
    GPCI_TRY(gpci_launch(handle, post, 1, bytes, 0, box, static_cast<const uint8_t *>(from)));
    const auto deadline = std::chrono::steady_clock::now() + PATIENCE;
    while (!GPCI_LOAD(&box->has_come, ACQUIRE))
        if (std::chrono::steady_clock::now() > deadline)
            GPCI_TRY(gpci_wait(handle));
    std::memcpy(host, box->letter, bytes);
    return GPC_OK;
}

} // namespace

bool gpci_read_by_mail(gpci_handle *handle, void *host, const void *from, uint64_t bytes,
                       gpc_status *status)
{
    gpc_device *device = handle->device;
    if (bytes == 0 || bytes > gpci_mailbox::ROOM ||
        GPCI_FETCH_OR(&device->mailbox_is_taken, 1U, ACQUIRE))
        return false;
    const bool is_usable = has_mailbox(device);
    if (is_usable)
        *status = await(handle, host, from, static_cast<unsigned>(bytes));
    GPCI_STORE(&device->mailbox_is_taken, 0U, RELEASE);
    return is_usable;
}

void gpci_free_mailbox(gpc_device *device)
{
    int outer = 0;
    if (device->mailbox && gpci_enter(device, &outer) == GPC_OK)
        gpci_leave(device, outer, gpci_cuda_status(device, cudaFreeHost(device->mailbox)));
}
