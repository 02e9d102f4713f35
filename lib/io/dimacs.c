/* The graphs of the 9th DIMACS challenge: comments (`c`), a problem line (`p sp NODES ARCS`), which
 * may be missing, and arcs (`a TAIL HEAD WEIGHT`). */
#include "io/arcs.h"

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
        gpci_lines_put_back(lines, word);
        return GPC_OK;
    }
    word = gpci_cut_word(&rest);
    if (!gpci_span_equals(word, "sp"))
        return GPCI_REFUSE(reader, lines->number - 1,
                           "the problem is %s, not 'sp' (shortest paths)", gpci_quote(word).text);
    uint32_t nodes = 0;
    uint64_t arcs = 0;
    GPCI_TRY(gpci_cut_node(reader, &rest, "node count", &nodes));
    GPCI_TRY(gpci_cut_count(reader, &rest, "arc count", &arcs));
    GPCI_TRY(gpci_expect_end(reader, rest));
    *(gpci_graph *)reader->file.state = (gpci_graph){"`p` line", .claimed = arcs};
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
    GPCI_TRY(gpci_cut_node(reader, &rest, "tail", &arrays->lengths[index]));
    GPCI_TRY(gpci_cut_node(reader, &rest, "head", &arrays->heads[index]));
    GPCI_TRY(gpci_cut_count(reader, &rest, "weight", &arrays->values[index]));
    return gpci_expect_end(reader, rest);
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
    bool bounded = ((const gpci_graph *)reader->file.state)->header;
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
    gpci_span word;
    gpci_span rest;
    for (; chunk->count < GPCI_CHUNK_ITEMS; chunk->count++) {
        if (read_plain_arc(reader, chunk->count))
            continue;
        if (next_statement(&reader->file.lines, &word, &rest) != GPC_OK)
            break;
        GPCI_TRY(read_arc(reader, word, rest, chunk->count));
    }
    ((gpci_graph *)reader->file.state)->entries += chunk->count;
    return gpci_deliver_arcs(reader, chunk);
}

const gpci_format gpci_dimacs_format = {
    .id = GPC_FORMAT_DIMACS,
    .name = "dimacs",
    .text = true,
    .graph = true,
    .detect = detect,
    .open = open_dimacs,
    .next = next,
};
