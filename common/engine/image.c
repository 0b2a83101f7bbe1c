/* Whole images as a run's input and output. */
#include <pixtally/image.h>

#include <string.h>

#include "base/adopt.h"
#include "base/sizes.h"
#include "engine/run.h"
#include "opencl/pinned.h"

struct pt_image {
    pt_format format;
    size_t pitch;
    void *pixels;
    bool owns_pixels;
    pt_device *pinned_for;
    pt_context *context;
    pt_buffer *buffer;   /* in place of `pixels`, on a device */
    pt_meaning *meaning; /* in one block with its profile */
    pt_input input;
};

static void offer(const pt_image *image, pt_frame *frame) {
    frame->pixels = image->pixels;
    frame->pitch = image->pitch;
    frame->buffer = image->buffer;
}

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **cursor,
                       pt_error **error) {
    const pt_image *image = user;
    (void)index, (void)cursor, (void)error;
    frame->format = image->format;
    if (PT_HAS_MEMBER(frame, meaning))
        frame->meaning = image->meaning;
    offer(image, frame);
    return true;
}

/* For a run on another back end than the image's own. */
static bool move_rows(const pt_image *image, uint64_t top, uint64_t rows, void *pixels,
                      size_t pitch, bool upload, pt_error **error) {
    pt_queue *queue = pt_queue_open_on(image->context, image->buffer->device, error);
    if (!queue)
        return false;
    pt_band band = {image->buffer, top * image->pitch, image->pitch, top, rows, image->format};
    if (upload)
        pt_band_write(queue, &band, pixels, pitch);
    else
        pt_band_read(queue, &band, pixels, pitch);
    bool done = pt_queue_finish(queue, error);
    pt_queue_close(&queue);
    return done;
}

static bool read_rows(void *user, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                      pt_error **error) {
    return move_rows(user, top, rows, pixels, pitch, false, error);
}

static pt_image *create(pt_context *context, const pt_format *format, pt_error **error) {
    pt_image *image =
        pt_format_check(format, error) ? pt_alloc_zeroed(1, sizeof *image, error) : NULL;
    if (image)
        *image = (pt_image){
            .format = *format,
            .pitch = pt_format_row_bytes(format),
            .context = context,
            .input = {sizeof(pt_input), image, .frames = 1, .open = open_frame, .read = read_rows},
        };
    return image;
}

static bool check_memory(const pt_format *format, const void *pixels, size_t pitch,
                         pt_error **error) {
    return (pixels && pitch >= pt_format_row_bytes(format) &&
            (pitch | (uintptr_t)pixels) % pt_type_size(format->type) == 0) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "the pixels are missing or not aligned to a sample, or a pitch of %zu is "
                   "shorter than a row",
                   pitch);
}

pt_image *pt_image_wrap(const pt_format *format, void *pixels, size_t pitch, pt_error **error) {
    pt_image *image = create(NULL, format, error);
    if (!image)
        return NULL;
    image->pixels = pixels;
    image->pitch = pitch ? pitch : image->pitch;
    if (!check_memory(format, pixels, image->pitch, error))
        pt_image_free(&image);
    return image;
}

static pt_image *create_on_host(pt_context *context, const pt_format *format, pt_device *pin_for,
                                pt_error **error) {
    pt_image *image = create(context, format, error);
    if (!image)
        return NULL;
    image->owns_pixels = true;
    image->pinned_for = pin_for;
    image->pixels = pt_pinned_alloc(pin_for, pt_times(image->pitch, format->height), error);
    if (!image->pixels)
        pt_image_free(&image);
    return image;
}

pt_image *pt_image_new(pt_context *context, const pt_format *format, pt_error **error) {
    pt_queue *queue = pt_queue_open(context, error);
    pt_image *image = queue ? create_on_host(context, format, queue->device, error) : NULL;
    pt_queue_close(&queue);
    return image;
}

static pt_image *create_near(pt_queue *queue, const pt_format *format, pt_error **error) {
    const pt_device *device = queue->device;
    if (!device ||
        pt_times(pt_band_pitch(device, format), format->height) > device->info.max_buffer_bytes / 2)
        return create_on_host(queue->context, format, NULL, error);
    pt_image *image = create(queue->context, format, error);
    if (!image)
        return NULL;
    pt_band band = pt_band_new(queue, format, 0, format->height);
    image->buffer = band.buffer;
    image->pitch = band.pitch;
    if (!image->buffer)
        pt_image_free(&image);
    return image;
}

void pt_image_free(pt_image **handle) {
    pt_image *image = *handle;
    if (!image)
        return;
    if (image->owns_pixels)
        pt_pinned_free(image->pinned_for, image->pixels);
    /* Into a queue's pool, as the next result is likely to be of this size. */
    pt_queue *queue =
        image->buffer ? pt_queue_open_on(image->context, image->buffer->device, NULL) : NULL;
    if (queue)
        pt_buffer_free(queue, &image->buffer);
    pt_queue_close(&queue);
    pt_buffer_destroy(&image->buffer);
    pt_free(image->meaning);
    pt_free(image);
    *handle = NULL;
}

const pt_format *pt_image_format(const pt_image *image) {
    return &image->format;
}

const pt_meaning *pt_image_meaning(const pt_image *image) {
    return image->meaning;
}

bool pt_image_set_meaning(pt_image *image, const pt_meaning *meaning, pt_error **error) {
    pt_meaning given, *copy = NULL;
    pt_adopt(&given, sizeof given, meaning);
    if (meaning) {
        copy = pt_alloc(1, pt_plus(sizeof given, given.profile_bytes), error);
        if (!copy)
            return false;
        *copy = given;
        if (given.profile)
            copy->profile = memcpy(copy + 1, given.profile, given.profile_bytes);
    }
    pt_free(image->meaning);
    image->meaning = copy;
    return true;
}

void *pt_image_pixels(const pt_image *image, size_t *pitch) {
    if (pitch)
        *pitch = image->pixels ? image->pitch : 0;
    return image->pixels;
}

bool pt_image_read(const pt_image *image, void *pixels, size_t pitch, pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&image->format);
    pitch = pitch ? pitch : row_bytes;
    if (!check_memory(&image->format, pixels, pitch, error))
        return false;
    if (image->buffer)
        return move_rows(image, 0, image->format.height, pixels, pitch, false, error);
    for (uint64_t y = 0; y < image->format.height; y++)
        memcpy((char *)pixels + y * pitch, (const char *)image->pixels + y * image->pitch,
               row_bytes);
    return true;
}

const pt_input *pt_image_input(const pt_image *image) {
    return &image->input;
}

typedef struct target {
    pt_image *image;
    bool given;
    pt_queue *queue;
} target;

static bool begin_result(void *user, pt_frame *frame, pt_error **error) {
    target *result = user;
    const pt_format *format = &frame->format;
    if (frame->count != 1)
        return pt_fail(error, PT_ERROR_ARGUMENT, "the chain makes several images; use pt_run");
    if (!result->given) {
        pt_image_free(&result->image);
        result->image = create_near(result->queue, format, error);
        if (!result->image)
            return false;
    } else if (!pt_format_equal(&result->image->format, format)) {
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the result is %llu x %llu with %u channels of %s, unlike the image for it",
                       (unsigned long long)format->width, (unsigned long long)format->height,
                       format->channels, pt_type_name(format->type));
    }
    offer(result->image, frame);
    return pt_image_set_meaning(result->image, frame->meaning, error);
}

static bool write_result(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                         pt_error **error) {
    return move_rows(((target *)user)->image, top, rows, (void *)pixels, pitch, true, error);
}

bool pt_apply(pt_context *context, const pt_chain *chain, const pt_input *input, pt_image **result,
              const pt_observer *observer, pt_error **error) {
    target to = {*result, *result != NULL, NULL};
    if (to.given && input == &to.image->input)
        return pt_fail(error, PT_ERROR_ARGUMENT, "an image cannot be both input and result");
    pt_output output = {sizeof output, &to, begin_result, write_result, NULL};
    bool done = pt_run_showing_queue(context, chain, input, &output, observer, &to.queue, error);
    if (!done && !to.given)
        pt_image_free(&to.image);
    *result = to.image;
    return done;
}
