/* A block writes a slab from the pairs that it holds. A few lanes write each node together, so that
 * device memory sees only whole sectors. Included once for each width. */

#if GPCI_WIDTH == 32
enum {
    GPCI_SL_COLUMNS = GPCI_SL_SLOTS + 2,
    GPCI_SL_PARENTS = GPCI_SL_APEX - GPCI_SL_FIRST_PARENT,
    GPCI_SL_MOST_HELD = (int)GPCI_SL_SLAB_PAIRS + GPCI_SL_TILE
};

/* A node is two rows of words, and a column has a slot's key and value or two of its other fields.
 * A part is so many columns, which take 16 bytes of each row. */
#define GPCI_SL_PART (128U / GPCI_WIDTH)
#define GPCI_SL_COLUMN_OF(field) \
    ((unsigned)(offsetof(GPCI_SL_NODE, field) / sizeof(GPCI_WORD) % GPCI_SL_COLUMNS))
#define GPCI_SL_FIRST_SLOT GPCI_SL_COLUMN_OF(keys)
#define GPCI_SL_HIGH_COLUMN GPCI_SL_COLUMN_OF(high)

/* A block's loops over nodes, and over the first columns of one's parts. */
#define GPCI_SL_NODE_LANES GPCI_CREW_OR_HOST(GPCI_SL_COLUMNS / GPCI_SL_PART, 1U)
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name. */
#define GPCI_SL_EACH_NODE(node, count)                                     \
    for (unsigned node = GPCI_MEMBER / GPCI_SL_NODE_LANES; node < (count); \
         node += GPCI_MEMBERS / GPCI_SL_NODE_LANES)
#define GPCI_SL_EACH_PART(start)                                           \
    GPCI_UNROLL                                                            \
    for (unsigned start = GPCI_MEMBER % GPCI_SL_NODE_LANES * GPCI_SL_PART; \
         start < GPCI_SL_COLUMNS; start += GPCI_SL_NODE_LANES * GPCI_SL_PART)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Of 32 places in a merge: those that items take, and how many take earlier ones. */
typedef struct __attribute__((aligned(8))) gpci_sl_taken {
    uint32_t places;
    uint32_t before;
} gpci_sl_taken;

/* The caches may drop it first. */
GPCI_INLINE void gpci_sl_store_part(void *to, const void *words)
{
#ifdef __CUDA_ARCH__
    uint4 part;
    memcpy(&part, words, sizeof part);
    __stcs(static_cast<uint4 *>(to), part);
#else
    memcpy(to, words, 16);
#endif
}
#endif

/* Sorted pairs. On a GPU they may be the merge of two stretches, of which the second starts at
 * GPCI_SL_SLAB_PAIRS and has the places that are taken. */
typedef struct GPCI_W(held) {
    GPCI_WORD keys[GPCI_SL_MOST_HELD];
    GPCI_WORD values[GPCI_SL_MOST_HELD];
    GPCI_WORD highs[GPCI_SL_LEAVES];
    gpci_sl_taken taken[GPCI_SL_MOST_HELD / 32 + 1];
} GPCI_W(held);

GPCI_INLINE unsigned GPCI_W(held_at)(const GPCI_W(held) * held, bool is_merge, unsigned place)
{
    if (!is_merge)
        return place;
    const gpci_sl_taken taken = held->taken[place / 32];
    const unsigned items = taken.before + gpci_popcount(taken.places & ((1U << place % 32) - 1));
    return taken.places >> place % 32 & 1 ? GPCI_SL_SLAB_PAIRS + items : place - items;
}

/* Writes a part of a packed node. `rows` has the keys of its slots, or the node's `high`, and then
 * their values. Free slots hold zeros, as does a node that has no place in its level. */
GPCI_INLINE void GPCI_W(write_part)(gpci_sl_slab *slab, uint32_t number, unsigned start,
                                    uint32_t status, uint32_t next, GPCI_WORD rows[2][GPCI_SL_PART])
{
    GPCI_WORD *words = (GPCI_WORD *)GPCI_W(gpci_sl_packed_node)(slab, number) + start;
    const unsigned count = status >> 20;
    GPCI_UNROLL
    for (unsigned i = 0, column = start; i < GPCI_SL_PART; i++, column++) {
        const bool is_live = column - GPCI_SL_FIRST_SLOT < count;
        const GPCI_WORD high = next ? rows[0][i] : status ? GPCI_WORD_MAX : 0;
        const GPCI_WORD key = is_live ? rows[0][i] : 0, value = is_live ? rows[1][i] : 0;
#if GPCI_WIDTH == 32
        rows[0][i] = column == 0 ? status : column == 1 ? count : key;
        rows[1][i] = column == GPCI_SL_HIGH_COLUMN ? high : column == 1 ? next : value;
#else
        rows[0][i] = column == 0                     ? (uint64_t)count << 32 | status
                     : column == GPCI_SL_HIGH_COLUMN ? high
                                                     : key;
        rows[1][i] = column == 0 ? next : value;
#endif
    }
    GPCI_IS_GLOBAL(words);
    gpci_sl_store_part(words, rows[0]);
    gpci_sl_store_part(words + GPCI_SL_COLUMNS, rows[1]);
}

/* A part of a parent, or after those of the apex. */
GPCI_INLINE void GPCI_W(write_upper)(gpci_sl_slab *slab, const GPCI_WORD *highs, unsigned leaves,
                                     unsigned node, unsigned start)
{
    const bool is_apex = node == GPCI_SL_PARENTS;
    const unsigned children = is_apex ? (leaves + GPCI_SL_FILL - 1) / GPCI_SL_FILL : leaves;
    const unsigned first = is_apex ? 0 : node * GPCI_SL_FILL;
    const unsigned end = is_apex ? children : (unsigned)gpci_min(first + GPCI_SL_FILL, children);
    GPCI_WORD rows[2][GPCI_SL_PART];
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_SL_PART; i++) {
        const bool has_high = start + i == GPCI_SL_HIGH_COLUMN;
        const unsigned child = has_high ? end : first + start + i - GPCI_SL_FIRST_SLOT;
        rows[0][i] =
            (child > 0 && child < children ? highs[child * (is_apex ? GPCI_SL_FILL : 1) - 1] + 1
                                           : 0) -
            has_high;
        rows[1][i] = (is_apex ? GPCI_SL_FIRST_PARENT : GPCI_SL_FIRST_LEAF) + child;
    }
    GPCI_W(write_part)(slab, GPCI_SL_FIRST_PARENT + node, start,
                       first < end ? gpci_sl_packed_status(1 + is_apex, end - first) : 0,
                       end < children ? GPCI_SL_FIRST_PARENT + node + 1 : 0, rows);
}

/* The index node over every `stride`-th leaf from `first` on. */
GPCI_INLINE gpci_index_node GPCI_W(index_leaves)(const GPCI_WORD *highs, unsigned leaves,
                                                 unsigned first, unsigned stride)
{
    const unsigned last =
        first < leaves ? (unsigned)gpci_min((leaves - 1 - first) / stride, GPCI_INDEX_FAN - 1) : 0;
    uint64_t bounds[GPCI_INDEX_FAN];
    GPCI_UNROLL
    for (unsigned i = 1; i < GPCI_INDEX_FAN; i++)
        bounds[i] = last ? highs[first + (i < last ? i : last) * stride - 1] : 0;
    return gpci_scaled_node(bounds, last);
}

/* Makes the first `pairs` a segment's, with its counts and its root. It holds one barrier, after
 * which it reads only the highs. */
GPCI_INLINE void GPCI_W(write_slab)(const gpci_sl_map *map, uint32_t segment, gpci_sl_slab *slab,
                                    GPCI_W(held) * held, bool is_merge, uint32_t pairs)
{
    const unsigned leaves =
        (unsigned)gpci_min(gpci_max(pairs / GPCI_SL_LEAST_FILL, 1), GPCI_SL_LEAVES);
    const uint32_t step = ((pairs << 16) + leaves - 1) / leaves;
    GPCI_SL_EACH_NODE (leaf, map->leaves) {
        const unsigned first = leaf * step >> 16;
        const unsigned count = leaf < leaves ? ((leaf + 1) * step >> 16) - first : 0;
        const uint32_t status = leaf < leaves ? gpci_sl_packed_status(0, count) : 0;
        const uint32_t next = leaf + 1 < leaves ? GPCI_SL_FIRST_LEAF + leaf + 1 : 0;
        GPCI_SL_EACH_PART (start) {
            GPCI_WORD rows[2][GPCI_SL_PART];
            GPCI_UNROLL
            for (unsigned i = 0; i < GPCI_SL_PART; i++) {
                const bool has_high = start + i == GPCI_SL_HIGH_COLUMN;
                const unsigned slot = has_high ? count - 1 : start + i - GPCI_SL_FIRST_SLOT;
                const unsigned from =
                    GPCI_W(held_at)(held, is_merge, slot < count ? first + slot : 0);
                rows[0][i] = held->keys[from];
                rows[1][i] = held->values[from];
                if (has_high)
                    held->highs[leaf] = rows[0][i];
            }
            GPCI_W(write_part)(slab, GPCI_SL_FIRST_LEAF + leaf, start, status, next, rows);
        }
    }
    GPCI_HUDDLE();
    GPCI_SL_EACH_NODE (node, GPCI_SL_PARENTS + 1) {
        GPCI_SL_EACH_PART (start)
            GPCI_W(write_upper)(slab, held->highs, leaves, node, start);
    }
    /* The last members have had no node. After the groups comes the root. */
    for (unsigned i = GPCI_MEMBERS - 1 - GPCI_MEMBER; i <= GPCI_SL_GROUPS; i += GPCI_MEMBERS) {
        const bool is_root = i == GPCI_SL_GROUPS;
        const gpci_index_node node = GPCI_W(index_leaves)(
            held->highs, leaves, is_root ? 0 : i * GPCI_INDEX_FAN, is_root ? GPCI_INDEX_FAN : 1);
        *(is_root ? &slab->root : &slab->groups[i]) = node;
        if (!is_root)
            continue;
        slab->top = UINT64_C(2) << 32 | GPCI_SL_APEX;
        slab->holders = slab->retired = 0;
        map->counts[segment] = pairs;
        gpci_sl_set_root(map, segment, slab, &node);
    }
}

/* Carries out a plan. The block needs no barrier before the next. */
GPCI_INLINE void GPCI_W(build_slab)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                    GPCI_W(held) * held, uint64_t number)
{
    const gpci_sl_plan plan = rebuild->plans[number];
    uint64_t tile = plan.first_tile;
    for (uint32_t i = GPCI_MEMBER; i < plan.count;) {
        if (gpci_sl_pairs_before(rebuild, tile + 1) <= plan.rank + i)
            tile = gpci_sl_tile_of(rebuild, tile + 1, plan.last_tile, plan.rank + i);
        const gpci_pairs from = GPCI_W(merged_at)(rebuild, tile, plan.rank + i);
        const uint32_t end =
            (uint32_t)gpci_min(gpci_sl_pairs_before(rebuild, tile + 1) - plan.rank, plan.count);
        for (uint32_t at = 0; i < end; i += GPCI_MEMBERS, at += GPCI_MEMBERS) {
            GPCI_SL_START_COPY(&held->keys[i], (const GPCI_WORD *)from.keys + at);
            GPCI_SL_START_COPY(&held->values[i], (const GPCI_WORD *)from.values + at);
        }
    }
    if (GPCI_MEMBER == 0) {
        map->list.slabs[plan.segment] = plan.slab;
        map->list.index.bounds[plan.segment + 1] = plan.bound;
    }
    GPCI_SL_AWAIT_COPIES();
    GPCI_HUDDLE();
    GPCI_W(write_slab)(map, plan.segment, plan.slab, held, false, plan.count);
}
