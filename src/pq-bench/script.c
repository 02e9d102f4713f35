#include "pq-bench/script.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

enum { DEFAULT_HOLD_BATCH = 1024 };

const char *const phase_names[] = {"push", "pop", "hold", "sssp", NULL};

static phase *begin_phase(script *plan, const char *name, bool timed)
{
    phase *part = &plan->phases[plan->phase_count++];
    *part = (phase){.name = name,
                    .timed = timed,
                    .first_step = plan->step_count,
                    .end_step = plan->step_count,
                    .first_pop = plan->pop_count,
                    .end_pop = plan->pop_count};
    return part;
}

static void require_steps(uint64_t count)
{
    if (count >= UINT32_MAX)
        die("the run has more than %s batches; give a larger --batch or fewer --rounds",
            text_count(UINT32_MAX - 1).text);
}

static void add_step(script *plan, step next)
{
    require_steps(plan->step_count + 1);
    plan->size += next.pushes;
    plan->largest_size = max_of(plan->largest_size, plan->size);
    next.pops = min_of(next.pops_asked, plan->size);
    plan->size -= next.pops;
    plan->pop_count += next.pops;
    if (plan->steps)
        plan->steps[plan->step_count] = next;
    phase *part = &plan->phases[plan->phase_count - 1];
    part->end_step = ++plan->step_count;
    part->end_pop = plan->pop_count;
    part->ops += next.recycles ? 0 : next.pushes;
    part->ops += next.pops_asked;
}

/* An outline moves all `count` items in one step and only counts the others, which keeps it quick.
 */
static uint64_t batch_to_take(script *plan, uint64_t count, uint64_t batch)
{
    if (plan->steps || count == 0)
        return batch;
    plan->step_count += (count - 1) / batch;
    return count;
}

static void add_pushes(script *plan, uint64_t batch)
{
    batch = batch_to_take(plan, plan->item_count, batch);
    for (uint64_t first = 0, count; first < plan->item_count; first += count) {
        count = min_of(batch, plan->item_count - first);
        add_step(plan, (step){.first = first, .pushes = count});
    }
}

static void add_pops(script *plan, uint64_t batch)
{
    batch = batch_to_take(plan, plan->size, batch);
    while (plan->size > 0)
        add_step(plan, (step){.pops_asked = min_of(batch, plan->size)});
}

static void drain(script *plan)
{
    begin_phase(plan, "drain", false);
    add_pops(plan, UINT64_MAX);
}

/* Each round's push shares a step with the next round's pop. */
static void add_hold(script *plan, const script_options *options, phase *part)
{
    uint64_t batch = min_of(options->batch ? options->batch : DEFAULT_HOLD_BATCH, plan->size);
    if (batch == 0)
        return;
    part->rounds = options->rounds ? options->rounds : 2 * plan->size / batch;
    require_steps(part->rounds);
    if (part->rounds > GPC_MAX_COUNT / batch)
        die("the run has more than 2^40 pops; give fewer --rounds");
    plan->largest_recycling = batch;
    add_step(plan, (step){.pops_asked = batch});
    /* An outline only counts the rounds before the last, so that too many are refused at once. */
    uint64_t counted = plan->steps ? 0 : part->rounds - 1;
    plan->step_count += counted;
    plan->pop_count += counted * batch;
    for (uint64_t round = counted + 1; round <= part->rounds; round++)
        add_step(plan, (step){.first = plan->pop_count - batch,
                              .pushes = batch,
                              .pops_asked = round < part->rounds ? batch : 0,
                              .recycles = true});
}

static void add_bare_phase(script *plan, const script_options *options, phase_kind which)
{
    uint64_t batch = options->batch ? options->batch : UINT64_MAX;
    if (which == PHASE_PUSH) {
        drain(plan);
    } else if (plan->size == 0) {
        begin_phase(plan, "fill", false);
        add_pushes(plan, UINT64_MAX);
    }
    phase *part = begin_phase(plan, phase_names[which], true);
    if (which == PHASE_PUSH)
        add_pushes(plan, batch);
    else if (which == PHASE_POP)
        add_pops(plan, batch);
    else
        add_hold(plan, options, part);
}

static void add_trace_batch(script *plan, const input_phase *source, uint64_t begin, uint64_t end)
{
    step next = {.first = plan->item_count};
    size_t bytes = plan->shape.key_bytes;
    for (uint64_t i = begin; i < end; i++) {
        if (source->ops[i] == GPC_OP_POP)
            continue;
        if (plan->keys)
            set_word(plan->keys, bytes, plan->item_count, word_at(source->keys, bytes, i));
        plan->item_count++;
    }
    next.pushes = plan->item_count - next.first;
    next.pops_asked = end - begin - next.pushes;
    add_step(plan, next);
}

static void add_trace_phase(script *plan, const input_phase *source, uint64_t batch)
{
    begin_phase(plan, source->name, true);
    for (uint64_t i = 0, begin = 0, end; begin < source->count; i++, begin = end) {
        end = batch ? begin + min_of(batch, source->count - begin) : source->batch_starts[i + 1];
        add_trace_batch(plan, source, begin, end);
    }
}

/* Fills in the keys and steps where `plan` has arrays for them. */
static script compose(script plan, const input_data *input, const script_options *options)
{
    plan.shape = options->shape;
    plan.rule = options->rule;
    plan.phases = allocate(input->phase_count + 2 * options->phase_count + 1, sizeof *plan.phases);
    if (input->kind == INPUT_KEYS) {
        plan.item_count = input->count;
        for (size_t i = 0; i < options->phase_count; i++)
            add_bare_phase(&plan, options, options->phases[i]);
    } else {
        for (size_t i = 0; i < input->phase_count; i++)
            add_trace_phase(&plan, &input->phases[i], options->batch);
    }
    drain(&plan);
    return plan;
}

script script_outline(const input_data *input, const script_options *options)
{
    input_require_ops(input, 1U << GPC_OP_INSERT | 1U << GPC_OP_POP,
                      "a queue offers only insert and pop");
    return compose((script){0}, input, options);
}

script script_make(input_data *input, const script_options *options)
{
    script outline = script_outline(input, options);
    if (outline.shape.value_bytes == 4 && outline.item_count > UINT32_MAX)
        die("4-byte values can't tell %s items apart; give --values 8",
            text_count(outline.item_count).text);
    script plan = {.steps = allocate(outline.step_count, sizeof *plan.steps),
                   .keys = input->kind == INPUT_KEYS
                               ? input->keys
                               : allocate(outline.item_count, options->shape.key_bytes)};
    input->keys = NULL;
    script_free(&outline);
    return compose(plan, input, options);
}

void script_free(script *plan)
{
    free(plan->keys);
    free(plan->steps);
    free(plan->phases);
}
