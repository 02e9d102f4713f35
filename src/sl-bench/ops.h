/* Operations, cut into batches, and what an engine answers to them. */
#ifndef SL_BENCH_OPS_H
#define SL_BENCH_OPS_H

#include "common/bits.h"
#include <gpucore/device.h>
#include <gpucore/key.h>
#include <gpucore/op.h>

GPC_BEGIN_DECLS

/* Sets of operations. */
#define OP_BIT(op) (1U << (op))
enum {
    OPS_ADDING = OP_BIT(GPC_OP_INSERT) | OP_BIT(GPC_OP_PUT),
    OPS_WRITING = OPS_ADDING | OP_BIT(GPC_OP_ERASE),
    OPS_NEIGHBOUR = OP_BIT(GPC_OP_NEXT) | OP_BIT(GPC_OP_PREVIOUS),
    OPS_RANGE = OPS_NEIGHBOUR | OP_BIT(GPC_OP_SCAN),
    OPS_READING = OPS_RANGE | OP_BIT(GPC_OP_FIND)
};

/* The operations that one piece of threaded work on the host takes. */
enum { OPS_GRAIN = 1 << 14 };

typedef struct op_batch {
    uint64_t begin, end;
    unsigned kinds;      /* the set of its operations */
    uint32_t scan_limit; /* nonzero if they are all scans of this length */
} op_batch;

/* The arrays are on the host, and belong to the list. */
typedef struct op_list {
    uint64_t count;
    bool load;      /* inserts of which the first of equal keys wins, answered by one count */
    bool by_range;  /* erases of all the keys from its first to its last, in order */
    unsigned kinds; /* the set of its operations */
    uint64_t adds;  /* how many of them are inserts and puts */
    uint8_t *ops;   /* NULL if there is one kind */
    void *keys;
    void *values;           /* NULL if `adds` is 0 */
    uint64_t *scan_offsets; /* count + 1 places in the scans' results; NULL if there is no scan */
    uint64_t scan_room;
    uint64_t usual_batch; /* its size where --batch is not given; 0 is the whole list */
    uint64_t batch_count;
    op_batch *batches;
} op_list;

/* As in gpc_skiplist_batch, and indexed like the list. */
typedef struct answers {
    uint64_t added; /* by a load, which has no other answer */
    uint8_t *hits;
    void *keys; /* of next and previous */
    void *values;
    uint64_t *scan_counts;
    void *scan_keys;
    void *scan_values;
} answers;

static inline gpc_op op_at(const op_list *list, uint64_t index)
{
    return (gpc_op)(list->ops ? list->ops[index] : lowest_bit(list->kinds));
}

/* Cuts the list into batches of `size`, or into one batch if that is 0. */
void op_list_cut(op_list *list, uint64_t size);
/* Cuts it at batch_count + 1 places, from 0 to its count. */
void op_list_cut_at(op_list *list, const uint64_t *starts, uint64_t batch_count);
uint64_t op_list_largest_batch(const op_list *list);

/* Gives operation i a value that depends on serial + i, so that no two writes of a run look alike
 * (until 2^32 of them, with 32-bit values). */
void op_list_make_values(op_list *list, gpc_device *device, size_t width, uint64_t serial);

/* The bytes of the list's arrays, whether or not they exist yet. */
uint64_t op_list_bytes(const op_list *list, size_t width);
void op_list_free(op_list *list);

GPC_END_DECLS

#endif
