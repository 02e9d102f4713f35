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

GPC_END_DECLS

#endif
