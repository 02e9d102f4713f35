/* A sample sort. Splitters from a sample cut the keys into buckets that fit a core's cache, and
 * each bucket is then sorted by its digits, least first. A key equal to a splitter gets a bucket of
 * its own kind, so no distribution makes a large bucket that needs work. Both steps are stable. */
#include "common/reference_sort.h"

#include "common/device.h"
#include "common/memory.h"

#include "common/bits.h"
#include <stdlib.h>

enum {
    BUCKET_KEYS = 1 << 15, /* with their values and a copy, about a core's L2 cache */
    MAX_LEVELS = 12,       /* more buckets than this spread the writes too thinly */
    OVERSAMPLING = 16,
    STRIPES_A_THREAD = 4,
    LANES = 16, /* searches in flight, which hide each other's latency */
    DIGIT_BITS = 11
};

typedef struct pairs {
    void *keys, *values;
} pairs;

typedef struct sorter {
    gpc_key_type type;
    size_t key_bytes, value_bytes;
    pairs input, spare; /* `spare` holds ranks */
    unsigned levels;
    uint64_t *splitters; /* 2^levels of them, ascending; the last is the greatest rank */
    uint64_t bucket_count;
    uint16_t *buckets; /* of each key */
    uint64_t stripe;   /* the keys that one piece of work classifies */
    uint64_t *cursors; /* for each stripe and bucket: a count, then a position */
    uint64_t *starts;  /* of each bucket, and the end */
} sorter;

int reference_compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static inline uint64_t input_rank(const sorter *sort, uint64_t index)
{
    return reference_rank(sort->type, word_at(sort->input.keys, sort->key_bytes, index));
}

static void choose_splitters(sorter *sort, uint64_t count)
{
    uint64_t splitter_count = UINT64_C(1) << sort->levels;
    uint64_t sample_count = splitter_count * OVERSAMPLING;
    uint64_t *sample = allocate(sample_count, sizeof *sample);
    for (uint64_t i = 0; i < sample_count; i++)
        sample[i] = input_rank(sort, scramble(i + 1) % count);
    qsort(sample, sample_count, sizeof *sample, reference_compare);
    for (uint64_t i = 0; i + 1 < splitter_count; i++)
        sample[i] = sample[(i + 1) * OVERSAMPLING];
    sample[splitter_count - 1] = UINT64_MAX;
    sort->splitters = sample;
}

/* Bucket 2i holds the ranks between splitters i - 1 and i; bucket 2i + 1 those equal to i. */
static void classify(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sorter sort = *(const sorter *)context;
    uint64_t *counts = sort.cursors + begin / sort.stripe * sort.bucket_count;
    for (; begin < end; begin += LANES) {
        uint64_t ranks[LANES], below[LANES] = {0};
        for (unsigned lane = 0; lane < LANES; lane++)
            ranks[lane] = input_rank(&sort, min_of(begin + lane, end - 1));
        for (uint64_t step = sort.bucket_count / 4; step; step /= 2)
            for (unsigned lane = 0; lane < LANES; lane++)
                below[lane] +=
                    step & (0 - (uint64_t)(sort.splitters[below[lane] + step - 1] < ranks[lane]));
        for (unsigned lane = 0; lane < LANES && begin + lane < end; lane++) {
            uint64_t bucket = 2 * below[lane] + (sort.splitters[below[lane]] == ranks[lane]);
            sort.buckets[begin + lane] = (uint16_t)bucket;
            counts[bucket]++;
        }
    }
}

static void place_buckets(sorter *sort, uint64_t stripe_count)
{
    uint64_t position = 0;
    for (uint64_t bucket = 0; bucket < sort->bucket_count; bucket++) {
        for (uint64_t stripe = 0; stripe < stripe_count; stripe++) {
            uint64_t *cursor = &sort->cursors[stripe * sort->bucket_count + bucket];
            position += *cursor;
            *cursor = position - *cursor;
        }
        sort->starts[bucket + 1] = position;
    }
}

static inline void put_pair(const sorter *sort, pairs to, uint64_t position, uint64_t key,
                            pairs from, uint64_t index)
{
    set_word(to.keys, sort->key_bytes, position, key);
    if (sort->value_bytes)
        set_word(to.values, sort->value_bytes, position,
                 word_at(from.values, sort->value_bytes, index));
}

static void distribute(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const sorter sort = *(const sorter *)context;
    uint64_t *cursors = sort.cursors + begin / sort.stripe * sort.bucket_count;
    for (uint64_t i = begin; i < end; i++)
        put_pair(&sort, sort.spare, cursors[sort.buckets[i]]++, input_rank(&sort, i), sort.input,
                 i);
}

static inline void sort_by_digit(const sorter *sort, pairs from, pairs to, uint64_t begin,
                                 uint64_t end, uint64_t least, unsigned shift)
{
    enum { DIGITS = 1 << DIGIT_BITS };
    uint64_t cursors[DIGITS] = {0};
    for (uint64_t i = begin; i < end; i++)
        cursors[((word_at(from.keys, sort->key_bytes, i) - least) >> shift) % DIGITS]++;
    for (uint64_t digit = 0, position = begin; digit < DIGITS; digit++) {
        position += cursors[digit];
        cursors[digit] = position - cursors[digit];
    }
    for (uint64_t i = begin; i < end; i++) {
        uint64_t rank = word_at(from.keys, sort->key_bytes, i);
        put_pair(sort, to, cursors[((rank - least) >> shift) % DIGITS]++, rank, from, i);
    }
}

static void sort_bucket(void *context, uint64_t bucket, uint64_t next_bucket, unsigned worker)
{
    (void)worker;
    const sorter sort = *(const sorter *)context;
    uint64_t begin = sort.starts[bucket], end = sort.starts[next_bucket];
    uint64_t least = UINT64_MAX, greatest = 0;
    for (uint64_t i = begin; i < end; i++) {
        least = min_of(least, word_at(sort.spare.keys, sort.key_bytes, i));
        greatest = max_of(greatest, word_at(sort.spare.keys, sort.key_bytes, i));
    }
    pairs from = sort.spare, to = sort.input;
    for (unsigned shift = 0; least < greatest && shift < 64 && (greatest - least) >> shift;
         shift += DIGIT_BITS) {
        sort_by_digit(&sort, from, to, begin, end, least, shift);
        pairs sorted = to;
        to = from;
        from = sorted;
    }
    for (uint64_t i = begin; i < end; i++)
        put_pair(&sort, sort.input, i,
                 reference_key(sort.type, word_at(from.keys, sort.key_bytes, i)), from, i);
}

void reference_sort(gpc_device *device, gpc_key_type type, void *keys, void *values,
                    size_t value_bytes, uint64_t count)
{
    if (count < 2)
        return;
    sorter sort = {type, gpc_key_bytes(type), value_bytes, .input = {keys, values}};
    while (sort.levels < MAX_LEVELS && count >> sort.levels > BUCKET_KEYS)
        sort.levels++;
    sort.bucket_count = UINT64_C(2) << sort.levels;
    uint64_t stripe_count =
        count > BUCKET_KEYS ? (uint64_t)STRIPES_A_THREAD * device_info(device).threads : 1;
    sort.stripe = divide_up(count, stripe_count);
    sort.spare = (pairs){allocate(count, sort.key_bytes), allocate(count, value_bytes)};
    sort.buckets = allocate(count, sizeof *sort.buckets);
    sort.cursors = allocate(stripe_count * sort.bucket_count, sizeof *sort.cursors);
    sort.starts = allocate(sort.bucket_count + 1, sizeof *sort.starts);

    choose_splitters(&sort, count);
    gpc_parallel_for(device, count, sort.stripe, classify, &sort);
    place_buckets(&sort, stripe_count);
    gpc_parallel_for(device, count, sort.stripe, distribute, &sort);
    gpc_parallel_for(device, sort.bucket_count, 1, sort_bucket, &sort);

    free(sort.splitters);
    free(sort.starts);
    free(sort.cursors);
    free(sort.buckets);
    free(sort.spare.values);
    free(sort.spare.keys);
}

uint64_t reference_sort_bytes(gpc_key_type type, size_t value_bytes, uint64_t count)
{
    return count * (gpc_key_bytes(type) + value_bytes + sizeof(uint16_t));
}
