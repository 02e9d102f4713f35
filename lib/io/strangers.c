#include "io/strangers.h"

#include <ctype.h>

#define EXPORT "; export the column as CSV or .npy"
#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

enum { TAR_MAGIC_AT = 257 };

static const struct {
    size_t offset, size;
    const char *magic;
    const char *what;
} strangers[] = {
    {MAGIC(0, "\3757zXZ"), "compressed with xz; pipe it through xz -dc"},
    {MAGIC(4, "1AY&SY"), "compressed with bzip2; pipe it through bzip2 -dc"},
    {MAGIC(0, "\x04\x22\x4d\x18"), "compressed with LZ4; pipe it through lz4 -dc"},
    {MAGIC(0, "PK\3\4"), "a zip archive; save a spreadsheet as CSV, or unzip a .npz file"},
    {MAGIC(0, "7z\xbc\xaf\x27\x1c"), "a 7z archive; unpack it"},
    {MAGIC(TAR_MAGIC_AT, "ustar"), "a tar archive; unpack it, or use tar -xOf"},
    {MAGIC(0, "\xd0\xcf\x11\xe0"), "an Office document; save it as CSV"},
    {MAGIC(0, "PAR1\x15"), "a Parquet file" EXPORT},
    {MAGIC(0, "ARROW1\0\0"), "an Arrow (Feather) file" EXPORT},
    {MAGIC(0, "FEA1"), "an Arrow (Feather) file" EXPORT},
    {MAGIC(0, "ORC"), "an ORC file" EXPORT},
    {MAGIC(0, "Obj\1"), "an Avro file" EXPORT},
    {MAGIC(0, "\x89HDF\r\n\x1a\n"), "an HDF5 file" EXPORT},
    {MAGIC(0, "CDF\1\0"), "a NetCDF file" EXPORT},
    {MAGIC(0, "CDF\2\0"), "a NetCDF file" EXPORT},
    {MAGIC(0, "MATLAB "), "a MATLAB file" EXPORT},
    {MAGIC(0, "X\n\0\0\0\3\0"), "R's data" EXPORT},
    {MAGIC(0, "RDX3\nX\n"), "R's data" EXPORT},
    {MAGIC(0, "\x80\4\x95"), "a Python pickle" EXPORT},
    {MAGIC(0, "\x80\5\x95"), "a Python pickle" EXPORT},
    {MAGIC(0, "SQLite format 3\0"), "an SQLite database" EXPORT},
    {MAGIC(8, "DUCK"), "a DuckDB database" EXPORT},
    {MAGIC(8, "{\""), "a safetensors file; save the tensor as .npy"},
    {MAGIC(0, "\x89GPCCDF\n"), "a model of cdf-place, which holds no keys"},
    {MAGIC(0, "%PDF-"), "a PDF document"},
    {MAGIC(0, "\x89PNG\r\n\x1a\n"), "a PNG image"},
    {MAGIC(0, "\177ELF"), "a program"},
};

static uint64_t word_at(gpci_span head, size_t index)
{
    uint64_t word = 0;
    const size_t offset = index * sizeof word;
    if (offset < gpci_span_size(head))
        memcpy(&word, head.begin + offset, gpci_min(gpci_span_size(head) - offset, sizeof word));
    return word;
}

/* A SOSD count can spell a magic number. Without the file's size, it is believed below 2^32. */
static bool may_be_sosd(const gpc_reader *reader, gpci_span head)
{
    const gpci_format *named = reader->file.format;
    if (gpci_reads_strings(reader) || (named && named->text))
        return false;
    const uint64_t count = word_at(head, 0);
    const bool is_whole = reader->file.source->ended && gpci_span_size(head) < GPCI_HEAD_BYTES;
    const uint64_t size = is_whole ? gpci_span_size(head) : reader->file.source->size;
    if (size == GPCI_SIZE_UNKNOWN || count > GPC_MAX_COUNT)
        return count <= UINT32_MAX;
    return size == 8 + 4 * count || size == 8 + 8 * count || size == 8 + 16 * count;
}

/* A marker, the size of the schema, and the offset of that FlatBuffer's root. */
static bool is_arrow_stream(gpci_span head)
{
    const uint64_t size = word_at(head, 0) >> 32;
    const uint32_t root = (uint32_t)word_at(head, 1);
    return (uint32_t)word_at(head, 0) == UINT32_MAX && size % 8 == 0 && root % 4 == 0 && root > 0 &&
           root < gpci_min(size, 64);
}

/* A version, the bytes of a weight, the counts of nodes and arcs, and each node's last arc. No SOSD
 * file of one or two keys is as long. */
static bool is_galois(const gpc_reader *reader, gpci_span head)
{
    enum { REVISION, WEIGHT_BYTES, NODES, ARCS, ENDS };
    const uint64_t version = word_at(head, REVISION), weight_bytes = word_at(head, WEIGHT_BYTES);
    const uint64_t nodes = word_at(head, NODES), arcs = word_at(head, ARCS);
    if ((version != 1 && version != 2) || gpci_span_size(head) <= (ENDS + 1) * sizeof nodes)
        return false;
    uint64_t node = 0, end = 0;
    for (; node < nodes && (ENDS + node + 1) * sizeof end <= gpci_span_size(head); node++) {
        if (word_at(head, ENDS + node) < end)
            break;
        end = word_at(head, ENDS + node);
    }
    const bool is_cut = (ENDS + node) * sizeof end == GPCI_HEAD_BYTES;
    const bool sound = node == nodes ? end == arcs : is_cut && end <= arcs;
    return gpci_name_has_suffix(&reader->context, ".gr") ||
           (weight_bytes % 4 == 0 && weight_bytes <= 8 && nodes > 0 && sound);
}

static const char *identify(const gpc_reader *reader, gpci_span head)
{
    if (is_galois(reader, head))
        return "a binary graph of Galois; its graph-convert writes DIMACS with -gr2dimacs";
    if (!memchr(head.begin, '\0', gpci_span_size(head)))
        return NULL;
    const bool is_sosd = may_be_sosd(reader, head);
    if (!is_sosd && is_arrow_stream(head))
        return "an Arrow stream" EXPORT;
    for (size_t i = 0; i < GPCI_LENGTH(strangers); i++)
        if ((!is_sosd || strangers[i].offset == TAR_MAGIC_AT) &&
            gpci_span_size(head) >= strangers[i].offset + strangers[i].size &&
            memcmp(head.begin + strangers[i].offset, strangers[i].magic, strangers[i].size) == 0)
            return strangers[i].what;
    return NULL;
}

gpc_status gpci_refuse_strangers(gpc_reader *reader, gpci_span head)
{
    const bool ours =
        gpci_trace_format.detect(reader, head) || gpci_npy_format.detect(reader, head);
    const char *what = ours ? NULL : identify(reader, head);
    if (!what)
        return GPC_OK;
    if (reader->file.format != &gpci_raw_format)
        return GPCI_REFUSE(reader, 0, "the file is %s", what);
    gpci_note(reader, 0, "read as raw keys, though it looks as if it is %s", what);
    return GPC_OK;
}

/* Most formats start with a word, and few arrays do. */
gpc_status gpci_refuse_binary(gpc_reader *reader, gpci_span head)
{
    size_t letters = 0;
    for (size_t i = 0; i < gpci_min(gpci_span_size(head), 4); i++)
        letters += isalnum((unsigned char)head.begin[i]) != 0;
    const uint64_t size = reader->file.source->size;
    const bool may_be_array = letters < 4 && (size == GPCI_SIZE_UNKNOWN || size % 4 == 0);
    return GPCI_REFUSE_WITH(
        may_be_array ? GPC_REMEDY_RAW : GPC_REMEDY_NONE, reader, 0,
        "binary data of no known format (as SOSD, its header would claim %" PRIu64 " keys)",
        word_at(head, 0));
}
