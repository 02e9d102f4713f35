/* --log2: three ways to take an integer logarithm, timed and compared with the exact one. */
#include "cdf-place/log2_items.h"
#include "cdf-place/place.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const method_names[LOG2_METHODS] = {
    [LOG2_CLZ] = "clz", [LOG2_FLOAT] = "float", [LOG2_DOUBLE] = "double"};

typedef struct comparison {
    log2_job job;
    launch_shape launch;
    uint64_t first_wrong; /* 0 if there is none */
} comparison;

typedef uint64_t histogram[LOG2_RESULTS];

static void clear_histogram(const bench *run, const log2_job *job)
{
    bench_fill(run, job->histogram, 0, sizeof(histogram));
}

static void count_results(const bench *run, log2_job job, launch_shape launch)
{
    job.threads = (uint64_t)launch.blocks * launch.threads;
    log2_count_loop(&job, (loop_range){run, job.threads, .launch = launch});
}

static bool gives(bench *run, log2_job job, uint64_t argument, unsigned exact)
{
    histogram counts;
    job.begin = argument;
    job.end = argument + 1;
    clear_histogram(run, &job);
    count_results(run, job, (launch_shape){1, 1});
    bench_download(run, counts, job.histogram, sizeof counts);
    return counts[exact] == 1;
}

/* Each result belongs to the arguments from 2^result to 2^(result + 1) - 1: try both ends. */
static uint64_t find_first_wrong(bench *run, const log2_job *job)
{
    for (unsigned exact = 0; exact < 64; exact++) {
        uint64_t power = UINT64_C(1) << exact;
        if (!gives(run, *job, power, exact))
            return power;
        if (!gives(run, *job, power + (power - 1), exact))
            return power + (power - 1);
    }
    return 0;
}

static bool is_exact(const log2_job *job, const histogram counts)
{
    for (unsigned result = 0; result < LOG2_RESULTS; result++) {
        uint64_t power = result < 63 ? UINT64_C(1) << result : 0;
        uint64_t low = max_of(power, job->begin);
        uint64_t high = min_of(2 * power, job->end);
        if (counts[result] != (high > low ? high - low : 0))
            return false;
    }
    return true;
}

static void trial(bench *run, void *context)
{
    const comparison *c = context;
    histogram counts;
    clear_histogram(run, &c->job);
    bench_start(run);
    count_results(run, c->job, c->launch);
    report_row *row = bench_stop(run, "log2", c->job.end - c->job.begin);
    bench_download(run, counts, c->job.histogram, sizeof counts);
    bool exact = is_exact(&c->job, counts);
    if (run->verify && c->job.method == LOG2_CLZ && (!exact || c->first_wrong))
        die_wrong("clz/log2: the logarithm is not exact");
    char *first_wrong = text_format("%" PRIu64, c->first_wrong);
    fields_count(&row->counters, "histogram_exact", exact);
    fields_text(&row->counters, "first_wrong", c->first_wrong ? first_wrong : "none");
    free(first_wrong);
    row->verified = run->verify;
}

void compare_logarithms(bench *run, const place_settings *settings)
{
    const option_list *launches = &settings->launches;
    uint64_t limit = settings->log2_limit;
    char *range = text_format("2 to %" PRIu64, limit);
    bench_describe_input(run, range, GPC_KEY_NONE, limit - 1, "arguments");
    free(range);
    comparison c = {.job = {.begin = 2, .end = limit + 1}};
    c.job.histogram = device_allocate(run->device, 1, sizeof(histogram));
    for (c.job.method = 0; c.job.method < LOG2_METHODS; c.job.method++) {
        bench_aside(run, ASIDE_CHECK);
        c.first_wrong = find_first_wrong(run, &c.job);
        for (size_t i = 0; i == 0 || i < launches->count; i++) {
            bench_case which = {.engine = method_names[c.job.method]};
            c.launch = launches->count ? launches->items[i].launch : (launch_shape){1, 1};
            bench_case_launch(&which, launches, c.launch);
            bench_repeat(run, &which, trial, &c);
        }
    }
    gpc_device_free(run->device, c.job.histogram);
}
