/* Times the forms of the GPU's sort that cdf-place has no options for, beside CUB, whose results
 * they must equal.
 *
 *     sort-forms FORM LOG2_COUNT REPETITIONS
 *
 * It prints the median milliseconds of CUB and of gpc_sort. Keys are uniform. */
#include "common/bits.h"

#include <algorithm>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <gpucore.h>
#include <map>
#include <string>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <vector>

namespace
{

template <class T> using Array = thrust::device_vector<T>;

template <class T> T *raw(Array<T> &array)
{
    return thrust::raw_pointer_cast(array.data());
}

void require(gpc_status status)
{
    if (status != GPC_OK)
        throw std::runtime_error(gpc_status_text(status));
}

void require(cudaError_t error)
{
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

template <class Key> struct Draw {
    __host__ __device__ Key operator()(uint64_t i) const
    {
        if constexpr (std::is_same_v<Key, float>)
            return static_cast<float>(static_cast<int32_t>(scramble(i))) * 0x1p-31F;
        else
            return static_cast<Key>(__uint128_t{scramble(~i)} << 64 | scramble(i));
    }
};

struct Half {
    unsigned shift;

    __host__ __device__ uint64_t operator()(__uint128_t key) const
    {
        return static_cast<uint64_t>(key >> shift);
    }
};

struct Trial {
    gpc_device *device;
    uint64_t count;
    unsigned repetitions;

    template <class Key> Array<Key> draw() const
    {
        Array<Key> keys(count);
        thrust::tabulate(keys.begin(), keys.end(), Draw<Key>{});
        return keys;
    }

    template <class Work> void time(Work work) const
    {
        gpc_timer *timer = nullptr;
        std::vector<double> seconds(repetitions);
        require(gpc_timer_create(device, &timer));
        work();
        for (double &each : seconds) {
            require(cudaDeviceSynchronize());
            require(gpc_timer_start(timer, nullptr));
            work();
            require(gpc_timer_stop(timer, nullptr));
            require(gpc_timer_read(timer, &each));
        }
        gpc_timer_destroy(timer);
        std::sort(seconds.begin(), seconds.end());
        printf("%g ", seconds[repetitions / 2] * 1e3);
    }

    /* sort(scratch, bytes) follows CUB's convention. */
    template <class Sort> void time_cub(Sort sort) const
    {
        size_t bytes = 0;
        require(sort(nullptr, bytes));
        Array<char> scratch(bytes);
        time([&] { require(sort(raw(scratch), bytes)); });
    }

    template <class Key> Array<Key> by_radix(Array<Key> &keys) const
    {
        Array<Key> sorted(count);
        /* Each width has the type of count that is the faster. */
        const auto items =
            static_cast<std::conditional_t<std::is_same_v<Key, uint32_t>, uint64_t, uint32_t>>(
                count);
        time_cub([&](void *scratch, size_t &bytes) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, raw(keys), raw(sorted), items);
        });
        return sorted;
    }

    void time_ours(gpc_key_type type, gpc_sorter_options options, gpc_sort_batch batch,
                   const gpc_cdf *model = nullptr) const
    {
        gpc_sorter *sorter = nullptr;
        options.struct_size = sizeof options;
        batch.struct_size = sizeof batch;
        batch.count = count;
        require(gpc_sorter_create(device, type, &options, &sorter));
        require(gpc_sorter_set_model(sorter, model, nullptr));
        time([&] { require(gpc_sort(sorter, &batch, nullptr)); });
        gpc_sorter_destroy(sorter);
    }

    /* Whether the sort of one column gives the start of `expected`. */
    template <class Key>
    bool gives(Array<Key> &keys, const Array<Key> &expected, gpc_sort_batch batch,
               const gpc_cdf *model = nullptr) const
    {
        Array<Key> sorted(batch.top ? batch.top : count);
        batch.keys[0] = raw(keys);
        batch.sorted_keys[0] = raw(sorted);
        time_ours(type_of<Key>(), {}, batch, model);
        return thrust::equal(sorted.begin(), sorted.end(), expected.begin());
    }

    template <class Key> static gpc_key_type type_of()
    {
        return std::is_same_v<Key, float> ? GPC_F32 : sizeof(Key) == 4 ? GPC_U32 : GPC_U64;
    }
};

bool plain(const Trial &trial)
{
    Array<uint64_t> keys = trial.draw<uint64_t>();
    return trial.gives(keys, trial.by_radix(keys), {});
}

bool top(const Trial &trial)
{
    Array<float> keys = trial.draw<float>();
    gpc_sort_batch batch = {};
    batch.top = 100;
    return trial.gives(keys, trial.by_radix(keys), batch);
}

/* A model of one key puts all in one part, which no input can outdo against a sample. */
template <class Key> bool misled(const Trial &trial)
{
    Array<Key> keys = trial.draw<Key>();
    const Key only = 0;
    gpc_cdf *model = nullptr;
    require(gpc_cdf_create(trial.device, Trial::type_of<Key>(), nullptr, &model));
    require(gpc_cdf_fit(model, &only, 1, nullptr));
    const bool right = trial.gives(keys, trial.by_radix(keys), {}, model);
    gpc_cdf_destroy(model);
    return right;
}

/* CUB gets whole keys, and we get two columns. */
bool wide(const Trial &trial)
{
    Array<__uint128_t> keys = trial.draw<__uint128_t>();
    const Array<__uint128_t> expected = trial.by_radix(keys);
    std::vector<Array<uint64_t>> in(2, Array<uint64_t>(trial.count));
    std::vector<Array<uint64_t>> out = in;
    gpc_sorter_options options = {};
    gpc_sort_batch batch = {};
    options.ties[0].type = GPC_U64;
    for (unsigned c = 0; c < 2; c++) {
        thrust::transform(keys.begin(), keys.end(), in[c].begin(), Half{64 - 64 * c});
        batch.keys[c] = raw(in[c]);
        batch.sorted_keys[c] = raw(out[c]);
    }
    trial.time_ours(GPC_U64, options, batch);
    for (unsigned c = 0; c < 2; c++)
        thrust::transform(expected.begin(), expected.end(), in[c].begin(), Half{64 - 64 * c});
    return in == out;
}

/* Rows of 1024, or else eight segments that each have half of what is left. */
template <class Key, bool ROWS> bool segments(const Trial &trial)
{
    std::vector<uint64_t> starts = {0};
    while (starts.back() < trial.count) {
        const uint64_t left = trial.count - starts.back();
        starts.push_back(starts.back() + (ROWS ? 1024 : starts.size() < 8 ? left / 2 : left));
    }
    Array<uint64_t> offsets(starts.begin(), starts.end());
    Array<int> narrow(starts.begin(), starts.end());
    Array<Key> keys = trial.draw<Key>();
    Array<Key> expected(trial.count);
    trial.time_cub([&](void *scratch, size_t &bytes) {
        return cub::DeviceSegmentedSort::SortKeys(
            scratch, bytes, raw(keys), raw(expected), static_cast<int>(trial.count),
            static_cast<int>(starts.size() - 1), raw(narrow), raw(narrow) + 1);
    });
    gpc_sort_batch batch = {};
    batch.row_length = ROWS ? 1024 : 0;
    batch.offsets = ROWS ? nullptr : raw(offsets);
    batch.segments = ROWS ? 0 : starts.size() - 1;
    return trial.gives(keys, expected, batch);
}

} // namespace

int main(int argc, char **argv)
try {
    const std::map<std::string, bool (*)(const Trial &)> forms = {
        {"plain", plain},
        {"top", top},
        {"wide", wide},
        {"misled-u32", misled<uint32_t>},
        {"misled-u64", misled<uint64_t>},
        {"rows-f32", segments<float, true>},
        {"rows-u64", segments<uint64_t, true>},
        {"skewed-u64", segments<uint64_t, false>}};
    if (argc != 4 || !forms.contains(argv[1]))
        throw std::runtime_error("usage: sort-forms FORM LOG2_COUNT REPETITIONS");
    Trial trial = {nullptr, uint64_t{1} << std::clamp(std::stoi(argv[2]), 10, 31),
                   static_cast<unsigned>(std::max(std::stoi(argv[3]), 1))};
    require(gpc_device_open(nullptr, &trial.device));
    if (!forms.at(argv[1])(trial))
        throw std::runtime_error("the result differs from CUB's");
    gpc_device_close(trial.device);
    puts("");
    return 0;
} catch (const std::exception &error) {
    (void)fprintf(stderr, "sort-forms: %s\n", error.what());
    return 1;
}
