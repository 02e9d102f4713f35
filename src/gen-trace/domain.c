#include "gen-trace/domain.h"

#include "common/options.h"

#include "common/bits.h"
#include <float.h>
#include <gpucore/key_code.h>
#include <math.h>
#include <string.h>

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

uint64_t domain_code(const key_domain *domain, number value)
{
    return gpc_key_encode(domain->type, domain_key(domain, value));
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
        return number_of_integer(domain->least.whole + gpc_key_encode(domain->type, key));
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
        return gpc_key_encode(domain->type, real_key(domain->type, real));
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
