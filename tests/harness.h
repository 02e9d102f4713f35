/* The main() of every Check program. It runs the program's suite once on each back end and
 * reports in TAP; without a GPU, that run is reported as skipped. GPUCORE_TEST_DEVICE=cpu or gpu
 * picks one, and then a missing GPU is a failure. Check's CK_RUN_CASE picks a test case. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "basics.h"

#include <check.h>
#include <gpucore.h>
#include <stdbool.h>

/* Each program defines this. It is called once for each back end, before test_device is open, and
 * returns NULL if it has nothing to run there. */
Suite *test_suite(bool gpu);

/* Adds a test as a case of its own, so that the report and CK_RUN_CASE know it by name. A loop
 * test runs with _i from 0 to `count` - 1. */
void test_add(Suite *suite, const TTest *test);
void test_add_loop(Suite *suite, const TTest *test, int count);

extern gpc_device *test_device;
extern gpc_device_kind test_device_kind;

#define ck_assert_status(call, status) ck_assert_int_eq((call), (status))
#define ck_assert_ok(call) ck_assert_status(call, GPC_OK)

/* A device copy of a host array, for gpc_device_free(). It fails the test rather than return NULL.
 */
void *test_upload(const void *host, uint64_t bytes);

/* A device of the kind under test whose host and device allocations are counted and can fail. */
typedef struct test_faults {
    gpc_device *device;
    int64_t countdown; /* the allocation that finds this at 0 fails; negative is never */
    bool refusing;     /* every device allocation fails */
    int64_t live;      /* allocations not yet released */
} test_faults;

/* Its host allocator, for what takes no device. */
gpc_allocator test_faulty_host_allocator(test_faults *faults);
void test_faults_open(test_faults *faults);
/* Closes the device, and fails the test if anything leaked. */
void test_faults_close(test_faults *faults);

#endif
