/* oneTBB's concurrent_map as an engine, for sl-bench-tbb: the same operands, threads and checker
 * as ours. It runs on the CPU and offers load and find; with repeated keys its load may keep any
 * of them, which the checker refuses, so give it distinct ones. */
#include "sl-bench/engine.h"

#include "common/bits.h"
#include <gpucore/key_code.h>
#include <oneapi/tbb/concurrent_map.h>

namespace
{

constexpr uint64_t GRAIN = 1024;

struct tbb_map {
    const engine_setup *setup;
    size_t width;
    tbb::concurrent_map<uint64_t, uint64_t> pairs;

    uint64_t code_at(const void *keys, uint64_t index) const
    {
        return gpc_key_encode(setup->type, word_at(keys, width, index));
    }

    template <class Item> void for_each(uint64_t count, Item item) const
    {
        auto work = [](void *context, uint64_t begin, uint64_t end, unsigned) {
            for (; begin < end; begin++)
                (*static_cast<Item *>(context))(begin);
        };
        gpc_parallel_for(setup->run->device, count, GRAIN, work, &item);
    }
};

tbb_map &self_of(void *map)
{
    return *static_cast<tbb_map *>(map);
}

/* A node has its pair, its height and on average two links. */
uint64_t node_bytes(uint64_t pairs)
{
    return pairs * 6 * sizeof(uint64_t);
}

uint64_t estimate(const engine_setup *setup)
{
    return node_bytes(setup->sizes.pairs);
}

void *create(const engine_setup *setup)
{
    if (setup->run->gpu)
        die_usage("the tbb engine needs --device cpu");
    return new tbb_map{setup, gpc_key_bytes(setup->type), {}};
}

void destroy(void *map)
{
    delete &self_of(map);
}

void clear(void *map)
{
    self_of(map).pairs.clear();
}

uint64_t load(void *map, const void *keys, const void *values, uint64_t count)
{
    tbb_map &self = self_of(map);
    uint64_t before = self.pairs.size();
    self.for_each(count, [&](uint64_t i) {
        self.pairs.emplace(self.code_at(keys, i), word_at(values, self.width, i));
    });
    return self.pairs.size() - before;
}

void apply(void *map, const engine_batch *batch)
{
    const tbb_map &self = self_of(map);
    const gpc_skiplist_batch &arrays = batch->arrays;
    self.for_each(arrays.count, [&](uint64_t i) {
        auto pair = self.pairs.find(self.code_at(arrays.keys, i));
        arrays.hits[i] = pair != self.pairs.end();
        set_word(arrays.result_values, self.width, i, arrays.hits[i] ? pair->second : 0);
    });
}

/* The map does not tell its memory, so the bytes are the estimate. */
engine_stats describe(void *map)
{
    uint64_t size = self_of(map).pairs.size();
    return {size, node_bytes(size), node_bytes(size), node_bytes(size)};
}

void export_pairs(void *map, void *keys, void *values, uint64_t)
{
    const tbb_map &self = self_of(map);
    uint64_t place = 0;
    for (const auto &[code, value] : self.pairs) {
        set_word(keys, self.width, place, gpc_key_decode(self.setup->type, code));
        set_word(values, self.width, place++, value);
    }
}

const engine_type tbb_engine = {"tbb",       OP_BIT(GPC_OP_FIND),
                                0,           estimate,
                                create,      destroy,
                                clear,       nullptr,
                                load,        apply,
                                nullptr,     describe,
                                export_pairs};

} // namespace

const engine_type *const engine_types[MAX_ENGINES + 1] = {&tuned_engine, &lockfree_engine,
                                                          &tbb_engine};
