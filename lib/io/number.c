#include "io/number.h"

#include "io/keys.h"
#include "io/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_EXPONENT = 1 << 24,  /* beyond any float, even after a line's worth of zeros */
    MAX_EXACT_EXPONENT = 22, /* the last power of 10 that a double holds */
    MAX_SCANNED_PLACES = 19  /* the last power of 10 below 2^64 */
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
    number->exponent += negative ? -exponent : exponent;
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

static double power_of_ten(int exponent)
{
    static const double exact[MAX_EXACT_EXPONENT + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return exponent <= MAX_EXACT_EXPONENT ? exact[exponent] : pow(10, exponent);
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
            __builtin_mul_overflow(number->digits, (uint64_t)power_of_ten(places),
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

double gpci_number_real(const gpci_number *number, gpc_key_type type)
{
    double magnitude = INFINITY;
    const char *end = number->text.end;
    if (number->spelled) {
        magnitude = type == GPC_F32 ? (float)number->digits : (double)number->digits;
    } else if (!number->infinite &&
               gpci_real_parse(number->mantissa.begin, end, number->mark == ',' ? ',' : '.', type,
                               &magnitude) != end) {
        /* The exponent has a typographic minus. A last digit stands for those that did not fit. */
        char plain[48];
        int size = snprintf(plain, sizeof plain, "%" PRIu64 ".%de%d", number->digits,
                            number->truncated, number->exponent);
        gpci_real_parse(plain, plain + size, '.', type, &magnitude);
    }
    return number->negative ? -magnitude : magnitude;
}

/* Within a whole unit, since the shortest digits that name a float need not be its nearest, and
 * within the error of this arithmetic. */
static bool are_digits_of(long double digits, int exponent, double real)
{
    const long double power =
        abs(exponent) <= MAX_EXACT_EXPONENT ? power_of_ten(abs(exponent)) : powl(10, abs(exponent));
    return fabsl((exponent < 0 ? fabs(real) * power : fabs(real) / power) - digits) <
           1 + digits * 0x1p-61L;
}

const char *gpci_scan_fraction(gpci_span text, gpc_key_type type, bool must_agree, double *real)
{
    const bool negative = *text.begin == '-';
    const char *first = text.begin + negative;
    uint64_t whole = (unsigned)(*first - '0');
    uint64_t fraction = 0;
    if (!gpci_is_digit(*first))
        return NULL;
    const char *point = first[1] == '.' ? first + 1 : gpci_scan_digits(first, &whole);
    const char *end = *point == '.' ? gpci_scan_digits(point + 1, &fraction) : NULL;
    if (fraction == 0)
        return NULL;
    if (end - first > DBL_DIG + 1) {
        const int places = (int)(end - point - 1);
        if (point - first > DBL_DIG || gpci_real_parse(text.begin, end, '.', type, real) != end)
            return NULL;
        return !must_agree || (type == GPC_F64 &&
                               are_digits_of((long double)whole * power_of_ten(places) + fraction,
                                             -places, *real))
                   ? end
                   : NULL;
    }

    /* A double holds both of these, so one division rounds correctly, in half the library's time.
     */
    const double power = power_of_ten((int)(end - point - 1));
    const double digits = (double)(int64_t)whole * power + (double)(int64_t)fraction;
    *real = digits / power;
    if (type == GPC_F32) {
        /* Rounding twice goes wrong only from a double that lies halfway between two floats. */
        const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
        if (gpci_real_bits(GPC_F64, *real) % (2 * half) == half ||
            (must_agree && fabs((float)*real * power - digits) >= 1))
            return NULL;
    }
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
    return are_digits_of(digits, exponent, real);
}
