/* The range of a key type, and the way from a real number to a key. Keys are passed as their bits,
 * zero-extended. */
#ifndef GEN_TRACE_DOMAIN_H
#define GEN_TRACE_DOMAIN_H

#include "gen-trace/random.h"

#include <float.h>
#include <gpucore/key.h>
#include <math.h>

__extension__ typedef __int128 wide;

enum { TRUSTED_BITS = 40 };
#define BEYOND_ANY_KEY 0x1p65

/* A number of any size that keeps every 64-bit integer exact. It is whole + fraction. */
typedef struct number {
    wide whole;
    double fraction; /* below 1 in size, unless the number is beyond 64 bits and whole is 0 */
    double real;     /* the nearest double */
} number;

number number_of_integer(wide integer);
number number_of_real(double real);
/* Takes a count such as 2^63 or 5M, with or without a sign, or a real number. */
bool number_parse(const char *text, number *result);

typedef struct key_domain {
    gpc_key_type type;
    bool real;
    number least, greatest; /* the finite keys */
    number centre;
    double span; /* R, the scale of the default parameters */
} key_domain;

key_domain domain_of(gpc_key_type type);

/* The place in the order of keys of the one nearest to `value`, which must lie in the range. */
uint64_t domain_code(const key_domain *domain, number value);
bool domain_holds(const key_domain *domain, number value);

/* The number of a key. */
number domain_number(const key_domain *domain, uint64_t key);

/* At least as many as the keys from origin + low to origin + high, saturating. */
uint64_t domain_count(const key_domain *domain, const number *origin, double low, double high);

/* The rest runs for every key. */

PORTABLE uint64_t real_key(gpc_key_type type, double real)
{
    uint64_t key = 0;
    float narrow = type == GPC_F32 ? (float)real : 0;
    if (type == GPC_F32)
        memcpy(&key, &narrow, sizeof narrow);
    else
        memcpy(&key, &real, sizeof real);
    return key;
}

PORTABLE uint64_t integer_key(gpc_key_type type, wide integer)
{
    return type <= GPC_F32 ? (uint32_t)integer : (uint64_t)integer;
}

/* floor(real), for a size below 2^65, with all bits below the top 40 drawn from `stream`: after
 * a logarithm or an exponential, those of a double are not worth keeping. For speed, a negative
 * whole number also goes down by one. */
PORTABLE wide blurred_floor(double real, random_stream *stream)
{
    uint64_t bits = real_key(GPC_F64, real);
    int lost = (int)(bits >> 52 & 0x7ff) - 1022 - TRUSTED_BITS;
    int64_t negative = (int64_t)(bits >> 63);
    if (lost <= 0)
        return (int64_t)real - negative;
    bits -= (uint64_t)lost << 52;
    memcpy(&real, &bits, sizeof real);
    return (wide)((int64_t)real - negative) * (INT64_C(1) << lost) +
           (random_dither(stream) >> (32 - lost));
}

/* The key nearest to origin + offset, or false if that is outside the range. The bits of a large
 * integer that a double doesn't determine are drawn from `stream`. */
PORTABLE bool domain_place(gpc_key_type type, const number *origin, double offset,
                           random_stream *stream, uint64_t *key)
{
    if (type == GPC_F32 || type == GPC_F64) {
        double real = origin->real + offset;
        if (!(fabs(real) <= (type == GPC_F32 ? FLT_MAX : DBL_MAX)))
            return false;
        *key = real_key(type, real);
        return true;
    }
    offset += origin->fraction + 0.5;
    if (!(fabs(offset) < BEYOND_ANY_KEY))
        return false;
    wide integer = origin->whole + blurred_floor(offset, stream);
    *key = integer_key(type, integer);
    if (type == GPC_I32 || type == GPC_I64)
        return integer == (type == GPC_I32 ? (int32_t)*key : (int64_t)*key);
    return integer == *key;
}

/* The key nearest to `value`, which must lie in the range. */
PORTABLE uint64_t domain_key(const key_domain *domain, number value)
{
    return domain->real ? real_key(domain->type, value.real)
                        : integer_key(domain->type, value.whole);
}

#endif
