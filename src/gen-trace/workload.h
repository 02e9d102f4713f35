/* What the `run` phase does: its mix of operations, and which keys they pick. */
#ifndef GEN_TRACE_WORKLOAD_H
#define GEN_TRACE_WORKLOAD_H

#include "common/options.h"

#include <gpucore/op.h>

/* The steps of a mix are the gpc_op values, and a find followed by a put of the same key. */
enum { STEP_FIND_THEN_PUT = GPC_OP_POP + 1, STEP_KINDS };

typedef enum access_kind { ACCESS_UNIFORM, ACCESS_ZIPF, ACCESS_YCSB, ACCESS_LATEST } access_kind;

typedef struct workload {
    const char *core, *mix, *access_text; /* --workload, --mix, --access; NULL if not given */
    uint64_t ops;
    bool ops_given;
    uint64_t batch;
    uint64_t scan_length;
    double miss;
    /* Set by workload_resolve. */
    bool wanted;
    double shares[STEP_KINDS]; /* they add up to 1 */
    access_kind access;
    double theta;
} workload;

option_group workload_group(workload *work);
/* Call it after options_parse. A fault ends the program with status 2. */
void workload_resolve(workload *work);
/* The options that make this workload, each after a space; for free(). */
char *workload_describe(const workload *work);

#endif
