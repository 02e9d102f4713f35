/* Keys that are written in hexadecimal, as times, or as any text. */
#include "io/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <xxhash.h>

enum { NANOSECONDS = 1000000000, LONGEST = 64 };

static bool parse_hex(const char *text, bool bare, gpci_number *number)
{
    const bool prefixed = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = text + (prefixed ? 2 : 0);
    if (!(prefixed || bare) || !*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    number->digits = strtoull(digits, NULL, 16);
    number->truncated = strlen(digits + strspn(digits, "0")) > 16;
    return true;
}

/* Returns its end, or NULL. Digits past the ninth must be zeros. */
static const char *parse_time_of_day(const char *at, struct tm *parts, int64_t *fraction)
{
    at = strptime(at, "%H:%M", parts);
    if (at && *at == ':')
        at = strptime(at, ":%S", parts);
    if (!at || (*at != '.' && *at != ',') || !gpci_is_digit(at[1]))
        return at;
    at++;
    for (int64_t unit = NANOSECONDS / 10; gpci_is_digit(*at) && (unit || *at == '0'); unit /= 10)
        *fraction += unit * (*at++ - '0');
    return at;
}

static bool parse_time(const char *text, gpci_number *number)
{
    struct tm day = {0};
    struct tm clock = {0};
    int64_t fraction = 0;
    const char *at = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &day) : NULL;
    const int named_day = day.tm_mday;
    if (!at || at - text != (ptrdiff_t)strlen("1970-01-01"))
        return false;
    if (*at && strchr("Tt ", *at))
        at = parse_time_of_day(at + 1, &clock, &fraction);
    else if (*at)
        return false;
    if (at && *at && strcasecmp(at, "z") != 0 && strcasecmp(at, " UTC") != 0) {
        at = strptime(at, "%z", &clock);
        at = at && !*at ? at : NULL;
    }
    const int64_t seconds =
        timegm(&day) + (clock.tm_hour * 60L + clock.tm_min) * 60 + clock.tm_sec - clock.tm_gmtoff;
    const __int128_t time = (__int128_t)seconds * NANOSECONDS + fraction;
    number->is_time = true;
    number->negative = time < 0;
    number->digits = (uint64_t)(time < 0 ? -time : time);
    number->truncated = time > INT64_MAX || time < INT64_MIN;
    return at && day.tm_mday == named_day;
}

bool gpci_spelled_key(gpc_key_spelling spelling, gpci_span text, gpci_number *number)
{
    const size_t size = gpci_span_size(text);
    char copy[LONGEST];
    *number = (gpci_number){.text = text, .spelled = true};
    if (spelling == GPC_KEYS_HASH) {
        number->digits = XXH3_64bits(text.begin, size);
        return size > 0;
    }
    if (snprintf(copy, sizeof copy, "%.*s", (int)gpci_min(size, LONGEST), text.begin) !=
            (int)size ||
        size == LONGEST)
        return false;
    return (spelling != GPC_KEYS_TIME && parse_hex(copy, spelling == GPC_KEYS_HEX, number)) ||
           (spelling != GPC_KEYS_HEX && parse_time(copy, number));
}
