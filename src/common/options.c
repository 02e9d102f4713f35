/* Reads a command line by its tables, and prints --help from them. */
#include "common/options.h"

#include "common/team.h"
#include "common/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 96,
    FIRST_CODE = 256, /* getopt_long's code for the first long option, past every letter */
    HELP_COLUMN = 28,
    PAGE_COLUMNS = 80
};

typedef struct known_option {
    const option_spec *spec;
    void *target;
    bool given;
} known_option;

static known_option known[MAX_OPTIONS];
static size_t known_count;
static char *const *option_words;
static int option_word_count;

static struct built_in {
    bool quiet, help, version;
} built_in;

static const option_spec built_in_specs[] = {
    {"quiet", NULL, "print no progress and no remarks on standard error", option_flag,
     .offset = offsetof(struct built_in, quiet), .letter = 'q'},
    {"help", NULL, "print this text and exit", option_flag,
     .offset = offsetof(struct built_in, help), .letter = 'h'},
    {"version", NULL, "print the version and exit", option_flag,
     .offset = offsetof(struct built_in, version)},
    {0}};

static const option_group built_in_group = {"Messages", built_in_specs, &built_in};

static void print_wrapped(const char *text, int column)
{
    if (column > HELP_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + length >= PAGE_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    putchar('\n');
}

static void print_group(const option_group *group)
{
    if (group->title)
        printf("\n%s:\n", group->title);
    for (const option_spec *spec = group->specs; spec->name; spec++) {
        int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
        column += printf("--%s", spec->name);
        if (spec->argument)
            column += printf(spec->optional ? "[=%s]" : " %s", spec->argument);
        print_wrapped(spec->help, column);
    }
}

static void print_paragraph(const char *text)
{
    size_t length = strlen(text);
    printf("%s%s", text, length && text[length - 1] == '\n' ? "" : "\n");
}

static void print_help(const option_program *program, const option_group *groups)
{
    printf("Usage: %s %s\n", program_name(), program->usage);
    print_paragraph(program->summary);
    for (; groups->specs; groups++)
        print_group(groups);
    print_group(&built_in_group);
    if (program->examples) {
        putchar('\n');
        print_paragraph(program->examples);
    }
    printf("\nThe manual: man %s\n", program_name());
}

static void learn(const option_group *group)
{
    for (const option_spec *spec = group->specs; spec->name; spec++) {
        if (known_count == MAX_OPTIONS)
            abort();
        known[known_count++] = (known_option){spec, (char *)group->settings + spec->offset, false};
    }
}

static void describe_to_getopt(struct option *long_options, char *letters)
{
    *letters++ = ':';
    for (size_t i = 0; i < known_count; i++) {
        const option_spec *spec = known[i].spec;
        int colons = spec->argument ? 1 + spec->optional : 0; /* also the value for has_arg */
        long_options[i] = (struct option){spec->name, colons, NULL, FIRST_CODE + (int)i};
        if (spec->letter) {
            *letters++ = spec->letter;
            letters = mempcpy(letters, "::", (size_t)colons);
        }
    }
}

static known_option *option_of(int code)
{
    if (code >= FIRST_CODE)
        return &known[code - FIRST_CODE];
    for (size_t i = 0; code && i < known_count; i++)
        if (known[i].spec->letter == code)
            return &known[i];
    return NULL;
}

/* Takes the latest word again, among the options that don't yield. */
static int retry_word(int argc, char **argv, const struct option *long_options, const char *letters)
{
    struct option firm[MAX_OPTIONS + 1] = {0};
    for (size_t i = 0, count = 0; i < known_count; i++)
        if (!known[i].spec->yields)
            firm[count++] = long_options[i];
    optind--;
    return getopt_long(argc, argv, letters, firm, NULL);
}

static NO_RETURN void refuse_word(int code, const char *word)
{
    const known_option *option = option_of(optopt);
    if (option && code == ':')
        die_usage("--%s needs a value: %s", option->spec->name, option->spec->argument);
    if (option)
        die_usage("--%s takes no value", option->spec->name);
    if (optopt)
        die_usage("unknown option '-%c'; see %s --help", optopt, program_name());
    size_t matches = 0;
    for (size_t i = 0; i < known_count; i++)
        matches += strncmp(known[i].spec->name, word + 2, strcspn(word + 2, "=")) == 0;
    die_usage("%s option '%s'; see %s --help", matches ? "ambiguous" : "unknown", word,
              program_name());
}

option_files options_parse(const option_program *program, const option_group *groups, int argc,
                           char **argv)
{
    static char name[32];
    snprintf(name, sizeof name, "%s%s", program->name, team_suffix());
    message_start(name);
    for (const option_group *group = groups; group->specs; group++)
        learn(group);
    learn(&built_in_group);
    struct option long_options[MAX_OPTIONS + 1] = {0};
    char letters[3 * MAX_OPTIONS + 2] = "";
    describe_to_getopt(long_options, letters);

    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        if (code == '?' && optopt == 0)
            code = retry_word(argc, argv, long_options, letters);
        known_option *option = option_of(code);
        if (!option)
            refuse_word(code, argv[optind - 1]);
        option->given = true;
        option->spec->parse(option->spec, optarg, option->target);
        if (built_in.help)
            print_help(program, groups);
        if (built_in.version)
            printf("%s (gpucore) %s\n", program_name(), gpc_version());
        if (built_in.help || built_in.version)
            exit(EXIT_SUCCESS);
    }
    option_words = argv + 1; /* getopt_long has moved the files to the end */
    option_word_count = optind - 1;
    message_set_quiet(built_in.quiet || team_rank() > 0);
    return (option_files){argv + optind, (size_t)(argc - optind)};
}

bool option_given(const char *name)
{
    for (size_t i = 0; i < known_count; i++)
        if (strcmp(known[i].spec->name, name) == 0)
            return known[i].given;
    abort(); /* the program asked about an option that it lacks */
}

void option_forbid(const char *name, const char *reason)
{
    if (option_given(name))
        die_usage("--%s %s", name, reason);
}

char *options_line(void)
{
    char *line = text_format("%s", "");
    for (int i = 0; i < option_word_count; i++)
        text_append(&line, "%s%s", i ? " " : "", option_words[i]);
    return line;
}
