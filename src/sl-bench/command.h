/* sl-bench's command line. */
#ifndef SL_BENCH_COMMAND_H
#define SL_BENCH_COMMAND_H

#include "sl-bench/engine.h"

/* The options that take a list, and run every combination. */
typedef enum sweep { SWEEP_ENTRIES, SWEEP_LEVELS, SWEEP_PLACEMENT, SWEEP_LAUNCH, SWEEPS } sweep;

typedef struct command {
    common_settings common;
    input_options input;
    output_options output;
    bench_settings bench;
    workload_options workload;
    struct engine_list {
        size_t count;
        engine_type items[OPTION_LIST_MAX];
    } engines;
    option_list sweeps[SWEEPS]; /* empty where the option is not given */
    const char *model;
    measure_kind measure;
    bool serial;
} command;

/* Ends the program with status 2 unless the options agree with each other. */
void command_parse(command *line, int argc, char **argv);

const engine_type *command_engine(const command *line, size_t index);

/* The combinations of options that an engine runs with. */
size_t command_case_count(const command *line, const engine_type *engine);
/* Writes one of them into the setup, and returns it for the report. */
bench_case command_case(const command *line, const engine_type *engine, size_t index,
                        engine_setup *setup);

#endif
