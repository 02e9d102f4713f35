/* Learns where to split skewed keys into four equal shares, then sorts them by the same model.
 *
 *     cc split_and_sort.c $(pkg-config --cflags --libs gpucore)
 */
#include <gpucore.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100000, SHARES = 4 };

static void require(gpc_status status)
{
    if (status == GPC_OK)
        return;
    (void)fprintf(stderr, "%s\n", gpc_status_text(status));
    exit(EXIT_FAILURE);
}

int main(void)
{
    static double keys[COUNT];
    for (int i = 0; i < COUNT; i++) {
        double x = i * 7919 % COUNT;
        keys[i] = x * x;
    }

    gpc_device *device = NULL;
    gpc_cdf *model = NULL;
    double bounds[SHARES + 1];
    require(gpc_device_open(NULL, &device));
    require(gpc_cdf_create(device, GPC_F64, NULL, &model));
    require(gpc_cdf_fit(model, keys, COUNT, NULL));
    require(gpc_cdf_quantiles(model, bounds, SHARES + 1, NULL));

    /* Without a model, a sorter fits its own. */
    gpc_sorter *sorter = NULL;
    require(gpc_sorter_create(device, GPC_F64, NULL, &sorter));
    require(gpc_sorter_set_model(sorter, model, NULL));
    require(gpc_sort_keys(sorter, keys, COUNT, keys, NULL));
    for (int share = 1; share < SHARES; share++)
        printf("share %d ends near %.3g; exactly, at %.3g\n", share, bounds[share],
               keys[share * COUNT / SHARES]);

    gpc_sorter_destroy(sorter);
    gpc_cdf_destroy(model);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
