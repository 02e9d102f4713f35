/* The report for people: a line for each name, with the median of its repetitions. Counters stand
 * beside the times if they all fit the page, and otherwise in tables of their own below. */
#include "common/report.h"

#include "common/memory.h"

#include "common/bits.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_COLUMNS = 120,
    GAP = 2,
    BAR_COLUMNS = 50,
    NAME_CELLS = 2, /* engine and phase, which every table starts with */
    TIME_CELLS = 7  /* those, and the cells that set_time_cells adds */
};

typedef struct table_line {
    const report_row *median;
    fields cells; /* text, by heading */
} table_line;

typedef struct table {
    table_line *lines;
    size_t line_count;
    fields columns; /* the width of each, by heading */
} table;

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static void set_counter_cell(fields *cells, const field *counter)
{
    short_text cell = text_count(counter->count);
    if (counter->kind == FIELD_COUNT && ends_with(counter->name, "bytes"))
        cell = text_bytes(counter->count);
    else if (counter->kind == FIELD_REAL && ends_with(counter->name, "seconds"))
        cell = text_seconds(counter->real);
    else if (counter->kind == FIELD_REAL && ends_with(counter->name, "per_second"))
        cell = text_rate(counter->real);
    else if (counter->kind == FIELD_REAL && counter->real >= 1000 && counter->real < 1e18)
        cell = text_count((uint64_t)llround(counter->real));
    else if (counter->kind == FIELD_REAL)
        snprintf(cell.text, sizeof cell.text, "%.4g", counter->real);
    fields_text(cells, counter->name, counter->kind == FIELD_TEXT ? counter->text : cell.text);
}

/* `rows` are the repetitions of one name, fastest first. */
static void set_time_cells(fields *cells, report_row *const *rows, size_t count)
{
    double median = (rows[(count - 1) / 2]->seconds + rows[count / 2]->seconds) / 2;
    short_text spread = {"-"};
    if (count > 1 && median > 0)
        snprintf(spread.text, sizeof spread.text, "%.1f%%",
                 100 * (rows[count - 1]->seconds - rows[0]->seconds) / median);
    bool verified = true;
    for (size_t i = 0; i < count; i++)
        verified &= rows[i]->verified;
    uint64_t ops = rows[count / 2]->ops;
    fields_text(cells, "ops", text_count(ops).text);
    fields_text(cells, "median", text_seconds(median).text);
    fields_text(cells, "spread", spread.text);
    fields_text(cells, "rate", ops && median > 0 ? text_rate((double)ops / median).text : "-");
    fields_text(cells, "checked", verified ? "yes" : "no");
}

static int by_time(const void *left, const void *right)
{
    double a = (*(report_row *const *)left)->seconds, b = (*(report_row *const *)right)->seconds;
    return (a > b) - (a < b);
}

/* A new column goes after that of the cell before it, so that related counters stay together. */
static void add_columns(fields *columns, const fields *cells)
{
    size_t next = 0;
    for (const field *cell = cells->items; cell < cells->items + cells->count; cell++) {
        size_t at = 0;
        while (at < columns->count && strcmp(columns->items[at].name, cell->name) != 0)
            at++;
        if (at == columns->count) {
            fields_count(columns, cell->name, strlen(cell->name));
            field added = columns->items[at];
            for (; at > next; at--)
                columns->items[at] = columns->items[at - 1];
            columns->items[at] = added;
        }
        columns->items[at].count = max_of(columns->items[at].count, strlen(cell->text));
        next = at + 1;
    }
}

static void add_line(table *page, report_row **rows, size_t count)
{
    qsort((void *)rows, count, sizeof(report_row *), by_time);
    table_line line = {.median = rows[count / 2]};
    fields_text(&line.cells, "engine", line.median->engine);
    fields_text(&line.cells, "phase", line.median->label);
    set_time_cells(&line.cells, rows, count);
    for (size_t i = 0; i < line.median->counters.count; i++)
        set_counter_cell(&line.cells, &line.median->counters.items[i]);

    add_columns(&page->columns, &line.cells);
    page->lines[page->line_count++] = line;
}

static bool same_name(const report_row *a, const report_row *b)
{
    return strcmp(a->engine, b->engine) == 0 && strcmp(a->label, b->label) == 0;
}

/* Every repetition has its rows in the same order, so each search goes on from the last. */
static table table_of(const report *results)
{
    table page = {.lines = allocate(results->row_count, sizeof(table_line))};
    report_row **rows = allocate(results->repetitions, sizeof(report_row *));
    size_t *resume = allocate(results->repetitions, sizeof *resume);
    for (size_t first = 0; first < results->row_count; first++) {
        if (results->rows[first]->repetition != 0)
            continue;
        size_t count = 0;
        for (size_t i = first; i < results->row_count && count < results->repetitions; i++) {
            i = max_of(i, resume[count]);
            if (i < results->row_count && same_name(results->rows[i], results->rows[first])) {
                resume[count] = i + 1;
                rows[count++] = results->rows[i];
            }
        }
        add_line(&page, rows, count);
    }
    free(resume);
    free(rows);
    return page;
}

/* Prints the names and columns [begin, end) of a line; for NULL `cells`, the headings. */
static void print_line(const table *page, const fields *cells, size_t begin, size_t end,
                       FILE *stream)
{
    while (cells && end > begin && !fields_find(cells, page->columns.items[end - 1].name))
        end--;
    if (end == begin)
        return;
    for (size_t i = 0; i < end; i = i + 1 == NAME_CELLS ? begin : i + 1) {
        const field *column = &page->columns.items[i];
        const field *cell = cells ? fields_find(cells, column->name) : NULL;
        const char *blank = cells ? "" : column->name;
        int width = (int)column->count;
        fprintf(stream, "%*s%*s", i ? GAP : 0, "", i < NAME_CELLS ? -width : width,
                cell ? cell->text : blank);
    }
    fputc('\n', stream);
}

/* The end of the columns from `begin` that fit on the page; at least one does. */
static size_t fitting_end(const table *page, size_t begin)
{
    const field *columns = page->columns.items;
    uint64_t width = columns[0].count + GAP + columns[1].count + GAP + columns[begin].count;
    size_t end = begin + 1;
    for (; end < page->columns.count && width + GAP + columns[end].count <= PAGE_COLUMNS; end++)
        width += GAP + columns[end].count;
    return end;
}

static void print_tables(const table *page, FILE *stream)
{
    for (size_t begin = NAME_CELLS, end = 0; begin < page->columns.count; begin = end) {
        end = fitting_end(page, begin);
        if (begin == NAME_CELLS && end < page->columns.count)
            end = TIME_CELLS;
        fputc('\n', stream);
        print_line(page, NULL, begin, end, stream);
        for (size_t i = 0; i < page->line_count; i++)
            print_line(page, &page->lines[i].cells, begin, end, stream);
    }
}

static void print_histogram(const report_row *row, FILE *stream)
{
    const histogram_bin *end = row->bins + row->bin_count;
    uint64_t most = 1;
    for (const histogram_bin *bin = row->bins; bin < end; bin++)
        most = max_of(most, bin->count);
    int bound_width = (int)strlen(text_count(end[-1].high).text);
    int count_width = (int)strlen(text_count(most).text);
    fprintf(stream, "\nHistogram of %s %s%s%s:\n", row->engine, row->label,
            row->bin_unit ? ", in " : "", row->bin_unit ? row->bin_unit : "");
    for (const histogram_bin *bin = row->bins; bin < end; bin++) {
        fprintf(stream, "  %*s to %*s  %*s%s", bound_width, text_count(bin->low).text, bound_width,
                text_count(bin->high).text, count_width, text_count(bin->count).text,
                bin->count ? "  " : "");
        for (int bar = (int)ceil(BAR_COLUMNS * (double)bin->count / (double)most); bar > 0; bar--)
            fputc('#', stream);
        fputc('\n', stream);
    }
}

void report_write_table(const report *results, FILE *stream)
{
    table page = table_of(results);
    fputs(results->heading, stream);
    print_tables(&page, stream);
    for (size_t i = 0; i < page.line_count; i++) {
        if (page.lines[i].median->bin_count)
            print_histogram(page.lines[i].median, stream);
        fields_free(&page.lines[i].cells);
    }
    fprintf(stream, "\n%s", results->footing);
    fields_free(&page.columns);
    free(page.lines);
}
