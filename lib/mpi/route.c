/* A sharded map's batches: each operation goes to its key's shard, and its answer comes back. */
#include "mpi/map.h"

typedef enum call {
    LOAD,
    INSERT,
    PUT,
    ADD,
    APPLY,
    ERASE,
    FIND,
    FLOOR,
    CEILING,
    RANK,
    UPPER_RANK
} call;

/* The arrays of a batch. The first three travel out, and the others back. */
enum { KEYS, VALUES, OPS, HITS, FOUND_KEYS, FOUND_VALUES, RANKS, COLUMNS };

typedef struct batch {
    uint64_t count;
    void *columns[COLUMNS];
} batch;

/* The caller's batch, the same in the order of the shards, and what has come to this shard. */
typedef struct route {
    call kind;
    size_t bytes[COLUMNS]; /* of an element; 0 in a column that no rank uses */
    batch given, parted, local;
    uint64_t *places;
} route;

GPCI_DEFINE_PIECE(gpci_run_item, gpci_step)

static gpc_status run_step(const gpc_mpi *team, gpci_step step, uint64_t count, gpc_stream stream)
{
    (void)stream;
    if (!step.to || step.bytes == 0 || count == 0)
        return GPC_OK;
    if (team->on_gpu) {
        int outer = 0;
        GPCI_TRY(gpci_enter_device(team, &outer));
        return gpci_leave_device(team, outer,
                                 GPCI_ON_GPU(gpci_run_step_on_gpu(&step, count, stream)));
    }
    gpc_parallel_for(team->device, count, GPCI_LOOP_GRAIN, gpci_run_item_piece, &step);
    return GPC_OK;
}

static uint64_t lay_out(const route *way, batch *arrays, uint64_t **places, void *buffer)
{
    gpci_layout layout = {buffer, 0};
    for (int column = 0; column < COLUMNS; column++)
        arrays->columns[column] =
            way->bytes[column] ? gpci_carve(&layout, arrays->count * way->bytes[column]) : NULL;
    if (places)
        *places = gpci_carve(&layout, arrays->count * sizeof **places);
    return layout.bytes;
}

static gpc_status make_room(const gpc_mpi *team, const route *way, batch *arrays, uint64_t **places,
                            gpci_buffer *buffer)
{
    const uint64_t bytes = lay_out(way, arrays, places, NULL);
    if (bytes <= buffer->bytes || gpci_make_room(team, buffer, bytes + bytes / 8) != GPC_OK)
        GPCI_TRY(gpci_make_room(team, buffer, bytes));
    lay_out(way, arrays, places, buffer->data);
    return GPC_OK;
}

/* A rank that gives no values sends zeros. */
static gpc_status part(gpc_mpi_map *map, route *way, gpc_stream stream)
{
    gpc_mpi *team = map->splitting.team;
    const uint64_t count = way->parted.count = way->given.count;
    GPCI_TRY(make_room(team, way, &way->parted, &way->places, &map->outgoing));
    const gpc_partition_batch cut = {sizeof cut,
                                     count,
                                     way->given.columns[KEYS],
                                     .splitters = map->splitting.splitters,
                                     .splitter_count = (unsigned)team->size - 1,
                                     .parted_keys = way->parted.columns[KEYS],
                                     .places = way->places,
                                     .counts = team->sent};
    GPCI_TRY(gpc_partition(map->splitting.sorter, &cut, stream));
    for (int column = VALUES; column <= OPS; column++) {
        const gpci_step step = {GPCI_SCATTER, way->bytes[column], way->parted.columns[column],
                                way->given.columns[column], .places = way->places};
        GPCI_TRY(step.from ? run_step(team, step, count, stream)
                           : gpc_device_fill(team->device, step.to, 0, count * step.bytes, stream));
    }
    return gpci_lap(team, &team->stats.partition_seconds, stream);
}

static gpc_status send_columns(gpc_mpi *team, const route *way, bool back, gpc_stream stream)
{
    gpc_status status = GPC_OK;
    for (int column = back ? HITS : KEYS; column < (back ? COLUMNS : HITS); column++) {
        void *ends[] = {way->parted.columns[column], way->local.columns[column]};
        if (way->bytes[column] && gpci_exchange(team, ends[back], ends[!back], way->bytes[column],
                                                back, stream) != GPC_OK)
            status = GPC_ERR_DEVICE;
    }
    return status;
}

/* Where this shard has no floor or ceiling, the nearest shard with any pair on that side has it. */
static gpc_status cross_border(const gpc_mpi_map *map, const route *way, gpc_stream stream)
{
    const gpc_mpi *team = map->splitting.team;
    void *const *columns = way->local.columns;
    const int direction = way->kind == FLOOR ? -1 : 1;
    int rank = team->rank + direction;
    while (rank >= 0 && rank < team->size && map->shards[rank].size == 0)
        rank += direction;
    if (rank < 0 || rank == team->size)
        return GPC_OK;
    const uint64_t *pair =
        way->kind == FLOOR ? map->shards[rank].greatest : map->shards[rank].least;
    for (int column = FOUND_KEYS; column <= FOUND_VALUES; column++)
        GPCI_TRY(run_step(team,
                          (gpci_step){GPCI_FILL_MISSES, way->bytes[column], columns[column],
                                      columns[HITS], .word = pair[column - FOUND_KEYS]},
                          way->local.count, stream));
    return gpc_device_fill(team->device, columns[HITS], 1, way->local.count, stream);
}

static gpc_status run_locally(const gpc_mpi_map *map, const route *way, gpc_stream stream)
{
    const gpc_mpi *team = map->splitting.team;
    gpc_skiplist *list = map->list;
    void *const *c = way->local.columns;
    const uint64_t count = way->local.count;
    switch (way->kind) {
    case LOAD:
        return gpc_skiplist_load(list, c[KEYS], c[VALUES], count, NULL, stream);
    case INSERT:
        return gpc_skiplist_insert(list, c[KEYS], c[VALUES], count, c[HITS], stream);
    case PUT:
        return gpc_skiplist_put(list, c[KEYS], c[VALUES], count, c[HITS], stream);
    case ADD:
        return gpc_skiplist_add(list, c[KEYS], c[VALUES], count, c[HITS], stream);
    case APPLY:
        return gpc_skiplist_apply(list,
                                  &(gpc_skiplist_batch){sizeof(gpc_skiplist_batch), count, c[OPS],
                                                        c[KEYS], c[VALUES], c[HITS],
                                                        .result_values = c[FOUND_VALUES]},
                                  stream);
    case ERASE:
        return gpc_skiplist_erase(list, c[KEYS], count, c[HITS], stream);
    case FIND:
        return gpc_skiplist_find(list, c[KEYS], count, c[FOUND_VALUES], c[HITS], stream);
    case FLOOR:
    case CEILING:
        GPCI_TRY((way->kind == FLOOR ? gpc_skiplist_floor : gpc_skiplist_ceiling)(
            list, c[KEYS], count, c[FOUND_KEYS], c[FOUND_VALUES], c[HITS], stream));
        return cross_border(map, way, stream);
    default:
        GPCI_TRY(gpc_skiplist_rank(list, c[KEYS], count, c[RANKS], stream));
        if (way->kind == UPPER_RANK)
            GPCI_TRY(gpc_skiplist_find(list, c[KEYS], count, NULL, c[HITS], stream));
        return run_step(team,
                        (gpci_step){GPCI_ADD, sizeof(uint64_t), c[RANKS], c[HITS],
                                    .word = gpci_pairs_before(map)},
                        count, stream);
    }
}

static gpc_status prepare(gpc_mpi_map *map, route *way, gpc_stream stream)
{
    const gpc_mpi *team = map->splitting.team;
    const batch given = way->given;
    GPCI_TRY(way->kind <= APPLY ? gpci_ensure_shard_capacity(map, way->local.count, stream)
                                : GPC_OK);
    if (team->size > 1 || way->kind == UPPER_RANK || way->kind == APPLY) {
        route needs = *way;
        for (int column = 0; team->size == 1 && column < COLUMNS; column++)
            needs.bytes[column] *= column == (way->kind == APPLY ? OPS : HITS);
        GPCI_TRY(make_room(team, &needs, &way->local, NULL, &map->incoming));
    }
    /* Alone, a rank works on the caller's own arrays. */
    for (int column = 0; team->size == 1 && column < COLUMNS; column++)
        if (!way->local.columns[column])
            way->local.columns[column] = given.columns[column];
    return GPC_OK;
}

static gpc_status answer(gpc_mpi *team, const route *way, gpc_stream stream)
{
    GPCI_TRY(send_columns(team, way, true, stream));
    for (int column = HITS; column < COLUMNS; column++)
        GPCI_TRY(run_step(team,
                          (gpci_step){GPCI_GATHER, way->bytes[column], way->given.columns[column],
                                      way->parted.columns[column], .places = way->places},
                          way->given.count, stream));
    return gpci_lap(team, &team->stats.partition_seconds, stream);
}

static route route_for(const gpc_mpi_map *map, call kind, batch given)
{
    const bool finds_pairs = kind == FLOOR || kind == CEILING;
    return (route){
        kind,
        {[KEYS] = map->key_bytes,
         [VALUES] = kind <= APPLY ? map->value_bytes : 0,
         [OPS] = kind == APPLY,
         [HITS] = kind != LOAD && kind != RANK,
         [FOUND_KEYS] = finds_pairs ? map->key_bytes : 0,
         [FOUND_VALUES] = finds_pairs || kind == FIND || kind == APPLY ? map->value_bytes : 0,
         [RANKS] = kind >= RANK ? sizeof(uint64_t) : 0},
        .given = given,
        .local.count = given.count};
}

static gpc_status run(gpc_mpi_map *map, call kind, batch given, gpc_stream stream)
{
    if (!map || !gpci_may_call_mpi())
        return GPC_ERR_ARGUMENT;
    gpc_mpi *team = map->splitting.team;
    route way = route_for(map, kind, given);
    const bool travels = team->size > 1;
    const bool is_whole =
        (given.count == 0 || (given.columns[KEYS] && (kind != APPLY || given.columns[OPS]))) &&
        (kind != ADD || map->value_bytes);
    GPCI_TRY(gpci_agree_on(team, is_whole ? gpci_lap(team, NULL, stream) : GPC_ERR_ARGUMENT, kind));
    if (travels && (kind == FLOOR || kind == CEILING))
        GPCI_TRY(gpci_share_ends(map, stream));
    const uint64_t first_keys =
        travels && kind <= APPLY && map->size == 0 ? gpci_sum_of(team, given.count) : 0;
    if (first_keys > 0)
        GPCI_TRY(gpci_choose_splitters(&map->splitting, given.columns[KEYS], given.count,
                                       first_keys, GPCI_SAMPLES_A_RANK, stream));
    if (travels) {
        GPCI_TRY(gpci_agree(team, part(map, &way, stream)));
        way.local.count = gpci_announce(team);
    }
    GPCI_TRY(gpci_agree(team, prepare(map, &way, stream)));
    gpc_status status = travels ? send_columns(team, &way, false, stream) : GPC_OK;
    void *ops = way.local.columns[OPS];
    if (status == GPC_OK)
        status = run_step(team,
                          (gpci_step){GPCI_KEEP_POINTS, way.bytes[OPS], ops,
                                      .from = travels ? ops : given.columns[OPS]},
                          way.local.count, stream);
    if (status == GPC_OK)
        status = run_locally(map, &way, stream);
    GPCI_TRY(gpci_agree(team, status == GPC_OK ? gpci_lap(team, &team->stats.local_seconds, stream)
                                               : status));
    if (travels)
        GPCI_TRY(gpci_agree(team, answer(team, &way, stream)));
    return kind <= ERASE ? gpci_balance_shards(map, stream) : GPC_OK;
}

static batch pairs_of(const void *keys, const void *values, uint64_t count, uint8_t *hits)
{
    return (batch){count, {[KEYS] = (void *)keys, [VALUES] = (void *)values, [HITS] = hits}};
}

static batch reads_of(const void *keys, uint64_t count, void *found_keys, void *values,
                      uint8_t *found)
{
    return (batch){count,
                   {[KEYS] = (void *)keys,
                    [HITS] = found,
                    [FOUND_KEYS] = found_keys,
                    [FOUND_VALUES] = values}};
}

static batch ranks_of(const void *keys, uint64_t count, void *ranks)
{
    return (batch){count, {[KEYS] = (void *)keys, [RANKS] = ranks}};
}

gpc_status gpc_mpi_map_load(gpc_mpi_map *map, const void *keys, const void *values, uint64_t count,
                            gpc_stream stream)
{
    return run(map, LOAD, pairs_of(keys, values, count, NULL), stream);
}

gpc_status gpc_mpi_map_insert(gpc_mpi_map *map, const void *keys, const void *values,
                              uint64_t count, uint8_t *added, gpc_stream stream)
{
    return run(map, INSERT, pairs_of(keys, values, count, added), stream);
}

gpc_status gpc_mpi_map_put(gpc_mpi_map *map, const void *keys, const void *values, uint64_t count,
                           uint8_t *added, gpc_stream stream)
{
    return run(map, PUT, pairs_of(keys, values, count, added), stream);
}

gpc_status gpc_mpi_map_add(gpc_mpi_map *map, const void *keys, const void *amounts, uint64_t count,
                           uint8_t *added, gpc_stream stream)
{
    return run(map, ADD, pairs_of(keys, amounts, count, added), stream);
}

gpc_status gpc_mpi_map_erase(gpc_mpi_map *map, const void *keys, uint64_t count, uint8_t *removed,
                             gpc_stream stream)
{
    return run(map, ERASE, pairs_of(keys, NULL, count, removed), stream);
}

gpc_status gpc_mpi_map_apply(gpc_mpi_map *map, const uint8_t *ops, const void *keys,
                             const void *values, uint64_t count, void *found_values, uint8_t *hits,
                             gpc_stream stream)
{
    batch mixed = pairs_of(keys, values, count, hits);
    mixed.columns[OPS] = (void *)ops;
    mixed.columns[FOUND_VALUES] = found_values;
    return run(map, APPLY, mixed, stream);
}

gpc_status gpc_mpi_map_find(gpc_mpi_map *map, const void *keys, uint64_t count, void *values,
                            uint8_t *found, gpc_stream stream)
{
    return run(map, FIND, reads_of(keys, count, NULL, values, found), stream);
}

gpc_status gpc_mpi_map_floor(gpc_mpi_map *map, const void *keys, uint64_t count, void *floor_keys,
                             void *values, uint8_t *found, gpc_stream stream)
{
    return run(map, FLOOR, reads_of(keys, count, floor_keys, values, found), stream);
}

gpc_status gpc_mpi_map_ceiling(gpc_mpi_map *map, const void *keys, uint64_t count,
                               void *ceiling_keys, void *values, uint8_t *found, gpc_stream stream)
{
    return run(map, CEILING, reads_of(keys, count, ceiling_keys, values, found), stream);
}

gpc_status gpc_mpi_map_rank(gpc_mpi_map *map, const void *keys, uint64_t count, uint64_t *ranks,
                            gpc_stream stream)
{
    return run(map, RANK, ranks_of(keys, count, ranks), stream);
}

gpc_status gpc_mpi_map_count_range(gpc_mpi_map *map, const void *lows, const void *highs,
                                   uint64_t count, uint64_t *counts, gpc_stream stream)
{
    if (!map || !gpci_may_call_mpi())
        return GPC_ERR_ARGUMENT;
    gpc_mpi *team = map->splitting.team;
    GPCI_TRY(gpci_agree(team, gpci_make_room(team, &map->upper_ranks, count * sizeof *counts)));
    GPCI_TRY(run(map, UPPER_RANK, ranks_of(highs, count, map->upper_ranks.data), stream));
    GPCI_TRY(run(map, RANK, ranks_of(lows, count, counts), stream));
    const gpc_status status = run_step(
        team, (gpci_step){GPCI_SUBTRACT, sizeof *counts, counts, .from = map->upper_ranks.data},
        count, stream);
    return gpci_agree(team, status == GPC_OK ? gpci_lap(team, &team->stats.local_seconds, stream)
                                             : status);
}
