/* The work of one thread in --log2. */
#ifndef CDF_PLACE_LOG2_ITEMS_H
#define CDF_PLACE_LOG2_ITEMS_H

#include "common/loop.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum log2_method { LOG2_CLZ, LOG2_FLOAT, LOG2_DOUBLE, LOG2_METHODS } log2_method;

/* A method that rounds up may give 64. */
enum { LOG2_RESULTS = 65 };

PORTABLE unsigned log2_by(log2_method method, uint64_t x)
{
    if (method == LOG2_CLZ)
        return floor_log2(x);
    if (method == LOG2_DOUBLE)
        return (unsigned)log2((double)x);
    float real = (float)x;
    uint32_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return (bits >> (FLT_MANT_DIG - 1)) - (FLT_MAX_EXP - 1);
}

/* The histogram of a method's results on the arguments [begin, end). */
typedef struct log2_job {
    log2_method method;
    uint64_t begin;
    uint64_t end;
    uint64_t threads;
    uint64_t *histogram;
} log2_job;

/* Equal results in a row are added at once, so that the time is that of the logarithms. */
PORTABLE void log2_count_by(log2_method method, const log2_job *job, uint64_t first)
{
    unsigned latest = 0;
    uint64_t streak = 0;
    for (uint64_t offset = first; offset < job->end - job->begin;
         offset += job->threads, streak++) {
        unsigned result = log2_by(method, job->begin + offset);
        if (result == latest)
            continue;
        if (streak > 0)
            ATOMIC_FETCH(add, &job->histogram[latest], streak, RELAXED);
        latest = result;
        streak = 0;
    }
    if (streak > 0)
        ATOMIC_FETCH(add, &job->histogram[latest], streak, RELAXED);
}

/* One thread's share: every job->threads-th argument. Each method gets a loop of its own. */
PORTABLE void log2_count(const log2_job *job, uint64_t first)
{
    if (job->method == LOG2_CLZ)
        log2_count_by(LOG2_CLZ, job, first);
    else if (job->method == LOG2_FLOAT)
        log2_count_by(LOG2_FLOAT, job, first);
    else
        log2_count_by(LOG2_DOUBLE, job, first);
}

DEFINE_LOOP(log2_count, log2_job)

#endif
