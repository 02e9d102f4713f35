/* A whole batch through the concurrent protocol: the order and the size of its launches. Only the
 * host runs this part of the sequence. */

enum {
    /* A launch has at most so many operations for each pair in the list, so that they spread over
     * many leaves. On an H100, 2 loads a little faster than 1 or 3. */
    LAUNCH_RATIO = 2,
    LEAST_LAUNCH = 256,
    /* The overflow pool should last for each launch. A batch that more than doubles the list splits
     * all its leaves at about the same time, and so takes the second number, and an empty pool. */
    OPERATIONS_A_NODE = 6,
    SPREAD_OPERATIONS_A_NODE = 2,
    /* Between such launches, so few overflow nodes are descended faster than they are rebuilt. */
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

/* Launches `count` operations, and again those that found the overflow pool empty. Rebuilds only
 * reclaim nodes. */
static void launch_protocol(gpci_sl_writer *writer, uint64_t count, bool spreads)
{
    const uint64_t many = gpci_min(LEAST_NODES_WORTH_A_PAUSE, writer->map.list.capacity / 2);
    for (writer->batch.pending = NULL; count > 0;) {
        WRITING(PASS(GPCI_SL_APPLY_LOCKFREE, count));
        writer->state.used = SEEN(NODES_USED);
        count = SEEN(DEFERRED);
        take_deferred(writer);
        if ((count > 0 || writer->state.used >= many) &&
            (spreads ? writer->may_rebuild : needs_rebuild(writer)))
            rebuild_due(writer);
    }
}

static void run_lockfree(gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    const uint64_t total = batch->arrays.count;
    const bool erases = batch->op == GPC_OP_ERASE;
    /* A load's winners are picked by a sort, which also lets its launches spread evenly. */
    if (batch->arrays.call == GPC_SKIPLIST_LOAD) {
        sort_batch(writer, total, false);
        batch->arrays.keys = batch->sorted.keys;
        batch->arrays.values = batch->sorted.payload;
        batch->format = (gpci_sl_format){0};
        batch->skip_repeats = true;
    }
    const bool spreads =
        batch->skip_repeats || (!erases && total > gpci_max(writer->state.size, LEAST_LAUNCH));
    const uint64_t most =
        (spreads ? SPREAD_OPERATIONS_A_NODE : OPERATIONS_A_NODE) * writer->map.list.capacity;
    batch->stride = spreads ? spreading_stride(total) : !erases && total > most;
    for (uint64_t done = 0, count = 0; done < total; done += count) {
        const uint64_t pairs = gpci_max(writer->state.size, done);
        count = gpci_min(gpci_max(LAUNCH_RATIO * pairs, LEAST_LAUNCH), most);
        count = erases ? total : gpci_min(count, total - done);
        batch->first = done * batch->stride % total;
        launch_protocol(writer, count, spreads);
    }
    batch->stride = 0;
}
