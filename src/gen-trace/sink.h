/* Where the chunks go: to a writer, or into the summary. A failure ends the program. */
#ifndef GEN_TRACE_SINK_H
#define GEN_TRACE_SINK_H

#include "common/output.h"
#include "gen-trace/summary.h"

typedef struct sink {
    output *writer;
    output_file *page; /* for the summary */
    summary *facts;
} sink;

sink sink_open(const output_options *options, bool summarise);
/* `count` is the exact number of keys to come, or 0 if it is not known. */
void sink_start(sink *out, const summary_source *source, uint64_t count);
void sink_put(sink *out, const gpc_chunk *chunk);
void sink_phase(sink *out, const char *name);
void sink_close(sink *out, gpc_device *device);

#endif
