/* The operations of a batch are concurrent, so they pick among the keys that were live when it
 * began. Threads draw them; one pass then gives the inserts their keys and updates the live ones.
 */
#include "gen-trace/run.h"

#include "common/memory.h"
#include "common/progress.h"
#include "gen-trace/fresh.h"
#include "gen-trace/keyset.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_OPS = 4096 }; /* drawn from one stream */

/* YCSB draws a rank among this many, whatever the number of keys, and hashes it onto the keys. */
#define YCSB_RANKS UINT64_C(10000000000)
#define ABSENT UINT64_MAX

typedef struct run_state {
    const workload *work;
    uint64_t seed;
    double bounds[STEP_KINDS]; /* the running sum of the shares */
    key_array live;            /* new keys join at the end */
    key_array absent;          /* never inserted */
    uint64_t ycsb_span;
    zipf_law zipf;
    /* The batch. */
    uint64_t first;
    key_array keys;
    uint8_t *ops;
    uint32_t *lengths;
    uint64_t *places; /* in `live`, or ABSENT */
} run_state;

static uint64_t share_of_ops(const workload *work, double share)
{
    return (uint64_t)ceil(share * (double)work->ops);
}

static uint64_t absent_count(const workload *work, uint64_t loaded)
{
    return max_of(min_of(loaded, share_of_ops(work, work->miss)), 1);
}

uint64_t run_bytes(const workload *work, gpc_key_type type, uint64_t count)
{
    uint64_t width = gpc_key_bytes(type);
    uint64_t keys =
        count + share_of_ops(work, work->shares[GPC_OP_INSERT]) + absent_count(work, count);
    uint64_t op_bytes = width + sizeof(uint8_t) + sizeof(uint32_t) + sizeof(uint64_t);
    return keys * width + key_set_bytes(keys) + min_of(work->batch, work->ops) * op_bytes;
}

/* FNV-1a over the eight bytes, made positive, as in YCSB. */
static uint64_t ycsb_hash(uint64_t value)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (unsigned shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (value >> shift & UINT8_MAX)) * UINT64_C(0x100000001b3);
    return hash >> 63 ? 0 - hash : hash;
}

static uint64_t draw_place(const run_state *run, random_stream *stream)
{
    uint64_t size = run->live.count;
    if (run->work->access == ACCESS_UNIFORM)
        return random_below(stream, size);
    uint64_t rank = zipf_draw(&run->zipf, stream) - 1;
    if (run->work->access != ACCESS_YCSB)
        return run->work->access == ACCESS_LATEST ? size - 1 - rank : rank;
    /* The span has room for the keys to come, so that the hot keys stay hot as those arrive. */
    uint64_t hash = ycsb_hash(rank);
    return hash % run->ycsb_span < size ? hash % run->ycsb_span : hash % size;
}

static unsigned draw_step(const run_state *run, random_stream *stream)
{
    double unit = random_unit(stream);
    unsigned step = 0;
    for (unsigned kind = 0; kind < STEP_KINDS; kind++)
        step += unit >= run->bounds[kind];
    return step;
}

/* Draws operation `i`, all but the key of a live place or an insert. */
static void draw_operation(run_state *run, uint64_t i, unsigned step, random_stream *stream)
{
    const workload *work = run->work;
    run->ops[i] = (uint8_t)(step == STEP_FIND_THEN_PUT ? GPC_OP_FIND : step);
    run->lengths[i] =
        step == GPC_OP_SCAN ? (uint32_t)random_below(stream, work->scan_length) + 1 : 0;
    run->places[i] = ABSENT;
    uint64_t key = 0;
    if (step != GPC_OP_INSERT && step != GPC_OP_POP) {
        bool may_miss = work->miss > 0 && step != GPC_OP_PUT && step != STEP_FIND_THEN_PUT;
        if (run->live.count == 0 || (may_miss && random_unit(stream) < work->miss))
            key = array_at(&run->absent, random_below(stream, run->absent.count));
        else
            run->places[i] = draw_place(run, stream);
    }
    array_set(&run->keys, i, key);
}

/* Makes operation `i` a put of the key that the one at `find` reads. */
static void follow_with_put(run_state *run, uint64_t i, uint64_t find)
{
    run->ops[i] = GPC_OP_PUT;
    run->lengths[i] = 0;
    run->places[i] = run->places[find];
    array_set(&run->keys, i, array_at(&run->keys, find));
}

static void draw_block(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    run_state *run = context;
    random_stream stream;
    random_open(&stream, run->seed, RANDOM_OPERATIONS, run->first + begin);
    for (uint64_t i = begin; i < end; i++) {
        unsigned step = draw_step(run, &stream);
        draw_operation(run, i, step, &stream);
        if (step == STEP_FIND_THEN_PUT && i + 1 < end) {
            follow_with_put(run, i + 1, i);
            i++;
        }
    }
    /* In a loop of their own, these cache misses overlap. */
    for (uint64_t i = begin; i < end; i++)
        if (run->places[i] != ABSENT)
            array_set(&run->keys, i, array_at(&run->live, run->places[i]));
}

static int descending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* The last key fills each hole; from the highest hole down, it is never one that is erased. */
static void remove_erased(run_state *run)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < run->keys.count; i++)
        if (run->ops[i] == GPC_OP_ERASE && run->places[i] != ABSENT)
            run->places[count++] = run->places[i];
    qsort(run->places, count, sizeof *run->places, descending);
    for (uint64_t i = 0; i < count; i++) {
        if (i > 0 && run->places[i] == run->places[i - 1])
            continue;
        run->live.count--;
        array_set(&run->live, run->places[i], array_at(&run->live, run->live.count));
    }
}

static void add_inserted(run_state *run, fresh_keys *fresh)
{
    for (uint64_t i = 0; i < run->keys.count; i++) {
        if (run->ops[i] == GPC_OP_INSERT) {
            uint64_t key = fresh_next(fresh);
            array_set(&run->keys, i, key);
            array_push(&run->live, key);
        }
    }
}

static void draw_round(run_state *run, gpc_device *device, fresh_keys *fresh)
{
    const workload *work = run->work;
    uint64_t ranks = work->access == ACCESS_YCSB ? YCSB_RANKS : max_of(run->live.count, 1);
    if (ranks != run->zipf.ranks)
        run->zipf = zipf_of(work->theta, ranks);
    gpc_parallel_for(device, run->keys.count, BLOCK_OPS, draw_block, run);
    if (work->shares[GPC_OP_INSERT] > 0)
        add_inserted(run, fresh);
    if (work->shares[GPC_OP_ERASE] > 0)
        remove_erased(run);
}

/* The operations to draw at a time: a batch. Where the live keys never change, it may be more, so
 * that small batches don't part a find from its put. */
static uint64_t round_size(const workload *work)
{
    bool changing = work->shares[GPC_OP_INSERT] > 0 || work->shares[GPC_OP_ERASE] > 0;
    uint64_t batches = changing ? 1 : divide_up(BLOCK_OPS, work->batch);
    return min_of(batches * work->batch, work->ops);
}

static void send_round(const run_state *run, sink *out)
{
    const workload *work = run->work;
    for (uint64_t i = 0; i < run->keys.count; i += min_of(work->batch, run->keys.count))
        sink_put(out,
                 &(gpc_chunk){.struct_size = sizeof(gpc_chunk),
                              .kind = GPC_CHUNK_OPS,
                              .count = min_of(work->batch, run->keys.count - i),
                              .keys = array_address(&run->keys, i),
                              .ops = run->ops + i,
                              .lengths = work->shares[GPC_OP_SCAN] > 0 ? run->lengths + i : NULL});
}

static void set_bounds(run_state *run)
{
    /* From the top down, so that rounding can't leave a chance for a step with no share. */
    double above = 0;
    for (unsigned step = STEP_KINDS; step-- > 0;) {
        run->bounds[step] = 1 - above;
        above += run->work->shares[step];
    }
    for (unsigned step = 0; run->work->shares[step] == 0; step++)
        run->bounds[step] = 0;
}

void run_workload(const workload *work, gpc_device *device, const key_law *law, uint64_t seed,
                  key_array *loaded, sink *out)
{
    key_array empty = {.type = loaded->type};
    uint64_t inserts = share_of_ops(work, work->shares[GPC_OP_INSERT]);
    uint64_t absent = absent_count(work, loaded->count);
    fresh_keys *fresh = fresh_open(device, law, seed, loaded, inserts + absent);
    uint64_t round = round_size(work);
    run_state run = {.work = work,
                     .seed = seed,
                     .live = empty,
                     .absent = empty,
                     .ycsb_span = max_of(loaded->count + inserts, 1),
                     .keys = empty,
                     .ops = allocate(round, sizeof *run.ops),
                     .lengths = allocate(round, sizeof *run.lengths),
                     .places = allocate(round, sizeof *run.places)};
    set_bounds(&run);
    array_reserve(&run.keys, round);
    /* Zipf's ranks are places, and must not follow the order of the keys. */
    if (work->access == ACCESS_ZIPF)
        run.live = array_shuffled(loaded, device, seed, RANDOM_RANKS);
    else
        array_append(&run.live, loaded->keys, loaded->count);

    for (; run.first < work->ops; run.first += run.keys.count) {
        while (run.absent.count < absent && (work->miss > 0 || run.live.count == 0))
            array_push(&run.absent, fresh_next(fresh));
        run.keys.count = min_of(round, work->ops - run.first);
        draw_round(&run, device, fresh);
        send_round(&run, out);
        progress_count(run.first + run.keys.count, work->ops);
    }
    fresh_close(fresh);
    free(run.live.keys);
    free(run.absent.keys);
    free(run.keys.keys);
    free(run.ops);
    free(run.lengths);
    free(run.places);
}
