/* Reading a filter's image parameters, such as a mask. */
#include "engine/run.h"

#include "base/sizes.h"

static bool start(pt_step *step, pt_side_image *image) {
    pt_run_state *run = step->run;
    pt_window_close(&image->window);
    if (!pt_feed_open(&image->feed, 0, &run->queue->error))
        return false;
    pt_source *source = &image->feed.source;
    source->band_rows = pt_run_band_rows(run, &source->format);
    image->last_top = 0;
    pt_window_open(&image->window, run->queue, source, true, false);
    return true;
}

static pt_side_image *find(pt_step *step, const char *key) {
    pt_queue *queue = step->run->queue;
    const pt_value *value = pt_filter_value(step->filter, key);
    if (queue->error || !value || !value->input.open)
        return NULL;
    for (pt_side_image *image = step->side_images; image; image = image->next)
        if (image->value == value)
            return image;
    pt_side_image *image = pt_alloc_zeroed(1, sizeof *image, &queue->error);
    if (!image)
        return NULL;
    image->next = step->side_images;
    step->side_images = image;
    image->value = value;
    pt_feed_init(&image->feed, queue->context, &value->input);
    image->feed.queue = queue;
    image->feed.spent = !step->spans && step->frame > 0; /* by an earlier frame */
    return start(step, image) ? image : NULL;
}

const pt_format *pt_step_image_format(pt_step *step, const char *key) {
    const pt_side_image *image = find(step, key);
    return image ? &image->feed.source.format : NULL;
}

bool pt_step_image_rows(pt_step *step, const char *key, uint64_t top, uint64_t rows,
                        pt_band *band) {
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
        pt_feed_close(&image->feed);
        pt_free(image);
    }
}
