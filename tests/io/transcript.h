/* Reads bytes through the library and writes down all that it gave, for tests and the fuzzer. */
#ifndef TESTS_TRACE_TRANSCRIPT_H
#define TESTS_TRACE_TRANSCRIPT_H

#include <gpucore/trace.h>
#include <stdbool.h>

typedef struct blob {
    char *data;
    size_t size;
} blob;

/* A string literal, with any zeros in it. */
#define BYTES(literal) {(char *)(literal), sizeof(literal) - 1}

typedef enum medium { THROUGH_FILE, THROUGH_PIPE } medium;

typedef struct transcript {
    gpc_status status; /* GPC_END if all went well */
    gpc_format format;
    /* The message of a failure. Otherwise the type and the items, whatever their chunks, as in
     * "u32 5 7 @run | find:5 put:7=9 | scan:5*10" or "graph 1>2:30". A | starts a batch.
     * A string is its bytes in hexadecimal, in quotes. */
    char *text;
    char *notes; /* a line each */
} transcript;

/* The files are all called `name`. options.struct_size and options.note are filled in. */
transcript transcribe(const blob *files, size_t count, const char *name, gpc_reader_options options,
                      medium through);
void transcript_free(transcript *read);

/* What a writer makes of the chunks; the data is for free(). options.struct_size is filled in, and
 * so is that of the chunks. */
gpc_status write_chunks(const gpc_chunk *chunks, size_t count, gpc_writer_options options,
                        medium through, blob *written);

/* Reads a whole file, or aborts. */
blob file_bytes(const char *path);

#endif
