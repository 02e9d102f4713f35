/* One round of shortest paths, for kernels and for host threads: follow the arcs of the popped
 * nodes, and push each node that comes nearer. */
#ifndef PQ_BENCH_RELAX_H
#define PQ_BENCH_RELAX_H

#include "common/loop.h"
#include "pq-bench/graph.h"

#include <gpucore/pqueue_view.h>

/* Threads of a GPU that share the arcs of a node. Roads have three arcs a node, other graphs
 * dozens. */
enum { RELAX_LANES = 8 };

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
PORTABLE bool relax_lower(uint64_t *distance, uint64_t to)
{
    uint64_t known = ATOMIC_LOAD(distance, RELAXED);
    while (to < known)
        if (ATOMIC_SWAP_IF(distance, &known, to, RELAXED, RELAXED))
            return true;
    return false;
}

/* On a GPU each popped item has RELAX_LANES indices, which take its arcs in turn. */
PORTABLE void relax_item(const relax_task *task, uint64_t index)
{
    const unsigned lanes = DEVICE_OR_HOST(RELAX_LANES, 1);
    uint64_t i = index / lanes, lane = index % lanes;
    uint64_t node = task->popped_nodes[i];
    uint64_t distance = task->popped_distances[i];
    /* A later push of the node has overtaken this one. So no arc is followed twice in a round. */
    if (distance != ATOMIC_LOAD(&task->distances[node], RELAXED))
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

DEFINE_LOOP(relax_item, relax_task)

#endif
