/* Timing one operation, by the host's clock and the device's. */
#include "measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "runtime/context.h"

enum { MIN_RUNS = 5, MAX_RUNS = 201 };

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

typedef struct launches {
    double first, last, busy;
    measurement *result;
} launches;

static void record(void *user, const char *kernel, double start, double end) {
    launches *seen = user;
    measurement *result = seen->result;
    seen->first = fmin(seen->first, start);
    seen->last = fmax(seen->last, end);
    seen->busy += end - start;
    size_t i = 0;
    while (i < result->kernel_count && strcmp(result->kernels[i].name, kernel) != 0)
        i++;
    if (i == MAX_KERNELS)
        return;
    if (i == result->kernel_count)
        snprintf(result->kernels[result->kernel_count++].name, sizeof result->kernels[i].name, "%s",
                 kernel);
    result->kernels[i].seconds += end - start;
    result->kernels[i].launches++;
}

static void reopen_queue(check *t) {
    pt_error *error = NULL;
    pt_queue_close(&t->queue);
    t->queue = pt_queue_open(t->context, &error);
    check_no_error(t, error);
}

static void run_once(check *t, bench_work work, void *user, size_t run) {
    work(t, user, run % BENCH_COPIES);
    check_finish(t);
}

/* In runs of its own, as recording events slows the host. */
static void profile(check *t, bench_work work, void *user, size_t runs, measurement *result) {
    double spans[MAX_RUNS], busy[MAX_RUNS];
    launches seen = {.result = result};
    t->context->profile = record;
    t->context->profile_user = &seen;
    reopen_queue(t);
    for (size_t run = 0; run < BENCH_COPIES; run++)
        run_once(t, work, user, run);
    result->kernel_count = 0;
    memset(result->kernels, 0, sizeof result->kernels);
    for (size_t run = 0; run < runs; run++) {
        seen = (launches){INFINITY, -INFINITY, 0, result};
        run_once(t, work, user, run);
        spans[run] = fmax(seen.last - seen.first, 0);
        busy[run] = seen.busy;
    }
    result->span = median(spans, runs);
    result->busy = median(busy, runs);
    for (size_t i = 0; i < result->kernel_count; i++) {
        result->kernels[i].seconds /= (double)runs;
        result->kernels[i].launches /= (double)runs;
    }
    t->context->profile = NULL;
    reopen_queue(t);
}

measurement measure(check *t, bench_work work, void *user, double seconds) {
    measurement result = {0};
    double times[MAX_RUNS];
    size_t runs = 0;
    for (size_t run = 0; run < BENCH_COPIES; run++)
        run_once(t, work, user, run);
    for (double until = pt_os_seconds() + seconds;
         runs < MIN_RUNS || (runs < MAX_RUNS && pt_os_seconds() < until); runs++) {
        double start = pt_os_seconds();
        run_once(t, work, user, runs);
        times[runs] = pt_os_seconds() - start;
    }
    result.host = median(times, runs);
    if (pt_queue_device(t->queue))
        profile(t, work, user, runs, &result);
    return result;
}
