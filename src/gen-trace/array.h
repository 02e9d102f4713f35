/* Keys held in memory, in their own width. */
#ifndef GEN_TRACE_ARRAY_H
#define GEN_TRACE_ARRAY_H

#include "gen-trace/random.h"

#include "common/bits.h"
#include <gpucore/device.h>
#include <gpucore/key.h>
#include <gpucore/key_code.h>

/* Set `type` and leave the rest 0; free() the keys. */
typedef struct key_array {
    gpc_key_type type;
    uint64_t count, room;
    void *keys;
} key_array;

static inline uint64_t array_at(const key_array *array, uint64_t index)
{
    return word_at(array->keys, array->type <= GPC_F32 ? 4 : 8, index);
}

/* The key's place in the order of its type. */
static inline uint64_t array_code(const key_array *array, uint64_t index)
{
    return gpc_key_encode(array->type, array_at(array, index));
}

static inline void array_set(key_array *array, uint64_t index, uint64_t key)
{
    set_word(array->keys, array->type <= GPC_F32 ? 4 : 8, index, key);
}

void *array_address(const key_array *array, uint64_t index);

/* Makes room for `more` keys, and returns where they go. */
void *array_reserve(key_array *array, uint64_t more);
void array_append(key_array *array, const void *keys, uint64_t count);
void array_push(key_array *array, uint64_t key);

void array_sort(key_array *array, gpc_device *device);
void array_reverse(key_array *array, gpc_device *device);
/* A new array with the same keys in a random order. */
key_array array_shuffled(const key_array *array, gpc_device *device, uint64_t seed,
                         random_purpose purpose);

#endif
