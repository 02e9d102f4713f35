#include "gen-trace/distribution.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

enum { MEAN };

/* No draw is more means than this from 0: the least tail that a double resolves is 2^-53. */
#define REACH 37.0

static const number zero;

static void prepare(key_law *law)
{
    law_default(law, MEAN, number_of_real(law->domain.span / 32));
    double mean = law->parameters[MEAN].real;
    law_demand(law, mean > 0, "MEAN must be above 0");
    law_measure(law, &zero, gsl_cdf_exponential_P, mean);
    law->capacity = domain_count(&law->domain, &zero, 0, REACH * mean);
}

static double offset(const key_law *law, random_stream *stream)
{
    return gsl_ran_exponential(&stream->gsl, law->parameters[MEAN].real);
}

DEFINE_FILL_BY_OFFSET(&zero, offset)

const distribution exponential_distribution = {.name = "exponential",
                                               .form = "exponential[:MEAN]",
                                               .most_parameters = 1,
                                               .prepare = prepare,
                                               .fill = fill};
