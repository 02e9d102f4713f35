/* Pushes large enough for the GPU's learned sort, with smooth keys and lumpy ones.
 * Each value is its item's index, so a stable order of the right pairs proves the whole result. */
#include "model.h"

#include <gpucore/detail/portable.h>
#include <stdlib.h>

enum { COUNT = (1 << 23) + 1001 };

/* Each makes the key of item i from random bits; narrow keys take the upper half. */
static uint64_t uniform(uint64_t i, uint64_t bits)
{
    (void)i;
    return bits;
}

static uint64_t bell_shaped(uint64_t i, uint64_t bits)
{
    return bits / 16 + gpci_scramble(i) / 16 + gpci_scramble(bits) / 16;
}

static uint64_t descending(uint64_t i, uint64_t bits)
{
    (void)bits;
    return (COUNT - i) << 32;
}

static uint64_t each_four_times(uint64_t i, uint64_t bits)
{
    (void)i;
    return gpci_scramble(bits % (COUNT / 4));
}

static uint64_t one_outlier(uint64_t i, uint64_t bits)
{
    return i == 77 ? UINT64_C(1) << 62 : bits >> 8;
}

static uint64_t one_overfull_bucket(uint64_t i, uint64_t bits)
{
    return i % 800 == 0 ? bits >> 20 : bits;
}

static uint64_t a_few_hot_keys(uint64_t i, uint64_t bits)
{
    return i < 3000 ? gpci_scramble(i % 10) : bits;
}

static uint64_t many_hot_keys(uint64_t i, uint64_t bits)
{
    return i < 100000 ? gpci_scramble(i / 100) : bits;
}

static uint64_t (*const makers[])(uint64_t, uint64_t) = {
    uniform,     bell_shaped,         descending,     each_four_times,
    one_outlier, one_overfull_bucket, a_few_hot_keys, many_hot_keys};
enum { MAKERS = sizeof makers / sizeof *makers };

START_TEST(a_large_push_pops_in_stable_order)
{
    size_t key_bytes = _i % 2 ? 8 : 4;
    size_t value_bytes = _i % 3 ? 4 : 8;
    void *keys = test_allocate(COUNT, key_bytes);
    void *values = test_allocate(COUNT, value_bytes);
    uint64_t random = (uint64_t)_i;
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t key = makers[_i / 2](i, test_random(&random));
        gpci_set_word(keys, key_bytes, i, key >> (64 - 8 * key_bytes));
        gpci_set_word(values, value_bytes, i, i);
    }
    char *out_keys = test_upload(keys, COUNT * key_bytes);
    char *out_values = test_upload(values, COUNT * value_bytes);
    gpc_pqueue *queue = NULL;
    uint64_t first = COUNT / 3;
    ck_assert_ok(
        gpc_pqueue_create(test_device, _i % 2 ? GPC_I64 : GPC_I32, value_bytes, NULL, &queue));
    ck_assert_ok(gpc_pqueue_push(queue, out_keys, out_values, COUNT, NULL));
    ck_assert_ok(gpc_pqueue_pop(queue, out_keys, out_values, first, NULL, NULL));
    ck_assert_ok(gpc_pqueue_pop(queue, out_keys + first * key_bytes,
                                out_values + first * value_bytes, COUNT, NULL, NULL));
    void *sorted = test_allocate(COUNT, key_bytes);
    ck_assert_ok(gpc_device_copy(test_device, sorted, out_keys, COUNT * key_bytes, NULL));
    ck_assert_ok(gpc_device_copy(test_device, values, out_values, COUNT * value_bytes, NULL));

    int64_t last_key = INT64_MIN;
    int64_t last_index = -1;
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t bits = gpci_word_at(sorted, key_bytes, i);
        uint64_t index = gpci_word_at(values, value_bytes, i);
        int64_t key = key_bytes == 4 ? (int32_t)bits : (int64_t)bits;
        if (index >= COUNT || gpci_word_at(keys, key_bytes, index) != bits || key < last_key ||
            (key == last_key && (int64_t)index <= last_index))
            ck_abort_msg("case %d: item %zu is wrong", _i, (size_t)i);
        last_key = key;
        last_index = (int64_t)index;
    }
    gpc_pqueue_destroy(queue);
    gpc_device_free(test_device, out_keys);
    gpc_device_free(test_device, out_values);
    free(keys);
    free(values);
    free(sorted);
}
END_TEST

void add_large_tests(Suite *suite)
{
    TCase *tests = tcase_create("large");
    tcase_add_loop_test(tests, a_large_push_pops_in_stable_order, 0, 2 * MAKERS);
    suite_add_tcase(suite, tests);
}
