#include "gen-trace/distribution.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MU, SIGMA };

static const number zero;

static void prepare(key_law *law)
{
    law_default(law, MU, number_of_real(log(law->domain.span / 256)));
    law_default(law, SIGMA, number_of_real(2));
    double mu = law->parameters[MU].real;
    double sigma = law->parameters[SIGMA].real;
    law_demand(law, sigma > 0, "SIGMA must be above 0");
    law->share = gsl_cdf_lognormal_P(law->domain.greatest.real, mu, sigma);
    law->capacity = domain_count(&law->domain, &zero, exp(mu - NORMAL_REACH * sigma),
                                 exp(mu + NORMAL_REACH * sigma));
}

/* gsl_ran_lognormal has the same law, but takes its deviate by the slower polar method. */
static double offset(const key_law *law, random_stream *stream)
{
    return exp(law->parameters[MU].real + law->parameters[SIGMA].real * random_normal(stream));
}

DEFINE_FILL_BY_OFFSET(&zero, offset)

const distribution lognormal_distribution = {.name = "lognormal",
                                             .form = "lognormal[:MU,SIGMA]",
                                             .most_parameters = 2,
                                             .prepare = prepare,
                                             .fill = fill};
