/* How many cores this process may use: those of its affinity, within its control group's quota. */
#include "core/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Number `index` of the first line of FOLDER/NAME. "max", -1 and a missing file are all 0. */
static uint64_t read_number(const char *folder, const char *name, unsigned index)
{
    char text[PATH_MAX + NAME_MAX];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *at = fgets(text, sizeof text, file);
    (void)fclose(file);
    long long number = 0;
    for (unsigned i = 0; at && i <= index; i++)
        number = strtoll(at, &at, 10);
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t quota_in(const char *folder, bool unified)
{
    uint64_t time = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    uint64_t period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return time && period ? gpci_divide_up(time, period) : UINT64_MAX;
}

uint64_t gpci_core_quota(const char *memberships, const char *root)
{
    uint64_t least = UINT64_MAX;
    FILE *file = fopen(memberships, "re");
    if (!file)
        return least;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        bool unified = strncmp(line, "0::", 3) == 0;
        const char *group = strchr(line, '/');
        if (!group || !(unified || strstr(line, ":cpu,") || strstr(line, "cpu:")))
            continue;
        /* A quota may be set on the group or on any above it. */
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%s%s%s/", root, unified ? "" : "/cpu", group);
        while (strlen(folder) > strlen(root)) {
            *strrchr(folder, '/') = '\0';
            least = gpci_min(least, quota_in(folder, unified));
        }
    }
    (void)fclose(file);
    return least;
}

unsigned gpci_usable_cores(void)
{
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                 : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = gpci_core_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return count < 1 ? 1 : (unsigned)gpci_min(gpci_min((uint64_t)count, quota), GPCI_MAX_THREADS);
}
