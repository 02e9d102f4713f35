#include "gen-trace/distribution.h"

#include <gsl/gsl_cdf.h>

enum { MEAN, SD };

static void prepare(key_law *law)
{
    law_default(law, MEAN, law->domain.centre);
    law_default(law, SD, number_of_real(law->domain.span / 16));
    const number *mean = &law->parameters[MEAN];
    double sd = law->parameters[SD].real;
    law_demand(law, sd > 0, "SD must be above 0");
    law_measure(law, mean, gsl_cdf_gaussian_P, sd);
    law->capacity = domain_count(&law->domain, mean, -NORMAL_REACH * sd, NORMAL_REACH * sd);
}

static double offset(const key_law *law, random_stream *stream)
{
    return law->parameters[SD].real * random_normal(stream);
}

DEFINE_FILL_BY_OFFSET(&law->parameters[MEAN], offset)

const distribution normal_distribution = {.name = "normal",
                                          .form = "normal[:MEAN,SD]",
                                          .most_parameters = 2,
                                          .prepare = prepare,
                                          .fill = fill};
