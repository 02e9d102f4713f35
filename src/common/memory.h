/* Host memory. A refusal ends the program with status 1 and names the amount. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <gpucore/device.h>
#include <stddef.h>
#include <stdint.h>

GPC_BEGIN_DECLS

/* Zeroed memory for free(); never NULL, even for a count of 0. */
void *allocate(uint64_t count, size_t element_bytes);
/* The same with its pages mapped, by the device's host threads. For a large array that one thread
 * will write, which would otherwise take every page fault itself. */
void *allocate_mapped(gpc_device *device, uint64_t count, size_t element_bytes);
/* Keeps the content; what is added is not zeroed. */
void *reallocate(void *memory, uint64_t count, size_t element_bytes);

/* What the process can still take: the least that the system, its control group and its ulimits
 * leave. */
uint64_t memory_available(void);

/* Ends the program unless `bytes` more are available. They are the need of `count` `things`
 * ("keys"), and the message suggests a count that fits. */
void memory_require(uint64_t bytes, uint64_t count, const char *things);

/* The same message for any kind of memory ("device"). */
void memory_require_of(const char *kind, uint64_t available, uint64_t bytes, uint64_t count,
                       const char *things);

GPC_END_DECLS

#endif
