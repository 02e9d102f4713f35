/* A lock-free ordered map from keys to values. See gpc_skiplist(3).
 *
 * Arrays may be on the host or on the list's device, each on its own; an output may be NULL if it
 * is not wanted. Calls on one list take effect in the order they were made, whatever their streams.
 * With device arrays, reads return at once, and writes may wait for the device unless the list has
 * a capacity. A batch of one kind acts as a loop over it would. The operations of a mixed batch are
 * concurrent: their results fit some order of them.
 *
 * Any call may return GPC_ERR_ARGUMENT, GPC_ERR_BUSY or GPC_ERR_DEVICE; one that writes or takes
 * host arrays also GPC_ERR_DEVICE_MEMORY or GPC_ERR_LIMIT, and has then changed nothing. */
#ifndef GPUCORE_SKIPLIST_H
#define GPUCORE_SKIPLIST_H

#include <gpucore/device.h>
#include <gpucore/key.h>
#include <gpucore/op.h>

GPC_BEGIN_DECLS

typedef struct gpc_skiplist gpc_skiplist;
struct gpc_cdf;

typedef enum gpc_skiplist_mode {
    GPC_SKIPLIST_TUNED = 0,   /* each batch takes the fastest way */
    GPC_SKIPLIST_LOCKFREE = 1 /* every change goes through the concurrent protocol */
} gpc_skiplist_mode;

/* For gpc_skiplist_options.entries: every search bisects the segments, and then descends. */
#define GPC_SKIPLIST_NO_ENTRIES UINT64_MAX
#define GPC_SKIPLIST_MAX_ENTRIES (UINT64_C(1) << 26)

typedef struct gpc_skiplist_options {
    size_t struct_size;
    gpc_skiplist_mode mode;
    uint64_t max_bytes;          /* a cap on the device memory that the list holds; 0 is none */
    uint64_t entries;            /* places at which a search can enter; 0 is each leaf */
    const struct gpc_cdf *model; /* copied, and used in place of the list's own */
    gpc_key_type value_type;     /* GPC_KEY_NONE is the unsigned type of the keys' width */
    gpc_float_order floats;
    uint64_t keys_only; /* 1 for a set, which ignores arrays of values */
    /* If not 0, the most pairs. All memory is taken at once, and no call on device arrays waits. */
    uint64_t capacity;
    uint64_t batch;       /* the most operations in a write; 0 is the capacity, or 65,536 if more */
    uint64_t view_writes; /* the most for a view; 0 is the capacity, or 65,536 if less */
    uint64_t next_row;    /* the first that gpc_skiplist_assign gives */
} gpc_skiplist_options;

typedef struct gpc_skiplist_stats {
    size_t struct_size;      /* set by the caller */
    uint64_t size;           /* pairs */
    uint64_t bytes;          /* in use: nodes, dead ones included, and the directory */
    uint64_t reserved_bytes; /* held: those, free nodes and the room for a rebuild */
    uint64_t peak_bytes;     /* the most that was ever held */
    uint64_t entries;
    uint64_t rebuilds; /* each of any number of segments */
    uint64_t next_row; /* that gpc_skiplist_assign will give */
} gpc_skiplist_stats;

typedef enum gpc_skiplist_call {
    GPC_SKIPLIST_MIXED = 0, /* by `ops`; the others are as the functions of their names */
    GPC_SKIPLIST_LOAD = 1,
    GPC_SKIPLIST_INSERT = 2,
    GPC_SKIPLIST_PUT = 3,
    GPC_SKIPLIST_FIND_OR_INSERT = 4,
    GPC_SKIPLIST_ADD = 5,
    GPC_SKIPLIST_ERASE = 6,
    GPC_SKIPLIST_ERASE_RANGE = 7,
    GPC_SKIPLIST_ASSIGN = 8
} gpc_skiplist_call;

/* A batch of mixed operations, or of one write. Each array has `count` elements unless it says
 * otherwise. */
typedef struct gpc_skiplist_batch {
    size_t struct_size;
    uint64_t count;
    const uint8_t *ops; /* a gpc_op each; any other number does nothing and misses */
    const void *keys;
    const void *values;  /* read for inserts and puts; NULL stands for zeros */
    uint8_t *hits;       /* 1 if the operation found, added or removed a key, else 0 */
    void *result_keys;   /* the key that a find, next or previous found, else 0 */
    void *result_values; /* its value, else 0 */
    /* Operation i, if it is a scan, returns up to scan_offsets[i + 1] - scan_offsets[i] pairs,
     * from element scan_offsets[i] of scan_keys and scan_values. NULL if there are no scans. */
    const uint64_t *scan_offsets; /* count + 1 of them, never decreasing */
    uint64_t scan_room;           /* elements in scan_keys and scan_values */
    void *scan_keys;
    void *scan_values;
    uint64_t *scan_counts; /* the pairs that each operation returned there */
    gpc_skiplist_call call;
    const void *highs; /* of ranges to erase, whose other ends are the keys */
    uint64_t *changed; /* one number: by how much the size has changed, up or down */
    /* With a capacity: the true count, which may be on the device. `count` is then its limit. */
    const uint64_t *live_count;
    uint8_t *served; /* 0 if the operation was refused for the capacity, else 1 */
} gpc_skiplist_batch;

/* NULL options mean the defaults. */
GPC_CHECKED gpc_status gpc_skiplist_create(gpc_device *device, gpc_key_type type,
                                           const gpc_skiplist_options *options,
                                           gpc_skiplist **list);
void gpc_skiplist_destroy(gpc_skiplist *list);
/* GPC_KEY_NONE for NULL, and for the values of a set. */
gpc_key_type gpc_skiplist_key_type(const gpc_skiplist *list);
gpc_key_type gpc_skiplist_value_type(const gpc_skiplist *list);

/* A list that keeps the pairs of this moment, and refuses writes with GPC_ERR_READ_ONLY. It shares
 * the original's memory and cap, and either may be destroyed first. */
GPC_CHECKED gpc_status gpc_skiplist_snapshot(gpc_skiplist *list, gpc_skiplist **snapshot,
                                             gpc_stream stream);

/* Takes the memory for `size` pairs and for writes of `batch` operations at a time, so that no
 * call on device arrays allocates while the size and the batch together stay within `size`. */
GPC_CHECKED gpc_status gpc_skiplist_reserve(gpc_skiplist *list, uint64_t size, uint64_t batch,
                                            gpc_stream stream);
/* The device memory that a list holds after that reservation. `type` is that of its keys or of its
 * values, whichever is wider. */
GPC_CHECKED gpc_status gpc_skiplist_estimate(gpc_device *device, gpc_key_type type, uint64_t size,
                                             uint64_t batch, uint64_t *bytes);
/* Removes every pair and keeps the memory. */
GPC_CHECKED gpc_status gpc_skiplist_clear(gpc_skiplist *list, gpc_stream stream);
/* Ends any reservation, and gives back the memory that the pairs don't need. */
GPC_CHECKED gpc_status gpc_skiplist_trim(gpc_skiplist *list, gpc_stream stream);
/* Packs every segment anew. Writes do this for those where it pays. */
GPC_CHECKED gpc_status gpc_skiplist_rebuild(gpc_skiplist *list, gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_size(gpc_skiplist *list, uint64_t *size);
GPC_CHECKED gpc_status gpc_skiplist_describe(gpc_skiplist *list, gpc_skiplist_stats *stats);
/* Writes the size, and GPC_ERR_FULL if a write has passed the capacity since the status was last
 * asked for, or else GPC_OK. Each may be NULL, or on the device. */
GPC_CHECKED gpc_status gpc_skiplist_check(gpc_skiplist *list, uint64_t *size, gpc_status *status,
                                          gpc_stream stream);

/* Writes. NULL values stand for zeros. A single number that one returns is on the host, or with a
 * capacity anywhere. A write that would pass the capacity changes nothing, and all of it misses,
 * but a find-or-insert or an assign still gives the values of present keys. */

/* An insert whose `added` is one number. */
GPC_CHECKED gpc_status gpc_skiplist_load(gpc_skiplist *list, const void *keys, const void *values,
                                         uint64_t count, uint64_t *added, gpc_stream stream);
/* Adds the pairs whose keys are absent. Of equal keys the first wins. */
GPC_CHECKED gpc_status gpc_skiplist_insert(gpc_skiplist *list, const void *keys, const void *values,
                                           uint64_t count, uint8_t *added, gpc_stream stream);
/* Adds each pair or replaces its key's value; added[i] is 0 where it replaced. The last wins. */
GPC_CHECKED gpc_status gpc_skiplist_put(gpc_skiplist *list, const void *keys, const void *values,
                                        uint64_t count, uint8_t *added, gpc_stream stream);
/* An insert that also returns the value that then stands under each key. */
GPC_CHECKED gpc_status gpc_skiplist_find_or_insert(gpc_skiplist *list, const void *keys,
                                                   const void *values, uint64_t count,
                                                   void *standing, uint8_t *added,
                                                   gpc_stream stream);
/* Gives each absent key the next row as its value, in the order of their first occurrences, and
 * returns every key's value. The values must be integers. No row is given twice. */
GPC_CHECKED gpc_status gpc_skiplist_assign(gpc_skiplist *list, const void *keys, uint64_t count,
                                           void *rows, uint8_t *added, gpc_stream stream);
/* Adds each amount, of the value type, to its key's value. An absent key counts as 0. */
GPC_CHECKED gpc_status gpc_skiplist_add(gpc_skiplist *list, const void *keys, const void *amounts,
                                        uint64_t count, uint8_t *added, gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_erase(gpc_skiplist *list, const void *keys, uint64_t count,
                                          uint8_t *removed, gpc_stream stream);
/* Removes the keys from lows[i] to highs[i], both included. The ranges may overlap, and the cost
 * ignores their sizes. `removed` is one number. */
GPC_CHECKED gpc_status gpc_skiplist_erase_range(gpc_skiplist *list, const void *lows,
                                                const void *highs, uint64_t count,
                                                uint64_t *removed, gpc_stream stream);
/* Runs a mixed batch. As in gpc_skiplist_put, a put hits where it added its key. */
GPC_CHECKED gpc_status gpc_skiplist_apply(gpc_skiplist *list, const gpc_skiplist_batch *batch,
                                          gpc_stream stream);

/* Reads. Where nothing is found, the key and value returned are 0. */

GPC_CHECKED gpc_status gpc_skiplist_find(gpc_skiplist *list, const void *keys, uint64_t count,
                                         void *values, uint8_t *found, gpc_stream stream);
/* The pair with the least key above each key; the pair with the greatest key below it. */
GPC_CHECKED gpc_status gpc_skiplist_next(gpc_skiplist *list, const void *keys, uint64_t count,
                                         void *next_keys, void *values, uint8_t *found,
                                         gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_previous(gpc_skiplist *list, const void *keys, uint64_t count,
                                             void *previous_keys, void *values, uint8_t *found,
                                             gpc_stream stream);
/* The same two, but the given key counts: at or above it; at or below it. */
GPC_CHECKED gpc_status gpc_skiplist_ceiling(gpc_skiplist *list, const void *keys, uint64_t count,
                                            void *ceiling_keys, void *values, uint8_t *found,
                                            gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_floor(gpc_skiplist *list, const void *keys, uint64_t count,
                                          void *floor_keys, void *values, uint8_t *found,
                                          gpc_stream stream);
/* The first pair; the last. Each output has one element. */
GPC_CHECKED gpc_status gpc_skiplist_least(gpc_skiplist *list, void *key, void *value,
                                          uint8_t *found, gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_greatest(gpc_skiplist *list, void *key, void *value,
                                             uint8_t *found, gpc_stream stream);
/* How many of the list's keys are less than each key; the pair that has each rank. */
GPC_CHECKED gpc_status gpc_skiplist_rank(gpc_skiplist *list, const void *keys, uint64_t count,
                                         uint64_t *ranks, gpc_stream stream);
GPC_CHECKED gpc_status gpc_skiplist_select(gpc_skiplist *list, const uint64_t *ranks,
                                           uint64_t count, void *keys, void *values, uint8_t *found,
                                           gpc_stream stream);
/* Up to `limit` pairs in order from each key on, itself included. Scan i writes counts[i] pairs
 * from element i * limit of the outputs; the rest of its room is unspecified. */
GPC_CHECKED gpc_status gpc_skiplist_scan(gpc_skiplist *list, const void *keys, uint64_t count,
                                         uint64_t limit, void *scan_keys, void *scan_values,
                                         uint64_t *counts, gpc_stream stream);
/* The number of keys from lows[i] to highs[i], both included. The cost ignores the range's size. */
GPC_CHECKED gpc_status gpc_skiplist_count_range(gpc_skiplist *list, const void *lows,
                                                const void *highs, uint64_t count, uint64_t *counts,
                                                gpc_stream stream);
/* The pairs of such ranges, in order: those of range i go from element offsets[i] up to
 * offsets[i + 1], as far as `room` reaches. So offsets[count] is the room that all need. */
GPC_CHECKED gpc_status gpc_skiplist_range(gpc_skiplist *list, const void *lows, const void *highs,
                                          uint64_t count, uint64_t *offsets, void *keys,
                                          void *values, uint64_t room, gpc_stream stream);
/* Every pair in order. GPC_ERR_ARGUMENT if `room` is less than the list's size; with a capacity, it
 * writes those that fit. */
GPC_CHECKED gpc_status gpc_skiplist_export(gpc_skiplist *list, void *keys, void *values,
                                           uint64_t room, gpc_stream stream);

GPC_END_DECLS

#endif
