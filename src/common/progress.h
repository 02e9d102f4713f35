/* A line on standard error that says what the program is doing. It shows only on a terminal, once
 * the program has run for a second, and not under --quiet. A thread of its own redraws it. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include "common/message.h"

#include <time.h>

GPC_BEGIN_DECLS

/* Names the work from now on, and forgets the count. */
void progress_stage(const char *format, ...) PRINTF_LIKE(1);
/* How far that work is; `total` is 0 if unknown. Cheap, and safe from any thread. */
void progress_count(uint64_t done, uint64_t total);
/* Wipes the line until the next stage. Messages and reports do this themselves. */
void progress_end(void);
void progress_allow(bool allowed);

double clock_seconds(clockid_t clock);

GPC_END_DECLS

#endif
