/* Many threads on few keys, through views. */
#include "config.h"

#include "../harness.h"
#include "crowd.h"

#include <stdlib.h>

static bool on_gpu(void)
{
    return test_device_kind == GPC_DEVICE_GPU;
}

static void run_threads(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (uint64_t thread = begin; thread < end; thread++)
        crowd_thread(context, thread);
}

typedef struct scene {
    gpc_skiplist *list;
    size_t width;
    crowd job;
    uint64_t *ledger; /* the host's copy, as of the last crowd */
} scene;

/* Even variants have 32-bit keys; with the next bit there is no entry table, and with
 * the third a capacity, which leaves room for writes that race. */
static scene open_scene(int variant, uint64_t keys)
{
    gpc_skiplist_options options = {.struct_size = sizeof options,
                                    .entries = variant & 2 ? GPC_SKIPLIST_NO_ENTRIES : 0};
    if (variant & 4)
        options.capacity = options.view_writes = 2 * keys;

    scene s = {.width = variant & 1 ? 8 : 4, .job = {.keys = keys}};
    ck_assert_ok(
        gpc_skiplist_create(test_device, variant & 1 ? GPC_U64 : GPC_U32, &options, &s.list));
    s.ledger = test_allocate(CROWD_HEADER + keys, sizeof(uint64_t));
    s.job.ledger = test_upload(s.ledger, (CROWD_HEADER + keys) * sizeof(uint64_t));
    return s;
}

static void add_counters(scene *s)
{
    uint64_t count = gpci_divide_up(s->job.keys, 4);
    void *keys = test_allocate(count, s->width);
    for (uint64_t i = 0; i < count; i++)
        gpci_set_word(keys, s->width, i, 4 * i);
    ck_assert_ok(gpc_skiplist_load(s->list, keys, NULL, count, NULL, NULL));
    free(keys);
}

static void launch(scene *s, uint64_t threads)
{
#if HAVE_CUDA
    if (on_gpu())
        ck_assert_ok(crowd_launch(&s->job, threads));
#endif
    if (!on_gpu())
        gpc_parallel_for(test_device, threads, 1, run_threads, &s->job);
}

static void run_crowd(scene *s, crowd_kind kind, uint64_t threads, uint64_t steps, uint64_t writes)
{
    s->job.kind = kind;
    s->job.steps = steps;
    s->job.seed = gpci_scramble(s->job.seed + 1);
    ck_assert_ok(gpc_skiplist_view_begin(s->list, writes, &s->job.view, NULL));
    launch(s, threads);
    ck_assert_ok(gpc_skiplist_view_end(s->list, NULL));
    ck_assert_ok(gpc_device_copy(test_device, s->ledger, s->job.ledger,
                                 (CROWD_HEADER + s->job.keys) * sizeof(uint64_t), NULL));
    ck_assert_uint_eq(s->ledger[CROWD_WRONG], 0);
}

/* Each key's adds less its removals must be its presence, and each counter its swaps. */
static void check_ledger(const scene *s, bool has_counters)
{
    uint64_t size = 0;
    uint64_t wrong = 0;
    uint64_t at = 0;
    ck_assert_ok(gpc_skiplist_size(s->list, &size));
    void *keys = test_allocate(size, s->width);
    void *values = test_allocate(size, s->width);
    ck_assert_ok(gpc_skiplist_export(s->list, keys, values, size, NULL));
    for (uint64_t key = 0; key < s->job.keys; key++) {
        bool present = at < size && gpci_word_at(keys, s->width, at) == key;
        uint64_t value = present ? gpci_word_at(values, s->width, at++) : 0;
        uint64_t balance = s->ledger[CROWD_HEADER + key];
        if (has_counters && key % 4 == 0)
            wrong += !present || value != balance;
        else
            wrong += balance != present || (present && value >> 8 != key);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(at, size);
    free(keys);
    free(values);
}

static void close_scene(scene *s)
{
    gpc_skiplist_destroy(s->list);
    gpc_device_free(test_device, s->job.ledger);
    free(s->ledger);
}

START_TEST(many_threads_on_few_keys)
{
    static const struct {
        uint64_t keys;
        uint64_t gpu_threads;
        uint64_t gpu_steps;
    } crowds[] = {{8, 2048, 4}, {120, 8192, 8}, {8000, 1 << 17, 8}, {400000, 1 << 18, 64}};
    uint64_t threads = on_gpu() ? crowds[_i / 4].gpu_threads : 16;
    uint64_t steps = on_gpu() ? crowds[_i / 4].gpu_steps : 4000;
    scene s = open_scene(_i % 4, crowds[_i / 4].keys);
    add_counters(&s);
    for (uint64_t round = 0; round < 2; round++) {
        run_crowd(&s, CROWD_MIXED, threads, steps, threads * steps / 2);
        check_ledger(&s, true);
    }
    ck_assert_uint_eq(s.ledger[CROWD_FULL], 0);
    close_scene(&s);
}
END_TEST

START_TEST(ascending_inserts_in_one_launch)
{
    uint64_t count = on_gpu() ? 1000000 : 50000;
    uint64_t size = 0;
    scene s = open_scene(_i, count);
    run_crowd(&s, CROWD_ASCENDING, count, 1, count);
    check_ledger(&s, false);
    ck_assert_ok(gpc_skiplist_size(s.list, &size));
    ck_assert_uint_eq(size, count);

    /* The end of the view has rebuilt the list, so a search enters at its leaf or descends. */
    run_crowd(&s, CROWD_READ, 1000, 1, 0);
    ck_assert_uint_ge(s.ledger[CROWD_VISITS], _i & 2 ? 4000 : 1000);
    ck_assert_uint_le(s.ledger[CROWD_VISITS], _i & 2 ? 13000 : 1200);
    close_scene(&s);
}
END_TEST

START_TEST(a_view_fills_a_list_to_its_capacity)
{
    enum { KEYS = 20000, CAPACITY = 2 * KEYS };
    uint64_t size = 0;
    gpc_status status = GPC_OK;
    scene s = open_scene(4 + _i, KEYS);
    add_counters(&s);
    for (int round = 0; round < 6; round++) {
        run_crowd(&s, CROWD_MIXED, round % 2 ? 1024 : 16, 16, CAPACITY);
        check_ledger(&s, true);
    }
    ck_assert_uint_eq(s.ledger[CROWD_FULL], 0);
    ck_assert_status(gpc_skiplist_view_begin(s.list, CAPACITY + 1, &s.job.view, NULL),
                     GPC_ERR_LIMIT);
    ck_assert_ok(gpc_skiplist_clear(s.list, NULL));
    scene larger = open_scene(_i, CAPACITY + 99);
    gpc_skiplist *own = larger.list;
    larger.list = s.list;
    run_crowd(&larger, CROWD_ASCENDING, CAPACITY + 99, 1, CAPACITY);
    check_ledger(&larger, false);
    ck_assert_ok(gpc_skiplist_check(s.list, &size, &status, NULL));
    ck_assert_uint_eq(size, CAPACITY);
    ck_assert_uint_eq(larger.ledger[CROWD_FULL], 99);
    ck_assert_status(status, GPC_ERR_FULL);
    larger.list = own;
    close_scene(&larger);
    close_scene(&s);
}
END_TEST

START_TEST(equal_inserts_add_one_key)
{
    uint64_t count = on_gpu() ? 1000000 : 50000;
    scene s = open_scene(_i, 1);
    run_crowd(&s, CROWD_EQUAL, count, 1, count);
    check_ledger(&s, false);
    ck_assert_uint_eq(s.ledger[CROWD_HEADER], 1);
    ck_assert_uint_eq(s.ledger[CROWD_FULL], 0);
    close_scene(&s);
}
END_TEST

START_TEST(an_exhausted_pool_gives_a_status)
{
    enum { COUNT = 20000 };
    uint64_t size = 0;
    scene s = open_scene(_i, COUNT);
    run_crowd(&s, CROWD_ASCENDING, COUNT, 1, 1);
    check_ledger(&s, false);
    uint64_t refused = s.ledger[CROWD_FULL];
    ck_assert_ok(gpc_skiplist_size(s.list, &size));
    ck_assert_uint_gt(refused, 0);
    ck_assert_uint_eq(size + refused, COUNT);

    run_crowd(&s, CROWD_ASCENDING, COUNT, 1, COUNT);
    check_ledger(&s, false);
    ck_assert_uint_eq(s.ledger[CROWD_FULL], refused);
    run_crowd(&s, CROWD_ASCENDING, COUNT, 1, 0);
    ck_assert_uint_eq(s.ledger[CROWD_FULL], refused + COUNT);
    close_scene(&s);
}
END_TEST

/* Fills a new list's pool through a view that announced one write, and refuses the list the memory
 * to catch up. Returns the size. */
static uint64_t overfill(scene *s, test_faults *faults, gpc_skiplist_mode mode)
{
    gpc_skiplist_options options = {.struct_size = sizeof options, .mode = mode};
    uint64_t size = 0;
    gpc_skiplist_destroy(s->list);
    ck_assert_ok(gpc_skiplist_create(faults->device, GPC_U32, &options, &s->list));
    s->job.kind = CROWD_ASCENDING;
    s->job.steps = 1;
    ck_assert_ok(gpc_skiplist_view_begin(s->list, 1, &s->job.view, NULL));
    launch(s, s->job.keys);
    faults->refusing = true;
    ck_assert_ok(gpc_skiplist_view_end(s->list, NULL));
    faults->refusing = false;
    ck_assert_ok(gpc_skiplist_size(s->list, &size));
    ck_assert_uint_gt(size, 1);
    ck_assert_uint_lt(size, s->job.keys);
    return size;
}

/* The nodes that a full pool refused must not count as used once it has grown. */
START_TEST(an_overfilled_list_grows_later)
{
    test_faults faults;
    gpci_sl_control control;
    gpc_skiplist_view view;
    scene s = open_scene(0, 20000);
    test_faults_open(&faults);
    overfill(&s, &faults, GPC_SKIPLIST_TUNED);
    ck_assert_ok(gpc_skiplist_view_begin(s.list, 1, &view, NULL));
    ck_assert_ok(gpc_device_copy(test_device, &control, view.list.control, sizeof control, NULL));
    ck_assert_ok(gpc_skiplist_view_end(s.list, NULL));
    ck_assert_uint_gt(view.list.capacity, s.job.view.list.capacity);
    ck_assert_uint_eq(control.used, s.job.view.list.capacity);
    run_crowd(&s, CROWD_ASCENDING, s.job.keys, 1, s.job.keys);
    check_ledger(&s, false);
    close_scene(&s);
    test_faults_close(&faults);
}
END_TEST

START_TEST(an_overfilled_list_erases_without_memory)
{
    enum { COUNT = 20000 };
    test_faults faults;
    uint32_t *keys = test_allocate(COUNT, sizeof *keys);
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i;
    uint32_t *there = test_upload(keys, COUNT * sizeof *keys);
    scene s = open_scene(0, COUNT);
    test_faults_open(&faults);
    uint64_t size = overfill(&s, &faults, (gpc_skiplist_mode)_i);
    faults.refusing = true;
    ck_assert_status(gpc_skiplist_insert(s.list, there, NULL, COUNT, NULL, NULL),
                     GPC_ERR_DEVICE_MEMORY);
    ck_assert_ok(gpc_skiplist_erase(s.list, there, 1, NULL, NULL));
    ck_assert_ok(gpc_skiplist_erase(s.list, there, COUNT, NULL, NULL));
    ck_assert_ok(gpc_skiplist_size(s.list, &size));
    ck_assert_uint_eq(size, 0);
    close_scene(&s);
    test_faults_close(&faults);
    gpc_device_free(test_device, there);
    free(keys);
}
END_TEST

/* The list of operations.c that holds the least, under the crowds that waste the most. */
START_TEST(a_small_capacity_leaves_room_for_a_whole_view)
{
    enum { COUNT = 100 };
    const gpc_skiplist_options options = {sizeof options, .capacity = COUNT, .batch = COUNT};
    for (int round = 0; round < 100; round++) {
        gpci_sl_control control;
        scene s = open_scene(1, COUNT);
        gpc_skiplist_destroy(s.list);
        ck_assert_ok(gpc_skiplist_create(test_device, GPC_U64, &options, &s.list));
        s.job.kind = _i ? CROWD_PUTS : CROWD_ASCENDING;
        s.job.steps = 1;
        ck_assert_ok(gpc_skiplist_view_begin(s.list, COUNT, &s.job.view, NULL));
        launch(&s, COUNT);
        ck_assert_ok(
            gpc_device_copy(test_device, &control, s.job.view.list.control, sizeof control, NULL));
        ck_assert_ok(gpc_skiplist_view_end(s.list, NULL));
        ck_assert(control.used > 0 && control.used <= s.job.view.list.capacity);
        run_crowd(&s, CROWD_EQUAL, 1, 1, 1);
        check_ledger(&s, false);
        ck_assert_uint_eq(s.ledger[CROWD_FULL], 0);
        close_scene(&s);
    }
}
END_TEST

/* Threads that claim slots or a copy may stall for good. Here all have, at the only leaf. */
START_TEST(stalled_threads_stop_no_one)
{
    enum { COUNT = 100 };
    const uint32_t claims = GPCI_SL_ELECTED;
    scene s = open_scene(0, COUNT);
    ck_assert_ok(gpc_skiplist_view_begin(s.list, COUNT, &s.job.view, NULL));
    gpci_sl_slab *slab = NULL;
    ck_assert_ok(gpc_device_copy(test_device, (void *)&slab, (void *)s.job.view.list.slabs,
                                 sizeof(void *), NULL));
    gpci_sl_node32 *leaf = gpci_sl_packed_node32(slab, GPCI_SL_FIRST_LEAF);
    ck_assert_ok(gpc_device_copy(test_device, &leaf->claims, &claims, sizeof claims, NULL));
    ck_assert_ok(gpc_skiplist_view_end(s.list, NULL));
    run_crowd(&s, CROWD_ASCENDING, COUNT, 1, COUNT);
    check_ledger(&s, false);
    ck_assert_uint_eq(s.ledger[CROWD_FULL], 0);
    close_scene(&s);
}
END_TEST

START_TEST(an_open_view_makes_the_list_busy)
{
    uint64_t size = 0;
    scene s = open_scene(0, 1);
    gpc_skiplist_view *view = &s.job.view;
    ck_assert_status(gpc_skiplist_view_end(s.list, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_view_begin_layout(s.list, 1, GPC_SKIPLIST_LAYOUT + 1, view, NULL),
                     GPC_ERR_VERSION);
    ck_assert_ok(gpc_skiplist_view_begin(s.list, 1, view, NULL));
    ck_assert_status(gpc_skiplist_view_insert64(view, 1, 1, NULL), GPC_ERR_ARGUMENT);
    ck_assert_status(gpc_skiplist_view_begin(s.list, 1, view, NULL), GPC_ERR_BUSY);
    ck_assert_status(gpc_skiplist_size(s.list, &size), GPC_ERR_BUSY);
    ck_assert_status(gpc_skiplist_clear(s.list, NULL), GPC_ERR_BUSY);
    ck_assert_ok(gpc_skiplist_view_end(s.list, NULL));
    ck_assert_ok(gpc_skiplist_clear(s.list, NULL));
    close_scene(&s);
}
END_TEST

Suite *test_suite(bool gpu)
{
    (void)gpu;
    Suite *suite = suite_create("skip list views");
    test_add_loop(suite, many_threads_on_few_keys, 16);
    test_add_loop(suite, ascending_inserts_in_one_launch, 4);
    test_add_loop(suite, a_view_fills_a_list_to_its_capacity, 4);
    test_add_loop(suite, equal_inserts_add_one_key, 2);
    test_add_loop(suite, an_exhausted_pool_gives_a_status, 2);
    test_add(suite, an_overfilled_list_grows_later);
    test_add_loop(suite, an_overfilled_list_erases_without_memory, 2);
    test_add_loop(suite, a_small_capacity_leaves_room_for_a_whole_view, 2);
    test_add(suite, stalled_threads_stop_no_one);
    test_add(suite, an_open_view_makes_the_list_busy);
    return suite;
}
