/* A model from the inside. */
#ifndef GPCI_CDF_MODEL_H
#define GPCI_CDF_MODEL_H

#include "cdf/task.h"

GPC_BEGIN_DECLS

struct gpc_cdf {
    gpci_handle handle;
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

/* One fit, for a model or for a sorter. Every pointer is one that the device can use. */
typedef struct gpci_fit_job {
    gpc_key_type type;
    gpc_cdf_options options; /* `sample` is the exact number of knots */
    const void *keys;
    uint64_t count;
    uint64_t *knots;
} gpci_fit_job;

gpc_status gpci_fit_scratch(gpc_device *device, uint64_t knots, uint64_t *bytes);
gpc_status gpci_fit(gpci_handle *handle, const gpci_fit_job *job, const gpci_buffer *scratch);

/* A GPU sorts up to this many codes by comparing each with all, which beats a radix sort.
 */
enum { GPCI_SMALL_SAMPLE = 4096 };
gpc_status gpci_sort_small_sample_gpu(gpci_handle *handle, const uint64_t *sample, uint32_t count,
                                      uint64_t *knots);

GPC_END_DECLS

#endif
