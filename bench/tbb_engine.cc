/* oneTBB's concurrent_map as an engine of sl-bench, on all threads. It offers load and find. With
 * repeated keys its load may keep any of them, which the checker refuses, so give it distinct ones.
 */
#include <gpucore/engine.h>
#include <gpucore/key_code.h>
#include <oneapi/tbb/concurrent_map.h>

namespace
{

constexpr uint64_t GRAIN = 1024;

struct engine {
    const gpc_engine_setup &setup;
    tbb::concurrent_map<uint64_t, uint64_t> pairs;

    uint64_t code_at(const void *keys, uint64_t index) const
    {
        return gpc_key_encode(setup.type, gpc_word_get(keys, setup.width, index));
    }

    template <class Item> gpc_status for_each(uint64_t count, Item item) const
    {
        auto work = [](void *context, uint64_t begin, uint64_t end, unsigned) {
            for (; begin < end; begin++)
                (*static_cast<Item *>(context))(begin);
        };
        setup.parallel_for(setup.device, count, GRAIN, work, &item);
        return GPC_OK;
    }
};

engine &self(void *map)
{
    return *static_cast<engine *>(map);
}

gpc_status load(void *map, const void *keys, const void *values, uint64_t count)
{
    engine &e = self(map);
    return e.for_each(count, [&](uint64_t i) {
        e.pairs.emplace(e.code_at(keys, i), gpc_word_get(values, e.setup.width, i));
    });
}

gpc_status apply(void *map, const gpc_engine_batch *batch)
{
    const engine &e = self(map);
    return e.for_each(batch->count, [&](uint64_t i) {
        const auto pair = e.pairs.find(e.code_at(batch->keys, i));
        batch->hits[i] = pair != e.pairs.end();
        if (batch->hits[i])
            gpc_word_set(batch->result_values, e.setup.width, i, pair->second);
    });
}

} // namespace

const gpc_engine *gpc_engine_entry(void)
{
    static gpc_engine table = {};
    table.version = GPC_ENGINE_VERSION;
    table.name = "tbb";
    table.kinds = 1 << GPC_OP_FIND;
    table.create = [](const gpc_engine_setup *setup, void **map) {
        *map = new engine{*setup, {}};
        return GPC_OK;
    };
    table.destroy = [](void *map) { delete &self(map); };
    table.size = [](void *map) -> uint64_t { return self(map).pairs.size(); };
    table.load = load;
    table.apply = apply;
    return &table;
}
