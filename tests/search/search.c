/* Bounds in hostile arrays, checked by the keys on either side of each. */
#include "config.h"

#include "../harness.h"
#include "../keys.h"
#include "view_kernel.h"

#include <stdlib.h>
#include <string.h>

enum { TYPES = 6 };

typedef enum way { ONE_CALL, BY_INDEX, BY_VIEW, WAYS } way;

typedef struct scene {
    gpc_key_type type;
    size_t bytes;
    gpc_searcher_options options;
    uint64_t size;
    uint64_t count;
    void *sorted;
    void *keys;
} scene;

static int compare(const scene *s, uint64_t a, uint64_t b)
{
    return compare_in_order(s->type, s->options.floats, a, b) * (s->options.descending ? -1 : 1);
}

static int compare_elements(const void *a, const void *b, void *context)
{
    const scene *s = context;
    return compare(s, gpci_word_at(a, s->bytes, 0), gpci_word_at(b, s->bytes, 0));
}

/* The keys sought are present ones, their neighbours, and the ends of the range. A third of them
 * ascend, so that they take the faster way. */
static scene make_scene(int number, key_pattern pattern, uint64_t size, uint64_t count)
{
    scene s = {(gpc_key_type)(GPC_U32 + number % TYPES), .size = size, .count = count};
    uint64_t random = size;
    s.bytes = gpc_key_bytes(s.type);
    s.options = (gpc_searcher_options){sizeof s.options, number % 5 == 0,
                                       (gpc_float_order)(number / TYPES % 2), .rank_bytes = 8};
    s.sorted = make_keys(s.type, pattern, size);
    s.keys = make_keys(s.type, number % 2 ? KEYS_ENDS : KEYS_MIDDLE, count);
    qsort_r(s.sorted, size, s.bytes, compare_elements, &s);
    for (uint64_t i = 0; size > 0 && i < count; i++) {
        uint64_t place = i < count / 3 ? i * size / (count / 3) : test_random(&random) % size;
        uint64_t step = i < count / 3 ? 0 : test_random(&random) % 3 - 1;
        if (i < count / 3 || i % 50 != 0)
            gpci_set_word(s.keys, s.bytes, i, gpci_word_at(s.sorted, s.bytes, place) + step);
    }
    return s;
}

static void assert_ranks(const scene *s, gpc_bound bound, const void *on_device)
{
    const size_t bytes = s->options.rank_bytes;
    void *ranks = test_allocate(s->count, bytes);
    ck_assert_ok(gpc_device_copy(test_device, ranks, on_device, s->count * bytes, NULL));
    for (uint64_t i = 0; i < s->count; i++) {
        uint64_t key = gpci_word_at(s->keys, s->bytes, i);
        uint64_t rank = gpci_word_at(ranks, bytes, i);
        if (rank > s->size ||
            (rank > 0 &&
             compare(s, gpci_word_at(s->sorted, s->bytes, rank - 1), key) >= (int)bound) ||
            (rank < s->size &&
             compare(s, gpci_word_at(s->sorted, s->bytes, rank), key) < (int)bound))
            ck_abort_msg("key %lu has bound %d at %lu of %lu %s keys", i, bound, rank, s->size,
                         gpc_key_type_name(s->type));
    }
    free(ranks);
}

static void search_by_view(const scene *s, gpc_searcher *searcher, const void *keys,
                           gpc_bound bound, uint64_t *ranks)
{
    gpc_search_view view;
    ck_assert_ok(gpc_searcher_view_begin(searcher, GPC_SEARCH_VIEW_VERSION, &view, NULL));
    ck_assert_status(gpc_searcher_index(searcher, NULL, 0, NULL), GPC_ERR_BUSY);
    for (uint64_t i = 0; test_device_kind == GPC_DEVICE_CPU && i < s->count; i++)
        ranks[i] = gpc_search_view_bound_bits(&view, gpci_word_at(keys, s->bytes, i), bound);
#if HAVE_CUDA
    if (test_device_kind == GPC_DEVICE_GPU)
        ck_assert_int_eq(search_in_kernel(view, keys, s->bytes, s->count, bound, ranks), 0);
#endif
    ck_assert_ok(gpc_searcher_view_end(searcher, NULL));
}

/* The array starts `skew` keys into its allocation, and ends with it. */
static void check_scene(scene s, way how, uint64_t skew)
{
    gpc_searcher *searcher = NULL;
    gpc_searcher_stats stats = {.struct_size = sizeof stats};
    void *memory = NULL;
    void *ranks = NULL;
    void *keys = test_upload(s.keys, s.count * s.bytes);
    s.options.rank_bytes = how != BY_VIEW && skew % 2 ? 4 : 8;
    ck_assert_ok(gpc_device_allocate(test_device, (skew + s.size) * s.bytes, &memory));
    ck_assert_ok(gpc_device_allocate(test_device, s.count * s.options.rank_bytes, &ranks));
    void *sorted = (char *)memory + skew * s.bytes;
    ck_assert_ok(gpc_device_copy(test_device, sorted, s.sorted, s.size * s.bytes, NULL));
    ck_assert_ok(gpc_searcher_create(test_device, s.type, &s.options, &searcher));
    ck_assert_ok(gpc_searcher_index(searcher, sorted, how == ONE_CALL ? 0 : s.size, NULL));
    for (gpc_bound bound = GPC_LOWER_BOUND; bound <= GPC_UPPER_BOUND; bound++) {
        if (how == ONE_CALL)
            ck_assert_ok(gpc_search(searcher, sorted, s.size, keys, s.count, bound, ranks, NULL));
        else if (how == BY_INDEX)
            ck_assert_ok(gpc_searcher_bounds(searcher, keys, s.count, bound, ranks, NULL));
        else
            search_by_view(&s, searcher, keys, bound, ranks);
        assert_ranks(&s, bound, ranks);
    }
    ck_assert_ok(gpc_searcher_describe(searcher, &stats));
    ck_assert_uint_le(stats.peak_bytes, s.size * s.bytes / 10);
    ck_assert(how == ONE_CALL || s.size < 65536 || stats.bytes > 0);
    gpc_searcher_destroy(searcher);
    gpc_device_free(test_device, memory);
    gpc_device_free(test_device, keys);
    gpc_device_free(test_device, ranks);
    free(s.sorted);
    free(s.keys);
}

START_TEST(every_pattern)
{
    for (way how = 0; how < WAYS; how++) {
        const int number = _i + 2 * (int)how;
        check_scene(make_scene(number, (key_pattern)_i, 70001, how == BY_VIEW ? 9000 : 270001), how,
                    3 * (uint64_t)number);
    }
}
END_TEST

START_TEST(sizes_around_every_boundary)
{
    static const uint64_t sizes[] = {0,     1,     2,     33,    4097,  32767,
                                     32768, 32769, 49151, 49152, 65536, 65537};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        check_scene(make_scene(_i, i % 2 ? KEYS_BURSTS : KEYS_UNIFORM, sizes[i], 3000),
                    (way)((i + (size_t)_i) % WAYS), i * (size_t)_i % 32);
}
END_TEST

/* A GPU holds such an array, or every few of its keys, in a tree. */
START_TEST(many_keys_in_a_short_array)
{
    static const uint64_t sizes[] = {1, 2, 7, 8, 1000, 4095, 4096, 8192, 32767, 65535};
    check_scene(make_scene(_i, (key_pattern)(_i % KEY_PATTERNS), sizes[_i], (1 << 18) + 1),
                ONE_CALL, (uint64_t)_i);
}
END_TEST

START_TEST(two_levels_of_nodes)
{
    static const key_pattern patterns[] = {KEYS_BURSTS, KEYS_LOGARITHMIC, KEYS_COMPOSITE};
    check_scene(make_scene(3 + _i, patterns[_i], 1600001, 300000), BY_INDEX, (uint64_t)_i);
}
END_TEST

START_TEST(an_unsorted_array_gives_ranks_within_it)
{
    enum { SIZE = 300000 };
    uint64_t *keys = make_keys(GPC_U64, _i ? KEYS_REVERSED : KEYS_LOGARITHMIC, SIZE);
    uint64_t *ranks = test_allocate(SIZE, sizeof *ranks);
    gpc_searcher *searcher = NULL;
    ck_assert_ok(gpc_searcher_create(test_device, GPC_U64, NULL, &searcher));
    ck_assert_ok(gpc_search(searcher, keys, SIZE, keys, SIZE, GPC_LOWER_BOUND, ranks, NULL));
    uint64_t greatest = 0;
    for (uint64_t i = 0; i < SIZE; i++)
        greatest = gpci_max(greatest, ranks[i]);
    ck_assert_uint_le(greatest, SIZE);
    gpc_searcher_destroy(searcher);
    free(keys);
    free(ranks);
}
END_TEST

START_TEST(a_reservation_holds_for_every_smaller_array)
{
    uint64_t last = 0;
    for (uint64_t size = 1, bytes = 0; size <= GPC_SEARCH_MAX_SIZE; size += size / 64 + 1) {
        ck_assert_ok(gpc_searcher_estimate(_i ? GPC_U64 : GPC_F32, size, &bytes));
        ck_assert(bytes >= last && bytes <= size * (_i ? 8 : 4) / 10);
        last = bytes;
    }
}
END_TEST

START_TEST(a_refusal_keeps_the_index)
{
    enum { SIZE = 40000 };
    uint64_t *sorted = make_keys(GPC_U64, KEYS_SORTED, 10 * SIZE);
    uint64_t keys[] = {5000, 5001};
    uint64_t ranks[2] = {7, 7};
    gpc_searcher *searcher = NULL;
    test_faults faults;
    test_faults_open(&faults);
    ck_assert_status(
        gpc_searcher_create(faults.device, GPC_U64,
                            &(gpc_searcher_options){sizeof(gpc_searcher_options), .rank_bytes = 2},
                            &searcher),
        GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_searcher_create(faults.device, GPC_U64, NULL, &searcher));
    ck_assert_ok(gpc_searcher_index(searcher, sorted, SIZE, NULL));
    faults.refusing = true;
    ck_assert_status(gpc_searcher_index(searcher, sorted, 10 * SIZE, NULL), GPC_ERR_DEVICE_MEMORY);
    faults.refusing = false;
    ck_assert_status(gpc_searcher_index(searcher, NULL, 1, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_searcher_reserve(searcher, GPC_SEARCH_MAX_SIZE + 1, NULL), GPC_ERR_LIMIT);
    ck_assert_status(gpc_searcher_bounds(searcher, keys, 2, (gpc_bound)2, ranks, NULL),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_searcher_bounds(searcher, sorted, 2, GPC_LOWER_BOUND, sorted + 1, NULL),
                     GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_search(searcher, sorted, SIZE, keys, 2, GPC_LOWER_BOUND, sorted + 9, NULL),
                     GPC_ERR_ARGUMENT);
    ck_assert_ok(gpc_searcher_reserve(searcher, 10 * SIZE, NULL));
    ck_assert_ok(gpc_searcher_bounds(searcher, keys, 2, GPC_LOWER_BOUND, keys, NULL));
    ck_assert_mem_eq(keys, ((uint64_t[]){5, 6}), sizeof keys);
    ck_assert_uint_eq(ranks[0], 7);
    gpc_searcher_destroy(searcher);
    test_faults_close(&faults);
    free(sorted);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("search");
    test_add_loop(suite, every_pattern, KEY_PATTERNS);
    test_add_loop(suite, sizes_around_every_boundary, 2 * TYPES);
    test_add_loop(suite, many_keys_in_a_short_array, 10);
    test_add_loop(suite, two_levels_of_nodes, 3);
    test_add_loop(suite, an_unsorted_array_gives_ranks_within_it, 2);
    test_add(suite, a_refusal_keeps_the_index);
    if (!gpu)
        test_add_loop(suite, a_reservation_holds_for_every_smaller_array, 2);
    return suite;
}
