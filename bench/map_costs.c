/* Times the skip list's small calls after awkward histories, and its growth, and measures its
 * memory. Each call is awaited, and its effect is checked.
 *
 *     map-costs LOG2_SIZE         calls: a label, a tab, the median and the slowest in microseconds
 *     map-costs LOG2_SIZE TYPE    growth: milliseconds, and three amounts of bytes a key
 *     map-costs LOG2_BATCH limit  the u64 pairs that fit on the GPU, inserted in such batches
 */
#include "common/bits.h"
#include "timing.h"

#include <string.h>

enum { LARGE = 1 << 20, GAP = 1 << 20, PLACES = 16 };

static uint64_t size;
static uint64_t *host;
static void *keys, *results;

static gpc_skiplist_stats stats_of(gpc_skiplist *list)
{
    gpc_skiplist_stats stats = {.struct_size = sizeof stats};
    require(gpc_skiplist_describe(list, &stats));
    return stats;
}

static void upload(uint64_t count)
{
    require(gpc_device_copy(device, keys, host, count * sizeof *host, NULL));
}

static uint64_t result(uint64_t index)
{
    uint64_t word = 0;
    require(gpc_device_copy(device, &word, (uint64_t *)results + index, sizeof word, NULL));
    return word;
}

/* The list has the multiples of GAP from 1 to `size`. New key number i is spread, appended, or in
 * one of a few places. */
static uint64_t new_key(unsigned pattern, uint64_t i)
{
    if (pattern == 0)
        return (1 + scramble(i) % size) * GAP + 1 + i;
    return pattern == 1 ? (size + 1) * GAP + i
                        : (1 + i % PLACES * (size / PLACES)) * GAP + 1 + i / PLACES;
}

static void time_inserts(gpc_skiplist *list, unsigned pattern)
{
    static const char *const names[] = {"spread keys", "ascending keys", "keys in 16 places"};
    double times[ROUNDS];
    for (uint64_t count = 256, next = 0; count <= 65536; count *= 16) {
        for (int round = 0; round < ROUNDS; round++) {
            const uint64_t before = stats_of(list).size;
            for (uint64_t i = 0; i < count; i++)
                host[i] = new_key(pattern, next++);
            upload(count);
            start();
            times[round] = stop(gpc_skiplist_insert(list, keys, keys, count, NULL, NULL));
            expect(stats_of(list).size == before + count, "an insert added the wrong number");
        }
        printf("insert %lu %s", count, names[pattern]);
        end_row(times);
    }
}

/* A sixteenth of the keys at a time leaves, from the least on. */
static void time_holes(gpc_skiplist *list)
{
    const uint64_t count = size / 16;
    double times[3][ROUNDS];
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (uint64_t i = 0; i < count; i++)
            host[i] = (1 + round * count + i) * GAP;
        upload(count);
        require(gpc_skiplist_erase(list, keys, count, NULL, NULL));
        const uint64_t least = (1 + (round + 1) * count) * GAP;
        const uint64_t length = min_of(LARGE, count);
        uint64_t *ends = keys;
        host[0] = 0;
        host[1] = least + (count - 1) * GAP;
        upload(2);
        start();
        times[0][round] = stop(gpc_skiplist_next(list, ends, 1, results, NULL, NULL, NULL));
        expect(result(0) == least, "next is wrong");
        start();
        times[1][round] = stop(gpc_skiplist_count_range(list, ends, ends + 1, 1, results, NULL));
        expect(result(0) == count, "a range count is wrong");
        start();
        times[2][round] = stop(gpc_skiplist_scan(list, ends, 1, length, results, NULL, NULL, NULL));
        expect(result(length - 1) == least + (length - 1) * GAP, "a scan is wrong");
    }
    printf("next, across all that was erased");
    end_row(times[0]);
    printf("count a range, after an erase");
    end_row(times[1]);
    printf("one scan of %lu keys", min_of(LARGE, count));
    end_row(times[2]);
}

static void time_calls(void)
{
    for (unsigned pattern = 0; pattern < 4; pattern++) {
        gpc_skiplist *list = NULL;
        for (uint64_t i = 0; i < size; i++)
            host[i] = (i + 1) * GAP;
        upload(size);
        require(gpc_skiplist_create(device, GPC_U64, NULL, &list));
        require(gpc_skiplist_reserve(list, size + LARGE, size, NULL));
        require(gpc_skiplist_load(list, keys, keys, size, NULL, NULL));
        if (pattern < 3)
            time_inserts(list, pattern);
        else
            time_holes(list);
        gpc_skiplist_destroy(list);
    }
}

/* Fills a new list by a load, or by inserts with or without a reservation. */
static gpc_skiplist_stats fill(gpc_key_type type, bool loads, bool reserves, double *time)
{
    const uint64_t batch = min_of(LARGE, size / 16);
    gpc_skiplist *list = NULL;
    require(gpc_skiplist_create(device, type, NULL, &list));
    if (reserves)
        require(gpc_skiplist_reserve(list, size, batch, NULL));
    start();
    for (uint64_t done = 0; !loads && done < size; done += batch) {
        const char *part = (char *)keys + done * gpc_key_bytes(type);
        require(gpc_skiplist_insert(list, part, part, batch, NULL, NULL));
    }
    *time = stop(loads ? gpc_skiplist_load(list, keys, keys, size, NULL, NULL) : GPC_OK);
    const gpc_skiplist_stats stats = stats_of(list);
    expect(stats.size == size, "the size is wrong");
    gpc_skiplist_destroy(list);
    return stats;
}

static void measure_growth(gpc_key_type type)
{
    double time = 0;
    for (uint64_t i = 0; i < size; i++) {
        /* Each step is one to one on 32 bits. */
        uint32_t mixed = (uint32_t)i * 0x9e3779b1;
        mixed = (mixed ^ mixed >> 15) * 0x85ebca6b;
        set_word(host, gpc_key_bytes(type), i,
                 gpc_key_bytes(type) == 4 ? mixed ^ mixed >> 13 : scramble(i));
    }
    upload(size);
    const gpc_skiplist_stats loaded = fill(type, true, false, &time);
    const gpc_skiplist_stats grown = fill(type, false, false, &time);
    fill(type, false, true, &time);
    printf("%g %g %g %g\n", time / 1e3, (double)loaded.reserved_bytes / (double)size,
           (double)loaded.peak_bytes / (double)size, (double)grown.peak_bytes / (double)size);
}

static void measure_limit(void)
{
    gpc_skiplist *list = NULL;
    gpc_status status = GPC_OK;
    uint64_t held = 0;
    require(gpc_skiplist_create(device, GPC_U64, NULL, &list));
    while (status == GPC_OK) {
        for (uint64_t i = 0; i < size; i++)
            host[i] = scramble(held + i);
        upload(size);
        status = gpc_skiplist_insert(list, keys, keys, size, NULL, NULL);
        held += status == GPC_OK ? size : 0;
    }
    expect(status == GPC_ERR_DEVICE_MEMORY, gpc_status_text(status));
    expect(stats_of(list).size == held, "the size is wrong");
    const uint64_t sample = min_of(min_of(LARGE, size), held);
    for (uint64_t i = 0; i < sample; i++)
        host[i] = scramble(i * (held / sample));
    upload(sample);
    require(gpc_skiplist_find(list, keys, sample, results, NULL, NULL));
    require(gpc_device_copy(device, host, results, sample * sizeof *host, NULL));
    for (uint64_t i = 0; i < sample; i++)
        expect(host[i] == scramble(i * (held / sample)), "a pair is lost");
    printf("%lu\n", held);
    gpc_skiplist_destroy(list);
}

int main(int argc, char **argv)
{
    const unsigned long bits = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    expect(bits >= 16 && bits <= 30 && argc <= 3, "usage: map-costs LOG2_SIZE [TYPE | limit]");
    size = UINT64_C(1) << bits;
    host = calloc(size, sizeof *host);
    expect(host, "out of memory");
    const gpc_device_options options = {sizeof options, .kind = GPC_DEVICE_GPU};
    require(gpc_device_open(&options, &device));
    require(gpc_timer_create(device, &timer));
    require(gpc_device_allocate(device, size * sizeof *host, &keys));
    require(gpc_device_allocate(device, LARGE * sizeof *host, &results));
    if (argc == 2)
        time_calls();
    else if (strcmp(argv[2], "limit") == 0)
        measure_limit();
    else
        measure_growth(gpc_key_type_named(argv[2]));
    gpc_device_free(device, keys);
    gpc_device_free(device, results);
    gpc_timer_destroy(timer);
    gpc_device_close(device);
    free(host);
    return EXIT_SUCCESS;
}
