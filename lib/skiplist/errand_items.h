/* The items that only a crew runs. Included once for each width. */

/* Copies an element of a repair's directory to the one that readers know, or pads that. */
GPCI_INLINE void GPCI_W(adopt_segment)(const gpci_sl_job *job, uint64_t segment)
{
    const gpci_sl_directory current = gpci_sl_directory_of(job);
    if (segment < job->repair.skipped)
        return;
    if (segment < job->segments) {
        gpci_sl_copy_segment(current, segment, job->repair.to, segment,
                             job->repair.to.bounds[segment + 1]);
        return;
    }
    current.bounds[segment + 1] = GPCI_WORD_MAX;
    current.slabs[segment] = NULL;
    current.census[segment] = 0;
}

/* Makes the key of a write that would add it an item, and tallies that as added. */
GPCI_INLINE void GPCI_W(list_absent)(const gpci_sl_job *job, uint64_t operation)
{
    const unsigned op = gpci_sl_op_of(&job->batch, operation);
    const GPCI_WORD key = GPCI_W(key_of)(&job->batch, operation);
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&job->list, true, key);
    GPCI_WORD value = 0;
    if ((op == GPC_OP_INSERT || op == GPC_OP_PUT || op > UINT8_MAX) &&
        !GPCI_W(gpci_sl_find)(&job->list, true, &cursor, key, &value))
        ((GPCI_WORD *)job->repair.items.keys)[gpci_sl_add_together(&job->tally[GPCI_SL_ADDED], 1)] =
            key;
}

/* Tallies the first of equal sorted items as added. */
GPCI_INLINE void GPCI_W(count_distinct)(const gpci_sl_job *job, uint64_t item)
{
    const GPCI_WORD *keys = (const GPCI_WORD *)job->repair.items.keys;
    if (item == 0 || keys[item - 1] != keys[item])
        gpci_sl_add_together(&job->tally[GPCI_SL_ADDED], 1);
}

/* Makes the tally's added 1 if an operation's key is less than the one before. */
GPCI_INLINE void GPCI_W(count_descent)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_batch *batch = &job->batch;
    uint64_t *descents = &job->tally[GPCI_SL_ADDED];
    if (item > 0 && GPCI_W(key_of)(batch, gpci_sl_operation(batch, item)) <
                        GPCI_W(key_of)(batch, gpci_sl_operation(batch, item - 1)))
        GPCI_SL_POKE(descents, 1);
}

GPCI_INLINE void GPCI_W(refuse)(const gpci_sl_job *job, uint64_t operation)
{
    GPCI_W(report)(&job->batch, operation, false, false, 0, 0);
}
