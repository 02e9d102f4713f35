/* The six key types. No value is reserved. Floats keep every bit and order -0 below +0; a NaN
 * sorts beyond the infinity of its sign. */
#ifndef GPUCORE_KEY_H
#define GPUCORE_KEY_H

#include <gpucore/status.h>
#include <stddef.h>
#include <stdint.h>

GPC_BEGIN_DECLS

/* The numbers are part of the ABI and of the file formats. */
typedef enum gpc_key_type {
    GPC_KEY_NONE = 0, /* not known or not stated */
    GPC_U32 = 1,
    GPC_I32 = 2,
    GPC_F32 = 3,
    GPC_U64 = 4,
    GPC_I64 = 5,
    GPC_F64 = 6
} gpc_key_type;

/* For the structures that offer a choice. */
typedef enum gpc_float_order {
    GPC_FLOATS_BY_BITS = 0, /* as above */
    GPC_FLOATS_AS_NUMPY = 1 /* -0 equals +0, and all NaNs are equal and above +infinity */
} gpc_float_order;

/* 4 or 8; 0 if `type` is not one of the six. */
size_t gpc_key_bytes(gpc_key_type type);

/* "u32" to "f64"; NULL if `type` is not one of the six. */
const char *gpc_key_type_name(gpc_key_type type);

/* The type with this name, or GPC_KEY_NONE. */
gpc_key_type gpc_key_type_named(const char *name);

GPC_END_DECLS

#endif
