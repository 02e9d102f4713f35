#ifndef TESTS_CDF_VIEW_KERNEL_H
#define TESTS_CDF_VIEW_KERNEL_H

#include <gpucore/cdf.h>
#include <stdbool.h>

GPC_BEGIN_DECLS

/* Predicts each key's offset from a kernel, on the default stream. False if the launch fails. */
bool launch_predictions(gpc_cdf_view view, gpc_key_type type, const void *keys, unsigned count,
                        uint64_t range, uint64_t *offsets);

GPC_END_DECLS

#endif
