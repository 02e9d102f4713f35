/* A warp's outcomes. Atomics on one word take turns, so it hands them in seldom. Every lane makes
 * each call. */
class outcomes
{
    static constexpr unsigned ROOM = 2 * GPCI_WARP;

  public:
    using queues = uint32_t[PASS_THREADS<uint32_t> / GPCI_WARP][ROOM];

    __device__ __forceinline__ outcomes(queues &shared, unsigned counter)
        : all_queues(shared), of_deferred(counter)
    {
    }

    /* number_of(operation) is its number in the caller's batch. */
    template <class Number>
    __device__ __forceinline__ void note(const gpci_sl_map &map, const gpci_sl_batch &batch,
                                         uint64_t *of_segment, gpci_sl_outcome outcome,
                                         uint64_t operation, Number number_of)
    {
        count_in(of_segment, outcome);
#pragma unroll
        for (unsigned kind = 0; kind < GPCI_SL_DEFERRED; kind++)
            counts[kind] += outcome == kind;
        const uint32_t lanes = __ballot_sync(GPCI_ALL_LANES, outcome == GPCI_SL_DEFERRED);
        if (waiting + gpci_popcount(lanes) > ROOM)
            list_deferred(map, batch);
        if (outcome == GPCI_SL_DEFERRED)
            queue()[waiting + gpci_popcount(lanes & ((1U << lane()) - 1))] =
                static_cast<uint32_t>(number_of(operation));
        waiting += gpci_popcount(lanes);
    }

    __device__ __forceinline__ void hand_in(const gpci_sl_map &map, const gpci_sl_batch &batch)
    {
#pragma unroll
        for (unsigned kind = 0; kind < GPCI_SL_DEFERRED; kind++)
            if (const uint32_t sum = gpci_lanes_sum(counts[kind]); sum && lane() == 0)
                gpci_sl_add(&map.counters[kind], sum);
        if (waiting)
            list_deferred(map, batch);
    }

  private:
    queues &all_queues;
    unsigned of_deferred; /* their counter */
    uint32_t counts[GPCI_SL_DEFERRED] = {};
    unsigned waiting = 0;

    static __device__ __forceinline__ unsigned lane()
    {
        return threadIdx.x % GPCI_WARP;
    }

    __device__ __forceinline__ uint32_t *queue() const
    {
        return all_queues[threadIdx.x / GPCI_WARP];
    }

    /* Keys in order would make the lanes take turns at one word. */
    static __device__ __forceinline__ void count_in(uint64_t *of_segment, gpci_sl_outcome outcome)
    {
        uint64_t change = gpci_sl_change_of(outcome);
        const auto word = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(of_segment));
        if (__all_sync(GPCI_ALL_LANES, word == __shfl_sync(GPCI_ALL_LANES, word, 0))) {
            change = gpci::running_sum<GPCI_WARP>(change);
            change = lane() == GPCI_WARP - 1 ? change : 0;
        }
        if (change)
            gpci_sl_add(of_segment, change);
    }

    __device__ __forceinline__ void list_deferred(const gpci_sl_map &map,
                                                  const gpci_sl_batch &batch)
    {
        const uint64_t first = __shfl_sync(
            GPCI_ALL_LANES, lane() == 0 ? gpci_sl_add(&map.counters[of_deferred], waiting) : 0, 0);
        __syncwarp();
        for (unsigned i = lane(); i < waiting; i += GPCI_WARP)
            batch.deferred[first + i] = queue()[i];
        __syncwarp();
        waiting = 0;
    }
};
