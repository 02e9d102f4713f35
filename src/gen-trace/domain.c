#include "gen-trace/domain.h"

#include "common/options.h"

#include <float.h>
#include <gpucore/detail/keycode.h>
#include <math.h>
#include <string.h>

enum { TRUSTED_BITS = 40 };
#define BEYOND_ANY_KEY 0x1p65

number number_of_integer(wide integer)
{
    return (number){.whole = integer, .real = (double)integer};
}

number number_of_real(double real)
{
    double whole = fabs(real) < BEYOND_ANY_KEY ? trunc(real) : 0;
    return (number){.whole = (wide)whole, .fraction = real - whole, .real = real};
}

bool number_parse(const char *text, number *result)
{
    uint64_t count = 0;
    double real = 0;
    if (parse_count(text + (*text == '-'), &count))
        *result = number_of_integer(*text == '-' ? -(wide)count : (wide)count);
    else if (parse_real(text, &real))
        *result = number_of_real(real);
    else
        return false;
    return true;
}

key_domain domain_of(gpc_key_type type)
{
    key_domain domain = {.type = type, .real = type == GPC_F32 || type == GPC_F64};
    if (domain.real) {
        domain.greatest = number_of_real(type == GPC_F32 ? FLT_MAX : DBL_MAX);
        domain.least = number_of_real(-domain.greatest.real);
        domain.span = 16;
        return domain;
    }
    wide half = (wide)1 << (8 * gpc_key_bytes(type) - 1);
    wide centre = type == GPC_U32 || type == GPC_U64 ? half : 0;
    domain.least = number_of_integer(centre - half);
    domain.greatest = number_of_integer(centre + half - 1);
    domain.centre = number_of_integer(centre);
    domain.span = 2 * (double)half;
    return domain;
}

static uint64_t real_key(gpc_key_type type, double real)
{
    uint64_t key = 0;
    float narrow = type == GPC_F32 ? (float)real : 0;
    if (type == GPC_F32)
        memcpy(&key, &narrow, sizeof narrow);
    else
        memcpy(&key, &real, sizeof real);
    return key;
}

static uint64_t integer_key(gpc_key_type type, wide integer)
{
    return type <= GPC_F32 ? (uint32_t)integer : (uint64_t)integer;
}

/* floor() is a library call on the baseline x86-64, and this runs for every key. */
static int64_t small_floor(double real)
{
    int64_t whole = (int64_t)real;
    return whole - ((double)whole > real);
}

wide blurred_floor(double real, random_stream *stream)
{
    uint64_t bits = real_key(GPC_F64, real);
    int lost = (int)(bits >> 52 & 0x7ff) - 1022 - TRUSTED_BITS;
    if (lost <= 0)
        return small_floor(real);
    bits -= (uint64_t)lost << 52;
    memcpy(&real, &bits, sizeof real);
    return (wide)small_floor(real) * (INT64_C(1) << lost) + (random_word(stream) >> (64 - lost));
}

bool domain_place(const key_domain *domain, const number *origin, double offset,
                  random_stream *stream, uint64_t *key)
{
    if (domain->real) {
        double real = origin->real + offset;
        if (!(fabs(real) <= domain->greatest.real))
            return false;
        *key = real_key(domain->type, real);
        return true;
    }
    offset += origin->fraction + 0.5;
    if (!(fabs(offset) < BEYOND_ANY_KEY))
        return false;
    wide integer = origin->whole + blurred_floor(offset, stream);
    *key = integer_key(domain->type, integer);
    return integer >= domain->least.whole && integer <= domain->greatest.whole;
}

uint64_t domain_key(const key_domain *domain, number value)
{
    return domain->real ? real_key(domain->type, value.real)
                        : integer_key(domain->type, value.whole);
}

uint64_t domain_code(const key_domain *domain, number value)
{
    return gpci_encode(domain->type, domain_key(domain, value));
}

bool domain_holds(const key_domain *domain, number value)
{
    if (domain->real)
        return fabs(value.real) <= domain->greatest.real;
    return value.fraction == 0 && value.whole >= domain->least.whole &&
           value.whole <= domain->greatest.whole;
}

number domain_number(const key_domain *domain, uint64_t key)
{
    if (!domain->real)
        return number_of_integer(domain->least.whole + gpci_encode(domain->type, key));
    float narrow = 0;
    double real = 0;
    memcpy(&narrow, &key, sizeof narrow);
    memcpy(&real, &key, sizeof real);
    return number_of_real(domain->type == GPC_F32 ? narrow : real);
}

static uint64_t clamped_code(const key_domain *domain, const number *origin, double offset)
{
    if (domain->real) {
        double real = fmin(fmax(origin->real + offset, domain->least.real), domain->greatest.real);
        return gpci_encode(domain->type, real_key(domain->type, real));
    }
    offset = fmin(fmax(offset + origin->fraction, -2 * BEYOND_ANY_KEY), 2 * BEYOND_ANY_KEY);
    wide code = origin->whole + (wide)floor(offset + 0.5) - domain->least.whole;
    wide last = domain->greatest.whole - domain->least.whole;
    return code < 0 ? 0 : (uint64_t)(code < last ? code : last);
}

uint64_t domain_count(const key_domain *domain, const number *origin, double low, double high)
{
    uint64_t apart = clamped_code(domain, origin, high) - clamped_code(domain, origin, low);
    return apart + (apart < UINT64_MAX);
}
