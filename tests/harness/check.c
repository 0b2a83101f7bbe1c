/* A check's failures, memory and random numbers. */
#include "internal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SKIPPED = 77 };

typedef struct deferred {
    struct deferred *next;
    void (*release)(void *thing);
    void *thing;
} deferred;

static const char *current_name = "setting up";
static char current_case[512];
static uint64_t current_seed, random_state;
static deferred *pending;

void check_start(const char *name, uint64_t seed) {
    current_name = name;
    current_case[0] = '\0';
    random_state = current_seed = seed;
    for (; *name; name++)
        random_state = random_state * 131 + (unsigned char)*name;
}

void check_case(check *t, const char *format, ...) {
    (void)t;
    va_list values;
    va_start(values, format);
    vsnprintf(current_case, sizeof current_case, format, values);
    va_end(values);
}

const char *check_device_name(const check *t) {
    const pt_device_info *device = t->queue ? pt_queue_device(t->queue) : NULL;
    return device ? device->name : "cpu";
}

void check_fail(check *t, const char *format, ...) {
    va_list values;
    printf("FAIL %s on %s, seed %" PRIu64 ": %s\n  ", current_name, check_device_name(t),
           current_seed, current_case);
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    printf("\n");
    fflush(stdout);
    _exit(1);
}

void check_skip(check *t, const char *reason) {
    (void)t;
    printf("skip %s: %s\n", current_name, reason);
    fflush(stdout);
    _exit(SKIPPED);
}

void check_no_error(check *t, const pt_error *error) {
    if (error)
        check_fail(t, "%s", pt_error_message(error));
}

void check_finish(check *t) {
    pt_error *error = NULL;
    pt_queue_finish(t->queue, &error);
    check_no_error(t, error);
}

void check_open(check *t, const char *device, const char *threads) {
    pt_error *error = NULL;
    t->context = pt_context_new(&error);
    if (t->context && pt_context_set(t->context, "device", device, &error) &&
        (!threads || pt_context_set(t->context, "threads", threads, &error)))
        t->queue = pt_queue_open(t->context, &error);
    check_no_error(t, error);
}

void check_close(check *t) {
    pt_queue_close(&t->queue);
    pt_context_free(&t->context);
}

void check_defer(check *t, void (*release)(void *thing), void *thing) {
    deferred *entry = malloc(sizeof *entry);
    EXPECT(entry);
    *entry = (deferred){pending, release, thing};
    pending = entry;
}

void check_clean_up(check *t) {
    (void)t;
    while (pending) {
        deferred *entry = pending;
        pending = entry->next;
        entry->release(entry->thing);
        free(entry);
    }
}

/* Of exactly this size, so that a sanitizer sees any access past the end. */
void *check_alloc(check *t, size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    EXPECT(memory);
    check_defer(t, free, memory);
    return memory;
}

/* SplitMix64. */
uint64_t random_bits(check *t) {
    (void)t;
    uint64_t bits = random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t random_between(check *t, uint64_t low, uint64_t high) {
    uint64_t count = high - low + 1;
    return count ? low + random_bits(t) % count : random_bits(t);
}

double random_unit(check *t) {
    return (double)(random_bits(t) >> 11) * 0x1p-53;
}
