/* The slabs that snapshots hold; share.c has the story. Included once for each width. */

GPCI_INLINE void GPCI_W(hold_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t segment)
{
    (void)slabs;
    map->list.slabs[segment]->holders++;
}

/* Takes a slab of a snapshot. If no one has it then, it is freed and counted as emptied. */
GPCI_INLINE void GPCI_W(let_go)(const gpci_sl_map *map, const gpci_sl_slabs *slabs, uint64_t item)
{
    gpci_sl_slab *slab = slabs->addresses[item];
    if (--slab->holders == 0 && slab->retired)
        map->free[map->pool - map->segments +
                  gpci_sl_add_together(&map->counters[GPCI_SL_EMPTIED], 1)] = slab;
}

GPCI_INLINE void GPCI_W(mark_key)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                  uint64_t operation)
{
    const unsigned op = gpci_sl_op_of(batch, operation);
    const GPCI_WORD key = GPCI_W(key_of)(batch, operation);
    if (op > UINT8_MAX || (op >= GPC_OP_INSERT && op <= GPC_OP_ERASE))
        gpci_sl_raise_flag(&map->marks[gpci_sl_segment_of(&map->list, key) + 1]);
}

/* Lists a shared segment if it is marked. Counts it as added, and its pairs as removed. */
GPCI_INLINE void GPCI_W(list_copy)(const gpci_sl_map *map, const gpci_sl_slabs *copies,
                                   uint64_t segment)
{
    uint64_t *counters = map->counters;
    if (!map->marks[segment + 1] || !gpci_sl_is_shared(map, segment))
        return;
    copies->segments[gpci_sl_add_together(&counters[GPCI_SL_ADDED], 1)] = (uint32_t)segment;
    gpci_sl_add_together(&counters[GPCI_SL_REMOVED], gpci_sl_pairs_of(map, segment));
}

GPCI_INLINE gpci_sl_slab *GPCI_W(copy_for)(const gpci_sl_map *map, uint64_t number)
{
    return map->free[map->pool - map->segments - 1 - number];
}

/* A slab names nothing by its address. This leaves out the ranks, which a snapshot's reads may be
 * writing. */
GPCI_INLINE void GPCI_W(copy_slab)(const gpci_sl_map *map, const gpci_sl_slabs *copies,
                                   uint64_t item)
{
    typedef struct __attribute__((aligned(GPCI_SL_COPY_BYTES), may_alias)) part {
        char bytes[GPCI_SL_COPY_BYTES];
    } part;
    const uint64_t parts = GPCI_SL_SLAB_NODES * sizeof(GPCI_SL_NODE) / sizeof(part);
    const uint64_t at = item % parts, number = item / parts;
    const gpci_sl_slab *slab =
        map->list.slabs[copies->segments ? copies->segments[number] : number];
    if (at < offsetof(gpci_sl_slab, ranks) / sizeof(part) ||
        at >= sizeof(gpci_sl_slab) / sizeof(part))
        ((part *)GPCI_W(copy_for)(map, number))[at] = ((const part *)slab)[at];
}

GPCI_INLINE void GPCI_W(take_copy)(const gpci_sl_map *map, const gpci_sl_slabs *copies,
                                   uint64_t number)
{
    const uint64_t segment = copies->segments ? copies->segments[number] : number;
    map->list.slabs[segment]->retired = 1;
    map->list.slabs[segment] = GPCI_W(copy_for)(map, number);
    map->list.slabs[segment]->holders = 0;
    gpci_sl_set_root(map, segment, map->list.slabs[segment], &map->list.slabs[segment]->root);
}
