/* The operations of mixed batches and of traces. */
#ifndef GPUCORE_OP_H
#define GPUCORE_OP_H

#include <gpucore/status.h>

GPC_BEGIN_DECLS

/* Arrays of operations hold one uint8_t each. The numbers are part of the ABI and of traces. */
typedef enum gpc_op {
    GPC_OP_FIND = 0,
    GPC_OP_INSERT = 1, /* add the pair if its key is absent; for a queue, push */
    GPC_OP_PUT = 2,    /* add the pair, or replace the value of its key */
    GPC_OP_ERASE = 3,
    GPC_OP_NEXT = 4,     /* the pair with the least key above the given one */
    GPC_OP_PREVIOUS = 5, /* the pair with the greatest key below the given one */
    GPC_OP_SCAN = 6,     /* pairs in order, from the least key at or above the given one */
    GPC_OP_POP = 7       /* queues only: remove the first item */
} gpc_op;

/* "find" to "pop"; NULL for a number that is no operation. */
const char *gpc_op_name(gpc_op op);

GPC_END_DECLS

#endif
