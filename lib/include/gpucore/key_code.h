/* Each key type maps one to one onto unsigned codes of the same width and order. These calls work
 * on the host and in kernels, with 32-bit keys and codes zero-extended. See gpc_device(3). */
#ifndef GPUCORE_KEY_CODE_H
#define GPUCORE_KEY_CODE_H

#include <gpucore/detail/keycode.h>

GPCI_INLINE uint64_t gpc_key_encode(gpc_key_type type, uint64_t bits)
{
    gpci_coding coding = gpci_coding_of(type, false);
    return type <= GPC_F32 ? gpci_encode32(coding, (uint32_t)bits) : gpci_encode64(coding, bits);
}

GPCI_INLINE uint64_t gpc_key_decode(gpc_key_type type, uint64_t code)
{
    gpci_coding coding = gpci_coding_of(type, false);
    return type <= GPC_F32 ? gpci_decode32(coding, (uint32_t)code) : gpci_decode64(coding, code);
}

#endif
