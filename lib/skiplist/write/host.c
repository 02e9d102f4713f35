/* The sequence of a write as the host runs it: each step is a launch, and each decision a wait. The
 * first failure ends all steps, and every count then reads as 0. */
#include "skiplist/list.h"
#include "sort/sort.h"

#include <gpucore/detail/crew.h>
#include <string.h>

#define TRY(call) (writer->status = writer->status == GPC_OK ? (call) : writer->status)
#define HANDLE (&writer->list->handle)

#define PART(name) static void name
#define CALL(name) name
#define STEP(name, argument, count)                                           \
    (writer->map.scratch = gpci_sl_scratch(writer->list, writer->state.used), \
     TRY(writer->list->steps->name(HANDLE, &writer->map, argument, count)))
#define COUNTED(...)        \
    do {                    \
        __VA_ARGS__;        \
        read_tally(writer); \
    } while (0)
#define BY_ONE_BLOCK_IF(few, ...) __VA_ARGS__
#define COUNT_NODES() (void)0
#define FILL(array, byte, count) TRY(gpci_fill(HANDLE, array, byte, (count) * sizeof *(array)))
#define SUM(numbers, count) TRY(writer->list->backend->sum(HANDLE, numbers, count))
#define SORT(items, bytes, number) \
    sort(writer,                   \
         (gpci_sort_job){          \
             .widths.value = (bytes), .count = (number), .from.pairs = (items), .to = (items)})
#define SORT_BATCH() gpci_sl_sort_items(writer)
#define BUILD_INDEX() TRY(gpci_index_build(HANDLE, &writer->map.list.index))
#define RUN_LOCKFREE() run_lockfree(writer)
#define MERGE_RATIO (writer->list->backend->merge_ratio)

static void read_tally(gpci_sl_writer *writer)
{
    gpc_skiplist *list = writer->list;
    gpci_sl_control seen = {0};
    TRY(gpci_sl_read_tally(list, &seen));
    memcpy(writer->seen, seen.tally, sizeof seen.tally);
    writer->state.used = gpci_min(seen.used, list->room.nodes);
    if (seen.used == writer->state.used)
        return;
    /* Refused nodes were never written, so they must not count as used if the pool grows. */
    TRY(gpci_copy(HANDLE, &list->tables.control->used, &writer->state.used, sizeof seen.used));
    TRY(gpci_wait(HANDLE));
}

static void sort(gpci_sl_writer *writer, gpci_sort_job job)
{
    job.widths.key = writer->width;
    TRY(gpci_sort(HANDLE, &job, (gpci_sort_space){.scratch = writer->buffers.spare.keys}));
}

/* Sorts the caller's arrays, or else a copy that has the list's own codes and widths. */
static void sort_operations(gpci_sl_writer *writer, bool copies)
{
    const gpci_sl_batch *batch = &writer->batch;
    const gpci_sl_items *items = &batch->sorted;
    const gpci_pairs given = {(void *)batch->arrays.keys, (void *)batch->arrays.values,
                              batch->format.order.coding};
    if (copies)
        STEP(gather, batch, items->count);
    if (items->count > GPCI_SL_FEW_ITEMS)
        sort(writer,
             (gpci_sort_job){.widths.value = items->indexed ? sizeof(uint32_t) : writer->width,
                             .count = items->count,
                             .live = batch->pending ? NULL : batch->arrays.live_count,
                             .from = {copies ? writer->buffers.sorted : given,
                                      .numbered = items->indexed && !copies},
                             .to = writer->buffers.sorted});
}

void gpci_sl_sort_items(gpci_sl_writer *writer)
{
    /* On an H100, copying more floats takes longer than a look at the result of sorting them. */
    enum { MOST_FLOATS_COPIED = 1 << 22 };
    const gpci_sl_batch *batch = &writer->batch;
    const gpci_sl_format *format = &batch->format;
    const uint64_t count = batch->sorted.count;
    const bool copies =
        batch->pending || count <= GPCI_SL_FEW_ITEMS || format->narrow_keys ||
        (format->narrow_values && !batch->sorted.indexed) ||
        (format->order.infinity && (count <= MOST_FLOATS_COPIED || writer->resident));
    sort_operations(writer, copies);
    if (copies || !format->order.infinity)
        return;
    COUNTED(STEP(look_for_ties, batch, 1));
    if (writer->seen[0])
        sort_operations(writer, true);
}

static void run_lockfree(gpci_sl_writer *writer);

#include "skiplist/write/sequence.h"

/* A load's winners are picked by a sort, which also lets its launches spread evenly. */
static void run_lockfree(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (batch->arrays.call == GPC_SKIPLIST_LOAD) {
        sort_batch(writer, batch->arrays.count, false);
        batch->arrays.keys = batch->sorted.keys;
        batch->arrays.values = batch->sorted.payload;
        batch->format = (gpci_sl_format){0};
        batch->skip_repeats = true;
    }
    gpci_sl_apply_all_lockfree(writer);
}

void gpci_sl_run_protocol(gpci_sl_writer *writer, uint64_t count, uint64_t nodes_worth_a_pause)
{
    while (count > 0) {
        WRITING(STEP(apply_lockfree, &writer->batch, count));
        count = writer->seen[GPCI_SL_DEFERRED];
        gpci_sl_take_deferred(writer);
        if ((count > 0 || writer->state.used >= nodes_worth_a_pause) &&
            gpci_sl_needs_repair(writer))
            repair(writer);
    }
}

gpc_status gpci_sl_run_on_host(gpci_sl_writer *writer)
{
    run_task(writer);
    return writer->status;
}

gpc_status gpci_sl_read_tally(gpc_skiplist *list, gpci_sl_control *seen)
{
    return list->backend->take_tally(&list->handle, list->tables.control, seen);
}

gpc_status gpci_sl_count_absent(gpc_skiplist *list, const gpci_sl_batch *batch,
                                gpci_sl_control *seen)
{
    const gpci_sl_map map = gpci_sl_map_of(list);
    GPCI_TRY(list->steps->list_absent(&list->handle, &map, batch, batch->arrays.count));
    return gpci_sl_read_tally(list, seen);
}
