/* The keys seen so far, for dropping repeats. */
#ifndef GEN_TRACE_KEYSET_H
#define GEN_TRACE_KEYSET_H

#include "gen-trace/array.h"

typedef struct key_set key_set;

/* The set grows past `expected` keys if it must. */
key_set *key_set_create(gpc_device *device, uint64_t expected);
void key_set_destroy(key_set *set);
uint64_t key_set_bytes(uint64_t expected);

/* Adds the array's keys from `first` on, and removes from the array those that the set held by
 * then. The rest keep their order, so the result doesn't depend on the number of threads. */
void key_set_filter(key_set *set, key_array *array, uint64_t first);

#endif
