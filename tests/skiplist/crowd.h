/* What each thread of a crowd does through a view, as one source for host threads and kernels. */
#ifndef TESTS_SKIPLIST_CROWD_H
#define TESTS_SKIPLIST_CROWD_H

#include <gpucore/skiplist_view.h>

GPC_BEGIN_DECLS

/* In a MIXED crowd, key k is: if k % 4 is 0, a counter that is never erased; if 1, never there;
 * otherwise inserted, put and erased, with a value that names its key. */
typedef enum crowd_kind {
    CROWD_MIXED,
    CROWD_ASCENDING,
    CROWD_EQUAL,
    CROWD_PUTS,
    CROWD_READ
} crowd_kind;

/* The ledger has these words, then one for each key: adds less removals, or a counter's swaps. */
enum { CROWD_WRONG, CROWD_FULL, CROWD_VISITS, CROWD_HEADER };

typedef struct crowd {
    gpc_skiplist_view view;
    crowd_kind kind;
    uint64_t keys;
    uint64_t steps; /* operations of each thread */
    uint64_t seed;
    uint64_t *ledger;
} crowd;

gpc_status crowd_launch(const crowd *job, uint64_t threads);

GPC_END_DECLS

GPCI_INLINE void crowd_count(const crowd *job, uint64_t index, uint64_t amount)
{
    if (amount)
        GPCI_FETCH_ADD(&job->ledger[index], amount, RELAXED);
}

#define GPCI_WIDTH 32
#include "crowd_steps.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "crowd_steps.h"
#undef GPCI_WIDTH

GPCI_INLINE void crowd_thread(const crowd *job, uint64_t thread)
{
    if (job->view.type == GPC_U32)
        crowd_thread32(job, thread);
    else
        crowd_thread64(job, thread);
}

#endif
