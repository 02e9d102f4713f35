/* --summary: what a stream holds. It keeps the keys, to count the distinct ones exactly. */
#ifndef GEN_TRACE_SUMMARY_H
#define GEN_TRACE_SUMMARY_H

#include <gpucore/trace.h>
#include <stdio.h>

typedef struct summary summary;

typedef struct summary_source {
    gpc_key_type type;
    const char *origin; /* how the keys were made, or "" */
    const char *files;  /* NULL if they are generated */
    gpc_format format;  /* of the first file */
} summary_source;

/* `expected` is the number of keys to come, or 0. */
summary *summary_create(const summary_source *source, uint64_t expected);
void summary_add(summary *facts, const gpc_chunk *chunk);
/* Prints the summary and frees it. */
void summary_finish(summary *facts, gpc_device *device, FILE *stream);

#endif
