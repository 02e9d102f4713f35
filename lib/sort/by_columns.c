/* The steps of a sort of columns. Dense keys of 32 or 64 bits go straight to gpci_sort; any others
 * are packed into codes first. */
#include "sort/by_columns.h"

#include "column/copy.h"
#include "sort/counting.h"
#include "sort/methods.h"
#include "sort/positions.h"
#include "sort/rounds.h"

/* From so many items, narrower codes gain more than the launches that look for them cost. */
enum { LEAST_MEASURED_ON_GPU = 1 << 22, LEAST_MEASURED_ON_CPU = 1 << 12 };

/* What travels with the keys. With positions, the outputs are fetched afterwards. */
typedef enum payload { NOTHING, INDICES, VALUES, POSITIONS } payload;

typedef struct plan {
    uint64_t count;
    uint64_t bits;
    bool packs;
    bool has_rounds;
    bool writes_keys;
    unsigned code_bytes;
    payload carries;
} plan;

typedef struct workspace {
    gpci_measures *measures; /* NULL if the types give the fields */
    void *codes;
    uint32_t *positions;
    gpci_rounds rounds;
    void *rest; /* for gpci_sort */
} workspace;

static bool is_wanted(const gpci_column_sort *job, size_t key)
{
    return job->sorted_keys && job->sorted_keys[key].type != GPC_KEY_NONE;
}

static bool can_travel(const gpci_column *values, const gpci_column *sorted, unsigned code_bytes)
{
    const unsigned bytes = values->bytes;
    return (bytes == 4 || (bytes == 8 && code_bytes < 16)) && values->stride == bytes &&
           !values->validity && ((uintptr_t)values->data | (uintptr_t)sorted->data) % bytes == 0;
}

static plan plan_of(const gpci_column_sort *job)
{
    const gpci_column *first = &job->keys.columns[0];
    plan how = {.count = first->length,
                .bits = gpci_key_bits(&job->keys),
                .packs = job->keys.count > 1 || !gpci_is_words(first)};
    how.has_rounds = how.bits > GPCI_MOST_CODE_BITS;
    how.code_bytes = how.packs ? gpci_code_bytes(how.bits) : first->bytes;
    bool fetches = how.has_rounds;
    for (size_t c = 0; c < job->keys.count; c++) {
        how.writes_keys |= is_wanted(job, c);
        fetches |= how.packs && is_wanted(job, c) && gpci_is_float(&job->keys.columns[c]);
    }
    if (job->values)
        fetches |= job->indices || !can_travel(job->values, job->sorted_values, how.code_bytes);
    how.carries = fetches ? POSITIONS : job->values ? VALUES : job->indices ? INDICES : NOTHING;
    return how;
}

bool gpci_column_sort_rereads(const gpci_column_sort *job)
{
    return plan_of(job).carries == POSITIONS;
}

static bool is_measured(const gpc_device *device, const plan *how)
{
    return how->packs && how->code_bytes > 4 &&
           how->count >=
               (device->kind == GPC_DEVICE_GPU ? LEAST_MEASURED_ON_GPU : LEAST_MEASURED_ON_CPU);
}

static workspace lay_out(const gpc_device *device, const gpci_column_sort *job, const plan *how,
                         gpci_layout *layout)
{
    workspace work = {0};
    if (is_measured(device, how))
        work.measures = gpci_carve(layout, gpci_measures_bytes(job->keys.count));
    if (how->packs)
        work.codes = gpci_carve(layout, how->count * how->code_bytes);
    if (how->carries == POSITIONS)
        work.positions = gpci_carve(layout, how->count * sizeof *work.positions);
    if (how->has_rounds)
        work.rounds = gpci_carve_rounds(layout, how->count);
    work.rest = gpci_carve(layout, 0);
    return work;
}

static void set_keys(const gpci_column_sort *job, const plan *how, void *codes, gpci_sort_job *sort)
{
    const gpci_column *first = &job->keys.columns[0];
    sort->bits = how->bits < 8 * sort->widths.key ? (unsigned)how->bits : 0;
    if (how->packs) {
        sort->from.pairs.keys = sort->to.keys = codes;
        sort->drops_keys = codes && !how->writes_keys && !how->has_rounds;
        return;
    }
    sort->from.pairs.keys = first->data;
    sort->from.has_ties = gpci_is_float(first);
    sort->from.pairs.coding = sort->to.coding =
        sort->from.has_ties
            ? gpci_rotated_coding(first->type, first->descending, GPC_FLOATS_AS_NUMPY)
            : first->order.coding;
    sort->to.keys = how->writes_keys ? job->sorted_keys[0].data : NULL;
    sort->drops_keys = !how->writes_keys;
    sort->sample = job->sample;
}

static gpci_sort_job sort_of(const gpci_column_sort *job, const plan *how, const workspace *work,
                             unsigned code_bytes)
{
    gpci_sort_job sort = {.widths.key = code_bytes,
                          .method = job->method,
                          .unstable = job->unstable && !how->has_rounds,
                          .in_place = job->in_place,
                          .count = how->count,
                          .live = job->live,
                          .segments = job->segments,
                          .from.numbered = how->carries == INDICES || how->carries == POSITIONS,
                          .seed = job->seed};
    set_keys(job, how, work->codes, &sort);
    if (how->carries == POSITIONS) {
        sort.widths.value = sizeof *work->positions;
        sort.to.values = work->positions;
    } else if (how->carries == VALUES) {
        sort.widths.value = job->values->bytes;
        sort.from.pairs.values = job->values->data;
        sort.to.values = job->sorted_values->data;
    } else if (how->carries == INDICES) {
        sort.widens = job->indices->bytes == 8 && how->count <= GPC_SORT_MAX_BATCH;
        sort.widths.value = sort.widens ? sizeof(uint32_t) : job->indices->bytes;
        sort.from.period = (uint32_t)job->segments.length;
        sort.to.values = job->indices->data;
    }
    return sort;
}

gpci_sort_job gpci_column_sort_job(const gpci_column_sort *job)
{
    const plan how = plan_of(job);
    return sort_of(job, &how, &(workspace){0}, how.code_bytes);
}

gpc_status gpci_column_sort_scratch(gpc_device *device, const gpci_column_sort *job,
                                    uint64_t *bytes)
{
    const plan how = plan_of(job);
    if (how.count > GPC_SORT_MAX_BATCH &&
        (how.packs || how.carries == POSITIONS || job->segments.count > 0 || job->live))
        return GPC_ERR_LIMIT;
    gpci_layout layout = {NULL, 0};
    const workspace work = lay_out(device, job, &how, &layout);
    *bytes = 0;
    for (unsigned halved = 0; halved <= is_measured(device, &how); halved++) {
        const gpci_sort_job sort = sort_of(job, &how, &work, how.code_bytes >> halved);
        uint64_t own = 0;
        GPCI_TRY(gpci_sort_scratch(device, &sort, how.has_rounds, &own));
        *bytes = gpci_max(*bytes, layout.bytes + own);
    }
    return GPC_OK;
}

/* A GPU counts a dense column of 8 or 16 bits where it lies. */
static bool is_counted(const gpc_device *device, const gpci_keys *keys, const gpci_sort_job *sort)
{
    const gpci_column *first = &keys->columns[0];
    return keys->count == 1 && first->bits >= 8 && first->bits <= 16 &&
           first->stride == first->bytes && !first->validity &&
           gpci_sort_method_of(device, sort) == GPC_SORT_COUNTING;
}

static gpc_status count_column(gpci_handle *handle, const gpci_column *column,
                               const gpci_sort_job *sort, void *scratch)
{
    gpci_layout layout = {scratch, 0};
    __attribute__((unused)) const gpci_pairs spare =
        gpci_carve_pairs(&layout, sort->widths, sort->count);
    (void)handle, (void)column;
    GPCI_TRY(
        GPCI_ON_GPU(gpci_count_column_gpu(handle, sort, column, spare, gpci_carve(&layout, 0))));
    return GPCI_ON_GPU(gpci_move_counted_gpu(handle, sort, spare, gpci_carve(&layout, 0)));
}

static gpc_status sort_codes(gpci_handle *handle, const gpci_column_sort *job, const plan *how,
                             const workspace *work, unsigned code_bytes)
{
    const gpci_sort_job sort = sort_of(job, how, work, code_bytes);
    const gpci_tied *spare = &work->rounds.now;
    gpci_codes codes = {work->codes, code_bytes, how->count, job->live, NULL};
    const gpci_sort_space space = {{.keys = spare->codes, .values = spare->places}, work->rest};
    const bool counts = is_counted(handle->device, &job->keys, &sort);
    if (how->packs && !counts)
        GPCI_TRY(gpci_pack_keys(handle, &job->keys, codes));
    GPCI_TRY(counts ? count_column(handle, job->keys.columns, &sort, work->rest)
                    : gpci_sort(handle, &sort, space));
    if (how->has_rounds && code_bytes == how->code_bytes)
        return gpci_sort_ties(handle, &job->keys, &sort, work->rounds, work->rest);
    codes.positions = work->positions;
    return how->packs && how->writes_keys
               ? gpci_unpack_keys(handle, &job->keys, codes, NULL, job->sorted_keys)
               : GPC_OK;
}

static gpc_status fetch(gpci_handle *handle, const gpci_column *from, uint32_t *positions,
                        const uint64_t *live, const gpci_column *to)
{
    const gpci_column order = gpci_array_column(GPC_U32, positions, from->length);
    if (!live)
        return gpci_take(handle, from, &order, to);
    if (from->type == GPC_OPAQUE)
        return GPC_ERR_ARGUMENT;
    return gpci_take_word_loop(handle, &(gpci_taking){*from, order, *to, 1}, from->length, live);
}

/* The device takes one of two sequences, and the other's launches find no items. */
static gpc_status sort_measured(gpci_handle *handle, gpci_column_sort *job, const plan *how,
                                const workspace *work)
{
    const unsigned narrow_bytes = how->code_bytes / 2;
    GPCI_TRY(gpci_measure_keys(handle, &job->keys, job->live, narrow_bytes, work->measures));
    job->live = &work->measures->narrow;
    GPCI_TRY(sort_codes(handle, job, how, work, narrow_bytes));
    job->live = &work->measures->wide;
    return sort_codes(handle, job, how, work, how->code_bytes);
}

gpc_status gpci_column_sort_run(gpci_handle *handle, const gpci_column_sort *job, void *scratch)
{
    const plan how = plan_of(job);
    gpci_layout layout = {scratch, 0};
    const workspace work = lay_out(handle->device, job, &how, &layout);
    gpci_column_sort wide = *job;
    if (how.count == 0)
        return GPC_OK;
    /* CUB takes its count from the host. */
    GPCI_TRY(work.measures && job->method != GPC_SORT_RADIX
                 ? sort_measured(handle, &wide, &how, &work)
                 : sort_codes(handle, job, &how, &work, how.code_bytes));
    if (how.carries != POSITIONS)
        return GPC_OK;
    for (size_t c = 0; how.has_rounds && c < job->keys.count; c++)
        if (is_wanted(job, c))
            GPCI_TRY(fetch(handle, &job->keys.columns[c], work.positions, wide.live,
                           &job->sorted_keys[c]));
    if (job->values)
        GPCI_TRY(fetch(handle, job->values, work.positions, job->live, job->sorted_values));
    if (!job->indices)
        return GPC_OK;
    const gpci_numbering numbering = {.positions = work.positions,
                                      .period = (uint32_t)job->segments.length,
                                      .to = job->indices->data,
                                      .bytes = job->indices->bytes};
    return gpci_write_position_loop(handle, &numbering, how.count, job->live);
}

bool gpci_sorts_places(const gpc_device *device, const gpci_column *items, uint64_t row_length)
{
    return gpci_are_rows_ranked(device, items, row_length) ||
           (items->length == row_length && gpci_is_words(items) &&
            gpci_sort_method_of(device, &(gpci_sort_job){.count = row_length}) == GPC_SORT_MERGE);
}

gpc_status gpci_sort_places(gpci_call *call, const gpci_row_places *job)
{
    if (gpci_are_rows_ranked(call->handle.device, &job->items, job->row_length))
        return GPCI_ON_GPU(gpci_rank_rows_gpu(&call->handle, job));
    const gpci_sort_job sort = gpci_column_sort_job(
        &(gpci_column_sort){.keys = {.columns = &job->items, .count = 1},
                            .sorted_keys = job->values.data ? &job->values : NULL,
                            .indices = job->indices.data ? &job->indices : NULL});
    gpci_layout layout = {NULL, 0};
    gpci_carve_pairs(&layout, sort.widths, sort.count);
    layout = (gpci_layout){gpci_scratch(call, layout.bytes, 1), 0};
    GPCI_TRY(call->status);
    GPCI_TRY(GPCI_ON_GPU(gpci_sort_small_gpu(&call->handle, &sort,
                                             gpci_carve_pairs(&layout, sort.widths, sort.count),
                                             job->first, job->count)));
    gpci_free_scratch(call, layout.base);
    return GPC_OK;
}

static uint64_t row_length_of(const gpci_column_sort *job)
{
    return job->segments.length ? job->segments.length : job->keys.columns->length;
}

static bool is_ranked(const gpc_device *device, const gpci_column_sort *job)
{
    return job->keys.count == 1 && !job->values && !job->live && !job->segments.offsets &&
           job->method == GPC_SORT_AUTO && !job->in_place &&
           gpci_are_rows_ranked(device, job->keys.columns, row_length_of(job));
}

static gpc_status rank_rows(gpci_call *call, const gpci_column_sort *job)
{
    gpci_row_places all = {*job->keys.columns, row_length_of(job), .count = row_length_of(job)};
    if (is_wanted(job, 0))
        all.values = job->sorted_keys[0];
    if (job->indices)
        all.indices = *job->indices;
    return gpci_sort_places(call, &all);
}

gpc_status gpci_sort_columns(gpci_call *call, const gpci_column_sort *job)
{
    const plan how = plan_of(job);
    const gpci_sort_job sort = sort_of(job, &how, &(workspace){0}, how.code_bytes);
    uint64_t bytes = 0;
    GPCI_TRY(call->status);
    if (how.count == 0 || (!how.writes_keys && !job->indices && !job->values))
        return GPC_OK;
    if (is_ranked(call->handle.device, job))
        return rank_rows(call, job);
    if (!how.packs && how.carries != POSITIONS &&
        gpci_sort_needs_no_space(call->handle.device, &sort))
        return gpci_sort(&call->handle, &sort, (gpci_sort_space){0});
    GPCI_TRY(gpci_column_sort_scratch(call->handle.device, job, &bytes));
    void *scratch = gpci_scratch(call, bytes, 1);
    GPCI_TRY(call->status);
    const gpc_status status = gpci_column_sort_run(&call->handle, job, scratch);
    gpci_free_scratch(call, scratch);
    return status;
}
