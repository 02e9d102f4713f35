#include "pq-bench/replay.h"

#include "common/memory.h"
#include "pq-bench/checker.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HOST_GRAIN = 1 << 14, NANOSECONDS = 1000000000 };

struct replay {
    bench *run;
    const script *plan;
    checker *check;
    /* On the device. */
    item_arrays input;
    item_arrays popped; /* by the number of the pop */
    item_arrays moved;
    hold_clock *clock;
    /* On the host: a copy of `popped`, or on the CPU the same arrays. */
    item_arrays answers;

    const char *engine_name;
    const engine_type *engine;
    void *queue;
};

memory_need replay_need(const bench *run, const script *plan)
{
    size_t bytes = item_bytes(plan->shape);
    uint64_t host = plan->step_count * sizeof(step) + plan->item_count * plan->shape.key_bytes +
                    (run->gpu ? plan->pop_count * bytes : 0) +
                    (run->verify ? checker_bytes(plan) : 0);
    return (memory_need){host,
                         (plan->item_count + plan->pop_count + plan->largest_recycling) * bytes};
}

static item_arrays upload_input(bench *run, const script *plan)
{
    item_shape shape = plan->shape;
    void *values = allocate(plan->item_count * shape.value_bytes, 1);
    for (uint64_t i = 0; shape.value_bytes > 0 && i < plan->item_count; i++)
        set_word(values, shape.value_bytes, i, value_of_item(i));
    item_arrays input = {.values = bench_upload(run, values, plan->item_count * shape.value_bytes)};
    free(values);
    input.keys = bench_upload(run, plan->keys, plan->item_count * shape.key_bytes);
    return input;
}

replay *replay_open(bench *run, const script *plan)
{
    item_shape shape = plan->shape;
    replay *player = allocate(1, sizeof *player);
    *player = (replay){.run = run,
                       .plan = plan,
                       .check = run->verify ? checker_create(run->device, plan) : NULL,
                       .input = upload_input(run, plan),
                       .popped = items_allocate(run, shape, plan->pop_count),
                       .moved = items_allocate(run, shape, plan->largest_recycling),
                       .clock = device_allocate(run->device, 1, sizeof(hold_clock))};
    player->answers = player->popped;
    if (run->gpu)
        player->answers = (item_arrays){allocate(plan->pop_count, shape.key_bytes),
                                        allocate(plan->pop_count * shape.value_bytes, 1)};
    return player;
}

void replay_close(replay *player)
{
    bench *run = player->run;
    checker_destroy(player->check);
    items_free(run, player->input);
    items_free(run, player->popped);
    items_free(run, player->moved);
    gpc_device_free(run->device, player->clock);
    if (run->gpu) {
        free(player->answers.keys);
        free(player->answers.values);
    }
    free(player);
}

static void move_on(const replay *player, uint64_t first_pop, uint64_t count, uint64_t rounds_done)
{
    const script *plan = player->plan;
    hold_task task = {.shape = plan->shape,
                      .rule = plan->rule,
                      .popped = items_from(plan->shape, player->popped, first_pop),
                      .moved = player->moved,
                      .first_pop = first_pop,
                      .count = count,
                      .rounds_done = rounds_done,
                      .clock = player->clock};
    hold_step_loop(&task, (loop_range){player->run, count + 1, .grain = HOST_GRAIN});
}

static void run_steps(const replay *player, const phase *part)
{
    const script *plan = player->plan;
    uint64_t pop = part->first_pop;
    for (uint64_t i = 0; i < part->end_step - part->first_step; i++) {
        const step *call = &plan->steps[part->first_step + i];
        if (part->rounds > 0)
            move_on(player, call->first, call->pushes, i);
        item_arrays in =
            call->recycles ? player->moved : items_from(plan->shape, player->input, call->first);
        uint64_t popped = player->engine->exchange(player->queue, in, call->pushes,
                                                   items_from(plan->shape, player->popped, pop),
                                                   call->pops_asked);
        if (popped != call->pops)
            die_wrong("%s/%s: batch %" PRIu64 " popped %" PRIu64 " items, not %" PRIu64,
                      player->engine_name, part->name, i + 1, popped, call->pops);
        pop += popped;
    }
}

static void report_rounds(const replay *player, report_row *row, uint64_t rounds)
{
    hold_clock clock;
    bench_download(player->run, &clock, player->clock, sizeof clock);
    fields_count(&row->counters, "rounds", rounds);
    fields_real(&row->counters, "round_seconds", row->seconds / (double)rounds);
    fields_real(&row->counters, "slowest_round_seconds",
                (double)max_of(clock.first_round, clock.slowest_later_round) / NANOSECONDS);
    if (rounds > 1)
        fields_real(&row->counters, "slowest_later_round_seconds",
                    (double)clock.slowest_later_round / NANOSECONDS);
}

static void fetch_answers(const replay *player, size_t value_bytes)
{
    uint64_t count = player->run->gpu ? player->plan->pop_count : 0;
    bench_download(player->run, player->answers.keys, player->popped.keys,
                   count * player->plan->shape.key_bytes);
    bench_download(player->run, player->answers.values, player->popped.values, count * value_bytes);
}

static void spoil_answers(const replay *player)
{
    const script *plan = player->plan;
    bench_fill(player->run, player->popped.keys, SPOILED_BYTE,
               plan->pop_count * plan->shape.key_bytes);
    bench_fill(player->run, player->popped.values, SPOILED_BYTE,
               plan->pop_count * plan->shape.value_bytes);
}

static void check_answers(const replay *player)
{
    fetch_answers(player, player->plan->shape.value_bytes);
    bench_aside(player->run, ASIDE_CHECK);
    char *fault = checker_check(player->check, player->answers);
    if (fault)
        die_wrong("%s/%s", player->engine_name, fault);
}

static void trial(bench *run, void *context)
{
    replay *player = context;
    const script *plan = player->plan;
    size_t first_row = run->results.row_count;
    const report_row *previous = NULL;
    spoil_answers(player);
    for (size_t i = 0; i < plan->phase_count; i++) {
        const phase *part = &plan->phases[i];
        if (part->timed)
            bench_start(run);
        run_steps(player, part);
        if (!part->timed)
            continue;
        report_row *row = bench_stop(run, part->name, part->ops);
        report_usage(row, plan->shape, player->engine->usage(player->queue));
        if (part->rounds > 0)
            report_rounds(player, row, part->rounds);
        /* A push leaves its sorting to the pop, so the table also shows the two as one. */
        if (previous && part->name == phase_names[PHASE_POP] &&
            part[-1].name == phase_names[PHASE_PUSH])
            bench_record_sum(run, "push+pop", previous->ops + row->ops, previous, row);
        previous = row;
    }
    uint64_t left = player->engine->usage(player->queue).size;
    if (left > 0)
        die_wrong("%s/drain: %" PRIu64 " items are left over", player->engine_name, left);
    if (!run->verify)
        return;
    check_answers(player);
    for (size_t i = first_row; i < run->results.row_count; i++)
        run->results.rows[i]->verified = true;
}

void replay_run(replay *player, const char *name, const engine_type *engine)
{
    const script *plan = player->plan;
    bench_case which = {.engine = name};
    fields_count(&which.fixed, "values", plan->shape.value_bytes);
    player->engine_name = name;
    player->engine = engine;
    player->queue = engine->open(&(engine_setup){player->run, plan->shape, plan->largest_size});
    bench_repeat(player->run, &which, trial, player);
    engine->close(player->queue);
}

void replay_write(replay *player, output *out)
{
    const script *plan = player->plan;
    const phase *end = plan->phases + plan->phase_count;
    uint64_t count = 0;
    for (const phase *part = plan->phases; part < end; part++)
        count += part->timed ? part->end_pop - part->first_pop : 0;
    fetch_answers(player, 0);
    output_start(out, plan->shape.type, "pq-bench", count);
    for (const phase *part = plan->phases; part < end; part++)
        if (part->timed && part->end_pop > part->first_pop)
            output_keys(out, items_from(plan->shape, player->answers, part->first_pop).keys,
                        part->end_pop - part->first_pop);
}
