/* Numbers and untrusted text, made fit to show. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/message.h"

#include <gpucore/key.h>
#include <stdarg.h>

GPC_BEGIN_DECLS

/* Returned by value, for use within one expression: printf("%s", text_bytes(n).text). */
typedef struct short_text {
    char text[48];
} short_text;

short_text text_count(uint64_t count);                 /* 1,048,576 */
short_text text_bytes(uint64_t bytes);                 /* 1.50 GiB */
short_text text_seconds(double seconds);               /* 12.3 ms */
short_text text_rate(double per_second);               /* 4.56 G/s */
short_text text_real(double number);                   /* the shortest that reads back equal */
short_text text_key(gpc_key_type type, uint64_t bits); /* 32-bit keys are zero-extended */

/* These return memory for free(). */
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_format_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
/* Extends such a text, which may be NULL. */
void text_append(char **text, const char *format, ...) PRINTF_LIKE(2);
/* A copy with control characters and invalid UTF-8 written as \xNN. */
char *text_printable(const char *text);

/* The same into `to`, which has TEXT_ESCAPED_BYTES for each byte of `text` and for its end. */
enum { TEXT_ESCAPED_BYTES = 4 };
void text_escape(const char *text, char *to);

GPC_END_DECLS

#endif
