/* A device's pool of host threads, behind gpc_parallel_for. */
#ifndef GPCI_CORE_THREADS_H
#define GPCI_CORE_THREADS_H

#include "core/device.h"

enum { GPCI_MAX_THREADS = 1024 };

/* The cores that this process may run on. */
unsigned gpci_usable_cores(void);
/* The cores' worth of time that its control groups allow, rounded up, or UINT64_MAX. The paths
 * stand for /proc/self/cgroup and /sys/fs/cgroup. */
uint64_t gpci_core_quota(const char *memberships, const char *root);

/* Starts device->threads - 1 helpers, or as many as the system allows. */
gpc_status gpci_threads_start(gpc_device *device);
void gpci_threads_stop(gpc_device *device);

#endif
