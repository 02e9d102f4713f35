#include "io/array.h"

_Static_assert(sizeof(gpci_array) <= GPCI_STATE_BYTES, "the state must fit");

gpc_key_type gpci_type_in_name(const gpci_context *context)
{
    static const char *const words[] = {
        [GPC_U32] = "uint32", [GPC_I32] = "int32", [GPC_F32] = "float32",
        [GPC_U64] = "uint64", [GPC_I64] = "int64", [GPC_F64] = "float64",
    };
    const char *slash = strrchr(context->name, '/');
    gpc_key_type found = GPC_KEY_NONE;
    for (const char *at = slash ? slash + 1 : context->name; *at; at += strspn(at, "_-. ")) {
        gpci_span word = {at, at + strcspn(at, "_-. ")};
        for (gpc_key_type type = GPC_U32; type <= GPC_F64; type++)
            if (gpci_span_equals(word, words[type]))
                found = type;
        at = word.end;
    }
    return found;
}

gpc_status gpci_array_check_name(gpc_writer *writer)
{
    gpc_key_type named = gpci_type_in_name(&writer->context);
    if (named == GPC_KEY_NONE || named == writer->options.type)
        return GPC_OK;
    return GPCI_MISUSE(writer, "the keys are %s, but by this name they would be read as %s",
                       gpc_key_type_name(writer->options.type), gpc_key_type_name(named));
}

/* `size` counts the bytes of keys that were found, and `more` says that others may follow. */
static gpc_status refuse_size(gpc_reader *reader, uint64_t size, bool more)
{
    const gpci_array *array = reader->file.state;
    if (array->count == GPCI_SIZE_UNKNOWN)
        return GPCI_REFUSE(reader, 0, "%" PRIu64 " bytes are not a whole number of %s keys", size,
                           gpc_key_type_name(array->type));
    return GPCI_REFUSE_WITH(array->remedy, reader, 0,
                            "the header claims %" PRIu64 " keys of %zu bytes, but %s%" PRIu64
                            " bytes follow it",
                            array->count, array->element_bytes, more ? "more than " : "", size);
}

gpc_status gpci_array_open(gpc_reader *reader, gpci_array array)
{
    *(gpci_array *)reader->file.state = array;
    gpci_declare_type(reader, array.type);
    bool counted = array.count != GPCI_SIZE_UNKNOWN;
    if (counted)
        GPCI_TRY(gpci_declare_count(reader, 0, array.count, "keys"));
    const gpci_source *source = reader->file.source;
    if (!source->ended && source->size == GPCI_SIZE_UNKNOWN)
        return GPC_OK;
    uint64_t size = source->ended ? gpci_source_buffered(source) : source->size - source->offset;
    if (counted ? size != array.count * array.element_bytes : size % array.element_bytes)
        return refuse_size(reader, size, false);
    return gpci_declare_count(reader, 0, size / array.element_bytes, "keys");
}

static void swap_bytes(void *keys, size_t bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpci_set_word(keys, bytes, i,
                      __builtin_bswap64(gpci_word_at(keys, bytes, i)) >> (64 - 8 * bytes));
}

static void extend_small_integers(void *keys, const char *from, const gpci_array *array,
                                  size_t count)
{
    size_t bytes = array->element_bytes;
    uint32_t sign = gpci_is_signed(array->type) ? UINT32_C(1) << (8 * bytes - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned char *at = (const unsigned char *)from + i * bytes;
        uint32_t key = at[0];
        if (bytes == 2)
            key = array->big_endian ? key << 8 | at[1] : key | (uint32_t)at[1] << 8;
        ((uint32_t *)keys)[i] = (key ^ sign) - sign;
    }
}

gpc_status gpci_array_next(gpc_reader *reader, gpc_chunk *chunk)
{
    const gpci_array *array = reader->file.state;
    gpci_source *source = reader->file.source;
    size_t bytes = array->element_bytes;
    uint64_t done = reader->file.item_count;
    uint64_t wanted = gpci_min(array->count - done, GPCI_CHUNK_ITEMS);
    GPCI_TRY(gpci_source_need(source, wanted ? bytes : 1));
    size_t buffered = gpci_source_buffered(source);
    size_t count = gpci_min(wanted, buffered / bytes);
    if (count == 0) {
        if (buffered == 0 && (wanted == 0 || array->count == GPCI_SIZE_UNKNOWN))
            return GPC_END;
        return refuse_size(reader, done * bytes + (wanted ? buffered : 0), wanted == 0);
    }

    void *keys = reader->arrays->declared;
    if (bytes < gpc_key_bytes(array->type)) {
        extend_small_integers(keys, gpci_source_peek(source).begin, array, count);
    } else {
        memcpy(keys, gpci_source_peek(source).begin, count * bytes);
        if (array->big_endian)
            swap_bytes(keys, bytes, count);
    }
    gpci_source_take(source, count * bytes);
    chunk->count = count;
    chunk->keys = keys;
    return gpci_adopt_keys(reader, chunk, array->type);
}

gpc_status gpci_array_put(gpc_writer *writer, const gpc_chunk *chunk)
{
    return gpci_sink_write(&writer->sink, chunk->keys,
                           chunk->count * gpc_key_bytes(writer->options.type));
}
