/* The table of steps on a GPU, and a repair's kernels. Included once for each width. */

KERNEL_OF(REPAIR_THREADS, merge, repair, GPCI_WIDTH == 32 ? 5 : 4)
{
    __shared__ GPCI_W(merger) merger;
    (void)count;
    merger.run(map, repair, blockIdx.x, gridDim.x);
}

KERNEL_OF(REPAIR_THREADS, build, repair, GPCI_WIDTH == 32 ? 8 : 5)
{
    __shared__ GPCI_W(held) held;
    for (uint64_t number = blockIdx.x; number < count; number += gridDim.x)
        GPCI_W(build_slab)(&map, &repair, &held, number);
}

/* Few items seldom make many segments due. */
LAUNCHER(merge, repair,
         gpci_sl_blocks(handle, count,
                        argument->whole || argument->batch.sorted.count > count ? 128 : 8),
         REPAIR_THREADS)
LAUNCHER(build, repair, gpci_sl_blocks(handle, count), REPAIR_THREADS)
GPCI_SL_PLAIN_STEPS(PLAIN_KERNEL)

/* clang-format off */
static const gpci_sl_primitives GPCI_W(primitives) = {
    GPCI_SL_PLAIN_STEPS(PLAIN_ROW) GPCI_SL_TUNED_STEPS(TUNED_ROW)
    .run_crew = GPCI_W(gpci_sl_run_crew)};
/* clang-format on */
