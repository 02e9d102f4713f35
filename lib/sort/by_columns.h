/* The sort of columns, for the library's own calls. Every array is one that the device can use. */
#ifndef GPCI_SORT_BY_COLUMNS_H
#define GPCI_SORT_BY_COLUMNS_H

#include "sort/keys.h"
#include "sort/ranked_rows.h"
#include "sort/sort.h"

GPC_BEGIN_DECLS

/* Leave 0 in what does not apply. No output overlaps an input, but see gpci_column_sort_rereads. */
typedef struct gpci_column_sort {
    gpci_keys keys;
    gpci_segments segments;
    const uint64_t *live; /* the true count, on the device; the keys' length is then its limit */
    /* NULL, or one for each key, of which one of type GPC_KEY_NONE is skipped. */
    const gpci_column *sorted_keys;
    const gpci_column *indices; /* of 32 or 64 bits; in rows they count from the row's start */
    const gpci_column *values;  /* not GPC_OPAQUE beside `live` */
    const gpci_column *sorted_values;

    /* These are as in gpci_sort_job. */
    gpc_sort_method method;
    bool unstable;
    bool in_place;
    const void *sample;
    uint64_t seed;
} gpci_column_sort;

/* It takes one block of scratch or none, gives it back, and never waits. */
gpc_status gpci_sort_columns(gpci_call *call, const gpci_column_sort *job);

/* Only some places of a sort, with no launch to pick them out. The first tells whether the second
 * takes such rows: on a GPU, those that are ranked, and one of words for the small sort. */
bool gpci_sorts_places(const gpc_device *device, const gpci_column *items, uint64_t row_length);
gpc_status gpci_sort_places(gpci_call *call, const gpci_row_places *job);

/* Checks a caller's segments, which may be NULL, of a column of that length. One stretch gives all
 * zeros. Offsets are copied to scratch as sound uint64_t: bad ones give GPC_ERR_ARGUMENT, after a
 * wait, or in a capture become one segment and some empty ones. */
gpc_status gpci_input_segments(gpci_call *call, const gpc_segments *given, uint64_t length,
                               gpci_segments *segments);

/* The same sort in a caller's scratch, whose size also serves for fewer items. */
gpc_status gpci_column_sort_scratch(gpc_device *device, const gpci_column_sort *job,
                                    uint64_t *bytes);
gpc_status gpci_column_sort_run(gpci_handle *handle, const gpci_column_sort *job, void *scratch);
/* The call of gpci_sort that does its main work, with no arrays in scratch. */
gpci_sort_job gpci_column_sort_job(const gpci_column_sort *job);
/* Whether it reads floats or values again after the sort. If not, `in_place` lets each output be
 * its own input. */
bool gpci_column_sort_rereads(const gpci_column_sort *job);

GPC_END_DECLS

#endif
