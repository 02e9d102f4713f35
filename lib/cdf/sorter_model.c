/* Hands a model to a sorter, as a sample that is already in order. */
#include "cdf/model.h"
#include "sort/sorter.h"

static gpc_status copy_model(gpc_sorter *sorter, const gpc_cdf *model)
{
    const uint64_t bytes = model ? gpci_sample_bytes(&sorter->form) : 0;
    if (bytes > 0) {
        GPCI_TRY(gpci_reserve(&sorter->handle, &sorter->sample, bytes, 0));
        GPCI_TRY(
            gpc_cdf_quantiles(model, sorter->sample.data, GPCI_SORT_SAMPLE, sorter->handle.stream));
    }
    sorter->has_model = bytes > 0;
    return GPC_OK;
}

gpc_status gpc_sorter_set_model(gpc_sorter *sorter, const gpc_cdf *model, gpc_stream stream)
{
    GPCI_RANGE;
    if (!sorter || (model && (model->handle.device != sorter->handle.device ||
                              model->view.type != sorter->form.type)))
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_begin(&sorter->handle, stream));
    return gpci_end(&sorter->handle, copy_model(sorter, model));
}
