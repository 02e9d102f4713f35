/* A set of numbers below a bound that finds the next member in logarithmic time, however sparse it
 * is. Threads may add and remove at once, or remove and search at once, but not add and search. */
#ifndef SL_BENCH_BITSET_H
#define SL_BENCH_BITSET_H

#include <stdint.h>

enum { BITSET_MAX_LEVELS = 11 };

/* Level 0 has a bit for each number. A bit of a higher level is set if its word of the level below
 * may be nonzero; searches clear those that they find stale. */
typedef struct bitset {
    unsigned levels;
    uint64_t *words[BITSET_MAX_LEVELS];
    uint64_t word_counts[BITSET_MAX_LEVELS];
} bitset;

bitset bitset_create(uint64_t bound);
void bitset_free(bitset *set);
void bitset_clear(bitset *set);
void bitset_add(bitset *set, uint64_t number);
void bitset_remove(bitset *set, uint64_t number);
/* The least member at or above `from`, or UINT64_MAX. */
uint64_t bitset_next(bitset *set, uint64_t from);

#endif
