/* The right keys are found without a queue. Take all pushes in the order of their keys, and give
 * each to the first step, from its own on, that still has a pop to fill: no earlier pop could have
 * had it, and no later one leaves it behind.
 *
 * What the hold model pushes follows from what the engine claims to have popped. That is sound: up
 * to the first wrong pop, those pushes are the right ones. */
#include "pq-bench/checker.h"

#include "common/memory.h"
#include "common/reference_sort.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GRAIN = 1 << 16, PREFETCH_AHEAD = 16 };

struct checker {
    gpc_device *device;
    const script *plan;
    void *expected; /* the key of every pop; kept once a run has proved right */
    /* By item: its latest key, and whether it is in the queue. */
    void *keys;
    uint8_t *present;
};

uint64_t checker_bytes(const script *plan)
{
    item_shape shape = plan->shape;
    return plan->pop_count * (2 * shape.key_bytes + sizeof(uint32_t)) +
           reference_sort_bytes(shape.type, sizeof(uint32_t), plan->pop_count) +
           plan->step_count * (2 * sizeof(uint64_t) + sizeof(uint32_t)) +
           plan->item_count * (shape.key_bytes + 1);
}

checker *checker_create(gpc_device *device, const script *plan)
{
    checker *check = allocate(1, sizeof *check);
    uint64_t tracked = plan->shape.value_bytes > 0 ? plan->item_count : 0;
    *check = (checker){.device = device,
                       .plan = plan,
                       .keys = allocate(tracked, plan->shape.key_bytes),
                       .present = allocate(tracked, 1)};
    return check;
}

void checker_destroy(checker *check)
{
    if (!check)
        return;
    free(check->expected);
    free(check->keys);
    free(check->present);
    free(check);
}

/* A parallel pass over the pushes or the pops of one step. */
typedef struct pass {
    const checker *check;
    item_arrays popped;
    uint32_t step;
    uint64_t first;       /* the number of its first push, or of its first pop */
    void *pushed_keys;    /* by push */
    uint32_t *push_steps; /* by push; may be NULL */
    uint64_t fault;       /* the first wrong pop, or UINT64_MAX; atomic */
} pass;

static uint64_t pushed_key(const pass *job, uint64_t i)
{
    const script *plan = job->check->plan;
    const step *call = &plan->steps[job->step];
    uint64_t key = word_at(call->recycles ? job->popped.keys : plan->keys, plan->shape.key_bytes,
                           call->first + i);
    return call->recycles ? hold_move(plan->shape, plan->rule, call->first + i, key) : key;
}

static void list_pushes(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const pass job = *(const pass *)context;
    for (uint64_t i = begin; i < end; i++) {
        set_word(job.pushed_keys, job.check->plan->shape.key_bytes, job.first + i,
                 pushed_key(&job, i));
        if (job.push_steps)
            job.push_steps[job.first + i] = job.step;
    }
}

/* Then the pops are just the pushes in order. */
static bool pushes_all_come_first(const script *plan)
{
    return plan->largest_size == plan->pop_count;
}

/* Deals out the pushes, which are in ascending order, to the pops. */
static void *deal(const script *plan, const void *keys, const uint32_t *push_steps)
{
    size_t bytes = plan->shape.key_bytes;
    void *expected = allocate(plan->pop_count, bytes);
    uint64_t *next_pop = allocate(plan->step_count, sizeof *next_pop);
    uint64_t *end_pop = allocate(plan->step_count, sizeof *end_pop);
    /* For a step whose pops are all filled, a later step to try: a union-find forest. */
    uint32_t *onward = allocate(plan->step_count, sizeof *onward);
    for (uint32_t at = 0; at < plan->step_count; at++) {
        next_pop[at] = at > 0 ? end_pop[at - 1] : 0;
        end_pop[at] = next_pop[at] + plan->steps[at].pops;
        onward[at] = at + 1;
    }
    for (uint64_t i = 0; i < plan->pop_count; i++) {
        uint64_t push = plan->shape.greatest_first ? plan->pop_count - 1 - i : i;
        uint32_t at = push_steps ? push_steps[push] : 0;
        while (next_pop[at] == end_pop[at]) {
            uint32_t later = onward[at];
            if (next_pop[later] == end_pop[later])
                onward[at] = onward[later];
            at = onward[at];
        }
        set_word(expected, bytes, next_pop[at]++, word_at(keys, bytes, push));
    }
    free(next_pop);
    free(end_pop);
    free(onward);
    return expected;
}

static void *expect_keys(const checker *check, item_arrays popped)
{
    const script *plan = check->plan;
    pass job = {.check = check,
                .popped = popped,
                .pushed_keys = allocate(plan->pop_count, plan->shape.key_bytes)};
    if (!pushes_all_come_first(plan))
        job.push_steps = allocate(plan->pop_count, sizeof *job.push_steps);
    for (; job.step < plan->step_count; job.first += plan->steps[job.step++].pushes)
        gpc_parallel_for(check->device, plan->steps[job.step].pushes, GRAIN, list_pushes, &job);
    reference_sort(check->device, plan->shape.type, job.pushed_keys, job.push_steps,
                   job.push_steps ? sizeof *job.push_steps : 0, plan->pop_count);
    if (!job.push_steps && !plan->shape.greatest_first)
        return job.pushed_keys;
    void *expected = deal(plan, job.pushed_keys, job.push_steps);
    free(job.pushed_keys);
    free(job.push_steps);
    return expected;
}

static uint64_t popped_item(const pass *job, uint64_t pop)
{
    item_shape shape = job->check->plan->shape;
    return item_of_value(shape, word_at(job->popped.values, shape.value_bytes, pop));
}

/* The pops that a step recycles have been checked, so their values name distinct items. */
static void note_pushes(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const pass job = *(const pass *)context;
    const checker check = *job.check;
    const step call = check.plan->steps[job.step];
    for (uint64_t i = begin; i < end; i++) {
        uint64_t item = call.recycles ? popped_item(&job, call.first + i) : call.first + i;
        set_word(check.keys, check.plan->shape.key_bytes, item, pushed_key(&job, i));
        check.present[item] = 1;
    }
}

typedef enum verdict { RIGHT, WRONG_KEY, UNKNOWN_VALUE, FOREIGN_VALUE, ABSENT_ITEM } verdict;

/* Takes the item out if the pop is right. */
static inline verdict judge(const pass *job, uint64_t pop)
{
    const checker *check = job->check;
    item_shape shape = check->plan->shape;
    uint64_t key = word_at(job->popped.keys, shape.key_bytes, pop);
    if (key != word_at(check->expected, shape.key_bytes, pop))
        return WRONG_KEY;
    if (shape.value_bytes == 0)
        return RIGHT;
    uint64_t item = popped_item(job, pop);
    if (item >= check->plan->item_count)
        return UNKNOWN_VALUE;
    if (key != word_at(check->keys, shape.key_bytes, item))
        return FOREIGN_VALUE;
    return __atomic_exchange_n(&check->present[item], 0, __ATOMIC_RELAXED) ? RIGHT : ABSENT_ITEM;
}

static void prefetch_item(const pass *job, uint64_t pop)
{
    const checker *check = job->check;
    uint64_t item = popped_item(job, pop);
    if (item < check->plan->item_count) {
        __builtin_prefetch((char *)check->keys + item * check->plan->shape.key_bytes);
        __builtin_prefetch(&check->present[item], 1);
    }
}

static void judge_pops(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    pass *job = context;
    bool has_values = job->check->plan->shape.value_bytes > 0;
    uint64_t pop = job->first + begin;
    for (end += job->first; pop < end && judge(job, pop) == RIGHT; pop++)
        if (has_values && pop + PREFETCH_AHEAD < end)
            prefetch_item(job, pop + PREFETCH_AHEAD);
    uint64_t known = __atomic_load_n(&job->fault, __ATOMIC_RELAXED);
    while (pop < end && pop < known &&
           !__atomic_compare_exchange_n(&job->fault, &known, pop, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}

static char *describe_fault(const pass *job)
{
    static const char *const faults[] = {[UNKNOWN_VALUE] = "a value that was never pushed",
                                         [FOREIGN_VALUE] = "a value that belongs to another key",
                                         [ABSENT_ITEM] =
                                             "a value that came back twice, or before its push"};
    const script *plan = job->check->plan;
    const phase *part = plan->phases;
    while (job->step >= part->end_step)
        part++;
    item_shape shape = plan->shape;
    char *text = text_format(
        "%s: pop %" PRIu64 " of batch %" PRIu64 " gave the key %s", part->name,
        job->fault - job->first + 1, job->step - part->first_step + 1,
        text_key(shape.type, word_at(job->popped.keys, shape.key_bytes, job->fault)).text);
    verdict found = judge(job, job->fault);
    if (found == WRONG_KEY)
        text_append(
            &text, ", not %s",
            text_key(shape.type, word_at(job->check->expected, shape.key_bytes, job->fault)).text);
    else
        text_append(&text, " with %s", faults[found]);
    return text;
}

char *checker_check(checker *check, item_arrays popped)
{
    const script *plan = check->plan;
    bool proved = check->expected != NULL;
    if (!proved)
        check->expected = expect_keys(check, popped);
    pass job = {.check = check, .popped = popped, .fault = UINT64_MAX};
    for (; job.step < plan->step_count; job.first += plan->steps[job.step++].pops) {
        const step *call = &plan->steps[job.step];
        if (plan->shape.value_bytes > 0)
            gpc_parallel_for(check->device, call->pushes, GRAIN, note_pushes, &job);
        gpc_parallel_for(check->device, call->pops, GRAIN, judge_pops, &job);
        if (job.fault != UINT64_MAX)
            break;
    }
    if (job.fault == UINT64_MAX)
        return NULL;

    char *fault = describe_fault(&job);
    memset(check->present, 0, plan->shape.value_bytes > 0 ? plan->item_count : 0);
    if (!proved) {
        free(check->expected);
        check->expected = NULL;
    }
    return fault;
}
