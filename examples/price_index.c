/* An index on a column with repeated keys: each price is joined with its row number.
 *
 *     cc price_index.c $(pkg-config --cflags --libs gpucore) -o price_index */
#include <gpucore.h>
#include <stdio.h>
#include <stdlib.h>

static void require(gpc_status status)
{
    if (status != GPC_OK) {
        fprintf(stderr, "price_index: %s\n", gpc_status_text(status));
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    enum { ROWS = 8 };
    const uint32_t price[ROWS] = {250, 99, 250, 0, 1200, 99, 250, 475};
    const uint32_t wanted = 250;

    gpc_device *device = NULL;
    gpc_skiplist *list = NULL;
    require(gpc_device_open(NULL, &device)); /* a GPU if there is one */
    require(gpc_skiplist_create(device, GPC_U64, NULL, &list));

    uint64_t composite[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        composite[row] = (uint64_t)price[row] << 32 | row;
    require(gpc_skiplist_load(list, composite, NULL, ROWS, NULL, NULL));

    uint64_t low = (uint64_t)wanted << 32;
    uint64_t high = low | UINT32_MAX;
    uint64_t count = 0;
    uint64_t matches[ROWS];
    require(gpc_skiplist_count_range(list, &low, &high, 1, &count, NULL));
    require(gpc_skiplist_scan(list, &low, 1, count, matches, NULL, NULL, NULL));
    printf("rows with price %u:", wanted);
    for (uint64_t i = 0; i < count; i++)
        printf(" %u", (uint32_t)matches[i]);
    printf("\n");

    gpc_skiplist_destroy(list);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
