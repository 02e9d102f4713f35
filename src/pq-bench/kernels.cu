/* The two kernels of pq-bench's own workloads. */
#include "pq-bench/hold.h"
#include "pq-bench/relax.h"

constexpr unsigned THREADS = 256;
/* Threads that share the arcs of a node. Roads have three arcs a node, other graphs dozens. */
constexpr unsigned LANES = 8;

__device__ static uint64_t thread_index()
{
    return uint64_t{blockIdx.x} * THREADS + threadIdx.x;
}

static unsigned blocks_for(uint64_t threads)
{
    return static_cast<unsigned>(gpci_divide_up(threads, THREADS));
}

/* The last block keeps the time. */
__global__ static void move_items(hold_task task)
{
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
        uint64_t now = 0;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        hold_note_time(&task, now);
    }
    if (thread_index() < task.count)
        hold_move_item(&task, thread_index());
}

int hold_launch(const hold_task *task, gpc_stream stream)
{
    move_items<<<blocks_for(task->count) + 1, THREADS, 0, stream>>>(*task);
    return cudaGetLastError();
}

__global__ static void relax_items(relax_task task)
{
    if (thread_index() / LANES < task.count)
        relax_item(&task, thread_index() / LANES, threadIdx.x % LANES, LANES);
}

int relax_launch(const relax_task *task, gpc_stream stream)
{
    relax_items<<<blocks_for(task->count * LANES), THREADS, 0, stream>>>(*task);
    return cudaGetLastError();
}
