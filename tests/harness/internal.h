/* Between the harness's own files. */
#ifndef PT_TESTS_INTERNAL_H
#define PT_TESTS_INTERNAL_H

#include "harness.h"

/* Starts a check: its name for messages, and its random numbers. */
void check_start(const char *name, uint64_t seed);

/* Calls `release` at check_clean_up, newest first. */
void check_defer(check *t, void (*release)(void *thing), void *thing);

/* Opens the context and queue. `threads` may be NULL. */
void check_open(check *t, const char *device, const char *threads);
void check_close(check *t);
const char *check_device_name(const check *t);

int bench_main(int count, char **words);

#endif
