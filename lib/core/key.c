#include <gpucore/key.h>
#include <string.h>

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [GPC_U32] = {"u32", 4}, [GPC_I32] = {"i32", 4}, [GPC_F32] = {"f32", 4},
    [GPC_U64] = {"u64", 8}, [GPC_I64] = {"i64", 8}, [GPC_F64] = {"f64", 8},
};

enum { TYPE_COUNT = sizeof types / sizeof *types };

size_t gpc_key_bytes(gpc_key_type type)
{
    return (size_t)type < TYPE_COUNT ? types[type].bytes : 0;
}

const char *gpc_key_type_name(gpc_key_type type)
{
    return (size_t)type < TYPE_COUNT ? types[type].name : NULL;
}

gpc_key_type gpc_key_type_named(const char *name)
{
    for (size_t type = GPC_U32; name && type < TYPE_COUNT; type++)
        if (strcmp(name, types[type].name) == 0)
            return (gpc_key_type)type;
    return GPC_KEY_NONE;
}
