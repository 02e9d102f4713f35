/* How much host memory is left, and the refusal of a run that needs more. */
#include "common/memory.h"

#include "common/message.h"
#include "common/text.h"

#include "common/bits.h"
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNLIMITED UINT64_MAX

/* The number after `label` at the start of a line of FOLDER/NAME, or `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise)
{
    char *path = text_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return otherwise;
    uint64_t number = otherwise;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *start = line + strlen(label), *end = NULL;
        uint64_t parsed = strtoull(start, &end, 10);
        number = end == start ? otherwise : parsed;
        break;
    }
    fclose(file);
    return number;
}

static uint64_t left_of(uint64_t limit, uint64_t used)
{
    return limit > used ? limit - used : 0;
}

static uint64_t left_by_system(void)
{
    uint64_t all_kib = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
    return 1024 * read_number("/proc", "meminfo", "MemAvailable:", all_kib);
}

static uint64_t left_by_ulimit(unsigned resource, const char *usage_label)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UNLIMITED;
    return left_of(limit.rlim_cur, 1024 * read_number("/proc/self", "status", usage_label, 0));
}

typedef struct cgroup_version {
    const char *marker; /* what precedes the group's path in /proc/self/cgroup */
    const char *root, *limit, *usage;
    const char *caches[2]; /* in memory.stat: usage that the kernel gives up on demand */
} cgroup_version;

static const cgroup_version cgroup_versions[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"inactive_file ", "active_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

/* A limit may be set on the group or on any group above it. */
static uint64_t left_by_group(const cgroup_version *version, const char *group)
{
    uint64_t least = UNLIMITED;
    char *folder = text_format("%s%s/", version->root, group);
    while (strlen(folder) > strlen(version->root)) {
        *strrchr(folder, '/') = '\0';
        uint64_t used = read_number(folder, version->usage, "", 0);
        for (size_t i = 0; i < LENGTH(version->caches); i++)
            used = left_of(used, read_number(folder, "memory.stat", version->caches[i], 0));
        least = min_of(least, left_of(read_number(folder, version->limit, "", UNLIMITED), used));
    }
    free(folder);
    return least;
}

static uint64_t left_by_cgroups(void)
{
    uint64_t least = UNLIMITED;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; i < LENGTH(cgroup_versions); i++) {
            const cgroup_version *version = &cgroup_versions[i];
            const char *marker = strstr(line, version->marker);
            if (marker)
                least = min_of(least, left_by_group(version, marker + strlen(version->marker)));
        }
    }
    fclose(file);
    return least;
}

uint64_t memory_available(void)
{
    return min_of(
        min_of(left_by_system(), left_by_cgroups()),
        min_of(left_by_ulimit(RLIMIT_AS, "VmSize:"), left_by_ulimit(RLIMIT_DATA, "VmData:")));
}

/* The greatest count of two digits, in the notation of the command line, up to `count`. */
static short_text round_count(uint64_t count)
{
    static const char *const suffixes[] = {"", "K", "M", "G"};
    uint64_t unit = 1;
    while (count / unit >= 100)
        unit *= 10;
    count -= count % unit;
    size_t suffix = 0;
    for (; count && count % 1000 == 0 && suffix + 1 < LENGTH(suffixes); suffix++)
        count /= 1000;
    short_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s", count, suffixes[suffix]);
    return result;
}

void memory_require_of(const char *kind, uint64_t available, uint64_t bytes, uint64_t count,
                       const char *things)
{
    const double margin = 0.9; /* for the needs that don't shrink with the count */
    if (bytes <= available)
        return;
    uint64_t fitting = (uint64_t)(margin * (double)count * (double)available / (double)bytes);
    die("%s %s need about %s of %s memory, but %s is available; try %s %s or fewer",
        text_count(count).text, things, text_bytes(bytes).text, kind, text_bytes(available).text,
        round_count(fitting).text, things);
}

void memory_require(uint64_t bytes, uint64_t count, const char *things)
{
    memory_require_of("host", memory_available(), bytes, count, things);
}
