/* The timing of awaited calls, for the benchmark's helper programs. Each is one file. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <errno.h>
#include <gpucore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 9 };

static gpc_device *device;
static gpc_timer *timer;

static void expect(bool holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s: %s\n", program_invocation_short_name, what);
    exit(EXIT_FAILURE);
}

static void require(gpc_status status)
{
    expect(status == GPC_OK, gpc_status_text(status));
}

static void start(void)
{
    require(gpc_stream_wait(device, NULL));
    require(gpc_timer_start(timer, NULL));
}

/* Microseconds since the start, for the call that gave this status. */
static double stop(gpc_status status)
{
    double seconds = 0;
    require(status);
    require(gpc_timer_stop(timer, NULL));
    require(gpc_timer_read(timer, &seconds));
    return seconds * 1e6;
}

static int compare(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Prints a tab, the median and the slowest. */
static void end_row(double *times)
{
    qsort(times, ROUNDS, sizeof *times, compare);
    printf("\t%g %g\n", times[ROUNDS / 2], times[ROUNDS - 1]);
}

#endif
