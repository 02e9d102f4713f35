/* The statistics of --measure. */
#ifndef SL_BENCH_COSTS_H
#define SL_BENCH_COSTS_H

#include "sl-bench/engine.h"

/* Sorts the costs of `count` searches, and adds their counters and histogram to the row. */
void costs_report(gpc_device *device, measure_kind measure, uint64_t *costs, uint64_t count,
                  report_row *row);

#endif
