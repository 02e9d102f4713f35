/* The sequence of a write: which steps a batch takes, and when segments are repaired.
 * docs/protocol.md has the story. The host runs it as a series of launches (host.c), and a crew
 * within one (crew.cuh). Each includes it with these defined:
 *     PART(name), CALL(name)        the head of a function, up to its parameters; its name
 *     STEP(name, argument, count)   a step on the writer's map
 *     COUNTED(steps)                runs them, and brings their tally to writer->seen
 *     BY_ONE_BLOCK_IF(few, steps)   runs them, in a crew perhaps without its other blocks
 *     COUNT_NODES()                 after COUNTED, sets the overflow nodes in use
 *     FILL(array, byte, count)      its elements, whose bytes are all alike
 *     SUM(numbers, count)           as in gpci_sl_backend
 *     SORT(pairs, bytes, count)     stable, in place, with values of so many bytes
 *     SORT_BATCH()                  makes the batch's sorted items of its operations
 *     BUILD_INDEX()                 the directory's
 *     RUN_LOCKFREE()                sends the whole batch through the concurrent protocol
 *     MERGE_RATIO                   as in gpci_sl_backend
 * Only COUNTED and SORT_BATCH end in a barrier. Each function here does, or changes nothing. */

#ifndef ALONE
#define ALONE(step)  \
    do {             \
        step;        \
        GPCI_MEET(); \
    } while (0)

#define WRITING(step)                                                           \
    do {                                                                        \
        COUNTED(step);                                                          \
        GPCI_FOR_THE_BLOCK(gpci_sl_count_writes(&writer->state, writer->seen)); \
    } while (0)
#endif

/* Fills the slabs that the repair has ordered, and takes up its directory. */
PART(publish)(gpci_sl_writer *writer, uint64_t segments, uint64_t ordered, uint64_t places)
{
    const gpci_sl_list *list = &writer->map.list;
    GPCI_FOR_THE_BLOCK(gpci_sl_set_segments(writer, segments));
    STEP(build, &writer->repair, ordered);
    ALONE(STEP(adopt_segment, &writer->repair,
               gpci_max(places, segments) - writer->repair.unchanged));
    if (list->entry_count)
        STEP(place_entry, &writer->model, list->entry_count + 1);
    else
        BUILD_INDEX();
    GPCI_MEET();
}

/* Spreads the merged pieces that move over new slabs. */
PART(move_pieces)(gpci_sl_writer *writer)
{
    gpci_sl_repair *repair = &writer->repair;
    const uint64_t segments = writer->map.segments;
    const uint64_t due = writer->seen[GPCI_SL_DUE], moving = writer->seen[GPCI_SL_MOVING];
    const uint64_t words = gpci_sl_mark_words(gpci_sl_places(segments, repair->batch.sorted.count));
    const uint64_t most = gpci_min(segments + writer->seen[GPCI_SL_MORE_SLABS], writer->map.pool);
    GPCI_FOR_THE_BLOCK(repair->moving = moving);
    BY_ONE_BLOCK_IF(due <= GPCI_SL_FEW_PIECES, {
        ALONE(SUM(repair->mark_counts, words));
        ALONE(STEP(line_up, repair, due));
        ALONE(SUM(repair->sums, moving + 1));
        ALONE(STEP(count_slabs, repair, moving));
        SUM(repair->new_slabs, moving + 1);
    });
    GPCI_MEET();
    COUNTED(STEP(list_segment, repair, gpci_max(most, words)));
    GPCI_FOR_THE_BLOCK(repair->unchanged = writer->seen[GPCI_SL_UNCHANGED]);
    CALL(publish)(writer, writer->seen[GPCI_SL_SEGMENTS], writer->seen[GPCI_SL_ORDERED], segments);
}

/* Adds the repair's items, and rewrites all that is due. Leaves the puts that it defers as the
 * tally. */
PART(rewrite)(gpci_sl_writer *writer)
{
    gpci_sl_repair *repair = &writer->repair;
    const uint64_t places = gpci_sl_places(writer->map.segments, repair->batch.sorted.count);
    for (bool done = false; !done;) {
        COUNTED({
            ALONE(STEP(cut, repair, places));
            STEP(merge, repair, places);
        });
        done = gpci_sl_has_slabs(&writer->map, repair, writer->seen);
        if (!done)
            ALONE(FILL(repair->mark_counts, 0, gpci_sl_mark_words(places)));
        GPCI_FOR_THE_BLOCK(repair->whole = !done);
    }
    const uint64_t size = writer->state.size + writer->seen[GPCI_SL_ADDED];
    const uint64_t deferred = writer->seen[GPCI_SL_DEFERRED];
    if (writer->seen[GPCI_SL_MOVING] > 0)
        CALL(move_pieces)(writer);
    GPCI_FOR_THE_BLOCK(gpci_sl_start_afresh(&writer->state, size); writer->state.repairs++;
                       writer->seen[GPCI_SL_DEFERRED] = deferred);
}

/* Repairs the segments that are due, or all, and empties the overflow pool. */
PART(repair)(gpci_sl_writer *writer)
{
    gpci_sl_items *items = &writer->repair.batch.sorted;
    GPCI_FOR_THE_BLOCK(*items = gpci_sl_items_in(writer->buffers.drained, 0, false));
    if (writer->state.used > 0) {
        COUNTED(STEP(drain, &writer->repair, writer->state.used));
        GPCI_FOR_THE_BLOCK(items->count = writer->seen[GPCI_SL_ADDED]);
        ALONE(SORT(writer->buffers.drained, writer->width, items->count));
    }
    CALL(rewrite)(writer);
}

/* A sort's scratch and a repair's pairs lie where the overflow nodes do. */
PART(empty_overflow)(gpci_sl_writer *writer)
{
    if (writer->state.used > 0)
        CALL(repair)(writer);
}

/* Sorts the `count` operations that are to run, by key and then by their order in that list. */
PART(sort_batch)(gpci_sl_writer *writer, uint64_t count, bool indexed)
{
    if (gpci_sl_is_sorted(&writer->batch, count, indexed))
        return;
    if (count > GPCI_SL_FEW_ITEMS)
        CALL(empty_overflow)(writer);
    GPCI_FOR_THE_BLOCK(writer->batch.sorted =
                           gpci_sl_items_in(writer->buffers.sorted, count, indexed));
    SORT_BATCH();
}

/* Where all of `count` were deferred, they keep their order, which may spare a sort. */
PART(take_deferred)(gpci_sl_writer *writer, uint64_t count)
{
    if (writer->seen[GPCI_SL_DEFERRED] < count)
        GPCI_FOR_THE_BLOCK(gpci_sl_take_deferred(writer));
}

PART(apply_present)(gpci_sl_writer *writer, uint64_t count)
{
    gpc_skiplist_batch *arrays = &writer->batch.arrays;
    WRITING(STEP(apply_in_place, &writer->batch, count));
    /* The writes that are left have their results' zeros already. */
    GPCI_FOR_THE_BLOCK(arrays->result_keys = arrays->result_values = NULL);
}

/* Runs `count` inserts and puts by a repair. They count as hits until it finds their keys. */
PART(merge_batch)(gpci_sl_writer *writer, uint64_t count)
{
    CALL(empty_overflow)(writer);
    CALL(sort_batch)(writer, count, gpci_sl_needs_index(&writer->batch));
    GPCI_FOR_THE_BLOCK(writer->repair.batch = writer->batch);
    CALL(rewrite)(writer);
    if (writer->seen[GPCI_SL_DEFERRED] == 0)
        return;
    GPCI_FOR_THE_BLOCK(gpci_sl_take_deferred(writer));
    CALL(apply_present)(writer, writer->seen[GPCI_SL_DEFERRED]);
}

/* Runs `count` inserts and puts of keys that are likely absent: in free slots, unless they are
 * many, and the rest by a repair. */
PART(add_keys)(gpci_sl_writer *writer, uint64_t count)
{
    if (count > 0 && !gpci_sl_is_worth_a_merge(count, writer->state.size, MERGE_RATIO)) {
        WRITING(STEP(fill, &writer->batch, count));
        CALL(take_deferred)(writer, count);
        count = writer->seen[GPCI_SL_DEFERRED];
    }
    if (count > 0)
        CALL(merge_batch)(writer, count);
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

/* Runs `count` operations that gpc_op names, of which equal ones but puts race. */
PART(race)(gpci_sl_writer *writer, uint64_t count)
{
    const gpci_sl_batch *batch = &writer->batch;
    if (gpci_sl_uses_protocol(writer)) {
        RUN_LOCKFREE();
        return;
    }
    if (batch->op != GPC_OP_INSERT || writer->only_in_place) {
        if (batch->op == GPC_OP_PUT && batch->arrays.values && count > 1)
            CALL(put_in_order)(writer, count);
        else
            CALL(apply_present)(writer, count);
        CALL(take_deferred)(writer, count);
        count = writer->seen[GPCI_SL_DEFERRED];
    }
    CALL(add_keys)(writer, count);
}

/* The same for a whole batch, with the outcome of a loop if it is of one kind. A stable sort gives
 * that. It comes first where it is due anyway, and otherwise last, if the counts leave room for a
 * repeat that shows. */
PART(apply)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    const gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t before = writer->state.size;
    if (gpci_sl_skips_leaves(writer, count, MERGE_RATIO)) {
        FILL(arrays->hits, 1, arrays->hits ? count : 0);
        CALL(merge_batch)(writer, count);
        return;
    }
    GPCI_FOR_THE_BLOCK(gpci_sl_ready_race(writer));
    CALL(race)(writer, count);
    if (!gpci_sl_must_settle(writer, count, gpci_sl_distance(before, writer->state.size)))
        return;
    GPCI_FOR_THE_BLOCK(batch->pending = NULL);
    CALL(sort_batch)(writer, count, true);
    ALONE(STEP(settle, batch, count));
}

/* Inserts the keys of `count` pending adds or the like, and leaves a hit with the first of each. */
PART(insert_absent)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    const uint64_t before = writer->state.size;
    const uint64_t groups = gpci_divide_up(batch->arrays.count, GPCI_SL_GROUP);
    const bool assigns = batch->op == GPCI_SL_OP_ASSIGN;
    GPCI_FOR_THE_BLOCK(gpci_sl_make_inserts(batch); batch->arrays.hits = NULL);
    CALL(race)(writer, count);
    GPCI_FOR_THE_BLOCK(*batch = writer->update; gpci_sl_make_inserts(batch));
    const uint64_t added = writer->state.size - before;
    const bool votes = added < count && batch->arrays.hits;
    if (votes && !assigns)
        ALONE(STEP(open_vote, batch, count));
    if (votes) {
        ALONE(STEP(vote, batch, count));
        ALONE(STEP(take_hit, batch, count));
    }
    if (assigns) {
        GPCI_FOR_THE_BLOCK(batch->rows = (uint64_t *)writer->buffers.sorted.keys;
                           batch->blank = writer->state.next_row; writer->state.next_row += added);
        ALONE(STEP(count_hits, batch, groups));
        ALONE(SUM(batch->rows, groups));
    }
    if (votes || assigns)
        ALONE(STEP(give_value, batch, count));
}

/* Runs adds, find-or-inserts or assigns: those whose keys are present, then inserts, and then the
 * rest. */
PART(update_all)(gpci_sl_writer *writer, uint64_t count)
{
    gpci_sl_batch *batch = &writer->batch;
    const gpci_sl_buffers *buffers = &writer->buffers;
    const bool needs_hits = batch->op != GPCI_SL_OP_ADD && !writer->only_in_place;
    GPCI_FOR_THE_BLOCK(batch->deferred = buffers->absent;
                       if (needs_hits && !batch->arrays.hits) batch->arrays.hits = buffers->hits);
    COUNTED(STEP(update, batch, count));
    count = writer->seen[GPCI_SL_DEFERRED];
    if (count == 0)
        return;
    GPCI_FOR_THE_BLOCK(batch->pending = buffers->absent; writer->update = *batch;
                       batch->deferred = buffers->deferred[0]);
    CALL(insert_absent)(writer, count);
    GPCI_FOR_THE_BLOCK(*batch = writer->update; batch->arrays.hits = NULL);
    ALONE(STEP(update, batch, count));
}

PART(erase_ranges)(gpci_sl_writer *writer, uint64_t count)
{
    const gpci_sl_map *map = &writer->map;
    const gpci_sl_batch *batch = &writer->batch;
    const gpci_sl_ranges ranges = {
        batch->arrays.keys, batch->arrays.highs, batch->format, gpci_sl_range_parts(count), true,
        writer->may_repair};
    if (writer->may_repair)
        CALL(empty_overflow)(writer);
    ALONE(FILL(map->marks, 0, map->segments + 1));
    STEP(mark_range, &ranges, count);
    WRITING(STEP(erase_ends, &ranges, count * ranges.parts));
    ALONE(SUM(map->marks, map->segments + 1));
    WRITING(STEP(erase_segment, &ranges, map->segments));
}

/* Leaves as the tally's deferred a number that passes `room` only if the new keys do. */
PART(count_new_keys)(gpci_sl_writer *writer, uint64_t count, uint64_t room)
{
    gpci_sl_batch *batch = &writer->batch;
    COUNTED(STEP(list_absent, batch, count));
    count = writer->seen[GPCI_SL_DEFERRED];
    if (count <= room || batch->sorted.count > 0)
        return;
    GPCI_FOR_THE_BLOCK(gpci_sl_take_deferred(writer));
    CALL(put_in_order)(writer, count); /* which stores nothing, since all its keys are absent */
    GPCI_FOR_THE_BLOCK(batch->pending = NULL; batch->sorted.count = 0);
}

PART(write_batch)(gpci_sl_writer *writer)
{
    const gpci_sl_batch *batch = &writer->batch;
    const uint64_t room = gpci_sl_room_for_keys(writer);
    const uint64_t count = batch->arrays.count;
    if (count > room && batch->op != GPC_OP_ERASE) {
        CALL(count_new_keys)(writer, count, room);
        if (writer->seen[GPCI_SL_DEFERRED] > room) {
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
    const gpci_sl_slabs slabs = {map->list.slabs, NULL};
    if (map->shared > 0)
        COUNTED(STEP(free_slab, &slabs, map->segments));
    else
        ALONE(STEP(free_slab, &slabs, map->segments));
    GPCI_FOR_THE_BLOCK(map->pool -= map->shared; map->shared = 0;
                       gpci_sl_start_afresh(&writer->state, 0));
    ALONE(STEP(start_directory, &writer->repair, 1));
    CALL(publish)(writer, 1, 1, map->list.is_fixed ? map->pool : 0);
}

/* Brings the counts up to date after a view. */
PART(recount_all)(gpci_sl_writer *writer)
{
    const gpci_sl_map *map = &writer->map;
    const gpci_sl_slabs slabs = {map->list.slabs, NULL};
    GPCI_FOR_THE_BLOCK(writer->state.size = writer->state.emptied = 0);
    ALONE(FILL(map->census, 0, map->segments));
    COUNT_NODES();
    WRITING(STEP(recount, &slabs,
                 map->segments * GPCI_SL_RECOUNTS +
                     gpci_divide_up(map->list.capacity, GPCI_SL_RECOUNT_NODES)));
}

/* Each task has a barrier, so all of a crew have read the state before it is written. */
PART(run_task)(gpci_sl_writer *writer)
{
    GPCI_FOR_THE_BLOCK(gpci_sl_start_task(writer));
    const uint64_t before = writer->state.size;
    if (writer->task == GPCI_SL_CLEAR)
        CALL(clear)(writer);
    else if (writer->task == GPCI_SL_RECOUNT)
        CALL(recount_all)(writer);
    else if (writer->task == GPCI_SL_WRITE_BATCH)
        CALL(write_batch)(writer);
    else if (writer->task == GPCI_SL_EMPTY_OVERFLOW)
        ALONE(CALL(empty_overflow)(writer));
    if (writer->task >= GPCI_SL_REPAIR || gpci_sl_needs_repair(writer))
        CALL(repair)(writer);
    if (writer->resident && GPCI_BLOCK == 0 && GPCI_MEMBER == 0) /* NOLINT(misc-redundant-*) */
        gpci_sl_end_task(writer, before);
}
