/* Rounds of pops and pushes through a view, as one source for a cooperative kernel and the host. */
#ifndef TESTS_PQUEUE_ROUNDS_H
#define TESTS_PQUEUE_ROUNDS_H

#include <gpucore/pqueue_pop.h>

typedef struct round_plan {
    uint64_t pushes;
    uint64_t pops;
    uint64_t bound; /* 0 pops by the count alone */
} round_plan;

typedef struct rounds {
    gpc_pqueue_view view;
    uint64_t count;
    const round_plan *plans;
    const uint64_t *pushed; /* keys; a value is its key, scrambled */
    /* Each round's pops follow those before. */
    void *keys, *values;
    gpc_pqueue_popped *results; /* a call that fails leaves its own as it was */
} rounds;

GPCI_INLINE void run_rounds(rounds job)
{
    for (uint64_t round = 0; round < job.count; round++) {
        const round_plan plan = job.plans[round];
        gpc_pqueue_popped popped;
        GPCI_EACH_THREAD (i, plan.pushes)
            if (gpc_pqueue_view_push_bits(job.view, job.pushed[i], gpci_scramble(job.pushed[i])) !=
                GPC_OK)
                break;
        if (plan.bound ? gpc_pqueue_view_pop_below_bits(job.view, plan.bound, job.keys, job.values,
                                                        plan.pops, &popped)
                       : gpc_pqueue_view_pop(job.view, job.keys, job.values, plan.pops, &popped))
            return;
        if (GPCI_BLOCK == round % GPCI_BLOCKS && GPCI_MEMBER == round % GPCI_MEMBERS)
            job.results[round] = popped;
        job.pushed += plan.pushes;
        job.keys = (char *)job.keys + popped.count * job.view.key_bytes;
        job.values = (char *)job.values + popped.count * job.view.value_bytes;
    }
}

GPC_BEGIN_DECLS
/* On the default stream. Returns CUDA's error. */
int launch_rounds(rounds job, unsigned blocks, unsigned threads);
GPC_END_DECLS

#endif
