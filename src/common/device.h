/* The device, for programs: every failure ends the program with status 1 and a message. */
#ifndef COMMON_DEVICE_H
#define COMMON_DEVICE_H

#include <gpucore/device.h>
#include <stdbool.h>

GPC_BEGIN_DECLS

typedef struct device_choice {
    gpc_device_kind kind;
    int ordinal;
    bool numbered; /* by the user */
} device_choice;

/* `threads` is 0 for one on each core. */
gpc_device *device_open(device_choice choice, uint64_t threads);
gpc_device_info device_info(gpc_device *device);

/* Returns if `status` is GPC_OK. The message starts "cannot DOING: ", and has the amount of memory
 * that was refused or CUDA's words. */
void device_require(gpc_device *device, gpc_status status, const char *doing);

/* The same for the latest kernel launch of a program's own; `error` is a cudaError_t. */
void device_require_cuda(int error, const char *doing);

/* Memory for gpc_device_free(); never NULL, and not zeroed. */
void *device_allocate(gpc_device *device, uint64_t count, size_t element_bytes);

GPC_END_DECLS

#endif
