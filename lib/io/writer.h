/* A writer from the inside, as its formats see it. */
#ifndef GPCI_IO_WRITER_H
#define GPCI_IO_WRITER_H

#include "io/format.h"
#include "io/sink.h"

/* How a header gets a count that comes before its keys. */
typedef enum gpci_counting {
    GPCI_COUNT_KNOWN,
    GPCI_COUNT_OVERWRITTEN, /* at the end, in the file */
    GPCI_COUNT_HELD_BACK    /* at the end, in the sink, which keeps everything until then */
} gpci_counting;

struct gpc_writer {
    gpci_context context;
    gpc_writer_options options; /* its origin is the copy below */
    const gpci_format *format;
    gpci_sink sink;
    gpci_counting counting;
    int64_t header_offset;
    void *state;         /* the format's own, from gpci_allocate */
    uint64_t item_count; /* keys and operations taken */
    bool open;
    bool in_phase;
    char origin[GPC_MAX_ORIGIN + 1];
};

#define GPCI_MISUSE(writer, ...) GPCI_FAIL(&(writer)->context, GPC_ERR_ARGUMENT, 0, __VA_ARGS__)

#endif
