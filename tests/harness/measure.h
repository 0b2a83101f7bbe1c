#ifndef PT_TESTS_MEASURE_H
#define PT_TESTS_MEASURE_H

#include "internal.h"

#define MAX_KERNELS 32

typedef void (*bench_work)(check *t, void *user, unsigned copy);

/* Medians, in seconds. */
typedef struct measurement {
    double host; /* from the call until the work is done */
    double span; /* from the first kernel's start to the last one's end */
    double busy; /* the kernels' own times together */
    struct {
        char name[64];
        double seconds, launches; /* means for one operation */
    } kernels[MAX_KERNELS];
    size_t kernel_count;
} measurement;

/* Warms up, then repeats `work` for about this many seconds. May replace the check's queue. */
measurement measure(check *t, bench_work work, void *user, double seconds);

#endif
