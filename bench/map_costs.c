/* Times the skip list's small calls after awkward histories, and its growth, and measures its
 * memory. Each call is awaited, and its effect is checked.
 *
 *     map-costs LOG2_SIZE         calls: a label, a tab, the usual and the slowest in microseconds
 *     map-costs LOG2_SIZE writes  a label, a tab, microseconds without a capacity and with one
 *     map-costs LOG2_SIZE TYPE    growth: milliseconds, and three amounts of bytes a key
 *     map-costs LOG2_BATCH limit  the u64 pairs that fit on the GPU, inserted in such batches
 */
#include "common/bits.h"
#include "timing.h"

#include <math.h>
#include <string.h>

enum { LARGE = 1 << 20, PLACES = 16, IN_A_ROW = 32 };
#define GAP (UINT64_C(1) << 32)

static uint64_t size;
static uint64_t *host;
static void *keys, *loaded, *results;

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

/* Makes `loaded` the multiples of GAP from 1 to `size`. */
static void upload_multiples(void)
{
    require(gpc_device_allocate(device, size * sizeof *host, &loaded));
    for (uint64_t i = 0; i < size; i++)
        host[i] = (i + 1) * GAP;
    require(gpc_device_copy(device, loaded, host, size * sizeof *host, NULL));
}

/* A list of those, with room for `more` in batches of any size. */
static gpc_skiplist *load(uint64_t more, bool has_capacity)
{
    const gpc_skiplist_options options = {sizeof options,
                                          .capacity = has_capacity ? size + more : 0};
    gpc_skiplist *list = NULL;
    require(gpc_skiplist_create(device, GPC_U64, &options, &list));
    require(gpc_skiplist_reserve(list, size + more, size, NULL));
    require(gpc_skiplist_load(list, loaded, loaded, size, NULL, NULL));
    return list;
}

/* Each of these gives key number i of a series. The first five are new keys. */
typedef uint64_t pattern(uint64_t i);

static uint64_t spread(uint64_t i)
{
    return (1 + scramble(i) % size) * GAP + 1 + i;
}

static uint64_t ascending(uint64_t i)
{
    return (size + 1) * GAP + i;
}

static uint64_t descending(uint64_t i)
{
    return size / 2 * GAP - 1 - i;
}

static uint64_t in_places(uint64_t i)
{
    return (1 + i % PLACES * (size / PLACES)) * GAP + 1 + i / PLACES;
}

/* The product is one to one. */
static uint64_t in_one_place(uint64_t i)
{
    return size / 2 * GAP + 1 + i * UINT64_C(0x9e3779b1) % (GAP / 2);
}

static uint64_t present(uint64_t i)
{
    return (1 + scramble(i) % size) * GAP;
}

static uint64_t half_present(uint64_t i)
{
    return (1 + i * UINT64_C(0x9e3779b1) % size) * GAP + i % 2;
}

static uint64_t one_key(uint64_t i)
{
    (void)i;
    return GAP;
}

/* Each is about as frequent as one over its number. */
static uint64_t by_zipf(uint64_t i)
{
    return present((uint64_t)pow((double)size, ldexp((double)scramble(~i), -64)));
}

static uint64_t new_by_zipf(uint64_t i)
{
    return by_zipf(i) + 1;
}

static void draw(pattern *key, uint64_t first, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        host[i] = key(first + i);
    upload(count);
}

static void time_inserts(pattern *key, const char *name, uint64_t count)
{
    gpc_skiplist *list = load(IN_A_ROW * count, false);
    double sum = 0, slowest = 0;
    for (uint64_t round = 0; round < IN_A_ROW; round++) {
        draw(key, round * count, count);
        start();
        const double time = stop(gpc_skiplist_insert(list, keys, keys, count, NULL, NULL));
        sum += time;
        slowest = fmax(slowest, time);
    }
    expect(stats_of(list).size == size + IN_A_ROW * count, "an insert added the wrong number");
    printf("insert %lu %s\t%g %g\n", count, name, sum / IN_A_ROW, slowest);
    gpc_skiplist_destroy(list);
}

/* After a put of the operations' numbers, each key must have that of its last. */
static void check_puts(gpc_skiplist *list, uint64_t count)
{
    uint64_t *values = calloc(count, sizeof *values);
    expect(values, "out of memory");
    require(gpc_skiplist_find(list, keys, count, values, NULL, NULL));
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t last = values[i] / GAP - 1;
        expect(last >= i && last < count && host[last] == host[i], "a put has not won");
    }
    free(values);
}

/* The mean of some calls. Only puts and adds take the same keys again. */
static double time_write(gpc_skiplist_call call, pattern *key, uint64_t count, bool has_capacity)
{
    const bool repeats = call == GPC_SKIPLIST_PUT || call == GPC_SKIPLIST_ADD;
    const uint64_t rounds = count < LARGE ? IN_A_ROW : 3;
    gpc_skiplist *list = load(size, has_capacity);
    uint64_t changed = 0, all_changed = 0;
    double sum = 0;
    for (uint64_t round = 0; round <= rounds; round++) {
        const gpc_skiplist_batch batch = {sizeof batch,     count,           .keys = keys,
                                          .values = loaded, .hits = results, .call = call};
        const uint64_t before = stats_of(list).size;
        if (round == 0 || !repeats)
            draw(key, round * count, count);
        start();
        const double time = stop(gpc_skiplist_apply(list, &batch, NULL));
        sum += round > 0 ? time : 0;
        changed = max_of(before, stats_of(list).size) - min_of(before, stats_of(list).size);
        all_changed += changed;
    }
    if (call == GPC_SKIPLIST_PUT)
        check_puts(list, count);
    uint8_t *hits = (uint8_t *)host;
    require(gpc_device_copy(device, hits, results, count, NULL));
    for (uint64_t i = 0; i < count; i++)
        changed -= hits[i];
    expect(changed == 0 && (all_changed == 0) == repeats, "the hits or the size are wrong");
    gpc_skiplist_destroy(list);
    return sum / (double)rounds;
}

static void time_writes(void)
{
    const struct {
        const char *verb, *object;
        gpc_skiplist_call call;
        pattern *key;
        uint64_t count;
    } writes[] = {{"put", "present keys", GPC_SKIPLIST_PUT, present, size / 4096},
                  {"put", "present keys", GPC_SKIPLIST_PUT, present, size / 256},
                  {"put", "present keys", GPC_SKIPLIST_PUT, present, size},
                  {"put", "keys by Zipf's law", GPC_SKIPLIST_PUT, by_zipf, size / 4},
                  {"put one key", "times", GPC_SKIPLIST_PUT, one_key, size / 4},
                  {"add to one key", "times", GPC_SKIPLIST_ADD, one_key, size / 4},
                  {"erase", "keys, half absent", GPC_SKIPLIST_ERASE, half_present, size / 4},
                  {"insert", "spread keys", GPC_SKIPLIST_INSERT, spread, size / 64},
                  {"insert", "spread keys", GPC_SKIPLIST_INSERT, spread, size / 4},
                  {"insert", "descending keys", GPC_SKIPLIST_INSERT, descending, size / 64},
                  {"insert", "descending keys", GPC_SKIPLIST_INSERT, descending, size / 4},
                  {"assign", "ids by Zipf's law", GPC_SKIPLIST_ASSIGN, new_by_zipf, size / 64}};
    upload_multiples();
    for (size_t i = 0; i < sizeof writes / sizeof *writes; i++) {
        double times[2];
        for (int fixed = 0; fixed < 2; fixed++)
            times[fixed] = time_write(writes[i].call, writes[i].key, writes[i].count, fixed);
        printf("%s %lu %s\t%g %g\n", writes[i].verb, writes[i].count, writes[i].object, times[0],
               times[1]);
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
    const struct {
        pattern *key;
        const char *name;
    } patterns[] = {{spread, "spread keys"},
                    {ascending, "ascending keys"},
                    {descending, "descending keys"},
                    {in_places, "keys in 16 places"},
                    {in_one_place, "shuffled keys in one place"}};
    upload_multiples();
    (void)time_write(GPC_SKIPLIST_INSERT, spread, PLACES, false); /* CUDA loads the kernel */
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        for (uint64_t count = 256; count <= 65536; count *= 16)
            time_inserts(patterns[i].key, patterns[i].name, count);
    gpc_skiplist *list = load(0, false);
    time_holes(list);
    gpc_skiplist_destroy(list);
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
    const gpc_skiplist_stats packed = fill(type, true, false, &time);
    const gpc_skiplist_stats grown = fill(type, false, false, &time);
    fill(type, false, true, &time);
    printf("%g %g %g %g\n", time / 1e3, (double)packed.reserved_bytes / (double)size,
           (double)packed.peak_bytes / (double)size, (double)grown.peak_bytes / (double)size);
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
    expect(bits >= 16 && bits <= 30 && argc <= 3,
           "usage: map-costs LOG2_SIZE [writes | TYPE | limit]");
    size = UINT64_C(1) << bits;
    host = calloc(size, sizeof *host);
    expect(host, "out of memory");
    const gpc_device_options options = {sizeof options, .kind = GPC_DEVICE_GPU};
    require(gpc_device_open(&options, &device));
    require(gpc_timer_create(device, &timer));
    require(gpc_device_allocate(device, size * sizeof *host, &keys));
    require(gpc_device_allocate(device, max_of(LARGE * sizeof *host, size), &results));
    if (argc == 2)
        time_calls();
    else if (strcmp(argv[2], "writes") == 0)
        time_writes();
    else if (strcmp(argv[2], "limit") == 0)
        measure_limit();
    else
        measure_growth(gpc_key_type_named(argv[2]));
    gpc_device_free(device, keys);
    gpc_device_free(device, loaded);
    gpc_device_free(device, results);
    gpc_timer_destroy(timer);
    gpc_device_close(device);
    free(host);
    return EXIT_SUCCESS;
}
