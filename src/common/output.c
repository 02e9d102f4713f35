/* Keys and operations, through the library's writer. */
#include "common/output.h"

#include "common/memory.h"
#include "common/message.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct output {
    const char *path;
    output_file *file;
    gpc_writer_options options;
    gpc_writer *writer;
};

static gpc_compression compression_for(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && strcasecmp(suffix, ".gz") == 0)
        return GPC_COMPRESSION_GZIP;
    return suffix && strcasecmp(suffix, ".zst") == 0 ? GPC_COMPRESSION_ZSTD : GPC_COMPRESSION_NONE;
}

/* The name never chooses the format, which surprises whoever writes -o keys.txt. */
static void note_misleading_name(const char *path)
{
    static const struct {
        const char *suffix, *format;
    } suggestions[] = {
        {".txt", "text"}, {".csv", "text"}, {".npy", "npy"}, {".sosd", "sosd"}, {".raw", "raw"}};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < LENGTH(suggestions); i++)
        if (strcasecmp(suffix, suggestions[i].suffix) == 0)
            note("%s: wrote a trace, the default; --to %s writes what the name suggests", path,
                 suggestions[i].format);
}

static void check(const output *out, gpc_status status)
{
    if (status == GPC_OK)
        return;
    if (*gpc_writer_message(out->writer))
        die("%s", gpc_writer_message(out->writer));
    die("%s: %s", output_file_name(out->file), gpc_status_text(status));
}

output *output_open(const output_options *options)
{
    output *out = allocate(1, sizeof *out);
    const char *path = options->path ? options->path : "-";
    out->options = (gpc_writer_options){.struct_size = sizeof out->options,
                                        .format = options->format,
                                        .compression = compression_for(path)};
    out->path = path;
    out->file = output_file_open(path, options->format != GPC_FORMAT_TEXT);
    return out;
}

output *output_open_if_asked(const output_options *options)
{
    if (!options->path && options->format != GPC_FORMAT_AUTO)
        die_usage("--to needs -o FILE");
    return options->path ? output_open(options) : NULL;
}

void output_start(output *out, gpc_key_type type, const char *origin, uint64_t count)
{
    out->options.type = type;
    out->options.origin = origin;
    out->options.count = count;
    const char *name = output_file_name(out->file);
    check(out, gpc_writer_create(&out->options, &out->writer));
    check(out, gpc_writer_open(out->writer, output_file_descriptor(out->file), name));
    if (out->options.format == GPC_FORMAT_SOSD && type != GPC_U32 && type != GPC_U64)
        note("%s: SOSD does not record that the keys are %s; read it with --type %s", name,
             gpc_key_type_name(type), gpc_key_type_name(type));
}

void output_put(output *out, const gpc_chunk *chunk)
{
    check(out, gpc_writer_put(out->writer, chunk));
}

void output_keys(output *out, const void *keys, uint64_t count)
{
    output_put(out, &(gpc_chunk){.struct_size = sizeof(gpc_chunk), .count = count, .keys = keys});
}

void output_phase(output *out, const char *name)
{
    output_put(out, &(gpc_chunk){
                        .struct_size = sizeof(gpc_chunk), .kind = GPC_CHUNK_PHASE, .phase = name});
}

void output_close(output *out)
{
    if (!out)
        return;
    check(out, gpc_writer_finish(out->writer));
    gpc_writer_destroy(out->writer);
    output_file_close(out->file);
    if (out->options.format == GPC_FORMAT_AUTO)
        note_misleading_name(out->path);
    free(out);
}
