/* An index from a code to its place among ascending bounds, which no distribution of them slows.
 * Knots at equal ranks form a search tree. Under them lie levels of small nodes, each scaled to its
 * own range. Bound j, from 1, is the greatest code that belongs before place j. */
#ifndef GPUCORE_DETAIL_SEARCH_INDEX_H
#define GPUCORE_DETAIL_SEARCH_INDEX_H

#include <gpucore/detail/portable.h>

enum {
    GPCI_INDEX_FAN = 12,
    GPCI_INDEX_MAX_DEPTH = 13,
    GPCI_INDEX_MAX_LEVELS = 6,
    GPCI_INDEX_CODE_BITS = 15
};

/* One sector. Each bound between its children keeps the leading bits of its distance from the
 * first. */
typedef struct __attribute__((aligned(32))) gpci_index_node {
    uint64_t base;
    uint32_t
        halves[GPCI_INDEX_FAN / 2]; /* a byte of shift, one of the last child, and 16-bit bounds */
} gpci_index_node;

typedef struct gpci_index {
    uint64_t *bounds; /* from 1 to the last place; later ones equal that */
    uint64_t *knots;  /* in Eytzinger order, from 1 */
    gpci_index_node *nodes;
    uint32_t depth;
    uint32_t levels;
    /* For each level from the lowest, and then the tree: */
    uint32_t first_node[GPCI_INDEX_MAX_LEVELS + 1];
    uint32_t stride[GPCI_INDEX_MAX_LEVELS + 1]; /* places under each child */
    uint32_t last_child[GPCI_INDEX_MAX_LEVELS + 1];
} gpci_index;

GPCI_INLINE uint64_t gpci_index_bound(const gpci_index *index, uint64_t place)
{
    return index->bounds[gpci_min(place, index->last_child[0])];
}

/* A plain copy would take four loads on a GPU. */
GPCI_INLINE gpci_index_node gpci_index_read(const gpci_index_node *node)
{
#ifdef __CUDA_ARCH__
    const uint4 front = ((const uint4 *)node)[0], back = ((const uint4 *)node)[1];
    return {(uint64_t)front.y << 32 | front.x, {front.z, front.w, back.x, back.y, back.z, back.w}};
#else
    return *node;
#endif
}

/* The node's bounds below `scaled`, which is at most 2^15, counted two in a subtraction. */
GPCI_INLINE unsigned gpci_index_count(const gpci_index_node *node, uint32_t scaled)
{
    const uint32_t both = (scaled + 0x7fff) * 0x10001;
#ifdef __CUDA_ARCH__
    /* Each sign fills a byte, and a dot product sums four. The first half is no bound. */
    int count = 0;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_INDEX_FAN / 2; i += 2) {
        int four;
        asm("prmt.b32 %0, %1, %2, 0xfdb9;"
            : "=r"(four)
            : "r"(both - node->halves[i]), "r"(both - node->halves[i + 1]));
        count = __dp4a(four, i == 0 ? -0x100 : -1, count);
    }
    return (unsigned)count;
#else
    uint32_t signs = (both - (node->halves[0] & 0xffff0000)) & 0x80000000;
    GPCI_UNROLL
    for (unsigned i = 1; i < GPCI_INDEX_FAN / 2; i++)
        signs = signs >> 1 | ((both - node->halves[i]) & 0x80008000);
    return gpci_popcount(signs);
#endif
}

/* The code's child is this one, or one of the next *ties, whose bounds equal the code once scaled.
 * Only the whole bounds can tell those apart. With `narrow`, they and the code have 32 bits. */
GPCI_INLINE unsigned gpci_index_child(const gpci_index_node *node, uint64_t code, bool narrow,
                                      unsigned *ties)
{
    const uint32_t beyond = UINT32_C(1) << GPCI_INDEX_CODE_BITS;
    const unsigned shift = node->halves[0] & UINT8_MAX;
    const unsigned last = node->halves[0] >> 8 & UINT8_MAX;
    const bool past = narrow ? (uint32_t)code > (uint32_t)node->base : code > node->base;
    const uint64_t whole =
        narrow ? (uint32_t)(code - node->base) >> shift : (code - node->base) >> shift;
    const uint32_t scaled = !past ? 0 : whole < beyond ? (uint32_t)whole : beyond;
    const unsigned below = gpci_index_count(node, scaled);
    const unsigned reach = gpci_index_count(node, scaled + (past && shift > 0 && whole < beyond));
    const unsigned child = below < last ? below : last;
    *ties = (reach < last ? reach : last) - child;
    return child;
}

/* From node `at` of a level, of which `node` may be a copy, to the code's child. */
GPCI_INLINE uint32_t gpci_index_step(const gpci_index *index, unsigned level, uint32_t at,
                                     const gpci_index_node *node, uint64_t code, bool narrow)
{
    const gpci_index_node whole = gpci_index_read(node);
    unsigned ties = 0;
    at = at * GPCI_INDEX_FAN + gpci_index_child(&whole, code, narrow, &ties);
    for (; ties > 0; ties /= 2)
        at += index->bounds[(uint64_t)(at + ties / 2 + 1) * index->stride[level]] < code
                  ? ties - ties / 2
                  : 0;
    return at;
}

/* From a leaf of the knots' tree to the code's place. */
GPCI_INLINE uint32_t gpci_index_descend(const gpci_index *index, uint32_t at, uint64_t code)
{
    at = at < index->last_child[index->levels] ? at : index->last_child[index->levels];
    for (unsigned level = index->levels; level-- > 0;)
        at = gpci_index_step(index, level, at, &index->nodes[index->first_node[level] + at], code,
                             false);
    return at;
}

GPCI_INLINE uint32_t gpci_index_place(const gpci_index *index, uint64_t code)
{
    uint32_t node = 1;
    for (unsigned step = 0; step < index->depth; step++)
        node = 2 * node + (index->knots[node] < code);
    return gpci_index_descend(index, node - (UINT32_C(1) << index->depth), code);
}

#endif
