/* A skip list beside a sorted array that must always hold the same pairs. Keys are given as codes,
 * and become the list's type on the way in. */
#ifndef TESTS_SKIPLIST_MODEL_H
#define TESTS_SKIPLIST_MODEL_H

#include "../harness.h"

typedef struct pair {
    uint64_t code;
    uint64_t value;
} pair;

typedef struct twin {
    gpc_skiplist *list;
    gpc_key_type type;
    size_t width;
    uint64_t top; /* the greatest code */
    pair *pairs;
    uint64_t size;
    uint64_t seed;
} twin;

/* Each mode with each width and each kind of entry table; the key types take turns. */
enum { TWIN_VARIANTS = 12 };
void twin_open(twin *t, int variant);
void twin_open_with(twin *t, gpc_device *device, gpc_key_type type, gpc_skiplist_options options);
/* Compares the whole content, then frees both. */
void twin_close(twin *t);

/* The index of the first pair at or above the code. */
uint64_t twin_lower_bound(const twin *t, uint64_t code);

/* Each runs one call, and unless that fails, checks every result and updates the array. Where
 * operations share a key, twin_write takes only batches of one kind. */
gpc_status twin_load(twin *t, const uint64_t *codes, uint64_t count);
gpc_status twin_write(twin *t, gpc_op op, const uint8_t *ops, const uint64_t *codes,
                      uint64_t count);
/* Checks find, next, previous, scan and range count from each code, alone and as a mixed batch. */
void twin_check_reads(twin *t, const uint64_t *codes, uint64_t count);
void twin_check_content(twin *t);

gpc_skiplist_stats twin_stats(const twin *t);

#endif
