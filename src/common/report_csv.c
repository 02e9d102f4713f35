/* The report as CSV: a line for each repetition, with an empty cell for what was not measured. */
#include "common/report.h"

#include <string.h>

/* Each line repeats these, so that it can stand among those of other reports. */
static const char *const context_columns[] = {"device",   "device_name", "input",
                                              "key_type", "seed",        "label"};

static fields line_of(const report *results, const report_row *row)
{
    fields line = report_row_fields(results, row);
    for (size_t i = 0; i < LENGTH(context_columns); i++) {
        const field *found = fields_find(&results->context, context_columns[i]);
        if (found)
            fields_add(&line, found);
    }
    return line;
}

/* A spreadsheet takes a cell that starts with = + - or @ for a formula, unless ' comes first. */
static void write_text(const char *text, FILE *stream)
{
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@", first);
    if (!formula && !strpbrk(text, ",;\"")) {
        fputs(text, stream);
        return;
    }
    fputs(formula ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static void write_line(const fields *columns, const fields *line, FILE *stream)
{
    for (size_t i = 0; i < columns->count; i++) {
        const field *cell = fields_find(line, columns->items[i].name);
        short_text buffer;
        if (cell && cell->kind == FIELD_TEXT)
            write_text(cell->text, stream);
        else if (cell)
            fputs(field_exact(cell, &buffer), stream);
        fputc(i + 1 < columns->count ? ',' : '\n', stream);
    }
}

void report_write_csv(const report *results, FILE *stream)
{
    fields header = line_of(results, &(report_row){.engine = "", .phase = "", .label = ""});
    for (size_t i = 0; i < results->row_count; i++) {
        fields line = line_of(results, results->rows[i]);
        if (!results->rows[i]->table_only)
            fields_copy(&header, &line);
        fields_free(&line);
    }
    for (size_t i = 0; i < header.count; i++)
        fields_text(&header, header.items[i].name, header.items[i].name);
    write_line(&header, &header, stream);

    for (size_t i = 0; i < results->row_count; i++) {
        fields line = line_of(results, results->rows[i]);
        if (!results->rows[i]->table_only)
            write_line(&header, &line, stream);
        fields_free(&line);
    }
    fields_free(&header);
}
