/* The library as a caller sees it: images that stay put, threads, cancelling, bad arguments. */
#include "harness.h"

#include <pthread.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/context.h"

/* The maximum of each size x size block. */
static picture pooled(check *t, const picture *input, uint64_t size) {
    const pt_format *from = &input->format;
    picture result = picture_new(t, pt_format_make(pt_divide_up(from->width, size),
                                                   pt_divide_up(from->height, size), 1, PT_U8));
    for (uint64_t y = 0; y < from->height; y++)
        for (uint64_t x = 0; x < from->width; x++)
            if (picture_get(input, x, y, 0) > picture_get(&result, x / size, y / size, 0))
                picture_set(&result, x / size, y / size, 0, picture_get(input, x, y, 0));
    return result;
}

static picture noise(check *t) {
    return picture_random(t, pt_format_make(t->small ? 37 : 777, t->small ? 21 : 555, 1, PT_U8),
                          TEXTURE_NOISE);
}

/* Pools twice, leaving the image between the calls where it was made. */
typedef struct caller {
    pt_context *context;
    const pt_chain *chain;
    const picture *input;
    picture result;
    bool was_on_device;
    pt_error *error;
} caller;

static void *pool_twice(void *argument) {
    caller *self = argument;
    pt_error **error = &self->error;
    pt_image *input = pt_image_wrap(&self->input->format, self->input->pixels, 0, error);
    pt_image *half = NULL, *quarter = NULL;
    if (input && pt_apply(self->context, self->chain, pt_image_input(input), &half, NULL, error) &&
        pt_apply(self->context, self->chain, pt_image_input(half), &quarter, NULL, error)) {
        self->was_on_device = !pt_image_pixels(half, NULL);
        pt_image_read(quarter, self->result.pixels, 0, error);
    }
    pt_image_free(&quarter);
    pt_image_free(&half);
    pt_image_free(&input);
    return NULL;
}

CHECK(library_runs_one_chain_on_many_threads) {
    enum { CALLERS = 4 };
    picture input = noise(t), expected = pooled(t, &input, 4);
    const pt_chain *chain = check_chain(t, "max-pool");
    /* A simulator runs one kernel at a time. */
    size_t count = t->small ? 1 : CALLERS;
    for (unsigned round = 0; round < 3 * t->effort; round++) {
        caller callers[CALLERS];
        pthread_t threads[CALLERS];
        for (size_t i = 0; i < count; i++) {
            callers[i] =
                (caller){t->context, chain, &input, picture_new(t, expected.format), false, NULL};
            EXPECT(pthread_create(&threads[i], NULL, pool_twice, &callers[i]) == 0);
        }
        for (size_t i = 0; i < count; i++) {
            pthread_join(threads[i], NULL);
            check_no_error(t, callers[i].error);
            check_same(t, &callers[i].result, &expected);
            EXPECT(callers[i].was_on_device == (pt_queue_device(t->queue) != NULL));
        }
    }
}

CHECK(library_does_not_wait_for_a_device) {
    picture input = noise(t), expected = pooled(t, &input, 4);
    caller self = {t->context, check_chain(t, "max-pool"),
                   &input,     picture_new(t, expected.format),
                   false,      NULL};
    bool has_device = pt_queue_device(t->queue) != NULL;
    t->context->eager = has_device;
    EXPECT(pt_context_set(t->context, "device", "auto", NULL));
    EXPECT(pt_context_set(t->context, "wait", "false", NULL));
    for (unsigned round = 0; round < 8 && !self.was_on_device; round++) {
        pool_twice(&self);
        check_no_error(t, self.error);
        check_same(t, &self.result, &expected);
        EXPECT(round > 0 || !self.was_on_device);
        pt_context_join_background(t->context);
    }
    EXPECT(self.was_on_device == has_device);
}

static bool stop_half_way(void *user, double done) {
    *(double *)user = done;
    return done < 0.5;
}

CHECK(library_cancels_and_goes_on) {
    picture input = noise(t), expected = pooled(t, &input, 2);
    const pt_chain *chain = check_chain(t, "max-pool");
    double reached = 0;
    pt_observer observer = {sizeof observer, &reached, .progress = stop_half_way};
    pt_image *result = NULL;
    pt_error *error = NULL;
    EXPECT(pt_context_set(t->context, "band-rows", "2", NULL));
    EXPECT(!pt_apply(t->context, chain, check_input(t, &input, 1), &result, &observer, &error));
    EXPECT(pt_error_status(error) == PT_ERROR_CANCELLED && !result);
    EXPECT(reached >= 0.5 && reached < 0.7);
    pt_error_free(&error);
    check_same(t, check_run(t, chain, check_input(t, &input, 1)).frames, &expected);
}

UNIT(library_takes_the_structs_of_an_older_caller) {
    picture input = noise(t);
    /* It ends before `timing`, and what lies there must not be called. */
    pt_observer older;
    memset(&older, 0xff, sizeof older);
    memset(&older, 0, offsetof(pt_observer, timing));
    older.size = offsetof(pt_observer, timing);
    EXPECT(pt_run(t->context, check_chain(t, "max-pool"), check_input(t, &input, 1), NULL, &older,
                  NULL));
}

UNIT(library_names_each_mistake) {
    static const char *const mistakes[][2] = {
        {"max-pol", "did you mean max-pool?"},
        {"max-pool --sise 2", "did you mean `size`?"},
        {"max-pool --size", "needs a value"},
        {"max-pool --size 0", "whole number from 1"},
        {"max-pool --size 2.5", "not '2.5'"},
        {"max-pool --fill=maybe", "true or false"},
        {"max-pool then", "must follow"},
        {"max-pool 'open", "quote"},
        {"histogram then max-pool", "makes no image"},
        {"histogram --range 5:1", "low before high"},
        {"histogram --range 1:inf", "LO:HI"},
        {"equalize --channels some", "one of luma, each"},
    };
    for (size_t i = 0; i < PT_COUNT(mistakes); i++) {
        pt_error *error = NULL;
        EXPECT(!pt_chain_parse(mistakes[i][0], &error));
        check_case(t, "%s: %s", mistakes[i][0], pt_error_message(error));
        EXPECT(pt_error_status(error) == PT_ERROR_ARGUMENT);
        EXPECT(strstr(pt_error_message(error), mistakes[i][1]));
        pt_error_free(&error);
    }
    uint16_t pixels[8];
    pt_format format = pt_format_make(2, 2, 1, PT_U16);
    EXPECT(!pt_image_wrap(&format, pixels, 2, NULL) && !pt_image_wrap(&format, pixels, 5, NULL));
    format.height = 0;
    EXPECT(!pt_image_wrap(&format, pixels, 0, NULL));
}
