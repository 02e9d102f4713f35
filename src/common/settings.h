/* The options that the programs share. Each *_group function sets its settings to the defaults
 * and returns their table, for options_parse. */
#ifndef COMMON_SETTINGS_H
#define COMMON_SETTINGS_H

#include "common/device.h"
#include "common/input.h"
#include "common/options.h"
#include "common/output.h"
#include "common/report.h"

GPC_BEGIN_DECLS

typedef struct common_settings {
    uint64_t seed;
    uint64_t threads; /* 0 is one for each core */
} common_settings;

typedef struct bench_settings {
    device_choice device;
    uint64_t repeat;
    option_list batches, sizes; /* empty if not given */
    uint64_t batch;             /* the one in use, or 0 */
    const char *label;
    report_format report;
    bool no_verify;
} bench_settings;

/* --seed, --threads */
option_group common_group(common_settings *settings);
/* --from, --type, --column and the like. The program sets the files, from options_parse. */
option_group input_group(input_options *settings);
/* -o (--output), --to */
option_group output_group(output_options *settings);
/* --device, --repeat, --batch, --report and the like. Each program has its own row for --engine,
 * with option_choice_list. */
option_group bench_group(bench_settings *settings);

GPC_END_DECLS

#endif
