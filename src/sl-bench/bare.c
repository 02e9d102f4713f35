/* The standard phases, made from n bare keys. */
#include "sl-bench/workload.h"

#include "common/memory.h"
#include "common/permutation.h"
#include "common/reference_sort.h"
#include "common/team.h"
#include "sl-bench/ranks.h"

#include <stdlib.h>

enum {
    SCAN_PAIRS = 32,
    QUARTERS = 4,
    APPEND_BATCH = 1 << 16,
    MIX_SHARE = 10, /* one operation in this many is an insert, and one an erase */
    /* Churn turns a ring of the loaded keys and as many new ones: a round erases the oldest of the
     * four parts that are present, and inserts the part after the newest. */
    RING_PARTS = 2 * QUARTERS,
    CHURN_LISTS = 2 * RING_PARTS,
    WINDOW_LISTS = 3 /* in each round */
};

const char *const bare_phase_names[] = {[BARE_LOAD] = "load",
                                        [BARE_FIND] = "find",
                                        [BARE_MISS] = "miss",
                                        [BARE_SCAN] = "scan",
                                        [BARE_GROW] = "grow",
                                        [BARE_MIX] = "mix",
                                        [BARE_ERASE] = "erase",
                                        [BARE_CHURN] = "churn",
                                        [BARE_APPEND] = "append",
                                        [BARE_WINDOW] = "window",
                                        NULL};

static op_list uniform_list(gpc_op op, uint64_t count)
{
    return (op_list){.count = count,
                     .kinds = OP_BIT(op),
                     .adds = op == GPC_OP_INSERT ? count : 0,
                     .scan_room = op == GPC_OP_SCAN ? count * SCAN_PAIRS : 0};
}

static phase *add_phase(workload *work, const char *name, op_list list)
{
    phase *part = &work->phases[work->phase_count++];
    *part = (phase){name, work->list_count, .list_count = 1, .steps = 1, .from_loaded = true};
    work->lists[work->list_count++] = list;
    return part;
}

static void plan_churn(workload *work, uint64_t count, uint64_t rounds)
{
    phase *churn = add_phase(work, "churn", uniform_list(GPC_OP_ERASE, count / QUARTERS));
    for (; churn->list_count < CHURN_LISTS; churn->list_count++)
        work->lists[work->list_count++] =
            uniform_list(churn->list_count % 2 ? GPC_OP_INSERT : GPC_OP_ERASE, count / QUARTERS);
    churn->steps = 2 * rounds;
    add_phase(work, "churn-find", uniform_list(GPC_OP_FIND, count))->from_loaded = false;
}

static uint64_t window_batch(uint64_t count, const workload_options *options)
{
    return min_of(options->batch ? options->batch : APPEND_BATCH, max_of(count / QUARTERS, 1));
}

/* The window moves by a quarter of the keys, or until the rounds are up. */
static uint64_t window_rounds(uint64_t count, const workload_options *options)
{
    return team_max(
        min_of(max_of(count / QUARTERS / window_batch(count, options), 1), options->rounds));
}

static void plan_window(workload *work, uint64_t count, const workload_options *options)
{
    const uint64_t batch = window_batch(count, options);
    const op_list round[WINDOW_LISTS] = {uniform_list(GPC_OP_INSERT, batch),
                                         uniform_list(GPC_OP_ERASE, batch),
                                         uniform_list(GPC_OP_SCAN, 1)};
    phase *window = add_phase(work, bare_phase_names[BARE_WINDOW], round[0]);
    window->steps = WINDOW_LISTS * window_rounds(count, options);
    for (; window->list_count < window->steps; window->list_count++)
        work->lists[work->list_count++] = round[window->list_count % WINDOW_LISTS];
}

static op_list plan_list(bare_phase which, uint64_t count)
{
    if (which == BARE_FIND || which == BARE_MISS)
        return uniform_list(GPC_OP_FIND, count);
    if (which == BARE_SCAN)
        return uniform_list(GPC_OP_SCAN, count / SCAN_PAIRS);
    op_list list =
        uniform_list(which == BARE_GROW || which == BARE_APPEND ? GPC_OP_INSERT : GPC_OP_ERASE,
                     count / QUARTERS);
    if (which == BARE_MIX) {
        list.kinds |= OP_BIT(GPC_OP_INSERT) | OP_BIT(GPC_OP_FIND);
        list.adds = list.count / MIX_SHARE;
    }
    return list;
}

workload bare_plan(gpc_key_type type, uint64_t count, const workload_options *options)
{
    const uint64_t lists =
        LENGTH(bare_phase_names) + CHURN_LISTS + WINDOW_LISTS * window_rounds(count, options);
    workload work = {.type = type,
                     .width = gpc_key_bytes(type),
                     .bare = true,
                     .lists = allocate(lists, sizeof(op_list)),
                     .phases = allocate(LENGTH(bare_phase_names), sizeof(phase))};
    phase *load = add_phase(&work, "load", uniform_list(GPC_OP_INSERT, count));
    load->from_loaded = false;
    load->unreported = true;
    work.lists[0].load = true;
    for (size_t i = 0; i < options->phases.count; i++) {
        bare_phase which = (bare_phase)options->phases.items[i].choice;
        if (which == BARE_LOAD)
            load->unreported = false;
        else if (which == BARE_CHURN)
            plan_churn(&work, count, options->rounds);
        else if (which == BARE_WINDOW)
            plan_window(&work, count, options);
        else
            add_phase(&work, bare_phase_names[which], plan_list(which, count));
    }
    return work;
}

/* What the operands of one phase are drawn from. */
typedef struct draw {
    gpc_device *device;
    gpc_key_type type;
    rank_array loaded, fresh;
    uint64_t seed;
    permutation loaded_order, fresh_order, list_order;
    op_list *list;
    const uint64_t *(*pick)(const struct draw *from, uint64_t index);
    uint64_t first_part; /* of the ring, for churn */
} draw;

/* Says where the rank of an operation's key is. */
typedef const uint64_t *picker(const draw *from, uint64_t index);

/* Element `place`, modulo the count, of a random order of the fresh or the loaded keys. */
static const uint64_t *place_of(const draw *from, bool fresh, uint64_t place)
{
    const permutation *order = fresh ? &from->fresh_order : &from->loaded_order;
    return &(fresh ? from->fresh : from->loaded).items[permutation_at(order, place % order->count)];
}

static const uint64_t *pick_uniform(const draw *from, uint64_t index)
{
    return place_of(from, from->fresh.count > 0, index);
}

/* It chooses the operation too. */
static const uint64_t *pick_mixed(const draw *from, uint64_t index)
{
    op_list *list = from->list;
    uint64_t place = permutation_at(&from->list_order, index);
    bool insert = place < list->adds;
    gpc_op other = place < 2 * list->adds ? GPC_OP_ERASE : GPC_OP_FIND;
    list->ops[index] = (uint8_t)(insert ? GPC_OP_INSERT : other);
    return place_of(from, insert, place);
}

/* The keys of the ring from `first_part` on, and after four parts the loaded keys that are in
 * none. */
static const uint64_t *pick_from_ring(const draw *from, uint64_t index)
{
    uint64_t ring_half = from->fresh.count, place = index % from->loaded.count;
    if (place >= ring_half)
        return place_of(from, false, place);
    place = (from->first_part * (ring_half / QUARTERS) + place) % (2 * ring_half);
    return place_of(from, place >= ring_half, place % ring_half);
}

/* Picks several keys before it reads any, so that their misses of the cache overlap. */
static void draw_keys(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    enum { PICKS = 64 };
    (void)worker;
    const draw *from = context;
    size_t width = gpc_key_bytes(from->type);
    for (const uint64_t *picks[PICKS]; begin < end; begin += PICKS) {
        uint64_t count = min_of(PICKS, end - begin);
        for (uint64_t i = 0; i < count; i++)
            picks[i] = from->pick(from, begin + i);
        for (uint64_t i = 0; i < count; i++)
            set_word(from->list->keys, width, begin + i, reference_key(from->type, *picks[i]));
    }
}

static void draw_list(draw *from, op_list *list, picker *pick)
{
    from->list = list;
    from->pick = pick;
    from->loaded_order = permutation_seeded(from->loaded.count, from->seed);
    from->fresh_order = permutation_seeded(from->fresh.count, from->seed + 1);
    from->list_order = permutation_seeded(list->count, from->seed + 2);
    list->keys = allocate(list->count, gpc_key_bytes(from->type));
    if (pick == pick_mixed)
        list->ops = allocate(list->count, sizeof *list->ops);
    gpc_parallel_for(from->device, list->count, OPS_GRAIN, draw_keys, from);
    if (list->kinds != OP_BIT(GPC_OP_SCAN))
        return;
    list->scan_offsets = allocate(list->count + 1, sizeof *list->scan_offsets);
    for (uint64_t i = 0; i <= list->count; i++)
        list->scan_offsets[i] = i * SCAN_PAIRS;
}

/* The rank at a place in the loaded keys, which go on with all that follow the greatest. */
static uint64_t rank_in_line(const draw *from, uint64_t place)
{
    const uint64_t count = from->loaded.count;
    return place < count ? from->loaded.items[place]
                         : (count ? from->loaded.items[count - 1] : 0) + 1 + (place - count);
}

/* How many keys of the type follow the greatest. */
static uint64_t room_above(const draw *from)
{
    const uint64_t greatest = rank_in_line(from, from->loaded.count) - 1;
    return ranks_greatest(from->type) - min_of(greatest, ranks_greatest(from->type));
}

static void draw_line(const draw *from, op_list *list, uint64_t first, uint64_t count)
{
    *list = uniform_list(op_at(list, 0), count);
    list->keys = allocate(count, gpc_key_bytes(from->type));
    for (uint64_t i = 0; i < count; i++)
        set_word(list->keys, gpc_key_bytes(from->type), i,
                 reference_key(from->type, rank_in_line(from, first + i)));
}

/* The keys that follow the greatest of the whole team. */
static void draw_append(const draw *from, op_list *list)
{
    const uint64_t greatest = team_max(rank_in_line(from, from->loaded.count) - 1);
    draw after = {.type = from->type, .loaded = {(uint64_t[]){greatest}, 1}};
    const uint64_t count = min_of(list->count, room_above(&after));
    after.loaded = (rank_array){allocate(count, sizeof(uint64_t)), count};
    for (uint64_t i = 0; i < count; i++)
        after.loaded.items[i] = greatest + 1 + i;
    ranks_make_own(from->type, from->loaded, after.loaded);
    draw_line(&after, list, 0, count);
    free(after.loaded.items);
}

/* Each round asks for the least key by a scan of one pair, from where the loaded keys began. */
static void draw_window(const draw *from, op_list *lists, size_t count)
{
    const uint64_t batch = lists[0].count;
    uint64_t moved = 0;
    for (op_list *round = lists; round < lists + count; round += WINDOW_LISTS) {
        const uint64_t step = min_of(batch, room_above(from) - moved);
        draw_line(from, &round[0], from->loaded.count + moved, step);
        draw_line(from, &round[1], moved, step);
        draw_line(from, &round[2], 0, 1);
        round[1].by_range = true;
        round[2].scan_offsets = allocate(2, sizeof(uint64_t));
        round[2].scan_offsets[1] = round[2].scan_room = 1;
        moved += step;
    }
}

/* Fills the lists of churn, and that of the finds after it. */
static void draw_churn(draw *from, op_list *lists, uint64_t rounds)
{
    uint64_t part_keys = from->loaded.count / QUARTERS;
    from->fresh =
        ranks_draw_new(from->device, from->type, from->loaded, QUARTERS * part_keys, from->seed);
    for (unsigned i = 0; i < CHURN_LISTS; i++) {
        lists[i] = uniform_list(op_at(&lists[i], 0), part_keys);
        from->first_part = i / 2 + (lists[i].adds ? QUARTERS : 0);
        draw_list(from, &lists[i], pick_from_ring);
    }
    from->first_part = rounds % RING_PARTS;
    draw_list(from, &lists[CHURN_LISTS], pick_from_ring);
}

/* A phase's operands depend on its name, not on which others run. */
static uint64_t phase_seed(uint64_t seed, const char *name)
{
    for (seed = scramble(seed); *name; name++)
        seed = scramble(seed + (unsigned char)*name);
    return seed;
}

void bare_fill(workload *work, input_data *input, const workload_options *options,
               gpc_device *device)
{
    work->lists[0].keys = input->keys;
    input->keys = NULL;
    draw from = {device, work->type, .loaded = {0}};
    if (work->phase_count > 1) {
        from.loaded = ranks_of_keys(device, work->type, work->lists[0].keys, input->count);
        ranks_make_distinct(device, &from.loaded);
    }
    for (const phase *part = work->phases; part < work->phases + work->phase_count; part++) {
        op_list *list = &work->lists[part->first_list];
        if (!part->from_loaded)
            continue;
        from.seed = phase_seed(options->seed, part->name);
        if (part->name == bare_phase_names[BARE_WINDOW]) {
            draw_window(&from, list, part->list_count);
        } else if (part->list_count == CHURN_LISTS) {
            draw_churn(&from, list, options->rounds);
        } else if (part->name == bare_phase_names[BARE_APPEND]) {
            draw_append(&from, list);
            list->usual_batch = APPEND_BATCH;
        } else {
            uint64_t absent = part->name == bare_phase_names[BARE_MISS]
                                  ? min_of(list->count, ranks_room(work->type, from.loaded))
                                  : list->adds;
            from.fresh = ranks_draw_new(device, work->type, from.loaded, absent, from.seed);
            draw_list(&from, list, count_bits(list->kinds) > 1 ? pick_mixed : pick_uniform);
        }
        free(from.fresh.items);
        from.fresh = (rank_array){0};
    }
    free(from.loaded.items);

    uint64_t serial = 0;
    for (op_list *list = work->lists; list < work->lists + work->list_count; list++) {
        if (list->adds)
            op_list_make_values(list, device, work->width, serial);
        serial += list->count;
        op_list_cut(list, options->batch ? options->batch : list->usual_batch);
    }
}
