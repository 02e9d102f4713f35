#include "io/sink.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Less than a full block of 32-bit keys, so that full blocks are written without a copy. */
enum { BUFFER_BYTES = 1 << 17 };

gpc_status gpci_sink_open(gpci_sink *sink, gpci_context *context, int descriptor,
                          const gpci_codec *codec)
{
    *sink = (gpci_sink){.context = context, .descriptor = descriptor, .capacity = BUFFER_BYTES};
    GPCI_TRY(gpci_enlarge(context, &sink->buffer, BUFFER_BYTES, 0));
    if (!codec)
        return GPC_OK;
    GPCI_TRY(gpci_enlarge(context, &sink->compressed, BUFFER_BYTES, 0));
    return gpci_coder_start(&sink->coder, context, codec, true);
}

static gpc_status write_file(gpci_sink *sink, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(sink->descriptor, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return gpci_fail_system(sink->context, "cannot write");
        }
    }
    return GPC_OK;
}

static gpc_status emit(gpci_sink *sink, const char *data, size_t size, bool last)
{
    if (!sink->coder.codec)
        return write_file(sink, data, size);
    gpci_flow flow = {.in = data, .in_size = size};
    while (flow.in_size > 0 || (last && !sink->coder.between_frames)) {
        flow.out = sink->compressed;
        flow.out_room = BUFFER_BYTES;
        GPCI_TRY(gpci_coder_step(&sink->coder, &flow, last && flow.in_size == 0));
        GPCI_TRY(write_file(sink, sink->compressed, BUFFER_BYTES - flow.out_room));
    }
    return GPC_OK;
}

gpc_status gpci_sink_write(gpci_sink *sink, const void *data, size_t size)
{
    bool fits = size <= sink->capacity - sink->size;
    if (!fits && sink->holding) {
        size_t capacity = gpci_max(2 * sink->capacity, sink->size + size);
        GPCI_TRY(gpci_enlarge(sink->context, &sink->buffer, capacity, sink->size));
        sink->capacity = capacity;
    } else if (!fits) {
        GPCI_TRY(emit(sink, sink->buffer, sink->size, false));
        sink->size = 0;
        if (size > sink->capacity)
            return emit(sink, data, size, false);
    }
    memcpy(sink->buffer + sink->size, data, size);
    sink->size += size;
    return GPC_OK;
}

gpc_status gpci_sink_finish(gpci_sink *sink)
{
    return emit(sink, sink->buffer, sink->size, true);
}

void gpci_sink_close(gpci_sink *sink)
{
    gpci_coder_stop(&sink->coder);
    gpci_free(sink->context, sink->compressed);
    gpci_free(sink->context, sink->buffer);
}
