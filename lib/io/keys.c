#include "io/keys.h"

#include "io/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct integer {
    uint64_t magnitude;
    bool negative;
} integer;

static integer integer_of(gpc_key_type type, uint64_t bits)
{
    if (type == GPC_I32)
        bits = (uint64_t)(int64_t)(int32_t)bits;
    bool negative = gpci_is_signed(type) && bits >> 63;
    return (integer){negative ? 0 - bits : bits, negative};
}

static bool convert_integer(integer key, gpc_key_type type, uint64_t *bits)
{
    if (gpci_is_real(type)) {
        double real = (double)key.magnitude;
        *bits = gpci_real_bits(type, key.negative ? -real : real);
        return gpci_fits_bits(key.magnitude, type == GPC_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
    }
    *bits = key.negative ? 0 - key.magnitude : key.magnitude;
    return (!key.negative || gpci_is_signed(type)) &&
           key.magnitude - key.negative <= gpci_integer_max(type);
}

static bool convert_real(double key, gpc_key_type type, uint64_t *bits)
{
    if (gpci_is_real(type)) {
        *bits = gpci_real_bits(type, key);
        return gpci_bits_real(type, *bits) == key;
    }
    double magnitude = fabs(key);
    return magnitude < 0x1p64 && (double)(uint64_t)magnitude == magnitude &&
           convert_integer((integer){(uint64_t)magnitude, key < 0}, type, bits);
}

uint64_t gpci_convert_keys(void *to, gpc_key_type to_type, const void *from, gpc_key_type from_type,
                           uint64_t count)
{
    size_t to_bytes = gpc_key_bytes(to_type);
    size_t from_bytes = gpc_key_bytes(from_type);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = gpci_word_at(from, from_bytes, i);
        if (gpci_is_real(from_type) ? !convert_real(gpci_bits_real(from_type, bits), to_type, &bits)
                                    : !convert_integer(integer_of(from_type, bits), to_type, &bits))
            return i;
        gpci_set_word(to, to_bytes, i, bits);
    }
    return count;
}

gpc_status gpc_keys_widen(void *keys, uint64_t count, gpc_key_type from, gpc_key_type to)
{
    if (gpc_key_bytes(from) != 8 || gpc_key_bytes(to) != 8 || to < from || (count && !keys))
        return GPC_ERR_ARGUMENT;
    uint64_t *words = keys;
    if (to == GPC_F64 && from != GPC_F64)
        for (uint64_t i = 0; i < count; i++)
            words[i] =
                gpci_real_bits(to, from == GPC_U64 ? (double)words[i] : (double)(int64_t)words[i]);
    return GPC_OK;
}

/* A fixed count and no early exit let the compiler use vectors. */
enum { NAN_GROUP = 64 };

static bool group_has_nan(const void *keys, gpc_key_type type, uint64_t first)
{
    const float *narrow = (const float *)keys + first;
    int found = 0;
    if (type == GPC_F32) {
        for (size_t i = 0; i < NAN_GROUP; i++)
            found |= isunordered(narrow[i], narrow[i]);
        return found;
    }
    const double *wide = (const double *)keys + first;
    for (size_t i = 0; i < NAN_GROUP; i += 2)
        found |= isunordered(wide[i], wide[i + 1]);
    return found;
}

uint64_t gpci_find_nan(const gpc_chunk *chunk, gpc_key_type type)
{
    if (!gpci_is_real(type))
        return chunk->count;
    size_t bytes = gpc_key_bytes(type);
    uint64_t infinity = gpci_real_bits(type, INFINITY);
    uint64_t unsigned_bits = infinity | (infinity - 1);
    uint64_t first = 0;
    while (first + NAN_GROUP <= chunk->count && !group_has_nan(chunk->keys, type, first))
        first += NAN_GROUP;
    for (uint64_t i = first; i < chunk->count; i++)
        if ((gpci_word_at(chunk->keys, bytes, i) & unsigned_bits) > infinity &&
            (chunk->kind != GPC_CHUNK_OPS ||
             (chunk->ops ? chunk->ops[i] : chunk->op) != GPC_OP_POP))
            return i;
    return chunk->count;
}

static size_t integer_to_text(integer key, char *text)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + key.magnitude % 10);
        key.magnitude /= 10;
    } while (key.magnitude);
    size_t size = key.negative + sizeof digits - first;
    text[0] = '-';
    memcpy(text + key.negative, digits + first, sizeof digits - first);
    text[size] = '\0';
    return size;
}

static size_t real_to_text(gpc_key_type type, double key, char *text)
{
    /* A plain -0 would read as an integer, and lose its sign. */
    if (key == 0 && signbit(key))
        return (size_t)snprintf(text, GPC_KEY_TEXT_BYTES, "-0.0");
    return gpci_real_print(type, key, text);
}

size_t gpc_key_to_text(gpc_key_type type, const void *key, char text[GPC_KEY_TEXT_BYTES])
{
    uint64_t bits = 0;
    text[0] = '\0';
    if (!key || !gpc_key_bytes(type))
        return 0;
    memcpy(&bits, key, gpc_key_bytes(type));
    return gpci_is_real(type) ? real_to_text(type, gpci_bits_real(type, bits), text)
                              : integer_to_text(integer_of(type, bits), text);
}
