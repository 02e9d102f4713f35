/* Keys for the tests of the model and the sorter: friendly ones, and those that broke other learned
 * sorts and indexes. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include <gpucore.h>

GPC_BEGIN_DECLS

typedef enum key_pattern {
    KEYS_UNIFORM, /* every bit at random: the whole signed range, and NaNs among floats */
    KEYS_BELL,
    KEYS_LOGARITHMIC,
    KEYS_CLUSTERED,
    KEYS_COMPOSITE, /* a group in the upper half, a small number in the lower */
    KEYS_SIXTEEN_VALUES,
    KEYS_MANY_REPEATS,
    KEYS_EQUAL,
    KEYS_ENDS,   /* the least and the greatest code, and their neighbours */
    KEYS_MIDDLE, /* the four codes around the middle: -0 and +0 among floats */
    KEYS_DENSE,  /* 2^63 + i or 2^31 + i, shuffled */
    KEYS_BURSTS, /* runs of neighbouring codes, of skewed lengths, with wide gaps between */
    KEYS_POWERS, /* of two, each with a few neighbours: no line spreads them */
    KEYS_SORTED,
    KEYS_REVERSED,
    KEY_PATTERNS
} key_pattern;

/* An array to free(). */
void *make_keys(gpc_key_type type, key_pattern pattern, uint64_t count);

/* The order of gpucore/key.h, from C's own comparisons of the type. */
int compare_keys(gpc_key_type type, uint64_t a, uint64_t b);
int compare_in_order(gpc_key_type type, gpc_float_order floats, uint64_t a, uint64_t b);
void order_keys(gpc_key_type type, void *keys, uint64_t count);

GPC_END_DECLS

#endif
