/* Drawing without repeats. */
#ifndef GEN_TRACE_DISTINCT_H
#define GEN_TRACE_DISTINCT_H

#include "gen-trace/array.h"
#include "gen-trace/distribution.h"

/* The first `count` distinct keys that the law draws. Ends the program with status 2 as soon as it
 * is clear that they won't come. */
key_array draw_distinct(const key_law *law, gpc_device *device, uint64_t count);

#endif
