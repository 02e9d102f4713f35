/* One engine's repetitions of the workload: each phase timed, counted and checked. */
#ifndef SL_BENCH_TRIAL_H
#define SL_BENCH_TRIAL_H

#include "common/output.h"
#include "sl-bench/checker.h"
#include "sl-bench/stage.h"

typedef struct trial {
    const stage *on;
    checker *check; /* NULL under --no-verify */
    measure_kind measure;
    bool serial;
    const engine_type *engine;
    const output_options *keys_left; /* where they go after the last phase; may be NULL */
    output **out;
} trial;

/* Whether the engine offers every operation of the phase. trial_repeat passes over the others. */
bool engine_offers(const engine_type *engine, const workload *work, const phase *part);

void trial_repeat(const trial *plan, const engine_setup *setup, bench_case *which);

#endif
