#include "transcript.h"

#include <fcntl.h>
#include <gpucore/detail/portable.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Odd, so that reads from a pipe end anywhere: inside a key, a character or a CRLF. */
enum { PIPE_PIECE = 4093 };

static void require(bool condition)
{
    if (!condition) {
        perror("transcript");
        abort();
    }
}

typedef struct pump {
    int descriptor;
    blob content;
} pump;

static void *feed(void *argument)
{
    pump *feeding = argument;
    for (size_t done = 0; done < feeding->content.size;) {
        ssize_t size = write(feeding->descriptor, feeding->content.data + done,
                             gpci_min(feeding->content.size - done, PIPE_PIECE));
        if (size < 0)
            break;
        done += (size_t)size;
    }
    close(feeding->descriptor);
    return NULL;
}

static void *drain(void *argument)
{
    pump *draining = argument;
    FILE *copy = open_memstream(&draining->content.data, &draining->content.size);
    require(copy);
    char piece[PIPE_PIECE];
    for (ssize_t size; (size = read(draining->descriptor, piece, sizeof piece)) > 0;)
        require(fwrite(piece, (size_t)size, 1, copy) == 1);
    require(fclose(copy) == 0);
    close(draining->descriptor);
    return NULL;
}

/* Two descriptors, as from pipe(), each with its own position. */
static void open_medium(medium through, int ends[2])
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (through == THROUGH_PIPE) {
        require(pipe(ends) == 0);
        return;
    }
    char path[32];
    ends[1] = memfd_create("medium", 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", ends[1]);
    ends[0] = open(path, O_RDONLY);
    require(ends[0] >= 0);
}

/* Keys of a provisional type wait in `held`, since a later key may change how they read. */
typedef struct scribe {
    FILE *items;
    uint64_t *held;
    size_t held_count;
    gpc_key_type held_type;
} scribe;

static void print_key(FILE *items, gpc_key_type type, const void *keys, uint64_t index)
{
    char text[GPC_KEY_TEXT_BYTES];
    gpc_key_to_text(type, (const char *)keys + index * gpc_key_bytes(type), text);
    (void)fputs(text, items);
}

static void widen_held(scribe *writing, gpc_key_type type)
{
    require(writing->held_count == 0 ||
            gpc_keys_widen(writing->held, writing->held_count, writing->held_type, type) == GPC_OK);
    writing->held_type = type;
}

static void print_held(scribe *writing, gpc_key_type type)
{
    widen_held(writing, type);
    for (size_t i = 0; i < writing->held_count; i++) {
        (void)fputc(' ', writing->items);
        print_key(writing->items, type, writing->held, i);
    }
    writing->held_count = 0;
}

static void hold(scribe *writing, const gpc_chunk *chunk)
{
    widen_held(writing, chunk->type);
    uint64_t *held =
        realloc(writing->held, (writing->held_count + chunk->count) * sizeof(uint64_t));
    require(held);
    writing->held = held;
    memcpy(writing->held + writing->held_count, chunk->keys, chunk->count * sizeof(uint64_t));
    writing->held_count += chunk->count;
}

static void print_arc(FILE *items, const gpc_reader *reader, const gpc_chunk *chunk, uint64_t i)
{
    const uint32_t ends[] = {chunk->tails[i], chunk->heads[i]};
    for (size_t end = 0; end < 2; end++) {
        const char *name = gpc_reader_node_name(reader, ends[end]);
        (void)fputc(" >"[end], items);
        if (name)
            (void)fprintf(items, "'%s'", name);
        else
            (void)fprintf(items, "%" PRIu32, ends[end]);
    }
    (void)fputc(':', items);
    require(!chunk->weights != !chunk->real_weights);
    if (chunk->weights)
        print_key(items, GPC_U64, chunk->weights, i);
    else
        print_key(items, GPC_F64, chunk->real_weights, i);
}

static void print_string(FILE *items, const gpc_chunk *chunk, uint64_t i)
{
    (void)fputs(" \"", items);
    for (int64_t at = chunk->offsets[i]; at < chunk->offsets[i + 1]; at++)
        (void)fprintf(items, "%02x", ((const uint8_t *)chunk->keys)[at]);
    (void)fputc('"', items);
}

static void print_item(FILE *items, const gpc_chunk *chunk, uint64_t i)
{
    (void)fputc(' ', items);
    gpc_op op = chunk->ops ? (gpc_op)chunk->ops[i] : chunk->op;
    if (chunk->kind == GPC_CHUNK_OPS)
        (void)fprintf(items, "%s:", gpc_op_name(op));
    print_key(items, chunk->type, chunk->keys, i);
    if (chunk->values)
        (void)fprintf(items, "=%" PRIu64,
                      gpci_word_at(chunk->values, gpc_key_bytes(chunk->type), i));
    if (op == GPC_OP_SCAN)
        (void)fprintf(items, "*%" PRIu32, chunk->lengths[i]);
}

static gpc_reader_info describe(const gpc_reader *reader)
{
    gpc_reader_info info = {.struct_size = sizeof info};
    require(gpc_reader_describe(reader, &info) == GPC_OK);
    return info;
}

static gpc_status read_chunks(gpc_reader *reader, scribe *writing)
{
    gpc_chunk chunk = {.struct_size = sizeof chunk};
    gpc_status status;
    while ((status = gpc_reader_next(reader, &chunk)) == GPC_OK) {
        if (describe(reader).provisional && chunk.kind == GPC_CHUNK_KEYS) {
            hold(writing, &chunk);
            continue;
        }
        print_held(writing, chunk.type);
        if (chunk.kind == GPC_CHUNK_PHASE)
            (void)fprintf(writing->items, " @%s", chunk.phase);
        if (chunk.kind == GPC_CHUNK_OPS && !(chunk.flags & GPC_CHUNK_CONTINUES))
            (void)fputs(" |", writing->items);
        for (uint64_t i = 0; i < chunk.count; i++)
            if (chunk.kind == GPC_CHUNK_ARCS)
                print_arc(writing->items, reader, &chunk, i);
            else if (chunk.type == GPC_LARGE_STRING)
                print_string(writing->items, &chunk, i);
            else
                print_item(writing->items, &chunk, i);
    }
    return status;
}

static gpc_status read_file(gpc_reader *reader, blob content, const char *name, medium through,
                            scribe *writing)
{
    int ends[2];
    open_medium(through, ends);
    pump feeding = {ends[1], content};
    bool threaded = through == THROUGH_PIPE && content.size > PIPE_BUF;
    pthread_t thread;
    if (threaded)
        require(pthread_create(&thread, NULL, feed, &feeding) == 0);
    else
        feed(&feeding);
    gpc_status status = gpc_reader_open(reader, ends[0], name);
    if (status == GPC_OK)
        status = read_chunks(reader, writing);
    close(ends[0]);
    if (threaded)
        pthread_join(thread, NULL);
    return status;
}

static void take_note(void *notes, const char *text)
{
    (void)fprintf(notes, "%s\n", text);
}

transcript transcribe(const blob *files, size_t count, const char *name, gpc_reader_options options,
                      medium through)
{
    transcript read = {0};
    blob items = {0};
    size_t notes_size = 0;
    scribe writing = {.items = open_memstream(&items.data, &items.size)};
    options.struct_size = sizeof options;
    options.note = take_note;
    options.note_context = open_memstream(&read.notes, &notes_size);
    require(writing.items && options.note_context);

    gpc_reader *reader = NULL;
    read.status = gpc_reader_create(&options, &reader);
    for (size_t i = 0; i < count && read.status == (i ? GPC_END : GPC_OK); i++)
        read.status = read_file(reader, files[i], name, through, &writing);
    gpc_reader_info info = reader ? describe(reader) : (gpc_reader_info){0};
    if (read.status == GPC_END)
        print_held(&writing, info.type);
    require(fclose(writing.items) == 0 && fclose(options.note_context) == 0);

    read.format = info.format;
    const char *kind = gpc_format_is_graph(info.format) ? "graph"
                       : info.type == GPC_LARGE_STRING  ? "strings"
                                                        : gpc_key_type_name(info.type);
    require(read.status == GPC_END ? asprintf(&read.text, "%s%s", kind, items.data) >= 0
                                   : asprintf(&read.text, "%s", gpc_reader_message(reader)) >= 0);
    gpc_reader_destroy(reader);
    free(writing.held);
    free(items.data);
    return read;
}

void transcript_free(transcript *read)
{
    free(read->text);
    free(read->notes);
}

gpc_status write_chunks(const gpc_chunk *chunks, size_t count, gpc_writer_options options,
                        medium through, blob *written)
{
    int ends[2];
    open_medium(through, ends);
    pump draining = {.descriptor = ends[0]};
    pthread_t thread;
    if (through == THROUGH_PIPE)
        require(pthread_create(&thread, NULL, drain, &draining) == 0);

    options.struct_size = sizeof options;
    gpc_writer *writer = NULL;
    gpc_status status = gpc_writer_create(&options, &writer);
    if (status == GPC_OK)
        status = gpc_writer_open(writer, ends[1], "out");
    for (size_t i = 0; i < count && status == GPC_OK; i++) {
        gpc_chunk chunk = chunks[i];
        chunk.struct_size = sizeof chunk;
        status = gpc_writer_put(writer, &chunk);
    }
    if (status == GPC_OK)
        status = gpc_writer_finish(writer);
    gpc_writer_destroy(writer);
    close(ends[1]);

    if (through == THROUGH_PIPE)
        pthread_join(thread, NULL);
    else
        drain(&draining);
    *written = draining.content;
    return status;
}

blob file_bytes(const char *path)
{
    pump draining = {.descriptor = open(path, O_RDONLY)};
    require(draining.descriptor >= 0);
    drain(&draining);
    return draining.content;
}
