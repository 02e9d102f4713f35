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
        uint64_t status = GPCI_W(gpci_sl_node_at)(&job->list, at)->status;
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

/* Readies an operation for the sort. Most add their key, so `mark` only corrects the others. */
GPCI_INLINE void GPCI_W(gather)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_batch *batch = &job->batch;
    uint64_t operation = gpci_sl_operation(batch, item);
    ((GPCI_WORD *)job->merge.keys)[item] = GPCI_W(key_of)(batch, operation);
    if (job->merge.indexed)
        ((uint32_t *)job->merge.cargo)[item] = (uint32_t)operation;
    else
        ((GPCI_WORD *)job->merge.cargo)[item] = GPCI_W(value_of)(batch, operation);
    if (batch->arrays.hits)
        batch->arrays.hits[operation] = 1;
}

/* GPCI_SL_ADDED for a fresh item. Any other put is deferred, to overwrite once the key is in.
 * The item's rank among the old keys is known to lie from *rank to `rank_end`. */
GPCI_INLINE gpci_sl_outcome GPCI_W(mark)(const gpci_sl_job *job, uint64_t item, uint64_t *rank,
                                         uint64_t rank_end)
{
    const gpci_sl_merge *merge = &job->merge;
    const GPCI_WORD *keys = (const GPCI_WORD *)merge->keys;
    const GPCI_WORD *old = (const GPCI_WORD *)job->old.keys;
    GPCI_WORD key = keys[item];
    bool fresh = item == 0 || keys[item - 1] != key;
    if (job->old.count) {
        uint64_t below = *rank;
        GPCI_SL_BISECT(below, rank_end, old[middle] < key);
        *rank = merge->old_ranks[item] = below;
        fresh = fresh && (below == job->old.count || old[below] != key);
    }
    if (fresh)
        return GPCI_SL_ADDED;
    if (!merge->indexed)
        return GPCI_SL_PRESENT;
    uint32_t operation = ((const uint32_t *)merge->cargo)[item];
    if (job->batch.arrays.hits)
        job->batch.arrays.hits[operation] = 0;
    return gpci_sl_op_of(&job->batch, operation) == GPC_OP_PUT ? GPCI_SL_DEFERRED : GPCI_SL_PRESENT;
}

/* Fills `node`, which is all zeros, as packed leaf `leaf`. No fresh item from `item` on belongs
 * before it, and all earlier ones do. Returns the same for the next leaf. */
GPCI_INLINE uint64_t GPCI_W(build_leaf)(const gpci_sl_job *job, uint64_t leaf, uint64_t item,
                                        GPCI_SL_NODE *node)
{
    const gpci_sl_merge *merge = &job->merge;
    uint64_t first = leaf * GPCI_SL_FILL;
    unsigned count = (unsigned)gpci_min(job->shape.size - first, GPCI_SL_FILL);
    uint64_t fresh = merge->count ? gpci_sl_fresh_before(merge, item) : 0;

    /* Choose every slot's source first, so that the loads of the pairs can all overlap. */
    uint64_t source[GPCI_SL_FILL];
    uint32_t from_batch = 0;
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++) {
        source[slot] = first + slot - fresh;
        if (fresh == merge->fresh_count)
            continue;
        item = gpci_sl_next_fresh(merge, item, fresh);
        if (gpci_sl_old_rank(job, item) == source[slot]) {
            from_batch |= 1U << slot;
            source[slot] = item++;
            fresh++;
        }
    }
    GPCI_WORD keys[GPCI_SL_FILL];
    GPCI_WORD values[GPCI_SL_FILL];
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++) {
        bool is_new = from_batch >> slot & 1;
        keys[slot] = values[slot] = 0;
        if (slot >= count)
            continue;
        keys[slot] = ((const GPCI_WORD *)(is_new ? merge->keys : job->old.keys))[source[slot]];
        if (is_new && merge->indexed)
            values[slot] = ((const uint32_t *)merge->cargo)[source[slot]];
        else
            values[slot] =
                ((const GPCI_WORD *)(is_new ? merge->cargo : job->old.values))[source[slot]];
    }
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++)
        if (merge->indexed && (from_batch >> slot & 1))
            values[slot] = GPCI_W(value_of)(&job->batch, values[slot]);
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++)
        node->keys[slot] = keys[slot], node->values[slot] = values[slot];

    bool is_last = leaf + 1 == gpci_sl_leaf_count(&job->shape);
    node->status = gpci_sl_packed_status(0, count);
    node->high = is_last ? GPCI_WORD_MAX : keys[GPCI_SL_FILL - 1];
    node->next = is_last ? 0 : (GPCI_WORD)(GPCI_SL_FIRST_LEAF + leaf + 1);
    ((GPCI_WORD *)job->shape.highs)[leaf] = node->high;
    return item;
}

/* Item 0 also resets the control block. Every level has a node, so a promotion never adds one. */
GPCI_INLINE void GPCI_W(build_upper)(const gpci_sl_job *job, uint64_t item)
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

    GPCI_SL_NODE node;
    memset(&node, 0, sizeof node);
    node.status = gpci_sl_packed_status(level, count);
    node.high = is_last ? GPCI_WORD_MAX : highs[(first + count) * leaves_a_child - 1];
    node.next = is_last ? 0 : (GPCI_WORD)(at + 1);
    GPCI_UNROLL
    for (unsigned slot = 0; slot < GPCI_SL_FILL; slot++) {
        uint64_t child = first + slot;
        node.keys[slot] = slot < count && child > 0 ? highs[child * leaves_a_child - 1] + 1 : 0;
        node.values[slot] = slot < count ? (GPCI_WORD)(shape->head[level - 1] + child) : 0;
    }
    *GPCI_W(gpci_sl_node_at)(&job->list, at) = node;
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
