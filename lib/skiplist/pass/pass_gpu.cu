/* The steps that start with a search for each operation's leaf, on a GPU. */
#include "skiplist/gpu.cuh"
#include "skiplist/pass/sweep.cuh"

/* Measured on an H100. Reads crowd if so many of a block's sample share their leaf within a warp.
 * Fewer reads than the second number gain nothing by passing the first-level cache. */
constexpr int CROWD_IN_A_SAMPLE = 8;
constexpr uint64_t LEAST_SAMPLED = 1 << 16;
/* With fewer scans than this for each turn, the halves of a warp take fewer turns. */
constexpr uint64_t SCANS_A_TURN = 1 << 13;
constexpr unsigned WARPS = THREADS / GPCI_WARP;

/* The scans that each half of a warp runs. */
static __host__ __device__ unsigned scan_turns(uint64_t count)
{
    return gpci_min(gpci_divide_up(count, SCANS_A_TURN), SCAN_LANES);
}

/* A step of that kind, whose kernel's body follows. */
#define PASS_KERNEL(name, kind)                                                             \
    static __global__ void GPCI_W(name##_kernel)(const __grid_constant__ gpci::Pass pass,   \
                                                 uint64_t count);                           \
    GPCI_SL_STEP(GPCI_W(gpci_sl_##name##_gpu), batch)                                       \
    {                                                                                       \
        return launch_pass<GPCI_WORD>(handle, GPCI_W(name##_kernel), kind, *map, *argument, \
                                      count);                                               \
    }                                                                                       \
    static __global__ __launch_bounds__(                                                    \
        PASS_THREADS<GPCI_WORD>,                                                            \
        gpci_resident_blocks(PASS_THREADS<GPCI_WORD>, (kind) == CONCURRENT ? 1 : 2)) void   \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci::Pass pass, uint64_t count)

#include "skiplist/pass/pass.cuh"

/* clang-format off */
#define GPCI_WIDTH 32
#include "skiplist/pass/kernels.cuh"
#include "skiplist/read/scan.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/pass/kernels.cuh"
#include "skiplist/read/scan.cuh"
#undef GPCI_WIDTH
/* clang-format on */
