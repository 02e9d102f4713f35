/* The memory of a queue's two sides, and its growth. */
#include "pqueue/queue.h"

enum {
    /* Two sides that grow by a twelfth, with the sort's scratch, stay under 2.5 times the items. */
    GROWTH_DIVISOR = 12,
    /* Capacities are multiples of this, so that batches of round sizes start on a cache line. */
    CAPACITY_STEP = 256
};

static uint64_t round_capacity(uint64_t size)
{
    return gpci_divide_up(size, CAPACITY_STEP) * CAPACITY_STEP;
}

/* Places a side's arrays in `layout`, which may have no base. The first has the sort's scratch. */
static gpc_status lay_out(gpc_device *device, gpci_widths widths, uint64_t capacity, bool is_first,
                          gpci_layout *layout, gpci_side *side, gpci_pairs *items)
{
    const gpci_sort_job largest_sort = {.widths = widths, .count = capacity};
    uint64_t sort_bytes = 0;
    if (is_first)
        GPCI_TRY(gpci_sort_scratch(device, &largest_sort, true, &sort_bytes));
    *items = gpci_carve_pairs(layout, widths, capacity);
    side->counter = gpci_carve(layout, sizeof *side->counter);
    side->sort_scratch = gpci_carve(layout, sort_bytes);
    side->capacity = capacity;
    return GPC_OK;
}

gpc_status gpci_pqueue_measure(gpc_device *device, gpci_widths widths, uint64_t capacity,
                               uint64_t *bytes)
{
    gpci_layout layout = {0};
    gpci_side side = {0};
    if (capacity > GPC_PQUEUE_MAX_SIZE)
        return GPC_ERR_LIMIT;
    for (unsigned i = 0; capacity > 0 && i < 2; i++)
        GPCI_TRY(lay_out(device, widths, round_capacity(capacity), i == 0, &layout, &side,
                         &(gpci_pairs){0}));
    *bytes = layout.bytes;
    return GPC_OK;
}

/* Frees a side that holds no items and allocates it again. On failure it has no capacity. */
static gpc_status replace(gpc_pqueue *queue, gpci_side *side, uint64_t capacity)
{
    gpc_device *device = queue->handle.device;
    const bool is_first = side == queue->sides;
    gpci_layout layout = {0};
    gpci_pairs items;
    GPCI_TRY(
        lay_out(device, queue->stack.widths, capacity, is_first, &layout, &(gpci_side){0}, &items));
    gpci_release(&queue->handle, &side->buffer);
    *side = (gpci_side){0};
    GPCI_TRY(gpci_reserve(&queue->handle, &side->buffer, layout.bytes, 0));
    layout = (gpci_layout){.base = side->buffer.data};
    GPCI_TRY(lay_out(device, queue->stack.widths, capacity, is_first, &layout, side, &items));
    queue->stack.ends[!is_first] = gpci_pairs_from(queue->stack.widths, items, capacity);
    return GPC_OK;
}

/* Moves `count` items, from a height down, off a side and onto the other. */
static gpc_status cross(gpc_pqueue *queue, unsigned side, uint64_t height, uint64_t count)
{
    return gpci_pqueue_copy(queue, gpci_pq_at(&queue->stack, side, height),
                            gpci_pq_at(&queue->stack, !side, height), count);
}

/* Moves all that lies on a side to the other. */
static gpc_status vacate(gpc_pqueue *queue, unsigned side)
{
    if (queue->stack.loose > 0 && gpci_pq_top_side(&queue->stack) == side)
        GPCI_TRY(cross(queue, side, queue->stack.size, queue->stack.loose));
    queue->stack.loose_side = !side;
    uint64_t height = 0;
    for (gpci_run *run = queue->stack.runs; run < queue->stack.runs + queue->stack.depth; run++) {
        height += run->count;
        if (run->side == side)
            GPCI_TRY(cross(queue, side, height, run->count));
        run->side = !side;
    }
    return GPC_OK;
}

/* One side at a time, so that there are never three. If the larger side is refused, a side for the
 * present items is taken back, so that they can still be popped; should that fail too, the next
 * call tries again. */
static gpc_status grow_side(gpc_pqueue *queue, unsigned side, uint64_t capacity)
{
    GPCI_TRY(vacate(queue, side));
    uint64_t former = queue->sides[side].capacity;
    gpc_status status = replace(queue, &queue->sides[side], capacity);
    if (status != GPC_OK && former > 0)
        (void)replace(queue, &queue->sides[side], former);
    return status;
}

/* The capacity for `size` items and as many of `spare` more as the cap allows. */
static gpc_status choose_capacity(const gpc_pqueue *queue, uint64_t size, uint64_t spare,
                                  uint64_t *capacity)
{
    for (;; spare /= 2) {
        uint64_t bytes = 0;
        *capacity = round_capacity(size + spare);
        GPCI_TRY(gpci_pqueue_measure(queue->handle.device, queue->stack.widths, *capacity, &bytes));
        if (queue->handle.max_bytes == 0 || bytes <= queue->handle.max_bytes)
            return GPC_OK;
        if (spare == 0)
            return GPC_ERR_LIMIT;
    }
}

static gpc_status grow(gpc_pqueue *queue, uint64_t size, bool with_spare)
{
    /* The smaller side goes first: after a failure it may be missing, and can take no items. */
    unsigned smaller = queue->sides[1].capacity < queue->sides[0].capacity;
    uint64_t capacity = queue->sides[smaller].capacity;
    if (size <= capacity)
        return GPC_OK;
    if (size > GPC_PQUEUE_MAX_SIZE)
        return GPC_ERR_LIMIT;
    uint64_t roomy = gpci_min(capacity + capacity / GROWTH_DIVISOR, GPC_PQUEUE_MAX_SIZE);
    GPCI_TRY(
        choose_capacity(queue, size, with_spare && roomy > size ? roomy - size : 0, &capacity));
    GPCI_TRY(grow_side(queue, smaller, capacity));
    return queue->sides[!smaller].capacity < capacity ? grow_side(queue, !smaller, capacity)
                                                      : GPC_OK;
}

gpc_status gpci_pqueue_reserve(gpc_pqueue *queue, uint64_t size)
{
    return grow(queue, size, false);
}

gpc_status gpci_pqueue_make_room(gpc_pqueue *queue, uint64_t size)
{
    return grow(queue, size, true);
}
