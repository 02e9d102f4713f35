/* What sl-bench asks of an ordered map. An engine is one such record, and a row in engines.c.
 * Arrays are on the device, work goes on the run's stream, and a failure ends the program. */
#ifndef SL_BENCH_ENGINE_H
#define SL_BENCH_ENGINE_H

#include "common/bench.h"
#include "sl-bench/workload.h"

#include <gpucore/cdf.h>
#include <gpucore/engine.h>
#include <gpucore/skiplist.h>

GPC_BEGIN_DECLS

typedef enum placement { PLACEMENT_POOL, PLACEMENT_CDF } placement;
typedef enum measure_kind { MEASURE_TIME, MEASURE_ACCESS, MEASURE_NONE } measure_kind;

enum { CLASSIC_DEFAULT_LEVELS = 16, CLASSIC_MAX_LEVELS = 32 };

typedef struct engine_setup {
    bench *run;
    gpc_key_type type;
    workload_sizes sizes;
    uint64_t seed;
    gpc_skiplist_mode mode; /* the engine's */
    const gpc_cdf *model;   /* or NULL */
    uint64_t entries;       /* as in gpc_skiplist_options */
    unsigned levels;
    placement placement;
    launch_shape launch;
    const gpc_engine *plugin;
} engine_setup;

/* The options that an engine heeds. */
enum {
    TAKES_ENTRIES = 1,
    TAKES_LEVELS = 2,
    TAKES_PLACEMENT = 4,
    TAKES_LAUNCH = 8,
    TAKES_MODEL = 16,
    TAKES_MEASURE = 32
};

typedef struct engine_batch {
    gpc_skiplist_batch arrays; /* `ops` is NULL if there is one kind of operation but scans */
    unsigned kinds;            /* as in op_batch */
    uint32_t scan_limit;
    uint64_t scan_start; /* scan_offsets[0] */
} engine_batch;

/* Finds, each with its cost in cycles or in nodes visited. */
typedef struct search_batch {
    uint64_t count;
    const void *keys;
    uint8_t *hits;
    void *values;
    uint64_t *costs;
    size_t width;
    measure_kind measure;
    bool serial;
} search_batch;

typedef struct engine_stats {
    uint64_t size;
    uint64_t bytes, held_bytes, peak_bytes; /* in use; taken from the device; the most ever taken */
} engine_stats;

typedef struct engine_type {
    const char *name;
    const gpc_engine *plugin; /* a user's; otherwise NULL */
    /* The operations that it offers after a load. With no writes, it takes one load, whole. */
    unsigned kinds;
    unsigned takes;
    gpc_skiplist_mode mode;                          /* if it is the library's map */
    uint64_t (*estimate)(const engine_setup *setup); /* of device memory */
    /* Makes an empty map, and takes all its memory. The setup outlives it. */
    void *(*create)(const engine_setup *setup);
    void (*destroy)(void *map);
    void (*clear)(void *map);
    void (*rebuild)(void *map); /* may be NULL */
    /* Returns the number of keys added; the first of equal keys wins. */
    uint64_t (*load)(void *map, const void *keys, const void *values, uint64_t count);
    void (*apply)(void *map, const engine_batch *batch);
    /* Returns the number of keys removed. Without it, the range's keys are erased as a batch. */
    uint64_t (*erase_range)(void *map, const void *low, const void *high);
    void (*search)(void *map, const search_batch *batch); /* with TAKES_MEASURE */
    engine_stats (*describe)(void *map);
    /* Every pair in order; the arrays have room for the size. A plug-in may lack it. */
    void (*export_pairs)(void *map, void *keys, void *values, uint64_t size);
    /* Only for a map that is sharded; those two are then about the keys that this rank owns. The
     * first adds to a row what has happened since its last call, and the second gives the keys of
     * this rank's shard, on the host, for free(). */
    void (*annotate)(void *map, report_row *row);
    void *(*shard_keys)(void *map, uint64_t *count);
} engine_type;

extern const engine_type tuned_engine, lockfree_engine, classic_engine, array_engine;

gpc_skiplist_options skiplist_options(const engine_setup *setup);

/* Loads a shared object, for good. */
engine_type plugin_open(const char *path);

/* The choices of --engine, ended by NULL; the first is the default. */
enum { MAX_ENGINES = 8 };
extern const engine_type *const engine_types[MAX_ENGINES + 1];

GPC_END_DECLS

#endif
