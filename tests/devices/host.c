/* A host program of the library, on the device that PIXTALLY_DEVICE names. It exits with 0 if the
 * results were right.
 *
 *   host frames CHAIN THREADS SIDE...  runs the chain on squares, and prints where each one ran
 *   host compact                       uses a queue directly
 *   host float-mode                    runs a chain under floating-point modes of its own
 */
#include <pixtally/compact.h>
#include <pixtally/host.h>
#include <pixtally/image.h>

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static pt_error *error;

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

_Noreturn static void fail(const char *condition) {
    fprintf(stderr, "not so: %s %s\n", condition, pt_error_message(error));
    _Exit(1);
}

static void print_log(void *user, pt_log_level level, const char *message) {
    (void)user;
    fprintf(stderr, "%s: %s\n", level == PT_LOG_WARNING ? "warning" : "detail", message);
}

static void print_device(void *user, const pt_timing *timing) {
    (void)user;
    puts(timing->device);
}

/* The chain must leave a flat picture as it is. */
static void run_square(pt_context *context, const pt_chain *chain, uint64_t side) {
    enum { GREY = 77 };
    pt_format format = pt_format_make(side, side, 1, PT_U8);
    pt_image *image = pt_image_new(context, &format, &error), *result = NULL;
    REQUIRE(image);
    uint8_t *pixels = memset(pt_image_pixels(image, NULL), GREY, side * side);
    pt_observer observer = {sizeof observer, .timing = print_device};
    REQUIRE(pt_apply(context, chain, pt_image_input(image), &result, &observer, &error));
    REQUIRE(pt_image_read(result, memset(pixels, 0, side * side), 0, &error));
    REQUIRE(pixels[0] == GREY && memcmp(pixels, pixels + 1, side * side - 1) == 0);
    pt_image_free(&result);
    pt_image_free(&image);
}

static void run_frames(pt_context *context, char **words) {
    pt_chain *chain = pt_chain_parse(words[0], &error);
    REQUIRE(chain && pt_context_set(context, "threads", words[1], &error) &&
            pt_context_set(context, "expected-frames", "1000000", &error));
    for (char **side = words + 2; *side; side++)
        run_square(context, chain, strtoull(*side, NULL, 10));
    pt_chain_free(&chain);
}

static void compact_directly(pt_context *context) {
    enum { COUNT = 30000 };
    static uint8_t flags[COUNT];
    static uint32_t indices[COUNT / 3];
    for (size_t i = 0; i < COUNT; i++)
        flags[i] = i % 3 == 1;
    pt_queue *queue = pt_queue_open(context, &error);
    REQUIRE(queue);
    uint32_t group_size = pt_queue_device(queue)->group_size;
    pt_buffer *from = pt_buffer_from(queue, flags, COUNT);
    pt_buffer *to = pt_buffer_new(queue, sizeof indices);
    pt_compact_indices(queue, (pt_array){to, 0, PT_U32},
                       (pt_selection){.buffer = from, .kind = PT_SELECT_FLAGS},
                       (pt_count){.most = COUNT}, (pt_array){0});
    pt_buffer_read(queue, to, 0, indices, sizeof indices);
    REQUIRE(pt_queue_finish(queue, &error));
    REQUIRE(pt_queue_device(queue)->group_size == group_size);
    for (size_t i = 0; i < COUNT / 3; i++)
        REQUIRE(indices[i] == 3 * i + 1);
    pt_buffer_free(queue, &from);
    pt_buffer_free(queue, &to);
    pt_queue_close(&queue);
}

enum { SIDE = 1024, TINY_BITS = 71362 /* 1e-40 */, ONE_BITS = 0x3f800000, FLUSH_FLAGS = 0x8040 };

static unsigned flush_flags(void) {
#ifdef __SSE__
    return _mm_getcsr() & FLUSH_FLAGS;
#else
    return 0;
#endif
}

static void set_odd_mode(void) {
    fesetround(FE_UPWARD);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | FLUSH_FLAGS);
#endif
}

static bool is_default_mode(void) {
    return fegetround() == FE_TONEAREST && !flush_flags();
}

static bool open_floats(void *user, uint64_t index, pt_frame *frame, void **cursor,
                        pt_error **failure) {
    (void)user, (void)index, (void)cursor, (void)failure;
    frame->format = pt_format_make(SIDE, SIDE, 1, PT_F32);
    return true;
}

/* Blocks of 2 x 2 on the left are denormal. On the right their mean is a quarter of a unit in the
 * last place above 1. The callback leaves an odd mode behind. */
static bool read_floats(void *cursor, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                        pt_error **failure) {
    (void)cursor, (void)failure;
    REQUIRE(is_default_mode());
    for (uint64_t y = 0; y < rows; y++)
        for (size_t x = 0; x < SIDE; x++)
            ((uint32_t *)((char *)pixels + y * pitch))[x] =
                x < SIDE / 2 ? TINY_BITS : ONE_BITS + (x & (top + y) & 1);
    set_odd_mode();
    return true;
}

static bool check_means(void *rows_seen, uint64_t top, uint64_t rows, const void *pixels,
                        size_t pitch, pt_error **failure) {
    (void)top, (void)failure;
    REQUIRE(is_default_mode());
    for (uint64_t y = 0; y < rows; y++)
        for (size_t x = 0; x < SIDE / 2; x++)
            REQUIRE(((const uint32_t *)((const char *)pixels + y * pitch))[x] ==
                    (x < SIDE / 4 ? TINY_BITS : ONE_BITS));
    *(uint64_t *)rows_seen += rows;
    return true;
}

static bool check_hosts_mode(void *flags, double done) {
    (void)done;
    REQUIRE(fegetround() == FE_UPWARD && flush_flags() == *(unsigned *)flags);
    return true;
}

static void check_task(void *user, size_t index, unsigned worker) {
    (void)user, (void)index, (void)worker;
    REQUIRE(is_default_mode());
}

static void run_in_odd_mode(pt_context *context) {
    set_odd_mode();
    unsigned flags = flush_flags();
    pt_chain *chain = pt_chain_parse("mean-pool --size 2", &error);
    REQUIRE(chain && pt_context_set(context, "band-rows", "256", &error));
    for (int threads = 1; threads <= 4; threads += 3) {
        uint64_t rows_seen = 0;
        pt_input input = {sizeof input, .frames = 1, .open = open_floats, .read = read_floats};
        pt_output output = {sizeof output, &rows_seen, .write = check_means};
        pt_observer observer = {sizeof observer, &flags, .progress = check_hosts_mode};
        REQUIRE(pt_context_set(context, "threads", threads == 1 ? "1" : "4", &error));
        pt_parallel_for(context, 1000, check_task, NULL);
        REQUIRE(pt_run(context, chain, &input, &output, &observer, &error));
        REQUIRE(rows_seen == SIDE / 2);
        check_hosts_mode(&flags, 1);
    }
    pt_chain_free(&chain);
}

int main(int count, char **words) {
    pt_context *context = pt_context_new(&error);
    REQUIRE(context && count > 1);
    pt_context_set_log(context, print_log, NULL);
    if (strcmp(words[1], "frames") == 0)
        run_frames(context, words + 2);
    else if (strcmp(words[1], "compact") == 0)
        compact_directly(context);
    else
        run_in_odd_mode(context);
    pt_context_free(&context);
    return 0;
}
