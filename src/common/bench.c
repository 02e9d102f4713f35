#include "common/bench.h"

#include "common/memory.h"
#include "common/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct bench_state {
    report_format format;
    gpc_timer *timer;
    double cpu_start;
    bench_activity activity;
    double activity_start;
    double aside_seconds[ASIDE_KINDS];
    const bench_case *which;
    uint64_t repetition;
    bool abandoned;
    size_t row_room;
} bench_state;

static void describe_program(bench *run, const common_settings *common)
{
    fields *context = &run->results.context;
    char date[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &parts));
    fields_text(context, "date", date);
    fields_text(context, "executable", program_name());
    fields_text(context, "version", gpc_version());
    fields_count(context, "report_version", REPORT_VERSION);
    char *options = options_line();
    fields_text(context, "options", options);
    free(options);
    fields_count(context, "seed", common->seed);
    fields_count(context, "verify", run->verify);
}

static void describe_device(bench *run, const gpc_device_info *info, gpc_device_kind asked)
{
    fields *context = &run->results.context;
    const char *reason = info->why_cpu ? info->why_cpu : "a GPU is usable";
    fields_text(context, "device", run->gpu ? "gpu" : "cpu");
    fields_text(context, "device_name", info->name);
    fields_text(context, "device_reason", asked == GPC_DEVICE_AUTO ? reason : "asked for");
    fields_count(context, "num_cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    fields_count(context, "threads", info->threads);

    char **heading = &run->results.heading;
    text_append(heading, "%s %s on ", program_name(), gpc_version());
    if (run->gpu) {
        fields_count(context, "device_ordinal", (uint64_t)info->ordinal);
        text_append(heading, "GPU %d: %s\n", info->ordinal, info->name);
    } else {
        text_append(heading, "the CPU: %s, %u thread%s\n", info->name, info->threads,
                    info->threads == 1 ? "" : "s");
    }
    if (info->why_cpu)
        text_append(heading, "No GPU is used: %s\n", info->why_cpu);
}

bench *bench_open(const common_settings *common, const bench_settings *settings)
{
    progress_stage("opening the device");
    bench *run = allocate(1, sizeof *run);
    run->state = allocate(1, sizeof *run->state);
    run->state->format = settings->report;
    run->device = device_open(settings->device, common->threads);
    device_require(run->device, gpc_stream_create(run->device, &run->stream), "create a stream");
    device_require(run->device, gpc_timer_create(run->device, &run->state->timer),
                   "create a timer");
    gpc_device_info info = device_info(run->device);
    run->gpu = info.kind == GPC_DEVICE_GPU;
    run->threads = info.threads;
    run->verify = !settings->no_verify;
    run->results.repetitions = settings->repeat;
    describe_program(run, common);
    describe_device(run, &info, settings->device.kind);
    if (settings->batch)
        fields_count(&run->results.context, "batch", settings->batch);
    progress_stage("reading");
    bench_aside(run, ASIDE_READ);
    return run;
}

void bench_close(bench *run)
{
    report_free(&run->results);
    gpc_timer_destroy(run->state->timer);
    gpc_stream_destroy(run->device, run->stream);
    gpc_device_close(run->device);
    free(run->state);
    free(run);
}

void bench_describe_input(bench *run, const char *name, gpc_key_type type, uint64_t count,
                          const char *things)
{
    bench_aside(run, ASIDE_OTHER);
    progress_stage("preparing");
    fields *context = &run->results.context;
    const char *type_name = gpc_key_type_name(type);
    fields_text(context, "input", name);
    fields_count(context, "input_count", count);
    fields_text(context, "input_unit", things);
    text_append(&run->results.heading, "Input: %s %.*s", text_count(count).text,
                (int)strlen(things) - (count == 1), things);
    if (type_name) {
        fields_text(context, "key_type", type_name);
        text_append(&run->results.heading, " (%s)", type_name);
    }
    text_append(&run->results.heading, " from %s\n", fields_find(context, "input")->text);
}

void bench_describe_data(bench *run, const input_data *data)
{
    static const char *const things[] = {
        [INPUT_KEYS] = "keys", [INPUT_PHASES] = "operations", [INPUT_GRAPH] = "arcs"};
    bench_describe_input(run, data->info.name, data->info.type, data->count, things[data->kind]);
    if (!data->info.origin[0])
        return;
    fields_text(&run->results.context, "input_origin", data->info.origin);
    text_append(&run->results.heading, "Made by: %s\n",
                fields_find(&run->results.context, "input_origin")->text);
}

void bench_remark(bench *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = text_format_list(format, arguments);
    va_end(arguments);
    char *printable = text_printable(raw);
    text_append(&run->results.footing, "%s\n", printable);
    free(printable);
    free(raw);
}

void bench_require_memory(bench *run, uint64_t host_bytes, uint64_t device_bytes, uint64_t count,
                          const char *things)
{
    memory_require(host_bytes + (run->gpu ? 0 : device_bytes), count, things);
    if (run->gpu)
        memory_require_of("device", device_info(run->device).free_bytes, device_bytes, count,
                          things);
}

bench_activity bench_aside(bench *run, bench_activity activity)
{
    bench_state *state = run->state;
    bench_activity ended = state->activity;
    double now = clock_seconds(CLOCK_MONOTONIC);
    state->aside_seconds[ended] += now - state->activity_start;
    state->activity = activity;
    state->activity_start = now;
    return ended;
}

static void copy_aside(bench *run, void *to, const void *from, uint64_t bytes, const char *doing)
{
    if (bytes == 0)
        return;
    bench_activity before = bench_aside(run, ASIDE_COPY);
    device_require(run->device, gpc_device_copy(run->device, to, from, bytes, run->stream), doing);
    bench_aside(run, before);
}

void *bench_upload(bench *run, const void *host, uint64_t bytes)
{
    void *memory = device_allocate(run->device, bytes, 1);
    copy_aside(run, memory, host, bytes, "copy to the device");
    return memory;
}

void bench_download(bench *run, void *host, const void *device_memory, uint64_t bytes)
{
    copy_aside(run, host, device_memory, bytes, "copy from the device");
}

void bench_fill(const bench *run, void *device_memory, uint8_t byte, uint64_t bytes)
{
    if (bytes > 0)
        device_require(run->device,
                       gpc_device_fill(run->device, device_memory, byte, bytes, run->stream),
                       "fill device memory");
}

fields *bench_case_fields(bench_case *which, const option_list *list)
{
    return list->count > 1 ? &which->swept : &which->fixed;
}

void bench_case_launch(bench_case *which, const option_list *list, launch_shape launch)
{
    char *text = text_format("%ux%u", launch.blocks, launch.threads);
    fields_text(bench_case_fields(which, list), "launch", text);
    free(text);
}

void bench_progress(const bench *run, const char *phase)
{
    const char *engine = run->state->which->engine, *space = phase[0] ? " " : "";
    if (run->warming_up)
        progress_stage("%s%s%s, warming up", engine, space, phase);
    else
        progress_stage("%s%s%s, repetition %" PRIu64 " of %" PRIu64, engine, space, phase,
                       run->state->repetition + 1, run->results.repetitions);
}

void bench_repeat(bench *run, bench_case *which, bench_trial *trial, void *context)
{
    report *results = &run->results;
    size_t rows_before = results->row_count;
    run->state->which = which;
    run->state->abandoned = false;
    for (uint64_t round = 0; round <= results->repetitions && !run->state->abandoned; round++) {
        run->warming_up = round == 0;
        run->last_repetition = round == results->repetitions;
        run->state->repetition = round - 1;
        bench_progress(run, "");
        trial(run, context);
        bench_aside(run, ASIDE_OTHER);
        while ((run->warming_up || run->state->abandoned) && results->row_count > rows_before)
            report_row_free(results->rows[--results->row_count]);
    }
    run->state->which = NULL;
    fields_free(&which->swept);
    fields_free(&which->fixed);
}

/* NAME/OPTION:VALUE..., for free(). */
static char *label_of(const bench_case *which, const char *name)
{
    char *label = text_printable(name);
    for (size_t i = 0; i < which->swept.count; i++) {
        short_text buffer;
        const field *option = &which->swept.items[i];
        text_append(&label, "/%s:%s", option->name, field_exact(option, &buffer));
    }
    return label;
}

void bench_abandon(bench *run, const char *reason)
{
    const bench_case *which = run->state->which;
    const field *before = fields_find(&run->results.context, "abandoned_cases");
    fields_count(&run->results.context, "abandoned_cases", before ? before->count + 1 : 1);
    char *label = label_of(which, which->engine);
    bench_remark(run, "Left out: %s, which %s.", label, reason);
    free(label);
    run->state->abandoned = true;
}

void bench_start(bench *run)
{
    bench_aside(run, ASIDE_OTHER);
    device_require(run->device, gpc_stream_wait(run->device, run->stream), "prepare a phase");
    run->state->cpu_start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    device_require(run->device, gpc_timer_start(run->state->timer, run->stream), "start the timer");
}

bench_time bench_pause(bench *run)
{
    double seconds = 0;
    device_require(run->device, gpc_timer_stop(run->state->timer, run->stream), "finish a phase");
    device_require(run->device, gpc_timer_read(run->state->timer, &seconds), "finish a phase");
    return (bench_time){seconds, clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - run->state->cpu_start};
}

report_row *bench_stop(bench *run, const char *phase, uint64_t ops)
{
    bench_time taken = bench_pause(run);
    return bench_record(run, phase, ops, taken.seconds, taken.cpu_seconds);
}

report_row *bench_record(bench *run, const char *phase, uint64_t ops, double seconds,
                         double cpu_seconds)
{
    bench_state *state = run->state;
    const bench_case *which = state->which;
    report_row *row = allocate(1, sizeof *row);
    *row = (report_row){.engine = text_printable(which->engine),
                        .phase = text_printable(phase),
                        .label = label_of(which, phase),
                        .repetition = state->repetition,
                        .ops = ops,
                        .seconds = seconds,
                        .cpu_seconds = cpu_seconds};
    fields_copy(&row->options, &which->swept);
    fields_copy(&row->options, &which->fixed);

    report *results = &run->results;
    if (results->row_count == state->row_room) {
        state->row_room = 2 * state->row_room + 1;
        results->rows =
            (report_row **)reallocate((void *)results->rows, state->row_room, sizeof(report_row *));
    }
    results->rows[results->row_count++] = row;
    return row;
}

report_row *bench_record_sum(bench *run, const char *phase, uint64_t ops, const report_row *first,
                             const report_row *second)
{
    report_row *row = bench_record(run, phase, ops, first->seconds + second->seconds,
                                   first->cpu_seconds + second->cpu_seconds);
    row->table_only = true;
    return row;
}

static void describe_method(bench *run)
{
    report *results = &run->results;
    bool verified = run->verify;
    for (size_t i = 0; i < results->row_count; i++)
        verified &= results->rows[i]->verified;
    if (results->repetitions > 1)
        bench_remark(run,
                     "Medians of %" PRIu64 " repetitions after a warm-up; the spread is the "
                     "slowest less the fastest.",
                     results->repetitions);
    else
        bench_remark(run, "One repetition, after a warm-up.");
    if (verified)
        bench_remark(run, "Every answer was checked against an independent reference.");
    else if (!run->verify)
        bench_remark(run, "The answers were NOT checked (--no-verify).");

    const double *aside = run->state->aside_seconds;
    fields_real(&results->context, "read_seconds", aside[ASIDE_READ]);
    fields_real(&results->context, "copy_seconds", aside[ASIDE_COPY]);
    if (run->verify)
        fields_real(&results->context, "check_seconds", aside[ASIDE_CHECK]);
    bench_remark(run, "Not in the times above: reading %s, copying %s%s%s.",
                 text_seconds(aside[ASIDE_READ]).text, text_seconds(aside[ASIDE_COPY]).text,
                 run->verify ? ", checking " : "",
                 run->verify ? text_seconds(aside[ASIDE_CHECK]).text : "");
}

void bench_report(bench *run, bool to_stderr)
{
    bench_aside(run, ASIDE_OTHER);
    describe_method(run);
    report_write(&run->results, run->state->format, to_stderr ? stderr : stdout);
}
