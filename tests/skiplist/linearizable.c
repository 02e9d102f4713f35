/* Each key's history through a view is linearizable. GPUCORE_TEST_SOAK=N runs the largest crowd for
 * N rounds and the others, which are slower, for N / 10 rounded up; it prints their operations. */
#include "config.h"

#include "../harness.h"
#include "timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void record_piece(void *job, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (uint64_t thread = begin; thread < end; thread++)
        timeline_record(job, thread);
}

static void judge_piece(void *job, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (uint64_t key = begin; key < end; key++)
        timeline_judge(job, key);
}

static void run(timeline *job, gpc_skiplist *list, bool judges)
{
    ck_assert_ok(
        gpc_skiplist_view_begin(list, judges ? 0 : job->keys * job->turns, &job->view, NULL));
#if HAVE_CUDA
    if (test_device_kind == GPC_DEVICE_GPU)
        ck_assert_ok(timeline_launch(job, judges));
#endif
    if (test_device_kind == GPC_DEVICE_CPU)
        gpc_parallel_for(test_device, judges ? job->keys : job->threads, 1,
                         judges ? judge_piece : record_piece, job);
    ck_assert_ok(gpc_skiplist_view_end(list, NULL));
}

static void *rows(const timeline *job, uint64_t count, size_t element_bytes)
{
    void *array = NULL;
    ck_assert_ok(gpc_device_allocate(test_device, count * job->keys * element_bytes, &array));
    return array;
}

/* Returns how many histories were wrong. Even variants have 32-bit keys; from 2 on they descend. */
static uint64_t run_rounds(timeline job, int variant, uint64_t rounds)
{
    const gpc_skiplist_options options = {sizeof options,
                                          .entries = variant & 2 ? GPC_SKIPLIST_NO_ENTRIES : 0};
    const size_t width = variant & 1 ? 8 : 4;
    gpc_skiplist *list = NULL;
    uint64_t wrong = 0;
    void *evens = test_allocate(job.keys, width);
    for (uint64_t i = 0; i < job.keys; i++)
        gpci_set_word(evens, width, i, 2 * i);
    void *arrays[] = {test_upload(evens, job.keys * width),
                      job.clocks = rows(&job, 1, sizeof *job.clocks),
                      job.events = rows(&job, job.turns + 1, sizeof *job.events),
                      job.versions = rows(&job, job.turns + 1, sizeof *job.versions),
                      job.zones = rows(&job, timeline_ticks(&job), sizeof *job.zones),
                      job.wrong = test_upload(&wrong, sizeof wrong)};
    ck_assert_ok(
        gpc_skiplist_create(test_device, variant & 1 ? GPC_U64 : GPC_U32, &options, &list));
    for (uint64_t round = 0; round < rounds; round++) {
        gpc_skiplist *past = NULL;
        job.seed = gpci_scramble(round << 8 | (unsigned)variant);
        ck_assert_ok(
            gpc_device_fill(test_device, job.clocks, 0, job.keys * sizeof *job.clocks, NULL));
        ck_assert_ok(gpc_skiplist_clear(list, NULL));
        ck_assert_ok(gpc_skiplist_load(list, arrays[0], NULL, job.keys / 2, NULL, NULL));
        ck_assert_ok(gpc_skiplist_snapshot(list, &past, NULL));
        ck_assert_ok(gpc_skiplist_view_begin(past, 0, &job.past, NULL));
        run(&job, list, false);
        run(&job, list, true);
        ck_assert_ok(gpc_skiplist_view_end(past, NULL));
        gpc_skiplist_destroy(past);
    }
    ck_assert_ok(gpc_device_copy(test_device, &wrong, job.wrong, sizeof wrong, NULL));
    gpc_skiplist_destroy(list);
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        gpc_device_free(test_device, arrays[i]);
    free(evens);
    return wrong;
}

static timeline crowd_of(int size)
{
    static const timeline on_gpu[] = {{.keys = 8, .turns = 512, .threads = 1024},
                                      {.keys = 128, .turns = 256, .threads = 8192},
                                      {.keys = 8192, .turns = 64, .threads = 1 << 16},
                                      {.keys = 1 << 20, .turns = 16, .threads = 1 << 22}};
    const timeline on_cpu = {
        .keys = UINT64_C(8) << 3 * size, .turns = 8192U >> 3 * size, .threads = 15};
    return test_device_kind == GPC_DEVICE_GPU ? on_gpu[size] : on_cpu;
}

START_TEST(histories_are_linearizable)
{
    const char *soak = getenv("GPUCORE_TEST_SOAK");
    const uint64_t rounds =
        soak ? gpci_divide_up(strtoull(soak, NULL, 10), _i / 4 == 3 ? 1 : 10) : 2;
    const timeline job = crowd_of(_i / 4);
    ck_assert_msg(rounds > 0, "GPUCORE_TEST_SOAK must be a count from 1");
    ck_assert_uint_eq(run_rounds(job, _i % 4, rounds), 0);
    if (soak)
        printf("# %" PRIu64 " operations on %" PRIu64 " keys\n", rounds * job.keys * job.turns,
               job.keys);
}
END_TEST

START_TEST(planted_faults_are_caught)
{
    timeline job = crowd_of(_i / 2);
    job.planted = _i % 2 ? LOST_WRITE : STALE_READ;
    ck_assert_uint_gt(run_rounds(job, 0, 2), 0);
}
END_TEST

/* Histories of key 3, which starts absent. The last event is the find after the round. */
START_TEST(small_histories_get_their_verdicts)
{
    enum { TURNS = 4, KEYS = 4 };
#define READ(start, end, seen)     \
    {                              \
        start, end, seen, NO_WRITE \
    }
    static const struct {
        bool linearizable;
        event events[TURNS + 1];
    } cases[] = {
        /* Reads beside an insert may see either state, but not the new one and then the old. */
        {true,
         {{1, 8, NO_KEY, 1}, READ(2, 3, NO_KEY), READ(4, 5, 1), READ(6, 7, 1), READ(9, 10, 1)}},
        {false,
         {{1, 8, NO_KEY, 1}, READ(2, 3, 1), READ(4, 5, NO_KEY), READ(6, 7, 1), READ(9, 10, 1)}},
        /* A read of a value that was replaced before it began, and of one that no one wrote. */
        {false, {{1, 2, NO_KEY, 1}, {3, 4, 1, 2}, READ(5, 6, 1), READ(7, 8, 2), READ(9, 10, 2)}},
        {false, {{1, 2, NO_KEY, 1}, READ(3, 4, 3), READ(5, 6, 1), READ(7, 8, 1), READ(9, 10, 1)}},
        /* Two inserts need an erase between them. */
        {true,
         {{1, 4, NO_KEY, 1}, {2, 5, NO_KEY, 2}, {3, 6, 2, NO_KEY}, READ(7, 8, 1), READ(9, 10, 1)}},
        {false,
         {{1, 2, NO_KEY, 1}, {3, 5, NO_KEY, 2}, {4, 6, 2, NO_KEY}, READ(7, 8, 1), READ(9, 10, 1)}},
        /* A key that goes without an erase. */
        {false,
         {READ(1, 2, NO_KEY),
          READ(3, 4, NO_KEY),
          {5, 6, NO_KEY, 3},
          READ(7, 8, 3),
          READ(9, 10, NO_KEY)}}};
#undef READ
    event events[(TURNS + 1) * KEYS];
    version versions[(TURNS + 1) * KEYS];
    uint32_t zones[(2 * TURNS + 4) * KEYS];
    const timeline job = {
        .keys = KEYS, .turns = TURNS, .events = events, .versions = versions, .zones = zones};
    for (size_t i = 0; i <= TURNS; i++)
        events[i * KEYS + 3] = cases[_i].events[i];
    ck_assert_int_eq(timeline_is_linearizable(&job, 3), cases[_i].linearizable);
}
END_TEST

Suite *test_suite(bool gpu)
{
    Suite *suite = suite_create("skip list linearizability");
    test_add_loop(suite, histories_are_linearizable, 16);
    test_add_loop(suite, planted_faults_are_caught, 8);
    if (!gpu)
        test_add_loop(suite, small_histories_get_their_verdicts, 7);
    return suite;
}
