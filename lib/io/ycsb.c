/* What YCSB's `basic` binding prints: a banner of properties, a line for each operation, such as
 * `READ usertable user42 [ <all fields>]`, and a summary. Each thread prints the banner. YCSB-C has
 * only a line for each thread, of the load and then of the run. */
#include "io/operations.h"

static const char banner[] = "***************** properties";
static const char new_thread[] = "A new thread begins working";
static const gpci_dialect dialect;

static const struct {
    const char *word;
    gpc_op op;
} verbs[] = {
    {"READ", GPC_OP_FIND}, {"UPDATE", GPC_OP_PUT},   {"INSERT", GPC_OP_INSERT},
    {"SCAN", GPC_OP_SCAN}, {"DELETE", GPC_OP_ERASE},
};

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

static gpc_status read_operation(gpc_reader *reader, gpc_op op, gpci_span rest, size_t index)
{
    gpci_operations *state = reader->file.state;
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
    reader->arrays->lengths[index] = (uint32_t)length;
    return gpci_store_number(reader, &number, line, index);
}

static gpc_status read_other_line(gpc_reader *reader, gpci_span line)
{
    gpci_operations *state = reader->file.state;
    uint64_t number = reader->file.lines.number - 1;
    gpci_span rest = line;
    gpci_span verb = gpci_cut_word(&rest);
    gpci_span key;
    bool loads = true;
    if (gpci_span_starts(line, "[OVERALL]"))
        state->in_phase = false;
    else if (gpci_span_starts(line, new_thread)) {
        GPCI_TRY(gpci_only_inserts_follow(&reader->file.lines, &dialect, &loads));
        state->in_phase &= loads || !state->guessed_load;
    } else if (gpci_span_starts(line, "\"dotransactions\"=")) {
        const char *name = gpci_span_equals(line, "\"dotransactions\"=\"false\"") ? "load" : "run";
        state->in_phase &= strcmp(name, reader->file.phase) == 0;
        state->announced = state->in_phase ? NULL : name;
    } else if (line.begin == line.end || strchr("#[*\"", *line.begin))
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

static const gpci_dialect dialect = {
    cut_verb, read_operation, read_other_line, new_thread,
    "there are no YCSB operations; the binding must be `basic`, with basicdb.verbose=true"};

static gpc_status next(gpc_reader *reader, gpc_chunk *chunk)
{
    return gpci_next_operations(reader, &dialect, chunk);
}

const gpci_format gpci_ycsb_format = {
    .id = GPC_FORMAT_YCSB,
    .name = "ycsb",
    .text = true,
    .detect = detect,
    .open = open_ycsb,
    .next = next,
};
