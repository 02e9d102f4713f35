/* What tests need whether or not they run under Check. */
#ifndef TESTS_BASICS_H
#define TESTS_BASICS_H

#include <gpucore/detail/portable.h>
#include <stdlib.h>

/* The next number of a seeded sequence. */
static inline uint64_t test_random(uint64_t *state)
{
    return gpci_scramble(*state += UINT64_C(0x9e3779b97f4a7c15));
}

/* Zeroed host memory, for free(). It ends the test rather than return NULL. */
static inline void *test_allocate(uint64_t count, size_t element_bytes)
{
    void *memory = calloc(count + 1, element_bytes);
    if (!memory)
        abort();
    return memory;
}

#endif
