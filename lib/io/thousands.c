/* Numbers whose digits are in groups of three. */
#include "io/table.h"

bool gpci_has_thousands(gpci_span cell)
{
    size_t run = 0;
    bool parted = false;
    bool grouped = false;
    for (const char *at = cell.begin + (*cell.begin == '-'); at < cell.end; at++) {
        if (gpci_is_digit(*at)) {
            run++;
            continue;
        }
        if (!*at || !strchr(".,'_ \xc2\xa0\xe2\x80\xaf", *at))
            return false;
        grouped |= parted && run == 3;
        parted = true;
        run = 0;
    }
    return grouped || (parted && run == 3);
}

static size_t digits_at(const char *at, const char *end)
{
    const char *first = at;
    while (at < end && gpci_is_digit(*at))
        at++;
    return (size_t)(at - first);
}

/* The last three are spaces: no-break, narrow no-break and thin. */
static const char *separator_at(gpci_span rest)
{
    static const char *const separators[] = {
        ",", ".", "'", "_", " ", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89"};
    for (size_t i = 0; i < GPCI_LENGTH(separators); i++)
        if (gpci_span_starts(rest, separators[i]))
            return separators[i];
    return NULL;
}

bool gpci_parse_thousands(gpci_table *table, gpci_span cell, char plain[GPCI_UNGROUPED_BYTES],
                          gpci_number *number)
{
    const char *first = cell.begin + (*cell.begin == '-' || *cell.begin == '+');
    const size_t leading = digits_at(first, cell.end);
    gpci_span rest = {first + leading, cell.end};
    const char *separator = separator_at(rest);
    if (leading < 1 || leading > 3 || *first == '0' || !separator ||
        gpci_span_size(cell) >= GPCI_UNGROUPED_BYTES)
        return false;
    char *end = mempcpy(plain, cell.begin, (size_t)(rest.begin - cell.begin));
    size_t groups = 0;
    for (; gpci_span_starts(rest, separator) &&
           digits_at(rest.begin + strlen(separator), rest.end) == 3;
         groups++) {
        end = mempcpy(end, rest.begin + strlen(separator), 3);
        rest.begin += strlen(separator) + 3;
    }
    end = mempcpy(end, rest.begin, gpci_span_size(rest));
    if (groups == 0 || !gpci_number_parse((gpci_span){plain, end}, number) || number->scientific ||
        number->mark == *separator)
        return false;
    if (*separator != ',' && *separator != '.')
        return true;
    /* Points alone may also be those of an address or a version. */
    const bool certain = number->mark || table->grouping == *separator ||
                         (groups > 1 && (*separator == ',' || table->marks[1].proven));
    const gpci_mark *as_decimal = &table->marks[*separator == ','];
    if (!certain || as_decimal->proven || as_decimal->assumed_line)
        return false;
    table->grouping = *separator;
    return true;
}
