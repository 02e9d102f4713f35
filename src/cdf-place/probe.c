/* The engine `probe`: predict each key's slot, then probe linearly from there. */
#include "cdf-place/check.h"
#include "cdf-place/place.h"
#include "cdf-place/probe_items.h"
#include "common/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { DEFAULT_SAMPLE = 1023 };
/* The default launch fills a GPU, and gives each host thread one block. */
enum { GPU_BLOCKS_PER_MULTIPROCESSOR = 4, GPU_THREADS = 256, CPU_THREADS = 1024 };

/* The arrays that a repetition writes. */
enum { HOMES, SLOTS, TABLE_KEYS, TABLE_VALUES, ARRAYS };

typedef struct probing {
    workload *work;
    gpc_cdf *model;
    double scale;
    int search;
    launch_shape launch;
    probe_job job;
    void *claims;
    uint64_t claim_bytes;
    uint64_t bytes[ARRAYS];
    void *device[ARRAYS];
    void *host[ARRAYS];
    uint64_t *predictions; /* the library's, to check the homes */
    accuracy ranks;
} probing;

static uint64_t range_of(const workload *work, double scale)
{
    return max_of((uint64_t)ceil(scale * (double)work->count), 1);
}

static void size_arrays(const workload *work, uint64_t slots, uint64_t bytes[ARRAYS])
{
    bytes[HOMES] = bytes[SLOTS] = work->count * sizeof(uint64_t);
    bytes[TABLE_KEYS] = slots * work->key_bytes;
    bytes[TABLE_VALUES] = slots * work->value_bytes;
}

static void place_batches(probing *p)
{
    bench *run = p->work->run;
    uint64_t count = p->work->count;
    uint64_t batch = p->work->settings->bench.batch ? p->work->settings->bench.batch : count;
    probe_job *job = &p->job;
    job->type = p->work->type;
    job->depth = floor_log2(gpc_cdf_view_knot_count(job->view)) + 1;
    if (job->tree)
        probe_plant_node_loop(job, (loop_range){run, .count = (UINT64_C(1) << job->depth) - 1});
    for (job->begin = 0; job->begin < count; job->begin += batch) {
        loop_range over = {run, min_of(batch, count - job->begin), .launch = p->launch};
        over.launch.blocks =
            (unsigned)min_of(over.launch.blocks, divide_up(over.count, over.launch.threads));
        probe_key_loop(job, over);
    }
}

static report_row *place(probing *p)
{
    bench *run = p->work->run;
    gpc_device *device = run->device;
    for (size_t i = 0; i < ARRAYS; i++)
        bench_fill(run, p->device[i], 0, p->bytes[i]);
    bench_start(run);
    bench_fill(run, p->claims, 0, p->claim_bytes);
    device_require(device,
                   gpc_cdf_view_begin(p->model, GPC_CDF_VIEW_VERSION, &p->job.view, run->stream),
                   "view the model");
    place_batches(p);
    device_require(device, gpc_cdf_view_end(p->model, run->stream), "place the keys");
    return bench_stop(run, "place", p->work->count);
}

/* Linear probing ends at the same slot in whatever order the keys come, so the cure is exact. */
static uint64_t reserve_needed(const probing *p)
{
    const uint64_t *homes = p->host[HOMES];
    uint64_t *arrivals = allocate(p->job.range, sizeof *arrivals);
    uint64_t waiting = 0;
    for (uint64_t i = 0; i < p->work->count; i++)
        arrivals[homes[i]]++;
    for (uint64_t slot = 0; slot < p->job.range; slot++)
        waiting = max_of(waiting + arrivals[slot], 1) - 1;
    free(arrivals);
    if (waiting <= p->work->settings->reserve)
        die_wrong("probe/place: a key found no slot, although there was room");
    return waiting;
}

static void abandon(const probing *p)
{
    workload *work = p->work;
    uint64_t reserve = reserve_needed(p);
    char *reason = text_format("needs --reserve %" PRIu64, reserve);
    bench_abandon(work->run, reason);
    free(reason);
    if (reserve > work->overrun_reserve) {
        work->overrun_reserve = reserve;
        work->overrun_scale = p->scale;
    }
}

/* The rank errors are the model's; the rest is measured on the slots. */
static accuracy measure_slots(const probing *p, bool *past_reserve)
{
    const uint64_t *homes = p->host[HOMES];
    const uint64_t *slots = p->host[SLOTS];
    bool *predicted = allocate(p->job.range, sizeof *predicted);
    accuracy sum = {.rank_error_sum = p->ranks.rank_error_sum,
                    .max_rank_error = p->ranks.max_rank_error};
    for (uint64_t i = 0; i < p->work->count; i++) {
        if (homes[i] >= p->job.range || (p->predictions && homes[i] != p->predictions[i]))
            die_wrong("probe/place: the key at index %" PRIu64 " has offset %" PRIu64
                      ", which the model does not predict",
                      i, homes[i]);
        *past_reserve |= slots[i] == GPC_NO_SLOT;
        sum.collisions += predicted[homes[i]];
        predicted[homes[i]] = true;
        sum.displacement_sum += (double)(slots[i] - homes[i]);
        sum.max_displacement = max_of(sum.max_displacement, slots[i] - homes[i]);
    }
    free(predicted);
    return sum;
}

/* The mean, over all functions from the distinct keys to the range. */
static double ideal_collisions(const probing *p)
{
    double range = (double)p->job.range;
    double distinct = (double)p->ranks.distinct_keys;
    double used = distinct > 0 ? -range * expm1(distinct * log1p(-1 / range)) : 0;
    return fmax((double)p->work->count - used, 0);
}

static void check(const probing *p)
{
    const workload *work = p->work;
    answer given = {work->type,          work->value_bytes,     work->count, work->keys,
                    p->host[TABLE_KEYS], p->host[TABLE_VALUES], false,       false};
    char *fault = check_slots(&given, p->job.claims.count, p->host[HOMES], p->host[SLOTS]);
    if (fault)
        die_wrong("probe/place: %s", fault);
}

/* Every repetition fits the same model, so it is studied once. */
static void study_model(probing *p)
{
    workload *work = p->work;
    bench *run = work->run;
    p->ranks = measure_accuracy(work, p->model, workload_reference(work));
    if (!run->verify)
        return;
    p->predictions = allocate(work->count, sizeof *p->predictions);
    device_require(run->device,
                   gpc_cdf_predict(p->model, work->device_keys, work->count, p->job.range,
                                   p->predictions, run->stream),
                   "predict offsets");
}

static void trial(bench *run, void *context)
{
    probing *p = context;
    report_row *fit = workload_time_fit(p->work, p->model);
    report_row *row = place(p);
    for (size_t i = 0; i < (run->verify ? ARRAYS : TABLE_KEYS); i++)
        bench_download(run, p->host[i], p->device[i], p->bytes[i]);
    bench_aside(run, run->verify ? ASIDE_CHECK : ASIDE_OTHER);
    if (run->warming_up)
        study_model(p);
    bool past_reserve = false;
    accuracy measured = measure_slots(p, &past_reserve);
    if (past_reserve) {
        abandon(p);
        return;
    }
    if (run->verify)
        check(p);
    row->verified = run->verify;
    if (fit)
        fit->verified = run->verify;

    uint64_t bytes = p->claim_bytes + p->bytes[TABLE_KEYS] + p->bytes[TABLE_VALUES];
    fields_count(&row->counters, "ideal_collisions", (uint64_t)llround(ideal_collisions(p)));
    report_accuracy(row, &measured);
    fields_count(&row->counters, "bytes", bytes);
    fields_count(&row->details, "peak_bytes", bytes);
}

static void dump(const probing *p)
{
    const workload *work = p->work;
    const uint64_t *homes = p->host[HOMES];
    const uint64_t *slots = p->host[SLOTS];
    double *cdf = allocate(work->count, sizeof *cdf);
    device_require(
        work->run->device,
        gpc_cdf_evaluate(p->model, work->device_keys, work->count, cdf, work->run->stream),
        "evaluate the model");
    (void)fputs("key,cdf,offset,slot\n", work->dump);
    for (uint64_t i = 0; i < work->count; i++)
        if (fprintf(work->dump, "%s,%.17g,%" PRIu64 ",%" PRIu64 "\n",
                    text_key(work->type, word_at(work->keys, work->key_bytes, i)).text, cdf[i],
                    homes[i], slots[i]) < 0)
            die("cannot write the dump: %s", strerror(errno));
    free(cdf);
}

/* Room for the tree of the model as it is, or of a fit of `sample` knots. */
static uint64_t *allocate_tree(const probing *p, uint64_t sample)
{
    gpc_device *device = p->work->run->device;
    gpc_cdf_info info = {.struct_size = sizeof info};
    device_require(device, gpc_cdf_describe(p->model, &info), "ask the model");
    return device_allocate(device, UINT64_C(2) << floor_log2(max_of(info.knots, sample)),
                           sizeof(uint64_t));
}

static void take_memory(probing *p, uint64_t sample)
{
    const workload *work = p->work;
    gpc_device *device = work->run->device;
    uint64_t range = range_of(work, p->scale);
    uint64_t slots = range + work->settings->reserve;
    size_arrays(work, slots, p->bytes);
    for (size_t i = 0; i < ARRAYS; i++) {
        p->device[i] = device_allocate(device, p->bytes[i], 1);
        p->host[i] = allocate(p->bytes[i], 1);
    }
    p->job = (probe_job){.tree = p->search == SEARCH_EYTZINGER ? allocate_tree(p, sample) : NULL,
                         .key_bytes = work->key_bytes,
                         .value_bytes = work->value_bytes,
                         .keys = work->device_keys,
                         .values = work->device_values,
                         .range = range,
                         .table_keys = p->device[TABLE_KEYS],
                         .table_values = p->device[TABLE_VALUES],
                         .homes = p->device[HOMES],
                         .slots = p->device[SLOTS]};
    p->claim_bytes = gpc_slots_lay_out(&p->job.claims, slots, NULL);
    p->claims = device_allocate(device, p->claim_bytes, 1);
    gpc_slots_lay_out(&p->job.claims, slots, p->claims);
}

static void free_memory(probing *p)
{
    gpc_device *device = p->work->run->device;
    for (size_t i = 0; i < ARRAYS; i++) {
        gpc_device_free(device, p->device[i]);
        free(p->host[i]);
    }
    gpc_device_free(device, p->claims);
    gpc_device_free(device, p->job.tree);
    free(p->predictions);
}

static void run_case(probing p, uint64_t sample)
{
    const place_settings *settings = p.work->settings;
    bench_case which = {.engine = "probe"};
    p.model = workload_model(p.work, &which, sample, true);
    fields_real(bench_case_fields(&which, &settings->scales), "scale", p.scale);
    fields_text(bench_case_fields(&which, &settings->searches), "search", search_names[p.search]);
    bench_case_launch(&which, &settings->launches, p.launch);
    fields_count(&which.fixed, "values", p.work->value_bytes);
    fields_count(&which.fixed, "reserve", settings->reserve);
    take_memory(&p, sample);
    bench_repeat(p.work->run, &which, trial, &p);
    if (p.work->dump && !p.work->overrun_reserve)
        dump(&p);
    free_memory(&p);
    workload_done_with(p.work, p.model);
}

static launch_shape default_launch(const bench *run)
{
    unsigned multiprocessors = device_info(run->device).multiprocessors;
    return run->gpu ? (launch_shape){GPU_BLOCKS_PER_MULTIPROCESSOR * multiprocessors, GPU_THREADS}
                    : (launch_shape){run->threads, CPU_THREADS};
}

static void run_probe(workload *work)
{
    const place_settings *settings = work->settings;
    option_list samples = settings->samples;
    option_list launches = settings->launches;
    if (samples.count == 0)
        samples.items[samples.count++].count = DEFAULT_SAMPLE;
    if (launches.count == 0)
        launches.items[launches.count++].launch = default_launch(work->run);
    for (size_t a = 0; a < samples.count; a++)
        for (size_t b = 0; b < settings->scales.count; b++)
            for (size_t c = 0; c < settings->searches.count; c++)
                for (size_t d = 0; d < launches.count; d++)
                    run_case((probing){.work = work,
                                       .scale = settings->scales.items[b].real,
                                       .search = settings->searches.items[c].choice,
                                       .launch = launches.items[d].launch},
                             samples.items[a].count);
}

static memory_need need(const workload *work)
{
    uint64_t range = 0;
    for (size_t i = 0; i < work->settings->scales.count; i++)
        range = max_of(range, range_of(work, work->settings->scales.items[i].real));
    uint64_t slots = range + work->settings->reserve;
    uint64_t bytes[ARRAYS];
    size_arrays(work, slots, bytes);
    uint64_t both = bytes[HOMES] + bytes[SLOTS] + bytes[TABLE_KEYS] + bytes[TABLE_VALUES];
    /* Each side also holds the library's predictions, and at most a byte of marks for a slot. */
    return (memory_need){both + bytes[HOMES] + slots, both + bytes[HOMES] + slots};
}

const engine probe_engine = {.need = need, .run = run_probe};
