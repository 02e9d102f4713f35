/* Passes as launches of their own. */
#include "core/items.h"
#include "skiplist/gpu.cuh"

#include <utility>

/* Measured on an H100. Reads crowd if so many of a block's sample share their leaf within a warp.
 * Fewer reads than the second number gain nothing by passing the first-level cache. */
constexpr int CROWD_IN_A_SAMPLE = 8;
constexpr uint64_t LEAST_SAMPLED = 1 << 16;
/* With fewer scans than this for each turn, the halves of a warp take fewer turns. */
constexpr uint64_t SCANS_A_TURN = 1 << 13;
/* In a scan, a half of a warp reads a leaf, with a lane for each slot. */
constexpr int LEAF_LANES = GPCI_WARP / 2;

extern __shared__ uint4 pass_memory[];

/* The scans that each half of a warp runs. */
GPCI_INLINE unsigned scan_turns(uint64_t count)
{
    return gpci_min(gpci_divide_up(count, SCANS_A_TURN), LEAF_LANES);
}

/* On a multiprocessor. The protocol needs more registers than two would have. */
GPCI_INLINE constexpr unsigned pass_blocks(gpci_sl_pass kind)
{
    return kind == GPCI_SL_APPLY_LOCKFREE ? 1 : 2;
}

GPCI_INLINE constexpr bool may_be_ordered(gpci_sl_pass kind)
{
    return kind <= GPCI_SL_APPLY_IN_PLACE;
}

/* clang-format off */
#include "skiplist/pass/ordering.cuh"
#define GPCI_WIDTH 32
#include "skiplist/read/scan.cuh"
#include "skiplist/pass/kernel.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/read/scan.cuh"
#include "skiplist/pass/kernel.cuh"
#undef GPCI_WIDTH
/* clang-format on */

gpc_status gpci_sl_pass_gpu(gpci_handle *handle, const gpci_sl_map *map, const gpci_sl_batch *batch,
                            uint64_t count, gpci_sl_pass kind)
{
    const Pass pass = {*map, *batch, {}, {}};
    return (map->width == 4 ? launch_pass32 : launch_pass64)(handle, pass, count, kind);
}
