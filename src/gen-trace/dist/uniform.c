#include "gen-trace/distribution.h"

#include <gsl/gsl_randist.h>

enum { LOW, HIGH };

static void prepare(key_law *law)
{
    const key_domain *domain = &law->domain;
    law_default(law, LOW, domain->real ? number_of_real(-domain->span / 2) : domain->least);
    law_default(law, HIGH, domain->real ? number_of_real(domain->span / 2) : domain->greatest);
    number low = law->parameters[LOW];
    number high = law->parameters[HIGH];
    law_demand(law, domain_holds(domain, low) && domain_holds(domain, high),
               "LOW and HIGH must be keys of that type");
    law_demand(law, domain->real ? low.real <= high.real : low.whole <= high.whole,
               "LOW must not be above HIGH");
    uint64_t apart = domain_code(domain, high) - domain_code(domain, low);
    law->capacity = apart + (apart < UINT64_MAX);
}

static bool draw(const key_law *law, uint64_t index, random_stream *stream, uint64_t *key)
{
    (void)index;
    const number *low = &law->parameters[LOW];
    const number *high = &law->parameters[HIGH];
    number value = {0};
    if (law->domain.real)
        value.real = gsl_ran_flat(&stream->gsl, low->real, high->real);
    else /* gsl_rng_uniform_int can't cover all 2^64 keys. */
        value.whole = low->whole + random_below(stream, (uint64_t)(high->whole - low->whole + 1));
    *key = domain_key(&law->domain, value);
    return !law->domain.real || (value.real >= low->real && value.real <= high->real);
}

DEFINE_FILL(draw)

const distribution uniform_distribution = {.name = "uniform",
                                           .form = "uniform[:LOW,HIGH]",
                                           .most_parameters = 2,
                                           .prepare = prepare,
                                           .fill = fill};
