#include "core/totals.h"
#include "group/runs_loops.h"

enum { MARKING_GRAIN = 4 }; /* tiles */

typedef struct marking {
    gpci_runs runs;
    gpci_column sorted;
    bool adds;
} marking;

static void mark_tiles(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const marking job = *(const marking *)context;
    const uint64_t length = job.runs.length;
    for (uint64_t tile = begin; tile < end; tile++) {
        const uint64_t stop =
            gpci_min((tile + 1) * GPCI_RUN_TILE_WORDS, length / GPCI_RUN_WORD + 1);
        uint32_t before = 0;
        for (uint64_t word = tile * GPCI_RUN_TILE_WORDS; word < stop; word++) {
            const uint64_t first = word * GPCI_RUN_WORD;
            const uint64_t places = gpci_min(length - first, GPCI_RUN_WORD);
            const uint32_t closing = places < GPCI_RUN_WORD ? UINT32_C(1) << places : 0;
            uint32_t heads = job.adds ? job.runs.words[word].heads : closing;
            for (unsigned i = 0; i < places; i++)
                heads |= (uint32_t)gpci_starts_run(&job.sorted, first + i) << i;
            job.runs.words[word] = (gpci_run_word){heads, before};
            before += gpci_popcount(heads & ~closing);
        }
        job.runs.before_tile[tile + 1] = before;
    }
    if (begin == 0)
        job.runs.before_tile[0] = 0;
}

gpc_status gpci_find_runs(gpci_call *call, const gpci_column *sorted, size_t columns,
                          gpci_runs *runs, uint64_t *count)
{
    gpci_handle *handle = &call->handle;
    const uint64_t tiles = gpci_run_tiles(sorted->length);
    uint64_t *memory = gpci_scratch(call, tiles + 1 + tiles * GPCI_RUN_TILE_WORDS, sizeof *memory);
    GPCI_TRY(call->status);
    *runs = (gpci_runs){sorted->length, memory, (void *)(memory + tiles + 1), memory + tiles};
    if (count)
        *count = UINT64_MAX;
    for (size_t c = 0; c < columns; c++)
        if (handle->device->kind == GPC_DEVICE_GPU)
            GPCI_TRY(GPCI_ON_GPU(gpci_mark_runs_gpu(handle, runs, &sorted[c], c > 0,
                                                    c + 1 == columns ? count : NULL)));
        else
            gpc_parallel_for(handle->device, tiles, MARKING_GRAIN, mark_tiles,
                             &(marking){*runs, sorted[c], c > 0});
    return gpci_sum_totals(handle, memory, tiles, count && *count == UINT64_MAX ? count : NULL);
}

gpc_status gpci_number_rows(gpci_call *call, const gpci_runs *runs, const uint32_t *order,
                            const gpci_column *to)
{
    if (call->handle.device->kind == GPC_DEVICE_GPU && runs->length >= GPCI_LEAST_SPLIT_ROWS)
        return GPCI_ON_GPU(gpci_number_rows_gpu(call, runs, order, to));
    return gpci_number_row_loop(&call->handle, &(gpci_run_numbering){*runs, order, *to},
                                runs->length, NULL);
}
