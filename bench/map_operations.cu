/* Times the skip list's ordered reads, its updates and its snapshots, on random u64 keys, and
 * checks each answer. It prints a label, a tab, the median and the slowest in microseconds.
 *
 *     map-operations LOG2_SIZE */
#include "timing.h"

#include <gpucore/skiplist.cuh>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

namespace
{

using array = thrust::device_vector<uint64_t>;
constexpr unsigned ADDS = 1 << 20, THREADS = 256, FEW = 4096;

uint64_t *data(array &vector)
{
    return vector.data().get();
}

/* Keys are multiples of 16, so that those beside them are absent. */
struct random_key {
    __device__ uint64_t operator()(uint64_t i) const
    {
        return gpci_scramble(i + 1) << 4;
    }
};

/* Uniform ranks, or ones that follow the continuous form of Zipf's law for 0.99. */
struct random_rank {
    uint64_t size;
    bool skewed;

    __device__ uint64_t operator()(uint64_t i) const
    {
        const uint64_t dice = gpci_scramble(~i);
        const double share = ldexp(static_cast<double>(dice >> 11), -53);
        const double place = pow(1 + share * (pow(static_cast<double>(size), 0.01) - 1), 100);
        return (skewed ? gpci_scramble(static_cast<uint64_t>(place)) : dice) % size;
    }
};

struct key_near {
    const uint64_t *sorted, *ranks;
    uint64_t offset;

    __device__ uint64_t operator()(uint64_t i) const
    {
        return sorted[ranks[i]] + offset;
    }
};

__global__ void add_to_one_key(gpucore::skiplist_view<uint64_t> view)
{
    if (view.add(1, 1) != GPC_OK)
        __trap();
}

/* Each key starts as its own value. */
struct scene {
    uint64_t size;
    array sorted, ranks, present, asked, keys, values;
    gpc_skiplist *list = nullptr;

    explicit scene(uint64_t count)
        : size(count), sorted(count), ranks(count), present(count), asked(count), keys(count),
          values(count)
    {
        thrust::tabulate(sorted.begin(), sorted.end(), random_key{});
        thrust::sort(sorted.begin(), sorted.end());
        require(gpc_skiplist_create(device, GPC_U64, nullptr, &list));
        require(gpc_skiplist_reserve(list, 2 * size, size, nullptr));
        require(gpc_skiplist_load(list, data(sorted), data(sorted), size, nullptr, nullptr));
    }

    void draw(bool skewed, int offset)
    {
        thrust::tabulate(ranks.begin(), ranks.end(), random_rank{size, skewed});
        thrust::tabulate(present.begin(), present.end(), key_near{data(sorted), data(ranks), 0});
        thrust::tabulate(asked.begin(), asked.end(),
                         key_near{data(sorted), data(ranks), static_cast<uint64_t>(offset)});
    }

    template <class Call> void time(const char *label, const array *wanted, Call call)
    {
        double times[ROUNDS];
        for (double &time : times) {
            thrust::fill(values.begin(), values.end(), 0);
            start();
            time = stop(call());
            expect(!wanted || values == *wanted, label);
        }
        printf("%s", label);
        end_row(times);
    }

    uint64_t total()
    {
        require(gpc_skiplist_export(list, nullptr, data(values), size, nullptr));
        return thrust::reduce(values.begin(), values.end());
    }
};

void time_reads(scene &s)
{
    uint64_t *asked = data(s.asked), *keys = data(s.keys), *values = data(s.values);
    s.draw(false, 0);
    s.time("find", &s.present,
           [&] { return gpc_skiplist_find(s.list, asked, s.size, values, nullptr, nullptr); });
    s.time("rank", &s.ranks,
           [&] { return gpc_skiplist_rank(s.list, asked, s.size, values, nullptr); });
    s.time("select", &s.present, [&] {
        return gpc_skiplist_select(s.list, data(s.ranks), s.size, keys, values, nullptr, nullptr);
    });
    s.draw(false, 1);
    s.time("floor", &s.present, [&] {
        return gpc_skiplist_floor(s.list, asked, s.size, keys, values, nullptr, nullptr);
    });
    s.draw(false, -1);
    s.time("ceiling", &s.present, [&] {
        return gpc_skiplist_ceiling(s.list, asked, s.size, keys, values, nullptr, nullptr);
    });
}

void time_updates(scene &s)
{
    uint64_t *asked = data(s.asked);
    for (const bool skewed : {false, true}) {
        s.draw(skewed, 0);
        s.time(skewed ? "find-or-insert, Zipf" : "find-or-insert", &s.present, [&] {
            return gpc_skiplist_find_or_insert(s.list, asked, asked, s.size, data(s.values),
                                               nullptr, nullptr);
        });
    }
    for (const bool skewed : {false, true}) {
        s.draw(skewed, 0);
        const uint64_t before = s.total();
        s.time(skewed ? "add, Zipf" : "add", nullptr,
               [&] { return gpc_skiplist_add(s.list, asked, asked, s.size, nullptr, nullptr); });
        expect(s.total() == before + ROUNDS * thrust::reduce(s.asked.begin(), s.asked.end()),
               "an add was lost");
    }
}

void time_snapshots(scene &s)
{
    double times[2][ROUNDS];
    s.draw(false, 1);
    for (unsigned round = 0; round < ROUNDS; round++) {
        gpc_skiplist *snapshot = nullptr;
        uint64_t *fresh = data(s.asked) + round * FEW;
        const uint64_t highest = UINT64_MAX;
        uint64_t sizes[2];
        require(gpc_skiplist_size(s.list, &sizes[0]));
        start();
        times[0][round] = stop(gpc_skiplist_snapshot(s.list, &snapshot, nullptr));
        start();
        times[1][round] = stop(gpc_skiplist_insert(s.list, fresh, fresh, FEW, nullptr, nullptr));
        require(gpc_skiplist_rank(snapshot, &highest, 1, &sizes[1], nullptr));
        expect(sizes[0] == sizes[1], "a snapshot has changed");
        gpc_skiplist_destroy(snapshot);
    }
    printf("take a snapshot");
    end_row(times[0]);
    printf("then insert %u spread keys", FEW);
    end_row(times[1]);
}

void time_hot_adds(const scene &s)
{
    double times[ROUNDS];
    for (double &time : times) {
        gpucore::skiplist_view<uint64_t> view;
        require(view.begin(s.list, ADDS));
        start();
        add_to_one_key<<<ADDS / THREADS, THREADS>>>(view);
        time = stop(GPC_OK);
        require(gpc_skiplist_view_end(s.list, nullptr));
    }
    const uint64_t key = 1;
    uint64_t sum = 0;
    require(gpc_skiplist_find(s.list, &key, 1, &sum, nullptr, nullptr));
    expect(sum == uint64_t{ROUNDS} * ADDS, "an add was lost");
    printf("2^20 adds to one key, from a kernel");
    end_row(times);
}

} // namespace

int main(int argc, char **argv)
try {
    const unsigned long bits = argc == 2 ? strtoul(argv[1], nullptr, 10) : 0;
    expect(bits >= 16 && bits <= 28, "usage: map-operations LOG2_SIZE");
    setvbuf(stdout, nullptr, _IOLBF, 0);
    require(gpc_device_open(nullptr, &device));
    require(gpc_timer_create(device, &timer));
    scene s(uint64_t{1} << bits);
    time_reads(s);
    time_updates(s);
    time_snapshots(s);
    time_hot_adds(s);
    gpc_skiplist_destroy(s.list);
    gpc_timer_destroy(timer);
    gpc_device_close(device);
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    (void)fprintf(stderr, "map-operations: %s\n", error.what());
    return EXIT_FAILURE;
}
