#include "sl-bench/trial.h"

#include "common/progress.h"
#include "common/team.h"
#include "sl-bench/costs.h"

#include <stdlib.h>

/* How far the map is from where a phase on bare keys starts. */
typedef enum map_state { MAP_CHANGED, MAP_LOADED, MAP_REBUILT } map_state;

typedef struct running {
    const trial *plan;
    bench *run;
    const workload *work;
    const engine_setup *setup;
    void *map;
    map_state state;
    const phase *part;
} running;

typedef struct tally {
    uint64_t ops, hits, items;
} tally;

bool engine_offers(const engine_type *engine, const workload *work, const phase *part)
{
    return !(phase_kinds(work, part) & ~engine->kinds);
}

static void require_right(const running *now, const char *fault)
{
    if (fault)
        die_wrong("%s gave a wrong answer in phase %s: %s", now->plan->engine->name,
                  now->part->name, fault);
}

static void run_searches(const running *now, const gpc_skiplist_batch *arrays, uint64_t first)
{
    const trial *plan = now->plan;
    uint64_t *costs = plan->on->parts[ANSWER_COSTS].device;
    plan->engine->search(now->map, &(search_batch){arrays->count, arrays->keys, arrays->hits,
                                                   arrays->result_values, costs + first,
                                                   now->work->width, plan->measure, plan->serial});
}

static bool goes_by_range(const running *now, const op_list *list)
{
    return list->by_range && now->plan->engine->erase_range;
}

/* Queues the list's batches. Returns the keys that a load added, or that a range removed. */
static uint64_t run_list(const running *now, const op_list *list)
{
    const engine_type *engine = now->plan->engine;
    bool whole = list->load && list->count && !(engine->kinds & OPS_WRITING);
    const op_batch all = {0, list->count, list->kinds, 0};
    uint64_t added = 0;
    for (uint64_t i = 0; i < (whole ? 1 : list->batch_count); i++) {
        const op_batch *cut = whole ? &all : &list->batches[i];
        engine_batch batch = stage_batch(now->plan->on, list, cut);
        if (list->load)
            added +=
                engine->load(now->map, batch.arrays.keys, batch.arrays.values, batch.arrays.count);
        else if (goes_by_range(now, list))
            added += engine->erase_range(now->map, batch.arrays.keys,
                                         (const char *)batch.arrays.keys +
                                             (list->count - 1) * now->work->width);
        else if (stage_measures(now->plan->on, list))
            run_searches(now, &batch.arrays, cut->begin);
        else
            engine->apply(now->map, &batch);
    }
    return added;
}

static void check_answers(const running *now, const op_list *list, const answers *given)
{
    if (!now->plan->check)
        return;
    bench_aside(now->run, ASIDE_CHECK);
    require_right(now, checker_answers(now->plan->check, list, given));
    bench_aside(now->run, ASIDE_OTHER);
}

static void empty_map(running *now)
{
    now->plan->engine->clear(now->map);
    if (now->plan->check)
        checker_clear(now->plan->check);
    now->state = MAP_CHANGED;
}

static void start_from_loaded(running *now)
{
    const op_list *load = &now->work->lists[0];
    if (now->state == MAP_CHANGED) {
        empty_map(now);
        check_answers(now, load, &(answers){.added = run_list(now, load)});
    }
    if (now->state != MAP_REBUILT && now->plan->engine->rebuild)
        now->plan->engine->rebuild(now->map);
    now->state = MAP_REBUILT;
}

/* A scan hits if it returns a pair. */
static void count_answers(const op_list *list, const answers *given, tally *sum)
{
    uint64_t hits = given->added, items = 0;
    bool scans = list->kinds & OP_BIT(GPC_OP_SCAN);
    for (uint64_t i = 0, count = list->load ? 0 : list->count; i < count; i++) {
        uint64_t pairs = scans && op_at(list, i) == GPC_OP_SCAN ? given->scan_counts[i] : 0;
        items += pairs;
        hits += scans && op_at(list, i) == GPC_OP_SCAN ? pairs > 0 : given->hits[i];
    }
    *sum = (tally){sum->ops + list->count, sum->hits + hits, sum->items + items};
}

/* The clock runs for each step, and stands while its answers are fetched and checked. */
static report_row *run_steps(const running *now, tally *sum)
{
    bench_time total = {0};
    for (uint64_t step = 0; step < now->part->steps; step++) {
        const op_list *list = phase_list(now->work, now->part, step);
        if (now->plan->check)
            stage_spoil(now->plan->on, list);
        if (now->plan->check && now->plan->engine->plugin)
            stage_zero_pairs(now->plan->on, list);
        bench_start(now->run);
        uint64_t added = run_list(now, list);
        bench_time taken = bench_pause(now->run);
        total = (bench_time){total.seconds + taken.seconds, total.cpu_seconds + taken.cpu_seconds};

        answers given = stage_fetch(now->plan->on, list, now->plan->check);
        /* A range's one count stands for the answers to its keys; the size shows any excess. */
        for (uint64_t i = 0; goes_by_range(now, list) && i < list->count; i++)
            given.hits[i] = added == list->count;
        given.added = list->load ? added : 0;
        check_answers(now, list, &given);
        count_answers(list, &given, sum);
        if (now->part->steps > 1)
            progress_count(step + 1, now->part->steps);
    }
    return now->part->unreported ? NULL
                                 : bench_record(now->run, now->part->name, sum->ops, total.seconds,
                                                total.cpu_seconds);
}

static answers export_map(const running *now)
{
    const engine_type *engine = now->plan->engine;
    uint64_t size = engine->describe(now->map).size;
    if (size > now->setup->sizes.pairs)
        require_right(now, "the size is more than the keys that were added");
    answers pairs = stage_export(now->plan->on, engine, now->map, size);
    pairs.added = size;
    return pairs;
}

static void check_content(const running *now)
{
    bench_aside(now->run, ASIDE_CHECK);
    answers pairs = export_map(now);
    require_right(
        now, checker_content(now->plan->check, pairs.scan_keys, pairs.scan_values, pairs.added));
    bench_aside(now->run, ASIDE_OTHER);
}

/* Nothing may touch the map between phases that run on from one another, so its content is checked
 * only where such a series ends, and only if it has changed. */
static bool content_is_due(const running *now)
{
    const phase *next = now->part + 1;
    bool series_ends = next == now->work->phases + now->work->phase_count || next->from_loaded;
    return series_ends && now->state != MAP_REBUILT;
}

static void run_phase(running *now)
{
    const trial *plan = now->plan;
    const op_list *list = phase_list(now->work, now->part, 0);
    if (now->part->from_loaded)
        start_from_loaded(now);
    tally sum = {0};
    if (plan->engine->annotate)
        plan->engine->annotate(now->map, NULL);
    report_row *row = run_steps(now, &sum);
    if (list->kinds & OPS_WRITING)
        now->state = list->load ? MAP_LOADED : MAP_CHANGED;
    engine_stats stats = plan->engine->describe(now->map);
    if (plan->check && plan->engine->export_pairs && content_is_due(now))
        check_content(now);
    if (plan->check)
        require_right(now, checker_size(plan->check, stats.size));
    if (!row)
        return;
    row->verified = plan->check;
    fields_count(&row->counters, "hits", team_sum(sum.hits));
    fields_count(&row->counters, "items", team_sum(sum.items));
    fields_count(&row->counters, "size", team_sum(stats.size));
    if (!plan->engine->plugin || plan->engine->plugin->bytes) {
        fields_count(&row->counters, "bytes", team_sum(stats.bytes));
        fields_count(&row->counters, "held_bytes", team_sum(stats.held_bytes));
        fields_count(&row->details, "peak_bytes", team_sum(stats.peak_bytes));
    }
    if (plan->engine->annotate)
        plan->engine->annotate(now->map, row);
    if (stage_measures(plan->on, list))
        costs_report(now->run->device, plan->measure, plan->on->parts[ANSWER_COSTS].host,
                     list->count, row);
}

static void run_phases(bench *run, void *context)
{
    running *now = context;
    const workload *work = now->work;
    const engine_type *engine = now->plan->engine;
    empty_map(now);
    bool offered = true;
    for (const phase *part = work->phases; part < work->phases + work->phase_count; part++) {
        /* A phase that runs on from one that was passed over has no start. */
        offered = (offered || part->from_loaded) && engine_offers(engine, work, part);
        if (!offered)
            continue;
        now->part = part;
        bench_progress(run, part->name);
        run_phase(now);
    }
}

static void write_keys(const running *now)
{
    const trial *plan = now->plan;
    answers pairs = {0};
    void *shard =
        plan->engine->shard_keys ? plan->engine->shard_keys(now->map, &pairs.added) : NULL;
    if (!shard)
        pairs = export_map(now);
    team_write_keys(plan->out, plan->keys_left, now->work->type, "sl-bench",
                    shard ? shard : pairs.scan_keys, pairs.added);
    free(shard);
}

void trial_repeat(const trial *plan, const engine_setup *setup, bench_case *which)
{
    running now = {plan, setup->run, plan->on->work, setup, .map = plan->engine->create(setup)};
    bench_repeat(setup->run, which, run_phases, &now);
    if (plan->keys_left)
        write_keys(&now);
    plan->engine->destroy(now.map);
}
