/* Runs a sort with any options, and compares every byte of its outputs with a plain stable sort
 * that uses C's own comparisons. */
#ifndef TESTS_SORT_ORACLE_H
#define TESTS_SORT_ORACLE_H

#include "../harness.h"
#include "../keys.h"

typedef struct scene {
    gpc_key_type type;
    gpc_sorter_options options; /* always stable */
    key_pattern pattern;        /* of the first column; each further one takes the next */
    uint64_t count;
    uint64_t spare; /* if not 0, `count` is a live count, and its limit so much more */
    uint64_t row_length;
    uint64_t max_segment; /* if not 0, there are offsets, to segments of skewed sizes up to this */
    uint64_t top;
    bool unique;
    bool in_place;
    bool without_keys; /* their outputs are NULL */
    bool on_host;      /* the keys and values are */
    bool own_scratch;  /* of the estimated size; otherwise the sorter reserves, and may not grow */
    const gpc_cdf *model;
} scene;

void check_scene(const scene *s);

#endif
