/* Each round pops a batch of the nearest nodes and follows their arcs. A node may be popped before
 * its distance is final; it is then pushed again, so the distances are exact once the queue is
 * empty.
 */
#include "pq-bench/sssp.h"

#include "common/memory.h"
#include "common/reference_sort.h"
#include "pq-bench/engine.h"
#include "pq-bench/relax.h"

#include <inttypes.h>
#include <stdlib.h>

/* A larger batch takes fewer rounds, but follows more arcs in vain. */
enum { DEFAULT_BATCH = 4096 };

static const item_shape shape = {GPC_U64, sizeof(uint64_t), sizeof(uint32_t), false};

typedef struct search {
    const input_graph *input;
    graph arcs; /* on the host */
    uint32_t source;
    uint64_t batch;
    uint64_t largest_degree;
    void *engine;
    item_arrays popped;
    relax_task task;
    uint64_t *distances; /* on the host */
    uint64_t *expected;
} search;

/* The most pushes that follow from so many pops. */
static uint64_t room_for(const search *job, uint64_t pops)
{
    uint64_t arcs = job->input->arc_count;
    return job->largest_degree > arcs / pops ? arcs : pops * job->largest_degree;
}

static void start_search(bench *run, const search *job)
{
    uint64_t *distances = job->task.distances;
    uint64_t zero = 0;
    bench_fill(run, distances, UINT8_MAX, job->arcs.node_count * sizeof *distances);
    bench_fill(run, distances + job->source, 0, sizeof *distances);
    device_require(run->device,
                   gpc_pqueue_push(tuned_queue(job->engine), &zero, &job->source, 1, run->stream),
                   "start the search");
}

/* Returns whether there was anything to pop. */
static bool run_round(bench *run, search *job)
{
    gpc_pqueue *queue = tuned_queue(job->engine);
    relax_task *task = &job->task;
    task->count = tuned_engine.exchange(job->engine, (item_arrays){0}, 0, job->popped, job->batch);
    if (task->count == 0)
        return false;
    uint64_t refused = 0;
    device_require(run->device,
                   gpc_pqueue_view_begin(queue, GPC_PQUEUE_VIEW_VERSION, room_for(job, task->count),
                                         &task->view, run->stream),
                   "open a view of the queue");
    relax_item_loop(task, (loop_range){run, .count = task->count * (run->gpu ? RELAX_LANES : 1)});
    device_require(run->device, gpc_pqueue_view_end(queue, NULL, &refused, run->stream),
                   "close the view of the queue");
    if (refused > 0)
        die_wrong("tuned/sssp: the queue refused %" PRIu64 " pushes", refused);
    return true;
}

/* A sum beyond 64 bits is written as text, with all its digits. */
static void report_sum(fields *counters, const char *name, __uint128_t sum)
{
    const uint64_t lower_digits = UINT64_C(10000000000000000000);
    if (sum <= UINT64_MAX) {
        fields_count(counters, name, (uint64_t)sum);
        return;
    }
    char *text = text_format("%" PRIu64 "%019" PRIu64, (uint64_t)(sum / lower_digits),
                             (uint64_t)(sum % lower_digits));
    fields_text(counters, name, text);
    free(text);
}

/* The operations are the arcs that leave a reached node, each counted once. */
static void report_distances(report_row *row, const search *job)
{
    uint64_t reached = 0;
    uint64_t largest = 0;
    __uint128_t sum = 0;
    for (uint64_t node = 0; node < job->arcs.node_count; node++)
        if (job->distances[node] != GRAPH_UNREACHED) {
            reached++;
            row->ops += job->arcs.starts[node + 1] - job->arcs.starts[node];
            largest = max_of(largest, job->distances[node]);
            sum += job->distances[node];
        }
    fields_count(&row->counters, "reached", reached);
    fields_count(&row->counters, "max_distance", largest);
    report_sum(&row->counters, "distance_sum", sum);
}

static void trial(bench *run, void *context)
{
    search *job = context;
    uint64_t rounds = 0;
    bench_start(run);
    start_search(run, job);
    while (run_round(run, job))
        rounds++;
    report_row *row = bench_stop(run, "sssp", 0);

    bench_download(run, job->distances, job->task.distances,
                   job->arcs.node_count * sizeof *job->distances);
    if (run->verify) {
        bench_aside(run, ASIDE_CHECK);
        char *fault = graph_check(job->input, job->distances, job->expected);
        if (fault)
            die_wrong("tuned/sssp: %s", fault);
        row->verified = true;
    }
    uint64_t lost = run->warming_up ? graph_too_far(&job->arcs, job->distances) : UINT64_MAX;
    if (lost < job->arcs.node_count)
        die("the distance of node %" PRIu64 " is 2^64 - 1 or more; scale the weights down",
            lost + job->input->first_id);
    report_usage(row, shape, tuned_engine.usage(job->engine));
    fields_count(&row->counters, "rounds", rounds);
    report_distances(row, job);
}

static void require_source(const input_graph *input, uint64_t source)
{
    if (input->node_count == 0)
        die("the graph has no nodes");
    if (source - input->first_id >= input->node_count)
        die("there is no node %" PRIu64 "; give --source an id from %" PRIu32 " to %" PRIu64,
            source, input->first_id, input->node_count - 1 + input->first_id);
}

/* The queue is taken to hold at most an item for each arc; it grows if it must. */
static void require_memory(bench *run, const input_graph *input, uint64_t batch)
{
    uint64_t common = graph_bytes(input) + input->node_count * sizeof(uint64_t);
    uint64_t queue = tuned_engine.estimate(&(engine_setup){run, shape, input->arc_count + 1});
    bool sparse = input->node_count > input->arc_count;
    bench_require_memory(run, common + (run->verify ? graph_dijkstra_bytes(input) : 0),
                         common + queue + batch * item_bytes(shape),
                         sparse ? input->node_count : input->arc_count, sparse ? "nodes" : "arcs");
}

static void prepare_device(bench *run, search *job)
{
    const graph *arcs = &job->arcs;
    uint64_t arc_count = job->input->arc_count;
    job->engine = tuned_engine.open(&(engine_setup){run, shape, arc_count + 1});
    job->popped = items_allocate(run, shape, job->batch);
    job->task = (relax_task){
        .arcs = {.node_count = arcs->node_count,
                 .starts =
                     bench_upload(run, arcs->starts, (arcs->node_count + 1) * sizeof *arcs->starts),
                 .heads = bench_upload(run, arcs->heads, arc_count * sizeof *arcs->heads),
                 .weights = bench_upload(run, arcs->weights, arc_count * sizeof *arcs->weights)},
        .distances = device_allocate(run->device, arcs->node_count, sizeof(uint64_t)),
        .popped_distances = job->popped.keys,
        .popped_nodes = job->popped.values};
}

static void free_search(bench *run, search *job)
{
    tuned_engine.close(job->engine);
    items_free(run, job->popped);
    gpc_device_free(run->device, job->task.arcs.starts);
    gpc_device_free(run->device, job->task.arcs.heads);
    gpc_device_free(run->device, job->task.arcs.weights);
    gpc_device_free(run->device, job->task.distances);
    graph_free(&job->arcs);
    free(job->distances);
    free(job->expected);
}

static void write_distances(bench *run, const search *job, output *out)
{
    uint64_t count = job->arcs.node_count;
    reference_sort(run->device, GPC_U64, job->distances, NULL, 0, count);
    while (job->distances[count - 1] == GRAPH_UNREACHED)
        count--;
    output_start(out, GPC_U64, "pq-bench", count);
    output_keys(out, job->distances, count);
}

void sssp_run(bench *run, const input_graph *input, uint64_t source, uint64_t batch, output *out)
{
    batch = min_of(batch ? batch : DEFAULT_BATCH, input->arc_count + 1);
    require_source(input, source);
    require_memory(run, input, batch);
    search job = {.input = input,
                  .arcs = graph_group(input),
                  .source = (uint32_t)(source - input->first_id),
                  .batch = batch,
                  .distances = allocate(input->node_count, sizeof *job.distances)};
    job.largest_degree = graph_largest_degree(&job.arcs);
    if (run->verify) {
        bench_aside(run, ASIDE_CHECK);
        job.expected = graph_dijkstra(&job.arcs, job.source);
        bench_aside(run, ASIDE_OTHER);
    }
    prepare_device(run, &job);

    bench_case which = {.engine = "tuned"};
    fields_count(&which.fixed, "source", source);
    fields_count(&run->results.context, "nodes", input->node_count);
    bench_repeat(run, &which, trial, &job);
    if (out)
        write_distances(run, &job, out);
    free_search(run, &job);
}
