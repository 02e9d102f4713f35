/* What streaming and loading share: one reader over the files in turn. */
#ifndef COMMON_INPUT_FILES_H
#define COMMON_INPUT_FILES_H

#include "common/input.h"

typedef struct input_files {
    const input_options *options;
    gpc_reader *reader;
    size_t opened; /* files so far */
    int descriptor;
    const char *name; /* of the latest */
} input_files;

/* Opens the first file, and describes the input as far as that shows it. */
void input_files_open(input_files *files, const input_options *options, input_info *info);
/* False at the end of the present file. */
bool input_files_read(input_files *files, gpc_chunk *chunk);
/* Goes on to the next file; false if there is none. */
bool input_files_advance(input_files *files);
/* The next chunk of any file; false at the end of the last. */
bool input_files_next(input_files *files, gpc_chunk *chunk);
gpc_reader_info input_files_describe(const input_files *files);
void input_files_close(input_files *files);

/* Brings keys that were read under a provisional type to a later one. */
void input_widen(void *keys, uint64_t count, gpc_key_type from, gpc_key_type to);

#endif
