/* A crew without a cooperative launch, which would wait until it had the whole card. The blocks of
 * a plain launch answer a roll call. Those that come in time are running, and so can meet; the rest
 * must end at once. Include this before gpucore/detail/crew.h. */
#ifndef GPCI_CORE_ROLL_CALL_CUH
#define GPCI_CORE_ROLL_CALL_CUH

#include "core/launch.cuh"

#include <gpucore/detail/atomics.h>

namespace gpci::roll
{

/* The roll is one word, which starts as 0. Its upper half counts the blocks that have come, under
 * the number of the launch. If it closes before all have come, its lower half becomes a copy. */
constexpr unsigned HALF = 32;
constexpr uint32_t LAUNCH = 1U << 16;
/* In cycles. On an idle H100 all blocks start well within this. */
constexpr uint64_t LEAST_PATIENCE = 8192;
/* Beyond that, a crew waits for about a tenth of the time that all blocks would take. */
constexpr unsigned ITEMS_A_CYCLE = 512;

/* A block is in the crew if its number is below `blocks`. */
struct Place {
    uint64_t *roll;
    uint32_t *barrier;
    uint64_t seen;
    unsigned number;
    unsigned blocks;
};

static __device__ __forceinline__ Place &place()
{
    __shared__ Place own;
    return own;
}

/* The block's last thread does the roll's work, so that the others can do their own meanwhile. */
static __device__ __forceinline__ bool is_caller()
{
    return threadIdx.x == blockDim.x - 1;
}

/* This comes first in the kernel. The last block to come readies the roll for the next
 * launch, and wipes a copy from the launch before. */
static __device__ __forceinline__ void answer(uint64_t *roll, uint32_t *barrier)
{
    if (!is_caller())
        return;
    const uint64_t seen =
        GPCI_FETCH_ADD(roll, uint64_t{1} << HALF, RELAXED) + (uint64_t{1} << HALF);
    const auto came = static_cast<uint32_t>(seen >> HALF), closed = static_cast<uint32_t>(seen);
    if (came % LAUNCH == gridDim.x)
        atomicAdd(reinterpret_cast<unsigned long long *>(roll),
                  (uint64_t{LAUNCH - gridDim.x} << HALF) -
                      (closed / LAUNCH == came / LAUNCH ? 0 : closed));
    place() = {roll, barrier, seen, came % LAUNCH - 1, 0};
}

/* Waits for the roll to close; the block may read its place after the next barrier. items() gives
 * the size of the work. */
template <class Items> static __device__ __forceinline__ void muster(Items items)
{
    if (!is_caller())
        return;
    Place &own = place();
    const auto start = static_cast<uint64_t>(clock64());
    const uint64_t launch = (own.seen >> HALF) / LAUNCH;
    for (uint64_t seen = own.seen;; seen = GPCI_LOAD(own.roll, RELAXED)) {
        const auto came = static_cast<uint32_t>(seen >> HALF), closed = static_cast<uint32_t>(seen);
        const bool is_cut_short = closed != 0 && closed / LAUNCH == launch;
        if (is_cut_short || came / LAUNCH != launch || came % LAUNCH == gridDim.x) {
            own.blocks = is_cut_short ? closed % LAUNCH : gridDim.x;
            return;
        }
        const uint64_t waited = static_cast<uint64_t>(clock64()) - start;
        if (waited > LEAST_PATIENCE && waited - LEAST_PATIENCE > items() / ITEMS_A_CYCLE)
            GPCI_SWAP_IF(own.roll, &seen, seen - closed + came, RELAXED, RELAXED);
    }
}

/* Together the blocks add 2^31, which flips the top bit and leaves the rest at 0. */
static __device__ __forceinline__ void meet()
{
    constexpr uint32_t TOP = 1U << 31;
    __syncthreads();
    if (threadIdx.x == 0 && place().blocks > 1) {
        const Place &own = place();
        const uint32_t before =
            GPCI_FETCH_ADD(own.barrier, own.number == 0 ? TOP - (own.blocks - 1) : 1, RELEASE);
        while (((GPCI_LOAD(own.barrier, ACQUIRE) ^ before) & TOP) == 0)
            continue;
    }
    __syncthreads();
}

} // namespace gpci::roll

#define GPCI_BLOCK GPCI_CREW_OR_HOST(gpci::roll::place().number, 0U)
#define GPCI_BLOCKS GPCI_CREW_OR_HOST(gpci::roll::place().blocks, 1U)
#define GPCI_MUSTER(items) GPCI_CREW_OR_HOST(gpci::roll::muster([&] { return items; }), (void)0)
#define GPCI_MEET() GPCI_CREW_OR_HOST(gpci::roll::meet(), (void)0)

#endif
