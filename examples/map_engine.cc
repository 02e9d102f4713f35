/* std::map as an engine of sl-bench, which times it and checks every answer.
 *
 *     c++ -O2 -shared -fPIC map_engine.cc $(pkg-config --cflags gpucore) -o map.so
 *     gen-trace | sl-bench --engine ./map.so,tuned */
#include <gpucore/engine.h>
#include <gpucore/key_code.h>
#include <map>

#ifndef ORDERED_MAP
#define ORDERED_MAP std::map
#define ENGINE_NAME "map"
#endif

namespace
{

/* A key's code is an unsigned number in the key's order. */
struct engine {
    const gpc_engine_setup &setup;
    ORDERED_MAP<uint64_t, uint64_t> pairs;
    const gpc_engine_batch *batch = nullptr;

    uint64_t get(const void *array, uint64_t i) const
    {
        return gpc_word_get(array, setup.width, i);
    }

    template <class Pair> void give(const Pair &pair, void *keys, void *values, uint64_t i) const
    {
        if (keys)
            gpc_word_set(keys, setup.width, i, gpc_key_decode(setup.type, pair.first));
        gpc_word_set(values, setup.width, i, pair.second);
    }

    void run(const gpc_engine_batch &b, uint64_t i)
    {
        const unsigned op = b.ops ? b.ops[i] : unsigned{b.op};
        const uint64_t key = gpc_key_encode(setup.type, get(b.keys, i));
        if (op == GPC_OP_INSERT) {
            b.hits[i] = pairs.try_emplace(key, get(b.values, i)).second;
        } else if (op == GPC_OP_PUT) {
            b.hits[i] = pairs.insert_or_assign(key, get(b.values, i)).second;
        } else if (op == GPC_OP_ERASE) {
            b.hits[i] = pairs.erase(key) > 0;
        } else if (op == GPC_OP_SCAN) {
            uint64_t to = b.scan_offsets[i];
            for (auto at = pairs.lower_bound(key); at != pairs.end() && to < b.scan_offsets[i + 1];
                 ++at)
                give(*at, b.scan_keys, b.scan_values, to++);
            b.scan_counts[i] = to - b.scan_offsets[i];
        } else {
            const auto at = pairs.find(key);
            b.hits[i] = at != pairs.end();
            if (b.hits[i])
                give(*at, nullptr, b.result_values, i);
        }
    }
};

constexpr unsigned WRITES = 1 << GPC_OP_INSERT | 1 << GPC_OP_PUT | 1 << GPC_OP_ERASE;

engine &self(void *map)
{
    return *static_cast<engine *>(map);
}

void run_piece(void *map, uint64_t begin, uint64_t end, unsigned)
{
    for (; begin < end; begin++)
        self(map).run(*self(map).batch, begin);
}

/* Reads may share the threads. */
gpc_status apply(void *map, const gpc_engine_batch *batch)
{
    const gpc_engine_setup &setup = self(map).setup;
    self(map).batch = batch;
    if (batch->kinds & WRITES)
        run_piece(map, 0, batch->count, 0);
    else
        setup.parallel_for(setup.device, batch->count, 1024, run_piece, map);
    return GPC_OK;
}

gpc_status load(void *map, const void *keys, const void *values, uint64_t count)
{
    engine &e = self(map);
    for (uint64_t i = 0; i < count; i++)
        e.pairs.try_emplace(gpc_key_encode(e.setup.type, e.get(keys, i)), e.get(values, i));
    return GPC_OK;
}

gpc_status export_pairs(void *map, void *keys, void *values)
{
    uint64_t to = 0;
    for (const auto &pair : self(map).pairs)
        self(map).give(pair, keys, values, to++);
    return GPC_OK;
}

} // namespace

const gpc_engine *gpc_engine_entry(void)
{
    static gpc_engine table = {};
    table.version = GPC_ENGINE_VERSION;
    table.name = ENGINE_NAME;
    table.kinds = WRITES | 1 << GPC_OP_FIND | 1 << GPC_OP_SCAN;
    table.create = [](const gpc_engine_setup *setup, void **map) {
        *map = new engine{*setup, {}};
        return GPC_OK;
    };
    table.destroy = [](void *map) { delete &self(map); };
    table.size = [](void *map) -> uint64_t { return self(map).pairs.size(); };
    table.load = load;
    table.apply = apply;
    table.export_pairs = export_pairs;
    return &table;
}
