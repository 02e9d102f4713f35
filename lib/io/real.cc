#include "io/real.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>
#include <limits>

namespace
{

template <class Real> const char *parse(const char *begin, const char *end, char mark, double *real)
{
    Real value = 0;
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const char *stop = fast_float::from_chars_advanced(begin, end, value, options).ptr;
    *real = value;
    return stop;
}

template <class Real> char *print_by_trial(Real real, char *text, char *limit)
{
    for (int precision = std::numeric_limits<Real>::digits10;; precision++) {
        char *end = std::to_chars(text, limit, real, std::chars_format::general, precision).ptr;
        double back = 0;
        parse<Real>(text, end, '.', &back);
        if (back == real || precision == std::numeric_limits<Real>::max_digits10)
            return end;
    }
}

template <class Real> char *print(Real real, char *text, char *limit)
{
    /* The shortest digits are those of %g, but for subnormals, which have fewer, and powers of two,
     * whose neighbours lie at different distances. */
    int exponent = 0;
    if (!std::isnormal(real) || std::fabs(std::frexp(real, &exponent)) == Real{0.5})
        return print_by_trial(real, text, limit);
    char *end = std::to_chars(text, limit, real, std::chars_format::scientific).ptr;
    char *mark = std::find(text, end, 'e');
    std::from_chars(mark + 1 + (mark[1] == '+'), end, exponent);
    const int digits = static_cast<int>(mark - text) - (real < 0) - 1;
    if (exponent < -4 || exponent >= std::max(digits, std::numeric_limits<Real>::digits10))
        return end;
    /* The same digits, with the point moved. */
    char *first = text + (real < 0);
    char bare[std::numeric_limits<Real>::max_digits10];
    const int count = static_cast<int>(std::remove_copy(first, mark, bare, '.') - bare);
    end = first;
    for (int i = std::min(exponent, 0); i < std::max(count, exponent + 1); i++) {
        if (i == exponent + 1)
            *end++ = '.';
        *end++ = i >= 0 && i < count ? bare[i] : '0';
    }
    return end;
}

} // namespace

const char *gpci_real_parse(const char *begin, const char *end, char mark, gpc_key_type type,
                            double *real)
{
    return (type == GPC_F32 ? parse<float> : parse<double>)(begin, end, mark, real);
}

size_t gpci_real_print(gpc_key_type type, double real, char text[GPC_KEY_TEXT_BYTES])
{
    char *limit = text + GPC_KEY_TEXT_BYTES - 1;
    char *end =
        type == GPC_F32 ? print(static_cast<float>(real), text, limit) : print(real, text, limit);
    *end = '\0';
    return static_cast<size_t>(end - text);
}
