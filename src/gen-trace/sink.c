#include "gen-trace/sink.h"

#include <stdlib.h>

void exit_unless_ok(int status)
{
    if (status != 0)
        exit(status);
}

sink sink_open(const output_options *options, bool summarise)
{
    sink out = {0};
    if (summarise)
        exit_unless_ok(output_file_open(options->path ? options->path : "-", false, &out.page));
    else
        exit_unless_ok(output_open(options, &out.writer));
    return out;
}

void sink_start(sink *out, const summary_source *source, uint64_t count)
{
    if (out->page)
        out->facts = summary_create(source, count);
    else
        exit_unless_ok(output_start(out->writer, source->type, source->origin, count));
}

void sink_put(sink *out, const gpc_chunk *chunk)
{
    if (out->page)
        summary_add(out->facts, chunk);
    else
        exit_unless_ok(output_put(out->writer, chunk));
}

void sink_phase(sink *out, const char *name)
{
    sink_put(out, &(gpc_chunk){
                      .struct_size = sizeof(gpc_chunk), .kind = GPC_CHUNK_PHASE, .phase = name});
}

void sink_close(sink *out, gpc_device *device)
{
    if (out->page) {
        summary_finish(out->facts, device, output_file_stream(out->page));
        exit_unless_ok(output_file_close(out->page, 0));
    } else {
        exit_unless_ok(output_close(out->writer, 0));
    }
}
