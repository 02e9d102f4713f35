/* What the three benchmark programs do alike: open the device, warm up, repeat, time, report.
 *
 *     static void trial(bench *run, void *context)
 *     {
 *         ... put the engine in its starting state ...
 *         bench_start(run);
 *         ... the work, on run->stream ...
 *         report_row *row = bench_stop(run, "place", n);
 *         fields_count(&row->counters, "bytes", bytes);
 *         if (run->verify) {
 *             bench_download(run, answers, device_answers, size);
 *             bench_aside(run, ASIDE_CHECK);
 *             ... die_wrong() unless they are right ...
 *             row->verified = true;
 *         }
 *     }
 *
 *     bench *run = bench_open(&common, &options);
 *     bench_load(run, input, foresee, &state, &data);
 *     bench_sweep(run, &options, &data, work, &state); where `work` calls
 *         bench_repeat(run, &(bench_case){.engine = "tuned"}, trial, &state);
 *     bench_report(run, output_goes_to_stdout);
 *     bench_close(run);
 */
#ifndef COMMON_BENCH_H
#define COMMON_BENCH_H

#include "common/device.h"
#include "common/report.h"
#include "common/settings.h"

GPC_BEGIN_DECLS

/* Untimed work. The report gives the total time of each kind but the first. */
typedef enum bench_activity {
    ASIDE_OTHER,
    ASIDE_READ,
    ASIDE_COPY,
    ASIDE_CHECK,
    ASIDE_KINDS
} bench_activity;

/* One engine with one choice of options. */
typedef struct bench_case {
    const char *engine;
    fields swept; /* options that were given several values: in the rows' names, and fields too */
    fields fixed; /* other options: fields only */
} bench_case;

/* Where the value of an option goes, by the number of values in its list. */
fields *bench_case_fields(bench_case *which, const option_list *list);
void bench_case_launch(bench_case *which, const option_list *list, launch_shape launch);

typedef struct memory_need {
    uint64_t host, device;
} memory_need;

typedef struct bench {
    gpc_device *device;
    gpc_stream stream;
    bool gpu;
    unsigned threads; /* on the host */
    bool verify;
    bool warming_up;
    bool last_repetition;
    fields swept; /* the batch and the size under way, as in bench_case */
    bool last_sweep;
    report results; /* programs may add to results.context */
    struct bench_state *state;
} bench;

/* Opens the device, and counts the time that follows as ASIDE_READ. */
bench *bench_open(const common_settings *common, bench_settings *settings);
/* Free all that was made on the device first. */
void bench_close(bench *run);

/* Says what the run is about: `count` `things` (a plural: "keys", "operations", "arcs"), which the
 * context has as input, key_type, input_count and input_unit. Ends ASIDE_READ. */
void bench_describe_input(bench *run, const char *name, gpc_key_type type, uint64_t count,
                          const char *things);
/* Loads the input and describes it likewise, with how it was made (input_origin). `foresee` gets
 * the keys that a header claims before they are read, for bench_require_memory. */
typedef void bench_foresight(bench *run, void *context, gpc_key_type type, uint64_t count);
void bench_load(bench *run, input_options options, bench_foresight *foresee, void *context,
                input_data *data);
/* Runs `work` for each of --sizes and --batch, with settings->batch set. It may take the arrays of
 * the input that it gets. Frees `data`. */
typedef void bench_work(bench *run, void *context, input_data *input);
void bench_sweep(bench *run, bench_settings *settings, input_data *data, bench_work *work,
                 void *context);
/* A line below the table, unless it is there already. */
void bench_remark(bench *run, const char *format, ...) PRINTF_LIKE(2);

/* Ends the program unless this much more memory is free, and suggests a count that fits. On the
 * CPU both amounts come from the host. */
void bench_require_memory(bench *run, uint64_t host_bytes, uint64_t device_bytes, uint64_t count,
                          const char *things);
/* A header may claim more than an engine can even size. So a need is that of one part, times the
 * number of parts, which this gives. */
static inline uint64_t bench_sized_parts(uint64_t count)
{
    return 1 + count / (UINT64_C(1) << 28);
}

/* Counts the time from now on as `activity`, and returns the one that it ends. bench_start and the
 * end of a trial end it too. */
bench_activity bench_aside(bench *run, bench_activity activity);

/* Copies, counted as ASIDE_COPY. bench_upload returns new memory, for gpc_device_free(). */
void *bench_upload(bench *run, const void *host, uint64_t bytes);
void bench_download(bench *run, void *host, const void *device_memory, uint64_t bytes);

/* Sets each byte of device memory, on the run's stream. */
void bench_fill(const bench *run, void *device_memory, uint8_t byte, uint64_t bytes);
/* For the answers, so that an engine which writes nothing can't pass on those of the run before. */
enum { SPOILED_BYTE = 0xa5 };

/* Runs `trial` once to warm up and then --repeat times. A trial starts from scratch and times one
 * or more phases; the rows of the warm-up are dropped. Frees the fields of `which`. */
typedef void bench_trial(bench *run, void *context);
void bench_repeat(bench *run, bench_case *which, bench_trial *trial, void *context);

/* Within a trial that is about to return: drops the case's rows and its further repetitions, and
 * gives the reason below the table. */
void bench_abandon(bench *run, const char *reason);

/* Within a trial, adds the phase under way to the progress line. */
void bench_progress(const bench *run, const char *phase);

/* Waits for the stream and starts the timer. */
void bench_start(bench *run);
/* Stops it and waits for the work. The row lasts until the trial ends. */
report_row *bench_stop(bench *run, const char *phase, uint64_t ops);
/* Stops it likewise, but makes no row: for a phase that is timed in parts. */
typedef struct bench_time {
    double seconds, cpu_seconds;
} bench_time;
bench_time bench_pause(bench *run);
/* A row whose time the caller took some other way, such as in parts. */
report_row *bench_record(bench *run, const char *phase, uint64_t ops, double seconds,
                         double cpu_seconds);

/* A line of the table alone, for two phases as one. */
report_row *bench_record_sum(bench *run, const char *phase, uint64_t ops, const report_row *first,
                             const report_row *second);

/* Prints the report on standard output, or on standard error if data has taken that. */
void bench_report(bench *run, bool to_stderr);

GPC_END_DECLS

#endif
