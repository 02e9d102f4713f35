/* Puts on hot keys. Stores to one line take turns, and stall its readers. But once a put has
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
