/* From columns to a sorted side. Columns that don't fit in one code are first replaced
 * by their ranks, on both sides. */
#include "group/sorting.h"
#include "join/side_loops.h"
#include "sort/keys.h"

/* With fewer rows, measuring them all costs less than a guess that may fail. */
enum { LEAST_GUESSED = 1 << 16, SAMPLE = 1 << 12, GUESS_WIDENINGS = 3 };

/* Any number of digits, on the host, while they are being made to fit. */
typedef struct draft {
    gpci_digit *digits;
    size_t count;
    gpci_column *sought;
    size_t sought_count;
} draft;

/* With `spares`, they must leave the last code free. */
static bool fit(const gpci_digit *digits, size_t count, bool spares)
{
    __uint128_t codes = 1;
    for (size_t d = 0; d < count; d++)
        if (__builtin_mul_overflow(codes, (__uint128_t)digits[d].span + 1, &codes))
            return false;
    return codes - !spares <= UINT64_MAX;
}

/* The range that the column's type allows. */
static gpci_digit digit_of(const gpci_column *column)
{
    return (gpci_digit){.column = *column,
                        .span = column->data && column->length
                                    ? gpci_last_code(column) - gpci_has_nans(column)
                                    : column->length};
}

/* Gives each digit the range of `columns`, which are all its items or a sample. */
static gpc_status measure(gpci_call *call, const gpci_column *columns, draft *plan)
{
    gpci_keys keys = {.columns = columns, .count = plan->count - !columns[plan->count - 1].data};
    gpci_measures *measures = gpci_scratch(call, gpci_measures_bytes(keys.count), 1);
    GPCI_TRY(call->status);
    /* Room for all, since each range is of use even if they don't fit together. */
    const unsigned room = (unsigned)gpci_divide_up(gpci_key_bits(&keys), 8);
    GPCI_TRY(gpci_measure_keys(&call->handle, &keys, NULL, room, measures));
    for (size_t d = 0; d < keys.count; d++) {
        gpci_digit *digit = &plan->digits[d];
        gpci_field field;
        GPCI_TRY(gpci_read_back(&call->handle, &field, &keys.measured[d], sizeof field));
        *digit = digit_of(&digit->column);
        if (field.span < digit->span) {
            digit->least = field.least;
            digit->span = field.span;
        }
    }
    return GPC_OK;
}

/* `side` comes with what is skipped. */
static gpc_status code_digits(gpci_call *call, const gpci_digit *digits, size_t count,
                              uint32_t *strays, gpci_side *side)
{
    uint64_t greatest = 0;
    side->last = (unsigned)count - 1;
    for (size_t d = count; d-- > 0;) {
        side->digits[d] = digits[d];
        side->digits[d].weight = greatest + 1;
        greatest += digits[d].span * (greatest + 1);
    }
    side->rows = digits->column.length;
    side->codes = gpci_scratch(call, side->rows, sizeof *side->codes);
    GPCI_TRY(call->status);
    return gpci_code_side_loop(&call->handle, &(gpci_side_coding){*side, strays},
                               gpci_side_coders(side->rows), NULL);
}

static gpc_status sort_codes(gpci_call *call, gpci_side *side, bool needs_order)
{
    return gpci_sort_codes(call, side->codes, sizeof *side->codes, 64, side->rows,
                           needs_order ? &side->order : NULL);
}

/* Adds half its span on each side of each range in turn, while they fit. */
static void widen(draft *plan, bool spares)
{
    for (size_t turn = 0; turn < GUESS_WIDENINGS * plan->count; turn++) {
        gpci_digit *digit = &plan->digits[turn % plan->count];
        const gpci_digit was = *digit;
        const uint64_t most = was.least + was.span, margin = was.span / 2 + 1;
        digit->least -= gpci_min(margin, was.least);
        digit->span = most + gpci_min(margin, UINT64_MAX - most) - digit->least;
        if (!was.column.data || !fit(plan->digits, plan->count, spares))
            *digit = was;
    }
}

/* Takes the ranges from a sample, and checks them while it codes, which saves a pass. If they don't
 * fit or don't hold, it leaves the side without codes. */
static gpc_status code_by_guess(gpci_call *call, draft *plan, gpci_side *side)
{
    gpci_column sample[GPCI_MOST_DIGITS];
    for (size_t d = 0; d < plan->count; d++) {
        sample[d] = plan->digits[d].column;
        if (sample[d].validity)
            return GPC_OK;
        sample[d].stride *= (int64_t)(sample[d].length / SAMPLE);
        sample[d].length = SAMPLE;
    }
    GPCI_TRY(measure(call, sample, plan));
    if (!fit(plan->digits, plan->count, side->skipped))
        return GPC_OK;
    widen(plan, side->skipped);
    uint32_t strays = 0, *flag = gpci_scratch(call, 1, sizeof strays);
    GPCI_TRY(call->status);
    GPCI_TRY(gpci_fill(&call->handle, flag, 0, sizeof strays));
    GPCI_TRY(code_digits(call, plan->digits, plan->count, flag, side));
    GPCI_TRY(gpci_read_back(&call->handle, &strays, flag, sizeof strays));
    if (strays) {
        gpci_free_scratch(call, side->codes);
        side->codes = NULL;
    }
    return GPC_OK;
}

gpc_status gpci_index_side(gpci_call *call, gpci_side *side)
{
    const gpci_column codes = gpci_array_column(GPC_U64, side->codes, side->rows);
    gpci_sorted_column sorted;
    GPCI_TRY(gpci_prepare_search(call, &codes, side->sought->length, &sorted));
    side->view = sorted.view;
    return GPC_OK;
}

static gpc_status rank_sought(gpci_call *call, gpci_side_ranking *job, gpci_column *ranks)
{
    const uint64_t rows = job->side.sought->length;
    job->ranks = gpci_scratch(call, rows, sizeof *job->ranks);
    GPCI_TRY(call->status);
    *ranks = gpci_array_column(GPC_U32, job->ranks, rows);
    return gpci_rank_sought_loop(&call->handle, job, rows, NULL);
}

/* Replaces `count` digits by one, of their ranks. A skipped row does no harm among them. */
static gpc_status collapse(gpci_call *call, draft *plan, size_t first, size_t count)
{
    const size_t end = first + count;
    gpci_side_ranking job = {0};
    gpci_digit ranks = {.span = 2 * plan->digits->column.length, .is_ranked = true};
    gpci_column sought[2];
    GPCI_TRY(code_digits(call, &plan->digits[first], count, NULL, &job.side));
    GPCI_TRY(sort_codes(call, &job.side, false));
    for (size_t d = 0; d < count; d++)
        job.side.sought[d] = plan->digits[first + d].column;
    GPCI_TRY(gpci_index_side(call, &job.side));
    GPCI_TRY(rank_sought(call, &job, &ranks.column));
    const size_t readings = end == plan->count ? plan->sought_count - first : 1;
    for (size_t r = 0; r < readings; r++) {
        memcpy(job.side.sought, &plan->sought[first + r], count * sizeof *sought);
        GPCI_TRY(rank_sought(call, &job, &sought[r]));
    }
    for (size_t d = first; d < end; d++)
        if (plan->digits[d].is_ranked) {
            gpci_free_scratch(call, plan->digits[d].column.data);
            gpci_free_scratch(call, plan->sought[d].data);
        }
    gpci_free_scratch(call, job.side.codes);
    gpci_free_scratch(call, job.side.view.index.bounds);
    plan->digits[first] = ranks;
    memcpy(&plan->sought[first], sought, readings * sizeof *sought);
    memmove(&plan->digits[first + 1], &plan->digits[end], (plan->count - end) * sizeof ranks);
    memmove(&plan->sought[first + 1], &plan->sought[end],
            (plan->sought_count - end) * sizeof *sought);
    plan->count -= count - 1;
    plan->sought_count -= count - 1;
    return GPC_OK;
}

/* The last digit is ranked alone, since its order may matter. Two ranked digits always fit. */
static gpc_status make_fit(gpci_call *call, draft *plan, bool spares)
{
    while (plan->count > GPCI_MOST_DIGITS || !fit(plan->digits, plan->count, spares)) {
        size_t prefix = gpci_min(plan->count - 1, GPCI_MOST_DIGITS);
        while (!fit(plan->digits, prefix, false))
            prefix--;
        const bool second = plan->count > 1 && plan->digits[1].span > plan->digits[0].span;
        GPCI_TRY(prefix > 1 ? collapse(call, plan, 0, prefix) : collapse(call, plan, second, 1));
    }
    return GPC_OK;
}

static gpc_status sort_draft(gpci_call *call, const gpci_join_input *own, draft *plan,
                             bool may_wait, gpci_side *side)
{
    const bool spares = own->skipped;
    const bool is_numbered = !own->columns[plan->count - 1].data;
    const uint64_t rows = own->columns->length;
    for (size_t d = 0; d < plan->count; d++)
        plan->digits[d] = digit_of(&own->columns[d]);
    const bool measures = may_wait && !fit(plan->digits, plan->count, spares);
    if (measures && rows >= LEAST_GUESSED && plan->count <= GPCI_MOST_DIGITS)
        GPCI_TRY(code_by_guess(call, plan, side));
    if (!side->codes) {
        if (measures)
            GPCI_TRY(measure(call, own->columns, plan));
        GPCI_TRY(make_fit(call, plan, spares));
        GPCI_TRY(code_digits(call, plan->digits, plan->count, NULL, side));
    }
    memcpy(side->sought, plan->sought, plan->sought_count * sizeof *plan->sought);
    return sort_codes(call, side, !is_numbered);
}

gpc_status gpci_sort_side(gpci_call *call, const gpci_join_input *own, size_t digits,
                          const gpci_join_input *other, bool may_wait, gpci_side *side)
{
    gpc_device *device = call->handle.device;
    draft plan = {gpci_host_allocate(device, digits * sizeof *plan.digits), digits,
                  gpci_host_allocate(device, other->count * sizeof *plan.sought), other->count};
    gpc_status status = GPC_ERR_HOST_MEMORY;
    side->skipped = own->skipped;
    side->sought_skipped = other->skipped;
    if (plan.digits && plan.sought) {
        memcpy(plan.sought, other->columns, other->count * sizeof *plan.sought);
        status = sort_draft(call, own, &plan, may_wait, side);
    }
    gpci_host_free(device, plan.digits);
    gpci_host_free(device, plan.sought);
    return status;
}
