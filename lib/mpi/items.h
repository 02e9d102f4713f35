/* The steps of a sharded map that touch each operation, for both back ends. */
#ifndef GPCI_MPI_ITEMS_H
#define GPCI_MPI_ITEMS_H

#include <gpucore/detail/loop.h>
#include <gpucore/device.h>
#include <gpucore/op.h>

typedef enum gpci_step_kind {
    GPCI_SCATTER,     /* to[places[i]] = from[i] */
    GPCI_GATHER,      /* to[i] = from[places[i]] */
    GPCI_KEEP_POINTS, /* makes each operation but a find, insert, put or erase a pop */
    GPCI_FILL_MISSES, /* to[i] = word, unless from[i] is a hit */
    GPCI_ADD,         /* to[i] += word, and 1 more if from[i] is a hit */
    GPCI_SUBTRACT     /* to[i] = from[i] - to[i], or 0 */
} gpci_step_kind;

typedef struct gpci_step {
    gpci_step_kind kind;
    size_t bytes; /* of an element of `to`: 1, 4 or 8 */
    void *to;
    const void *from;
    const uint64_t *places;
    uint64_t word;
} gpci_step;

GPCI_INLINE void gpci_run_item(const gpci_step *step, uint64_t i)
{
    const uint8_t *bytes = (const uint8_t *)step->from;
    uint64_t *sums = (uint64_t *)step->to;
    if (step->kind == GPCI_SCATTER || step->kind == GPCI_GATHER) {
        const uint64_t to = step->kind == GPCI_SCATTER ? step->places[i] : i;
        const uint64_t from = step->kind == GPCI_GATHER ? step->places[i] : i;
        if (step->bytes == 1)
            ((uint8_t *)step->to)[to] = bytes[from];
        else
            gpci_set_word(step->to, step->bytes, to, gpci_word_at(step->from, step->bytes, from));
    } else if (step->kind == GPCI_KEEP_POINTS) {
        ((uint8_t *)step->to)[i] = bytes[i] <= GPC_OP_ERASE ? bytes[i] : (uint8_t)GPC_OP_POP;
    } else if (step->kind == GPCI_FILL_MISSES) {
        if (!bytes[i])
            gpci_set_word(step->to, step->bytes, i, step->word);
    } else if (step->kind == GPCI_ADD) {
        sums[i] += step->word + (bytes ? bytes[i] : 0);
    } else {
        const uint64_t end = ((const uint64_t *)step->from)[i];
        sums[i] = end - gpci_min(sums[i], end);
    }
}

GPC_BEGIN_DECLS
gpc_status gpci_run_step_on_gpu(const gpci_step *step, uint64_t count, gpc_stream stream);
GPC_END_DECLS

#endif
