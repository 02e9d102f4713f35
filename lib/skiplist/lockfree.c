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

/* Launches of the concurrent protocol that the overflow pool should last for, and again for those
 * that found it empty. */
static gpc_status apply_lockfree(gpc_skiplist *list, gpci_sl_job *job, uint64_t first,
                                 uint64_t stride, uint64_t total)
{
    const uint64_t most =
        job->batch.op == GPC_OP_ERASE ? total : OPERATIONS_A_NODE * list->room.nodes;
    for (uint64_t done = 0; done < total; done += most) {
        job->batch.stride = total > most ? gpci_max(stride, 1) : stride;
        job->batch.first = (first + done * job->batch.stride) % job->batch.arrays.count;
        job->batch.pending = NULL;
        for (uint64_t count = gpci_min(total - done, most); count > 0;) {
            GPCI_TRY(gpci_sl_run_round(list, list->steps->apply_lockfree, job, &count));
            if (count > 0 ||
                list->books.used >= gpci_min(LEAST_NODES_WORTH_A_PAUSE, list->room.nodes / 2))
                GPCI_TRY(gpci_sl_repair_if_due(list));
        }
    }
    return GPC_OK;
}

static uint64_t largest_launch(uint64_t pairs)
{
    return gpci_max(LAUNCH_RATIO * pairs, LEAST_LAUNCH);
}

/* For many threads: neighbouring ones get operations that are far apart. */
static gpc_status apply_scattered(gpc_skiplist *list, gpci_sl_job *job)
{
    const uint64_t total = job->batch.arrays.count;
    const uint64_t stride = spreading_stride(total);
    for (uint64_t done = 0, count = 0; done < total; done += count) {
        count = gpci_min(total - done, largest_launch(gpci_max(list->books.size, done)));
        GPCI_TRY(apply_lockfree(list, job, done * stride % total, stride, count));
    }
    return GPC_OK;
}

/* For few threads: every 2^k-th operation, then those halfway between, and so on. Sorted keys then
 * sweep the leaves in order, from the cache. */
static gpc_status apply_by_halving(gpc_skiplist *list, gpci_sl_job *job)
{
    const uint64_t total = job->batch.arrays.count;
    uint64_t stride = 1;
    while (total / stride > largest_launch(list->books.size))
        stride *= 2;
    GPCI_TRY(apply_lockfree(list, job, 0, stride, gpci_divide_up(total, stride)));
    for (; stride > 1; stride /= 2)
        GPCI_TRY(apply_lockfree(list, job, stride / 2, stride,
                                gpci_divide_up(total - stride / 2, stride)));
    return GPC_OK;
}

gpc_status gpci_sl_apply_all_lockfree(gpc_skiplist *list, gpci_sl_job *job, bool may_add)
{
    const uint64_t total = job->batch.arrays.count;
    if (!may_add || (!job->batch.skip_repeats && total <= gpci_max(list->books.size, LEAST_LAUNCH)))
        return apply_lockfree(list, job, 0, 0, total);
    return list->handle.device->kind == GPC_DEVICE_GPU ? apply_scattered(list, job)
                                                       : apply_by_halving(list, job);
}
