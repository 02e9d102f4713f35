/* A graph with its arcs grouped by their tails, and the reference for shortest paths in it. */
#ifndef PQ_BENCH_GRAPH_H
#define PQ_BENCH_GRAPH_H

#include "common/bits.h"
#include "common/input.h"

GPC_BEGIN_DECLS

#define GRAPH_UNREACHED UINT64_MAX

typedef struct graph {
    uint64_t node_count;
    uint64_t *starts; /* the arcs of node n are [starts[n], starts[n + 1]) */
    uint32_t *heads;
    uint64_t *weights;
} graph;

/* A path that is too long for 64 bits reaches nothing. */
PORTABLE uint64_t graph_extend(uint64_t distance, uint64_t weight)
{
    return distance + min_of(weight, GRAPH_UNREACHED - distance);
}

/* The bytes of its arrays. */
uint64_t graph_bytes(const input_graph *input);
graph graph_group(const input_graph *input);
void graph_free(graph *arcs);

/* Dijkstra's algorithm, on one thread. Returns the distance of every node, for free(). */
uint64_t *graph_dijkstra(const graph *arcs, uint64_t source);
/* The most memory that it takes. */
uint64_t graph_dijkstra_bytes(const input_graph *input);

/* A node that has a path, but only one too long for 64 bits; node_count if there is none. */
uint64_t graph_too_far(const graph *arcs, const uint64_t *distances);

/* NULL if the distances are the expected ones, else what is wrong, for free(). */
char *graph_check(const input_graph *input, const uint64_t *distances, const uint64_t *expected);

GPC_END_DECLS

#endif
