/* The choice of a method, and the steps around it. */
#include "sort/counting.h"
#include "sort/methods.h"
#include "sort/positions.h"
#include "sort/ties.h"

enum {
    /* On an H100. The small sort takes quadratic work, but only two launches. */
    MOST_SMALL = 1 << 17,
    /* With keys this narrow, the radix sort makes no more passes than the learned one. */
    MOST_RADIX_BITS = 24,
    /* From here, the launches that look for easy keys add little to a sort of hard ones. */
    LEAST_SURVEYED_BYTES = 1 << 26,
    /* Rows this long are each sorted on their own, sooner than their tiles are merged. */
    LEAST_LONE_ROW = 1 << 21,
    /* On a Xeon. A shorter input does not pay for the sample and for waking the threads. */
    LEAST_THREADED = 1 << 15,
    /* Below this, insertion beats the radix sort's passes over its 256 digits. */
    LEAST_RADIX = 48
};

static gpc_sort_method choose_on_gpu(const gpci_sort_job *job)
{
    if (job->count <= MOST_SMALL)
        return GPC_SORT_MERGE;
    if (!job->bits || job->bits > MOST_RADIX_BITS)
        return GPC_SORT_LEARNED;
    if (job->bits <= GPCI_MOST_COUNTED_BITS && job->widths.key <= 8)
        return GPC_SORT_COUNTING;
    return job->live ? GPC_SORT_LEARNED : GPC_SORT_RADIX;
}

static gpc_sort_method choose_on_cpu(const gpc_device *device, const gpci_sort_job *job)
{
    const bool pairs = job->widths.value > 0;
    if (pairs && job->count >= LEAST_RADIX && (job->bits ? job->bits : 8 * job->widths.key) <= 32)
        return GPC_SORT_RADIX;
    return job->count < LEAST_THREADED || (!pairs && device->threads == 1) ? GPC_SORT_SERIAL
                                                                           : GPC_SORT_LEARNED;
}

gpc_sort_method gpci_sort_method_of(const gpc_device *device, const gpci_sort_job *job)
{
    const bool gpu = device->kind == GPC_DEVICE_GPU;
    if (job->segments.count > 0)
        return GPC_SORT_SEGMENTS;
    /* CUB takes its count from the host. */
    if (job->count > GPC_SORT_MAX_BATCH || (job->method == GPC_SORT_RADIX && !(gpu && job->live)))
        return GPC_SORT_RADIX;
    if (job->method == GPC_SORT_LEARNED)
        return GPC_SORT_LEARNED;
    return gpu ? choose_on_gpu(job) : choose_on_cpu(device, job);
}

bool gpci_sort_needs_no_space(const gpc_device *device, const gpci_sort_job *job)
{
    return gpci_sort_method_of(device, job) == GPC_SORT_MERGE &&
           job->count <= GPCI_MOST_RANKED(job->widths.key);
}

static bool keeps_ties(const gpci_sort_job *job)
{
    return job->from.has_ties && !job->unstable;
}

typedef struct workspace {
    gpci_pairs room; /* the output, with scratch for what that lacks */
    gpci_pairs saved_ties;
    gpci_tie_tables *tie_tables;
    void *rest; /* for the spare arrays, if there are none yet, and the method's tables */
} workspace;

static workspace lay_out(const gpci_sort_job *job, gpci_layout *layout)
{
    workspace work = {.room = job->to};
    if (job->drops_keys && !job->to.keys)
        work.room.keys = gpci_carve(layout, job->count * job->widths.key);
    if (job->widens)
        work.room.values = gpci_carve(layout, job->count * job->widths.value);
    if (keeps_ties(job))
        work.tie_tables = gpci_carve(layout, sizeof *work.tie_tables);
    if (keeps_ties(job) && job->in_place)
        work.saved_ties = gpci_carve_pairs(layout, job->widths, job->count);
    work.rest = gpci_carve(layout, 0);
    return work;
}

gpc_status gpci_sort_scratch(gpc_device *device, const gpci_sort_job *job, bool has_spare,
                             uint64_t *bytes)
{
    gpci_layout layout = {NULL, 0};
    if (job->count > GPCI_MAX_BYTES / (2 * sizeof(uint64_t)))
        return GPC_ERR_LIMIT;
    const uint64_t count = gpci_min(job->count, GPC_SORT_MAX_BATCH);
    lay_out(job, &layout);
    *bytes = 0;
#if HAVE_CUDA
    if (device->kind == GPC_DEVICE_GPU) {
        if (job->method == GPC_SORT_RADIX || (job->bits && count > MOST_SMALL) ||
            count < job->count)
            GPCI_TRY(gpci_sort_radix_bytes_gpu(device, job, has_spare, bytes));
        *bytes += layout.bytes;
        gpci_carve(&layout, count > MOST_SMALL ? gpci_counting_bytes_gpu(device, count) : 0);
        gpci_carve(&layout, gpci_max(gpci_sort_learned_bytes_gpu(device, job->widths, count),
                                     gpci_sort_segments_bytes_gpu(device, job->widths, count)));
    }
#endif
    if (device->kind != GPC_DEVICE_GPU)
        gpci_carve(&layout, gpci_sort_table_bytes_cpu(device, count));
    gpci_carve_pairs(&layout, job->widths, has_spare ? 0 : job->count);
    *bytes = gpci_max(*bytes, layout.bytes);
    return GPC_OK;
}

static gpci_pairs spare_in(const gpci_sort_job *job, gpci_sort_space space, gpci_layout *layout)
{
    return space.spare.keys ? space.spare : gpci_carve_pairs(layout, job->widths, job->count);
}

#if HAVE_CUDA
static bool is_surveyed(const gpci_sort_job *job)
{
    return job->method == GPC_SORT_AUTO && job->widths.key <= 8 &&
           job->count * (job->widths.key + job->widths.value) >= LEAST_SURVEYED_BYTES;
}

static gpci_pairs pairs_from(gpci_pairs pairs, gpci_widths widths, uint64_t first)
{
    pairs.keys = pairs.keys ? (char *)pairs.keys + first * widths.key : NULL;
    pairs.values = pairs.values ? (char *)pairs.values + first * widths.value : NULL;
    return pairs;
}

/* Any positions count from each row's start. */
static gpc_status sort_each_row(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs room,
                                gpci_pairs spare, void *tables)
{
    const gpci_widths out = {job->widths.key, job->widens ? sizeof(uint64_t) : job->widths.value};
    gpci_sort_job row = *job;
    row.count = job->segments.length;
    row.segments = (gpci_segments){0};
    row.from.period = 0;
    for (uint64_t first = 0; first < job->count; first += row.count) {
        row.from.pairs = pairs_from(job->from.pairs, job->widths, first);
        row.to = pairs_from(job->to, out, first);
        GPCI_TRY(gpci_sort_learned_gpu(handle, &row, NULL, pairs_from(room, job->widths, first),
                                       spare, tables));
    }
    return GPC_OK;
}

static gpc_status run_on_gpu(gpci_handle *handle, gpc_sort_method method, const gpci_sort_job *job,
                             gpci_pairs room, gpci_sort_space space)
{
    if (method == GPC_SORT_RADIX)
        return gpci_sort_radix_gpu(handle, job, space);
    gpci_layout layout = {space.scratch, 0};
    const gpci_pairs spare = spare_in(job, space, &layout);
    void *tables = gpci_carve(&layout, 0);
    if (method == GPC_SORT_MERGE)
        return gpci_sort_small_gpu(handle, job, spare, 0, job->count);
    if (method == GPC_SORT_SEGMENTS && !job->segments.offsets && !job->live &&
        job->segments.length >= LEAST_LONE_ROW && (!job->from.numbered || job->from.period))
        return sort_each_row(handle, job, room, spare, tables);
    if (method == GPC_SORT_SEGMENTS)
        return gpci_sort_segments_gpu(handle, job, room, spare, tables);
    if (method == GPC_SORT_LEARNED && !is_surveyed(job))
        return gpci_sort_learned_gpu(handle, job, job->live, room, spare, tables);
    const uint64_t *unsorted = NULL;
    GPCI_TRY(gpci_count_keys_gpu(handle, job, spare, tables,
                                 method == GPC_SORT_LEARNED ? &unsorted : NULL));
    /* Only one of the two finds items. The likelier comes first, and hides the other's launches. */
    gpci_carve(&layout, gpci_counting_bytes_gpu(handle->device, job->count));
    if (unsorted)
        GPCI_TRY(gpci_sort_learned_gpu(handle, job, unsorted, room, spare, gpci_carve(&layout, 0)));
    return gpci_move_counted_gpu(handle, job, spare, tables);
}
#endif

static gpc_status run(gpci_handle *handle, gpc_sort_method method, const gpci_sort_job *job,
                      gpci_pairs room, gpci_sort_space space)
{
    static gpci_cpu_sort *const methods[] = {[GPC_SORT_SERIAL] = gpci_sort_serial_cpu,
                                             [GPC_SORT_LEARNED] = gpci_sort_learned_cpu,
                                             [GPC_SORT_SEGMENTS] = gpci_sort_segments_cpu,
                                             [GPC_SORT_RADIX] = gpci_sort_radix_cpu};
    (void)room;
    if (handle->device->kind == GPC_DEVICE_GPU)
        return GPCI_ON_GPU(run_on_gpu(handle, method, job, room, space));
    gpci_layout layout = {space.scratch, 0};
    const gpci_pairs spare = spare_in(job, space, &layout);
    return methods[method](handle, job, spare, gpci_carve(&layout, 0));
}

/* The method sees no ties, which are put in order afterwards. */
static gpc_status run_and_rewrite_ties(gpci_handle *handle, gpc_sort_method method,
                                       const gpci_sort_job *job, const workspace *work,
                                       gpci_sort_space space)
{
    const bool gpu = handle->device->kind == GPC_DEVICE_GPU;
    gpci_layout layout = {space.scratch, 0};
    gpci_tie_job ties = {*job, job->in_place ? work->saved_ties : spare_in(job, space, &layout),
                         work->tie_tables};
    ties.sort.from.has_ties = false;
    if (job->in_place)
        GPCI_TRY(gpu ? GPCI_ON_GPU(gpci_save_ties_gpu(handle, &ties))
                     : gpci_save_ties_cpu(handle, &ties));
    GPCI_TRY(run(handle, method, &ties.sort, work->room, space));
    return gpu ? GPCI_ON_GPU(gpci_restore_ties_gpu(handle, &ties))
               : gpci_restore_ties_cpu(handle, &ties);
}

gpc_status gpci_sort(gpci_handle *handle, const gpci_sort_job *job, gpci_sort_space space)
{
    const bool gpu = handle->device->kind == GPC_DEVICE_GPU;
    gpci_layout layout = {space.scratch, 0};
    const workspace work = lay_out(job, &layout);
    gpci_sort_job own = *job;
    if (!gpu)
        own.count = gpci_live_count(job->count, job->live);
    if (own.count == 0)
        return GPC_OK;
    const gpc_sort_method method = gpci_sort_method_of(handle->device, &own);
    /* The GPU's own methods can drop keys and widen values as they write, and merge ties as they
     * read, which loses their bits in all but the smallest. */
    if (!gpu || method == GPC_SORT_RADIX) {
        own.to = work.room;
        own.drops_keys = own.widens = false;
    }
    own.from.has_ties = keeps_ties(job);
    space.scratch = work.rest;
    if (own.from.has_ties && !own.drops_keys && method != GPC_SORT_MERGE)
        GPCI_TRY(run_and_rewrite_ties(handle, method, &own, &work, space));
    else
        GPCI_TRY(run(handle, method, &own, work.room, space));
    if (own.widens == job->widens)
        return GPC_OK;
    const gpci_numbering widening = {.positions = own.to.values, .to = job->to.values, .bytes = 8};
    return gpci_write_position_loop(handle, &widening, job->count, job->live);
}

gpc_status gpci_recode(gpci_handle *handle, gpci_widths widths, gpci_sort_input from, gpci_pairs to,
                       uint64_t count)
{
    if (handle->device->kind == GPC_DEVICE_GPU)
        return GPCI_ON_GPU(gpci_recode_gpu(handle, widths, from, to, count));
    gpci_recode_cpu(handle->device, widths, from, to, count);
    return GPC_OK;
}
