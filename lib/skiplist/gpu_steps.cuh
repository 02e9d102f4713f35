/* The table of steps on a GPU. Included once for each width. */

#define PLAIN_KERNEL(name)                           \
    KERNEL(name, 1)                                  \
    {                                                \
        if (gpci_thread_index() < count)             \
            GPCI_W(name)(&job, gpci_thread_index()); \
    }
#define PLAIN_ROW(name) launch<GPCI_W(name##_kernel)>,
/* clang-format off */
#define SEARCH_ROW(name) launch_search<GPCI_W(name##_kernel)<true>, GPCI_W(name##_kernel)<false>>
/* clang-format on */

GPCI_SL_PLAIN_STEPS(PLAIN_KERNEL)

/* In the order of GPCI_SL_TUNED_STEPS. */
const gpci_sl_primitives GPCI_W(primitives) = {
    GPCI_SL_PLAIN_STEPS(PLAIN_ROW) /* and then: */
    SEARCH_ROW(find),
    SEARCH_ROW(settle),
    launch<GPCI_W(contend_kernel)>,
    launch<GPCI_W(scan_kernel)>,
    launch<GPCI_W(export_leaf_kernel)>,
    launch<GPCI_W(find_differences_kernel), STREAMED_ROUNDS>,
    launch<GPCI_W(mark_kernel), MARK_ROUNDS>,
    launch<GPCI_W(build_leaf_kernel)>,
    launch<GPCI_W(build_upper_kernel)>,
};

#undef PLAIN_KERNEL
#undef PLAIN_ROW
#undef SEARCH_ROW
