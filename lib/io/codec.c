#include "io/codec.h"

#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* adding 16 asks for gzip's header and checksum */
    GZIP_MEMORY_LEVEL = 8,             /* zlib's default */
    GZIP_LEVEL = 1                     /* keys gain little from more, at a third of the speed */
};

static void advance(gpci_flow *flow, size_t read, size_t written)
{
    *flow = (gpci_flow){flow->in + read, flow->in_size - read, flow->out + written,
                        flow->out_room - written};
}

static bool gzip_matches(uint32_t magic)
{
    return (magic & 0xe0ffffff) == 0x00088b1f;
}

static void *gzip_allocate(void *context, unsigned count, unsigned bytes)
{
    return gpci_allocate(context, (size_t)count * bytes);
}

static void gzip_free(void *context, void *memory)
{
    gpci_free(context, memory);
}

static bool gzip_start(gpci_coder *coder)
{
    z_stream *stream = coder->state = gpci_allocate(coder->context, sizeof *stream);
    if (!stream)
        return false;
    *stream = (z_stream){.zalloc = gzip_allocate, .zfree = gzip_free, .opaque = coder->context};
    if (!coder->encoding)
        return inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK;
    return deflateInit2(stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK;
}

static gpc_status gzip_step(gpci_coder *coder, gpci_flow *flow, bool last)
{
    z_stream *stream = coder->state;
    stream->next_in = (const Bytef *)flow->in;
    stream->avail_in = (uInt)gpci_min(flow->in_size, UINT_MAX);
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)gpci_min(flow->out_room, UINT_MAX);
    int result = coder->encoding ? deflate(stream, last ? Z_FINISH : Z_NO_FLUSH)
                                 : inflate(stream, Z_NO_FLUSH);
    advance(flow, (size_t)((const char *)stream->next_in - flow->in),
            (size_t)((char *)stream->next_out - flow->out));
    coder->between_frames = result == Z_STREAM_END;
    if (coder->between_frames && !coder->encoding)
        result = inflateReset(stream);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return GPC_OK;
    coder->why = stream->msg ? stream->msg : zError(result);
    return result == Z_MEM_ERROR ? GPC_ERR_HOST_MEMORY : GPC_ERR_FORMAT;
}

static void gzip_stop(gpci_coder *coder)
{
    (void)(coder->encoding ? deflateEnd(coder->state) : inflateEnd(coder->state));
    gpci_free(coder->context, coder->state);
}

static bool zstd_matches(uint32_t magic)
{
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* The stable interface of libzstd takes no allocator, so its memory comes from malloc. */
static bool zstd_start(gpci_coder *coder)
{
    coder->state = coder->encoding ? (void *)ZSTD_createCCtx() : (void *)ZSTD_createDCtx();
    if (coder->state && coder->encoding)
        (void)ZSTD_CCtx_setParameter(coder->state, ZSTD_c_checksumFlag, 1);
    return coder->state;
}

static gpc_status zstd_step(gpci_coder *coder, gpci_flow *flow, bool last)
{
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_room, 0};
    size_t result = coder->encoding ? ZSTD_compressStream2(coder->state, &out, &in,
                                                           last ? ZSTD_e_end : ZSTD_e_continue)
                                    : ZSTD_decompressStream(coder->state, &out, &in);
    advance(flow, in.pos, out.pos);
    coder->between_frames = result == 0 && (last || !coder->encoding);
    coder->why = ZSTD_getErrorName(result);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return GPC_OK;
    case ZSTD_error_memory_allocation:
        return GPC_ERR_HOST_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        coder->why = "its window is over the limit of 128 MiB; pipe it through zstd -d --long=31";
        return GPC_ERR_LIMIT;
    default:
        return GPC_ERR_FORMAT;
    }
}

static void zstd_stop(gpci_coder *coder)
{
    (void)(coder->encoding ? ZSTD_freeCCtx(coder->state) : ZSTD_freeDCtx(coder->state));
}

static const gpci_codec codecs[] = {
    {GPC_COMPRESSION_GZIP, "gzip", ".gz", gzip_matches, gzip_start, gzip_step, gzip_stop},
    {GPC_COMPRESSION_ZSTD, "zstd", ".zst", zstd_matches, zstd_start, zstd_step, zstd_stop},
};

const gpci_codec *gpci_codec_numbered(gpc_compression id)
{
    for (size_t i = 0; i < GPCI_LENGTH(codecs); i++)
        if (codecs[i].id == id)
            return &codecs[i];
    return NULL;
}

const gpci_codec *gpci_codec_of_data(gpci_span head)
{
    uint32_t magic = 0;
    memcpy(&magic, head.begin, gpci_min(gpci_span_size(head), sizeof magic));
    for (size_t i = 0; i < GPCI_LENGTH(codecs); i++)
        if (codecs[i].matches(magic))
            return &codecs[i];
    return NULL;
}

gpc_status gpci_coder_start(gpci_coder *coder, gpci_context *context, const gpci_codec *codec,
                            bool encoding)
{
    *coder = (gpci_coder){.codec = codec, .context = context, .encoding = encoding};
    if (codec->start(coder))
        return GPC_OK;
    return GPCI_FAIL(context, GPC_ERR_HOST_MEMORY, 0, "not enough host memory for %s", codec->name);
}

gpc_status gpci_coder_step(gpci_coder *coder, gpci_flow *flow, bool last)
{
    gpc_status status = coder->codec->step(coder, flow, last);
    if (status == GPC_OK)
        return GPC_OK;
    return GPCI_FAIL(coder->context, status, 0, "%s %s data: %s",
                     status == GPC_ERR_FORMAT ? "damaged" : "cannot process the",
                     coder->codec->name, coder->why);
}

void gpci_coder_stop(gpci_coder *coder)
{
    if (coder->state)
        coder->codec->stop(coder);
    *coder = (gpci_coder){0};
}
