/* Edge lists, `TAIL HEAD [WEIGHT]`, as SNAP, GAP, LDBC and KONECT write them. */
#include "io/arcs.h"
#include "io/cells.h"

static bool starts_konect(gpci_span line, const char *kind)
{
    return gpci_span_equals(gpci_cut_word(&line), "%") &&
           gpci_span_equals(gpci_cut_word(&line), kind);
}

bool gpci_is_konect_banner(gpci_span line)
{
    return starts_konect(line, "sym") || starts_konect(line, "asym") || starts_konect(line, "bip");
}

/* By its name or its comments, if its first line has two fields or more. */
static bool detect(const gpc_reader *reader, gpci_span head)
{
    static const char *const suffixes[] = {".el", ".wel", ".e", ".edges", ".edgelist"};
    bool certain = false;
    for (size_t i = 0; i < GPCI_LENGTH(suffixes); i++)
        certain |= gpci_name_has_suffix(&reader->context, suffixes[i]);
    for (const char *first = head.begin; !reader->options.column && head.begin < head.end &&
                                         head.begin - first < GPCI_HEAD_BYTES;) {
        gpci_span line = gpci_cut_line(&head);
        if (!gpci_is_list_comment(line)) {
            (void)gpci_cut_field(&line);
            return certain && !gpci_is_list_comment(gpci_trim(line));
        }
        certain |= gpci_is_konect_banner(line) || gpci_span_starts(line, "# Nodes:") ||
                   gpci_span_starts(line, "# FromNodeId");
    }
    return false;
}

static gpc_status open_edges(gpc_reader *reader)
{
    gpci_graph *graph = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    gpci_span line;
    do {
        if (gpci_lines_next(lines, &line) != GPC_OK)
            return GPCI_REFUSE(reader, 0, "there is no graph");
        if (starts_konect(line, "bip"))
            return GPCI_REFUSE(reader, lines->number - 1,
                               "the graph is bipartite, so its two columns number different nodes");
        graph->has_extras |= gpci_is_konect_banner(line);
        graph->symmetric |=
            starts_konect(line, "sym") || gpci_span_starts(line, "# Undirected graph");
    } while (gpci_is_list_comment(line));
    gpci_span rest = line;
    const gpci_span tail = gpci_cut_field(&rest);
    if (gpci_looks_numeric(tail) || gpci_looks_numeric(gpci_cut_field(&rest)))
        gpci_lines_put_back(lines, line);
    else
        gpci_note(reader, lines->number - 1, "skipped the header %s", gpci_quote(line).text);
    return GPC_OK;
}

const gpci_format gpci_edges_format = {
    .id = GPC_FORMAT_EDGES,
    .name = "edges",
    .text = true,
    .graph = true,
    .detect = detect,
    .open = open_edges,
    .next = gpci_next_of_list,
};
