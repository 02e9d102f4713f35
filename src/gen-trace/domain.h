/* The range of a key type, and the way from a real number to a key. Keys are passed as their bits,
 * zero-extended. */
#ifndef GEN_TRACE_DOMAIN_H
#define GEN_TRACE_DOMAIN_H

#include "gen-trace/random.h"

#include <gpucore/key.h>

__extension__ typedef __int128 wide;

/* A number of any size that keeps every 64-bit integer exact. It is whole + fraction. */
typedef struct number {
    wide whole;
    double fraction; /* below 1 in size, unless the number is beyond 64 bits and whole is 0 */
    double real;     /* the nearest double */
} number;

number number_of_integer(wide integer);
number number_of_real(double real);
/* Takes a count such as 2^63 or 5M, with or without a sign, or a real number. */
bool number_parse(const char *text, number *result);

typedef struct key_domain {
    gpc_key_type type;
    bool real;
    number least, greatest; /* the finite keys */
    number centre;
    double span; /* R, the scale of the default parameters */
} key_domain;

key_domain domain_of(gpc_key_type type);

/* The key nearest to origin + offset, or false if that is outside the range. The bits of a large
 * integer that a double doesn't determine are drawn from `stream`. */
bool domain_place(const key_domain *domain, const number *origin, double offset,
                  random_stream *stream, uint64_t *key);

/* The key nearest to `value`, which must lie in the range, and its place in the order of keys. */
uint64_t domain_key(const key_domain *domain, number value);
uint64_t domain_code(const key_domain *domain, number value);
bool domain_holds(const key_domain *domain, number value);

/* The number of a key. */
number domain_number(const key_domain *domain, uint64_t key);

/* At least as many as the keys from origin + low to origin + high, saturating. */
uint64_t domain_count(const key_domain *domain, const number *origin, double low, double high);

/* floor(real), for a size below 2^65, with all bits below the top 40 drawn from `stream`: after
 * a logarithm or an exponential, those of a double are not worth keeping. */
wide blurred_floor(double real, random_stream *stream);

#endif
