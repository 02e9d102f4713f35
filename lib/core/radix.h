/* A stable radix sort of codes or keys, with or without values: CUB's on a GPU, a threaded one on
 * the CPU. */
#ifndef GPCI_CORE_RADIX_H
#define GPCI_CORE_RADIX_H

#include "core/handle.h"

#include <gpucore/key.h>

GPC_BEGIN_DECLS

typedef struct gpci_radix_job {
    uint64_t count;
    gpc_key_type type;    /* of the keys; GPC_KEY_NONE for unsigned codes */
    unsigned key_bytes;   /* 4 or 8 */
    unsigned value_bytes; /* 0, 4 or 8 */
    unsigned begin_bit;   /* only bits [begin_bit, end_bit) are compared */
    unsigned end_bit;
    /* The input, which is only read, and two pairs of buffers. If `keys_in` is NULL the input is
     * in keys[0] and values[0]. Afterwards the result is in keys[0] and values[0]: the sort swaps
     * the pointers to make it so. Given `keys_in` it never swaps, and needs no second pair: it
     * takes that from the scratch. */
    const void *keys_in;
    const void *values_in;
    void *keys[2];
    void *values[2];
} gpci_radix_job;

/* The scratch that a job needs; of its pointers, only whether `keys_in` is NULL matters. The device
 * must be current. */
gpc_status gpci_radix_scratch(gpc_device *device, const gpci_radix_job *job, uint64_t *bytes);
gpc_status gpci_radix_sort(gpci_handle *handle, gpci_radix_job *job, void *scratch,
                           uint64_t scratch_bytes);

/* The same for a job whose input and result are both in keys[0] and values[0]. It ignores the other
 * pointers, and takes the second pair of buffers from the scratch. */
gpc_status gpci_radix_in_place_scratch(gpc_device *device, const gpci_radix_job *job,
                                       uint64_t *bytes);
gpc_status gpci_radix_sort_in_place(gpci_handle *handle, const gpci_radix_job *job, void *scratch,
                                    uint64_t scratch_bytes);

/* CUB's part. With NULL scratch it only sets *scratch_bytes. */
gpc_status gpci_radix_sort_gpu(gpc_device *device, gpci_radix_job *job, void *scratch,
                               uint64_t *scratch_bytes, gpc_stream stream);
/* The CPU's part, likewise. */
void gpci_radix_sort_cpu(gpc_device *device, gpci_radix_job *job, void *scratch,
                         uint64_t *scratch_bytes);

GPC_END_DECLS

#endif
