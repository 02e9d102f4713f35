/* The fused kernel, and those of its steps that are more than a loop. Included once for each width.
 */

#include "skiplist/rebuild/merge.cuh"

/* The steps that need shared memory take turns with it. */
static __shared__ union {
    GPCI_W(merger) merger;
    struct {
        staged_line lines[REBUILD_THREADS];
        outcomes::queues queues;
        hot_keys hot;
    } pass;
} GPCI_W(memory);

GPCI_SL_THREAD_STEPS(THREAD_STEP)

FUSED_STEP(merge, rebuild)
{
    (void)count;
    GPCI_W(memory).merger.run(map, rebuild);
}

FUSED_STEP(build, rebuild)
{
    for (uint64_t number = GPCI_BLOCK; number < count; number += GPCI_BLOCKS)
        GPCI_W(build_slab)(&map, &rebuild, &GPCI_W(memory).merger.held, number);
}

template <gpci_sl_pass KIND> FUSED_STEP(pass, batch)
{
    auto &memory = GPCI_W(memory).pass;
    const GPCI_W(searcher) searcher = {
        map, {map.list.index.levels}, &memory.lines[threadIdx.x], memory.queues, memory.hot};
    count = gpci_sl_items_of(&batch, count);
    if (count > 0)
        searcher.run<KIND, FUSED>(batch, GPCI_WARP_NUMBER * GPCI_WARP + GPCI_LANE, count,
                                  map.counts, [](uint64_t operation) { return operation; });
}

PART(sort_pairs)(gpci_sl_writer *writer, gpci_pairs pairs, unsigned value_bytes, uint64_t count)
{
    const gpci_widths widths = {GPCI_WIDTH / 8, value_bytes};
    gpci_pairs spare = writer->buffers.spare;
    pairs.coding = spare.coding = {};
    gpci_crew_sort(widths, pairs, pairs, spare, count);
}

/* Counts as added if any key is less than the one before, and as removed if any is not. */
FUSED_STEP(gather_and_compare, batch)
{
    bool falls = false, rises = false;
    GPCI_EACH_THREAD (item, count) {
        const uint64_t operation = gpci_sl_listed(&batch, item);
        const GPCI_WORD key = GPCI_W(key_of)(&batch, operation);
        const GPCI_WORD before = GPCI_W(key_of)(&batch, gpci_sl_listed(&batch, item - (item > 0)));
        falls |= key < before;
        rises |= key >= before && item > 0;
        GPCI_W(set_item)(&batch, item, operation);
    }
    if (__syncthreads_or(falls) && threadIdx.x == 0)
        map.counters[GPCI_SL_ADDED] = 1;
    if (__syncthreads_or(rises) && threadIdx.x == 0)
        map.counters[GPCI_SL_REMOVED] = 1;
}

FUSED_STEP(gather_in_reverse, batch)
{
    (void)map;
    GPCI_EACH_THREAD (item, count)
        GPCI_W(set_item)(&batch, item, gpci_sl_listed(&batch, count - 1 - item));
}

PART(sort_items)(gpci_sl_writer *writer);

#include "skiplist/write/sequence.h"

/* Few items are sorted by insertion, which needs no barrier, but does not work in place. */
PART(sort_items)(gpci_sl_writer *writer)
{
    gpci_sl_items &items = writer->batch.sorted;
    const uint64_t count = items.count;
    const unsigned value_bytes = items.indexed ? sizeof(uint32_t) : GPCI_WIDTH / 8;
    const gpci_pairs sorted = {items.keys, items.payload, {}};
    const gpci_pairs spare = {writer->buffers.spare.keys, writer->buffers.spare.values, {}};
    const bool inserts = count <= GPCI_CREW_MOST_INSERTED;
    GPCI_FOR_THE_BLOCK(items = items_in(inserts ? spare : sorted, count, items.indexed));
    COUNTED(STEP(gather_and_compare, &writer->batch, count));
    GPCI_FOR_THE_BLOCK(items = items_in(sorted, count, items.indexed));
    const bool in_order = !writer->seen.of[GPCI_SL_ADDED];
    if (!writer->seen.of[GPCI_SL_REMOVED])
        ALONE(STEP(gather_in_reverse, &writer->batch, count));
    else if (inserts)
        ALONE(gpci_crew_merge({GPCI_WIDTH / 8, value_bytes}, {spare, {}, count, 0, {{}, sorted, 0}},
                              in_order));
    else if (!in_order)
        ALONE(CALL(sort_pairs)(writer, sorted, value_bytes, count));
}

KERNEL(REBUILD_THREADS, 2)
GPCI_W(fused_kernel)(const __grid_constant__ gpci_sl_writer given)
{
    __shared__ gpci_sl_writer writer;
    gpci::roll::answer(&given.resident->roll, &given.resident->barrier);
    __syncwarp();
    gpci_block_copy(&writer, &given, sizeof writer);
    GPCI_MUSTER((given.batch.arrays.count + given.map.segments) * ITEMS_AN_OPERATION);
    __syncthreads();
    if (GPCI_BLOCK >= GPCI_BLOCKS)
        return;
    GPCI_W(run_task)(&writer);
    report_state(&writer);
}
