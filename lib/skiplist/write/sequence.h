/* The sequence of a write: which steps a batch takes, and when segments are rebuilt.
 * docs/protocol.md has the story. The host runs it as a series of launches (host.c), and a fused
 * kernel within one (fused.cuh). Each includes it with these defined:
 *     PART(name), CALL(name)        the head of a function, up to its parameters; its name
 *     STEP(name, argument, count)   a step on the writer's map
 *     PASS(kind, count)             a pass over the writer's batch
 *     COUNTED(steps)                runs them, and brings their counters to writer->seen
 *     BY_ONE_BLOCK_IF(few, steps)   runs them, in a fused kernel perhaps without its other blocks
 *     FILL(array, byte, count)      its elements, whose bytes are all alike
 *     SUM(totals, count)            as gpci_sum_totals
 *     SORT_DRAINED(count)           those pairs, in place
 *     SORT_BATCH()                  makes the batch's sorted items of its operations
 *     BUILD_INDEX()                 the directory's
 *     RUN_LOCKFREE()                sends the whole batch through the concurrent protocol
 *     REPORT_STATE()                lets a host that waits for it go on, as it will not change
 * Only COUNTED and SORT_BATCH end in a barrier. Each function here does, or changes nothing. */

#ifndef ALONE
#define SEEN(counter) (writer->seen.of[GPCI_SL_##counter])

#define ALONE(step)  \
    do {             \
        step;        \
        GPCI_MEET(); \
    } while (0)

#define WRITING(step)                             \
    do {                                          \
        COUNTED(step);                            \
        GPCI_FOR_THE_BLOCK(count_writes(writer)); \
    } while (0)

enum {
    /* Fewer ranges than this are shared out by leaves, to make about as many items. */
    RANGE_ITEMS = 1 << 14,
    /* On an H100, one block plans the moves of so few tiles faster than all blocks meet. */
    FEW_TILES = 512,
    /* A fused kernel looks at fewer segments than this faster than it finds those of its items. */
    MANY_SEGMENTS = 1 << 16,
    /* A move takes a plan and a shift of the directory, which would be most of a small rebuild. So
     * only one in so many of those splits the segments that could still wait. */
    SPLITTING_PERIOD = 3
};

GPCI_INLINE void count_writes(gpci_sl_writer *writer)
{
    gpci_sl_state *state = &writer->state;
    state->size += SEEN(ADDED) - SEEN(REMOVED) - SEEN(EMPTIED);
    state->greatest_size = gpci_max(state->greatest_size, state->size);
    state->emptied += SEEN(EMPTIED);
    state->has_erased |= SEEN(REMOVED) + SEEN(EMPTIED) > 0;
}

/* After a rebuild or a clear that leaves so many pairs. */
GPCI_INLINE void start_afresh(gpci_sl_state *state, uint64_t size)
{
    state->size = state->greatest_size = size;
    state->used = state->emptied = 0;
    state->has_erased = false;
}

GPCI_INLINE bool needs_rebuild(const gpci_sl_writer *writer)
{
    return writer->may_rebuild &&
           gpci_sl_is_ragged(&writer->state, writer->map.list.capacity, writer->is_lockfree);
}

GPCI_INLINE bool uses_protocol(const gpci_sl_writer *writer)
{
    return writer->is_lockfree && !writer->lack;
}

/* Whether so many of a batch's operations go straight to a rebuild. Puts do if most must be new. */
GPCI_INLINE bool skips_leaves(const gpci_sl_writer *writer, unsigned op, uint64_t count)
{
    return !writer->lack && !writer->is_lockfree &&
           (op == GPC_OP_INSERT
                ? count > gpci_sl_most_filled(writer->state.size, writer->merge_ratio)
                : op == GPC_OP_PUT && count / 2 >= writer->state.size);
}

/* Inserts that report nothing need not be told apart, so their values go through a sort. */
GPCI_INLINE bool needs_index(const gpci_sl_batch *batch)
{
    return batch->arrays.hits || batch->op != GPC_OP_INSERT;
}

GPCI_INLINE gpci_sl_items items_in(gpci_pairs pairs, uint64_t count, bool indexed)
{
    const gpci_sl_items items = {count, pairs.keys, pairs.values, indexed};
    return items;
}

/* Makes the deferred operations the ones to run next. */
GPCI_INLINE void take_deferred(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    batch->pending = batch->deferred;
    batch->deferred = writer->buffers.deferred[batch->deferred == writer->buffers.deferred[0]];
}

/* Leaves the task's results on the device. The list had the size `before`. */
GPCI_INLINE void end_task(const gpci_sl_writer *writer, uint64_t before)
{
    const gpc_skiplist_batch *arrays = &writer->batch.arrays;
    gpci_sl_control *control = writer->map.list.control;
    writer->resident->state = writer->state;
    writer->resident->turn = writer->turn;
    writer->resident->served = writer->state.refused ? 0 : arrays->count;
    control->room = (int64_t)(writer->capacity - writer->state.size);
    if (writer->state.refused)
        control->status = GPC_ERR_FULL;
    if (arrays->changed)
        *arrays->changed = gpci_sl_distance(before, writer->state.size);
}
#endif

/* Fills the slabs that the rebuild has planned, and takes up its directory. That may take the place
 * of a longer one. */
PART(publish)(gpci_sl_writer *writer, uint64_t segments, uint64_t planned, uint64_t unchanged,
              uint64_t longer)
{
    gpci_sl_list *list = &writer->map.list;
    GPCI_FOR_THE_BLOCK({
        writer->state.segments = writer->map.segments = segments;
        writer->rebuild.unchanged = unchanged;
        if (!list->is_fixed)
            gpci_reshape_index(&list->index, (uint32_t)segments - 1, 0);
    });
    /* Where a host waits, no step after a rebuild changes the state, but for an assign's. */
    if (writer->update.op != GPCI_SL_OP_ASSIGN)
        REPORT_STATE();
    STEP(build, &writer->rebuild, planned);
    ALONE(STEP(adopt_segment, &writer->rebuild, gpci_max(longer, segments) - unchanged));
    if (list->entry_count)
        STEP(place_entry, &writer->rebuild, list->entry_count + 1);
    else
        BUILD_INDEX();
    GPCI_MEET();
}

/* Spreads the merged tiles that move over new slabs. Their marks take so many words. */
PART(move_tiles)(gpci_sl_writer *writer, uint64_t words)
{
    gpci_sl_rebuild *rebuild = &writer->rebuild;
    const uint64_t segments = writer->map.segments, due = SEEN(DUE), moving = SEEN(MOVING);
    const uint64_t most = gpci_min(segments + SEEN(MORE_SLABS), writer->map.pool);
    GPCI_FOR_THE_BLOCK(rebuild->moving = moving);
    BY_ONE_BLOCK_IF(due <= FEW_TILES, {
        ALONE(SUM(rebuild->mark_counts, words));
        ALONE(STEP(line_up, rebuild, due));
        ALONE(SUM(rebuild->sums, moving));
        ALONE(STEP(count_slabs, rebuild, moving));
        SUM(rebuild->new_slabs, moving);
    });
    GPCI_MEET();
    COUNTED(STEP(list_segment, rebuild, gpci_max(most, words)));
    CALL(publish)(writer, SEEN(SEGMENTS), SEEN(PLANNED), SEEN(UNCHANGED), segments);
}

/* Adds the rebuild's items, and rewrites all that is due. Leaves the puts that it defers as the
 * counter of those. */
PART(rewrite)(gpci_sl_writer *writer)
{
    gpci_sl_rebuild *rebuild = &writer->rebuild;
    const gpci_sl_state *state = &writer->state;
    const uint64_t items = rebuild->batch.sorted.count, segments = writer->map.segments;
    const uint64_t words = gpci_divide_up(gpci_sl_places(segments, items), 64);
    const bool is_small = items < segments / 2;
    for (bool done = false; !done;) {
        GPCI_FOR_THE_BLOCK({
            rebuild->by_items = is_small && segments > GPCI_CREW_OR_HOST(MANY_SEGMENTS, 0) &&
                                !rebuild->whole && !state->has_erased && state->used == 0;
            rebuild->splits = !is_small || state->rebuilds % SPLITTING_PERIOD == 0;
            /* A segment that only joins would count as two, and so overtax the pool. */
            rebuild->halves = !rebuild->whole && !state->has_erased;
        });
        const uint64_t places = gpci_sl_places(rebuild->by_items ? items : segments, items);
        COUNTED({
            ALONE(STEP(cut, rebuild, places));
            STEP(merge, rebuild, places);
        });
        done = gpci_sl_has_slabs(&writer->map, rebuild, writer->seen.of);
        if (!done)
            ALONE(FILL(rebuild->mark_counts, 0, words + 1));
        GPCI_FOR_THE_BLOCK(rebuild->whole = !done);
    }
    const uint64_t deferred = SEEN(DEFERRED);
    GPCI_FOR_THE_BLOCK(start_afresh(&writer->state, state->size + SEEN(ADDED));
                       writer->state.rebuilds++);
    if (SEEN(MOVING) > 0)
        CALL(move_tiles)(writer, words);
    GPCI_FOR_THE_BLOCK(SEEN(DEFERRED) = deferred);
}

/* Rebuilds the segments that are due, or all, and empties the overflow pool. */
PART(rebuild_due)(gpci_sl_writer *writer)
{
    gpci_sl_items *items = &writer->rebuild.batch.sorted;
    GPCI_FOR_THE_BLOCK(*items = items_in(writer->buffers.drained, 0, false));
    if (writer->state.used > 0) {
        COUNTED(STEP(drain, &writer->rebuild, writer->state.used));
        GPCI_FOR_THE_BLOCK(items->count = SEEN(ADDED));
        ALONE(SORT_DRAINED(items->count));
    }
    CALL(rewrite)(writer);
}

/* Sorts the `count` operations that are to run, by key and then by their order in that list, unless
 * the latest sort was of so many and so of those. Its scratch lies where the overflow nodes do. */
PART(sort_batch)(gpci_sl_writer *writer, uint64_t count, bool indexed)
{
    gpci_sl_items *sorted = &writer->batch.sorted;
    if (sorted->count == count && sorted->indexed == indexed)
        return;
    if (writer->state.used > 0)
        CALL(rebuild_due)(writer);
    GPCI_FOR_THE_BLOCK(*sorted = items_in(writer->buffers.sorted, count, indexed));
    SORT_BATCH();
}

/* Runs `count` inserts and puts by a rebuild. They count as hits until it finds their keys. */
PART(merge_batch)(gpci_sl_writer *writer, uint64_t count)
{
    CALL(sort_batch)(writer, count, needs_index(&writer->batch));
    GPCI_FOR_THE_BLOCK(writer->rebuild.batch = writer->batch);
    CALL(rewrite)(writer);
    if (SEEN(DEFERRED) == 0)
        return;
    GPCI_FOR_THE_BLOCK(take_deferred(writer));
    COUNTED(PASS(GPCI_SL_APPLY_IN_PLACE, SEEN(DEFERRED)));
}

/* Runs the last of `count` puts for each key that is present, and defers that of each other key. */
PART(put_in_order)(gpci_sl_writer *writer, uint64_t count)
{
    uint8_t *hits = writer->batch.arrays.hits;
    CALL(sort_batch)(writer, count, true);
    if (hits)
        ALONE(FILL(hits, 0, writer->batch.arrays.count));
    COUNTED(STEP(put_last, &writer->batch, count));
}

/* Runs `count` operations of any kinds, of which those on one key race: all that need no slot, then
 * new keys in free slots unless they are many, and the rest by a rebuild. No wait comes between the
 * first two. */
PART(mix)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    const uint64_t most =
        gpci_min(count, gpci_sl_most_filled(writer->state.size, writer->merge_ratio));
    WRITING({
        ALONE(PASS(GPCI_SL_APPLY_IN_PLACE, count));
        GPCI_FOR_THE_BLOCK({
            take_deferred(writer);
            batch->waiting = &writer->map.counters[GPCI_SL_DEFERRED];
            /* Those have their results' zeros already. */
            batch->arrays.result_keys = batch->arrays.result_values = NULL;
        });
        PASS(GPCI_SL_FILL_SLOT, most);
    });
    count = SEEN(DEFERRED) > most ? SEEN(DEFERRED) : SEEN(UNFILLED);
    GPCI_FOR_THE_BLOCK(batch->waiting = NULL; if (SEEN(DEFERRED) <= most) take_deferred(writer));
    if (count > 0)
        CALL(merge_batch)(writer, count);
}

/* The same for inserts, puts or erases; but only the last put of a key runs. Where a step
 * defers all, they keep their order, which may spare a sort. */
PART(race)(gpci_sl_writer *writer, uint64_t count)
{
    const gpci_sl_batch *batch = &writer->batch;
    if (uses_protocol(writer)) {
        RUN_LOCKFREE();
        return;
    }
    if (batch->arrays.ops && !writer->lack) {
        CALL(mix)(writer, count);
        return;
    }
    if (batch->op != GPC_OP_INSERT || writer->lack) {
        if (batch->op == GPC_OP_PUT && batch->arrays.values && count > 1)
            CALL(put_in_order)(writer, count);
        else
            WRITING(PASS(GPCI_SL_APPLY_IN_PLACE, count));
        GPCI_FOR_THE_BLOCK(if (SEEN(DEFERRED) < count) take_deferred(writer));
        count = SEEN(DEFERRED);
    }
    if (count > 0 && !skips_leaves(writer, GPC_OP_INSERT, count)) {
        WRITING(PASS(GPCI_SL_FILL_SLOT, count));
        GPCI_FOR_THE_BLOCK(if (SEEN(UNFILLED) < count) take_deferred(writer));
        count = SEEN(UNFILLED);
    }
    if (count > 0)
        CALL(merge_batch)(writer, count);
}

/* The same for a whole batch, with the outcome of a loop if it is of one kind. A stable sort gives
 * that. It comes first where it is due anyway, and otherwise last, if the counts leave room for a
 * repeat that shows. */
PART(apply)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t before = writer->state.size;
    if (writer->lack == GPCI_SL_LACKS_SORT) {
        WRITING(STEP(run_in_turn, batch, GPCI_SL_TURN_TAKERS));
        return;
    }
    if (skips_leaves(writer, batch->op, count)) {
        CALL(sort_batch)(writer, count, needs_index(batch));
        FILL(arrays->hits, 1, arrays->hits ? count : 0);
        CALL(merge_batch)(writer, count);
        return;
    }
    /* The values of racing inserts can be put right only if it is known which of them hit. Erases
     * that are sorted already run in that order, so that each leaf is read once. */
    GPCI_FOR_THE_BLOCK({
        if (batch->op == GPC_OP_INSERT && arrays->values && !arrays->hits && !writer->lack &&
            !(writer->is_lockfree && arrays->call == GPC_SKIPLIST_LOAD))
            arrays->hits = writer->buffers.hits;
        if (batch->op == GPC_OP_ERASE && batch->sorted.count > 0)
            batch->pending = (const uint32_t *)batch->sorted.payload;
    });
    CALL(race)(writer, count);
    const uint64_t changed = gpci_sl_distance(before, writer->state.size);
    const bool puts_raced = batch->op == GPC_OP_PUT && arrays->values && uses_protocol(writer);
    if (arrays->ops || count < 2 || changed == count || !(puts_raced || (arrays->hits && changed)))
        return;
    GPCI_FOR_THE_BLOCK(batch->pending = NULL);
    CALL(sort_batch)(writer, count, true);
    ALONE(STEP(settle, batch, count));
}

/* After `count` pending adds or the like have inserted so many keys: leaves a hit with the first
 * operation on each, and gives the key that one's value. */
PART(elect)(gpci_sl_writer *writer, uint64_t count, uint64_t added)
{
    gpci_sl_batch *batch = &writer->batch;
    const uint64_t groups = gpci_divide_up(batch->arrays.count, GPCI_SL_COUNTED_HITS);
    const bool assigns = batch->op == GPCI_SL_OP_ASSIGN;
    /* The sorted keys and their values adjoin, and together have room for an address. */
    GPCI_FOR_THE_BLOCK(batch->ballots = (void **)writer->buffers.sorted.keys);
    if (assigns)
        GPCI_FOR_THE_BLOCK(batch->rows = (uint64_t *)(void *)writer->buffers.deferred[1];
                           batch->blank = writer->state.next_row; writer->state.next_row += added);
    if (!needs_rebuild(writer))
        REPORT_STATE();
    ALONE(STEP(vote, batch, count));
    ALONE(STEP(take_hit, batch, count));
    if (assigns) {
        ALONE(STEP(count_hits, batch, groups));
        ALONE(SUM(batch->rows, groups - 1));
    }
    ALONE(STEP(give_value, batch, count));
}

/* Runs adds, find-or-inserts or assigns: those whose keys are present, then inserts, and then the
 * rest. A new key starts with its vote open, or if no one asks which add came first, as nothing. */
PART(update_all)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t before = writer->state.size;
    const bool adds = batch->op == GPCI_SL_OP_ADD, elects = !adds || arrays->hits;
    GPCI_FOR_THE_BLOCK({
        batch->deferred = writer->buffers.absent;
        if (!adds && !arrays->hits && !writer->lack)
            arrays->hits = writer->buffers.hits;
    });
    COUNTED(PASS(GPCI_SL_UPDATE, count));
    count = SEEN(DEFERRED);
    if (count == 0)
        return;
    GPCI_FOR_THE_BLOCK({
        take_deferred(writer);
        writer->update = *batch;
        batch->op = GPC_OP_INSERT;
        batch->blank = elects ? UINT64_MAX : gpci_sl_nothing(batch->value_type);
        arrays->values = arrays->result_values = arrays->hits = NULL;
    });
    CALL(race)(writer, count);
    GPCI_FOR_THE_BLOCK(*batch = writer->update);
    if (elects)
        CALL(elect)(writer, count, writer->state.size - before);
    GPCI_FOR_THE_BLOCK(arrays->hits = NULL);
    if (adds)
        ALONE(PASS(GPCI_SL_UPDATE, count));
}

PART(erase_ranges)(gpci_sl_writer *writer, uint64_t count)
{
    const gpci_sl_map *map = &writer->map;
    const gpci_sl_batch *batch = &writer->batch;
    const unsigned parts = (unsigned)gpci_min(gpci_divide_up(RANGE_ITEMS, count), GPCI_SL_LEAVES);
    const gpci_sl_ranges ranges = {
        batch->arrays.keys, batch->arrays.highs, batch->format, parts, true, writer->may_rebuild};
    if (writer->may_rebuild && writer->state.used > 0)
        CALL(rebuild_due)(writer);
    ALONE(FILL(map->marks, 0, map->segments + 2));
    STEP(mark_range, &ranges, count);
    WRITING(STEP(erase_ends, &ranges, count * parts));
    ALONE(SUM(map->marks, map->segments));
    WRITING(STEP(erase_segment, &ranges, map->segments));
}

/* Leaves as the deferred counter a number that passes `room` only if the new keys do. */
PART(count_new_keys)(gpci_sl_writer *writer, uint64_t count, uint64_t room)
{
    gpci_sl_batch *batch = &writer->batch;
    COUNTED(STEP(list_absent, batch, count));
    count = SEEN(DEFERRED);
    if (count <= room || batch->sorted.count > 0)
        return;
    GPCI_FOR_THE_BLOCK(take_deferred(writer));
    CALL(put_in_order)(writer, count); /* which stores nothing, since all its keys are absent */
    GPCI_FOR_THE_BLOCK(batch->pending = NULL; batch->sorted.count = 0);
}

PART(write_batch)(gpci_sl_writer *writer)
{
    const gpci_sl_batch *batch = &writer->batch;
    const uint64_t count = batch->arrays.count;
    const uint64_t rows = gpci_sl_row_limit(batch->value_type) - writer->state.next_row;
    const uint64_t room = gpci_min(writer->capacity - writer->state.size,
                                   batch->op == GPCI_SL_OP_ASSIGN ? rows : UINT64_MAX);
    if (count > room && batch->op != GPC_OP_ERASE) {
        CALL(count_new_keys)(writer, count, room);
        if (SEEN(DEFERRED) > room) {
            GPCI_FOR_THE_BLOCK(writer->state.refused = true);
            ALONE(STEP(refuse, batch, count));
            return;
        }
    }
    if (count == 0)
        GPCI_MEET();
    else if (batch->arrays.call == GPC_SKIPLIST_ERASE_RANGE)
        CALL(erase_ranges)(writer, count);
    else if (batch->op > UINT8_MAX)
        CALL(update_all)(writer, count);
    else
        CALL(apply)(writer, count);
}

PART(clear)(gpci_sl_writer *writer)
{
    gpci_sl_map *map = &writer->map;
    const gpci_sl_slabs slabs = {map->list.slabs, NULL, NULL};
    COUNTED(STEP(free_slab, &slabs, map->segments));
    GPCI_FOR_THE_BLOCK(map->pool -= map->shared; map->shared = 0; start_afresh(&writer->state, 0));
    ALONE(STEP(start_directory, &writer->rebuild, 1));
    CALL(publish)(writer, 1, 1, 1, map->list.is_fixed ? map->pool : 0);
}

/* Brings the counts up to date after a view. */
PART(recount_all)(gpci_sl_writer *writer)
{
    const gpci_sl_map *map = &writer->map;
    const gpci_sl_slabs slabs = {map->list.slabs, NULL, NULL};
    GPCI_FOR_THE_BLOCK(writer->state.size = writer->state.emptied = 0);
    ALONE(FILL(map->counts, 0, map->segments));
    WRITING(STEP(recount, &slabs,
                 gpci_divide_up(map->segments * GPCI_SL_LEAVES + map->list.capacity,
                                GPCI_SL_COUNTED_NODES)));
    GPCI_FOR_THE_BLOCK(writer->state.used = SEEN(NODES_USED); writer->state.has_erased = true);
}

/* Each task has a barrier, so all blocks have read the state before it is written. */
PART(run_task)(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    GPCI_FOR_THE_BLOCK({
        if (writer->resident && writer->map.list.is_fixed)
            writer->state = writer->resident->state;
        if (writer->resident)
            writer->turn = writer->resident->turn;
        writer->state.refused = false;
        writer->map.segments = writer->state.segments;
        batch->arrays.count = gpci_live_count(batch->arrays.count, batch->arrays.live_count);
        batch->sorted.count = gpci_min(batch->sorted.count, batch->arrays.count);
    });
    const uint64_t before = writer->state.size;
    if (writer->task == GPCI_SL_CLEAR)
        CALL(clear)(writer);
    else if (writer->task == GPCI_SL_RECOUNT)
        CALL(recount_all)(writer);
    else if (writer->task == GPCI_SL_WRITE_BATCH)
        CALL(write_batch)(writer);
    if (writer->task >= GPCI_SL_REBUILD_DUE || needs_rebuild(writer))
        CALL(rebuild_due)(writer);
    if (writer->resident && GPCI_BLOCK == 0 && GPCI_MEMBER == 0) /* NOLINT(misc-redundant-*) */
        end_task(writer, before);
}
