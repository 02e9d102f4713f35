/* Keys of one type out of numbers and keys of other types, with nothing lost in silence. */
#ifndef GPCI_IO_KEYS_H
#define GPCI_IO_KEYS_H

#include "io/number.h"

/* The type of a reader's keys and, while it is provisional, what stands against widening it. */
typedef struct gpci_typing {
    gpc_key_type type;
    bool provisional;
    bool above_i64;      /* some key is 2^63 or more */
    uint64_t only_u64;   /* such a key that was written in full, or 0 */
    uint64_t beyond_f64; /* the magnitude of an integer that an f64 would round, or 0 */
} gpci_typing;

static inline bool gpci_is_real(gpc_key_type type)
{
    return type == GPC_F32 || type == GPC_F64;
}

static inline bool gpci_is_signed(gpc_key_type type)
{
    return type == GPC_I32 || type == GPC_I64;
}

/* The greatest key of an integer type. */
static inline uint64_t gpci_integer_max(gpc_key_type type)
{
    return (type <= GPC_F32 ? UINT32_MAX : UINT64_MAX) >> gpci_is_signed(type);
}

/* Whether an integer has at most `precision` bits between its highest and its lowest. */
static inline bool gpci_fits_bits(uint64_t magnitude, int precision)
{
    return magnitude == 0 || magnitude >> __builtin_ctzll(magnitude) >> precision == 0;
}

/* Takes note of an integer that was written in full. */
static inline void gpci_typing_observe(gpci_typing *typing, uint64_t magnitude, bool negative)
{
    if (!typing->beyond_f64 && !gpci_fits_bits(magnitude, 53))
        typing->beyond_f64 = magnitude;
    if (!typing->only_u64 && magnitude >> 63 && !negative) {
        typing->only_u64 = magnitude;
        typing->above_i64 = true;
    }
}

/* Keys travel as their bits, zero-extended. */
static inline uint64_t gpci_real_bits(gpc_key_type type, double real)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &(float){(float)real}, sizeof narrow);
    memcpy(&wide, &real, sizeof wide);
    return type == GPC_F32 ? narrow : wide;
}

static inline double gpci_bits_real(gpc_key_type type, uint64_t bits)
{
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type == GPC_F32 ? narrow : wide;
}

/* Converts until a key has no equal in the other type, and returns how many were done. */
uint64_t gpci_convert_keys(void *to, gpc_key_type to_type, const void *from, gpc_key_type from_type,
                           uint64_t count);
/* The index of the first NaN that is not a pop's key, or `count`. */
uint64_t gpci_find_nan(const gpc_chunk *chunk, gpc_key_type type);

#endif
