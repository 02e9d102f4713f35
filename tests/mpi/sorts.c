#include "library.h"

#include <string.h>

typedef struct job {
    gpc_key_type type;
    gpc_sorter_options options;
    uint64_t total, first, count, room;
    char *keys; /* of all ranks; a value is a place among them */
    void *in[2], *out[2];
    uint64_t sorted_count;
} job;

static uint64_t key_at(const job *j, uint64_t place)
{
    return gpci_word_at(j->keys, gpc_key_bytes(j->type), place);
}

static int compare_places(const void *a, const void *b, void *context)
{
    const job *j = context;
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    const int order = compare_in_order(j->type, j->options.floats, key_at(j, x), key_at(j, y));
    return order ? (j->options.descending ? -order : order) : (x > y) - (x < y);
}

static job job_for(gpc_key_type type, key_pattern pattern, uint64_t total, unsigned deal,
                   gpc_sorter_options options, bool in_place)
{
    const size_t bytes[] = {gpc_key_bytes(type), options.value_bytes};
    job j = {type,
             options,
             total,
             part_start(deal, total, my_rank),
             .room = gpc_mpi_sort_room(team, total),
             .keys = make_keys(type, pattern, total)};
    j.count = part_start(deal, total, my_rank + 1) - j.first;
    void *values = test_allocate(j.count, 8);
    for (uint64_t i = 0; bytes[1] && i < j.count; i++)
        gpci_set_word(values, bytes[1], i, j.first + i);
    for (int c = 0; c < 2; c++) {
        j.in[c] = upload(c ? values : j.keys + j.first * bytes[0], j.count * bytes[c],
                         gpci_max(j.count, j.room) * bytes[c]);
        j.out[c] = in_place ? j.in[c] : upload(NULL, 0, j.room * bytes[c]);
    }
    free(values);
    return j;
}

static gpc_status sort(gpc_mpi_sorter *sorter, job *j, uint64_t room)
{
    return shared(gpc_mpi_sort(sorter, j->in[0], j->in[1], j->count, j->out[0], j->out[1], room,
                               &j->sorted_count, NULL));
}

static void check_and_end(job *j)
{
    const size_t width = gpc_key_bytes(j->type), value_bytes = j->options.value_bytes;
    uint64_t *order = test_allocate(j->total, 8);
    uint64_t end = 0, sum = 0;
    for (uint64_t i = 0; i < j->total; i++)
        order[i] = i;
    qsort_r(order, j->total, 8, compare_places, j);
    MPI_Scan(&j->sorted_count, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(end <= j->total && (my_rank + 1 < ranks || end == j->total));
    const uint64_t scaled = j->sorted_count * ranks;
    const uint64_t off = gpci_max(scaled, j->total) - gpci_min(scaled, j->total);
    REQUIRE(off < ranks || off * 100 <= j->total * 3);
    void *keys = download(j->out[0], j->sorted_count * width);
    void *values = download(j->out[1], j->sorted_count * value_bytes);
    for (uint64_t i = 0; i < j->sorted_count; i++) {
        const uint64_t place = order[end - j->sorted_count + i], key = gpci_word_at(keys, width, i);
        const uint64_t value = value_bytes ? gpci_word_at(values, value_bytes, i) : place;
        REQUIRE(compare_in_order(j->type, j->options.floats, key, key_at(j, place)) == 0);
        REQUIRE(value < j->total && (value == place || !j->options.stable));
        REQUIRE(key == key_at(j, value) || !(value_bytes || j->options.stable));
        sum += gpci_scramble(value) - gpci_scramble(place);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(sum == 0);
    for (int c = 0; c < 2; c++) {
        gpc_device_free(device, j->in[c] == j->out[c] ? NULL : j->in[c]);
        gpc_device_free(device, j->out[c]);
    }
    free(keys);
    free(values);
    free(order);
    free(j->keys);
}

static uint64_t sent_bytes(void)
{
    gpc_mpi_stats stats = {.struct_size = sizeof stats};
    gpc_mpi_describe(team, &stats);
    return stats.sent_bytes;
}

/* The largest total has more keys than the sample. */
static void sorts_hostile_keys(void)
{
    static uint64_t state = 1;
    for (unsigned round = 0; round < 3 * KEY_PATTERNS; round++) {
        const uint64_t pick = test_random(&state);
        const gpc_sorter_options options = {sizeof options,
                                            pick % 3,
                                            4 * ((unsigned)pick / 3 % 3),
                                            .stable = (int)(pick >> 20 & 1),
                                            .descending = (int)(pick >> 21 & 1),
                                            .floats = pick >> 22 & 1};
        const uint64_t total = round % 3 == 0    ? round / 3
                               : round % 15 == 1 ? 90000 * ranks
                                                 : (pick >> 40) % 20000;
        job j = job_for((gpc_key_type)(1 + (pick >> 24) % 6), round / 3, total,
                        (unsigned)(pick >> 32) % DEALS, options, pick >> 23 & 1);
        gpc_mpi_sorter *sorter = NULL;
        const uint64_t before = sent_bytes();
        REQUIRE_OK(gpc_mpi_sorter_create(team, j.type, &options, &sorter));
        REQUIRE_OK(sort(sorter, &j, j.room));
        REQUIRE(sent_bytes() - before <= j.count * (gpc_key_bytes(j.type) + options.value_bytes));
        check_and_end(&j);
        gpc_mpi_sorter_destroy(sorter);
    }
}

static void require_input_whole(const job *j)
{
    void *keys = download(j->in[0], j->count * 8);
    REQUIRE(memcmp(keys, j->keys + j->first * 8, j->count * 8) == 0);
    free(keys);
}

/* The last rank alone is at fault. The sort is in place, so a failure could lose keys. */
static void fails_on_all_ranks(void)
{
    const bool is_last = my_rank + 1 == ranks;
    const gpc_sorter_options options = {sizeof options, .value_bytes = 4, .stable = 1};
    job j = job_for(GPC_U64, KEYS_BURSTS, 30000, DEAL_EVENLY, options, true);
    gpc_mpi_sorter *sorter = NULL;
    REQUIRE(shared(gpc_mpi_sorter_create(team, is_last ? GPC_I64 : j.type, &options, &sorter)) ==
            (ranks > 1 ? GPC_ERR_ARGUMENT : GPC_OK));
    gpc_status status = GPC_ERR_DEVICE_MEMORY;
    int allowed = 0;
    for (; status != GPC_OK; allowed++) {
        REQUIRE(status == GPC_ERR_DEVICE_MEMORY);
        require_input_whole(&j);
        gpc_mpi_sorter_destroy(sorter);
        REQUIRE_OK(gpc_mpi_sorter_create(team, j.type, &options, &sorter));
        if (allowed == 1) {
            job lacking = j;
            lacking.in[1] = is_last ? NULL : j.in[1];
            REQUIRE(sort(sorter, &lacking, j.room) == GPC_ERR_ARGUMENT);
            REQUIRE(sort(sorter, &j, is_last ? j.room / 2 : j.room) == GPC_ERR_LIMIT);
            require_input_whole(&j);
        }
        allocations_left = is_last ? allowed : -1;
        status = sort(sorter, &j, j.room);
        allocations_left = -1;
    }
    REQUIRE(allowed > 1);
    check_and_end(&j);
    gpc_mpi_sorter_destroy(sorter);
}

void test_sorts(void)
{
    sorts_hostile_keys();
    fails_on_all_ranks();
}

/* Two ranks swap all their keys, which are equal on each. */
void test_long_exchange(void)
{
    const uint64_t count = (UINT64_C(1) << 28) + 12345;
    const uint64_t room = gpc_mpi_sort_room(team, count * ranks);
    uint64_t sorted_count = 0, *keys = upload(NULL, 0, room * 8);
    gpc_mpi_sorter *sorter = NULL;
    REQUIRE(ranks == 2);
    REQUIRE_OK(gpc_device_fill(device, keys, (uint8_t)(2 - my_rank), count * 8, NULL));
    REQUIRE_OK(gpc_mpi_sorter_create(team, GPC_U64, NULL, &sorter));
    REQUIRE_OK(gpc_mpi_sort(sorter, keys, NULL, count, keys, NULL, room, &sorted_count, NULL));
    gpc_mpi_sorter_destroy(sorter);
    REQUIRE(sorted_count == count && sent_bytes() == count * 8);
    uint64_t *sorted = download(keys, count * 8);
    for (uint64_t i = 0; i < count; i++)
        REQUIRE(sorted[i] == UINT64_C(0x0101010101010101) * (1 + my_rank));
    free(sorted);
    gpc_device_free(device, keys);
}
