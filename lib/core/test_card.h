/* GPUCORE_TEST_CARD holds a GPU to the limits of a smaller card, for tests. */
#ifndef GPCI_CORE_TEST_CARD_H
#define GPCI_CORE_TEST_CARD_H

#include "core/device.h"

typedef struct gpci_card_limits {
    const char *name;
    size_t shared_bytes; /* of one block, static and dynamic together */
    unsigned multiprocessors;
    unsigned architecture; /* the latest whose kernels take the same paths as that card's */
} gpci_card_limits;

/* The limits that the setting named when this was first called, which without one hold nothing
 * back; or NULL if it names no card. */
const gpci_card_limits *gpci_test_card(void);

#endif
