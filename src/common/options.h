/* Command lines, from tables: one row gives an option its name, its parser and its line in --help.
 *
 *     static const option_spec specs[] = {
 *         {"levels", "N", "the tallest tower (default 16)", option_count,
 *          .offset = offsetof(settings, levels), .min = 1, .max = 32},
 *         {0}};
 *     const option_group groups[] = {{"The classic engine", specs, &mine}, ..., {0}};
 *     option_files files = options_parse(&about, groups, argc, argv);
 *
 * Set the defaults in the settings first. A bad value ends the program with status 2 and a message
 * that quotes it. settings.h has the groups that the programs share. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "common/message.h"

#include <stddef.h>

GPC_BEGIN_DECLS

typedef struct option_spec option_spec;

/* Stores the meaning of `text` in `target`. `text` outlives the program's use of it, and is NULL
 * for a flag and for an optional value that was left out, which keeps its default. */
typedef void option_parser(const option_spec *spec, const char *text, void *target);

struct option_spec {
    const char *name;     /* the long name, without dashes */
    const char *argument; /* its name in --help; NULL for a flag */
    const char *help;     /* wrapped to the width of the page */
    option_parser *parse;
    size_t offset;              /* of the target in the group's settings */
    char letter;                /* the short name, or 0 */
    bool optional;              /* --name[=VALUE] */
    bool yields;                /* an abbreviation that fits one other option means that one */
    uint64_t min, max;          /* bounds for counts; a max of 0 is none */
    const char *const *choices; /* the names of a choice, ended by NULL */
};

typedef struct option_group {
    const char *title;
    const option_spec *specs; /* ended by {0} */
    void *settings;
} option_group;

typedef struct option_program {
    const char *name;
    const char *usage;    /* "[OPTION]... [FILE]..." */
    const char *summary;  /* printed as it is, above the options */
    const char *examples; /* printed as it is, below them; may be NULL */
} option_program;

typedef struct option_files {
    char **names;
    size_t count;
} option_files;

/* Calls message_start, and adds --help, --version and --quiet. `groups` ends with {0}. */
option_files options_parse(const option_program *program, const option_group *groups, int argc,
                           char **argv);
/* Whether the command line named the option with this long name. */
bool option_given(const char *name);
/* Ends the program with "--NAME REASON" and status 2 if the command line named that option. */
void option_forbid(const char *name, const char *reason);
/* The options as they were given, in one line; for free(). */
char *options_line(void);

/* Ends the program with "--NAME: 'TEXT' " and the rest, and status 2. */
NO_RETURN void option_refuse(const option_spec *spec, const char *text, const char *format, ...)
    PRINTF_LIKE(3);

/* BLOCKSxTHREADS. Both are 0 while the option is not given. */
typedef struct launch_shape {
    unsigned blocks, threads;
} launch_shape;

enum { OPTION_LIST_MAX = 64 };

/* Values separated by commas. The parser says which member of each item holds. */
typedef struct option_list {
    size_t count;
    union {
        uint64_t count;
        double real;
        int choice;
        launch_shape launch;
    } items[OPTION_LIST_MAX];
} option_list;

bool option_list_has(const option_list *choices, int choice);

/* Parsers, with the type of their target. */
option_parser option_flag;   /* bool */
option_parser option_text;   /* const char * */
option_parser option_count;  /* uint64_t, within min and max: 12, 3K, 1.5M, 4Gi, 2^24, 1e6 */
option_parser option_real;   /* double, finite */
option_parser option_choice; /* int or an enum: the index in choices */
option_parser option_launch; /* launch_shape */
/* These fill an option_list. No value may be given twice. */
option_parser option_count_list, option_real_list, option_choice_list, option_launch_list;

/* size_t: the bytes of a value, 0, 4 or 8. */
option_parser option_value_bytes;

/* For parsers of one's own. Each takes the whole of `text` or returns false. */
bool parse_count(const char *text, uint64_t *count);
bool parse_real(const char *text, double *real);

GPC_END_DECLS

#endif
