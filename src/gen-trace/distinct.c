#include "gen-trace/distinct.h"

#include "common/progress.h"
#include "common/text.h"
#include "gen-trace/keyset.h"

#include <stdlib.h>

enum {
    ROUND_KEYS = 64 * LAW_BLOCK_KEYS,
    /* Drawing every one of n equally likely keys takes about n ln n draws, which is below 30 n. */
    DRAWS_PER_KEY = 64,
    SPARE_DRAWS = 1 << 24,
    /* The yield is judged over this many new keys, and given the benefit of a few more. */
    WINDOW_KEYS = 64,
    BENEFIT_KEYS = 4,
    /* The pilot sample is cut into cells of this many keys. */
    CELL_KEYS = 32
};

/* The pilot's estimate errs by a few percent at most. */
#define PILOT_MARGIN 1.1

/* About the most distinct keys that `draws` can give, judged from the spacing of a pilot sample.
 * It takes the keys within a cell to be equally likely, which can only raise the result, and every
 * draw from the sample's tails to be new. */
static double most_distinct(const key_law *law, gpc_device *device, double draws)
{
    key_array pilot = {.type = law->domain.type};
    law_fill(law, device, RANDOM_KEYS, 0, ROUND_KEYS, array_reserve(&pilot, ROUND_KEYS));
    pilot.count = ROUND_KEYS;
    array_sort(&pilot, device);
    double cell_draws = draws * CELL_KEYS / ROUND_KEYS;
    double most = 2 * cell_draws;
    for (uint64_t i = CELL_KEYS / 2; i + CELL_KEYS < ROUND_KEYS; i += CELL_KEYS) {
        double width = (double)(array_code(&pilot, i + CELL_KEYS) - array_code(&pilot, i));
        most += width > 0 ? -width * expm1(-cell_draws / width) : 0;
    }
    free(pilot.keys);
    return most * PILOT_MARGIN;
}

NO_RETURN static void give_up(const key_law *law, uint64_t count)
{
    die_usage("--distinct: %s keys are out of reach of '%s', which repeats too often; lower -n or "
              "widen the distribution",
              text_count(count).text, law->text);
}

key_array draw_distinct(const key_law *law, gpc_device *device, uint64_t count)
{
    double budget = (double)count * DRAWS_PER_KEY + SPARE_DRAWS;
    if (count > ROUND_KEYS && !law->kind->ordered &&
        most_distinct(law, device, budget) < (double)count)
        give_up(law, count);
    key_array array = {.type = law->domain.type};
    array_reserve(&array, count + ROUND_KEYS);
    key_set *seen = key_set_create(device, count);
    uint64_t window_draws = 0;
    uint64_t window_keys = 0;
    for (uint64_t drawn = 0; array.count < count;) {
        uint64_t before = array.count;
        uint64_t round = min_of(ROUND_KEYS, law->length - drawn);
        law_fill(law, device, RANDOM_KEYS, drawn, round, array_reserve(&array, round));
        array.count += round;
        key_set_filter(seen, &array, before);
        array.count = min_of(array.count, count);
        progress_count(array.count, count);
        drawn += round;
        window_draws += round;
        window_keys += array.count - before;
        /* The yield only falls, so the present one bounds the draws still needed from below. */
        double yield = (double)(window_keys + BENEFIT_KEYS) / (double)window_draws;
        double needed = (double)(count - array.count) / yield;
        if (needed > 0 && (round == 0 || (double)drawn + needed > budget))
            give_up(law, count);
        if (window_keys >= WINDOW_KEYS)
            window_draws = window_keys = 0;
    }
    key_set_destroy(seen);
    return array;
}
