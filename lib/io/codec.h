/* Compression, both ways, behind one table. */
#ifndef GPCI_IO_CODEC_H
#define GPCI_IO_CODEC_H

#include "io/context.h"

/* A step advances both pointers past what it used. */
typedef struct gpci_flow {
    const char *in;
    size_t in_size;
    char *out;
    size_t out_room;
} gpci_flow;

typedef struct gpci_coder {
    const struct gpci_codec *codec; /* NULL until started */
    gpci_context *context;
    void *state;
    bool encoding;
    bool between_frames; /* the latest step ended a frame */
    const char *why;     /* the words for a step's failure */
} gpci_coder;

typedef struct gpci_codec {
    gpc_compression id;
    const char *name;
    const char *suffix;
    bool (*matches)(uint32_t magic);
    bool (*start)(gpci_coder *coder); /* false for lack of memory */
    gpc_status (*step)(gpci_coder *coder, gpci_flow *flow, bool last);
    void (*stop)(gpci_coder *coder);
} gpci_codec;

/* Each returns NULL if there is none. */
const gpci_codec *gpci_codec_numbered(gpc_compression id);
const gpci_codec *gpci_codec_of_data(gpci_span head);

gpc_status gpci_coder_start(gpci_coder *coder, gpci_context *context, const gpci_codec *codec,
                            bool encoding);
/* With `last`, an encoder works towards the end of its frame. */
gpc_status gpci_coder_step(gpci_coder *coder, gpci_flow *flow, bool last);
void gpci_coder_stop(gpci_coder *coder);

#endif
