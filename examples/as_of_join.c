/* An as-of join: each trade gets the latest quote of its stock that is no later than itself.
 *
 *     cc as_of_join.c $(pkg-config --cflags --libs gpucore)
 */
#include <gpucore.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUOTES = 6, TRADES = 4 };
enum { ACME, GLOBEX };

typedef struct event {
    uint32_t stock;
    uint64_t time;
    double price;
} event;

static void require(gpc_status status)
{
    if (status == GPC_OK)
        return;
    (void)fprintf(stderr, "%s\n", gpc_status_text(status));
    exit(EXIT_FAILURE);
}

/* The key and then the time. A column with a stride reads a field where it lies. */
static void describe(event *events, uint64_t count, gpc_column side[2])
{
    side[0] = (gpc_column){GPC_U32, &events->stock, count, .stride = sizeof *events};
    side[1] = (gpc_column){GPC_U64, &events->time, count, .stride = sizeof *events};
}

int main(void)
{
    static const char *const names[] = {[ACME] = "ACME", [GLOBEX] = "GLOBEX"};
    event quotes[QUOTES] = {{ACME, 10, 4.10}, {GLOBEX, 20, 71.0}, {ACME, 30, 4.15},
                            {ACME, 30, 4.20}, {GLOBEX, 40, 70.5}, {ACME, 50, 4.05}};
    event trades[TRADES] = {
        {GLOBEX, 15, 71.2}, {ACME, 29, 4.11}, {ACME, 30, 4.19}, {GLOBEX, 90, 70.4}};
    gpc_column left[2];
    gpc_column right[2];
    describe(trades, TRADES, left);
    describe(quotes, QUOTES, right);

    /* Neither side need be sorted. Of two quotes at one time, the later row counts. */
    int32_t rows[TRADES];
    const gpc_column found = {.type = GPC_I32, .data = rows, .length = TRADES};
    gpc_context context = {0};
    require(gpc_device_open(NULL, &context.device));
    require(gpc_join_asof(&context, left, right, 1, NULL, 0, &found));

    for (int i = 0; i < TRADES; i++) {
        printf("%s at %" PRIu64 " for %.2f: ", names[trades[i].stock], trades[i].time,
               trades[i].price);
        if (rows[i] >= 0)
            printf("quoted %.2f at %" PRIu64 "\n", quotes[rows[i]].price, quotes[rows[i]].time);
        else
            puts("no quote yet");
    }
    gpc_device_close(context.device);
    return EXIT_SUCCESS;
}
