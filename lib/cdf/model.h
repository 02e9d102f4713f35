/* A model from the inside. */
#ifndef GPCI_CDF_MODEL_H
#define GPCI_CDF_MODEL_H

#include "cdf/task.h"

GPC_BEGIN_DECLS

/* The most codes that one block of a GPU sorts: a fit of this size needs no scratch there. */
enum { GPCI_BLOCK_SAMPLE = 4096 };

struct gpc_cdf {
    gpci_owner owner;
    gpc_cdf *self; /* calls that take a const model still use its lock and its scratch */
    gpc_cdf_options options;
    gpc_cdf_view view;
    gpci_buffer knots; /* codes in order, of 8 bytes whatever the type */
    gpci_buffer scratch;
};

/* Replaces the knots by `count` codes from the host. For use between gpci_begin and gpci_end. */
gpc_status gpci_cdf_set_knots(gpc_cdf *model, const void *codes, uint32_t count);

/* Writes `count` quantiles, with either of the two actions for them. */
gpc_status gpci_cdf_quantiles(const gpc_cdf *model, gpci_cdf_action action, void *results,
                              uint64_t count, gpc_stream stream);

/* Sorts the codes of a sample in place, given the scratch that the first call asks for. */
gpc_status gpci_sample_scratch(gpc_device *device, uint64_t count, uint64_t *bytes);
gpc_status gpci_sample_sort(gpci_owner *owner, uint64_t *codes, uint64_t count, void *scratch,
                            uint64_t scratch_bytes);
gpc_status gpci_sample_sort_gpu(gpci_owner *owner, uint64_t *codes, uint32_t count);

GPC_END_DECLS

#endif
