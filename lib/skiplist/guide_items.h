/* The items that fit the model to a sorted sample and fill the entry table, in the order of their
 * steps. Each table is a count of what falls before each of its indices, which is what keeps the
 * model monotone. Included once for each width. */

GPCI_INLINE uint64_t GPCI_W(sampled)(const gpci_sl_shape *shape, uint64_t index)
{
    return ((const GPCI_WORD *)shape->sample)[index];
}

/* A few outliers must not squeeze all other keys into one bin, so the range leaves out the ends. */
GPCI_INLINE gpci_sl_range GPCI_W(range_of)(const gpci_sl_shape *shape)
{
    uint64_t trimmed = shape->sample_count >> 14;
    gpci_sl_range range = {GPCI_W(sampled)(shape, trimmed),
                           GPCI_W(sampled)(shape, shape->sample_count - 1 - trimmed), 0};
    range.shift = 63 - gpci_log2((range.high - range.low) | 1);
    return range;
}

GPCI_INLINE void GPCI_W(fit_bin)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_shape *shape = &job->shape;
    gpci_sl_range range = GPCI_W(range_of)(shape);
    uint64_t first[2];
    GPCI_UNROLL
    for (unsigned side = 0; side < 2; side++) {
        uint64_t bin = item + side;
        uint64_t below = 0;
        GPCI_SL_BISECT(below, shape->sample_count,
                       gpci_sl_bin_of(&range, GPCI_W(sampled)(shape, middle)) >> 32 < bin);
        first[side] = bin + below * shape->segment_count / shape->sample_count;
    }
    job->list.bins[item] = (uint32_t)(first[0] | (first[1] - first[0]) << 16);
    if (item == 0)
        job->list.control->range = range;
}

GPCI_INLINE void GPCI_W(fit_segment)(const gpci_sl_job *job, uint64_t item)
{
    const gpci_sl_shape *shape = &job->shape;
    uint64_t last_cell = (uint64_t)shape->entry_count * GPCI_SL_CELLS - 1;
    uint64_t first[2];
    GPCI_UNROLL
    for (unsigned side = 0; side < 2; side++) {
        uint64_t below = 0;
        GPCI_SL_BISECT(below, shape->sample_count,
                       gpci_sl_segment_of(&job->list, GPCI_W(sampled)(shape, middle)) >> 32 <
                           item + side);
        first[side] = below * last_cell / shape->sample_count;
    }
    gpci_sl_segment segment = {(uint32_t)first[0], (uint32_t)(first[1] - first[0])};
    job->list.segments[item] = segment;
}

/* The last leaf never ends, so it has no item. */
GPCI_INLINE void GPCI_W(place_leaf)(const gpci_sl_job *job, uint64_t item)
{
    job->shape.cells[item] =
        gpci_sl_cell_of(&job->list, ((const GPCI_WORD *)job->shape.highs)[item]);
}

GPCI_INLINE void GPCI_W(fill_entry)(const gpci_sl_job *job, uint64_t item)
{
    const uint32_t *cells = job->shape.cells;
    uint64_t count = gpci_sl_leaf_count(&job->shape) - 1;
    uint64_t leaf = 0;
    GPCI_SL_BISECT(leaf, count, cells[middle] / GPCI_SL_CELLS < item);
    gpci_sl_entry entry = {(uint32_t)leaf, 0};
    for (; leaf < count && cells[leaf] / GPCI_SL_CELLS == item && entry.ends != UINT32_MAX;
         leaf++) {
        uint32_t cell = 1U << cells[leaf] % GPCI_SL_CELLS;
        entry.ends = entry.ends & cell ? UINT32_MAX : entry.ends | cell;
    }
    job->list.entries[item] = entry;
}
