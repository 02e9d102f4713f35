#include "core/test_card.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const gpci_card_limits cards[] = {
    {"", SIZE_MAX, UINT_MAX, UINT_MAX},
    {"t4", 64 << 10, 40, 75},
    {"rtx3060", 99 << 10, 28, UINT_MAX},
};

static const gpci_card_limits *chosen;

static void choose(void)
{
    const char *name = getenv("GPUCORE_TEST_CARD");
    for (size_t i = 0; i < sizeof cards / sizeof *cards; i++)
        if (strcmp(name ? name : "", cards[i].name) == 0)
            chosen = &cards[i];
}

const gpci_card_limits *gpci_test_card(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}
