/* Buffered input with look-ahead. Sources stack: a file, its decompression, UTF-16 as UTF-8. */
#ifndef GPCI_IO_SOURCE_H
#define GPCI_IO_SOURCE_H

#include "io/codec.h"

#include <iconv.h>

/* A source's data is followed by this many bytes that may be read, and one that may be written. */
enum { GPCI_SOURCE_PADDING = 32 };
#define GPCI_SIZE_UNKNOWN UINT64_MAX

typedef struct gpci_source gpci_source;

/* Adds at least a byte at flow->out, or sets `ended`. The flow's input is not used. */
typedef gpc_status gpci_produce(gpci_source *source, gpci_flow *flow);

struct gpci_source {
    gpci_context *context;
    gpci_produce *produce;
    gpci_source *below;
    int descriptor;
    gpci_coder coder;
    iconv_t converter;
    bool ended;      /* nothing follows what is buffered */
    uint64_t size;   /* of all the data, where it can be known beforehand */
    uint64_t offset; /* how much of it has been taken */
    char *buffer;    /* `start` only ever moves to 0, so data keeps its alignment */
    size_t start;
    size_t end;
    size_t capacity;
};

void gpci_source_of_file(gpci_source *source, gpci_context *context, int descriptor);
gpc_status gpci_source_decompressing(gpci_source *source, gpci_source *below,
                                     const gpci_codec *codec);
gpc_status gpci_source_of_utf16(gpci_source *source, gpci_source *below, bool big_endian);
/* Accepts a source that is all zeros, and leaves one. */
void gpci_source_close(gpci_source *source);

/* Buffers at least `bytes`, or all that is left. Memory grows only as data arrives. */
gpc_status gpci_source_need(gpci_source *source, size_t bytes);

static inline size_t gpci_source_buffered(const gpci_source *source)
{
    return source->end - source->start;
}

/* Valid until the next gpci_source_need. */
static inline gpci_span gpci_source_peek(const gpci_source *source)
{
    return (gpci_span){source->buffer + source->start, source->buffer + source->end};
}

static inline void gpci_source_take(gpci_source *source, size_t bytes)
{
    source->start += bytes;
    source->offset += bytes;
}

#endif
