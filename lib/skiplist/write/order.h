/* What gives a batch of one kind the outcome of a loop. Once its operations are sorted, those of
 * each key form a run, in which the first hits and the first insert or the last put wins. Included
 * once for each width. */

GPCI_INLINE void GPCI_W(set_item)(const gpci_sl_batch *batch, uint64_t item, uint64_t operation)
{
    const gpci_sl_items *items = &batch->sorted;
    ((GPCI_WORD *)items->keys)[item] = GPCI_W(key_of)(batch, operation);
    if (items->indexed)
        ((uint32_t *)items->payload)[item] = (uint32_t)operation;
    else
        ((GPCI_WORD *)items->payload)[item] = GPCI_W(value_of)(batch, operation);
}

/* Readies an operation for the sort. */
GPCI_INLINE void GPCI_W(gather)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    (void)map;
    if (item < gpci_live_count(batch->sorted.count, batch->arrays.live_count))
        GPCI_W(set_item)(batch, item, gpci_sl_listed(batch, item));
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
    batch->deferred[gpci_sl_add_together(&map->counters[GPCI_SL_DEFERRED], 1)] = operation;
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
    uint64_t first = 0;
    if (hit) {
        GPCI_SL_BISECT(first, item, keys[middle] < keys[item]);
        hits[operations[item]] = 0;
        hits[operations[first]] = 1;
    }
    if (batch->arrays.values &&
        (puts ? item + 1 == batch->sorted.count || keys[item + 1] != keys[item] : hit))
        GPCI_SL_POKE(GPCI_W(value_under)(&map->list, keys[item]),
                     GPCI_W(value_of)(batch, operations[puts ? item : first]));
}

/* Instead of a sort, for erases or for puts of present keys: each thread goes through
 * the whole batch, and runs the operations on its own keys. That is slow, but takes no memory. */
GPCI_INLINE void GPCI_W(run_in_turn)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                     uint64_t thread)
{
    const uint64_t threads = GPCI_CREW_OR_HOST(GPCI_SL_TURN_TAKERS, 1);
    for (uint64_t operation = 0; thread < threads && operation < batch->arrays.count; operation++) {
        const GPCI_WORD key = GPCI_W(key_of)(batch, operation);
        if (gpci_multiply_high(gpci_scramble(key), threads) != thread)
            continue;
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&map->list, true, key);
        GPCI_W(gpci_sl_descend)(&map->list, true, key, &cursor);
        const gpci_sl_outcome outcome = GPCI_W(apply_in_place)(
            map, batch, operation, batch->op, key, &cursor, GPCI_W(gpci_sl_here)(&cursor));
        if (outcome < GPCI_SL_DEFERRED) {
            gpci_sl_add(&map->counts[cursor.segment], gpci_sl_change_of(outcome));
            gpci_sl_add(&map->counters[outcome], 1);
        }
    }
}

/* The rest are for the pending operations of an add or the like, whose keys have just come in. No
 * one has seen those keys' values, so the operations can vote there for the first of them. */

GPCI_INLINE void GPCI_W(vote)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const GPCI_WORD own = batch->pending[item];
    GPCI_WORD *value = GPCI_W(value_under)(&map->list, GPCI_W(key_of)(batch, own));
    batch->ballots[item] = value;
    for (GPCI_WORD seen = GPCI_LOAD(value, RELAXED); seen > own;)
#ifdef __CUDA_ARCH__
        gpci_atomic(value).fetch_min(seen = own, GPCI_ORDER_RELAXED);
#else
        if (GPCI_SWAP_IF(value, &seen, own, RELAXED, RELAXED))
            return;
#endif
}

/* Keeps the winner in the list for deferred operations, of which there are none. */
GPCI_INLINE void GPCI_W(take_hit)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const uint32_t winner = (uint32_t)*(GPCI_WORD *)batch->ballots[item];
    (void)map;
    batch->deferred[item] = winner;
    batch->arrays.hits[batch->pending[item]] = winner == batch->pending[item];
}

GPCI_INLINE uint32_t GPCI_W(hits_before)(const gpci_sl_batch *batch, uint64_t group, uint64_t end)
{
    uint32_t hits = 0;
    GPCI_UNROLL
    for (uint64_t i = group * GPCI_SL_COUNTED_HITS; i < (group + 1) * GPCI_SL_COUNTED_HITS; i++)
        hits += i < end ? batch->arrays.hits[i] : 0;
    return hits;
}

GPCI_INLINE void GPCI_W(count_hits)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                    uint64_t group)
{
    (void)map;
    if (group == 0)
        batch->rows[0] = 0;
    batch->rows[group + 1] = GPCI_W(hits_before)(batch, group, batch->arrays.count);
}

/* Each operation reports the winner's value or row, and the winner stores it. Adds come later. */
GPCI_INLINE void GPCI_W(give_value)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                    uint64_t item)
{
    const uint64_t winner = batch->deferred[item], group = winner / GPCI_SL_COUNTED_HITS;
    const uint64_t row =
        batch->rows ? batch->rows[group] + GPCI_W(hits_before)(batch, group, winner) : 0;
    const GPCI_WORD value = batch->op == GPCI_SL_OP_ADD
                                ? (GPCI_WORD)gpci_sl_nothing(batch->value_type)
                                : GPCI_W(value_of)(batch, winner) + (GPCI_WORD)row;
    (void)map;
    if (winner == batch->pending[item])
        *(GPCI_WORD *)batch->ballots[item] = value;
    GPCI_W(gpci_sl_set_value)(&batch->format, batch->arrays.result_values, batch->pending[item],
                              value);
}
