/* The items of a rebuild, in the order of its steps: put the leaves in order, stream their pairs
 * out, merge a sorted batch in, and write packed nodes. Included once for each width. */

/* Adds the pairs and the empty leaves among some nodes to the tally. */
GPCI_INLINE void GPCI_W(recount)(const gpci_sl_job *job, uint64_t item)
{
    gpci_sl_control *control = job->list.control;
    uint64_t first = GPCI_SL_FIRST_LEAF + item * GPCI_SL_RECOUNT_NODES;
    uint64_t end =
        gpci_min(first + GPCI_SL_RECOUNT_NODES, gpci_min(control->used, job->list.capacity));
    uint64_t pairs = 0;
    uint64_t empty = 0;
    for (uint64_t at = first; at < end; at++) {
        uint32_t status = GPCI_W(gpci_sl_node_at)(&job->list, at)->status;
        pairs += gpci_popcount(gpci_sl_pairs_in(status));
        empty += gpci_sl_is_current_leaf(status) && !gpci_sl_live(status);
    }
    if (pairs)
        GPCI_FETCH_ADD(&control->tally[GPCI_SL_ADDED], pairs, RELAXED);
    if (empty)
        GPCI_FETCH_ADD(&control->tally[GPCI_SL_EMPTIED], empty, RELAXED);
}

/* Sorting the pool by upper bound orders the leaves without walking their chain. */
GPCI_INLINE void GPCI_W(list_node)(const gpci_sl_job *job, uint64_t item)
{
    const GPCI_SL_NODE *node = GPCI_W(gpci_sl_node_at)(&job->list, GPCI_SL_FIRST_LEAF + item);
    ((GPCI_WORD *)job->order.highs)[item] = gpci_sl_is_current_leaf(node->status) ? node->high : 0;
    job->order.nodes[item] = (uint32_t)(GPCI_SL_FIRST_LEAF + item);
}

GPCI_INLINE void GPCI_W(count_leaf)(const gpci_sl_job *job, uint64_t item)
{
    uint64_t at = gpci_sl_ordered_node(&job->order, item);
    job->order.ranks[item] =
        gpci_popcount(gpci_sl_pairs_in(GPCI_W(gpci_sl_node_at)(&job->list, at)->status));
}

/* In place of counting and summing, for a list that nothing has changed since it was packed. */
GPCI_INLINE void GPCI_W(rank_packed_leaf)(const gpci_sl_job *job, uint64_t item)
{
    job->order.ranks[item] = gpci_min(item * GPCI_SL_FILL, job->shape.size);
}

GPCI_INLINE void GPCI_W(spread_rank)(const gpci_sl_job *job, uint64_t item)
{
    job->order.ranks_by_node[gpci_sl_ordered_node(&job->order, item)] = job->order.ranks[item];
}

/* Writes a leaf's pairs in order from element `first`. Either array may be NULL. */
GPCI_INLINE void GPCI_W(export_leaf)(const GPCI_SL_NODE *node, gpci_coding coding, GPCI_WORD *keys,
                                     GPCI_WORD *values, uint64_t first)
{
    GPCI_SL_FRONT front;
    GPCI_W(gpci_sl_read_front)(node, true, &front);
    GPCI_W(gpci_sl_write_in_order)(node, &front, gpci_sl_live(front.status), coding, keys, values,
                                   first, UINT64_MAX);
}

/* Sets a tile's start to the number of old keys below its first item's. */
GPCI_INLINE void GPCI_W(bound_ranks)(const gpci_sl_job *job, uint64_t tile)
{
    const GPCI_WORD *old = (const GPCI_WORD *)job->old.keys;
    uint64_t below = job->old.count;
    if (tile * GPCI_SL_TILE < job->merge.count) {
        GPCI_WORD key = ((const GPCI_WORD *)job->merge.keys)[tile * GPCI_SL_TILE];
        below = 0;
        GPCI_SL_BISECT(below, job->old.count, old[middle] < key);
    }
    job->tile_starts[tile] = below;
}

/* Readies an operation for the sort. Most add their key, so `mark` only corrects the others. */
GPCI_INLINE void GPCI_W(gather)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_batch *batch = &job->batch;
    uint64_t operation = gpci_sl_operation(batch, item);
    ((GPCI_WORD *)job->merge.keys)[item] = GPCI_W(key_of)(batch, operation);
    ((uint32_t *)job->merge.payload)[item] = (uint32_t)operation;
    if (batch->arrays.hits)
        batch->arrays.hits[operation] = 1;
}

/* GPCI_SL_ADDED for a fresh item. Any other put is deferred, to overwrite once the key is in. */
GPCI_INLINE gpci_sl_outcome GPCI_W(mark)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_merge *merge = &job->merge;
    const GPCI_WORD *keys = (const GPCI_WORD *)merge->keys;
    const GPCI_WORD *old = (const GPCI_WORD *)job->old.keys;
    GPCI_WORD key = keys[item];
    bool fresh = item == 0 || keys[item - 1] != key;
    if (job->old.count) {
        uint64_t below = job->tile_starts[item / GPCI_SL_TILE];
        GPCI_SL_BISECT(below, job->tile_starts[item / GPCI_SL_TILE + 1], old[middle] < key);
        merge->old_ranks[item] = below;
        fresh = fresh && (below == job->old.count || old[below] != key);
    }
    if (fresh)
        return GPCI_SL_ADDED;
    if (!merge->indexed)
        return GPCI_SL_PRESENT;
    uint32_t operation = ((const uint32_t *)merge->payload)[item];
    if (job->batch.arrays.hits)
        job->batch.arrays.hits[operation] = 0;
    return gpci_sl_op_of(&job->batch, operation) == GPC_OP_PUT ? GPCI_SL_DEFERRED : GPCI_SL_PRESENT;
}

/* Sets a tile's start to the first item that belongs in that tile of leaves or after it. */
GPCI_INLINE void GPCI_W(bound_items)(const gpci_sl_job *job, uint64_t tile)
{
    const gpci_sl_merge *merge = &job->merge;
    uint64_t first = gpci_min(tile * GPCI_SL_TILE * GPCI_SL_FILL, job->shape.size);
    uint64_t item = first - gpci_min(first, job->old.count);
    GPCI_SL_BISECT(item, gpci_min(merge->count, first + merge->count - merge->fresh_count),
                   gpci_sl_place_of(job, middle) < first);
    job->tile_starts[tile] = item;
}

GPCI_INLINE GPCI_WORD GPCI_W(fresh_value)(const gpci_sl_job *job, uint64_t item)
{
    return job->merge.indexed
               ? GPCI_W(value_of)(&job->batch, ((const uint32_t *)job->merge.payload)[item])
               : ((const GPCI_WORD *)job->merge.payload)[item];
}

/* Completes `node`, which has its pairs, as packed leaf number `leaf`. */
GPCI_INLINE void GPCI_W(finish_leaf)(const gpci_sl_job *job, uint64_t leaf, GPCI_SL_NODE *node)
{
    bool is_last = leaf + 1 == gpci_sl_leaf_count(&job->shape);
    GPCI_W(gpci_sl_pack)(node, 0,
                         (unsigned)gpci_min(job->shape.size - leaf * GPCI_SL_FILL, GPCI_SL_FILL));
    node->high = is_last ? GPCI_WORD_MAX : node->keys[GPCI_SL_FILL - 1];
    node->next = is_last ? 0 : (GPCI_WORD)(GPCI_SL_FIRST_LEAF + leaf + 1);
    ((GPCI_WORD *)job->shape.highs)[leaf] = node->high;
}

/* Fills `node`, which is all zeros, as one of the nodes above the leaves; item 0 also resets the
 * control block. Every level has a node, so a promotion never adds a level. */
GPCI_INLINE void GPCI_W(build_upper)(const gpci_sl_job *job, uint64_t item, GPCI_SL_NODE *node)
{
    const gpci_sl_shape *shape = &job->shape;
    const GPCI_WORD *highs = (const GPCI_WORD *)shape->highs;
    uint64_t at = shape->head[1] + item;
    unsigned level = 1;
    uint64_t leaves_a_child = 1;
    for (; at >= shape->head[level + 1]; level++)
        leaves_a_child *= GPCI_SL_FILL;
    uint64_t first = (at - shape->head[level]) * GPCI_SL_FILL;
    unsigned count =
        (unsigned)gpci_min(shape->head[level] - shape->head[level - 1] - first, GPCI_SL_FILL);
    bool is_last = at + 1 == shape->head[level + 1];

    GPCI_W(gpci_sl_pack)(node, level, count);
    node->high = is_last ? GPCI_WORD_MAX : highs[(first + count) * leaves_a_child - 1];
    node->next = is_last ? 0 : (GPCI_WORD)(at + 1);
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++) {
        uint64_t child = first + slot;
        node->keys[slot] = slot < count && child > 0 ? highs[child * leaves_a_child - 1] + 1 : 0;
        node->values[slot] = slot < count ? (GPCI_WORD)(shape->head[level - 1] + child) : 0;
    }
    if (item > 0)
        return;

    gpci_sl_control *control = job->list.control;
    control->used = shape->head[GPCI_SL_LEVELS];
    for (level = GPCI_SL_LEVELS; level-- > 0;) {
        control->head[level] = shape->head[level];
        if (shape->head[level + 1] - shape->head[level] == 1)
            control->top = level;
    }
}
