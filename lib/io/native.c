/* The trace format, as gpucore-trace(5) specifies it. */
#include "io/reader.h"
#include "io/writer.h"

#include <xxhash.h>

static const char magic[8] = {'\x89', 'G', 'P', 'C', '\r', '\n', '\x1a', '\n'};

enum { TRACE_VERSION = 1, MAX_PAYLOAD = 2 << 20, CHECKSUM_BYTES = 8, MIXED_OPS = 0xff };
enum { HEADER = 1, KEYS = 2, PHASE = 3, OPS = 4, END = 5, FIRST_OPTIONAL = 0x80 };
enum { CONTINUES = 1, HAS_VALUES = 2, HAS_LENGTHS = 4, KNOWN_FLAGS = 7 };

typedef struct block_head {
    uint8_t kind;
    uint8_t flags;
    uint8_t op;
    uint8_t zero;
    uint32_t size; /* of the payload, which is then padded to 8 bytes */
} block_head;

/* The origin follows. */
typedef struct trace_header {
    uint32_t version;
    uint32_t type;
    uint64_t count;
} trace_header;

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

static size_t item_bytes(block_head head, gpc_key_type type)
{
    size_t key = gpc_key_bytes(type);
    return key + (head.flags & HAS_VALUES ? key : 0) +
           (head.flags & HAS_LENGTHS ? sizeof(uint32_t) : 0) + (head.op == MIXED_OPS);
}

static bool is_phase_name(const char *name, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        int letter = name[i] | 0x20;
        if (!gpci_is_digit(name[i]) && (letter < 'a' || letter > 'z') &&
            (i == 0 || !name[i] || !strchr("_-.:+", name[i])))
            return false;
    }
    return size > 0 && size <= GPC_MAX_PHASE_NAME;
}

/* Reading. */

typedef struct reading {
    gpc_key_type type;
    uint64_t checksum; /* of the block before */
    uint64_t block_offset;
    uint64_t announced;
    uint64_t item_count; /* of this trace, not of those before it in the file */
    bool in_phase;
    bool in_batch;
} reading;

_Static_assert(sizeof(reading) <= GPCI_STATE_BYTES, "the state must fit");

/* One wrong byte is allowed, so that a damaged trace is not taken for another format. */
static bool detect(const gpc_reader *reader, gpci_span head)
{
    (void)reader;
    size_t size = gpci_min(gpci_span_size(head), sizeof magic);
    size_t wrong = 0;
    for (size_t i = 0; i < size; i++)
        wrong += head.begin[i] != magic[i];
    return wrong <= (size == sizeof magic);
}

static gpc_status damaged(gpc_reader *reader, const char *what)
{
    const reading *state = reader->file.state;
    return GPCI_REFUSE(reader, 0, "the trace is damaged at byte %" PRIu64 ": %s",
                       state->block_offset, what);
}

static gpc_status need(gpc_reader *reader, size_t bytes)
{
    gpci_source *source = reader->file.source;
    GPCI_TRY(gpci_source_need(source, bytes));
    if (gpci_source_buffered(source) >= bytes)
        return GPC_OK;
    return GPCI_REFUSE(reader, 0, "the trace is cut short after %" PRIu64 " bytes",
                       source->offset + gpci_source_buffered(source));
}

static gpc_status read_block(gpc_reader *reader, block_head *head, const char **payload)
{
    reading *state = reader->file.state;
    gpci_source *source = reader->file.source;
    state->block_offset = source->offset;
    GPCI_TRY(need(reader, sizeof *head));
    memcpy(head, gpci_source_peek(source).begin, sizeof *head);
    if (head->size > MAX_PAYLOAD)
        return damaged(reader, "a block is larger than the limit of 2 MiB");
    size_t size = sizeof *head + padded(head->size);
    GPCI_TRY(need(reader, size + CHECKSUM_BYTES));
    const char *block = gpci_source_peek(source).begin;
    state->checksum = XXH3_64bits_withSeed(block, size, state->checksum);
    if (memcmp(block + size, &state->checksum, CHECKSUM_BYTES) != 0)
        return damaged(reader, "a block's checksum is wrong");
    *payload = block + sizeof *head;
    gpci_source_take(source, size + CHECKSUM_BYTES);
    return GPC_OK;
}

static gpc_status read_magic(gpc_reader *reader)
{
    gpci_source *source = reader->file.source;
    GPCI_TRY(gpci_source_need(source, sizeof magic));
    gpci_span head = gpci_source_peek(source);
    if (!detect(reader, head))
        return source->offset ? damaged(reader, "something other than a trace follows its end")
                              : GPCI_REFUSE(reader, 0, "the input is not a trace");
    GPCI_TRY(need(reader, sizeof magic));
    if (memcmp(head.begin, magic, sizeof magic) != 0)
        return damaged(reader, "its magic number is wrong");
    gpci_source_take(source, sizeof magic);
    return GPC_OK;
}

static gpc_status open_trace(gpc_reader *reader)
{
    reading *state = reader->file.state;
    *state = (reading){.block_offset = reader->file.source->offset};
    GPCI_TRY(read_magic(reader));
    block_head head;
    const char *payload = NULL;
    GPCI_TRY(read_block(reader, &head, &payload));
    trace_header header = {0};
    memcpy(&header, payload, gpci_min(head.size, sizeof header));
    if (head.kind == HEADER && header.version > TRACE_VERSION)
        return GPCI_FAIL(&reader->context, GPC_ERR_VERSION, 0,
                         "the trace is of version %" PRIu32 ", and this gpucore reads version %d",
                         header.version, TRACE_VERSION);
    if (head.kind != HEADER || head.size < sizeof header || header.version == 0 ||
        head.size > sizeof header + GPC_MAX_ORIGIN || header.type < GPC_U32 ||
        header.type > GPC_F64)
        return damaged(reader, "its header is malformed");
    size_t origin_size = head.size - sizeof header;
    memcpy(reader->file.origin, payload + sizeof header, origin_size);
    reader->file.origin[origin_size] = '\0';
    state->type = (gpc_key_type)header.type;
    state->announced = header.count;
    gpci_declare_type(reader, state->type);
    return gpci_declare_count(reader, 0, header.count, "keys");
}

static bool ops_are_sound(const gpc_chunk *chunk)
{
    bool sound = true;
    for (uint64_t i = 0; i < (chunk->ops ? chunk->count : 1); i++) {
        unsigned op = chunk->ops ? chunk->ops[i] : chunk->op;
        sound &= op <= GPC_OP_POP && (op != GPC_OP_SCAN || chunk->lengths);
    }
    return sound;
}

static const void *cut_array(const char **payload, bool present, size_t bytes)
{
    const char *array = present ? *payload : NULL;
    *payload += present ? bytes : 0;
    return array;
}

static gpc_status read_items(gpc_reader *reader, block_head head, const char *payload,
                             gpc_chunk *chunk)
{
    reading *state = reader->file.state;
    size_t count = head.size / item_bytes(head, state->type);
    if (count == 0 || count > GPCI_CHUNK_ITEMS || head.size % item_bytes(head, state->type) ||
        head.zero || head.flags > KNOWN_FLAGS || (head.kind == KEYS && (head.flags || head.op)))
        return damaged(reader, "a block is malformed");
    if (head.kind == OPS && !(head.flags & CONTINUES ? state->in_batch : state->in_phase))
        return damaged(reader, "operations lack their phase or the start of their batch");
    size_t key_bytes = count * gpc_key_bytes(state->type);
    chunk->kind = head.kind == OPS ? GPC_CHUNK_OPS : GPC_CHUNK_KEYS;
    chunk->flags = head.flags & CONTINUES ? GPC_CHUNK_CONTINUES : 0;
    chunk->count = count;
    chunk->op = head.op == MIXED_OPS ? GPC_OP_FIND : (gpc_op)head.op;
    chunk->keys = cut_array(&payload, true, key_bytes);
    chunk->values = cut_array(&payload, head.flags & HAS_VALUES, key_bytes);
    chunk->lengths = cut_array(&payload, head.flags & HAS_LENGTHS, count * sizeof(uint32_t));
    chunk->ops = cut_array(&payload, head.op == MIXED_OPS, count);
    if (!ops_are_sound(chunk))
        return damaged(reader, "an operation is unknown, or a scan lacks its length");
    state->in_phase = state->in_batch = head.kind == OPS;
    state->item_count += count;
    return gpci_adopt_keys(reader, chunk, state->type);
}

static gpc_status read_phase(gpc_reader *reader, block_head head, const char *name,
                             gpc_chunk *chunk)
{
    reading *state = reader->file.state;
    if (!is_phase_name(name, head.size))
        return damaged(reader, "a phase's name is malformed");
    memcpy(reader->file.phase, name, head.size);
    reader->file.phase[head.size] = '\0';
    state->in_phase = true;
    state->in_batch = false;
    chunk->kind = GPC_CHUNK_PHASE;
    return GPC_OK;
}

/* Returns GPC_END, or goes on to the trace that follows. */
static gpc_status read_end(gpc_reader *reader, block_head head, const char *payload)
{
    const reading *state = reader->file.state;
    if (head.size != sizeof state->item_count ||
        memcmp(payload, &state->item_count, head.size) != 0 ||
        (state->announced && state->announced != state->item_count))
        return damaged(reader, "it holds another number of keys than it says");
    GPCI_TRY(gpci_source_need(reader->file.source, 1));
    return gpci_source_buffered(reader->file.source) ? open_trace(reader) : GPC_END;
}

static gpc_status next(gpc_reader *reader, gpc_chunk *chunk)
{
    for (;;) {
        block_head head;
        const char *payload = NULL;
        GPCI_TRY(read_block(reader, &head, &payload));
        if (head.kind == KEYS || head.kind == OPS)
            return read_items(reader, head, payload, chunk);
        if (head.kind == PHASE)
            return read_phase(reader, head, payload, chunk);
        if (head.kind == END)
            GPCI_TRY(read_end(reader, head, payload));
        else if (head.kind < FIRST_OPTIONAL)
            return damaged(reader, "a block is of an unknown kind");
    }
}

/* Writing. Items gather until a block is full or its batch ends, so the bytes do not depend on how
 * the caller cut its chunks. */

typedef struct writing {
    uint64_t checksum;
    bool in_batch;
    block_head head; /* of the items gathered; their keys lie in `block` already */
    size_t count;
    uint64_t values[GPCI_CHUNK_ITEMS];
    uint32_t lengths[GPCI_CHUNK_ITEMS];
    uint8_t ops[GPCI_CHUNK_ITEMS];
    char block[sizeof(block_head) + MAX_PAYLOAD + CHECKSUM_BYTES];
} writing;

static char *payload_of(writing *state)
{
    return state->block + sizeof(block_head);
}

static gpc_status write_block(gpc_writer *writer, block_head head)
{
    writing *state = writer->state;
    size_t size = sizeof head + padded(head.size);
    memcpy(state->block, &head, sizeof head);
    memset(payload_of(state) + head.size, 0, padded(head.size) - head.size);
    state->checksum = XXH3_64bits_withSeed(state->block, size, state->checksum);
    memcpy(state->block + size, &state->checksum, CHECKSUM_BYTES);
    return gpci_sink_write(&writer->sink, state->block, size + CHECKSUM_BYTES);
}

static void append(writing *state, block_head *head, const void *data, size_t size)
{
    memcpy(payload_of(state) + head->size, data, size);
    head->size += (uint32_t)size;
}

static gpc_status write_gathered(gpc_writer *writer)
{
    writing *state = writer->state;
    size_t count = state->count;
    if (count == 0)
        return GPC_OK;
    block_head head = state->head;
    head.size = (uint32_t)(count * gpc_key_bytes(writer->options.type));
    if (head.flags & HAS_VALUES)
        append(state, &head, state->values, head.size);
    if (head.kind == OPS) {
        if (memchr(state->ops, GPC_OP_SCAN, count)) {
            head.flags |= HAS_LENGTHS;
            append(state, &head, state->lengths, count * sizeof(uint32_t));
        }
        head.op = memcmp(state->ops, state->ops + 1, count - 1) == 0 ? state->ops[0] : MIXED_OPS;
        if (head.op == MIXED_OPS)
            append(state, &head, state->ops, count);
    }
    state->count = 0;
    state->head.flags |= head.kind == OPS ? CONTINUES : 0;
    return write_block(writer, head);
}

static void gather(writing *state, const gpc_chunk *chunk, size_t bytes, uint64_t first,
                   size_t count)
{
    size_t at = state->count;
    state->count += count;
    memcpy(payload_of(state) + at * bytes, (const char *)chunk->keys + first * bytes,
           count * bytes);
    if (chunk->kind == GPC_CHUNK_KEYS)
        return;
    if (chunk->values)
        memcpy((char *)state->values + at * bytes, (const char *)chunk->values + first * bytes,
               count * bytes);
    if (chunk->ops)
        memcpy(state->ops + at, chunk->ops + first, count);
    else
        memset(state->ops + at, (int)chunk->op, count);
    for (size_t i = 0; i < count; i++)
        state->lengths[at + i] = state->ops[at + i] == GPC_OP_SCAN ? chunk->lengths[first + i] : 0;
}

static gpc_status put_items(gpc_writer *writer, const gpc_chunk *chunk)
{
    writing *state = writer->state;
    block_head head = {.kind = chunk->kind == GPC_CHUNK_OPS ? OPS : KEYS};
    bool continues = state->in_batch && (chunk->flags & GPC_CHUNK_CONTINUES);
    if (head.kind == OPS)
        head.flags = (uint8_t)((continues ? CONTINUES : 0) | (chunk->values ? HAS_VALUES : 0));
    if (head.kind != state->head.kind || (head.kind == OPS && !continues) ||
        ((head.flags ^ state->head.flags) & HAS_VALUES)) {
        GPCI_TRY(write_gathered(writer));
        state->head = head;
    }
    state->in_batch = head.kind == OPS;
    for (uint64_t first = 0; first < chunk->count;) {
        size_t count = gpci_min(chunk->count - first, GPCI_CHUNK_ITEMS - state->count);
        gather(state, chunk, gpc_key_bytes(writer->options.type), first, count);
        first += count;
        if (state->count == GPCI_CHUNK_ITEMS)
            GPCI_TRY(write_gathered(writer));
    }
    return GPC_OK;
}

static gpc_status write_small(gpc_writer *writer, uint8_t kind, const void *payload, size_t size)
{
    GPCI_TRY(write_gathered(writer));
    writing *state = writer->state;
    state->in_batch = false;
    block_head head = {.kind = kind};
    append(state, &head, payload, size);
    return write_block(writer, head);
}

static gpc_status put(gpc_writer *writer, const gpc_chunk *chunk)
{
    if (chunk->kind != GPC_CHUNK_PHASE)
        return put_items(writer, chunk);
    if (!chunk->phase || !is_phase_name(chunk->phase, strlen(chunk->phase)))
        return GPCI_MISUSE(writer,
                           "a phase's name is a letter or digit, then up to %d of those or _-.:+",
                           GPC_MAX_PHASE_NAME - 1);
    return write_small(writer, PHASE, chunk->phase, strlen(chunk->phase));
}

static gpc_status begin(gpc_writer *writer)
{
    writing *state = writer->state = gpci_allocate(&writer->context, sizeof *state);
    if (!state)
        return GPC_ERR_HOST_MEMORY;
    memset(state, 0, offsetof(writing, values));
    GPCI_TRY(gpci_sink_write(&writer->sink, magic, sizeof magic));
    block_head head = {.kind = HEADER};
    trace_header header = {TRACE_VERSION, writer->options.type, writer->options.count};
    append(state, &head, &header, sizeof header);
    append(state, &head, writer->origin, strlen(writer->origin));
    return write_block(writer, head);
}

static gpc_status finish(gpc_writer *writer)
{
    return write_small(writer, END, &writer->item_count, sizeof writer->item_count);
}

const gpci_format gpci_trace_format = {
    .id = GPC_FORMAT_TRACE,
    .name = "trace",
    .detect = detect,
    .open = open_trace,
    .next = next,
    .phases = true,
    .begin = begin,
    .put = put,
    .finish = finish,
};
