/* What the formats of graphs share: the fields of an arc, and a list with an arc on each line. */
#ifndef GPCI_IO_ARCS_H
#define GPCI_IO_ARCS_H

#include "io/reader.h"

/* The state of every such format. */
typedef struct gpci_graph {
    const char *header; /* that claims the nodes and the entries, as messages name it; or NULL */
    uint64_t claimed;   /* entries */
    uint64_t entries;   /* so far */
    unsigned least_id;
    bool symmetric;  /* an entry is an arc each way */
    unsigned fields; /* on a line of a list: 2, 3 with a weight, or 0 until the first shows it */
    bool has_extras; /* other fields may follow the weight */
} gpci_graph;

/* These take the next field of the latest line. */
gpc_status gpci_cut_count(gpc_reader *reader, gpci_span *rest, const char *what, uint64_t *count);
gpc_status gpci_cut_node(gpc_reader *reader, gpci_span *rest, const char *what, uint32_t *node);
gpc_status gpci_expect_end(gpc_reader *reader, gpci_span rest);

/* Completes a chunk of arcs, or with none ends the graph. */
gpc_status gpci_deliver_arcs(gpc_reader *reader, gpc_chunk *chunk);

/* A list's comments start with # or %. */
static inline bool gpci_is_list_comment(gpci_span line)
{
    return line.begin == line.end || *line.begin == '#' || *line.begin == '%';
}

gpc_status gpci_next_of_list(gpc_reader *reader, gpc_chunk *chunk);

/* Whether the line opens a file of Matrix Market; of KONECT. */
bool gpci_is_mtx_banner(gpci_span line);
bool gpci_is_konect_banner(gpci_span line);
/* Passes the lines above the arcs of either, for reading them as a table. */
gpc_status gpci_skip_graph_header(gpci_lines *lines);

#endif
