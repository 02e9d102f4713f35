/* Shortest paths by batched pops. */
#ifndef PQ_BENCH_SSSP_H
#define PQ_BENCH_SSSP_H

#include "common/bench.h"

/* Times and checks the search from `source`, an id as the file writes it. `batch` is 0 for the
 * default. Writes the distances of the reached nodes, ascending, to `out` unless it is NULL. */
void sssp_run(bench *run, const input_graph *input, uint64_t source, uint64_t batch, output *out);

#endif
