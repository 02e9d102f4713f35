/* Messages and exit statuses. A message is one line on standard error, after the program's name,
 * with control bytes and invalid UTF-8 escaped. The functions that end the program go through
 * exit(), so handlers registered with atexit() run. */
#ifndef COMMON_MESSAGE_H
#define COMMON_MESSAGE_H

#include <gpucore/status.h>
#include <stdbool.h>
#include <stdint.h>

GPC_BEGIN_DECLS

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define NO_RETURN __attribute__((noreturn))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2, EXIT_WRONG_ANSWER = 3 };

/* Names the program, and has a failed write to stdout end it with status 1. options_parse calls
 * this. */
void message_start(const char *program);
const char *program_name(void);

NO_RETURN void die(const char *format, ...) PRINTF_LIKE(1);       /* status 1 */
NO_RETURN void die_usage(const char *format, ...) PRINTF_LIKE(1); /* status 2 */
NO_RETURN void die_wrong(const char *format, ...) PRINTF_LIKE(1); /* status 3 */

/* A remark, which --quiet silences. */
void note(const char *format, ...) PRINTF_LIKE(1);
void message_set_quiet(bool quiet);

GPC_END_DECLS

#endif
