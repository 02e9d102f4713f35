/* A measured search in the library's skip list, through the view that users' kernels have. */
#ifndef SL_BENCH_SKIPLIST_ITEMS_H
#define SL_BENCH_SKIPLIST_ITEMS_H

#include "sl-bench/items.h"

#include <gpucore/skiplist_view.h>

typedef struct view_search_job {
    gpc_skiplist_view view;
    search_batch batch;
} view_search_job;

PORTABLE void view_search(const view_search_job *job, uint64_t index)
{
    uint64_t key = word_at(job->batch.keys, job->batch.width, index);
    uint64_t wide_value = 0;
    uint32_t narrow_value = 0, visits = 0;
    uint64_t start = search_begin(&job->batch, index, key);
    bool found = job->batch.width == sizeof(uint32_t)
                     ? gpc_skiplist_view_probe32(&job->view, (uint32_t)key, &narrow_value, &visits)
                     : gpc_skiplist_view_probe64(&job->view, key, &wide_value, &visits);
    search_end(&job->batch, index, start, found, wide_value | narrow_value, visits);
}

DEFINE_LOOP(view_search, view_search_job)

#endif
