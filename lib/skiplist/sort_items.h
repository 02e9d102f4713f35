/* The items that put a batch in key order around the radix sort. Included once for each width. */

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

/* The bits in which the item's key differs from the first item's. */
GPCI_INLINE GPCI_WORD GPCI_W(differences)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_batch *batch = &job->batch;
    return GPCI_W(key_of)(batch, gpci_sl_operation(batch, item)) ^
           GPCI_W(key_of)(batch, gpci_sl_operation(batch, 0));
}

/* Whether an item exists and agrees with `key` in the bits that were sorted by. Its run's first
 * item may be moving it meanwhile, but only in exchange for another that agrees. */
GPCI_INLINE bool GPCI_W(is_in_run)(const gpci_sl_merge *merge, uint64_t item, GPCI_WORD key)
{
    return item < merge->count &&
           (GPCI_SL_PEEK(&((const GPCI_WORD *)merge->keys)[item]) ^ key) >> merge->unsorted_bits ==
               0;
}

/* Moves an item left, but not past `first` or an equal key. */
GPCI_INLINE void GPCI_W(sink)(const gpci_sl_merge *merge, uint64_t first, uint64_t item)
{
    GPCI_WORD *keys = (GPCI_WORD *)merge->keys;
    size_t cargo_bytes = GPCI_WIDTH == 32 || merge->indexed ? 4 : 8;
    GPCI_WORD key = keys[item];
    if (keys[item - 1] <= key)
        return;
    uint64_t cargo = gpci_word_at(merge->cargo, cargo_bytes, item);
    for (; item > first && keys[item - 1] > key; item--) {
        GPCI_SL_POKE(&keys[item], keys[item - 1]);
        gpci_set_word(merge->cargo, cargo_bytes, item,
                      gpci_word_at(merge->cargo, cargo_bytes, item - 1));
    }
    GPCI_SL_POKE(&keys[item], key);
    gpci_set_word(merge->cargo, cargo_bytes, item, cargo);
}

/* After a sort by the upper bits, the first item of each short run of keys that agree in them sorts
 * that run. A long run is only checked, and if it is out of order the tally says so. */
GPCI_INLINE void GPCI_W(finish_run)(const gpci_sl_job *job, uint64_t item)
{
    enum { LONG_RUN = 32 };
    const gpci_sl_merge *merge = &job->merge;
    const GPCI_WORD *keys = (const GPCI_WORD *)merge->keys;
    GPCI_WORD key = GPCI_SL_PEEK(&keys[item]);
    bool in_order = true;
    if (GPCI_W(is_in_run)(merge, item - 1, key)) {
        in_order = !GPCI_W(is_in_run)(merge, item - LONG_RUN, key) || keys[item - 1] <= key;
    } else if (GPCI_W(is_in_run)(merge, item + 1, key)) {
        bool is_long = GPCI_W(is_in_run)(merge, item + LONG_RUN, key);
        for (uint64_t i = item + 1; i < item + LONG_RUN && GPCI_W(is_in_run)(merge, i, key); i++) {
            if (is_long)
                in_order &= keys[i - 1] <= keys[i];
            else
                GPCI_W(sink)(merge, item, i);
        }
    }
    uint64_t *flag = &job->list.control->tally[0];
    if (!in_order && !GPCI_SL_PEEK(flag))
        GPCI_SL_POKE(flag, 1);
}
