/* The graphs of the 9th DIMACS challenge: comments (`c`), a problem line (`p sp NODES ARCS`), which
 * may be missing, and arcs (`a TAIL HEAD WEIGHT`). */
#include "io/reader.h"

typedef struct reading {
    bool has_problem;
} reading;

static bool is_comment(gpci_span word)
{
    return word.begin == word.end || *word.begin == 'c' || *word.begin == '#';
}

static bool detect(const gpc_reader *reader, gpci_span head)
{
    if (reader->options.column)
        return false;
    for (const char *first = head.begin;
         head.begin < head.end && head.begin - first < GPCI_HEAD_BYTES;) {
        gpci_span line = gpci_cut_line(&head);
        gpci_span word = gpci_cut_word(&line);
        if (is_comment(word))
            continue;
        if (gpci_span_equals(word, "p"))
            (void)gpci_cut_word(&line);
        else if (!gpci_span_equals(word, "a"))
            break;
        gpci_number number;
        word = gpci_cut_word(&line);
        if (gpci_number_parse(word, &number) && gpci_number_parse(gpci_cut_word(&line), &number))
            return true;
        break;
    }
    return gpci_name_ends(&reader->context, ".gr");
}

static gpc_status cut_count(gpc_reader *reader, gpci_span *rest, const char *what, uint64_t *count)
{
    uint64_t line = reader->file.lines.number - 1;
    gpci_span word = gpci_cut_word(rest);
    gpci_number number;
    if (gpci_parse_count(word, count))
        return GPC_OK;
    if (word.begin == word.end)
        return GPCI_REFUSE(reader, line, "the %s is missing", what);
    return GPCI_REFUSE(reader, line, "the %s %s is %s", what, gpci_quote(word).text,
                       gpci_number_parse(word, &number) && number.negative
                           ? "negative"
                           : "not a whole number below 2^64");
}

static gpc_status cut_node(gpc_reader *reader, gpci_span *rest, const char *what, uint32_t *node)
{
    const reading *state = reader->file.state;
    uint64_t id = 0;
    GPCI_TRY(cut_count(reader, rest, what, &id));
    uint64_t line = reader->file.lines.number - 1;
    if (id > GPC_MAX_NODE_ID)
        return GPCI_FAIL(&reader->context, GPC_ERR_LIMIT, line,
                         "the %s %" PRIu64 " is past the limit of %" PRIu32, what, id,
                         GPC_MAX_NODE_ID);
    if (state->has_problem && id > reader->file.declared_nodes)
        return GPCI_REFUSE(reader, line,
                           "node %" PRIu64 " is beyond the %" PRIu64 " of the `p` line", id,
                           reader->file.declared_nodes);
    *node = (uint32_t)id;
    return GPC_OK;
}

static gpc_status expect_end(gpc_reader *reader, gpci_span rest)
{
    gpci_span word = gpci_cut_word(&rest);
    if (word.begin == word.end || *word.begin == '#')
        return GPC_OK;
    return GPCI_REFUSE(reader, reader->file.lines.number - 1, "%s is one field too many",
                       gpci_quote(word).text);
}

/* The first word of the next line that is not a comment. */
static gpc_status next_statement(gpci_lines *lines, gpci_span *word, gpci_span *rest)
{
    do {
        GPCI_TRY(gpci_lines_next(lines, rest));
        *word = gpci_cut_word(rest);
    } while (is_comment(*word));
    return GPC_OK;
}

static gpc_status open_dimacs(gpc_reader *reader)
{
    gpci_lines *lines = &reader->file.lines;
    gpci_span word;
    gpci_span rest;
    if (next_statement(lines, &word, &rest) != GPC_OK)
        return reader->context.status ? reader->context.status
                                      : GPCI_REFUSE(reader, 0, "there is no graph");
    if (!gpci_span_equals(word, "p")) {
        lines->window.begin = word.begin;
        lines->number--;
        return GPC_OK;
    }
    word = gpci_cut_word(&rest);
    if (!gpci_span_equals(word, "sp"))
        return GPCI_REFUSE(reader, lines->number - 1,
                           "the problem is %s, not 'sp' (shortest paths)", gpci_quote(word).text);
    uint32_t nodes = 0;
    uint64_t arcs = 0;
    GPCI_TRY(cut_node(reader, &rest, "node count", &nodes));
    GPCI_TRY(cut_count(reader, &rest, "arc count", &arcs));
    GPCI_TRY(expect_end(reader, rest));
    ((reading *)reader->file.state)->has_problem = true;
    reader->file.declared_nodes = nodes;
    return gpci_declare_count(reader, lines->number - 1, arcs, "arcs");
}

static gpc_status read_arc(gpc_reader *reader, gpci_span word, gpci_span rest, size_t index)
{
    gpci_arrays *arrays = reader->arrays;
    if (!gpci_span_equals(word, "a"))
        return GPCI_REFUSE(reader, reader->file.lines.number - 1,
                           "the line starts with %s, where an arc (`a`) or a comment (`c`) is due",
                           gpci_quote(word).text);
    GPCI_TRY(cut_node(reader, &rest, "tail", &arrays->lengths[index]));
    GPCI_TRY(cut_node(reader, &rest, "head", &arrays->heads[index]));
    GPCI_TRY(cut_count(reader, &rest, "weight", &arrays->values[index]));
    return expect_end(reader, rest);
}

/* The usual line, at speed: `a` and three numbers within range, each after one space. */
static bool read_plain_arc(gpc_reader *reader, size_t index)
{
    gpci_lines *lines = &reader->file.lines;
    const char *at = lines->window.begin;
    if (at == lines->window.end || *at != 'a')
        return false;
    at++;
    uint64_t fields[3] = {0};
    for (size_t i = 0; i < GPCI_LENGTH(fields); i++) {
        const char *digits = at + 1;
        at = *at == ' ' ? gpci_scan_digits(digits, &fields[i]) : digits;
        if (at == digits)
            return false;
    }
    bool bounded = ((const reading *)reader->file.state)->has_problem;
    if (!gpci_is_line_end(*at) ||
        gpci_max(fields[0], fields[1]) > (bounded ? reader->file.declared_nodes : GPC_MAX_NODE_ID))
        return false;
    reader->arrays->lengths[index] = (uint32_t)fields[0];
    reader->arrays->heads[index] = (uint32_t)fields[1];
    reader->arrays->values[index] = fields[2];
    lines->window.begin = gpci_after_line_end(at);
    lines->number++;
    return true;
}

static gpc_status next(gpc_reader *reader, gpc_chunk *chunk)
{
    const reading *state = reader->file.state;
    const gpci_file *file = &reader->file;
    gpci_span word;
    gpci_span rest;
    for (; chunk->count < GPCI_CHUNK_ITEMS; chunk->count++) {
        if (read_plain_arc(reader, chunk->count))
            continue;
        if (next_statement(&reader->file.lines, &word, &rest) != GPC_OK)
            break;
        GPCI_TRY(read_arc(reader, word, rest, chunk->count));
    }
    GPCI_TRY(reader->context.status);
    if (chunk->count == 0 && state->has_problem && file->item_count != file->declared_count)
        return GPCI_REFUSE(reader, 0,
                           "the `p` line claims %" PRIu64 " arcs, but there are %" PRIu64,
                           file->declared_count, file->item_count);
    chunk->kind = GPC_CHUNK_ARCS;
    chunk->tails = reader->arrays->lengths;
    chunk->heads = reader->arrays->heads;
    chunk->weights = reader->arrays->values;
    return chunk->count ? GPC_OK : GPC_END;
}

const gpci_format gpci_dimacs_format = {
    .id = GPC_FORMAT_DIMACS,
    .name = "dimacs",
    .text = true,
    .detect = detect,
    .open = open_dimacs,
    .next = next,
};
