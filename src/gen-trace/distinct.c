#include "gen-trace/distinct.h"

#include "common/progress.h"
#include "common/text.h"
#include "gen-trace/keyset.h"

enum {
    ROUND_KEYS = 64 * LAW_BLOCK_KEYS,
    /* Drawing every one of n equally likely keys takes about n ln n draws, which is below 30 n. */
    DRAWS_PER_KEY = 64,
    SPARE_DRAWS = 1 << 24,
    /* The yield is judged over this many new keys, and given the benefit of a few more. */
    WINDOW_KEYS = 64,
    BENEFIT_KEYS = 4
};

key_array draw_distinct(const key_law *law, gpc_device *device, uint64_t count)
{
    key_array array = {.type = law->domain.type};
    array_reserve(&array, count + ROUND_KEYS);
    key_set *seen = key_set_create(device, count);
    double budget = (double)count * DRAWS_PER_KEY + SPARE_DRAWS;
    uint64_t window_draws = 0;
    uint64_t window_keys = 0;
    for (uint64_t drawn = 0; array.count < count;) {
        uint64_t before = array.count;
        uint64_t round = gpci_min(ROUND_KEYS, law->length - drawn);
        law_fill(law, device, RANDOM_KEYS, drawn, round, array_reserve(&array, round));
        array.count += round;
        key_set_filter(seen, &array, before);
        array.count = gpci_min(array.count, count);
        progress_count(array.count, count);
        drawn += round;
        window_draws += round;
        window_keys += array.count - before;
        /* The yield only falls, so the present one bounds the draws still needed from below. */
        double yield = (double)(window_keys + BENEFIT_KEYS) / (double)window_draws;
        double needed = (double)(count - array.count) / yield;
        if (needed > 0 && (round == 0 || (double)drawn + needed > budget))
            die_usage("--distinct: '%s' gave only %s distinct keys in %s draws, and %s are out of "
                      "reach; lower -n or widen the distribution",
                      law->text, text_count(array.count).text, text_count(drawn).text,
                      text_count(count).text);
        if (window_keys >= WINDOW_KEYS)
            window_draws = window_keys = 0;
    }
    key_set_destroy(seen);
    return array;
}
