/* Narrowing on the CPU, where the kept codes are finished by quickselect. Many rows are shared out
 * among the threads; of few, each pass is. */
#include "select/narrow.h"
#include "select/workers.h"

#include <algorithm>
#include <numeric>

using namespace gpci;

namespace
{

constexpr unsigned BATCH = 16;
constexpr unsigned QUEUE = 256;
constexpr unsigned MOST_TARGETS = 2 * GPCI_MOST_SHARES;
constexpr unsigned LEAST_BIN_BITS = 12, MOST_BIN_BITS = 16;
constexpr uint64_t LEAST_PART = 1 << 18;
constexpr uint64_t LEAST_ROOM = 1 << 12;
constexpr uint64_t KEPT_SHARE = 11; /* the kept codes take so many times less memory than a row */

/* What one thread counts in a pass. Its bins follow it. */
template <class Code> struct Counts {
    uint64_t nulls;
    Code least[MOST_TARGETS];
    Code beyond[MOST_TARGETS];

    uint64_t *bins()
    {
        return reinterpret_cast<uint64_t *>(this + 1);
    }
};

struct Plan {
    gpci_brackets brackets;
    uint64_t room;
    uint64_t parts; /* of a pass */
    unsigned bin_bits;
    uint64_t counts_bytes; /* for each part */
};

/* Puts the codes of these ranks, which are in order, in their places. */
template <class Code>
void place(Code *codes, uint64_t begin, uint64_t end, const uint64_t *ranks, const uint64_t *last)
{
    ranks = std::lower_bound(ranks, last, begin);
    last = std::lower_bound(ranks, last, end);
    if (ranks == last)
        return;
    const uint64_t rank = ranks[(last - ranks - 1) / 2];
    if (rank == begin)
        std::iter_swap(codes + begin, std::min_element(codes + begin, codes + end));
    else
        std::nth_element(codes + begin, codes + rank, codes + end);
    place(codes, begin, rank, ranks, last);
    place(codes, rank + 1, end, ranks, last);
}

template <class Code> class Narrower
{
  public:
    Narrower(gpc_device *on, const gpci_quantile_job &wanted, const Plan &how, char *scratch)
        : device(on), job(wanted), plan(how), memory(scratch),
          kept(reinterpret_cast<Code *>(scratch + how.parts * how.counts_bytes)),
          target_count(wanted.share_count * gpci_targets_of_share(&wanted))
    {
    }

    void select(uint64_t row)
    {
        start = row * job.rows.length;
        ranges = 1;
        read_bracket(job, gpci_brackets{}, row, 0, lows, spans);
        if (job.rows.length <= plan.room)
            keep_all();
        else if (plan.brackets.narrow)
            sift(row);
        else
            narrow(true);
        const unsigned each = gpci_targets_of_share(&job);
        for (unsigned share = 0; share < job.share_count; share++)
            gpci_finish_share(&job, row, share, counts, targets[share * each].low,
                              targets[share * each + each - 1].low);
    }

  private:
    gpc_device *device;
    const gpci_quantile_job &job;
    const Plan &plan;
    char *memory;
    Code *kept;
    unsigned target_count;
    uint64_t start = 0;
    gpci_row_counts counts = {};
    Target targets[MOST_TARGETS] = {};
    unsigned ranges = 0;
    Code lows[MOST_TARGETS] = {}, spans[MOST_TARGETS] = {};
    uint64_t before[MOST_TARGETS + 1] = {}; /* the items in the earlier ranges */

    Counts<Code> &counts_of(uint64_t part) const
    {
        return *reinterpret_cast<Counts<Code> *>(memory + part * plan.counts_bytes);
    }

    template <class Work> void for_each_part(Work work) const
    {
        if (plan.parts == 1)
            work(0);
        else
            in_parallel(device, plan.parts, 1, [&](uint64_t part, uint64_t) { work(part); });
    }

    /* Calls use(codes, count), and returns how many are null. */
    template <class Use> uint64_t for_each_batch(uint64_t part, Use use) const
    {
        const gpci_column column = job.rows.items;
        const uint64_t each = gpci_divide_up(job.rows.length, plan.parts);
        const uint64_t end = start + gpci_min((part + 1) * each, job.rows.length);
        uint64_t nulls = 0;
        for (uint64_t first = start + part * each; first < end; first += BATCH) {
            Code codes[BATCH];
            nulls += Reader<Code>{column}.read(first, 1, end, codes);
            use(codes, gpci_min(BATCH, end - first));
        }
        return nulls;
    }

    template <class Use> uint64_t for_each_code(uint64_t part, Use use) const
    {
        return for_each_batch(part, [&](const Code *codes, uint64_t count) {
            for (uint64_t i = 0; i < count; i++)
                use(codes[i]);
        });
    }

    /* The last that starts at or below the code, or the first. */
    unsigned range_of(Code code) const
    {
        unsigned range = 0;
        for (unsigned left = ranges; left > 1; left -= left / 2)
            range += lows[range + left / 2] <= code ? left / 2 : 0;
        return range;
    }

    void aim(uint64_t nulls, uint64_t within)
    {
        counts.present = job.rows.length - nulls;
        counts.numbers = numbers_among<Code>(counts.present, within, job.greatest);
        for (unsigned i = 0; i < target_count; i++)
            targets[i] = gpci_has_quantiles(counts, job.nans)
                             ? Target{0, job.greatest, gpci_target_rank(&job, i, counts.numbers), 0}
                             : Target{};
    }

    void keep_all()
    {
        const auto greatest = static_cast<Code>(job.greatest);
        uint64_t held = 0;
        const uint64_t nulls = for_each_code(0, [&](Code code) {
            kept[held] = code;
            held += code <= greatest;
        });
        aim(nulls, held);
        finish(held);
    }

    void finish(uint64_t held)
    {
        uint64_t ranks[MOST_TARGETS];
        unsigned open = 0;
        for (Target *target = targets; target < targets + target_count; target++)
            if (target->low < target->high)
                ranks[open++] = target->rank += before[range_of(static_cast<Code>(target->low))];
        std::sort(ranks, ranks + open);
        place(kept, 0, held, ranks, ranks + open);
        for (Target *target = targets; target < targets + target_count; target++)
            if (target->low < target->high)
                target->low = kept[target->rank];
    }

    void list_ranges()
    {
        Target open[MOST_TARGETS];
        Target *end = std::copy_if(targets, targets + target_count, open,
                                   [](const Target &target) { return target.low < target.high; });
        std::sort(open, end, [](const Target &a, const Target &b) { return a.low < b.low; });
        ranges = 0;
        for (const Target *target = open; target < end; target++)
            if (target == open || target->low != target[-1].low) {
                lows[ranges] = static_cast<Code>(target->low);
                spans[ranges] = static_cast<Code>(target->high - target->low);
                before[ranges + 1] = before[ranges] + target->size;
                ranges++;
            }
    }

    void count_part(uint64_t part, unsigned bits) const
    {
        Counts<Code> &mine = counts_of(part);
        uint64_t *bins = mine.bins();
        std::fill_n(bins, ranges << bits, 0);
        std::fill_n(mine.least, ranges, ABSENT<Code>);
        std::fill_n(mine.beyond, ranges, 0);
        const auto add = [](Code code, Code low, Code span, unsigned shift, uint64_t *own,
                            Code &least, Code &beyond) {
            if (code - low > span)
                return;
            own[(code - low) >> shift]++;
            least = std::min(least, code);
            beyond = std::max<Code>(beyond, code + 1);
        };
        if (ranges > 1) {
            mine.nulls = for_each_code(part, [&](Code code) {
                const unsigned r = range_of(code);
                add(code, lows[r], spans[r], bin_shift(spans[r], bits), bins + (r << bits),
                    mine.least[r], mine.beyond[r]);
            });
            return;
        }
        const Code low = lows[0], span = spans[0];
        const unsigned shift = bin_shift(span, bits);
        Code least = ABSENT<Code>, beyond = 0;
        mine.nulls = for_each_code(
            part, [&](Code code) { add(code, low, span, shift, bins, least, beyond); });
        mine.least[0] = least;
        mine.beyond[0] = beyond;
    }

    /* The bins of the result hold running sums. */
    Counts<Code> &count(unsigned bits) const
    {
        for_each_part([&](uint64_t part) { count_part(part, bits); });
        Counts<Code> &all = counts_of(0);
        for (uint64_t part = 1; part < plan.parts; part++) {
            Counts<Code> &more = counts_of(part);
            all.nulls += more.nulls;
            for (unsigned r = 0; r < ranges; r++) {
                all.least[r] = std::min(all.least[r], more.least[r]);
                all.beyond[r] = std::max(all.beyond[r], more.beyond[r]);
            }
            for (unsigned bin = 0; bin < ranges << bits; bin++)
                all.bins()[bin] += more.bins()[bin];
        }
        for (uint64_t *own = all.bins(); own < all.bins() + (ranges << bits); own += 1U << bits)
            std::partial_sum(own, own + (1U << bits), own);
        return all;
    }

    /* choose(codes, count, queue) appends some codes and returns the new end. `held` goes on
     * counting them once they overflow. */
    template <class Choose> uint64_t keep(uint64_t part, uint64_t *held, Choose choose) const
    {
        Code queue[QUEUE + BATCH], *end = queue;
        const auto flush = [&] {
            const auto count = static_cast<uint64_t>(end - queue);
            const uint64_t first = GPCI_FETCH_ADD(held, count, RELAXED);
            if (first + count <= plan.room)
                std::copy_n(queue, count, kept + first);
            end = queue;
        };
        const uint64_t nulls = for_each_batch(part, [&](const Code *codes, uint64_t count) {
            end = choose(codes, count, end);
            if (end >= queue + QUEUE)
                flush();
        });
        flush();
        return nulls;
    }

    Code *append_those_in_ranges(const Code *codes, uint64_t count, Code *end) const
    {
        for (uint64_t i = 0; i < count; i++) {
            const Code code = codes[i];
            const unsigned range = range_of(code);
            const bool is_inside = code - lows[range] <= spans[range];
            *end = code;
            end += is_inside;
        }
        return end;
    }

    void keep_ranges()
    {
        uint64_t held = 0;
        for_each_part([&](uint64_t part) {
            keep(part, &held, [&](const Code *codes, uint64_t count, Code *end) {
                return append_those_in_ranges(codes, count, end);
            });
        });
        finish(held);
    }

    struct BracketCounts {
        Count nulls, within, under[GPCI_MOST_BRACKETS], through[GPCI_MOST_BRACKETS];
    };

    /* Places past the end count as ABSENT, but are not kept. */
    void sift_part(uint64_t part, uint64_t *held, BracketCounts &all) const
    {
        const auto greatest = static_cast<Code>(job.greatest);
        BracketCounts mine = {};
        mine.nulls = keep(part, held, [&](const Code *codes, uint64_t count, Code *end) {
            Code within = 0, inside = 0;
            for (unsigned i = 0; i < BATCH && greatest != ABSENT<Code>; i++)
                within += codes[i] <= greatest;
            mine.within += within;
            for (unsigned r = 0; r < ranges; r++) {
                const Code low = lows[r], high = low + spans[r];
                Code under = 0, through = 0;
                for (unsigned i = 0; i < BATCH; i++)
                    under += codes[i] < low, through += codes[i] <= high;
                mine.under[r] += under;
                mine.through[r] += through;
                inside += spans[r] || ranges > 1 ? through - under : 0;
            }
            return inside ? append_those_in_ranges(codes, count, end) : end;
        });
        GPCI_FETCH_ADD(&all.nulls, mine.nulls, RELAXED);
        GPCI_FETCH_ADD(&all.within, mine.within, RELAXED);
        for (unsigned r = 0; r < ranges; r++) {
            GPCI_FETCH_ADD(&all.under[r], mine.under[r], RELAXED);
            GPCI_FETCH_ADD(&all.through[r], mine.through[r], RELAXED);
        }
    }

    /* Keeps what the brackets hold, which is enough unless they miss or overflow. */
    void sift(uint64_t row)
    {
        uint64_t held = 0;
        BracketCounts all = {};
        ranges = plan.brackets.count;
        for (unsigned r = 0; r < ranges; r++)
            read_bracket(job, plan.brackets, row, r, lows, spans);
        for_each_part([&](uint64_t part) { sift_part(part, &held, all); });
        aim(all.nulls, all.within);
        bool are_kept = held <= plan.room;
        for (unsigned i = 0; i < target_count && gpci_has_quantiles(counts, job.nans); i++)
            are_kept &= place_among_brackets<Code>(
                job, i, counts.numbers, {ranges, lows, spans, all.under, all.through}, targets[i]);
        list_ranges();
        if (are_kept && ranges > 0)
            finish(static_cast<uint64_t>(append_those_in_ranges(kept, held, kept) - kept));
        else
            narrow(false);
    }

    void narrow(bool first)
    {
        for (; ranges > 0 && (first || before[ranges] > plan.room); first = false) {
            const unsigned bits = plan.bin_bits - gpci_log2_up(ranges);
            Counts<Code> &all = count(bits);
            if (first)
                aim(all.nulls, all.bins()[(1U << bits) - 1]);
            for (Target *target = targets; target < targets + target_count; target++) {
                if (target->low == target->high)
                    continue;
                const unsigned range = range_of(static_cast<Code>(target->low));
                const uint64_t *own = all.bins() + (range << bits);
                const uint64_t *bin = std::upper_bound(own, own + (1U << bits), target->rank);
                const uint64_t passed = bin == own ? 0 : bin[-1];
                target->rank -= passed;
                target->size = *bin - passed;
                narrow_to_bin(*target, static_cast<uint64_t>(bin - own), bits, all.least[range],
                              all.beyond[range]);
            }
            list_ranges();
        }
        if (ranges > 0)
            keep_ranges();
    }
};

template <class Code>
gpc_status narrow(gpci_call *call, const gpci_quantile_job &job, const gpci_brackets &brackets)
{
    gpc_device *device = call->handle.device;
    const gpci_rows &rows = job.rows;
    const uint64_t row_bytes = rows.length * rows.items.bytes;
    Plan plan = {};
    plan.brackets = brackets;
    plan.room = gpci_clamped(row_bytes / KEPT_SHARE / sizeof(Code), LEAST_ROOM, rows.length);
    plan.parts = parts_for(device, rows, LEAST_PART);
    plan.bin_bits = static_cast<unsigned>(
        gpci_clamped(gpci_log2(row_bytes / plan.parts / 256 | 1), LEAST_BIN_BITS, MOST_BIN_BITS));
    if (rows.length > plan.room)
        plan.counts_bytes = sizeof(Counts<Code>) + (sizeof(uint64_t) << plan.bin_bits);
    const uint64_t bytes = plan.parts * plan.counts_bytes + plan.room * sizeof(Code);
    return deal_rows(call, rows, plan.parts, bytes,
                     [&](uint64_t begin, uint64_t end, char *scratch) {
                         Narrower<Code> narrower(device, job, plan, scratch);
                         for (uint64_t row = begin; row < end; row++)
                             narrower.select(row);
                     });
}

} // namespace

gpc_status gpci_narrow_cpu(gpci_call *call, const gpci_quantile_job *job,
                           const gpci_brackets *brackets)
{
    return with_code(job->rows.items,
                     [&](auto code) { return narrow<decltype(code)>(call, *job, *brackets); });
}
