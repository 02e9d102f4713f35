/* The parts of bench_describe.c that only bench.c calls. */
#ifndef COMMON_BENCH_DESCRIBE_H
#define COMMON_BENCH_DESCRIBE_H

#include "common/bench.h"

void bench_describe_run(bench *run, const common_settings *common, const bench_settings *settings);
void bench_describe_data(bench *run, const input_data *data);
/* `aside` has the seconds of each bench_activity. */
void bench_describe_method(bench *run, const double aside[ASIDE_KINDS]);

#endif
