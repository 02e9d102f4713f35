/* A random one-to-one map of [0, count) onto itself, which needs no table. */
#ifndef COMMON_PERMUTATION_H
#define COMMON_PERMUTATION_H

#include <stdint.h>

enum { PERMUTATION_ROUNDS = 8 };

typedef struct permutation {
    uint64_t count;
    unsigned low_bits, high_bits;
    uint64_t round_keys[PERMUTATION_ROUNDS]; /* any random words will do */
} permutation;

permutation permutation_seeded(uint64_t count, uint64_t seed);
/* `index` is below the count. */
uint64_t permutation_at(const permutation *order, uint64_t index);

#endif
