/* Running sums that need no scratch. */

/* Every thread of a block makes these calls, on the numbers get(i) from `begin` up to `end`. */
template <unsigned BLOCK> struct block_sums_of {
    static constexpr unsigned ITEMS = 8;
    static constexpr uint64_t TILE = uint64_t{ITEMS} * BLOCK;

    static __device__ __forceinline__ uint64_t before(uint64_t mine, uint64_t &all)
    {
        __shared__ gpci::BlockSum<uint64_t, BLOCK / GPCI_WARP> sum;
        const uint64_t earlier = sum.before(mine, all);
        __syncthreads();
        return earlier;
    }

    template <class Get>
    static __device__ __forceinline__ uint64_t total(Get get, uint64_t begin, uint64_t end)
    {
        uint64_t mine = 0, all = 0;
#pragma unroll 8
        for (uint64_t i = begin + threadIdx.x; i < end; i += BLOCK)
            mine += get(i);
        before(mine, all);
        return all;
    }

    /* Calls set(i, sum) with `start` and the numbers before each. Returns the sum with all. */
    template <class Get, class Set>
    static __device__ __forceinline__ uint64_t run(Get get, Set set, uint64_t begin, uint64_t end,
                                                   uint64_t start)
    {
        for (uint64_t tile = begin; tile < end; tile += TILE) {
            const uint64_t first = tile + uint64_t{threadIdx.x} * ITEMS;
            uint64_t mine[ITEMS], all_mine = 0, all = 0;
#pragma unroll
            for (unsigned i = 0; i < ITEMS; i++)
                all_mine += mine[i] = first + i < end ? get(first + i) : 0;
            uint64_t running = start + before(all_mine, all);
#pragma unroll
            for (unsigned i = 0; i < ITEMS; running += mine[i++])
                if (first + i < end)
                    set(first + i, running);
            start += all;
        }
        return start;
    }
};
