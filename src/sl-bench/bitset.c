#include "sl-bench/bitset.h"

#include "common/memory.h"

#include "common/bits.h"
#include <stdlib.h>
#include <string.h>

enum { WORD_BITS = 64 };

static uint64_t bit_of(uint64_t number)
{
    return UINT64_C(1) << number % WORD_BITS;
}

bitset bitset_create(uint64_t bound)
{
    bitset set = {0};
    do {
        bound = divide_up(bound, WORD_BITS);
        set.word_counts[set.levels] = bound;
        set.words[set.levels++] = allocate(bound, sizeof(uint64_t));
    } while (bound > 1);
    return set;
}

void bitset_free(bitset *set)
{
    for (unsigned level = 0; level < set->levels; level++)
        free(set->words[level]);
}

void bitset_clear(bitset *set)
{
    for (unsigned level = 0; level < set->levels; level++)
        memset(set->words[level], 0, set->word_counts[level] * sizeof(uint64_t));
}

void bitset_add(bitset *set, uint64_t number)
{
    for (unsigned level = 0; level < set->levels; level++, number /= WORD_BITS) {
        uint64_t *word = &set->words[level][number / WORD_BITS];
        if (ATOMIC_LOAD(word, RELAXED) & bit_of(number))
            return;
        ATOMIC_FETCH(or, word, bit_of(number), RELAXED);
    }
}

static void clear_bit(bitset *set, unsigned level, uint64_t number)
{
    ATOMIC_FETCH(and, &set->words[level][number / WORD_BITS], ~bit_of(number), RELAXED);
}

void bitset_remove(bitset *set, uint64_t number)
{
    clear_bit(set, 0, number);
}

uint64_t bitset_next(bitset *set, uint64_t from)
{
    for (unsigned level = 0; level < set->levels && from / WORD_BITS < set->word_counts[level];) {
        uint64_t index = from / WORD_BITS;
        uint64_t word = ATOMIC_LOAD(&set->words[level][index], RELAXED);
        uint64_t rest = word >> from % WORD_BITS;
        if (rest == 0) {
            if (++level < set->levels && word == 0)
                clear_bit(set, level, index);
            from = index + 1;
            continue;
        }
        from += (uint64_t)__builtin_ctzll(rest);
        if (level-- == 0)
            return from;
        from *= WORD_BITS;
    }
    return UINT64_MAX;
}
