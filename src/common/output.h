/* Files that a program writes. A regular file appears whole or not at all: it is written under
 * another name and renamed by the commit, and an exit or a signal before that removes it and keeps
 * any older file. Devices and FIFOs are written directly, and symbolic links are followed.
 * Open an output before long work, so that a bad path fails early.
 * A function that returns int returns 0, or an exit status after it has printed the message. */
#ifndef COMMON_OUTPUT_H
#define COMMON_OUTPUT_H

#include <gpucore/trace.h>
#include <stdbool.h>
#include <stdio.h>

GPC_BEGIN_DECLS

/* Any file: a model, a CSV dump, a plot. */

typedef struct output_file output_file;

/* "-" is standard output. `binary` content is refused to a terminal. */
int output_file_open(const char *path, bool binary, output_file **file);
/* Write through one of these. The commit reports the stream's errors, so they need no check. */
FILE *output_file_stream(output_file *file);
int output_file_descriptor(const output_file *file);
/* For messages. */
const char *output_file_name(const output_file *file);
/* Commits if `status` is 0, else discards; frees the file, which may be NULL. Returns `status`, or
 * that of its own failure. */
int output_file_close(output_file *file, int status);

/* Keys and operations: -o and --to. A name that ends in .gz or .zst is compressed. */

typedef struct output_options {
    const char *path;  /* -o; NULL and "-" are standard output */
    gpc_format format; /* --to */
} output_options;

typedef struct output output;

int output_open(const output_options *options, output **out);
/* Once, before any data. `origin` says how the data was made, and may be NULL. `count` is the
 * exact number of keys to come, or 0 if it is not known. */
int output_start(output *out, gpc_key_type type, const char *origin, uint64_t count);
int output_put(output *out, const gpc_chunk *chunk);
int output_keys(output *out, const void *keys, uint64_t count);
int output_phase(output *out, const char *name);
/* Like output_file_close. */
int output_close(output *out, int status);

GPC_END_DECLS

#endif
