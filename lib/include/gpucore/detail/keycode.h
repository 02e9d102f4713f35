/* Each key type maps one to one onto unsigned codes of the same width and order, so the
 * structures know only 32 and 64 bits. The map is two masks, so one kernel serves every type. */
#ifndef GPUCORE_DETAIL_KEYCODE_H
#define GPUCORE_DETAIL_KEYCODE_H

#include <gpucore/detail/portable.h>
#include <gpucore/key.h>

typedef struct gpci_coding {
    uint64_t always;   /* flipped in every key */
    uint64_t negative; /* flipped too in keys whose top bit is set; never holds the top bit */
} gpci_coding;

/* With `descending`, greater keys get lesser codes. */
GPCI_INLINE gpci_coding gpci_coding_of(gpc_key_type type, bool descending)
{
    uint64_t top = UINT64_C(1) << (type <= GPC_F32 ? 31 : 63);
    gpci_coding coding = {type == GPC_U32 || type == GPC_U64 ? 0 : top,
                          type == GPC_F32 || type == GPC_F64 ? top - 1 : 0};
    if (descending)
        coding.always ^= top | (top - 1);
    return coding;
}

GPCI_INLINE uint32_t gpci_encode32(gpci_coding coding, uint32_t bits)
{
    return bits ^ (uint32_t)coding.always ^ ((0 - (bits >> 31)) & (uint32_t)coding.negative);
}

GPCI_INLINE uint32_t gpci_decode32(gpci_coding coding, uint32_t code)
{
    code ^= (uint32_t)coding.always;
    return code ^ ((0 - (code >> 31)) & (uint32_t)coding.negative);
}

GPCI_INLINE uint64_t gpci_encode64(gpci_coding coding, uint64_t bits)
{
    return bits ^ coding.always ^ ((0 - (bits >> 63)) & coding.negative);
}

GPCI_INLINE uint64_t gpci_decode64(gpci_coding coding, uint64_t code)
{
    code ^= coding.always;
    return code ^ ((0 - (code >> 63)) & coding.negative);
}

#endif
