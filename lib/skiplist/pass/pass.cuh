/* A pass over a batch's operations. Its blocks stay for many rounds, so it pays them to hold the
 * top of the directory in shared memory, and their warps never wait for each other. */

constexpr unsigned MOST_TREE_DEPTH = 11;

extern __shared__ uint4 pass_memory[];
static __shared__ outcomes::queues pass_queues;

/* The bounds between the children of one level of the directory's index, as a search tree. */
template <class Word> struct directory_top {
    unsigned level = 0;
    unsigned depth = 0;

    __host__ __device__ explicit directory_top(const gpci_index &index)
    {
        while (index.last_child[level] >> MOST_TREE_DEPTH)
            level++;
        while (index.last_child[level] >> depth)
            depth++;
    }

    __host__ __device__ size_t bytes() const
    {
        return gpci_divide_up(sizeof(Word) << depth, sizeof(uint4)) * sizeof(uint4);
    }

    /* It ends in a barrier. */
    static __device__ __forceinline__ directory_top planted(const gpci_index &index)
    {
        const directory_top top(index);
        for (uint32_t child = threadIdx.x + 1; child < 1U << top.depth; child += blockDim.x)
            reinterpret_cast<Word *>(pass_memory)[gpci_tree_node(child, top.depth)] =
                child <= index.last_child[top.level]
                    ? static_cast<Word>(index.bounds[child * index.stride[top.level]])
                    : ~Word{0};
        __syncthreads();
        return top;
    }

    __device__ __forceinline__ uint32_t child_of(Word key) const
    {
        uint32_t offset = sizeof(Word);
#pragma unroll
        for (unsigned step = 0; step < MOST_TREE_DEPTH && step < depth; step++)
            offset = 2 * offset + (*reinterpret_cast<const Word *>(
                                       reinterpret_cast<const char *>(pass_memory) + offset) < key
                                       ? sizeof(Word)
                                       : 0);
        return offset / sizeof(Word) - (1U << depth);
    }
};

/* All but the first stage a line for each thread, and have two blocks on a multiprocessor. */
enum pass_kind { CONCURRENT, FETCHING, SWEEPING };

template <class Word>
static gpc_status launch_pass(gpci_handle *handle, void (*kernel)(gpci::Pass, uint64_t),
                              pass_kind kind, const gpci_sl_map &map, const gpci_sl_batch &batch,
                              uint64_t count)
{
    /* Older cards have less shared memory. */
    const unsigned threads =
        handle->device->architecture < 80 ? PASS_THREADS<Word> / 2 : PASS_THREADS<Word>;
    const size_t bytes = directory_top<Word>(map.list.index).bytes() +
                         (kind != CONCURRENT ? threads * sizeof(staged_line) : 0);
    const auto run = [&](const gpci::Pass &pass, uint64_t length) {
        return gpci_launch(handle, kernel,
                           gpci_min(gpci_divide_up(length, threads),
                                    (kind == CONCURRENT ? 1 : 2) * handle->device->multiprocessors),
                           threads, bytes, pass, length);
    };
    return kind == SWEEPING ? gpci::run_passes(handle, map, batch, sizeof(Word), count, run)
                            : run(gpci::Pass{map, {batch}, {}}, count);
}
