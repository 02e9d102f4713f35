#include "gen-trace/distribution.h"

enum { COUNT };

/* A cluster's standard deviation, as a share of the range. */
#define CLUSTER_SD (1.0 / 50000)

static void prepare(key_law *law)
{
    law_default(law, COUNT, number_of_integer(100));
    number count = law->parameters[COUNT];
    law_demand(law, count.fraction == 0 && count.whole >= 1 && count.whole <= UINT64_MAX,
               "COUNT must be a whole number above 0");
    double reach = count.real * (2 * NORMAL_REACH * CLUSTER_SD * law->domain.span + 1);
    if (!law->domain.real && reach < (double)law->capacity)
        law->capacity = (uint64_t)reach;
    random_stream stream;
    random_open(&stream, law->seed, RANDOM_CENTRES, 0);
    law->salt = random_word(&stream);
}

/* Centres are hashed from their numbers, so any count of them takes no memory. */
static number centre_of(const key_law *law, uint64_t cluster)
{
    const key_domain *domain = &law->domain;
    uint64_t word = scramble(law->salt + cluster * UINT64_C(0x9e3779b97f4a7c15));
    if (domain->real)
        return (number){.real = (double)(int64_t)word * 0x1p-64 * domain->span};
    return (number){.whole = domain->least.whole + (domain->type <= GPC_F32 ? word >> 32 : word)};
}

static bool draw(const key_law *law, uint64_t index, random_stream *stream, uint64_t *key)
{
    (void)index;
    number centre = centre_of(law, random_below(stream, (uint64_t)law->parameters[COUNT].whole));
    double offset = CLUSTER_SD * law->domain.span * random_normal(stream);
    return domain_place(law->domain.type, &centre, offset, stream, key);
}

DEFINE_FILL(draw)

const distribution clustered_distribution = {.name = "clustered",
                                             .form = "clustered[:COUNT]",
                                             .most_parameters = 1,
                                             .prepare = prepare,
                                             .fill = fill};
