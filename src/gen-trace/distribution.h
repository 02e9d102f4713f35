/* The distributions of --dist. Each is a file under dist/ and a row in distribution.c. */
#ifndef GEN_TRACE_DISTRIBUTION_H
#define GEN_TRACE_DISTRIBUTION_H

#include "common/message.h"
#include "gen-trace/domain.h"
#include "gen-trace/ranks.h"

#include <gpucore/device.h>

enum { DISTRIBUTION_MAX_PARAMETERS = 2 };

/* A normal deviate is never further from 0: the odds are below 1e-32. */
#define NORMAL_REACH 12.0

/* A distribution with its parameters, for one key type. */
typedef struct key_law {
    const struct distribution *kind;
    const char *text; /* as the user wrote it */
    key_domain domain;
    uint64_t seed;
    number parameters[DISTRIBUTION_MAX_PARAMETERS];
    unsigned given; /* how many of them the user wrote */
    /* These start at their greatest values, and `prepare` lowers them. */
    double share;      /* of the draws that fall in the type's range */
    uint64_t capacity; /* no more distinct keys than this can be drawn */
    uint64_t length;   /* nor more keys */
    /* For the distribution's own use. */
    zipf_law zipf;
    uint64_t salt;
} key_law;

typedef struct distribution {
    const char *name;
    const char *form; /* with its parameters, for messages */
    unsigned least_parameters, most_parameters;
    bool ordered; /* a key depends on its index, so a random order takes a shuffle */
    /* Fills in the defaults, and refuses what makes no sense. */
    void (*prepare)(key_law *law);
    /* Defined by DEFINE_FILL. */
    void (*fill)(const key_law *law, uint64_t first, uint64_t count, random_stream *stream,
                 void *keys);
} distribution;

/* Defines `fill` from the file's own function, which is inlined since it runs for every key:
 *     bool draw(const key_law *law, uint64_t index, random_stream *stream, uint64_t *key);
 * It draws the key at `index`, or returns false to have it drawn again. */
#define DEFINE_FILL(draw)                                                                       \
    static void fill(const key_law *law, uint64_t first, uint64_t count, random_stream *stream, \
                     void *keys)                                                                \
    {                                                                                           \
        const key_law local = *law;                                                             \
        size_t width = gpc_key_bytes(local.domain.type);                                        \
        for (uint64_t i = 0, key = 0; i < count;)                                               \
            if (draw(&local, first + i, stream, &key))                                          \
                set_word(keys, width, i++, key);                                                \
    }

/* The same for a law that adds a real number to a fixed origin, from the file's own function:
 *     double offset(const key_law *law, random_stream *stream);
 * A group is drawn and then placed, since the processor overlaps the turns of two short loops
 * better than those of one long one. */
#define DEFINE_FILL_BY_OFFSET(origin, offset)                                                   \
    static void fill(const key_law *law, uint64_t first, uint64_t count, random_stream *stream, \
                     void *keys)                                                                \
    {                                                                                           \
        (void)first;                                                                            \
        for (uint64_t done = 0; done < count;) {                                                \
            double offsets[LAW_GROUP];                                                          \
            for (size_t i = 0; i < LAW_GROUP; i++)                                              \
                offsets[i] = offset(law, stream);                                               \
            done = law_place(law, *(origin), offsets, stream, keys, done, count);               \
        }                                                                                       \
    }

enum { LAW_GROUP = 64 };

/* Appends the keys that are in range to the `done` that are there, up to `count` in all. Returns
 * how many there are then. */
uint64_t law_place(const key_law *law, number origin, const double offsets[LAW_GROUP],
                   random_stream *stream, void *keys, uint64_t done, uint64_t count);

extern const distribution normal_distribution, uniform_distribution, lognormal_distribution,
    exponential_distribution, zipf_distribution, clustered_distribution, sequential_distribution;

/* Reads NAME[:A[,B]]. A fault in it ends the program with status 2. */
key_law law_parse(const char *text, gpc_key_type type, uint64_t seed);

/* For `prepare`. */
void law_default(key_law *law, unsigned parameter, number value);
void law_demand(const key_law *law, bool condition, const char *complaint);
/* Sets `share`, given a GSL CDF of the offset from `origin` and its scale. */
void law_measure(key_law *law, const number *origin, double (*cdf)(double, double), double scale);

/* Keys are drawn in blocks of this many, each from its own stream. */
enum { LAW_BLOCK_KEYS = 4096 };

/* Writes keys `first` to first + count - 1 of the sequence named by `purpose`, in the type's
 * width. Unless the law is `ordered`, `first` must be a multiple of LAW_BLOCK_KEYS. */
void law_fill(const key_law *law, gpc_device *device, random_purpose purpose, uint64_t first,
              uint64_t count, void *keys);

#endif
