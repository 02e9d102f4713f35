/* The parsers of options' values. */
#include "common/options.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The most that CUDA launches. */
enum { MAX_BLOCKS = INT32_MAX, MAX_THREADS_A_BLOCK = 1024 };

void option_refuse(const option_spec *spec, const char *text, const char *format, ...)
{
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    die_usage("--%s: '%s' %s", spec->name, text, reason);
}

/* Appends the digits at *text to `number`. False if there are none, or too many. */
static bool take_digits(const char **text, __uint128_t *number)
{
    const char *start = *text;
    for (; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return false;
    return *text != start;
}

/* Multiplies `number` by `base` to the power that `text` holds. */
static bool times_power(__uint128_t *number, __uint128_t base, const char *text)
{
    __uint128_t exponent = 0;
    if (!take_digits(&text, &exponent) || *text || exponent > 128)
        return false;
    for (; exponent; exponent--)
        if (__builtin_mul_overflow(*number, base, number))
            return false;
    return true;
}

static bool times_suffix(__uint128_t *number, const char *text)
{
    static const struct {
        const char *name;
        uint64_t factor;
    } suffixes[] = {{"", 1},           {"k", 1000},     {"K", 1000},     {"M", 1000000},
                    {"G", 1000000000}, {"Ki", 1 << 10}, {"Mi", 1 << 20}, {"Gi", 1 << 30}};
    if (*text == 'e' || *text == 'E')
        return times_power(number, 10, text + 1 + (text[1] == '+'));
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (strcmp(text, suffixes[i].name) == 0)
            return !__builtin_mul_overflow(*number, suffixes[i].factor, number);
    return false;
}

/* In integers throughout, so that nothing is rounded: 1.5K is 15 * 1000 / 10. */
bool parse_count(const char *text, uint64_t *count)
{
    __uint128_t number = 0;
    if (!take_digits(&text, &number))
        return false;
    ptrdiff_t decimals = 0;
    if (*text == '^') {
        __uint128_t base = number;
        number = 1;
        if (!times_power(&number, base, text + 1))
            return false;
    } else {
        const char *point = text;
        if (*point == '.') {
            text++;
            if (!take_digits(&text, &number))
                return false;
            decimals = text - point - 1;
        }
        if (!times_suffix(&number, text))
            return false;
    }
    for (; decimals && number % 10 == 0; decimals--)
        number /= 10;
    if (decimals || number > UINT64_MAX)
        return false;
    *count = (uint64_t)number;
    return true;
}

bool parse_real(const char *text, double *real)
{
    if (text[0] == '\0' || text[strspn(text, "0123456789+-.eE")] != '\0')
        return false;
    char *end = NULL;
    errno = 0;
    double number = strtod(text, &end);
    if (*end || !isfinite(number) || (errno == ERANGE && number == 0))
        return false;
    *real = number;
    return true;
}

void option_flag(const option_spec *spec, const char *text, void *target)
{
    (void)spec;
    (void)text;
    *(bool *)target = true;
}

void option_text(const option_spec *spec, const char *text, void *target)
{
    if (text && !text[0])
        die_usage("--%s needs a value: %s", spec->name, spec->argument);
    if (text)
        *(const char **)target = text;
}

void option_count(const option_spec *spec, const char *text, void *target)
{
    uint64_t *count = target;
    if (!text)
        return;
    if (!parse_count(text, count))
        option_refuse(spec, text, "is not a count below 2^64, such as 1000, 64K, 2^24 or 1e6");
    if (*count < spec->min)
        option_refuse(spec, text, "is too small; the least is %" PRIu64, spec->min);
    if (spec->max && *count > spec->max)
        option_refuse(spec, text, "is too large; the most is %" PRIu64, spec->max);
}

void option_real(const option_spec *spec, const char *text, void *target)
{
    if (text && !parse_real(text, target))
        option_refuse(spec, text, "is not a number");
}

void option_choice(const option_spec *spec, const char *text, void *target)
{
    if (!text)
        return;
    char names[256] = "";
    for (int i = 0; spec->choices[i]; i++) {
        if (strcmp(text, spec->choices[i]) == 0) {
            memcpy(target, &i, sizeof i);
            return;
        }
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", spec->choices[i]);
    }
    option_refuse(spec, text, "is not one of %s", names);
}

void option_value_bytes(const option_spec *spec, const char *text, void *target)
{
    static const char *const widths[] = {"0", "4", "8", NULL};
    int choice = 0;
    option_choice(&(option_spec){.name = spec->name, .choices = widths}, text, &choice);
    *(size_t *)target = (size_t)choice * sizeof(uint32_t);
}

void option_launch(const option_spec *spec, const char *text, void *target)
{
    uint64_t blocks = 0, threads = 0;
    const char *cross = strpbrk(text, "xX");
    char *left = text_format("%.*s", cross ? (int)(cross - text) : 0, text);
    bool parsed = cross && parse_count(left, &blocks) && parse_count(cross + 1, &threads);
    free(left);
    if (!parsed)
        option_refuse(spec, text, "is not BLOCKSxTHREADS, such as 16x64");
    if (blocks < 1 || blocks > MAX_BLOCKS || threads < 1 || threads > MAX_THREADS_A_BLOCK)
        option_refuse(spec, text, "needs 1 to %d blocks of 1 to %d threads", MAX_BLOCKS,
                      MAX_THREADS_A_BLOCK);
    *(launch_shape *)target = (launch_shape){(unsigned)blocks, (unsigned)threads};
}

/* Each value gives its rows their name, so none may come twice. */
static void parse_list(const option_spec *spec, const char *text, option_list *list,
                       option_parser *parse_item)
{
    memset(list, 0, sizeof *list);
    char *copy = text_format("%s", text);
    for (char *rest = copy; rest; list->count++) {
        const char *item = strsep(&rest, ",");
        if (list->count == OPTION_LIST_MAX)
            option_refuse(spec, text, "has more than %d values", OPTION_LIST_MAX);
        parse_item(spec, item, &list->items[list->count]);
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i].count == list->items[list->count].count)
                option_refuse(spec, item, "is given twice");
    }
    free(copy);
}

void option_count_list(const option_spec *spec, const char *text, void *target)
{
    parse_list(spec, text, target, option_count);
}

void option_real_list(const option_spec *spec, const char *text, void *target)
{
    parse_list(spec, text, target, option_real);
}

void option_choice_list(const option_spec *spec, const char *text, void *target)
{
    parse_list(spec, text, target, option_choice);
}

void option_launch_list(const option_spec *spec, const char *text, void *target)
{
    parse_list(spec, text, target, option_launch);
}

bool option_list_has(const option_list *choices, int choice)
{
    for (size_t i = 0; i < choices->count; i++)
        if (choices->items[i].choice == choice)
            return true;
    return false;
}
