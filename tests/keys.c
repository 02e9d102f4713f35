#include "keys.h"

#include "basics.h"

#include <gpucore/detail/cdf_curve.h>
#include <stdlib.h>

static uint64_t bell_code(gpc_key_type type, unsigned bits, uint64_t *state)
{
    uint64_t sum = 0;
    for (int i = 0; i < 4; i++)
        sum += test_random(state) >> 2;
    if (type == GPC_F32 || type == GPC_F64)
        return gpci_code_of_real(type, (double)sum * 0x1p-60 - 8);
    return sum >> (64 - bits);
}

static uint64_t make_code(gpc_key_type type, key_pattern pattern, uint64_t index, uint64_t *state)
{
    unsigned bits = 8 * (unsigned)gpc_key_bytes(type);
    uint64_t max = UINT64_MAX >> (64 - bits);
    uint64_t middle = max / 2 + 1;
    uint64_t random = test_random(state);
    switch (pattern) {
    case KEYS_BELL:
        return bell_code(type, bits, state);
    case KEYS_LOGARITHMIC:
        return (random & max) >> test_random(state) % bits;
    case KEYS_CLUSTERED:
        return (gpci_scramble(random % 20) + (test_random(state) >> (76 - bits))) & max;
    case KEYS_COMPOSITE:
        return random % 300 << bits / 2 | random >> 54;
    case KEYS_SIXTEEN_VALUES:
        return gpci_scramble(random % 16) & max;
    case KEYS_MANY_REPEATS:
        return gpci_scramble(random % 200) & max;
    case KEYS_EQUAL:
        return middle + 42;
    case KEYS_ENDS:
        return (random % 4 - 2) & max;
    case KEYS_MIDDLE:
        return middle + random % 4 - 2;
    case KEYS_DENSE:
        return middle + index;
    case KEYS_BURSTS:
        return (gpci_scramble(random % 4096 >> random % 13) + (random >> 54)) & max;
    case KEYS_POWERS:
        return (UINT64_C(1) << random % bits) + (random >> 62);
    case KEYS_SORTED:
        return 1000 * index;
    case KEYS_REVERSED:
        return max - 1000 * index;
    default:
        return random & max;
    }
}

void *make_keys(gpc_key_type type, key_pattern pattern, uint64_t count)
{
    size_t bytes = gpc_key_bytes(type);
    void *keys = test_allocate(count, bytes);
    uint64_t state = count + pattern;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t at = pattern == KEYS_DENSE ? test_random(&state) % (i + 1) : i;
        gpci_set_word(keys, bytes, i, gpci_word_at(keys, bytes, at));
        gpci_set_word(keys, bytes, at, gpc_key_decode(type, make_code(type, pattern, i, &state)));
    }
    return keys;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int compare_keys(gpc_key_type type, uint64_t a, uint64_t b)
{
    uint64_t sign = UINT64_C(1) << (type == GPC_F32 ? 31 : 63);
    switch (type) {
    case GPC_I32:
        return COMPARE((int32_t)a, (int32_t)b);
    case GPC_I64:
        return COMPARE((int64_t)a, (int64_t)b);
    case GPC_F32:
    case GPC_F64:
        /* Sign and magnitude: a set sign comes first, and reverses the rest. */
        return (a | b) & sign ? COMPARE(b, a) : COMPARE(a, b);
    default:
        return COMPARE(a, b);
    }
}

int compare_in_order(gpc_key_type type, gpc_float_order floats, uint64_t a, uint64_t b)
{
    if (floats == GPC_FLOATS_BY_BITS || (type != GPC_F32 && type != GPC_F64))
        return compare_keys(type, a, b);
    double x = gpci_real_of(type, gpc_key_encode(type, a));
    double y = gpci_real_of(type, gpc_key_encode(type, b));
    return isnan(x) || isnan(y) ? COMPARE(!!isnan(x), !!isnan(y)) : COMPARE(x, y);
}

static int compare_elements(const void *a, const void *b, void *context)
{
    gpc_key_type type = *(const gpc_key_type *)context;
    size_t bytes = gpc_key_bytes(type);
    return compare_keys(type, gpci_word_at(a, bytes, 0), gpci_word_at(b, bytes, 0));
}

void order_keys(gpc_key_type type, void *keys, uint64_t count)
{
    qsort_r(keys, count, gpc_key_bytes(type), compare_elements, &type);
}
