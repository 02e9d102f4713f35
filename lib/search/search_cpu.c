/* Batches of searches on host threads, in groups whose misses of the cache overlap. */
#include "core/pairs.h"
#include "search/index.h"

enum {
    GRAIN = 1 << 12,
    GROUP = 16,
    /* Keys of a group that ascend, and end this near the group before, skip the index. */
    NEAR = 32 * GROUP
};

/* Writes the lower bounds of the codes over them. `last` is that of the code before. */
GPCI_INLINE void search_group(const gpc_search_view *view, size_t bytes, uint64_t *codes,
                              size_t count, bool ascending, uint64_t last)
{
    const uint64_t reach = gpci_min(last + NEAR, view->size);
    if (ascending &&
        (reach == view->size || codes[count - 1] <= gpci_search_code(view, bytes, reach))) {
        for (size_t i = 0; i < count; i++)
            codes[i] = gpci_search_bisect(view, bytes, last, reach, codes[i]);
        return;
    }
    uint32_t lines[GROUP];
    for (size_t i = 0; view->index.levels && i < count; i++) {
        lines[i] = gpci_index_place(&view->index, codes[i]);
        const char *line =
            (const char *)view->keys + gpci_search_line_start(view, bytes, lines[i]) * bytes;
        __builtin_prefetch(line);
        __builtin_prefetch(line + GPCI_SEARCH_LINE / 2);
    }
    for (size_t i = 0; i < count; i++)
        codes[i] = view->index.levels ? gpci_search_in_line(view, bytes, lines[i], codes[i])
                                      : gpci_search_rank(view, bytes, codes[i]);
}

GPCI_INLINE void search(gpci_widths widths, const gpci_search_batch *batch, uint64_t begin,
                        uint64_t end)
{
    uint64_t last_code = 0;
    uint64_t last_rank = 0;
    for (; begin < end; begin += GROUP) {
        const size_t count = gpci_min(GROUP, end - begin);
        uint64_t codes[GROUP] = {0};
        bool within[GROUP];
        bool ascending = true;
        for (size_t i = 0; i < count; i++) {
            within[i] = gpci_search_target(&batch->view, widths.key,
                                           gpci_word_at(batch->keys, widths.key, begin + i),
                                           batch->bound, &codes[i]);
            ascending &= last_code <= codes[i];
            last_code = codes[i];
        }
        search_group(&batch->view, widths.key, codes, count, ascending, last_rank);
        last_rank = codes[count - 1];
        for (size_t i = 0; i < count; i++)
            gpci_set_word(batch->ranks, widths.value, begin + i,
                          within[i] ? codes[i] : batch->view.size);
    }
}

static void search_piece(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const gpci_search_batch batch = *(const gpci_search_batch *)context;
    const gpci_widths widths = {batch.view.key_bytes, batch.rank_bytes};
    GPCI_WITH_WIDTHS(search, widths, &batch, begin, end);
}

void gpci_search_cpu(gpc_device *device, const gpci_search_batch *batch)
{
    gpc_parallel_for(device, batch->count, GRAIN, search_piece, (void *)batch);
}
