/* Files that a program writes. A regular file appears whole or not at all: it is written under
 * another name and renamed when it is closed, and an exit or a signal before that removes it and
 * keeps any older file. Devices and FIFOs are written directly, and symbolic links are followed.
 * Open an output before long work, so that a bad path fails early.
 * A failure ends the program with a message. */
#ifndef COMMON_OUTPUT_H
#define COMMON_OUTPUT_H

#include <gpucore/trace.h>
#include <stdbool.h>
#include <stdio.h>

GPC_BEGIN_DECLS

/* Any file: a model, a CSV dump, a plot. */

typedef struct output_file output_file;

/* Whether the path is "-". Accepts NULL. */
bool names_stdout(const char *path);

/* "-" is standard output. `binary` content is refused to a terminal. */
output_file *output_file_open(const char *path, bool binary);
/* Write through one of these. Closing reports the stream's errors, so they need no check. */
FILE *output_file_stream(output_file *file);
int output_file_descriptor(const output_file *file);
/* For messages. */
const char *output_file_name(const output_file *file);
/* Puts the file in its place. Accepts NULL. */
void output_file_close(output_file *file);

/* Keys and operations: -o and --to. A name that ends in .gz or .zst is compressed. */

typedef struct output_options {
    const char *path;  /* -o; NULL and "-" are standard output */
    gpc_format format; /* --to */
} output_options;

typedef struct output output;

output *output_open(const output_options *options);
/* For programs that write data only when asked: NULL without -o, and then --to is wrong usage. */
output *output_open_if_asked(const output_options *options);
/* Once, before any data. `origin` says how the data was made, and may be NULL. `count` is the
 * exact number of keys to come, or 0 if it is not known. */
void output_start(output *out, gpc_key_type type, const char *origin, uint64_t count);
void output_put(output *out, const gpc_chunk *chunk);
void output_keys(output *out, const void *keys, uint64_t count);
void output_phase(output *out, const char *name);
/* Like output_file_close. */
void output_close(output *out);

GPC_END_DECLS

#endif
