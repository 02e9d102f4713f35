/* One round of shortest paths, for kernels and for host threads: follow the arcs of the popped
 * nodes, and push each node that comes nearer. */
#ifndef PQ_BENCH_RELAX_H
#define PQ_BENCH_RELAX_H

#include "pq-bench/graph.h"

#include <gpucore/pqueue_view.h>

GPC_BEGIN_DECLS

typedef struct relax_task {
    graph arcs;
    uint64_t *distances;
    const uint64_t *popped_distances;
    const uint32_t *popped_nodes;
    uint64_t count;
    gpc_pqueue_view view;
} relax_task;

/* Whether this call lowered it. Relaxed order is enough: a distance only ever falls, and each value
 * that it takes is pushed. */
GPCI_INLINE bool relax_lower(uint64_t *distance, uint64_t to)
{
    uint64_t known = GPCI_LOAD(distance, RELAXED);
    while (to < known)
        if (GPCI_SWAP_IF(distance, &known, to, RELAXED, RELAXED))
            return true;
    return false;
}

/* Of the arcs of popped item i, takes number `lane` and every `lanes`th after it. */
GPCI_INLINE void relax_item(const relax_task *task, uint64_t i, unsigned lane, unsigned lanes)
{
    uint64_t node = task->popped_nodes[i];
    uint64_t distance = task->popped_distances[i];
    /* A later push of the node has overtaken this one. So no arc is followed twice in a round. */
    if (distance != GPCI_LOAD(&task->distances[node], RELAXED))
        return;
    for (uint64_t arc = task->arcs.starts[node] + lane; arc < task->arcs.starts[node + 1];
         arc += lanes) {
        uint32_t head = task->arcs.heads[arc];
        uint64_t through = graph_extend(distance, task->arcs.weights[arc]);
        /* The view's end reports a refusal. */
        if (relax_lower(&task->distances[head], through) &&
            gpc_pqueue_view_push_bits(task->view, through, head) != GPC_OK)
            return;
    }
}

/* Returns CUDA's error. */
int relax_launch(const relax_task *task, gpc_stream stream);

GPC_END_DECLS

#endif
