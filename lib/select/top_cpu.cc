/* The first items of rows on the CPU, and the place of a k-th item. */
#include "column/reader.h"
#include "select/quantile.h"
#include "select/top.h"
#include "select/workers.h"

#include <algorithm>

using namespace gpci;

namespace
{

constexpr unsigned BATCH = 16;
constexpr uint64_t LEAST_PART = 1 << 16;

struct Entry {
    uint64_t code;
    uint64_t index;

    bool operator<(const Entry &other) const
    {
        return code != other.code ? code < other.code : index < other.index;
    }
};

/* Calls use(index, code), with one code for equal items, for a row's items until it returns false.
 */
template <class Code, class Use>
void for_each_item(const gpci_rows &rows, uint64_t row, uint64_t begin, uint64_t end, Use use)
{
    const gpci_column column = rows.items;
    const uint64_t start = row * rows.length;
    for (; begin < end; begin += BATCH) {
        Code codes[BATCH];
        Reader<Code, true>{column}.read(start + begin, 1, start + end, codes);
        for (uint64_t i = 0, count = gpci_min(BATCH, end - begin); i < count; i++)
            if (!use(begin + i, codes[i]))
                return;
    }
}

/* Leaves the first k of a stretch at the start of `entries`. Whenever those fill their room, the
 * k-th becomes the code to beat, so no order of the items costs more than linear time. */
template <class Code>
void choose(const gpci_top_job &job, uint64_t row, uint64_t begin, uint64_t end, Entry *entries,
            uint64_t room)
{
    const uint64_t k = job.k;
    uint64_t held = 0, bound = 0;
    bool bounded = false;
    for_each_item<Code>(job.rows, row, begin, end, [&](uint64_t index, Code code) {
        if (bounded && code >= bound)
            return true;
        entries[held++] = {code, index};
        if (held == room) {
            std::nth_element(entries, entries + k - 1, entries + held);
            held = k;
            bound = entries[k - 1].code;
            bounded = true;
        }
        return true;
    });
    if (held > k)
        std::nth_element(entries, entries + k - 1, entries + held);
}

template <class Code> gpc_status top(gpci_call *call, const gpci_top_job &job)
{
    gpc_device *device = call->handle.device;
    const gpci_rows &rows = job.rows;
    const uint64_t room = 2 * job.k + BATCH;
    const uint64_t parts = parts_for(device, rows, gpci_max(LEAST_PART, 16 * room * sizeof(Entry)));
    const auto work = [&](uint64_t first_row, uint64_t end_row, void *scratch) {
        auto *entries = static_cast<Entry *>(scratch);
        for (uint64_t row = first_row; row < end_row; row++) {
            const uint64_t length = rows.length / parts;
            const auto choose_in_part = [&](uint64_t part, uint64_t next) {
                choose<Code>(job, row, part * length, next == parts ? rows.length : next * length,
                             entries + part * room, room);
            };
            if (parts == 1)
                choose_in_part(0, 1);
            else
                in_parallel(device, parts, 1, choose_in_part);
            for (uint64_t part = 1; part < parts; part++)
                std::copy_n(entries + part * room, job.k, entries + part * job.k);
            std::sort(entries, entries + parts * job.k);
            for (uint64_t place = 0; place < job.k; place++)
                gpci_set_top(&job, row, place, entries[place].index);
        }
    };
    return deal_rows(call, rows, parts, parts * room * sizeof(Entry), work);
}

template <class Code> void locate(const gpci_locating &job, uint64_t row)
{
    const gpci_rows &rows = job.rows;
    const uint64_t wanted = gpci_code_of(&rows.items, gpci_item_at(&job.values, row));
    uint64_t passed = 0;
    for_each_item<Code>(rows, row, 0, rows.length, [&](uint64_t, Code code) {
        passed += code < wanted;
        return true;
    });
    for_each_item<Code>(rows, row, 0, rows.length, [&](uint64_t index, Code code) {
        if (code != wanted || passed++ < job.rank)
            return true;
        gpci_finish_locating(&job, row, index);
        return false;
    });
}

} // namespace

gpc_status gpci_top_cpu(gpci_call *call, const gpci_top_job *job)
{
    return with_code(job->rows.items, [&](auto code) { return top<decltype(code)>(call, *job); });
}

gpc_status gpci_locate_cpu(gpci_call *call, const gpci_locating *job)
{
    in_parallel(call->handle.device, job->rows.count, gpci_divide_up(LEAST_PART, job->rows.length),
                [&](uint64_t row, uint64_t end) {
                    for (; row < end; row++)
                        with_code(job->rows.items,
                                  [&](auto code) { locate<decltype(code)>(*job, row); });
                });
    return GPC_OK;
}
