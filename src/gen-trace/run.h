/* The operations of the `run` phase. */
#ifndef GEN_TRACE_RUN_H
#define GEN_TRACE_RUN_H

#include "gen-trace/array.h"
#include "gen-trace/distribution.h"
#include "gen-trace/sink.h"
#include "gen-trace/workload.h"

/* The memory that run_workload takes, beside the `count` loaded keys. */
uint64_t run_bytes(const workload *work, gpc_key_type type, uint64_t count);

/* Sends the phase's batches to `out`, and leaves `loaded` in disorder. `law` drew the loaded keys,
 * or is NULL if a file gave them. */
void run_workload(const workload *work, gpc_device *device, const key_law *law, uint64_t seed,
                  key_array *loaded, sink *out);

#endif
