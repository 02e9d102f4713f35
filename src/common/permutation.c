#include "common/permutation.h"

#include "common/bits.h"

permutation permutation_seeded(uint64_t count, uint64_t seed)
{
    /* A network on fewer bits than this favours some orders. */
    const uint64_t least_span = 255;
    unsigned bits = floor_log2(max_of(count - (count > 0), least_span)) + 1;
    permutation order = {.count = count, .low_bits = bits / 2, .high_bits = bits - bits / 2};
    for (unsigned round = 0; round < PERMUTATION_ROUNDS; round++)
        order.round_keys[round] = scramble(scramble(seed) + round + 1);
    return order;
}

static uint64_t round_function(uint64_t half, uint64_t key, unsigned bits)
{
    return scramble(half + key) >> (64 - bits);
}

/* A Feistel network permutes the next power of two; results past the end go round again. */
uint64_t permutation_at(const permutation *order, uint64_t index)
{
    do {
        uint64_t high = index >> order->low_bits;
        uint64_t low = index - (high << order->low_bits);
        for (unsigned round = 0; round < PERMUTATION_ROUNDS; round += 2) {
            high ^= round_function(low, order->round_keys[round], order->high_bits);
            low ^= round_function(high, order->round_keys[round + 1], order->low_bits);
        }
        index = high << order->low_bits | low;
    } while (index >= order->count);
    return index;
}
