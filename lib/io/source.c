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

static char *put_utf8(char *out, uint32_t character)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(leads[more] | character >> (6 * more));
    while (more--)
        *out++ = (char)(0x80 | (character >> (6 * more) & 0x3f));
    return out;
}

static uint32_t utf16_unit(const gpci_source *source, const char *at)
{
    uint16_t unit;
    memcpy(&unit, at, sizeof unit);
    return source->big_endian ? __builtin_bswap16(unit) : unit;
}

/* A surrogate without its partner passes as it is: no number holds one, so no key is changed. */
static gpc_status transcode_utf16(gpci_source *source, gpci_flow *flow)
{
    GPCI_TRY(gpci_source_need(source->below, 4));
    gpci_span in = gpci_source_peek(source->below);
    if (gpci_span_size(in) == 1)
        return GPCI_FAIL(source->context, GPC_ERR_FORMAT, 0, "the UTF-16 text is cut short");
    source->ended = in.begin == in.end;
    const char *at = in.begin;
    const char *last_out = flow->out + flow->out_room - 4;
    ptrdiff_t least = source->below->ended ? 2 : 4;
    for (; in.end - at >= least && flow->out <= last_out; at += 2) {
        uint32_t character = utf16_unit(source, at);
        if (character >> 10 == 0x36 && in.end - at >= 4 &&
            utf16_unit(source, at + 2) >> 10 == 0x37) {
            at += 2;
            character = 0x10000 + ((character & 0x3ff) << 10 | (utf16_unit(source, at) & 0x3ff));
        }
        flow->out = put_utf8(flow->out, character);
    }
    gpci_source_take(source->below, (size_t)(at - in.begin));
    return GPC_OK;
}

void gpci_source_of_utf16(gpci_source *source, gpci_source *below, bool big_endian)
{
    stack(source, below, transcode_utf16);
    source->big_endian = big_endian;
}

void gpci_source_close(gpci_source *source)
{
    gpci_coder_stop(&source->coder);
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
