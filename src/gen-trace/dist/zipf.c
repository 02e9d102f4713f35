#include "gen-trace/distribution.h"

#include <float.h>

enum { THETA, RANKS };

/* The greatest integer that is a key, as are all from 1 up to it. */
static wide most_ranks(const key_domain *domain)
{
    if (domain->real)
        return (wide)1 << (domain->type == GPC_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
    return domain->greatest.whole;
}

static void prepare(key_law *law)
{
    number ranks = law->parameters[RANKS];
    law_demand(law, law->parameters[THETA].real >= 0, "THETA must not be negative");
    law_demand(law,
               ranks.fraction == 0 && ranks.whole >= 1 && ranks.whole <= most_ranks(&law->domain),
               "RANKS must be a whole number, from 1 to the most that the type can count");
    law->capacity = (uint64_t)ranks.whole;
    law->zipf = zipf_of(law->parameters[THETA].real, law->capacity);
}

static bool draw(const key_law *law, uint64_t index, random_stream *stream, uint64_t *key)
{
    (void)index;
    uint64_t rank = zipf_draw(&law->zipf, stream);
    *key = domain_key(&law->domain, (number){.whole = rank, .real = (double)rank});
    return true;
}

DEFINE_FILL(draw)

const distribution zipf_distribution = {.name = "zipf",
                                        .form = "zipf:THETA,RANKS",
                                        .least_parameters = 2,
                                        .most_parameters = 2,
                                        .prepare = prepare,
                                        .fill = fill};
