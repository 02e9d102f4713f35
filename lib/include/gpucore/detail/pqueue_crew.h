/* The queue's calls. A queue with a capacity keeps its stack on the device, and a crew runs each
 * call. Every block plans on its own copy, and the last to take that copy writes it back. For any
 * other queue the host runs gpci_pq_exchange, as a crew of one. Users' kernels compile this in, so
 * any change here or to the runs needs a new GPC_PQUEUE_VIEW_VERSION.
 *
 * A crew sorts many items slowly, and the library's sort needs an address that the host knows. So
 * while the host expects many loose items it has them parked, at the start of the first side. */
#ifndef GPUCORE_DETAIL_PQUEUE_CREW_H
#define GPUCORE_DETAIL_PQUEUE_CREW_H

#include <gpucore/detail/crew_sort.h>
#include <gpucore/detail/pqueue_runs.h>
#include <gpucore/pqueue_view.h>
#include <string.h>

enum {
    /* More loose items are sorted once, rather than read again for each new bound. */
    GPCI_PQ_MOST_SIFTED = 1 << 23
};

/* Views push to the inbox, which stays in one place. */
typedef struct gpci_pq_books {
    gpci_pq_stack stack;
    gpci_coding coding;
    uint64_t capacity;
    uint64_t side_length; /* at least the capacity */
    uint64_t to_sort;     /* the parked items, if the library's sort is to take them; or 0 */
    uint32_t parked;
    uint32_t lacks_room; /* the latest call did */
    gpci_pairs inbox;
    uint64_t inbox_room;
    uint64_t first_turn; /* where the attempts began, so that they end at the capacity */
    uint64_t least;      /* of the codes, if all are loose and `sifted` */
    uint32_t sifted;
    uint32_t sifts;
} gpci_pq_books;

typedef struct gpci_pq_sifting {
    uint64_t below, kept;
    uint64_t least_inverted; /* of those kept */
} gpci_pq_sifting;

/* The library's own moves. On the host they stand in for a crew's, unless they are NULL. */
typedef struct gpci_pq_mover {
    void (*perform)(gpc_pqueue *queue, const gpci_pq_move *move);
    uint64_t (*count_below)(gpc_pqueue *queue, const gpci_pq_stack *stack, uint64_t bound);
    gpc_pqueue *queue;
} gpci_pq_mover;

typedef struct gpci_pq_state {
    gpci_pq_books books;
    uint64_t attempts;
    gpci_pq_sifting siftings[2]; /* in turn; the next is zeros */
    uint32_t readers;
    gpc_status status;
    uint64_t popped;
    uint64_t roll; /* this and the next are for the library's own kernel */
    uint32_t barrier;
    gpci_pq_mover mover;
} gpci_pq_state;

/* A push and then a pop. Pointers to numbers may be NULL. */
typedef struct gpci_pq_call {
    bool clears;
    bool from_inbox;
    bool apart;    /* the outputs don't overlap the inputs */
    bool keeps;    /* a peek */
    bool discards; /* no output is wanted */
    bool bounded;
    bool in_kernel;       /* it ends in a barrier, and a pop below a bound may come in any order */
    bool parks;           /* only without a pop */
    bool resumes;         /* this is the pop of a call whose push, and the sort, came just before */
    uint64_t most_sorted; /* by that sort, if one follows */
    gpci_pairs in;
    uint64_t push_count;
    const uint64_t *live_pushes;
    gpci_pairs out; /* either array may be NULL */
    uint64_t pop_count;
    const uint64_t *live_pops;
    uint64_t bound;
    const void *live_bound; /* in its place */
    uint64_t *popped, *pushed, *refused;
} gpci_pq_call;

/* What a block knows of the call in progress. */
typedef struct gpci_pq_desk {
    gpci_pq_books books;
    gpci_pq_call call; /* with its true counts, and its bound as a code */
    gpci_pq_request request;
    gpci_pq_move move;
    uint64_t refused;
    bool writes_back;
} gpci_pq_desk;

/* Reads the numbers that are on the device. A call that lacks room becomes an empty one. */
GPCI_INLINE void gpci_pq_admit(gpci_pq_desk *desk, uint64_t attempts)
{
    gpci_pq_call *call = &desk->call;
    gpci_pq_books *books = &desk->books;
    gpci_pq_stack *stack = &books->stack;
    const uint64_t turns = gpci_min(attempts, books->inbox_room);
    desk->refused = attempts - turns;
    if (call->from_inbox) {
        call->in = gpci_pairs_from(stack->widths, books->inbox, books->inbox_room - turns);
        call->push_count = turns - books->first_turn;
    }
    if (call->live_pushes)
        call->push_count = gpci_min(call->push_count, *call->live_pushes);
    if (call->live_pops)
        call->pop_count = gpci_min(call->pop_count, *call->live_pops);
    if (call->live_bound)
        call->bound = gpci_word_at(call->live_bound, stack->widths.key, 0);
    if (call->bounded)
        call->bound = gpci_pq_bound_code(books->coding, stack->widths.key, call->bound);
    if (call->clears)
        stack->size = stack->loose = stack->depth = books->sifted = books->parked = 0;
    books->lacks_room =
        call->resumes ? books->lacks_room : call->push_count > books->capacity - stack->size;
    if (books->lacks_room)
        call->push_count = call->pop_count = 0;
    call->pop_count = gpci_min(call->pop_count, stack->size + call->push_count);
    call->parks = books->parked ? call->pop_count == 0 && !call->bounded && !call->resumes
                                : call->parks &&
                                      stack->loose + call->push_count > stack->tuning.most_inserted;
}

/* The queue's own arrays hold codes. Saying so spares the registers that a coding takes. */
GPCI_INLINE gpci_pairs gpci_pq_own(gpci_pairs pairs)
{
    const gpci_pairs plain = {pairs.keys, pairs.values, {0, 0, 0}};
    return plain;
}

GPCI_INLINE void gpci_pq_perform(gpci_widths widths, const gpci_pq_move *move)
{
    gpci_merge job = move->job;
    job.lower = gpci_pq_own(job.lower);
    job.to.kept = gpci_pq_own(job.to.kept);
    if (move->kind == GPCI_PQ_INSERT) {
        gpci_crew_merge(widths, job, false);
    } else if (move->kind == GPCI_PQ_MERGE) {
        job.upper = gpci_pq_own(job.upper);
        gpci_crew_merge(widths, job, true);
    } else if (move->kind == GPCI_PQ_COPY) {
        gpci_crew_copy(widths, job.upper, job.to.popped, job.upper_count);
    } else {
        gpci_crew_sort(widths, job.upper, job.to.popped, job.to.kept, job.upper_count);
    }
}

/* Makes the desk's move, after any earlier one has ended. Returns that there has been one. */
GPCI_OUTLINE bool gpci_pq_make_move(const gpci_pq_mover *mover, const gpci_pq_desk *desk,
                                    bool moved)
{
    if (moved)
        GPCI_MEET();
#ifndef __CUDA_ARCH__
    if (mover->perform) {
        mover->perform(mover->queue, &desk->move);
        return true;
    }
#endif
    (void)mover;
    GPCI_WITH_KEY(gpci_pq_perform, desk->books.stack.widths, &desk->move);
    return true;
}

GPCI_OUTLINE bool gpci_pq_serve(const gpci_pq_mover *mover, gpci_pq_desk *desk, bool moved)
{
    for (;; moved = gpci_pq_make_move(mover, desk, moved)) {
        GPCI_FOR_THE_BLOCK(desk->move = gpci_pq_plan(&desk->books.stack, &desk->request));
        if (desk->move.kind == GPCI_PQ_DONE)
            return moved;
    }
}

/* The codes below a bound, and the least of all. By invariant 1, the top run mostly has them. */
GPCI_INLINE uint64_t gpci_pq_count_below(const gpci_pq_mover *mover, const gpci_pq_stack *stack,
                                         uint64_t bound)
{
#ifndef __CUDA_ARCH__
    if (mover->count_below)
        return mover->count_below(mover->queue, stack, bound);
#endif
    (void)mover;
    uint64_t below = 0, height = stack->size;
    for (const gpci_run *run = stack->runs + stack->depth; run > stack->runs;
         height -= run->count) {
        run--;
        below += gpci_lanes_search(stack->widths, gpci_pq_at(stack, run->side, height), run->count,
                                   bound, false);
        if (below < run->safe)
            break;
    }
    return below;
}

GPCI_INLINE uint64_t gpci_pq_least(const gpci_pq_stack *stack)
{
    uint64_t least = UINT64_MAX, height = stack->size;
    for (const gpci_run *run = stack->runs + stack->depth; run > stack->runs;
         height -= run->count) {
        run--;
        least =
            gpci_min(least, gpci_pair_code(stack->widths, gpci_pq_at(stack, run->side, height), 0));
        if (run->safe > 0)
            break;
    }
    return least;
}

/* The parked items from this one on. */
GPCI_INLINE gpci_pairs gpci_pq_parked(const gpci_pq_books *books, uint64_t first)
{
    return gpci_pq_at(&books->stack, 0, books->side_length - first);
}

/* Parks the loose items, or brings them back. They have no order, so where the two places overlap
 * only the rest moves. */
GPCI_INLINE void gpci_pq_plan_parking(gpci_pq_desk *desk)
{
    gpci_pq_books *books = &desk->books;
    const gpci_pq_stack *stack = &books->stack;
    const unsigned side = gpci_pq_top_side(stack);
    const uint64_t count =
        side == 0 ? gpci_min(stack->loose, books->side_length - stack->size) : stack->loose;
    const gpci_pairs start = gpci_pq_parked(books, 0);
    const gpci_pairs top = gpci_pq_at(stack, side, stack->size - stack->loose + count);
    desk->move = gpci_pq_move_of(GPCI_PQ_COPY, books->parked ? start : top,
                                 books->parked ? top : start, count);
    books->parked = !books->parked;
}

/* Makes a run of the parked items, which are sorted, less the first few that have been popped. */
GPCI_INLINE void gpci_pq_plan_parked_run(gpci_pq_desk *desk, uint64_t popped)
{
    gpci_pq_books *books = &desk->books;
    gpci_pq_stack *stack = &books->stack;
    const unsigned side = stack->depth == 0 || gpci_pq_top_side(stack) == 1 ||
                          stack->loose > books->side_length - stack->size;
    const uint64_t count = stack->loose - popped;
    stack->size -= popped;
    stack->loose = books->parked = 0;
    if (count > 0)
        gpci_pq_add_run(stack, count, stack->depth == 0 ? UINT64_MAX : 0, side);
    desk->move = gpci_pq_move_of(GPCI_PQ_COPY, gpci_pq_parked(books, popped),
                                 gpci_pq_at(stack, side, stack->size), count);
    memset(&desk->request, 0, sizeof desk->request);
}

GPCI_INLINE bool gpci_pq_pops_in_place(const gpci_pq_desk *desk)
{
    const gpci_pq_call *call = &desk->call;
    return !call->keeps && call->out.keys && (call->out.values || !desk->books.stack.widths.value);
}

/* Parks the loose items or ends that, as the call wants. Returns whether that was its pop too. */
GPCI_OUTLINE bool gpci_pq_settle(const gpci_pq_mover *mover, gpci_pq_desk *desk)
{
    const gpci_pq_call *call = &desk->call;
    const gpci_pq_books *books = &desk->books;
    const bool are_sorted = call->resumes && books->to_sort > 0;
    const bool pops =
        are_sorted && books->stack.depth == 0 && !call->bounded && gpci_pq_pops_in_place(desk);
    if (pops) {
        GPCI_FOR_THE_BLOCK(desk->move = gpci_pq_move_of(GPCI_PQ_COPY, gpci_pq_parked(books, 0),
                                                        call->out, call->pop_count));
        gpci_pq_make_move(mover, desk, false);
    }
    GPCI_FOR_THE_BLOCK(are_sorted ? gpci_pq_plan_parked_run(desk, pops ? call->pop_count : 0)
                                  : gpci_pq_plan_parking(desk));
    if (desk->move.job.upper_count == 0)
        return pops;
    gpci_pq_make_move(mover, desk, false);
    /* For invariant 3, even if nothing is popped. */
    if (are_sorted)
        gpci_pq_serve(mover, desk, true);
    if (!pops)
        GPCI_MEET();
    return pops;
}

/* Counts the pushed items as loose. Unless a sort will read them where they are, plans their copy.
 */
GPCI_INLINE void gpci_pq_plan_push(gpci_pq_desk *desk)
{
    const gpci_pq_call *call = &desk->call;
    gpci_pq_stack *stack = &desk->books.stack;
    const gpci_pq_request nothing = {{NULL, NULL, {0, 0, 0}}, 0, {NULL, NULL, {0, 0, 0}}};
    const bool fuses = stack->loose == 0 && call->apart && (call->pop_count > 0 || call->bounded);
    desk->request = nothing;
    desk->request.arriving = fuses ? call->in : nothing.arriving;
    desk->books.sifted = false;
    gpci_pq_count_loose(stack, call->push_count);
    desk->move =
        gpci_pq_move_of(fuses || call->push_count == 0 ? GPCI_PQ_DONE : GPCI_PQ_COPY, call->in,
                        call->parks ? gpci_pq_parked(&desk->books, stack->loose - call->push_count)
                                    : gpci_pq_at(stack, gpci_pq_top_side(stack), stack->size),
                        call->push_count);
    desk->books.to_sort = call->parks && stack->loose <= call->most_sorted ? stack->loose : 0;
}

/* What the caller does not want goes to free heights. */
GPCI_INLINE gpci_pairs gpci_pq_outputs(const gpci_pq_stack *stack, gpci_pairs out)
{
    const gpci_pairs spare = gpci_pq_at(stack, !gpci_pq_top_side(stack), stack->size);
    out.keys = out.keys ? out.keys : spare.keys;
    out.values = out.values ? out.values : spare.values;
    return out;
}

/* The push and the pop. The call is left with the true count and the true places of its outputs. */
GPCI_INLINE void gpci_pq_exchange(const gpci_pq_mover *mover, gpci_pq_desk *desk)
{
    const gpci_pq_call *call = &desk->call;
    gpci_pq_stack *stack = &desk->books.stack;
    gpci_pq_request *request = &desk->request;
    GPCI_FOR_THE_BLOCK(gpci_pq_plan_push(desk));
    bool moved = desk->move.kind != GPCI_PQ_DONE && gpci_pq_make_move(mover, desk, false);
    if (call->bounded) {
        gpci_pq_serve(mover, desk, moved);
        /* Also so that all have read the bound, which may lie in the output. */
        GPCI_MEET();
        moved = false;
        const uint64_t below = gpci_pq_count_below(mover, stack, call->bound);
        GPCI_FOR_THE_BLOCK(desk->call.pop_count = gpci_min(call->pop_count, below));
    }
    if (call->pop_count == 0)
        return;
    GPCI_FOR_THE_BLOCK(request->count = call->pop_count);
    if (!gpci_pq_pops_in_place(desk))
        moved = gpci_pq_serve(mover, desk, moved);
    if (!call->discards) {
        GPCI_FOR_THE_BLOCK(request->popped = desk->call.out = gpci_pq_outputs(stack, call->out));
        gpci_pq_serve(mover, desk, moved);
    }
    GPCI_FOR_THE_BLOCK(gpci_pq_drop(stack, call->keeps ? 0 : call->pop_count));
}

/* Whether a sift may pass over the loose items, since none is below the bound. */
GPCI_INLINE bool gpci_pq_pile_stays(const gpci_pq_desk *desk)
{
    return desk->books.sifted && desk->call.bound <= desk->books.least;
}

/* A pop below a bound where there are no runs: each item goes to the output or stays loose. */
GPCI_INLINE void gpci_pq_sift(gpci_widths widths, const gpci_pq_desk *desk, gpci_pq_sifting *tally)
{
    const gpci_pq_call *call = &desk->call;
    const gpci_pq_stack *stack = &desk->books.stack;
    const bool stays = gpci_pq_pile_stays(desk);
    const gpci_pairs pile = gpci_pq_at(stack, stack->loose_side, stack->loose);
    const gpci_pairs under = stays ? pile : gpci_pq_at(stack, !stack->loose_side, 0);
    const uint64_t known = stays ? desk->books.least : UINT64_MAX;
    uint64_t least = known;
    GPCI_EACH_THREAD (i, call->push_count + (stays ? 0 : stack->loose)) {
        const bool is_new = i < call->push_count;
        const gpci_pairs from =
            gpci_pairs_from(widths, is_new ? call->in : pile, is_new ? i : i - call->push_count);
        const uint64_t code = gpci_pair_code(widths, from, 0);
        const uint64_t value = gpci_pair_value(widths, from, 0);
        const uint64_t turn = gpci_take_turn(code < call->bound ? &tally->below : &tally->kept);
        if (code < call->bound && turn < call->pop_count) {
            gpci_set_pair(widths, call->out, turn, code, value);
            continue;
        }
        const uint64_t place = code < call->bound ? gpci_take_turn(&tally->kept) : turn;
        gpci_set_pair(widths, gpci_pairs_from(widths, under, ~place), 0, code, value);
        least = gpci_min(least, code);
    }
    least = gpci_lanes_least(least);
    if (least < known && GPCI_LANE == 0)
        gpci_raise_to(&tally->least_inverted, ~least);
}

GPCI_INLINE void gpci_pq_end_sift(gpci_pq_desk *desk, gpci_pq_sifting tally)
{
    gpci_pq_books *books = &desk->books;
    const bool stays = gpci_pq_pile_stays(desk);
    desk->call.pop_count = gpci_min(desk->call.pop_count, tally.below);
    gpci_pq_count_loose(&books->stack, desk->call.push_count - desk->call.pop_count);
    books->stack.loose_side ^= !stays;
    books->least = gpci_min(~tally.least_inverted, stays ? books->least : UINT64_MAX);
    books->sifted = true;
    books->sifts++;
}

/* Leaves the inbox as much room as the queue has beyond `size` items. */
GPCI_INLINE void gpci_pq_reopen(gpci_pq_state *state, gpci_pq_desk *desk, uint64_t size,
                                uint32_t ticket)
{
    gpci_pq_books *books = &desk->books;
    books->first_turn = books->inbox_room - gpci_min(books->inbox_room, books->capacity - size);
    desk->writes_back = ticket + 1 == GPCI_BLOCKS;
    if (!desk->writes_back)
        return;
    state->attempts = books->first_turn;
    state->readers = 0;
    if (books->lacks_room || desk->refused)
        state->status = GPC_ERR_FULL;
}

GPCI_INLINE void gpci_pq_write_back(gpci_pq_state *state, const gpci_pq_desk *desk)
{
    const gpci_pq_call *call = &desk->call;
    const gpci_pq_sifting zeros = {0, 0, 0};
    gpci_block_copy(&state->books, &desk->books, sizeof desk->books);
    if (GPCI_MEMBER > 0)
        return;
    state->siftings[desk->books.sifts % 2] = zeros;
    state->popped = call->pop_count;
    if (call->popped)
        *call->popped = call->pop_count;
    if (call->pushed)
        *call->pushed = call->push_count;
    if (call->refused)
        *call->refused = desk->refused;
}

/* The whole crew makes the call. Only a pop below a bound in a kernel sets `next`. */
GPCI_OUTLINE gpc_pqueue_popped gpci_pq_run(gpci_pq_state *state, const gpci_pq_call *given)
{
    GPCI_BLOCK_SHARED gpci_pq_desk desk;
    const gpci_pq_call *call = &desk.call;
    const gpci_pq_stack *stack = &desk.books.stack;
    const uint64_t attempts = GPCI_MEMBER == 0 ? state->attempts : 0;
    uint32_t ticket = 0;
    gpci_block_copy(&desk.books, &state->books, sizeof desk.books);
    gpci_block_copy(&desk.call, given, sizeof desk.call);
    GPCI_HUDDLE();
    if (GPCI_MEMBER == 0)
        gpci_pq_admit(&desk, attempts);
    GPCI_MUSTER(gpci_min(given->push_count, desk.books.capacity) + given->pop_count +
                (given->pop_count > 0 ? state->books.stack.loose : 0));
    GPCI_HUDDLE();
    gpc_pqueue_popped result = {0, 0, 0};
    /* A block that came too late for the crew may have read torn books. */
    if (GPCI_BLOCK >= GPCI_BLOCKS)
        return result;
    if (GPCI_MEMBER == 0)
        ticket = gpci_crew_ticket(&state->readers);
    const bool is_done =
        call->parks != (desk.books.parked != 0) && gpci_pq_settle(&state->mover, &desk);
    const bool sifts = call->in_kernel && call->bounded && stack->depth == 0 &&
                       stack->size + call->push_count <= GPCI_PQ_MOST_SIFTED;
    gpci_pq_sifting *tally = &state->siftings[desk.books.sifts % 2];
    if (sifts)
        GPCI_WITH_KEY(gpci_pq_sift, stack->widths, &desk, tally);
    else if (!is_done)
        gpci_pq_exchange(&state->mover, &desk);
    GPCI_FOR_THE_BLOCK(
        gpci_pq_reopen(state, &desk, stack->size + (sifts ? call->push_count : 0), ticket));
    if (call->in_kernel)
        GPCI_MEET();
    if (sifts)
        GPCI_FOR_THE_BLOCK(gpci_pq_end_sift(&desk, *tally));
    if (desk.writes_back)
        gpci_pq_write_back(state, &desk);
    result.count = call->pop_count;
    result.left = stack->size;
    if (call->in_kernel && call->bounded && stack->size > 0)
        result.next = gpci_decode(desk.books.coding, stack->widths.key,
                                  sifts ? desk.books.least : gpci_pq_least(stack));
    return result;
}

#endif
