/* The hold model's work between a pop and the push that follows it, for kernels and for the host.
 */
#ifndef PQ_BENCH_HOLD_H
#define PQ_BENCH_HOLD_H

#include "pq-bench/items.h"

#include <gpucore/detail/keycode.h>
#include <gpucore/device.h>
#include <string.h>

GPC_BEGIN_DECLS

/* An undercutting step is small, so that keys take many rounds to reach the end of their type. */
enum { HOLD_STEP_BITS = 30, HOLD_UNDERCUT_BITS = 10 };

typedef struct hold_rule {
    uint64_t seed;
    bool undercut; /* keys move towards the front of the queue, not away from it */
} hold_rule;

GPCI_INLINE uint64_t hold_move_float(size_t key_bytes, uint64_t bits, uint64_t random, bool down)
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
GPCI_INLINE uint64_t hold_move(item_shape shape, hold_rule rule, uint64_t pop, uint64_t key)
{
    uint64_t random = gpci_scramble(gpci_scramble(rule.seed) + pop);
    bool down = rule.undercut != shape.greatest_first;
    if (shape.type == GPC_F32 || shape.type == GPC_F64)
        return hold_move_float(shape.key_bytes, key, random, down);
    uint64_t step =
        rule.undercut ? 1 + (random >> (64 - HOLD_UNDERCUT_BITS)) : random >> (64 - HOLD_STEP_BITS);
    uint64_t code = gpci_encode(shape.type, key);
    uint64_t greatest = UINT64_MAX >> (64 - 8 * shape.key_bytes);
    return gpci_decode(shape.type,
                       down ? code - gpci_min(step, code) : code + gpci_min(step, greatest - code));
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

GPCI_INLINE void hold_move_item(const hold_task *task, uint64_t i)
{
    item_shape shape = task->shape;
    uint64_t key = gpci_word_at(task->popped.keys, shape.key_bytes, i);
    if (shape.value_bytes > 0)
        gpci_set_word(task->moved.values, shape.value_bytes, i,
                      gpci_word_at(task->popped.values, shape.value_bytes, i));
    gpci_set_word(task->moved.keys, shape.key_bytes, i,
                  hold_move(shape, task->rule, task->first_pop + i, key));
}

GPCI_INLINE void hold_note_time(const hold_task *task, uint64_t now)
{
    hold_clock *clock = task->clock;
    if (task->rounds_done == 0)
        clock->first_round = clock->slowest_later_round = 0;
    else if (task->rounds_done == 1)
        clock->first_round = now - clock->latest;
    else
        clock->slowest_later_round = gpci_max(clock->slowest_later_round, now - clock->latest);
    clock->latest = now;
}

/* Returns CUDA's error. */
int hold_launch(const hold_task *task, gpc_stream stream);

GPC_END_DECLS

#endif
