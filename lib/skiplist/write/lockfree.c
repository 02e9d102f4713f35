/* A whole batch through the concurrent protocol: the order and the size of its launches. */
#include "skiplist/list.h"

enum {
    /* A launch has at most so many operations for each pair in the list, so that
     * they spread over many leaves. On an H100, 2 loads a little faster than 1 or 3. */
    LAUNCH_RATIO = 2,
    LEAST_LAUNCH = 256,
    OPERATIONS_A_NODE = 6,
    /* Between such launches, so few overflow nodes are descended faster than they are repaired. */
    LEAST_NODES_WORTH_A_PAUSE = 1 << 15
};

/* The greatest term in the continued fraction of a / b, or UINT64_MAX if they share a factor. */
static uint64_t greatest_quotient(uint64_t a, uint64_t b)
{
    uint64_t greatest = 0;
    while (b != 0) {
        uint64_t rest = a % b;
        greatest = gpci_max(greatest, a / b);
        a = b;
        b = rest;
    }
    return a == 1 ? greatest : UINT64_MAX;
}

/* A stride that visits every operation once, with any run of its steps spread evenly over the
 * batch, so that even sorted keys don't crowd one leaf. The smaller the terms of count / stride the
 * more even that is, and they are smallest near the golden section. */
static uint64_t spreading_stride(uint64_t count)
{
    uint64_t golden = gpci_max(gpci_multiply_high(count, UINT64_C(0x9e3779b97f4a7c15)), 1);
    uint64_t tries = 0;
    while (greatest_quotient(count, (golden + tries) % count) > 3 + tries / 64)
        tries++;
    return (golden + tries) % count;
}

/* Launches of the concurrent protocol that the overflow pool should last for. */
static void apply_lockfree(gpci_sl_writer *writer, uint64_t first, uint64_t stride, uint64_t total)
{
    gpci_sl_batch *batch = &writer->batch;
    const uint64_t nodes = writer->map.list.capacity;
    const uint64_t most = batch->op == GPC_OP_ERASE ? total : OPERATIONS_A_NODE * nodes;
    for (uint64_t done = 0; done < total; done += most) {
        batch->stride = total > most ? gpci_max(stride, 1) : stride;
        batch->first = (first + done * batch->stride) % batch->arrays.count;
        batch->pending = NULL;
        gpci_sl_run_protocol(writer, gpci_min(total - done, most),
                             gpci_min(LEAST_NODES_WORTH_A_PAUSE, nodes / 2));
    }
    batch->stride = 0;
}

static uint64_t largest_launch(uint64_t pairs)
{
    return gpci_max(LAUNCH_RATIO * pairs, LEAST_LAUNCH);
}

/* For many threads: neighbouring ones get operations that are far apart. */
static void apply_scattered(gpci_sl_writer *writer, uint64_t total)
{
    const uint64_t stride = spreading_stride(total);
    for (uint64_t done = 0, count = 0; done < total; done += count) {
        count = gpci_min(total - done, largest_launch(gpci_max(writer->state.size, done)));
        apply_lockfree(writer, done * stride % total, stride, count);
    }
}

/* For few threads: every 2^k-th operation, then those halfway between, and so on. Sorted keys then
 * sweep the leaves in order, from the cache. */
static void apply_by_halving(gpci_sl_writer *writer, uint64_t total)
{
    uint64_t stride = 1;
    while (total / stride > largest_launch(writer->state.size))
        stride *= 2;
    apply_lockfree(writer, 0, stride, gpci_divide_up(total, stride));
    for (; stride > 1; stride /= 2)
        apply_lockfree(writer, stride / 2, stride, gpci_divide_up(total - stride / 2, stride));
}

void gpci_sl_apply_all_lockfree(gpci_sl_writer *writer)
{
    const gpci_sl_batch *batch = &writer->batch;
    const uint64_t total = batch->arrays.count;
    if (batch->op == GPC_OP_ERASE ||
        (!batch->skip_repeats && total <= gpci_max(writer->state.size, LEAST_LAUNCH)))
        apply_lockfree(writer, 0, 0, total);
    else if (writer->list->handle.device->kind == GPC_DEVICE_GPU)
        apply_scattered(writer, total);
    else
        apply_by_halving(writer, total);
}
