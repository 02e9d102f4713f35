#include "io/context.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void *gpci_context_create(gpc_allocator allocator, size_t bytes)
{
    if (!allocator.allocate)
        allocator = (gpc_allocator){gpci_system_allocate, gpci_system_release, NULL};
    gpci_context *context = allocator.allocate(allocator.context, bytes);
    if (context) {
        memset(context, 0, bytes);
        context->allocator = allocator;
    }
    return context;
}

/* Copies as much as fits in `room` bytes, with control bytes as \xNN. Returns how much that was. */
static size_t escape(char *to, size_t room, gpci_span from)
{
    const char *at = from.begin;
    size_t used = 0;
    for (; at < from.end && used + sizeof "\\x00" <= room; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < ' ' || byte == 0x7f)
            used += (size_t)snprintf(to + used, room - used, "\\x%02x", byte);
        else
            to[used++] = *at;
    }
    to[used] = '\0';
    return (size_t)(at - from.begin);
}

void gpci_context_name(gpci_context *context, const char *name)
{
    gpci_span span = {name, name + strlen(name)};
    while (escape(context->name, sizeof context->name, span) < gpci_span_size(span))
        span.begin += gpci_span_size(span) / 2;
}

void *gpci_allocate(gpci_context *context, size_t bytes)
{
    void *memory = context->allocator.allocate(context->allocator.context, bytes);
    if (!memory)
        gpci_record_failure(context, GPC_ERR_HOST_MEMORY, 0,
                            "not enough host memory: needs %.1f MiB more", (double)bytes / 0x1p20);
    return memory;
}

void gpci_free(gpci_context *context, void *memory)
{
    if (memory)
        context->allocator.release(context->allocator.context, memory);
}

gpc_status gpci_enlarge(gpci_context *context, char **memory, size_t bytes, size_t keep)
{
    char *larger = gpci_allocate(context, bytes);
    if (!larger)
        return GPC_ERR_HOST_MEMORY;
    if (keep)
        memcpy(larger, *memory, keep);
    gpci_free(context, *memory);
    *memory = larger;
    return GPC_OK;
}

void gpci_compose(const gpci_context *context, char message[GPCI_MESSAGE_BYTES], uint64_t line,
                  const char *format, va_list arguments)
{
    int used = line ? snprintf(message, GPCI_MESSAGE_BYTES, "%s:%" PRIu64 ": ", context->name, line)
                    : snprintf(message, GPCI_MESSAGE_BYTES, "%s: ", context->name);
    (void)vsnprintf(message + used, GPCI_MESSAGE_BYTES - (size_t)used, format, arguments);
}

void gpci_record_failure(gpci_context *context, gpc_status status, uint64_t line,
                         const char *format, ...)
{
    if (context->status != GPC_OK)
        return;
    char message[GPCI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    gpci_compose(context, message, line, format, arguments);
    va_end(arguments);
    memcpy(context->message, message, strlen(message) + 1);
    context->status = status;
}

gpc_status gpci_fail_system(gpci_context *context, const char *action)
{
    return GPCI_FAIL(context, GPC_ERR_IO, 0, "%s: %s", action, strerror(errno));
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool gpci_span_starts(gpci_span span, const char *prefix)
{
    for (; *prefix; prefix++, span.begin++)
        if (span.begin == span.end || lower_case(*span.begin) != lower_case(*prefix))
            return false;
    return true;
}

bool gpci_span_equals(gpci_span span, const char *text)
{
    return gpci_span_size(span) == strlen(text) && gpci_span_starts(span, text);
}

bool gpci_name_ends(const gpci_context *context, const char *suffix)
{
    const char *end = context->name + strlen(context->name);
    return strlen(context->name) >= strlen(suffix) &&
           gpci_span_equals((gpci_span){end - strlen(suffix), end}, suffix);
}

bool gpci_name_has_suffix(const gpci_context *context, const char *suffix)
{
    static const char *const tails[] = {"", ".gz", ".zst"};
    for (size_t i = 0; i < GPCI_LENGTH(tails); i++) {
        char whole[32];
        (void)snprintf(whole, sizeof whole, "%s%s", suffix, tails[i]);
        if (gpci_name_ends(context, whole))
            return true;
    }
    return false;
}

gpci_quoted gpci_quote(gpci_span span)
{
    char inside[64];
    bool whole = escape(inside, sizeof inside, span) == gpci_span_size(span);
    gpci_quoted quoted;
    (void)snprintf(quoted.text, sizeof quoted.text, "'%s%s'", inside, whole ? "" : "...");
    return quoted;
}
