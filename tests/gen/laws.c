/* The distributions against their GSL CDFs, Zipf's law against its sums, and the pieces that they
 * stand on. Every stream is seeded, so a test that passes once always does. */
#include "../harness.h"
#include "gen-trace/distinct.h"
#include "gen-trace/keyset.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

enum { DRAWS = 1 << 16 };

/* A sound sample passes a test at this level 9,999 times in 10,000. */
#define LEVEL 1e-4

static key_array draw(const char *text, gpc_key_type type, uint64_t count)
{
    key_law law = law_parse(text, type, 1);
    key_array keys = {.type = type};
    law_fill(&law, test_device, RANDOM_KEYS, 0, count, array_reserve(&keys, count));
    keys.count = count;
    return keys;
}

static double normal_cdf(double x, double mean, double sd)
{
    return gsl_cdf_gaussian_P(x - mean, sd);
}

static double exponential_cdf(double x, double mean, double unused)
{
    (void)unused;
    return gsl_cdf_exponential_P(x, mean);
}

typedef struct cdf_case {
    const char *text;
    gpc_key_type type;
    double (*cdf)(double x, double a, double b);
    double a, b;
} cdf_case;

static const cdf_case cdf_cases[] = {
    {"normal", GPC_U64, normal_cdf, 0x1p63, 0x1p60},
    {"normal", GPC_I64, normal_cdf, 0, 0x1p60},
    {"normal", GPC_U32, normal_cdf, 0x1p31, 0x1p28},
    {"normal", GPC_I32, normal_cdf, 0, 0x1p28},
    {"normal", GPC_F32, normal_cdf, 0, 1},
    {"normal:-5,0.25", GPC_F64, normal_cdf, -5, 0.25},
    {"normal:100.25,3", GPC_U32, normal_cdf, 100.25, 3},
    {"normal:0,20", GPC_U32, normal_cdf, 0, 20}, /* half is cut off below */
    {"normal:1.8446744073709552e19,2^62", GPC_U64, normal_cdf, 0x1p64, 0x1p62}, /* and above */
    {"uniform", GPC_U64, gsl_cdf_flat_P, 0, 0x1p64},
    {"uniform", GPC_I32, gsl_cdf_flat_P, -0x1p31, 0x1p31},
    {"uniform", GPC_F32, gsl_cdf_flat_P, -8, 8},
    {"uniform:-3,6", GPC_I64, gsl_cdf_flat_P, -3.5, 6.5},
    {"uniform:0.5,2", GPC_F64, gsl_cdf_flat_P, 0.5, 2},
    {"lognormal", GPC_U64, gsl_cdf_lognormal_P, 56 * M_LN2, 2},
    {"lognormal", GPC_I32, gsl_cdf_lognormal_P, 24 * M_LN2, 2},
    {"lognormal", GPC_F64, gsl_cdf_lognormal_P, -4 * M_LN2, 2},
    {"lognormal:3,0.5", GPC_U32, gsl_cdf_lognormal_P, 3, 0.5},
    {"exponential", GPC_U64, exponential_cdf, 0x1p59, 0},
    {"exponential", GPC_F32, exponential_cdf, 0.5, 0},
    {"exponential:4e9", GPC_U32, exponential_cdf, 4e9, 0}};

/* Kolmogorov and Smirnov's test of sorted keys. An integer stands for the reals that round to it,
 * and the CDF is cut to the type's range. */
static void check_against(const key_array *keys, const cdf_case *law)
{
    key_domain domain = domain_of(keys->type);
    double half = domain.real ? 0 : 0.5;
    double low = law->cdf(domain.least.real - half, law->a, law->b);
    double high = law->cdf(domain.greatest.real + half, law->a, law->b);
    double worst = 0;
    for (uint64_t i = 0; i < keys->count; i++) {
        double x = domain_number(&domain, array_at(keys, i)).real;
        double below = (law->cdf(x - half, law->a, law->b) - low) / (high - low);
        double through = (law->cdf(x + half, law->a, law->b) - low) / (high - low);
        worst = fmax(worst, below - (double)i / (double)keys->count);
        worst = fmax(worst, (double)(i + 1) / (double)keys->count - through);
    }
    double bound = sqrt(log(2 / LEVEL) / (2 * (double)keys->count));
    ck_assert_msg(worst < bound, "%s is %g from its CDF", law->text, worst);
}

START_TEST(follows_its_cdf)
{
    key_array keys = draw(cdf_cases[_i].text, cdf_cases[_i].type, DRAWS);
    array_sort(&keys, test_device);
    check_against(&keys, &cdf_cases[_i]);
    free(keys.keys);
}
END_TEST

START_TEST(a_cluster_is_normal)
{
    key_array keys = draw("clustered:1", GPC_F64, DRAWS);
    array_sort(&keys, test_device);
    double mean = 0;
    for (uint64_t i = 0; i < DRAWS; i++)
        mean += ((const double *)keys.keys)[i] / DRAWS;
    check_against(&keys, &(cdf_case){"clustered:1", GPC_F64, normal_cdf, mean, 16.0 / 50000});
    free(keys.keys);
}
END_TEST

START_TEST(clusters_are_as_many_as_asked)
{
    key_array keys = draw("clustered:20", GPC_U64, DRAWS);
    array_sort(&keys, test_device);
    unsigned clusters = 1;
    for (uint64_t i = 1; i < DRAWS; i++)
        clusters += array_at(&keys, i) - array_at(&keys, i - 1) > UINT64_MAX / 50000 * 3;
    ck_assert_uint_eq(clusters, 20);
    free(keys.keys);
}
END_TEST

static void check_counts(const uint64_t *counts, const double *expected, uint64_t cells)
{
    double statistic = 0;
    for (uint64_t i = 0; i < cells; i++)
        statistic += pow((double)counts[i] - expected[i], 2) / expected[i];
    ck_assert_double_gt(gsl_cdf_chisq_Q(statistic, (double)cells - 1), LEVEL);
}

static void check_even(const uint64_t *counts, uint64_t cells, uint64_t total)
{
    double *expected = test_allocate(cells, sizeof *expected);
    for (uint64_t i = 0; i < cells; i++)
        expected[i] = (double)total / (double)cells;
    check_counts(counts, expected, cells);
    free(expected);
}

static const char *const wide_laws[] = {"normal",      "uniform",   "lognormal",
                                        "exponential", "clustered", "zipf:0.2,2^63"};

START_TEST(low_bits_are_random)
{
    key_array keys = draw(wide_laws[_i], GPC_U64, DRAWS);
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint64_t counts[256] = {0};
        for (uint64_t i = 0; i < DRAWS; i++)
            counts[array_at(&keys, i) >> shift & 255]++;
        check_even(counts, 256, DRAWS);
    }
    free(keys.keys);
}
END_TEST

/* The ziggurat alone would repeat about 128 of these. */
START_TEST(normal_reals_do_not_repeat)
{
    key_array keys = draw("normal", GPC_F64, 1 << 20);
    key_set *seen = key_set_create(test_device, 0);
    key_set_filter(seen, &keys, 0);
    ck_assert_uint_eq(keys.count, 1 << 20);
    key_set_destroy(seen);
    free(keys.keys);
}
END_TEST

static const double thetas[] = {0, 0.5, 0.99, 1, 1 + 1e-12, 1.5, 3};

START_TEST(zipf_gives_each_rank_its_weight)
{
    enum { RANKS = 20, COUNT = 1 << 18 };
    zipf_law law = zipf_of(thetas[_i], RANKS);
    random_stream stream;
    random_open(&stream, 1, RANDOM_KEYS, 0);
    uint64_t counts[RANKS + 2] = {0};
    for (unsigned i = 0; i < COUNT; i++)
        counts[min_of(zipf_draw(&law, &stream), RANKS + 1)]++;
    ck_assert_uint_eq(counts[0] + counts[RANKS + 1], 0);
    double expected[RANKS];
    double sum = 0;
    for (unsigned rank = 1; rank <= RANKS; rank++)
        sum += pow(rank, -thetas[_i]);
    for (unsigned rank = 1; rank <= RANKS; rank++) {
        ck_assert_uint_gt(counts[rank], 0);
        expected[rank - 1] = COUNT * pow(rank, -thetas[_i]) / sum;
    }
    check_counts(counts + 1, expected, RANKS);
}
END_TEST

static const struct {
    double theta;
    uint64_t ranks, top;
    double share;
} zipf_shares[] = {{0.99, 1000, 1, 0.1294},
                   {0.99, 1000, 10, 0.3825},
                   {0.99, 1000000, 1, 0.0650},
                   {0.99, 10000000000, 1, 1 / 26.46902820178302}, /* YCSB's constant */
                   {2, UINT64_MAX, 1, 6 / (M_PI * M_PI)},
                   {0, UINT64_MAX, UINT64_MAX / 4, 0.25},
                   {0.5, UINT64_C(1) << 62, UINT64_C(1) << 60, 0.5},
                   {1e308, UINT64_MAX, 1, 1},
                   {0.99, 1, 1, 1}};

START_TEST(zipf_gives_the_top_its_share)
{
    enum { COUNT = 1 << 20 };
    zipf_law law = zipf_of(zipf_shares[_i].theta, zipf_shares[_i].ranks);
    random_stream stream;
    random_open(&stream, 1, RANDOM_KEYS, 0);
    unsigned top = 0;
    for (unsigned i = 0; i < COUNT; i++)
        top += zipf_draw(&law, &stream) <= zipf_shares[_i].top;
    double share = zipf_shares[_i].share;
    ck_assert_double_eq_tol((double)top / COUNT, share,
                            4 * sqrt(share * (1 - share) / COUNT) + 1e-9);
}
END_TEST

/* Random123's known answer for a zero counter and key. */
START_TEST(the_generator_is_philox)
{
    random_stream stream;
    random_open(&stream, 0, (random_purpose)0, 0);
    ck_assert_uint_eq(gsl_rng_get(&stream.gsl), 0xca36314c);
    ck_assert_uint_eq(gsl_rng_get(&stream.gsl), 0x16554d9e);
    ck_assert_uint_eq(random_word(&stream), UINT64_C(0xdb20fe9d672d0fdc));
}
END_TEST

static const uint64_t permuted_counts[] = {1, 2, 3, 255, 256, 257, 4097};

START_TEST(a_permutation_is_one_to_one)
{
    uint64_t count = permuted_counts[_i];
    permutation order = permutation_of(count, 1, RANDOM_ORDER);
    bool *taken = test_allocate(count, sizeof *taken);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t place = permutation_at(&order, i);
        ck_assert(place < count && !taken[place]);
        taken[place] = true;
    }
    free(taken);
}
END_TEST

START_TEST(every_order_is_as_likely)
{
    enum { SEEDS = 6000 };
    uint64_t counts[6] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        permutation order = permutation_of(3, seed, RANDOM_ORDER);
        counts[2 * permutation_at(&order, 0) +
               (permutation_at(&order, 1) < permutation_at(&order, 2))]++;
    }
    check_even(counts, 6, SEEDS);
}
END_TEST

/* The set starts too small and is filled in two calls, so it grows with keys in it. */
START_TEST(the_filter_keeps_first_occurrences)
{
    enum { RANGE = 400000, COUNT = 700000 };
    key_array keys = draw("uniform:0,399999", GPC_U32, COUNT);
    key_array kept = {.type = GPC_U32};
    key_set *seen = key_set_create(test_device, 10);
    array_append(&kept, keys.keys, 100);
    key_set_filter(seen, &kept, 0);
    uint64_t first = kept.count;
    array_append(&kept, array_address(&keys, 100), COUNT - 100);
    key_set_filter(seen, &kept, first);

    bool *met = test_allocate(RANGE, sizeof *met);
    uint64_t expected = 0;
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t key = array_at(&keys, i);
        if (!met[key])
            wrong += array_at(&kept, expected++) != key;
        met[key] = true;
    }
    ck_assert_uint_eq(kept.count, expected);
    ck_assert_uint_eq(wrong, 0);
    key_set_destroy(seen);
    free(met);
    free(kept.keys);
    free(keys.keys);
}
END_TEST

Suite *test_suite(bool gpu)
{
    if (gpu)
        return NULL;
    TCase *laws = tcase_create("laws");
    tcase_add_loop_test(laws, follows_its_cdf, 0, LENGTH(cdf_cases));
    tcase_add_test(laws, a_cluster_is_normal);
    tcase_add_test(laws, clusters_are_as_many_as_asked);
    tcase_add_loop_test(laws, low_bits_are_random, 0, LENGTH(wide_laws));
    tcase_add_test(laws, normal_reals_do_not_repeat);
    tcase_add_loop_test(laws, zipf_gives_each_rank_its_weight, 0, LENGTH(thetas));
    tcase_add_loop_test(laws, zipf_gives_the_top_its_share, 0, LENGTH(zipf_shares));
    tcase_add_test(laws, the_generator_is_philox);
    tcase_add_loop_test(laws, a_permutation_is_one_to_one, 0, LENGTH(permuted_counts));
    tcase_add_test(laws, every_order_is_as_likely);
    tcase_add_test(laws, the_filter_keeps_first_occurrences);
    Suite *suite = suite_create("gen-trace");
    suite_add_tcase(suite, laws);
    return suite;
}
