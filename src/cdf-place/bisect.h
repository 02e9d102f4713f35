/* The baseline of the phase `search`: Thrust's lower_bound on a GPU, and its like on the CPU. */
#ifndef CDF_PLACE_BISECT_H
#define CDF_PLACE_BISECT_H

#include "common/loop.h"

#include <gpucore/key_code.h>

GPC_BEGIN_DECLS

typedef struct bisection {
    gpc_key_type type;
    bool descending;
    uint64_t count; /* of each array */
    const void *sorted;
    const void *keys;
    uint64_t *ranks;
} bisection;

PORTABLE bool comes_before(gpc_key_type type, bool descending, uint64_t left, uint64_t right)
{
    return gpc_key_encode(type, descending ? right : left) <
           gpc_key_encode(type, descending ? left : right);
}

void bisect_on_gpu(const bisection *job, gpc_stream stream);

GPC_END_DECLS

#endif
