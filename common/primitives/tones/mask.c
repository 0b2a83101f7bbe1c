#include <pixtally/host.h>

#include "base/sizes.h"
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

pt_band pt_mask_reduce(pt_queue *queue, const pt_band *image) {
    const pt_format *format = &image->format;
    pt_format bytes = pt_format_make(format->width, format->height, 1, PT_U8);
    pt_band mask = pt_band_new(queue, &bytes, image->top, image->rows);
    pt_mask_layout layout = {(uint32_t)pt_type_size(format->type), format->channels - format->alpha,
                             format->alpha, pt_type_is_float(format->type) ? 0x7f : 0xff};
    const pt_device_info *device = pt_queue_device(queue);
    if (pt_queue_failed(queue))
        return mask;
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), image->rows, 8 * pt_format_row_bytes(format),
                           reduce_rows, &(reduction){image, &mask, layout});
        return mask;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_mask, "reduce_mask", NULL, NULL);
    for (uint64_t top = image->top; top < image->top + image->rows;) {
        pt_band in = pt_launch_rows(image, top), out = pt_band_slice(&mask, top, in.rows);
        pt_grid grid = {{pt_divide_up(format->width * in.rows, device->group_size)},
                        {device->group_size}};
        PT_LAUNCH(queue, kernel, grid, PT_BAND(&in), PT_BAND(&out), PT_STRUCT(&layout),
                  PT_VALUE(uint32_t, format->width), PT_VALUE(uint32_t, in.rows));
        top += in.rows;
    }
    return mask;
}
