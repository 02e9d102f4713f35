/* The Zipf law: rank k of 1 to `ranks` has a weight of k^-theta, for any theta from 0 on. */
#ifndef GEN_TRACE_RANKS_H
#define GEN_TRACE_RANKS_H

#include "gen-trace/random.h"

typedef struct zipf_law {
    double theta;
    uint64_t ranks;
    double first_area, last_area; /* the hat's integral at either end */
    double squeeze;               /* a draw this near below its rank needs no further test */
} zipf_law;

/* Takes constant time. `ranks` must not be 0. */
zipf_law zipf_of(double theta, uint64_t ranks);
uint64_t zipf_draw(const zipf_law *law, random_stream *stream);

#endif
