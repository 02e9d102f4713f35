/* The usual rows, at speed. Each loop stops before the first row that has anything unusual about
 * it, and leaves that row, with every judgement and message, to table.c. */
#include "io/table.h"

/* Lines that are just an integer of the type. */
static void read_integers(gpc_reader *reader, gpc_chunk *chunk)
{
    gpci_lines *lines = &reader->file.lines;
    gpci_typing typing = reader->typing;
    size_t bytes = gpc_key_bytes(typing.type);
    uint64_t max = gpci_integer_max(typing.type);
    bool is_signed = gpci_is_signed(typing.type);
    const char *at = lines->window.begin;
    uint64_t count = chunk->count;
    while (at < lines->window.end && count < GPCI_CHUNK_ITEMS) {
        bool negative = is_signed && *at == '-';
        uint64_t magnitude = 0;
        const char *end = gpci_scan_digits(at + negative, &magnitude);
        if (end == at + negative || !gpci_is_line_end(*end) || magnitude > max)
            break;
        gpci_typing_observe(&typing, magnitude, negative);
        gpci_set_word(reader->arrays->keys, bytes, count++, negative ? 0 - magnitude : magnitude);
        at = gpci_after_line_end(end);
    }
    reader->typing = typing;
    lines->window.begin = at;
    lines->number += count - chunk->count;
    chunk->count = count;
}

/* Lines that are just a real with a fraction, once the table has left no doubt about its decimal
 * mark. */
static void read_fractions(gpc_reader *reader, gpc_chunk *chunk)
{
    const gpci_table *table = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    const gpc_key_type type = reader->typing.type;
    const size_t bytes = gpc_key_bytes(type);
    const bool must_agree = !reader->file.rounding_noted;
    const char *at = lines->window.begin;
    uint64_t count = chunk->count;
    if (!table->marks[0].proven || table->marks[1].assumed_line)
        return;
    while (at < lines->window.end && count < GPCI_CHUNK_ITEMS) {
        double real = 0;
        const char *end =
            gpci_scan_fraction((gpci_span){at, lines->window.end}, type, must_agree, &real);
        if (!end || !gpci_is_line_end(*end))
            break;
        gpci_set_word(reader->arrays->keys, bytes, count++, gpci_real_bits(type, real));
        at = gpci_after_line_end(end);
    }
    lines->window.begin = at;
    lines->number += count - chunk->count;
    chunk->count = count;
}

/* Marks the bytes that equal `byte` by their top bits; only the lowest mark is sure. */
static uint64_t marks_of(uint64_t word, char byte)
{
    word ^= (unsigned char)byte * GPCI_EACH_BYTE;
    return (word - GPCI_EACH_BYTE) & ~word & 0x80 * GPCI_EACH_BYTE;
}

/* The first `stop` or line end. */
static const char *find(const char *at, char stop)
{
    for (;; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t marks = marks_of(word, stop) | marks_of(word, '\n') | marks_of(word, '\r');
        if (marks)
            return at + __builtin_ctzll(marks) / 8;
    }
}

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* These return what follows a cell, which should be a separator or a line end, or else NULL. */

static const char *pass_text(const char *at, char separator)
{
    at = skip_spaces(at);
    if (*at == '\t' && separator != '\t')
        return NULL;
    if (*at != '"')
        return find(at, separator);
    at = find(at + 1, '"');
    return *at == '"' ? at + 1 : NULL;
}

static const char *pass_number(const char *at, char separator, gpci_number *number)
{
    at = skip_spaces(at);
    bool quoted = *at == '"';
    at = gpci_number_scan(at + quoted, separator == ';', number);
    return at && (!quoted || *at == '"') ? skip_spaces(at + quoted) : NULL;
}

/* The end of a row's line, or NULL. */
static const char *pass_row(const char *at, const gpci_table *table, gpci_number *number)
{
    bool only = table->column == GPCI_ONLY_COLUMN;
    size_t column = only ? 0 : table->column;
    size_t width = only || table->separator == GPCI_BLANKS ? 1 : table->width;
    if (column > 0 && (*skip_spaces(at) == '#' || *skip_spaces(at) == '`' || gpci_may_be_total(at)))
        return NULL;
    for (size_t cell = 0; cell < width; cell++, at++) {
        at = cell == column ? pass_number(at, table->separator, number)
                            : pass_text(at, table->separator);
        if (at && gpci_is_line_end(*at))
            return cell + 1 == width && cell >= column ? at : NULL;
        if (!at || *at != table->separator)
            break;
    }
    return NULL;
}

gpc_status gpci_read_plain_rows(gpc_reader *reader, gpc_chunk *chunk)
{
    gpci_table *table = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    const bool leads = table->column == GPCI_ONLY_COLUMN || table->column == 0;
    if (reader->options.keys != GPC_KEYS_NUMBER || table->has_times)
        return GPC_OK;
    if (leads && !gpci_is_real(reader->typing.type))
        read_integers(reader, chunk);
    while (lines->window.begin < lines->window.end && chunk->count < GPCI_CHUNK_ITEMS) {
        gpci_number number;
        const char *end = pass_row(lines->window.begin, table, &number);
        if (!end || end - lines->window.begin > GPCI_MAX_LINE)
            break;
        lines->window.begin = gpci_after_line_end(end);
        table->total_line = 0;
        GPCI_TRY(gpci_table_store(reader, &number, lines->number++, chunk));
        if (leads && number.text.end == end && gpci_is_real(reader->typing.type))
            read_fractions(reader, chunk);
    }
    return GPC_OK;
}
