#include "common/model_file.h"

#include "common/device.h"
#include "common/memory.h"
#include "common/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gpc_cdf *model_file_read(gpc_device *device, const char *path, gpc_key_type type)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        die("%s: %s", path, strerror(errno));
    /* One byte more than any model has, so that a longer file fails as damaged. */
    char *bytes = allocate(GPC_CDF_MAX_FILE_BYTES + 1, 1);
    size_t length = fread(bytes, 1, GPC_CDF_MAX_FILE_BYTES + 1, file);
    if (ferror(file))
        die("%s: %s", path, strerror(errno));
    fclose(file);

    gpc_cdf *model = NULL;
    gpc_status status = gpc_cdf_load(device, bytes, length, &model);
    free(bytes);
    if (status == GPC_ERR_FORMAT)
        die("%s: not a model file, or a damaged one; cdf-place --save-model writes them", path);
    if (status == GPC_ERR_VERSION)
        die("%s: the model is from a later version of gpucore", path);
    device_require(device, status, "load the model");
    gpc_cdf_info info = {.struct_size = sizeof info};
    device_require(device, gpc_cdf_describe(model, &info), "load the model");
    if (info.type != type)
        die("%s: the model is of %s keys, but the input has %s keys; see --type", path,
            gpc_key_type_name(info.type), gpc_key_type_name(type));
    return model;
}

void model_file_write(gpc_device *device, const gpc_cdf *model, FILE *stream)
{
    gpc_cdf_info info = {.struct_size = sizeof info};
    device_require(device, gpc_cdf_describe(model, &info), "save the model");
    char *bytes = allocate(info.file_bytes, 1);
    device_require(device, gpc_cdf_save(model, bytes, info.file_bytes), "save the model");
    if (fwrite(bytes, 1, info.file_bytes, stream) != info.file_bytes)
        die("cannot save the model: %s", strerror(errno));
    free(bytes);
}
