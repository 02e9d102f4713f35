/* A threaded least-significant-digit radix sort. Each pass counts the digits of every stripe of
 * the input, then moves each stripe to the places that the counts give it. */
#include "core/radix.h"

#include <gpucore/detail/keycode.h>
#include <string.h>

/* Eight bits keep a stripe's write positions within the first-level cache. */
enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, LEAST_STRIPE = 1 << 14 };

typedef struct pass {
    const gpci_radix_job *job;
    const void *keys_from;
    const void *values_from;
    void *keys_to;
    void *values_to;
    gpci_coding coding;
    unsigned shift;
    uint64_t mask;
    uint64_t stripe;
    uint64_t (*places)[DIGITS]; /* for each stripe: first counts, then positions */
} pass;

GPCI_INLINE uint64_t digit_of(const pass *p, uint64_t key, size_t key_bytes)
{
    uint64_t code =
        key_bytes == 4 ? gpci_encode32(p->coding, (uint32_t)key) : gpci_encode64(p->coding, key);
    return code >> p->shift & p->mask;
}

static void count_stripe(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const pass p = *(const pass *)context;
    uint64_t counts[DIGITS] = {0};
    if (p.job->key_bytes == 4)
        for (uint64_t i = begin; i < end; i++)
            counts[digit_of(&p, gpci_word_at(p.keys_from, 4, i), 4)]++;
    else
        for (uint64_t i = begin; i < end; i++)
            counts[digit_of(&p, gpci_word_at(p.keys_from, 8, i), 8)]++;
    memcpy(p.places[begin / p.stripe], counts, sizeof counts);
}

GPCI_INLINE void move(const pass *shared, uint64_t begin, uint64_t end, size_t key_bytes,
                      size_t value_bytes)
{
    const pass p = *shared;
    uint64_t places[DIGITS];
    memcpy(places, p.places[begin / p.stripe], sizeof places);
    for (uint64_t i = begin; i < end; i++) {
        uint64_t key = gpci_word_at(p.keys_from, key_bytes, i);
        uint64_t to = places[digit_of(&p, key, key_bytes)]++;
        gpci_set_word(p.keys_to, key_bytes, to, key);
        if (value_bytes)
            gpci_set_word(p.values_to, value_bytes, to,
                          gpci_word_at(p.values_from, value_bytes, i));
    }
}

GPCI_INLINE void move_keys_of(const pass *p, uint64_t begin, uint64_t end, size_t key_bytes)
{
    if (p->job->value_bytes == 0)
        move(p, begin, end, key_bytes, 0);
    else if (p->job->value_bytes == 4)
        move(p, begin, end, key_bytes, 4);
    else
        move(p, begin, end, key_bytes, 8);
}

static void move_stripe(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const pass *p = context;
    if (p->job->key_bytes == 4)
        move_keys_of(p, begin, end, 4);
    else
        move_keys_of(p, begin, end, 8);
}

/* Turns counts into positions. False if all keys share one digit, so that nothing need move. */
static bool place_stripes(const pass *p)
{
    uint64_t stripes = gpci_divide_up(p->job->count, p->stripe);
    uint64_t position = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint64_t first = position;
        for (uint64_t stripe = 0; stripe < stripes; stripe++) {
            uint64_t count = p->places[stripe][digit];
            p->places[stripe][digit] = position;
            position += count;
        }
        if (position - first == p->job->count)
            return false;
    }
    return true;
}

void gpci_radix_sort_cpu(gpc_device *device, gpci_radix_job *job, void *scratch,
                         uint64_t *scratch_bytes)
{
    uint64_t key_total = job->count * job->key_bytes;
    uint64_t value_total = job->count * job->value_bytes;
    gpci_layout layout = {scratch, 0};
    pass p = {
        .job = job,
        .coding = gpci_coding_of(job->type == GPC_KEY_NONE ? GPC_U64 : job->type, false),
        .keys_from = job->keys_in ? job->keys_in : job->keys[0],
        .values_from = job->keys_in ? job->values_in : job->values[0],
        .stripe = gpci_max(gpci_divide_up(job->count, device->threads), LEAST_STRIPE),
        .places = gpci_carve(&layout, device->threads * sizeof *p.places),
    };
    void *keys[2] = {job->keys[0], job->keys_in ? gpci_carve(&layout, key_total) : job->keys[1]};
    void *values[2] = {job->values[0],
                       job->keys_in ? gpci_carve(&layout, value_total) : job->values[1]};
    if (!scratch) {
        *scratch_bytes = layout.bytes;
        return;
    }

    /* From separate input, start on the side that ends in keys[0] if no pass is skipped. */
    uint64_t passes = gpci_divide_up(job->end_bit - job->begin_bit, DIGIT_BITS);
    size_t side = job->keys_in && passes % 2 == 1 ? 0 : 1;
    for (p.shift = job->begin_bit; p.shift < job->end_bit; p.shift += DIGIT_BITS) {
        p.mask = (UINT64_C(1) << gpci_min(DIGIT_BITS, job->end_bit - p.shift)) - 1;
        gpc_parallel_for(device, job->count, p.stripe, count_stripe, &p);
        if (!place_stripes(&p))
            continue;
        p.keys_to = keys[side];
        p.values_to = values[side];
        gpc_parallel_for(device, job->count, p.stripe, move_stripe, &p);
        p.keys_from = p.keys_to;
        p.values_from = p.values_to;
        side ^= 1;
    }

    if (p.keys_from == keys[0])
        return;
    if (job->keys_in) {
        device->backend->copy(device, keys[0], p.keys_from, key_total, NULL);
        device->backend->copy(device, values[0], p.values_from, value_total, NULL);
        return;
    }
    for (size_t i = 0; i < 2; i++) {
        job->keys[i] = keys[i ^ 1];
        job->values[i] = values[i ^ 1];
    }
}
