#ifndef TESTS_PQUEUE_VIEW_KERNEL_H
#define TESTS_PQUEUE_VIEW_KERNEL_H

#include <gpucore.h>

GPC_BEGIN_DECLS

/* Thread i pushes keys[i] and values[i] through views[keys[i] % 2], and keeps the status. */
typedef struct view_pushes {
    gpc_pqueue_view views[2];
    uint64_t count;
    const uint64_t *keys;
    const uint64_t *values;
    uint8_t *statuses;
} view_pushes;

/* Does so from diverged warps, on the default stream. Returns CUDA's error. */
int push_from_kernel(view_pushes pushes);

GPC_END_DECLS

#endif
