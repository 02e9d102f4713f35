/* The sequence of a write as the host runs it: each step is a launch, and each decision a wait. The
 * first failure ends all steps, and every counter then reads as 0. */
#include "core/totals.h"
#include "skiplist/list.h"
#include "sort/sort.h"

#include <gpucore/detail/crew.h>

/* All measured on an H100. */
enum {
    /* A longer write gains more from kernels of its own than it loses by their launches. */
    MOST_FUSED = 1 << 18,
    /* A fused kernel sorts more than the first number slower than the library's sort does. From the
     * second, it pays to run that sort even where the kernel may turn out to need none. */
    MOST_SORTED_FUSED = 1 << 16,
    LEAST_SORTED_AHEAD = 1 << 20
};

#define TRY(call) (writer->status = writer->status == GPC_OK ? (call) : writer->status)
#define HANDLE (&writer->list->handle)

#define PART(name) static void name
#define CALL(name) name
#define STEP(name, ...) TRY(writer->list->steps->name(HANDLE, &writer->map, __VA_ARGS__))
#define PASS(kind, count)                                                     \
    (writer->map.scratch = gpci_sl_scratch(writer->list, writer->state.used), \
     STEP(pass, &writer->batch, count, kind))
#define COUNTED(...)                            \
    do {                                        \
        __VA_ARGS__;                            \
        writer->seen = (gpci_sl_counters){{0}}; \
        STEP(take_counters, &writer->seen);     \
    } while (0)
#define BY_ONE_BLOCK_IF(few, ...) __VA_ARGS__
#define FILL(array, byte, count) TRY(gpci_fill(HANDLE, array, byte, (count) * sizeof *(array)))
#define SUM(totals, count) TRY(gpci_sum_totals(HANDLE, totals, count, NULL))
#define SORT(job) \
    TRY(gpci_sort(HANDLE, job, (gpci_sort_space){.scratch = writer->buffers.spare.keys}))
#define SORT_DRAINED(number)                                       \
    SORT((&(gpci_sort_job){{writer->map.width, writer->map.width}, \
                           .count = (number),                      \
                           .from.pairs = writer->buffers.drained,  \
                           .to = writer->buffers.drained}))
#define SORT_BATCH() sort_items(writer)
#define BUILD_INDEX() TRY(gpci_index_build(HANDLE, &writer->map.list.index))
#define RUN_LOCKFREE() run_lockfree(writer)
#define REPORT_STATE() (void)0

static void sort_items(gpci_sl_writer *writer);
static void run_lockfree(gpci_sl_writer *writer);

/* clang-format off */
#include "skiplist/write/sequence.h"
#include "skiplist/write/lockfree.h"
/* clang-format on */

/* Sorts the caller's arrays, or else a copy that has the list's own codes and widths. That lies in
 * the scratch if the sort then needs none, which spares it a launch. */
static void sort_items(gpci_sl_writer *writer)
{
    gpci_sl_batch batch = writer->batch;
    const gpci_sl_format *format = &batch.format;
    const bool indexed = batch.sorted.indexed;
    gpci_sort_job job = {
        {writer->map.width, indexed ? sizeof(uint32_t) : writer->map.width},
        .count = batch.sorted.count,
        .live = batch.pending ? NULL : batch.arrays.live_count,
        .from = {{(void *)batch.arrays.keys, (void *)batch.arrays.values, format->order.coding},
                 .numbered = indexed},
        .to = writer->buffers.sorted};
    if (batch.pending || format->order.infinity || format->narrow_keys ||
        (format->narrow_values && !indexed)) {
        job.from = (gpci_sort_input){.pairs = gpci_sort_needs_no_space(HANDLE->device, &job)
                                                  ? writer->buffers.spare
                                                  : job.to};
        batch.sorted = items_in(job.from.pairs, job.count, indexed);
        STEP(gather, &batch, job.count);
    }
    SORT(&job);
}

/* Each step from the host costs a launch, and each decision a wait, so a small batch is fused. But
 * the host sorts faster, which is most of the work if all of the batch must be sorted. */
static bool is_worth_fusing(const gpci_sl_writer *writer)
{
    const gpci_sl_batch *batch = &writer->batch;
    const uint64_t count = batch->arrays.count;
    const bool sorts_all = batch->op == GPC_OP_PUT || skips_leaves(writer, batch->op, count);
    return writer->task == GPCI_SL_WRITE_BATCH && writer->may_rebuild && !writer->is_lockfree &&
           writer->lack == GPCI_SL_LACKS_NOTHING &&
           count <= (sorts_all ? MOST_SORTED_FUSED : MOST_FUSED) &&
           !(sorts_all && batch->arrays.call == GPC_SKIPLIST_LOAD);
}

gpc_status gpci_sl_run_writer(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (!writer->list->steps->run_fused || !(writer->resident || is_worth_fusing(writer))) {
        run_task(writer);
        return writer->status;
    }
    /* With a capacity the host learns no counts, so it sorts any large batch whose order can show.
     */
    if (batch->arrays.count >= LEAST_SORTED_AHEAD &&
        (batch->op == GPC_OP_INSERT || batch->op == GPC_OP_PUT ||
         (batch->op == GPC_OP_ERASE && batch->arrays.hits)))
        sort_batch(writer, batch->arrays.count, needs_index(batch));
    GPCI_TRY(writer->status);
    writer->resident = writer->list->work.resident;
    return writer->list->steps->run_fused(HANDLE, writer);
}
