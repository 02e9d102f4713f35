/* A crew's steps, and its kernel. Included once for each width. */

static __device__ __noinline__ void GPCI_W(sort_together)(gpci_pairs pairs, gpci_pairs spare,
                                                          unsigned value_bytes, uint64_t count)
{
    pairs.coding = spare.coding = {};
    gpci_crew_sort({GPCI_WIDTH / 8, value_bytes}, pairs, pairs, spare, count);
}

/* The steps that need shared memory take turns with it. */
static __shared__ union {
    GPCI_W(merger) merger;
    struct {
        staged_line lines[REPAIR_THREADS];
        outcomes::queues queues;
        shared_sums sums;
    } pass;
} GPCI_W(memory);

/* Runs each operation from its leaf, and hands in its outcome. */
template <class Work>
__device__ __forceinline__ void
GPCI_W(pass_together)(const gpci_sl_map &map, const gpci_sl_batch &batch, uint64_t count, Work work)
{
    outcomes seen(GPCI_W(memory).pass.queues);
    GPCI_EACH_WARP (row, gpci_divide_up(count, GPCI_WARP)) {
        const uint64_t item = row * GPCI_WARP + GPCI_LANE;
        const uint32_t lanes = __ballot_sync(GPCI_ALL_LANES, item < count);
        const uint64_t operation = gpci_sl_listed(&batch, gpci_min(item, count - 1));
        const GPCI_WORD key = GPCI_W(key_of)(&batch, operation);
        gpci_sl_cursor cursor =
            GPCI_W(enter_together)<PLAIN, PLAIN, PLAIN>(map, key, true, map.list.index.levels, 0);
        const GPCI_SL_NODE *leaf =
            fetch<CACHED>(GPCI_W(gpci_sl_here)(&cursor), &GPCI_W(memory).pass.lines[threadIdx.x]);
        uint64_t *census = &map.census[cursor.segment];
        gpci_sl_outcome outcome = GPCI_SL_ABSENT;
        if (item < count)
            outcome = work(lanes, operation, key, &cursor, leaf);
        seen.note(map, batch, census, outcome, operation);
    }
    seen.hand_in(map, batch);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a name. */
#define CREW_STEP(name, type)                                    \
    static __device__ __noinline__ void GPCI_W(name##_together)( \
        const gpci_sl_map &map, const gpci_sl_##type &type, uint64_t count)
#define PLAIN_CREW_STEP(name, type)               \
    __attribute__((unused)) CREW_STEP(name, type) \
    {                                             \
        GPCI_EACH_THREAD (item, count)            \
            GPCI_W(name)(&map, &(type), item);    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
GPCI_SL_PLAIN_STEPS(PLAIN_CREW_STEP)

CREW_STEP(merge, repair)
{
    (void)count;
    GPCI_W(memory).merger.run(map, repair, GPCI_BLOCK, GPCI_BLOCKS);
}

CREW_STEP(build, repair)
{
    for (uint64_t number = GPCI_BLOCK; number < count; number += GPCI_BLOCKS)
        GPCI_W(build_slab)(&map, &repair, &GPCI_W(memory).merger.held, number);
}

CREW_STEP(apply_in_place, batch)
{
    GPCI_W(pass_together)(map, batch, count, [&](uint32_t, auto... operation) {
        return GPCI_W(apply_in_place)(&map, &batch, operation...);
    });
}

CREW_STEP(fill, batch)
{
    GPCI_W(pass_together)(map, batch, count, [&](auto... operation) {
        return GPCI_W(fill_unless_crowded)(map, batch, operation...);
    });
}

CREW_STEP(update, batch)
{
    shared_sums &sums = GPCI_W(memory).pass.sums;
    sums.start(batch.value_type);
    __syncthreads();
    GPCI_W(pass_together)(map, batch, count, [&](uint32_t, auto... operation) {
        return GPCI_W(update_with)(map, batch, sums, operation...);
    });
    sums.finish(batch.value_type);
}

/* Gathers the items, and makes the tally's added 1 if a key is less than the one before. */
CREW_STEP(gather_and_compare, batch)
{
    GPCI_EACH_THREAD (item, count) {
        if (item > 0 && GPCI_W(key_of)(&batch, gpci_sl_listed(&batch, item)) <
                            GPCI_W(key_of)(&batch, gpci_sl_listed(&batch, item - 1)))
            map.tally[GPCI_SL_ADDED] = 1;
        GPCI_W(gather)(&map, &batch, item);
    }
}

PART(sort_items)(gpci_sl_writer *writer)
{
    const gpci_sl_items &items = writer->batch.sorted;
    COUNTED(STEP(gather_and_compare, &writer->batch, items.count));
    if (items.count <= GPCI_SL_FEW_ITEMS || !writer->seen[GPCI_SL_ADDED])
        return;
    SORT(writer->buffers.sorted, items.indexed ? sizeof(uint32_t) : writer->width, items.count);
    GPCI_MEET();
}

#include "skiplist/write/sequence.h"

static __global__ __launch_bounds__(REPAIR_THREADS, 2) void GPCI_W(crew_kernel)(
    const __grid_constant__ gpci_sl_writer given, gpci_mailbox *box)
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
    if (box && GPCI_BLOCK == 0 && threadIdx.x == 0)
        gpci_sl_post(box, &writer.state);
}

gpc_status GPCI_W(gpci_sl_run_crew)(gpci_handle *handle, gpci_sl_writer *writer)
{
    static_assert(sizeof writer->state == gpci_mailbox::ROOM);
    const bool waits = !writer->map.list.is_fixed;
    const bool is_large =
        gpci_max(writer->batch.arrays.count, writer->map.segments) > MOST_FOR_ONE_BLOCK;
    gpci_mailbox *box = waits ? gpci_take_mailbox(handle->device) : nullptr;
    const gpc_status launched = gpci_launch(handle, GPCI_W(crew_kernel),
                                            (is_large ? 2 : 1) * handle->device->multiprocessors,
                                            REPAIR_THREADS, 0, *writer, box);
    if (box)
        return gpci_collect_mail(handle->device, launched, &writer->state, sizeof writer->state,
                                 handle->stream);
    return launched == GPC_OK && waits
               ? gpci_read_back(handle, &writer->state, &writer->resident->state,
                                sizeof writer->state)
               : launched;
}

#undef CREW_STEP
#undef PLAIN_CREW_STEP
