/* A binary min-heap in an array, with the usual refinement: a pop moves the hole down to a leaf,
 * one comparison a level, and lets the last entry rise from there.
 *
 * An entry is `words` words, 1 or 2, ordered by the first; pass a constant. */
#ifndef PQ_BENCH_HEAP_H
#define PQ_BENCH_HEAP_H

#include "common/bits.h"
#include <string.h>

/* An entry has this many descendants four levels down; a cache line has this many words. */
enum { HEAP_LOOKAHEAD = 16, HEAP_LINE_WORDS = 8 };

typedef struct heap {
    uint64_t *words;
    uint64_t size;
} heap;

PORTABLE void heap_move(uint64_t *entries, size_t words, uint64_t to, uint64_t from)
{
    memmove(entries + to * words, entries + from * words, words * sizeof *entries);
}

PORTABLE void heap_rise(uint64_t *entries, size_t words, uint64_t hole, const uint64_t *entry)
{
    for (; hole > 0 && entry[0] < entries[(hole - 1) / 2 * words]; hole = (hole - 1) / 2)
        heap_move(entries, words, hole, (hole - 1) / 2);
    memmove(entries + hole * words, entry, words * sizeof *entry);
}

PORTABLE void heap_push(heap *self, size_t words, const uint64_t *entry)
{
    heap_rise(self->words, words, self->size++, entry);
}

PORTABLE void heap_pop(heap *self, size_t words, uint64_t *entry)
{
    uint64_t *entries = self->words;
    uint64_t size = --self->size;
    uint64_t hole = 0;
    memcpy(entry, entries, words * sizeof *entry);
    for (uint64_t child = 1; child < size; hole = child, child = 2 * hole + 1) {
        /* Without this, each level would wait for memory in turn. */
        uint64_t ahead = min_of(HEAP_LOOKAHEAD * (hole + 1) - 1, size) * words;
        for (size_t word = 0; word <= HEAP_LOOKAHEAD * words; word += HEAP_LINE_WORDS)
            __builtin_prefetch(entries + min_of(ahead + word, size * words));
        child += child + 1 < size && entries[(child + 1) * words] < entries[child * words];
        heap_move(entries, words, hole, child);
    }
    heap_rise(entries, words, hole, entries + size * words);
}

#endif
