#include "gen-trace/array.h"

#include "common/memory.h"
#include "common/reference_sort.h"

#include <string.h>

enum {
    GRAIN = 1 << 14,
    GATHER_GROUP = 64 /* a shuffle's reads are prefetched this many at a time */
};

void *array_address(const key_array *array, uint64_t index)
{
    return (char *)array->keys + index * gpc_key_bytes(array->type);
}

void *array_reserve(key_array *array, uint64_t more)
{
    if (!array->keys || more > array->room - array->count) {
        array->room = max_of(array->count + more, array->room + array->room / 2);
        array->keys = reallocate(array->keys, array->room, gpc_key_bytes(array->type));
    }
    return array_address(array, array->count);
}

void array_append(key_array *array, const void *keys, uint64_t count)
{
    void *end = array_reserve(array, count);
    if (count > 0)
        memcpy(end, keys, count * gpc_key_bytes(array->type));
    array->count += count;
}

void array_push(key_array *array, uint64_t key)
{
    array_reserve(array, 1);
    array_set(array, array->count++, key);
}

void array_sort(key_array *array, gpc_device *device)
{
    reference_sort(device, array->type, array->keys, NULL, 0, array->count);
}

static void swap_ends(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    key_array *array = context;
    for (uint64_t i = begin; i < end; i++) {
        uint64_t mirror = array->count - 1 - i;
        uint64_t key = array_at(array, i);
        array_set(array, i, array_at(array, mirror));
        array_set(array, mirror, key);
    }
}

void array_reverse(key_array *array, gpc_device *device)
{
    gpc_parallel_for(device, array->count / 2, GRAIN, swap_ends, array);
}

typedef struct shuffle_job {
    const key_array *from;
    key_array to;
    permutation order;
} shuffle_job;

static void gather(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    shuffle_job *job = context;
    for (; begin < end; begin += GATHER_GROUP) {
        uint64_t sources[GATHER_GROUP];
        uint64_t count = min_of(GATHER_GROUP, end - begin);
        for (uint64_t i = 0; i < count; i++) {
            sources[i] = permutation_at(&job->order, begin + i);
            __builtin_prefetch(array_address(job->from, sources[i]));
        }
        for (uint64_t i = 0; i < count; i++)
            array_set(&job->to, begin + i, array_at(job->from, sources[i]));
    }
}

key_array array_shuffled(const key_array *array, gpc_device *device, uint64_t seed,
                         random_purpose purpose)
{
    shuffle_job job = {array, {.type = array->type}, permutation_of(array->count, seed, purpose)};
    array_reserve(&job.to, array->count);
    job.to.count = array->count;
    gpc_parallel_for(device, array->count, GRAIN, gather, &job);
    return job.to;
}
