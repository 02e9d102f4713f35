#include "sl-bench/costs.h"

#include "common/reference_sort.h"
#include "sl-bench/ranks.h"

/* Bins of one width reach to the 99th percentile, and one more takes the tail. */
enum { EVEN_BINS = 16 };

static const struct {
    const char *unit, *total, *mean, *p50, *p99, *max;
} names[] = {[MEASURE_TIME] = {"cycles", "total_cycles", "mean_cycles", "p50_cycles", "p99_cycles",
                               "max_cycles"},
             [MEASURE_ACCESS] = {"accesses", "accesses", "mean_accesses", "p50_accesses",
                                 "p99_accesses", "max_accesses"}};

/* By nearest rank. */
static uint64_t percentile(rank_array sorted, uint64_t percent)
{
    return sorted.items[divide_up(sorted.count * percent, 100) - 1];
}

static void add_histogram(rank_array sorted, report_row *row)
{
    histogram_bin bins[EVEN_BINS + 1];
    size_t count = 0;
    uint64_t low = sorted.items[0], p99 = percentile(sorted, 99), most = percentile(sorted, 100);
    uint64_t width = (p99 - low) / EVEN_BINS + 1;
    for (uint64_t done = 0; done < sorted.count; count++) {
        uint64_t high = low > p99 ? most : min_of(low + width - 1, most);
        uint64_t end = high == most ? sorted.count : ranks_seek(sorted, done, high + 1);
        bins[count] = (histogram_bin){low, high, end - done};
        low = high + 1;
        done = end;
    }
    report_histogram(row, bins, count);
}

void costs_report(gpc_device *device, measure_kind measure, uint64_t *costs, uint64_t count,
                  report_row *row)
{
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++)
        total += costs[i];
    fields_count(&row->counters, "rounds", count);
    fields_count(&row->counters, names[measure].total, total);
    if (count == 0)
        return;
    reference_sort(device, GPC_U64, costs, NULL, 0, count);
    rank_array sorted = {costs, count};
    fields_real(&row->counters, names[measure].mean, (double)total / (double)count);
    fields_count(&row->counters, names[measure].p50, percentile(sorted, 50));
    fields_count(&row->counters, names[measure].p99, percentile(sorted, 99));
    fields_count(&row->counters, names[measure].max, percentile(sorted, 100));
    row->bin_unit = names[measure].unit;
    add_histogram(sorted, row);
}
