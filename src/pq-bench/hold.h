/* The hold model's work between a pop and the push that follows it, for kernels and for the host.
 */
#ifndef PQ_BENCH_HOLD_H
#define PQ_BENCH_HOLD_H

#include "pq-bench/items.h"

#include "common/loop.h"
#include <gpucore/key_code.h>
#include <string.h>
#include <time.h>

/* An undercutting step is small, so that keys take many rounds to reach the end of their type. */
enum { HOLD_STEP_BITS = 30, HOLD_UNDERCUT_BITS = 10 };

typedef struct hold_rule {
    uint64_t seed;
    bool undercut; /* keys move towards the front of the queue, not away from it */
} hold_rule;

PORTABLE uint64_t hold_move_float(size_t key_bytes, uint64_t bits, uint64_t random, bool down)
{
    /* Each product is exact, so a kernel and the host round alike. */
    if (key_bytes == 4) {
        float key = 0;
        memcpy(&key, &bits, sizeof key);
        key += (float)(random >> 40) * (down ? -0x1p-24F : 0x1p-24F);
        memcpy(&bits, &key, sizeof key);
    } else {
        double key = 0;
        memcpy(&key, &bits, sizeof key);
        key += (double)(random >> 11) * (down ? -0x1p-53 : 0x1p-53);
        memcpy(&bits, &key, sizeof key);
    }
    return bits;
}

/* The key with which the item of pop number `pop` goes back. The step follows the pop's number and
 * not the item, so every engine meets the same keys, however it orders ties. */
PORTABLE uint64_t hold_move(item_shape shape, hold_rule rule, uint64_t pop, uint64_t key)
{
    uint64_t random = scramble(scramble(rule.seed) + pop);
    bool down = rule.undercut != shape.greatest_first;
    if (shape.type == GPC_F32 || shape.type == GPC_F64)
        return hold_move_float(shape.key_bytes, key, random, down);
    uint64_t step =
        rule.undercut ? 1 + (random >> (64 - HOLD_UNDERCUT_BITS)) : random >> (64 - HOLD_STEP_BITS);
    uint64_t code = gpc_key_encode(shape.type, key);
    uint64_t greatest = UINT64_MAX >> (64 - 8 * shape.key_bytes);
    return gpc_key_decode(shape.type,
                          down ? code - min_of(step, code) : code + min_of(step, greatest - code));
}

/* In nanoseconds, on the device. Reading its own clock there adds nothing to a round. */
typedef struct hold_clock {
    uint64_t latest;
    uint64_t first_round;
    uint64_t slowest_later_round;
} hold_clock;

/* Moves popped items on, and notes the time. */
typedef struct hold_task {
    item_shape shape;
    hold_rule rule;
    item_arrays popped;
    item_arrays moved;
    uint64_t first_pop;
    uint64_t count;
    uint64_t rounds_done; /* 0 starts the clock */
    hold_clock *clock;
} hold_task;

PORTABLE void hold_move_item(const hold_task *task, uint64_t i)
{
    item_shape shape = task->shape;
    uint64_t key = word_at(task->popped.keys, shape.key_bytes, i);
    if (shape.value_bytes > 0)
        set_word(task->moved.values, shape.value_bytes, i,
                 word_at(task->popped.values, shape.value_bytes, i));
    set_word(task->moved.keys, shape.key_bytes, i,
             hold_move(shape, task->rule, task->first_pop + i, key));
}

PORTABLE uint64_t hold_read_clock(void)
{
#ifdef __CUDA_ARCH__
    uint64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
#endif
}

PORTABLE void hold_note_time(const hold_task *task)
{
    uint64_t now = hold_read_clock();
    hold_clock *clock = task->clock;
    if (task->rounds_done == 0)
        clock->first_round = clock->slowest_later_round = 0;
    else if (task->rounds_done == 1)
        clock->first_round = now - clock->latest;
    else
        clock->slowest_later_round = max_of(clock->slowest_later_round, now - clock->latest);
    clock->latest = now;
}

/* One index past the items keeps the time. */
PORTABLE void hold_step(const hold_task *task, uint64_t i)
{
    if (i < task->count)
        hold_move_item(task, i);
    else
        hold_note_time(task);
}

DEFINE_LOOP(hold_step, hold_task)

#endif
