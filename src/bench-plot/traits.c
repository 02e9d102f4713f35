/* What a row's report says of how it came about. */
#include "bench-plot/traits.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* These have a trait of their own, or change nothing that is drawn. */
static const char *const passed_over[] = {
    "-n",      "--count",  "--type",   "--dist",   "--engine",    "--phases", "--device",
    "--label", "--sizes",  "--report", "--repeat", "--no-verify", "-q",       "--quiet",
    "-o",      "--output", "--to",     "--from",   "--"};

/* Cuts an option with its value, as "--NAME VALUE", from a command line. NULL at its end. */
static char *cut_option(const char **line)
{
    while (**line && **line != '-') {
        *line += strcspn(*line, " ");
        *line += strspn(*line, " ");
    }
    if (!**line)
        return NULL;
    const int name = (int)strcspn(*line, " =");
    const char *value = *line + name + ((*line)[name] != '\0');
    const int length =
        (*value == '-' && (*line)[name] == ' ') || *value == '|' ? 0 : (int)strcspn(value, " ");
    char *option = text_format("%.*s%s%.*s", name, *line, length ? " " : "", length, value);
    *line = value + length + strspn(value + length, " ");
    return option;
}

static bool is_named(const char *option, const char *name)
{
    return strcspn(option, " ") == strlen(name) && strncmp(option, name, strlen(name)) == 0;
}

/* The value of the last such option, or NULL. For free(). */
static char *value_of(const char *line, const char *name)
{
    char *value = NULL;
    for (char *option; (option = cut_option(&line)) != NULL; free(option))
        if (is_named(option, name)) {
            free(value);
            value = text_format("%s", option + strlen(name) + (option[strlen(name)] == ' '));
        }
    return value;
}

char *traits_input(const char *origin, const char *name)
{
    char *distribution = value_of(origin, "--dist");
    return distribution ? distribution
                        : text_format("%s", strcmp(name, "standard input") == 0 ? "" : name);
}

/* Each option ends with a line end. A list is a sweep, which the rows' names show. */
static void add_options(char **options, const char *line, const char *also_passed)
{
    for (char *option; (option = cut_option(&line)) != NULL; free(option)) {
        bool kept = strcmp(option, "-") != 0 && !is_named(option, also_passed);
        for (size_t i = 0; i < LENGTH(passed_over); i++)
            kept &= !is_named(option, passed_over[i]);
        if (kept && (!strchr(option, ',') || strpbrk(option, "=:")))
            text_append(options, "%s\n", option + strspn(option, "-"));
    }
}

char *traits_options(const char *origin, const char *program)
{
    char *options = text_format("%s", "");
    char *keys = value_of(origin, "-n");
    char *operations = value_of(origin, "--ops");
    add_options(&options, origin,
                keys && operations && strcmp(keys, operations) == 0 ? "--ops" : "--");
    add_options(&options, program, "--batch");
    free(keys);
    free(operations);
    return options;
}

static bool has_option(const char *options, const char *option, size_t length)
{
    for (; *options; options += strcspn(options, "\n") + 1)
        if (strncmp(options, option, length + 1) == 0)
            return true;
    return false;
}

static char *distinctive_options(const results *all, const char *options)
{
    char *kept = text_format("%s", "");
    for (size_t length = 0; *options; options += length + 1) {
        bool shared = true;
        length = strcspn(options, "\n");
        for (size_t i = 0; i < all->count && shared; i++)
            shared = has_option(all->rows[i].traits[TRAIT_OPTIONS], options, length);
        if (!shared)
            text_append(&kept, "%s%.*s", *kept ? ", " : "", (int)length, options);
    }
    char *printable = text_printable(kept);
    free(kept);
    return printable;
}

void traits_keep_distinctive(results *all)
{
    char **kept = (char **)allocate(all->count, sizeof(char *));
    for (size_t i = 0; i < all->count; i++)
        kept[i] = i > 0 && all->rows[i].report == all->rows[i - 1].report
                      ? text_format("%s", kept[i - 1])
                      : distinctive_options(all, all->rows[i].traits[TRAIT_OPTIONS]);
    for (size_t i = 0; i < all->count; i++) {
        free(all->rows[i].traits[TRAIT_OPTIONS]);
        all->rows[i].traits[TRAIT_OPTIONS] = kept[i];
    }
    free((void *)kept);
}
