#include "io/source.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_ROOM = 8 }; /* a producer can always write one character */

static gpc_status read_file(gpci_source *source, gpci_flow *flow)
{
    ssize_t size;
    while ((size = read(source->descriptor, flow->out, flow->out_room)) < 0) {
        if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = source->descriptor, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return gpci_fail_system(source->context, "cannot read");
    }
    source->ended = size == 0;
    flow->out += size;
    return GPC_OK;
}

void gpci_source_of_file(gpci_source *source, gpci_context *context, int descriptor)
{
    *source = (gpci_source){.context = context,
                            .produce = read_file,
                            .descriptor = descriptor,
                            .size = GPCI_SIZE_UNKNOWN};
    struct stat file;
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    if (position >= 0 && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size > position)
        source->size = (uint64_t)(file.st_size - position);
}

static void stack(gpci_source *source, gpci_source *below, gpci_produce *produce)
{
    *source = (gpci_source){
        .context = below->context, .produce = produce, .below = below, .size = GPCI_SIZE_UNKNOWN};
}

static gpc_status decompress(gpci_source *source, gpci_flow *flow)
{
    const char *out = flow->out;
    while (flow->out == out) {
        GPCI_TRY(gpci_source_need(source->below, 1));
        size_t size = gpci_source_buffered(source->below);
        if (size == 0 && source->coder.between_frames) {
            source->ended = true;
            break;
        }
        flow->in = gpci_source_peek(source->below).begin;
        /* Tapes and some tools pad with zeros, which start no frame. */
        if (source->coder.between_frames && *flow->in == 0) {
            gpci_source_take(source->below, 1);
            continue;
        }
        flow->in_size = size;
        GPCI_TRY(gpci_coder_step(&source->coder, flow, false));
        gpci_source_take(source->below, size - flow->in_size);
        if (size == 0 && flow->out == out && !source->coder.between_frames)
            return GPCI_FAIL(source->context, GPC_ERR_FORMAT, 0, "the %s data is cut short",
                             source->coder.codec->name);
    }
    return GPC_OK;
}

gpc_status gpci_source_decompressing(gpci_source *source, gpci_source *below,
                                     const gpci_codec *codec)
{
    stack(source, below, decompress);
    return gpci_coder_start(&source->coder, source->context, codec, false);
}

/* A surrogate without its partner becomes a question mark, which no number holds either. */
static gpc_status transcode_utf16(gpci_source *source, gpci_flow *flow)
{
    GPCI_TRY(gpci_source_need(source->below, 4));
    char *in = (char *)gpci_source_peek(source->below).begin;
    const size_t size = gpci_source_buffered(source->below);
    size_t left = size;
    source->ended = size == 0;
    if (size == 1)
        return GPCI_FAIL(source->context, GPC_ERR_FORMAT, 0, "the UTF-16 text is cut short");
    (void)iconv(source->converter, &in, &left, &flow->out, &flow->out_room);
    if (left == size && size > 0) {
        *flow->out++ = '?';
        left -= 2;
    }
    gpci_source_take(source->below, size - left);
    return GPC_OK;
}

gpc_status gpci_source_of_utf16(gpci_source *source, gpci_source *below, bool big_endian)
{
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1)
        return gpci_fail_system(below->context, "cannot convert from UTF-16");
    stack(source, below, transcode_utf16);
    source->converter = converter;
    return GPC_OK;
}

void gpci_source_close(gpci_source *source)
{
    gpci_coder_stop(&source->coder);
    if (source->converter)
        iconv_close(source->converter);
    gpci_free(source->context, source->buffer);
    *source = (gpci_source){0};
}

static gpc_status make_room(gpci_source *source)
{
    size_t buffered = gpci_source_buffered(source);
    if (source->start > 0 && (buffered == 0 || source->capacity - source->end < LEAST_ROOM)) {
        memmove(source->buffer, source->buffer + source->start, buffered);
        source->start = 0;
        source->end = buffered;
    }
    if (source->capacity - source->end >= LEAST_ROOM)
        return GPC_OK;
    size_t capacity = gpci_max(GPCI_BUFFER_BYTES, 2 * source->capacity);
    GPCI_TRY(
        gpci_enlarge(source->context, &source->buffer, capacity + GPCI_SOURCE_PADDING, buffered));
    source->capacity = capacity;
    return GPC_OK;
}

gpc_status gpci_source_need(gpci_source *source, size_t bytes)
{
    while (gpci_source_buffered(source) < bytes && !source->ended) {
        GPCI_TRY(make_room(source));
        gpci_flow flow = {.out = source->buffer + source->end,
                          .out_room = source->capacity - source->end};
        GPCI_TRY(source->produce(source, &flow));
        source->end = (size_t)(flow.out - source->buffer);
        memset(flow.out, 0, GPCI_SOURCE_PADDING);
    }
    return GPC_OK;
}
