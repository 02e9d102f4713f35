/* The checker against every order of small batches, and against wrong answers made by hand; and the
 * drawing of new keys. */
#include "../harness.h"

#include "common/message.h"
#include "common/reference_sort.h"
#include "sl-bench/bitset.h"
#include "sl-bench/checker.h"
#include "sl-bench/ranks.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OPS = 8, SCAN_ROOM = 3, LOADED = 5, OLD_VALUE = 100 };

/* A load of the keys 10 to 50, whose values are OLD_VALUE plus the key, and then batches of
 * operations of which number i writes i + 1. */
typedef struct scene {
    uint64_t load_keys[LOADED], load_values[LOADED];
    uint8_t ops[MAX_OPS], hits[MAX_OPS];
    uint64_t keys[MAX_OPS], values[MAX_OPS], scan_offsets[MAX_OPS + 1];
    uint64_t found_keys[MAX_OPS], found_values[MAX_OPS], scan_counts[MAX_OPS];
    uint64_t scan_keys[MAX_OPS * SCAN_ROOM], scan_values[MAX_OPS * SCAN_ROOM];
    op_list lists[2];
    checker *check;
} scene;

static op_list load_of(uint64_t *keys, uint64_t *values, uint64_t count)
{
    return (op_list){count,         .load = true, .kinds = OP_BIT(GPC_OP_INSERT),
                     .adds = count, .keys = keys, .values = values};
}

static void scene_open(scene *s, uint64_t count, uint64_t batch)
{
    for (uint64_t i = 0; i < LOADED; i++) {
        s->load_keys[i] = 10 * (i + 1);
        s->load_values[i] = OLD_VALUE + s->load_keys[i];
    }
    s->lists[0] = load_of(s->load_keys, s->load_values, LOADED);
    s->lists[1] = (op_list){count, .ops = s->ops, .keys = s->keys, .values = s->values,
                            .scan_offsets = s->scan_offsets};
    for (uint64_t i = 0; i < count; i++) {
        s->values[i] = i + 1;
        s->scan_offsets[i + 1] = (i + 1) * SCAN_ROOM;
        s->lists[1].kinds |= OP_BIT(s->ops[i]);
        s->lists[1].adds += (OP_BIT(s->ops[i]) & OPS_ADDING) != 0;
    }
    op_list_cut(&s->lists[0], 0);
    op_list_cut(&s->lists[1], batch);
    s->check = checker_create(test_device, GPC_U64, s->lists, 2);
}

static const char *scene_check(scene *s)
{
    checker_clear(s->check);
    if (checker_answers(s->check, &s->lists[0], &(answers){.added = LOADED}))
        ck_abort_msg("a right load was refused");
    return checker_answers(s->check, &s->lists[1],
                           &(answers){0, s->hits, s->found_keys, s->found_values, s->scan_counts,
                                      s->scan_keys, s->scan_values});
}

static void scene_close(scene *s)
{
    checker_destroy(s->check);
    free(s->lists[0].batches);
    free(s->lists[1].batches);
}

enum { GROUP = 4, POINT_OPS = 4, ORDERS = 24, SEEN_VALUES = GROUP + 2 };

/* Whether running the operations one by one, in order number `order`, gives the scene's answers and
 * takes the key's value from `value` to `last`. A value of 0 is an absent key. */
static bool order_fits(const scene *s, unsigned order, uint64_t value, uint64_t last)
{
    unsigned waiting[GROUP] = {0, 1, 2, 3};
    for (unsigned left = GROUP; left > 0; order /= left--) {
        unsigned i = waiting[order % left];
        waiting[order % left] = waiting[left - 1];
        gpc_op op = s->ops[i];
        bool adding = OP_BIT(op) & OPS_ADDING;
        if (s->hits[i] != (adding ? !value : !!value) ||
            (op == GPC_OP_FIND && s->found_values[i] != value))
            return false;
        if (op == GPC_OP_PUT || (op == GPC_OP_INSERT && !value))
            value = s->values[i];
        else if (op == GPC_OP_ERASE)
            value = 0;
    }
    return value == last;
}

/* Absent, a write's value, or that of the loaded key 50. */
static uint64_t seen_value(unsigned which)
{
    return which <= GROUP ? which : OLD_VALUE + 50;
}

/* Sets the answers to combination `number`; false once there is no such. */
static bool choose_answers(scene *s, unsigned number)
{
    for (unsigned i = 0; i < GROUP; i++) {
        unsigned choices = s->ops[i] == GPC_OP_FIND ? SEEN_VALUES : 2;
        s->hits[i] = number % choices != 0;
        s->found_values[i] = seen_value(number % choices);
        number /= choices;
    }
    return number == 0;
}

static bool accepts(scene *s, uint64_t last)
{
    uint64_t keys[LOADED + 1], values[LOADED + 1], place = s->keys[0] / 10 - 1;
    memcpy(keys, s->load_keys, sizeof s->load_keys);
    memcpy(values, s->load_values, sizeof s->load_values);
    keys[place] = s->keys[0];
    values[place] = last;
    return !scene_check(s) && !checker_content(s->check, keys, values, place + (last != 0));
}

/* Every batch of four finds and writes on one key, with every answer and every final value. */
START_TEST(accepts_exactly_what_some_order_gives)
{
    uint64_t key = _i ? 50 : 60, first = _i ? OLD_VALUE + key : 0;
    unsigned accepted = 0, refused = 0, misjudged = 0;
    for (unsigned kinds = 0; kinds < POINT_OPS * POINT_OPS * POINT_OPS * POINT_OPS; kinds++) {
        scene s = {.keys = {key, key, key, key}};
        for (unsigned i = 0, rest = kinds; i < GROUP; i++, rest /= POINT_OPS)
            s.ops[i] = (uint8_t)(rest % POINT_OPS);
        scene_open(&s, GROUP, 0);
        for (unsigned trial = 0; choose_answers(&s, trial / SEEN_VALUES); trial++) {
            uint64_t last = seen_value(trial % SEEN_VALUES);
            bool possible = false;
            for (unsigned order = 0; order < ORDERS; order++)
                possible |= order_fits(&s, order, first, last);
            misjudged += accepts(&s, last) != possible;
            accepted += possible;
            refused += !possible;
        }
        scene_close(&s);
    }
    ck_assert_uint_eq(misjudged, 0);
    ck_assert_uint_gt(accepted, 1000);
    ck_assert_uint_gt(refused, 100000);
}
END_TEST

/* An operation and its answer. The pairs are a key and its value in turn, ended by 0. */
typedef struct answered_op {
    gpc_op op;
    uint64_t key;
    uint8_t hit;
    uint64_t pairs[2 * SCAN_ROOM];
} answered_op;

#define OLD(key) key, OLD_VALUE + (key)
#define FIND(key, value)                \
    {                                   \
        GPC_OP_FIND, key, (value) != 0, \
        {                               \
            key, value                  \
        }                               \
    }
#define INSERT(key, hit) {GPC_OP_INSERT, key, hit, {0}}
#define PUT(key, hit) {GPC_OP_PUT, key, hit, {0}}
#define ERASE(key, hit) {GPC_OP_ERASE, key, hit, {0}}
#define SCAN(key, ...)       \
    {                        \
        GPC_OP_SCAN, key, 1, \
        {                    \
            __VA_ARGS__      \
        }                    \
    }
#define NEXT(key, hit, ...)    \
    {                          \
        GPC_OP_NEXT, key, hit, \
        {                      \
            __VA_ARGS__        \
        }                      \
    }
#define PREVIOUS(key, hit, ...)    \
    {                              \
        GPC_OP_PREVIOUS, key, hit, \
        {                          \
            __VA_ARGS__            \
        }                          \
    }

static const struct {
    const char *fault; /* what the message holds; NULL for right answers */
    uint64_t batch;
    answered_op ops[4]; /* ended by key 0 */
} histories[] = {
    /* a lost insert */
    {"operation 2 (find 15) took the key for absent", 1, {INSERT(15, 1), FIND(15, 0)}},
    {NULL, 2, {INSERT(15, 1), FIND(15, 0)}},
    /* a double insert */
    {"operation 2 (insert 15) added a key that was already", 2, {INSERT(15, 1), INSERT(15, 1)}},
    {NULL, 3, {INSERT(15, 1), INSERT(15, 1), ERASE(15, 1)}},
    /* a stale value */
    {"operation 2 (find 20) returned the value 120", 1, {PUT(20, 0), FIND(20, 120)}},
    {"operation 2 (scan 45) returned key 50 with a value", 1, {PUT(50, 0), SCAN(45, OLD(50))}},
    {NULL, 3, {PUT(50, 0), SCAN(45, OLD(50)), SCAN(45, 50, 1)}},
    /* Either of two puts may be the last, but later reads must agree. */
    {NULL, 2, {PUT(50, 0), PUT(50, 0), FIND(50, 1), SCAN(50, 50, 1)}},
    {"operation 4 (scan 50)", 2, {PUT(50, 0), PUT(50, 0), FIND(50, 1), SCAN(50, 50, 2)}},
    /* a scan with a gap */
    {"operation 1 (scan 10) skipped key 20", 1, {SCAN(10, OLD(10), OLD(30), OLD(40))}},
    {"skipped key 10", 1, {SCAN(10, OLD(20), OLD(30), OLD(40))}},
    {"skipped key 30", 1, {SCAN(10, OLD(10), OLD(20))}},
    {"skipped key 20", 2, {PUT(20, 0), SCAN(10, OLD(10), OLD(30), OLD(40))}},
    {"skipped key 15", 1, {INSERT(15, 1), SCAN(10, OLD(10), OLD(20), OLD(30))}},
    {NULL, 2, {INSERT(15, 1), SCAN(10, OLD(10), OLD(20), OLD(30))}},
    {NULL, 3, {ERASE(20, 1), INSERT(20, 1), SCAN(10, OLD(10), OLD(30), OLD(40))}},
    {NULL, 2, {ERASE(20, 1), SCAN(10, OLD(10), OLD(20), OLD(30))}},
    {"key 20, which was absent", 1, {ERASE(20, 1), SCAN(10, OLD(10), OLD(20), OLD(30))}},
    {"key 10 out of order", 1, {SCAN(10, OLD(10), OLD(10), OLD(20))}},
    {"key 10 out of order", 1, {SCAN(11, OLD(10), OLD(20), OLD(30))}},
    {NULL, 4, {NEXT(10, 1, OLD(20)), NEXT(50, 0, 0), PREVIOUS(20, 1, OLD(10)), PREVIOUS(10, 0, 0)}},
    {"key 10 out of order", 1, {NEXT(10, 1, OLD(10))}},
    {"skipped key 20", 1, {NEXT(10, 1, OLD(30))}},
    {"skipped key 50", 1, {NEXT(49, 0, 0)}},
    {"did not return zeros", 1, {NEXT(50, 0, OLD(50))}},
    {"key 20 out of order", 1, {PREVIOUS(20, 1, OLD(20))}},
    {"skipped key 20", 1, {PREVIOUS(21, 1, OLD(10))}},
    {"skipped key 10", 1, {PREVIOUS(11, 0, 0)}},
    {"got no answer", 1, {ERASE(10, 0xa5)}},
};

START_TEST(judges_histories)
{
    scene s = {0};
    uint64_t count = 0;
    for (; count < LENGTH(histories[_i].ops) && histories[_i].ops[count].key; count++) {
        const answered_op *op = &histories[_i].ops[count];
        s.ops[count] = (uint8_t)op->op;
        s.keys[count] = op->key;
        s.hits[count] = op->hit;
        s.found_keys[count] = op->pairs[0];
        s.found_values[count] = op->pairs[1];
        for (uint64_t i = 0; i < SCAN_ROOM && op->pairs[2 * i]; i++, s.scan_counts[count]++) {
            s.scan_keys[count * SCAN_ROOM + i] = op->pairs[2 * i];
            s.scan_values[count * SCAN_ROOM + i] = op->pairs[2 * i + 1];
        }
    }
    scene_open(&s, count, histories[_i].batch);
    const char *fault = scene_check(&s), *wanted = histories[_i].fault;
    ck_assert_msg(wanted ? fault && strstr(fault, wanted) : !fault, "got: %s",
                  fault ? fault : "none");
    scene_close(&s);
}
END_TEST

/* The pieces that threads take must leave no seam. */
START_TEST(finds_a_key_missing_anywhere_in_the_content)
{
    enum { COUNT = 2 * OPS_GRAIN + 1 };
    static const uint64_t missing[] = {0,         OPS_GRAIN - 1, OPS_GRAIN, OPS_GRAIN + 1,
                                       COUNT - 1, COUNT};
    static uint64_t keys[COUNT], content[COUNT];
    for (uint64_t i = 0; i < COUNT; i++) {
        keys[i] = i;
        content[i] = i + (i >= missing[_i]);
    }
    op_list load = load_of(keys, keys, COUNT);
    op_list_cut(&load, 0);
    checker *check = checker_create(test_device, GPC_U64, &load, 1);
    ck_assert_ptr_null(checker_answers(check, &load, &(answers){.added = COUNT}));
    const char *fault = checker_content(check, content, content, COUNT - (missing[_i] < COUNT));
    ck_assert(missing[_i] < COUNT ? fault && strstr(fault, "the export skipped key") : !fault);
    checker_clear(check);
    ck_assert_ptr_nonnull(checker_answers(check, &load, &(answers){.added = COUNT - 1}));
    checker_destroy(check);
    free(load.batches);
}
END_TEST

START_TEST(the_bitset_finds_the_next_member)
{
    enum { BOUND = 300000, MEMBERS = 6 };
    uint64_t random = 1, members[MEMBERS] = {0, 63, 64, 4096, 262144, BOUND - 1};
    bitset set = bitset_create(BOUND);
    for (unsigned round = 0; round < 3000; round++) {
        bitset_remove(&set, members[round % MEMBERS]);
        members[round % MEMBERS] = round < MEMBERS ? members[round] : test_random(&random) % BOUND;
        uint64_t from = test_random(&random) % BOUND, wanted = UINT64_MAX;
        for (unsigned i = 0; i < MEMBERS; i++) {
            bitset_add(&set, members[i]);
            wanted = members[i] >= from ? min_of(wanted, members[i]) : wanted;
        }
        ck_assert_uint_eq(bitset_next(&set, from), wanted);
    }
    bitset_free(&set);
}
END_TEST

static void expect_new_keys(gpc_key_type type, rank_array taken, rank_array wanted)
{
    rank_array drawn = ranks_draw_new(test_device, type, taken, wanted.count, 1);
    ck_assert_int_eq(memcmp(drawn.items, wanted.items, wanted.count * sizeof(uint64_t)), 0);
    free(drawn.items);
}

#define RANKS(...)                                                     \
    (rank_array)                                                       \
    {                                                                  \
        (uint64_t[]){__VA_ARGS__}, LENGTH(((uint64_t[]){__VA_ARGS__})) \
    }

START_TEST(new_keys_fill_the_gaps_and_then_the_ends)
{
    expect_new_keys(GPC_U64, RANKS(5, 7, 8, 11), RANKS(6, 9, 10));
    expect_new_keys(GPC_U64, RANKS(5, 7), RANKS(4, 6, 8));
    expect_new_keys(GPC_U64, RANKS(0), RANKS(1, 2, 3));
    expect_new_keys(GPC_U32, RANKS(UINT32_MAX), RANKS(UINT32_MAX - 2, UINT32_MAX - 1));
    uint64_t infinity = reference_rank(GPC_F32, 0x7f800000);
    expect_new_keys(GPC_F32, RANKS(infinity), RANKS(infinity - 2, infinity - 1));
}
END_TEST

START_TEST(a_narrow_gap_is_as_likely_as_a_wide_one)
{
    enum { COUNT = 10000 };
    rank_array drawn =
        ranks_draw_new(test_device, GPC_U64, RANKS(0, 1000000, UINT64_MAX), COUNT, 7);
    for (uint64_t i = 1; i < COUNT; i++)
        ck_assert(drawn.items[i - 1] < drawn.items[i] && drawn.items[i] != 1000000);
    ck_assert_int_lt(llabs((long long)ranks_seek(drawn, 0, 1000000) - COUNT / 2), 250);
    free(drawn.items);
}
END_TEST

Suite *test_suite(bool gpu)
{
    if (gpu)
        return NULL;
    Suite *suite = suite_create("checker");
    test_add_loop(suite, accepts_exactly_what_some_order_gives, 2);
    test_add_loop(suite, judges_histories, LENGTH(histories));
    test_add_loop(suite, finds_a_key_missing_anywhere_in_the_content, 6);
    test_add(suite, the_bitset_finds_the_next_member);
    test_add(suite, new_keys_fill_the_gaps_and_then_the_ends);
    test_add(suite, a_narrow_gap_is_as_likely_as_a_wide_one);
    return suite;
}
