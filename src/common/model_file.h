/* --model FILE and --save-model FILE. */
#ifndef COMMON_MODEL_FILE_H
#define COMMON_MODEL_FILE_H

#include <gpucore/cdf.h>
#include <stdio.h>

GPC_BEGIN_DECLS

/* Ends the program with status 1 unless the file is a sound model of keys of this type. */
gpc_cdf *model_file_read(gpc_device *device, const char *path, gpc_key_type type);
void model_file_write(gpc_device *device, const gpc_cdf *model, FILE *stream);

GPC_END_DECLS

#endif
