#include "bench-plot/results.h"

#include "bench-plot/traits.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LABEL_BYTES = 64 };

bool number_field(const json_t *object, const char *name, double *number)
{
    const json_t *value = json_object_get(object, name);
    if (json_is_string(value))
        return parse_real(json_string_value(value), number);
    *number = json_number_value(value);
    return json_is_number(value);
}

/* A printable copy of the text up to any of `ends`, cut between characters if it is long. */
static char *label_of(const char *text, const char *ends)
{
    char *cut = text_format("%.*s", LABEL_BYTES + 1, text);
    size_t length = strcspn(cut, ends);
    size_t kept = length < LABEL_BYTES ? length : LABEL_BYTES;
    while (kept > 0 && ((unsigned char)cut[kept] & 0xc0) == 0x80)
        kept--;
    cut[kept] = '\0';
    char *label = text_printable(cut);
    text_append(&label, "%s", kept < length ? "..." : "");
    free(cut);
    return label;
}

static const char *string_field(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

char *text_field(const json_t *object, const char *name)
{
    return label_of(string_field(object, name), "");
}

/* Takes the next part of a name such as sl-bench/tuned/find. */
static char *take_part(const char **name)
{
    char *part = label_of(*name, "/");
    const char *slash = strchr(*name, '/');
    *name = slash ? slash + 1 : "";
    return part;
}

/* 0 if the object has no such count. */
static double count_field(const json_t *object, const char *name)
{
    double count = 0;
    return number_field(object, name, &count) && count >= 0 && count < 0x1p64 ? count : 0;
}

/* The size and the batch are the row's own in a sweep, and otherwise the report's. */
static void take_amounts(result_row *row, const char *swept, const json_t *context)
{
    const double loaded = count_field(context, "loaded_count");
    char *unit = loaded > 0 ? text_format("keys") : text_field(context, "input_unit");
    row->size = loaded > 0 ? loaded : count_field(context, "input_count");
    row->batch = count_field(context, "batch");
    row->swept = text_format("%s", "");
    while (*swept) {
        char *part = take_part(&swept);
        const bool is_size = strncmp(part, "keys:", strlen("keys:")) == 0;
        uint64_t amount = 0;
        if ((is_size || strncmp(part, "batch:", strlen("batch:")) == 0) &&
            parse_count(strchr(part, ':') + 1, &amount) && amount <= INT64_MAX)
            *(is_size ? &row->size : &row->batch) = (double)amount;
        else
            text_append(&row->swept, "%s%s", *row->swept ? "/" : "", part);
        free(part);
    }
    row->traits[TRAIT_SIZE] = row->size > 0
                                  ? text_format("%s %s", text_count((uint64_t)row->size).text, unit)
                                  : text_format("%s", "");
    row->traits[TRAIT_BATCH] = row->batch > 0
                                   ? text_format("batch %s", text_count((uint64_t)row->batch).text)
                                   : text_format("%s", "");
    free(unit);
}

/* A label stands for the input and the options. */
static result_row row_of(json_t *fields, const json_t *context, const char *source, size_t report)
{
    const char *name = string_field(fields, "name");
    const bool labelled = *string_field(context, "label");
    const char *origin = labelled ? "" : string_field(context, "input_origin");
    char *input = traits_input(origin, labelled ? "" : string_field(context, "input"));
    result_row row = {
        .source = label_of(source, ""), .report = report, .fields = json_incref(fields)};
    row.traits[TRAIT_LABEL] = text_field(context, "label");
    row.traits[TRAIT_PROGRAM] = take_part(&name);
    row.traits[TRAIT_ENGINE] = take_part(&name);
    row.phase = take_part(&name);
    row.traits[TRAIT_DEVICE] = text_field(context, "device_name");
    row.traits[TRAIT_TYPE] = text_field(context, "key_type");
    row.traits[TRAIT_INPUT] = label_of(input, "");
    row.traits[TRAIT_OPTIONS] =
        traits_options(origin, labelled ? "" : string_field(context, "options"));
    take_amounts(&row, name, context);
    free(input);
    return row;
}

static void add_report(results *all, const json_t *report, const char *source)
{
    const json_t *rows = json_object_get(report, "benchmarks");
    if (!json_is_array(rows))
        die("%s: not a report: it has no list of benchmarks", source);
    all->rows = reallocate(all->rows, all->count + json_array_size(rows), sizeof *all->rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *fields = json_array_get(rows, i);
        if (!*string_field(fields, "name"))
            die("%s: benchmark %zu has no name", source, i + 1);
        if (strcmp(string_field(fields, "run_type"), "aggregate") != 0)
            all->rows[all->count++] =
                row_of(fields, json_object_get(report, "context"), source, all->report_count);
    }
    all->report_count++;
}

/* Skips white space, and returns whether anything follows. */
static bool has_more(FILE *stream, const char *name)
{
    int next = getc(stream);
    while (next != EOF && isspace(next))
        next = getc(stream);
    if (ferror(stream))
        die("%s: %s", name, strerror(errno));
    return next != EOF && ungetc(next, stream) != EOF;
}

static void read_stream(results *all, FILE *stream, const char *name)
{
    size_t number = 0;
    while (has_more(stream, name)) {
        char *source =
            ++number > 1 ? text_format("%s #%zu", name, number) : text_format("%s", name);
        json_error_t error;
        json_t *report =
            json_loadf(stream, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        if (!report)
            die("%s:%d: not a JSON report (%s); make one with --report json", source, error.line,
                error.text);
        add_report(all, report, source);
        json_decref(report);
        free(source);
    }
    if (number == 0)
        die("%s: is empty", name);
}

static void read_file(results *all, const char *name)
{
    if (strcmp(name, "-") == 0) {
        read_stream(all, stdin, "standard input");
        return;
    }
    FILE *stream = fopen(name, "r");
    if (!stream)
        die("%s: %s", name, strerror(errno));
    read_stream(all, stream, name);
    fclose(stream);
}

results results_read(option_files files)
{
    results all = {0};
    if (files.count == 0 && isatty(STDIN_FILENO))
        die_usage("no input: name a JSON report, or pipe one in; try --help");
    if (files.count == 0)
        read_file(&all, "-");
    for (size_t i = 0; i < files.count; i++)
        read_file(&all, files.names[i]);
    if (all.count == 0)
        die("the reports have no rows");
    return all;
}

static void row_free(result_row *row)
{
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        free(row->traits[i]);
    free(row->phase);
    free(row->swept);
    free(row->source);
    json_decref(row->fields);
}

static bool is_listed(const char *list, const char *name)
{
    if (!list)
        return true;
    for (;; list++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

void results_select(results *all, const char *phases, const char *engines)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        result_row *row = &all->rows[i];
        if (is_listed(phases, row->phase) && is_listed(engines, row->traits[TRAIT_ENGINE]))
            all->rows[kept++] = *row;
        else
            row_free(row);
    }
    all->count = kept;
    if (kept == 0)
        die("no row has the phase and the engine that were asked for");
    traits_keep_distinctive(all);
}

void results_free(results *all)
{
    for (size_t i = 0; i < all->count; i++)
        row_free(&all->rows[i]);
    free(all->rows);
}
