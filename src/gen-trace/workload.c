#include "gen-trace/workload.h"

#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define YCSB_THETA 0.99
#define MOST_OPS (UINT64_C(1) << 40)

typedef struct core_workload {
    const char *name;
    double weights[STEP_KINDS];
    access_kind access;
} core_workload;

static const core_workload core_workloads[] = {
    {"a", {[GPC_OP_FIND] = 50, [GPC_OP_PUT] = 50}, ACCESS_YCSB},
    {"b", {[GPC_OP_FIND] = 95, [GPC_OP_PUT] = 5}, ACCESS_YCSB},
    {"c", {[GPC_OP_FIND] = 100}, ACCESS_YCSB},
    {"d", {[GPC_OP_FIND] = 95, [GPC_OP_INSERT] = 5}, ACCESS_LATEST},
    {"e", {[GPC_OP_SCAN] = 95, [GPC_OP_INSERT] = 5}, ACCESS_YCSB},
    {"f", {[GPC_OP_FIND] = 50, [STEP_FIND_THEN_PUT] = 50}, ACCESS_YCSB}};

static const char *const access_names[] = {[ACCESS_UNIFORM] = "uniform",
                                           [ACCESS_ZIPF] = "zipf",
                                           [ACCESS_YCSB] = "ycsb",
                                           [ACCESS_LATEST] = "latest"};

static const option_spec specs[] = {
    {"workload", "a..f", "after the keys, run a YCSB core workload on them", option_text,
     .offset = offsetof(workload, core)},
    {"mix", "OP=WEIGHT,...",
     "or any mix of find, insert, put, erase, next, previous, scan and pop, as in "
     "find=80,insert=10,erase=10",
     option_text, .offset = offsetof(workload, mix)},
    {"ops", "N", "the operations to run (default: one for each key)", option_count,
     .offset = offsetof(workload, ops), .max = MOST_OPS},
    {"access", "LAW",
     "which keys they pick: uniform, zipf[:THETA], ycsb or latest (default: the workload's own, "
     "or uniform)",
     option_text, .offset = offsetof(workload, access_text)},
    {"miss", "RATIO", "the share of reads and erases that ask for an absent key (default 0)",
     option_real, .offset = offsetof(workload, miss)},
    {"batch", "N", "the operations in a batch (default 2^20)", option_count,
     .offset = offsetof(workload, batch), .min = 1},
    {"scan-length", "N", "a scan asks for 1 to N pairs (default 100)", option_count,
     .offset = offsetof(workload, scan_length), .min = 1, .max = UINT32_MAX},
    {0}};

option_group workload_group(workload *work)
{
    *work = (workload){.batch = UINT64_C(1) << 20, .scan_length = 100, .theta = YCSB_THETA};
    return (option_group){"Workloads", specs, work};
}

static void parse_core(workload *work)
{
    for (size_t i = 0; i < LENGTH(core_workloads); i++) {
        if (strcasecmp(core_workloads[i].name, work->core) == 0) {
            memcpy(work->shares, core_workloads[i].weights, sizeof work->shares);
            work->access = core_workloads[i].access;
            return;
        }
    }
    die_usage("--workload: '%s' is not one of a, b, c, d, e, f", work->core);
}

static gpc_op op_named(const char *name)
{
    for (gpc_op op = GPC_OP_FIND; op <= GPC_OP_POP; op++)
        if (strcmp(gpc_op_name(op), name) == 0)
            return op;
    die_usage("--mix: '%s' is not one of find, insert, put, erase, next, previous, scan, pop",
              name);
}

static void parse_mix(workload *work)
{
    char *copy = text_format("%s", work->mix);
    bool named[STEP_KINDS] = {false};
    for (char *rest = copy; rest;) {
        char *weight = strsep(&rest, ",");
        const char *name = strsep(&weight, "=");
        gpc_op op = op_named(name);
        if (named[op])
            die_usage("--mix: '%s' names %s twice", work->mix, name);
        named[op] = true;
        if (!weight || !parse_real(weight, &work->shares[op]) || work->shares[op] < 0)
            die_usage("--mix: '%s' needs a weight of 0 or more for %s, as in %s=50", work->mix,
                      name, name);
    }
    free(copy);
}

static void normalise(workload *work)
{
    double total = 0;
    for (size_t step = 0; step < STEP_KINDS; step++)
        total += work->shares[step];
    if (total == 0 || !isfinite(total))
        die_usage("--mix: the weights of '%s' must have a finite sum above 0", work->mix);
    for (size_t step = 0; step < STEP_KINDS; step++)
        work->shares[step] /= total;
}

static void parse_access(workload *work)
{
    const char *text = work->access_text;
    const char prefix[] = "zipf:";
    if (strncmp(text, prefix, strlen(prefix)) == 0) {
        if (!parse_real(text + strlen(prefix), &work->theta) || work->theta < 0)
            die_usage("--access: '%s' needs a THETA of 0 or more", text);
        text = access_names[ACCESS_ZIPF];
    }
    for (size_t kind = 0; kind < LENGTH(access_names); kind++) {
        if (strcmp(access_names[kind], text) == 0) {
            work->access = (access_kind)kind;
            return;
        }
    }
    die_usage("--access: '%s' is not one of uniform, zipf[:THETA], ycsb, latest", text);
}

void workload_resolve(workload *work)
{
    work->wanted = work->core || work->mix;
    work->ops_given = option_given("ops");
    if (!work->wanted) {
        for (const option_spec *spec = specs; spec->name; spec++)
            option_forbid(spec->name, "needs --workload or --mix");
        return;
    }
    if (work->core && work->mix)
        die_usage("--workload and --mix exclude each other");
    if (work->miss < 0 || work->miss > 1)
        die_usage("--miss: '%s' is not a ratio from 0 to 1", text_real(work->miss).text);
    if (work->core)
        parse_core(work);
    else
        parse_mix(work);
    normalise(work);
    if (work->access_text)
        parse_access(work);
}

char *workload_describe(const workload *work)
{
    if (!work->wanted)
        return text_format("%s", "");
    return text_format(" --%s %s --ops %" PRIu64 " --access %s --miss %s --batch %" PRIu64
                       " --scan-length %" PRIu64,
                       work->core ? "workload" : "mix", work->core ? work->core : work->mix,
                       work->ops,
                       work->access_text ? work->access_text : access_names[work->access],
                       text_real(work->miss).text, work->batch, work->scan_length);
}
