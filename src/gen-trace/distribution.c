#include "gen-trace/distribution.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const distribution *const distributions[] = {
    &normal_distribution,      &uniform_distribution, &lognormal_distribution,
    &exponential_distribution, &zipf_distribution,    &clustered_distribution,
    &sequential_distribution};

/* With a lesser share of the draws in range, drawing again would look like a hang. */
#define LEAST_SHARE 1e-3

static const distribution *distribution_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(distributions); i++)
        if (strcmp(distributions[i]->name, name) == 0)
            return distributions[i];
    char *names = NULL;
    for (size_t i = 0; i < LENGTH(distributions); i++)
        text_append(&names, "%s%s", i ? ", " : "", distributions[i]->name);
    die_usage("--dist: '%s' is not one of %s", name, names);
}

void law_default(key_law *law, unsigned parameter, number value)
{
    if (parameter >= law->given)
        law->parameters[parameter] = value;
}

void law_demand(const key_law *law, bool condition, const char *complaint)
{
    if (!condition)
        die_usage("--dist: '%s' for %s keys: %s", law->text, gpc_key_type_name(law->domain.type),
                  complaint);
}

void law_measure(key_law *law, const number *origin, double (*cdf)(double, double), double scale)
{
    const key_domain *domain = &law->domain;
    double low = domain->least.real - origin->real;
    double high = domain->greatest.real - origin->real;
    if (!domain->real) {
        low = (double)(domain->least.whole - origin->whole) - origin->fraction - 0.5;
        high = (double)(domain->greatest.whole - origin->whole) - origin->fraction + 0.5;
    }
    law->share = cdf(high, scale) - cdf(low, scale);
}

static void parse_parameters(key_law *law, char *list)
{
    while (list && law->given < law->kind->most_parameters) {
        const char *item = strsep(&list, ",");
        if (!number_parse(item, &law->parameters[law->given++]))
            die_usage("--dist: '%s' in '%s' is not a number", item, law->text);
    }
    if (list || law->given < law->kind->least_parameters)
        die_usage("--dist: '%s' does not have the form %s", law->text, law->kind->form);
}

key_law law_parse(const char *text, gpc_key_type type, uint64_t seed)
{
    char *copy = text_format("%s", text);
    char *rest = copy;
    key_law law = {.kind = distribution_named(strsep(&rest, ":")),
                   .text = text,
                   .domain = domain_of(type),
                   .seed = seed,
                   .share = 1,
                   .capacity = gpc_key_bytes(type) == 4 ? UINT64_C(1) << 32 : UINT64_MAX,
                   .length = UINT64_MAX};
    parse_parameters(&law, rest);
    free(copy);
    law.kind->prepare(&law);
    law_demand(&law, law.share >= LEAST_SHARE,
               "almost every draw is outside the type's range; change the parameters or --type");
    return law;
}

PORTABLE uint64_t place_as(gpc_key_type type, number origin, const double offsets[LAW_GROUP],
                           random_stream *restrict stream, void *restrict keys, uint64_t done,
                           uint64_t count)
{
    for (uint64_t i = 0, key = 0; i < LAW_GROUP && done < count; i++)
        if (domain_place(type, &origin, offsets[i], stream, &key))
            set_word(keys, type <= GPC_F32 ? 4 : 8, done++, key);
    return done;
}

/* The default type gets a loop of its own, from which the tests of the type fold away. */
uint64_t law_place(const key_law *law, number origin, const double offsets[LAW_GROUP],
                   random_stream *stream, void *keys, uint64_t done, uint64_t count)
{
    gpc_key_type type = law->domain.type;
    return type == GPC_U64 ? place_as(GPC_U64, origin, offsets, stream, keys, done, count)
                           : place_as(type, origin, offsets, stream, keys, done, count);
}

typedef struct fill_job {
    const key_law *law;
    random_purpose purpose;
    uint64_t first;
    void *keys;
} fill_job;

static void fill_block(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const fill_job *job = context;
    const key_law *law = job->law;
    size_t width = gpc_key_bytes(law->domain.type);
    random_stream stream;
    random_open(&stream, law->seed, job->purpose, (job->first + begin) / LAW_BLOCK_KEYS);
    law->kind->fill(law, job->first + begin, end - begin, &stream,
                    (char *)job->keys + begin * width);
}

void law_fill(const key_law *law, gpc_device *device, random_purpose purpose, uint64_t first,
              uint64_t count, void *keys)
{
    fill_job job = {law, purpose, first, keys};
    gpc_parallel_for(device, count, LAW_BLOCK_KEYS, fill_block, &job);
}
