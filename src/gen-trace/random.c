#include "gen-trace/random.h"

#include <Random123/philox.h>

void random_refill(random_stream *stream)
{
    philox4x64_key_t key = {{stream->seed, stream->purpose}};
    for (unsigned i = 0; i < RANDOM_BUFFER_WORDS; i += 4) {
        philox4x64_ctr_t counter = {{stream->position++, stream->number, 0, 0}};
        philox4x64_ctr_t block = philox4x64(counter, key);
#pragma GCC unroll 4
        for (unsigned k = 0; k < 4; k++)
            stream->words[i + k] = block.v[k];
    }
    stream->used = 0;
}

static unsigned long next_half(void *stream)
{
    return random_half(stream);
}

static double next_unit(void *stream)
{
    return random_unit(stream);
}

static const gsl_rng_type philox_type = {.name = "philox4x64",
                                         .max = UINT32_MAX,
                                         .size = sizeof(random_stream),
                                         .get = next_half,
                                         .get_double = next_unit};

void random_open(random_stream *stream, uint64_t seed, random_purpose purpose, uint64_t number)
{
    philox4x64_ctr_t apart = {{0, number, 1, 0}};
    philox4x64_key_t key = {{seed, purpose}};
    *stream = (random_stream){.gsl = {&philox_type, stream},
                              .seed = seed,
                              .purpose = purpose,
                              .number = number,
                              .dither = philox4x64(apart, key).v[0],
                              .used = 2 * RANDOM_BUFFER_WORDS};
}

permutation permutation_of(uint64_t count, uint64_t seed, random_purpose purpose)
{
    permutation order = permutation_seeded(count, 0);
    random_stream stream;
    random_open(&stream, seed, purpose, 0);
    for (unsigned round = 0; round < PERMUTATION_ROUNDS; round++)
        order.round_keys[round] = random_word(&stream);
    return order;
}
