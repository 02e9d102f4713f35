/* Keys that are not loaded, each given once: for inserts and for misses.
 *
 * They come from the distribution of the loaded keys, if there is one, while it has new ones to
 * give; then from random gaps between the loaded keys; then from above and below them. */
#ifndef GEN_TRACE_FRESH_H
#define GEN_TRACE_FRESH_H

#include "gen-trace/array.h"
#include "gen-trace/distribution.h"

typedef struct fresh_keys fresh_keys;

/* Removes the repeats from `loaded`, which must outlive the result; fresh_next may sort it. `law`
 * is NULL for the keys of a file. `expected` is about the number of keys that will be taken. */
fresh_keys *fresh_open(gpc_device *device, const key_law *law, uint64_t seed, key_array *loaded,
                       uint64_t expected);
uint64_t fresh_next(fresh_keys *fresh);
void fresh_close(fresh_keys *fresh);

#endif
