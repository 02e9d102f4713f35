/* Writes to hot keys. Stores to one line take turns, and stall its readers. But once a put has
 * replaced a key's value, any other put of that key in the batch can take effect just before it,
 * unseen, and needs no store. So keys that look hot are noted in a table, where a note may be
 * overwritten or seen late: that only costs a store. */

/* The product is one-to-one, and the bit that the shift drops is among those that chose the place.
 * So a note names one key, and is never 0. */
struct hot_note {
    uint64_t *place;
    uint64_t word;

    __device__ hot_note(const gpci_sl_batch &batch, uint64_t key)
    {
        const uint64_t product = key * UINT64_C(0x9e3779b97f4a7c15);
        place = &batch.hot_notes[product >> (64 - GPCI_SL_HOT_BITS)];
        word = product << 1 | 1;
    }
};

__device__ __forceinline__ bool may_be_hot_put(const gpci_sl_batch &batch, uint64_t operation)
{
    return batch.hot_notes && gpci_sl_op_of(&batch, operation) == GPC_OP_PUT;
}

__device__ __forceinline__ bool is_noted(const gpci_sl_batch &batch, uint64_t key)
{
    const hot_note note(batch, key);
    return GPCI_SL_PEEK(note.place) == note.word;
}

/* For a put that has replaced a value. Its key looks hot if another lane is here with the same, so
 * evenly spread puts write no notes. */
__device__ __forceinline__ void note_if_hot(const gpci_sl_batch &batch, uint64_t key)
{
    const hot_note note(batch, key);
    if (gpci_popcount(__match_any_sync(__activemask(), key)) > 1)
        GPCI_SL_POKE(note.place, note.word);
}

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

/* A block's sums for some values: each place serves the first that two lanes bring to it at
 * once. Every thread of the block calls start and finish. */
struct shared_sums {
    static constexpr unsigned PLACES = 256;
    unsigned long long owners[PLACES];
    uint64_t sums[PLACES];

    /* A barrier must follow. */
    __device__ __forceinline__ void start(gpc_key_type type)
    {
        for (unsigned place = threadIdx.x; place < PLACES; place += blockDim.x) {
            owners[place] = 0;
            sums[place] = gpci_sl_nothing(type);
        }
    }

    __device__ __forceinline__ void add(gpc_key_type type, void *value, uint64_t amount)
    {
        const auto address = static_cast<unsigned long long>(reinterpret_cast<uintptr_t>(value));
        const uint64_t place = gpci_multiply_high(address * UINT64_C(0x9e3779b97f4a7c15), PLACES);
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
