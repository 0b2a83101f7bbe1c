#include "geometry/canvas.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/sizes.h"
#include "primitives/gaps/gaps.h"
#include "primitives/launch_rows.h"
#include "shared/canvas.h"

extern const pt_program pt_program_canvas;

typedef struct job {
    pt_canvas_layout layout;
    const pt_band *picture, *canvas;
    const uint8_t *fill;
} job;

/* Each copy doubles what is there. */
static void repeat(uint8_t *to, const uint8_t *pixel, size_t pixel_bytes, size_t count) {
    size_t bytes = count * pixel_bytes;
    if (count)
        memcpy(to, pixel, pixel_bytes);
    for (size_t done = pixel_bytes; done < bytes; done *= 2)
        memcpy(to + done, to, pt_min(done, bytes - done));
}

static void lay_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_canvas_layout layout = work->layout;
    size_t bytes = layout.channels * layout.sample_bytes, right = layout.left + layout.width;
    size_t picture_bytes = layout.picture_channels * layout.sample_bytes;
    for (size_t row = first; row < end; row++) {
        uint8_t *to = pt_band_row(work->canvas, work->canvas->top + row);
        if (!pt_canvas_is_covered(&layout, layout.left, row)) {
            repeat(to, work->fill, bytes, layout.canvas_width);
            continue;
        }
        const uint8_t *from =
            pt_band_row(work->picture, work->picture->top + row - layout.first_row);
        repeat(to, work->fill, bytes, layout.left);
        if (bytes == picture_bytes)
            memcpy(to + layout.left * bytes, from, layout.width * bytes);
        else
            for (size_t x = 0; x < layout.width; x++)
                pt_canvas_widen(&layout, to + (layout.left + x) * bytes, from + x * picture_bytes);
        repeat(to + right * bytes, work->fill, bytes, layout.canvas_width - right);
    }
}

void pt_lay_on_canvas(pt_queue *queue, const pt_band *picture, uint64_t left, uint64_t top,
                      const pt_buffer *fill, const pt_band *canvas) {
    const pt_format *from = &picture->format, *to = &canvas->format;
    job work = {{.opaque = pt_gaps_of(to, NULL).opaque,
                 .first_row = top + picture->top - canvas->top,
                 .rows = picture->rows,
                 .left = left,
                 .width = from->width,
                 .sample_bytes = pt_type_size(to->type),
                 .picture_colors = from->channels - from->alpha,
                 .picture_channels = from->channels,
                 .colors = to->channels - to->alpha,
                 .channels = to->channels,
                 .canvas_width = to->width},
                picture,
                canvas,
                pt_buffer_host(fill)};
    if (pt_queue_failed(queue))
        return;
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), canvas->rows, pt_format_row_bytes(to), lay_rows,
                           &work);
        return;
    }
    pt_grid grid = pt_grid_for(queue, to->width * canvas->rows);
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_canvas, "lay_on_canvas", NULL, NULL), grid,
              PT_BAND(picture), PT_BAND(canvas), PT_BUFFER(fill), PT_STRUCT(&work.layout),
              PT_VALUE(uint64_t, canvas->rows));
}
