#include "io/table.h"

/* The next row, without moving past it; GPC_END if there is none. */
static gpc_status peek_row(gpc_reader *reader, gpci_row *row)
{
    const gpci_table *table = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    for (size_t seen = 0;; seen = gpci_span_size(lines->window)) {
        if (gpci_span_size(lines->window) == seen)
            GPCI_TRY(gpci_lines_extend(lines, 2 * seen));
        if (lines->window.begin == lines->window.end)
            return GPC_END;
        *row = gpci_cut_row(lines->window, table->separator, table->column);
        size_t size = gpci_span_size(row->text);
        if (!row->unclosed)
            return size > GPCI_MAX_LINE + 2 ? gpci_lines_too_long(lines) : GPC_OK;
        if (size == seen || size > GPCI_MAX_LINE)
            return GPCI_REFUSE(reader, lines->number, "a quote in %s is not closed",
                               gpci_quote_row(row).text);
    }
}

/* Digits in groups, as in 1,234,567, 1.234,5 or 1 234. */
static bool has_thousands(gpci_span cell)
{
    size_t run = 0;
    bool parted = false;
    bool grouped = false;
    for (const char *at = cell.begin + (*cell.begin == '-'); at < cell.end; at++) {
        if (gpci_is_digit(*at)) {
            run++;
            continue;
        }
        if (!*at || !strchr(".,'_ \xc2\xa0\xe2\x80\xaf", *at))
            return false;
        grouped |= parted && run == 3;
        parted = true;
        run = 0;
    }
    return grouped || (parted && run == 3);
}

static gpc_status refuse_cell(gpc_reader *reader, const gpci_row *row, uint64_t line)
{
    const gpci_table *table = reader->file.state;
    if (table->column != GPCI_ONLY_COLUMN && table->column >= row->width)
        return GPCI_REFUSE(reader, line, "the row %s has no column %zu", gpci_quote_row(row).text,
                           table->column + 1);
    if (row->cell.begin == row->cell.end)
        return GPCI_REFUSE(reader, line, "the key's cell is empty");
    const char *advice = "";
    if (gpci_is_missing_value(row->cell))
        advice = "; a key cannot be missing or NaN";
    else if (has_thousands(row->cell))
        advice = "; remove the thousands separators";
    else if (line == table->first_line)
        reader->remedy = GPC_REMEDY_SKIP;
    return GPCI_REFUSE(reader, line, "%s is not a number%s", gpci_quote(row->cell).text, advice);
}

/* The mark of 1,234 or 1.234 is a decimal one unless the table gives reason to doubt it: the other
 * mark is in use, or it is a comma with no semicolons or other decimal commas to vouch for it. */
static gpc_status check_mark(gpc_reader *reader, const gpci_number *number, uint64_t line)
{
    gpci_table *table = reader->file.state;
    bool comma = number->mark == ',';
    gpci_mark *ours = &table->marks[comma];
    const gpci_mark *other = &table->marks[!comma];
    ours->proven |= !number->grouped;
    if (!ours->proven &&
        (other->proven || other->assumed_line || (comma && table->separator != ';')))
        return GPCI_REFUSE(reader, line,
                           "%s is ambiguous, as its %s may mark thousands or decimals; remove "
                           "thousands separators, and write decimals with a point",
                           gpci_quote(number->text).text, comma ? "comma" : "point");
    if (other->assumed_line && !other->proven)
        return GPCI_REFUSE(reader, line,
                           "%s has a decimal %s, so the mark on line %" PRIu64
                           " may separate thousands; remove thousands separators",
                           gpci_quote(number->text).text, comma ? "comma" : "point",
                           other->assumed_line);
    if (!ours->proven && !ours->assumed_line)
        ours->assumed_line = line;
    return GPC_OK;
}

gpc_status gpci_table_store(gpc_reader *reader, const gpci_number *number, uint64_t line,
                            gpc_chunk *chunk)
{
    if (number->mark)
        GPCI_TRY(check_mark(reader, number, line));
    return gpci_store_number(reader, number, line, chunk->count++);
}

/* A comment that would pass for a row may be one, whose first cell starts with #. */
static void note_comment(gpc_reader *reader, const gpci_row *row, uint64_t line)
{
    gpci_table *table = reader->file.state;
    gpci_number number;
    if (table->comment_noted || table->column == GPCI_ONLY_COLUMN || table->column == 0 ||
        row->width != table->width || !gpci_number_parse(row->cell, &number))
        return;
    table->comment_noted = true;
    gpci_note(reader, line, "skipped %s as a comment, like any row that starts with #",
              gpci_quote_row(row).text);
}

static bool is_total(const gpci_row *row, char separator)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    if (!gpci_may_be_total(row->text.begin))
        return false;
    gpci_cells cells = gpci_cells_of(row, separator);
    gpci_span label = gpci_cut_cell(&cells);
    for (size_t i = 0; i < GPCI_LENGTH(labels); i++)
        if (gpci_span_equals(label, labels[i]))
            return true;
    return false;
}

static gpc_status read_row(gpc_reader *reader, gpc_chunk *chunk)
{
    gpci_table *table = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    gpci_row row;
    GPCI_TRY(peek_row(reader, &row));
    uint64_t line = lines->number;
    lines->window.begin = row.text.end;
    lines->number += row.lines;
    if (row.comment)
        note_comment(reader, &row, line);
    if (row.comment || row.blank)
        return GPC_OK;
    if (table->column == GPCI_ONLY_COLUMN && row.filled > 1)
        return gpci_refuse_columns(reader, &row, line, NULL);
    if (table->column != GPCI_ONLY_COLUMN && row.used > table->width)
        return GPCI_REFUSE(reader, line,
                           "the row %s has %zu cells, and the table has %zu; quote text that holds "
                           "the separator, and write numbers without one",
                           gpci_quote_row(&row).text, row.used, table->width);
    gpci_number number;
    if (!gpci_number_parse(row.cell, &number))
        return refuse_cell(reader, &row, line);
    if (number.mark == ',' && table->separator == GPCI_NO_SEPARATOR && !row.quoted)
        return gpci_refuse_columns(reader, &row, line, NULL);
    table->total_line = row.filled > 1 && is_total(&row, table->separator) ? line : 0;
    return gpci_table_store(reader, &number, line, chunk);
}

static gpc_status finish(gpc_reader *reader)
{
    const gpci_table *table = reader->file.state;
    const gpci_mark *point = &table->marks[0];
    if (table->separator == ';' && point->assumed_line && !point->proven)
        gpci_note(reader, point->assumed_line,
                  "took the point for a decimal one; if it separates thousands, remove it");
    if (table->total_line)
        return GPCI_REFUSE(
            reader, table->total_line,
            "the last row looks like a total; remove it, or relabel it if it is data");
    if (reader->file.item_count == 0 && reader->options.format != GPC_FORMAT_TEXT)
        return GPCI_REFUSE(reader, 0, "there are no keys");
    return GPC_END;
}

gpc_status gpci_table_next(gpc_reader *reader, gpc_chunk *chunk)
{
    gpc_status status = GPC_OK;
    while (status == GPC_OK && chunk->count < GPCI_CHUNK_ITEMS) {
        GPCI_TRY(gpci_read_plain_rows(reader, chunk));
        if (chunk->count < GPCI_CHUNK_ITEMS)
            status = read_row(reader, chunk);
    }
    GPCI_TRY(reader->context.status);
    chunk->keys = reader->arrays->keys;
    return chunk->count ? GPC_OK : finish(reader);
}
