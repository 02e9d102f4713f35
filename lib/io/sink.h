/* Buffered output, compressed or not. */
#ifndef GPCI_IO_SINK_H
#define GPCI_IO_SINK_H

#include "io/codec.h"

typedef struct gpci_sink {
    gpci_context *context;
    int descriptor;
    gpci_coder coder;
    bool holding; /* the buffer grows, and nothing leaves it before the finish */
    char *buffer;
    size_t size;
    size_t capacity;
    char *compressed;
} gpci_sink;

/* `codec` may be NULL. */
gpc_status gpci_sink_open(gpci_sink *sink, gpci_context *context, int descriptor,
                          const gpci_codec *codec);
gpc_status gpci_sink_write(gpci_sink *sink, const void *data, size_t size);
gpc_status gpci_sink_finish(gpci_sink *sink);
/* Accepts a sink that is all zeros. */
void gpci_sink_close(gpci_sink *sink);

#endif
