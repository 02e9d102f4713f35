/* The interface by which `sl-bench --engine ./mine.so` loads, times and checks a map of your own.
 * The shared object defines gpc_engine_entry, and need not link to libgpucore. See gpc_engine(3).
 */
#ifndef GPUCORE_ENGINE_H
#define GPUCORE_ENGINE_H

#include <gpucore/detail/portable.h>
#include <gpucore/device.h>
#include <gpucore/key.h>
#include <gpucore/op.h>

GPC_BEGIN_DECLS

/* A later version only adds fields at the ends of these structs. */
#define GPC_ENGINE_VERSION 1U

/* It outlives the map. */
typedef struct gpc_engine_setup {
    gpc_key_type type;
    size_t width;   /* of a key, and of a value */
    uint64_t size;  /* the most pairs that the map will hold */
    uint64_t batch; /* the most writes in one call */
    /* A GPU engine's card is current in each call, and its work goes on this stream. */
    gpc_stream stream;
    /* gpc_parallel_for, on as many threads as the other engines have. */
    void (*parallel_for)(gpc_device *device, uint64_t count, uint64_t grain, gpc_work *work,
                         void *context);
    gpc_device *device;
} gpc_engine_setup;

/* Its operations may take effect in any order. Results go to the operation's own element. */
typedef struct gpc_engine_batch {
    uint64_t count;
    unsigned kinds;     /* 1 << op for each kind that it has */
    const uint8_t *ops; /* NULL if all are `op` */
    gpc_op op;
    const void *keys;
    const void *values;  /* for inserts and puts */
    uint8_t *hits;       /* 1 if it found, added or removed a key, else 0; not for scans */
    void *result_keys;   /* of a next or a previous that hits */
    void *result_values; /* of those, and of a find */
    /* Scan i writes scan_counts[i] pairs from scan_offsets[i], up to scan_offsets[i + 1]. */
    const uint64_t *scan_offsets;
    void *scan_keys;
    void *scan_values;
    uint64_t *scan_counts;
} gpc_engine_batch;

/* Those that return a status end the run unless it is GPC_OK. */
typedef struct gpc_engine {
    uint32_t version; /* GPC_ENGINE_VERSION */
    const char *name;
    int on_gpu;     /* its arrays are on the card if 1, and on the host if 0 */
    unsigned kinds; /* 1 << op for each that `apply` offers */
    gpc_status (*create)(const gpc_engine_setup *setup, void **map);
    void (*destroy)(void *map);
    /* Of equal keys the first wins. An engine that offers no write gets one load, whole. */
    gpc_status (*load)(void *map, const void *keys, const void *values, uint64_t count);
    gpc_status (*apply)(void *map, const gpc_engine_batch *batch);
    uint64_t (*size)(void *map);
    /* The rest may be NULL. Every pair in order; the memory that the map holds. */
    gpc_status (*export_pairs)(void *map, void *keys, void *values);
    uint64_t (*bytes)(void *map);
} gpc_engine;

__attribute__((visibility("default"))) const gpc_engine *gpc_engine_entry(void);

GPC_END_DECLS

/* Element `index` of an array of keys or values of this width, as its bits. */
GPCI_INLINE uint64_t gpc_word_get(const void *array, size_t width, uint64_t index)
{
    return gpci_word_at(array, width, index);
}

GPCI_INLINE void gpc_word_set(void *array, size_t width, uint64_t index, uint64_t word)
{
    gpci_set_word(array, width, index, word);
}

#endif
