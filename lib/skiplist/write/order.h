/* What gives a batch of one kind the outcome of a loop. Once its operations are sorted, those of
 * each key form a run, in which the first hits and the first insert or the last put wins. Included
 * once for each width. */

/* Readies an operation for the sort. One of a few finds its place by counting. */
GPCI_INLINE void GPCI_W(gather)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const gpci_sl_items *items = &batch->sorted;
    (void)map;
    if (item >= gpci_live_count(items->count, batch->arrays.live_count))
        return;
    const uint64_t operation = gpci_sl_listed(batch, item);
    const GPCI_WORD key = GPCI_W(key_of)(batch, operation);
    const GPCI_WORD value = items->indexed ? 0 : GPCI_W(value_of)(batch, operation);
    uint64_t place = item;
    if (items->count <= GPCI_SL_FEW_ITEMS) {
        place = 0;
        for (uint64_t first = 0; first < items->count; first += GPCI_SL_GROUP) {
            GPCI_UNROLL
            for (uint64_t other = first; other < first + GPCI_SL_GROUP; other++) {
                const GPCI_WORD theirs = GPCI_W(key_of)(
                    batch, gpci_sl_listed(batch, other < items->count ? other : item));
                place += theirs < key || (theirs == key && other < item);
            }
        }
    }
    ((GPCI_WORD *)items->keys)[place] = key;
    if (items->indexed)
        ((uint32_t *)items->payload)[place] = (uint32_t)operation;
    else
        ((GPCI_WORD *)items->payload)[place] = value;
}

/* Tallies whether float items that are sorted by their bits have a NaN or a -0. */
GPCI_INLINE void GPCI_W(look_for_ties)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                       uint64_t item)
{
    const gpci_ordering order = batch->format.order;
    const GPCI_WORD *codes = (const GPCI_WORD *)batch->sorted.keys;
    const GPCI_WORD infinity = GPCI_W(gpci_encode)(order.coding, (GPCI_WORD)order.infinity);
    const GPCI_WORD minus_zero = GPCI_WORD_MAX / 2;
    uint64_t first = 0;
    for (uint64_t span = batch->sorted.count; span > 1; span -= span / 2)
        first += codes[first + span / 2] <= minus_zero ? span / 2 : 0;
    map->tally[item] = codes[first] == minus_zero || codes[0] < (GPCI_WORD)~infinity ||
                       codes[batch->sorted.count - 1] > infinity;
}

/* The value of a key, or NULL, while no key comes or goes. */
GPCI_INLINE GPCI_WORD *GPCI_W(value_under)(const gpci_sl_list *list, GPCI_WORD key)
{
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(list, true, key);
    GPCI_SL_FRONT front;
    const uint32_t match = GPCI_W(gpci_sl_locate)(list, true, key, 0, &cursor, &front);
    return match ? &GPCI_W(gpci_sl_here)(&cursor)->values[gpci_lowest_bit(match)] : NULL;
}

/* The last item of a run overwrites its key's value, or is deferred if the key is absent. */
GPCI_INLINE void GPCI_W(put_last)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const GPCI_WORD *keys = (const GPCI_WORD *)batch->sorted.keys;
    const uint32_t operation = ((const uint32_t *)batch->sorted.payload)[item];
    if (item + 1 < batch->sorted.count && keys[item + 1] == keys[item])
        return;
    const GPCI_WORD given = GPCI_W(value_of)(batch, operation);
    GPCI_WORD *value = GPCI_W(value_under)(&map->list, keys[item]);
    if (value) {
        GPCI_SL_POKE(value, given);
        return;
    }
    batch->deferred[gpci_sl_add_together(&map->tally[GPCI_SL_DEFERRED], 1)] = operation;
    if (batch->arrays.hits)
        batch->arrays.hits[operation] = 1;
}

/* After the operations have raced: a repeat hands its hit to the first of its run, and the key gets
 * the winner's value. */
GPCI_INLINE void GPCI_W(settle)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const GPCI_WORD *keys = (const GPCI_WORD *)batch->sorted.keys;
    const uint32_t *operations = (const uint32_t *)batch->sorted.payload;
    uint8_t *hits = batch->arrays.hits;
    if (item == 0 || keys[item - 1] != keys[item])
        return;
    const bool hit = hits && hits[operations[item]], puts = batch->op == GPC_OP_PUT;
    uint64_t first = item;
    if (hit) {
        GPCI_SL_GO_BACK(first, keys[middle] < keys[item]);
        hits[operations[item]] = 0;
        hits[operations[first]] = 1;
    }
    if (batch->arrays.values &&
        (puts ? item + 1 == batch->sorted.count || keys[item + 1] != keys[item] : hit))
        GPCI_SL_POKE(GPCI_W(value_under)(&map->list, keys[item]),
                     GPCI_W(value_of)(batch, operations[puts ? item : first]));
}

/* The rest are for the pending operations of an add or the like, whose keys have just come in. No
 * one has seen those keys' values, so the operations can vote there for the first of them. */

GPCI_INLINE GPCI_WORD *GPCI_W(new_value)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                         uint64_t item)
{
    return GPCI_W(value_under)(&map->list, GPCI_W(key_of)(batch, batch->pending[item]));
}

GPCI_INLINE void GPCI_W(open_vote)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                   uint64_t item)
{
    GPCI_WORD *value = GPCI_W(new_value)(map, batch, item);
    if (GPCI_LOAD(value, RELAXED) != GPCI_WORD_MAX)
        GPCI_SL_POKE(value, GPCI_WORD_MAX);
}

GPCI_INLINE void GPCI_W(vote)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    GPCI_WORD *value = GPCI_W(new_value)(map, batch, item);
    const GPCI_WORD own = batch->pending[item];
    for (GPCI_WORD seen = GPCI_LOAD(value, RELAXED); seen > own;)
#ifdef __CUDA_ARCH__
        gpci_atomic(value).fetch_min(seen = own, GPCI_ORDER_RELAXED);
#else
        if (GPCI_SWAP_IF(value, &seen, own, RELAXED, RELAXED))
            return;
#endif
}

GPCI_INLINE void GPCI_W(take_hit)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    batch->arrays.hits[batch->pending[item]] =
        *GPCI_W(new_value)(map, batch, item) == batch->pending[item];
}

GPCI_INLINE uint32_t GPCI_W(hits_before)(const gpci_sl_batch *batch, uint64_t group, uint64_t end)
{
    uint32_t hits = 0;
    GPCI_UNROLL
    for (uint64_t i = group * GPCI_SL_GROUP; i < (group + 1) * GPCI_SL_GROUP; i++)
        hits += i < end ? batch->arrays.hits[i] : 0;
    return hits;
}

GPCI_INLINE void GPCI_W(count_hits)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                    uint64_t group)
{
    (void)map;
    batch->rows[group] = GPCI_W(hits_before)(batch, group, batch->arrays.count);
}

/* The operation that has hit stores its value, or its row. */
GPCI_INLINE void GPCI_W(give_value)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                    uint64_t item)
{
    const uint64_t operation = batch->pending[item], group = operation / GPCI_SL_GROUP;
    if (!batch->arrays.hits[operation])
        return;
    const uint64_t row =
        batch->rows ? batch->rows[group] + GPCI_W(hits_before)(batch, group, operation) : 0;
    const GPCI_WORD value = GPCI_W(value_of)(batch, operation) + (GPCI_WORD)row;
    GPCI_SL_POKE(GPCI_W(new_value)(map, batch, item), value);
}
