#include "pq-bench/engine.h"

item_arrays items_allocate(bench *run, item_shape shape, uint64_t count)
{
    return (item_arrays){device_allocate(run->device, count, shape.key_bytes),
                         device_allocate(run->device, count * shape.value_bytes, 1)};
}

void items_free(bench *run, item_arrays items)
{
    gpc_device_free(run->device, items.keys);
    gpc_device_free(run->device, items.values);
}

void report_usage(report_row *row, item_shape shape, engine_usage usage)
{
    fields_count(&row->counters, "size", usage.size);
    fields_count(&row->counters, "bytes", usage.size * item_bytes(shape));
    fields_count(&row->counters, "peak_bytes", usage.peak_bytes);
}
