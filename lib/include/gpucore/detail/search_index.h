/* An index from a code to its place among ascending bounds, which no distribution of them slows.
 * Knots at equal ranks form a search tree. Under them lie levels of small nodes, each scaled to its
 * own range. Bound j, from 1, is the greatest code that belongs before place j. */
#ifndef GPUCORE_DETAIL_SEARCH_INDEX_H
#define GPUCORE_DETAIL_SEARCH_INDEX_H

#include <gpucore/detail/portable.h>

enum {
    GPCI_INDEX_FAN = 12,
    GPCI_INDEX_MAX_DEPTH = 12,
    GPCI_INDEX_MAX_LEVELS = 6,
    GPCI_INDEX_CODE_BITS = 16
};

/* One sector. Each bound between its children keeps the leading bits of its distance from the
 * first. */
typedef struct __attribute__((aligned(32))) gpci_index_node {
    uint64_t base;
    uint16_t shift;
    uint16_t codes[GPCI_INDEX_FAN - 1];
} gpci_index_node;

typedef struct gpci_index {
    uint64_t *knots; /* in Eytzinger order, from 1 */
    gpci_index_node *nodes;
    uint32_t depth;
    uint32_t levels;
    /* For each level from the lowest, and then the tree: */
    uint32_t first_node[GPCI_INDEX_MAX_LEVELS + 1];
    uint32_t stride[GPCI_INDEX_MAX_LEVELS + 1];     /* places under each child */
    uint32_t last_child[GPCI_INDEX_MAX_LEVELS + 1]; /* so that even unsorted bounds give a place */
} gpci_index;

/* The children that a node leaves for a code: the first, and `ties` more. Only whole bounds can
 * tell those apart. */
GPCI_INLINE unsigned gpci_index_child(const gpci_index_node *at, uint64_t code, unsigned *ties)
{
    const gpci_index_node node = *at;
    const uint32_t scaled =
        (uint32_t)gpci_min((code - node.base) >> node.shift, UINT32_C(1) << GPCI_INDEX_CODE_BITS);
    unsigned below = 0;
    unsigned equal = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_INDEX_FAN - 1; i++) {
        below += node.codes[i] < scaled;
        equal += node.codes[i] == scaled;
    }
    *ties = code > node.base && node.shift > 0 ? equal : 0;
    return code > node.base ? below : 0;
}

#endif
