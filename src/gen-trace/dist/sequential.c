#include "gen-trace/distribution.h"

#include <float.h>
#include <math.h>

enum { START, STEP };

/* How many steps stay in the range. */
static uint64_t integer_steps(const key_domain *domain, wide start, wide step)
{
    return (uint64_t)(((step > 0 ? domain->greatest.whole : domain->least.whole) - start) / step);
}

/* How many steps stay where neighbouring keys are no more than a step apart. */
static uint64_t real_steps(const key_domain *domain, double start, double step)
{
    int digits = domain->type == GPC_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    double edge = fmin(ldexp(1, ilogb(step) + digits), domain->greatest.real);
    if (fabs(start) > edge)
        return 0;
    return (uint64_t)(edge / fabs(step) - start / step);
}

static void prepare(key_law *law)
{
    const key_domain *domain = &law->domain;
    law_default(law, START, number_of_integer(0));
    law_default(law, STEP, number_of_integer(1));
    number start = law->parameters[START];
    number step = law->parameters[STEP];
    law_demand(law, domain_holds(domain, start), "START must be a key of that type");
    law_demand(law, domain->real || step.fraction == 0, "STEP must be a whole number of 64 bits");
    if (step.real == 0) {
        law->capacity = 1;
        return;
    }
    uint64_t steps = domain->real ? real_steps(domain, start.real, step.real)
                                  : integer_steps(domain, start.whole, step.whole);
    law->length = law->capacity = steps + (steps < UINT64_MAX);
}

static bool draw(const key_law *law, uint64_t index, random_stream *stream, uint64_t *key)
{
    (void)stream;
    const number *start = &law->parameters[START];
    const number *step = &law->parameters[STEP];
    number value = {.whole = start->whole + (law->domain.real ? 0 : step->whole * index),
                    .real = start->real + step->real * (double)index};
    *key = domain_key(&law->domain, value);
    return true;
}

DEFINE_FILL(draw)

const distribution sequential_distribution = {.name = "sequential",
                                              .form = "sequential[:START,STEP]",
                                              .most_parameters = 2,
                                              .ordered = true,
                                              .prepare = prepare,
                                              .fill = fill};
