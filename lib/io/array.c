#include "io/array.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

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
    const bool like_lookups = array->remedy && size == array->count * GPCI_LOOKUP_BYTES;
    return GPCI_REFUSE_WITH(
        like_lookups ? GPC_REMEDY_NONE : array->remedy, reader, 0,
        "the header claims %" PRIu64 " keys of %zu bytes, but %s%" PRIu64 " bytes follow it%s",
        array->count, array->element_bytes, more ? "more than " : "", size,
        like_lookups ? "; SOSD's lookups are read if the name has 'lookups'" : "");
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

/* Takes out NaN and NaT, if missing keys are to be skipped, and makes times nanoseconds. */
static gpc_status sift(gpc_reader *reader, void *keys, gpc_chunk *chunk)
{
    const gpci_array *array = reader->file.state;
    const size_t bytes = gpc_key_bytes(array->type);
    const uint64_t first = reader->file.item_count + reader->file.missing + 1;
    uint64_t kept = 0;
    for (uint64_t i = 0; i < chunk->count; i++) {
        int64_t key = (int64_t)gpci_word_at(keys, bytes, i);
        char what[96];
        if (array->nanoseconds ? key == INT64_MIN
                               : isnan(gpci_bits_real(array->type, (uint64_t)key))) {
            (void)snprintf(what, sizeof what,
                           "key %" PRIu64 " is %s, which has no place in an order", first + i,
                           array->nanoseconds ? "NaT" : "NaN");
            GPCI_TRY(gpci_skip_missing(reader, 0, what));
        } else if (array->nanoseconds && __builtin_mul_overflow(key, array->nanoseconds, &key)) {
            return GPCI_REFUSE(reader, 0,
                               "time %" PRIu64
                               " is not from 1678 to 2261, as 64 bits of nanoseconds are",
                               first + i);
        } else {
            gpci_set_word(keys, bytes, kept++, (uint64_t)key);
        }
    }
    chunk->count = kept;
    return GPC_OK;
}

static gpc_status read_some(gpc_reader *reader, gpc_chunk *chunk)
{
    const gpci_array *array = reader->file.state;
    gpci_source *source = reader->file.source;
    size_t bytes = array->element_bytes;
    uint64_t done = reader->file.item_count + reader->file.missing;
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
    } else if (bytes > sizeof(uint64_t)) {
        for (size_t i = 0, width = gpc_key_bytes(array->type); i < count; i++)
            memcpy((char *)keys + i * width, gpci_source_peek(source).begin + i * bytes, width);
    } else {
        memcpy(keys, gpci_source_peek(source).begin, count * bytes);
        if (array->big_endian)
            swap_bytes(keys, bytes, count);
    }
    gpci_source_take(source, count * bytes);
    chunk->count = count;
    chunk->keys = keys;
    return array->nanoseconds || gpci_find_nan(chunk, array->type) < count
               ? sift(reader, keys, chunk)
               : GPC_OK;
}

gpc_status gpci_array_next(gpc_reader *reader, gpc_chunk *chunk)
{
    while (chunk->count == 0)
        GPCI_TRY(read_some(reader, chunk));
    return gpci_adopt_keys(reader, chunk, ((const gpci_array *)reader->file.state)->type);
}

gpc_status gpc_reader_seek(gpc_reader *reader, uint64_t key)
{
    if (!reader)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(reader->context.status);
    gpci_file *file = &reader->file;
    gpci_source *source = file->source;
    const gpci_array *array = file->state;
    if (!file->format || file->format->put != gpci_array_put || source != &file->raw ||
        source->size == GPCI_SIZE_UNKNOWN || array->element_bytes == GPCI_LOOKUP_BYTES ||
        reader->options.skip_missing || key > file->declared_count)
        return GPC_ERR_ARGUMENT;
    const int64_t distance = (int64_t)((key - file->item_count) * array->element_bytes);
    if (lseek(source->descriptor, distance - (int64_t)gpci_source_buffered(source), SEEK_CUR) < 0)
        return gpci_fail_system(&reader->context, "cannot seek");
    source->offset += (uint64_t)distance;
    source->start = source->end;
    source->ended = file->ended = false;
    file->item_count = key;
    return GPC_OK;
}

gpc_status gpci_array_put(gpc_writer *writer, const gpc_chunk *chunk)
{
    return gpci_sink_write(&writer->sink, chunk->keys,
                           chunk->count * gpc_key_bytes(writer->options.type));
}
