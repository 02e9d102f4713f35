/* Writes to hot keys. Those to one line take turns, and stall its readers, so each block spares
 * what it can. */

__device__ __forceinline__ void add_atomically(gpc_key_type type, void *word, uint64_t amount)
{
    if (type == GPC_F32)
        atomicAdd(static_cast<float *>(word), __uint_as_float(static_cast<uint32_t>(amount)));
    else if (type == GPC_F64)
        atomicAdd(static_cast<double *>(word),
                  __longlong_as_double(static_cast<long long>(amount)));
    else if (type < GPC_F32)
        atomicAdd(static_cast<unsigned *>(word), static_cast<unsigned>(amount));
    else
        atomicAdd(static_cast<unsigned long long *>(word), amount);
}

/* It lives in shared memory, and serves either adds or puts. Every thread of the block calls start,
 * and for adds finish. */
struct hot_keys {
    static constexpr unsigned PLACES = 256;
    static constexpr uint64_t SCRAMBLER = 0x9e3779b97f4a7c15;
    unsigned long long owners[PLACES];
    unsigned long long sums[PLACES];

    static __device__ __forceinline__ uint64_t place_of(uint64_t word)
    {
        return gpci_multiply_high(word * SCRAMBLER, PLACES);
    }

    __device__ __forceinline__ void start(gpc_key_type type)
    {
        for (unsigned place = threadIdx.x; place < PLACES; place += blockDim.x) {
            owners[place] = 0;
            sums[place] = gpci_sl_nothing(type);
        }
        __syncthreads();
    }

    /* Once a put has replaced a key's value, any other put of that key in the batch can take effect
     * just before it, unseen, and needs no store. The product is one-to-one, and the bit that the
     * shift drops is among those that chose the place, so a note names one key and is odd, unlike a
     * place at the start. It may be overwritten or seen late, which only costs a store. */
    __device__ __forceinline__ void note_put(uint64_t key)
    {
        atomicExch(&sums[place_of(key)], key * SCRAMBLER << 1 | 1);
    }

    /* A note that is of use moves to where those of cold keys don't overwrite it. */
    __device__ __forceinline__ bool was_put(uint64_t key)
    {
        const uint64_t note = key * SCRAMBLER << 1 | 1;
        const uint64_t place = place_of(key);
        if (atomicCAS(&owners[place], 0, 0) == note)
            return true;
        if (atomicCAS(&sums[place], 0, 0) != note)
            return false;
        atomicExch(&owners[place], note);
        return true;
    }

    /* Each place sums for the first value that two lanes bring to it at once. */
    __device__ __forceinline__ void add(gpc_key_type type, void *value, uint64_t amount)
    {
        const auto address = static_cast<unsigned long long>(reinterpret_cast<uintptr_t>(value));
        const uint64_t place = place_of(address);
        const uint32_t peers = __match_any_sync(__activemask(), address);
        const bool is_repeated = gpci_popcount(peers) > 1;
        uint64_t sum = amount;
        for (uint32_t rest = peers & (peers - 1); rest; rest &= rest - 1)
            sum = gpci_sl_sum64(
                type, sum, __shfl_sync(peers, amount, static_cast<int>(gpci_lowest_bit(rest))));
        if (threadIdx.x % GPCI_WARP != gpci_lowest_bit(peers))
            return;
        const uint64_t owner = atomicCAS(&owners[place], 0, is_repeated ? address : 0);
        if (owner == address || (owner == 0 && is_repeated))
            add_atomically(type, &sums[place], sum);
        else
            add_atomically(type, value, sum);
    }

    __device__ __forceinline__ void finish(gpc_key_type type)
    {
        __syncthreads();
        for (unsigned place = threadIdx.x; place < PLACES; place += blockDim.x)
            if (owners[place])
                add_atomically(type, reinterpret_cast<void *>(owners[place]), sums[place]);
    }
};
