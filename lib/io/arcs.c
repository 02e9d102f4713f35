#include "io/arcs.h"

gpc_status gpci_cut_count(gpc_reader *reader, gpci_span *rest, const char *what, uint64_t *count)
{
    const uint64_t line = reader->file.lines.number - 1;
    const gpci_span word = gpci_cut_field(rest);
    gpci_number number;
    if (word.begin == word.end)
        return GPCI_REFUSE(reader, line, "the %s is missing", what);
    if (gpci_scan_digits(word.begin, count) == word.end || gpci_parse_count(word, count))
        return GPC_OK;
    const bool parsed = gpci_number_parse(word, &number);
    return GPCI_REFUSE(reader, line, "the %s %s is %s%s", what, gpci_quote(word).text,
                       parsed && number.negative ? "negative" : "not a whole number below 2^64",
                       parsed && number.fraction && strcmp(what, "weight") == 0
                           ? "; real weights are not read, so scale them to whole ones"
                           : "");
}

gpc_status gpci_cut_node(gpc_reader *reader, gpci_span *rest, const char *what, uint32_t *node)
{
    const gpci_graph *graph = reader->file.state;
    uint64_t id = 0;
    GPCI_TRY(gpci_cut_count(reader, rest, what, &id));
    uint64_t line = reader->file.lines.number - 1;
    if (id > GPC_MAX_NODE_ID)
        return GPCI_FAIL(&reader->context, GPC_ERR_LIMIT, line,
                         "the %s %" PRIu64 " is past the limit of %" PRIu32, what, id,
                         GPC_MAX_NODE_ID);
    if (id < graph->least_id)
        return GPCI_REFUSE(reader, line, "the %s is 0, but this format counts from 1", what);
    if (graph->header && id > reader->file.declared_nodes)
        return GPCI_REFUSE(reader, line, "node %" PRIu64 " is beyond the %" PRIu64 " of the %s", id,
                           reader->file.declared_nodes, graph->header);
    *node = (uint32_t)id;
    return GPC_OK;
}

gpc_status gpci_expect_end(gpc_reader *reader, gpci_span rest)
{
    const gpci_span word = gpci_cut_field(&rest);
    if (word.begin == word.end || *word.begin == '#')
        return GPC_OK;
    return GPCI_REFUSE(reader, reader->file.lines.number - 1, "%s is one field too many",
                       gpci_quote(word).text);
}

gpc_status gpci_deliver_arcs(gpc_reader *reader, gpc_chunk *chunk)
{
    const gpci_graph *graph = reader->file.state;
    GPCI_TRY(reader->context.status);
    if (chunk->count == 0 && graph->header && graph->entries != graph->claimed)
        return GPCI_REFUSE(reader, 0, "the %s claims %" PRIu64 " arcs, but there are %" PRIu64,
                           graph->header, graph->claimed, graph->entries);
    chunk->kind = GPC_CHUNK_ARCS;
    chunk->tails = reader->arrays->lengths;
    chunk->heads = reader->arrays->heads;
    chunk->weights = reader->arrays->values;
    return chunk->count ? GPC_OK : GPC_END;
}

static gpc_status read_entry(gpc_reader *reader, gpci_span rest, gpc_chunk *chunk)
{
    gpci_graph *graph = reader->file.state;
    gpci_arrays *arrays = reader->arrays;
    uint32_t ends[2] = {0, 0};
    uint64_t weight = 1;
    GPCI_TRY(gpci_cut_node(reader, &rest, "tail", &ends[0]));
    GPCI_TRY(gpci_cut_node(reader, &rest, "head", &ends[1]));
    if (graph->fields == 0)
        graph->fields = gpci_is_list_comment(gpci_trim(rest)) ? 2 : 3;
    if (graph->fields == 3)
        GPCI_TRY(gpci_cut_count(reader, &rest, "weight", &weight));
    if (!graph->has_extras || graph->fields == 2)
        GPCI_TRY(gpci_expect_end(reader, rest));
    graph->entries++;
    for (int way = 0; way <= (graph->symmetric && ends[0] != ends[1]); way++, chunk->count++) {
        arrays->lengths[chunk->count] = ends[way];
        arrays->heads[chunk->count] = ends[!way];
        arrays->values[chunk->count] = weight;
    }
    return GPC_OK;
}

gpc_status gpci_next_of_list(gpc_reader *reader, gpc_chunk *chunk)
{
    gpci_span line;
    while (chunk->count + 1 < GPCI_CHUNK_ITEMS &&
           gpci_lines_next(&reader->file.lines, &line) == GPC_OK)
        if (!gpci_is_list_comment(line))
            GPCI_TRY(read_entry(reader, line, chunk));
    return gpci_deliver_arcs(reader, chunk);
}

gpc_status gpci_skip_graph_header(gpci_lines *lines)
{
    gpci_span line = lines->window;
    if (line.begin == line.end)
        return GPC_OK;
    line = gpci_cut_line(&line);
    const bool has_size_line = gpci_is_mtx_banner(line);
    if (!has_size_line && !gpci_is_konect_banner(line))
        return GPC_OK;
    gpc_status status = GPC_OK;
    while (status == GPC_OK && gpci_is_list_comment(line))
        status = gpci_lines_next(lines, &line);
    if (status == GPC_OK && !has_size_line)
        gpci_lines_put_back(lines, line);
    return status == GPC_END ? GPC_OK : status;
}
