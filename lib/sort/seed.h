/* A seed that is new in each call, so that no input is slow every time. No result depends on it. */
#ifndef GPCI_SORT_SEED_H
#define GPCI_SORT_SEED_H

#include "core/handle.h"

#include <time.h>

/* It is not 0. */
static inline uint64_t gpci_new_seed(void)
{
    struct timespec now = {0, 0};
    (void)timespec_get(&now, TIME_UTC);
    return gpci_scramble((uint64_t)now.tv_nsec) | 1;
}

#endif
