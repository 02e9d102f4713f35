#include "sl-bench/command.h"

#include "common/team.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 200, MAX_ROUNDS = 1000000 };

static const char *engine_names[MAX_ENGINES + 1];
static const char *const placement_names[] = {
    [PLACEMENT_POOL] = "pool", [PLACEMENT_CDF] = "cdf", NULL};
static const char *const measure_names[] = {
    [MEASURE_TIME] = "time", [MEASURE_ACCESS] = "access", NULL};

static void option_measure(const option_spec *spec, const char *text, void *target)
{
    measure_kind *measure = target, before = *measure;
    option_choice(spec, text, measure);
    if (before != MEASURE_NONE && before != *measure)
        die_usage("--measure time and --measure access exclude each other");
}

static void option_engines(const option_spec *spec, const char *text, void *target)
{
    struct engine_list *list = target;
    char *copy = text_format("%s", text);
    list->count = 0;
    for (char *rest = copy; rest; list->count++) {
        const char *item = strsep(&rest, ",");
        const char *suffix = strrchr(item, '.');
        int choice = 0;
        if (list->count == OPTION_LIST_MAX)
            option_refuse(spec, text, "has more than %d values", OPTION_LIST_MAX);
        const bool is_path =
            !*team_suffix() && (strchr(item, '/') || (suffix && strcmp(suffix, ".so") == 0));
        if (!is_path)
            option_choice(spec, item, &choice);
        list->items[list->count] = is_path ? plugin_open(item) : *engine_types[choice];
        for (size_t i = 0; i < list->count; i++)
            if (strcmp(list->items[i].name, list->items[list->count].name) == 0)
                option_refuse(spec, list->items[i].name, "is given twice");
    }
    free(copy);
}

static const option_spec work_specs[] = {
    {"engine", "LIST",
     "what to run: tuned, lockfree, classic, array, or PATH.so for your own (default tuned)",
     option_engines, .offset = offsetof(command, engines), .choices = engine_names},
    {"phases", "LIST",
     "for bare keys: load, find, miss, scan, grow, mix, erase (the defaults), churn, append, "
     "window",
     option_choice_list, .offset = offsetof(command, workload.phases), .choices = bare_phase_names},
    {"rounds", "N", "of churn, and the most of window (default 200)", option_count,
     .offset = offsetof(command, workload.rounds), .min = 1, .max = MAX_ROUNDS},
    {"measure", "WHAT", "time or access: the cycles, or the nodes visited, of each find",
     option_measure, .offset = offsetof(command, measure), .choices = measure_names},
    {"serial", NULL, "with --measure, run one search at a time", option_flag,
     .offset = offsetof(command, serial)},
    {0}};

static const option_spec engine_specs[] = {
    {"entries", "LIST",
     "tuned, lockfree: the size of the entry table; 0 is plain descent (default: by the size)",
     option_count_list, .offset = offsetof(command, sweeps[SWEEP_ENTRIES]),
     .max = GPC_SKIPLIST_MAX_ENTRIES},
    {"model", "FILE", "use this model from cdf-place --save-model, and fit none", option_text,
     .offset = offsetof(command, model)},
    {"levels", "LIST", "classic: the tallest tower, from 1 to 32 (default 16)", option_count_list,
     .offset = offsetof(command, sweeps[SWEEP_LEVELS]), .min = 1, .max = CLASSIC_MAX_LEVELS},
    {"placement", "LIST",
     "classic: pool takes the next free node, cdf one at the key's predicted offset (default pool)",
     option_choice_list, .offset = offsetof(command, sweeps[SWEEP_PLACEMENT]),
     .choices = placement_names},
    {"launch", "LIST", "classic, on a GPU: BLOCKSxTHREADS (default: a thread for each operation)",
     option_launch_list, .offset = offsetof(command, sweeps[SWEEP_LAUNCH])},
    {0}};

static const option_program about = {
    "sl-bench", "[OPTION]... [FILE]...",
    "Run keys or a trace through ordered maps on the GPU or the CPU, check every\n"
    "answer, and time each phase. With no FILE, read standard input. -o writes the\n"
    "keys that are left, ascending.",
    "Counts take K, M, G, Ki, Mi, Gi, 2^24 and 1e6. A LIST has commas between values.\n\n"
    "Examples:\n"
    "  gen-trace | sl-bench\n"
    "  gen-trace -n 4M --dist lognormal | sl-bench --engine tuned,classic,array\n"
    "  gen-trace --workload a | sl-bench --report json\n"
    "  gen-trace -n 1024 | sl-bench --engine classic --measure time --serial"};

/* The first SWEEPS rows are in the order of `sweep`. */
static const struct {
    const char *name;
    unsigned bit;
    const char *engines;
} engine_options[] = {{"entries", TAKES_ENTRIES, "tuned or lockfree"},
                      {"levels", TAKES_LEVELS, "classic"},
                      {"placement", TAKES_PLACEMENT, "classic"},
                      {"launch", TAKES_LAUNCH, "classic"},
                      {"model", TAKES_MODEL, "tuned, lockfree or classic"}};

const engine_type *command_engine(const command *line, size_t index)
{
    return &line->engines.items[index];
}

static void require_agreement(const command *line)
{
    const option_list *phases = &line->workload.phases;
    unsigned taken = 0;
    for (size_t i = 0; i < line->engines.count; i++) {
        const engine_type *engine = command_engine(line, i);
        taken |= engine->takes;
        if (line->measure != MEASURE_NONE && !(engine->takes & TAKES_MEASURE))
            die_usage("the %s engine does not offer --measure", engine->name);
        if (i == 0 && line->output.path && !engine->export_pairs)
            die_usage("the %s engine does not export its pairs, which -o needs", engine->name);
    }
    for (size_t i = 0; i < LENGTH(engine_options); i++)
        if (option_given(engine_options[i].name) && !(taken & engine_options[i].bit))
            die_usage("--%s needs --engine %s", engine_options[i].name, engine_options[i].engines);
    if (line->serial && line->measure == MEASURE_NONE)
        die_usage("--serial needs --measure time or --measure access");
    if (!option_list_has(phases, BARE_CHURN) && !option_list_has(phases, BARE_WINDOW))
        option_forbid("rounds", "needs churn or window in --phases");
    if (line->measure != MEASURE_NONE && !option_list_has(phases, BARE_FIND) &&
        !option_list_has(phases, BARE_CHURN))
        die_usage("--measure needs find in --phases");
}

void command_parse(command *line, int argc, char **argv)
{
    *line = (command){.workload = {.phases.count = BARE_CHURN, .rounds = DEFAULT_ROUNDS},
                      .engines = {1, {*engine_types[0]}},
                      .measure = MEASURE_NONE};
    for (int i = 0; i < BARE_CHURN; i++)
        line->workload.phases.items[i].choice = i;
    for (size_t i = 0; engine_types[i]; i++)
        engine_names[i] = engine_types[i]->name;
    const option_group groups[] = {{"Work", work_specs, line},
                                   {"Engines", engine_specs, line},
                                   bench_group(&line->bench),
                                   input_group(&line->input),
                                   output_group(&line->output),
                                   common_group(&line->common),
                                   {0}};
    option_files files = options_parse(&about, groups, argc, argv);
    line->input.files = files.names;
    line->input.file_count = files.count;
    line->input.by_owner = true;
    line->workload.seed = line->common.seed;
    require_agreement(line);
}

static size_t choices_of(const command *line, const engine_type *engine, sweep option)
{
    return engine->takes & engine_options[option].bit ? line->sweeps[option].count : 0;
}

size_t command_case_count(const command *line, const engine_type *engine)
{
    size_t count = 1;
    for (sweep option = 0; option < SWEEPS; option++)
        count *= max_of(choices_of(line, engine, option), 1);
    return count;
}

static void choose(const command *line, sweep option, size_t choice, engine_setup *setup,
                   bench_case *which)
{
    const char *name = engine_options[option].name;
    const option_list *list = &line->sweeps[option];
    fields *named = bench_case_fields(which, list);
    uint64_t count = list->items[choice].count;
    if (option == SWEEP_ENTRIES) {
        setup->entries = count ? count : GPC_SKIPLIST_NO_ENTRIES;
        fields_count(named, name, count);
    } else if (option == SWEEP_LEVELS) {
        setup->levels = (unsigned)count;
        fields_count(named, name, count);
    } else if (option == SWEEP_PLACEMENT) {
        setup->placement = (placement)list->items[choice].choice;
        fields_text(named, name, placement_names[setup->placement]);
    } else {
        setup->launch = list->items[choice].launch;
        bench_case_launch(which, list, setup->launch);
    }
}

bench_case command_case(const command *line, const engine_type *engine, size_t index,
                        engine_setup *setup)
{
    bench_case which = {.engine = engine->name};
    setup->seed = line->common.seed;
    setup->levels = CLASSIC_DEFAULT_LEVELS;
    setup->plugin = engine->plugin;
    setup->mode = engine->mode;
    size_t stride = command_case_count(line, engine);
    for (sweep option = 0; option < SWEEPS; option++) {
        size_t choices = choices_of(line, engine, option);
        if (choices == 0)
            continue;
        stride /= choices;
        choose(line, option, index / stride % choices, setup, &which);
    }
    return which;
}
