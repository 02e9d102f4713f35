/* Fields and rows. Each form of the report has a file of its own. */
#include "common/report.h"

#include "common/memory.h"
#include "common/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const field *fields_find(const fields *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->items[i].name, name) == 0)
            return &set->items[i];
    return NULL;
}

static void set_field(fields *set, field value)
{
    const field *present = fields_find(set, value.name);
    size_t index = present ? (size_t)(present - set->items) : set->count++;
    if (present)
        free(present->text);
    else
        set->items = reallocate(set->items, set->count, sizeof(field));
    set->items[index] = value;
}

void fields_count(fields *set, const char *name, uint64_t count)
{
    set_field(set, (field){name, FIELD_COUNT, .count = count});
}

void fields_real(fields *set, const char *name, double real)
{
    set_field(set, (field){name, FIELD_REAL, .real = real});
}

void fields_text(fields *set, const char *name, const char *text)
{
    set_field(set, (field){name, FIELD_TEXT, .text = text_printable(text)});
}

void fields_add(fields *set, const field *value)
{
    field copy = *value;
    copy.text = copy.text ? text_printable(copy.text) : NULL;
    set_field(set, copy);
}

void fields_copy(fields *to, const fields *from)
{
    for (size_t i = 0; i < from->count; i++)
        fields_add(to, &from->items[i]);
}

void fields_free(fields *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->items[i].text);
    free(set->items);
    *set = (fields){0};
}

const char *field_exact(const field *value, short_text *buffer)
{
    if (value->kind == FIELD_TEXT)
        return value->text;
    if (value->kind == FIELD_REAL)
        *buffer = text_real(value->real);
    else
        snprintf(buffer->text, sizeof buffer->text, "%" PRIu64, value->count);
    return buffer->text;
}

void report_histogram(report_row *row, const histogram_bin *bins, size_t count)
{
    row->bins = reallocate(row->bins, count, sizeof *bins);
    row->bin_count = count;
    if (count)
        memcpy(row->bins, bins, count * sizeof *bins);
}

fields report_row_fields(const report *results, const report_row *row)
{
    fields all = {0};
    char *name = text_format("%s/%s/%s", program_name(), row->engine, row->label);
    fields_text(&all, "name", name);
    free(name);
    fields_text(&all, "engine", row->engine);
    fields_text(&all, "phase", row->phase);
    fields_count(&all, "repetitions", results->repetitions);
    fields_count(&all, "repetition_index", row->repetition);
    fields_count(&all, "iterations", 1);
    fields_real(&all, "real_time", row->seconds * 1e3);
    fields_real(&all, "cpu_time", row->cpu_seconds * 1e3);
    fields_text(&all, "time_unit", "ms");
    fields_count(&all, "ops", row->ops);
    fields_real(&all, "items_per_second", row->seconds > 0 ? (double)row->ops / row->seconds : 0);
    fields_count(&all, "verified", row->verified);
    fields_copy(&all, &row->options);
    fields_copy(&all, &row->counters);
    fields_copy(&all, &row->details);
    return all;
}

void report_row_free(report_row *row)
{
    free(row->engine);
    free(row->phase);
    free(row->label);
    fields_free(&row->options);
    fields_free(&row->counters);
    fields_free(&row->details);
    free(row->bins);
    free(row);
}

void report_drop_phase(report *results, const char *phase)
{
    size_t kept = 0;
    for (size_t i = 0; i < results->row_count; i++) {
        if (strcmp(results->rows[i]->phase, phase) == 0)
            report_row_free(results->rows[i]);
        else
            results->rows[kept++] = results->rows[i];
    }
    results->row_count = kept;
}

void report_free(report *results)
{
    for (size_t i = 0; i < results->row_count; i++)
        report_row_free(results->rows[i]);
    free((void *)results->rows);
    fields_free(&results->context);
    free(results->heading);
    free(results->footing);
}

void report_write(const report *results, report_format format, FILE *stream)
{
    static report_writer *const writers[] = {[REPORT_TABLE] = report_write_table,
                                             [REPORT_JSON] = report_write_json,
                                             [REPORT_CSV] = report_write_csv};
    progress_end();
    writers[format](results, stream);
}
