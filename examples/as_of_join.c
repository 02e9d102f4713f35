/* An as-of join: each trade gets the latest quote of its stock that is no later than itself.
 *
 *     cc as_of_join.c $(pkg-config --cflags --libs gpucore)
 */
#include <gpucore.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUOTES = 6, TRADES = 4, TIME_BITS = 48 };
enum { ACME, GLOBEX };

typedef struct event {
    unsigned stock;
    unsigned long long time;
    double price;
} event;

static void require(gpc_status status)
{
    if (status == GPC_OK)
        return;
    (void)fprintf(stderr, "%s\n", gpc_status_text(status));
    exit(EXIT_FAILURE);
}

static void make_keys(const event *events, int count, uint64_t *keys)
{
    for (int i = 0; i < count; i++)
        keys[i] = (uint64_t)events[i].stock << TIME_BITS | events[i].time;
}

int main(void)
{
    static const char *const names[] = {[ACME] = "ACME", [GLOBEX] = "GLOBEX"};
    static const event quotes[QUOTES] = {{ACME, 10, 4.10}, {GLOBEX, 20, 71.0}, {ACME, 30, 4.15},
                                         {ACME, 30, 4.20}, {GLOBEX, 40, 70.5}, {ACME, 50, 4.05}};
    static const event trades[TRADES] = {
        {GLOBEX, 15, 71.2}, {ACME, 29, 4.11}, {ACME, 30, 4.19}, {GLOBEX, 90, 70.4}};
    uint64_t quote_keys[QUOTES];
    uint64_t trade_keys[TRADES];
    make_keys(quotes, QUOTES, quote_keys);
    make_keys(trades, TRADES, trade_keys);

    /* The sort is stable, so that of two quotes at one time the later row counts. */
    gpc_device *device = NULL;
    gpc_sorter *sorter = NULL;
    gpc_sorter_options options = {sizeof options, .value_bytes = 4, .stable = 1, .indices = 1};
    uint32_t rows[QUOTES];
    require(gpc_device_open(NULL, &device));
    require(gpc_sorter_create(device, GPC_U64, &options, &sorter));
    require(gpc_sort_pairs(sorter, quote_keys, NULL, QUOTES, quote_keys, rows, NULL));

    /* The quote sought is the last before the trade's upper bound, if it is of the same stock. */
    gpc_searcher *searcher = NULL;
    uint64_t bounds[TRADES];
    require(gpc_searcher_create(device, GPC_U64, NULL, &searcher));
    require(gpc_search(searcher, quote_keys, QUOTES, trade_keys, TRADES, GPC_UPPER_BOUND, bounds,
                       NULL));
    for (int i = 0; i < TRADES; i++) {
        const event *quote = bounds[i] > 0 ? &quotes[rows[bounds[i] - 1]] : NULL;
        printf("%s at %llu for %.2f: ", names[trades[i].stock], trades[i].time, trades[i].price);
        if (quote && quote->stock == trades[i].stock)
            printf("quoted %.2f at %llu\n", quote->price, quote->time);
        else
            puts("no quote yet");
    }

    gpc_searcher_destroy(searcher);
    gpc_sorter_destroy(sorter);
    gpc_device_close(device);
    return EXIT_SUCCESS;
}
