/* The independent checker. It follows the map through the batches by the engine's own answers, and
 * shares no code with any engine.
 *
 * For each key, the answers of a batch must fit some order of the batch's operations on that key.
 * A scan, next or previous may return only pairs that were in the map at some time during the
 * batch, and may skip no key that was there throughout.
 *
 * Each check returns NULL, or a sentence about the earliest wrong answer. After one, only
 * checker_clear and checker_destroy make sense. */
#ifndef SL_BENCH_CHECKER_H
#define SL_BENCH_CHECKER_H

#include "sl-bench/ops.h"

typedef struct checker checker;

/* Sorts the lists' batches once, so that each check is a pass on the device's host threads. The
 * lists must outlive the checker. The map starts empty. */
checker *checker_create(gpc_device *device, gpc_key_type type, const op_list *lists, size_t count);
void checker_destroy(checker *check);
/* The most host memory that it takes. */
uint64_t checker_bytes(const op_list *lists, size_t count);

void checker_clear(checker *check);

/* Checks the answers to one of the lists, and moves the map on. */
const char *checker_answers(checker *check, const op_list *list, const answers *given);
const char *checker_size(checker *check, uint64_t size);
/* Checks that these are all the map's pairs, in order. */
const char *checker_content(checker *check, const void *keys, const void *values, uint64_t count);

#endif
