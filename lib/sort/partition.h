/* A stable partition. Each tile of the input counts its items for each part; sums then say where
 * they go, and each tile writes them there in order. */
#ifndef GPCI_SORT_PARTITION_H
#define GPCI_SORT_PARTITION_H

#include "core/loop.h"
#include "sort/sort.h"

typedef struct gpci_partition {
    gpc_partition_batch arrays;
    gpci_ordering order;
    gpci_widths widths;
    uint64_t parts;
    uint64_t tiles;
    uint64_t tile_items;
    uint64_t *codes; /* of the splitters */
    uint64_t
        *offsets; /* for each tile and part, the part's items in that tile; then in earlier ones */
    uint64_t *starts; /* of the parts */
} gpci_partition;

GPCI_INLINE uint32_t gpci_part_of(const gpci_partition *job, unsigned key_bytes, uint64_t key)
{
    const uint64_t code = gpci_order_code(job->order, key_bytes, key);
    const uint32_t count = (uint32_t)job->arrays.splitter_count;
    const bool apart = job->arrays.equal_parts;
    /* Without equal parts, a splitter is passed unless it is above the key. */
    const uint64_t last_passed = code - apart;
    uint32_t passed = 0;
    for (uint32_t span = count; span > 0; span /= 2)
        passed += (span - span / 2) & (0U - (job->codes[passed + span / 2] <= last_passed));
    passed = apart && code == 0 ? 0 : passed;
    return apart ? 2 * passed + ((passed < count) & (job->codes[passed] == code)) : passed;
}

GPCI_INLINE void gpci_place_item(const gpci_partition *job, gpci_widths widths, uint64_t from,
                                 uint64_t key, uint64_t to)
{
    const gpc_partition_batch *arrays = &job->arrays;
    if (arrays->parted_keys)
        gpci_set_word(arrays->parted_keys, widths.key, to, key);
    if (widths.value > 0)
        gpci_set_word(arrays->parted_values, widths.value, to,
                      gpci_word_at(arrays->values, widths.value, from));
    if (arrays->places)
        arrays->places[from] = to;
}

/* There is a code beyond the last splitter's, which may be read and means nothing. */
GPCI_INLINE void gpci_code_splitter(const gpci_partition *job, uint64_t index)
{
    job->codes[index] =
        index < job->arrays.splitter_count
            ? gpci_order_code(job->order, job->widths.key,
                              gpci_word_at(job->arrays.splitters, job->widths.key, index))
            : 0;
}

GPCI_INLINE void gpci_sum_tiles(const gpci_partition *job, uint64_t part)
{
    uint64_t total = 0;
    for (uint64_t tile = 0; tile < job->tiles; tile++) {
        const uint64_t count = job->offsets[tile * job->parts + part];
        job->offsets[tile * job->parts + part] = total;
        total += count;
    }
    job->starts[part] = total;
    if (job->arrays.counts)
        job->arrays.counts[part] = total;
}

GPCI_INLINE void gpci_sum_parts(const gpci_partition *job, uint64_t total)
{
    for (uint64_t part = 0; part < job->parts; part++) {
        const uint64_t count = job->starts[part];
        job->starts[part] = total;
        total += count;
    }
}

typedef struct gpci_drawing {
    const void *keys;
    void *sample;
    unsigned key_bytes;
    uint64_t count;
    uint64_t samples;
    uint64_t seed;
} gpci_drawing;

GPCI_INLINE void gpci_draw_key(const gpci_drawing *job, uint64_t index)
{
    const uint64_t length = job->count / job->samples;
    const uint64_t longer = job->count % job->samples;
    const uint64_t at =
        index * length + gpci_min(index, longer) +
        gpci_multiply_high(gpci_scramble(job->seed + index), length + (index < longer));
    gpci_set_word(job->sample, job->key_bytes, index, gpci_word_at(job->keys, job->key_bytes, at));
}

GPCI_DEFINE_LOOP(gpci_code_splitter, gpci_partition)
GPCI_DEFINE_LOOP(gpci_sum_tiles, gpci_partition)
GPCI_DEFINE_LOOP(gpci_sum_parts, gpci_partition)
GPCI_DEFINE_LOOP(gpci_draw_key, gpci_drawing)

GPC_BEGIN_DECLS
/* The pass that counts, or the one that writes. */
gpc_status gpci_partition_pass_gpu(gpci_handle *handle, const gpci_partition *job, bool writes);
GPC_END_DECLS

#endif
