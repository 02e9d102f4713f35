/* The files of the SOSD benchmark: a 64-bit count, then the keys, all little-endian. Those of
 * lookups, which their names tell, become a phase of finds. */
#include "io/array.h"

/* A count within the limit ends in three zero bytes, which no text does. A greater one is still
 * a count, and a wrong one, under a name that tells the type. */
static bool detect(const gpc_reader *reader, gpci_span head)
{
    uint64_t count;
    if (gpci_span_size(head) < sizeof count)
        return false;
    memcpy(&count, head.begin, sizeof count);
    bool named = gpci_type_in_name(&reader->context) || gpci_name_ends(&reader->context, ".sosd");
    return count <= GPC_MAX_COUNT || (named && memmem(head.begin, sizeof count, "\0", 2));
}

/* From a pipe, the width shows only once more than 4 bytes a key have come. */
static gpc_status type_by_size(gpci_source *source, uint64_t count, gpc_key_type *type)
{
    uint64_t narrow = count * sizeof(uint32_t);
    if (source->size == GPCI_SIZE_UNKNOWN)
        GPCI_TRY(gpci_source_need(source, narrow + 1));
    uint64_t size = source->size == GPCI_SIZE_UNKNOWN ? gpci_source_buffered(source)
                                                      : source->size - source->offset;
    *type = size <= narrow && count > 0 ? GPC_U32 : GPC_U64;
    return GPC_OK;
}

static gpc_status open_sosd(gpc_reader *reader)
{
    gpci_source *source = reader->file.source;
    gpci_array array = {.type = gpci_type_in_name(&reader->context), .remedy = GPC_REMEDY_RAW};
    if (gpci_source_buffered(source) < sizeof array.count)
        return GPCI_REFUSE(reader, 0, "the SOSD header is cut short");
    memcpy(&array.count, gpci_source_peek(source).begin, sizeof array.count);
    gpci_source_take(source, sizeof array.count);
    GPCI_TRY(gpci_declare_count(reader, 0, array.count, "keys"));
    if (array.type == GPC_KEY_NONE)
        array.type = reader->options.type;
    const char *slash = strrchr(reader->context.name, '/');
    if (strstr(slash ? slash : reader->context.name, "lookups")) {
        GPCI_TRY(gpci_source_need(source, array.count * sizeof(uint64_t) + 1));
        if (gpci_source_buffered(source) > array.count * sizeof(uint64_t))
            return gpci_array_open(reader, (gpci_array){array.type ? array.type : GPC_U64,
                                                        GPCI_LOOKUP_BYTES, .count = array.count});
    }
    if (array.type == GPC_KEY_NONE)
        GPCI_TRY(type_by_size(source, array.count, &array.type));
    array.element_bytes = gpc_key_bytes(array.type);
    return gpci_array_open(reader, array);
}

static gpc_status next(gpc_reader *reader, gpc_chunk *chunk)
{
    gpci_file *file = &reader->file;
    if (((const gpci_array *)file->state)->element_bytes != GPCI_LOOKUP_BYTES)
        return gpci_array_next(reader, chunk);
    if (!file->phase[0]) {
        memcpy(file->phase, "lookups", sizeof "lookups");
        chunk->kind = GPC_CHUNK_PHASE;
        return GPC_OK;
    }
    chunk->kind = GPC_CHUNK_OPS;
    chunk->op = GPC_OP_FIND;
    chunk->flags = file->item_count ? GPC_CHUNK_CONTINUES : 0;
    return gpci_array_next(reader, chunk);
}

static size_t header(gpc_key_type type, uint64_t count, char bytes[GPCI_MAX_ARRAY_HEADER])
{
    (void)type;
    memcpy(bytes, &count, sizeof count);
    return sizeof count;
}

const gpci_format gpci_sosd_format = {
    .id = GPC_FORMAT_SOSD,
    .name = "sosd",
    .detect = detect,
    .open = open_sosd,
    .next = next,
    .header = header,
    .begin = gpci_array_check_name,
    .put = gpci_array_put,
};
