/* NumPy's .npy, versions 1 to 3: a magic string, a version, the length of a Python dictionary such
 * as {'descr': '<u8', 'fortran_order': False, 'shape': (3,), }, that dictionary, and the array. */
#include "io/array.h"

#include <stdio.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_OFFSET = MAGIC_BYTES + 2, MAX_DICTIONARY = 65535 };

/* The first of each key type is the one that is written. */
static const struct {
    const char *code;
    gpc_key_type type;
} dtypes[] = {
    {"u4", GPC_U32}, {"i4", GPC_I32}, {"f4", GPC_F32}, {"u8", GPC_U64}, {"i8", GPC_I64},
    {"f8", GPC_F64}, {"u2", GPC_U32}, {"i2", GPC_I32}, {"u1", GPC_U32}, {"i1", GPC_I32},
};

static const struct {
    const char *code;
    int64_t nanoseconds;
} times[] = {{"M8[ns]", 1},
             {"M8[us]", 1000},
             {"M8[ms]", 1000000},
             {"M8[s]", 1000000000},
             {"M8[m]", 60000000000},
             {"M8[h]", 3600000000000},
             {"M8[D]", 86400000000000}};

static bool detect(const gpc_reader *reader, gpci_span head)
{
    (void)reader;
    return memcmp(head.begin, magic, gpci_min(gpci_span_size(head), MAGIC_BYTES)) == 0;
}

static gpc_status malformed(gpc_reader *reader)
{
    return GPCI_REFUSE(reader, 0, "the .npy header is malformed");
}

static void skip_spaces(gpci_span *text)
{
    while (text->begin < text->end && (gpci_is_blank(*text->begin) || *text->begin == '\n'))
        text->begin++;
}

static bool accept(gpci_span *text, const char *token)
{
    skip_spaces(text);
    bool found = gpci_span_starts(*text, token);
    text->begin += found ? strlen(token) : 0;
    return found;
}

static bool accept_string(gpci_span *text, gpci_span *string)
{
    if (!accept(text, "'") && !accept(text, "\""))
        return false;
    *string = (gpci_span){text->begin, memchr(text->begin, text->begin[-1], gpci_span_size(*text))};
    if (string->end)
        text->begin = string->end + 1;
    return string->end;
}

static gpc_status parse_dtype(gpc_reader *reader, gpci_span *text, gpci_array *array)
{
    gpci_span dtype;
    if (accept(text, "["))
        return GPCI_REFUSE(reader, 0, "the array holds records; save one of their fields instead");
    if (!accept_string(text, &dtype))
        return malformed(reader);
    gpci_span code = dtype;
    array->big_endian = accept(&code, ">");
    (void)(array->big_endian || accept(&code, "<") || accept(&code, "|") || accept(&code, "="));
    for (size_t i = 0; i < GPCI_LENGTH(dtypes); i++) {
        if (gpci_span_size(code) == 2 && memcmp(code.begin, dtypes[i].code, 2) == 0) {
            array->type = dtypes[i].type;
            array->element_bytes = (size_t)(code.begin[1] - '0');
            return GPC_OK;
        }
    }
    for (size_t i = 0; i < GPCI_LENGTH(times); i++) {
        if (gpci_span_size(code) == strlen(times[i].code) &&
            memcmp(code.begin, times[i].code, gpci_span_size(code)) == 0) {
            array->type = GPC_I64;
            array->element_bytes = sizeof(int64_t);
            array->nanoseconds = times[i].nanoseconds;
            return GPC_OK;
        }
    }
    return GPCI_REFUSE(reader, 0,
                       "the array's dtype %s is not an integer, float32 or float64, or a "
                       "datetime64 from days to nanoseconds; convert it with astype()",
                       gpci_quote(dtype).text);
}

/* All dimensions but one must be 1, and then C's order and Fortran's are the same. */
static gpc_status parse_shape(gpc_reader *reader, gpci_span *text, gpci_array *array)
{
    if (!accept(text, "("))
        return malformed(reader);
    gpci_span shape = {text->begin - 1, NULL};
    unsigned long_dimensions = 0;
    array->count = 1;
    while (!accept(text, ")")) {
        gpci_span digits = {text->begin, text->begin};
        while (digits.end < text->end && gpci_is_digit(*digits.end))
            digits.end++;
        uint64_t size;
        if (!gpci_parse_count(digits, &size))
            return malformed(reader);
        GPCI_TRY(gpci_declare_count(reader, 0, size, "keys"));
        long_dimensions += size != 1;
        array->count = size != 1 ? size : array->count;
        text->begin = digits.end;
        (void)accept(text, "L"); /* from Python 2 */
        (void)accept(text, ",");
    }
    shape.end = text->begin;
    if (long_dimensions > 1)
        return GPCI_REFUSE(reader, 0,
                           "the array's shape %s is not one column; save a[:, 0] or a.ravel()",
                           gpci_quote(shape).text);
    return GPC_OK;
}

static gpc_status parse_dictionary(gpc_reader *reader, gpci_span text, gpci_array *array)
{
    if (!accept(&text, "{"))
        return malformed(reader);
    while (!accept(&text, "}")) {
        gpci_span key;
        if (!accept_string(&text, &key) || !accept(&text, ":"))
            return malformed(reader);
        if (gpci_span_equals(key, "descr"))
            GPCI_TRY(parse_dtype(reader, &text, array));
        else if (gpci_span_equals(key, "shape"))
            GPCI_TRY(parse_shape(reader, &text, array));
        else if (!gpci_span_equals(key, "fortran_order") ||
                 !(accept(&text, "False") || accept(&text, "True")))
            return malformed(reader);
        (void)accept(&text, ",");
    }
    skip_spaces(&text);
    if (text.begin != text.end || !array->type || array->count == GPCI_SIZE_UNKNOWN)
        return malformed(reader);
    return GPC_OK;
}

static gpc_status need_header(gpc_reader *reader, size_t bytes)
{
    GPCI_TRY(gpci_source_need(reader->file.source, bytes));
    if (gpci_source_buffered(reader->file.source) < bytes)
        return GPCI_REFUSE(reader, 0, "the .npy header is cut short");
    return GPC_OK;
}

static gpc_status open_npy(gpc_reader *reader)
{
    gpci_source *source = reader->file.source;
    if (!detect(reader, gpci_source_peek(source)))
        return GPCI_REFUSE(reader, 0, "the input is not a .npy file");
    uint32_t length = 0;
    GPCI_TRY(need_header(reader, LENGTH_OFFSET + sizeof length));
    unsigned version = (unsigned char)gpci_source_peek(source).begin[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return GPCI_FAIL(&reader->context, GPC_ERR_VERSION, 0,
                         "the .npy file is of version %u, and this gpucore reads 1 to 3", version);
    size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    memcpy(&length, gpci_source_peek(source).begin + LENGTH_OFFSET, length_bytes);
    if (length > MAX_DICTIONARY)
        return GPCI_FAIL(&reader->context, GPC_ERR_LIMIT, 0,
                         "the .npy header claims %" PRIu32 " bytes, and the limit is %d", length,
                         MAX_DICTIONARY);
    gpci_source_take(source, LENGTH_OFFSET + length_bytes);
    GPCI_TRY(need_header(reader, length));
    const char *dictionary = gpci_source_peek(source).begin;
    gpci_array array = {.count = GPCI_SIZE_UNKNOWN};
    GPCI_TRY(parse_dictionary(reader, (gpci_span){dictionary, dictionary + length}, &array));
    gpci_source_take(source, length);
    return gpci_array_open(reader, array);
}

/* Version 1, padded to the same size whatever the count. */
static size_t header(gpc_key_type type, uint64_t count, char bytes[GPCI_MAX_ARRAY_HEADER])
{
    size_t dtype = 0;
    while (dtypes[dtype].type != type)
        dtype++;
    int size = snprintf(
        bytes, GPCI_MAX_ARRAY_HEADER,
        "%s%c%c%c%c{'descr': '<%s', 'fortran_order': False, 'shape': (%" PRIu64 ",), }", magic, 1,
        0, GPCI_MAX_ARRAY_HEADER - LENGTH_OFFSET - 2, 0, dtypes[dtype].code, count);
    memset(bytes + size, ' ', GPCI_MAX_ARRAY_HEADER - (size_t)size);
    bytes[GPCI_MAX_ARRAY_HEADER - 1] = '\n';
    return GPCI_MAX_ARRAY_HEADER;
}

const gpci_format gpci_npy_format = {
    .id = GPC_FORMAT_NPY,
    .name = "npy",
    .detect = detect,
    .open = open_npy,
    .next = gpci_array_next,
    .header = header,
    .put = gpci_array_put,
};
