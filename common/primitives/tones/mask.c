#include <pixtally/host.h>

#include <inttypes.h>

#include "base/sizes.h"
#include "primitives/gaps/gaps.h"
#include "primitives/launch_rows.h"
#include "primitives/tones/tones.h"
#include "shared/mask.h"

extern const pt_program pt_program_mask;

typedef struct reduction {
    const pt_band *image, *mask;
    pt_mask_layout layout;
} reduction;

const pt_band *pt_mask_slice(const pt_band *mask, const pt_band *band, pt_band *slice) {
    if (!mask)
        return NULL;
    *slice = pt_band_slice(mask, band->top, band->rows);
    return slice;
}

static void reduce_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const reduction *job = user;
    const pt_mask_layout layout = job->layout;
    for (uint64_t y = job->image->top + first; y < job->image->top + end; y++) {
        const uint8_t *in = pt_band_row(job->image, y);
        uint8_t *out = pt_band_row(job->mask, y);
        for (uint32_t x = 0, width = (uint32_t)job->image->format.width; x < width; x++)
            out[x] = pt_mask_is_set(&layout, in, x);
    }
}

static pt_band reduce(pt_queue *queue, const pt_band *image) {
    const pt_format *format = &image->format;
    pt_format bytes = pt_format_make(format->width, format->height, 1, PT_U8);
    pt_band mask = pt_band_new(queue, &bytes, image->top, image->rows);
    pt_mask_layout layout = {(uint32_t)pt_type_size(format->type), format->channels - format->alpha,
                             format->alpha, pt_type_is_float(format->type) ? 0x7f : 0xff};
    if (pt_queue_failed(queue))
        return mask;
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), image->rows, 8 * pt_format_row_bytes(format),
                           reduce_rows, &(reduction){image, &mask, layout});
        return mask;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_mask, "reduce_mask", NULL, NULL);
    for (uint64_t top = image->top; top < image->top + image->rows;) {
        pt_band in = pt_launch_rows(image, top), out = pt_band_slice(&mask, top, in.rows);
        pt_grid grid = pt_grid_for(queue, format->width * in.rows);
        PT_LAUNCH(queue, kernel, grid, PT_BAND(&in), PT_BAND(&out), PT_STRUCT(&layout),
                  PT_VALUE(uint32_t, format->width), PT_VALUE(uint32_t, in.rows));
        top += in.rows;
    }
    return mask;
}

static pt_band reduce_without_gaps(pt_queue *queue, const pt_gaps *gaps, const pt_band *image) {
    pt_band zeroed = pt_band_new(queue, &image->format, image->top, image->rows);
    pt_gaps_zero(queue, gaps, image, NULL, &zeroed, NULL);
    pt_band mask = reduce(queue, &zeroed);
    pt_buffer_free(queue, &zeroed.buffer);
    return mask;
}

bool pt_mask_read(pt_step *step, const pt_band *input, pt_band *mask, pt_buffer **made) {
    const pt_format *format = pt_step_image_format(step, "mask"), *image = &input->format;
    pt_queue *queue = pt_step_queue(step);
    pt_buffer_free(queue, made);
    if (!format)
        return false;
    if (format->width != image->width || format->height != image->height)
        return pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT,
                       "the mask is %" PRIu64 " x %" PRIu64 ", but the image is %" PRIu64
                       " x %" PRIu64 ": they must be the same size",
                       format->width, format->height, image->width, image->height);
    if (!pt_step_image_rows(step, "mask", input->top, input->rows, mask))
        return false;
    pt_gaps gaps = pt_gaps_of(format, pt_step_image_meaning(step, "mask"));
    bool has_nodata = gaps.flags & PT_GAPS_NODATA;
    if (has_nodata || format->type != PT_U8 || format->channels != 1) {
        *mask = has_nodata ? reduce_without_gaps(queue, &gaps, mask) : reduce(queue, mask);
        *made = mask->buffer;
    }
    return !pt_queue_failed(queue);
}
