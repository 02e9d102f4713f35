/* One node, and what can be told from one reading of it. Included once for each width. */

/* 128 bytes, or 256 with 64-bit keys. */
typedef struct __attribute__((aligned(16))) GPCI_SL_NODE {
    uint32_t status;               /* any writer, by compare-and-swap */
    uint32_t claims;               /* any writer, by adding one; the first claims each get a slot */
    GPCI_WORD keys[GPCI_SL_SLOTS]; /* each by the thread that claimed its slot */
    GPCI_WORD high; /* its range's last key, or the greatest code at a segment's end */
    GPCI_WORD next; /* a hint; 0 at the segment's end */
    GPCI_WORD values[GPCI_SL_SLOTS + GPCI_WIDTH / 64]; /* like keys; above the leaves, hints */
} GPCI_SL_NODE;

/* A copy of the start of a node. Only the keys that its status calls live mean anything. */
typedef struct __attribute__((aligned(16))) GPCI_SL_FRONT {
    uint32_t status;
    uint32_t claims;
    GPCI_WORD keys[GPCI_SL_SLOTS];
} GPCI_SL_FRONT;

/* The acquire keeps the reads of live slots from passing the read of the bits that publish them. */
GPCI_INLINE void GPCI_W(gpci_sl_read_front)(const GPCI_SL_NODE *node, bool in_place,
                                            GPCI_SL_FRONT *front)
{
#ifdef __CUDA_ARCH__
    uint32_t status = in_place ? 0 : GPCI_SL_LOAD_STATUS(&node->status);
    GPCI_UNROLL
    for (unsigned i = 0; i < sizeof *front / sizeof(uint4); i++) {
        const uint4 part = ((const uint4 *)node)[i];
        memcpy((char *)front + i * sizeof part, &part, sizeof part);
    }
    if (!in_place)
        front->status = status;
#else
    if (in_place) {
        front->status = GPCI_SL_PEEK(&node->status);
        memcpy(front->keys, node->keys, sizeof front->keys);
        return;
    }
    front->status = GPCI_SL_LOAD_STATUS(&node->status);
    front->claims = GPCI_SL_PEEK(&node->claims);
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++)
        front->keys[i] = GPCI_SL_PEEK(&node->keys[i]);
#endif
}

/* Gives a private node `count` live slots, which are to hold keys in order. */
GPCI_INLINE void GPCI_W(gpci_sl_pack)(GPCI_SL_NODE *node, unsigned level, unsigned count)
{
    node->status = gpci_sl_packed_status(level, count);
    node->claims = count;
}

/* The bit of the live slot that holds the key, or 0. */
GPCI_INLINE uint32_t GPCI_W(gpci_sl_match)(const GPCI_SL_FRONT *front, GPCI_WORD key)
{
    uint32_t slots = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++)
        slots |= (uint32_t)(front->keys[i] == key) << i;
    return slots & gpci_sl_live(front->status);
}

/* The live slots with keys at or above the given one. */
GPCI_INLINE uint32_t GPCI_W(gpci_sl_slots_from)(const GPCI_SL_FRONT *front, GPCI_WORD key)
{
    uint32_t slots = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++)
        slots |= (uint32_t)(front->keys[i] >= key) << i;
    return slots & gpci_sl_live(front->status);
}

/* The live slot with the greatest key at or below `key`, and that key; or GPCI_SL_SLOTS. */
GPCI_INLINE unsigned GPCI_W(gpci_sl_floor)(const GPCI_SL_FRONT *front, GPCI_WORD key,
                                           GPCI_WORD *floor_key)
{
    unsigned slot = GPCI_SL_SLOTS;
    GPCI_WORD best = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++) {
        bool better = (front->status >> i & 1) & (front->keys[i] <= key) & (front->keys[i] >= best);
        best = better ? front->keys[i] : best;
        slot = better ? i : slot;
    }
    *floor_key = best;
    return slot;
}

/* The same for the least key at or above `key`: the floor in the reverse order. */
GPCI_INLINE unsigned GPCI_W(gpci_sl_ceiling)(const GPCI_SL_FRONT *front, GPCI_WORD key,
                                             GPCI_WORD *ceiling_key)
{
    GPCI_SL_FRONT reversed = *front;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++)
        reversed.keys[i] = ~front->keys[i];
    const unsigned slot = GPCI_W(gpci_sl_floor)(&reversed, ~key, ceiling_key);
    *ceiling_key = ~*ceiling_key;
    return slot;
}

/* How many of `slots` hold keys below the given one. */
GPCI_INLINE unsigned GPCI_W(gpci_sl_rank)(const GPCI_SL_FRONT *front, uint32_t slots, GPCI_WORD key)
{
    return gpci_popcount(slots & ~GPCI_W(gpci_sl_slots_from)(front, key));
}

/* Writes the pairs in `slots` in key order from element `first`, but none at or past `end`. */
GPCI_INLINE void GPCI_W(gpci_sl_write_in_order)(const GPCI_SL_NODE *node,
                                                const GPCI_SL_FRONT *front, uint32_t slots,
                                                const gpci_sl_format *format, void *keys,
                                                void *values, uint64_t first, uint64_t end)
{
    bool in_order = gpci_sl_are_in_order(front->status, slots);
    unsigned earlier = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_SLOTS; i++) {
        if (!(slots >> i & 1))
            continue;
        uint64_t to =
            first + (in_order ? earlier++ : GPCI_W(gpci_sl_rank)(front, slots, front->keys[i]));
        if (to >= end)
            continue;
        GPCI_W(gpci_sl_set_key)(format, keys, to, GPCI_W(gpci_sl_key_of)(format, front->keys[i]));
        if (values)
            GPCI_W(gpci_sl_set_value)(format, values, to, GPCI_SL_PEEK(&node->values[i]));
    }
}
