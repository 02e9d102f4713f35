/* The policy of small writes, and of all to a list with a capacity, which a crew runs; write.c and
 * repair.c tell the story for the host. Included once for each width, by a back end that defines:
 *     ERRAND(name)               the head of a function, up to its parameters
 *     STEP(name, count)          a step of the errand's job
 *     FOR_EACH(item, count)      the head of a loop that the crew shares
 *     SUM(numbers, count)        as in gpci_sl_backend
 *     SORT(pairs, widths, count) stable, in place
 * None ends in a barrier. Each function here does, or leaves the job and the list as they were. */

#if GPCI_WIDTH == 32
#define ALONE(step)  \
    do {             \
        step;        \
        GPCI_MEET(); \
    } while (0)

/* Runs a step, and brings its tally to errand->seen. */
#define COUNTED(name, count)                            \
    do {                                                \
        const uint64_t count_ = (count);                \
        GPCI_FOR_THE_BLOCK(gpci_sl_next_tally(errand)); \
        ALONE(STEP(name, count_));                      \
        GPCI_FOR_THE_BLOCK(gpci_sl_read_tally(errand)); \
    } while (0)

#define WRITING(name, count)                                                   \
    do {                                                                       \
        COUNTED(name, count);                                                  \
        GPCI_FOR_THE_BLOCK(gpci_sl_book_writes(&errand->books, errand->seen)); \
    } while (0)

GPCI_INLINE void gpci_sl_next_tally(gpci_sl_errand *errand)
{
    gpci_sl_state *state = errand->state;
    const uint32_t turn = (errand->turn + 1) % GPCI_SL_TALLIES;
    errand->turn = turn;
    errand->job.tally = state->tallies[turn];
    for (unsigned kind = 0; GPCI_BLOCK == 0 && kind <= GPCI_SL_DEFERRED; kind++)
        state->tallies[(turn + 1) % GPCI_SL_TALLIES][kind] = 0;
}

GPCI_INLINE void gpci_sl_read_tally(gpci_sl_errand *errand)
{
    uint64_t counts[GPCI_SL_DEFERRED + 1];
    for (unsigned kind = 0; kind <= GPCI_SL_DEFERRED; kind++)
        counts[kind] = errand->job.tally[kind];
    for (unsigned kind = 0; kind <= GPCI_SL_DEFERRED; kind++)
        errand->seen[kind] = counts[kind];
}

/* The next step must not take or reset nodes, since other blocks may not have looked yet. */
GPCI_INLINE void gpci_sl_count_nodes(gpci_sl_errand *errand)
{
    errand->books.used = gpci_min(errand->job.list.control->used, errand->job.list.capacity);
}

GPCI_INLINE void gpci_sl_set_items(gpci_sl_errand *errand, gpci_pairs pairs, uint64_t count,
                                   bool indexed)
{
    const gpci_sl_items items = {count, pairs.keys, pairs.values, indexed};
    errand->job.repair.items = items;
    errand->job.repair.piece_count = errand->job.segments + count / GPCI_SL_PIECE;
}
#endif

/* Takes up the directory that the job has written, and fills the slabs that it has ordered. */
ERRAND(finish)(gpci_sl_errand *errand, gpci_sl_agenda agenda, uint64_t places)
{
    gpci_sl_list *list = &errand->job.list;
    const uint64_t ordered = agenda.segments - (agenda.sum >> GPCI_SL_KEPT_SHIFT);
    GPCI_FOR_THE_BLOCK(gpci_sl_book_repair(&errand->books, &agenda);
                       errand->job.segments = agenda.segments; if (!list->is_fixed)
                           gpci_reshape_index(&list->index, (uint32_t)agenda.segments - 1, 0));
    STEP(adopt_segment, gpci_max(places, agenda.segments));
    ALONE(STEP(build, ordered));
    STEP(copy_new_root, ordered);
    if (list->entry_count)
        STEP(place_entry, list->entry_count + 1);
    FOR_EACH(item, list->entry_count ? 0 : gpci_index_items(&list->index))
    gpci_build_index(&list->index, item);
    GPCI_MEET();
}

/* Adds the job's items, and repairs what is due. It leaves the puts that it defers as the tally. */
ERRAND(merge_in)(gpci_sl_errand *errand)
{
    const gpci_sl_repair *repair = &errand->job.repair;
    const uint64_t pieces = repair->piece_count;
    ALONE(STEP(cut, pieces));
    ALONE(STEP(choose, pieces));
    ALONE(STEP(merge, pieces));
    ALONE(SUM(repair->sums, pieces + 1));
    ALONE(STEP(count_slabs, pieces));
    GPCI_FOR_THE_BLOCK(errand->job.repair.skipped = repair->agenda->unchanged);
    ALONE(SUM(repair->places, pieces + 1));
    ALONE(STEP(list_segment, repair->places[pieces]));
    const gpci_sl_agenda agenda = *repair->agenda;
    GPCI_W(finish)(errand, agenda, errand->job.segments);
    GPCI_FOR_THE_BLOCK(errand->books.repairs++; errand->seen[GPCI_SL_DEFERRED] = agenda.deferred);
}

ERRAND(repair)(gpci_sl_errand *errand)
{
    const gpci_widths widths = {GPCI_WIDTH / 8, GPCI_WIDTH / 8};
    GPCI_FOR_THE_BLOCK(gpci_sl_set_items(errand, errand->drained, 0, false));
    if (errand->books.used > 0) {
        COUNTED(drain, errand->books.used);
        ALONE(SORT(errand->drained, widths, errand->seen[GPCI_SL_ADDED]));
        GPCI_FOR_THE_BLOCK(
            gpci_sl_set_items(errand, errand->drained, errand->seen[GPCI_SL_ADDED], false));
    }
    GPCI_W(merge_in)(errand);
}

/* A sort's spare arrays and a repair's pairs lie where the overflow nodes do. */
ERRAND(empty_overflow)(gpci_sl_errand *errand)
{
    if (errand->books.used > 0)
        GPCI_W(repair)(errand);
}

ERRAND(apply_all_in_place)(gpci_sl_errand *errand, uint64_t count)
{
    WRITING(apply_in_place, count);
    GPCI_FOR_THE_BLOCK(gpci_sl_take_deferred(&errand->job.batch, errand->deferred));
}

/* Where all of `count` were deferred, they keep their order, which may spare a sort. */
ERRAND(take_deferred)(gpci_sl_errand *errand, uint64_t count)
{
    GPCI_FOR_THE_BLOCK(if (errand->seen[GPCI_SL_DEFERRED] < count)
                           gpci_sl_take_deferred(&errand->job.batch, errand->deferred));
}

/* Runs `count` inserts and puts, of keys that are likely absent, or else a load. */
ERRAND(add_keys)(gpci_sl_errand *errand, uint64_t count)
{
    const bool indexed = errand->job.batch.arrays.call != GPC_SKIPLIST_LOAD;
    const gpci_widths widths = {GPCI_WIDTH / 8, indexed ? 4U : GPCI_WIDTH / 8};
    const uint64_t most_splitting = gpci_sl_most_splitting(count);
    const bool tries_leaves = indexed && count * MERGE_RATIO < errand->books.size;
    if (tries_leaves && count > GPCI_SL_ALWAYS_SPLITTING) {
        WRITING(fill, count);
        GPCI_W(take_deferred)(errand, count);
        count = errand->seen[GPCI_SL_DEFERRED];
    }
    if (tries_leaves && count > 0 && count <= most_splitting) {
        WRITING(apply_lockfree, count);
        GPCI_FOR_THE_BLOCK(gpci_sl_count_nodes(errand));
        GPCI_W(take_deferred)(errand, count);
        count = errand->seen[GPCI_SL_DEFERRED];
    }
    if (count == 0)
        return;
    GPCI_W(empty_overflow)(errand);
    GPCI_FOR_THE_BLOCK(gpci_sl_set_items(errand, errand->sorted, count, indexed));
    STEP(gather, count);
    COUNTED(count_descent, count);
    if (errand->seen[GPCI_SL_ADDED])
        ALONE(SORT(errand->sorted, widths, count));
    GPCI_W(merge_in)(errand);
    GPCI_FOR_THE_BLOCK(gpci_sl_take_deferred(&errand->job.batch, errand->deferred));
    if (errand->seen[GPCI_SL_DEFERRED] > 0)
        GPCI_W(apply_all_in_place)(errand, errand->seen[GPCI_SL_DEFERRED]);
}

/* Runs adds or find-or-inserts: those whose keys are present, then inserts, and then the rest. */
ERRAND(update_all)(gpci_sl_errand *errand, uint64_t count)
{
    gpci_sl_batch *batch = &errand->job.batch;
    GPCI_FOR_THE_BLOCK(batch->deferred = errand->absent);
    COUNTED(update, count);
    count = errand->seen[GPCI_SL_DEFERRED];
    if (count == 0)
        return;
    GPCI_FOR_THE_BLOCK(batch->pending = errand->absent; errand->update = *batch;
                       batch->deferred = errand->deferred[0]; gpci_sl_make_inserts(batch));
    GPCI_W(add_keys)(errand, count);
    GPCI_FOR_THE_BLOCK(*batch = errand->update; batch->arrays.hits = NULL);
    COUNTED(update, count);
}

ERRAND(erase_ranges)(gpci_sl_errand *errand, uint64_t count)
{
    gpci_sl_job *job = &errand->job;
    GPCI_W(empty_overflow)(errand);
    GPCI_FOR_THE_BLOCK(job->batch.scan_parts = gpci_sl_range_parts(count);
                       job->marking.inner = job->marking.drops = true);
    FOR_EACH(mark, job->segments + 1)
    job->marking.marks[mark] = 0;
    GPCI_MEET();
    STEP(mark_range, count);
    WRITING(erase_ends, count * job->batch.scan_parts);
    ALONE(SUM(job->marking.marks, job->segments + 1));
    WRITING(erase_segment, job->segments);
}

/* Leaves as the tally's added a number that passes `room` only if the new keys do. */
ERRAND(count_new_keys)(gpci_sl_errand *errand, uint64_t count, uint64_t room)
{
    const gpci_widths keys_alone = {GPCI_WIDTH / 8, 0};
    GPCI_FOR_THE_BLOCK(gpci_sl_set_items(errand, errand->sorted, 0, false));
    COUNTED(list_absent, count);
    count = errand->seen[GPCI_SL_ADDED];
    if (count <= room)
        return;
    GPCI_W(empty_overflow)(errand);
    GPCI_FOR_THE_BLOCK(gpci_sl_set_items(errand, errand->sorted, 0, false));
    ALONE(SORT(errand->sorted, keys_alone, count));
    COUNTED(count_distinct, count);
}

ERRAND(write_batch)(gpci_sl_errand *errand)
{
    const gpci_sl_batch *batch = &errand->job.batch;
    const uint64_t room = errand->capacity - errand->books.size;
    uint64_t count = batch->arrays.count;
    if (count > room && batch->op != GPC_OP_ERASE) {
        GPCI_W(count_new_keys)(errand, count, room);
        if (errand->seen[GPCI_SL_ADDED] > room) {
            FOR_EACH(once, 1)
            errand->job.list.control->status = GPC_ERR_FULL;
            STEP(refuse, count);
            return;
        }
    }
    if (batch->arrays.call == GPC_SKIPLIST_ERASE_RANGE) {
        GPCI_W(erase_ranges)(errand, count);
    } else if (batch->op > UINT8_MAX) {
        GPCI_W(update_all)(errand, count);
    } else {
        if (batch->op != GPC_OP_INSERT || count == 0) {
            GPCI_W(apply_all_in_place)(errand, count);
            count = errand->seen[GPCI_SL_DEFERRED];
        }
        GPCI_W(add_keys)(errand, count);
    }
}

ERRAND(recount_all)(gpci_sl_errand *errand)
{
    GPCI_FOR_THE_BLOCK(errand->books.size = errand->books.emptied = 0; gpci_sl_count_nodes(errand));
    FOR_EACH(segment, errand->job.segments)
    errand->job.census[segment] = 0;
    GPCI_MEET();
    WRITING(recount, gpci_sl_recount_items(errand->job.segments, errand->books.used));
}

/* Each kind has a barrier, so all have read the books before they are written. */
ERRAND(do_errand)(gpci_sl_errand *errand)
{
    gpci_sl_job *job = &errand->job;
    gpc_skiplist_batch *arrays = &job->batch.arrays;
    GPCI_FOR_THE_BLOCK(if (job->list.is_fixed) errand->books = errand->state->books;
                       errand->turn = errand->state->turn;
                       arrays->count = gpci_live_count(arrays->count, arrays->live_count);
                       job->segments = errand->books.segments;
                       job->batch.deferred = errand->deferred[0];
                       job->repair.whole = errand->kind == GPCI_SL_REBUILD);
    const uint64_t before = errand->books.size;
    if (errand->kind == GPCI_SL_CLEAR) {
        const gpci_sl_agenda one_segment = {0, 0, 0, 0, 1, 0, 0};
        ALONE(STEP(free_slab, job->segments));
        ALONE(STEP(start_directory, 1));
        GPCI_W(finish)(errand, one_segment, job->pool);
    } else if (errand->kind == GPCI_SL_RECOUNT) {
        GPCI_W(recount_all)(errand);
    } else if (errand->kind == GPCI_SL_WRITE_BATCH) {
        GPCI_W(write_batch)(errand);
    }
    /* A pool that has run out counts nodes that were never written, until it is emptied. */
    if (job->repair.whole ||
        gpci_sl_needs_repair(&errand->books,
                             gpci_min(GPCI_SL_FEW_NODES, gpci_max(job->list.capacity, 1) - 1)))
        GPCI_W(repair)(errand);
    if (GPCI_BLOCK > 0 || GPCI_MEMBER > 0)
        return;
    errand->state->books = errand->books;
    errand->state->turn = errand->turn;
    job->list.control->room = (int64_t)(errand->capacity - errand->books.size);
    if (arrays->changed)
        *arrays->changed =
            gpci_max(errand->books.size, before) - gpci_min(errand->books.size, before);
}
