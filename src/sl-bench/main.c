/* sl-bench: reads keys or a trace, and runs them through each engine. See sl-bench(1). */
#include "common/memory.h"
#include "common/model_file.h"
#include "common/progress.h"
#include "common/team.h"
#include "sl-bench/command.h"
#include "sl-bench/trial.h"

#include <stdlib.h>

static workload plan_workload(const command *line, const input_data *input)
{
    if (input->kind == INPUT_KEYS)
        return bare_plan(input->info.type, input->count, &line->workload);
    if (option_given("phases"))
        die_usage("--phases is for bare keys, and %s has phases of its own", input->info.name);
    return trace_plan(input);
}

static void remark_on_plugin(bench *run, const engine_type *engine)
{
    if (engine->plugin->on_gpu && !run->gpu)
        die("the %s engine needs a GPU", engine->name);
    if (!engine->plugin->on_gpu && run->gpu)
        bench_remark(run, "The %s engine runs on the host, with its arrays there.", engine->name);
    if (!engine->export_pairs && run->verify)
        bench_remark(
            run, "The %s engine exports no pairs, so only its answers and its size are checked.",
            engine->name);
}

static void remark_on_skips(bench *run, const engine_type *engine, unsigned lacking,
                            const char *left_out)
{
    char *reason = NULL;
    for (; lacking; lacking &= lacking - 1)
        text_append(&reason, "%s%s", reason ? ", " : "lacks ",
                    gpc_op_name((gpc_op)lowest_bit(lacking)));
    bench_remark(run, "The %s engine %s, so it skips: %s.", engine->name,
                 engine->plugin || engine->kinds & OPS_WRITING ? reason
                                                               : "is read-only after loading",
                 left_out);
    free(reason);
}

/* An engine runs those of the default phases that it offers, and a plug-in those of any. Others
 * were asked for. */
static void require_offered(bench *run, const engine_type *engine, const workload *work)
{
    char *left_out = NULL;
    unsigned lacking = 0;
    bool loaded = false, offered = true;
    for (const phase *part = work->phases; part < work->phases + work->phase_count; part++) {
        bool load = phase_list(work, part, 0)->load;
        if (load && loaded && !(engine->kinds & OPS_WRITING))
            die("phase %s is a second load, but the %s engine is read-only after one", part->name,
                engine->name);
        loaded |= load;
        offered = (offered || part->from_loaded) && engine_offers(engine, work, part);
        if (offered)
            continue;
        lacking |= phase_kinds(work, part) & ~engine->kinds;
        gpc_op op = (gpc_op)lowest_bit(lacking);
        if (!work->bare && !engine->plugin)
            die("the %s engine does not offer %s, which phase %s has%s", engine->name,
                gpc_op_name(op), part->name, op == GPC_OP_POP ? "; pq-bench does" : "");
        if (option_given("phases") && !engine->plugin)
            die_usage("the %s engine does not offer %s, which phase %s has", engine->name,
                      gpc_op_name(op), part->name);
        text_append(&left_out, "%s%s", left_out ? ", " : "", part->name);
    }
    if (left_out)
        remark_on_skips(run, engine, lacking, left_out);
    if (engine->plugin)
        remark_on_plugin(run, engine);
    free(left_out);
}

static void require_searches(const workload *work)
{
    for (size_t i = 0; i < work->list_count; i++)
        if (work->lists[i].kinds == OP_BIT(GPC_OP_FIND))
            return;
    die("--measure needs a phase that has only finds: give bare keys, or use gen-trace --mix "
        "find=100");
}

/* As in YCSB's workload D, whose point is to read the newest keys. */
static void remark_on_single_batches(bench *run, const workload *work)
{
    for (const phase *part = work->phases; !work->bare && part < work->phases + work->phase_count;
         part++) {
        const op_list *list = phase_list(work, part, 0);
        if (list->batch_count == 1 && list->kinds & OP_BIT(GPC_OP_INSERT) &&
            list->kinds & OPS_READING)
            bench_remark(run,
                         "Phase %s is one batch, so no read comes after any of its inserts; "
                         "gen-trace --batch makes smaller ones.",
                         part->name);
    }
}

static uint64_t largest_engine_bytes(const command *line, bench *run, const workload *work)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < line->engines.count; i++) {
        const engine_type *engine = command_engine(line, i);
        for (size_t index = 0; index < command_case_count(line, engine); index++) {
            engine_setup setup = {run, work->type, .sizes = workload_measure(work)};
            bench_case which = command_case(line, engine, index, &setup);
            largest = max_of(largest, engine->estimate(&setup));
            fields_free(&which.swept);
            fields_free(&which.fixed);
        }
    }
    return largest;
}

/* The input's keys are counted. */
static memory_need need_of(const command *line, bench *run, const workload *work)
{
    uint64_t host = 0, device = 0;
    stage_estimate(run, work, line->measure != MEASURE_NONE, &host, &device);
    if (run->verify)
        host += checker_bytes(work->lists, work->list_count);
    for (const op_list *list = work->lists; list < work->lists + work->list_count; list++) {
        host += op_list_bytes(list, work->width);
        host += line->bench.batch ? list->count / line->bench.batch * sizeof(op_batch) : 0;
    }
    return (memory_need){host, device + largest_engine_bytes(line, run, work)};
}

static void foresee_keys(bench *run, void *context, gpc_key_type type, uint64_t count)
{
    const command *line = context;
    uint64_t parts = bench_sized_parts(count);
    workload work = bare_plan(type, count / parts, &line->workload);
    memory_need need = need_of(line, run, &work);
    workload_free(&work);
    bench_require_memory(run, parts * need.host, parts * need.device, count, "keys");
}

static void run_engines(const command *line, bench *run, const workload *work, const gpc_cdf *model,
                        output **out)
{
    trial plan = {.measure = line->measure,
                  .serial = line->serial,
                  .keys_left = run->last_sweep && line->output.path ? &line->output : NULL,
                  .out = out};
    if (run->verify) {
        progress_stage("preparing the checker");
        bench_aside(run, ASIDE_CHECK);
        plan.check = checker_create(run->device, work->type, work->lists, work->list_count);
        bench_aside(run, ASIDE_OTHER);
    }
    for (size_t i = 0; i < line->engines.count; i++) {
        plan.engine = command_engine(line, i);
        /* Beside a GPU, a host engine's arrays need a device of their own. */
        bench host = *run;
        host.gpu = run->gpu && (!plan.engine->plugin || plan.engine->plugin->on_gpu);
        if (host.gpu != run->gpu) {
            host.device = device_open((device_choice){.kind = GPC_DEVICE_CPU}, run->threads);
            host.stream = NULL;
        }
        stage on = stage_open(&host, work, line->measure != MEASURE_NONE);
        plan.on = &on;
        for (size_t index = 0; index < command_case_count(line, plan.engine); index++) {
            engine_setup setup = {run, work->type, workload_measure(work), .model = model};
            bench_case which = command_case(line, plan.engine, index, &setup);
            trial_repeat(&plan, &setup, &which);
            plan.keys_left = NULL;
        }
        stage_close(&on);
        if (host.device != run->device)
            gpc_device_close(host.device);
    }
    checker_destroy(plan.check);
}

typedef struct errand {
    command line;
    output *out;
    gpc_cdf *model;
} errand;

static void run_input(bench *run, void *context, input_data *input)
{
    errand *job = context;
    command *line = &job->line;
    line->workload.batch = line->bench.batch;
    workload work = plan_workload(line, input);
    for (size_t i = 0; i < line->engines.count; i++)
        require_offered(run, command_engine(line, i), &work);
    if (line->measure != MEASURE_NONE)
        require_searches(&work);
    memory_need need = need_of(line, run, &work);
    bench_require_memory(run, need.host - input->count * work.width, need.device, input->count,
                         work.bare ? "keys" : "operations");
    (work.bare ? bare_fill : trace_fill)(&work, input, &line->workload, run->device);
    remark_on_single_batches(run, &work);
    run_engines(line, run, &work, job->model, &job->out);
    workload_free(&work);
}

int main(int argc, char **argv)
{
    static errand job;
    static input_data input;
    command *line = &job.line;
    team_start();
    command_parse(line, argc, argv);
    job.out = team_open_output(&line->output);
    team_release();
    bench *run = bench_open(&line->common, &line->bench);
    if (!run->gpu && option_given("launch"))
        bench_remark(run, "--launch has no effect on the CPU; --threads does.");

    line->workload.batch = line->bench.batch;
    bench_load(run, line->input, foresee_keys, line, &input);
    if (line->model)
        job.model = model_file_read(run->device, line->model, input.info.type);
    bench_sweep(run, &line->bench, &input, run_input, &job);
    output_close(job.out);
    bench_report(run, names_stdout(line->output.path));
    gpc_cdf_destroy(job.model);
    bench_close(run);
    team_end();
    return EXIT_SUCCESS;
}
