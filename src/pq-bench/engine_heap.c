/* The baseline on the CPU: a binary heap, on one thread. An item of up to 8 bytes is one word, with
 * the key on top, and a larger one is two. */
#include "common/memory.h"
#include "common/reference_sort.h"
#include "pq-bench/engine.h"
#include "pq-bench/heap.h"

#include <stdlib.h>

typedef struct item_heap {
    engine_setup setup;
    heap entries;
} item_heap;

static size_t words_of(item_shape shape)
{
    return item_bytes(shape) <= sizeof(uint64_t) ? 1 : 2;
}

static uint64_t estimate(const engine_setup *setup)
{
    return setup->capacity * words_of(setup->shape) * sizeof(uint64_t);
}

static void *open_heap(const engine_setup *setup)
{
    item_heap *self = allocate(1, sizeof *self);
    self->setup = *setup;
    self->entries.words = device_allocate(setup->run->device, estimate(setup), 1);
    return self;
}

static void close_heap(void *queue)
{
    item_heap *self = queue;
    gpc_device_free(self->setup.run->device, self->entries.words);
    free(self);
}

PORTABLE void exchange_words(item_heap *self, size_t words, item_arrays in, uint64_t push_count,
                             item_arrays out, uint64_t pop_count)
{
    const item_shape shape = self->setup.shape;
    const unsigned shift = 64 - 8 * (unsigned)shape.key_bytes;
    const uint64_t flip = shape.greatest_first ? UINT64_MAX << shift : 0;
    for (uint64_t i = 0; i < push_count; i++) {
        uint64_t rank = reference_rank(shape.type, word_at(in.keys, shape.key_bytes, i));
        uint64_t entry[2] = {rank << shift ^ flip, 0};
        if (shape.value_bytes > 0)
            entry[words - 1] |= word_at(in.values, shape.value_bytes, i);
        heap_push(&self->entries, words, entry);
    }
    for (uint64_t i = 0; i < pop_count; i++) {
        uint64_t entry[2];
        heap_pop(&self->entries, words, entry);
        set_word(out.keys, shape.key_bytes, i,
                 reference_key(shape.type, (entry[0] ^ flip) >> shift));
        if (shape.value_bytes > 0)
            set_word(out.values, shape.value_bytes, i, entry[words - 1]);
    }
}

static uint64_t exchange(void *queue, item_arrays in, uint64_t push_count, item_arrays out,
                         uint64_t pop_count)
{
    item_heap *self = queue;
    uint64_t popped = min_of(pop_count, self->entries.size + push_count);
    if (words_of(self->setup.shape) == 1)
        exchange_words(self, 1, in, push_count, out, popped);
    else
        exchange_words(self, 2, in, push_count, out, popped);
    return popped;
}

static engine_usage usage(void *queue)
{
    const item_heap *self = queue;
    return (engine_usage){self->entries.size, estimate(&self->setup)};
}

const engine_type heap_engine = {.cpu_only = true,
                                 .estimate = estimate,
                                 .open = open_heap,
                                 .close = close_heap,
                                 .exchange = exchange,
                                 .usage = usage};
