#include "world.h"

__global__ static __launch_bounds__(MOST) void plan_kernel(world *w)
{
    plan_item(w, threadIdx.x);
}

__global__ static void view_kernel(world *w, gpc_skiplist_view list, gpc_pqueue_view queue)
{
    if (!use_views_for(w, &list, queue, threadIdx.x))
        __trap();
}

template <bool LOOPS>
__global__ static __launch_bounds__(MOST) void end_kernel(world *w, [[maybe_unused]] uint64_t loop,
                                                          [[maybe_unused]] uint64_t end)
{
    atomicAdd(reinterpret_cast<unsigned long long *>(&w->digest), digest_of(w, threadIdx.x));
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    w->round++;
#if CUDART_VERSION >= 12040
    if constexpr (LOOPS)
        cudaGraphSetConditional(loop, w->round < end);
#endif
}

/* Only the first block reads the host's gate, since many such reads would slow the whole card. */
__global__ static void hold_kernel(volatile int *gate, unsigned turn)
{
    static __device__ volatile unsigned ended_turn;
    constexpr long long PATIENCE = 20'000'000'000; /* in cycles */
    if (threadIdx.x == 0 && blockIdx.x == 0) {
        for (const long long start = clock64(); *gate == 0; __nanosleep(100'000))
            if (clock64() - start > PATIENCE)
                *gate = -1;
        ended_turn = turn;
    }
    while (threadIdx.x == 0 && ended_turn != turn)
        __nanosleep(100'000);
    __syncthreads();
}

void plan_round(world *w, gpc_stream stream)
{
    plan_kernel<<<1, MOST, 0, stream>>>(w);
}

void use_views(world *w, gpc_skiplist_view list, gpc_pqueue_view queue, gpc_stream stream)
{
    view_kernel<<<1, VIEWED, 0, stream>>>(w, list, queue);
}

void end_round(world *w, uint64_t loop, uint64_t end, gpc_stream stream)
{
    (end ? end_kernel<true> : end_kernel<false>)<<<1, MOST, 0, stream>>>(w, loop, end);
}

void hold_stream(volatile int *gate, unsigned blocks, unsigned threads, gpc_stream stream)
{
    static unsigned turn;
    hold_kernel<<<blocks, threads, 0, stream>>>(gate, ++turn);
}
