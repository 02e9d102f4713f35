/* Compares a model's predicted ranks with the true ones. */
#include "cdf-place/place.h"
#include "common/memory.h"

#include "common/bits.h"
#include <stdlib.h>

enum { CHUNK_KEYS = 1 << 20 };

static uint64_t distance(uint64_t point, uint64_t low, uint64_t high)
{
    return point < low ? low - point : point - min_of(point, high);
}

/* The keys at ranks [first, end) are equal, and so is their prediction. */
static void add_equal_keys(accuracy *sum, uint64_t predicted, uint64_t first, uint64_t end)
{
    uint64_t error = distance(predicted, first, end - 1);
    sum->distinct_keys++;
    sum->rank_error_sum += (double)error * (double)(end - first);
    sum->max_rank_error = max_of(sum->max_rank_error, error);
}

accuracy measure_accuracy(const workload *work, const gpc_cdf *model, const void *sorted_keys)
{
    const bench *run = work->run;
    const size_t bytes = work->key_bytes;
    uint64_t *predictions = allocate(min_of(work->count, CHUNK_KEYS), sizeof *predictions);
    accuracy sum = {0};
    uint64_t previous = UINT64_MAX;
    for (uint64_t rank = 0, first = 0; rank < work->count; rank++) {
        if (rank % CHUNK_KEYS == 0)
            device_require(run->device,
                           gpc_cdf_predict(model, (const char *)sorted_keys + rank * bytes,
                                           min_of(work->count - rank, CHUNK_KEYS), work->count,
                                           predictions, run->stream),
                           "predict ranks");
        uint64_t predicted = predictions[rank % CHUNK_KEYS];
        uint64_t displacement = distance(predicted, rank, rank);
        sum.collisions += predicted == previous;
        sum.displacement_sum += (double)displacement;
        sum.max_displacement = max_of(sum.max_displacement, displacement);
        previous = predicted;
        if (rank + 1 == work->count ||
            word_at(sorted_keys, bytes, rank + 1) != word_at(sorted_keys, bytes, rank)) {
            add_equal_keys(&sum, predicted, first, rank + 1);
            first = rank + 1;
        }
    }
    free(predictions);
    return sum;
}

void report_accuracy(report_row *row, const accuracy *measured)
{
    double count = (double)max_of(row->ops, 1);
    fields_count(&row->counters, "collisions", measured->collisions);
    fields_real(&row->counters, "mean_displacement", measured->displacement_sum / count);
    fields_count(&row->counters, "max_displacement", measured->max_displacement);
    fields_real(&row->counters, "mean_rank_error", measured->rank_error_sum / count);
    fields_count(&row->counters, "max_rank_error", measured->max_rank_error);
}
