/* The queues that pq-bench compares. Each is one file and one row of main.c's table. Their arrays
 * are on the run's device, and any failure ends the program. */
#ifndef PQ_BENCH_ENGINE_H
#define PQ_BENCH_ENGINE_H

#include "common/bench.h"
#include "pq-bench/items.h"

#include <gpucore/pqueue.h>

typedef struct engine_setup {
    bench *run;
    item_shape shape;
    uint64_t capacity; /* the most items that it will hold */
} engine_setup;

typedef struct engine_usage {
    uint64_t size;
    uint64_t peak_bytes;
} engine_usage;

typedef struct engine_type {
    bool cpu_only;
    bool least_first_only;
    uint64_t (*estimate)(const engine_setup *setup); /* of its device memory */
    void *(*open)(const engine_setup *setup);        /* empty, with all its memory */
    void (*close)(void *queue);
    /* Pushes, then pops; returns how many it popped. */
    uint64_t (*exchange)(void *queue, item_arrays in, uint64_t push_count, item_arrays out,
                         uint64_t pop_count);
    engine_usage (*usage)(void *queue);
} engine_type;

/* The choices of --engine. The last is no queue, and runs only shortest paths. */
enum { ENGINE_TUNED, ENGINE_SORT, ENGINE_HEAP, ENGINE_NEARFAR };
extern const engine_type tuned_engine, sort_engine, heap_engine;

/* Arrays on the run's device. */
item_arrays items_allocate(bench *run, item_shape shape, uint64_t count);
void items_free(bench *run, item_arrays items);
/* Adds `size`, `bytes` and `peak_bytes` to a row. */
void report_usage(report_row *row, item_shape shape, engine_usage usage);

#endif
