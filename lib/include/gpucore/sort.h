/* Sorts keys, or keys with values, in ascending order. See gpc_sorter(3).
 *
 * Arrays may be on the host or on the sorter's device, each on its own. An output is either its
 * input, for a sort in place, or does not overlap any other array. Calls on one sorter take effect
 * in the order they were made, whatever their streams, and may wait for the device.
 *
 * Any call may return GPC_ERR_ARGUMENT or GPC_ERR_DEVICE; also GPC_ERR_DEVICE_MEMORY or
 * GPC_ERR_LIMIT, and has then written nothing. */
#ifndef GPUCORE_SORT_H
#define GPUCORE_SORT_H

#include <gpucore/cdf.h>

GPC_BEGIN_DECLS

typedef struct gpc_sorter gpc_sorter;

typedef enum gpc_sort_method {
    GPC_SORT_AUTO = 0,    /* chosen by the device, the widths and the count */
    GPC_SORT_LEARNED = 1, /* by the keys' CDF; the values of equal keys come in any order */
    GPC_SORT_RADIX = 2    /* stable: CUB's on a GPU, a threaded one on the CPU */
} gpc_sort_method;

typedef struct gpc_sorter_options {
    size_t struct_size;
    gpc_sort_method method;
    unsigned value_bytes; /* 0, 4 or 8 */
    uint64_t max_bytes;   /* a cap on the device memory that the sorter holds; 0 is none */
    uint64_t seed;        /* of the learned method's samples */
} gpc_sorter_options;

typedef struct gpc_sorter_stats {
    size_t struct_size; /* set by the caller */
    /* What finished the latest sort: the learned method hands what it can't split to the radix. */
    gpc_sort_method method;
    uint64_t reserved_bytes;
    uint64_t peak_bytes;
} gpc_sorter_stats;

/* NULL options mean the defaults. */
GPC_CHECKED gpc_status gpc_sorter_create(gpc_device *device, gpc_key_type type,
                                         const gpc_sorter_options *options, gpc_sorter **sorter);
void gpc_sorter_destroy(gpc_sorter *sorter);
GPC_CHECKED gpc_status gpc_sorter_describe(gpc_sorter *sorter, gpc_sorter_stats *stats);

/* Takes the scratch for `count` items, so that no sort of up to that many on device arrays
 * allocates. */
GPC_CHECKED gpc_status gpc_sorter_reserve(gpc_sorter *sorter, uint64_t count, gpc_stream stream);
/* The device memory that a sorter holds after that reservation. */
GPC_CHECKED gpc_status gpc_sorter_estimate(gpc_device *device, gpc_key_type type,
                                           const gpc_sorter_options *options, uint64_t count,
                                           uint64_t *bytes);

/* The method that a sort of `count` items starts with, never GPC_SORT_AUTO. Only the learned one
 * has a use for a model. */
GPC_CHECKED gpc_status gpc_sorter_method_for(const gpc_sorter *sorter, uint64_t count,
                                             gpc_sort_method *method);

/* Later sorts make their first split at this model's present quantiles, which are copied, rather
 * than fit their own; NULL undoes that. The model must have the sorter's device and key type. It
 * affects speed only. */
GPC_CHECKED gpc_status gpc_sorter_set_model(gpc_sorter *sorter, const gpc_cdf *model,
                                            gpc_stream stream);

GPC_CHECKED gpc_status gpc_sort_keys(gpc_sorter *sorter, const void *keys, uint64_t count,
                                     void *sorted_keys, gpc_stream stream);
/* If the sorter's value_bytes is 0, the two arrays of values are ignored. */
GPC_CHECKED gpc_status gpc_sort_pairs(gpc_sorter *sorter, const void *keys, const void *values,
                                      uint64_t count, void *sorted_keys, void *sorted_values,
                                      gpc_stream stream);

GPC_END_DECLS

#endif
