#include "mpi/items.h"

gpc_status gpci_run_step_on_gpu(const gpci_step *step, uint64_t count, gpc_stream stream)
{
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>(gpci_min(gpci_divide_up(count, threads), INT32_MAX));
    gpci_loop_kernel<gpci_step, gpci_run_item>
        <<<blocks, threads, 0, stream>>>(*step, count, nullptr);
    return cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE;
}
