/* A queue with a binary heap beside it. Each function does one thing to both, and fails the test if
 * they differ. The heap orders keys by C's own comparisons, not by the library's codes. */
#ifndef TESTS_PQUEUE_MODEL_H
#define TESTS_PQUEUE_MODEL_H

#include "../harness.h"

typedef struct model {
    gpc_device *device;
    gpc_pqueue *queue;
    gpc_stream stream;
    gpc_key_type type;
    size_t key_bytes;
    size_t value_bytes;
    bool greatest_first;
    bool host_arrays; /* pass host arrays rather than device ones */
    uint64_t random;
    uint64_t size;
    uint64_t pushes;
    uint64_t *heap;   /* the bits of the keys */
    uint64_t *key_of; /* by the number of the push, which is its value */
    bool *present;
    uint64_t digest; /* of every value popped, in order */
} model;

/* The bits of the key of a push, given its number. */
typedef uint64_t key_maker(model *m, uint64_t number);
key_maker any_key, few_keys, extreme_key, rising_key, falling_key, same_key;

/* `most_pushes` bounds the pushes over the model's life. Closing it pops and checks what is left.
 */
model model_open(gpc_device *device, gpc_key_type type, size_t value_bytes,
                 gpc_pqueue_options options, uint64_t most_pushes);
void model_close(model *m);

/* Tells the heap of a push that the queue got in some other way. Returns its value. */
uint64_t model_note_push(model *m, uint64_t key);
/* The value of the push with this number. */
uint64_t model_value(uint64_t number);

/* One call of gpc_pqueue_push_pop. If it fails, the heap stays as it was. */
gpc_status model_try(model *m, key_maker *maker, uint64_t push_count, uint64_t pop_count);
void model_push(model *m, key_maker *maker, uint64_t count);
void model_pop(model *m, uint64_t count);
void model_peek_then_pop(model *m, uint64_t count);
void model_pop_below(model *m, uint64_t bound, uint64_t room);
void model_export(model *m);

gpc_pqueue_stats model_stats(const model *m);

void add_history_tests(Suite *suite);
void add_memory_tests(Suite *suite);
void add_fixed_tests(Suite *suite);
void add_large_tests(Suite *suite);
void add_view_tests(Suite *suite);

#endif
