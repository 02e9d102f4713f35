/* The loop that draws a sample from each row. */
#ifndef GPCI_SELECT_SAMPLE_LOOPS_H
#define GPCI_SELECT_SAMPLE_LOOPS_H

#include "core/loop.h"
#include "select/quantile.h"
#include "sort/sort.h"

typedef struct gpci_row_sampling {
    gpci_rows rows;
    uint64_t seed;
    gpci_column to;
} gpci_row_sampling;

GPCI_INLINE void gpci_draw_from_row(const gpci_row_sampling *job, uint64_t index)
{
    const uint64_t row = index / GPCI_ROW_SAMPLE, length = job->rows.length;
    const uint64_t position =
        row * length +
        gpci_sample_position(length, GPCI_ROW_SAMPLE, job->seed + row, index % GPCI_ROW_SAMPLE);
    if (gpci_is_null(&job->rows.items, position))
        gpci_set_null(&job->to, index);
    else
        gpci_set_item(&job->to, index, gpci_item_at(&job->rows.items, position));
}

GPCI_DEFINE_LOOP(gpci_draw_from_row, gpci_row_sampling)

#endif
