#include "gen-trace/sink.h"

sink sink_open(const output_options *options, bool summarise)
{
    sink out = {0};
    if (summarise)
        out.page = output_file_open(options->path ? options->path : "-", false);
    else
        out.writer = output_open(options);
    return out;
}

void sink_start(sink *out, const summary_source *source, uint64_t count)
{
    if (out->page)
        out->facts = summary_create(source, count);
    else
        output_start(out->writer, source->type, source->origin, count);
}

void sink_put(sink *out, const gpc_chunk *chunk)
{
    if (out->page)
        summary_add(out->facts, chunk);
    else
        output_put(out->writer, chunk);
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
        output_file_close(out->page);
    } else {
        output_close(out->writer);
    }
}
