#include "gen-trace/histogram.h"

#include "common/text.h"
#include "gen-trace/domain.h"

#include "common/bits.h"
#include <float.h>
#include <gpucore/key_code.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 16 };

static const char full_bar[] = "########################################";

/* Rounds a real edge to a short decimal, by less than a hundredth of a bin. */
static double tidy(double edge, double bin_width)
{
    if (edge == 0 || bin_width == 0)
        return edge;
    int decimals = (int)fmin(fmax(log10(fabs(edge)) - log10(bin_width) + 3, 0), DBL_DIG + 1);
    short_text digits;
    snprintf(digits.text, sizeof digits.text, "%.*e", decimals, edge);
    return strtod(digits.text, NULL);
}

/* Writes the least key of each bin, ascending and without repeats, and returns their number. */
static unsigned find_edges(const key_array *keys, uint64_t edges[MOST_BINS])
{
    key_domain domain = domain_of(keys->type);
    number least = domain_number(&domain, array_at(keys, 0));
    number greatest = domain_number(&domain, array_at(keys, keys->count - 1));
    double low = fmax(least.real, domain.least.real);
    double high = fmin(greatest.real, domain.greatest.real);
    double width = high / MOST_BINS - low / MOST_BINS;
    unsigned count = 0;
    edges[count++] = array_at(keys, 0);
    for (unsigned bin = 1; bin < MOST_BINS && low <= high; bin++) {
        double part = (double)bin / MOST_BINS;
        number edge = {.whole = least.whole + (greatest.whole - least.whole + 1) * bin / MOST_BINS,
                       .real = fmin(tidy(low * (1 - part) + high * part, width), high)};
        if (domain_code(&domain, edge) > gpc_key_encode(keys->type, edges[count - 1]))
            edges[count++] = domain_key(&domain, edge);
    }
    return count;
}

static uint64_t count_below(const key_array *keys, uint64_t key)
{
    uint64_t low = 0;
    for (uint64_t high = keys->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (array_code(keys, middle) < gpc_key_encode(keys->type, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void histogram_print(const key_array *keys, FILE *stream)
{
    if (keys->count == 0)
        return;
    uint64_t edges[MOST_BINS];
    uint64_t counts[MOST_BINS];
    unsigned bins = find_edges(keys, edges);
    uint64_t most = 1;
    uint64_t edge_width = strlen("from");
    for (unsigned bin = 0; bin < bins; bin++) {
        uint64_t end = bin + 1 < bins ? count_below(keys, edges[bin + 1]) : keys->count;
        counts[bin] = end - count_below(keys, edges[bin]);
        most = max_of(most, counts[bin]);
        edge_width = max_of(edge_width, strlen(text_key(keys->type, edges[bin]).text));
    }
    int count_width = (int)max_of(strlen(text_count(most).text), strlen("count"));
    fprintf(stream, "\n%*s  %*s\n", (int)edge_width, "from", count_width, "count");
    for (unsigned bin = 0; bin < bins; bin++) {
        int bar = (int)divide_up(counts[bin] * strlen(full_bar), most);
        fprintf(stream, "%*s  %*s%s%.*s\n", (int)edge_width, text_key(keys->type, edges[bin]).text,
                count_width, text_count(counts[bin]).text, bar > 0 ? "  " : "", bar, full_bar);
    }
}
