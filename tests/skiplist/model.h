/* A skip list beside a sorted array that must always hold the same pairs. Keys are given as codes,
 * and become the list's type on the way in. */
#ifndef TESTS_SKIPLIST_MODEL_H
#define TESTS_SKIPLIST_MODEL_H

#include "../harness.h"

#include <gpucore/key_code.h>

/* Check's own assertions log each success, which is too slow for millions. */
#define EXPECT(got, wanted)                        \
    do {                                           \
        if ((uint64_t)(got) != (uint64_t)(wanted)) \
            ck_assert_uint_eq(got, wanted);        \
    } while (0)

typedef struct pair {
    uint64_t code;
    uint64_t value;
} pair;

typedef struct twin {
    gpc_skiplist *list;
    gpc_key_type type;
    size_t width, value_width;
    uint64_t top; /* the greatest code */
    pair *pairs;
    uint64_t size;
    uint64_t seed;
    uint64_t capacity;
    uint64_t next_row;
} twin;

/* Each mode with each width and each kind of entry table; the key types take turns. The last
 * four have values of the other width. */
enum { TWIN_VARIANTS = 16 };
void twin_open(twin *t, int variant);
/* With a capacity, every variant is in the tuned mode. */
void twin_open_fixed(twin *t, int variant, uint64_t capacity);
void twin_open_with(twin *t, gpc_device *device, gpc_key_type type, gpc_skiplist_options options);
/* Compares the whole content, then frees both. */
void twin_close(twin *t);

/* The index of the first pair at or above the code. */
uint64_t twin_lower_bound(const twin *t, uint64_t code);
const pair *twin_lookup(const twin *t, uint64_t code);
uint64_t twin_count_range(const twin *t, uint64_t low, uint64_t high);
/* A new array of the codes' keys. */
void *twin_keys(const twin *t, const uint64_t *codes, uint64_t count);
/* A random number. */
uint64_t twin_below(twin *t, uint64_t limit);

/* Room for a batch's codes, which twin_sequence fills and returns. */
enum { TWIN_MOST = 300000 };
extern uint64_t twin_codes[TWIN_MOST];
const uint64_t *twin_sequence(uint64_t count, uint64_t first, uint64_t step);

/* Each runs one call, and unless that fails, checks every result and updates the array. A batch of
 * one kind must act as a loop would. In a mixed one, operations that share a key must be alike. */
gpc_status twin_load(twin *t, const uint64_t *codes, uint64_t count);
gpc_status twin_write(twin *t, gpc_op op, const uint8_t *ops, const uint64_t *codes,
                      uint64_t count);
/* Adds, or else find-or-inserts. */
gpc_status twin_update(twin *t, bool adds, const uint64_t *codes, uint64_t count);
gpc_status twin_assign(twin *t, const uint64_t *codes, uint64_t count);
gpc_status twin_erase_ranges(twin *t, const uint64_t *lows, const uint64_t *highs, uint64_t count);
gpc_status twin_snapshot(const twin *t, twin *frozen);
/* Checks every read from each code, alone and as a mixed batch. */
void twin_check_reads(twin *t, const uint64_t *codes, uint64_t count);
void twin_check_content(twin *t);

/* One write of a history of appends, windows and holes, whose keys so far lie between two codes. */
typedef struct history {
    uint64_t oldest, newest;
} history;
void twin_take_step(twin *t, history *so_far);
/* Erases every `step`-th of `count` pairs from the one at `first`. */
void twin_erase_stretch(twin *t, uint64_t first, uint64_t count, uint64_t step);
/* Reads from present keys, from their neighbours and from the middle of the gaps, and long scans.
 */
void twin_check_around(twin *t, uint64_t count);

gpc_skiplist_stats twin_stats(const twin *t);
/* For a list whose `entries` is the default. */
uint64_t twin_segments(const twin *t);

#endif
