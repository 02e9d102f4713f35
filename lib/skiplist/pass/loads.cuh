/* How a warp reads the index and the leaves, and what stays in the caches. */

constexpr unsigned LINE_PARTS = 128 / sizeof(uint4);

/* A node's first line in shared memory. The padding puts the same field of neighbouring threads'
 * nodes in different banks. */
struct staged_line {
    uint4 parts[LINE_PARTS + 1];
};

/* Whether a read goes through the first-level cache. A plain one does, and sees what earlier steps
 * of its launch wrote. */
enum caching { STREAMED, CACHED, PLAIN };

/* How the searches of a pass lie: all over the list, roughly in key order, in a few leaves, or
 * anywhere in a list that their launch changes. */
enum locality { SPREAD, ORDERED, CROWDED, FUSED };

/* Starts a copy to shared memory. A streamed line is the first to leave the second-level cache,
 * which keeps the index there. */
template <caching HOW> __device__ __forceinline__ void copy_async(uint4 *to, const uint4 *from)
{
#if __CUDA_ARCH__ >= 800
    const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(to));
    uint64_t policy = 0;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    if constexpr (HOW == CACHED)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from)
                     : "memory");
    else
        asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared),
                     "l"(from), "l"(policy)
                     : "memory");
#else
    __pipeline_memcpy_async(to, from, sizeof *to);
#endif
}

/* Reads part of the index, which should be the last to leave the second-level cache. Only the
 * directory's nodes, or those that searches crowd, are few enough for the first. */
template <caching HOW> __device__ __forceinline__ uint4 load_index(const uint4 *from)
{
#if __CUDA_ARCH__ >= 800
    uint4 part;
    uint64_t policy = 0;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    if constexpr (HOW == CACHED)
        asm("ld.global.nc.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
            : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
            : "l"(from), "l"(policy));
    else
        asm("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
            : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
            : "l"(from), "l"(policy));
    return part;
#else
    return *from;
#endif
}

template <class T>
__device__ __forceinline__ T *shuffle(T *pointer, unsigned from, int width = GPCI_WARP)
{
    return reinterpret_cast<T *>(__shfl_sync(GPCI_ALL_LANES, reinterpret_cast<uintptr_t>(pointer),
                                             static_cast<int>(from), width));
}

/* Each lane's index node; every lane calls it. Two lanes fetch a node in one access, which halves
 * the lines that the first-level cache must look up. */
template <caching HOW>
__device__ __forceinline__ gpci_index_node load_node(const gpci_index_node *mine)
{
    if constexpr (HOW == PLAIN)
        return gpci_index_read(mine);
    const bool odd = threadIdx.x % 2;
    const gpci_index_node *other = shuffle(mine, threadIdx.x % GPCI_WARP ^ 1);
    const uint4 first = load_index<HOW>(reinterpret_cast<const uint4 *>(odd ? other : mine) + odd);
    const uint4 second = load_index<HOW>(reinterpret_cast<const uint4 *>(odd ? mine : other) + odd);
    const uint4 given = odd ? first : second;
    const uint4 got = {
        __shfl_xor_sync(GPCI_ALL_LANES, given.x, 1), __shfl_xor_sync(GPCI_ALL_LANES, given.y, 1),
        __shfl_xor_sync(GPCI_ALL_LANES, given.z, 1), __shfl_xor_sync(GPCI_ALL_LANES, given.w, 1)};
    const uint4 front = odd ? got : first;
    const uint4 back = odd ? second : got;
    return {uint64_t{front.y} << 32 | front.x, {front.z, front.w, back.x, back.y, back.z, back.w}};
}

/* Copies the first line of each lane's node to that lane's element of `mine`'s array. Neighbouring
 * lanes share a node, so each load is whole lines. */
template <caching HOW, class Node>
__device__ __forceinline__ const Node *fetch(const Node *at, staged_line *mine)
{
    const unsigned part = threadIdx.x % LINE_PARTS;
    __syncwarp();
#pragma unroll
    for (unsigned from = 0; from < LINE_PARTS; from++)
        copy_async<HOW>(&(mine - part)[from].parts[part],
                        shuffle(reinterpret_cast<const uint4 *>(at), from, LINE_PARTS) + part);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
    return reinterpret_cast<const Node *>(mine);
}

__device__ __forceinline__ void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
