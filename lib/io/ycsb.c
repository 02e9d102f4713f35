/* What YCSB's `basic` binding prints: a banner of properties, a line for each operation, such as
 * `READ usertable user42 [ <all fields>]`, and a summary. Each run is a phase of one batch. */
#include "io/reader.h"

#include <stdio.h>

static const char banner[] = "***************** properties";

static const struct {
    const char *word;
    gpc_op op;
} verbs[] = {
    {"READ", GPC_OP_FIND}, {"UPDATE", GPC_OP_PUT},   {"INSERT", GPC_OP_INSERT},
    {"SCAN", GPC_OP_SCAN}, {"DELETE", GPC_OP_ERASE},
};

typedef struct reading {
    const char *announced; /* the phase's name by the banner, or NULL */
    bool in_phase;         /* false again once a banner or a summary shows that the run is over */
    bool in_batch;
    bool had_fields; /* so an operation without them has been cut */
    bool stray_noted;
} reading;

_Static_assert(sizeof(reading) <= GPCI_STATE_BYTES, "the state must fit");

/* Cuts the verb from a line that starts with one. */
static bool cut_verb(gpci_span *line, gpc_op *op)
{
    gpci_span rest = *line;
    gpci_span word = gpci_cut_word(&rest);
    for (size_t i = 0; i < GPCI_LENGTH(verbs); i++) {
        if (gpci_span_size(word) == strlen(verbs[i].word) &&
            memcmp(word.begin, verbs[i].word, gpci_span_size(word)) == 0) {
            *op = verbs[i].op;
            *line = rest;
            return true;
        }
    }
    return false;
}

/* Cuts the table's name and the key from what follows a verb; returns what is after `user`. */
static bool cut_key(gpci_span *rest, gpci_span *key)
{
    (void)gpci_cut_word(rest);
    *key = gpci_cut_word(rest);
    bool prefixed = gpci_span_starts(*key, "user");
    key->begin += prefixed ? strlen("user") : 0;
    return prefixed;
}

static bool detect(const gpc_reader *reader, gpci_span head)
{
    for (const char *first = head.begin; !reader->options.column && head.begin < head.end &&
                                         head.begin - first < GPCI_HEAD_BYTES;) {
        gpci_span line = gpci_cut_line(&head);
        gpci_span key;
        gpc_op op;
        if (gpci_span_starts(line, banner) || (cut_verb(&line, &op) && cut_key(&line, &key)))
            return true;
    }
    return false;
}

static gpc_status open_ycsb(gpc_reader *reader)
{
    gpci_declare_type(reader, GPC_U64);
    return GPC_OK;
}

/* Without a banner, a run that starts with nothing but inserts is a load. */
static gpc_status guess_phase(gpci_lines *lines, const char **name)
{
    GPCI_TRY(gpci_lines_extend(lines, GPCI_HEAD_BYTES));
    gpci_span head = lines->window;
    gpc_op op = GPC_OP_INSERT;
    while (op == GPC_OP_INSERT && head.begin < head.end &&
           head.begin - lines->window.begin < GPCI_HEAD_BYTES) {
        gpci_span line = gpci_cut_line(&head);
        (void)cut_verb(&line, &op);
    }
    *name = op == GPC_OP_INSERT ? "load" : "run";
    return GPC_OK;
}

static gpc_status start_phase(gpc_reader *reader, gpc_chunk *chunk)
{
    reading *state = reader->file.state;
    const char *name = state->announced;
    if (!name)
        GPCI_TRY(guess_phase(&reader->file.lines, &name));
    (void)snprintf(reader->file.phase, sizeof reader->file.phase, "%s", name);
    *state = (reading){.in_phase = true, .stray_noted = state->stray_noted};
    chunk->kind = GPC_CHUNK_PHASE;
    return GPC_OK;
}

static gpc_status read_operation(gpc_reader *reader, gpc_op op, gpci_span rest, size_t index)
{
    reading *state = reader->file.state;
    uint64_t line = reader->file.lines.number - 1;
    gpci_span key;
    gpci_number number;
    if (!cut_key(&rest, &key) || !gpci_number_parse(key, &number) || number.mark ||
        number.scientific || number.infinite)
        return GPCI_REFUSE(reader, line, "the key %s is not `user` and a whole number",
                           gpci_quote(key).text);
    uint64_t length = 0;
    gpci_span word = op == GPC_OP_SCAN ? gpci_cut_word(&rest) : rest;
    if (op == GPC_OP_SCAN && (!gpci_parse_count(word, &length) || length > UINT32_MAX))
        return GPCI_REFUSE(reader, line, "%s is not the length of a scan", gpci_quote(word).text);
    if (rest.begin == rest.end && state->had_fields && op != GPC_OP_ERASE)
        return GPCI_REFUSE(reader, line, "the operation is cut short");
    state->had_fields |= rest.begin != rest.end;
    reader->arrays->ops[index] = (uint8_t)op;
    reader->arrays->lengths[index] = (uint32_t)length;
    return gpci_store_number(reader, &number, line, index);
}

static gpc_status read_other_line(gpc_reader *reader, gpci_span line)
{
    reading *state = reader->file.state;
    uint64_t number = reader->file.lines.number - 1;
    gpci_span rest = line;
    gpci_span verb = gpci_cut_word(&rest);
    gpci_span key;
    if (gpci_span_starts(line, banner) || gpci_span_starts(line, "[OVERALL]"))
        state->in_phase = false;
    else if (gpci_span_starts(line, "\"dotransactions\"="))
        state->announced = gpci_span_equals(line, "\"dotransactions\"=\"false\"") ? "load" : "run";
    else if (line.begin == line.end || *line.begin == '#' || *line.begin == '[')
        return GPC_OK;
    else if (cut_key(&rest, &key) && key.begin < key.end && gpci_is_digit(*key.begin))
        return GPCI_REFUSE(reader, number, "%s is not READ, UPDATE, INSERT, SCAN or DELETE",
                           gpci_quote(verb).text);
    else if (state->in_phase && !state->stray_noted) {
        state->stray_noted = true;
        gpci_note(reader, number, "skipped %s, and any later lines that are not operations",
                  gpci_quote(line).text);
    }
    return GPC_OK;
}

static gpc_status next(gpc_reader *reader, gpc_chunk *chunk)
{
    reading *state = reader->file.state;
    gpci_lines *lines = &reader->file.lines;
    gpc_status status = GPC_OK;
    gpci_span line;
    while (chunk->count < GPCI_CHUNK_ITEMS && (state->in_phase || chunk->count == 0) &&
           (status = gpci_lines_next(lines, &line)) == GPC_OK) {
        gpci_span rest = line;
        gpc_op op;
        if (!cut_verb(&rest, &op)) {
            GPCI_TRY(read_other_line(reader, line));
        } else if (state->in_phase) {
            GPCI_TRY(read_operation(reader, op, rest, chunk->count++));
        } else {
            lines->window.begin = line.begin;
            lines->number--;
            return start_phase(reader, chunk);
        }
    }
    GPCI_TRY(reader->context.status);
    if (chunk->count == 0 && reader->file.item_count == 0)
        return GPCI_REFUSE(reader, 0,
                           "there are no YCSB operations; the binding must be `basic`, "
                           "with basicdb.verbose=true");
    if (chunk->count == 0)
        return status;
    chunk->kind = GPC_CHUNK_OPS;
    chunk->flags = state->in_batch ? GPC_CHUNK_CONTINUES : 0;
    chunk->keys = reader->arrays->keys;
    chunk->ops = reader->arrays->ops;
    chunk->lengths = memchr(chunk->ops, GPC_OP_SCAN, chunk->count) ? reader->arrays->lengths : NULL;
    state->in_batch = true;
    return GPC_OK;
}

const gpci_format gpci_ycsb_format = {
    .id = GPC_FORMAT_YCSB,
    .name = "ycsb",
    .text = true,
    .detect = detect,
    .open = open_ycsb,
    .next = next,
};
