#include "common/bench.h"

#include "common/bench_describe.h"
#include "common/bits.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/team.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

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

bench *bench_open(const common_settings *common, bench_settings *settings)
{
    /* Memory is foreseen for the largest. */
    for (size_t i = 0; i < settings->batches.count; i++)
        settings->batch = max_of(settings->batch, settings->batches.items[i].count);
    progress_stage("opening the device");
    bench *run = allocate(1, sizeof *run);
    run->state = allocate(1, sizeof *run->state);
    run->state->format = settings->report;
    run->device = team_open_device(settings->device, common->threads);
    device_require(run->device, gpc_stream_create(run->device, &run->stream), "create a stream");
    device_require(run->device, gpc_timer_create(run->device, &run->state->timer),
                   "create a timer");
    gpc_device_info info = device_info(run->device);
    run->gpu = info.kind == GPC_DEVICE_GPU;
    run->threads = info.threads;
    run->verify = !settings->no_verify;
    run->results.repetitions = settings->repeat;
    bench_describe_run(run, common, settings);
    progress_stage("reading");
    bench_aside(run, ASIDE_READ);
    return run;
}

void bench_close(bench *run)
{
    report_free(&run->results);
    gpc_timer_destroy(run->state->timer);
    gpc_stream_destroy(run->device, run->stream);
    team_close_device(run->device);
    free(run->state);
    free(run);
}

typedef struct forecast {
    bench *run;
    bench_foresight *foresee;
    void *context;
} forecast;

static void pass_header_on(void *context, gpc_key_type type, uint64_t count)
{
    const forecast *of = context;
    of->foresee(of->run, of->context, type, count);
}

void bench_load(bench *run, input_options options, bench_foresight *foresee, void *context,
                input_data *data)
{
    options.foresee = option_given("sizes") ? NULL : pass_header_on;
    options.foresee_context = &(forecast){run, foresee, context};
    team_load(&options, data);
    bench_describe_data(run, data);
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
    fields_copy(&which->swept, &run->swept);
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
    team_sum(0); /* so that all start together */
    run->state->cpu_start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    device_require(run->device, gpc_timer_start(run->state->timer, run->stream), "start the timer");
}

bench_time bench_pause(bench *run)
{
    double seconds = 0;
    device_require(run->device, gpc_timer_stop(run->state->timer, run->stream), "finish a phase");
    device_require(run->device, gpc_timer_read(run->state->timer, &seconds), "finish a phase");
    const double cpu_seconds = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - run->state->cpu_start;
    return (bench_time){team_longest(seconds), cpu_seconds};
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
                        .ops = team_sum(ops),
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

void bench_report(bench *run, bool to_stderr)
{
    bench_aside(run, ASIDE_OTHER);
    bench_describe_method(run, run->state->aside_seconds);
    if (team_rank() == 0)
        report_write(&run->results, run->state->format, to_stderr ? stderr : stdout);
}
