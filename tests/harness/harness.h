/* One harness for C checks and benchmarks. A file in tests/parity or tests/unit registers its own.
 */
#ifndef PT_TESTS_HARNESS_H
#define PT_TESTS_HARNESS_H

#include <pixtally/image.h>
#include <pixtally/plugin.h>

typedef struct check {
    pt_context *context;
    pt_queue *queue; /* on the back end under test */
    bool small;      /* under a simulator: keep to a few thousand pixels and a few kernel builds */
    unsigned effort; /* 1 by default; multiply the number of random rounds by it */
} check;

/* CHECK runs once on each back end; UNIT runs on the C back end only. */
#define CHECK(name) HARNESS_REGISTER(name, true)
#define UNIT(name) HARNESS_REGISTER(name, false)
#define HARNESS_REGISTER(name, on_devices)                                                         \
    static void check_##name(check *t);                                                            \
    __attribute__((constructor)) static void register_##name(void) {                               \
        harness_add_check(#name, check_##name, on_devices);                                        \
    }                                                                                              \
    static void check_##name(check *t __attribute__((unused)))

void harness_add_check(const char *name, void (*run)(check *t), bool on_devices);

/* Describes the current case; a failure prints it with the seed. */
void check_case(check *t, const char *format, ...) PT_PRINTF(2, 3);

/* Both end the process. */
_Noreturn void check_fail(check *t, const char *format, ...) PT_PRINTF(2, 3);
_Noreturn void check_skip(check *t, const char *reason);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : check_fail(t, "%s:%d: %s", __FILE__, __LINE__, #condition))

/* Fails if the queue has; waits for it first. */
void check_finish(check *t);

/* Fails with the error's message, if there is one. */
void check_no_error(check *t, const pt_error *error);

/* Zeroed memory that lives until check_clean_up or the end of the check, as do the pictures, chains
 * and outcomes below. */
void *check_alloc(check *t, size_t count, size_t size);
void check_clean_up(check *t);

/* Seeded from the check's name and --seed. */
uint64_t random_bits(check *t);
uint64_t random_between(check *t, uint64_t low, uint64_t high); /* inclusive */
double random_unit(check *t);                                   /* from 0 up to 1 */

/* Host pixels with packed rows. */
typedef struct picture {
    pt_format format;
    void *pixels;
} picture;

typedef enum texture {
    TEXTURE_FLAT,
    TEXTURE_FEW,     /* a handful of values */
    TEXTURE_SMOOTH,  /* slopes with a little grain, as in a photograph */
    TEXTURE_NOISE,   /* the whole range; floats from 0 to 1 */
    TEXTURE_EXTREME, /* the type's ends and zero; for floats also NaN, infinities, -0, denormals */
    TEXTURE_COUNT,
} texture;

picture picture_new(check *t, pt_format format);

/* A quarter of any alpha channel is fully transparent. */
picture picture_random(check *t, pt_format format, texture look);

double picture_get(const picture *image, uint64_t x, uint64_t y, uint32_t channel);
void picture_set(const picture *image, uint64_t x, uint64_t y, uint32_t channel, double value);

/* Successive rounds give 1 x 1, one row, one column, primes, a width past 65,535, then random
 * sizes. */
pt_format random_format(check *t, unsigned round, uint32_t channels, pt_type type);

/* Fails at the first sample whose bits differ. */
void check_same(check *t, const picture *actual, const picture *expected);

/* pt_chain_parse, with printf. */
pt_chain *check_chain(check *t, const char *format, ...) PT_PRINTF(2, 3);

/* The pictures as frames, streamed or in place with an odd pitch, at random. */
const pt_input *check_input(check *t, const picture *frames, size_t count);

/* A table, gathered over its parts and frames. Each cell holds the 64 bits of its column's type. */
typedef union cell {
    uint64_t u;
    int64_t i;
    double f;
} cell;

typedef struct gathered {
    char name[32];
    uint32_t columns;
    uint64_t rows;
    cell *cells; /* row after row */
} gathered;

typedef struct outcome {
    picture *frames;
    size_t frame_count;
    gathered tables[4];
    size_t table_count;
    unsigned notes;
    pt_status status;
    char message[512];
} outcome;

/* Runs the chain on the back end under test, with a random band height. check_run fails the check
 * on an error; check_try reports it in the outcome. */
outcome check_run(check *t, const pt_chain *chain, const pt_input *input);
outcome check_try(check *t, const pt_chain *chain, const pt_input *input);

/* Fails if there is none of that name. */
const gathered *outcome_table(check *t, const outcome *result, const char *name);

/* Any chain can be timed as it is: `pixtally-check bench "max-pool --size 2"`. BENCH adds a name
 * for a primitive that no chain reaches alone. Its body sets up from `input` and calls
 * bench_measure. */
#define BENCH(name)                                                                                \
    static void bench_##name(check *t, const picture *input);                                      \
    __attribute__((constructor)) static void register_bench_##name(void) {                         \
        harness_add_bench(#name, bench_##name);                                                    \
    }                                                                                              \
    static void bench_##name(check *t, const picture *input)

void harness_add_bench(const char *name, void (*run)(check *t, const picture *input));

/* Inputs are rotated among this many copies, so that a cache is not what is measured. */
#define BENCH_COPIES 3

/* Times `work`, which queues one operation on copy number `copy`, and prints the row beside a plain
 * copy. `bytes` is the least that the operation must read and write. */
void bench_measure(check *t, uint64_t bytes, void (*work)(check *t, void *user, unsigned copy),
                   void *user);

/* Saves the result for --save, so that the suite can compare it with a peer's. */
void bench_result(check *t, const void *data, size_t bytes);

#endif
