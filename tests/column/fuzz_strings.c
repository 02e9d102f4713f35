/* For libFuzzer: the calls that take strings, on any offsets. An input is a byte of flags, a count,
 * a signed step to each offset, and the strings' bytes. Each array is allocated to its exact size.
 */
#include <gpucore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDE = 1, DESCENDING = 2, NULLS = 4, NULLS_FIRST = 8 };

typedef struct sample {
    gpc_column strings;
    int64_t offsets[UINT8_MAX + 1];
    bool is_sound;
} sample;

static void require(bool condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "wrong: %s\n", what);
        abort();
    }
}

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = malloc(size);
    require(copy, "memory");
    return memcpy(copy, bytes, size);
}

/* The two greatest steps lead far outside. */
static sample sample_of(unsigned flags, size_t count, const int8_t *steps, size_t data_bytes)
{
    sample made = {.is_sound = true};
    int32_t narrow[UINT8_MAX + 1];
    const int64_t far = flags & WIDE ? INT64_MAX : INT32_MAX;
    for (int64_t i = 0, at = 0; i <= (int64_t)count; i++) {
        at += steps[i];
        made.offsets[i] = steps[i] == INT8_MAX ? far : steps[i] == INT8_MIN ? -far - 1 : at;
        narrow[i] = (int32_t)made.offsets[i];
        made.is_sound &= steps[i] >= 0 && (uint64_t)made.offsets[i] <= data_bytes;
    }
    made.strings =
        (gpc_column){.type = flags & WIDE ? GPC_LARGE_STRING : GPC_STRING,
                     .data = copy_of(steps + count + 1, data_bytes),
                     .length = count,
                     .validity = flags & NULLS ? copy_of(steps, (count + 7) / 8) : NULL,
                     .descending = !!(flags & DESCENDING),
                     .nulls_first = !!(flags & NULLS_FIRST),
                     .offsets = flags & WIDE ? copy_of(made.offsets, (count + 1) * sizeof(int64_t))
                                             : copy_of(narrow, (count + 1) * sizeof(int32_t)),
                     .data_bytes = data_bytes};
    return made;
}

static bool succeeds(const sample *given, gpc_status status, const char *call)
{
    require(status == GPC_OK || (status == GPC_ERR_OFFSETS && !given->is_sound), call);
    return status == GPC_OK;
}

static bool comes_before(const sample *given, int64_t i, int64_t j)
{
    const char *data = given->strings.data;
    const int64_t *a = given->offsets + i, *b = given->offsets + j;
    const int64_t m = a[1] - a[0], n = b[1] - b[0];
    const int bytes = memcmp(data + *a, data + *b, (size_t)(m < n ? m : n));
    const int64_t sign = bytes ? bytes : m - n;
    return sign ? (sign < 0) != given->strings.descending : i < j;
}

static void take(const gpc_context *context, const sample *given, const gpc_column *rows)
{
    int64_t places[UINT8_MAX + 1];
    uint8_t validity[(UINT8_MAX + 1) / 8];
    const gpc_column offsets = {GPC_I64, places, .length = rows->length + 1};
    gpc_column to = {GPC_LARGE_STRING, .length = rows->length, .validity = validity,
                     .offsets = places};
    if (!succeeds(given, gpc_take_offsets(context, &given->strings, rows, &offsets, &to.data_bytes),
                  "take's offsets"))
        return;
    to.data = malloc(to.data_bytes);
    succeeds(given, gpc_take(context, &given->strings, rows, &to), "take");
    free(to.data);
}

static void call_all(const gpc_context *context, const sample *given)
{
    const gpc_column *strings = &given->strings;
    const uint64_t count = strings->length;
    int64_t *rows = calloc(count, sizeof *rows);
    require(rows, "memory");
    const gpc_column numbers = {GPC_I64, rows, .length = count};
    const gpc_column flags = {GPC_BOOL, rows, .length = count};
    const gpc_column first = {GPC_I64, rows, .length = 1};
    if (succeeds(given, gpc_sort_columns(context, strings, 1, NULL, NULL, &numbers), "sort"))
        for (uint64_t i = 1; i < count && given->is_sound && !strings->validity; i++)
            require(comes_before(given, rows[i - 1], rows[i]), "the order");
    succeeds(given, gpc_select_top(context, strings, NULL, 1, NULL, &first), "top");
    succeeds(given, gpc_ranks(context, strings, NULL, GPC_RANK_MIN, GPC_NANS_OMIT, &numbers),
             "ranks");
    succeeds(given, gpc_search_column(context, strings, NULL, strings, GPC_LOWER_BOUND, &numbers),
             "search");
    succeeds(given, gpc_isin(context, strings, strings, &flags), "isin");
    gpc_groups *groups = NULL;
    succeeds(given, gpc_groups_create(context, strings, 1, 0, &groups), "groups");
    gpc_groups_destroy(context, groups);
    gpc_matches *matches = NULL;
    succeeds(given, gpc_join(context, strings, strings, 1, GPC_JOIN_INNER, 0, &matches), "join");
    gpc_matches_destroy(context, matches);
    for (uint64_t i = 0; i < count; i++)
        rows[i] = (int64_t)(count - 1 - i);
    take(context, given, &numbers);
    free(rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    static gpc_context context;
    if (!context.device)
        require(gpc_device_open(NULL, &context.device) == GPC_OK, "the device");
    if (size < 2 || input[1] == 0 || size < 3U + input[1])
        return 0;
    const sample given =
        sample_of(input[0], input[1], (const int8_t *)input + 2, size - 3 - input[1]);
    call_all(&context, &given);
    free(given.strings.data);
    free(given.strings.validity);
    free((void *)given.strings.offsets);
    return 0;
}
