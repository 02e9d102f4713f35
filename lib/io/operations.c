#include "io/operations.h"

#include <stdio.h>

gpc_status gpci_only_inserts_follow(gpci_lines *lines, const gpci_dialect *dialect, bool *only)
{
    GPCI_TRY(gpci_lines_extend(lines, GPCI_HEAD_BYTES));
    gpci_span head = lines->window;
    gpc_op op = GPC_OP_INSERT;
    while (op == GPC_OP_INSERT && head.begin < head.end &&
           head.begin - lines->window.begin < GPCI_HEAD_BYTES) {
        gpci_span line = gpci_cut_line(&head);
        if (dialect->border && gpci_span_starts(line, dialect->border))
            break;
        (void)dialect->cut_verb(&line, &op);
    }
    *only = op == GPC_OP_INSERT;
    return GPC_OK;
}

static gpc_status start_phase(gpc_reader *reader, const gpci_dialect *dialect, gpc_chunk *chunk)
{
    gpci_operations *state = reader->file.state;
    bool load = false;
    if (!state->announced)
        GPCI_TRY(gpci_only_inserts_follow(&reader->file.lines, dialect, &load));
    (void)snprintf(reader->file.phase, sizeof reader->file.phase, "%s",
                   state->announced ? state->announced
                   : load           ? "load"
                                    : "run");
    *state = (gpci_operations){
        .in_phase = true, .guessed_load = load, .stray_noted = state->stray_noted};
    chunk->kind = GPC_CHUNK_PHASE;
    return GPC_OK;
}

gpc_status gpci_next_operations(gpc_reader *reader, const gpci_dialect *dialect, gpc_chunk *chunk)
{
    gpci_operations *state = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    gpci_arrays *arrays = reader->arrays;
    gpc_status status = GPC_OK;
    gpci_span line;
    while (chunk->count < GPCI_CHUNK_ITEMS && (state->in_phase || chunk->count == 0) &&
           (status = gpci_lines_next(lines, &line)) == GPC_OK) {
        gpci_span rest = line;
        gpc_op op;
        if (!dialect->cut_verb(&rest, &op)) {
            GPCI_TRY(dialect->read_other_line(reader, line));
            continue;
        }
        state->in_phase &= !state->guessed_load || op == GPC_OP_INSERT;
        if (state->in_phase) {
            arrays->ops[chunk->count] = (uint8_t)op;
            GPCI_TRY(dialect->read_operands(reader, op, rest, chunk->count++));
            continue;
        }
        gpci_lines_put_back(lines, line);
        if (chunk->count == 0)
            return start_phase(reader, dialect, chunk);
    }
    GPCI_TRY(reader->context.status);
    if (chunk->count == 0)
        return reader->file.item_count ? status : GPCI_REFUSE(reader, 0, "%s", dialect->if_none);
    chunk->kind = GPC_CHUNK_OPS;
    chunk->flags = state->in_batch ? GPC_CHUNK_CONTINUES : 0;
    chunk->keys = arrays->keys;
    chunk->ops = arrays->ops;
    chunk->values = state->has_values ? arrays->values : NULL;
    chunk->lengths = memchr(chunk->ops, GPC_OP_SCAN, chunk->count) ? arrays->lengths : NULL;
    state->in_batch = true;
    return GPC_OK;
}
