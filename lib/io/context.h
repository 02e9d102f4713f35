/* What a reader or a writer shares with its parts: its memory, its file's name and its failure. */
#ifndef GPCI_IO_CONTEXT_H
#define GPCI_IO_CONTEXT_H

#include "core/device.h"

#include <gpucore/trace.h>
#include <inttypes.h>
#include <stdarg.h>

#define GPCI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define GPCI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The fuzzer shrinks the sizes by this many bits, so that short inputs reach their edges. */
#ifndef GPCI_SHRINK
#define GPCI_SHRINK 0
#endif

enum {
    GPCI_CHUNK_ITEMS = 1 << (16 - GPCI_SHRINK),  /* in a trace's block, and in a reader's chunk */
    GPCI_MAX_LINE = 1 << (20 - GPCI_SHRINK),     /* or row, where quoted cells span lines */
    GPCI_BUFFER_BYTES = 1 << (20 - GPCI_SHRINK), /* a few blocks, and still within a core's cache */
    /* The format and a table's layout are told from this much, however much more has come, so
     * that files and pipes fare alike. */
    GPCI_HEAD_BYTES = 1 << (16 - GPCI_SHRINK),
    GPCI_SAMPLE_BYTES = 1 << (18 - GPCI_SHRINK)
};

enum { GPCI_NAME_BYTES = 512, GPCI_MESSAGE_BYTES = 1280 };

typedef struct gpci_context {
    gpc_allocator allocator;
    gpc_status status; /* the first failure */
    char name[GPCI_NAME_BYTES];
    char message[GPCI_MESSAGE_BYTES];
} gpci_context;

/* A zeroed handle of `bytes` that starts with a context, or NULL. gpci_free frees it. */
void *gpci_context_create(gpc_allocator allocator, size_t bytes);
/* A name that is too long keeps its end, which tells the format. */
void gpci_context_name(gpci_context *context, const char *name);

/* Uninitialised memory; NULL is a failure, and is recorded. Freeing accepts NULL. */
void *gpci_allocate(gpci_context *context, size_t bytes);
void gpci_free(gpci_context *context, void *memory);
/* Replaces *memory with `bytes` that start with its first `keep`. */
gpc_status gpci_enlarge(gpci_context *context, char **memory, size_t bytes, size_t keep);

/* Writes "NAME:LINE: text", or "NAME: text" for line 0. */
void gpci_compose(const gpci_context *context, char message[GPCI_MESSAGE_BYTES], uint64_t line,
                  const char *format, va_list arguments) __attribute__((format(printf, 4, 0)));
/* Records a failure, unless there is one already. */
void gpci_record_failure(gpci_context *context, gpc_status status, uint64_t line,
                         const char *format, ...) GPCI_PRINTF(4);
/* The same as an expression whose value is the status. */
#define GPCI_FAIL(context, status, line, ...) \
    (gpci_record_failure(context, status, line, __VA_ARGS__), (gpc_status)(status))
/* Records errno's words after `action`, such as "cannot read". */
gpc_status gpci_fail_system(gpci_context *context, const char *action);

/* A piece of the input, not terminated. */
typedef struct gpci_span {
    const char *begin;
    const char *end;
} gpci_span;

static inline size_t gpci_span_size(gpci_span span)
{
    return (size_t)(span.end - span.begin);
}

/* These ignore the case of ASCII letters. */
bool gpci_span_starts(gpci_span span, const char *prefix);
bool gpci_span_equals(gpci_span span, const char *text);
bool gpci_name_ends(const gpci_context *context, const char *suffix);
/* The same, but .gz or .zst may follow. */
bool gpci_name_has_suffix(const gpci_context *context, const char *suffix);

/* The start of a span in quotes, with control bytes escaped, for use within one expression. */
typedef struct gpci_quoted {
    char text[96];
} gpci_quoted;

gpci_quoted gpci_quote(gpci_span span);

#endif
