/* A batch with several operations for each leaf runs roughly in key order, so that a leaf comes
 * from memory once and then from the cache. A block orders one tile of the batch by stretches of
 * the list. The tiles' first chunks then run, then their second, and so on: in a shuffled batch
 * those have about the same keys, so nothing need be counted. Last, the results return to the
 * caller's order. */

struct Ordering {
    static constexpr unsigned THREADS = 512;
    static constexpr unsigned ITEMS = 16;
    static constexpr unsigned TILE = THREADS * ITEMS;
    static constexpr unsigned CHUNK = 64;
    static constexpr unsigned DEPTH = 7;
    static constexpr unsigned STRETCHES = 1U << DEPTH;
    /* Few segments are in work at a time, and all threads would take turns at their counts. */
    static constexpr unsigned COUNT_COPIES = 16;

    /* An array of the caller's, and its stand-in. */
    struct Column {
        void *given;
        void *ordered;
        unsigned bytes;
    };

    Column inputs[3]; /* the keys first, and any values last */
    Column outputs[4];
    unsigned input_count;
    unsigned output_count;
    const uint8_t *ops; /* of a mixed batch whose inserts are left unread; those go last */
    uint32_t tiles;     /* the operations after those are not ordered */
    uint16_t *origins;  /* of each operation in its tile */
    uint64_t segments;
    uint64_t *changes; /* to the counts, in so many copies; NULL if there can be none */
    /* Set by the device: 0 if neighbours in the batch are mostly near in the list already. NULL
     * where there is no ordering. */
    uint32_t *is_on;

    __device__ __forceinline__ uint32_t length() const
    {
        return is_on && *is_on ? tiles * TILE : 0;
    }

    __device__ __forceinline__ uint32_t least_stretch(uint32_t operation) const
    {
        return ops && __ldg(&ops[operation]) == GPC_OP_INSERT ? STRETCHES - 1 : 0;
    }

    /* Of this thread's k-th item in an ordered tile. */
    __device__ __forceinline__ uint32_t position(uint32_t tile, unsigned k) const
    {
        return (threadIdx.x / CHUNK * tiles + tile) * CHUNK + threadIdx.x % CHUNK +
               k * THREADS * tiles;
    }

    __device__ __forceinline__ uint64_t operation_at(uint32_t position) const
    {
        return position / CHUNK % tiles * TILE + origins[position];
    }
};

template <class Visit> __device__ __forceinline__ void for_each_in_tile(Visit visit)
{
#pragma unroll
    for (unsigned k = 0; k < Ordering::ITEMS; k++)
        visit(k, k * Ordering::THREADS + threadIdx.x);
}

/* Calls use(word) with a word of the column's width. */
template <class Use>
__device__ __forceinline__ void with_word(const Ordering::Column &column, Use use)
{
    if (column.bytes == sizeof(uint64_t))
        use(uint64_t{});
    else if (column.bytes == sizeof(uint32_t))
        use(uint32_t{});
    else
        use(uint8_t{});
}

/* The knots are keys' codes, which take the upper half of the list's words if `shift` is 32. */
template <class Key>
KERNEL(Ordering::THREADS, 2)
order_tiles(const __grid_constant__ Ordering ordering, const uint64_t *bounds, gpci_ordering order,
            unsigned shift)
{
    __shared__ gpci::SearchTree<Key, Ordering::DEPTH> tree;
    __shared__ uint32_t starts[Ordering::STRETCHES];
    __shared__ uint16_t origins[Ordering::TILE];
    const auto *keys = static_cast<const Key *>(ordering.inputs[0].given);
    const auto stretch_of = [&](Key key) {
        uint32_t stretch[1];
        tree.classify(Ordering::DEPTH, {static_cast<Key>(gpci_order_code(order, sizeof key, key))},
                      stretch);
        return stretch[0];
    };
    /* Each block looks at the same pairs of neighbours, and so decides alike. */
    const Key *pair = keys + threadIdx.x * (ordering.tiles * Ordering::ITEMS - 1);
    const Key neighbours[2] = {pair[0], pair[1]};
    if (threadIdx.x > 0 && threadIdx.x < Ordering::STRETCHES)
        tree.plant(threadIdx.x, Ordering::DEPTH,
                   static_cast<Key>(
                       bounds[threadIdx.x * ordering.segments / Ordering::STRETCHES + 1] >> shift));
    __syncthreads();
    const bool is_on = __syncthreads_count(stretch_of(neighbours[0]) == stretch_of(neighbours[1])) <
                       Ordering::THREADS / 2;
    if (gpci_thread_index() == 0)
        *ordering.is_on = is_on;
    for (uint64_t i = gpci_thread_index();
         ordering.changes && i < Ordering::COUNT_COPIES * ordering.segments;
         i += gridDim.x * Ordering::THREADS)
        ordering.changes[i] = 0;

    for (uint32_t tile = blockIdx.x; is_on && tile < ordering.tiles; tile += gridDim.x) {
        uint32_t places[Ordering::ITEMS];
        if (threadIdx.x < Ordering::STRETCHES)
            starts[threadIdx.x] = 0;
        __syncthreads();
        for_each_in_tile([&](unsigned k, unsigned i) {
            const Key key = __ldg(&keys[tile * Ordering::TILE + i]);
            reinterpret_cast<Key *>(pass_memory)[i] = key;
            places[k] = max(stretch_of(key), ordering.least_stretch(tile * Ordering::TILE + i));
        });
        for_each_in_tile([&](unsigned k, unsigned) {
            places[k] = places[k] << 16 | atomicAdd(&starts[places[k]], 1);
        });
        __syncthreads();
        if (threadIdx.x < GPCI_WARP)
            for (uint32_t i = threadIdx.x, before = 0; i < Ordering::STRETCHES; i += GPCI_WARP) {
                const uint32_t through = before + gpci::running_sum<GPCI_WARP>(starts[i]);
                starts[i] = through - starts[i];
                before = __shfl_sync(GPCI_ALL_LANES, through, GPCI_WARP - 1);
            }
        __syncthreads();
        for_each_in_tile([&](unsigned k, unsigned i) {
            origins[starts[places[k] >> 16] + (places[k] & UINT16_MAX)] = static_cast<uint16_t>(i);
        });
        __syncthreads();
        for_each_in_tile([&](unsigned k, unsigned i) {
            ordering.origins[ordering.position(tile, k)] = origins[i];
        });
        /* Of a mixed batch, only puts read their values in this pass. */
        bool reads_values = true;
#pragma unroll 1
        for (unsigned c = 0; c < ordering.input_count && reads_values; c++)
            with_word(ordering.inputs[c], [&]<class Word>(Word) {
                Word *words = reinterpret_cast<Word *>(pass_memory);
                if (c > 0) {
                    const Word *given =
                        static_cast<const Word *>(ordering.inputs[c].given) + tile * Ordering::TILE;
                    __syncthreads();
                    bool puts = sizeof(Word) > 1;
                    for_each_in_tile([&](unsigned, unsigned i) {
                        puts |= (words[i] = __ldg(&given[i])) == GPC_OP_PUT;
                    });
                    reads_values = __syncthreads_or(puts);
                }
                Word *ordered = static_cast<Word *>(ordering.inputs[c].ordered);
#pragma unroll 4
                for (unsigned k = 0; k < Ordering::ITEMS; k++)
                    ordered[ordering.position(tile, k)] =
                        words[origins[k * Ordering::THREADS + threadIdx.x]];
            });
    }
}

/* A block restores one output of one tile. Those after them add up the counts. */
KERNEL(Ordering::THREADS, 3)
restore_tiles(const __grid_constant__ Ordering ordering, uint64_t *counts)
{
    gpci_await_earlier();
    const uint32_t restoring = ordering.tiles * ordering.output_count;
    if (ordering.length() == 0)
        return;
    if (blockIdx.x >= restoring) {
        const uint64_t segment = gpci_thread_index() - uint64_t{restoring} * Ordering::THREADS;
        uint64_t sum = 0;
        for (unsigned copy = 0; segment < ordering.segments && copy < Ordering::COUNT_COPIES;
             copy++)
            sum += ordering.changes[copy * ordering.segments + segment];
        if (sum)
            counts[segment] += sum;
        return;
    }
    const uint32_t tile = blockIdx.x / ordering.output_count;
    const Ordering::Column &column = ordering.outputs[blockIdx.x % ordering.output_count];
    with_word(column, [&]<class Word>(Word) {
        Word *words = reinterpret_cast<Word *>(pass_memory);
#pragma unroll 8
        for (unsigned k = 0; k < Ordering::ITEMS; k++)
            words[__ldg(&ordering.origins[ordering.position(tile, k)])] =
                __ldg(static_cast<const Word *>(column.ordered) + ordering.position(tile, k));
        __syncthreads();
        Word *given = static_cast<Word *>(column.given) + tile * Ordering::TILE;
        for_each_in_tile([&](unsigned, unsigned i) { given[i] = words[i]; });
    });
}

/* What the kernel of a pass takes. */
struct Pass {
    gpci_sl_map map;
    gpci_sl_batch given, ordered; /* on the caller's arrays, and on their stand-ins */
    Ordering ordering;
};

/* Lays out the arrays to order so many tiles in the map's scratch, and returns their bytes. */
static uint64_t lay_out_ordering(Pass &pass, uint64_t tiles)
{
    const gpci_sl_map &map = pass.map;
    const gpci_sl_batch &batch = pass.ordered = pass.given;
    const unsigned key = batch.format.narrow_keys ? sizeof(uint32_t) : map.width;
    const unsigned value = batch.format.narrow_values ? sizeof(uint32_t) : map.width;
    const uint64_t count = tiles * Ordering::TILE;
    gpci_layout layout = {static_cast<char *>(map.scratch.data), 0};
    gpc_skiplist_batch &arrays = pass.ordered.arrays;
    Ordering &ordering = pass.ordering = {};
    void *free_keys = nullptr; /* an operation's result may replace its key */
    const auto stand_in = [&]<class T>(T *&array, unsigned bytes) {
        constexpr bool is_input = std::is_const_v<T>;
        if (!array)
            return;
        void *room = !is_input && bytes == key && free_keys ? std::exchange(free_keys, nullptr)
                                                            : gpci_carve(&layout, count * bytes);
        (is_input ? ordering.inputs[ordering.input_count++]
                  : ordering.outputs[ordering.output_count++]) = {
            const_cast<std::remove_const_t<T> *>(array), room, bytes};
        array = static_cast<T *>(room);
    };
    ordering.tiles = static_cast<uint32_t>(tiles);
    ordering.segments = map.segments;
    ordering.ops = gpci_sl_is_left_unread(&batch, GPC_OP_INSERT) ? arrays.ops : nullptr;
    if (arrays.ops || batch.op == GPC_OP_ERASE)
        ordering.changes = gpci::carve<uint64_t>(layout, Ordering::COUNT_COPIES * map.segments);
    ordering.is_on = gpci::carve<uint32_t>(layout, 1);
    ordering.origins = gpci::carve<uint16_t>(layout, count);
    stand_in(arrays.keys, key);
    stand_in(arrays.ops, sizeof(uint8_t));
    stand_in(arrays.values, value);
    free_keys = ordering.inputs[0].ordered;
    stand_in(arrays.hits, sizeof(uint8_t));
    stand_in(arrays.result_keys, key);
    stand_in(arrays.result_values, value);
    if (batch.op == GPCI_SL_OP_RANK)
        stand_in(arrays.scan_counts, sizeof(uint64_t));
    return layout.bytes;
}

/* Readies the pass to order as many of its operations as the scratch can take, if that pays. */
static bool plan_ordering(const gpci_handle *handle, Pass &pass, uint64_t count)
{
    /* Measured on an H100. A list of fewer segments mostly stays in the cache anyway, and
     * operations that only read one line gain the least. */
    constexpr uint64_t LEAST_SEGMENTS = 2048;
    const gpci_sl_map &map = pass.map;
    const uint64_t least_a_leaf = map.width == 4 && pass.given.op != GPC_OP_ERASE ? 4 : 2;
    const uint64_t least = least_a_leaf * GPCI_SL_LEAVES * map.segments;
    /* Older cards lack the shared memory, and a graph's branches could share the scratch. */
    if (map.segments < LEAST_SEGMENTS || count < least || pass.given.pending || map.list.descends ||
        handle->device->architecture < 80 || handle->capturing || !map.scratch.data)
        return false;
    const uint64_t fixed = lay_out_ordering(pass, 0), each = lay_out_ordering(pass, 1) - fixed;
    const uint64_t fitting = (gpci_max(map.scratch.bytes, fixed) - fixed) / each * Ordering::TILE;
    lay_out_ordering(pass, gpci_min(gpci_min(count, fitting), INT32_MAX) / Ordering::TILE);
    if (fitting < least)
        pass.ordering = {};
    return fitting >= least;
}

/* Calls run() between the ordering of the pass's operations and that of its results. */
template <class Run> static gpc_status run_ordered(gpci_handle *handle, const Pass &pass, Run run)
{
    const Ordering &ordering = pass.ordering;
    const gpci_sl_format &format = pass.given.format;
    const unsigned shift = format.narrow_keys ? 32 : 0;
    const gpci_ordering order = {
        {format.order.coding.always >> shift, format.order.coding.negative >> shift, 0},
        format.order.infinity >> shift};
    const size_t staged =
        size_t{Ordering::TILE} * (pass.given.op == GPCI_SL_OP_RANK ? 8 : pass.map.width);
    GPCI_TRY(gpci_launch(handle,
                         ordering.inputs[0].bytes == sizeof(uint32_t) ? order_tiles<uint32_t>
                                                                      : order_tiles<uint64_t>,
                         gpci_min(ordering.tiles, 2 * handle->device->multiprocessors),
                         Ordering::THREADS, staged, ordering, pass.map.list.index.bounds, order,
                         shift));
    GPCI_TRY(run());
    return gpci_launch_early(
        handle, restore_tiles,
        ordering.tiles * ordering.output_count +
            (ordering.changes ? gpci_divide_up(ordering.segments, Ordering::THREADS) : 0),
        Ordering::THREADS, staged, ordering, pass.map.counts);
}
