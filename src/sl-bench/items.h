/* What the engines' per-operation code shares, on either device: reading an operation, writing its
 * answer, and measuring a search. */
#ifndef SL_BENCH_ITEMS_H
#define SL_BENCH_ITEMS_H

#include "common/loop.h"
#include "sl-bench/engine.h"

#include <gpucore/key_code.h>
#include <time.h>

/* Keys of either width, as 64-bit codes in their order. */
typedef struct key_form {
    size_t width;
    gpc_key_type type;
} key_form;

PORTABLE key_form key_form_of(gpc_key_type type)
{
    key_form form = {type <= GPC_F32 ? sizeof(uint32_t) : sizeof(uint64_t), type};
    return form;
}

PORTABLE uint64_t code_at(key_form form, const void *keys, uint64_t index)
{
    return gpc_key_encode(form.type, word_at(keys, form.width, index));
}

/* Where there is no pair, `found` is false and the rest 0. */
typedef struct found_pair {
    bool found;
    uint64_t code, value;
} found_pair;

/* Either array may be NULL. */
PORTABLE void put_pair(key_form form, void *keys, void *values, uint64_t index, found_pair pair)
{
    uint64_t key = gpc_key_decode(form.type, pair.code);
    if (keys)
        set_word(keys, form.width, index, pair.found ? key : 0);
    if (values)
        set_word(values, form.width, index, pair.value);
}

PORTABLE gpc_op batch_op(const engine_batch *batch, uint64_t index)
{
    return (gpc_op)(batch->arrays.ops ? batch->arrays.ops[index] : lowest_bit(batch->kinds));
}

PORTABLE void batch_answer(const engine_batch *batch, key_form form, uint64_t index,
                           found_pair pair)
{
    batch->arrays.hits[index] = pair.found;
    put_pair(form, batch->arrays.result_keys, batch->arrays.result_values, index, pair);
}

/* The device's cycle counter, once all that came before has been done. */
PORTABLE uint64_t read_cycles(void)
{
    uint64_t cycles = 0;
#if defined(__CUDA_ARCH__)
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
#elif defined(__x86_64__)
    uint32_t low = 0, high = 0;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high)::"memory");
    cycles = (uint64_t)high << 32 | low;
#elif defined(__aarch64__)
    __asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(cycles)::"memory");
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    cycles = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
#endif
    return cycles;
}

/* With --serial, one thread makes every search. */
PORTABLE launch_shape search_launch(const search_batch *batch, launch_shape otherwise)
{
    launch_shape one = {1, 1};
    return batch->serial ? one : otherwise;
}

/* A GPU thread runs on past a load until it needs the result. So both ends of a measured search
 * store what must have arrived before they read the clock: here the key, there the answer. */
PORTABLE uint64_t search_begin(const search_batch *batch, uint64_t index, uint64_t key)
{
    if (batch->measure != MEASURE_TIME)
        return 0;
    ((volatile uint64_t *)batch->costs)[index] = key;
    return read_cycles();
}

PORTABLE void search_end(const search_batch *batch, uint64_t index, uint64_t start, bool found,
                         uint64_t value, uint64_t visits)
{
    batch->hits[index] = found;
    set_word(batch->values, batch->width, index, value);
    batch->costs[index] = batch->measure == MEASURE_TIME ? read_cycles() - start : visits;
}

#endif
