/* Reading a filter's image parameters, such as a mask. */
#include "engine/run.h"

#include <inttypes.h>

#include "base/sizes.h"

static uint64_t frame_for(const pt_step *step, const pt_side_image *image) {
    uint64_t pages = image->feed.source.frames;
    if (step->joined && pages == step->joined->planes.upstream->frames)
        return pt_joined_first_page(step->joined, step->input_frame);
    return pages > 1 ? step->input_frame : 0;
}

static bool start(pt_step *step, pt_side_image *image) {
    pt_run_state *run = step->run;
    pt_window_close(&image->window);
    if (!pt_feed_open(&image->feed, frame_for(step, image), &run->queue->error))
        return false;
    pt_source *source = &image->feed.source;
    source->band_rows = pt_run_band_rows(run, &source->format);
    image->last_top = 0;
    pt_window_open(&image->window, run->queue, source, true, false);
    return true;
}

const pt_slot *pt_step_image_slot(const pt_step *step, const char *key) {
    const pt_slot *own = pt_filter_slot(step->filter, key),
                  *shared = pt_filter_slot(step->whole, key);
    return own && shared && shared->present ? shared : own;
}

static bool check_pages(const pt_step *step, const pt_param *param, const pt_input *input) {
    uint64_t frames = step->upstream ? step->upstream->frames : 1;
    const char *name = input->name ? input->name : "it";
    if (input->frames == 1)
        return true;
    if (pt_step_frames(step) > 1 && !(param->flags & PT_PARAM_OVERLAYS))
        return pt_fail(
            pt_step_error(step), PT_ERROR_ARGUMENT,
            "one result comes of all frames, so {{%s}} must be one image, but %s has %" PRIu64
            " pages",
            param->key, name, input->frames);
    return input->frames == frames ||
           (step->joined && input->frames == step->joined->planes.upstream->frames) ||
           pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT,
                   "{{%s}} takes one image, or one for each page, but %s has %" PRIu64
                   " pages and the input %" PRIu64,
                   param->key, name, input->frames, frames);
}

static pt_side_image *add(pt_step *step, const pt_param *param, const pt_slot *slot) {
    pt_queue *queue = step->run->queue;
    pt_side_image *image = pt_alloc_zeroed(1, sizeof *image, &queue->error);
    if (!image)
        return NULL;
    image->next = step->side_images;
    step->side_images = image;
    image->slot = slot;
    const pt_input *input =
        slot->text ? pt_side_file_open(queue->context, slot->text, &image->reader, &queue->error)
                   : &slot->input;
    if (!input || !check_pages(step, param, input))
        return NULL;
    pt_feed_init(&image->feed, queue->context, input);
    image->feed.queue = queue;
    image->feed.spent =
        input->frames == 1 && !step->spans && step->frame > 0; /* by an earlier frame */
    return start(step, image) ? image : NULL;
}

static pt_side_image *find(pt_step *step, const char *key) {
    const pt_param *param = pt_descriptor_param(step->filter->descriptor, key);
    const pt_slot *slot = pt_step_image_slot(step, key);
    if (step->run->queue->error || !param || param->type != PT_PARAM_IMAGE || !slot->present)
        return NULL;
    pt_side_image *image = step->side_images;
    while (image && image->slot != slot)
        image = image->next;
    if (!image)
        return add(step, param, slot);
    return image->feed.index == frame_for(step, image) || start(step, image) ? image : NULL;
}

static pt_original *original_for(pt_step *step, const char *key) {
    return !*pt_step_error(step) && strcmp(key, PT_ORIGINAL) == 0 ? step->original : NULL;
}

const pt_format *pt_step_image_format(pt_step *step, const char *key) {
    if (original_for(step, key))
        return &step->original->format;
    const pt_side_image *image = find(step, key);
    return image ? &image->feed.source.format : NULL;
}

const pt_meaning *pt_step_image_meaning(pt_step *step, const char *key) {
    if (original_for(step, key))
        return &step->original->source.provenance.meaning;
    const pt_side_image *image = find(step, key);
    return image ? &image->feed.source.provenance.meaning : NULL;
}

bool pt_step_image_rows(pt_step *step, const char *key, uint64_t top, uint64_t rows,
                        pt_band *band) {
    if (original_for(step, key))
        return pt_original_rows(step->original, top, rows, band);
    pt_side_image *image = find(step, key);
    if (!image)
        return pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT, "no image was given for %s", key);
    const pt_source *source = &image->feed.source;
    pt_format before = source->format;
    if (top < image->last_top && !start(step, image))
        return false;
    if (top >= before.height || rows > before.height - top ||
        !pt_format_equal(&before, &source->format))
        return pt_fail(pt_step_error(step), PT_ERROR_DATA,
                       "the %s image has too few rows, or changed while it was being read", key);
    image->last_top = top;
    return pt_window_rows(&image->window, top,
                          rows ? rows : pt_min(source->band_rows, before.height - top), band);
}

void pt_step_close_side_images(pt_step *step) {
    while (step->side_images) {
        pt_side_image *image = step->side_images;
        step->side_images = image->next;
        pt_window_close(&image->window);
        pt_feed_destroy(&image->feed);
        pt_side_file_close(&image->reader);
        pt_free(image);
    }
}
