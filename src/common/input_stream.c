/* Streaming. Text has its type only once all of it has been seen, so until then its keys wait in
 * a spool: the latest in memory, and any before them in a temporary file. */
#include "common/input_files.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"

#include "common/bits.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPOOL_KEYS = 1 << 20 };

typedef struct spool {
    uint64_t *keys;
    size_t held; /* in `keys` */
    FILE *file;
    uint64_t count;
    uint64_t replayed;
    uint64_t integers; /* the keys that came before any f64, all of which integer_type holds */
    gpc_key_type integer_type;
} spool;

struct input_stream {
    input_files files;
    input_info info;
    spool waiting;
};

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

NO_RETURN static void fail_spool(void)
{
    die("cannot keep the keys in %s until their type is known: %s; give --type, or set TMPDIR",
        temporary_folder(), strerror(errno));
}

static void spill(spool *waiting)
{
    if (!waiting->file) {
        char *path = text_format("%s/gpucore-XXXXXX", temporary_folder());
        int descriptor = mkstemp(path);
        if (descriptor >= 0 && unlink(path) == 0)
            waiting->file = fdopen(descriptor, "w+");
        if (!waiting->file)
            fail_spool();
        free(path);
    }
    if (fwrite(waiting->keys, sizeof *waiting->keys, waiting->held, waiting->file) != waiting->held)
        fail_spool();
    waiting->held = 0;
}

static void hold(spool *waiting, const gpc_chunk *chunk)
{
    for (uint64_t done = 0; done < chunk->count;) {
        if (waiting->held == SPOOL_KEYS)
            spill(waiting);
        size_t count = min_of(chunk->count - done, SPOOL_KEYS - waiting->held);
        memcpy(waiting->keys + waiting->held, (const uint64_t *)chunk->keys + done,
               count * sizeof *waiting->keys);
        waiting->held += count;
        done += count;
    }
    waiting->count += chunk->count;
    if (chunk->type != GPC_F64) {
        waiting->integers = waiting->count;
        waiting->integer_type = chunk->type;
    }
}

static void infer_type(input_stream *stream)
{
    spool *waiting = &stream->waiting;
    waiting->keys = reallocate(NULL, SPOOL_KEYS, sizeof *waiting->keys);
    progress_stage("reading");
    do {
        for (gpc_chunk chunk; input_files_read(&stream->files, &chunk);) {
            hold(waiting, &chunk);
            progress_count(waiting->count, 0);
        }
    } while (input_files_advance(&stream->files) &&
             input_files_describe(&stream->files).provisional);
    gpc_reader_info last = input_files_describe(&stream->files);
    stream->info.type = last.type;
    stream->info.declared_count = last.provisional ? waiting->count : 0;
    if (!waiting->file)
        return;
    spill(waiting);
    if (fflush(waiting->file) != 0 || fseek(waiting->file, 0, SEEK_SET) != 0)
        fail_spool();
}

static void replay(spool *waiting, gpc_key_type type, gpc_chunk *chunk)
{
    size_t count = min_of(waiting->count - waiting->replayed, SPOOL_KEYS);
    if (waiting->file && fread(waiting->keys, sizeof *waiting->keys, count, waiting->file) != count)
        fail_spool();
    if (waiting->replayed < waiting->integers)
        input_widen(waiting->keys, min_of(waiting->integers - waiting->replayed, count),
                    waiting->integer_type, type);
    waiting->replayed += count;
    *chunk = (gpc_chunk){
        .struct_size = sizeof *chunk, .count = count, .type = type, .keys = waiting->keys};
}

input_stream *input_open(const input_options *options)
{
    input_stream *stream = allocate(1, sizeof *stream);
    input_files_open(&stream->files, options, &stream->info);
    /* A trace's header does not count the traces that may follow it in the file. */
    if (stream->info.format == GPC_FORMAT_TRACE)
        stream->info.declared_count = 0;
    if (input_files_describe(&stream->files).provisional)
        infer_type(stream);
    return stream;
}

const input_info *input_describe(const input_stream *stream)
{
    return &stream->info;
}

bool input_next(input_stream *stream, gpc_chunk *chunk)
{
    if (stream->waiting.replayed == stream->waiting.count)
        return input_files_next(&stream->files, chunk);
    replay(&stream->waiting, stream->info.type, chunk);
    return true;
}

bool input_seek(input_stream *stream, uint64_t key)
{
    return stream->files.options->file_count == 1 && stream->files.descriptor != STDIN_FILENO &&
           gpc_reader_seek(stream->files.reader, key) == GPC_OK;
}

void input_close(input_stream *stream)
{
    input_files_close(&stream->files);
    if (stream->waiting.file)
        (void)fclose(stream->waiting.file);
    free(stream->waiting.keys);
    free(stream);
}
