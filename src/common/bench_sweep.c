/* One run over several sizes and batches. */
#include "common/bench.h"
#include "common/bits.h"
#include "common/memory.h"
#include "common/team.h"

#include <string.h>

static void *copy_of(const void *array, uint64_t count, size_t bytes)
{
    return array ? memcpy(allocate(count, bytes), array, count * bytes) : NULL;
}

/* Of bare keys, it has the first `count`. A graph stays the original's, since no one takes it. */
static input_data copy_input(const input_data *data, uint64_t count)
{
    const size_t width = gpc_key_bytes(data->info.type);
    input_data copy = *data;
    copy.count = count;
    copy.keys = copy_of(data->keys, count, width);
    copy.phases = copy_of(data->phases, data->phase_count, sizeof *data->phases);
    for (input_phase *phase = copy.phases; copy.phases && phase < copy.phases + copy.phase_count;
         phase++) {
        phase->keys = copy_of(phase->keys, phase->count, width);
        phase->ops = copy_of(phase->ops, phase->count, sizeof *phase->ops);
        phase->values = copy_of(phase->values, phase->count, width);
        phase->lengths = copy_of(phase->lengths, phase->count, sizeof *phase->lengths);
        phase->batch_starts =
            copy_of(phase->batch_starts, phase->batch_count + 1, sizeof *phase->batch_starts);
    }
    return copy;
}

static void check_sizes(bench *run, const option_list *sizes, const input_data *data)
{
    const uint64_t whole = team_sum(data->count);
    if (data->kind != INPUT_KEYS)
        option_forbid("sizes", "is for bare keys");
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->items[i].count > whole)
            die("--sizes asks for %s keys, but %s has %s", text_count(sizes->items[i].count).text,
                data->info.name, text_count(whole).text);
    if (sizes->count != 1)
        return;
    fields_count(&run->results.context, "input_count", sizes->items[0].count);
    text_append(&run->results.heading, "Used: the first %s\n",
                text_count(sizes->items[0].count).text);
}

void bench_sweep(bench *run, bench_settings *settings, input_data *data, bench_work *work,
                 void *context)
{
    const option_list *sizes = &settings->sizes, *batches = &settings->batches;
    const size_t batch_count = max_of(batches->count, 1);
    const size_t points = max_of(sizes->count, 1) * batch_count;
    check_sizes(run, sizes, data);
    for (size_t point = 0; point < points; point++) {
        const uint64_t size = sizes->items[point / batch_count].count;
        const uint64_t count =
            sizes->count ? input_before(data->shares, data->count, size) : data->count;
        settings->batch = batches->count ? batches->items[point % batch_count].count : 0;
        if (batches->count > 1)
            fields_count(&run->swept, "batch", settings->batch);
        if (sizes->count > 1)
            fields_count(&run->swept, "keys", size);
        run->last_sweep = point + 1 == points;
        if (run->last_sweep) {
            data->count = count;
            work(run, context, data);
            break;
        }
        memory_require(count * gpc_key_bytes(data->info.type), count, "keys");
        input_data copy = copy_input(data, count);
        work(run, context, &copy);
        copy.graph = (input_graph){0};
        input_free(&copy);
    }
    fields_free(&run->swept);
    input_free(data);
}
