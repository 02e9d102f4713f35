/* The phase sssp: shortest paths from one node of a graph. */
#ifndef PQ_BENCH_SSSP_H
#define PQ_BENCH_SSSP_H

#include "common/bench.h"

typedef struct sssp_options {
    const option_list *engines; /* each tuned or nearfar */
    uint64_t source;            /* as the file writes it */
    uint64_t batch;             /* if not 0, tuned pops so many of the nearest a round */
    uint64_t delta;             /* 0 is the default */
} sssp_options;

/* `out` may be NULL. */
void sssp_run(bench *run, const input_graph *input, const sssp_options *options, output *out);

#endif
