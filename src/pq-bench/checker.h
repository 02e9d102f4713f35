/* The reference for a script's pops. It shares no code with the library's queue or sorts. */
#ifndef PQ_BENCH_CHECKER_H
#define PQ_BENCH_CHECKER_H

#include "pq-bench/script.h"

typedef struct checker checker;

/* The host memory that a checker takes; an outline is enough. */
uint64_t checker_bytes(const script *plan);
/* It works on the device's host threads. The script must outlive it. */
checker *checker_create(gpc_device *device, const script *plan);
void checker_destroy(checker *check);

/* `popped` is on the host, and has every pop of a run of the script. Returns NULL if they are
 * right, else the first fault, for free(). Items with equal keys may come in any order. */
char *checker_check(checker *check, item_arrays popped);

#endif
