#include "io/number.h"

#include "io/keys.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_EXPONENT = 1 << 24,  /* beyond any float, even after a line's worth of zeros */
    MAX_FAST_EXPONENT = 27,  /* the last power of 5 below 2^63 */
    MAX_EXACT_EXPONENT = 22, /* the last power of 10 that a double holds */
    MAX_SCANNED_PLACES = 19, /* the last power of 10 below 2^64 */
    DECIDING_DIGITS = 768    /* no later digit can change which double is nearest */
};

static const char *parse_sign(gpci_span text, bool *negative)
{
    static const char typographic_minus[] = "\xe2\x88\x92";
    if (text.begin == text.end || gpci_is_digit(*text.begin))
        return text.begin;
    if (*text.begin == '-' || *text.begin == '+') {
        *negative = *text.begin == '-';
        return text.begin + 1;
    }
    *negative = gpci_span_starts(text, typographic_minus);
    return text.begin + (*negative ? strlen(typographic_minus) : 0);
}

/* Takes in digits until they no longer fit, and from there on only counts them. */
static const char *parse_digits(const char *at, const char *end, gpci_number *number, int *dropped)
{
    uint64_t digits = number->digits;
    for (; at < end && gpci_is_digit(*at) && digits < UINT64_MAX / 10; at++)
        digits = digits * 10 + (unsigned)(*at - '0');
    for (; at < end && gpci_is_digit(*at); at++) {
        if (!*dropped && digits == UINT64_MAX / 10 && *at <= '5') {
            digits = digits * 10 + (unsigned)(*at - '0');
        } else {
            ++*dropped;
            number->truncated |= *at != '0';
        }
    }
    number->digits = digits;
    return at;
}

static bool is_grouped(const char *first, int whole_digits, int places)
{
    return places == 3 && whole_digits >= 1 && whole_digits <= 3 && *first != '0';
}

/* Returns whether there was a digit. */
static bool parse_mantissa(gpci_span text, gpci_number *number)
{
    int dropped = 0;
    const char *at = parse_digits(text.begin, text.end, number, &dropped);
    int whole_digits = (int)(at - text.begin);
    int fraction_digits = 0;
    if (at < text.end && (*at == '.' || *at == ',')) {
        number->mark = *at++;
        const char *digit = at;
        at = parse_digits(at, text.end, number, &dropped);
        fraction_digits = (int)(at - digit);
        while (digit < at && *digit == '0')
            digit++;
        number->fraction = digit < at;
        number->grouped = is_grouped(text.begin, whole_digits, fraction_digits);
    }
    number->mantissa = (gpci_span){text.begin, at};
    number->exponent = dropped - fraction_digits;
    return whole_digits + fraction_digits > 0;
}

static bool parse_exponent(gpci_span text, gpci_number *number)
{
    bool negative = false;
    const char *at = parse_sign(text, &negative);
    if (at == text.end)
        return false;
    int exponent = 0;
    for (; at < text.end && gpci_is_digit(*at); at++)
        if (exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (*at - '0');
    number->scientific = true;
    number->grouped = false;
    number->written_exponent = negative ? -exponent : exponent;
    number->exponent += number->written_exponent;
    return at == text.end;
}

bool gpci_number_parse(gpci_span text, gpci_number *number)
{
    *number = (gpci_number){.text = text};
    text.begin = parse_sign(text, &number->negative);
    if (!parse_mantissa(text, number)) {
        number->infinite = gpci_span_equals(text, "inf") || gpci_span_equals(text, "infinity");
        return number->infinite;
    }
    const char *at = number->mantissa.end;
    if (at == text.end)
        return true;
    return (*at == 'e' || *at == 'E') && parse_exponent((gpci_span){at + 1, text.end}, number);
}

static uint64_t power_of_five(unsigned exponent)
{
    static const uint64_t low[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t high[] = {1, 390625, 152587890625, 59604644775390625};
    return low[exponent % 8] * high[exponent / 8];
}

const char *gpci_number_scan(const char *at, bool decimal_comma, gpci_number *number)
{
    *number = (gpci_number){.text.begin = at, .negative = *at == '-'};
    const char *first = at + number->negative;
    if (!gpci_is_digit(*first))
        return NULL;
    number->digits = (unsigned)(*first - '0');
    at = gpci_is_digit(first[1]) ? gpci_scan_digits(first, &number->digits) : first + 1;
    if (at == first)
        return NULL;
    if (*at == '.' || (*at == ',' && decimal_comma)) {
        uint64_t fraction = 0;
        const char *end = gpci_scan_digits(at + 1, &fraction);
        int places = (int)(end - at - 1);
        if (places == 0 || places > MAX_SCANNED_PLACES ||
            __builtin_mul_overflow(number->digits, power_of_five((unsigned)places) << places,
                                   &number->digits) ||
            __builtin_add_overflow(number->digits, fraction, &number->digits))
            return NULL;
        number->mark = *at;
        number->exponent = -places;
        number->fraction = fraction != 0;
        number->grouped = is_grouped(first, (int)(at - first), places);
        at = end;
    }
    number->mantissa = (gpci_span){first, at};
    if (*at == 'e' || *at == 'E') {
        gpci_span exponent = {at + 1, at + 1 + (at[1] == '-' || at[1] == '+')};
        while (gpci_is_digit(*exponent.end))
            exponent.end++;
        if (!parse_exponent(exponent, number))
            return NULL;
        at = exponent.end;
    }
    return number->text.end = at;
}

bool gpci_number_whole(const gpci_number *number, uint64_t *magnitude)
{
    if (number->infinite || number->truncated)
        return false;
    uint64_t digits = number->digits;
    for (int exponent = number->exponent; exponent < 0 && digits; exponent++) {
        if (digits % 10)
            return false;
        digits /= 10;
    }
    for (int exponent = number->exponent; exponent > 0 && digits; exponent--)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return false;
    *magnitude = digits;
    return true;
}

bool gpci_parse_count(gpci_span text, uint64_t *count)
{
    gpci_number number;
    return gpci_number_parse(text, &number) && number.mark != ',' &&
           gpci_number_whole(&number, count) && (!number.negative || *count == 0);
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static double power_of_ten(int exponent)
{
    static const double exact[MAX_EXACT_EXPONENT + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return exponent <= MAX_EXACT_EXPONENT ? exact[exponent] : pow(10, exponent);
}

/* 10^e is 5^e * 2^e. The product or quotient by 5^e is exact in 128 bits; it is cut to 62 or 63,
 * with the lowest set if anything was lost, so that the one conversion rounds correctly. */
static double nearest_by_integers(uint64_t digits, int exponent, gpc_key_type type)
{
    uint64_t five = power_of_five((unsigned)abs(exponent));
    int shift;
    uint64_t kept;
    if (exponent >= 0) {
        __uint128_t product = (__uint128_t)digits * five;
        uint64_t excess = (uint64_t)(product >> 63);
        shift = excess ? (int)gpci_log2(excess) + 1 : 0;
        kept = (uint64_t)(product >> shift);
        kept |= (__uint128_t)kept << shift != product;
    } else {
        shift = (int)gpci_log2(digits) - (int)gpci_log2(five) - 62;
        __uint128_t dividend = (__uint128_t)digits << -shift;
        kept = (uint64_t)(dividend / five);
        kept |= (__uint128_t)kept * five != dividend;
    }
    double rounded = type == GPC_F32 ? (float)(int64_t)kept : (double)(int64_t)kept;
    rounded *= power_of_two(shift + exponent);
    return type == GPC_F32 && rounded > FLT_MAX ? INFINITY : rounded;
}

/* Hands the C library the digits without a decimal mark, so that the locale plays no part. */
static double nearest_by_library(const gpci_number *number, gpc_key_type type)
{
    char text[DECIDING_DIGITS + 32] = "0";
    size_t size = 1;
    int exponent = number->written_exponent;
    bool after_mark = false;
    for (const char *at = number->mantissa.begin; at < number->mantissa.end; at++) {
        if (!gpci_is_digit(*at)) {
            after_mark = true;
            continue;
        }
        exponent -= after_mark;
        if (size > DECIDING_DIGITS + 1) {
            exponent++;
            if (*at != '0')
                text[size - 1] = '1';
        } else if (size > 1 || *at != '0') {
            text[size++] = *at;
        }
    }
    (void)snprintf(text + size, sizeof text - size, "e%d", exponent);
    return type == GPC_F32 ? strtof(text, NULL) : strtod(text, NULL);
}

/* Where a double holds both the digits and the power of ten, one operation rounds correctly. */
static inline bool nearest_by_floats(uint64_t digits, int exponent, gpc_key_type type, double *real)
{
    if (FLT_EVAL_METHOD != 0 || digits >> DBL_MANT_DIG || abs(exponent) > MAX_EXACT_EXPONENT)
        return false;
    double whole = (double)(int64_t)digits;
    double power = power_of_ten(abs(exponent));
    *real = exponent < 0 ? whole / power : whole * power;
    if (type == GPC_F64)
        return true;
    /* Rounding twice goes wrong only from a double that lies halfway between two floats. */
    const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    bool halfway = gpci_real_bits(GPC_F64, *real) % (2 * half) == half;
    *real = (float)*real;
    return !halfway;
}

static double nearest(const gpci_number *number, gpc_key_type type)
{
    uint64_t digits = number->digits;
    double real = 0;
    if (digits == 0 || nearest_by_floats(digits, number->exponent, type, &real))
        return real;
    if (number->truncated || abs(number->exponent) > MAX_FAST_EXPONENT)
        return nearest_by_library(number, type);
    return nearest_by_integers(digits, number->exponent, type);
}

double gpci_number_real(const gpci_number *number, gpc_key_type type)
{
    double magnitude = number->infinite ? INFINITY : nearest(number, type);
    return magnitude * (1 - 2 * number->negative);
}

const char *gpci_scan_short_real(const char *at, gpc_key_type type, bool must_agree, double *real)
{
    const bool negative = *at == '-';
    const char *first = at + negative;
    uint64_t whole = (unsigned)(*first - '0');
    uint64_t fraction = 0;
    if (!gpci_is_digit(*first))
        return NULL;
    const char *point = first[1] == '.' ? first + 1 : gpci_scan_digits(first, &whole);
    if (*point != '.')
        return NULL;
    const char *end = gpci_scan_digits(point + 1, &fraction);
    if (fraction == 0 || end - first > GPCI_SHORT_DIGITS + 1)
        return NULL;
    const int places = (int)(end - point - 1);
    const uint64_t digits = whole * (power_of_five((unsigned)places) << places) + fraction;
    if (!nearest_by_floats(digits, -places, type, real) ||
        (must_agree && fabs(*real * power_of_ten(places) - (double)(int64_t)digits) >= 1))
        return NULL;
    *real *= 1 - 2 * negative;
    return end;
}

bool gpci_number_is(const gpci_number *number, double real)
{
    uint64_t magnitude;
    if (gpci_number_whole(number, &magnitude))
        return fabs(real) < 0x1p64 && (uint64_t)fabs(real) == magnitude;
    char exact[DBL_MAX_10_EXP + 2];
    (void)snprintf(exact, sizeof exact, "%.0f", fabs(real));
    gpci_span written = number->mantissa;
    while (*written.begin == '0')
        written.begin++;
    if (number->mark)
        written.end = memchr(written.begin, number->mark, gpci_span_size(written));
    return gpci_span_equals(written, exact);
}

bool gpci_number_agrees(const gpci_number *number, double real)
{
    uint64_t digits = number->digits;
    int exponent = number->exponent;
    for (; digits && digits % 10 == 0; digits /= 10)
        exponent++;
    double power = power_of_ten(abs(exponent));
    /* A whole unit, since the shortest digits that name a float need not be its nearest. */
    return fabs((exponent < 0 ? fabs(real) * power : fabs(real) / power) - (double)digits) < 1;
}
