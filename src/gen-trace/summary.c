#include "gen-trace/summary.h"

#include "common/memory.h"
#include "common/progress.h"
#include "common/reference_sort.h"
#include "common/text.h"
#include "gen-trace/array.h"
#include "gen-trace/histogram.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OP_KINDS = GPC_OP_POP + 1 };

typedef struct phase_facts {
    char name[GPC_MAX_PHASE_NAME + 1];
    uint64_t first_key, key_count; /* in the summary's array; a pop has no key */
    uint64_t ops, batches;
    uint64_t op_counts[OP_KINDS];
} phase_facts;

struct summary {
    char *origin, *files;
    gpc_format format;
    key_array keys; /* for a graph, the weights */
    phase_facts *phases;
    size_t phase_count;
    uint64_t arcs;
    uint32_t least_id, greatest_id;
};

typedef struct repeats {
    uint64_t distinct;
    uint64_t commonest_key, commonest_count;
} repeats;

summary *summary_create(const summary_source *source, uint64_t expected)
{
    summary *facts = allocate(1, sizeof *facts);
    *facts = (summary){.origin = text_printable(source->origin),
                       .files = source->files ? text_printable(source->files) : NULL,
                       .format = source->format,
                       .keys = {.type = source->type},
                       .least_id = UINT32_MAX};
    /* A header's claim is not trusted with memory. */
    if (!source->files)
        memory_require(expected * gpc_key_bytes(source->type) +
                           reference_sort_bytes(source->type, 0, expected),
                       expected, "keys");
    array_reserve(&facts->keys, source->files ? 0 : expected);
    return facts;
}

static void add_phase(summary *facts, const char *name)
{
    size_t count = facts->phase_count++;
    if ((count & (count - 1)) == 0)
        facts->phases = reallocate(facts->phases, 2 * count + 1, sizeof *facts->phases);
    phase_facts *phase = &facts->phases[count];
    *phase = (phase_facts){.first_key = facts->keys.count};
    (void)snprintf(phase->name, sizeof phase->name, "%s", name);
}

static void add_operations(summary *facts, const gpc_chunk *chunk)
{
    phase_facts *phase = &facts->phases[facts->phase_count - 1];
    size_t width = gpc_key_bytes(facts->keys.type);
    array_reserve(&facts->keys, chunk->count);
    for (uint64_t i = 0; i < chunk->count; i++) {
        unsigned op = chunk->ops ? chunk->ops[i] : chunk->op;
        phase->op_counts[op]++;
        if (op != GPC_OP_POP)
            array_set(&facts->keys, facts->keys.count++, word_at(chunk->keys, width, i));
    }
    phase->ops += chunk->count;
    phase->batches += chunk->count > 0 && !(chunk->flags & GPC_CHUNK_CONTINUES);
    phase->key_count = facts->keys.count - phase->first_key;
}

static void add_arcs(summary *facts, const gpc_chunk *chunk)
{
    for (uint64_t i = 0; i < chunk->count; i++) {
        uint64_t low = min_of(chunk->tails[i], chunk->heads[i]);
        uint64_t high = max_of(chunk->tails[i], chunk->heads[i]);
        facts->least_id = (uint32_t)min_of(facts->least_id, low);
        facts->greatest_id = (uint32_t)max_of(facts->greatest_id, high);
        array_push(&facts->keys, chunk->weights[i]);
    }
    facts->arcs += chunk->count;
}

void summary_add(summary *facts, const gpc_chunk *chunk)
{
    switch (chunk->kind) {
    case GPC_CHUNK_KEYS:
        array_append(&facts->keys, chunk->keys, chunk->count);
        break;
    case GPC_CHUNK_PHASE:
        add_phase(facts, chunk->phase);
        break;
    case GPC_CHUNK_OPS:
        add_operations(facts, chunk);
        break;
    case GPC_CHUNK_ARCS:
        add_arcs(facts, chunk);
        break;
    }
}

static const char *order_of(const key_array *keys)
{
    bool rises = false;
    bool falls = false;
    for (uint64_t i = 1; i < keys->count && !(rises && falls); i++) {
        uint64_t before = array_code(keys, i - 1);
        uint64_t code = array_code(keys, i);
        rises |= code > before;
        falls |= code < before;
    }
    static const char *const names[2][2] = {{"all equal", "descending"}, {"ascending", "unsorted"}};
    return names[rises][falls];
}

static repeats sort_and_count(key_array *keys, gpc_device *device)
{
    array_sort(keys, device);
    repeats found = {0};
    for (uint64_t begin = 0, end = 0; begin < keys->count; begin = end) {
        uint64_t key = array_at(keys, begin);
        while (end < keys->count && array_at(keys, end) == key)
            end++;
        found.distinct++;
        if (end - begin > found.commonest_count)
            found = (repeats){found.distinct, key, end - begin};
    }
    return found;
}

static void print_count(FILE *stream, const char *label, uint64_t count)
{
    fprintf(stream, "%-12s %s\n", label, text_count(count).text);
}

static void print_repeats(FILE *stream, const char *indent, const key_array *keys, repeats found)
{
    int width = *indent ? 10 : 12;
    fprintf(stream, "%s%-*s %s\n", indent, width, "distinct", text_count(found.distinct).text);
    if (found.commonest_count > 1)
        fprintf(stream, "%s%-*s %s, %s times (%.2f%%)\n", indent, width, "commonest",
                text_key(keys->type, found.commonest_key).text,
                text_count(found.commonest_count).text,
                100.0 * (double)found.commonest_count / (double)keys->count);
}

static void print_phase(FILE *stream, const phase_facts *phase, const key_array *keys,
                        repeats found)
{
    fprintf(stream, "\n%-12s %s\n", "phase", phase->name);
    print_count(stream, "  operations", phase->ops);
    print_count(stream, "  batches", phase->batches);
    for (unsigned op = 0; op < OP_KINDS; op++)
        if (phase->op_counts[op] > 0)
            fprintf(stream, "  %-10s %s (%.2f%%)\n", gpc_op_name((gpc_op)op),
                    text_count(phase->op_counts[op]).text,
                    100.0 * (double)phase->op_counts[op] / (double)phase->ops);
    print_repeats(stream, "  ", keys, found);
}

static key_array keys_of_phase(const summary *facts, size_t index)
{
    const phase_facts *phase = &facts->phases[index];
    return (key_array){facts->keys.type, phase->key_count, phase->key_count,
                       array_address(&facts->keys, phase->first_key)};
}

static void print_source(FILE *stream, const summary *facts)
{
    if (facts->files)
        fprintf(stream, "%-12s %s\n%-12s %s\n", "input", facts->files, "format",
                gpc_format_name(facts->format));
    if (*facts->origin)
        fprintf(stream, "%-12s %s\n", "made by", facts->origin);
    fprintf(stream, "%-12s %s\n", "type", gpc_key_type_name(facts->keys.type));
    if (facts->arcs > 0) {
        print_count(stream, "arcs", facts->arcs);
        fprintf(stream, "%-12s %" PRIu32 " to %" PRIu32 "\n", "node ids", facts->least_id,
                facts->greatest_id);
    }
}

void summary_finish(summary *facts, gpc_device *device, FILE *stream)
{
    key_array *keys = &facts->keys;
    progress_stage("counting");
    const char *order = order_of(keys);
    repeats *in_phase = allocate(facts->phase_count, sizeof *in_phase);
    for (size_t i = 0; i < facts->phase_count; i++) {
        key_array part = keys_of_phase(facts, i);
        in_phase[i] = sort_and_count(&part, device);
    }
    repeats overall = sort_and_count(keys, device);
    progress_end();

    print_source(stream, facts);
    print_count(stream, facts->arcs > 0 ? "weights" : "keys", keys->count);
    print_repeats(stream, "", keys, overall);
    if (keys->count > 0)
        fprintf(stream, "%-12s %s\n%-12s %s\n%-12s %s\n%-12s %s\n", "least",
                text_key(keys->type, array_at(keys, 0)).text, "median",
                text_key(keys->type, array_at(keys, (keys->count - 1) / 2)).text, "greatest",
                text_key(keys->type, array_at(keys, keys->count - 1)).text, "order", order);
    for (size_t i = 0; i < facts->phase_count; i++) {
        key_array part = keys_of_phase(facts, i);
        print_phase(stream, &facts->phases[i], &part, in_phase[i]);
    }
    histogram_print(keys, stream);

    free(in_phase);
    free(facts->origin);
    free(facts->files);
    free(facts->phases);
    free(keys->keys);
    free(facts);
}
