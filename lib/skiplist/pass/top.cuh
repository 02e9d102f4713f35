/* The bounds between the children of one level of the directory's index, as a search tree in shared
 * memory. That pays a block that stays for many rounds; without one, the level is the root's. */
template <class Word> struct directory_top {
    static constexpr unsigned MOST_DEPTH = 11;
    using Tree = gpci::SearchTree<Word, MOST_DEPTH>;
    unsigned level = 0;
    unsigned depth = 0;
    const Tree *tree = nullptr;

    /* A bound is a child's greatest code, and the tree takes a cell's least, so it is planted with
     * both the codes and the children reversed. It ends in a barrier. */
    static __device__ __forceinline__ directory_top planted(const gpci_index &index)
    {
        __shared__ Tree tree;
        unsigned level = 0, depth = 0;
        while (index.last_child[level] >> MOST_DEPTH)
            level++;
        while (index.last_child[level] >> depth)
            depth++;
        for (uint32_t child = threadIdx.x + 1; child < 1U << depth; child += blockDim.x)
            tree.plant((1U << depth) - child, depth,
                       child <= index.last_child[level]
                           ? static_cast<Word>(~index.bounds[child * index.stride[level]])
                           : 0);
        __syncthreads();
        return {level, depth, &tree};
    }

    __device__ __forceinline__ uint32_t child_of(Word key) const
    {
        uint32_t cell[1] = {0};
        if (depth > 0)
            tree->classify(depth, {static_cast<Word>(~key)}, cell);
        return (1U << depth) - 1 - cell[0];
    }
};
