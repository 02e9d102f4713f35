/* Random numbers: Philox as a GSL generator. A stream is named by the seed, a purpose and a
 * number, so blocks can be made in any order, on any thread, and give the same bytes. */
#ifndef GEN_TRACE_RANDOM_H
#define GEN_TRACE_RANDOM_H

#include "common/permutation.h"

#include "common/bits.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_rng.h>
#include <string.h>

/* The numbers decide the output of every seed, so they never change. */
typedef enum random_purpose {
    RANDOM_KEYS = 1,
    RANDOM_CENTRES = 2,
    RANDOM_ORDER = 3,
    RANDOM_NEW_KEYS = 4,
    RANDOM_GAPS = 5,
    RANDOM_RANKS = 6,
    RANDOM_OPERATIONS = 7
} random_purpose;

enum { RANDOM_BUFFER_WORDS = 32 };

/* `gsl` points into the stream, so an open stream can't be copied. */
typedef struct random_stream {
    gsl_rng gsl;
    uint64_t seed, purpose, number, position;
    uint64_t dither;
    size_t used; /* in halves of words */
    uint64_t words[RANDOM_BUFFER_WORDS];
} random_stream;

void random_open(random_stream *stream, uint64_t seed, random_purpose purpose, uint64_t number);
void random_refill(random_stream *stream);

/* Philox is most of a key's cost, so its words are spent in halves. */
static inline uint32_t random_half(random_stream *stream)
{
    if (stream->used == 2 * RANDOM_BUFFER_WORDS)
        random_refill(stream);
    uint32_t half = 0;
    memcpy(&half, (const char *)stream->words + stream->used++ * sizeof half, sizeof half);
    return half;
}

static inline uint64_t random_word(random_stream *stream)
{
    stream->used += stream->used % 2;
    if (stream->used == 2 * RANDOM_BUFFER_WORDS)
        random_refill(stream);
    stream->used += 2;
    return stream->words[stream->used / 2 - 1];
}

/* Bits that only fill in a deviate's last places, from the top of a linear congruential generator
 * that Philox seeds for each stream. */
static inline uint32_t random_dither(random_stream *stream)
{
    stream->dither = stream->dither * UINT64_C(0xd1342543de82ef95) + 1;
    return (uint32_t)(stream->dither >> 32);
}

/* Uniform in [0, 1). Small results keep 63 bits of the word, not 53. */
static inline double random_unit(random_stream *stream)
{
    double unit = (double)(int64_t)(random_word(stream) >> 1) * 0x1p-63;
    return unit < 1 ? unit : 1 - 0x1p-53;
}

/* Uniform in [0, bound), without bias, by Lemire's method. A bound of 0 stands for 2^64. */
static inline uint64_t random_below(random_stream *stream, uint64_t bound)
{
    uint64_t word = random_word(stream);
    if (bound == 0)
        return word;
    while (word * bound < bound && word * bound < (0 - bound) % bound)
        word = random_word(stream);
    return multiply_high(word, bound);
}

/* A standard normal deviate. GSL's ziggurat has only 2^32 results, up to 2^-22 apart, so 2^24 draws
 * would hold 30,000 repeats. Uniform noise of that width fills the spaces, and adds less than 2^-47
 * to the variance. */
static inline double random_normal(random_stream *stream)
{
    double coarse = gsl_ran_gaussian_ziggurat(&stream->gsl, 1);
    return coarse + (int32_t)random_dither(stream) * 0x1p-54;
}

permutation permutation_of(uint64_t count, uint64_t seed, random_purpose purpose);

#endif
